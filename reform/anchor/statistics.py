"""The statistics from which the rule sets the prior. None depends on a column's name or units."""

import numpy as np

from reform.anchor.base import Base
from reform.anchor.basis import Basis
from reform.anchor.evidence import Evidence
from reform.anchor.movement import Movement
from reform.anchor.posterior import Likelihood
from reform.anchor.rule import FEATURES
from reform.anchor.trust import Opinion
from reform.linalg.matrix import Array, row_squares, softmax, times

# A wide prior on the log variance of a kind of weights: its centre, and a grid around that.
_USUAL_LOG_VARIANCE, _LOG_VARIANCE_GRID = -2.5, np.linspace(-6, 9, 31)
# Of more features of one kind, a sample is tested.
_MOST_TESTED = 129
_PRIOR_LABELS = 5


def feature_statistics(basis: Basis, likelihood: Likelihood, start: Array) -> dict[str, Array]:
    """Those of the basis, and the labels' score test of each feature, which is about 1 by chance.

    `start` is the labelled rows' scores under the base, with an intercept fitted to them.
    """
    errors = _errors(likelihood, start)
    variance = (errors**2).sum() / max(len(errors) - 1, 1)
    tests = np.concatenate(
        [
            (times(block.T, errors) ** 2).sum(axis=1)
            / ((row_squares(block.T) + 1) * variance + 1e-9)
            for block in likelihood.design.blocks
        ]
    )
    freedom = max(errors.shape[1] - 1, 1)
    excess = np.maximum(tests - 1, 0) * np.sqrt(freedom)
    return basis.statistics | {"test": np.log1p(tests), "strong_test": np.log1p(excess**2 / 25)}


