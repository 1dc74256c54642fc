"""The keys that tie the rows of a labels file to the rows of a table.

A key is a row's position and a checksum of its values. The checksum depends neither on the order
of the columns nor on how a value is written, so a table may be sorted or saved again.
"""

import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from reform.io.writing import as_text
from reform.linalg.matrix import Array
from reform.tables.numbers import readings
from reform.tables.reading import respelt
from reform.tables.spelling import name_key, spelling

KEY = "reform_row"
_KEY_PATTERN = re.compile(r"row([1-9]\d*)-([0-9a-f]+)")
_CHECKSUM_BITS = 48


@dataclass(frozen=True)
class _Values:
    """A column's cells: `numbers` has NaN for text, and `hashes` has 0 for a missing value."""

    numbers: Array
    hashes: Array

    @classmethod
    def parse(cls, cells: pd.Series) -> _Values:
        numbers, hashes = _parse_plain_numbers(cells), np.zeros(len(cells), np.uint64)
        if numbers is None:
            codes, texts = pd.factorize(as_text(cells).fillna(""))
            parsed = [next(iter(readings(text).values()), None) for text in texts]
            spelt = np.array([spelling(text.lstrip("'")) for text in texts], dtype=object)
            is_text = np.array([number is None for number in parsed], bool)
            numbers = np.array(parsed, dtype=np.float64)[codes]
            hashes = (pd.util.hash_array(spelt) * is_text)[codes]
        # Single precision hides the last digits, which programs write differently.
        with np.errstate(over="ignore"):
            rounded = np.where(numbers == np.round(numbers), numbers, numbers.astype(np.float32))
        # Adding 0 turns -0 into 0, whose hash would be that of a missing value without the `| 1`.
        return cls(
            numbers, np.where(np.isnan(numbers), hashes, pd.util.hash_array(rounded + 0) | 1)
        )

    def match(self, cell: str, positions: Array | slice) -> Array:
        """Whether the values at `positions` could be shown as `cell`, which may be rounded."""
        if not (candidates := set(readings(cell).values())):
            spelt = np.array([spelling(cell.lstrip("'"))], dtype=object)
            return self.hashes[positions] == pd.util.hash_array(spelt)[0]
        numbers = self.numbers[positions]
        matches = np.zeros(len(numbers), bool)
        for number in candidates:
            if np.isnan(number):
                matches |= self.hashes[positions] == 0
            else:
                matches |= np.isclose(numbers, number, 0, _compute_tolerance(number, cell))
        return matches


def compute_checksums(cells: pd.DataFrame) -> Array:
    """One integer for each row. An empty column does not change it."""
    total = np.zeros(len(cells), np.uint64)
    for name, column in cells.items():
        hashes = _Values.parse(column).hashes
        total += pd.util.hash_array(hashes * np.uint64(2 * zlib.crc32(name_key(name).encode()) + 1))
    return (total >> np.uint64(64 - _CHECKSUM_BITS)).astype(np.int64)


def format_keys(positions: Array, checksums: Array) -> list[str]:
    pairs = zip(positions, checksums, strict=True)
    return [f"row{position + 1}-{checksum:012x}" for position, checksum in pairs]


def parse_key(key: str) -> tuple[int, int]:
    """The position and the checksum in `key`."""
    if not (match := _KEY_PATTERN.fullmatch(key)):
        raise ValueError(
            f"a labelled row has the {KEY} {key!r}, which `reform choose` did not write. Restore "
            "that cell, or remove the row."
        )
    return int(match[1]) - 1, int(match[2], 16)


