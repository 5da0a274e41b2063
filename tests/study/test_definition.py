"""Study files, and the built-in studies."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ridgekit as rk
from ridgekit import study

KEYS = {"version": "1", "n": "[20, 30]", "p": "3", "rho": "0.9", "replications": "50"}


@pytest.fixture
def write(tmp_path):
    def write(**changes):
        path = tmp_path / "study.toml"
        lines = (f"{key} = {value}\n" for key, value in (KEYS | changes).items() if value is not None)
        path.write_text("".join(lines), "utf-8-sig")
        return path

    return write


def test_a_study_is_every_combination_of_its_axes(write):
    path = write(
        beta='["top", "sparse"]',
        errors='["normal", "t(4)"]',
        design='["ar1", "block", "own"]',
        seed=3,
        rules='["mine", "hkb", 0.5]',
        formulas='{mine = "s2", unlisted = "family; lam / (lam + 1)"}',
        betas="{sparse = [1, 0, 0.5]}",
        covariances="{block = [[1, 0.9, 0], [0.9, 1, 0], [0, 0, 2]]}",
        predictors=f"{{own = {rk.draw_design(9, 3, 0.5).tolist()}}}",
    )
    results = study.run(study.load(path))
    designs = {
        "ar1": {"n": [20, 30], "p": 3, "rho": 0.9, "design": "ar1"},
        "block": {"n": [20, 30], "design": [[1, 0.9, 0], [0.9, 1, 0], [0, 0, 2]]},
        "own": {"X": rk.draw_design(9, 3, 0.5)},
    }
    rules = {"mine": "s2", "hkb": "hkb", "0.5": 0.5, "unlisted": "family; lam / (lam + 1)"}
    expected = pd.concat(
        rk.simulate(
            **design, beta=beta, errors=errors, rules=rules, replications=50, seed=3, measures="rank"
        ).assign(design=design_name, beta=beta_name, errors=errors)
        for design_name, design in designs.items()
        for beta_name, beta in {"top": "top", "sparse": [1, 0, 0.5]}.items()
        for errors in ("normal", "t(4)")
    )
    assert list(results)[:4] == ["design", "beta", "errors", "n"]
    pd.testing.assert_frame_equal(results, expected[results.columns].reset_index(drop=True), check_exact=True)
    assert "mine" not in rk.rules


def test_numpy_values_become_plain_settings():
    made = study.Study(n=np.arange(20, 22), sigma2=np.float64(2), design="c", covariances={"c": np.eye(2)})
    assert study.Study(**json.loads(json.dumps(made.settings()))) == made
    assert replace(made, seed=np.int64(1)).seed == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": None}, "version = 1"),
        ({"version": 2}, "version 1, not 2"),
        ({"version": "true"}, "not True"),
        ({"replication": 5}, "unknown key 'replication'; did you mean replications"),
        ({"zzz": 5}, "unknown key 'zzz'; the keys are title"),
        ({"n": "[20,, 30]"}, "line 2"),
        ({"n": "[" * 2000}, "nested"),
        ({"n": None}, "n is missing"),
        ({"n": "[20, 30.5]"}, "n must be a whole number, not 30.5"),
        ({"n": "[20, 20]"}, "n lists 20 twice"),
        ({"rho": '"0.9"'}, "rho must be a number, not '0.9'"),
        ({"rho": "[0.9, 1.5]"}, "rho.*1.5"),
        ({"sigma2": "[]"}, "sigma2 is empty"),
        ({"seed": "true"}, "seed must be a whole number, not True"),
        ({"replications": 0}, "replications must be"),
        ({"literal": '"yes"'}, "literal must be true or false"),
        ({"errors": '["normal", "cauchy"]'}, "cauchy"),
        ({"measures": '"mse"'}, "unknown measure"),
        ({"rules": '["hkbb"]'}, "hkbb"),
        ({"beta": "[1, 0, 0]"}, "a vector goes under betas"),
        ({"beta": '"sparse"'}, "unknown beta 'sparse'"),
        ({"betas": "{b = [1, 0, 0]}"}, "beta does not list it"),
        ({"betas": "{top = [1, 0, 0]}"}, "'top' is taken"),
        ({"beta": '"b"', "betas": '{b = [1, "0", 0]}'}, "each entry of betas.b must be a number"),
        ({"beta": '"b"', "betas": "{b = [1, 0]}"}, "beta"),
        ({"design": '"c"', "covariances": "{c = [[1, 0], [0]]}"}, "rows of covariances.c differ"),
        ({"design": '"c"', "covariances": "{c = [[1, 0], [0, 1]]}"}, "leave p out"),
        ({"formulas": '"s2"'}, "formulas must be a table"),
        ({"formulas": '{mine = "s2 / alfa"}'}, "(?s)formulas.mine: .*alfa"),
        ({"formulas": '{hkb = "s2"}'}, "built-in"),
        ({"formulas": '{mine = "s2", seed = 4}'}, r"seed is inside \[formulas\]"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(write, changes, message):
    with pytest.raises(ValueError, match=message) as raised:
        study.load(write(**changes))
    assert "study.toml: " in str(raised.value)


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "study.toml").write_text("version = 1", "utf-16")
    with pytest.raises(ValueError, match="UTF-8"):
        study.load(tmp_path / "study.toml")


def test_the_paper_s_preset():
    preset = study.preset("luqman2025")
    assert "not the paper's" in preset.note
    results = study.run(preset)
    expected = rk.simulate(
        [30, 50, 100, 200],
        [4, 8],
        [0.8, 0.9, 0.95, 0.99],
        [1, 5, 10],
        rk.rules.paper,
        replications=5000,
        literal=True,
    )
    pd.testing.assert_frame_equal(results[expected.columns], expected, check_exact=True)
    with pytest.raises(ValueError, match="choose from luqman2025"):
        study.preset("luqman")
