"""The peak memory that a job adds to its data's, at two sizes, each measured in a process of its own."""

import multiprocessing
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

MB = 1_000_000

# name: (work at the base size, the base size, the limit in bytes at ten times that)
# A limit is what the result needs, twice over, and 16 MB for threads and workspaces.
JOBS = {
    "fit": ("200,000 × 20 (32 MB), auto", 200_000, 16 * MB),
    "loo": ("200,000 × 20 (32 MB), loo", 200_000, 16 * MB + 2_000_000 * 8 * 4),
    "simulation": ("simulation, 1,000,000 replications", 1_000_000, 16 * MB),
    "batch": ("10,000 fits of 50 × 8 (32 MB), auto", 10_000, 16 * MB + 100_000 * 8 * 11 * 2),
    "rolling": ("100,000 windows, p 8", 100_000, 16 * MB + 1_000_000 * 8 * 11 * 2),
}


def prepared(name, size):
    """The job as a call with its data already made."""
    import ridgekit as rk
    from problems import regression

    if name == "simulation":
        return lambda: rk.simulate(100, 8, 0.9, replications=size, progress=False)
    if name == "batch":
        X, y = regression(size, 50, 8)
        return lambda: rk.fit_batch(X, y)
    if name == "rolling":
        X, y = regression(size, 8)
        return lambda: rk.fit_rolling(X, y, 250, 1.0)
    X, y = regression(size, 20)
    return lambda: rk.fit(X, y, "loo" if name == "loo" else "auto")


def peak():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def added_memory(name, size):
    prepared(name, 300)()  # loads the libraries
    job = prepared(name, size)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak that making the data reached
    before = peak()
    job()
    return peak() - before


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from Linux's /proc")
@pytest.mark.parametrize("name", JOBS)
def test_memory(name, scoreboard):
    work, size, limit = JOBS[name]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        small, large = pool.map(added_memory, [name] * 2, [size, 10 * size])
    scoreboard.add_memory(work, small, large, limit)
