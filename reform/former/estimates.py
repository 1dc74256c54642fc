"""What a model alone does not record, estimated from its predictions for the current rows."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy import sparse

from reform.former.predictor import NUMBER_LINKS, Predictor
from reform.linalg.matrix import Array, softmax
from reform.tables.table import Table, find
from reform.tables.target import Number

_MOST_ROWS, _ROWS_FOR_DRAWS, _DRAWS = 2000, 256, 8
# The share of a numeric target's variance that the whole model is taken to have explained.
# At this value, 90% intervals with no label hold about 90% of the values on `dev_corpus`.
_EXPLAINED = 0.4
# The table's format decides how zeros are read, unless the other reading fits this much better.
_MIN_ERROR_RATIO = 4


def for_current_rows(
    whole: Predictor, table: Table, shared: Collection[str]
) -> tuple[Predictor, Array]:
    """The model on the `shared` columns, and the class shares that it expects of the `table`."""
    predictor = whole.only(shared)
    if len(table) > _MOST_ROWS:
        table = table.take(np.random.default_rng(0).permutation(len(table))[:_MOST_ROWS])
    X = np.concatenate(list(predictor.blocks(table)))
    if predictor.may_omit_zeros and _are_zeros_missing(
        predictor, X, sparse.issparse(table.numbers)
    ):
        features = [replace(f, missing=0.0) if f.missing is None else f for f in predictor.features]
        predictor = replace(predictor, features=features)
        X = predictor.clean(X)
    if not predictor.trees:
        predictor = _with_current_means(predictor, X)
    raw = predictor.raw(X)
    # What the whole model might have said of the first rows, had their lost columns been known.
    first = raw[:_ROWS_FOR_DRAWS]
    possible = first + _lost_part(whole, predictor, X[:_ROWS_FOR_DRAWS])
    if number := predictor.number:
        link = NUMBER_LINKS[predictor.link]
        centre, explained = float(link(raw).mean()), link(raw).var() + link(possible).var(0).mean()
        spread = float(np.sqrt(explained / _EXPLAINED)) or abs(centre) or 1.0
        return replace(predictor, number=Number(centre, spread, number.non_negative)), np.ones(1)
    slope = 1.0
    if len(possible) > 1 and predictor.link != "probabilities":
        slope = _slope(predictor, first, possible)
    return predictor.scaled(slope), softmax(predictor.linked(slope * raw)).mean(axis=0)


def _are_zeros_missing(predictor: Predictor, X: Array, is_sparse: bool) -> bool:
    """XGBoost reads the zeros of a sparse matrix as missing, and does not record if it had one.

    The right reading is the one under which the splits divide X as they did the training rows.
    """
    if not (trees := predictor.trees):
        return False
    errors, weights = np.zeros(2), trees.compute_node_shares()
    splits = trees.numeric_splits
    splits = splits[(trees.thresholds[splits] >= 0) != trees.missing_left[splits]]
    for j in np.unique(trees.features[splits]):
        nodes, column = splits[trees.features[splits] == j], X[:, j]
        for i, values in enumerate([column, np.where(column == 0, np.nan, column)]):
            left_counts = np.searchsorted(np.sort(values), trees.thresholds[nodes], "right")
            left_counts += np.count_nonzero(np.isnan(values)) * (trees.missing_left[nodes] > 0)
            differences = left_counts / len(X) - trees.shares[trees.children[nodes, 0]]
            errors[i] += weights[nodes] @ differences**2
    return is_sparse != (errors[int(is_sparse)] > _MIN_ERROR_RATIO * errors[int(not is_sparse)])


def _slope(predictor: Predictor, averaged: Array, possible: Array) -> float:
    """Averaged log odds are too confident. This factor best matches the averaged probabilities."""
    from scipy.optimize import minimize_scalar

    targets = np.mean([softmax(predictor.linked(raw)) for raw in possible], axis=0)

    def loss(slope: float) -> float:
        return -float(np.vdot(targets, np.log(softmax(predictor.linked(slope * averaged)))))

    return float(minimize_scalar(loss, bounds=(0.2, 1), method="bounded").x)


def _with_current_means(predictor: Predictor, X: Array) -> Predictor:
    """For the gaps in a linear model's columns, where the user gave no mean."""
    means = np.nansum(X, axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1)
    features = [
        replace(each, mean=mean) if each.mean is None else each
        for each, mean in zip(predictor.features, means.tolist(), strict=True)
    ]
    return replace(predictor, features=features)


def _lost_part(whole: Predictor, averaged: Predictor, X: Array) -> Array:
    """Shape (draws, rows, outputs): how far sampled lost columns move the raw sums."""
    width = len(whole.features)
    if not whole.trees or len(averaged.features) == width:
        return np.zeros((1, len(X), len(whole.intercept)))
    rows = whole.trees.likely_values(width, _DRAWS * len(X))
    rows[:, find(averaged.names, whole.names)] = np.tile(X, (_DRAWS, 1))
    raw = whole.raw(rows).reshape(_DRAWS, len(X), -1)
    return (raw - raw.mean(axis=0)) * np.sqrt(_DRAWS / (_DRAWS - 1))
