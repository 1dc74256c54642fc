"""The fit that `reform adapt` and `reform choose` both start with."""

from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

import reform
from reform.cli import export, reporting
from reform.cli.inputs import LabelledTables, open_former
from reform.cli.labelling import add_labels, read_labels
from reform.cli.main import METHODS
from reform.cli.row_keys import KEY
from reform.current.changes import Changes
from reform.current.task import as_formers, former_classes
from reform.current.training import Training
from reform.errors import unknown
from reform.former.model import MAX_MOMENT_COLUMNS, FormerModel
from reform.io.reading import Part, read_named_rows
from reform.io.similar import with_similar_labels
from reform.io.writing import as_text
from reform.matching.report import line_up
from reform.tables.columns import Columns, choose_columns, reading_for
from reform.tables.reading import Reading, respelt
from reform.tables.spelling import counterparts
from reform.tables.table import Table


@dataclass(frozen=True)
class _Old:
    """A former model, or an old table with its labels, to make one from."""

    columns: Columns
    kind: str
    model: FormerModel | None = None
    labelled: tuple[Table, pd.Series] | None = None

    @property
    def classes(self) -> list[Any]:
        if self.model:
            return self.model.classes
        assert self.labelled
        return self.labelled[1].dropna().unique().tolist()


def fit_from(arguments: Namespace) -> tuple[Any, Training, pd.DataFrame, list[str]]:
    """The estimator, its rows, the new table's cells as the file has them, and lines to print."""
    tables = LabelledTables(arguments)
    olds = [_old(path, arguments, tables) for path in arguments.models]
    rename, recode = _changes(arguments)
    classes = recode.pop(arguments.target, {})
    if arguments.kind not in (None, kind := olds[0].kind):
        raise ValueError(
            f"The former model's target is of the kind {kind!r}, not {arguments.kind!r}."
        )
    reading = reading_for([old.columns for old in olds], rename, recode)
    allow_infinity = all(old.model.accepts_infinity for old in olds if old.model)
    reading = replace(reading, allow_infinity=allow_infinity)
    old_classes = None if kind == "number" else [name for old in olds for name in old.classes]
    part, y, groups = _current(arguments, tables, reading, old_classes)
    table = part.table
    tables.check_roles(table.names)
    formers = as_formers([_with_classes(_model(old, table, rename), classes) for old in olds])
    lines = tables.notes
    for path, old, former in zip(arguments.models, olds, formers, strict=True):
        if old.labelled:
            summary = export.summary(former, len(old.labelled[0]))
            lines += [f"From {path}:", *(f"  {line}" for line in summary)]
    if arguments.similar_labels == "distinct" and (known := former_classes(formers)):
        y = with_similar_labels(y, "distinct", known)
    changes = Changes.of(formers, table, rename, recode)
    lineups = [line_up(former, table, changes) for former in changes.formers]
    files = {"embeddings": arguments.embeddings, "cost": arguments.cost}
    options: dict[str, Any] = {name: read_named_rows(path) for name, path in files.items() if path}
    method = getattr(reform, METHODS[arguments.method])
    if arguments.picked and method is not reform.Anchor:
        raise ValueError("--picked is for --method anchor only.")
    options |= {"picked": arguments.picked} if arguments.picked else {}
    if kind == "number" and method is reform.Anchor:
        lines += [f"--{name} is not used, as the target is a number." for name in options]
        method, options = reform.AnchorRegressor, {}
    model = method(formers, rename=rename, recode=recode, n_jobs=-1, **options)
    try:
        training = model.fit_problem(table, y, groups=groups)
    except ValueError as error:
        flags = [reporting.flags(each) for lineup in lineups for each in lineup.suggestions]
        raise ValueError(
            f"{error} Suggested: {' '.join(flags)}" if flags else str(error)
        ) from error
    for path, lineup in zip(arguments.models, lineups, strict=True):
        lines += [f"Beside {path}:"] * (len(lineups) > 1) + reporting.columns(lineup)
    problem = training.problem
    lines.append(f"Labelled rows: {len(problem.labelled):,} of {len(table):,}")
    if kind == "classes":
        markers = set(y.drop(index=y.index[problem.labelled]).dropna())
        before = set(former_classes(problem.task.formers))
        lines += reporting.classes(before, set(problem.y), markers)
    return model, training, part.cells, lines


def _current(
    arguments: Namespace, tables: LabelledTables, reading: Reading, classes: list[Any] | None
) -> tuple[Part, pd.Series, pd.Series | None]:
    """The new table, its labels and its groups. `classes` are the former ones, or None."""
    target, group = arguments.target, arguments.group
    # A group's name is no evidence, unless a former model took it for some.
    apart = [group] if group and respelt([group], reading.names)[0] not in reading.names else []
    if arguments.command == "choose" or arguments.labels:
        # Labelling starts from a table with no labels. Ignored columns are part of a row's key.
        part = tables.part(arguments.table, reading, apart, [target, KEY, *arguments.ignore])
        if target not in part.cells and not arguments.labels:
            tables.notes.append(f"{arguments.table} has no column {target!r}, so no labels yet.")
    else:
        part = tables.part(arguments.table, reading, [target, *apart])
    y = read_labels(arguments.table, part, target, "number" if classes is None else "classes")[0]
    y, notes = add_labels(y, part.cells, arguments.labels, tables.options, target, classes)
    tables.notes += notes
    if classes is not None:
        y = with_similar_labels(y, arguments.similar_labels)
    if not group:
        return part, y, None
    if (name := respelt([group], list(part.cells))[0]) not in part.cells:
        raise unknown("column", group, part.cells)
    return part, y, as_text(part.cells[name]).str.strip().replace("", None)


def _old(path: Path, arguments: Namespace, tables: LabelledTables) -> _Old:
    if model := open_former(path, arguments):
        return _Old(model.input_columns, "number" if model.number else "classes", model)
    target = arguments.former_target or arguments.target
    X, y, kind = tables.read(path, target, Reading(), arguments.kind)
    return _Old(choose_columns(X), kind, labelled=(X, y))


def _model(old: _Old, current: Table, rename: dict[str, str]) -> FormerModel:
    """With both tables at hand, the trees can be grown on just the columns that survive."""
    if old.model:
        return old.model
    assert old.labelled
    present = set(current.names) - current.others.keys()
    columns = old.columns.only(n for n in old.columns.names if rename.get(n, n) in present)
    shared = columns.names if 0 < len(columns.encoded) <= MAX_MOMENT_COLUMNS else None
    return FormerModel.from_data(*old.labelled, shared=shared, kind=old.kind)


def _with_classes(former: FormerModel, names: dict[str, str]) -> FormerModel:
    """Under the names that `--recode` gave them."""
    found = counterparts(names, former.classes)
    for name in names.keys() - found.keys():
        raise unknown("former class", name, map(str, former.classes))
    now = {was: names[name] for name, was in found.items()}
    if len({now.get(name, name) for name in former.classes}) < len(former.classes):
        raise ValueError("--recode gives two former classes one name.")
    return replace(former, classes=[now.get(c, str(c)) for c in former.classes]) if now else former


def _changes(arguments: Namespace) -> tuple[dict[str, str], dict[str, dict[str, str]]]:
    recode: dict[str, dict[str, str]] = {}
    for column, was, now in arguments.recode:
        recode.setdefault(respelt([column], [arguments.target])[0], {})[was] = now
    if len(rename := dict(arguments.rename)) < len(set(map(tuple, arguments.rename))):
        raise ValueError("--rename gives one former column two names.")
    return rename, recode
