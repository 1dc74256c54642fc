"""Each classifier's metrics on the whole table.

A random sample of labelled rows stands for the table as it is. Other labelled rows may be harder
than the rest, so the table is then scored on labels that a recalibration model draws.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from reform.anchor.evaluation.estimate import Estimate, Estimates
from reform.anchor.evaluation.held_out import HeldOut
from reform.anchor.evaluation.metrics import METRICS, auc
from reform.anchor.evaluation.recalibration import draw_table_truth
from reform.linalg.matrix import Array, blocks

# The predicted probabilities that each model and metric is computed from.
type _Predictions = dict[tuple[str, str], Array]


def estimate_class_metrics(
    held: HeldOut, compared: Collection[str], draw_count: int, adjusted_count: int
) -> Estimates:
    """All the adapted model's metrics, and those of the other models that are `compared`.

    The first `adjusted_count` draws do not assume that the labelled rows are a random sample.
    """
    random, shares = np.random.default_rng(0), held.shares @ held.predictions["adapted"]
    models = held.predictions | {"base_rate": np.tile(shares, (len(held.shares), 1))}
    predictions = {
        (model, metric): probabilities
        for model, probabilities in models.items()
        for metric in (METRICS if model == "adapted" else compared)
    }
    weights = held.bootstrap_weights(draw_count, random)
    plain = _score_labelled_rows(held, predictions, weights[:, adjusted_count:], random)
    adjusted: dict[tuple[str, str], list[Array]] = {key: [] for key in predictions}
    mean_truth = np.zeros((len(shares), len(held.shares), 1))
    for start, truth in draw_table_truth(held, shares, weights, random):
        mean_truth += truth.sum(axis=2, keepdims=True) / draw_count
        for key, probabilities in predictions.items():
            stop = max(adjusted_count - start, 0) if key in plain else None
            adjusted[key].append(METRICS[key[1]](probabilities, truth[:, :, :stop]))
    estimates = {}
    for key, probabilities in predictions.items():
        draws = np.concatenate(adjusted[key])
        if key in plain:
            estimates[key] = Estimate.from_mixture(plain[key][0], plain[key][1:], draws)
        else:
            # Noise raises a calibration error, so the value is that of the mean over the draws.
            estimates[key] = Estimate(METRICS[key[1]](probabilities, mean_truth).item(), draws)
    for model, fold_predictions in held.fold_predictions.items():
        if (model, "auc") in estimates:
            estimates[model, "auc"] = _extrapolate_auc(estimates[model, "auc"], fold_predictions)
    return estimates


def _extrapolate_auc(estimate: Estimate, fold_predictions: Array) -> Estimate:
    """From the AUC of the folds' models to that of the model that has all the labels.

    The mean of the folds' predictions stands for both that model and the true probabilities.
    """
    mean = fold_predictions.mean(axis=0)
    truth = mean.T[:, :, None]
    gain = auc(mean, truth).item() - np.mean([auc(fold, truth) for fold in fold_predictions])
    return Estimate(min(estimate.value + gain, 1), np.minimum(estimate.draws + gain, 1))


def _score_labelled_rows(
    held: HeldOut, predictions: _Predictions, weights: Array, random: np.random.Generator
) -> dict[tuple[str, str], Array]:
    """Each plain held-out score, followed by a bootstrap draw for each column of `weights`.

    This omits the scores that are biased even in a random sample: the calibration error, and the
    AUC of labels that are all of one class.
    """
    labels, classes, scored = held.labels, np.unique(held.labels.values), {}
    for (model, metric), probabilities in predictions.items():
        if metric == "auc" and model in held.fold_predictions:
            # Each fold's model has its own intercept, which would lower the AUC of pooled scores.
            folds = pd.DataFrame(probabilities).groupby(held.folds)
            probabilities = ((folds.rank() - 0.5) / folds.transform("count")).to_numpy()
        if metric != "calibration_error" and (metric != "auc" or len(classes) > 1):
            scored[model, metric] = probabilities[: len(labels)]
    weights = np.column_stack([labels.weights, weights]).astype(np.float32)
    # A bootstrap never draws an error that the labels lack, so each draw has one more label, of
    # a random class for a random row.
    size = len(weights.T)
    extra_classes = random.choice(classes if len(classes) > 1 else len(labels.classes), size)
    extra_rows = random.integers(len(labels), size=size)
    extra_weights = random.exponential(len(labels) / labels.group_count, size)
    extra_weights[0] = 0
    parts = []
    for part in blocks(size, len(labels) * len(labels.classes)):
        truth = labels.targets.T[:, :, None].astype(np.float32) * weights[:, part]
        truth[extra_classes[part], extra_rows[part], range(truth.shape[2])] += extra_weights[part]
        truth /= truth.sum(axis=(0, 1), dtype=np.float64)
        parts.append({key: METRICS[key[1]](scored[key], truth) for key in scored})
    return {key: np.concatenate([part[key] for part in parts]) for key in scored}
