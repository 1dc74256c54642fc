"""What all methods share in a trial: the split, the former model and the cost matrix."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reform.bench.data.dataset import Dataset
from reform.bench.protocol.split import Split, split, take
from reform.bench.specs import Cell, Protocol
from reform.current.task import CurrentTask
from reform.errors import NotApplicableError
from reform.former.model import MAX_MOMENT_COLUMNS, FormerModel
from reform.linalg.matrix import Array
from reform.tables.preparation import Preparation


@dataclass(frozen=True)
class Common:
    """`formers` has a model of each earlier table. `cost` is None where nothing links the last."""

    split: Split
    formers: list[FormerModel]
    former_preparation: Preparation
    preparation: Preparation
    cost: Array | None

    @property
    def former(self) -> FormerModel:
        return self.formers[-1]


def former_models(dataset: Dataset, parts: Split) -> list[FormerModel]:
    models, current = [], set(parts.current_columns)
    for X, y in dataset.history or [(parts.former_X(dataset), parts.former_y)]:
        shared = [name for name in X if name in current]
        named = shared if len(shared) <= MAX_MOMENT_COLUMNS else None
        models.append(FormerModel.from_data(X, y, shared=named, kind=dataset.kind))
    return models


def common(
    dataset: Dataset, protocol: Protocol, cell: Cell, formers: list[FormerModel] | None = None
) -> Common:
    """A pair's trials can share their `formers`."""
    parts = split(dataset, protocol, cell)
    current = take(dataset.X, parts.rows.current, parts.current_columns)
    formers = formers or former_models(dataset, parts)
    before = (
        Preparation.fit(dataset.former_X, "squashed") if dataset.history else formers[0].preparation
    )
    try:
        task = CurrentTask(current, formers[-1], embeddings=dataset.embeddings)
    except NotApplicableError:
        task, cost = CurrentTask(current), None
    else:
        cost = task.cost
    now = task.preparation("squashed")
    # The paper z-scores each table apart, which would hide a real shift between them.
    if protocol.at_random:
        now = _on_former_scale(now, before)
    return Common(parts, formers, before, now, cost)


def _on_former_scale(own: Preparation, former: Preparation) -> Preparation:
    """With the former mean and spread for each shared column that varied in the former table."""
    there = pd.Index(former.columns.encoded).get_indexer(own.columns.encoded)
    lent = (there >= 0) & (former.scales[0, there] > 0)
    means = np.where(lent, former.means[:, there], own.means)
    return replace(own, means=means, scales=np.where(lent, former.scales[:, there], own.scales))
