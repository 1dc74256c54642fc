"""Workbooks, with each cell in its own type. Calamine does the parsing."""

import re
import zipfile
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reform.errors import listing, unknown
from reform.io.headers import HEAD_ROWS, filled, header_row, matches
from reform.io.options import Cells, Options, check_bytes

SUFFIXES = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
# Of a sheet's used range. Calamine holds all of that, empty cells too.
MAX_CELLS = 40_000_000
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


def read_sheet(path: Path, options: Options, expected: set[str]) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_extent(path)
        book = CalamineWorkbook.from_path(str(path))
        if options.sheet is not None and options.sheet not in book.sheet_names:
            raise unknown("sheet", options.sheet, book.sheet_names)
        fitting: list[str] = []
        chosen = None
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        for name in [options.sheet] if options.sheet else shown:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            head = list(islice(sheet.iter_rows(), HEAD_ROWS)) if sheet.height else []
            if any(matches(row, expected) for row in head):
                fitting, chosen = [*fitting, name], sheet
            elif chosen is None and head:
                chosen = sheet
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"It is not a readable workbook ({error}).") from error
    if len(fitting) > 1:
        raise ValueError(f"The sheets {listing(fitting)} all fit. Choose one with --sheet.")
    if chosen is None:
        raise ValueError("It is empty.")
    rows = _rows(chosen)
    if not options.header:
        rows = [list(range(1, len(rows[0]) + 1)), *rows] if rows else []
    start = header_row(rows[:HEAD_ROWS], expected) if options.header or not rows else 0
    cells = np.array(rows[start + 1 :], dtype=object).reshape(-1, len(rows[start]))
    cells[cells == ""] = None
    names = [str(n).removesuffix(".0") if isinstance(n, float) else str(n) for n in rows[start]]
    return Cells(pd.DataFrame(cells, columns=names, dtype=object))


def _rows(sheet: Any) -> list[list[Any]]:
    """The rows down to the last non-empty one. Empty rows share one list, to save memory."""
    rows, count, empty = [], 0, None
    for row in sheet.iter_rows():
        empty = empty or [""] * len(row)
        rows.append(empty if row == empty else row)
        if rows[-1] is row and (str(row[-1]).strip() or filled(row)):
            count = len(rows)
    return rows[:count]


def _check_extent(path: Path) -> None:
    """Refuse a huge .xlsx sheet before parsing it, from the used range in its header."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
        for name in (name for name in archive.namelist() if "worksheets/" in name):
            if last := _LAST_CELL.search(archive.open(name).read(4096)):
                width = sum((letter - 64) * 26**i for i, letter in enumerate(last[1][::-1]))
                if width * int(last[2]) > MAX_CELLS:
                    raise ValueError(
                        f"A sheet is used as far as cell {(last[1] + last[2]).decode()}, over the "
                        f"limit of {MAX_CELLS:,} cells. Delete any stray cells, or save it as CSV."
                    )
