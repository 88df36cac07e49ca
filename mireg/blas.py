"""Keep BLAS on one thread, so that its rounding does not depend on the thread count."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# Jitted matrix products use SciPy's BLAS, which has to be loaded before it can be found.
import scipy.linalg.cython_blas  # noqa: F401
from threadpoolctl import ThreadpoolController

_controller = ThreadpoolController()
_limit = ExitStack()
_lock = threading.Lock()
_users = 0

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """The limit is process-wide, so the first caller in sets it and the last one out lifts it."""
    global _users
    with _lock:
        if _users == 0:
            _limit.enter_context(_controller.limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.close()
