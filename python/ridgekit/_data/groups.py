"""Group labels of any type as integer codes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ridgekit import _core
from ridgekit._data.arrays import Array, index_of, is_arrow_column, is_dictionary, is_from
from ridgekit._data.errors import missing_label, row_name
from ridgekit._data.series import as_series

# From this many rows on, the distinct labels are found by their bytes, and only those are converted.
_MANY_ROWS = 4096


def as_labels(sources: Sequence[Any], *, filling: bool) -> tuple[Array, NDArray[np.bool_] | None]:
    """One label per row, which is a tuple if several columns are crossed.

    With `filling`, a row that lacks a label takes another row's, and such rows are returned too. That lets
    the labels keep their own type and be encoded, and adds no group.
    """
    import pandas as pd

    columns = list(map(_as_column, sources))
    if len(columns) == 1 and not filling:
        return np.asarray(columns[0]), None
    absent = np.any([pd.isna(column) for column in columns], axis=0)
    if absent.any():
        rows = np.where(absent, absent.argmin(), np.arange(len(absent)))
        columns = [pd.Series(column).take(rows).infer_objects() for column in columns]
    if len(columns) > 1:
        columns = [pd.Series(list(zip(*map(pd.Series, columns), strict=True)))]
    labels = np.asarray(columns[0])
    if filling:
        return labels, absent
    return np.where(absent, np.array(None), labels) if absent.any() else labels, None


def _as_column(source: Any) -> Any:
    """A NumPy vector or a pandas Series."""
    # NumPy would turn ["a", nan] into text, and a list of tuples into a matrix.
    if not isinstance(source, list | tuple) and len(shape := _shape(source)) != 1:
        raise ValueError(f"groups must hold one label per row, but has shape {shape}")
    if type(source) is not np.ndarray:
        return as_series(source)
    return source if source.dtype.isnative else source.astype(source.dtype.newbyteorder("="))


def _shape(source: Any) -> tuple[int, ...]:
    """As np.shape, which would convert an Arrow column to find out."""
    return (len(source),) if is_arrow_column(source) else np.shape(source)


def encode_groups(labels: Any) -> tuple[Array, NDArray[np.int64]]:
    """The sorted distinct labels, and each row's position among them. A missing label is an error."""
    distinct, codes = code_labels([labels])
    if codes.size and codes.min() < 0:
        raise missing_label("groups", row_name(int(codes.argmin()), index_of(labels)))
    return distinct, codes


def code_labels(sources: Sequence[Any]) -> tuple[Array, NDArray[np.int64]]:
    """The same for columns to cross, whose labels are tuples. A row that lacks a label has the code -1."""
    distinct, codes = _code_column(sources[0])
    if len(sources) == 1:
        return distinct, codes
    import pandas as pd

    columns = [distinct]
    for labels, inner in map(_code_column, sources[1:]):
        present = (codes >= 0) & (inner >= 0)
        pairs, codes[present] = _code_column((codes * len(labels) + inner)[present])
        codes[~present] = -1
        outer, own = np.divmod(pairs, max(len(labels), 1))
        columns = [*(column[outer] for column in columns), labels[own]]
    return np.fromiter(zip(*map(pd.Series, columns), strict=True), object, len(columns[0])), codes


def _code_column(source: Any) -> tuple[Array, NDArray[np.int64]]:
    if (encoded := _encoded_bytes(source)) is None:
        source = _as_column(source)
        if isinstance(source.dtype, np.dtype):
            encoded = np.asarray(source), None
            if source.dtype.kind == "i" and (tabled := _code_close_integers(encoded[0])) is not None:
                return tabled
        elif source.dtype == "category":
            encoded = source.array.codes, None
    if encoded is None or len(source) < _MANY_ROWS or (found := _core.label_examples(*encoded)) is None:
        return _code_by_value(source)
    examples, places = found
    distinct, codes = _code_by_value(source[examples] if _is_polars(source) else source.take(examples))
    return distinct, codes.take(places)


