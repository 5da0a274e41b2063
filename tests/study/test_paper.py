"""The verdicts of docs/paper.md, with room for another stream of random numbers."""

from dataclasses import replace

import pytest

from ridgekit import study


@pytest.mark.parametrize(
    ("changes", "least", "most"),
    [
        ({}, 85, 96),
        ({"errors": "t(5)", "replications": 1000}, 85, 96),
        ({"literal": False}, 85, 96),
        ({"beta": "bottom"}, 20, 47),
        ({"scale": "correlation"}, 0, 10),
        ({"sigma2": [0.01, 0.05, 0.1]}, 0, 30),
    ],
    ids=str,
)
def test_how_often_the_two_rules_beat_all_rivals(changes, least, most):
    results = study.run(replace(study.preset("luqman2025"), **changes))
    emse = results.pivot(index=["n", "p", "rho", "sigma2"], columns="rule", values="emse")
    proposed = ["luqman1", "luqman2"]
    wins = emse[proposed].lt(emse.drop(columns=proposed).min(axis=1), axis=0).sum()
    assert wins.between(least, most).all(), wins
