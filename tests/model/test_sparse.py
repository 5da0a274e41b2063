"""Sparse X gives the model of its dense copy, by either solver and through every interface."""

import pickle

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Ridge as TheirRidge

import ridgekit as rk
from ridgekit._data.preparation import prepare
from ridgekit.sklearn import Ridge

SOLVERS = pytest.mark.parametrize("solver", ["direct", "iterative"])
SHAPES = pytest.mark.parametrize("shape", [(400, 70), (60, 150)], ids=["tall", "wide"])


def counts(n, p, seed=0):
    """Small counts, most of them 0, with two equal columns, an empty one and a full one."""
    random = np.random.default_rng(seed)
    X = random.poisson(0.08, (n, p)).astype(np.float64)
    X[:, 1], X[:, 2], X[:, 3] = X[:, 0], 0, random.normal(50, 2, n)
    return X, X @ random.standard_normal(p) + random.standard_normal(n)


def by_least_squares(X, y, k, weights=None, factors=None, intercept=True):
    """The slopes under scale="none", from the stacked rows [√w X; √(kf) I]."""
    weights = np.ones(len(X)) if weights is None else weights
    factors = np.ones(X.shape[1]) if factors is None else factors
    if intercept:
        X, y = X - np.average(X, 0, weights), y - np.average(y, 0, weights)
    rows = np.vstack([np.sqrt(weights)[:, None] * X, np.diag(np.sqrt(k * factors))])
    lengths = np.linalg.norm(rows, axis=0)
    return np.linalg.lstsq(rows / lengths, np.r_[np.sqrt(weights) * y, np.zeros(X.shape[1])])[0] / lengths


def assert_near(found, expected, tolerance=1e-9):
    assert np.linalg.norm(found - expected) <= tolerance * np.linalg.norm(expected)


@SOLVERS
@SHAPES
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("k", [0.01, 30, 1e12])
def test_weights_and_penalty_factors_match_least_squares(solver, shape, intercept, k):
    X, y = counts(*shape)
    random = np.random.default_rng(1)
    weights, factors = random.integers(0, 4, len(X)) * 0.3, random.uniform(0.2, 5, X.shape[1])
    factors[[3, 7]] = 0
    options = {"scale": "none", "intercept": intercept, "weights": weights, "penalty": factors}
    fit = rk.fit(sparse.csr_array(X), y, k, solver=solver, **options)
    assert (fit.route == "iterative") == (solver == "iterative")
    assert_near(fit.coef, by_least_squares(X, y, k, weights, factors, intercept))
    residuals = y - fit.intercept - X @ fit.coef
    assert_allclose(fit.predict(sparse.csc_array(X)), y - residuals, atol=1e-9)
    assert fit.rss == pytest.approx(weights @ residuals**2, rel=1e-6)


@SOLVERS
@SHAPES
@pytest.mark.parametrize("scale", ["sd", "correlation"])
def test_a_large_offset_costs_no_accuracy(solver, shape, scale):
    X, y = counts(*shape)
    X[:, 3] = np.round(X[:, 3] * 8) / 8  # so that adding the offset is exact
    moved = X.copy()
    moved[:, 3] += 2.0**40
    moved[:, 2] = 0.1  # a constant
    fit, expected = (
        rk.fit(sparse.csr_array(moved), y, 0.5, scale=scale, solver=solver),
        rk.fit(X, y, 0.5, scale=scale),
    )
    assert_near(fit.coef_scaled, expected.coef_scaled)
    assert_allclose(fit.predict(sparse.csr_array(moved)), expected.predict(X), atol=1e-7)


def scrambled(X, kind, index_type):
    """Each entry split in two, in a random order within its row or column."""
    coo = sparse.coo_array(X if kind is sparse.csr_array else X.T)
    major, minor, values = np.tile(coo.row, 2), np.tile(coo.col, 2), np.r_[coo.data + 1, -np.ones(coo.nnz)]
    order = np.lexsort([np.random.default_rng(0).random(len(major)), major])
    matrix = kind(
        (values[order], minor[order], np.searchsorted(major[order], np.arange(coo.shape[0] + 1))), X.shape
    )
    matrix.indices, matrix.indptr = matrix.indices.astype(index_type), matrix.indptr.astype(index_type)
    return matrix


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_unsorted_and_duplicate_entries_add_up_and_are_left_as_they_are(kind, index_type):
    X, y = counts(200, 40)
    matrix = scrambled(X, kind, index_type)
    before = matrix.indices.copy(), matrix.data.copy()
    assert_near(rk.fit(matrix, y, 2, scale="none").coef, by_least_squares(X, y, 2))
    assert np.array_equal(matrix.indices, before[0])
    assert np.array_equal(matrix.data, before[1])


