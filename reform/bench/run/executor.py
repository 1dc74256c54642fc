"""Run one method's cells with joblib. An exception, a crash or a hang fails only its own cell.

A worker creates a status file that is named by its current cell, and `faulthandler` writes a
traceback to that file on a crash or a timeout. When a worker dies, loky stops all the others, so
the status files show which cell was the cause and which cells must run again.
"""

import faulthandler
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from joblib import delayed
from joblib.externals.loky import BrokenProcessPool

from reform.bench.methods.isolation import Shadow
from reform.bench.run.parallel import run_parallel
from reform.bench.run.predicting import Predictor, failure
from reform.bench.specs import Cell, DatasetSpec, MethodSpec, Outcome, Predicted

type CellResult = tuple[Outcome, Predicted | None]

# Seconds that importing a method may take beyond `time_limit`.
IMPORT_TIMEOUT = 30
# After this many timeouts in adjacent cells, the dataset's other cells are skipped.
MAX_CONSECUTIVE_TIMEOUTS = 3
_SKIPPED = Outcome("timeout", detail=f"Skipped after {MAX_CONSECUTIVE_TIMEOUTS} timeouts.")
# Names a status file, in place of a cell's index, while the method is imported.
_IMPORT_INDEX = -1


@dataclass(frozen=True)
class MethodRunner:
    """What a worker needs to run a method. `rule_directories` has a rule's output, by dataset."""

    method: MethodSpec
    shadow: Shadow
    rule_directories: dict[str, str]
    time_limit: float

    def __hash__(self) -> int:
        return hash(self.shadow.root)


def run_cells(
    runner: MethodRunner, cells: list[tuple[DatasetSpec, Cell]], worker_count: int
) -> Iterator[tuple[int, CellResult]]:
    """Yield each cell's index and result, in any order."""
    pending = dict(enumerate(cells))
    timed_out: set[int] = set()
    # Cells that were running when a worker died. Each runs again alone, to find the cause.
    suspects: list[int] = []
    while pending:
        batch = {suspects[0]: pending[suspects[0]]} if suspects else dict(pending)
        with TemporaryDirectory(prefix="reform-status-") as status_directory:
            tasks = _create_tasks(runner, batch, Path(status_directory))
            try:
                for results in run_parallel(tasks, min(worker_count, len(tasks))):
                    for index, result in results:
                        del pending[index]
                        yield index, result
                suspects = suspects[1:]
                continue
            except BrokenProcessPool as error:
                tracebacks = _read_tracebacks(Path(status_directory))
                crash = _describe_crash(error, "".join(tracebacks.values()))
        outcomes = {
            index: Outcome("timeout", detail=_describe_timeout(runner, index, traceback))
            for index, traceback in tracebacks.items()
            if traceback.startswith("Timeout")
        }
        if suspects and not outcomes:
            outcomes = dict.fromkeys(tracebacks or batch, Outcome("failed", detail=crash))
        if _IMPORT_INDEX in outcomes:
            outcomes = dict.fromkeys(pending, outcomes[_IMPORT_INDEX])
        if not outcomes:
            suspects = [index for index in tracebacks if index in pending] or [min(pending)]
        timed_out |= {index for index, outcome in outcomes.items() if outcome.status == "timeout"}
        outcomes = dict.fromkeys(_find_skipped(cells, timed_out), _SKIPPED) | outcomes
        for index in sorted(outcomes.keys() & pending.keys()):
            del pending[index]
            yield index, (outcomes[index], None)
        suspects = [index for index in suspects if index in pending]


def _create_tasks(
    runner: MethodRunner, cells: dict[int, tuple[DatasetSpec, Cell]], status_directory: Path
) -> list[object]:
    """One task for each split of a dataset, whose cells share the result of `precompute`."""

    def get_split(index: int) -> tuple[str, int]:
        dataset, cell = cells[index]
        return dataset.name, dataset.protocol.get_first_trial(cell.trial)

    return [
        delayed(_run_task)(runner, {index: cells[index] for index in indices}, status_directory)
        for _, indices in groupby(cells, get_split)
    ]


def _run_task(
    runner: MethodRunner, cells: dict[int, tuple[DatasetSpec, Cell]], status_directory: Path
) -> list[tuple[int, CellResult]]:
    with _watch(status_directory, _IMPORT_INDEX, runner.time_limit + IMPORT_TIMEOUT):
        predictor = _load_predictor(runner)
    if isinstance(predictor, Outcome):
        return [(index, (predictor, None)) for index in cells]
    results = []
    for index, (dataset, cell) in cells.items():
        with _watch(status_directory, index, runner.time_limit):
            results.append((index, predictor(dataset, cell)))
    return results


@cache
def _load_predictor(runner: MethodRunner) -> Predictor | Outcome:
    """Import the method once in each worker. Returns the failure if that raises."""
    try:
        return Predictor(runner.method, runner.shadow, runner.rule_directories)
    except (Exception, SystemExit) as error:
        return failure(error, runner.shadow)


@contextmanager
def _watch(status_directory: Path, index: int, timeout: float) -> Iterator[None]:
    """Record `index` as running, and exit the process after `timeout` seconds."""
    worker_id = os.getpid()
    path = status_directory / f"{index}.{worker_id}"
    with path.open("w") as file:
        faulthandler.enable(file)
        # Its thread needs no GIL, so it also ends a hang in native code.
        faulthandler.dump_traceback_later(timeout, exit=True, file=file)
        try:
            yield
        finally:
            if os.getpid() != worker_id:
                os._exit(0)  # The method forked, and this child returned from it.
            faulthandler.cancel_dump_traceback_later()
            faulthandler.disable()
    path.unlink()


def _read_tracebacks(status_directory: Path) -> dict[int, str]:
    """What `faulthandler` wrote for each running cell, which is nothing unless it was the cause."""
    # Several workers may be importing, and the one with a traceback must come last.
    paths = sorted(status_directory.iterdir(), key=lambda path: path.stat().st_size)
    return {int(path.name.partition(".")[0]): path.read_text(errors="replace") for path in paths}


def _describe_timeout(runner: MethodRunner, index: int, traceback: str) -> str:
    work = "Importing the method" if index == _IMPORT_INDEX else "The cell"
    return runner.shadow.real_paths(f"{traceback}{work} exceeded time_limit={runner.time_limit:g}.")


def _describe_crash(error: BrokenProcessPool, traceback: str) -> str:
    code = re.search(r"\((-?\d+)\)", str(error))
    return f"{traceback}The method's process died{f' with exit code {code[1]}' if code else ''}."


def _find_skipped(cells: list[tuple[DatasetSpec, Cell]], timed_out: set[int]) -> list[int]:
    """The indices of all cells of the datasets with too many consecutive timeouts."""
    windows = [range(index, index + MAX_CONSECUTIVE_TIMEOUTS) for index in timed_out]
    names = {
        cells[window[0]][0].name
        for window in windows
        if timed_out.issuperset(window) and cells[window[0]][0] is cells[window[-1]][0]
    }
    return [index for index, (dataset, _) in enumerate(cells) if dataset.name in names]
