"""The scikit-learn estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import reference
import ridgekit as rk
from ridgekit.sklearn import Ridge


@pytest.mark.filterwarnings("ignore:partial_fit starts afresh")
@parametrize_with_checks([Ridge(), Ridge(1.0, scale="none")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", [(40, 5), (10, 30)])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("targets", [1, 2])
def test_equals_scikit_learn_when_unscaled(shape, fit_intercept, targets):
    X, y = reference.collinear(*shape)
    y = y if targets == 1 else np.column_stack([y, y**2])
    weights = np.linspace(0.5, 2, len(X))
    ours = Ridge(3.0, scale="none", fit_intercept=fit_intercept).fit(X, y, weights)
    theirs = linear_model.Ridge(3.0, fit_intercept=fit_intercept).fit(X, y, weights)
    assert_allclose(ours.coef_, theirs.coef_, rtol=1e-8, strict=True)
    assert_allclose(ours.intercept_, theirs.intercept_, rtol=1e-8)
    assert_allclose(ours.predict(X), theirs.predict(X), rtol=1e-8, strict=True)


def test_a_search_over_a_pipeline_scores_as_scikit_learn_does():
    X, y = reference.collinear(40, 5)
    grid = [0.1, 3.0, 100.0]
    ours = GridSearchCV(make_pipeline(StandardScaler(), Ridge(scale="none")), {"ridge__k": grid}).fit(X, y)
    theirs = GridSearchCV(make_pipeline(StandardScaler(), linear_model.Ridge()), {"ridge__alpha": grid})
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.fit(X, y).cv_results_["mean_test_score"])


def test_rules_and_folds_reach_the_fit():
    X, y = reference.collinear(40, 5)
    assert Ridge("hkb").fit(X, y).k_ == pytest.approx(reference.fit(X, y, "hkb").k)
    folds = KFold(3, shuffle=True, random_state=0)
    assert Ridge("cv", cv=folds).fit(X, y).k_ == rk.fit(X, y, "cv", cv=folds).k != rk.fit(X, y, "cv").k


def test_the_model_keeps_column_names():
    X, y = reference.collinear(40, 2)
    frame = pd.DataFrame(X, columns=["height", "weight"])
    assert Ridge().fit(frame, y).model_.names == ["height", "weight"]
    assert Ridge().partial_fit(frame, y).model_.names == ["height", "weight"]


def test_partial_fits_add_up_across_a_pickle():
    X, y = reference.collinear(40, 5)
    weights = np.linspace(0.5, 2, 40)
    estimator = Ridge("hkb")
    for rows in np.split(np.arange(40), [1, 2, 25]):
        estimator = pickle.loads(pickle.dumps(estimator.partial_fit(X[rows], y[rows], weights[rows])))
        if rows[-1] > 10:
            seen = slice(rows[-1] + 1)
            expected = reference.fit(X[seen], y[seen], "hkb", weights=weights[seen])
            assert_allclose(estimator.coef_, expected.coef, rtol=1e-8)
    assert_array_equal(pickle.loads(pickle.dumps(estimator)).predict(X), estimator.predict(X))


def test_fit_and_partial_fit_do_not_mix_silently():
    X, y = reference.collinear(40, 3)
    estimator = Ridge(1.0).partial_fit(X[:10], y[:10]).fit(X[10:20], y[10:20])
    assert estimator.model_.n == 10
    with pytest.warns(UserWarning, match="starts afresh"):
        estimator.partial_fit(X[20:], y[20:])
    assert_allclose(estimator.coef_, reference.fit(X[20:], y[20:], 1.0).coef)


def test_nothing_is_there_before_a_fit():
    assert not hasattr(Ridge(), "coef_")
    with pytest.raises(NotFittedError):
        Ridge().predict([[1.0]])


def test_a_missing_extra_is_named(run_python):
    result = run_python("import sys; sys.modules['sklearn'] = None; import ridgekit.sklearn")
    assert 'pip install ".[sklearn]"' in result.stderr
