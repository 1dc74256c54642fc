"""Plots of an adapted model: what its new columns borrowed, and its columns' contributions."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from reform.linalg.matrix import Array
from reform.tables.reading import respelt
from reform.tables.table import Table

if TYPE_CHECKING:
    from reform.adapted.model import AdaptedModel

_MOST_COLUMNS, _MOST_DOTS, _LONGEST_LABEL = 15, 2000, 40
_RAISES, _LOWERS, _NEUTRAL = "#b2182b", "#2166ac", "#8c8c8c"


def plot_borrowed(borrowed: pd.DataFrame, ax: Any = None, most: int = 25) -> Any:
    """A heat map of the `most` new columns with the clearest lenders. Returns the axes."""
    if borrowed.empty:
        raise ValueError("Nothing was borrowed: no column is new, or none was lost.")
    ax = ax or _new_axes(height=7)
    best = borrowed.sort_values("share", ascending=False).drop_duplicates("column").head(most)
    grid = borrowed.pivot(index="column", columns="former_column", values="share")
    grid = grid.loc[best["column"], best["former_column"].unique()].fillna(0)
    image = ax.imshow(grid, cmap="Blues", vmin=0, aspect="auto")
    ax.set_xticks(range(grid.shape[1]), grid.columns, rotation=90, parse_math=False)
    ax.set_yticks(range(grid.shape[0]), grid.index, parse_math=False)
    ax.set(xlabel="Former column", ylabel="New column")
    ax.figure.colorbar(image, label="Share of the new column's prior")
    return ax


def plot_contributions(
    model: AdaptedModel, table: Table, spellings: list[str], for_class: Any, ax: Any
) -> Any:
    """A waterfall for one row, and a beeswarm for more. Returns the axes."""
    if not len(table):
        raise ValueError("There is no row to explain.")
    random = np.random.default_rng(0)
    table = table.take(random.permutation(len(table))[:_MOST_DOTS])
    base, parts = model.contributions(table, for_class)
    names = parts.abs().mean().sort_values(ascending=False, kind="stable").index.tolist()
    shown = names if len(names) <= _MOST_COLUMNS else names[: _MOST_COLUMNS - 1]
    columns = [parts[name].to_numpy() for name in shown]
    labels = respelt(list(shown), spellings)
    if len(table) == 1:
        labels = [
            f"{a} = {_first_cell(table, name)}" for a, name in zip(labels, shown, strict=True)
        ]
    if others := names[len(shown) :]:
        columns.append(parts[others].sum(axis=1).to_numpy())
        labels.append(f"{len(others):,} other columns")
    ax = ax or _new_axes(height=1.6 + 0.36 * len(labels))
    quantity = _quantity(model, table, for_class)
    if len(table) == 1:
        _waterfall(ax, base[0], np.ravel(columns))
        ax.set_xlabel(quantity[0].upper() + quantity[1:], parse_math=False)
    else:
        _beeswarm(ax, columns, [_ranks(table, name) for name in shown], random)
        ax.set_xlabel(f"Contribution to the {quantity}", parse_math=False)
    labels = [x if len(x) <= _LONGEST_LABEL else x[: _LONGEST_LABEL - 1] + "…" for x in labels]
    ax.set_yticks(range(len(labels)), labels, parse_math=False)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _waterfall(ax: Any, base: float, parts: Array) -> None:
    """The bars lead from the base value at the bottom to the prediction at the top."""
    starts, total = base + parts.sum() - np.cumsum(parts), base + parts.sum()
    colours = np.where(parts > 0, _RAISES, _LOWERS)
    ax.barh(range(len(parts)), parts, 0.65, starts, color=colours)
    for row, (start, part) in enumerate(zip(starts, parts, strict=True)):
        place = max(start, start + part), row
        text = ("+" if part > 0 else "") + _number(part, 3)
        box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        ax.annotate(text, place, (4, 0), textcoords="offset points", va="center", bbox=box)
    for name, value, style in (("Base", base, ":"), ("This row", total, "-")):
        label = f"{name}: {_number(value, 4)}"
        ax.axvline(value, color=_NEUTRAL, linestyle=style, linewidth=1, zorder=0, label=label)
    ax.use_sticky_edges = False
    ax.margins(x=0.15)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)


def _beeswarm(
    ax: Any, columns: list[Array], ranks: list[Array], random: np.random.Generator
) -> None:
    """Dots spread out where many rows have a like contribution. Colour shows a number's rank."""
    from matplotlib import cm, colormaps, colors

    palette = colormaps["viridis"].with_extremes(bad=_NEUTRAL)
    for row, parts in enumerate(columns):
        places = np.digitize(parts, np.linspace(np.min(columns), np.max(columns), 80))
        crowding = np.bincount(places)[places]
        heights = row + 0.38 * random.uniform(-1, 1, len(parts)) * np.sqrt(
            crowding / crowding.max()
        )
        shades = palette(ranks[row] if row < len(ranks) else np.full(len(parts), np.nan))
        ax.scatter(parts, heights, 9, shades, linewidths=0, rasterized=True)
    ax.axvline(0, color=_NEUTRAL, linewidth=1, zorder=0)
    scale = cm.ScalarMappable(colors.Normalize(0, 1), palette)
    bar = ax.figure.colorbar(scale, ax=ax, aspect=40, label="Value (grey: text or missing)")
    bar.set_ticks([0, 1], labels=["Low", "High"])


def _quantity(model: AdaptedModel, table: Table, for_class: Any) -> str:
    """What a row's contributions add up to."""
    if not model.classes:
        return "prediction"
    kind = "log odds" if len(model.classes) == 2 else "score"
    if for_class is not None or len(model.classes) == 2:
        position = 1 if for_class is None else model.class_position(for_class)
        return f"{kind} of '{model.classes[position]}'"
    return "score of " + (
        f"'{model.predict(table)[0]}'" if len(table) == 1 else "the predicted class"
    )


def _numbers(table: Table, name: str) -> Array:
    column = table.select([name])
    return (column.toarray() if sparse.issparse(column) else column)[:, 0]


def _ranks(table: Table, name: str) -> Array:
    if name in table.text:
        return np.full(len(table), np.nan)
    ranks = pd.Series(_numbers(table, name)).rank()
    return ((ranks - ranks.min()) / (ranks.max() - ranks.min())).to_numpy()


def _first_cell(table: Table, name: str) -> str:
    cell = table.text[name][0] if name in table.text else _numbers(table, name)[0]
    if pd.isna(cell) or cell == "":
        return "empty"
    return cell if isinstance(cell, str) else _number(cell, 4)


def _number(value: float, digits: int) -> str:
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:.{digits}g}"


def _new_axes(height: float) -> Any:
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(8, height), layout="constrained")[1]
