"""Call a user's fitted model on the former rows, and determine what its outputs mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reform.former.adapters.base import ModelDescription
from reform.former.adapters.registry import describe_model
from reform.former.selection import select_columns
from reform.former.targets import infer_kind, name_classes, resolve_kind
from reform.linalg.matrix import Array
from reform.tables.columns import reading_for
from reform.tables.inputs import as_table, names_in, two_dimensional
from reform.tables.labels import split_labels
from reform.tables.reading import Reading, respelt
from reform.tables.table import Table
from reform.tables.target import Classes, encode_labels


@dataclass(frozen=True)
class ModelOutputs:
    """A model's `outputs` for the rows of a `table`, which have the labels `y`.

    They are (rows, classes) probabilities of the `classes`, or numbers if that is None.
    `unused_columns` are the columns of X that the model does not read.
    """

    table: Table
    kind: str
    classes: list[Any] | None
    outputs: Array
    y: Any
    unused_columns: set[str]


def query_model(
    estimator: Any,
    X: Any,
    y: Any,
    feature_names: Sequence[Any] | None,
    roles: Mapping[Any, str] | None,
    kind: str | None,
    names: Sequence[Any] | Mapping[Any, Any] | None,
) -> ModelOutputs:
    """The arguments are those of `FormerModel.from_estimator`, with `names` for its `classes`."""
    if names is not None and kind == "number":
        raise ValueError("A number has no classes. Give kind='number' or `classes`, not both.")
    model, table, rows, unused_columns = _read_rows(estimator, X, feature_names, roles)
    output = np.asarray(model.predict(rows))
    output = output[:, 0] if output.shape[1:] == (1,) and not model.classes else output
    if output.ndim not in (1, 2) or len(output) != len(table):
        raise ValueError(f"The model gave outputs of shape {output.shape} for {len(table)} rows.")
    # A model may output NaN for a row with a missing value, as in statsmodels.
    if not (has_output := ~pd.isna(output).reshape(len(output), -1).any(axis=1)).all():
        if not has_output.any():
            raise ValueError("The model gave no output for any row of X.")
        split_labels(y, len(table))  # This checks y's length.
        table, output = table.take(np.flatnonzero(has_output)), output[has_output]
        y = None if y is None else pd.Series(y)[has_output]
    model = model if model.kind or model.reason else infer_kind(model, output)
    kind = resolve_kind(model, kind or (None if names is None else "classes"), y, len(table))
    if kind == "classes" and model.link:
        outputs = _normalize_probabilities(model.link(output.astype(np.float64)))
        classes = model.classes or list(range(outputs.shape[1]))
    elif output.ndim > 1:
        raise ValueError(
            f"The model predicts {output.shape[1]} targets, and a former model has one."
        )
    elif kind == "number":
        return ModelOutputs(table, kind, None, output, y, unused_columns)
    else:
        classes, codes = encode_labels(output, model.classes)
        outputs = Classes(classes).encode(codes)
    classes, y = name_classes(classes, names, y)
    return ModelOutputs(table, kind, classes, outputs, y, unused_columns)


def _read_rows(
    estimator: Any, X: Any, feature_names: Sequence[Any] | None, roles: Mapping[Any, str] | None
) -> tuple[ModelDescription, Table, Any, set[str]]:
    """The model, the table to learn from, the rows as the model takes them, and X's other names."""
    adapted = getattr(estimator, "model_", estimator)
    if hasattr(adapted, "recodings"):
        # An adapted model matches names itself, and its own table is read as it read that.
        recoded = [each.into for each in adapted.recodings]
        reading = reading_for([adapted.preparation.columns], recode=recoded).with_roles(roles)
        table = as_table(X, feature_names, replace(reading, allow_infinity=True))
        rows = X if feature_names is None else as_table(X, feature_names, adapted.reading)
        return describe_model(adapted, X), table.clip_infinities(), rows, set()
    X = two_dimensional(X)
    from_array = isinstance(X, np.ndarray)
    if feature_names is not None and not sparse.issparse(X):
        X = pd.DataFrame(X, copy=False).set_axis(names_in(X, feature_names), axis=1)
    model = describe_model(estimator, X)
    selection = select_columns(model.inputs, X, feature_names, from_array)
    roles = roles or {}
    columns = respelt(list(map(str, roles)), [*(selection.names or []), *selection.unused_columns])
    pairs = zip(columns, roles.values(), strict=True)
    roles = {name: role for name, role in pairs if name not in selection.unused_columns}
    roles = dict.fromkeys(selection.categorical, "category") | roles
    table = as_table(selection.X, selection.names, Reading(allow_infinity=True).with_roles(roles))
    return model, table.clip_infinities(), selection.rows, selection.unused_columns


def _normalize_probabilities(probabilities: Array) -> Array:
    if (
        not (np.isfinite(probabilities) & (probabilities >= 0)).all()
        or not probabilities.sum(axis=1).all()
    ):
        raise ValueError("The model's probabilities must be a row of numbers for each row of X.")
    return probabilities / probabilities.sum(axis=1, keepdims=True)


def drawn_classes(probabilities: Array) -> Array:
    """A class for each row, drawn so that one that is never the likeliest still has its share."""
    order = np.lexsort((probabilities.max(axis=1), probabilities.argmax(axis=1)))
    # Steps of the golden ratio cover 0 to 1 evenly along any stretch of similar rows.
    draws = np.empty(len(probabilities))
    draws[order] = (np.arange(1, len(probabilities) + 1) * 0.6180339887) % 1
    return (draws[:, None] > np.cumsum(probabilities, axis=1)[:, :-1]).sum(axis=1)
