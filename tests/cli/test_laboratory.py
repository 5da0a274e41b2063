from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso

import ridgekit as rk


def test_grid(run):
    words = "--n 20,30 --p 3 --rho -0.1 0.9 --sigma2 2 --errors t(5) --beta bottom --seed 4 --replications 50"
    table = run(f"simulate {words} --rules hkb 0.5 mine=p*s2 --format csv").csv()
    rules = {"hkb": "hkb", "0.5": 0.5, "mine": "p*s2"}
    expected = rk.simulate(
        [20, 30], 3, [-0.1, 0.9], 2, rules, errors="t(5)", beta="bottom", seed=4, replications=50
    )
    assert table["rule"].tolist() == expected["rule"].tolist()
    assert_allclose(table["emse"], expected["emse"], rtol=1e-12)


def test_own_predictors_and_beta(run):
    table = run("simulate --data hald --beta 1,0,-1,0.5 --rules hk --replications 50 --format csv").csv()
    expected = rk.simulate(X=rk.datasets.load("hald").X, beta=[1, 0, -1, 0.5], rules=["hk"], replications=50)
    assert_allclose(table["emse"], expected["emse"], rtol=1e-12)


def test_preset_says_whose_grid_it_is(run):
    printed = run("simulate --preset luqman2025 --replications 20 --format csv")
    assert len(printed.csv()) == 96 * 14
    assert "not the paper's" in printed.err


def test_study_file_and_folder(run):
    Path("study.toml").write_text(
        'version = 1\nn = 20\np = 3\nrho = 0.9\nrules = ["ols", "hkb"]\nreplications = 50\n'
    )
    assert "hkb" in run("simulate study.toml -o results/ --no-figures").out
    assert Path("results/results.csv").read_text() == run("simulate study.toml --format csv").out


def test_layout_follows_what_was_asked(run):
    words = "simulate --p 3 --rho 0.9 --rules ols hkb --replications 50"
    assert "emse_se" in run(f"{words} --n 20").out
    assert "n = 30" in run(f"{words} --n 20 30").out
    assert "bias2" in run(f"{words} --n 20 30 --measures bias").out
    assert r"\toprule" in run(f"{words} --n 20 30 --format latex").out


def test_rules(run):
    assert run("rules --format csv").csv("name")["formula"].to_dict() == {
        name: rule.formula for name, rule in rk.rules.items()
    }
    assert "reconstructed" in run("rules").out
    assert "Hoerl" in run("rules hkb").out


def test_a_file_s_name_is_not_made_a_folder(refuse, tmp_path):
    assert "names a folder" in refuse("simulate --n 20 --p 3 --rho 0.5 -o results.csv")
    assert not list(tmp_path.iterdir())


def test_text_without_a_variable_is_that_number(run, tmp_path):
    assert set(run("fit hald --k 1/2 --format csv").csv()["k"]) == {0.5}
    compared = run("compare hald --rules 1/2 0.50 half=2/4 --format csv").csv("rule")
    assert compared["k"].to_dict() == {"1/2": 0.5, "0.50": 0.5, "half": 0.5}
    (tmp_path / "study.toml").write_text(
        "version = 1\nn = 20\np = 3\nrho = 0.9\nreplications = 5\n"
        'rules = ["0.50", "1/2"]\n[formulas]\nhalf = "0.5"\n'
    )
    simulated = run("simulate study.toml --format csv").csv("rule")
    assert simulated["mean_k"].to_dict() == pytest.approx({"0.50": 0.5, "1/2": 0.5, "half": 0.5})


def test_leverage_level_and_competitors(run):
    words = "--n 20 --p 3 --rho 0.9 --leverage 0.1 --leverage-distance 4 --measures coverage --level 0.8"
    more = "--rules 2*hkb --competitors lasso=Lasso(alpha=0.1,tol=1e-6) --replications 5 --format csv"
    table = run(f"simulate {words} {more}").csv()
    rules = {"2*hkb": "2 * hkb", "lasso": Lasso(0.1, tol=1e-6)}
    expected = rk.simulate(
        20,
        3,
        0.9,
        rules=rules,
        leverage=0.1,
        leverage_distance=4,
        measures="coverage",
        level=0.8,
        replications=5,
    )
    assert table["rule"].tolist() == list(rules)
    assert_allclose(table[["emse", "width"]], expected[["emse", "width"]], rtol=1e-12)


def test_applications_and_labels(run, refuse, frame):
    words = "simulate --n 20 --p 3 --rho 0.9 --rules hkb --replications 5 --label hkb=Classic"
    printed = run(f"{words} --application livestock --application data.csv y a b").out
    assert "χ² is 356.26" in " ".join(printed.split())
    coefficients = printed.partition("Coefficients for data")[2].partition("Classic")[2].split()
    assert_allclose(
        list(map(float, coefficients[1:])), rk.fit(frame[["a", "b"]], frame.y, "hkb").coef, rtol=1e-3
    )
    assert "add -o FOLDER" in refuse(f"{words} --application hald --format csv")
    assert "'site' is not numeric" in refuse(f"{words} --application data.csv y")


def test_a_folder_does_not_make_the_applications_run_twice(run, tmp_path, monkeypatch):
    from ridgekit.study import _application

    calls, diagnose = [], _application.diagnose
    monkeypatch.setattr(_application, "diagnose", lambda *data: calls.append(data) or diagnose(*data))
    run("simulate --n 20 --p 3 --rho 0.9 --rules hkb --replications 5 --application hald -o out --no-figures")
    assert len(calls) == 1
    assert (tmp_path / "out" / "application-hald.csv").exists()