@pytest.mark.parametrize(
    "kind", [sparse.csr_matrix, sparse.csc_matrix, sparse.coo_array, sparse.dok_array, sparse.lil_matrix]
)
@pytest.mark.parametrize("dtype", [np.bool_, np.uint8, np.int64, np.float32, np.longdouble])
def test_every_format_and_type(kind, dtype):
    X, y = counts(100, 20)
    X = X.astype(dtype)
    assert_near(rk.fit(kind(X), y, 2, scale="none").coef, by_least_squares(X.astype(np.float64), y, 2))


@SHAPES
@pytest.mark.parametrize("k", ["auto", "loo", "cv", 0])
def test_the_direct_route_has_every_figure(shape, k):
    X, y = counts(*shape)
    weights, matrix = np.arange(len(X)) % 3 + 0.0, sparse.csr_array(X)
    fit, dense = (rk.fit(x, y, k, weights=weights, unpenalized=[5]) for x in (matrix, X))
    assert fit.k == pytest.approx(dense.k, rel=1e-4)
    assert_near(fit.coef, dense.coef, 1e-5)
    assert fit.edf == pytest.approx(dense.edf, rel=1e-5)
    assert_allclose(fit.leverage(matrix, weights), dense.leverage(X, weights), atol=1e-5)
    assert fit.press(matrix, y, weights) == pytest.approx(dense.press(X, y, weights), rel=1e-4)
    assert fit.score(matrix, y, weights) == pytest.approx(dense.score(X, y, weights))


def test_the_analyses_take_sparse_data():
    X, y = counts(300, 40)
    X = np.delete(X, [1, 2], axis=1)
    matrix = sparse.csr_array(X)
    for analysis in (
        lambda x: rk.path(x, y, [0.1, 10]),
        lambda x: rk.compare(x, y, ["hkb", "gcv"]),
        lambda x: rk.validate(x, y, ["auto", 3.0, TheirRidge(tol=1e-12)], repeats=3),
    ):
        found, expected = (getattr(each, "table", each) for each in map(analysis, (matrix, X)))
        pd.testing.assert_frame_equal(found, expected, rtol=1e-6)
    assert_allclose(rk.diagnose(matrix).vif, rk.diagnose(X).vif)
    moments = rk.Moments().update(matrix[:100], y[:100]).update(matrix[100:], y[100:])
    assert_near(moments.fit(2, scale="none").coef, by_least_squares(X, y, 2))
    blocks = np.arange(38) % 2
    assert_near(rk.fit(matrix, y, blocks=blocks).coef, rk.fit(X, y, blocks=blocks).coef, 1e-6)


@SOLVERS
def test_the_estimator(solver):
    X, y = counts(200, 40)
    expected = TheirRidge(2).fit(X, y)
    model = Ridge(2, scale="none", solver=solver).fit(sparse.coo_matrix(X), y, sample_weight=1.0)
    assert_allclose(model.predict(sparse.csc_matrix(X)), expected.predict(X), atol=1e-7)
    frame = pd.DataFrame(X).add_prefix("w").astype(pd.SparseDtype(float, 0))
    named = Ridge(2, scale="none", solver=solver, unpenalized=["w3"]).fit(frame, y)
    assert named.model_.unpenalized == ["w3"]
    assert_allclose(named.predict(frame), rk.fit(X, y, 2, scale="none", unpenalized=3).predict(X), atol=1e-7)


@SOLVERS
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_array])
def test_missing_values(solver, kind):
    X, y = counts(200, 40)
    X[17, 5] = np.nan
    complete = np.arange(200) != 17
    with pytest.raises(ValueError, match=r"column 'x5' of X has a missing value \(NaN\) in row 17"):
        rk.fit(kind(X), y, 1, solver=solver)
    fit = rk.fit(kind(X), y, 1, scale="none", missing="drop", solver=solver)
    assert_near(fit.coef, by_least_squares(X[complete], y[complete], 1))
    assert_near(rk.fit(kind(X), y, 1, scale="none", weights=complete, solver=solver).coef, fit.coef)
    assert_allclose(fit.predict(kind(X), missing="drop"), fit.predict(X, missing="drop"))
    with pytest.raises(ValueError, match=r"'x5'.*row 17"):
        fit.predict(kind(X))


