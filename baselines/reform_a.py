"""REFORM-A (Eq. 8): a learned scale on the transported prior."""

import pandas as pd
from _linear import Linear
from _reform import ReformInputs

from reform import Array, FormerModel, ReformA, semantic_map, solve_reform_a

FORMER = "weights"
PUBLISHED = {"penalty": 30, "rounds": 100}
DEFAULT = ReformA()


def precompute(cost: Array, smoothing: float = DEFAULT.smoothing) -> Array:
    return semantic_map(cost, smoothing)


def fit(
    X: pd.DataFrame,
    y: Array,
    former: FormerModel,
    precomputed: Array,
    penalty: float = DEFAULT.penalty,
    scale_penalty: float = DEFAULT.scale_penalty,
    rounds: int = DEFAULT.rounds,
    with_lssvm: bool = False,
) -> Linear:
    inputs = ReformInputs.from_trial(X, y, former)
    W, b = solve_reform_a(
        *inputs.get_arrays(precomputed), penalty=penalty, scale_penalty=scale_penalty, rounds=rounds
    )
    return inputs.create_model(W, b, with_lssvm)
