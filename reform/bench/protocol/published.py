"""The inputs of a trial under `protocol=published`: columns in [0, 1], and the former weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reform.bench.data.dataset import Dataset
from reform.bench.protocol.common import Common
from reform.bench.protocol.split import split, take
from reform.bench.specs import Cell, Protocol
from reform.current.overlap import Overlap
from reform.former.model import MAX_MOMENT_COLUMNS, FormerModel
from reform.former.summary import create_empty_summary
from reform.linalg.matrix import Array, inverse
from reform.paper.emit import emit, squared_distances
from reform.paper.least_squares import cross_validated_ridge, signs
from reform.tables.columns import Columns
from reform.tables.preparation import Preparation
from reform.tables.target import Number


@dataclass(frozen=True)
class MinMaxPreparation(Preparation):
    """Scales each column to [0, 1], whatever style a method asks for.

    `means` holds each column's minimum and `scales` its range. A text column's values are their
    indices in its `categories`. A missing value becomes the column's mean, from `fill_values`.
    """

    categories: dict[str, pd.Index]
    fill_values: Array

    def transform(self, X: Any) -> Array:
        values = _encode_ordinal(X[self.columns.numeric], self.categories)
        values = np.where(np.isnan(values), self.fill_values, values)
        return ((values - self.means[0]) * inverse(self.scales[0])).astype(np.float32)

    def restyled(self, style: str) -> Preparation:
        return self


def prepare_published(dataset: Dataset, protocol: Protocol, cell: Cell) -> Common:
    """The split, each task's scaling, the former linear model and the cost matrix."""
    parts = split(dataset, protocol, cell)
    former_X = parts.former_X(dataset)
    current_X = take(dataset.X, parts.rows.current, parts.current_columns)
    categories = _list_categories(former_X, current_X)
    former_scaling, scaling = (_fit_min_max(X, categories) for X in (former_X, current_X))
    former_rows = former_scaling.transform(former_X)
    former = _fit_former_model(former_rows, parts.former_y, former_scaling)
    overlap = Overlap.between(former, parts.current_columns)
    cost = None
    if (embeddings := dataset.embeddings) is not None:
        names = current_X.columns[overlap.own], former_X.columns[overlap.lost]
        cost = squared_distances(*(embeddings.loc[side].to_numpy(np.float32) for side in names))
    elif parts.shared:
        cost = squared_distances(
            _compute_codes(scaling.transform(current_X), overlap.shared, overlap.own),
            _compute_codes(former_rows, overlap.shared_before, overlap.lost),
        )
    return Common(parts, [former], former_scaling, scaling, cost)


def _list_categories(*tables: pd.DataFrame) -> dict[str, pd.Index]:
    """Each text column's sorted values in any table, so that the tasks' codes agree."""
    text = pd.concat([X.select_dtypes(exclude=["number", "bool"]).astype("str") for X in tables])
    return {str(name): pd.Index(sorted(column.dropna().unique())) for name, column in text.items()}


def _encode_ordinal(X: pd.DataFrame, categories: dict[str, pd.Index]) -> Array:
    """Numbers as they are, and text as codes. Missing values and unseen categories are NaN."""
    is_text = X.columns.isin(categories)
    values = np.empty(X.shape, order="F")
    values[:, ~is_text] = X.loc[:, ~is_text].to_numpy(np.float64, na_value=np.nan)
    for index in np.flatnonzero(is_text):
        name = X.columns[index]
        codes = categories[name].get_indexer(X[name].astype("str"))
        values[:, index] = np.where(codes < 0, np.nan, codes)
    return values


def _fit_min_max(X: pd.DataFrame, categories: dict[str, pd.Index]) -> MinMaxPreparation:
    values = pd.DataFrame(_encode_ordinal(X, categories))
    low, high, mean = (
        statistic.fillna(0).to_numpy() for statistic in (values.min(), values.max(), values.mean())
    )
    columns = Columns(X.columns.tolist(), {}, {})
    return MinMaxPreparation("zscore", columns, low[None], (high - low)[None], categories, mean)


def _fit_former_model(rows: Array, y: Array, scaling: Preparation) -> FormerModel:
    """The paper's former task: a linear least-squares SVM, with no summary for Anchor."""
    number = Number.of(y) if y.dtype.kind == "f" else None
    classes, codes = np.unique(y[:0] if number else y, return_inverse=True)
    targets = 2 * number.encode(y) if number else signs(codes, len(classes))
    weights, intercept, penalty = cross_validated_ridge(rows, targets)
    transportable = np.arange(min(len(weights), MAX_MOMENT_COLUMNS))
    return FormerModel(
        classes=classes.tolist(),
        counts=np.bincount(codes),
        preparation=scaling,
        weights=weights,
        intercept=intercept,
        penalty=penalty,
        shareable=transportable[:0],
        transportable=transportable,
        correlation=np.empty((len(transportable), 0)),
        summary=create_empty_summary(),
        number=number,
    )


def _compute_codes(rows: Array, shared: Array, own: Array) -> Array:
    """EMIT (Eq. 5 and 6) on the scaled columns, which are not centred."""
    atoms = rows[:, shared].astype(np.float64)
    atoms *= inverse(np.linalg.norm(atoms, axis=0))
    return emit(atoms.T @ atoms, rows[:, own].T @ atoms / np.sqrt(len(rows)))