class RowIndex:
    """Finds rows of the table `cells`. Of equal rows, it prefers those that are not `is_taken`."""

    def __init__(self, cells: pd.DataFrame, is_taken: Array) -> None:
        self._cells, self._is_taken = cells, is_taken.copy()
        self._positions: dict[str, int] = {}
        self._values: dict[str, _Values] = {}

    def find_rows(self, keys: Sequence[str], rows: pd.DataFrame) -> list[int]:
        """The position of each of `keys`. `rows` has the cells beside them in the labels file."""
        rows = rows.set_axis(respelt(list(rows), list(self._cells)), axis=1)
        texts = {
            name: as_text(rows[name]).fillna("").tolist() for name in rows if name in self._cells
        }
        parsed = {key: parse_key(key) for key in keys}
        inside = [key for key, (position, _) in parsed.items() if position < len(self._cells)]
        checksums = compute_checksums(self._cells.iloc[[parsed[key][0] for key in inside]])
        for key, checksum in zip(inside, checksums, strict=True):
            if checksum == parsed[key][1]:
                self._take(key, parsed[key][0])
        for row, key in enumerate(keys):
            if key not in self._positions:
                self._take(key, self._search(key, {name: texts[name][row] for name in texts}))
        positions = [self._positions[key] for key in keys]
        self._check_cells(keys, positions, texts)
        return positions

    def _take(self, key: str, position: int) -> None:
        self._is_taken[self._positions.setdefault(key, position)] = True

    @cached_property
    def _checksums(self) -> Array:
        return compute_checksums(self._cells)

    def _get_values(self, name: str) -> _Values:
        if name not in self._values:
            self._values[name] = _Values.parse(self._cells[name])
        return self._values[name]

    def _search(self, key: str, row: dict[str, str]) -> int:
        """By the checksum or, if the table gained or lost a column, by the cells `row`."""
        position, checksum = parse_key(key)
        candidates = np.flatnonzero(self._checksums == checksum)
        if not len(candidates) and row:
            candidates = np.arange(len(self._cells))
            for name, cell in row.items():
                candidates = candidates[self._get_values(name).match(cell, candidates)]
        if len(np.unique(self._checksums[candidates])) != 1:
            raise ValueError(
                f"the table has no row with the {KEY} {key!r}, and no single row with the cells "
                "beside it. Give the table that `reform choose` read, with its values unchanged."
            )
        return int(min(candidates, key=lambda row: (self._is_taken[row], row != position)))

    def _check_cells(
        self, keys: Sequence[str], positions: list[int], texts: dict[str, list[str]]
    ) -> None:
        """Raise ValueError if cells were moved away from their keys, as by a partial sort.

        A cell counts as moved if it has another row's value. A few may be corrections.
        """
        is_moved = np.zeros((len(keys), len(texts)), bool)
        for column, (name, cells) in enumerate(texts.items()):
            own = self._cells[name].iloc[positions]
            values, is_edited = _Values.parse(own), as_text(own).fillna("").to_numpy() != cells
            for row in np.flatnonzero(is_edited):
                if cells[row].strip() and not values.match(cells[row], slice(row, row + 1))[0]:
                    is_moved[row, column] = (
                        self._get_values(name).match(cells[row], slice(None)).any()
                    )
        is_mixed_row = is_moved.sum(axis=1) > 1
        is_mixed_column = is_moved.sum(axis=0) > max(1, len(keys) / 4)
        is_moved &= is_mixed_column | (is_mixed_row[:, None] & (is_mixed_row.sum() > 1))
        for row, column in np.argwhere(is_moved):
            name = list(texts)[column]
            raise ValueError(
                f"the cells do not belong to their {KEY}: beside {keys[row]!r}, column {name!r} "
                f"has {texts[name][row]!r}, but the table has "
                f"{str(self._cells[name].iloc[positions[row]])!r}. If the file was sorted without "
                f"{KEY}, undo that. If you edited these columns on purpose, delete them."
            )


def _parse_plain_numbers(cells: pd.Series) -> Array | None:
    """The fast path, for a column that holds nothing but plain numbers and empty cells."""
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(np.float64, na_value=np.nan)
    with suppress(pa.ArrowInvalid):
        text = pa.array(as_text(cells).replace("", None))
        return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return None


def _compute_tolerance(number: float, cell: str) -> float:
    """How far a value can be from `number`, if a program rounded it to the text `cell`."""
    if not np.isfinite(number):
        return 0.0
    exponent = int(Decimal(repr(number)).normalize().as_tuple().exponent)
    unit = 10.0 ** (exponent if "e" in cell.lower() else min(exponent, 0))
    return 0.501 * unit + 1e-7 * abs(number) * (exponent < 0)
