"""Read CSV, TSV and other delimited text as columns of strings. PyArrow does the parsing."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import TextIOWrapper
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from reform.io.headers import HEAD_ROWS, filled, header_row, matches
from reform.io.options import Cells, Options
from reform.io.packing import check_length, unpacked
from reform.tables.table import check_size

_SEPARATORS = ",;\t| "
# What is parsed at a time, which must hold the longest row.
_BLOCK_BYTES = 2**23


@dataclass(frozen=True)
class _Layout:
    """How a file is laid out. The data starts after `lines` lines."""

    separator: str
    names: list[str]
    lines: int
    quote: str


class _QuoteError(ValueError):
    """A quotation mark that was meant as text opened a cell that swallowed later rows."""


def read_delimited(
    path: Path, options: Options, expected: set[str], whole: bool
) -> Iterator[Cells]:
    """Yield the file in parts, or as one if `whole`. `expected` has normalised header names."""
    layout, done = _layout(path, options, expected), 0
    if whole:
        check_length(path, len(layout.names), layout.lines)
    while True:
        try:
            tables = _tables(path, layout, options, done)
            for table in [pa.concat_tables(list(tables))] if whole else tables:
                frame = table.to_pandas(types_mapper=pd.ArrowDtype).set_axis(layout.names, axis=1)
                done += len(table)
                yield Cells(frame, layout.separator == ";")
            return
        except _QuoteError:
            # Tab-separated files seldom quote at all, so there it plainly is text.
            if layout.separator != "\t":
                raise
            layout = replace(layout, quote="")


def _layout(path: Path, options: Options, expected: set[str]) -> _Layout:
    encoding = codecs.lookup(options.encoding).name.replace("utf-8-sig", "utf-8")
    with unpacked(path) as file:
        text = TextIOWrapper(file, encoding, newline="")
        lines = list(islice(iter(lambda: text.readline(_BLOCK_BYTES), ""), 2))
        check_size(0, max((line.count(mark) for line in lines for mark in ",;\t"), default=0))
        count = min(HEAD_ROWS, 2 + _BLOCK_BYTES // (8 * max(map(len, lines), default=1)))
        lines += islice(iter(lambda: text.readline(_BLOCK_BYTES), ""), count)
    if any("\0" in line for line in lines):
        raise UnicodeError
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
    quote = {None: '"', "none": ""}.get(options.quote, str(options.quote))
    if options.quote is None and lines and re.fullmatch(r"'[^']*'([,;\t|]'[^']*')+\s*", lines[0]):
        quote = "'"
    csv.field_size_limit(2**30)

    def head(separator: str) -> list[tuple[list[str], int]]:
        reader = csv.reader(lines, delimiter=separator, quotechar=quote or "\0")
        return [(row, reader.line_num) for row in reader]

    def plausibility(separator: str) -> tuple[bool, bool, int, int]:
        rows = [row for row, _ in head(separator)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width, count = widths.most_common(1)[0] if widths else (1, 0)
        named = any(matches(row, expected) for row in rows)
        return named, separator != " " and count > 0, count, width

    # The separator is the one that finds a known name, or failing that, the steadiest rows.
    separator = max(_SEPARATORS, key=plausibility)
    if separator == " " and not any(
        len(row) > 1 and matches(row, expected) for row, _ in head(" ")
    ):
        separator = "," if options.header else " "
    rows, ends = zip(*head(separator) or [([], 0)], strict=True)
    if not options.header:
        return _Layout(separator, [str(j + 1) for j in range(max(map(len, rows)))], 0, quote)
    start = header_row(rows, expected)
    names, below = rows[start], [row for row in rows[start + 1 :] if filled(row)]
    if below and all(len(row) == len(names) + 1 for row in below):
        # Either each row ends in a separator, or it starts with its name, as R writes it.
        names = ["", *names] if any(row[-1].strip() for row in below) else [*names, ""]
    return _Layout(separator, names, ends[start], quote)


def _tables(path: Path, layout: _Layout, options: Options, skipped: int) -> Iterator[pa.Table]:
    places, ragged, done = list(map(str, range(len(layout.names)))), [], 0

    def on_ragged(row: arrow_csv.InvalidRow) -> str:
        if row.text.strip(layout.separator + " \t\x1a"):
            ragged.append(row)
            return "error"
        return "skip"

    try:
        with unpacked(path) as file:
            for batch in arrow_csv.open_csv(
                file,
                arrow_csv.ReadOptions(
                    use_threads=False,
                    block_size=_BLOCK_BYTES,
                    skip_rows=layout.lines,
                    column_names=places,
                    encoding=options.encoding,
                ),
                arrow_csv.ParseOptions(
                    delimiter=layout.separator,
                    quote_char=layout.quote or False,
                    newlines_in_values=True,
                    # With one column, that is how a missing value is written.
                    ignore_empty_lines=len(places) > 1,
                    invalid_row_handler=on_ragged,
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string())),
            ):
                if layout.quote and not options.quote:
                    _check_quotes(batch, layout, done)
                if done + len(batch) > skipped:
                    yield pa.table(batch[max(skipped - done, 0) :])
                done += len(batch)
    except pa.ArrowInvalid as error:
        if "UTF8" in str(error):
            raise UnicodeError from error
        if not ragged and "straddl" not in str(error):
            raise ValueError("It has no rows below the header.") from error
        if layout.quote and (
            not ragged or ragged[0].text.count(layout.quote) % 2 or "\n" in ragged[0].text
        ):
            raise _open_quote(ragged[0].number - layout.lines if ragged else done + 1) from error
        if not ragged:
            raise ValueError(f"A row after data row {done:,} is over 8 MB long.") from error
        raise ValueError(
            f"The header has {len(places)} fields, but line {ragged[0].number}, "
            f"{ragged[0].text[:40]!r}, has {ragged[0].actual_columns}. Mend or remove that row."
        ) from error
    if not done:
        raise ValueError("It has no rows below the header.")


def _check_quotes(batch: pa.RecordBatch, layout: _Layout, above: int) -> None:
    """Raise if a multi-line cell looks like swallowed rows, by its lines' separator counts."""
    gaps = batch.num_columns - 1
    for place, column in enumerate(batch.columns):
        # One look at the column's bytes clears nearly every column.
        if not any(
            end in (column.buffers()[2] or pa.py_buffer(b"")).to_pybytes() for end in (b"\n", b"\r")
        ):
            continue
        for row in pc.indices_nonzero(pc.match_substring_regex(column, "[\r\n]")).to_pylist():
            text = column[row].as_py()
            counts = [line.count(layout.separator) for line in text.splitlines()[1:] if line]
            unclosed = row == len(column) - 1 and set(counts) == {gaps}
            closed = gaps > 1 and counts[-1:] == [place] and set(counts[:-1]) <= {gaps}
            if unclosed or (closed and (place > 1 or len(counts) > 1)):
                raise _open_quote(above + row + 1)


def _open_quote(row: int) -> _QuoteError:
    return _QuoteError(
        f"A quotation mark in data row {row:,} takes in the rows after it. If such marks are plain "
        "text, add --quote none. If the cell really spans lines, add --quote '\"'."
    )
