"""The rules `fetch` and `prepare`, which get a dataset's trials ready."""

import logging
from pathlib import Path

from joblib import delayed

from reform.bench import cache
from reform.bench.data.fetch import fetch as fetch_dataset
from reform.bench.fingerprints import confirm_library
from reform.bench.methods.records import write_answer_keys
from reform.bench.protocol.prepare import answer_keys, prepare_trials
from reform.bench.protocol.rows import random_sizes
from reform.bench.run.parallel import run_parallel
from reform.bench.specs import DatasetSpec, Grid

_ROWS_FOR_A_FORMER_CLASS = 10
_log = logging.getLogger(__name__)


def fetch(spec: DatasetSpec) -> None:
    dataset = fetch_dataset(spec.source)
    cache.store(dataset, spec.data_path)
    cache.store(dataset.facts() | {"pool": random_sizes(dataset)[1]}, spec.facts_path)
    _log.info("Read %s: %d rows, %d columns", spec.source.name, *dataset.X.shape)


def prepare(grid: Grid, library: str, truth: Path, worker_count: int) -> None:
    _check_size(grid)
    spec, bases = grid.dataset, grid.bases()
    spec.folder.mkdir()
    tasks = [delayed(prepare_trials)(spec, bases[i::worker_count]) for i in range(worker_count)]
    list(run_parallel(tasks, worker_count))
    write_answer_keys(spec, answer_keys(grid), truth)
    confirm_library(library)
    _log.info("Prepared %d trials of %s", len(bases), spec.name)


def _check_size(grid: Grid) -> None:
    spec = grid.dataset
    facts, pool = spec.facts(), max(shots for _, shots in grid.points)
    counts = facts["class_counts"]
    if len(counts) == 1:
        raise ValueError(f"Dataset {spec.name!r} needs two classes or more, and has 1.")
    if spec.protocol.change and not counts:
        raise ValueError(f"Dataset {spec.name!r}: a change to the former task needs classes.")
    if not spec.is_pair and facts["columns"] < 3:
        raise ValueError(f"Dataset {spec.name!r} needs three columns or more to be split.")
    if spec.protocol.at_random and facts["usable_values"] < 2:
        raise ValueError(
            f"Dataset {spec.name!r} needs two classes of 30 different rows, or a varying number."
        )
    if spec.protocol.at_random or not counts:
        return
    if not spec.is_pair and sorted(counts.values())[-2] < _ROWS_FOR_A_FORMER_CLASS:
        raise ValueError(
            f"Dataset {spec.name!r} needs two classes of {_ROWS_FOR_A_FORMER_CLASS} rows, since "
            "the former task gets half of them."
        )
    # The current task, which is the larger half, must fill the label pool and keep a test row.
    needed = pool + 1 if spec.is_pair else 2 * pool + 1
    smallest = min(counts, key=counts.__getitem__)
    if counts[smallest] < needed:
        raise ValueError(
            f"Dataset {spec.name!r}: class {smallest!r} has {counts[smallest]} rows, and {pool} "
            f"shots need {needed}. Lower the shots, or remove the class."
        )
