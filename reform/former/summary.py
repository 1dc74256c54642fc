"""What a former model keeps for Anchor, beyond the paper's linear model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

import numpy as np

from reform.former.groups import ClassModel
from reform.former.profiles import Profiles
from reform.former.support import Supported
from reform.learners.effects import Effects, fit_effects
from reform.learners.ensemble import Ensemble, EnsembleSettings, fit_ensemble
from reform.learners.growing import Examples
from reform.linalg.matrix import Array
from reform.tables.columns import Columns
from reform.tables.guard import SUPPORT
from reform.tables.preparation import Preparation

MAX_TREE_COLUMNS = 256
_MOST_TREE_ROWS = 12_000


@dataclass(frozen=True, eq=False)
class Summary:
    """`trees` read the profiles' bins. A version 1 file has neither.

    `effects` are what each column of many categories adds to the trees.
    """

    class_model: ClassModel
    profiles: Profiles | None = None
    trees: Ensemble | None = None
    effects: list[Effects] = field(default_factory=list)

    @classmethod
    def fit(
        cls, old: Supported, preparation: Preparation, shareable: Array, binned: Columns
    ) -> Summary:
        profiles = Profiles.fit(old.table, binned, old.targets, old.strata)
        model = ClassModel.fit(preparation.transform(old.table), shareable, old.strata, preparation)
        rows = np.random.default_rng(0).permutation(len(old.targets))
        names = set(np.array(preparation.columns.sources)[shareable].tolist()).intersection(
            old.columns.many
        )
        return cls(
            model, profiles, _trees(old, profiles, rows), _effects(old, profiles, rows, names)
        )

    def __call__(self) -> Summary:
        return self


def create_empty_summary() -> Summary:
    """The summary of a former model that holds only the weights of its linear model."""
    class_model: Any = None
    return Summary(class_model)


class Deferred:
    """A summary that is worked out when first called for. The paper's methods never call for it.

    Until then it holds the former rows. No copy or pickle does, since that is the summary itself.
    """

    def __init__(self, work: Callable[[], Summary]) -> None:
        self._work = work

    def __call__(self) -> Summary:
        self._work = summary = self._work()
        return summary

    def __reduce__(self) -> tuple[Any, ...]:
        summary = self()
        return Summary, (summary.class_model, summary.profiles, summary.trees, summary.effects)


def _effects(old: Supported, profiles: Profiles, rows: Array, names: set[str]) -> list[Effects]:
    """Each half of the rows is scored by trees that were grown on the other half."""
    if not names:
        return []
    scores = np.tile(profiles.intercept(old.target), (len(rows), 1))
    for seen, held_out in permutations((rows[::2], rows[1::2])):
        codes = profiles.bins.codes(old.table.take(held_out))
        half = _trees(old, profiles, seen)
        scores[held_out] += half.mix[0] * half.boosted(codes) + half.mix[1] * half.linear(codes)
    weights = np.ones(len(rows))
    return fit_effects(old.target, old.table, sorted(names), old.targets, weights, scores)[0]


def _trees(old: Supported, profiles: Profiles, rows: Array) -> Ensemble:
    rows = rows[:_MOST_TREE_ROWS]
    examples = Examples(
        profiles.bins.codes(old.table.take(rows)), old.targets[rows], np.ones(len(rows))
    )
    intercept, each_alone = profiles.intercept(old.target), np.arange(len(rows))
    return fit_ensemble(old.target, examples, each_alone, intercept, SUPPORT, EnsembleSettings())
