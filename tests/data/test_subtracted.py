"""What a model formula subtracts must exist."""

import pytest

import ridgekit as rk
from ridgekit.cli import main

FRAME = rk.datasets.load("hald").frame.assign(site=["a", "b"] * 6 + ["a"], w=2.0)


@pytest.mark.parametrize("formula", ["y ~ . - site - typo", "y ~ x1 - log(typo)", "y ~ x1 - x2:`typo`"])
@pytest.mark.parametrize("call", [rk.fit, rk.compare, rk.diagnose, rk.validate, rk.Moments().update])
def test_a_misspelt_column_is_refused(call, formula):
    with pytest.raises(ValueError, match="no column 'typo'"):
        call(formula, FRAME)


def test_a_column_that_has_another_use_may_be_subtracted():
    formula, names = "y ~ . - site - w", ["x1", "x2", "x3", "x4"]
    assert rk.fit(formula, FRAME, weights="w", cluster="site").names == names
    assert rk.fit_groups(formula, FRAME, "site", k=1).names == names
    assert set(rk.validate(formula, FRAME, [1], groups="site", repeats=2)["status"]) == {"ok"}


def test_the_command_line_may_drop_and_subtract_one_column(capsys):
    assert main(["fit", "hald", "--formula", "y ~ . - x1", "--drop", "x1"]) == 0
    assert "on 3 predictors" in capsys.readouterr().out
    assert main(["fit", "hald", "--formula", "y ~ . - x5"]) == 2
    assert "no column 'x5'" in capsys.readouterr().err


@pytest.mark.parametrize("term", ["C(site)", "Q('site')"])
def test_subtracting_a_column_in_another_form_is_refused(term):
    with pytest.raises(ValueError, match="subtract `site`"):
        rk.fit(f"y ~ . - w - {term}", FRAME)
    assert rk.fit(f"y ~ site + x1 * {term} - {term}", FRAME).names[:2] == ["site[T.b]", "x1"]
