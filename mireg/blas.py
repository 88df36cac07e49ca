"""Keep BLAS on one thread, so that its rounding does not depend on the thread count."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

# Jitted matrix products use SciPy's BLAS, which has to be loaded before it can be found.
import scipy.linalg.cython_blas  # noqa: F401
from threadpoolctl import ThreadpoolController

from mireg.kernels.threads import around_work

_libraries = ThreadpoolController().select(user_api="blas").lib_controllers
_lock = threading.Lock()
_shared: dict[Any, int] = {}
_users = 0

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def _set(limits: dict[Any, int]) -> None:
    for library, threads in limits.items():
        library.set_num_threads(threads)
        # threadpoolctl may let no other thread set a limit until this one gives up control.
        getattr(library, "clear_controlling_thread", lambda: None)()


@cache
def _binds_every_thread(library: Any) -> bool:
    """Whether the limit of 1 that this thread has just set holds for a new thread too."""
    with ThreadPoolExecutor(1) as other:
        return bool(other.submit(lambda: library.num_threads).result() == 1)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """A limit may bind the process, as OpenBLAS's mostly does, or only one thread, as MKL's does.

    The last thread out lifts the first kind, and each thread sets and lifts the second for itself.
    """
    global _users
    own: dict[Any, int] = {}
    with _lock:
        _users += 1
        before = {each: threads for each in _libraries if (threads := each.num_threads or 1) > 1}
        _set(dict.fromkeys(before, 1))
        for library, threads in before.items():
            if library.num_threads == 1:  # Else one of the caller's threads is in control.
                (_shared if _binds_every_thread(library) else own)[library] = threads
    token = around_work.set(single_threaded_blas)
    try:
        yield
    finally:
        around_work.reset(token)
        with _lock:
            _users -= 1
            _set(own)
            if _users == 0:
                _set(_shared)
                _shared.clear()
