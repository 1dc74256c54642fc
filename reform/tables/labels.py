"""Which rows have a label, and which labels are one class. Python and the commands share this."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from reform.errors import listing
from reform.linalg.matrix import Array
from reform.tables.spelling import (
    NO_ANSWER,
    NO_VALUE,
    codes_by_case,
    counterparts,
    markers,
    spelling,
    tidy,
)
from reform.tables.target import MAX_CLASSES


def split_labels(y: Any, rows: int, known: Sequence[Any] = ()) -> tuple[Array, Array]:
    """The positions of the labelled rows, and their labels, each class in one spelling.

    `known` are the former classes. A categorical y is taken as it is.
    """
    if y is None:
        return np.empty(0, dtype=np.intp), np.empty(0, dtype=object)
    declared = y.dtype.categories.tolist() if str(getattr(y, "dtype", "")) == "category" else None
    # NumPy would turn a list's NaN into the text "nan" beside other text.
    labels = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
        labels = labels[:, 0]
    if labels.shape != (rows,):
        raise ValueError(f"Expected one label for each of {rows} rows, got shape {labels.shape}.")
    codes, found = pd.factorize(labels)
    values = found.tolist()
    gaps = {value for value in values if isinstance(value, str) and not value.strip()}
    if declared is None:
        gaps |= _no_labels([v for v in values if v not in gaps], known, gaps or (codes < 0).any())
    labelled = np.flatnonzero(np.array([value not in gaps for value in values] + [False])[codes])
    values, labels = [value for value in values if value not in gaps], labels[labelled]
    if known and values and not counterparts([*values, *(declared or [])], known):
        in_codes = list(known) == list(range(len(known)))
        raise ValueError(
            f"None of the labels {listing(values)} is one of the former classes {listing(known)}. "
            "If they are those under new names, map them (--recode TARGET FORMER CURRENT). If "
            "they are new, say so with --similar-labels distinct, or a categorical y of both."
            + " If the former model was trained on codes, name its classes in that order with "
            "classes= (--classes)." * in_codes
        )
    if declared is None and labels.dtype.kind in "OU" and len(values) <= 4 * MAX_CLASSES:
        labels = _in_one_spelling(labels, known)
    return labelled, labels


def check_index_order(X: Any, **arguments: Any) -> None:
    """Raise ValueError if X and one of `arguments` have the same pandas index in another order.

    Rows are paired by position, and the index then says otherwise.
    """
    for name, values in arguments.items():
        if not isinstance(X, pd.DataFrame) or not isinstance(values, pd.Series | pd.DataFrame):
            continue
        index = values.index
        if len(index) == len(X) and not index.equals(X.index) and set(index) == set(X.index):
            raise ValueError(
                f"X and {name} have the same index in different orders. Pass {name}.loc[X.index] "
                f"to pair their rows by index, or {name}.to_numpy() to pair them by position."
            )


def _no_labels(values: list[Any], known: Sequence[Any], has_gaps: Any) -> set[Any]:
    """The markers for no label among `values`. None of them is a former class."""
    new = [value for value in values if value not in known] if known else values
    if known:
        found = markers([*new, *known], NO_ANSWER)
    else:
        # If empty cells or another marker already mean "no label", `NA` is a class.
        found = set() if has_gaps or len(markers(new, NO_ANSWER)) > 1 else markers(new, NO_VALUE)
    others = [value for value in values if value not in (-1, "-1", *found)]
    for value in {-1, "-1"}.intersection(new):
        in_text = value == -1 and others and all(isinstance(other, str) for other in others)
        if in_text or known:
            found.add(value)
    found -= counterparts(found, known).keys()
    if {-1, "-1"} & found and len(others) == 1 and sorted(map(spelling, known)) == ["0", "1"]:
        raise ValueError(
            f"The labels are -1 and {others[0]}, and the former classes 0 and 1. Leave a row's "
            "label empty if it has none, or map -1 to the class that it stands for."
        )
    return found


def _in_one_spelling(labels: Array, known: Sequence[Any]) -> Array:
    """The most frequent spelling of each class stands for all."""
    values = pd.Series(labels, dtype=object).value_counts().index.tolist()
    apart, former = codes_by_case(values), counterparts(values, known)
    usual: dict[Any, Any] = {}
    same = {}
    for value in values:
        own = tidy(value) if value in apart else tidy(former.get(value, spelling(value)))
        same[value] = usual.setdefault(own, value)
    if len(usual) == len(values):
        return labels
    return np.fromiter(map(same.get, labels), dtype=object)


def respelt_classes(former: Sequence[Any], labels: Sequence[Any]) -> list[Any]:
    """The former classes as the current `labels` spell them, and of their type."""
    new = [label for label in labels if label not in former]
    renamed = {was: now for now, was in counterparts(new, former).items() if was not in labels}
    if not renamed:
        return list(former)
    return [renamed.get(name, _like(name, list(renamed.values()))) for name in former]


def _like(name: Any, labels: list[Any]) -> Any:
    if all(isinstance(label, str) for label in labels):
        return name if isinstance(name, str) else tidy(name)
    if isinstance(name, str) and all(isinstance(label, Number) for label in labels):
        with suppress(ValueError):
            return type(labels[0])(float(spelling(name)))
    return name
