"""Fold the preprocessing steps of a scikit-learn pipeline into the imported model after them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from reform.former.adapters.base import create_refusal, get_base_names
from reform.former.adapters.imported import ImportedModel
from reform.former.adapters.nodes import widen_thresholds
from reform.former.trees import RawTrees
from reform.linalg.matrix import Array


def prepend_steps(imported: ImportedModel, steps: list[Any]) -> ImportedModel:
    """Each step is compared with its own `transform`. Its means stand in for lost columns."""
    for step in reversed(steps):
        if "StandardScaler" not in get_base_names(step, "sklearn"):
            subject = f"A pipeline with {type(step).__name__!r}"
            raise create_refusal(subject, "only a StandardScaler may precede the model")
        imported = _prepend_scaler(imported, step)
    return imported


def _prepend_scaler(imported: ImportedModel, scaler: Any) -> ImportedModel:
    predictor, trees, width = imported.predictor, imported.predictor.trees, scaler.n_features_in_
    names = list(map(str, getattr(scaler, "feature_names_in_", []))) or None
    scales = scaler.scale_ if scaler.with_std else np.ones(width)
    centers = scaler.mean_ if scaler.with_mean else np.zeros(width)
    expected = np.tile([[-3.0], [0.5], [2.0]], width)
    probes = expected * scales + centers
    actual = scaler.transform(pd.DataFrame(probes, columns=names) if names else probes)
    expected[np.isnan(probes)] = np.nan  # A column that was always missing has no statistics.
    if actual.shape != expected.shape or not np.allclose(actual, expected, 0, 1e-3, True):
        raise create_refusal(f"This {type(scaler).__name__}", "it does not just scale each column")
    if imported.categories:
        raise create_refusal("A model that takes scaled values as categories")
    features = []
    for j, feature in enumerate(predictor.features):
        times, plus = float(feature.times * scales[j]), float(feature.plus * scales[j] + centers[j])
        mean = feature.mean if scaler.mean_ is None else float((scaler.mean_[j] - plus) / times)
        features.append(replace(feature, times=times, plus=plus, mean=mean))
    predictor = replace(
        predictor,
        features=features,
        trees=trees and _adjust_tied_thresholds(trees, centers, scales, imported.is_strict),
        rows=int(np.max(scaler.n_samples_seen_)),
        may_omit_zeros=predictor.may_omit_zeros and not scaler.with_mean,
    )
    return replace(imported, predictor=predictor, names=names)


def _adjust_tied_thresholds(
    trees: RawTrees, centers: Array, scales: Array, is_strict: bool
) -> RawTrees:
    """Route a value that ties with a threshold in float32 the same way in float64.

    A threshold can be a scaled training value, and a scaler computes in its input's precision,
    which it does not record. Without an exact tie in float32, a threshold is unchanged.
    """
    splits, thresholds = trees.numeric_splits, trees.thresholds.copy()
    if not is_strict:
        splits = splits[thresholds[splits].astype("f") == thresholds[splits]]
    features = trees.features[splits]
    cuts, center, scale = thresholds[splits], centers[features], scales[features]

    def transform_float32(values: Array) -> Array:
        return (values.astype("f") - center.astype("f")) / scale.astype("f")

    # Bisection for the raw value at which float32 arithmetic crosses each threshold.
    radius = 2**-21 * (np.abs(center) + np.abs(cuts * scale))
    low, high = cuts * scale + center - radius, cuts * scale + center + radius
    for _ in range(12):
        goes_left = transform_float32(middle := (low + high) / 2) <= cuts
        low, high = np.where(goes_left, middle, low), np.where(goes_left, high, middle)
    if is_strict:  # The tied value goes right.
        is_tied = widen_thresholds(transform_float32(high), True) == cuts
    else:
        is_tied = transform_float32(low) == cuts
    adjusted = (np.minimum if is_strict else np.maximum)(cuts, (low - center) / scale)
    thresholds[splits[is_tied]] = adjusted[is_tied]
    return replace(trees, thresholds=thresholds)
