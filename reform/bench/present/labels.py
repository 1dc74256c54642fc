"""What the experiment `labels` says: the verdict, and each metric by the number of labels."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from reform.bench.present import sheets
from reform.bench.present.annotated import MARKS, meaning_of_marks
from reform.bench.present.notes import notes
from reform.bench.present.results import metrics_of, what_was_given
from reform.bench.present.sheets import Entry, Sheet
from reform.bench.present.standings import LOSS, LOSS_METRIC, Standings, standings_by_metric
from reform.bench.present.statistics import friedman_p
from reform.bench.present.verdict import rivals_of, verdicts
from reform.bench.specs import Run

VERDICT = (
    "The loss is the log loss, or the relative RMSE of a number, and is averaged on a log scale. "
    "A lead is how much lower a method's loss is than the best rival's, in percent, with a 95% "
    "interval from resampling tables. Labels saved is how many times more random labels the best "
    "rival needs to match the method."
)
_RANKS = (
    "Ranks are across tables. Friedman's p tests whether the ranked methods differ at all. "
    "Two differ at 95% if their ranks are further apart than Nemenyi's critical difference."
)


@dataclass(frozen=True)
class MetricSheets:
    """One metric's tables. `standings` and `datasets` are keyed by the number of labels.

    `others` holds the tables of tests, ranks and ablations.
    """

    title: str
    standings: dict[int, Standings]
    means: Sheet
    datasets: dict[int, Sheet]
    others: list[Sheet]
    ablation: Sheet | None

    @property
    def overall(self) -> pd.DataFrame:
        """Means over tables, with a row for each number of labels and a column for each method."""
        return pd.DataFrame({count: each.overall for count, each in self.standings.items()}).T

    @property
    def band(self) -> list[pd.DataFrame]:
        """`overall`, minus and plus one standard error."""
        bands = {count: each.band for count, each in self.standings.items()}
        return [pd.DataFrame({n: band[side] for n, band in bands.items()}).T for side in (0, 1)]

    @property
    def stretches(self) -> list[list[int]]:
        """Runs of budgets whose means cover the same datasets, so that a line may join them."""
        datasets = [set(each.means.index) for each in self.standings.values()]
        return [list(run) for _, run in groupby(range(len(datasets)), datasets.__getitem__)]

    @property
    def ticks(self) -> list[str]:
        """Each number of labels, with its number of tables where some were skipped."""
        tables = {count: len(each.tables) for count, each in self.standings.items()}
        most = max(tables.values())
        return [f"{count:,}" + f" ({n} of {most})" * (n < most) for count, n in tables.items()]


@dataclass(frozen=True)
class LabelTables:
    """`verdicts` has every method, and the sheet `verdict` those that are in `focus`."""

    caption: str
    focus: list[str]
    verdicts: pd.DataFrame
    verdict: Sheet
    metrics: dict[str, MetricSheets]
    notes: list[str]


def build(run: Run, table: pd.DataFrame) -> LabelTables:
    """`table` is from `annotated`."""
    metrics, given = {LOSS: LOSS_METRIC} | metrics_of(run, "labels"), what_was_given(table)
    budgets = {int(n): standings_by_metric(part, metrics) for n, part in table.groupby("labels")}
    order = [name for each in budgets[max(budgets)].values() for name in each.order]
    focus, found = sheets.in_focus(run, list(given), order), {}
    for name in metrics:
        if standings := {count: each[name] for count, each in budgets.items() if name in each}:
            found[name] = _sheets(run, metrics[name].title, standings, given, focus)
    leads = verdicts(table, rivals_of(table, {n: about.base for n, about in run.about.items()}))
    leads = leads.join(_marks(table), on="method")
    shown = leads[leads["method"].isin(focus) | (leads["chosen"] & (not run.settings["focus"]))]
    under = [VERDICT, *notes(run, "labels", table), _RANKS]
    return LabelTables(_caption(run, table), focus, leads, _verdict(run, shown), found, under)


def verdict_file(tables: LabelTables) -> str:
    return tables.verdicts.round(4).to_csv(index=False, lineterminator="\n")


def verdict_cells(row: Any) -> list[str]:
    """A row of `verdicts` as its lead, its interval and its labels saved."""
    interval = "n/a" if np.isnan(row.low) else f"{row.low:+z.1f} to {row.high:+z.1f}"
    saved = f"{row.bound} {row.labels_saved:.3g}×" if row.bound else f"{row.labels_saved:.2f}×"
    return [f"{row.lead:+z.1f}", interval, "" if np.isnan(row.labels_saved) else saved]


def _verdict(run: Run, leads: pd.DataFrame) -> Sheet:
    header = ["Labels", "Tables", "Best rival", "Lead, %", "95% interval", "Labels saved"]
    titles, rows = run.titles, []
    for row in leads.itertuples():
        texts = [f"{row.labels:,}", str(row.tables), titles[row.rival], *verdict_cells(row)]
        entries = list(map(Entry, texts))
        entries[3] = replace(entries[3], best=bool(row.low > 0))
        rows.append((titles[row.method], entries))
    title = "Verdict: the lead over the best rival, in bold where its interval is above 0"
    return Sheet(title, [header], {}, rows)


def _marks(table: pd.DataFrame) -> pd.DataFrame:
    return table.groupby(table["method"].astype(str), sort=False)[list(MARKS)].any()


def summary_file(tables: LabelTables, table: pd.DataFrame) -> str:
    """Each dataset's means, and those over all tables under the name `mean`.

    If any method is `shipped` or `chosen`, a last row of that name has 1 for each that is.
    """
    parts = {}
    for name, each in tables.metrics.items():
        means = pd.concat({n: one.means for n, one in each.standings.items()}, names=["labels"])
        overall = pd.concat({"mean": each.overall.rename_axis("labels")}, names=["dataset"])
        parts[name] = pd.concat([overall, means.swaplevel()])
    if not parts:
        return "metric,dataset,labels\n"
    summary = pd.concat(parts, names=["metric"])
    text = summary.round(6).to_csv(lineterminator="\n")
    for name, flags in _marks(table).reindex(summary.columns).items():
        text += f"{name},,,{','.join(str(int(flag)) for flag in flags)}\n" * bool(flags.any())
    return text


def _sheets(
    run: Run, title: str, standings: dict[int, Standings], given: dict[str, str], focus: list[str]
) -> MetricSheets:
    columns = {f"{count:,} labels": each for count, each in standings.items()}
    means = sheets.sheet(
        f"{title}: mean over tables",
        {"given": {name: Entry(text) for name, text in given.items()}},
        {head: sheets.overall(each) for head, each in columns.items()},
    )
    counts = [Entry(""), *(Entry(str(len(each.tables))) for each in columns.values())]
    means = sheets.with_base_rate(
        replace(means, extra=[("tables", counts)]),
        list(columns.values()),
        {head: each.base_rate for head, each in columns.items()},
    )
    tests = [
        sheets.sheet(
            f"{title}: W / T / L, {run.about[name].title} vs.",
            {head: sheets.records(each, name) for head, each in columns.items()},
        )
        for name in focus
    ]
    ablation = sheets.ablation(
        run, f"{title}: ablation, as differences in the mean", dict(reversed(columns.items()))
    )
    datasets = {count: _datasets(run, count, each) for count, each in standings.items()}
    others = [*tests, _ranks(title, columns), *filter(None, [ablation])]
    return MetricSheets(title, standings, means, datasets, others, ablation)


def _datasets(run: Run, count: int, standings: Standings) -> Sheet:
    columns, rates = sheets.by_dataset(run, "labels", standings)
    mean = "mean over tables"
    title = f"{standings.metric.title} on each dataset, at {count:,} labels"
    whole = sheets.sheet(title, columns, {mean: sheets.overall(standings)})
    return sheets.with_base_rate(whole, [standings], rates | {mean: standings.base_rate})


def _ranks(title: str, columns: dict[str, Standings]) -> Sheet:
    ranks = {head: sheets.ranks(each) for head, each in columns.items()}
    tests = {
        "Friedman's p": [friedman_p(each.contenders) for each in columns.values()],
        "critical difference": [each.ranks[1] for each in columns.values()],
    }
    extra = [
        (name, [Entry("n/a" if np.isnan(x) else f"{x:.2g}") for x in row])
        for name, row in tests.items()
    ]
    return replace(sheets.sheet(f"{title}: mean rank", ranks), extra=extra)


def _caption(run: Run, table: pd.DataFrame) -> str:
    grids = [grid for grid in run.grids if grid.experiment == "labels"]
    trials = " or ".join(map(str, sorted({grid.trials for grid in grids})))
    overlaps = sorted({point[0] for g in grids if not g.dataset.is_pair for point in g.points})
    shared = " and ".join(f"{overlap:.0%}" for overlap in overlaps)
    return (
        f"Suite {run.suite}, with labels drawn at random: means over {trials} trials"
        + (f" at {shared} of the columns shared" if shared else "")
        + ". No method sees a test row before it predicts."
        + "".join(f" {meaning}" for meaning in meaning_of_marks(table))
    )
