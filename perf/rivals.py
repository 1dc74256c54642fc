"""Anchor against what a practitioner would do with scikit-learn, on one thread."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from perf import measure
from reform import Anchor, FormerModel
from reform.linalg.matrix import Array

type Predict = Callable[[pd.DataFrame], Array]


@dataclass(frozen=True)
class Tables:
    old: pd.DataFrame
    old_y: Array
    new: pd.DataFrame
    new_y: Array
    test: pd.DataFrame
    test_y: Array

    @property
    def shared(self) -> list[str]:
        return [name for name in self.old if name in self.new]


def tables(rows: int, classes: int, test_rows: int = 2000, width: int = 30) -> Tables:
    """Two tables of `width` columns, of which three are text and all but ten are shared."""
    random = np.random.default_rng(classes)
    mixing, effects = random.normal(size=(8, width + 10)), random.normal(size=(12, classes))

    def draw(count: int, columns: slice) -> tuple[pd.DataFrame, Array]:
        hidden = random.normal(size=(count, 8))
        values = hidden @ mixing / 2 + random.normal(size=(count, width + 10))
        terms = np.hstack([hidden, values[:, 12:14] * values[:, 14:16] / 3, values[:, 31:33] > 1])
        y = (terms @ effects / 1.5 + random.gumbel(size=(count, classes))).argmax(axis=1)
        X = pd.DataFrame(values).add_prefix("c")
        for name in ("c3", "c18", "c25", "c37"):
            X[name] = pd.cut(X[name], [-np.inf, -1, 0, 1, np.inf], labels=[*"wxyz"]).astype("str")
        return X.iloc[:, columns], y

    old, new = slice(width), slice(10, None)
    return Tables(*draw(rows, old), *draw(rows, new), *draw(test_rows, new))


def pipeline(model: Any) -> Pipeline:
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
    text = make_column_selector(dtype_exclude="number")
    return make_pipeline(make_column_transformer((encoder, text), remainder="passthrough"), model)


def by_anchor(pair: Tables, labels: int, told: bool = True) -> Anchor:
    """`told` gives the export the shared columns, which the rivals know too."""
    former = FormerModel.from_data(pair.old, pair.old_y, shared=pair.shared if told else None)
    return Anchor(former).fit(
        pair.new, np.where(np.arange(len(pair.new)) < labels, pair.new_y, np.nan)
    )


def by_cross_validation(pair: Tables, labels: int) -> Array:
    """The test probabilities of whichever rival has the least log loss in three folds."""
    X, y, classes = pair.new[:labels], pair.new_y[:labels], np.unique(pair.old_y)

    def boosted(rows: pd.DataFrame, truth: Array) -> Predict:
        booster = HistGradientBoostingClassifier(max_iter=60, early_stopping=False, random_state=0)
        model = pipeline(booster).fit(rows, truth)
        return lambda X: model.predict_proba(X[rows.columns])

    def pooled(rows: pd.DataFrame, truth: Array) -> Predict:
        return boosted(pd.concat([rows, pair.old[pair.shared]]), np.append(truth, pair.old_y))

    def forest(rows: pd.DataFrame, truth: Array) -> Predict:
        model = pipeline(RandomForestClassifier(100, random_state=0)).fit(rows, truth)
        return lambda X: model.predict_proba(X) @ (model.classes_[:, None] == classes)

    shared = boosted(pair.old[pair.shared], pair.old_y)
    folds = list(StratifiedKFold(3).split(X, y))

    def loss(fit: Callable[[pd.DataFrame, Array], Predict]) -> float:
        return sum(
            log_loss(y[out], fit(X.iloc[seen], y[seen])(X.iloc[out]), labels=classes)
            for seen, out in folds
        )

    rivals: list[Any] = [lambda rows, truth: shared, pooled, forest]
    return min(rivals, key=loss)(X, y)(pair.test)


def contests() -> None:
    measure.table(
        "Rows, classes",
        "Labels",
        "Anchor",
        "Cross-validation",
        "Ratio",
        "Log loss",
        "Without `shared=`",
    )
    for rows, classes in ((5000, 2), (5000, 5)):
        pair = tables(rows, classes)
        for labels in (20, 300, 3000):
            calls = [partial(anchor_probabilities, pair, labels, told) for told in (True, False)]
            calls.append(partial(by_cross_validation, pair, labels))
            results = [measure.timed(call) for call in calls]
            ours, untold, theirs = (time for _, time in results)
            losses = [log_loss(pair.test_y, probabilities) for probabilities, _ in results]
            measure.row(
                *(
                    f"{rows:,}, {classes}",
                    f"{labels:,}",
                    measure.seconds(ours),
                    measure.seconds(theirs),
                ),
                *(f"{theirs / ours:.1f}×", f"{losses[0]:.3f} / {losses[2]:.3f}"),
                f"{theirs / untold:.1f}×, {losses[1]:.3f}",
            )
    measure.table(
        "Classes", "Rows to predict", "Anchor", "Pipeline", "Anchor's time over the pipeline's"
    )
    for classes in (2, 5):
        pair = tables(5000, classes)
        booster = pipeline(HistGradientBoostingClassifier(random_state=0))
        models = by_anchor(pair, 300), booster.fit(pair.new, pair.new_y)
        for X in (pair.test[:1], pd.concat([pair.test] * 50, ignore_index=True)):
            ours, theirs = (measure.timed(partial(m.predict_proba, X))[1] for m in models)
            times = map(measure.seconds, (ours, theirs))
            measure.row(classes, f"{len(X):,}", *times, f"{ours / theirs:.2f}")


def anchor_probabilities(pair: Tables, labels: int, told: bool = True) -> Array:
    return by_anchor(pair, labels, told).predict_proba(pair.test)
