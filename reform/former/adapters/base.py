"""A fitted model's inputs and outputs, described in the same terms for every library."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from reform.linalg.matrix import Array, softmax

MULTIPLE_TARGETS = "The model predicts several targets, and a former model has one."
USE_ROWS = "Pass some rows of the former table too: FormerModel.from_estimator(model, X_old)."


@dataclass(frozen=True)
class ModelInputs:
    """The columns that a model reads, by their indices in its own order.

    `names` is None if it has none. `default_names`, such as `x1`, count only if X has them too.
    `categories` has each categorical column's known values, which may be empty. With
    `accepts_codes`, an array may hold those values' indices instead. A model that `checks_names`
    may do without some of its columns, and raises its own error if not.
    """

    names: list[str] | None = None
    width: int | None = None
    default_names: bool = False
    numeric: Collection[int] = ()
    categories: Mapping[int, list[Any]] = field(default_factory=dict)
    accepts_codes: bool = False
    checks_names: bool = False


@dataclass(frozen=True)
class ModelDescription:
    """`predict` gives the model's output for rows that have its `inputs`.

    `kind` is `classes`, `number`, or None if unknown, and `reason` says why. `link` converts the
    output to (rows, classes) probabilities. A regressor has one if it can serve as a classifier,
    and a classifier has none if it outputs labels. `classes` of None means 0, 1 and so on.
    """

    predict: Callable[[Any], Any]
    inputs: ModelInputs
    kind: str | None
    link: Callable[[Array], Array] | None = None
    classes: list[Any] | None = None
    reason: str = ""


def create_refusal(subject: str, cause: str = "") -> ValueError:
    """The error for a model that cannot be imported without rows."""
    return ValueError(f"{subject} cannot be used alone{cause and ': '}{cause}. {USE_ROWS}")


def expand_probabilities(output: Array) -> Array:
    """A one-dimensional `output` is the probability of the second of two classes."""
    return np.column_stack([1 - output, output]) if output.ndim == 1 else output


def convert_log_odds(output: Array) -> Array:
    return softmax(np.column_stack([0 * output, output]) if output.ndim == 1 else output)


def get_base_names(model: Any, library: str) -> set[str]:
    """The names of the model's class and base classes that `library` defines."""
    bases = type(model).__mro__
    return {base.__name__ for base in bases if base.__module__.partition(".")[0] == library}


def get_classes(model: Any) -> list[Any] | None:
    """None for a regressor, even if it has an empty `classes_`."""
    classes = getattr(model, "classes_", None)
    if isinstance(classes, list) and any(isinstance(item, np.ndarray) for item in classes):
        raise ValueError(MULTIPLE_TARGETS)
    return None if classes is None else np.asarray(classes).tolist() or None


def cast_categories(X: Any, categories: Mapping[int, list[Any]]) -> Any:
    """Give a data frame's columns the `category` type, with the codes that they had in training."""
    if not isinstance(X, pd.DataFrame):
        return X
    X = X.copy(deep=False)
    for j, known in categories.items():
        codes = pd.Index(known).get_indexer(X.iloc[:, j])
        X.isetitem(j, pd.Categorical.from_codes(codes, known))
    return X
