"""Array-likes as arrays that the core reads in place."""

import sys
from collections.abc import Iterator, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ridgekit._data.errors import row_name, show
from ridgekit._data.sparse import Sparse, sparse_refused

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Array | list[Array] | Sparse
"""A 2-D array of any strides, its columns one by one, or a sparse matrix."""

READABLE = frozenset(np.dtype(code) for code in "?bBhHiIlLqQfd")
"""The element types that the core converts as it reads, in this machine's byte order."""

_CELLS_PER_SCAN = 1 << 18


def is_from(library: str, kind: str, value: object) -> bool:
    """Whether `value` is of the library's class called `kind`, without importing the library to find out."""
    module = sys.modules.get(library)
    # The class is absent while another thread is still importing the library.
    return module is not None and isinstance(value, getattr(module, kind, ()))


def is_sparse(value: object) -> bool:
    """Whether `value` is a SciPy sparse array or matrix, without importing SciPy to find out."""
    module = sys.modules.get("scipy.sparse")
    return module is not None and hasattr(value, "tocsr") and module.issparse(value)


def is_arrow_column(value: object) -> bool:
    """Whether `value` is an Arrow array, in one piece or in chunks."""
    return is_from("pyarrow", "Array", value) or is_from("pyarrow", "ChunkedArray", value)


def is_dictionary(column: Any) -> bool:
    """Whether a column has Arrow's type for categories, in Arrow itself or inside pandas."""
    dtype = getattr(column, "dtype", None)
    kind = getattr(column, "type", None) if dtype is None else getattr(dtype, "pyarrow_dtype", None)
    return kind is not None and is_from("pyarrow", "DictionaryType", kind)


def index_of(value: Any) -> Any:
    """The row labels of a pandas object, else None."""
    return (
        value.index if is_from("pandas", "Series", value) or is_from("pandas", "DataFrame", value) else None
    )


def as_numbers(value: Any, role: str) -> Array:
    """Any array-like as a numeric array of the same shape, copied only if the core cannot read it as it is.

    None and pandas' NA become NaN. Masked entries, text, categories, dates, complex numbers and sparse
    matrices raise a ValueError that speaks of `role`, such as "X".
    """
    array = value if type(value) is np.ndarray else _to_array(value, role)
    if array.dtype in READABLE and array.flags.aligned:
        return array
    kind = array.dtype.kind
    if kind in "biu":
        return array.astype(array.dtype.newbyteorder("="))
    if kind == "f":
        return array.astype(np.float32 if array.itemsize <= 4 else np.float64)
    if kind == "c":
        raise ValueError(
            f"{role} holds complex numbers; pass the real and imaginary parts as separate columns"
        )
    if kind in "mM":
        raise _dates(role)
    # NumPy turns a whole list into text for one stray string, so look at the entries as they were given.
    entries = np.array(value, dtype=object) if isinstance(value, list | tuple) else array.astype(object)
    return _from_objects(entries, role, index_of(value))


def masked_as_nan(value: Any, role: str) -> Any:
    """A masked array, or a list of them, with NaN for its masked entries; anything else unchanged."""
    value = _join_masked(value, role)
    if not isinstance(value, np.ma.MaskedArray):
        return value
    return np.where(np.ma.getmaskarray(value), np.nan, as_numbers(value.data, role))


def _join_masked(value: Any, role: str) -> Any:
    """A list that holds masked arrays as one masked array, since np.asarray would uncover what they hide."""
    if not (isinstance(value, list | tuple) and _holds_masked(value)):
        return value
    parts = [_join_masked(part, role) for part in value]
    try:
        return np.ma.stack(parts)
    except ValueError as error:
        raise _ragged(role) from error


