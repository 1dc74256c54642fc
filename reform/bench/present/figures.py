"""Each figure takes a tidy table and returns a Matplotlib figure."""

from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from reform.bench.present.charts import band_outline
from reform.bench.present.labels import LabelTables
from reform.bench.present.looks import Cast, line_styles
from reform.bench.present.paper import PAPER_METHODS
from reform.bench.present.results import AXES, what_was_given
from reform.bench.present.standings import LOSS
from reform.bench.present.statistics import summarise
from reform.bench.specs import METRICS

matplotlib.rcParams.update(
    {
        "font.size": 8,
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "pdf.fonttype": 42,
        "svg.fonttype": "none",
        "svg.hashsalt": "reform",
        "text.parse_math": False,
    }
)
_ACCURACIES = {name: METRICS[name].title for name in ("accuracy", "balanced_accuracy")}
_ENSEMBLE = "_ensemble"
_PANELS_ACROSS = 3


def curves(
    overlap: pd.DataFrame, shots: pd.DataFrame, labels: dict[str, str], cast: Cast
) -> Figure:
    """Figure 3: a row for each dataset. Bands are one standard error."""
    datasets, titles = overlap["dataset"].cat.categories, cast.titles
    looks = line_styles(list(overlap["method"].cat.categories), cast.focus, PAPER_METHODS)
    figure = Figure((7, 2.6 * len(datasets) + 1.2), layout="constrained")
    grid = figure.subplots(len(datasets), 2, sharey="row", squeeze=False)
    names = {name: titles[name] for name in looks}
    for column, (x, table) in enumerate((("overlap", overlap), ("shots", shots))):
        summary = summarise(table, "accuracy", (x,))
        for (dataset, method), part in summary.groupby(["dataset", "method"], observed=True):
            ax, values = grid[datasets.get_loc(dataset), column], part.index.get_level_values(x)
            mean, error = (
                part["mean"].to_numpy(),
                (part["std"] / np.sqrt(part["trials"])).to_numpy(),
            )
            _line(ax, values, mean, mean - error, mean + error, looks[method])
            if part["failed"].any():
                names[method] = f"{titles[method]} (failed cells)"
        for row, (ax, dataset) in enumerate(zip(grid[:, column], datasets, strict=True)):
            title = f"({chr(ord('a') + (2 * row + column) % 26)}) {labels[dataset]}"
            ax.set(xlabel=AXES[x], xticks=sorted(set(table[x])), title=title)
            ax.set_ylabel("" if column else "Accuracy")
            ax.grid(axis="y", color="0.92", linewidth=0.5)
    about = (
        f"Mean and standard error over {overlap['trial'].nunique()} trials. "
        "Solid: in focus. Dashed: the paper's. Dotted: additions."
    )
    _legend(figure, looks, names, [about, " ".join(cast.legend)])
    return figure


