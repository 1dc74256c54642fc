"""The former network, with its first layer transported and every layer held near its prior."""

from typing import Any

import pandas as pd

from reform import Array, CurrentTask, FormerModel, ReformMLP

FORMER = "weights"
PREPARATION = None
DEFAULT = ReformMLP()


def precompute(
    current: pd.DataFrame, former: FormerModel, cost: Array, former_network: Any
) -> tuple[CurrentTask, Any]:
    return CurrentTask(current, former, cost=cost), former_network


def fit(
    X: pd.DataFrame,
    y: Array,
    precomputed: tuple[CurrentTask, Any],
    penalty: float = DEFAULT.penalty,
    learning_rate: float = DEFAULT.learning_rate,
    steps: int = DEFAULT.steps,
    softening: float = DEFAULT.softening,
    smoothing: float = DEFAULT.smoothing,
) -> ReformMLP:
    task, network = precomputed
    model = ReformMLP(
        network=network,
        penalty=penalty,
        learning_rate=learning_rate,
        steps=steps,
        softening=softening,
        smoothing=smoothing,
    )
    return model.fit_task(task, X.index, y)