def _holds_masked(items: Sequence[Any]) -> bool:
    """Whether a list has a masked array among its items, or among the rows of the tables that it lists."""
    masked = getattr(sys.modules.get("numpy.ma"), "MaskedArray", None)
    if masked is None or not items:
        return False
    kinds = set(map(type, items))
    if _lists_rows(items[0]):
        kinds.update(type(row) for table in items if isinstance(table, list | tuple) for row in table)
    return any(issubclass(kind, masked) for kind in kinds)


def _lists_rows(table: Any) -> bool:
    if isinstance(table, np.ndarray):
        return table.ndim > 1
    return (
        isinstance(table, (list, tuple))
        and len(table) > 0
        and isinstance(table[0], (list, tuple, np.ndarray))
    )


def _ragged(role: str) -> ValueError:
    return ValueError(f"{role} is not rectangular: its rows differ in length")


def categories_refused(role: str) -> ValueError:
    """The error for a categorical column where numbers are needed."""
    return ValueError(
        f"{role} holds categories, not numbers; leave it out, or code it with a model formula "
        'such as "y ~ x + C(site)"'
    )


def _dates(role: str) -> ValueError:
    return ValueError(f"{role} holds dates or durations; convert them to numbers, such as days since a start")


def _to_array(value: Any, role: str) -> Array:
    value = _join_masked(value, role)
    if type(value) is not list:
        value = _unwrapped(value, role)
    try:
        return np.asarray(value)
    except ValueError as error:
        raise _ragged(role) from error


def _unwrapped(value: Any, role: str) -> Any:
    """`value` ready for np.asarray, unless that would lose what it means."""
    if value is None:
        raise ValueError(f"{role} is None; it must hold numbers")
    if hasattr(value, "frame") and not hasattr(value, "__array__"):  # a data set, or a file's table
        raise ValueError(f"{role} is a {type(value).__name__}; pass its .frame")
    if is_sparse(value):
        raise sparse_refused(role)
    if isinstance(value, np.ndarray) and np.ma.is_masked(value):
        place = _place(np.argwhere(np.ma.getmaskarray(value))[0], None)
        raise ValueError(f'{role} has a masked entry{place}; use missing="drop" to leave such rows out')
    if is_from("pandas", "CategoricalDtype", getattr(value, "dtype", None)) or is_dictionary(value):
        raise categories_refused(role)
    if is_from("pandas", "Series", value):
        if value.dtype.kind in "mM":
            raise _dates(role)
        return value.to_numpy()
    return value


def _from_objects(entries: Array, role: str, index: Any) -> Array:
    types = set(map(type, entries.flat))
    blank = {kind for kind in types if kind.__name__ in ("NoneType", "NAType")}
    foreign = {kind for kind in types - blank if not issubclass(kind, Real | Decimal | np.bool_)}
    if foreign:
        raise _foreign_entry(entries, foreign, role, index)
    numbers = (np.nan if type(entry) in blank else entry for entry in entries.flat)
    try:
        return np.fromiter(numbers, np.float64, entries.size).reshape(entries.shape)
    except OverflowError as error:
        raise ValueError(f"{role} holds a number too large for floating point") from error


def _foreign_entry(entries: Array, foreign: set[type], role: str, index: Any) -> ValueError:
    def suspects() -> Iterator[tuple[tuple[int, ...], Any]]:
        return ((place, entry) for place, entry in np.ndenumerate(entries) if type(entry) in foreign)

    # In a column of numbers that one typing slip made text, the slip is the entry worth showing.
    slips = (suspect for suspect in suspects() if not reads_as_number(suspect[1]))
    place, entry = next(slips, None) or next(suspects())
    found = f"{show(entry)}{_place(place, index)}"
    if isinstance(entry, str | bytes):
        return ValueError(
            f"{role} holds text ({found}); convert it to numbers, leave it out, or code it as categories "
            'with a model formula such as "y ~ x + C(site)"'
        )
    return ValueError(f"{role} must hold real numbers, not {type(entry).__name__} ({found})")


def reads_as_number(entry: object) -> bool:
    """Whether `entry` is text such as "1.5"."""
    if not isinstance(entry, str):
        return False
    try:
        float(entry)
    except ValueError:
        return False
    return True


