"""Labels or former classes that are the codes 0, 1, 2 and so on, while the others are not.

`cross_val_predict`, voting and stacking replace the labels by codes, in the sorted order of the
classes, before they fit a clone. LightGBM and XGBoost require codes for training.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from reform.current.task import CurrentTask, former_classes
from reform.former.model import FormerModel
from reform.linalg.matrix import Array, times
from reform.tables.labels import respelt_classes
from reform.tables.spelling import spelling
from reform.tables.table import find
from reform.tables.target import encode_labels

# How often labels that say nothing of the classes' order may seem to contradict it.
_FALSE_ALARMS = 0.01


def could_be_codes(y: Any, known: Sequence[Any]) -> bool:
    """Whether y is as a `LabelEncoder` would give the `known` classes, and is not those classes."""
    if not (isinstance(y, np.ndarray) and y.dtype.kind == "i" and y.ndim == 1 and len(y)):
        return False
    codes = list(range(len(known)))
    return (
        y.min() >= 0
        and y.max() == len(known) - 1
        and set(respelt_classes(known, codes)) != {*codes}
    )


def in_codes(task: CurrentTask, rows: Array, codes: Array) -> CurrentTask | None:
    """The task with codes for its former classes, or None if the rows speak for another pairing."""
    from scipy.optimize import linear_sum_assignment
    from scipy.special import gammaln

    known = former_classes(task.formers)
    task = task.in_spelling_of(np.array(known, dtype=object))
    classes = encode_labels(np.empty(0), known)[0]
    X, scores = task.prepared("standard")[rows], np.zeros((len(rows), len(classes)))
    places = [find(former.classes, classes) for former in task.formers]
    for part, former, columns in zip(task.parts, task.formers, places, strict=True):
        if former.predictor:
            scores[:, columns] += former.predictor.scores(task.table.take(rows))
        else:
            scores[:, columns] += times(X, part.overlap.prior(former, X.shape[1]))
    predicted, confusion = scores.argmax(axis=1), np.zeros((len(classes), len(classes)))
    np.add.at(confusion, (codes, predicted), 1)
    right, best = predicted == codes, linear_sum_assignment(-confusion)[1][codes] == predicted
    # Hoeffding's bound on a sign test, for the best of all pairings.
    limit = 2 * (gammaln(len(classes) + 1) - np.log(_FALSE_ALARMS)) * (right != best).sum()
    # Former classes such as 1, 2 and 3 can also be the labels themselves.
    literal = find(range(len(classes)), classes)[codes] == predicted
    if (best.sum() - right.sum()) ** 2 > limit or literal.sum() > right.sum():
        return None
    return task.with_classes([columns.tolist() for columns in places])


def refuse_one_based_labels(formers: Sequence[FormerModel], y: Any, labels: Array) -> None:
    """Raise ValueError if `labels` count from 1 to k, and a former model's classes from 0.

    The other explanation is that k is a new class, and that class 0 has no label by chance.
    `y` is the user's argument. If it is categorical and lists 0, it states that explanation.
    """
    if not any(former.classes for former in formers):
        return
    declared = y.dtype.categories if str(getattr(y, "dtype", "")) == "category" else ()
    current = set(map(spelling, [*pd.unique(labels), *declared]))
    known = set(map(spelling, former_classes(formers)))
    for former in formers:
        names, count = list(map(spelling, former.classes)), len(former.classes)
        codes = list(map(str, range(count + 1)))
        if set(names) != set(codes[:-1]) or current - known != {codes[-1]} or "0" in current:
            continue
        share = former.counts[names.index("0")] / former.counts.sum()
        # A model without rows has no class shares, and its classes are codes by default.
        if former.predictor or (1 - share) ** len(labels) < _FALSE_ALARMS:
            raise ValueError(
                f"The labels go up to {count} and include no 0, but the former classes are 0 to "
                f"{count - 1}. If the former model was trained on `label - 1`, name its classes "
                f"1 to {count} with classes= (--classes or --recode). If {count} is a new class, "
                "say so with --similar-labels distinct, or a categorical y that lists all classes."
            )