def draw_reproduction(cells: pd.DataFrame, titles: dict[str, str]) -> Figure:
    """The paper's cells against our ranges. `cells` is `Reproduction.cells`."""
    datasets, methods = cells.index.unique("dataset"), cells.index.unique("method")
    column_count = min(len(datasets), 4)
    row_count = -(-len(datasets) // column_count)
    figure = Figure((7, 1.7 * row_count + 0.6), layout="constrained")
    positions = np.arange(len(methods))
    for index, dataset in enumerate(datasets):
        ax, rows = figure.add_subplot(row_count, column_count, index + 1), cells.loc[dataset]
        inside, paper_means = rows["is_inside"].to_numpy(), rows["paper"].to_numpy()
        outside = ~inside & rows["mean"].notna().to_numpy()
        handles = [
            ax.hlines(positions, rows["low"], rows["high"], color="#A6D3EE", linewidth=6),
            ax.scatter(rows["mean"], positions, 45, "#0072B2", marker="|", zorder=3),
            ax.scatter(paper_means[inside], positions[inside], 12, "black", zorder=4),
            ax.scatter(
                paper_means[outside], positions[outside], 18, "#D55E00", marker="X", lw=0, zorder=4
            ),
        ]
        labels = [titles[method] if index % column_count == 0 else "" for method in methods]
        ax.set_yticks(positions, labels)
        ax.set(title=dataset, ylim=(len(methods) - 0.5, -0.5))
        ax.set_xlabel("Accuracy" if index >= len(datasets) - column_count else "")
        ax.margins(x=0.1)
        ax.grid(axis="x", color="0.92", linewidth=0.5)
    figure.legend(
        handles,
        [
            "Our splits, 5th to 95th percentile",
            "Our mean",
            "The paper, inside",
            "The paper, outside",
        ],
        loc="outside lower center",
        ncols=4,
        frameon=False,
    )
    return figure


def label_curves(table: pd.DataFrame, tables: LabelTables, cast: Cast) -> Figure:
    """The lead over the best rival, then each metric's mean over tables, by number of labels."""
    given = what_was_given(table)
    with_rows = [name for name in given if "former rows" in given[name]]
    looks = line_styles(list(given), tables.focus, with_rows)
    leads = tables.verdicts[tables.verdicts["method"].isin(tables.focus)]
    panels = max(len(tables.metrics) + (not leads.empty), 1)
    across = _PANELS_ACROSS if panels > 4 else min(panels, 2)
    down = -(-panels // across)
    figure = Figure((7, 2.3 * down + 1.3), layout="constrained")
    axes = (figure.add_subplot(down, across, place + 1) for place in range(panels))
    if not leads.empty:
        ax, budgets = next(axes), tables.metrics[LOSS].overall.index
        ax.axhline(0, color="0.5", linewidth=0.7)
        for method, part in leads.groupby("method", sort=False):
            places = budgets.get_indexer(part["labels"])
            _line(ax, places, part["lead"], part["low"], part["high"], looks[str(method)])
        _label_axes(ax, "Lead over the best rival, %", tables.metrics[LOSS].ticks)
    for ax, each in zip(axes, tables.metrics.values(), strict=False):
        means, (low, high) = each.overall, each.band
        for method, look in looks.items():
            for places in each.stretches:
                mean, below, above = (x[method].iloc[places] for x in (means, low, high))
                _line(ax, places, mean, below, above, look)
        better = "higher" if each.standings[max(each.standings)].sign > 0 else "lower"
        _label_axes(ax, f"{each.title} ({better} is better)", each.ticks)
    shown = table.loc[table["status"] == "ok", "method"].unique()
    about = [
        "Means over tables. Bands: a lead's 95% interval, and a mean's standard error among the "
        "methods.",
        "A line breaks where small datasets lack a budget. Solid: in focus. "
        "Dashed: given the former rows.",
        " ".join(cast.legend),
    ]
    _legend(figure, {name: looks[name] for name in looks if name in shown}, cast.titles, about)
    return figure


def _line(ax: Axes, x: Any, mean: Any, low: Any, high: Any, look: dict[str, Any]) -> None:
    ax.plot(x, np.asarray(mean), **look)
    alpha = 0.2 if look["linestyle"] == "-" else 0.09
    ax.fill(*band_outline(x, low, high), color=look["color"], alpha=alpha, lw=0)


def _label_axes(ax: Axes, title: str, ticks: list[str]) -> None:
    ax.set_xticks(range(len(ticks)), [tick.replace(" ", "\n", 1) for tick in ticks])
    ax.set_xlabel("Labels")
    ax.set_title(title, fontsize=8)
    ax.grid(axis="y", color="0.92", linewidth=0.5)


def _legend(
    figure: Figure, looks: dict[str, dict[str, Any]], titles: dict[str, str], about: list[str]
) -> None:
    figure.legend(
        [Line2D([], [], **look) for look in looks.values()],
        [titles[name] for name in looks],
        loc="outside lower center",
        ncols=4,
        frameon=False,
        handlelength=3,
        columnspacing=1.2,
        title="\n".join(filter(None, about)),
    )


def bars(table: pd.DataFrame, labels: dict[str, str], cast: Cast) -> Figure:
    """Figures 4 and 5. An outline on a bar shows that method averaged with LSSVM."""
    table = table[table["dataset"].isin(labels) & (table["status"] != "not_applicable")]
    present = table["method"].unique().tolist()
    methods = [
        m
        for m in present
        if m.removesuffix(_ENSEMBLE) == m or m.removesuffix(_ENSEMBLE) not in present
    ]
    figure = Figure((max(7, 3.5 * len(labels)), 6.5), layout="constrained")
    grid = figure.subplots(len(_ACCURACIES), len(labels), sharex=True, sharey="row", squeeze=False)
    colours = ["#56B4E9" if method in PAPER_METHODS else "#8C510A" for method in methods]
    outline: dict[str, Any] = {"facecolor": "none", "edgecolor": "black", "linewidth": 0.7}
    for row, (metric, title) in zip(grid, _ACCURACIES.items(), strict=True):
        summary = summarise(table, metric)
        for ax, (dataset, label) in zip(row, labels.items(), strict=True):
            scores = summary.reindex([(dataset, method) for method in methods])
            joined = summary["mean"].reindex([(dataset, m + _ENSEMBLE) for m in methods]).to_numpy()
            mean, places = scores["mean"].to_numpy(), np.arange(len(methods))
            ax.bar(places, mean, yerr=scores["std"], color=colours, error_kw={"linewidth": 0.6})
            for shown, hatch in ((joined >= mean, None), (joined < mean, "//////")):
                change = (joined - mean)[shown]
                ax.bar(places[shown], change, bottom=mean[shown], hatch=hatch, **outline)
            for place in places[scores["failed"].to_numpy() > 0]:
                ax.text(place, 0.01, "failed", rotation=90, ha="center")
            ax.set_xticks(places, [cast.titles[name] for name in methods], rotation=90)
            for name, tick in zip(methods, ax.get_xticklabels(), strict=False):
                tick.set_fontweight(cast.weight(name))
            ax.set(title=label, ylabel=title if ax is row[0] else "")
    about = f"Mean and standard deviation over {table['trial'].nunique()} trials. Bold: in focus."
    figure.legend(
        [
            Patch(color="#56B4E9"),
            Patch(color="#8C510A"),
            Patch(**outline),
            Patch(hatch="//////", **outline),
        ],
        ["The paper's methods", "Additions", "Gain from averaging with LSSVM", "Loss from it"],
        loc="outside lower center",
        ncols=4,
        frameon=False,
        title=" ".join([about, *cast.legend]),
    )
    return figure


def critical_difference(ranks: pd.Series, difference: float, cast: Cast) -> Figure:
    """Demšar's diagram. A bar joins methods that Nemenyi's test does not tell apart."""
    if len(ranks) < 2 or np.isnan(difference):
        figure = Figure((7, 1))
        figure.text(0.5, 0.5, "Fewer than two methods have a score on every dataset.", ha="center")
        return figure
    values, half = ranks.to_numpy(), (len(ranks) + 1) // 2
    reach = np.searchsorted(values, values + difference) - 1
    cliques = [(i, j) for i, j in enumerate(reach) if j > i and (i == 0 or j > reach[i - 1])]
    depth = 0.5 * len(cliques) + 1
    figure = Figure((7, 0.9 + 0.2 * (half + depth)), layout="constrained")
    ax = figure.subplots()
    for i, (name, rank) in enumerate(ranks.items()):
        left = i < half
        y, x = -depth - (i if left else len(ranks) - 1 - i), 1 if left else len(ranks)
        ax.plot([rank, rank, x], [0, y, y], color="0.5", linewidth=0.7, clip_on=False)
        text, side = f" {cast.titles[str(name)]} ({rank:.1f}) ", "right" if left else "left"
        ax.text(x, y, text, ha=side, va="center", fontweight=cast.weight(str(name)))
    for level, (i, j) in enumerate(cliques, 1):
        ax.plot(values[[i, j]], [-0.5 * level] * 2, color="black", linewidth=2.5)
    ax.set(
        xlim=(1, len(ranks)), ylim=(-depth - half, 0), yticks=[], xticks=range(1, len(ranks) + 1)
    )
    ax.set_title(f"Average rank (critical difference {difference:.1f})")
    figure.supxlabel(" ".join(cast.legend), fontsize=7)
    ax.xaxis.tick_top()
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    return figure
