"""Logistic, Poisson and Huber ridge. All contenders penalise the unscaled coefficients."""

import warnings
from functools import partial

import numpy as np
from scipy.special import expit
from sklearn.linear_model import HuberRegressor, LogisticRegression, LogisticRegressionCV, PoissonRegressor
from sklearn.metrics import log_loss

import ridgekit as rk
from problems import assert_close, indicators, regression
from race import Peer, Race

K = 1.0
TOLERANCE = 1e-8
# The shape; then the must and the goal for a given k; then those for a tuned one.
SHAPES = [
    ((100, 8), (20, 50), (100, 400)),
    ((500_000, 20), (6, 12), (15, 40)),
    ((50_000, 200), (2, 4), (8, 20)),
    ((300, 5_000), (30, 80), (30, 80)),
]


def outcomes(family, *shape, seed=0):
    """Equicorrelated X, and a y whose η has a standard deviation of 1.5, or of 0.75 for counts."""
    X, signal = regression(*shape, seed=seed)
    random = np.random.default_rng(seed + 1)
    eta = X @ random.standard_normal(shape[-1])
    eta *= (1.5 if family == "binomial" else 0.75) / eta.std()
    y = random.random(signal.shape) < expit(eta) if family == "binomial" else random.poisson(np.exp(eta))
    return X, y.astype(float)


def ours(family, k, X, y, *_):
    return rk.fit(X, y, k, family=family, scale="none")


def sklearn_solver(family, solver, X, y):
    settings = {"solver": solver, "tol": TOLERANCE, "max_iter": 10_000}
    if family == "binomial":
        return LogisticRegression(C=1 / K, **settings).fit(X, y).coef_[0]
    return PoissonRegressor(alpha=K / len(y), **settings).fit(X, y).coef_


def glum(family, X, y):
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(family=family, alpha=K / len(y), l1_ratio=0, gradient_tol=TOLERANCE)
    return model.fit(X, y).coef_


def given_k(family, shape, must, goal):
    def agrees(fit, coef, *_):
        assert_close(fit.coef, coef, 1e-3)

    is_large = shape[0] > 100
    solvers = ["newton-cholesky", "lbfgs"] + ["newton-cg"] * (family == "binomial")
    peers = [
        Peer(f"scikit-learn {solver}", partial(sklearn_solver, family, solver), agrees, must, goal, is_large)
        for solver in solvers[shape[1] > shape[0] :]  # a Hessian of order p is no way to fit wide data
    ]
    if shape[1] < shape[0]:
        peers.append(Peer("glum", partial(glum, family), agrees, must, goal, is_large, needs="glum"))
    title = "Logistic" if family == "binomial" else "Poisson"
    return Race(
        f"family-{family}-{shape[0]}x{shape[1]}",
        f"{title}, given k, {shape[0]:,} × {shape[1]:,}",
        partial(outcomes, family, *shape),
        partial(ours, family, K),
        peers,
    )


def with_test_rows(rows, columns):
    X, y = outcomes("binomial", rows + 3000, columns)
    return X[:rows], y[:rows], X[rows:], y[rows:]


def logistic_cv(X, y, *_):
    with warnings.catch_warnings(action="ignore"):  # of defaults that will change, and of its own convergence
        return LogisticRegressionCV(scoring="neg_log_loss").fit(X, y)


def predicts_as_well(fit, model, _, __, X, y):
    assert log_loss(y, fit.predict(X)) <= 1.02 * log_loss(y, model.predict_proba(X)[:, 1])


def tuned(shape, must, goal):
    return Race(
        f"family-tuned-{shape[0]}x{shape[1]}",
        f"Logistic, tuned, {shape[0]:,} × {shape[1]:,}",
        partial(with_test_rows, *shape),
        partial(ours, "binomial", "auto"),
        [Peer("LogisticRegressionCV", logistic_cv, predicts_as_well, must, goal, shape[0] > 100)],
    )


def sparse_outcomes(rows, columns, ones):
    X, y = indicators(rows, columns, ones)
    return X, (y > np.median(y)).astype(float)


def sparse_logistic(rows, columns, ones):
    def agrees(fit, coef, *_):
        assert_close(fit.coef, coef, 1e-3)

    return Race(
        f"family-sparse-{rows}x{columns}",
        f"Logistic, given k, sparse {rows:,} × {columns:,}, {ones} ones a row",
        partial(sparse_outcomes, rows, columns, ones),
        partial(ours, "binomial", K),
        [
            Peer(f"scikit-learn {solver}", partial(sklearn_solver, "binomial", solver), agrees)
            for solver in ("newton-cg", "newton-cholesky")
        ],
    )


def with_outliers(rows, columns):
    X, y = regression(rows, columns)
    y[::20] += 30
    return X, y


def huber_regressor(X, y):
    return HuberRegressor(alpha=K).fit(X, y).coef_


def nearly_the_same(fit, coef, *_):
    """HuberRegressor estimates the scale in another way."""
    assert_close(fit.coef, coef, 1e-2)


def numpy_newton(X, y):
    """Every item at once, until the largest step is below the tolerance."""
    A = np.concatenate([X, np.ones((*X.shape[:2], 1))], axis=2)
    transposed, penalty = A.transpose(0, 2, 1), np.append(np.full(X.shape[2], K), 0)
    b = np.zeros((len(A), A.shape[2], 1))
    while True:
        mean = expit(A @ b)
        hessian = transposed @ (A * (mean * (1 - mean))) + np.diag(penalty)
        step = np.linalg.solve(hessian, transposed @ (y[..., None] - mean) - penalty[:, None] * b)
        b += step
        if np.abs(step).max() < TOLERANCE:
            return b[:, :-1, 0]


RACES = [
    *(given_k(family, shape, *given) for family in ("binomial", "poisson") for shape, given, _ in SHAPES),
    *(tuned(shape, *targets) for shape, _, targets in SHAPES),
    *(sparse_logistic(*shape) for shape in [(100_000, 500, 10), (20_000, 1_000, 10), (20_000, 2_000, 10)]),
    Race(
        "family-huber",
        "Huber, given k, 200,000 × 20",
        partial(with_outliers, 200_000, 20),
        partial(ours, "huber", K),
        [Peer("HuberRegressor", huber_regressor, nearly_the_same, must=1)],
    ),
    Race(
        "family-batch",
        "20,000 logistic fits of 100 × 8",
        partial(outcomes, "binomial", 20_000, 100, 8),
        lambda X, y: rk.fit_batch(X, y, K, family="binomial", scale="none"),
        [
            Peer(
                "NumPy, batched Newton",
                numpy_newton,
                lambda fits, coef, *_: assert_close(fits.coef, coef),
                8,
                20,
                True,
            )
        ],
    ),
]
