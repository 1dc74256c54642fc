"""Find the header among the first rows of a text file or a sheet."""

from collections.abc import Sequence
from typing import Any

from reform.tables.numbers import parse
from reform.tables.spelling import name_key, tidy

HEAD_ROWS = 100
type Row = Sequence[Any]


def filled(row: Row) -> int:
    return sum(bool(str(cell).strip()) for cell in row)


def matches(row: Row, expected: set[str]) -> int:
    return len(expected.intersection(map(name_key, row)))


def header_row(rows: Sequence[Row], expected: set[str]) -> int:
    """The header's index. Titles above it fill few cells and lack the expected names."""
    widest = max(map(filled, rows), default=0)
    if not widest:
        raise ValueError("It is empty.")
    named = [i for i, row in enumerate(rows) if filled(row) and not _is_data(row, rows, expected)]
    start = max(
        named or [0], key=lambda i: (matches(rows[i], expected), filled(rows[i]) > widest / 2, -i)
    )
    # Only a few rows of groups' names can be as full as a header, and stand above it.
    above = [i for i, row in enumerate(rows[:start]) if filled(row) == widest]
    if not named or len(above) > 2 or len(set(above).difference(named)) > 1:
        raise ValueError(
            "Its first row looks like data, not like names. If it has no header, add --no-header, "
            "which names the columns 1, 2 and so on."
        )
    return start


def _is_data(row: Row, rows: Sequence[Row], expected: set[str]) -> bool:
    """Whether a row looks like data: its cells are numbers, or recur in their columns."""
    known = [j for j, cell in enumerate(row) if name_key(cell) in expected]
    if len({row[j] for j in known}) > max(filled(row) / 2, 1):
        return False
    cells = {j: text for j in [*range(min(len(row), 50)), *known[:50]] if (text := tidy(row[j]))}
    if len(cells) > 2 and list(cells.values()) == list(map(str, range(len(cells)))):
        return False  # The names that pandas gives.
    others = [other for other in rows if len(other) == len(row) and list(other) != list(row)]
    numbers = {j for j in cells if any(parse(cells[j], mark) is not None for mark in ".,")}
    repeated = {j for j in cells if sum(other[j] == row[j] for other in others) > 1}
    telling = any(j not in numbers or j in known for j in repeated)
    # An id is neither, so where a label or a category is repeated, most will do.
    return len(numbers | repeated) >= (len(cells) * 0.6 if telling else len(cells))
