"""What an analyst calls around a fit, on data frames, beside the usual way to get the same figures."""

from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
from formulaic import model_matrix
from sklearn.linear_model import Ridge

import ridgekit as rk
from problems import assert_close, columns, regression
from race import Peer, Race
from races.fits import K, same_coefficients
from ridgekit.sklearn import Ridge as OurRidge

FORMULA = "y ~ x0 + x1 * x2 + C(site)"
REPEATS = 50


def table(n, p):
    return (pd.DataFrame(columns(*regression(n, p))),)


def with_sites(n, p, sites=5):
    return (table(n, p)[0].assign(site=np.arange(n) % sites),)


def with_firms(n, p):
    """Shuffled rows, about six to a firm."""
    return (table(n, p)[0].assign(firm=np.random.default_rng(0).integers(0, n // 6, n)),)


def split(frame):
    return frame.drop(columns="y"), frame["y"]


def same(ours, theirs, *_):
    assert_close(ours, theirs)


def formulaic_ridge(frame):
    y, X = model_matrix(FORMULA, frame)
    return Ridge(alpha=K).fit(X.drop(columns="Intercept"), y["y"]).coef_


def statsmodels_intervals(frame, **errors):
    X, y = split(frame)
    return sm.OLS(y, sm.add_constant(X)).fit(use_t=True, **errors).conf_int().to_numpy()[1:]


def statsmodels_clustered(frame):
    firms = {"groups": frame["firm"]}
    return statsmodels_intervals(frame.drop(columns="firm"), cov_type="cluster", cov_kwds=firms)


def pandas_vifs(frame):
    return np.diag(np.linalg.inv(np.corrcoef(split(frame)[0].to_numpy().T)))


def subsampled_errors(frame):
    X, y = (part.to_numpy() for part in split(frame))
    random, errors = np.random.default_rng(0), []
    for _ in range(REPEATS):
        train, test = np.array_split(random.permutation(len(y)), 2)
        errors.append(np.mean((Ridge(alpha=K).fit(X[train], y[train]).predict(X[test]) - y[test]) ** 2))
    return errors


def within_sampling_error(ours, errors, *_):
    assert abs(ours["test_mse"].item() - np.mean(errors)) < 5 * np.std(errors) * np.sqrt(2 / REPEATS)


def races(n, p):
    def race(name, work, ours, peer, data=table):
        return Race(f"analysis-{name}-{n}x{p}", f"{work}, {n:,} × {p}", partial(data, n, p), ours, [peer])

    for sites in (5, 50):
        yield race(
            f"formula{sites}",
            f"A model formula with {sites} levels",
            lambda frame: rk.fit(FORMULA, frame, K, scale="none"),
            Peer("formulaic and Ridge", formulaic_ridge, same_coefficients, must=1),
            partial(with_sites, sites=sites),
        )
    yield race(
        "intervals",
        "A fit and its intervals",
        lambda frame: rk.fit(frame, "y", K).conf_int(),
        Peer("statsmodels", statsmodels_intervals, same, must=1),
    )
    yield race(
        "hc3",
        "A fit and its HC3 intervals",
        lambda frame: rk.fit(frame, "y", K, cov="hc3").conf_int(),
        Peer("statsmodels", partial(statsmodels_intervals, cov_type="HC3"), same, must=1),
    )
    yield race(
        "clustered",
        "A fit and its clustered intervals",
        lambda frame: rk.fit(frame, "y", K, cluster="firm").conf_int(),
        Peer("statsmodels", statsmodels_clustered, same, must=1),
        with_firms,
    )
    yield race(
        "diagnose",
        "diagnose, pandas",
        lambda frame: rk.diagnose(frame, "y").vif,
        Peer("NumPy, VIFs alone", pandas_vifs, same, must=1),
    )
    yield race(
        "validate",
        f"validate, {REPEATS} subsamples",
        lambda frame: rk.validate(frame, "y", [K], repeats=REPEATS, scale="none"),
        Peer("a loop over Ridge", subsampled_errors, within_sampling_error, must=1),
    )
    yield race(
        "estimator",
        "The scikit-learn estimator",
        lambda frame: OurRidge(K, scale="none").fit(*split(frame)).coef_,
        Peer("Ridge", lambda frame: Ridge(alpha=K).fit(*split(frame)).coef_, same, must=1),
    )


RACES = [*races(61, 7), *races(100_003, 23)]
