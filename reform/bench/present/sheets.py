"""Tables that are independent of any file format, and the columns that they have in common."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from reform.bench.present.results import TIMES
from reform.bench.present.standings import Standings
from reform.bench.present.statistics import FAILED
from reform.bench.specs import DatasetSpec, Run

USUAL_FOCUS = ("reform_a", "reform_b", "anchor")
# These methods are a base rate themselves.
_CONSTANT = ("base_rate", "majority")


@dataclass(frozen=True)
class Entry:
    """One cell of a sheet. `sign` is 1 where a higher `value` is better.

    `spread` is shown after a ±. Only entries that `contend` can be marked as a column's `best`.
    """

    text: str
    best: bool = False
    failed: bool = False
    value: float | None = None
    sign: int = 0
    contends: bool = False
    spread: str = ""

    def __str__(self) -> str:
        return f"{self.text} ± {self.spread}" if self.spread else self.text


@dataclass(frozen=True)
class Sheet:
    """A table with a row for each method. `rows` maps a method's name to its entries.

    `sections` groups the column titles. `extra` holds rows that belong to no method.
    """

    title: str
    sections: list[list[str]]
    rows: dict[str, list[Entry]]
    extra: list[tuple[str, list[Entry]]] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        return [title for section in self.sections for title in section]


type Columns = dict[str, dict[str, Entry]]


def sheet(title: str, *sections: Columns) -> Sheet:
    """Build a sheet from groups of titled columns. Each column has an entry for every method."""
    columns = [column for section in sections for column in section.values()]
    rows = {name: [column[name] for column in columns] for name in columns[0]}
    return Sheet(title, [list(section) for section in sections if section], rows)


def scores(
    values: pd.Series,
    sign: int,
    gaps: dict[str, Entry] | None = None,
    form: str = ".3f",
    apart: Collection[str] = (),
) -> dict[str, Entry]:
    """A column of scores. The best is marked, with any that round to the same value.

    `gaps` says why a method has no value. The methods in `apart` are never marked as best.
    """
    numbers = {str(name): float(x) for name, x in values.items() if not np.isnan(x)}
    best = sign * max(
        (sign * x for name, x in numbers.items() if name not in apart), default=np.nan
    )

    def entry(name: str) -> Entry:
        if name not in numbers:
            return (gaps or {}).get(name, Entry("n/a"))
        text, contends = f"{numbers[name]:{form}}", name not in apart
        is_best = contends and text == f"{best:{form}}"
        return Entry(text, is_best, value=numbers[name], sign=sign, contends=contends)

    return {name: entry(name) for name in values.index.tolist()}


def overall(standings: Standings) -> dict[str, Entry]:
    gaps = failures(standings.cells)
    return scores(standings.overall, standings.sign, gaps, apart=standings.choosers)


def ranks(standings: Standings) -> dict[str, Entry]:
    return scores(standings.ranks[0].reindex(standings.means.columns), -1, form=".1f")


def by_dataset(run: Run, experiment: str, standings: Standings) -> tuple[Columns, dict[str, float]]:
    """A column of means and standard deviations for each dataset, and its base rate.

    Table 1 keeps a dataset that nobody scored.
    """
    cells = standings.cells
    tried = set(cells["dataset"].unique() if experiment == "table1" else standings.means.index)
    datasets = [dataset for dataset in run.scored_datasets(experiment) if dataset.name in tried]
    names, columns = [dataset.name for dataset in datasets], {}
    means, spreads = standings.means.reindex(names), standings.spreads.reindex(names)
    broken = set(cells.loc[cells["status"].isin(FAILED), "dataset"])
    for dataset in datasets:
        name = dataset.name
        gaps = failures(cells[cells["dataset"] == name]) if name in broken else None
        column = scores(means.loc[name], standings.sign, gaps, apart=standings.choosers)
        for method, spread in spreads.loc[name].dropna().items():
            if column[method].value is not None:
                column[method] = replace(column[method], spread=f"{spread:.3f}")
        columns[label(dataset)] = column
    return columns, dict(zip(columns, standings.base_rates.reindex(names), strict=True))


def with_base_rate(sheet: Sheet, standings: list[Standings], rates: dict[str, float]) -> Sheet:
    """Adds a row of these columns' base rates, unless a method already stands for them."""
    values = pd.Series(rates, dtype=float).reindex(sheet.header)
    if values.isna().all() or all(s.overall.reindex(_CONSTANT).notna().any() for s in standings):
        return sheet
    row = [Entry("" if np.isnan(value) else f"{value:.3f}") for value in values]
    return replace(sheet, extra=[("base rate", row), *sheet.extra])


def costs(cells: pd.DataFrame) -> Columns:
    """The mean time of a cell, and the most memory that any took."""
    names = list(cells["method"].cat.categories)
    peaks = cells.groupby("method", observed=False)["peak_mb"].max()
    return {
        "Milliseconds": scores(1000 * seconds(cells), -1, form=",.0f", apart=names),
        "Peak MB": scores(peaks, -1, form=",.0f", apart=names),
    }


def seconds(cells: pd.DataFrame) -> pd.Series:
    return cells[TIMES].sum(axis=1, min_count=2).groupby(cells["method"], observed=False).mean()


def failures(cells: pd.DataFrame) -> dict[str, Entry]:
    failed = cells["status"].isin(FAILED).groupby(cells["method"], observed=True)
    counts = zip(failed.sum().items(), failed.size(), strict=True)
    return {
        str(name): Entry(f"failed ({n} of {size})", failed=True) for (name, n), size in counts if n
    }


def records(standings: Standings, focus: str) -> dict[str, Entry]:
    """The datasets on which `focus` wins, ties and loses against each method."""
    return {name: Entry(standings.records.get((focus, name), "")) for name in standings.means}


def in_focus(run: Run, names: list[str], order: list[str]) -> list[str]:
    """The methods that the others are tested against, or if there are none, the first one."""
    if focus := run.settings["focus"]:
        return [focus] if focus in names else []
    own = [name for name in names if run.about[name].own and run.about[name].base not in names]
    return [name for name in names if name in USUAL_FOCUS or name in own] or order[:1]


def ablation(run: Run, title: str, columns: dict[str, Standings]) -> Sheet | None:
    """Each variant's difference from its method, and the datasets that it wins, ties and loses."""
    names = list(next(iter(columns.values())).means) if columns else []
    bases = {name: str(base) for name in names if (base := run.about[name].base) in names}
    if not bases:
        return None
    shown = [
        n
        for base in dict.fromkeys(bases.values())
        for n in (base, *(v for v in bases if bases[v] == base))
    ]

    def column(each: Standings) -> dict[str, Entry]:
        found = {}
        for name in shown:
            value = each.overall[name] - (each.overall[bases[name]] if name in bases else 0)
            text = f"{value:+.3f}" if name in bases else f"{value:.3f}"
            found[name] = Entry("n/a" if np.isnan(value) else text)
        return found

    head, first = next(iter(columns.items()))
    tally = {name: Entry(first.records.get((name, bases.get(name, "")), "")) for name in shown}
    return sheet(
        title, {t: column(each) for t, each in columns.items()}, {f"W / T / L, {head}": tally}
    )


def label(dataset: DatasetSpec) -> str:
    """A dataset's display name. A stand-in is marked wherever its numbers appear."""
    return f"{dataset.name} (stand-in)" if dataset.source.stand_in else dataset.name
