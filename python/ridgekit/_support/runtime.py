"""The `threads` argument, what threads must do in turn, and the import of SciPy's LAPACK."""

import os
import sys
import threading

from ridgekit._support.checks import whole_number


def _lock_that_forks_wait_for() -> "threading.RLock":
    lock = threading.RLock()
    if sys.platform != "win32":
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


# The child of a half-finished import would wait for its module locks for ever.
_importing = _lock_that_forks_wait_for()
# Before Python 3.11.8, two threads inside ast.parse may raise SystemError (CPython's gh-106905).
parsing = _lock_that_forks_wait_for()


def thread_count(threads: int | None) -> int:
    """The core's argument for `threads`, where 0 stands for the default."""
    return 0 if threads is None else min(whole_number(threads, "threads", 1), 4096)


def lapack_capsules() -> object:
    """SciPy's routines by name. The core asks for them when a problem first needs LAPACK."""
    with _importing:
        from scipy.linalg import cython_lapack

        return cython_lapack.__pyx_capi__
