"""Anchor's model of one task, up to its weights: the base, the inputs and the features."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reform.adapted.sources import Blend, Rows
from reform.anchor.base import Base, base_of_classes, base_of_number
from reform.anchor.basis import Basis, basis_for
from reform.anchor.corrections import boosted_trees, category_effects, held_out_folds
from reform.anchor.evidence import Evidence
from reform.anchor.inputs import Input, inputs_from_rows
from reform.anchor.posterior import Design, Likelihood
from reform.anchor.rule import INPUTS, RuleTable, Statistics
from reform.anchor.sample import Sample
from reform.anchor.settings import AnchorSettings, Options
from reform.anchor.statistics import (
    feature_statistics,
    measure_selection_bias,
    noise_left,
    task_statistics,
)
from reform.anchor.trust import Opinion, strengths
from reform.current.repeats import independence
from reform.current.task import CurrentTask
from reform.linalg.matrix import Array
from reform.tables.guard import SUPPORT
from reform.tables.target import Classes, Number


@dataclass(frozen=True, eq=False)
class Model:
    """The first inputs are the former scores, one for each of the `opinions`.

    The labels are worth `count` independent ones.
    """

    opinions: list[Opinion]
    base: Base
    inputs: list[Input]
    basis: Basis
    likelihood: Likelihood
    statistics: Statistics
    count: float

    def design(self, rows: Rows) -> Design:
        """Of any rows of the current task."""
        offset = rows.scores(self.base.source)
        scores = np.reshape([rows.scores(x.source) for x in self.inputs], (-1, *offset.shape))
        return Design(offset, scores, self.basis.blocks(rows))

    def source(self, weights: Array) -> Blend:
        """What scores a row under these weights. It holds no row."""
        of_inputs, of_blocks = self.likelihood.design.split(weights)
        sources = [*(each.source for each in self.inputs), self.base.source]
        blend = Blend(sources, np.append(of_inputs, 1), 0 * self.base.selection)
        return self.basis.add_features(blend.flat(), of_blocks)


def build_model(
    evidence: Evidence, meaning: RuleTable, options: Options, settings: AnchorSettings
) -> Model:
    """`meaning` is the part of the rule that sets the trust."""
    task, sample, labelled = evidence.task, evidence.sample, evidence.labelled
    opinions = evidence.believed(meaning if options.cautious else None)
    classes = evidence.labels.classes
    basis, weights = task.reuse(_basis, sample, evidence.opinions, classes, settings)
    reliability = float(weights @ [x.reliability for x in opinions] / (weights.sum() + 1e-9))
    if classes:
        rows = labelled, sample.rows, len(task.table)
        base = base_of_classes(opinions, evidence.labels, *rows, reliability, options, settings)
    else:
        given = evidence.former_numbers, evidence.labels, labelled, len(sample.chosen)
        base = base_of_number(opinions, *given, reliability, settings)
    labels, target = base.labels, base.labels.target
    offset = labelled.scores(base.source) + base.selection
    start = labels.with_fitted_intercept(offset)
    shares = independence(labels.groups, labels.targets - target.link(start))
    labels, count = replace(labels, weights=labels.weights * shares), float(shares.sum())

    basis = basis.with_reliability(reliability)
    inputs, relevance, slopes = inputs_from_rows(evidence, opinions, base, basis, options, settings)
    if len(labels) < settings.least_for_fourier or "fourier" in settings.without:
        basis = basis.without_fourier()
    # Each fold must leave its trees rows enough for two leaves.
    enough = labels.group_count >= max(settings.least_for_trees, 4 * SUPPORT)
    folds = held_out_folds(labels, settings)
    if enough and "trees" not in settings.without:
        trees = boosted_trees(
            task, sample, base, labels, labelled, start, folds, relevance, settings
        )
        # Trees that were grown on unusual rows extrapolate to the others, so they count for less.
        bias = measure_selection_bias(base.offset, offset - base.selection - base.source.intercept)
        shrunk = Blend([trees[0]], np.array([1 - bias]), 0 * base.selection)
        inputs.append(Input("trees", shrunk, held_out=trees[1]))
    if effects := category_effects(labels, labelled, start):
        inputs.append(Input("effects", effects[0], held_out=effects[1]))
    inputs = [each for each in inputs if each.kind not in settings.without]

    # The weights are fitted to the labels that the trees held out.
    kept = np.flatnonzero(folds >= 0)
    if len(kept) < len(labels):
        labelled = Rows(labelled.table.take(kept), labelled.preparation, target)
        base, labels = replace(base, labels=base.labels[kept]), labels[kept]
        offset, start = offset[kept], start[kept]
    scores = [labelled.scores(x.source) if x.held_out is None else x.held_out[kept] for x in inputs]
    design = Design(
        offset, np.reshape(scores, (len(inputs), *offset.shape)), basis.blocks(labelled)
    )
    likelihood = Likelihood(target, design, labels.targets, labels.weights / base.noise)
    if not labels.classes:
        left = noise_left(basis, likelihood, start)
        base = replace(base, noise=base.noise * left)
        likelihood = replace(likelihood, weights=likelihood.weights / left)
    of_features = feature_statistics(basis, likelihood, start)
    kinds = [each.kind for each in inputs]
    statistics = Statistics(
        task_statistics(
            evidence, opinions, base, basis, likelihood, start, kinds, of_features, count
        )
        | slopes,
        np.array([list(INPUTS).index(kind) for kind in kinds], dtype=np.intp),
        np.array([each.gate for each in inputs]),
        basis.kinds,
        basis.scales_without(settings.without),
        of_features,
        len(target),
    )
    return Model(opinions, base, inputs, basis, likelihood, statistics, count)


def _basis(
    task: CurrentTask,
    sample: Sample,
    opinions: list[Opinion],
    classes: list[Any],
    settings: AnchorSettings,
) -> tuple[Basis, Array]:
    """Of the former scores at face value, so that it needs no label. Also returns their weights."""
    weights = strengths(opinions, settings)
    former = Blend([each.source for each in opinions], weights, np.zeros(len(classes) or 1))
    rows = sample.rows.under(Classes(classes) if classes else Number(0, 1))
    return basis_for(task, rows, former, settings), weights
