"""Anchor: the former models' score, plus a Bayesian correction from the current rows and labels."""

from typing import Any

import pandas as pd

from reform import Anchor, AnchorRegressor, AnchorSettings, Array, CurrentTask, FormerModel

PREPARATION = None
TARGETS = ["classes", "number"]
DEFAULT = Anchor()


def precompute(
    current: pd.DataFrame,
    formers: list[FormerModel],
    cost: Array | None = None,
    only: int | None = None,
) -> CurrentTask:
    """`only` picks one of several former models by its place."""
    chosen = formers if only is None else [formers[only]]
    return CurrentTask(current, chosen, cost=cost if len(formers) == 1 else None)


def fit(
    X: pd.DataFrame,
    y: Array,
    precomputed: CurrentTask,
    neighbours: int = DEFAULT.neighbours,
    steps: int = DEFAULT.steps,
    transport_weight: float = DEFAULT.transport_weight,
    cautious: bool = DEFAULT.cautious,
    settings: dict[str, Any] | None = None,
) -> Anchor | AnchorRegressor:
    shared: dict[str, Any] = {"cautious": cautious, "settings": AnchorSettings(**settings or {})}
    if y.dtype.kind == "f":
        return AnchorRegressor(**shared).fit_task(precomputed, X.index, y)
    model = Anchor(neighbours=neighbours, steps=steps, transport_weight=transport_weight, **shared)
    return model.fit_task(precomputed, X.index, y)


def without_labels(task: CurrentTask) -> Anchor | AnchorRegressor:
    """The model from which its variants choose their rows."""
    return (AnchorRegressor if task.formers[0].number else Anchor)().fit_task(task, [], [])
