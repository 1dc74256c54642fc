"""Read each column of a dense table as numbers or as categories. A typed cell keeps its value."""

from dataclasses import dataclass
from datetime import date, time
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype, is_list_like

from reform.linalg.matrix import Array
from reform.tables.categories import LEAST_TICKS, categories_in, categories_of, enough_for_ticks
from reform.tables.numbers import DecimalMarks, as_numbers, joined
from reform.tables.reading import Reading
from reform.tables.spelling import counterparts, named_as_identifier

TEXT_TYPES = {pa.string(), pa.large_string(), pa.string_view()}
_PLAIN = {"integer", "floating", "mixed-integer-float"}
_NUMBERS = _PLAIN | {"decimal", "boolean", "empty"}
_DATES = {"datetime64", "datetime", "date", "time", "period"}
# A dictionary-encoded column with longer values holds no numbers, so it is not decoded.
_LONGEST_NUMBER = 40


@dataclass(frozen=True)
class Cells:
    """The columns at the positions `plain` are one `block` of numbers, unlike the `rest`."""

    plain: list[int]
    block: Array
    rest: dict[int, Any]

    @classmethod
    def of(cls, X: Any) -> Cells:
        every = range(X.shape[1])
        if isinstance(X, np.ndarray) and X.dtype.kind in "biufc":
            return cls(list(every), X, {})
        if isinstance(X, np.ndarray) or all(dtype == np.dtype(object) for dtype in X.dtypes):
            cells = np.asarray(X, dtype=object).T
            kinds = [infer_dtype(column, skipna=False) in _PLAIN for column in cells]
            rest = {j: cells[j] for j in every if not kinds[j]}
            return cls([j for j in every if kinds[j]], cells[kinds].astype(np.float64).T, rest)
        kinds = [isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in X.dtypes]
        plain = [j for j in every if kinds[j]]
        block = (X if all(kinds) else X.take(plain, axis=1)).to_numpy()
        return cls(plain, block, {j: X.iloc[:, j].array for j in every if not kinds[j]})


@dataclass(frozen=True)
class _Column:
    """Its `cells`, with those that are text apart from those that are `typed` numbers."""

    cells: Any
    text: pa.Array | None = None
    typed: Array | None = None
    useless: str | None = None


def read_columns(
    cells: Cells, names: list[str], roles: dict[str, str], reading: Reading
) -> tuple[list[str], Array, dict[str, pd.Categorical], dict[str, str], dict[str, str]]:
    """The numeric names and values, the text columns, the others, and the numbers' formats."""
    doubted = {*roles, *reading.categories, *(names[j] for j in _ticked(cells, reading))}
    columns = {names[j]: _sorted(column) for j, column in cells.rest.items()}
    for place, j in enumerate(cells.plain):
        if names[j] in doubted:
            columns[names[j]] = _Column(cells.block[:, place], typed=cells.block[:, place])
    places = {names[j]: place for place, j in enumerate(cells.plain)}
    maybe_numbers = {
        name: column.text
        for name, column in columns.items()
        if column.text is not None
        and roles.get(name, "number") == "number"
        and not (reading.only and name in reading.categories)
    }
    marks = DecimalMarks.of(maybe_numbers, reading)
    # Rows of this array that are never written take no memory.
    numbers = np.empty((len(names) * bool(columns), len(cells.block)))
    numeric: list[str] = []
    text, others, formats = {}, {}, {}
    for name in names if columns else []:
        role, column = roles.get(name), columns.get(name)
        if column is None:
            values = cells.block[:, places[name]]
        elif role == "ignore" or (column.useless and role != "category"):
            others[name] = "ignored" if role == "ignore" else str(column.useless)
            continue
        elif found := _numbers(column, name, role, marks):
            values, formats[name] = found
        else:
            known = reading.categories.get(name, ())
            text[name] = _categories(column, known, role == "category")
            continue
        numbers[len(numeric)] = values
        numeric.append(name)
    if not columns:
        return names, cells.block, {}, {}, {}
    return numeric, numbers[: len(numeric)].T, text, others, {n: f for n, f in formats.items() if f}


