"""From whatever the caller has (arrays, frames, model formulas) to buffers that the core reads in place."""

from ridgekit._inputs.arrays import Matrix, as_numbers
from ridgekit._inputs.errors import NoRowsError
from ridgekit._inputs.groups import encode_groups
from ridgekit._inputs.layout import Data, Layout, example_rows, prepare

__all__ = [
    "Data",
    "Layout",
    "Matrix",
    "NoRowsError",
    "as_numbers",
    "encode_groups",
    "example_rows",
    "prepare",
]
