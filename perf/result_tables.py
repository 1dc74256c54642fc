"""`python -m perf.result_tables` writes the docs' results and figures from the shipped scores.

A page marks each place as `<!-- table: name -->`, and its end as `<!-- end -->`.
"""

import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from reform.bench.data.catalog import CHANGES, SOURCES, table_of
from reform.bench.methods.builtin import TITLES
from reform.bench.present import figures
from reform.bench.present.labels import verdict_cells
from reform.bench.present.looks import Cast
from reform.bench.present.paper import TABLE1, TABLE1_METHODS, WIN_TIE_LOSE
from reform.bench.present.reproduction import Reproduction
from reform.bench.present.sheets import USUAL_FOCUS, Sheet
from reform.bench.present.standings import LOSS, LOSS_METRIC, Standings, with_loss
from reform.bench.present.verdict import rivals_of, verdicts
from reform.bench.reference import shipped_record, shipped_scores, shipped_suites
from reform.bench.specs import METRICS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_PLACE = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
_CHOSEN_BY = {
    "anchor_chosen": ", picked by `choose`",
    "anchor_unsure": ", the least sure rows",
    "anchor_centres": ", cluster centres",
}
_HEADLINE = ["majority", "svm", "reform_a", "reform_b", "pooled_boost", "coot", "impute", "anchor"]
_NEAR = 0.05


def cells_of(suite: str, experiment: str) -> pd.DataFrame:
    """The shipped scores as a tidy table. No table here has the corrected t-test."""
    cells = shipped_scores(suite).query("experiment == @experiment")
    methods = shipped_record(suite)["experiments"][experiment]["methods"]
    return with_loss(cells).assign(
        table=cells["dataset"].map(table_of),
        test_share=0,
        chosen=cells["method"].map({name: about["chosen"] for name, about in methods.items()}),
        labels=cells["shots"],
        **{key: pd.Categorical(cells[key], cells[key].unique()) for key in ("dataset", "method")},
    )


def _table1(suite: str, metric: str = "accuracy") -> Standings:
    return Standings(cells_of(suite, "table1"), metric, METRICS[metric])


def _by_labels(suite: str, metric: str) -> dict[str, Standings]:
    """Under each column's heading."""
    about, budgets = METRICS.get(metric, LOSS_METRIC), cells_of(suite, "labels").groupby("labels")
    return {f"{count:,} labels": Standings(part, metric, about) for count, part in budgets}


def _best_rival(standings: Standings) -> str:
    rivals = rivals_of(standings.cells, {})["anchor"]
    return next(name for name in standings.order if name in rivals)


