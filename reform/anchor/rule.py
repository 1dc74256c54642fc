"""The fitted rule that turns a task's statistics into the prior. Its numbers are in rule.json.

`python -m perf.prior` fits them.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from reform.anchor.posterior import Prior
from reform.linalg.matrix import Array

RULE_FILE = Path(__file__).with_name("rule.json")
# The range of each input's prior mean. Those from 0 add to the former score, and the others
# adjust it.
INPUTS = {
    "former": (-1, 1),
    "former_linear": (-1, 1),
    "class_shares": (-1, 1),
    "guess": (0, 2),
    "distilled": (0, 1.5),
    "gaussians": (0, 3),
    "trees": (0, 1.5),
    "effects": (0, 1.5),
}
FEATURES = ("intercept", "new", "shared", "new_bend", "shared_bend", "fourier", "minor")
_LOG_VARIANCES = -25, 5


@dataclass(frozen=True, eq=False)
class Statistics:
    """All that the rule reads of a task.

    `inputs` are positions in `INPUTS`, and each one's mean is multiplied by its `gates`. `kinds`
    are the features' positions in `FEATURES`. Each feature has a value in every array of
    `of_features`, and a variance that is multiplied by its `scales`.
    """

    of_task: dict[str, float]
    inputs: Array
    gates: Array
    kinds: Array
    scales: Array
    of_features: dict[str, Array]
    outputs: int

    @property
    def memberships(self) -> Array:
        """Each feature's weight in each of `FEATURES`, as (features, kinds).

        A shared column counts as a new one as far as the former score is unreliable.
        """
        weights, reliability = np.eye(len(FEATURES)), self.of_task["reliability"]
        for names in (("shared", "new"), ("shared_bend", "new_bend")):
            shared, new = map(FEATURES.index, names)
            weights[shared, [shared, new]] = reliability, 1 - reliability
        return weights[self.kinds]


@dataclass(frozen=True, eq=False)
class RuleTable:
    """Linear functions of named statistics: `weights` is (statistics, functions).

    A statistic is first clipped to its `ranges`, as seen in fitting, so the rule never
    extrapolates.
    """

    statistics: list[str]
    ranges: Array
    weights: Array

    def read(self, values: Mapping[str, float] | Mapping[str, Array]) -> Array:
        return np.clip(np.array([values[name] for name in self.statistics]).T, *self.ranges.T)

    def __call__(self, values: Mapping[str, float] | Mapping[str, Array]) -> Array:
        return self.read(values) @ self.weights


@dataclass(frozen=True, eq=False)
class PriorRule:
    """`meaning` gives the log odds that the shared columns mean what they did.

    From a task's statistics, `means` and `variances` give each input's prior, and `kinds` the log
    variance of each kind of feature. `features` adds to that from a feature's own statistics.
    """

    meaning: RuleTable
    means: RuleTable
    variances: RuleTable
    kinds: RuleTable
    features: RuleTable

    def prior(self, statistics: Statistics) -> Prior:
        task, inputs = statistics.of_task, statistics.inputs
        low, high = np.array(list(INPUTS.values())).T
        means = (low + (high - low) * expit(self.means(task)))[inputs] * statistics.gates
        by_kind = self.kinds(task) + self.features(statistics.of_features)
        own = (by_kind * statistics.memberships).sum(axis=1)
        of_features = np.repeat(own + np.log(statistics.scales), statistics.outputs)
        logs = np.append(self.variances(task)[inputs], of_features)
        return Prior(np.append(means, 0 * of_features), np.exp(np.clip(logs, *_LOG_VARIANCES)))

    def save(self, path: Path) -> None:
        """As JSON, with a line for each statistic: its range, then its weight in each function."""
        functions = {"meaning": ["log_odds"], "means": INPUTS, "variances": INPUTS}
        tables = []
        for name, table in vars(self).items():
            numbers = np.column_stack([table.ranges, table.weights]).round(3).tolist()
            lines = {"columns": ["lowest", "highest", *functions.get(name, FEATURES)]}
            lines |= zip(table.statistics, numbers, strict=True)
            body = ",\n".join(f'  "{key}": {json.dumps(line)}' for key, line in lines.items())
            tables.append(f' "{name}": {{\n{body}\n }}')
        path.write_text("{\n" + ",\n".join(tables) + "\n}\n", "utf-8")

    @classmethod
    def load(cls, path: Path) -> PriorRule:
        tables = {}
        for name, lines in json.loads(path.read_text("utf-8")).items():
            del lines["columns"]
            numbers = np.array(list(lines.values()))
            tables[name] = RuleTable(list(lines), numbers[:, :2], numbers[:, 2:])
        return cls(**tables)


@cache
def fitted_rule() -> PriorRule:
    return PriorRule.load(RULE_FILE)
