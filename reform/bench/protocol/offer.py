"""Everything that a method may ask for in one trial. Test labels are not here."""

import pickle
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reform.bench.data.dataset import Dataset
from reform.bench.protocol.common import Common
from reform.bench.protocol.published import MinMaxPreparation
from reform.bench.protocol.split import take
from reform.former.summary import create_empty_summary
from reform.linalg.matrix import Array
from reform.tables.preparation import Preparation


class Offer:
    """The current task's rows in one preparation (None for raw columns), and the rest on demand.

    Rows are numbered by their place in `current`. Each property is a method's argument of that
    name, or None where the dataset has no such thing.
    """

    def __init__(self, dataset: Dataset, common: Common, style: str | None) -> None:
        self._dataset, self._common, self._style = dataset, common, style
        self._offered = common.split.rows.current
        self._test: tuple[Array, pd.DataFrame] | None = None
        self._places = np.full(len(dataset.X), -1)
        self._places[self._offered] = np.arange(len(self._offered))

    def argument(self, name: str) -> Any:
        """A copy, so that a method that writes into its inputs harms no later cell."""
        # `deepcopy` is several times slower on a former model's lists of column names.
        return pickle.loads(pickle.dumps(getattr(self, name), pickle.HIGHEST_PROTOCOL))

    def labelled(self, rows: Array) -> pd.DataFrame:
        return self.current.take(self._places[rows])

    def unlabelled(self, labelled: Array) -> pd.DataFrame:
        return self.current.drop(index=self._places[labelled])

    def test(self, rows: Array) -> pd.DataFrame:
        if self._test is None or self._test[0] is not rows:
            offered = (self._places[rows] >= 0).all()
            X = self.labelled(rows) if offered else self._prepare(self._raw(rows))
            self._test = rows, X.reset_index(drop=True)
        return self._test[1].copy()

    @cached_property
    def current(self) -> pd.DataFrame:
        return self._prepare(self._raw(self._offered))

    @cached_property
    def former_data(self) -> tuple[pd.DataFrame, Array]:
        split = self._common.split
        X = split.former_X(self._dataset)
        if self._dataset.former_X is None:
            X = self._with_raw_only(X, split.rows.former)
        elif self._style is None and self._dataset.former_raw_only is not None:
            X = X.join(self._dataset.former_raw_only)
        X = self._prepare(X, self.former_preparation)
        return X, np.array(split.former_y)

    @cached_property
    def shared(self) -> list[str] | None:
        if not self._common.split.shared:
            return None
        if self._style is None:
            more = self._dataset.raw_only
            earlier = more if self._dataset.former_X is None else self._dataset.former_raw_only
            both = [] if more is None or earlier is None else [n for n in more if n in earlier]
            return self._common.split.shared + both
        current = set(self.preparation.columns.encoded)
        return [name for name in self.former_preparation.columns.encoded if name in current]

    @property
    def has_summary(self) -> bool:
        """False for scaled columns under the published protocol, whose former model is linear."""
        return not isinstance(self.preparation, MinMaxPreparation)

    @property
    def former(self) -> Any:
        return self._common.former

    @property
    def former_weights(self) -> Any:
        """What the paper's former task leaves: a linear model, and its columns' moments."""
        return replace(self._common.former, summary=create_empty_summary())

    @property
    def formers(self) -> Any:
        return self._common.formers

    @property
    def history(self) -> list[tuple[pd.DataFrame, Array]] | None:
        return self._dataset.history or None

    @property
    def former_preparation(self) -> Preparation:
        return self._common.former_preparation

    @property
    def preparation(self) -> Preparation:
        return self._common.preparation

    @property
    def cost(self) -> Array | None:
        return self._common.cost

    @property
    def embeddings(self) -> pd.DataFrame | None:
        return self._dataset.embeddings

    @property
    def former_network(self) -> Any:
        return self._dataset.former_network

    def _raw(self, rows: Array) -> pd.DataFrame:
        X = take(self._dataset.X, rows, self._common.split.current_columns)
        return self._with_raw_only(X, rows)

    def _with_raw_only(self, X: pd.DataFrame, rows: Array) -> pd.DataFrame:
        more = self._dataset.raw_only
        if self._style is not None or more is None:
            return X
        return X.join(take(more, rows, list(more)))

    def _prepare(self, raw: pd.DataFrame, fitted: Preparation | None = None) -> pd.DataFrame:
        fitted = fitted or self.preparation
        return raw if self._style is None else fitted.restyled(self._style).frame(raw)
