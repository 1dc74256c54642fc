"""Check what a method predicted, and put it in the dataset's terms."""

from typing import Any

import numpy as np
import pandas as pd

from reform.bench.data.dataset import Dataset
from reform.errors import listing
from reform.linalg.matrix import Array


def checked_predictions(predicted: Any, dataset: Dataset, rows: int) -> Array:
    """Numbers, or positions among the dataset's classes."""
    values = np.asarray(predicted)
    if values.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"Expected {rows} predictions, got shape {values.shape}.")
    if pd.isna(values).any():
        raise ValueError("The predictions hold NaN.")
    if dataset.kind == "classes":
        return _codes(values.ravel(), dataset.classes)
    if not np.isfinite(numbers := values.ravel().astype(np.float64)).all():
        raise ValueError("The predictions hold infinity.")
    return numbers


def checked_probabilities(given: Any, model: Any, dataset: Dataset, y: Array, rows: int) -> Array:
    """Shape (rows, the dataset's classes), with 0 for a class that the model does not know."""
    chances = np.asarray(given, dtype=np.float32)
    # Without `classes_`, the columns are taken to be the labels' classes, or all, in order.
    likely = np.unique(y) if chances.shape[-1] < len(dataset.classes) else dataset.classes
    codes = _codes(np.asarray(getattr(model, "classes_", likely)), dataset.classes)
    if chances.shape != (rows, len(codes)):
        raise ValueError(
            f"Expected probabilities of shape {rows, len(codes)}, a column for each of the "
            f"model's `classes_`, got {chances.shape}."
        )
    if not ((chances >= 0).all() and np.allclose(chances.sum(axis=1), 1, atol=1e-3)):
        raise ValueError("Each row's probabilities must be 0 or more, and sum to 1.")
    wide = np.zeros((rows, len(dataset.classes)), np.float32)
    wide[:, codes] = chances
    return wide


def checked_positions(given: Any, count: int, rows: int) -> Array:
    """What `choose` returned: `count` different places among the `rows` of `current`."""
    positions = np.asarray(given)
    if positions.shape != (count,):
        raise ValueError(f"`choose` must return {count} positions, got shape {positions.shape}.")
    if positions.dtype.kind not in "iu":
        raise ValueError(f"`choose` must return whole numbers, got {positions.dtype}.")
    if len(outside := positions[(positions < 0) | (positions >= rows)]):
        raise ValueError(f"`choose` must return positions 0 to {rows - 1}, got {listing(outside)}.")
    values, times = np.unique(positions, return_counts=True)
    if len(values) < count:
        raise ValueError(f"`choose` returned a position twice: {listing(values[times > 1])}.")
    return positions


def _codes(labels: Array, classes: Array) -> Array:
    labels = labels.astype(str, copy=False)
    codes = np.minimum(np.searchsorted(classes, labels), len(classes) - 1)
    if (odd := classes[codes] != labels).any():
        raise ValueError(f"Unknown labels in the predictions: {listing(set(labels[odd]))}.")
    return codes.astype(np.min_scalar_type(len(classes)))
