"""Batches and groups give each item its single fit."""

import pickle

import numpy as np
import pandas as pd
import pytest

import ridgekit as rk
from reference import glm

each_family = pytest.mark.parametrize("family", ["binomial", "poisson", "huber"])


def stack(family, items, n, p):
    return map(np.stack, zip(*(glm.draw(family, n, p, seed) for seed in range(items)), strict=True))


def assert_same(fits, item, alone, tolerance):
    assert fits.status[item] == "ok"
    assert fits.k[item] == pytest.approx(alone.k, rel=tolerance, nan_ok=True)
    ours, theirs = np.append(fits.intercept[item], fits.coef[item]), np.append(alone.intercept, alone.coef)
    assert np.linalg.norm(ours - theirs) <= tolerance * np.linalg.norm(theirs)


@each_family
@pytest.mark.parametrize(
    "given",
    [
        {"k": 2.0},
        {"k": 0},
        {"k": "auto"},
        {"k": "cv"},
        {"k": "hkb"},
        {"k": "kibria_gm", "one_step": True, "scale": "correlation"},
        {"k": "liu"},
        {"k": 3, "one_step": True, "intercept": False},
        {"k": "lw", "one_step": True, "penalty": [0, 1, 2, 0.5, 1], "scale": "none"},
        {"k": "auto", "penalty": [0, 1, np.inf, 0.5, 1]},
    ],
    ids=str,
)
def test_a_batch(family, given):
    X, y = stack(family, 11, 83, 5)
    w, offset = np.resize([1, 0, 2, 0.5, 1], 83), np.random.default_rng(0).normal(size=y.shape) / 4
    fits = rk.fit_batch(X, y, family=family, weights=w, offset=offset, **given)
    for item in range(11):
        alone = rk.fit(X[item], y[item], family=family, weights=w, offset=offset[item], **given)
        assert_same(fits, item, alone, 0.03 if given["k"] == "auto" else 1e-7)
    eta = np.einsum("inp,ip->in", X, fits.coef) + fits.intercept[:, None] + offset
    np.testing.assert_allclose(fits.predict(X, offset=offset), glm.mean_of(family, eta), 1e-9, 1e-12)


def test_lanes_agree_with_numpy():
    X, y = stack("binomial", 9, 50, 9)
    fits = rk.fit_batch(X, y, 0.7, family="binomial")
    for item in range(9):
        A, penalty = glm.design(X[item])
        np.testing.assert_allclose(
            fits.coef[item], glm.solve("binomial", A, y[item], 0.7 * penalty)[1:], 1e-8
        )


def test_a_bad_item_names_its_cause_and_leaves_the_others_alone():
    X, y = stack("binomial", 10, 60, 3)
    clean = rk.fit_batch(X, y, 0, family="binomial")
    y[1], y[2], X[3, 5, 1], X[4, :, 2], X[5, :, 1] = (
        1,
        X[2, :, 0] > np.median(X[2, :, 0]),
        np.nan,
        7,
        X[5, :, 0],
    )
    fits = rk.fit_batch(X, y, 0, family="binomial")
    assert list(fits.status[1:4]) == ["response unfit for its family", "separation", "NaN or infinite value"]
    assert np.isnan(fits.coef[1:4]).all()
    for item in (4, 5):
        assert_same(fits, item, rk.fit(X[item], y[item], 0, family="binomial"), 1e-9)
    np.testing.assert_array_equal(fits.coef[6:], clean.coef[6:])


@pytest.mark.parametrize("k", [1.5, "auto", "reml"])
def test_groups_of_any_size_with_labels(k, tmp_path):
    sizes = {"a": 30, "b": 75, "c": 5000, "wide": 4, "d": 41}
    X, y = glm.draw("binomial", sum(sizes.values()), 4)
    frame = pd.DataFrame(X, columns=list("pqrs")).assign(site=np.repeat(list(sizes), list(sizes.values())))
    y[frame["site"] == "wide"] = [0, 1, 1, 0]
    frame = frame.assign(sold=np.where(y, "yes", "no"), known=X[:, 0] / 9).sample(frac=1, random_state=0)
    fits = rk.fit_groups(frame, "sold", "site", k, family="binomial", offset="known")
    assert (fits.family, fits.classes, fits.names) == ("binomial", ("no", "yes"), list("pqrs"))
    chances = pd.Series(fits.predict(frame), frame.index)
    for item, (_, rows) in enumerate(frame.groupby("site")):
        alone = rk.fit(rows.drop(columns="site"), "sold", k, family="binomial", offset="known")
        assert_same(fits, item, alone, 1e-8 if k == 1.5 else 0.03)
        np.testing.assert_allclose(chances[rows.index], alone.predict(rows), atol=1e-8 if k == 1.5 else 0.01)
    fits.save(tmp_path / "fits.json")
    for copy in (rk.load(tmp_path / "fits.json"), pickle.loads(pickle.dumps(fits))):
        np.testing.assert_array_equal(copy.predict(frame), chances)
        assert copy["b"].classes == ("no", "yes")


def test_the_bits_do_not_depend_on_the_threads():
    X, y = stack("poisson", 300, 40, 4)
    one, two = (rk.fit_batch(X, y, family="poisson", threads=count) for count in (1, 2))
    np.testing.assert_array_equal(one.coef, two.coef)


def test_a_large_shuffled_frame_keeps_each_row_with_its_offset_and_weight():
    random = np.random.default_rng(0)
    X, y = glm.draw("poisson", 60_000, 3)
    codes, offset, w = (
        random.integers(500, size=len(y)),
        random.normal(size=len(y)),
        1.0 + np.arange(len(y)) % 3,
    )
    fits = rk.fit_groups(np.asfortranarray(X), y, codes, 1, family="poisson", offset=offset, weights=w)
    for group in (0, 499):
        rows = codes == group
        alone = rk.fit(X[rows], y[rows], 1, family="poisson", offset=offset[rows], weights=w[rows])
        assert_same(fits, group, alone, 1e-7)