@SOLVERS
def test_bad_input_is_named(solver):
    X, y = counts(50, 30)
    matrix = sparse.csr_array(X)

    def refuses(message, x=matrix, y=y, **options):
        with pytest.raises(ValueError, match=message):
            rk.fit(x, y, 1, solver=solver, **options)

    refuses("must not be negative", weights=-np.ones(50))
    refuses("weights has a missing value", weights=np.r_[np.ones(49), np.nan])
    refuses("too few rows", weights=np.zeros(50))
    refuses("infinite", y=np.r_[y[1:], np.inf])
    refuses("too large", matrix * 1e200)
    refuses("too small", matrix * 1e-200)
    refuses("complex", matrix * 1j)
    refuses("only X may be", y=sparse.csr_array(y[:, None]))
    refuses("'x0', 'x1' are linearly dependent", unpenalized=[0, 1])
    damaged = matrix.copy()
    damaged.indices[3] = 30
    refuses("damaged: an index", damaged)
    damaged = matrix.copy()
    damaged.indptr[-1] += 1
    refuses("damaged: its starts", damaged)


@SOLVERS
def test_nothing_to_fit(solver):
    X, y = counts(50, 30)
    assert not rk.fit(sparse.csr_array((50, 30)), y, solver=solver).coef.any()
    assert not rk.fit(sparse.csr_array(X), np.full(50, 0.1), solver=solver).coef.any()
    assert rk.fit(sparse.csr_array(X), y, np.inf, solver=solver).intercept == pytest.approx(y.mean())


def test_many_small_fits_refuse_by_name():
    X, y = counts(50, 5)
    matrix = sparse.csr_array(X)
    for call in (
        lambda: rk.fit_batch(matrix, y),
        lambda: rk.fit_groups(matrix, y, groups=np.arange(50) % 2),
        lambda: rk.fit_rolling(matrix, y, window=20),
    ):
        with pytest.raises(ValueError, match="sparse matrix, which batches, groups, windows"):
            call()


@pytest.fixture(scope="module")
def ratings():
    random = np.random.default_rng(0)
    n = 1500
    frame = pd.DataFrame(
        {
            "user": random.integers(130, size=n),
            "item": random.integers(110, size=n),
            "site": random.choice(list("abc"), n),
            "x": random.normal(2000, 5, n),
            "w": random.integers(0, 4, n),
        }
    )
    effects = random.standard_normal(130)
    return frame.assign(y=effects[frame.user] + effects[frame.item] + frame.x / 5 + random.standard_normal(n))


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x + C(user) + C(item, contr.SAS)", {}),
        (f"y ~ C(user, Treatment(7), levels={list(range(133))}) + site * x", {"penalty": {"site": 3}}),
        ("y ~ 0 + C(user) + C(site, Sum) + poly(x, 2)", {}),
        ("y ~ C(item):site + poly(x, 2):C(user)", {"scale": "none"}),
        ("y ~ C(user) + C(item) + x + site", {"unpenalized": ["user", "site"]}),
        ("y ~ x * C(user) + x * C(item)", {}),
        (f"y ~ 0 + C(item, levels={list(range(113))}) + C(user, levels={list(range(133))})", {}),
        ("y ~ I(1 * (x > 2005)) * C(user)", {}),
        ("y ~ x * C(user) + x * C(site, Sum)", {"unpenalized": ["x"]}),
        ("y ~ x * C(user)", {"penalty": {"x": np.inf}}),
    ],
    ids=[
        "two",
        "empty-levels",
        "full",
        "interactions",
        "absorbed",
        "slopes",
        "no-intercept",
        "empty-slopes",
        "free-mean",
        "no-mean",
    ],
)
def test_a_formula_stays_sparse_and_gives_the_dense_model(ratings, formula, options, monkeypatch, tmp_path):
    direct, iterative = (
        rk.fit(formula, ratings, 3, weights="w", solver=each, **options) for each in ("direct", "iterative")
    )
    iterative.save(tmp_path / "model.json")
    predictions = [fit.predict(ratings) for fit in (direct, iterative, rk.load(tmp_path / "model.json"))]

    # The expected model has formulaic's own dummies.
    monkeypatch.setattr("ridgekit._data.coding.makes_dummies", lambda contrasts: False)
    monkeypatch.setattr("ridgekit._data.contrasts.makes_dummies", lambda contrasts: False)
    dense = rk.fit(formula, ratings, 3, weights="w", **options)
    for fit in (direct, iterative):
        assert fit.names == dense.names
        assert_near(fit.coef, dense.coef, 1e-8)
        assert fit.r2 == pytest.approx(dense.r2)
    for each in predictions:
        assert_allclose(each, dense.predict(ratings), atol=1e-6)


