"""Pseudo-labels for the current rows, from the former model. EM starts from them."""

from dataclasses import dataclass, replace

import numpy as np

from reform.adapted.borrowing import Borrowing
from reform.anchor.discriminant import Groups
from reform.anchor.former_score import FormerScore
from reform.anchor.gaussians import gaussians
from reform.anchor.graph import Geometry
from reform.anchor.settings import AnchorSettings, Options
from reform.current.labels import Labels
from reform.current.task import CurrentTask
from reform.former.groups import ClassModel, Mixture, averages
from reform.linalg.geometry import spread
from reform.linalg.matrix import Array, Matrix, softmax, times
from reform.tables.guard import SUPPORT


@dataclass(frozen=True, eq=False)
class PseudoLabels:
    """`likelihoods` is each class's log-likelihood under `mixture`, and `signal` is its weight.

    The pseudo-labels combine that, the former score and the transported weights, and are spread
    over the graph. `ratios` are their probabilities over each class's mean. `agreement`, from 0
    to 1, is how well the new columns alone reproduce the former score's classes.
    """

    likelihoods: Array
    ratios: Array
    mixture: Mixture | None = None
    groups: Groups | None = None
    signal: float = 0.0
    agreement: float = 0.0
    borrowing: Borrowing | None = None


def pseudo_labels_for(
    task: CurrentTask,
    score: FormerScore,
    geometry: Geometry,
    labels: Labels,
    options: Options,
    settings: AnchorSettings,
) -> PseudoLabels:
    """Labels are read only to place classes that the former task did not have."""
    assert task.former is not None
    if labels.classes == task.former.classes:
        return task.reuse(_without_labels, score, geometry, options, settings)
    return _pseudo_label(task, score, geometry, geometry.sample.among(labels), options, settings)


def _without_labels(
    task: CurrentTask,
    score: FormerScore,
    geometry: Geometry,
    options: Options,
    settings: AnchorSettings,
) -> PseudoLabels:
    none = np.empty(0, dtype=np.intp)
    labels = Labels.of_classes(none, none, task.formers, task.class_sort_keys)
    return _pseudo_label(task, score, geometry, labels, options, settings)


def _pseudo_label(
    task: CurrentTask,
    score: FormerScore,
    geometry: Geometry,
    labels: Labels,
    options: Options,
    settings: AnchorSettings,
) -> PseudoLabels:
    former, count, Z = task.former, len(labels.target), geometry.sample.rows.prepared
    assert former is not None
    known = labels.places(former)
    nothing = np.zeros((len(Z), count))
    found = PseudoLabels(
        nothing,
        nothing + 1,
        agreement=_agreement(geometry, softmax(score.intercept + score.offset)),
    )
    kept, shared = task.overlap.with_moments(former)
    if len(kept):
        model = former.scrubbed.class_model
        model = model if settings.groups else model.ungrouped()
        mixture = _mixture(model, kept, shared, Z, labels, known)
        chance = settings.chance_separation
        separation = max(model.separation[kept].mean(), chance)
        found = replace(
            found,
            mixture=mixture,
            groups=_groups(mixture, Z, settings.group_temperature),
            likelihoods=mixture.log_likelihood(Z, count),
            signal=float(1 - (chance / separation) ** 2) if options.cautious else 1.0,
        )
    if former.predictor:
        found = replace(found, signal=1.0)
    shares = np.full(count, 1 / count)
    shares[known] = former.counts / former.counts.sum() * len(known) / count
    held = settings.gaussians_in_em * found.likelihoods + settings.prior_in_em * labels.widen(
        score.offset, former
    )
    scores = found.signal * held + np.log(shares)
    if options.transport_weight and not former.predictor and task.cost.size:
        plan, X = task.plan(settings.transport_smoothing), task.prepared("standard")
        weights = task.overlap.prior(former, X.shape[1], plan)
        weights[task.overlap.shared] = 0  # The mixture covers these.
        moved = labels.widen(times(X, weights)[geometry.sample.chosen], former)
        scores += options.transport_weight * (moved - moved.mean(axis=0))
        found = replace(found, borrowing=Borrowing.from_plan(plan, *task.names))
    spread_out = spread(
        geometry.graph, softmax(scores), settings.pseudo_label_reach, settings.pseudo_label_steps
    )
    return replace(found, ratios=spread_out / (spread_out.mean(axis=0) + 1e-12))


def _agreement(geometry: Geometry, probabilities: Array) -> float:
    shares = probabilities.mean(axis=0)
    weights, offsets = geometry.own.fit(probabilities)
    guesses = (times(geometry.own.rows, weights) + offsets + np.log(shares)).argmax(axis=1)
    agreed, most = (
        probabilities[np.arange(len(probabilities)), guesses].mean(),
        probabilities.max(axis=1).mean(),
    )
    return float(np.clip((agreed - shares.max()) / (most - shares.max() + 0.02), 0, 1))


def _mixture(
    model: ClassModel, kept: Array, shared: Array, Z: Matrix, labels: Labels, known: Array
) -> Mixture:
    """The former groups, and one more for each new class: around its labelled rows.

    A model file stores the centres, so a class of under `SUPPORT` labels gets the table's mean.
    """
    means, classes, sizes = model.means[:, kept], known[model.classes], model.sizes
    for code in np.setdiff1d(np.arange(len(labels.target)), known):
        rows = labels.rows[labels.values == code]
        found = (
            averages(Z[:, shared], [rows]) * len(rows) / (len(rows) + 1)
            if len(rows) >= SUPPORT
            else 0 * means[:1]
        )
        means, classes, sizes = (
            np.vstack([means, found]),
            np.append(classes, code),
            np.append(sizes, 1),
        )
    return gaussians(model, kept, shared, means, classes, sizes)


def _groups(mixture: Mixture, Z: Matrix, temperature: float) -> Groups:
    probabilities = softmax(mixture.scores(Z) / temperature) + 1e-12
    by_class = probabilities @ np.eye(mixture.classes.max() + 1, dtype=np.float32)[mixture.classes]
    return Groups(mixture.classes, probabilities / by_class[:, mixture.classes])
