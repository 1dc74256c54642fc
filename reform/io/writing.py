"""Write a table as CSV, TSV or Parquet."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from reform.atomic import writing
from reform.io.packing import inner_name, unpacked
from reform.io.parquet import SUFFIXES

# A spreadsheet may run any cell that starts like this, except a number, a bare sign or a `@name`.
_FORMULA_START = r"\s*[-+=@]"
_PLAIN_CELL = r"\s*(?:[-+][\s$€£¥₹]*[\d.,\s]+(?:[eE][-+]?\d+)?[%$€£¥₹]?|-inf|[-+]+|=|@\w*)\s*"


def as_text(cells: pd.Series) -> pd.Series:
    """Each cell in full. A whole number has no point, whatever type held it."""

    def text(cell: Any) -> str:
        whole = isinstance(cell, float | np.floating) and cell.is_integer()
        return str(int(cell) if whole and abs(float(cell)) < 1e21 else cell)

    if cells.dtype == pd.ArrowDtype(pa.string()) or cells.dtype.kind in "iu" and not cells.hasnans:
        return cells.astype("str")
    values = cells.to_numpy() if cells.dtype.kind == "f" else cells.tolist()
    gaps = cells.isna().tolist()
    spelt = [None if gap else text(cell) for cell, gap in zip(values, gaps, strict=True)]
    return pd.Series(spelt, cells.index, "str", cells.name)


def write_table(
    parts: Iterable[tuple[pd.DataFrame, pd.DataFrame]], path: Path, digits: int
) -> tuple[int, int]:
    """Write atomically. Each part is columns to keep as they are, and results to round.

    Returns the rows, and how many cells got an apostrophe to stay text in a spreadsheet.
    """
    suffix, rows, escaped = inner_name(path).suffix.lower(), 0, 0
    if suffix in (".xlsx", ".xls", ".ods", ".arff"):
        raise ValueError(f"Cannot write {path}: use .csv, .tsv or .parquet.")
    separator = "\t" if suffix == ".tsv" else ","
    with writing(path) as raw, unpacked(path, "w", raw) as file, ExitStack() as stack:
        for kept, results in parts:
            if suffix in SUFFIXES:
                columns = {name: _typed(cells) for name, cells in (*kept.items(), *results.items())}
                table = pa.table(columns)
                if not rows:
                    writer = stack.enter_context(parquet.ParquetWriter(file, table.schema))
                writer.write_table(table.cast(writer.schema))
            else:
                text = {name: as_text(cells) for name, cells in kept.items()}
                frame = pd.DataFrame(text | dict(results.items()))
                escaped += _append_text(frame, file, separator, digits, not rows)
            rows += len(results)
    return rows, escaped


def _typed(cells: pd.Series) -> pa.Array:
    if cells.dtype == object and pd.api.types.infer_dtype(cells).startswith("mixed"):
        cells = as_text(cells)
    column = pa.array(cells)
    coded = isinstance(cells.dtype, pd.ArrowDtype) and pa.types.is_dictionary(column.type)
    return column.cast(column.type.value_type) if coded else column


def _append_text(frame: pd.DataFrame, file: Any, separator: str, digits: int, header: bool) -> int:
    escaped = 0
    for name, text in frame.select_dtypes(exclude="number").items():
        frame[name], count = _escape_formulas(text)
        escaped += count
    frame.columns = _escape_formulas(frame.columns.to_series())[0].tolist()
    text = frame.to_csv(
        sep=separator, header=header, index=False, float_format=f"%.{digits}g", lineterminator="\n"
    )
    file.write(text.encode())
    return escaped


def _escape_formulas(text: pd.Series) -> tuple[pd.Series, int]:
    """`text` with an apostrophe before each formula, and their count."""
    if not (is_formula := text.str.match(_FORMULA_START, na=False)).any():
        return text, 0
    is_formula &= ~text.str.fullmatch(_PLAIN_CELL, na=False)
    return text.mask(is_formula, "'" + text), int(is_formula.sum())


def escape_notes(escaped: int) -> list[str]:
    """What to tell the user of the cells that `write_table` escaped."""
    note = f"Put an apostrophe before {escaped:,} cells that a spreadsheet would run as formulas."
    return [note] if escaped else []
