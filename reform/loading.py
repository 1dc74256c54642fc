"""Import quickly in the command's and the benchmark's own processes."""

import atexit
import gc
from importlib import import_module
from types import ModuleType


def load_for_good(name: str) -> ModuleType:
    """Import a module, and keep the garbage collector off all that is loaded by then.

    Visiting that takes a quarter of a short command's time, and copies a forked process's memory.
    """
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)