def task_statistics(
    evidence: Evidence,
    opinions: list[Opinion],
    base: Base,
    basis: Basis,
    likelihood: Likelihood,
    start: Array,
    inputs: list[str],
    of_features: dict[str, Array],
    count: float,
) -> dict[str, float]:
    """`inputs` names the design's inputs, and the labels are worth `count` independent ones."""
    task, labels, target = evidence.task, base.labels, likelihood.target
    best = opinions[evidence.best] if opinions else None
    movement = best.score.movement if best else Movement(np.empty(0))
    skill = base.trust * best.score.skill * best.calibration.skill_ratio if best else 0.0
    new, shared = len(task.match.new), len(task.match.shared)
    agreement = evidence.pseudo_labels.agreement * base.trust if evidence.pseudo_labels else 0.0
    imbalance = covered = 0.0
    if labels.classes:
        shares = base.class_shares
        imbalance = np.log(len(shares) * shares @ shares)
        covered = np.minimum(labels.counts / 2, 1).mean()

    def scale(name: str) -> float:
        """The posterior mean of the log variance of a kind of weights, less the prior's."""
        kept = np.flatnonzero(basis.kinds == FEATURES.index(name))
        if not len(kept) or not count:
            return 0.0
        scores = likelihood.design.offset if name == "intercept" else start
        gains, costs = _evidence(basis, kept[:: 1 + len(kept) // _MOST_TESTED], likelihood, scores)
        return float(_on_grid(gains - costs) @ _LOG_VARIANCE_GRID)

    def z_score(name: str) -> float:
        """The labels' z-score for adding some of an input."""
        if name not in inputs or not count:
            return 0.0
        scores = likelihood.design.inputs[inputs.index(name)]
        gains = (_errors(likelihood, start) * (scores - scores.mean(axis=0))).sum(axis=1)
        return np.arcsinh(gains.sum() / np.sqrt(gains @ gains + 1e-9))

    shared_test = scale("shared")
    return {
        "constant": 1,
        "number": float(not labels.classes),
        "classes": np.log(max(len(target) - 1, 1)),
        "new_classes": float(len(best.former.target) < len(target)) if best else 0.0,
        "imbalance": imbalance,
        "new_columns": np.log1p(new),
        "shared_columns": np.log1p(shared),
        "new_share": new / max(new + shared, 1),
        "only_described": float(bool(best) and not shared),
        "rows": np.log(len(base.offset)),
        "former_rows": np.log(best.former.counts.sum() if best else 500),
        "skill": np.sqrt(skill),
        "certainty": -np.log(1.01 - skill),
        "curvature": np.sqrt(best.score.curvature) if best else 0.0,
        "curvature_by_skill": np.sqrt(best.score.curvature) * skill if best else 0.0,
        "synthetic": best.score.synthetic if best else 0.0,
        "bare": float(bool(best and best.former.predictor)),
        "trust": base.trust,
        "reliability": base.reliability,
        "slope_tail": best.calibration.tail if best else 0.0,
        "intercept_tail": base.intercept_tail,
        "explained_by_new": basis.agreement,
        "agreement_with_new": agreement,
        "still": movement.still,
        "moved": movement.moved,
        "outside": np.sqrt(movement.outside),
        **label_count_statistics(count, np.sqrt(skill)),
        "classes_covered": covered,
        "covered_in_doubt": covered * (1 - base.trust),
        "by_class": base.by_class,
        "by_class_and_agreement": base.by_class * agreement,
        "unusual_labels": measure_selection_bias(
            base.offset, likelihood.design.offset - base.selection - base.source.intercept
        ),
        "noise": np.log(base.noise),
        "level_test": scale("intercept"),
        "former_test": z_score("former"),
        "former_misfit": z_score("former") ** 2,
        "linear_test": z_score("former_linear"),
        "guess_test": z_score("guess"),
        "trees_test": z_score("trees"),
        "new_test": scale("new"),
        "shared_test": shared_test,
        "shared_test_in_doubt": shared_test * (1 - base.reliability),
        "fourier_test": scale("fourier"),
        "minor_test": scale("minor"),
        "strongest_test": of_features["strong_test"].max(),
    }


def label_count_statistics(count: float, skill: float) -> dict[str, float]:
    """Those that depend on the number of labels alone, given the task's statistic `skill`."""
    size = np.log1p(count)
    return {"labels": size, "many_labels": max(size - 3, 0) ** 2, "labels_by_skill": size * skill}


def noise_left(basis: Basis, likelihood: Likelihood, start: Array) -> float:
    """For a number: the share of the base's noise that the linear features cannot explain.

    It is the posterior mean, over how large their weights are.
    """
    kinds = [FEATURES.index(name) for name in ("new", "shared", "minor")]
    kept = np.flatnonzero(np.isin(basis.kinds, kinds))[: 3 * _MOST_TESTED]
    if (count := len(start)) < 2 or not len(kept):
        return 1.0
    gains, costs = _evidence(basis, kept, likelihood, start)
    errors = likelihood.targets - likelihood.target.link(start)
    # The noise that the base alone leaves counts as a few labels.
    whole = 4 * likelihood.weights @ errors[:, 0] ** 2 + _PRIOR_LABELS
    left = np.maximum(whole - gains, _PRIOR_LABELS) / whole
    return float(_on_grid(-(count + _PRIOR_LABELS) * np.log(left) - costs) @ left)


def _evidence(
    basis: Basis, kept: Array, likelihood: Likelihood, scores: Array
) -> tuple[Array, Array]:
    """For each prior variance of the grid: what some features gain in deviance, and what they cost.

    The likelihood is taken to be Gaussian around the `scores`, with one curvature for all classes.
    """
    target = likelihood.target
    features = likelihood.design.features(kept) * np.sqrt(basis.scales[kept], dtype=np.float32)
    curvature = likelihood.weights * target.curvature(target.link(scores)).mean(axis=1)
    weighted = features * np.sqrt(curvature, dtype=np.float32)[:, None]
    sizes, axes = np.linalg.eigh((weighted.T @ weighted).astype(np.float64))
    slopes = ((axes.T @ times(features.T, _errors(likelihood, scores))) ** 2).sum(axis=1)
    variances = np.exp(_USUAL_LOG_VARIANCE + _LOG_VARIANCE_GRID)[:, None]
    shrinkage = 1 + variances * np.maximum(sizes, 0)
    costs = max(len(target) - 1, 1) * np.log(shrinkage).sum(axis=1)
    return (slopes * variances / shrinkage).sum(axis=1), costs


def _on_grid(deviances_saved: Array) -> Array:
    """The posterior probabilities of the grid's variances."""
    return softmax(deviances_saved[None] / 2 - _LOG_VARIANCE_GRID**2 / 8)[0]


def measure_selection_bias(offset: Array, labelled: Array) -> float:
    """From 0 to 1: how far the labelled rows' mean score is from all rows', beyond chance."""
    if not len(labelled):
        return 0.0
    distance = ((labelled.mean(axis=0) - offset.mean(axis=0)) ** 2).sum() / (
        offset.var(axis=0).sum() + 1e-9
    )
    return float(np.tanh(max(distance - 4 / len(labelled), 0)))


def _errors(likelihood: Likelihood, scores: Array) -> Array:
    return (likelihood.targets - likelihood.target.link(scores)) * likelihood.weights[:, None]
