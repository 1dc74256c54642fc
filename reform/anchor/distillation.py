"""A forest on the new columns that learns to repeat the former score. It needs no label.

What the new columns have in common with that score is likely the target.
"""

import numpy as np

from reform.adapted.sources import Source, TreeSource
from reform.anchor.former_score import FormerScore
from reform.anchor.sample import Sample
from reform.anchor.settings import AnchorSettings
from reform.current.task import CurrentTask
from reform.learners.growing import Examples, Shape, forest
from reform.linalg.matrix import Array, softmax
from reform.tables.bins import Bins
from reform.tables.guard import SUPPORT
from reform.tables.table import find
from reform.tables.target import Classes


def distilled(
    task: CurrentTask, sample: Sample, score: FormerScore, settings: AnchorSettings
) -> tuple[Source, Array, Array] | None:
    """The forest's scores of the former classes, their mean, and the sampled rows' above it."""
    new = np.flatnonzero(find(task.columns.sources, task.match.new) >= 0)
    if not len(new) or len(sample.chosen) < settings.least_for_distilling:
        return None
    rows = np.random.default_rng(0).permutation(len(sample.chosen))[: settings.most_distilled_rows]
    probabilities, table = (
        softmax(score.intercept + score.offset[rows]),
        sample.rows.table.take(rows),
    )
    relevance = sample.rows.relevance(score.offset)
    columns = task.columns.leading(
        new[np.argsort(-relevance[new])], settings.most_distilled_columns
    )
    bins = Bins.fit(table, columns.sorted())
    examples = Examples(bins.codes(table), probabilities, np.ones(len(rows)))
    trees = forest(examples, Shape(10, SUPPORT, 0.4), settings.distilled_trees, 0)
    source, intercept = (
        TreeSource(bins, trees, averaged=True),
        Classes([]).unlink(probabilities.mean(axis=0)),
    )
    return source, intercept, sample.rows.scores(source) - intercept
