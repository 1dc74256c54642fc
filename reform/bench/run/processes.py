"""Start each job with the libraries imported, since importing takes longer than most jobs."""

import logging
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from multiprocessing.connection import wait
from threading import Lock
from typing import Any

# Some of these are read only as a process starts.
# With more BLAS threads, the last digits would vary with the core count.
ENVIRONMENT = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
) | {
    "PYTHONHASHSEED": "0",
    # glibc would otherwise return each large array to the system and fault it in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**28),
    "MALLOC_TRIM_THRESHOLD_": str(2**29),
}

# The system libraries of macOS do not survive a fork.
JOB_CONTEXT: Any = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
# Starting a process also polls all others, and an exit code can be read only once.
_START_LOCK = Lock()


def run_job(function: str, log: list[str], *arguments: Any) -> None:
    """Call a function of `reform.bench`, such as `run.steps.fetch`, in a process of its own."""
    if code := run_subprocess(_job, function, log[0], arguments):
        raise ChildProcessError(f"{function} ended with exit code {code}. See {log[0]}.")


def _job(function: str, log: str, arguments: tuple[Any, ...]) -> None:
    # Python's own handling of Ctrl-C would wait for the workers to finish their trials.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The log file alone gets tracebacks.
    logger, terminal = logging.getLogger("reform"), logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    logger.setLevel(logging.DEBUG)
    logger.handlers = [terminal, logging.FileHandler(log, "w", "utf-8")]
    logger.propagate = False
    module, _, name = function.rpartition(".")
    try:
        getattr(import_module(f"reform.bench.{module}"), name)(*arguments)
    except (ValueError, OSError) as error:
        logger.debug("The job failed.", exc_info=True)
        sys.exit(f"\nError: {error}\n")


def run_subprocess(work: Callable[..., None], *arguments: Any) -> int:
    """Call `work` in a process of its own, and return the exit code. Threads may call this."""
    with _START_LOCK:
        os.environ.update(ENVIRONMENT)
        multiprocessing.set_forkserver_preload(["reform.bench.run.preloaded"])
        # Each process would otherwise import the program that started it, which is Snakemake.
        vars(sys.modules["__main__"]).pop("__file__", None)
        process = JOB_CONTEXT.Process(target=work, args=arguments)
        process.start()
    wait([process.sentinel])
    with _START_LOCK:
        process.join()
        return process.exitcode
