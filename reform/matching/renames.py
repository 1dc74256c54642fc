"""Find lost columns again under new names."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from reform.linalg.matrix import Array, dense
from reform.matching.likeness import Sides, relation_misfits, value_misfits
from reform.tables.columns import Columns
from reform.tables.preparation import FEW_ROWS
from reform.tables.spelling import words
from reform.tables.table import Table, find

# Limits for one column in two samples: on its values' misfit, and on its relations', which is in
# standard deviations of a chi-squared sum.
_VALUE_LIMIT, _RELATION_LIMIT = 13, 5
# How much better a pair must fit than any other of either column, and what a like name adds.
_MARGIN, _NAME_WORTH = 4, 12
_LIKE_NAME, _MOST_NAMED_MISFIT = 0.75, 1.0
_POOR_FIT, _ROUNDS = 30, 3


@dataclass(frozen=True)
class Rename:
    former: str
    current: str
    evidence: str


def name_likeness(a: str, b: str) -> float:
    """From 0 to 1, whatever the case, punctuation and order of words. Other numbers mean 0."""
    if re.findall(r"\d+", a) != re.findall(r"\d+", b):
        return 0.0
    first, second = words(a), words(b)
    spellings = [("".join(order(first)), "".join(order(second))) for order in (list, sorted)]
    ratio = (
        max(SequenceMatcher(None, *pair).ratio() for pair in spellings) if first and second else 0.0
    )
    few, many = sorted([first, second], key=lambda parts: len("".join(parts)))
    # An abbreviation, such as educ, starts the word that it stands for.
    shortened = (
        len("".join(few)) >= 3
        and len(few) == len(many)
        and all(map(str.startswith, many, few, strict=True))
    )
    return max(ratio, 0.8 * shortened)


def compare_differing_words(a: str, b: str) -> float:
    """`name_likeness` without the common words, such as `fuel` in `fuel_gas` and `fuel_oil`."""
    first, second = ([w for w in words(x) if w not in words(y)] for x, y in ((a, b), (b, a)))
    if not (first and second):
        return name_likeness(a, b)
    return name_likeness(" ".join(first), " ".join(second))


def is_rare(count: float, row_count: float) -> bool:
    """Whether a value is so rare that its share and relations fit any other rare value's."""
    return count < min(FEW_ROWS, row_count / 10)


def may_be_renamed(table: Table, former_name: str, name: str) -> bool:
    """False if the names are unlike and the current column is nearly constant.

    Such a column is often the indicator of a rare category.
    """
    values = table.text[name] if name in table.text else dense(table.select([name]))[:, 0]
    counts = pd.Series(values).value_counts().to_numpy()
    is_nearly_constant = is_rare(counts[1:].sum(), counts.sum())
    return not is_nearly_constant or compare_differing_words(former_name, name) >= _LIKE_NAME


def suggest_renames(sides: Sides, lost: list[str], new: list[str]) -> list[Rename]:
    old_columns, new_columns = sides.former.preparation.columns, sides.preparation.columns
    before, now = _names(old_columns, sides.before), _names(new_columns, sides.now)
    pairs = _Pairs(old_columns, new_columns, sides, before, now)
    values = pairs.by_column(value_misfits(sides), np.max)
    rows, columns = (find(free, names) for free, names in ((lost, before), (new, now)))
    rows, columns = rows[rows >= 0], columns[columns >= 0]
    likeness = np.zeros(values.shape)
    if len(rows) * len(columns) <= 40_000:
        likeness[np.ix_(rows, columns)] = np.reshape(
            [name_likeness(before[i], now[j]) for i in rows for j in columns],
            (len(rows), len(columns)),
        )
    known = [
        (i, j) for i, j in enumerate(find(before, now)) if j >= 0 and np.isfinite(values[i, j])
    ]
    # Where the shared columns moved, a renamed one may have moved as far.
    drift = max(
        1.0, float(np.quantile([values[pair] for pair in known] or [0], 0.4, method="lower")) / 2.5
    )
    found: list[Rename] = []
    for _ in range(_ROUNDS):
        sums, terms = relation_misfits(
            sides, [each for pair in known for each in pairs.encoded(*pair)]
        )
        sums, terms = pairs.by_column(sums, np.mean), pairs.by_column(terms, np.mean, 0)
        usual = [sums[pair] / terms[pair] for pair in known if terms[pair]]
        sums = sums / max(1.5, float(np.quantile(usual or [0], 0.6)))
        fits = (values / drift < _VALUE_LIMIT) & (
            sums < terms + _RELATION_LIMIT * np.sqrt(2 * terms) + 4
        )
        # A similar name is not enough where the values have nothing in common.
        named = (
            (likeness >= _LIKE_NAME)
            & ((values * sides.noise < _MOST_NAMED_MISFIT) | (likeness == 1))
            & np.isfinite(values)
        )
        costs = np.where(
            named,
            np.minimum(values / drift + sums - terms, 0) - 100 * likeness,
            values / drift + sums - terms - _NAME_WORTH * likeness**2,
        )
        clear = _clear_pairs(np.where(fits | named, costs, np.inf), rows, columns, drift > 2, named)
        clear = [(i, j) for i, j in clear if may_be_renamed(sides.table, before[i], now[j])]
        for i, j in clear:
            signs = {
                "name": likeness[i, j] >= 0.6,
                "values": values[i, j] / drift < _VALUE_LIMIT,
                "relations to the shared columns": fits[i, j] and terms[i, j] > 0,
            }
            found.append(
                Rename(
                    before[i],
                    now[j],
                    "alike in " + ", ".join(sign for sign, holds in signs.items() if holds),
                )
            )
        known += clear
        rows, columns = (
            np.setdiff1d(rows, [i for i, _ in clear]),
            np.setdiff1d(columns, [j for _, j in clear]),
        )
        if not clear:
            break
    return found


