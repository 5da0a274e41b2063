"""Less tidy shapes, layouts and calls. None may be slower than scikit-learn."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from sklearn.linear_model import Ridge

import ridgekit as rk
from problems import assert_close, columns, regression
from race import Peer, Race
from races.fits import ALPHAS, CV, K, ours, same_coefficients, sklearn_ridge

RIDGE = Peer("Ridge", sklearn_ridge, same_coefficients, must=1)


def loosely_same(fit, coefficients, *_):
    """scikit-learn works in the input's precision, and from cross-products however ill-conditioned."""
    assert_close(fit.coef, coefficients, 1e-2)


def converted(n, p, convert):
    return lambda: tuple(map(convert, regression(n, p)))


def nearly_dependent(n, p):
    X, y = regression(n, p)
    X[:, 1] = X[:, 0] + 1e-7 * X[:, 1]
    return X, y


def nearly_exact(n, p):
    X, _ = regression(n, p)
    return X, X.sum(1) + 1e-6 * np.random.default_rng(1).standard_normal(n)


def weighted(n, p):
    return *regression(n, p), np.random.default_rng(1).uniform(0.5, 2, n)


def one_hot(n, factors, levels):
    random = np.random.default_rng(0)
    X = np.hstack([np.eye(levels)[random.integers(levels, size=n)] for _ in range(factors)])
    return X, X @ random.standard_normal(X.shape[1]) + random.standard_normal(n)


def smooth(n, p):
    """Rows like spectra: neighbouring columns are nearly equal."""
    random = np.random.default_rng(0)
    X = random.standard_normal((n, p)).cumsum(1).cumsum(1) / p
    return X, X[:, p // 2] + random.standard_normal(n)


def low_rank(n, p):
    random = np.random.default_rng(0)
    X = random.standard_normal((n, 20)) @ random.standard_normal((20, p))
    return X, X[:, 0] + random.standard_normal(n)


def replicated(n, p):
    X, y = regression(n, p)
    X[1:20:2] = X[:20:2]
    return X, y


def ill_conditioned():
    loose = Peer("Ridge", sklearn_ridge, loosely_same, must=1)
    for name, work, data in (
        ("one-hot", "20,000 × 500, full sets of dummies (singular)", partial(one_hot, 20_000, 5, 100)),
        ("smooth", "300 × 10,000, smooth rows (ill conditioned)", partial(smooth, 300, 10_000)),
        ("replicates", "300 × 10,000, ten rows replicated", partial(replicated, 300, 10_000)),
        ("low-rank", "300 × 10,000, of rank 20 exactly", partial(low_rank, 300, 10_000)),
    ):
        yield Race(f"hard-{name}-given", f"{work}, given k", data, ours(K), [loose])
        yield Race(f"hard-{name}-auto", f"{work}, auto", data, ours("auto"), [CV(1, slow=name == "one-hot")])
    for name, work, data in (
        ("many-dummies", "30,000 × 1,000, full sets of dummies", partial(one_hot, 30_000, 40, 25)),
        ("correlated", "5,000 × 1,000, correlated at 0.999", partial(regression, 5000, 1000, rho=0.999)),
        ("tall-smooth", "20,000 × 700, smooth rows (QR route)", partial(smooth, 20_000, 700)),
    ):
        yield Race(f"hard-{name}-given", f"{work}, given k", data, ours(K), [loose])


def shapes():
    for n, p in ((37, 5), (1000, 33), (300_001, 13), (20_011, 127), (600, 590), (590, 600)):
        data, work = partial(regression, n, p), f"{n:,} × {p}"
        yield Race(f"shape-given-{n}x{p}", f"{work}, given k", data, ours(K), [RIDGE])
        if n < 2000:
            yield Race(f"shape-auto-{n}x{p}", f"{work}, auto", data, ours("auto"), [CV(1)])


def layouts(n, p):
    loose = Peer("Ridge", sklearn_ridge, loosely_same, must=1)
    for name, work, data, peer in (
        ("float32", "float32", converted(n, p, np.float32), loose),
        ("fortran", "Fortran order", converted(n, p, np.asfortranarray), RIDGE),
        ("qr", "two columns nearly equal (QR route)", partial(nearly_dependent, n, p), RIDGE),
        ("exact", "a nearly exact fit", partial(nearly_exact, n, p), RIDGE),
    ):
        yield Race(f"layout-{name}-{n}x{p}", f"{n:,} × {p}, {work}", data, ours(K), [peer])
    yield Race(
        f"layout-weights-{n}x{p}",
        f"{n:,} × {p}, weights",
        partial(weighted, n, p),
        lambda X, y, weights: rk.fit(X, y, K, scale="none", weights=weights),
        [Peer("Ridge", lambda *data: Ridge(alpha=K).fit(*data).coef_, same_coefficients, must=1)],
    )


def frames(n, p, libraries):
    def data(make):
        X, y = regression(n, p)
        named = columns(X, y)
        return make(named), make({name: named[name] for name in named if name != "y"}), X, y

    peers = [
        Peer("Ridge", lambda _, predictors, X, y: sklearn_ridge(predictors, y), same_coefficients, must=1),
        Peer("ours, on an array", lambda *data: ours(K)(*data[2:]).coef, same_coefficients),
    ]
    for library in libraries:
        make = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "Arrow": pa.table}[library]
        name, work = f"frame-{library.lower()}-{n}x{p}", f"{n:,} × {p:,}, {library}"
        yield Race(name, work, partial(data, make), lambda frame, *_: ours(K)(frame, "y"), peers)


def fitted(n, p):
    X, y = regression(n, p)
    return X, ours(K)(X, y), Ridge(alpha=K).fit(X, y)


def predictions(n, p):
    def same(ours, theirs, *_):
        assert_close(ours, theirs)

    peer = Peer("Ridge", lambda X, _, model: model.predict(X), same, must=1)
    work = f"predict, {n:,} × {p}"
    return Race(f"predict-{n}x{p}", work, partial(fitted, n, p), lambda X, fit, _: fit.predict(X), [peer])


def table(name, work, run):
    """A call that gives a row of coefficients per k, beside one scikit-learn fit for each of those k."""

    def data():
        X, y = regression(2000, 20)
        return X, y, run(X, y)["k"].to_numpy()

    def same(table, theirs, *_):
        assert_close(table.filter(like="coef_"), theirs)

    peer = Peer("Ridge at each k", lambda X, y, ks: [Ridge(k).fit(X, y).coef_ for k in ks], same, must=1)
    return Race(name, f"{work}, 2,000 × 20", data, lambda X, y, _: run(X, y), [peer])


RACES = [
    *shapes(),
    *ill_conditioned(),
    *layouts(500_000, 20),
    *layouts(20_000, 150),
    *frames(50, 8, ["pandas", "polars"]),
    *frames(1_000_000, 20, ["pandas", "polars", "Arrow"]),
    *frames(500, 20_000, ["pandas", "polars"]),
    predictions(50, 8),
    predictions(500_000, 20),
    table("path", "path over 50 k", lambda X, y: rk.path(X, y, ALPHAS, scale="none")),
    table("compare", "compare 15 rules", lambda X, y: rk.compare(X, y, scale="none")),
]
