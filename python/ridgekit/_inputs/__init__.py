"""From whatever the caller has (arrays, frames, model formulas) to buffers that the core reads in place."""

from ridgekit._inputs.arrays import as_numbers
from ridgekit._inputs.data import Data
from ridgekit._inputs.errors import NoRowsError
from ridgekit._inputs.groups import encode_groups
from ridgekit._inputs.layout import Layout
from ridgekit._inputs.preparation import example_rows, prepare

__all__ = [
    "Data",
    "Layout",
    "NoRowsError",
    "as_numbers",
    "encode_groups",
    "example_rows",
    "prepare",
]