def _clear_pairs(
    costs: Array, rows: Array, columns: Array, drifted: bool, named: Array
) -> list[tuple[int, int]]:
    """The pairs of the best assignment that no other choice comes close to.

    Shared columns are choices too: one that fits as well shows that such a fit means little.
    """
    # Leaving a column unpaired costs as much as a poor fit.
    free = np.minimum(costs[np.ix_(rows, columns)], _POOR_FIT)
    chosen = linear_sum_assignment(free)
    clear = []
    for a, b in zip(*chosen, strict=True):
        i, j = int(rows[a]), int(columns[b])
        if np.isinf(costs[i, j]):
            continue
        lookalikes = np.append(np.delete(costs[i], columns), np.delete(costs[:, j], rows))
        rivals = np.append(np.delete(costs[i, columns], b), np.delete(costs[rows, j], a))
        alone = (
            rivals.min(initial=np.inf) > costs[i, j] + _MARGIN
            or runner_up(free, a, b) > free[chosen].sum() + _MARGIN
        )
        # Between two populations, the values alone cannot tell a column from its lookalikes.
        sure = named[i, j] or not drifted or np.isinf(np.append(lookalikes, rivals)).all()
        if alone and sure and lookalikes.min(initial=np.inf) > costs[i, j] + _MARGIN / 2:
            clear.append((i, j))
    return clear


def runner_up(costs: Array, row: int, column: int) -> float:
    """The cost of the best assignment that lacks one pair."""
    barred = costs.copy()
    barred[row, column] = 1e9
    return float(barred[linear_sum_assignment(barred)].sum())


def _names(columns: Columns, encoded: Array) -> list[str]:
    sources = columns.sources
    return list(dict.fromkeys(sources[j] for j in encoded))


class _Pairs:
    """From pairs of encoded columns to pairs of whole ones. Text is paired by category."""

    def __init__(
        self, old: Columns, new: Columns, sides: Sides, before: list[str], now: list[str]
    ) -> None:
        self._sides, self._shape = sides, (len(before), len(now))
        self._parts = [_parts(old, sides.before, before), _parts(new, sides.now, now)]
        self._numeric = [
            np.flatnonzero(find(names, c.numeric) >= 0) for names, c in ((before, old), (now, new))
        ]
        shares = sides.former.preparation.means[0, sides.before]
        self._text = {
            (i, j): both
            for i, former in enumerate(self._parts[0])
            for j, current in enumerate(self._parts[1] if None not in former else [])
            if (
                both := [
                    (former[value], current[value]) for value in former.keys() & current.keys()
                ]
            )
            and sum(shares[a] for a, _ in both) > 0.7
        }

    def encoded(self, i: int, j: int) -> list[tuple[int, int]]:
        """The largest few pairs of encoded columns behind a pair of whole ones."""
        both = self._text.get((i, j)) or [(self._parts[0][i][None], self._parts[1][j][None])]
        shares = self._sides.former.preparation.means[0, self._sides.before]
        largest = sorted(both, key=lambda pair: (-shares[pair[0]], pair))[
            : min(max(len(both) - 1, 1), 3)
        ]
        return [(self._sides.before[a], self._sides.now[b]) for a, b in largest]

    def by_column(
        self, misfits: Array, combine: Callable[[list[float]], Any], unlike: float = np.inf
    ) -> Array:
        result = np.full(self._shape, unlike, dtype=float)
        at = [
            np.array([parts[k][None] for k in kept], dtype=np.intp)
            for parts, kept in zip(self._parts, self._numeric, strict=True)
        ]
        result[np.ix_(*self._numeric)] = misfits[np.ix_(*at)]
        for pair, both in self._text.items():
            result[pair] = combine([misfits[each] for each in both])
        return result


def _parts(columns: Columns, encoded: Array, names: list[str]) -> list[dict[str | None, int]]:
    """For each column, its categories' places among `encoded`. A number's one key is None."""
    keys = [None] * len(columns.numeric) + [v for kept in columns.categories.values() for v in kept]
    sources = columns.sources
    parts: dict[str, dict[str | None, int]] = {name: {} for name in names}
    for place, j in enumerate(encoded):
        parts[sources[j]][keys[j]] = place
    return list(parts.values())
