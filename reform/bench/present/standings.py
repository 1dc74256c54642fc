"""Compare the methods on one metric, in Table 1 or at one number of random labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reform.bench.present.statistics import (
    average_ranks,
    contests,
    mean_interval,
    standard_error,
    win_tie_lose,
)
from reform.bench.specs import Metric

# The log loss of classes, or the relative RMSE of a number. It is averaged on a log scale.
LOSS, LOSS_METRIC = "table_loss", Metric("Loss", False)
_LEAST_LOSS = 1e-6


def with_loss(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.assign(**{LOSS: cells["log_loss"].fillna(cells["relative_rmse"])})


@dataclass(frozen=True, eq=False)
class Standings:
    """`cells` are rows of a table from `annotated`, and `name` is the metric's column.

    `points` are scores on the scale where they are averaged and compared. For the loss that is
    100 times its log, so that differences are in percent.
    """

    cells: pd.DataFrame
    name: str
    metric: Metric

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Points averaged over overlaps: a row for each (dataset, trial), a column per method.

        A missing score is NaN. Cells that no method scored are dropped first, so all means in a row
        cover the same cells.
        """
        wide = self.cells.pivot(
            index=["dataset", "trial", "overlap"], columns="method", values=self.name
        )
        wide = wide.dropna(how="all").reindex(columns=list(self.cells["method"].cat.categories))
        return self._points(wide).groupby(["dataset", "trial"], observed=True).mean(skipna=False)

    @cached_property
    def points(self) -> pd.DataFrame:
        """Mean points, with a row for each dataset and a column for each method."""
        return self.trials.groupby("dataset", observed=True).mean(skipna=False)

    @cached_property
    def tables(self) -> pd.DataFrame:
        """Mean points, with a row for each table and a column for each method."""
        return self.by_table(self.points)

    def by_table(self, values: pd.DataFrame) -> pd.DataFrame:
        """The mean of each table's datasets."""
        tables = self._datasets["table"].reindex(values.index).to_numpy()
        return values.groupby(tables).mean(skipna=False)

    @cached_property
    def means(self) -> pd.DataFrame:
        """Mean scores in the metric's own units, by dataset and method."""
        return self._scores(self.points)

    @cached_property
    def spreads(self) -> pd.DataFrame:
        return self._scores(self.trials).groupby("dataset", observed=True).std()

    @cached_property
    def overall(self) -> pd.Series:
        """The mean over tables. A method needs a score on every dataset to have one."""
        return self._scores(self.tables.mean(skipna=False))

    @cached_property
    def band(self) -> tuple[pd.Series, pd.Series]:
        """`overall`, minus and plus one standard error.

        Tables differ far more than methods do, so each table's median is subtracted first. With a
        single table, the error is taken over its trials.
        """
        if len(self.tables) > 1:
            error = self.tables.sub(self.tables.median(axis=1), axis=0).sem()
        else:
            trials = self.trials.groupby("trial").mean(skipna=False).to_numpy().T
            error = standard_error(trials, self._datasets["test_share"].max())
            error = np.where(np.isfinite(error), error, np.nan)
        mean = self.tables.mean(skipna=False)
        return self._scores(mean - error), self._scores(mean + error)

    @cached_property
    def base_rates(self) -> pd.Series:
        """Each dataset's score when its features are ignored. A user's metric has none."""
        rates = self._datasets.reindex(self.points.index, columns=[f"base {self.name}"])
        return rates.iloc[:, 0]

    @cached_property
    def base_rate(self) -> float:
        tables = self.by_table(self._points(self.base_rates.to_frame()))
        return float(self._scores(tables.mean(skipna=False)).item())

    @property
    def sign(self) -> int:
        return 1 if self.metric.higher_is_better else -1

    @cached_property
    def choosers(self) -> set[str]:
        """The methods that chose their rows to label, which compete with no other."""
        return set(self.cells.loc[self.cells["chosen"], "method"].unique())

    @cached_property
    def order(self) -> list[str]:
        """The methods that have a mean, with the best first."""
        return (-self.sign * self.overall).dropna().sort_values(kind="stable").index.tolist()

    @cached_property
    def contests(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Leads in points and p-values: a row for each dataset, a column per (method, rival)."""
        return contests(self.sign * self.trials, self._datasets["test_share"])

    @cached_property
    def records(self) -> dict[tuple[str, str], str]:
        return win_tie_lose(*self.contests)

    def leads(self, pairs: list[tuple[str, str]]) -> pd.DataFrame:
        """For each (method, rival): the `lead` in points over tables, from `low` to `high`.

        `ahead` and `behind` count the tables where the method has the better and the worse mean.
        """
        first, second = (self.tables[[pair[i] for pair in pairs]].to_numpy() for i in (0, 1))
        gains = self.sign * (first - second)
        found = dict(zip(["lead", "low", "high"], mean_interval(gains), strict=True))
        return pd.DataFrame(found | {"ahead": (gains > 0).sum(0), "behind": (gains < 0).sum(0)})

    @cached_property
    def contenders(self) -> pd.DataFrame:
        """`tables` without the methods that chose their rows, signed so that higher is better."""
        return self.sign * self.tables.drop(columns=list(self.choosers))

    @cached_property
    def ranks(self) -> tuple[pd.Series, float]:
        """Each method's mean rank, and the critical difference."""
        return average_ranks(self.contenders)

    @cached_property
    def _datasets(self) -> pd.DataFrame:
        """One row for each dataset, from which to read the columns that describe it."""
        return self.cells.drop_duplicates("dataset").set_index("dataset")

    def _points(self, scores: pd.DataFrame) -> pd.DataFrame:
        return 100 * np.log(scores.clip(lower=_LEAST_LOSS)) if self.name == LOSS else scores

    def _scores(self, points: Any) -> Any:
        return np.exp(points / 100) if self.name == LOSS else points


def standings_by_metric(cells: pd.DataFrame, metrics: dict[str, Metric]) -> dict[str, Standings]:
    """For the metrics that some cell has."""
    return {n: Standings(cells, n, m) for n, m in metrics.items() if cells[n].notna().any()}