def _markdown(header: list[str], *rows: list[str]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def _name(dataset: str) -> str:
    return f"{dataset} (stand-in)" if SOURCES[dataset].stand_in else dataset


def _codes(names: list[str]) -> list[str]:
    return [f"`{name}`" for name in names]


def _numbers(values: pd.Series) -> list[str]:
    return [f"{value:.3f}" for value in values]


def verdict(suite: str, methods: Sequence[str] = ("anchor", "anchor_chosen")) -> str:
    cells = cells_of(suite, "labels")
    rivals, rows = rivals_of(cells, {}), []
    for row in verdicts(cells, {name: rivals[name] for name in methods}).itertuples():
        if row.method != "anchor" and not row.labels:
            continue
        lead, interval, saved = verdict_cells(row)
        labels = f"{row.labels:,}" + _CHOSEN_BY.get(str(row.method), "")
        lead = f"**{lead}**" if row.low > 0 else lead
        rows.append([labels, str(row.tables), f"`{row.rival}`", lead, interval, saved])
    header = ["Labels", "Tables", "Best rival", "Anchor's lead, %", "95% interval", "Labels saved"]
    return _markdown(header, *rows)


def by_metric(suite: str) -> str:
    rows = []
    for metric in ("accuracy", "auc", "log_loss", "relative_rmse"):
        for labels, standings in _by_labels(suite, metric).items():
            if standings.order:
                rival, means = _best_rival(standings), standings.overall
                lead = standings.leads([("anchor", rival)]).iloc[0]
                about = [standings.metric.title, labels, str(len(standings.tables))]
                rate, own, theirs = _numbers(means[["base_rate", "anchor", rival]])
                interval = f"{lead['lead']:+z.3f} ({lead['low']:+z.3f} to {lead['high']:+z.3f})"
                rows.append([*about, rate, own, f"{theirs} `{rival}`", interval])
    header = ["Metric", "Labels", "Tables", "`base_rate`", "Anchor", "Best rival"]
    return _markdown([*header, "Lead (95% interval)"], *rows)


def worst_datasets(suite: str) -> str:
    rows = []
    for labels, standings in _by_labels(suite, LOSS).items():
        rival = _best_rival(standings)
        leads = (standings.points[rival] - standings.points["anchor"]).sort_values()
        worst = ", ".join(f"{name} ({lead:+z.1f}%)" for name, lead in leads.head(2).items())
        rows.append([labels, f"`{rival}`", f"{(leads < 0).sum()} of {len(leads)}", worst])
    return _markdown(["", "Best rival", "Datasets where Anchor is behind", "Its worst two"], *rows)


def headline(suite: str) -> str:
    standings = _table1(suite)
    means = standings.means.rename(_name).astype(float)
    rows = [[str(name), *_numbers(row[_HEADLINE])] for name, row in means.iterrows()]
    rows.append(["Mean", *_numbers(standings.overall[_HEADLINE])])
    balanced = _table1(suite, "balanced_accuracy").overall
    rows.append(["Mean, balanced", *_numbers(balanced[_HEADLINE])])
    rival = _best_rival(standings)
    lead = standings.leads([("anchor", rival)]).iloc[0]
    return (
        f"{_markdown(['', *_codes(_HEADLINE)], *rows)}\n"
        f"Anchor's lead over its best rival, `{rival}`, is {lead['lead']:+z.3f}, with a 95% "
        f"interval of {lead['low']:+z.3f} to {lead['high']:+z.3f} over the {len(means)} datasets.\n"
    )


def beside_the_paper(suite: str) -> str:
    standings = _table1(suite)
    means, spreads = standings.means[TABLE1_METHODS], standings.spreads
    theirs = pd.Series({key: mean for key, (mean, _) in TABLE1.items()}).unstack()
    rows = [
        [
            _name(dataset),
            *(
                f"{means.at[dataset, m]:.3f} ± {spreads.at[dataset, m]:.3f}"
                + f" ({theirs.at[dataset, m]:.3f})" * (not SOURCES[dataset].stand_in)
                for m in TABLE1_METHODS
            ),
        ]
        for dataset in means.index
    ]
    ours, theirs = (table.drop(index="caltech30") for table in (means, theirs))
    both = [f"{ours[m].mean():.3f} ({theirs[m].mean():.3f})" for m in TABLE1_METHODS]
    gaps = ours - theirs
    far, higher = ((each > _NEAR).sum(axis=None) for each in (gaps.abs(), gaps))
    return (
        f"{_markdown(['', *_codes(TABLE1_METHODS)], *rows, ['Mean without caltech30', *both])}\n"
        f"Of the {gaps.size} cells that compare, {far} differ from the paper's by over {_NEAR}, "
        f"and {higher} of those are higher here.\n"
    )


def _load_reproduction(suite: str) -> Reproduction:
    return Reproduction(cells_of(suite, "reproduction"))


def _format_sheet(sheet: Sheet) -> str:
    """With a column for each method."""
    columns = zip(sheet.header, *sheet.rows.values(), strict=True)
    rows = [[title, *map(str, entries)] for title, *entries in columns]
    return _markdown(["", *map(TITLES.__getitem__, sheet.rows)], *rows)


def format_reproduction(suite: str) -> str:
    reproduction = _load_reproduction(suite)
    sheet = reproduction.create_compact_sheet()
    text = f"{reproduction.caption} {sheet.title}\n{reproduction.summarize()}"
    return f"{_format_sheet(sheet)}\n{text}\n"


def format_reproduction_records(suite: str) -> str:
    return _format_records(_load_reproduction(suite).records)


def wins(suite: str) -> str:
    return _format_records(_table1(suite).records)


def _format_records(records: dict[tuple[str, str], str]) -> str:
    rivals = TABLE1_METHODS[2:]
    rows = [
        [f"`{method}`", *(f"{records[method, r]} ({WIN_TIE_LOSE[method, r]})" for r in rivals)]
        for method in TABLE1_METHODS[:2]
    ]
    return (
        f"{_markdown(['Win / tie / lose', *_codes(rivals)], *rows)}\n"
        f"Against REFORM-B, REFORM-A's record is {records['reform_a', 'reform_b']}.\n"
    )


def ahead_of_anchor(suite: str) -> str:
    rows = [
        [_name(str(name)), f"{row['anchor']:.3f}", f"{row.max():.3f} `{row.idxmax()}`"]
        for name, row in _table1(suite).means.iterrows()
        if row.max() > row["anchor"]
    ]
    return _markdown(["Accuracy", "Anchor", "The best"], *rows)


def shift(suite: str) -> str:
    means = _table1(suite).means[["anchor", "impute", "coot", "reform_b", "label_spreading"]]
    overall = means.groupby(lambda name: name.rpartition("+")[2]).mean().loc[list(CHANGES)]
    rows = [[f"`{name}`", *_numbers(column)] for name, column in overall.items()]
    return _markdown(["Accuracy", *_codes(list(CHANGES))], *rows)


def histories(suite: str, **titles: str) -> str:
    means = pd.DataFrame({head: each.overall for head, each in _by_labels(suite, "auc").items()})
    rows = [[title, *_numbers(means.loc[method])] for method, title in titles.items()]
    return _markdown(["AUC", *means], *rows)


def application(suite: str, prefix: str, methods: str) -> str:
    parts = [_table1(suite, metric).means for metric in ("accuracy", "balanced_accuracy")]
    names = [name for name in parts[0].index if name.startswith(prefix)]
    rows = [
        [f"`{m}`", *(f"{p.at[n, m]:.3f}" for p in parts for n in names)] for m in methods.split()
    ]
    return _markdown(["", *map(_name, names), *(f"{name}, balanced" for name in names)], *rows)


_APPLICATIONS = {
    "reviewers": "majority lssvm lssvm_a reform_a reform_b former_only anchor",
    "papers": "lssvm lssvm_a reform_a reform_a_ensemble reform_b reform_b_ensemble shared_only "
    "anchor",
    "fashion": "mlp_direct mlp_scratch reform_mlp lssvm lssvm_a reform_a reform_b anchor",
    "office": "hfa svm mmdt lssvm label_spreading coot",
}
_SEVERAL = {"anchor_first": "JM1 alone", "anchor_last": "KC2 alone", "anchor": "Both"}
_CHAINS = {
    "anchor_first": "The first table alone",
    "anchor_last": "The previous table's 100 labels alone",
    "anchor_chain": "The chain, through the previous table's adapted model",
}
# Each place's suite, and what writes it from that.
TABLES: dict[str, tuple[str, Callable[[str], str]]] = {
    "corpus": ("corpus", verdict),
    "choosers": ("corpus", partial(verdict, methods=list(_CHOSEN_BY))),
    "natural": ("natural", verdict),
    "migration": ("migration", verdict),
    "natural_metrics": ("natural", by_metric),
    "natural_worst": ("natural", worst_datasets),
    "headline": ("paper", headline),
    "reproduction": ("paper", format_reproduction),
    "reproduction_wins": ("paper", format_reproduction_records),
    "paper": ("paper", beside_the_paper),
    "wins": ("paper", wins),
    "paper_worst": ("paper", ahead_of_anchor),
    "shift": ("shift", shift),
    "several": ("several", partial(histories, **_SEVERAL)),
    "chains": ("chains", partial(histories, **_CHAINS)),
    **{
        name: ("applications", partial(application, prefix=name, methods=methods))
        for name, methods in _APPLICATIONS.items()
    },
}


def with_tables(text: str) -> str:
    """A place whose suite has no shipped scores stays as it is."""

    def filled(place: re.Match[str]) -> str:
        suite, write = TABLES[place[2]]
        return place[1] + write(suite) + place[3] if suite in shipped_suites() else place[0]

    return _PLACE.sub(filled, text)


def draw_figure3(path: Path) -> None:
    cells = cells_of("paper", "curves")
    overlap, shots = (cells[cells[fixed] == cells[fixed].min()] for fixed in ("shots", "overlap"))
    names = {name: name for key in ("dataset", "method") for name in cells[key].cat.categories}
    cast = Cast(names | TITLES, list(USUAL_FOCUS), [])
    figures.curves(overlap, shots, names, cast).savefig(path, dpi=130)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_tables(page.read_text("utf-8")), "utf-8")
    draw_figure3(ROOT / "docs/figure3.png")
    figure = figures.draw_reproduction(_load_reproduction("paper").cells, TITLES)
    figure.savefig(ROOT / "docs/reproduction.png", dpi=130)
    if absent := sorted({suite for suite, _ in TABLES.values()} - {*shipped_suites()}):
        sys.exit(f"These suites have no shipped scores, so their tables were left: {absent}")
