"""HC3 and clustered intervals, against statsmodels."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

import ridgekit as rk

KINDS = {"hc3": {"cov": "hc3"}, "cluster": {"cluster": "town"}}
each_kind = pytest.mark.parametrize("kind", KINDS)


def panel(firms=12, rows=300):
    """Shuffled rows, with towns that cut across firms, and errors neither alike nor independent."""
    rng = np.random.default_rng(firms)
    firm, town = rng.permutation(np.arange(rows) % firms), rng.integers(0, 17, rows)
    a = rng.normal(size=rows) + rng.normal(size=17)[town]
    b, c = a + rng.integers(0, 3, rows), 1e3 + rng.poisson(2, rows)
    noise = rng.normal(size=17)[town] + (1 + np.abs(a)) * rng.normal(size=rows)
    columns = {"a": a, "b": b, "c": c, "y": a - b + firm % 3 + noise, "z": rng.normal(size=rows) + a}
    labels = {"firm": [f"f{each:03}" for each in firm], "town": [f"t{each}" for each in town]}
    return pd.DataFrame(columns | labels | {"w": rng.uniform(0.2, 3, rows)})


def peer(frame, design, kind, y="y", weights=1.0, constant=True):
    design = design.astype(float)
    model = sm.WLS(frame[y], sm.add_constant(design - design.mean()) if constant else design, weights)
    if kind == "hc3":
        return model.fit(cov_type="HC3", use_t=True)
    return model.fit(cov_type="cluster", cov_kwds={"groups": pd.factorize(frame["town"])[0]}, use_t=True)


def assert_agree(fit, expected, names, target=...):
    columns = [fit.names.index(name) for name in names]
    assert_allclose(fit.ols_se[target][columns], expected.bse[names], rtol=1e-7)
    assert_allclose(fit.conf_int(0.9)[target][columns], expected.conf_int(0.1).loc[names], rtol=1e-7)
    assert_allclose(fit.p_values()[target][columns], expected.pvalues[names], rtol=1e-6)


@each_kind
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 7, "weights": "w"},
        {"k": "loo", "unpenalized": "b", "weights": "w", "scale": "none"},
        {"unpenalized": ["a", "b", "c"], "k": 1},
        {"k": "liu", "intercept": False},
        {"k": [1, np.inf], "blocks": {"first": "a", "others": ["b", "c"]}},
        {"k": "cv", "groups": "firm"},
    ],
    ids=str,
)
def test_the_intervals_are_those_of_statsmodels(kind, options):
    frame, names = panel(), ["a", "b", "c"]
    fit = rk.fit("y ~ a + b + c", frame, **options, **KINDS[kind])
    weights = frame["w"] if "weights" in options else 1.0
    assert_agree(fit, peer(frame, frame[names], kind, "y", weights, options.get("intercept", True)), names)
    assert_allclose(fit.coef, rk.fit("y ~ a + b + c", frame, **options).coef, rtol=1e-12)
    assert (fit.cov, fit.clusters) == (kind, 17 if kind == "cluster" else None)


@each_kind
@pytest.mark.parametrize(("firms", "unpenalized"), [(12, None), (12, "firm"), (110, ["firm", "a"])])
def test_a_category_is_recoded_or_absorbed(kind, firms, unpenalized):
    frame = panel(firms, 440)
    fit = rk.fit("y ~ a + b + firm", frame, unpenalized=unpenalized, weights="w", **KINDS[kind])
    dummies = pd.get_dummies(frame["firm"], drop_first=True).rename(columns="firm[T.{}]".format)
    assert len(fit.names) == (2 if firms > 100 else firms + 1)
    assert_agree(fit, peer(frame, frame[["a", "b"]].join(dummies), kind, weights=frame["w"]), fit.names)


@each_kind
def test_each_target_has_its_own_rows(kind):
    frame = panel()
    frame.loc[frame["town"] == "t3", "z"] = np.nan
    frame.loc[5, "a"] = np.nan
    fit = rk.fit("y + z + w ~ a + b", frame, missing="drop", **KINDS[kind])
    for target, name in enumerate("yzw"):
        kept = frame.dropna(subset=["a", name])
        assert_agree(fit, peer(kept, kept[["a", "b"]], kind, name), ["a", "b"], target)
    assert kind == "hc3" or fit.clusters.tolist() == [17, 16, 17]


@each_kind
def test_many_rows_on_several_threads(kind):
    frame = panel(rows=60_000)
    fit = rk.fit("y ~ a + b + firm", frame, threads=3, **KINDS[kind])
    design = frame[["a", "b"]].join(pd.get_dummies(frame["firm"], drop_first=True))
    assert_agree(fit, peer(frame, design, kind), ["a", "b"])


@each_kind
def test_dependent_columns_spare_the_estimable_slopes(kind):
    frame = panel()
    fit = rk.fit("y ~ a + b + c + I(a + b)", frame, **KINDS[kind])
    assert_agree(fit, peer(frame, frame[["a", "b", "c"]], kind), ["c"])
    assert np.isnan(fit.ols_se).tolist() == [True, True, False, True]


@each_kind
def test_sparse_rows(kind):
    frame = panel()
    design = frame[["a"]].join(pd.get_dummies(frame["firm"], drop_first=True, dtype=float))
    errors = {"cov": "hc3"} if kind == "hc3" else {"cluster": frame["town"]}
    fit = rk.fit(scipy.sparse.csr_array(design.to_numpy()), frame["y"], **errors)
    assert_allclose(fit.ols_se, peer(frame, design, kind).bse.iloc[1:])


def test_rows_without_weight_or_label_are_absent():
    frame = panel()
    frame.loc[frame["town"] == "t0", ["w", "y"]] = 0, 1e300
    frame.loc[:9, "town"] = None
    fit = rk.fit(frame[["a", "b", "y", "w", "town"]], "y", weights="w", cluster="town", missing="drop")
    kept = frame[10:].query("w > 0")
    assert (fit.names, fit.dropped, fit.clusters) == (["a", "b"], 10, 16)
    assert_agree(fit, peer(kept, kept[["a", "b"]], "cluster", weights=kept["w"]), ["a", "b"])


def test_labels_may_be_given_beside_arrays_and_in_any_library():
    frame = panel()
    expected = rk.fit("y ~ a + b", frame, cluster="town").ols_se
    X, y = frame[["a", "b"]].to_numpy(), frame["y"].to_numpy()
    assert_allclose(rk.fit(X, y, cluster=list(frame["town"])).ols_se, expected)
    fit = rk.fit("y ~ .", pl.from_pandas(frame[["y", "a", "b", "town"]]), cluster="town")
    assert_allclose(
        pickle.loads(pickle.dumps(fit)).summary().to_frame("input")["ols_se"].drop_nulls(), expected
    )


def test_a_row_of_leverage_one_costs_only_its_own_slope_the_interval():
    frame = panel().assign(only=lambda frame: 1.0 * (frame.index == 0))
    fit = rk.fit("y ~ a + b + only", frame, cov="hc3")
    assert_agree(fit, peer(frame[1:], frame[["a", "b"]][1:], "hc3"), ["a", "b"])
    assert np.isnan(fit.conf_int()[2]).all()
    assert "must fit exactly: 'only'" in " ".join(fit.summary().notes)


def test_a_clusters_own_mean_has_no_clustered_error():
    fit = rk.fit("y ~ town", panel(), cluster="town")
    assert np.isnan(fit.p_values()).all()
    assert "whole clusters" in " ".join(fit.summary().notes)
    assert "lie in one cluster" in " ".join(rk.fit("y ~ a + town", panel(), cluster="town").summary().notes)


@each_kind
def test_they_are_saved_and_pickled(kind, tmp_path):
    fit = rk.fit("y + z ~ a + b + c + I(a + b)", panel(), **KINDS[kind])
    fit.save(path := tmp_path / "model.json")
    for stored in rk.load(path), pickle.loads(pickle.dumps(fit)):
        assert_array_equal(stored.conf_int(), fit.conf_int())
        assert str(stored.summary()) == str(fit.summary())
    document = json.loads(path.read_text())
    assert document["version"] == 2
    for entry in ("robust_variances", "clusters"):
        state = {name: value for name, value in document["state"].items() if name != entry}
        path.write_text(json.dumps(document | {"state": state}))
        with pytest.raises(ValueError, match=f"damaged.*{entry}"):
            rk.load(path)


@pytest.mark.parametrize(
    ("kind", "phrase"), [("hc3", "may differ (HC3)"), ("cluster", "the 17 clusters are independent")]
)
def test_the_summary_says_what_is_assumed_and_shows_no_classical_error(kind, phrase):
    fit = rk.fit("y ~ a + b", panel(), **KINDS[kind])
    assert phrase in " ".join(fit.summary().notes)
    assert list(fit.summary().readable()["Ridge"]) == ["Estimate"]
    assert "ridge_se" not in fit.summary().table
    for call in fit.summary, fit.conf_int, fit.p_values:
        with pytest.raises(ValueError, match="assumes independent errors"):
            call(method="posterior")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cov": "hc9"}, "unknown cov 'hc9'"),
        ({"cov": "cluster"}, "give cluster"),
        ({"cov": "hc3", "cluster": "town"}, "choose one"),
        ({"cluster": ["town", "firm"]}, "two-way"),
        ({"cluster": "city"}, "cluster.*no column 'city'"),
        ({"cluster": [1, 2, 2]}, "cluster.*length"),
        ({"cluster": [1] * 300}, "at least 2 clusters"),
        ({"cluster": [None] + [1] * 299}, "cluster.*missing.*row 0"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        rk.fit("y ~ a + b", panel(), **options)


@each_kind
def test_they_need_an_ols_fit(kind):
    with pytest.raises(ValueError, match=f"{kind}.* needs the OLS fit, but 4 rows"):
        rk.fit("y ~ a + b + c", panel()[:4], 1, **KINDS[kind])
