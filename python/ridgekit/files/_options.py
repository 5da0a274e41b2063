"""What a caller can say about a file, and which kinds of file have a use for it."""

from collections.abc import Collection
from typing import TypedDict


class ReadOptions(TypedDict, total=False):
    """What to say about a file when it cannot be told from the file itself."""

    separator: str | None
    """The character between the fields of a text file."""
    decimal: str | None
    """The decimal mark: "." or ","."""
    encoding: str | None
    """The encoding of a text file, such as "cp1251"."""
    header: int | None
    """The line that holds the column names, counted from 1."""
    sheet: str | None
    """The name of a workbook's sheet."""


def check_options(options: ReadOptions) -> None:
    """Refuse what is wrong whatever the file is."""
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unknown option {min(unknown)!r}")
    if options.get("decimal") not in (None, ".", ","):
        raise ValueError(f"the decimal mark must be '.' or ',', not {options['decimal']!r}")
    if (header := options.get("header")) is not None and header < 1:
        raise ValueError(f"header is a line number, counted from 1, so it cannot be {header}")


def unused_options(options: ReadOptions, source: str, used: Collection[str] = ()) -> list[str]:
    """Notices of the options that mean nothing for `source`, such as "a text file".

    A sheet is refused instead: it says which data to read, not how.
    """
    unused = [name for name, value in options.items() if value is not None and name not in used]
    if "sheet" in unused:
        raise ValueError(f"--sheet is for a workbook, and this is {source}")
    return [f"ignored --{name}, which means nothing for {source}" for name in unused]
