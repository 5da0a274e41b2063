from typing import TypeAlias

from ._choice import Choice
from ._convert import Array, Buffers, Options, SparseMatrix

# k, intercept, coef and status; n, edf, r2 and se with statistics; and ends, unless every row ends a window.
Results: TypeAlias = dict[str, Array]
Panel: TypeAlias = tuple[Array | None, int, Array | None]  # codes, groups, times
Window: TypeAlias = tuple[int, int, float, int, Array | None]  # length, min_rows, forgetting, step, cutoffs

STATUSES: tuple[str, ...]

class TiedTimesError(ValueError): ...  # its arguments are a message and two rows

def fit_batch(
    x: Array, y: Array, weights: Array | None, choice: Choice, options: Options, statistics: bool, /
) -> Results: ...
def fit_groups(
    data: Buffers, codes: Array, groups: int, choice: Choice, options: Options, statistics: bool, /
) -> Results: ...
def fit_rolling(
    data: Buffers, panel: Panel, window: Window, choice: Choice, options: Options, statistics: bool, /
) -> Results: ...
def latest_windows(fitted: Panel, ends: Array, wanted: Panel, horizon: int, /) -> Array: ...
def predict_items(
    x: Array | list[Array] | SparseMatrix, items: Array, intercept: Array, coef: Array, /
) -> Array: ...
def label_examples(values: Array, offsets: Array | None, /) -> tuple[Array, Array] | None: ...
