"""A forest on the labelled rows, for the rivals."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from _tables import Model, classes_of, encoded
from sklearn import ensemble
from sklearn.metrics import mean_squared_error

from reform import Array

_LEAVES, _PILOT_TREES = (1, 5), 40


def forest(
    rows: Callable[[pd.DataFrame], Array],
    X: pd.DataFrame,
    y: Array,
    shares: pd.Series | None,
    seed: int,
    trees: int,
    extra: bool,
    leaf: int,
    features: float | str,
    smoothing: float,
    sharpness: float,
) -> Model:
    """Votes count as `len(y)` rows, beside `smoothing` rows that have the classes' `shares`."""
    kind = ("ExtraTrees" if extra else "RandomForest") + (
        "Regressor" if shares is None else "Classifier"
    )
    model = getattr(ensemble, kind)(
        trees, min_samples_leaf=leaf, max_features=features, random_state=seed
    )
    model.fit(rows(X), y)
    if shares is None:
        return Model(None, lambda X: model.predict(rows(X))[:, None])
    classes = classes_of(y, shares.index.to_numpy(str))
    floor = smoothing * shares.reindex(classes, fill_value=0).to_numpy() / len(y) + 1e-9

    def scores(X: pd.DataFrame) -> Array:
        votes = np.tile(floor, (len(X), 1))
        votes[:, encoded(model.classes_, classes)] += model.predict_proba(rows(X))
        # Vote shares are underconfident once there are many labels.
        return np.log(votes) * (1 + sharpness * np.log10(max(len(y) / 20, 1)))

    return Model(classes, scores)


def best_leaf(rows: Array, y: Array, seed: int, features: float | str) -> int:
    """Small leaves suit a clean target and large ones a noisy one. Out-of-bag error decides."""
    classes = classes_of(y)
    targets = y if classes is None else (y[:, None] == classes).squeeze()

    def error(leaf: int) -> float:
        pilot = ensemble.RandomForestRegressor(
            _PILOT_TREES,
            min_samples_leaf=leaf,
            max_features=features,
            oob_score=mean_squared_error,
            random_state=seed,
        )
        return pilot.fit(rows, targets).oob_score_

    return min(_LEAVES, key=error)


def shares_of(y: Array) -> pd.Series | None:
    return None if classes_of(y) is None else pd.Series(y).value_counts(normalize=True)