@pytest.mark.parametrize("terms", ["x + C(state)", "x * C(state, Treatment(7))", "0 + C(state):site"])
def test_a_middling_category_gives_formulaics_dense_columns(ratings, terms):
    frame = ratings.assign(state=ratings.user % 20)
    expected = model_matrix(terms, frame).drop(columns="Intercept", errors="ignore")
    data = prepare(f"y ~ {terms}", frame, sparse=True)
    assert data.layout.names == list(expected.columns)
    assert isinstance(data.x, np.ndarray)
    assert np.array_equal(data.x, expected)


@pytest.mark.parametrize("solver", ["direct", "iterative"])
def test_a_factor_of_infinity_holds_the_mean_of_the_levels_slopes_at_zero(ratings, solver):
    frame = ratings.assign(x=ratings.x - 2000)
    fit = rk.fit("y ~ x + x:C(user)", frame, 1e-6, penalty={"x": np.inf}, solver=solver)
    slopes = np.eye(130)[frame.user] * frame[["x"]].to_numpy()
    A = np.column_stack([np.ones(len(frame)), slopes[:, 1:] - slopes[:, :1]])
    assert_allclose(fit.predict(frame), A @ np.linalg.lstsq(A, frame.y)[0], atol=1e-5)


@pytest.mark.parametrize("free", ["x", "x:C(site, Sum)"])
def test_a_family_leaves_part_of_a_recoding_unpenalised(ratings, free):
    frame = ratings.assign(x=ratings.x - 2000, y=ratings.y > 400)
    formula, options = "y ~ x * C(site, Sum) + C(user)", {"family": "binomial", "unpenalized": [free]}
    direct, iterative = (
        rk.fit(formula, frame, 300, solver=each, **options) for each in ("direct", "iterative")
    )
    assert_near(iterative.coef, direct.coef, 1e-7)


def test_a_category_of_very_many_levels():
    """In a balanced one-way layout, ridge shrinks each level's mean by m / (m + k s²)."""
    levels, each, k = 25_000, 3, 4e4
    level = np.repeat(np.arange(levels), each)
    y = np.random.default_rng(0).standard_normal(len(level))
    fit = rk.fit("y ~ C(level)", {"y": y, "level": level}, k)
    kept = each / (each + k * each / (len(y) - 1))
    expected = y.mean() + kept * (y.reshape(levels, each).mean(1) - y.mean())
    assert_near(fit.predict({"level": np.arange(levels)}), expected)
    assert_allclose(pickle.loads(pickle.dumps(fit)).coef, fit.coef)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_a_y_that_is_nearly_all_an_unpenalised_column_keeps_the_accuracy_of_qr(kind):
    random = np.random.default_rng(1)
    X, weights = random.poisson(0.2, (3000, 100)).astype(float), random.uniform(0.2, 3, 3000)
    X[:, 0] = 1e9 + random.standard_normal(3000)
    y = X @ np.r_[1, random.standard_normal(99)] + random.standard_normal(3000)
    rows = np.vstack([X * np.sqrt(weights)[:, np.newaxis], np.eye(100)[1:]])
    q, r = np.linalg.qr(rows)
    # y − X[:, 0] is exact, so its solution has every digit.
    by_qr, exact = (np.linalg.solve(r, q[:3000].T @ (each * np.sqrt(weights))) for each in (y, y - X[:, 0]))
    fit = rk.fit(kind(X), y, 1, weights=weights, intercept=False, scale="none", unpenalized=[0])
    assert fit.route == "qr"
    assert np.linalg.norm((fit.coef - exact)[1:]) <= 10 * np.linalg.norm((by_qr - exact)[1:])
