"""Times each contender of each race. A peer whose result differs from ours fails, and is not scored."""

import math
import time

import pytest

from races import RACES
from scoreboard import OURS

# OpenBLAS's, TBB's and polars' idle threads spin for about 0.1 s, which would slow the next contender.
PAUSE = 0.25
SECONDS_PER_CONTENDER = 0.4
SHORTEST_ROUND = 0.002

ENTRIES = [
    pytest.param(race, peer, id=f"{race.name}-{OURS if peer is None else number}")
    for race in RACES
    for number, peer in enumerate([None, *race.peers])
]


@pytest.fixture(scope="module")
def current():
    """The data and our result for the race in hand, so that only one race's are in memory."""
    return {}


def time_best(benchmark, run, data, slow):
    """Time `run(*data)` over as many rounds as the budget allows, and return its result."""
    time.sleep(PAUSE)
    if slow:
        return benchmark.pedantic(run, data)
    for _ in range(2):  # the first call may import, and so say little about the time of the next
        start = time.perf_counter()
        run(*data)
        once = time.perf_counter() - start
        if once > SECONDS_PER_CONTENDER:
            break
    iterations = math.ceil(SHORTEST_ROUND / once)
    rounds = max(3, min(100, int(SECONDS_PER_CONTENDER / (once * iterations))))
    return benchmark.pedantic(run, data, rounds=rounds, iterations=iterations)


@pytest.mark.parametrize(("race", "peer"), ENTRIES)
def test_race(race, peer, benchmark, current, scoreboard):
    if current.get("race") is not race:
        current.clear()
        current.update(data=race.data(), race=race)
    data = current["data"]
    benchmark.group = race.work
    benchmark.extra_info["contender"] = OURS if peer is None else peer.name

    if peer is None:
        current["ours"] = time_best(benchmark, race.ours, data, slow=False)
        scoreboard.add_time(race, OURS, benchmark.stats["min"])
        return
    if peer.needs:
        pytest.importorskip(peer.needs)
    theirs = time_best(benchmark, peer.run, data, peer.slow)
    peer.check(current["ours"] if "ours" in current else race.ours(*data), theirs, *data)
    scoreboard.add_time(race, peer.name, benchmark.stats["min"] * peer.repeats)
