"""The rule `predict`: one method's cells of one experiment."""

import logging
import time
from collections import Counter, defaultdict
from dataclasses import asdict
from statistics import fmean

from reform.bench.fingerprints import confirm_library
from reform.bench.methods.isolation import shadow_of
from reform.bench.methods.records import Record, cell_record, write_predictions
from reform.bench.run.executor import CellResult, MethodRunner, run_cells
from reform.bench.run.plan import Entry
from reform.bench.specs import Cell, DatasetSpec, Predicted, tuned_candidate

_log = logging.getLogger(__name__)


def predict(entry: Entry, library: str, time_limit: float, worker_count: int) -> None:
    """It succeeds whatever the method does, and records each cell's status."""
    method = tuned_candidate(entry.candidates, entry.tuning)
    cells = [(grid.dataset, cell) for grid in entry.grids for cell in grid.feasible_cells()]
    cell_counts = Counter(dataset.name for dataset, _ in cells)
    results: dict[str, dict[Cell, CellResult]] = defaultdict(dict)
    with shadow_of(method.files) as shadow:
        runner = MethodRunner(method, shadow, entry.rule_folders, time_limit)
        start = time.perf_counter()
        for index, result in run_cells(runner, cells, worker_count):
            dataset, cell = cells[index]
            (finished := results[dataset.name])[cell] = result
            if len(finished) == cell_counts[dataset.name]:
                _log_dataset(method.name, dataset.name, finished, time.perf_counter() - start)
                start = time.perf_counter()
    confirm_library(library)
    records = [
        record
        for grid in entry.grids
        for record in _create_records(grid.dataset, results[grid.dataset.name])
    ]
    write_predictions(records, entry.predictions)


def _create_records(
    dataset: DatasetSpec, results: dict[Cell, CellResult]
) -> list[tuple[Record, Predicted | None]]:
    """The time of each `precompute` is divided evenly among the cells that used its result."""
    shared = defaultdict(list)
    for cell, (outcome, _) in results.items():
        if outcome.fit_seconds is not None:
            shared[dataset.base(cell)].append(outcome.precompute_seconds)
    records = []
    for cell, (outcome, predicted) in sorted(results.items()):
        record = cell_record(dataset, cell) | asdict(outcome)
        if outcome.fit_seconds is not None:
            times = shared[dataset.base(cell)]
            record["fit_seconds"] += fmean(times) / len(times)
        record["error"] = outcome.detail and outcome.detail.splitlines()[-1]
        records.append((record, predicted))
    return records


def _log_dataset(
    method: str, dataset: str, results: dict[Cell, CellResult], seconds: float
) -> None:
    failed = {cell: outcome.detail for cell, (outcome, _) in results.items() if outcome.detail}
    for cell, detail in failed.items():
        _log.debug("%s on %s, trial-overlap-labels %s:\n%s\n", method, dataset, cell.name, detail)
    failures = f", {len(failed)} failed" if failed else ""
    _log.info("%s on %s: %d cells in %.1f s%s", method, dataset, len(results), seconds, failures)
