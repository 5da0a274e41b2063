from ._choice import Choice
from ._convert import Array, Buffers, Options
from ._fit import Basis, Model

class Path:
    model: Model
    aicc: Array
    gcv: Array
    reml: Array
    loo: Array

class Comparison:
    model: Model
    undefined: list[str]
    abs_shrinkage: Array
    rel_shrinkage: Array
    loo_mse: Array
    coverage: Array

class Diagnosis:
    basis: Basis
    correlation: Array
    eigenvalues: Array
    vif: Array
    rank: int
    dependencies: list[list[int]]
    condition_number: float
    log_determinant: float
    sum_inverse_eigenvalues: float
    red: float
    farrar_glauber: float
    r2: float
    theil: float
    def term_vif(self, columns: Array, /) -> float: ...
    def belsley(self) -> tuple[Array, Array]: ...

def path(data: Buffers, ks: Array, options: Options, /) -> Path: ...
def compare(data: Buffers, rules: list[Choice], options: Options, level: float, /) -> Comparison: ...
def diagnose(data: Buffers, threads: int, /) -> Diagnosis: ...
def estimable(model: Model, /) -> list[bool]: ...
def robust_variances(
    data: Buffers, model: Model, codes: Array, count: int, threads: int, /
) -> tuple[Array, int]: ...  # with no codes, HC3
def means_and_norms(basis: Basis, /) -> tuple[Array, Array]: ...  # of X's columns, then y's
