"""Inputs that learn from the labels what no smooth feature holds: trees and random effects."""

from dataclasses import replace
from typing import Any

import numpy as np

from reform.adapted.sources import Blend, EffectSource, Rows, Source, TreeSource, tree_columns
from reform.anchor.base import Base
from reform.anchor.sample import Sample
from reform.anchor.settings import AnchorSettings
from reform.current.labels import Labels
from reform.current.task import CurrentTask
from reform.learners.effects import fit_effects
from reform.learners.growing import Examples, Shape, boost
from reform.learners.trees import Trees
from reform.linalg.matrix import Array
from reform.tables.bins import Bins
from reform.tables.columns import MAX_INDICATORS
from reform.tables.guard import SUPPORT
from reform.tables.table import find
from reform.threads import side_by_side

# Only one model is then grown, so it can afford a thorough search for each split.
_FOR_VERY_MANY_LABELS: dict[str, Any] = {
    "boost_depth": (6, 6),
    "boost_features": 1,
    "most_boost_features": 64,
    "boost_cuts": 4,
    "boost_repeats": 0,
    "most_split_rows": 40_000,
    "most_boost_rounds": 100,
}


def held_out_folds(labels: Labels, settings: AnchorSettings) -> Array:
    """Each label's fold. Of very many labels only one fold is held out, and the rest get -1."""
    if len(labels) <= settings.most_held_out:
        return labels.folds(settings.folds)
    count = max(2 * len(labels) // settings.most_held_out, settings.folds)
    return np.where(labels.folds(count) == 0, 0, -1)


def boosted_trees(
    task: CurrentTask,
    sample: Sample,
    base: Base,
    labels: Labels,
    labelled: Rows,
    start: Array,
    folds: Array,
    relevance: Array,
    settings: AnchorSettings,
) -> tuple[Source, Array]:
    """What trees add to the scores `start`, and what they add to each row that they did not see.

    The folds' trees, averaged, are the source, so nothing is grown twice. `relevance` ranks the
    prepared columns of a wide table, until there are labels enough to do so.
    """
    count, targets = len(labels), labels.targets
    if count > settings.most_held_out:
        settings = replace(settings, **_FOR_VERY_MANY_LABELS)
    if count >= settings.labels_to_pick_columns and len(relevance) > settings.most_binned:
        relevance = labelled.relevance(targets)
    names = task.columns.leading(np.argsort(-relevance, kind="stable"), settings.most_binned).names
    bins = task.reuse(_bins, sample, frozenset(names))
    reads = Blend([base.source], np.ones(1), base.selection)
    codes = tree_columns(labelled, bins, reads)
    # A column that is listed several times is tried more often, and at more thresholds.
    new = np.flatnonzero(
        base.reliability * (find(bins.columns.sources, task.match.shared) >= 0) < 0.5
    )
    listed = np.append(np.arange(codes.shape[1]), np.tile(new, settings.boost_repeats))
    examples = Examples(codes[:, listed], targets, labels.weights / np.clip(base.noise, 0.1, 1))
    share = min(1, settings.most_split_rows / count)
    depth = round(np.interp(np.log10(count), [2, 4], settings.boost_depth))
    tried = settings.boost_features, settings.most_boost_features, settings.boost_cuts
    shape = Shape(depth, SUPPORT, *tried, share, settings.boost_penalty)
    rounds = min(settings.boost_rounds * np.sqrt(count), settings.most_boost_rounds)
    effort, held_out = min(settings.many_classes / targets.shape[1], 1), np.zeros(targets.shape)

    def grow(fold: int) -> Trees:
        out, pace = folds == fold, (settings.boost_rate, rounds)
        trees = boost(labels.target, examples[~out], start[~out], shape, *pace, fold, effort)
        trees = replace(trees, features=listed[trees.features].astype(np.int16))
        held_out[out] = trees(codes[out])
        return trees

    parts = side_by_side(grow, range(folds.max() + 1))
    return TreeSource(bins, Trees.joined(parts, 1 / len(parts)), reads=reads), held_out


def category_effects(labels: Labels, labelled: Rows, start: Array) -> tuple[Source, Array] | None:
    """The same from the columns that have too many categories for an indicator each, if any."""
    many = labelled.preparation.columns.many
    names = sorted(name for name, known in many.items() if len(known) > MAX_INDICATORS)
    effects, left_out = fit_effects(
        labels.target, labelled.table, names, labels.targets, labels.weights, start
    )
    sources = list(map(EffectSource, effects))
    return (Blend(sources, np.ones(len(sources)), 0 * start[0]), left_out) if sources else None


def _bins(task: CurrentTask, sample: Sample, names: frozenset[str]) -> Bins:
    return Bins.fit(sample.rows.table, task.columns.only(names).sorted())