def _encoded_bytes(source: Any) -> tuple[Array, Array | None] | None:
    """A long Arrow or polars column of text or categories, for `_core.label_examples`; else None."""
    if _is_polars(source) and len(source) >= _MANY_ROWS and not source.null_count():
        if str(source.dtype.base_type()) in ("Categorical", "Enum"):
            return source.to_physical().to_numpy(), None
        source = source.to_arrow() if str(source.dtype) == "String" else None
    elif getattr(getattr(source, "dtype", None), "storage", None) == "pyarrow":  # inside pandas
        source = getattr(source, "array", source).__arrow_array__()
    if not is_arrow_column(source) or len(source) < _MANY_ROWS or source.null_count:
        return None
    chunks = getattr(source, "chunks", [source])
    if is_dictionary(source):  # each chunk has its own
        starts = np.cumsum([0, *(len(chunk.dictionary) for chunk in chunks[:-1])])
        indexes = (np.asarray(chunk.indices, np.int64) for chunk in chunks)
        return np.concatenate(list(map(np.add, indexes, starts))), None
    if str(source.type) not in ("string", "large_string"):
        return None
    text = source.cast("large_string")
    text = text.chunk(0) if getattr(text, "num_chunks", 0) == 1 else text
    text = text.combine_chunks() if hasattr(text, "chunks") else text
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(text) + 1, 8 * text.offset)
    return np.frombuffer(data or b"", np.uint8), bounds


def _code_close_integers(column: Array) -> tuple[Array, NDArray[np.int64]] | None:
    """By a table with a place for every integer, which needs no hashing. None if that would be too long."""
    values = np.asarray(column, np.int64)
    if not len(values) or (high := int(values.max())) - (low := int(values.min())) > 2 * len(values):
        return None
    offsets = values - low
    seen = np.zeros(high - low + 1, np.bool_)
    first = len(values) // 4  # in shuffled rows, these often show that no integer is skipped
    seen[offsets[:first]] = True
    if not seen.all():
        seen[offsets[first:]] = True
    codes = offsets if seen.all() else (np.cumsum(seen) - 1).take(offsets)
    return (np.flatnonzero(seen) + low).astype(column.dtype), codes


def _code_by_value(source: Any) -> tuple[Array, NDArray[np.int64]]:
    import pandas as pd

    column = _as_arrow_text(source)
    column = _as_column(source) if column is None else column
    try:
        # The hint stops pandas from making a hash table as large as the data.
        codes, found = pd.factorize(getattr(column, "array", column), size_hint=1024)
        if isinstance(found, pd.Categorical):
            found = found.categories.array.take(found.codes)
        if found.dtype == object and codes.size and codes.min() < 0:
            found = pd.Series(found).infer_objects()  # only the missing labels made them objects
        is_arrow = isinstance(found, pd.arrays.ArrowExtensionArray)  # which Arrow sorts far sooner
        ranks, distinct = pd.factorize(found if is_arrow else np.asarray(found), sort=True)
    except TypeError as error:
        raise ValueError(f"group labels must be values that can be sorted: {error}") from error
    recoded: Any = np.append(ranks, -1).astype(np.int64, copy=False)  # so that the code -1 stays
    return np.asarray(distinct), recoded.take(codes)


def _as_arrow_text(source: Any) -> Any:
    """Text or its categories from polars or Arrow, as an array with no Python string per row; else None."""
    if _is_polars(source) and str(source.dtype.base_type()) in ("String", "Categorical", "Enum"):
        source = source.cast(str).to_arrow()
    if not is_arrow_column(source):
        return None
    kind = source.type.value_type if is_dictionary(source) else source.type
    if str(kind) not in ("string", "large_string"):
        return None
    import pandas as pd

    return pd.arrays.ArrowExtensionArray(source.cast(kind))


def _is_polars(source: Any) -> bool:
    return is_from("polars", "Series", source)
