"""Single fits of every shape, and the diagnostics. All contenders penalise the unscaled coefficients."""

from functools import partial

import numpy as np
from fastridge import RidgeEM, RidgeLOOCV
from himalaya.ridge import RidgeCV as HimalayaRidgeCV
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import cross_val_predict
from statsmodels.stats.outliers_influence import variance_inflation_factor

import ridgekit as rk
from problems import assert_close, regression
from race import Peer, Race

K = 1.0
ALPHAS = np.logspace(-3, 5, 50)


def ours(k, **options):
    return lambda X, y: rk.fit(X, y, k, scale="none", **options)


def numpy_ridge(X, y):
    centred = X - X.mean(0)
    gram = centred.T @ centred + K * np.eye(X.shape[1])
    return np.linalg.solve(gram, centred.T @ y)


def numpy_ridge_uncentred(X, y):
    """Saves the copy of X by correcting X'X afterwards, which loses digits when the means are large."""
    sums = np.ones(len(X)) @ X
    gram = X.T @ X
    gram -= np.outer(sums, sums / len(X))
    gram.flat[:: len(gram) + 1] += K
    return np.linalg.solve(gram, (y - y.mean()) @ X)


def sklearn_ridge(X, y):
    return Ridge(alpha=K).fit(X, y).coef_


def intel_ridge(X, y):
    from sklearnex.linear_model import Ridge

    return Ridge(alpha=K).fit(X, y).coef_


def ridge_cv(X, y):
    model = RidgeCV(alphas=ALPHAS, alpha_per_target=y.ndim == 2).fit(X, y)
    return model.alpha_, model.coef_


def fastridge(estimator, **options):
    def run(X, y):
        model = estimator(normalize=False, **options).fit(X, y)
        return model.alpha_, model.coef_

    return run


def himalaya(X, y):
    model = HimalayaRidgeCV(alphas=ALPHAS, fit_intercept=True, cv=5).fit(X, y)
    return model.best_alphas_, model.coef_.T


def same_coefficients(fit, coefficients, *_):
    assert_close(fit.coef, coefficients)


def same_family(fit, theirs, X, y):
    """Tuners pick different k. At the peer's k we give its coefficients, and at ours much the same fit."""
    k, coefficients = theirs
    first = y if y.ndim == 1 else y[:, 0]
    refit = rk.fit(X, first, float(np.ravel(k)[0]), scale="none")
    assert_close(refit.coef, np.atleast_2d(coefficients)[0], 1e-5)
    assert np.std(X @ (fit.coef - coefficients).T) < 0.25 * np.std(y)


def given(n, p, numpy, intel=(None, None)):
    peers = [
        Peer("NumPy", numpy_ridge, same_coefficients, *numpy),
        Peer("Ridge", sklearn_ridge, same_coefficients),
    ]
    if n > 1000:
        peers += [
            Peer("NumPy, uncentred", numpy_ridge_uncentred, same_coefficients),
            Peer("Intel", intel_ridge, same_coefficients, *intel, needs="sklearnex"),
        ]
    return Race(f"fit-given-{n}x{p}", f"{n:,} × {p:,}, given k", partial(regression, n, p), ours(K), peers)


def tuned(n, p, k, *peers, targets=None):
    name, work = f"fit-{k}-{n}x{p}", f"{n:,} × {p:,}, {k}"
    if targets:
        name, work = f"{name}-targets", f"{work}, {targets:,} targets"
    return Race(name, work, partial(regression, n, p, targets=targets), ours(k), peers)


def folds(n, p, must=None, goal=None):
    def check(fit, _, X, y):
        """The error and the coefficients at our k, by scikit-learn."""
        model = Ridge(alpha=fit.k)
        assert_close(fit.cv_error, np.mean((y - cross_val_predict(model, X, y, cv=10)) ** 2))
        assert_close(fit.coef, model.fit(X, y).coef_)

    peer = Peer("our given k", ours(K), check, must, goal)
    work = f"{n:,} × {p:,}, cv with 10 folds"
    return Race(f"fit-cv-{n}x{p}", work, partial(regression, n, p), ours("cv", cv=10), [peer])


def numpy_vif(X, _):
    return np.diag(np.linalg.inv(np.corrcoef(X, rowvar=False)))


def statsmodels_vif(X, _):
    design = np.column_stack([X, np.ones(len(X))])
    return [variance_inflation_factor(design, column) for column in range(X.shape[1])]


def same_vif(diagnosis, vif, *_):
    assert_close(diagnosis.vif, vif)


LOO = partial(Peer, "fastridge LOO", fastridge(RidgeLOOCV, alphas=ALPHAS), same_family)
EM = partial(Peer, "fastridge EM", fastridge(RidgeEM), same_family)
CV = partial(Peer, "RidgeCV", ridge_cv, same_family)
HIMALAYA = Peer("himalaya, 5-fold", himalaya, same_family, slow=True)

RACES = [
    given(50, 8, numpy=(1.5, 3)),
    *(tuned(50, 8, k, LOO(10, 30), CV()) for k in ("auto", "loo")),
    given(1_000_000, 20, numpy=(4, None), intel=(2, 4)),
    given(100_000, 200, numpy=(2, 3)),
    given(5000, 2000, numpy=(1.1, 1.35)),
    tuned(1_000_000, 20, "auto", EM(20, 50)),
    tuned(100_000, 200, "auto", EM(15, 30)),
    tuned(5000, 2000, "auto", EM(3, 6)),
    *(tuned(n, p, "loo", CV(15, 30, slow=True)) for n, p in ((1_000_000, 20), (100_000, 200), (5000, 2000))),
    *(tuned(500, 20_000, k, CV(1.5, 2.5)) for k in ("auto", "loo")),
    folds(200_000, 100, must=1 / 2.5, goal=1 / 1.5),
    folds(1_000_000, 20, must=1 / 2.5, goal=1 / 1.5),
    tuned(3000, 300, "auto", CV(40, 80, slow=True), targets=2000),
    tuned(3000, 300, "loo", CV(4, 8, slow=True), HIMALAYA, targets=2000),
    Race(
        "diagnose",
        "All diagnostics (peers: VIFs alone), 10,000 × 100",
        partial(regression, 10_000, 100),
        lambda X, _: rk.diagnose(X),
        [
            Peer("NumPy", numpy_vif, same_vif, must=1, goal=2),
            Peer("statsmodels", statsmodels_vif, same_vif, slow=True),
        ],
    ),
]
