"""Folders that version 1 left. Never regenerate the stored files: they stand for those on users' disks."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from pyarrow import csv

from ridgekit import rules, study
from ridgekit._simulation.scenarios import Scenarios
from ridgekit.cli import main
from ridgekit.study._migration import redefined_rules

STORED = Path(__file__).parent / "version1" / "redefined"
STUDY = study.load(STORED / "study.toml")
UNCHANGED = ["ols", "hkb", "2"]
OWN_FIGURES = ["emse", "emse_se", "mean_k", "bias2", "variance"]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED, tmp_path / "results")


def read(path):
    """Arrow reads every float exactly, which not every version of pandas does."""
    options = csv.ConvertOptions(column_types={"rule": "string"})
    return csv.read_csv(path, convert_options=options).to_pandas()


def assert_up_to_date(results):
    """The redefined rules and all comparisons are today's, and the rest is as stored, to the last bit."""
    pd.testing.assert_frame_equal(results, study.run(STUDY), check_dtype=False, rtol=1e-9)
    stored = read(STORED / "results.csv")
    kept = stored["rule"].isin(UNCHANGED)
    pd.testing.assert_frame_equal(results[kept][OWN_FIGURES], stored[kept][OWN_FIGURES], check_exact=True)


def test_redefined_rules_are_recomputed_and_the_old_files_kept(folder, capsys):
    assert main(["simulate", str(folder / "study.toml"), "-o", str(folder), "--no-figures"]) == 0
    assert "recomputed auto, 0.50, quarter" in capsys.readouterr().err
    assert (folder / "version1" / "results.csv").read_bytes() == (STORED / "results.csv").read_bytes()
    assert_up_to_date(read(folder / "results.csv"))
    again = study.run(STUDY, folder, figures=False)
    assert_up_to_date(again)
    assert not again.attrs


def test_the_old_figures_of_redefined_rules_are_not_reused(folder, monkeypatch):
    original = Scenarios.run

    def doubling(scenarios, *arguments, **keywords):
        results = original(scenarios, *arguments, **keywords)
        return results | {"emse": 2 * results["emse"]}

    fresh = study.run(STUDY)
    monkeypatch.setattr(Scenarios, "run", doubling)
    ratios = study.run(STUDY, folder, figures=False)["emse"] / fresh["emse"]
    assert ratios.tolist() == pytest.approx([1 if rule in UNCHANGED else 2 for rule in fresh["rule"]])


def test_an_upgrade_that_is_stopped_loses_nothing(folder, monkeypatch):
    original = Scenarios.run

    def interrupted(scenarios, *arguments, **keywords):
        if scenarios.options["replications"]:
            raise KeyboardInterrupt
        return original(scenarios, *arguments, **keywords)

    with monkeypatch.context() as patch:
        patch.setattr(Scenarios, "run", interrupted)
        with pytest.raises(KeyboardInterrupt):
            study.run(STUDY, folder, figures=False)
    with pytest.raises(ValueError, match="different seed"):
        study.run(replace(STUDY, seed=6), folder, figures=False)
    assert_up_to_date(study.run(STUDY, folder, figures=False))


def test_a_half_finished_study_mixes_nothing(folder):
    with closing(sqlite3.connect(folder / "checkpoint.sqlite")) as database, database:
        database.execute("DELETE FROM pieces WHERE start IN (1, 3)")
    pd.testing.assert_frame_equal(study.run(STUDY, folder, figures=False), study.run(STUDY), rtol=1e-9)


def test_a_study_that_redraws_keeps_its_figures_though_the_draws_have_changed(folder):
    with closing(sqlite3.connect(folder / "checkpoint.sqlite")) as database, database:
        database.execute("UPDATE study SET settings = json_set(settings, '$.redraw', json('true'))")
    results, stored = (
        study.run(replace(STUDY, redraw=True), folder, figures=False),
        read(STORED / "results.csv"),
    )
    kept = stored["rule"].isin(UNCHANGED)
    pd.testing.assert_frame_equal(results[kept][OWN_FIGURES], stored[kept][OWN_FIGURES], check_exact=True)
    assert "new draws" in "".join(results.attrs["notices"])


def test_which_rules_were_redefined():
    redefined = [
        "auto",
        " auto",
        "0.5",
        "1e-3",
        "sqrt(2)",
        "k = 2; k / 4",
        "family; k = s2 - 1; lam / (lam + k)",
    ]
    unchanged = [
        0.5,
        "0",
        "gcv",
        "oracle",
        "hk_iterated",
        "n",
        "s2 / 2",
        "edf(2.5)",
        "vif(10)",
        "family; 0.5",
        "family; d = s2 - 1; (lam + d) / (lam + 1)",
        rules["kibria_lukman"].formula,
    ]
    assert redefined_rules({str(k) + "!" * (k in unchanged): k for k in redefined + unchanged}) == redefined


@pytest.mark.parametrize("lost", [0, 2])
def test_a_study_keeps_its_columns_and_its_own_names(tmp_path, lost):
    """Since then "all" and liu have gained columns, and schaefer, prod and hkb a meaning in formulas."""
    folder = shutil.copytree(STORED.with_name("grown"), tmp_path / "results")
    with closing(sqlite3.connect(folder / "checkpoint.sqlite")) as database, database:
        database.execute("DELETE FROM pieces WHERE start < ?", (lost,))
        database.execute("DELETE FROM pieces WHERE start = 1")
    stored, chosen = read(folder / "results.csv"), study.load(folder / "study.toml")
    results = study.run(chosen, folder, figures=False)
    pd.testing.assert_frame_equal(results[list(stored)], stored, check_dtype=False, rtol=1e-6)
    assert (list(results) == list(stored)) == (lost == 0)
    assert ("mae" in "".join(results.attrs.get("notices", []))) == (lost == 0)
