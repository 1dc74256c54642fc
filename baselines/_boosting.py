"""LightGBM for the rivals, with its trees' shape and number chosen on held-out rows."""

from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
import pandas as pd
from _tables import Coder, Model, classes_of, encoded

from reform import Array

try:
    import lightgbm
except OSError as error:
    raise ImportError("LightGBM needs OpenMP. On macOS, run: brew install libomp") from error

type Options = dict[str, Any]
_FIXED = {"num_threads": 1, "deterministic": True, "force_row_wise": True, "verbosity": -1}
_CATEGORIES = {"min_data_per_group": 10, "cat_smooth": 20, "max_cat_to_onehot": 8}
# The booster on the former rows is whichever of these does better on rows held out from it.
FORMER_SHAPES = [
    {"num_leaves": 6, "min_data_in_leaf": 10, "extra_trees": True, "lambda_l2": 3},
    {"num_leaves": 31, "min_data_in_leaf": 10, "lambda_l2": 1},
]
FORMER = {"learning_rate": 0.1, "feature_fraction_bynode": 0.5, "max_bin": 127}
_MOST_ROUNDS, _PATIENCE = 400, 15
_chosen: dict[str, tuple[Options, int]] = {}


@dataclass(frozen=True)
class Task:
    """Rows to boost. `start` is (rows, classes or 1) scores to begin from."""

    rows: Array
    y: Array
    classes: Array | None
    text_columns: list[int]
    weights: Array | None = None
    start: Array | None = None

    def dataset(self) -> lightgbm.Dataset:
        start = self.start
        if start is not None and start.shape[1] <= 2:
            start = start[:, -1] - start[:, 0] * (start.shape[1] - 1)
        return lightgbm.Dataset(
            self.rows,
            encoded(self.y, self.classes),
            weight=self.weights,
            init_score=start,
            categorical_feature=self.text_columns,
            params={"min_data_in_bin": 1, "feature_pre_filter": False},
        )

    def options(self, chosen: Options) -> Options:
        count = 0 if self.classes is None else len(self.classes)
        objective: Options = {"objective": "binary" if count else "regression"}
        if count > 2:
            objective = {"objective": "multiclass", "num_class": count}
        return _FIXED | _CATEGORIES | objective | chosen

    def boost(self, options: Options, rounds: int) -> Boosted:
        if self.classes is not None and len(self.classes) == 1 or len(self.y) < 2 or not rounds:
            return Boosted(None, self.classes)
        return Boosted(lightgbm.train(self.options(options), self.dataset(), rounds), self.classes)

    def best_rounds(self, options: Options, folds: int) -> tuple[float, int]:
        """The least held-out loss and its rounds, over the first `folds` of five."""
        order = np.random.default_rng(0).permutation(len(self.y))
        if self.classes is not None:
            order = order[np.argsort(self.y[order], kind="stable")]
        splits = [(np.delete(order, np.s_[k::5]), order[k::5]) for k in range(folds)]
        stop = lightgbm.early_stopping(_PATIENCE, verbose=False)
        curves = lightgbm.cv(
            self.options(options), self.dataset(), _MOST_ROUNDS, splits, callbacks=[stop]
        )
        losses: Any = next(iter(curves.values()))
        return min(losses), int(np.argmin(losses)) + 1


@dataclass(frozen=True)
class Boosted:
    booster: lightgbm.Booster | None
    classes: Array | None

    def __call__(self, rows: Array) -> Array:
        """What the trees add to the starting scores: (rows, classes or 1)."""
        width = 1 if self.classes is None else len(self.classes)
        if self.booster is None:
            return np.zeros((len(rows), width))
        scores = np.reshape(
            self.booster.predict(rows, raw_score=True, num_threads=1), (len(rows), -1)
        )
        return np.pad(scores, ((0, 0), (width - scores.shape[1], 0)))


def former_settings(task: Task) -> tuple[Options, int]:
    """The options and rounds for the former rows. A pair's trials all ask about the same rows."""
    if (key := joblib.hash([task.rows, task.y, FORMER, FORMER_SHAPES])) not in _chosen:
        folds = int(np.clip(3000 // len(task.y), 1, 5))
        tried = [(*task.best_rounds(FORMER | shape, folds), shape) for shape in FORMER_SHAPES]
        _, rounds, shape = min(tried, key=lambda result: result[0])
        _chosen[key] = FORMER | shape, round(1.1 * rounds)
    return _chosen[key]


def former_task(former_data: tuple[pd.DataFrame, Array], names: list[str]) -> tuple[Coder, Task]:
    X, y = former_data
    coder = Coder.of(names, X)
    return coder, Task(coder(X), y, classes_of(y), coder.text_columns)


def on_former_rows(former_data: tuple[pd.DataFrame, Array], names: list[str]) -> Model:
    coder, task = former_task(former_data, names)
    trees = task.boost(*former_settings(task))
    return Model(task.classes, lambda X: trees(coder(X)))


def former_booster(former_data: tuple[pd.DataFrame, Array]) -> Boosted:
    """The booster of `old_model`, with its categories recorded as for a data frame."""
    coder, task = former_task(former_data, list(former_data[0]))
    trees = task.boost(*former_settings(task))
    if trees.booster is not None:
        lists = [values.tolist() for values in coder.categories.values() if values is not None]
        trees.booster.pandas_categorical = lists
    return trees


def on_labels(
    X: pd.DataFrame, y: Array, start: Model, options: Options, rounds: int, enough: int
) -> Model:
    """Boost from `start`'s scores. From `enough` labels on, cross-validation sets the rounds."""
    coder = Coder.of(list(X), X)
    task = Task(coder(X), y, start.classes_, coder.text_columns, start=start.scores(X))
    if len(y) >= enough and len(set(y)) > 1:
        rounds = task.best_rounds(options, 5 if len(y) < 500 else 2)[1]
    trees = task.boost(options, rounds)
    return Model(start.classes_, lambda rows: start.scores(rows) + trees(coder(rows)))


def widened(model: Model, y: Array) -> Model:
    """With a low score for each class of y that the model has not met."""
    if model.classes_ is None or set(y) <= set(model.classes_):
        return model
    classes = np.union1d(model.classes_, y)
    places = pd.Index(model.classes_).get_indexer(classes)

    def scores(X: pd.DataFrame) -> Array:
        known = np.log(model.predict_proba(X) + 1e-9)
        return np.where(places < 0, -np.log(len(classes)), known[:, places])

    return Model(classes, scores)


def label_options(
    labels: int,
    seed: int,
    rate: float,
    leaves: int,
    leaf_scale: float,
    features: float,
    extra: bool,
    l2: float,
) -> Options:
    """Leaves grow with the root of the number of labels, so that 20 labels can still be split."""
    return {
        "seed": seed,
        "learning_rate": rate,
        "num_leaves": leaves,
        "min_data_in_leaf": max(1, round(leaf_scale * labels**0.5)),
        "feature_fraction_bynode": features,
        "extra_trees": extra,
        "lambda_l2": l2,
        "max_bin": 63,
    }
