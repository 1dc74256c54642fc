"""Assign a user's rows to the former task, pool or test set by `split_by`, `time` and `group`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reform.errors import listing, unknown
from reform.io.reading import read_target
from reform.io.writing import as_text
from reform.linalg.matrix import Array
from reform.tables.reading import Reading
from reform.tables.spelling import spelling

_FORMER, _POOL, _TEST = range(3)


@dataclass(frozen=True)
class Sides:
    """A value for each row, or None where each trial decides. See `Dataset` for their meaning."""

    kept: Array
    is_former: Array | None
    is_test: Array | None
    groups: Array | None

    def of(self, rows: Array) -> dict[str, Array]:
        known = {"is_former": self.is_former, "is_test": self.is_test, "groups": self.groups}
        return {name: values[rows] for name, values in known.items() if values is not None}


def text_of(cells: pd.Series) -> pd.Series:
    return as_text(cells).str.strip().replace("", None)


def iso_dates(text: pd.Series) -> pd.Series:
    """In UTC. Any other form is missing, since 03/04/2025 could be in March or in April."""
    return pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True).dt.tz_localize(None)


def key_values(key: str, cells: pd.Series, decimal: str | None) -> pd.Series:
    """The column that a key names: times as numbers, and anything else as text."""
    text = text_of(cells)
    values = _times(cells, text, decimal) if key == "time" else text
    if gaps := values.isna().sum():
        raise ValueError(
            f"`{key}`: column {cells.name!r} has no value in {gaps:,} of the labelled rows. "
            "Fill it in, or remove those rows."
        )
    return values


def chosen_as_former(values: pd.Series, former: list[Any]) -> Array:
    """Which rows have one of the values that `split_by` lists."""
    spelt, wanted = values.map(spelling), {spelling(value): value for value in former}
    for value in wanted.keys() - set(spelt):
        raise unknown(f"value of column {values.name!r} in `split_by`:", wanted[value], set(values))
    if (chosen := spelt.isin(wanted)).all():
        raise ValueError(
            f"`split_by` lists every value of column {values.name!r}, so no row is a current one."
        )
    return chosen.to_numpy()


def arrange(keys: pd.DataFrame, is_former: Array | None) -> Sides:
    """`keys` may have the columns `time` and `group`, with gaps where a former file lacks one.

    A row that would break the order of time, or bring its group to a second side, is not kept.
    """
    kept, is_test, groups = np.ones(len(keys), bool), None, None
    if "time" in keys:
        kept, is_former, is_test = _by_time(keys["time"].fillna(-np.inf).to_numpy(), is_former)
    if "group" in keys:
        groups = pd.factorize(keys["group"], sort=True)[0]
    if groups is not None and is_former is not None:
        side = np.where(is_former, _FORMER, _POOL if is_test is None else _POOL + is_test)
        kept[kept] = _on_one_side(groups[kept], side[kept])
        if set(side[kept]) != set(side):
            raise ValueError("`group`: there are too few groups to keep each on one side.")
    return Sides(kept, is_former, is_test, groups)


def _times(cells: pd.Series, text: pd.Series, decimal: str | None) -> pd.Series:
    try:
        return read_target(cells, "number", Reading(decimal=decimal))[0]
    except ValueError:
        dates = iso_dates(text)
    if len(unread := text[text.notna() & dates.isna()].unique()):
        raise ValueError(
            f"`time`: column {cells.name!r} must hold numbers, or dates such as 2025-03-31, "
            f"got {listing(unread, 3)}."
        )
    return (dates - pd.Timestamp(0)).dt.total_seconds()


def _by_time(times: Array, is_former: Array | None) -> tuple[Array, Array, Array]:
    """Which rows are kept, which are former ones, and which are tested."""
    before, after = (times, times) if is_former is None else (times[is_former], times[~is_former])
    # The last time is left for the test rows.
    start = _dividing_time(before, after[after < after.max()], after)
    is_former = times < start if is_former is None else is_former
    current = after[after >= start]
    is_test = ~is_former & (times >= _dividing_time(current, current, current))
    return is_former == (times < start), is_former, is_test


def _dividing_time(earlier: Array, candidates: Array, later: Array) -> float:
    """The cut-off that keeps the largest share of `earlier` before it and `later` after it."""
    candidates = np.unique(candidates)
    before, passed = (np.searchsorted(np.sort(x), candidates) / len(x) for x in (earlier, later))
    shares = np.minimum(before, 1 - passed)
    if not shares.any():
        raise ValueError(
            "`time` needs former rows that come before two or more different times of current "
            "rows: one for the labelled rows, and one for the test rows."
        )
    return candidates[shares.argmax()]


def _on_one_side(groups: Array, side: Array) -> Array:
    """Keep each group on one side, rotating among the sides where it has rows. -1 is no group."""
    rows = pd.Series(side).groupby(groups)
    place, choices = rows.rank("dense") - 1, rows.transform("nunique")
    turn = pd.Series(groups).groupby(choices).rank("dense")
    return (groups < 0) | (place == turn % choices).to_numpy()
