"""Find which current value stands for each former one, in a column whose codes changed."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from reform.current.changes import category_shares
from reform.former.model import FormerModel
from reform.linalg.matrix import Array, dense
from reform.matching.likeness import Sides, former_presence, relation_misfits
from reform.matching.renames import compare_differing_words, is_rare, runner_up
from reform.tables.guard import SUPPORT
from reform.tables.preparation import FEW_ROWS
from reform.tables.recoding import spelt_column
from reform.tables.spelling import spelling
from reform.tables.table import find

_MOST_LEVELS = 12
# How much better the best pairing must be than the next, and what a like spelling adds.
_MARGIN, _SPELLING_WORTH = 6, 25
_LIKE_SPELLING = 0.6
_YES, _NO = {"1", "y", "yes", "t", "true"}, {"0", "n", "no", "f", "false"}


@dataclass(frozen=True)
class Recode:
    """`misfit` is about 1 where the values' shares and relations are what they were."""

    values: dict[str, str]
    misfit: float


def former_levels(former: FormerModel, name: str) -> dict[str, float]:
    """Each value's share, for text or a number that took two values. Otherwise nothing."""
    if (shares := category_shares(former, name)) is not None:
        return shares
    bins = former.profiles.bins
    (j,) = find([name], bins.columns.numeric)
    if j < 0 or bins.highest[j] != 1:
        return {}
    mean, spread = (
        x[0, former.columns.index(name)]
        for x in (former.preparation.means, former.preparation.scales)
    )
    high = 1 - float(former.profiles.bin_shares[j, 0])
    step = spread / np.sqrt(former_presence(former)[name] * high * (1 - high))
    return {
        spelling(round(mean - high * step, 1) + 0.0): 1 - high,
        spelling(round(mean + (1 - high) * step, 1)): high,
    }


def suggest_recode(
    sides: Sides, was: str, now: str, references: list[tuple[int, int]]
) -> Recode | None:
    """A pairing of the values that no other comes close to. None where they match as they are."""
    before, column = former_levels(sides.former, was), spelt_column(sides.table, now)
    counts = column.value_counts()
    if counts.sum() < FEW_ROWS or set(before) <= set(counts.index):
        return None
    if not 2 <= len(before) <= len(counts) <= min(len(before) + 1, _MOST_LEVELS):
        return None
    shares, noise = counts / counts.sum(), sides.noise_of(counts.sum())
    old, new = np.array(list(before.values()))[:, None], shares.to_numpy()
    values = (old - new) ** 2 / (np.maximum(old * (1 - old), new * (1 - new)) * noise)
    sums, terms = _relations(sides, was, list(before), column, shares.index.tolist(), references)
    misfits = (values + sums / 1.5) / (1 + terms)
    spelt_alike = np.array([[_spelt_alike(a, b) for b in shares.index] for a in before])
    # Where even the best pairing fits badly, the population moved, and the spelling must decide.
    costs = (values + sums / 1.5) / max(
        1, misfits.min(axis=1).mean()
    ) - _SPELLING_WORTH * spelt_alike
    rows, columns = linear_sum_assignment(costs)
    second = min(runner_up(costs, row, place) for row, place in zip(rows, columns, strict=True))
    if second < costs[rows, columns].sum() + _MARGIN:
        return None
    pairs = {a: b for a, b in zip(before, shares.index[columns], strict=True) if a != b}
    # The share and the relations of a value that a few rows hold say nothing of its meaning.
    # Where the other values kept their spelling, one rare category ended and another began.
    is_partial, former_count = len(pairs) < len(before), sides.former.counts.sum()
    for a, b in pairs.items():
        either_is_rare = is_rare(counts[b], counts.sum()) or is_rare(
            before[a] * former_count, former_count
        )
        is_unsupported = counts[b] < SUPPORT or (is_partial and either_is_rare)
        if is_unsupported and _spelt_alike(a, b) < _LIKE_SPELLING:
            return None
    return Recode(pairs, float(misfits[rows, columns].mean()))


def _relations(
    sides: Sides,
    was: str,
    levels: list[str],
    column: pd.Series,
    values: list[str],
    references: list[tuple[int, int]],
) -> tuple[Array, Array]:
    """The relations' misfits between each former level and each current value."""
    indicators = column.to_numpy()[:, None] == np.array(values, dtype=object)
    Z = np.hstack([indicators, dense(sides.Z[:, [j for _, j in references]])], dtype=np.float32)
    references = [(i, len(values) + k) for k, (i, _) in enumerate(references)]
    is_text = was in sides.former.preparation.columns.categories
    before = find(
        [f"{was}={level}" for level in levels] if is_text else [was], sides.former.columns
    )
    against = replace(sides, Z=Z, before=before, now=np.arange(len(values)))
    high = relation_misfits(against, references)
    if is_text:
        return high
    # The lower value's indicator has the column's correlations, with the opposite sign.
    Z[:, : len(values)] *= -1
    low = relation_misfits(against, references)
    return np.vstack([low[0], high[0]]), np.vstack([low[1], high[1]])


def _spelt_alike(a: str, b: str) -> float:
    if a == b or {a, b} <= _YES or ({a, b} <= _NO):
        return 1.0
    return max(compare_differing_words(a, b) ** 2, 0.8 * (a.startswith(b) or b.startswith(a)))
