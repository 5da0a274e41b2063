"""Ridge regression in 100-digit arithmetic, and the QR solve that sets the bar for float64."""

from types import SimpleNamespace

import mpmath
import numpy as np
from scipy.linalg import solve_triangular

to_mpf = np.vectorize(lambda value: mpmath.mpf(float(value)), otypes=[object])
sqrt = np.vectorize(mpmath.sqrt, otypes=[object])


@mpmath.workdps(100)
def exact_fit(X, y, k, *, scale="sd", intercept=True, weights=None):
    """Solve the normal equations of the given numbers; round only the results. Weights must be positive.

    `norms` are the lengths of the centred columns. At k = 0, `s2` and `se` are those of least squares.
    """
    n, p = X.shape
    X, y, w = to_mpf(X), to_mpf(y), to_mpf(np.ones(n) if weights is None else weights)
    x_mean, y_mean = (w @ X) * int(intercept) / w.sum(), (w @ y) * int(intercept) / w.sum()
    X, y, n0 = X - x_mean, y - y_mean, n - intercept

    gram = (X.T * w) @ X
    squares = np.diag(gram)
    penalty = {"sd": squares / n0, "correlation": squares, "none": to_mpf(np.ones(p))}[scale]
    inverse = np.array((mpmath.matrix((gram + np.diag(penalty * float(k))).tolist()) ** -1).tolist())
    coef = inverse @ ((X.T * w) @ y)
    residual = y - X @ coef
    rss = w @ residual**2

    result = SimpleNamespace(
        coef=coef.astype(float),
        coef_scaled=(coef * sqrt(penalty)).astype(float),
        intercept=float(y_mean - x_mean @ coef),
        norms=sqrt(squares).astype(float),
        rss=float(rss),
    )
    if k == 0 and n0 > p:
        result.s2 = float(rss / (n0 - p))
        result.se = sqrt(np.diag(inverse) * rss / (n0 - p)).astype(float)
        result.vif = (np.diag(inverse) * squares).astype(float)
    return result


def qr_coef(X, y, k, *, scale="sd", intercept=True, weights=None):
    """Coefficients by Householder QR of the centred, unit-length columns with the penalty's rows below."""
    w = np.ones(len(y)) if weights is None else weights
    X = (X - intercept * np.average(X, axis=0, weights=w)) * np.sqrt(w)[:, None]
    y = (y - intercept * np.average(y, weights=w)) * np.sqrt(w)
    norms = np.linalg.norm(X, axis=0)
    root = {"sd": norms / np.sqrt(len(y) - intercept), "correlation": norms, "none": 1.0}[scale]
    Q, R = np.linalg.qr(np.vstack([X / norms, np.diag(np.sqrt(k) * root / norms)]))
    return solve_triangular(R, y @ Q[: len(y)]) / norms
