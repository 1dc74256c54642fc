"""Work out, once for each trial and overlap, what all methods share. Then open it for one."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from reform.bench import cache
from reform.bench.data.dataset import Dataset
from reform.bench.protocol.common import Common, common
from reform.bench.protocol.offer import Offer
from reform.bench.protocol.published import prepare_published
from reform.bench.protocol.rows import Rows, split_rows
from reform.bench.specs import PUBLISHED, AnswerKey, Cell, DatasetSpec, Grid, Protocol


def prepare_trials(spec: DatasetSpec, cells: list[Cell]) -> None:
    formers = None
    for cell in cells:
        dataset = _dataset(spec.data_path)
        if spec.protocol.name == PUBLISHED:
            shared = prepare_published(dataset, spec.protocol, cell)
        else:
            shared = common(dataset, spec.protocol, cell, formers)
        formers = shared.formers if spec.is_pair else None
        cache.store(shared, spec.common_path(cell))


def answer_keys(grid: Grid) -> dict[Cell, AnswerKey]:
    """Each cell's test rows and their labels, for scoring away from the methods' processes."""
    spec, dataset = grid.dataset, _dataset(grid.dataset.data_path)
    classes = dataset.classes if dataset.kind == "classes" else None
    truth = dataset.y if classes is None else np.searchsorted(classes, dataset.y)
    trials = {cell.trial: cell for cell in grid.feasible_cells()}
    splits = {trial: split_rows(dataset, spec.protocol, cell) for trial, cell in trials.items()}
    tested = {cell: splits[cell.trial].tested(cell.shots) for cell in grid.feasible_cells()}
    return {cell: AnswerKey(test, truth[test], classes) for cell, test in tested.items()}


def open_trial(spec: DatasetSpec, cell: Cell, style: str | None) -> tuple[Dataset, Offer, Rows]:
    dataset = _dataset(spec.data_path)
    offer, shared = _offer(
        spec.data_path, spec.common_path(cell), spec.protocol, spec.base(cell), style
    )
    own_rows = spec.base(cell).trial == cell.trial
    rows = shared.split.rows if own_rows else split_rows(dataset, spec.protocol, cell)
    return dataset, offer, rows


_dataset = lru_cache(maxsize=1)(cache.load)


@lru_cache(maxsize=1)
def _offer(
    data: Path, path: Path, protocol: Protocol, cell: Cell, style: str | None
) -> tuple[Offer, Common]:
    # Only the published protocol's scaled inputs are stored, since few methods take raw columns.
    is_stored = style is not None or protocol.name != PUBLISHED
    shared = cache.load(path) if is_stored else common(_dataset(data), protocol, cell)
    return Offer(_dataset(data), shared, style), shared
