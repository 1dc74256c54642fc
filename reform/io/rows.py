"""Find the rows of a text file or a sheet that are not data: blanks, units, repeated headers."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reform.linalg.matrix import Array
from reform.tables.numbers import readings
from reform.tables.reading import Reading

_UNIT = re.compile(r"[-=:]+|[(\[][^\d].*[)\]]")


def blank(column: pd.Series) -> Array:
    if isinstance(column.dtype, pd.ArrowDtype):
        empty = pc.equal(pc.utf8_trim_whitespace(pa.array(column)), "")
        return empty.to_numpy(zero_copy_only=False)
    return np.array([cell is None or not str(cell).strip() for cell in column], bool)


def without_filler(frame: pd.DataFrame, reading: Reading) -> tuple[pd.DataFrame, list[str]]:
    """Drop the rows that are not data. Return the others, and a note for each kind dropped.

    When predicting, an empty row is kept, unless every other row has a value in an unused column,
    such as an id.
    """
    empty, repeated = np.ones(len(frame), bool), np.full(len(frame), frame.shape[1] > 1)
    for name, column in frame.items():
        if not (empty.any() or repeated.any()):
            break
        empty &= blank(column)
        repeated &= (column == name).to_numpy(bool) | str(name).startswith("Unnamed: ")
    notes, repeated = [], repeated & ~empty
    if reading.only and empty.any():
        unused = [name for name in frame if name not in reading.wanted]
        if empty.all() or all(blank(frame[name])[~empty].any() for name in unused):
            notes, empty = [f"Predicted {empty.sum():,} rows that hold no value."], empty & False
        else:
            notes = [f"Passed over {empty.sum():,} empty rows."]
    if repeated.any():
        notes.append(f"Passed over {repeated.sum():,} repeats of the header.")
    if (empty | repeated).any():
        frame = frame[~(empty | repeated)].reset_index(drop=True)
    if not reading.above and len(frame) > 2 and _starts_with_units(frame):
        frame = frame[1:].reset_index(drop=True)
        notes.append("Passed over the first row, which holds units or dashes.")
    return frame, notes


def filled_cells(frame: pd.DataFrame, row: int) -> dict[str, str]:
    cells = zip(frame.columns, frame.iloc[row], strict=True)
    return {name: text for name, cell in cells if cell is not None and (text := str(cell).strip())}


def misplaced(frame: pd.DataFrame, row: int, others: slice) -> bool:
    """Whether the row has text in a column where the rows `others` have numbers."""
    for name in [n for n, text in filled_cells(frame, row).items() if not readings(text)][:10]:
        found = [readings(str(cell or "")) for cell in frame[name][others][:100].tolist()]
        if all(found) and any(np.isfinite(value) for each in found for value in each.values()):
            return True
    return False


def _starts_with_units(frame: pd.DataFrame) -> bool:
    """Whether the first row holds units or dashes, as opposed to marks for missing values."""
    cells = filled_cells(frame, 0).values()
    ruled = any(text[:3] in ("---", "===") for text in cells)
    return all(map(_UNIT.fullmatch, cells)) and (ruled or misplaced(frame, 0, slice(1, None)))
