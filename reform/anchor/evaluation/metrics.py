"""Metrics of predicted `probabilities`, (rows, classes), under many draws of the truth at once.

`truth` is (classes, rows, draws): the share of the table that is each row with each class.
"""

import numpy as np

from reform.linalg.matrix import Array

LEAST_PROBABILITY = 1e-4
_BINS = 10


def auc(probabilities: Array, truth: Array) -> Array:
    """The mean over the classes that occur, each against the rest. A tie counts as half."""
    rows, areas, pairs = truth.sum(axis=0), [], []
    # With two classes, both areas are the same.
    for scores, own in list(zip(probabilities.T, truth, strict=True))[len(truth) == 2 :]:
        order = np.argsort(scores)
        below = np.zeros((len(rows) + 1, rows.shape[1]), rows.dtype)
        np.cumsum((rows - own)[order], axis=0, out=below[1:])
        lower, upper = (np.searchsorted(scores[order], scores, side) for side in ("left", "right"))
        areas.append(np.einsum("ij,ij->j", own, below[lower] + below[upper]) / 2)
        pairs.append(own.sum(axis=0) * below[-1])
    occurs = np.array(pairs) > 0
    each = np.divide(areas, pairs, out=np.zeros(occurs.shape), where=occurs)
    return np.where(occurs.any(axis=0), each.sum(axis=0) / np.maximum(occurs.sum(axis=0), 1), 0.5)


def log_loss(probabilities: Array, truth: Array) -> Array:
    losses = -np.log(np.maximum(probabilities, LEAST_PROBABILITY))
    return np.tensordot(losses.T.astype(truth.dtype), truth)


def accuracy(probabilities: Array, truth: Array) -> Array:
    return _right(probabilities, truth).sum(axis=0)


def calibration_error(probabilities: Array, truth: Array) -> Array:
    """The mean gap between confidence and accuracy, in equal bins of confidence: the ECE."""
    confidence = probabilities.max(axis=1).astype(truth.dtype)
    gaps = _right(probabilities, truth) - confidence[:, None] * truth.sum(axis=0)
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    return np.abs(np.eye(_BINS, dtype=truth.dtype)[:, bins] @ gaps).sum(axis=0)


def _right(probabilities: Array, truth: Array) -> Array:
    return truth[probabilities.argmax(axis=1), np.arange(len(probabilities))]


METRICS = {each.__name__: each for each in (auc, log_loss, accuracy, calibration_error)}
