"""The file of rows to label: `reform choose` writes it, and `--labels` reads it back."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reform.cli.row_keys import KEY, RowIndex, compute_checksums, format_keys, parse_key
from reform.errors import unknown
from reform.io.options import Options
from reform.io.parquet import UNREAD
from reform.io.reading import Part, read_table, read_target
from reform.io.writing import as_text, write_table
from reform.linalg.matrix import Array
from reform.tables.reading import Reading, respelt
from reform.tables.spelling import NO_ANSWER, codes_by_case, counterparts, fold, spelling, tidy


def write_rows(cells: pd.DataFrame, positions: Array, target: str, path: Path) -> int:
    """Returns how many cells got an apostrophe to stay text in a spreadsheet."""
    rows = _drop_bookkeeping_columns(cells.iloc[positions], target)
    rows.insert(0, KEY, format_keys(positions, compute_checksums(rows)))
    empty = pd.DataFrame({target: pd.Series(None, rows.index, "str")})
    return write_table([(rows, empty)], path, digits=17)[1]


def check_holds_no_label(path: Path, target: str, options: Options) -> None:
    """Raise ValueError unless `path` is absent, empty, or as `write_rows` wrote it.

    A label may have been typed in any column, so every cell must agree with its row's checksum.
    """
    if not (path.is_file() and path.stat().st_size):
        return
    with suppress(ValueError):
        part = _read_file(path, target, options)
        checksums = compute_checksums(_drop_bookkeeping_columns(part.cells, target))
        expected = [parse_key(key)[1] for key in _get_keys(part)]
        is_unchanged = not part.notes and checksums.tolist() == expected
        if is_unchanged and read_target(part.cells[target], "classes", Reading())[0].isna().all():
            return
    raise ValueError(f"{path} exists, and may hold labels. Remove it, or choose another output.")


def read_labels(
    path: Path, part: Part, target: str | None, kind: str | None
) -> tuple[pd.Series, str]:
    """The column `target` of the file `path` as text or numbers, and its kind.

    If `part` lacks that column, no row has a label.
    """
    cells = part.cells.get(target, pd.Series(None, part.cells.index, "str", target))
    try:
        return read_target(cells, kind, part.number_reading)
    except ValueError as error:
        raise ValueError(f"{path}: {str(error).replace('`kind`', '--kind')}") from error


def add_labels(
    labels: pd.Series,
    cells: pd.DataFrame,
    paths: Sequence[Path],
    options: Options,
    target: str,
    classes: Sequence[Any] | None,
) -> tuple[pd.Series, list[str]]:
    """The `labels` of the table `cells` with those of the files `paths`, and notes for the user.

    `classes` are the former classes, or None for a numeric target.
    """
    index = RowIndex(_drop_bookkeeping_columns(cells, target), labels.notna().to_numpy())
    notes = []
    for path in paths:
        part = _read_file(path, target, options)
        notes += [f"{path}: {note}" for note in part.notes]
        added = read_labels(path, part, target, "number" if classes is None else "classes")[0]
        is_labelled = added.notna().to_numpy()
        if not is_labelled.any():
            raise ValueError(f"{path} holds no label yet. Fill in its column {target!r}.")
        rows = _drop_bookkeeping_columns(part.cells, target)[is_labelled]
        try:
            positions = index.find_rows(_get_keys(part)[is_labelled].tolist(), rows)
            labels = _merge_labels(labels, added[is_labelled].set_axis(positions), classes or ())
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
    return labels, notes


def _merge_labels(labels: pd.Series, added: pd.Series, classes: Sequence[Any]) -> pd.Series:
    """`added` is indexed by row position. A marker such as `?` yields to a row's other label."""
    candidates = pd.concat([labels.iloc[added.index].set_axis(added.index), added]).dropna()
    if candidates.dtype.kind == "f":
        identities = candidates
    else:
        values = candidates.unique().tolist()
        markers = {value for value in values if fold(value) in {*NO_ANSWER, "-1"}}
        is_marker = candidates.isin(markers - counterparts(markers, classes).keys())
        candidates = candidates[~is_marker | is_marker.groupby(level=0).transform("all")]
        case_sensitive = codes_by_case(values)
        identities = candidates.map(lambda v: tidy(v) if v in case_sensitive else spelling(v))
    for position in identities.index[identities.groupby(level=0).transform("nunique") > 1]:
        first, second = as_text(candidates[position]).unique()[:2]
        raise ValueError(f"row {position + 1:,} has two labels, {first!r} and {second!r}.")
    merged, candidates = labels.copy(), candidates.groupby(level=0).last()
    merged.iloc[candidates.index] = candidates.to_numpy()
    return merged


def _read_file(path: Path, target: str, options: Options) -> Part:
    """All columns of a labels file, with `KEY` and `target` under those names."""

    def read_with(options: Options) -> Part:
        return read_table(path, options, Reading([KEY], only=True), (), [KEY], all_columns=True)

    # `options` may describe only the tables, while this file is still as `write_rows` wrote it.
    try:
        part = read_with(Options(decimal=options.decimal))
    except ValueError:
        part = read_with(replace(options, header=True))
    if KEY not in part.cells:
        raise ValueError(
            f"{path} has no column {KEY!r}, as the files that `reform choose` writes do. Put other "
            f"labels in the table's own column {target!r}."
        )
    if target not in (names := respelt(list(part.cells), [target])):
        raise ValueError(f"{path}: {unknown('column', target, names)}")
    # The decimal points in the other columns are those of `write_rows`, not the annotator's.
    reading = part.number_reading
    if reading.continental:
        reading = replace(reading, proven_marks=reading.proven_marks - {"."})
    return replace(part, cells=part.cells.set_axis(names, axis=1), number_reading=reading)


def _get_keys(part: Part) -> Array:
    return np.array(as_text(part.cells[KEY]).fillna("").str.strip().str.lower())


def _drop_bookkeeping_columns(cells: pd.DataFrame, target: str) -> pd.DataFrame:
    """`cells` without the key, the labels, and the columns that were not read."""
    mask = [name not in (KEY, target) and kind != UNREAD for name, kind in cells.dtypes.items()]
    return cells.loc[:, mask]
