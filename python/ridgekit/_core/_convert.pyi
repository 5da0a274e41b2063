from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Table: TypeAlias = Array | list[Array] | SparseMatrix
Buffers: TypeAlias = tuple[Table, Array | None, Array | None, Array | None]  # x, y, weights, rows
# scale, intercept, threads, penalty, shared_k; the core reads no more
Options: TypeAlias = tuple[str, bool, int, Penalty | None, bool, *tuple[Any, ...]]
Folds: TypeAlias = int | list[tuple[Array, Array]] | None

class SparseMatrix:
    def __init__(
        self, by_rows: bool, rows: int, columns: int, starts: Array, indices: Array, values: Array, /
    ) -> None: ...

class Penalty:
    # factors: one per column. 0 leaves it unpenalised, and infinity leaves it out.
    # recodings: (columns, T, whole), where X[:, columns] @ T is penalised in place of X[:, columns].
    #     T is empty for the dummies of one category, and `whole` is then as in ridgekit/penalty.hpp.
    # scale_groups: per column, after recoding, a label from 0 for those that share one scale, or else -1.
    # Both are ignored under scale="none". Results are always in X's own columns.
    # levels: if above 0, X has a further last column, a fixed effect to absorb, coded 0 to levels - 1.
    def __init__(
        self,
        factors: Array | None,
        recodings: list[tuple[Array, Array, Array]],
        scale_groups: Array | None,
        levels: int,
    ) -> None: ...
