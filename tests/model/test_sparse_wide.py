"""Wide sparse data on the direct route give every figure of their dense copy, without making one."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import ridgekit as rk

KINDS = pytest.mark.parametrize("kind", ["distinct", "copies", "noisy copies", "sums"])
OPTIONS = pytest.mark.parametrize(
    "options",
    [
        {},
        {"scale": "none", "intercept": False},
        {"unpenalized": [0, 5], "penalty": np.arange(900) % 5 * 0.5 + 1, "weights": np.arange(80) % 4 + 0.0},
    ],
    ids=["plain", "raw", "terms"],
)


def documents(kind, n=80, p=900):
    """Word counts, of which some are frequent and many never occur, beside a measurement with an offset."""
    random = np.random.default_rng(0)
    X = random.poisson(4 / (np.arange(p) + 6), (n, p)).astype(np.float64)
    X[:, 0] = random.normal(8, 1, n)
    if "copies" in kind:
        X[-8:] = X[:8]
    if kind == "sums":
        X[-8:] = (X[:8] + X[8:16]) / 2
    y = X @ random.standard_normal(p) + 2 * random.standard_normal(n)
    if kind == "copies":
        y[-8:] = y[:8]
    return X, y


def assert_near(found, expected, tolerance=1e-8):
    assert np.linalg.norm(found - expected) <= tolerance * np.linalg.norm(expected)


@KINDS
def test_k_of_zero_is_the_shortest_solution(kind):
    X, y = documents(kind)
    fit = rk.fit(sparse.csr_array(X), y, 0, scale="none")
    assert fit.route == ("dual" if kind == "distinct" else "dual+deflated")
    assert_near(fit.coef, np.linalg.pinv(X - X.mean(0), rcond=1e-10) @ (y - y.mean()), 1e-9)


def test_rows_that_nearly_agree_are_not_taken_for_copies():
    X, y = documents("noisy copies")
    X[-1, 700] += 1e-7
    fit, dense = (rk.fit(x, y, 0, scale="none") for x in (sparse.csr_array(X), X))
    assert fit.route == "svd"
    assert_near(fit.coef, dense.coef, 1e-4)


def test_a_tiny_column_tells_rows_apart():
    X, y = documents("noisy copies")
    X[:, 700] = 0
    X[-1, 700] = 1e-12
    fit = rk.fit(sparse.csr_array(X), y, 0, scale="none")
    assert fit.rank == 72  # 80 rows, less the intercept and the 7 that are still copies
    assert fit.coef[700] == pytest.approx((y[-1] - y[7]) / 1e-12, rel=0.05)


def test_a_column_with_a_tiny_copy_is_not_estimable():
    X, y = documents("noisy copies")
    X[20:22] = 0
    X[21, 600] = 1  # These two rows would give that column's slope, were it not for the copy.
    X[:, 601] = 1e-8 * X[:, 600]
    for x in (sparse.csr_array(X), X):
        with pytest.raises(ValueError, match="needs the OLS fit"):
            rk.fit(x, y, 1, scale="none").ols_se  # noqa: B018


@pytest.mark.parametrize("kind", ["copies", "noisy copies", "sums"])
def test_blocks_are_tuned_by_loo_where_rows_are_dependent(kind):
    X, y = documents(kind, 24)
    fit, dense = (rk.fit(x, y, "loo", blocks=np.arange(900) % 2) for x in (sparse.csr_array(X), X))
    assert fit.cv_error == pytest.approx(dense.cv_error, rel=1e-4)


@OPTIONS
def test_blocks_of_many_and_of_few_columns(options):
    X, y = documents("distinct")
    X[:, 100:] += sparse.random_array((80, 800), density=0.03, rng=0).toarray()
    blocks = np.arange(900) % 30 == 1
    fit, dense = (rk.fit(x, y, [2.0, 30.0], blocks=blocks, **options) for x in (sparse.csr_array(X), X))
    assert fit.route == "dual"
    assert_near(fit.coef, dense.coef)


@KINDS
@OPTIONS
@pytest.mark.parametrize("k", [0.5, "auto", "loo", "cv"])
def test_a_fit_has_the_figures_of_the_dense_copy(kind, options, k):
    X, y = documents(kind)
    matrix, weights = sparse.csr_array(X), options.get("weights")
    fit = rk.fit(matrix, y, k, **options)
    assert fit.route.startswith("dual")
    assert fit.edf == pytest.approx(rk.fit(X, y, k, **options).edf, rel=1e-4)
    dense = rk.fit(X, y, fit.k, **options)
    assert_near(fit.coef_scaled, dense.coef_scaled)
    assert fit.intercept == pytest.approx(dense.intercept, rel=1e-7)
    if fit.k > 0:
        assert_allclose(fit.se, dense.se, rtol=1e-6)
        assert fit.press(matrix, y, weights) == pytest.approx(dense.press(X, y, weights), rel=1e-5)
    new = np.roll(X, 1, axis=0) + X
    for rows in (new, sparse.csc_array(new)):
        assert_allclose(fit.leverage(rows, weights), dense.leverage(new, weights), rtol=1e-6)


@KINDS
@OPTIONS
def test_paths_and_comparisons(kind, options):
    X, y = documents(kind)
    for table in (
        lambda x: rk.path(x, y, [0.1, 10], **options),
        lambda x: rk.compare(x, y, ["auto", "cule", 2.0, "hkb"], **options),
    ):
        pd.testing.assert_frame_equal(table(sparse.csr_array(X)), table(X), rtol=1e-5, atol=1e-7)


@KINDS
def test_blocks_families_and_posterior_intervals(kind):
    X, y = documents(kind)
    matrix = sparse.csr_array(X)
    fit, dense = (rk.fit(x, y, [2.0, 30.0], blocks=np.arange(900) % 2) for x in (matrix, X))
    assert_near(fit.coef, dense.coef)
    assert_near(fit.conf_int(method="posterior"), dense.conf_int(method="posterior"))
    assert str(fit.summary()) == str(dense.summary())
    fit, dense = (rk.fit(x, y > np.median(y), 3, family="binomial", unpenalized=[5]) for x in (matrix, X))
    assert_near(fit.coef, dense.coef, 1e-7)


@KINDS
def test_it_is_stored_without_its_zeros(kind, tmp_path):
    X, y = documents(kind, 40, 6000)
    fit = rk.fit(sparse.csr_array(X), y, 2)
    fit.save(tmp_path / "model.json")
    for copy in (rk.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit))):
        assert_allclose(copy.se, rk.fit(X, y, 2).se, rtol=1e-6)
        assert_allclose(copy.leverage(X), fit.leverage(X))


@pytest.mark.parametrize("key", ["sparse_starts", "sparse_columns"])
@pytest.mark.parametrize("value", [-1, 10**6])
def test_a_damaged_file_is_refused(key, value, tmp_path):
    def damage(entries):
        if key in entries:
            entries[key]["values"][-1] = value
        return entries

    X, y = documents("distinct", 20)
    path = tmp_path / "model.json"
    rk.fit(sparse.csr_array(X), y, 2).save(path)
    path.write_text(json.dumps(json.loads(path.read_bytes(), object_hook=damage)))
    with pytest.raises(ValueError, match="damaged"):
        rk.load(path)


@pytest.mark.parametrize("kinds", [(sparse.csr_array, sparse.csc_array), (np.asarray, sparse.csr_array)])
def test_moments_keep_sparse_rows(kinds):
    X, y = documents("copies")
    first, second = kinds
    weights = np.arange(80) % 4 + 0.0
    moments = rk.Moments().update(first(X[:30]), y[:30], weights[:30])
    moments += rk.Moments().update(second(X[30:]), y[30:], weights[30:])
    stored = pickle.dumps(moments)
    assert (len(stored) < X.nbytes / 4) == (first is not np.asarray)
    assert_near(pickle.loads(stored).fit().coef, rk.fit(X, y, weights=weights).coef, 1e-6)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "huber"])
@pytest.mark.parametrize("k", [1, "auto"])
@pytest.mark.parametrize("kind", [sparse.csr_array, np.asarray])
@pytest.mark.parametrize("columns", [2, 20])
def test_nothing_to_fit_gives_zeros(family, k, kind, columns):
    fit = rk.fit(kind(np.zeros((6, columns))), [1, 0, 1, 1, 0, 1], k, family=family, intercept=False)
    assert_array_equal(fit.coef, np.zeros(columns))
