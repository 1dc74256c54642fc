"""A joblib backend whose loky workers start with the libraries imported."""

import multiprocessing
import os
import signal
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from threading import Thread
from typing import Any

from joblib import Parallel, ParallelBackendBase
from joblib.externals.loky import ProcessPoolExecutor

# The system libraries of macOS are not fork-safe.
_CONTEXT = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


class ForkedLokyBackend(ParallelBackendBase):
    """Runs tasks in `worker_count` loky workers that are forked from the calling process.

    joblib's own `loky` backend starts new interpreters, which import the libraries again for
    every job. It also runs a single worker's tasks in the caller, where a crash ends the job.
    """

    supports_retrieve_callback = True

    def __init__(self, worker_count: int) -> None:
        super().__init__(nesting_level=0)
        self._executor = ProcessPoolExecutor(
            worker_count, context=_CONTEXT, initializer=_create_process_group
        )

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Future[Any]:
        future = self._executor.submit(func)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Future[Any]) -> Any:
        return out.result()

    def terminate(self) -> None:
        self._executor.shutdown(kill_workers=True)


def run_parallel(tasks: Iterable[Any], worker_count: int) -> Iterator[Any]:
    """Yield the results of `joblib.delayed` tasks, in the order in which they finish.

    Raises loky's `BrokenProcessPool` if a worker process dies.
    """
    # loky replaces a worker whose memory grew by 300 MB, as it does when a large table is loaded.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    # `n_jobs` only sets how many tasks are queued, and joblib bypasses the backend if it is 1.
    parallel = Parallel(
        n_jobs=worker_count + 1,
        backend=ForkedLokyBackend(worker_count),
        return_as="generator_unordered",
    )
    return parallel(tasks)


def _create_process_group() -> None:
    """Kill this worker when its parent exits, and its descendants when it exits.

    A descendant that outlived the worker would keep its pipes open, and hide its exit from loky.
    """
    os.setpgid(0, 0)
    # `read` returns when the pipe closes, which also happens if the worker is killed.
    watchdog = subprocess.Popen(["sh", "-c", "read _; kill -s KILL 0"], stdin=subprocess.PIPE)
    assert watchdog.stdin is not None
    os.register_at_fork(after_in_child=watchdog.stdin.close)

    def kill_group_after_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.killpg(0, signal.SIGKILL)

    Thread(target=kill_group_after_parent, daemon=True).start()
