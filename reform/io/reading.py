"""Read a CSV, TSV, Excel, Parquet or ARFF file as a table."""

import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from gzip import BadGzipFile
from itertools import chain, pairwise
from lzma import LZMAError
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa

from reform.errors import listing, unknown
from reform.io import parquet, sheets
from reform.io.delimited import read_delimited
from reform.io.options import Cells, Options
from reform.io.packing import inner_name
from reform.io.rows import blank, without_filler
from reform.io.totals import Totals, readable_rows
from reform.io.weka import read_weka
from reform.io.writing import as_text
from reform.tables.inputs import as_table
from reform.tables.numbers import find_proven_marks
from reform.tables.reading import Reading, check_distinct, respelt
from reform.tables.spelling import NO_ANSWER, fold, name_key
from reform.tables.table import Table
from reform.tables.target import MOST_PLAIN_CLASSES, kind_of

_MAX_MARK_COLUMNS = 100


@dataclass(frozen=True)
class Part:
    """Some rows: as a `table`, and as the `cells` that the file has. `notes` are for the user.

    Both spell a column as the model does. `headers` gives the file's own spelling of each.
    `number_reading` has what the file shows of its decimal marks, for the columns kept apart.
    """

    table: Table
    cells: pd.DataFrame
    notes: list[str]
    headers: dict[str, str]
    number_reading: Reading


def read_table(
    path: Path,
    options: Options,
    reading: Reading,
    apart: Sequence[str] = (),
    optional: Sequence[str] = (),
    all_columns: bool = False,
) -> Part:
    """Read a whole file. The columns in `apart` must exist, and are kept only in `cells`.

    So are those in `optional`, if they exist. A role for a column that the file lacks is ignored.
    With `all_columns`, `cells` also has the Parquet columns that `reading` does not need.
    """
    (whole,) = read_parts(path, options, reading, apart, True, optional, all_columns)
    return whole


