"""The former table without its rare classes, categories and values, which could identify a row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reform.errors import listing
from reform.former.estimators import drawn_classes
from reform.linalg.matrix import Array
from reform.tables.columns import Columns, choose_columns
from reform.tables.guard import SUPPORT, TAIL_SIZE, guarded, guarded_target
from reform.tables.labels import respelt_classes, split_labels
from reform.tables.table import Table, find
from reform.tables.target import (
    Classes,
    Number,
    Target,
    as_numbers,
    encode_labels,
    kind_of,
)
from reform.tables.thinning import thinned_former

_BANDS = 4
_LABEL_SHARE = 0.7


@dataclass(frozen=True)
class Supported:
    """`targets` is (rows, outputs). `strata` are the rows' classes, or bands of a number."""

    table: Table
    columns: Columns
    target: Target
    targets: Array
    strata: Array
    left_out: list[str]


def from_labels(table: Table, y: Any, kind: str | None) -> Supported:
    rows, labels = split_labels(y, len(table))
    table, kept = thinned_former(_taken(table, rows), labels)
    if kind_of(labels, kind) == "number":
        return _of_numbers(table, as_numbers(labels[kept]))
    classes, codes = encode_labels(labels[kept], continuous=kind == "classes")
    return _of_classes(table, classes, codes, None)


def from_opinions(table: Table, names: list[Any] | None, answers: Array, y: Any) -> Supported:
    """From a model's probabilities of the classes `names` or, if that is None, its numbers.

    A label in y outweighs the prediction, which keeps a share for what earlier tasks taught.
    """
    if names and answers.shape[1] != len(names):
        raise ValueError(f"The model gave answers of shape {answers.shape} for {len(table)} rows.")
    rows, labels = split_labels(y, len(table), names or ())
    likeliest = answers if names is None else answers.argmax(axis=1)
    table, kept = thinned_former(table, likeliest, len(names or ()))
    answers, taught = answers[kept], np.isin(rows, kept)
    rows, labels = np.searchsorted(kept, rows[taught]), labels[taught]
    if names is None:
        values = as_numbers(answers)
        values[rows] += _LABEL_SHARE * (as_numbers(labels) - values[rows])
        return _of_numbers(table, values)
    names = respelt_classes(names, pd.unique(labels).tolist())
    classes, codes = encode_labels(labels, names)
    probabilities = np.zeros((len(table), len(classes)))
    probabilities[:, find(names, classes)] = answers
    probabilities[rows] += _LABEL_SHARE * (Classes(classes).encode(codes) - probabilities[rows])
    strata = drawn_classes(probabilities)
    strata[rows] = codes
    return _of_classes(table, classes, strata, probabilities)


def _of_numbers(table: Table, values: Array) -> Supported:
    # A former model consists of stored statistics, so all of it comes from the guarded target.
    if len(values) < 2 * SUPPORT or not np.ptp(values := guarded_target(values)):
        raise ValueError(
            f"A numeric target needs {2 * SUPPORT} rows, of which {SUPPORT} differ from the rest, "
            f"or {TAIL_SIZE} also from each other."
        )
    bands = (
        np.argsort(np.argsort(values, kind="stable"))
        * min(_BANDS, len(values) // SUPPORT)
        // len(values)
    )
    target, (table, columns, dropped) = Number.of(values), _supported_columns(table)
    return Supported(
        table, columns, target, target.encode(values).astype(np.float32), bands, dropped
    )


def _of_classes(
    table: Table, classes: list[Any], codes: Array, probabilities: Array | None
) -> Supported:
    enough = np.bincount(codes, minlength=len(classes)) >= SUPPORT
    if len(classes) < 2:
        raise ValueError(f"A former model needs two classes or more, got {len(classes)}.")
    if not enough.any():
        raise ValueError(f"No class has {SUPPORT} rows. Is this column the target?")
    if enough.sum() < 2:
        raise ValueError(
            f"A former model needs two classes of {SUPPORT} rows, and only "
            f"{classes[enough.argmax()]!r} has as many."
        )
    rows = np.flatnonzero(enough[codes])
    strata = (np.cumsum(enough) - 1)[codes[rows]]
    if probabilities is None:
        targets = np.eye(enough.sum(), dtype=np.float32)[strata]
    else:
        targets = probabilities[rows][:, enough].astype(np.float32) + 1e-9
        targets /= targets.sum(axis=1, keepdims=True)
    table, columns, dropped = _supported_columns(_taken(table, rows))
    rare = [f"class {classes[i]!r}: under {SUPPORT} rows" for i in np.flatnonzero(~enough)]
    target = Classes([classes[i] for i in np.flatnonzero(enough)])
    return Supported(table, columns, target, targets, strata, rare + dropped)


def _taken(table: Table, rows: Array) -> Table:
    return table if len(rows) == len(table) else table.take(rows)


def _supported_columns(table: Table) -> tuple[Table, Columns, list[str]]:
    columns = choose_columns(table, SUPPORT)
    # The guard makes a copy, so the caller may change its own array before the summary is made.
    names = sorted(columns.numeric)
    table = guarded(replace(table, numeric=names, numbers=table.select(names)))
    varied = dict(zip(names, _varied(table.numbers).tolist(), strict=True))
    flat = {n: f"under {SUPPORT} rows differ from the rest" for n in names if not varied[n]}
    numeric = [name for name in columns.numeric if varied[name]]
    columns = replace(columns, numeric=numeric, ignored=columns.ignored | flat)
    if not columns.names:
        raise ValueError(f"No column is fit to learn from: {columns.ignored}.")
    left_out = [f"column {name!r}: {why}" for name, why in columns.ignored.items()]
    text = {}
    for name, kept in columns.known_categories.items():
        if rare := sorted(set(table.text[name].dropna().unique()) - set(kept)):
            left_out.append(f"rare categories of {name!r}: {listing(rare)}")
        text[name] = values = table.text[name].remove_categories(rare)
        if values.isna().sum() < SUPPORT:
            # So few rows without a category could be recovered from the other indicators.
            text[name] = values.fillna(values.value_counts().idxmax())
    names = sorted(numeric)
    return replace(table, numeric=names, numbers=table.select(names), text=text), columns, left_out


def _varied(numbers: Any) -> Array:
    """Whether each column holds two different values."""
    if sparse.issparse(numbers):
        return (numbers.nanmin(axis=0).toarray() < numbers.nanmax(axis=0).toarray()).ravel()
    return np.fmin.reduce(numbers) < np.fmax.reduce(numbers)
