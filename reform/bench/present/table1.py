"""The content of Table 1, independent of any file format."""

from dataclasses import dataclass

import pandas as pd

from reform.bench.data.catalog import CHANGES
from reform.bench.present import sheets
from reform.bench.present.annotated import meaning_of_marks
from reform.bench.present.notes import notes
from reform.bench.present.results import metrics_of, what_was_given
from reform.bench.present.sheets import Columns, Entry, Sheet
from reform.bench.present.standings import Standings
from reform.bench.specs import PUBLISHED, Run


@dataclass(frozen=True)
class Table1:
    """A sheet for each metric, whether or not any method has it."""

    caption: str
    standings: dict[str, Standings]
    sheets: dict[str, Sheet]
    ablation: Sheet | None
    notes: list[str]

    @property
    def scored(self) -> dict[str, Sheet]:
        """The accuracies, and the other metrics that some cell has."""
        kept = [n for n, each in self.standings.items() if "accuracy" in n or len(each.trials)]
        return {name: self.sheets[name] for name in kept}


def build(run: Run, table: pd.DataFrame) -> Table1:
    """`table` is from `annotated`."""
    metrics = metrics_of(run, "table1")
    standings = {n: Standings(table, n, m) for n, m in metrics.items() if n != "relative_rmse"}
    given = {"given": {name: Entry(text) for name, text in what_was_given(table).items()}}
    each = {name: _sheet(run, one, given) for name, one in standings.items()}
    shown = {one.metric.title: one for one in standings.values() if one.order}
    ablation = sheets.ablation(run, "Ablation: differences in the mean", shown)
    return Table1(_caption(run, table), standings, each, ablation, notes(run, "table1", table))


def _sheet(run: Run, standings: Standings, given: Columns) -> Sheet:
    datasets, rates = sheets.by_dataset(run, "table1", standings)
    whole = sheets.sheet(
        standings.metric.title, given, datasets, _means(run, standings), _tallies(run, standings)
    )
    return sheets.with_base_rate(whole, [standings], rates | {"mean": standings.base_rate})


def _means(run: Run, standings: Standings) -> Columns:
    means, blank = {"mean": standings.overall}, dict.fromkeys(standings.means, Entry(""))
    for change in CHANGES:
        if names := [d.name for d in run.scored_datasets() if d.protocol.change == change]:
            means[f"mean, {change}"] = standings.means.reindex(names).mean(skipna=False)
    return {title: sheets.scores(values, standings.sign, blank) for title, values in means.items()}


def _tallies(run: Run, standings: Standings) -> Columns:
    return {
        f"W / T / L, {run.about[name].title} vs.": sheets.records(standings, name)
        for name in sheets.in_focus(run, list(standings.means), standings.order)
    }


def _caption(run: Run, table: pd.DataFrame) -> str:
    settings, trials = run.settings, run.grids[0].trials
    seen = "are offered without labels" if settings["unlabelled"] == "all" else "are held out"
    split = any(not dataset.is_pair for dataset in run.scored_datasets())
    return (
        f"Suite {run.suite}: mean ± standard deviation over {trials} "
        f"trial{'s' * (trials > 1)}, with {settings['shots']} labels a class"
        + (f" and {settings['overlap']:.0%} of the columns shared" if split else "")
        + " under the published protocol" * (settings["protocol"] == PUBLISHED)
        + f". The test rows {seen}. W / T / L is by the paper's t-test."
        + "".join(f" {meaning}" for meaning in meaning_of_marks(table))
    )
