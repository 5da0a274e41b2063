"""Optional dependencies, and what to say when one is absent."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into an error that says which extra `purpose` needs, and how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'{purpose} needs the {extra} extra: pip install ".[{extra}]"', name=error.name
        ) from None
