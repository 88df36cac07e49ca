"""The decorators that compile kernels."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# numba refreshes a cached function only when its own file changes, so it would keep old copies
# of the engine code inlined in it. Cache files are named after the function: salt that name.
_SALT = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).hexdigest()[:10]


@overload
def jit(function: F, /) -> F: ...
@overload
def jit(**options: Any) -> Callable[[F], F]: ...
def jit(function: F | None = None, /, **options: Any) -> F | Callable[[F], F]:
    """Compile a function with numba: cached on disk, and free of the GIL so that threads scale.

    Division by zero gives infinity, as in NumPy. Further ``options`` go to ``numba.njit``.
    Avoid ``fastmath=True`` around distances: it changes which neighbours lie on a boundary.
    """
    if function is None:
        return partial(jit, **options)
    function.__qualname__ += f"_{_SALT}"
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | options
    try:
        return cast(F, numba.njit(function, cache=True, **options))
    except RuntimeError:  # No source file, or nowhere to write a cache.
        return cast(F, numba.njit(function, **options))


def inline(function: F) -> F:
    """Mark a helper that is compiled into the kernels that call it. It cannot allocate arrays."""
    return cast(F, register_jitable(_nrt=False, forceinline=True, error_model="numpy")(function))