def read_parts(
    path: Path,
    options: Options,
    reading: Reading,
    apart: Sequence[str],
    whole: bool = False,
    optional: Sequence[str] = (),
    all_columns: bool = False,
) -> Iterator[Part]:
    """Like `read_table`, but in parts, so that text and Parquet files can be of any size."""
    try:
        with _rereadable(path) as source:
            yield from _read(source, options, reading, apart, whole, optional, all_columns)
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {options.encoding} text. Save it as 'CSV UTF-8', or name its encoding, "
            "as in --encoding cp1252 or --encoding utf-16. A compressed file needs its ending."
        ) from error
    except (EOFError, zlib.error, LZMAError, BadGzipFile, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is damaged, or not compressed as its name says.") from error
    except (ValueError, LookupError, pa.ArrowException) as error:
        raise ValueError(f"{path}: {error}") from error


def read_target(cells: pd.Series, kind: str | None, reading: Reading) -> tuple[pd.Series, str]:
    """The labels as text or numbers, and their kind, which is inferred if `kind` is None.

    `reading` has what is known of the decimal marks, as in `Part.number_reading`.
    """
    labels, name = as_text(cells).str.strip().replace("", None), str(cells.name)
    values = [value for value in labels.dropna().unique() if fold(value) not in NO_ANSWER]
    if kind == "classes" or (kind is None and len(values) <= MOST_PLAIN_CLASSES):
        return labels, "classes"
    reading = replace(reading, numeric={name} if kind else ())
    table = as_table(cells.to_frame(name), None, reading)
    if not table.numeric and kind:
        raise ValueError(f"A numeric target must hold numbers, got {listing(values, 3)}.")
    numbers = table.numbers.ravel()
    if not table.numeric or kind_of(numbers[~np.isnan(numbers)], kind) == "classes":
        return labels, "classes"
    return pd.Series(numbers, labels.index), "number"


def read_named_rows(path: Path) -> pd.DataFrame:
    """Embeddings or costs: a header, then rows of a name and its numbers."""
    part = read_table(path, Options(), Reading())
    names, table = part.table.names[1:], part.table
    if not names or not set(names) <= set(table.numeric):
        raise ValueError(f"{path} needs a header, names in its first column, and numbers after.")
    return pd.DataFrame(table.select(names), as_text(part.cells.iloc[:, 0]).str.strip(), names)


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """A pipe can be read only once, so it is copied."""
    if path.is_file() or path.is_dir():
        yield path
        return
    with path.open("rb") as pipe, TemporaryDirectory() as folder:
        with Path(folder, path.name).open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
        yield Path(folder, path.name)


def _read(
    path: Path,
    options: Options,
    reading: Reading,
    required: Sequence[str],
    whole: bool,
    optional: Sequence[str],
    all_columns: bool,
) -> Iterator[Part]:
    apart = [*required, *optional]
    spellings = [*apart, *reading.roles, *reading.names]
    expected, suffix = set(map(name_key, spellings)), inner_name(path).suffix.lower()
    kept = set(map(name_key, apart))
    ignored = {name_key(name) for name, role in reading.roles.items() if role == "ignore"}

    def needed(name: str, nested: bool) -> bool:
        key = name_key(name)
        is_used = key in expected if reading.only else not (nested or key in ignored)
        return all_columns or key in kept or is_used

    parts: Iterable[Cells]
    typed = path.is_dir() or suffix in (*parquet.SUFFIXES, ".arff")
    if path.is_dir() or suffix in parquet.SUFFIXES:
        parts = parquet.read_parquet(path, needed, whole)
    elif suffix == ".arff":
        parts = [read_weka(path, options.encoding)]
    elif suffix in sheets.SUFFIXES:
        parts = [sheets.read_sheet(path, options, expected)]
    else:
        parts = read_delimited(path, options, expected, whole)
    reading, totals = replace(reading, decimal=options.decimal), Totals()
    for part, later in pairwise(chain(parts, [None])):
        assert part is not None
        reading = replace(reading, continental=part.continental)
        (frame, headers), notes = _named(part.frame, spellings, required), list(part.notes)
        if not typed:
            frame, notes = without_filler(frame, reading)
        if not len(frame):
            continue
        table_of = partial(_table, reading=reading, apart=apart, dates=part.dates)
        table = table_of(frame if typed or later else frame[: readable_rows(frame)])
        if later and not typed:
            totals.add(table)
        elif not typed:
            footers = totals.footers(frame, table, reading.only)
            notes += [f"Passed over the last row, which is {kind}." for kind in footers]
            frame = frame[: len(frame) - len(footers)]
            table = table if len(table) == len(frame) else table_of(frame)
        # A later part may be too short to show the formats.
        formats = {**reading.formats, **table.formats}
        reading = replace(reading, formats=formats, above=reading.above + len(frame))
        marks = _find_proven_marks(frame) if whole and apart else frozenset()
        numbers = Reading(decimal=options.decimal, continental=part.continental, proven_marks=marks)
        yield Part(table, frame, notes, headers, numbers)
    if not reading.above:
        raise ValueError("It has no rows below the header.")


def _find_proven_marks(frame: pd.DataFrame) -> frozenset[str]:
    """The decimal marks that the first text columns leave no doubt about."""
    columns = (cells for _, cells in frame.iloc[:, :_MAX_MARK_COLUMNS].items())
    texts = [pa.array(cells) for cells in columns if cells.dtype == pd.ArrowDtype(pa.string())]
    return frozenset().union(*map(find_proven_marks, texts))


def _table(
    frame: pd.DataFrame, reading: Reading, apart: Sequence[str], dates: Sequence[str]
) -> Table:
    roles = {n: role for n, role in reading.roles.items() if n in frame and n not in apart}
    X = frame if reading.only else frame.drop(columns=list(apart), errors="ignore")
    if X.columns.empty:
        raise ValueError("It has no column beside the target.")
    # Only their type matters here, and `--keep` takes the text.
    if declared := set(respelt(list(dates), X.columns.tolist())).intersection(X).difference(roles):
        X = X.assign(**dict.fromkeys(declared, pd.Timestamp(0)))
    return as_table(X, None, replace(reading, roles=roles))


def _named(
    frame: pd.DataFrame, spellings: list[str], apart: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Respell the columns as the model and the user do, and drop empty unnamed ones.

    Also returns each column's name in the file.
    """
    given = [str(name).strip() for name in frame.columns]
    places = [j for j, name in enumerate(given) if name or not blank(frame.iloc[:, j]).all()]
    headers = [given[j] or f"Unnamed: {i}" for i, j in enumerate(places)]
    names = respelt(headers, spellings)
    check_distinct(names)
    frame = (frame if len(places) == len(given) else frame.iloc[:, places]).set_axis(names, axis=1)
    for name, found in zip(apart, respelt(list(apart), names), strict=True):
        if found not in names:
            raise unknown("column", name, names)
        if name != found:
            frame[name] = frame[found]
    return frame, dict(zip(names, headers, strict=True))
