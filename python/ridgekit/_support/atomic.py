"""Writing a file so that a reader, or a crash, finds the old contents or the new and never a part."""

import os
import shutil
from pathlib import Path


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Replace the file at `path` with `text`, as UTF-8 and with its line ends as they are."""
    write_bytes(path, text.encode())


def write_bytes(path: str | os.PathLike[str], contents: bytes) -> None:
    """Replace the file at `path`. A symbolic link is followed, and an existing file keeps its permissions."""
    if os.path.exists(path) and not os.path.isfile(path):
        # Renaming onto a pipe or a device, such as /dev/stdout, would destroy it.
        Path(path).write_bytes(contents)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".ridgekit-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        # The draft's name would mean nothing to the caller.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
