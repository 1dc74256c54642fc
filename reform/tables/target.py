"""What is predicted. Labels are of any type, with a missing value for a row that has none."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reform.errors import listing, unknown
from reform.linalg.matrix import Array, mean_before_scaling, softmax
from reform.tables.table import find

MAX_CLASSES = 500
_LEAST_PROBABILITY = 0.002
KINDS = ("classes", "number")
MOST_PLAIN_CLASSES = 20


@dataclass(frozen=True)
class Classes:
    """A target of classes. Models give a score for each of `names`, in that order."""

    names: list[Any]

    def __len__(self) -> int:
        return len(self.names)

    @property
    def array(self) -> Array:
        """The names as an array that changes none of them."""
        kinds = set(map(type, self.names))
        if kinds == {int, float} or (len(kinds) == 1 and not kinds & {tuple}):
            return np.array(self.names)
        return np.fromiter(self.names, dtype=object)

    def encode(self, codes: Array) -> Array:
        """Labels as what `link` should give: (rows, classes)."""
        return np.eye(len(self), dtype=np.float32)[codes]

    def link(self, scores: Array) -> Array:
        """Scores as probabilities."""
        return softmax(scores)

    def unlink(self, probabilities: Array) -> Array:
        """Scores that give these probabilities, or nearly so where one is 0."""
        return np.log(probabilities + _LEAST_PROBABILITY / probabilities.shape[-1])

    def normalised(self, scores: Array) -> Array:
        """Scores without the constant that each row is free to add."""
        return np.log(softmax(scores))

    def decode(self, probabilities: Array) -> Array:
        return self.array[probabilities.argmax(axis=1)]

    def losses(self, scores: Array, targets: Array) -> Array:
        """Each row's log loss. `targets` holds a row's share of each class."""
        return self.prediction_losses(self.link(scores), targets)

    def prediction_losses(self, probabilities: Array, targets: Array) -> Array:
        """The same, from what `link` gave."""
        return -np.einsum("ij,ij->i", targets, np.log(probabilities))

    def curvature(self, probabilities: Array) -> Array:
        """Of the loss, along each score. Moving all scores at once doubles it, at most."""
        return probabilities * (1 - probabilities) * (len(self) / max(len(self) - 1, 1))

    def intercept_for(self, scores: Array, shares: Array) -> Array:
        """What to add to the rows' scores, so that their mean probabilities are `shares`."""
        probabilities, factors = softmax(scores), shares
        for _ in range(12):
            factors = shares / mean_before_scaling(probabilities, factors)
        return np.log(factors)


@dataclass(frozen=True)
class Number:
    """A numeric target, with its usual `centre` and `spread`. It answers what `Classes` does.

    It is scaled like two equally common classes: its encoded values have a standard deviation of
    1/2, and change 1/4 as fast as its scores. So the same penalties and rates serve both kinds.
    One that is `non_negative` has never been below 0, so no prediction is.
    """

    centre: float
    spread: float
    non_negative: bool = False

    @classmethod
    def of(cls, values: Array) -> Number:
        return cls(float(values.mean()), float(values.std()) or 1.0, bool(values.min() >= 0))

    def __len__(self) -> int:
        return 1

    @property
    def names(self) -> list[Any]:
        return []

    def encode(self, values: Array) -> Array:
        return ((values - self.centre) / (2 * self.spread))[:, None]

    def link(self, scores: Array) -> Array:
        return scores / 4

    def unlink(self, targets: Array) -> Array:
        return 4 * targets

    def normalised(self, scores: Array) -> Array:
        return scores

    def decode(self, targets: Array) -> Array:
        return self.bounded(self.centre + 2 * self.spread * targets[:, 0])

    def bounded(self, values: Array) -> Array:
        return np.maximum(values, 0) if self.non_negative else values

    def losses(self, scores: Array, targets: Array) -> Array:
        return self.prediction_losses(self.link(scores), targets)

    def prediction_losses(self, expected: Array, targets: Array) -> Array:
        return 2 * (targets - expected)[:, 0] ** 2

    def curvature(self, targets: Array) -> Array:
        return np.full_like(targets, 1 / 4)

    def intercept_for(self, scores: Array, mean: Array) -> Array:
        return self.unlink(mean) - scores.mean(axis=0)


type Target = Classes | Number


def as_numbers(labels: Array) -> Array:
    """The labels of a numeric target, which must be finite."""
    try:
        values = np.asarray(labels.astype(complex) if labels.dtype.kind == "O" else labels)
        if values.dtype.kind not in "biufc" or np.iscomplex(values).any():
            raise TypeError
    except TypeError, ValueError:
        raise ValueError(
            f"Unknown label type: a numeric target must hold numbers, got {listing(labels, 3)}."
        ) from None
    if not np.isfinite(values := values.real.astype(np.float64)).all():
        raise ValueError("Input y contains infinity.")
    return values


def kind_of(labels: Array, asked: str | None = None) -> str:
    """`classes` or `number`: what was `asked`, or else what the labels leave no doubt about."""
    if asked not in (None, *KINDS):
        raise unknown("kind", asked, KINDS)
    values = pd.Series(pd.unique(labels)).infer_objects()
    numeric = values.dtype.kind in "iuf"
    if asked == "number" and not numeric:
        raise ValueError(f"A numeric target must hold numbers, got {listing(values, 3)}.")
    if asked or not numeric or len(values) <= MOST_PLAIN_CLASSES:
        return asked or "classes"
    if (values % 1).any():
        return "number"
    if values.min() in (0, 1) and values.max() - values.min() + 1 == len(values):
        return "classes"
    raise ValueError(
        f"The target has {len(values):,} different whole numbers, which may be classes or "
        "measurements. Say which with `kind`: 'classes' or 'number'."
    )


def encode_labels(
    labels: Array,
    known: list[Any] | None = None,
    continuous: bool = False,
    sort_keys: Mapping[Any, Any] | None = None,
) -> tuple[list[Any], Array]:
    """The sorted classes of `known` and `labels` together, and each label's position in them.

    Labels that look `continuous` are refused, unless that is allowed. A class in `sort_keys` is
    sorted by its value there.
    """
    codes, found = pd.factorize(labels)
    values = [value.item() if isinstance(value, np.generic) else value for value in found]
    fractional = any(isinstance(value, float) and not value.is_integer() for value in values)
    if fractional and not continuous and len(values) > max(10, len(labels) / 2):
        raise ValueError("Unknown label type: continuous. Expected classes, not measurements.")
    # Gaps turn a column of whole numbers into floats. The former classes' type is the true one.
    if known and not fractional and all(type(value) is int for value in known):
        values = [int(value) if isinstance(value, float) else value for value in values]
    classes = list(dict.fromkeys([*(known or []), *values]))
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"{len(classes):,} classes are over the limit of {MAX_CLASSES}. Is this the target?"
        )
    keys = {value: (sort_keys or {}).get(value, value) for value in classes}
    classes.sort(key=lambda value: (isinstance(keys[value], str), keys[value]))
    return classes, find(values, classes)[codes]
