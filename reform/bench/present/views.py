"""What the report shows for each metric and setting, and the numbers that its script needs."""

from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from reform.bench.present import paper, sheets
from reform.bench.present.charts import Chart, line_chart, time_chart
from reform.bench.present.labels import LabelTables
from reform.bench.present.results import AXES, what_was_given
from reform.bench.present.sheets import Entry, Sheet
from reform.bench.present.standings import LOSS, Standings
from reform.bench.present.statistics import holm
from reform.bench.present.table1 import Table1
from reform.bench.present.verdict import rivals_of
from reform.bench.specs import PUBLISHED, Run

TABLE1 = "table1"
_FIGURE3 = (
    "{} as more columns are shared, and as labels are added. Each point is a mean over {} trials, "
    "and each band one standard error. The setting figure3.methods adds methods."
)
_BY_LABELS = (
    "Each point is a mean over tables, and each band one standard error, after each table's median "
    "over the methods is taken off. A line breaks where small datasets lack a budget, and "
    "brackets count the tables that are left."
)


@dataclass(frozen=True)
class View:
    """One metric in one `setting`, which is `TABLE1` or a number of labels."""

    setting: str
    caption: str
    standings: Standings
    board: Sheet
    datasets: Sheet
    times: Chart
    verdict: Sheet | None = None

    @property
    def metric(self) -> str:
        return self.standings.name


@dataclass(frozen=True)
class Topic:
    """One metric of one experiment: its views, and the sheets and figure that they share."""

    views: list[View]
    sheets: list[Sheet]
    figure: str
    caption: str
    charts: list[Chart]


def by_class(run: Run, table: Table1, curves: dict[str, pd.DataFrame]) -> list[Topic]:
    topics = []
    for metric, sheet in table.scored.items():
        standings = table.standings[metric]
        title = standings.metric.title
        charts = [
            _curve(cells[cells["dataset"] == dataset.name], axis, metric, sheets.label(dataset))
            for dataset, (axis, cells) in product(run.scored_datasets("curves"), curves.items())
        ]
        ablation = sheets.ablation(run, "Ablation", {title: standings})
        is_comparable = metric == "accuracy" and run.settings["protocol"] == PUBLISHED
        others = [ablation, _beside_paper(run, standings) if is_comparable else None]
        # The leading table says what each was given.
        rows = {name: row[1:] for name, row in sheet.rows.items()}
        extra = [(name, row[1:]) for name, row in sheet.extra]
        datasets = Sheet(f"{title} on each dataset", sheet.sections[1:], rows, extra)
        view = _view(TABLE1, table.caption, standings, datasets)
        caption = _FIGURE3.format(title, standings.cells["trial"].nunique())
        topics.append(
            Topic([view], list(filter(None, others)), f"Figure 3: {title}", caption, charts)
        )
    return topics


def at_random(run: Run, tables: LabelTables) -> list[Topic]:
    topics = []
    for metric, each in tables.metrics.items():
        verdict = tables.verdict if metric == LOSS and tables.verdict.extra else None
        views = [
            replace(_view(str(count), tables.caption, one, each.datasets[count]), verdict=verdict)
            for count, one in each.standings.items()
        ]
        chart = line_chart(
            "Mean over tables", "Labels", each.ticks, each.overall, each.band, each.stretches
        )
        figure = f"{each.title} by number of labels"
        topics.append(Topic(views, [each.means, *each.others], figure, _BY_LABELS, [chart]))
    return topics


def for_script(run: Run, view: View, numbers: dict[str, int]) -> dict[str, Any]:
    """Every pair's lead and tests, so that the page can speak of whichever methods are chosen.

    A pair is listed once, with the lower number first.
    """
    standings = view.standings
    pairs = list(combinations(sorted(standings.means, key=numbers.__getitem__), 2))
    leads, p = (part.reindex(columns=pairs).to_numpy() for part in standings.contests)
    # Rounding down never moves a p-value across the significance level.
    tests = np.stack([leads.round(4), *(np.floor(1e4 * x) / 1e4 for x in (p, holm(p)))]).T
    over_tables = standings.leads(pairs).to_numpy(float).round(5)
    rivals = rivals_of(standings.cells, {name: about.base for name, about in run.about.items()})
    labels = {grid.dataset.name: sheets.label(grid.dataset) for grid in run.grids}
    return {
        "setting": view.setting,
        "metric": view.metric,
        "title": standings.metric.title,
        "percent": view.metric == LOSS,
        "test": "the paper's t-test" if view.setting == TABLE1 else "the corrected t-test",
        "tables": len(standings.tables),
        "datasets": [labels[name] for name in standings.contests[0].index],
        "methods": [numbers[name] for name in standings.means],
        "order": [numbers[name] for name in standings.order],
        "means": {numbers[name]: f"{standings.overall[name]:.3f}" for name in standings.order},
        "rivals": {numbers[name]: [numbers[n] for n in others] for name, others in rivals.items()},
        "pairs": {
            f"{numbers[first]} {numbers[second]}": {"overall": overall, "datasets": datasets}
            for (first, second), overall, datasets in zip(
                pairs, _listed(over_tables), _listed(tests), strict=True
            )
        },
    }


def _listed(values: np.ndarray) -> list[Any]:
    """JSON has no NaN."""
    return np.where(np.isnan(values), None, values).tolist()  # type: ignore[call-overload]


def _view(setting: str, caption: str, standings: Standings, datasets: Sheet) -> View:
    cells, title = standings.cells, standings.metric.title
    columns = {
        "Mean": sheets.overall(standings),
        "Rank": sheets.ranks(standings),
        **sheets.costs(cells),
        "Given": {name: Entry(text) for name, text in what_was_given(cells).items()},
    }
    board = sheets.sheet(title, columns)
    board = replace(board, rows=dict.fromkeys(standings.order, []) | board.rows)
    board = sheets.with_base_rate(board, [standings], {"Mean": standings.base_rate})
    times = time_chart(f"{title} against time", sheets.seconds(cells), standings.overall)
    return View(setting, caption, standings, board, datasets, times)


def _curve(cells: pd.DataFrame, axis: str, metric: str, title: str) -> Chart:
    groups = cells.groupby([axis, "method"], observed=True)[metric]
    means, errors = groups.mean(skipna=False).unstack(), groups.sem(skipna=False).unstack()
    ticks = [f"{value:,g}" for value in means.index]
    band = [means - errors, means + errors]
    return line_chart(title, AXES[axis], ticks, means, band, [list(range(len(means)))])


def _beside_paper(run: Run, standings: Standings) -> Sheet | None:
    """Our scores beside the paper's. Stand-in datasets are not comparable, and are left out."""
    names = [name for name in paper.TABLE1_METHODS if name in standings.means]
    columns = {
        dataset: {
            name: Entry(f"{means[name]:.3f} ({paper.TABLE1[dataset, name][0]:.3f})")
            for name in names
        }
        for dataset in (d.name for d in run.scored_datasets() if not d.source.stand_in)
        if (dataset, "svm") in paper.TABLE1 and dataset in standings.means.index
        for means in [standings.means.loc[dataset]]
    }
    title = "Beside the paper, whose means are in brackets (2 labels a class, 10% shared)"
    return sheets.sheet(title, columns) if names and columns else None
