"""Compare later rows with the table that a model was adapted to, a column at a time.

Every comparison asks whether more rows are of some sort than before: empty, in a category, or
beyond an edge of the histogram. A rise counts if it is both significant and large.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from reform.errors import listing
from reform.linalg.matrix import Array
from reform.tables.distributions import Distribution, Frequencies, Histogram, count_categories
from reform.tables.guard import SUPPORT
from reform.tables.preparation import Preparation
from reform.tables.table import Table

# How often each of the three kinds of test may flag any column of a table that has not changed.
_FALSE_ALARMS = 0.015
# The least rise that counts, as Cohen's h: from 50% to 60% of the rows, or from none to 1%.
_LEAST_RISE, _LEAST_RISE_OF_UNKNOWN = 0.2, 0.05
# Where a file has only means and spreads, they are taken to rest on so many rows.
_ASSUMED_ROWS, _FAR_SPREADS = 100, 4
_ROUGH = "The model file has no distribution of this column, so only large changes show."


@dataclass(frozen=True)
class Tally:
    """Of later rows, `counts` are in each known category, or up to each limit and edge."""

    rows: int
    gaps: int
    counts: Array
    unknown: pd.Series | None = None
    infinite_count: int = 0

    def __add__(self, other: Tally) -> Tally:
        unknown = None if self.unknown is None else self.unknown.add(other.unknown, fill_value=0)
        totals = self.rows + other.rows, self.gaps + other.gaps, self.counts + other.counts
        return Tally(*totals, unknown, self.infinite_count + other.infinite_count)


class Comparison:
    """Of the columns `names`. `spellings` has the user's word for each recoded category."""

    def __init__(
        self,
        names: list[str],
        preparation: Preparation,
        distributions: Mapping[str, Distribution],
        spellings: Mapping[str, Mapping[str, str]],
    ) -> None:
        self._names, self._before, self._spellings = names, distributions, spellings
        self._known = preparation.columns.known_categories
        self._moments = preparation.moments

    def findings(self, parts: Iterable[Table]) -> dict[str, tuple[str, str]]:
        """The status and the note of each column that the `parts` of a table have."""
        tallies: dict[str, Tally] = {}
        retyped = {}
        for table in parts:
            for name in table.text.keys() - self._known.keys():
                retyped[name] = "new_categories", "It held numbers, and now holds text."
            for name, kind in table.others.items():
                retyped[name] = "moved", f"Its type changed: it is now {kind}."
            for name, tally in self._tallies(table):
                tallies[name] = tallies[name] + tally if name in tallies else tally
        return {name: self._finding(name, tally) for name, tally in tallies.items()} | retyped

    def _tallies(self, table: Table) -> Iterable[tuple[str, Tally]]:
        wanted, numbers = set(self._names), table.numbers
        for name in wanted & table.text.keys() & self._known.keys():
            yield name, Tally(len(table), *count_categories(table.text[name], self._known[name]))
        numbers = numbers.tocsc() if sparse.issparse(numbers) else numbers
        for j, name in enumerate(table.numeric):
            if name not in wanted:
                continue
            stored = sparse.issparse(numbers)
            values = numbers.data[slice(*numbers.indptr[j : j + 2])] if stored else numbers[:, j]
            histogram = self._histogram(name)
            edges = np.append(histogram.limits, histogram.edges)
            below = np.searchsorted(np.sort(values), edges, "right")
            below += (len(table) - len(values)) * (edges >= 0)  # The zeros that are not stored.
            missing_count, infinite_count = int(np.isnan(values).sum()), int(np.isinf(values).sum())
            yield name, Tally(len(table), missing_count, below, None, infinite_count)

    def _histogram(self, name: str) -> Histogram:
        if isinstance(before := self._before.get(name), Histogram):
            return before
        # By Cantelli's inequality, no more than a tenth of any column lies past such a limit.
        mean, spread = self._moments[name]
        limits = mean + (spread or abs(mean) or 1) * np.array([-_FAR_SPREADS, _FAR_SPREADS])
        counts, outside = np.array([_ASSUMED_ROWS]), np.full(2, _ASSUMED_ROWS // 10)
        return Histogram(_ASSUMED_ROWS, 0, counts, np.empty(0), np.array([mean]), limits, outside)

    def _finding(self, name: str, now: Tally) -> tuple[str, str]:
        before = self._before.get(name)
        if now.infinite_count:
            return "infinite", f"Infinite values in {now.infinite_count:,} of {now.rows:,} rows."
        if finding := self._gaps(before, now):
            return finding
        if now.unknown is None:
            moved = self._numbers(name, now)
            return ("moved", moved) if moved else ("ok", "" if before else _ROUGH)
        unknown = now.unknown.sort_values(ascending=False, kind="stable")
        count = int(unknown.sum())
        note = f"Unknown categories in {count:,} of {now.rows:,} rows: {listing(unknown.index, 5)}."
        # Without their number, allow for as many rare categories as there are known ones.
        rare = min((SUPPORT - 1) * len(self._known[name]), _ASSUMED_ROWS)
        rare, rows = (
            (before.rare, before.rows) if isinstance(before, Frequencies) else (rare, _ASSUMED_ROWS)
        )
        if self._rise([rare], rows, [count], now.rows, _LEAST_RISE_OF_UNKNOWN) is not None:
            return "new_categories", note
        if isinstance(before, Frequencies) and (moved := self._categories(name, before, now)):
            return "moved", moved
        return "ok", note if count else "" if before else _ROUGH

    def _gaps(self, before: Distribution | None, now: Tally) -> tuple[str, str] | None:
        filled = now.rows - now.gaps
        if before is None:
            empty = not filled and now.rows > 1
            return ("empty", f"All {now.rows:,} rows are empty.") if empty else None
        sorts = [before.gaps, before.rows - int(_at_least(before.gaps))]
        if self._rise(sorts, before.rows, [now.gaps, filled], now.rows) is None:
            return None
        was, share = min(before.gaps / before.rows, 1), now.gaps / now.rows
        note = f"{_percent(share)} of the rows are empty, against {_percent(was)} before."
        return "empty" if 1 - share <= (1 - was) / 2 else "moved", note

    def _numbers(self, name: str, now: Tally) -> str | None:
        before, filled = self._histogram(name), now.rows - now.gaps
        rows, were_below = int(before.counts.sum()), np.cumsum(before.counts)[:-1]
        # Past the lower limit, past the upper one, below each edge, and above each edge.
        low, high, below = now.counts[0], now.counts[1], now.counts[2:]
        were = np.concatenate([before.outside, were_below, rows - were_below])
        are = np.concatenate([[low, filled - high], below, filled - below])
        if (worst := self._rise(were, rows, are, filled)) is None:
            return None
        side = np.repeat(["below", "above"] * 2, [1, 1, len(below), len(below)])[worst]
        edge = np.concatenate([before.limits, before.edges, before.edges])[worst]
        return (
            f"{_percent(are[worst] / filled)} of the values are {side} {edge:.5g}, against "
            f"{'at most ' * (worst < 2)}{_percent(were[worst] / rows)} before."
        )

    def _categories(self, name: str, before: Frequencies, now: Tally) -> str | None:
        rows, filled = before.rows - int(_at_least(before.gaps)), now.rows - now.gaps
        were = np.append(before.counts, rows - _at_least(before.counts))
        worst = self._rise(were, rows, np.append(now.counts, filled - now.counts), filled)
        if worst is None:
            return None
        worst %= len(now.counts)
        category = self._known[name][worst]
        return (
            f"{_percent(now.counts[worst] / filled)} of the values are "
            f"{self._spellings.get(name, {}).get(category, category)!r}, against "
            f"{_percent(before.counts[worst] / rows)} before."
        )

    def _rise(
        self,
        were: Array | list[int],
        rows_before: int,
        are: Array | list[int],
        rows_now: int,
        least: float = _LEAST_RISE,
    ) -> int | None:
        """Which of several counts rose most clearly, if any did.

        The test is Fisher's exact one, with Bonferroni's correction for the counts and columns.
        """
        if not (rows_before and rows_now):
            return None
        were, are = np.minimum(were, rows_before), np.asarray(are)
        angles = np.arcsin(np.sqrt([were / rows_before, are / rows_now]))
        rises = 2 * (angles[1] - angles[0])
        if not len(large := np.flatnonzero(rises >= least)):
            return None
        from scipy.stats import hypergeom  # It is slow to import, and prediction has no use for it.

        # The chance that so few of these rows would fall to the earlier table.
        total, both = rows_before + rows_now, (were + are)[large]
        p_values = hypergeom.cdf(were[large], total, both, rows_before)
        significant = large[p_values * len(were) * len(self._names) < _FALSE_ALARMS]
        gains = (are / rows_now - were / rows_before)[significant]
        return int(significant[gains.argmax()]) if len(significant) else None


def _at_least(counts: Array | int) -> Array:
    """A stored count of `SUPPORT` may stand for fewer rows."""
    return np.where(counts > SUPPORT, counts, 0)


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.0%}"
