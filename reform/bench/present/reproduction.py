"""The reproduction of the paper's Table 1: our scores under `published`, beside the paper's."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from reform.bench.present import paper, sheets
from reform.bench.present.sheets import Entry, Sheet
from reform.bench.present.statistics import contests, win_tie_lose
from reform.bench.specs import DRAWS_PER_SPLIT

CSV_COLUMNS = ["dataset", "method", "paper", "mean", "low", "high"]
OUTSIDE_MARK = "‡"
NOTES = [
    "A split fixes the columns and rows, and its score is the mean over its label draws. A cell's "
    "range runs from the 5th to the 95th percentile of the splits' scores. The paper's standard "
    "deviations are those of a single split, so its cell is expected within that range.",
    "The paper does not give its scaling or settings. Ours were inferred from its numbers on seven "
    "of these datasets, so agreement there is no independent evidence. reut8 was held out.",
    "W / T / L counts datasets by a two-sided paired t-test over splits, at 95%. The paper's "
    "counts are over the trials of one split, and include caltech30, which is left out here.",
]


@dataclass(frozen=True)
class Reproduction:
    """`trials` has the columns `dataset`, `method`, `trial` and `accuracy` (NaN if it failed)."""

    trials: pd.DataFrame

    @cached_property
    def splits(self) -> pd.DataFrame:
        """The `mean` and `std` of accuracy over the label draws, by dataset, method and split."""
        trials = self.trials.assign(split=self.trials["trial"] // DRAWS_PER_SPLIT)
        accuracy = trials.groupby(["dataset", "method", "split"], observed=True)["accuracy"]
        return pd.DataFrame({"mean": accuracy.mean(skipna=False), "std": accuracy.std()})

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Our scores and the paper's, by dataset and method. A failed trial makes ours NaN."""
        means = self.splits["mean"].unstack("split")
        ours = pd.DataFrame(
            {
                "mean": means.mean(axis=1),
                "low": means.quantile(0.05, axis=1),
                "high": means.quantile(0.95, axis=1),
                "std": self.splits["std"].unstack("split").mean(axis=1),
            }
        ).mask(means.isna().any(axis=1), axis=0)
        published = [paper.TABLE1[key] for key in ours.index]
        cells = ours.join(pd.DataFrame(published, ours.index, ["paper", "paper_std"]))
        return cells.assign(
            error=(cells["mean"] - cells["paper"]).abs(),
            is_inside=cells["paper"].between(cells["low"], cells["high"]),
        )

    @cached_property
    def records(self) -> dict[tuple[str, str], str]:
        """The datasets won, tied and lost, for each (method, rival)."""
        means = self.splits["mean"].unstack("method")
        return win_tie_lose(*contests(means, pd.Series(0, means.index.unique("dataset"))))

    @property
    def methods(self) -> list[str]:
        return self.cells.index.unique("method").tolist()

    @property
    def caption(self) -> str:
        split_count = len(self.splits.index.unique("split"))
        return (
            f"Mean accuracy under the published protocol, over {split_count} splits of "
            f"{DRAWS_PER_SPLIT} label draws, with 2 labels a class and 10% of the columns shared."
        )

    def summarize(self) -> str:
        """How close the cells are to the paper's, in one or two sentences."""

        def describe(cells: pd.DataFrame) -> str:
            return (
                f"the mean absolute error against the paper is {cells['error'].mean():.3f}, and "
                f"{cells['is_inside'].sum()} of its {len(cells)} cells lie within our ranges"
            )

        if (cells := self.cells.dropna()).empty:
            return "Every cell of the reproduction has a failed trial."
        summary = f"Over {len(cells.index.unique('method'))} methods, {describe(cells)}."
        defined = cells[cells.index.isin(paper.FULLY_DEFINED_METHODS, "method")]
        if len(defined.index.unique("method")) == len(paper.FULLY_DEFINED_METHODS):
            summary += f" For REFORM-A, REFORM-B, LSSVM-A and LSSVM-OT, {describe(defined)}."
        return summary

    def to_csv(self) -> str:
        table = self.cells.reset_index()[CSV_COLUMNS]
        return table.round(4).to_csv(index=False, lineterminator="\n")

    def create_sheet(self, titles: dict[str, str]) -> Sheet:
        """The paper's layout, with its row under each of ours. `titles` names the methods."""
        accuracy, records = {}, {}
        for dataset in self.cells.index.unique("dataset"):
            cells = self.cells.loc[dataset]
            accuracy[dataset] = _format_scores(cells["mean"], cells["std"])
            accuracy[f"{dataset}, paper"] = _format_scores(cells["paper"], cells["paper_std"])
        for method in filter(self.methods.__contains__, paper.TABLE1_METHODS[:2]):
            title = f"W / T / L, {titles[method]}"
            for suffix, counts in {"": self.records, ", paper": paper.WIN_TIE_LOSE}.items():
                records[title + suffix] = {
                    rival: Entry(counts.get((method, rival), "")) for rival in self.methods
                }
        return sheets.sheet(
            "Accuracy, with the standard deviation within a split", accuracy, records
        )

    def create_range_sheet(self) -> Sheet:
        entries = [
            Entry("failed" if pd.isna(low) else f"{low:.3f} to {high:.3f}")
            for low, high in self.cells[["low", "high"]].to_numpy()
        ]
        return self._create_dataset_sheet("The range of our splits", entries)

    def create_compact_sheet(self) -> Sheet:
        """One entry for each cell: our mean, with the paper's in brackets."""
        entries = [
            Entry(f"failed ({published:.3f})", failed=True)
            if pd.isna(mean)
            else Entry(f"{mean:.3f} ({published:.3f}){'' if is_inside else OUTSIDE_MARK}")
            for mean, published, is_inside in self.cells[["mean", "paper", "is_inside"]].to_numpy()
        ]
        title = f"The paper's mean is in brackets, and {OUTSIDE_MARK} marks one outside our range."
        return self._create_dataset_sheet(title, entries)

    def _create_dataset_sheet(self, title: str, entries: list[Entry]) -> Sheet:
        columns: sheets.Columns = {}
        for (dataset, method), entry in zip(self.cells.index, entries, strict=True):
            columns.setdefault(dataset, {})[method] = entry
        return sheets.sheet(title, columns)


def _format_scores(means: pd.Series, deviations: pd.Series) -> dict[str, Entry]:
    entries = sheets.scores(means, 1, dict.fromkeys(means.index, Entry("failed", failed=True)))
    return {
        method: entry if entry.failed else replace(entry, spread=f"{deviations[method]:.3f}")
        for method, entry in entries.items()
    }
