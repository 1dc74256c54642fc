"""Rows drawn from a version 1 model, to describe it anew without the exact values that it held."""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd

from reform.former.groups import ClassModel
from reform.linalg.matrix import Array
from reform.tables.columns import Columns, reading_for
from reform.tables.inputs import as_table
from reform.tables.preparation import Preparation
from reform.tables.table import Table, find

_MOST_CELLS = 20_000_000


def drawn_rows(
    model: ClassModel, preparation: Preparation, shareable: Array
) -> tuple[Table, Array]:
    """As many rows as it had, up to a limit, and their classes. Columns lacking moments are NaN."""
    # The seed comes from the very numbers to be hidden, so nobody without them can undo the draws.
    random = np.random.default_rng(list(hashlib.sha256(model.means.tobytes()).digest()))
    share = min(1, _MOST_CELLS / model.sizes.sum() / len(preparation.columns.encoded))
    groups = np.repeat(np.arange(len(model.sizes)), np.maximum(model.sizes * share, 5).astype(int))
    variances, axes = np.linalg.eigh(model.covariance.astype(np.float64))
    noise = random.normal(size=(len(groups), len(axes))) * np.sqrt(np.maximum(variances, 0) + 0.01)
    means, scales = preparation.means[:, shareable], preparation.scales[:, shareable]
    squashed = (model.means[groups] + noise @ axes.T) * scales[1] + means[1]
    values = np.full((len(groups), len(preparation.columns.encoded)), np.nan)
    values[:, shareable] = np.sinh(squashed) / 2 * scales[0] + means[0]
    return _decoded(values, preparation.columns), model.classes[groups]


def _decoded(values: Array, columns: Columns) -> Table:
    frame = pd.DataFrame(values[:, : len(columns.numeric)], columns=columns.numeric)
    text = {}
    for name, categories in columns.categories.items():
        indicators = values[:, find(columns.sources, [name]) == 0]
        text[name] = pd.Series(np.array(categories)[indicators.argmax(axis=1)]).mask(
            np.isnan(indicators[:, 0])
        )
    return as_table(frame.assign(**text), None, replace(reading_for([columns]), only=True))
