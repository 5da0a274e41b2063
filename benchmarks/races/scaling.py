"""ridgekit against itself: two threads against one, and ten times the size against ten runs."""

from functools import partial

import numpy as np

from problems import assert_close, regression
from race import Peer, Race
from races.fits import K, ours
from races.simulation import same_emse, scenario, simulate
from races.throughput import ROWS, batch, rolling, series

# Linear time gives a ratio of 1, less what the smaller job gains by fitting in cache; quadratic gives 0.1.
LINEAR = 0.5


def same_coefficients(ours, theirs, *_):
    assert_close(ours.coef, theirs.coef, 1e-9)


def threads(name, work, data, run, check=same_coefficients, must=1.8):
    peer = Peer("one thread", run(threads=1), check, must)
    return Race(f"threads-{name}", f"Two threads: {work}", data, run(threads=2), [peer])


def same_first_tenth(ours, theirs, *_):
    np.testing.assert_allclose(ours.coef[: len(theirs.coef)], theirs.coef, rtol=1e-6, atol=1e-9)


def same_model(ours, theirs, *_):
    """Both estimate one β, from many rows."""
    assert_close(ours.coef, theirs.coef, 0.05)


def tenfold(name, work, data, run, check):
    def tenth(*arrays):
        return run(*(array[: len(array) // 10] for array in arrays))

    peer = Peer("ten runs of a tenth", tenth, check, must=LINEAR, repeats=10)
    return Race(f"tenfold-{name}", f"Ten times the size: {work}", data, run, [peer])


def same_last_estimates(ours, theirs, *_):
    assert_close(ours.coef[-5000:].mean(0), theirs.coef[-5000:].mean(0), 0.2)


BATCH = partial(regression, 20_000, ROWS, 8)

RACES = [
    threads("simulation", "simulation, p 8", scenario(8, 4_000_000), partial(partial, simulate), same_emse),
    threads("batch-given", "20,000 fits, given k", BATCH, partial(batch, K)),
    threads("batch-auto", "20,000 fits, auto", BATCH, partial(batch, "auto")),
    threads("fit", "1,000,000 × 20", partial(regression, 1_000_000, 20), partial(ours, K), must=None),
    tenfold("fit", "10,000,000 × 20, auto", partial(regression, 10_000_000, 20), ours("auto"), same_model),
    tenfold(
        "batch", "200,000 fits, auto", partial(regression, 200_000, ROWS, 8), batch("auto"), same_first_tenth
    ),
    tenfold("rolling", "1,000,000 windows", partial(series, 8, 1_000_000), rolling(K), same_first_tenth),
    Race(
        "tenfold-window",
        "Ten times the window: 2,500 rows",
        partial(series, 8, 200_000),
        rolling(K, window=2500),
        [Peer("window of 250", rolling(K, window=250), same_last_estimates, must=LINEAR)],
    ),
]
