"""Find footer rows (totals, means and remarks) by their values, whatever they are called."""

from contextlib import suppress
from itertools import takewhile

import numpy as np
import pandas as pd

from reform.io.rows import filled_cells, misplaced
from reform.io.writing import as_text
from reform.linalg.matrix import Array
from reform.tables.inputs import as_table
from reform.tables.numbers import readings
from reform.tables.table import Table

# The last rows that are looked at, and the cells that are checked in each.
_MOST_ROWS, _MOST_CELLS = 3, 30
_TOTAL, _MEANS, _REMARK = "a total", "a row of means", "a remark"


def readable_rows(frame: pd.DataFrame) -> int:
    """The number of rows before the first footer that has text in a numeric column."""
    last = range(max(len(frame) - _MOST_ROWS, 2), len(frame))
    return next((row for row in last if misplaced(frame, row, slice(last[0]))), len(frame))


class Totals:
    """Adds up a file's numbers, a part at a time."""

    def __init__(self) -> None:
        self._earlier: dict[str, Array] = {}

    def add(self, table: Table) -> None:
        for name, sums in zip(table.numeric, _sums(table.numbers).T, strict=True):
            self._earlier[name] = self._earlier.get(name, 0) + sums

    def footers(self, frame: pd.DataFrame, table: Table, to_predict: bool) -> list[str]:
        """The kind of each footer row. `table` holds the frame's `readable_rows`."""
        numbers = dict(zip(table.numeric, table.numbers.T, strict=True))
        # The sums may stand only under the target, or under columns that the model does not read.
        last, read = filled_cells(frame, -1), set(table.names)
        unread = [name for name in last if name not in read and readings(last[name])]
        for name in [] if self._earlier else unread[:5]:
            with suppress(ValueError):
                numbers[name] = as_table(frame[[name]][: len(table)]).numbers[:, :1].ravel()
        for end in range(max(len(frame) - _MOST_ROWS, 0), min(len(table) + 1, len(frame))):
            each = (self._kind(frame, r, end, numbers, to_predict) for r in range(end, len(frame)))
            kinds = list(takewhile(bool, each))
            # Someone may well ask what is predicted for the average row.
            if end + len(kinds) == len(frame) and not (to_predict and set(kinds) == {_MEANS}):
                return kinds
        return []

    def _kind(
        self, frame: pd.DataFrame, row: int, end: int, numbers: dict[str, Array], to_predict: bool
    ) -> str:
        """The kind of footer that `row` is, or "", given that the data ends before row `end`."""
        cells, unreadable = filled_cells(frame, row), misplaced(frame, row, slice(end))
        if len(cells) == 1 < frame.shape[1] and not readings(text := min(cells.values())):
            # A row to predict may hold just its id. To learn from, such a row is nothing.
            lone = end > 1 and text not in set(as_text(frame[min(cells)][:end]).str.strip())
            return _REMARK if unreadable or (lone and not to_predict) else ""
        names = [name for name in numbers if name in cells][:_MOST_CELLS]
        found = [
            _match(cells[n], *_sums(numbers[n][:end]) + self._earlier.get(n, 0)) for n in names
        ]
        total, mean, other = (sum(kind in each for each in found) for kind in ("sum", "mean", "no"))
        # One agreeing cell can be chance, unless no record could hold it.
        if ("large sum" in found and total >= other) or (unreadable and total + mean):
            return _TOTAL
        return "" if other or total + mean < 2 or end < 3 else _TOTAL if total else _MEANS


def _sums(numbers: Array) -> Array:
    """For each column: the sum, how many values it has, how many are not 0, and their squares."""
    seen = np.nan_to_num(numbers, posinf=0, neginf=0)
    return np.array([part.sum(axis=0) for part in (seen, seen == numbers, seen != 0, seen**2)])


def _match(cell: str, total: float, count: float, terms: float, squares: float) -> str:
    """Compare a cell with its column: "sum", "large sum", "mean", "no", or "" if unclear."""
    values = np.array([value for value in readings(cell).values() if np.isfinite(value)])
    if terms < 2 or not len(values):
        return ""
    mean, off = total / count, np.abs(values - total).min()
    spread = np.sqrt(max(squares / count - mean**2, 0))
    # A spreadsheet adds up exact values, and rounds each cell only as it saves them.
    if total and off <= max(abs(total) / 1000, spread / 100 * np.sqrt(terms)):
        return "large sum" if terms >= 5 and total**2 > squares else "sum"
    if spread <= 1e-6 * abs(mean):
        return ""
    return "mean" if np.abs(values - mean).min() <= spread / 100 else "no"
