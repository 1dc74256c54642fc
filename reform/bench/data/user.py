"""The user's own datasets: one table, or a real former/current pair of tables."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reform.bench.data.catalog import Source
from reform.bench.data.dataset import Dataset, canonical, pair
from reform.bench.data.declared import key_columns
from reform.bench.data.sides import Sides, arrange, chosen_as_former, iso_dates, key_values, text_of
from reform.bench.data.translation import translated
from reform.errors import listing, unknown
from reform.io.options import Options
from reform.io.reading import read_named_rows, read_table, read_target
from reform.io.similar import with_similar_labels
from reform.linalg.matrix import Array
from reform.tables.columns import Columns, choose_columns, reading_for
from reform.tables.labels import respelt_classes, split_labels
from reform.tables.reading import Reading


@dataclass(frozen=True)
class _Labelled:
    """The labelled rows of the `columns` in use, and of those that are `raw_only`.

    `keys` has a column for each key that decides how rows are split. `cast` are the columns whose
    role the user chose.
    """

    X: pd.DataFrame
    y: pd.Series
    keys: pd.DataFrame
    kind: str
    columns: Columns
    raw_only: list[str]
    cast: frozenset[str]
    notes: list[str]


def user(source: Source, paths: list[Path]) -> Dataset:
    files = source.paths
    dataset = _one_table(source) if "file" in files else _two_tables(source)
    if "embeddings" not in files:
        return dataset
    return replace(dataset, embeddings=read_named_rows(Path(files["embeddings"])))


def _one_table(source: Source) -> Dataset:
    table, is_former = _read(source, "file"), None
    _check_roles(source, table.cast)
    if rule := source.options.get("split_by"):
        values = table.keys["split_by"].rename(str(rule["column"]))
        is_former = chosen_as_former(values, rule["former"])
    sides = arrange(table.keys, is_former)
    note = _note(table.notes, sides)
    if is_former is None or not source.is_pair:
        return replace(_dataset(table, sides.kept, sides.of(sides.kept)), note=note)
    old, new = sides.kept & is_former, sides.kept & ~is_former
    # A column that is empty on one side is a lost or a new one.
    before, now = (replace(table, X=table.X.loc[:, table.X[x].notna().any()]) for x in (old, new))
    return replace(pair(_dataset(before, old, {}), _dataset(now, new, sides.of(new))), note=note)


def _two_tables(source: Source) -> Dataset:
    old = _read(source, "former")
    new = _read(source, "current", old)
    _check_roles(source, old.cast | new.cast)
    rename, recode = source.options.get("rename", {}), source.options.get("recode", {})
    named = key_columns(source.options).values()
    rename = {was: now for was, now in rename.items() if str(now) not in named}
    raw_only = [str(rename.get(name, name)) for name in old.raw_only]
    old = replace(old, X=translated(old.X, new.X, rename, recode), raw_only=raw_only)
    if old.kind == "classes":
        before, now = old.y.unique().tolist(), new.y.unique().tolist()
        spelt = dict(zip(before, respelt_classes(before, now), strict=True))
        old = replace(old, y=old.y.map(spelt))
    is_former = np.repeat([True, False], [len(old.y), len(new.y)])
    sides = arrange(pd.concat([old.keys, new.keys], ignore_index=True), is_former)
    former = _dataset(old, sides.kept[is_former], {})
    current = _dataset(new, sides.kept[~is_former], sides.of(sides.kept & ~is_former))
    return replace(pair(former, current), note=_note(old.notes + new.notes, sides))


def _dataset(table: _Labelled, rows: Array, sides: dict[str, Array]) -> Dataset:
    dataset = canonical(table.X[rows], table.y[rows], table.kind, **sides)
    raw = dataset.X.columns.intersection(table.raw_only)
    return replace(dataset, X=dataset.X.drop(columns=raw), raw_only=dataset.X[raw])


def _note(notes: list[str], sides: Sides) -> str | None:
    if lost := np.count_nonzero(~sides.kept):
        notes = [*notes, f"{lost:,} rows are left out to keep the sides apart in time or group."]
    return " ".join(dict.fromkeys(notes)) or None


def _read(source: Source, which: str, old: _Labelled | None = None) -> _Labelled:
    options, target = source.options, str(source.options["target"])
    rename, recode = options.get("rename", {}), options.get("recode", {})
    how = Options(**{f.name: options[f.name] for f in fields(Options) if f.name in options})
    reading = reading_for([old.columns], rename, recode) if old else Reading()
    named = _key_columns(source, which)
    # A role makes the reader keep a column under the user's spelling, without demanding it.
    roles = _roles(source) | dict.fromkeys(named.values(), "category")
    part = read_table(Path(source.paths[which]), how, reading.with_roles(roles), [target])
    table, known = part.table, old.y.unique().tolist() if old and old.kind == "classes" else []
    kind = old.kind if old else options.get("kind")
    y, kind = read_target(part.cells[target], kind, part.number_reading)
    if kind == "classes":
        y = with_similar_labels(y, options.get("similar_labels"), known)
    rows, labels = split_labels(y, len(table), known)
    keys = pd.DataFrame(index=range(len(rows)))
    for key, name in named.items():
        if name in part.cells:
            keys[key] = key_values(key, part.cells[name].iloc[rows], how.decimal).to_numpy()
        elif which != "former":
            raise unknown(f"column in `{key}`:", name, part.cells.columns)
    # Decided once, for the whole file: a sample of its rows can hide an identifier.
    columns = choose_columns(table, former=old.columns.renamed(rename) if old else None)
    # No preparation uses a date, but a method that asks for raw columns may.
    raw_only = [name for name, why in columns.ignored.items() if why == "a date"]
    values: dict[str, Any] = dict(zip(table.numeric, table.numbers.T, strict=True))
    values |= {name: text_of(part.cells[name]) for name in columns.categories}
    values |= {name: _dates(part.cells[name]) for name in raw_only if name not in values}
    used = {*columns.names, *raw_only}.difference(named.values())
    X = pd.DataFrame({name: values[name] for name in table.names if name in used}).iloc[rows]
    dropped = [f"{name!r} ({why})" for name, why in columns.ignored.items() if why != "ignored"]
    dropped += [f"{len(table) - len(rows):,} rows with no label"] * (len(rows) < len(table))
    notes = [f"Left out: {', '.join(dropped)}."] * bool(dropped) + part.notes
    return _Labelled(X, pd.Series(labels), keys, kind, columns, raw_only, table.cast, notes)


def _dates(cells: pd.Series) -> pd.Series:
    """As dates if all have the ISO form, and otherwise as the file's text."""
    dates = iso_dates(text := text_of(cells))
    return dates if dates.count() == text.count() else text


def _key_columns(source: Source, which: str) -> dict[str, str]:
    """Under the names that they have in that file."""
    named = key_columns(source.options)
    for key, name in named.items():
        if name == str(source.options["target"]):
            raise ValueError(f"`{key}` names the target, {name!r}. Choose another column.")
    if which != "former":
        return named
    earlier = {str(now): str(was) for was, now in source.options.get("rename", {}).items()}
    return {key: earlier.get(name, name) for key, name in named.items()}


def _roles(source: Source) -> dict[str, str]:
    ignored = dict.fromkeys(source.options.get("ignore", []), "ignore")
    return source.options.get("roles", {}) | ignored


def _check_roles(source: Source, found: frozenset[str]) -> None:
    if absent := [name for name in _roles(source) if name not in found]:
        raise ValueError(f"`ignore` or `roles` names no column of its files: {listing(absent)}.")
