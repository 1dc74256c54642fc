"""Numba, as the project uses it. It is slow to import, so kernels are imported where they run."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numba
from numba.extending import overload

# Sums may be reordered, so that they can be vectorised. Missing values keep their meaning.
_OPTIONS: Any = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a kernel on its first call, and keep the result on disk where that is possible.

    A damaged cache is written anew. One that cannot be read or written is done without.
    """
    try:
        kernel = numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # No folder can be written, as in a read-only container.
        kernel = numba.njit(function, **_OPTIONS)

    @wraps(function)
    def run(*arguments: Any) -> Any:
        nonlocal kernel
        try:
            return kernel(*arguments)
        except MemoryError:
            raise
        except Exception:
            # Unpickling a damaged cache can raise anything. It does so before the kernel runs, so
            # another try is safe, and an error with another cause just comes again.
            try:
                # This empties the cache. Done on `kernel`, it would free code that threads run.
                numba.njit(function, cache=True, **_OPTIONS).recompile()
                return kernel(*arguments)
            except OSError, RuntimeError:
                kernel = numba.njit(function, **_OPTIONS)
                return kernel(*arguments)

    # Lets one kernel call another.
    overload(run, jit_options=_OPTIONS, strict=False)(lambda *types: function)
    return run
