"""Saving and loading models."""

import json
import os
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import reference
import ridgekit as rk

VERSION_1 = Path(__file__).with_name("stored") / "model-version-1.json"


def cement():
    X, y = reference.hald()
    return pd.DataFrame(X, columns=["a", "b", "c", "d"]).assign(y=y, kiln=list("pqr" * 5)[:13])


def strict_json(path):
    return json.loads(path.read_text(), parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "model.json"
    rk.fit(*reference.hald()).save(path)
    return path


X, Y = reference.collinear(30, 4)
CASES = {
    "tuned": (X, Y, {}),
    "given k": (X, Y, {"k": 0.3, "scale": "none", "intercept": False, "weights": np.arange(30.0)}),
    "infinite k": (X, Y, {"k": np.inf}),
    "family": (X, Y, {"k": "liu"}),
    "targets": (X, np.column_stack([Y, Y**2]), {}),
    "singular": (np.column_stack([X, X[:, 0], np.ones(30)]), Y, {}),
    "wide": (*reference.collinear(8, 20), {}),
    "loo": (X, Y, {"k": "loo"}),
}
GAPS = np.where(np.eye(30, 3), np.nan, np.column_stack([Y, Y**2, np.sin(Y)]))
COPIED = np.arange(24) % 15
BEYOND_VERSION_1 = {
    "unpenalised": (X, Y, {"unpenalized": 1, "penalty": {2: 3}}),
    "wide and unpenalised": (*reference.collinear(8, 20), {"k": 2, "unpenalized": 1}),
    "blocks": (X, Y, {"blocks": [None, "u", "u", "v"], "unpenalized": 0}),
    "a block at infinity": (X, Y, {"k": [2, np.inf], "blocks": [0, 0, 1, 1]}),
    "blocks and targets": (X, np.column_stack([Y, X[:, 0] + np.sin(Y)]), {"blocks": [0, 0, 1, 1]}),
    "missing targets": (X, GAPS, {"missing": "drop"}),
    "everything": (X, GAPS, {"k": "loo", "missing": "drop", "shared_k": True, "blocks": [0, 0, 1, 1]}),
    "copied rows": (*(each[COPIED] for each in reference.collinear(15, 20)), {}),
}
CASES |= BEYOND_VERSION_1


@pytest.mark.parametrize("case", CASES)
def test_a_loaded_model_is_the_saved_one(case, tmp_path):
    X, y, options = CASES[case]
    fit = rk.fit(X, y, **options)
    fit.save(tmp_path / "first.json")
    loaded = rk.load(tmp_path / "first.json")
    assert_array_equal(loaded.predict(X + 1), fit.predict(X + 1), strict=True)
    assert_array_equal(loaded.predict_interval(X + 1), fit.predict_interval(X + 1), strict=True)
    assert_array_equal(loaded.k, fit.k)
    assert str(loaded.summary()) == str(pickle.loads(pickle.dumps(fit)).summary()) == str(fit.summary())
    for name in ["n", "dropped", "cv_error", "blocks", "unpenalized", "column_scales"]:
        np.testing.assert_equal(getattr(loaded, name), getattr(fit, name), err_msg=name)
    if case != "family":
        np.testing.assert_equal(loaded.variance_components, fit.variance_components)
    assert strict_json(tmp_path / "first.json")["version"] == 1 + (case in BEYOND_VERSION_1)
    loaded.save(tmp_path / "second.json")
    first, second = (
        re.sub(r'"shape": \[0[, \d]*\]', "empty", (tmp_path / name).read_text())
        for name in ("first.json", "second.json")
    )
    assert second == first


def test_a_formula_keeps_its_categories_and_transforms(tmp_path):
    frame = cement().rename(columns={"b": "größe"})
    fit = rk.fit("y ~ center(a) + log(größe) + C(kiln)", frame)
    fit.save(str(tmp_path / "model.json"))
    rows = frame.iloc[[4, 1], ::-1]
    assert_array_equal(rk.load(str(tmp_path / "model.json")).predict(rows), fit.predict(rows))


def test_an_absorbed_term_keeps_its_effects(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(450, 3)), columns=["a", "b", "y"])
    frame["firm"] = np.arange(450) % 150
    fit, path = rk.fit("y ~ a + b + C(firm)", frame, unpenalized="C(firm)"), tmp_path / "model.json"
    fit.save(path)
    for loaded in (rk.load(path), pickle.loads(pickle.dumps(fit))):
        pd.testing.assert_series_equal(loaded.effects, fit.effects)
        assert_array_equal(loaded.predict_interval(frame), fit.predict_interval(frame))
    document = strict_json(path)
    assert document["version"] == 2
    document["layout"]["formula"]["levels"]["C(firm)"].pop()
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="damaged"):
        rk.load(path)


