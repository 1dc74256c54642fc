"""The kind of target that a fitted model has, and the names of its classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from reform.errors import listing
from reform.former.adapters.base import ModelDescription, expand_probabilities
from reform.linalg.matrix import Array
from reform.tables.labels import split_labels
from reform.tables.spelling import counterparts
from reform.tables.target import MOST_PLAIN_CLASSES

_TARGETS = {"classes": "classes", "number": "a number"}


def infer_kind(model: ModelDescription, output: Array) -> ModelDescription:
    """A model that states no kind of target may show one in what it predicts."""
    if output.ndim == 2:
        if output.dtype.kind == "f" and np.allclose(output.sum(axis=1), 1, atol=1e-3):
            return replace(model, kind="classes", link=expand_probabilities)
        return replace(model, kind="number")
    few = len(pd.unique(output)) <= MOST_PLAIN_CLASSES
    if output.dtype.kind not in "iuf" or (few and output.dtype.kind != "f"):
        return replace(model, kind="classes")
    if output.min() >= 0 and output.max() <= 1:
        reason = "it does not say, and predicts values from 0 to 1, which may be probabilities"
        return replace(model, link=expand_probabilities, reason=reason)
    if few or not (output % 1).any():
        return replace(model, reason="it does not say, and its predictions could be either")
    return replace(model, kind="number", reason="it predicts many different fractions")


def resolve_kind(model: ModelDescription, asked: str | None, y: Any, rows: int) -> str:
    """What was `asked`, or what the model states, unless the labels `y` put that in doubt."""
    if asked:
        if model.kind in (None, asked) or (asked == "classes" and model.link):
            return asked
        because = f": {model.reason}" if model.reason else ""
        raise ValueError(
            f"The model predicts {_TARGETS[model.kind or asked]}, not {_TARGETS[asked]}{because}."
        )
    if model.kind == "classes" or (model.kind == "number" and not model.link):
        return model.kind
    values = pd.Series(pd.unique(split_labels(y, rows)[1])).infer_objects()
    numbers = values.dtype.kind in "iuf"
    if model.kind and (values.empty or (numbers and not values.isin([0, 1]).all())):
        return model.kind
    if numbers and len(values) > MOST_PLAIN_CLASSES and (values % 1).any() and model.link:
        return "number"
    raise ValueError(
        f"Cannot tell whether the model predicts classes or a number: {model.reason}. Say which "
        "with kind='classes' or kind='number'."
    )


def name_classes(
    codes: list[Any], names: Sequence[Any] | Mapping[Any, Any] | None, y: Any
) -> tuple[list[Any], Any]:
    """The classes and the labels, under the user's `names` for the model's own."""
    labels = (
        []
        if y is None
        else pd.Series(np.ravel(np.array(y, dtype=object))).dropna().unique().tolist()
    )
    are_codes = all(isinstance(code, Number) for code in codes)
    if names is None:
        declared = str(getattr(y, "dtype", "")) == "category" and counterparts(
            y.dtype.categories, codes
        )
        if are_codes and len(labels) > 1 and not declared and not counterparts(labels, codes):
            raise ValueError(
                f"The model's classes are {listing(codes)}, and the labels {listing(labels)}. "
                "Name the model's classes with classes=[...], in that order."
            )
        return codes, y
    if not isinstance(names, Mapping):
        if isinstance(names, set | frozenset) or len(names) != len(codes):
            raise ValueError(f"`classes` must list a name for each of {listing(codes)}, in order.")
        if not are_codes and list(names) != codes:
            raise ValueError(
                f"The model names its classes {listing(codes)}. Rename them with a dict."
            )
        names = dict(zip(codes, names, strict=True))
    if absent := [code for code in codes if code not in names]:
        raise ValueError(f"`classes` has no name for the model's {listing(absent)}.")
    classes = [names[c].item() if isinstance(names[c], np.generic) else names[c] for c in codes]
    if len(set(classes)) < len(classes) or pd.isna(classes).any():
        raise ValueError(
            f"`classes` must give each class a name of its own, got {listing(classes)}."
        )
    if labels and set(labels) <= set(codes) and not set(labels) <= set(classes):
        y = [names.get(label) for label in np.ravel(np.array(y, dtype=object))]
    return classes, y
