"""REFORM-B (Eq. 10): the plan is learned with the weights."""

import pandas as pd
from _linear import Linear
from _reform import ReformInputs

from reform import Array, FormerModel, ReformB, solve_reform_b

FORMER = "weights"
PUBLISHED = {"penalty": 30}
DEFAULT = ReformB()


def fit(
    X: pd.DataFrame,
    y: Array,
    former: FormerModel,
    cost: Array,
    penalty: float = DEFAULT.penalty,
    cost_weight: float = DEFAULT.cost_weight,
    rho: float = DEFAULT.rho,
    rounds: int = DEFAULT.rounds,
    steps: int = DEFAULT.steps,
    with_lssvm: bool = False,
) -> Linear:
    inputs = ReformInputs.from_trial(X, y, former)
    W, b, _ = solve_reform_b(
        *inputs.get_arrays(None),
        inputs.former.weights[inputs.overlap.lost],
        cost,
        penalty=penalty,
        cost_weight=cost_weight,
        rho=rho,
        rounds=rounds,
        steps=steps,
    )
    return inputs.create_model(W, b, with_lssvm)