def test_a_version_1_file_still_opens():
    """The file holds rk.fit("y ~ a + log(b) + C(kiln)", cement(), "hkb"). Never write it again."""
    frame = cement()
    design = np.column_stack([frame["a"], np.log(frame["b"]), frame["kiln"] == "q", frame["kiln"] == "r"])
    expected = reference.fit(design, frame["y"].to_numpy(), "hkb")
    model = rk.load(VERSION_1)
    assert model.k == pytest.approx(expected.k)
    assert_allclose(model.se, expected.se)
    assert_allclose(model.predict(frame), design @ expected.coef + expected.intercept)
    assert_allclose(model.predict_interval(frame), expected.predict_interval(design))


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        rk.fit(X, Y).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize(
    "contents",
    [b"", b"a,b\n1,2\n", b"[1]", b'{"format": "other"}', b"[" * 100_000, pickle.dumps({"k": 1})],
    ids=["empty", "csv", "list", "foreign", "nested", "pickle"],
)
def test_other_files_are_refused(contents, saved):
    saved.write_bytes(contents)
    with pytest.raises(ValueError, match=r"model\.json .*not a ridgekit model"):
        rk.load(saved)


def test_a_truncated_file_is_refused(saved):
    saved.write_bytes(saved.read_bytes()[:-40])
    with pytest.raises(ValueError, match="damaged"):
        rk.load(saved)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "version 3.*upgrade ridgekit"),
        ({"version": "1"}, "damaged: its format version"),
        ({"state": []}, 'damaged: it has no "state"'),
        ({"layout": {}}, "damaged"),
        ({"layout": {"names": ["a"], "response": "y", "by_name": True, "formula": None}}, "damaged"),
    ],
)
def test_a_wrong_envelope_is_named(saved, change, message):
    saved.write_text(json.dumps(strict_json(saved) | change))
    with pytest.raises(ValueError, match=message):
        rk.load(saved)


def test_damage_to_any_array_is_found(saved):
    document = strict_json(saved)
    arrays = {
        name: value
        for name, value in document["state"].items()
        if isinstance(value, dict) and value["values"]
    }
    assert arrays
    for name, array in arrays.items():
        values = array["values"]
        for damaged in (
            None,
            "text",
            array | {"values": values[1:]},
            array | {"values": [None, *values[1:]]},
            array | {"values": ["x", *values[1:]]},
            array | {"values": [*values, 1], "shape": [len(values) + 1]},
            array | {"dtype": "object"},
        ):
            saved.write_text(json.dumps(document | {"state": document["state"] | {name: damaged}}))
            with pytest.raises(ValueError, match="damaged"):
                rk.load(saved)


@pytest.mark.parametrize(("weights", "inferred"), [(None, False), (np.arange(30.0), True)])
def test_a_file_says_whether_the_fit_was_weighted_or_else_its_sums_do(saved, weights, inferred):
    rk.fit(X, Y, weights=weights).save(saved)
    document = strict_json(saved)
    assert document["state"].pop("weighted") is inferred
    saved.write_text(json.dumps(document))
    assert rk.load(saved).weighted is inferred


def test_weights_that_average_one_are_remembered(saved):
    rk.fit(X, Y, weights=np.tile([0.5, 1.5], 15)).save(saved)
    assert rk.load(saved).weighted
    saved.write_text(saved.read_text().replace('"weighted": true', '"weighted": "yes"'))
    with pytest.raises(ValueError, match=r"damaged.*'weighted'"):
        rk.load(saved)


def test_no_other_entry_of_the_state_may_be_absent(saved):
    document = strict_json(saved)
    for absent in document["state"].keys() - {"weighted"}:
        state = {name: value for name, value in document["state"].items() if name != absent}
        saved.write_text(json.dumps(document | {"state": state}))
        with pytest.raises(ValueError, match="damaged"):
            rk.load(saved)


def test_damage_to_parts_and_blocks_is_found(saved):
    X, y, options = CASES["everything"]
    rk.fit(X, y, **options).save(saved)
    document = strict_json(saved)
    state, first = document["state"], document["state"]["parts"][0]

    def holding(name, *values):
        return {name: state[name] | {"values": list(values)}}

    changes = [
        *({name: value} for name in state.keys() - {"rule", "weighted"} for value in ("text", [], [{}])),
        {"parts": state["parts"][1:]},
        {"parts": [first] * 3},
        {"parts": [{"targets": first["targets"]}, *state["parts"][1:]]},
        {"blocks": ["one"]},
        holding("dropped", 1, 1, -1),
        holding("block_labels", 0, 0, 1, 2),
        holding("block_labels", 0, -1, 1, 1),
        holding("block_k", 1, 1, 1, 1, 1, "nan"),
    ]
    for change in changes:
        saved.write_text(json.dumps(document | {"state": state | change}))
        with pytest.raises(ValueError, match="damaged"):
            rk.load(saved)


def test_code_in_a_file_is_not_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = VERSION_1.read_text()
    assert "log(b)" in text
    Path("model.json").write_text(text.replace("log(b)", "log(open('ran', 'w').close() or b)"))
    with pytest.raises(ValueError, match="damaged"):
        rk.load("model.json")
    assert not Path("ran").exists()


def test_a_version_1_model_that_lacks_a_levels_column_still_predicts():
    """Version 0.1.0 fitted "y ~ a + x" to this frame at k = 1, and left out the dummy of "__z"."""
    frame = pd.DataFrame({"a": list("ABCD") * 2 + ["__z"] * 2, "y": np.arange(10.0)})
    frame["x"] = np.sin(frame.y)
    X = np.column_stack([*(frame.a == level for level in "BCD"), frame.x])
    expected = reference.fit(X, frame.y.to_numpy(), 1.0)
    stored = rk.load(VERSION_1.with_name("model-version-1-underscores.json"))
    assert stored.predict(frame) == pytest.approx(expected.intercept + X @ expected.coef)
