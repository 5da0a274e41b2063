"""The direct route on an X that is nearly all zeros, against plain NumPy on its dense copy."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import statsmodels.api as sm
from scipy.special import expit

import ridgekit as rk
from reference import glm

ROWS, COLUMNS = 1203, 90
each_family = pytest.mark.parametrize("family", ["binomial", "poisson", "huber"])


def draw(family, kind="plain"):
    """A measurement with an offset, and then two categories: as dummies, or times a number."""
    rng = np.random.default_rng(3)
    X = np.zeros((ROWS, COLUMNS))
    X[:, 0] = rng.normal(size=ROWS)
    for first, last in [(1, 11), (11, COLUMNS)]:
        values = 1 if kind == "dependent" else rng.uniform(0.5, 2, ROWS)
        X[np.arange(ROWS), rng.permutation(first + np.arange(ROWS) % (last - first))] = values
    eta = X @ rng.normal(size=COLUMNS) / 6
    X[:, 0] += 100
    if family == "huber":
        return X, eta + rng.standard_t(3, ROWS)
    return X, (rng.poisson(np.exp(1 + eta)) if family == "poisson" else rng.random(ROWS) < expit(eta)) + 0.0


@each_family
@pytest.mark.parametrize("kind", ["plain", "dependent"])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("scale", ["sd", "none"])
def test_the_fit_its_edf_and_its_held_out_error(family, kind, intercept, scale):
    X, y = draw(family, kind)
    rng = np.random.default_rng(4)
    w, offset = rng.uniform(0.5, 2, ROWS) * (np.arange(ROWS) % 9 > 0), rng.normal(size=ROWS) / 4
    given = {"family": family, "weights": w, "offset": offset, "intercept": intercept, "scale": scale}
    fit = rk.fit(scipy.sparse.csr_array(X), y, "loo", **given)

    A, penalty = glm.design(X, w, scale, intercept)
    penalty = min(fit.k, 1e12) * penalty
    b = glm.solve(family, A, y, penalty, w, offset)
    assert fit.coef == pytest.approx(b[intercept:], abs=1e-8)
    assert fit.predict(X, offset=offset) == pytest.approx(glm.mean_of(family, A @ b + offset), abs=1e-7)
    hessian = glm.hessian(family, A, y, b, w, offset)
    edf = np.trace(np.linalg.solve(hessian + np.diag(penalty), hessian)) - intercept
    assert fit.edf == pytest.approx(edf, rel=1e-4)
    assert fit.cv_error == pytest.approx(glm.approximate_loo(family, A, y, penalty, w, offset), rel=1e-4)


@pytest.mark.parametrize("family", [sm.families.Binomial(), sm.families.Poisson()])
def test_standard_errors(family):
    name = type(family).__name__.lower()
    X, y = draw(name)
    theirs = sm.GLM(y, sm.add_constant(X), family).fit(tol=1e-13)
    fit = rk.fit(scipy.sparse.csr_array(X), y, 0, family=name)
    assert fit.coef == pytest.approx(theirs.params[1:], abs=1e-8)
    assert fit.ml_se == pytest.approx(theirs.bse[1:], rel=1e-5)


@each_family
def test_an_empty_and_an_unpenalised_column(family):
    X, y = draw(family)
    fit = rk.fit(scipy.sparse.csr_array(np.c_[X, np.zeros(ROWS)]), y, 30, family=family, unpenalized=[0, 4])
    A, penalty = glm.design(X, factors=~np.isin(np.arange(COLUMNS), [0, 4]))
    assert fit.coef == pytest.approx(np.append(glm.solve(family, A, y, 30 * penalty)[1:], 0), abs=1e-8)


def test_a_formula_with_a_large_category():
    rng = np.random.default_rng(5)
    level = rng.integers(150, size=3000)
    y = (rng.random(3000) < expit(rng.normal(size=150)[level])) + 0.0
    frame = pd.DataFrame({"a": level, "y": y})
    ordered, backwards = (
        rk.fit("y ~ C(a)", each, family="binomial") for each in (frame, frame.assign(a=-level))
    )
    assert ordered.edf == pytest.approx(backwards.edf, rel=1e-4)
    assert ordered.predict(frame) == pytest.approx(backwards.predict(frame.assign(a=-level)), abs=1e-5)


def test_separation_by_a_rare_column_is_named():
    X, y = draw("binomial")
    y[X[:, 20] > 0] = 1
    with pytest.raises(ValueError, match="separation"):
        rk.fit(scipy.sparse.csr_array(X), y, 0, family="binomial")


@pytest.mark.parametrize(("columns", "has_edf"), [(1000, True), (1001, False)])
def test_the_default_route_turns_on_the_order(columns, has_edf):
    rng = np.random.default_rng(6)
    X = scipy.sparse.random_array((4000, columns), density=0.01, rng=rng, format="csr")
    assert (rk.fit(X, rng.random(4000) < 0.5, 1, family="binomial").edf is not None) == has_edf


def levels_and_classes(levels, rows):
    rng = np.random.default_rng(7)
    level = rng.permutation(np.arange(rows) % levels)
    y = rng.random(rows) < expit(1.5 * rng.normal(size=levels)[level])
    return pd.DataFrame({"a": level, "time": 1.7e9 + 3e7 * rng.random(rows), "y": y + 0})


def test_one_long_column_does_not_hide_the_others_from_the_iterative_search():
    frame = levels_and_classes(200, 3000)
    exact, iterative = (
        rk.fit("y ~ C(a) + time", frame, family="binomial", scale="none", solver=solver)
        for solver in ("direct", "iterative")
    )
    assert 1 / 2 < iterative.k / exact.k < 2


def test_the_direct_route_takes_over_if_a_fold_is_separated():
    frame = levels_and_classes(1050, 4000).assign(rare=np.arange(4000) < 3)
    frame.loc[:2, "y"] = [0, 1, 1]
    given = {"family": "binomial", "unpenalized": ["rare"]}
    with pytest.raises(ValueError, match='solver="direct"'):
        rk.fit("y ~ C(a) + rare", frame, solver="iterative", **given)
    assert rk.fit("y ~ C(a) + rare", frame, **given).edf > 1


@pytest.mark.parametrize("solver", ["direct", "iterative"])
def test_a_few_rows_in_each_level_are_not_copies(solver):
    """Held out together, as copies are, they would make the levels look useless."""
    frame = levels_and_classes(300, 1150)
    fit = rk.fit("y ~ C(a)", frame, family="binomial", solver=solver)
    assert 1 / 3 < fit.k / rk.fit("y ~ C(a)", frame, "reml", family="binomial").k < 3
