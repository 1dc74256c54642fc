"""What the rivals share: raw columns as one matrix, and a target of classes or a number."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from reform import Array, NotApplicableError


@dataclass(frozen=True)
class Coder:
    """Numbers as they are, dates as days, and text as category codes. A lost column is missing."""

    categories: dict[str, pd.Index | None]

    @classmethod
    def of(cls, names: list[str], *tables: pd.DataFrame) -> Coder:
        categories: dict[str, pd.Index | None] = dict.fromkeys(names)
        ordered = ["number", "bool", "datetime"]
        text = {name for table in tables for name in table.select_dtypes(exclude=ordered)}
        for name in text.intersection(names):
            parts = [table[name] for table in tables if name in table]
            categories[name] = pd.Index(pd.concat(parts).dropna().unique())
        return cls(categories)

    @property
    def text_columns(self) -> list[int]:
        return [j for j, values in enumerate(self.categories.values()) if values is not None]

    def __call__(self, X: pd.DataFrame) -> Array:
        for name, dates in X.select_dtypes("datetime").items():
            X = X.assign(**{str(name): (dates - pd.Timestamp(0)).dt.days})
        rows = np.full((len(X), len(self.categories)), np.nan, order="F")
        places = X.columns.get_indexer(list(self.categories))
        numeric = (places >= 0) & [values is None for values in self.categories.values()]
        rows[:, numeric] = X.take(places[numeric], axis=1).to_numpy(float)
        for j, (name, values) in enumerate(self.categories.items()):
            if values is not None and name in X:
                codes = values.get_indexer(X[name])
                rows[:, j] = np.where(codes < 0, np.nan, codes)
        return rows


@dataclass(frozen=True)
class Model:
    """`scores` gives (rows, classes) log odds or, with no `classes_`, (rows, 1) numbers."""

    classes_: Array | None
    scores: Callable[[pd.DataFrame], Array]

    def predict(self, X: pd.DataFrame) -> Array:
        scores = self.scores(X)
        return scores[:, 0] if self.classes_ is None else self.classes_[scores.argmax(axis=1)]

    vars(predict)["picks_likeliest"] = True

    def predict_proba(self, X: pd.DataFrame) -> Array:
        return softmax(self.scores(X), axis=1)


def classes_of(*targets: Array) -> Array | None:
    y = np.concatenate(targets)
    return None if y.dtype.kind == "f" else np.unique(y)


def encoded(y: Array, classes: Array | None) -> Array:
    return y if classes is None else np.searchsorted(classes, y)


def mean_of(models: list[Model]) -> Model:
    """Of models with the same classes. The mean of their scores is that of log probabilities."""
    return Model(models[0].classes_, lambda X: np.mean([each.scores(X) for each in models], axis=0))


def require_labels(y: Array) -> None:
    if not len(y):
        raise NotApplicableError("This method needs a label.")


def one_hot(X: pd.DataFrame) -> Callable[[pd.DataFrame], Array]:
    """Numbers with their gaps, then an indicator for each category that X has."""
    coder = Coder.of(list(X), X)
    sizes = {j: len(v) for j, v in enumerate(coder.categories.values()) if v is not None}

    def rows(table: pd.DataFrame) -> Array:
        coded = coder(table)
        indicators = [coded[:, [j]] == np.arange(size) for j, size in sizes.items()]
        return np.hstack([np.delete(coded, list(sizes), axis=1), *indicators])

    return rows