def _sorted(cells: Any) -> _Column:
    if isinstance(cells, pd.Categorical):
        return _Column(cells)
    if isinstance(cells.dtype, pd.ArrowDtype | pd.StringDtype):
        arrow = pa.array(cells)
        if pa.types.is_dictionary(arrow.type):
            codes, values = (arrow := joined(arrow)).indices, arrow.dictionary
            if values.type not in TEXT_TYPES:
                return _Column(pd.Categorical(cells.tolist()))
            values = values.cast(pa.large_string())
            if (pc.max(pc.binary_length(values)).as_py() or 0) > _LONGEST_NUMBER:
                return _Column(pa.DictionaryArray.from_arrays(codes, values))
            arrow = values.take(codes)
        if arrow.type in TEXT_TYPES:
            # Few of Arrow's functions take views.
            arrow = arrow if arrow.type == pa.string() else arrow.cast(pa.large_string())
            return _Column(arrow, text=arrow)
        if pa.types.is_nested(arrow.type):
            return _Column(cells, useless="not single values")
    if cells.dtype.kind not in "biuf":
        cells = np.asarray(cells)
    kind = infer_dtype(cells, skipna=True)
    if kind == "string":
        arrow = pa.array(cells, pa.string(), from_pandas=True)
        return _Column(arrow, text=arrow)
    if kind in _NUMBERS or pd.isna(cells).all():
        return _Column(cells, typed=pd.Series(cells).to_numpy(np.float64, na_value=np.nan))
    if kind.startswith("timedelta"):
        return _Column(cells, typed=pd.to_timedelta(cells).total_seconds().to_numpy())
    if kind == "complex":
        raise ValueError("Complex data not supported.")
    if kind in _DATES or sum(isinstance(x, date | time) for x in cells) > len(cells) / 2:
        return _Column(cells, useless="a date")
    if kind == "bytes" or any(map(is_list_like, cells)):
        return _Column(cells, useless="not single values")
    # As in a workbook, where each cell has a type of its own.
    is_typed = pd.isna(cells) | [isinstance(x, Number | np.bool_) for x in cells]
    typed = pd.Series(np.where(is_typed, cells, None)).to_numpy(np.float64, na_value=np.nan)
    text = pa.array([None if yes else str(x) for x, yes in zip(cells, is_typed, strict=True)])
    return _Column(cells, text, typed)


def _ticked(cells: Cells, reading: Reading) -> list[int]:
    """The plain columns that may be ticks: all but their gaps are one value."""
    if reading.only or cells.block.dtype.kind != "f" or len(cells.block) < 2 * LEAST_TICKS:
        return []
    low, high = np.fmin.reduce(cells.block), np.fmax.reduce(cells.block)
    return [cells.plain[j] for j in np.flatnonzero(low == high) if _is_tick(cells.block[:, j])]


def _is_tick(values: Array) -> bool:
    return enough_for_ticks(np.isnan(values)) and bool(np.nanmin(values) == np.nanmax(values))


def _numbers(
    column: _Column, name: str, role: str | None, marks: DecimalMarks
) -> tuple[Array, str] | None:
    """The values and their format, or None for a column of categories."""
    required = role == "number" or (role is None and name in marks.reading.numeric)
    if not required and (role == "category" or _has_known_categories(column, name, marks.reading)):
        return None
    if required and isinstance(column.cells, pd.Categorical):
        column = _sorted(np.asarray(column.cells, dtype=object))
    found = None if column.typed is None else (column.typed, "")
    if column.text is not None:
        # Among many typed numbers, a text cell is a mistake and not a category.
        many = column.typed is not None and len(np.unique(column.typed)) > 11
        try:
            found = as_numbers(column.text, name, marks, required or many)
        except ValueError:
            if required or not named_as_identifier(name):
                raise
            return None
        if found and column.typed is not None:
            found = np.where(np.isnan(column.typed), found[0], column.typed), found[1]
    if role == "number" and not found:
        raise ValueError(f"Column {name!r} has the role `number`, but holds text.")
    return None if found and not required and _is_tick(found[0]) else found


def _has_known_categories(column: _Column, name: str, reading: Reading) -> bool:
    """Digits may be a category's name: 1, 2 and 3+ last year, and only 1 and 2 this year."""
    if name not in reading.categories or reading.only:
        return name in reading.categories
    values, known = _factorised(column)[1], reading.categories[name]
    return not (values and known) or bool(counterparts(values[:1000], known))


def _categories(column: _Column, known: Any, cast: bool) -> pd.Categorical:
    if isinstance(column.cells, pd.Categorical):
        return categories_in(column.cells, known, declared=True)
    return categories_of(*_factorised(column), known, cast)


def _factorised(column: _Column) -> tuple[Array, list[Any]]:
    if not isinstance(column.cells, pa.Array | pa.ChunkedArray):
        codes, values = pd.factorize(column.cells)
        return codes, values.tolist()
    coded = joined(pc.dictionary_encode(column.cells))
    return coded.indices.fill_null(-1).to_numpy(), coded.dictionary.to_pylist()