def _place(position: Any, index: Any) -> str:
    if len(position) == 0:
        return ""
    if len(position) > 2:
        return f" at {tuple(map(int, position))}"
    row = row_name(int(position[0]), index)
    return f" in {row}" if len(position) == 1 else f" in {row}, column {position[1]}"


def as_sparse(matrix: Any, names: tuple[str, ...] | None = None) -> Sparse:
    """A SciPy sparse matrix in a format and a type that the core reads. A vector is one column."""
    if matrix.ndim > 2:
        raise ValueError(f"X must be a table of rows and columns, but has shape {matrix.shape}")
    if matrix.ndim == 1:
        matrix = matrix.reshape(-1, 1)
    if matrix.format not in ("csr", "csc"):
        matrix = matrix.tocsr()
    if (values := as_numbers(matrix.data, "X")) is not matrix.data:
        matrix = type(matrix)((values, matrix.indices, matrix.indptr), matrix.shape)
    return Sparse(matrix, names=names)


def as_matrix(value: Any) -> Array | Sparse:
    """Predictors as a 2-D array, or as a sparse matrix if they are one. A vector is one column."""
    if type(value) is not np.ndarray and (isinstance(value, Sparse) or is_sparse(value)):
        return value if isinstance(value, Sparse) else as_sparse(value)
    array = as_numbers(value, "X")
    if array.ndim not in (1, 2):
        advice = "; fit_batch takes a stack of problems" if array.ndim == 3 else ""
        raise ValueError(f"X must be a table of rows and columns, but has shape {array.shape}{advice}")
    return array if array.ndim == 2 else array[:, np.newaxis]


def as_one_array(matrix: Matrix) -> Array:
    """A matrix as a 2-D array, which copies it if it is a list of columns. See `Sparse.dense`."""
    if isinstance(matrix, Sparse):
        return matrix.dense()
    return np.column_stack(matrix) if isinstance(matrix, list) else matrix


def column_of(matrix: Matrix, column: int) -> Array:
    """One column of a matrix; a vector is its own only column."""
    if isinstance(matrix, list):
        return matrix[column]
    if isinstance(matrix, Sparse):
        return matrix.column(column)
    return matrix if matrix.ndim == 1 else matrix[:, column]


def _float_blocks(matrix: Array | list[Array]) -> Iterator[tuple[int, int, Array]]:
    """(first row, first column, 2-D block) over all that can hold NaN, in pieces that keep scans small."""
    for column, part in enumerate(matrix if isinstance(matrix, list) else [matrix]):
        if part.dtype.kind == "f":
            table = part if part.ndim == 2 else part[:, np.newaxis]
            step = 1 + _CELLS_PER_SCAN // max(table.shape[1], 1)
            for row in range(0, len(table), step):
                yield row, column, table[row : row + step]


def clear_missing(keep: NDArray[np.bool_], matrix: Matrix) -> None:
    """Set `keep` to False for each row of `matrix` that has a NaN."""
    if isinstance(matrix, Sparse):
        keep[matrix.places(np.isnan(matrix.matrix.data))[0]] = False
        return
    for row, _, block in _float_blocks(matrix):
        missing = np.isnan(block)
        if missing.any():
            keep[row : row + len(block)] &= ~missing.any(axis=1)


def find_not_finite(matrix: Matrix) -> tuple[int, int] | None:
    """The row and column of a NaN or an infinity, if there is one."""
    if isinstance(matrix, Sparse):
        rows, columns = matrix.places(~np.isfinite(matrix.matrix.data))
        return (int(rows.min()), int(columns[rows.argmin()])) if rows.size else None
    for row, column, block in _float_blocks(matrix):
        finite = np.isfinite(block)
        if not finite.all():
            down, across = divmod(int(finite.argmin()), block.shape[1])
            return row + down, column + across
    return None
