"""ridgekit leaves the process as it found it: BLAS's thread count, fork and exit.

Each test has an interpreter of its own, with two BLAS threads and no `threadpool_limits` block around it.
"""

import os
import sys
import textwrap

import pytest

CPUS = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
pytestmark = pytest.mark.skipif(sys.platform == "darwin" or CPUS < 2, reason="needs OpenBLAS and two CPUs")

PRELUDE = """
import os, signal, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
import numpy as np
import ridgekit as rk

def draw(*shape):
    rng = np.random.default_rng(0)
    return rng.standard_normal(shape), rng.standard_normal(shape[:-1])

def keep_calling(call):
    def loop():
        while True:
            call()
    threading.Thread(target=loop, daemon=True).start()

if hasattr(signal, "alarm"):
    signal.alarm(100)
"""
WATCH_BLAS = """
import scipy.linalg
from threadpoolctl import ThreadpoolController, threadpool_limits

libraries = ThreadpoolController().select(user_api="blas").lib_controllers
counts = lambda: {library.num_threads for library in libraries}
assert counts() == {2}
"""


@pytest.fixture
def succeeds(run_python):
    def run(*scripts):
        script = "".join(map(textwrap.dedent, [PRELUDE, *scripts]))
        finished = run_python(script, OPENBLAS_NUM_THREADS="2", OMP_NUM_THREADS="2")
        assert finished.returncode == 0, finished.stderr
        assert "Traceback" not in finished.stderr

    return run


def test_blas_is_left_as_it_was_found(succeeds):
    succeeds(
        WATCH_BLAS,
        """
        X, y = draw(8, 900, 300)
        for _ in range(4):
            rk.fit_batch(X, y)
            assert counts() == {2}
        with ThreadPoolExecutor(4) as pool:
            for _ in range(4):
                list(pool.map(rk.fit, X, y))
                assert counts() == {2}
        """,
    )


def test_the_users_limits_work_from_any_thread(succeeds):
    succeeds(
        WATCH_BLAS,
        """
        X, y = draw(900, 300)

        def fit_under_a_limit():
            with threadpool_limits(1):
                assert counts() == {1}
                rk.fit(X, y)
                assert counts() == {1}
            assert counts() == {2}

        with ThreadPoolExecutor(1) as pool:
            rk.fit(X, y)
            pool.submit(fit_under_a_limit).result()
            pool.submit(rk.fit, X, y).result()
            fit_under_a_limit()
        """,
    )


def test_only_scipys_blas_is_held_and_only_for_moderate_or_serial_calls(succeeds):
    succeeds(
        WATCH_BLAS,
        """
        def held_during(*arguments, **options):
            held = set()
            with ThreadPoolExecutor(1) as pool:
                for _ in range(15):  # on a busy machine, this thread can sleep through a whole LAPACK call
                    call = pool.submit(rk.fit, *arguments, **options)
                    while not call.done():
                        held |= {library.filepath for library in libraries if library.num_threads < 2}
                    call.result()
                    if held:
                        break
            return held

        in_wheel = {library.filepath for library in libraries if "scipy.libs" in library.filepath}
        large = draw(1600, 800)
        assert held_during(*large, threads=2) == set()
        if in_wheel:
            assert held_during(*large, threads=1) == in_wheel
            assert held_during(*draw(1300, 650), threads=2) == in_wheel
        """,
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("columns", [300, 800])
def test_fork_while_another_thread_is_in_lapack(succeeds, columns):
    # The first fork meets the other thread while that is still importing SciPy.
    succeeds(f"""
        X, y = draw(1000, {columns})
        fitted = threading.Event()
        keep_calling(lambda: (rk.fit(X, y).se, fitted.set()))
        while "scipy" not in sys.modules:
            time.sleep(0.001)
        for _ in range(8):
            if os.fork() == 0:
                signal.alarm(30)
                from threadpoolctl import threadpool_info
                rk.fit(X[:, :150], y)
                os._exit(any(library["num_threads"] != 2 for library in threadpool_info()))
            assert os.wait()[1] == 0
            time.sleep(0.05)
        fitted.clear()
        fitted.wait()
    """)


BUSY = {
    "small fits": "rk.fit(*small)",
    "one long fit": "rk.fit(np.broadcast_to(large[0][0], (10**8, 800)), np.broadcast_to(1.0, 10**8))",
    "LAPACK": "rk.fit(*large).se",
    "a Python rule": "rk.fit_batch(*stack, lambda s2: time.sleep(0.001) or s2, threads=2)",
    "a progress bar": "rk.simulate(n=50, p=4, rho=0.9, sigma2=1, replications=10**9, progress=True)",
}


@pytest.mark.parametrize("name", BUSY)
def test_a_daemon_thread_inside_a_call_lets_python_exit(succeeds, name):
    succeeds(f"""
        class Lingers:
            # Keeps Python exiting long enough for the thread to ask for the GIL.
            def __del__(self, sleep=time.sleep):
                sleep({0 if name == "LAPACK" else 0.3})

        small, large, stack = draw(1000, 5), draw(900, 800), draw(5000, 30, 12)
        rk.fit(*large), rk.simulate(n=50, p=4, rho=0.9, sigma2=1, replications=10, progress=True)
        keep_calling(lambda: {BUSY[name]})
        time.sleep(0.5)
        sys.lingers = Lingers()
    """)


def test_a_call_made_while_python_exits_works(succeeds):
    succeeds("""
        class FitsLate:
            def __del__(self, fit=rk.fit, data=draw(900, 300), leave=os._exit):
                leave(fit(*data).n != 900)

        rk.fit(*draw(900, 300))
        fits_late = FitsLate()
        sys.exit(3)
    """)
