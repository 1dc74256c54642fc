"""The verdict of a `labels` suite: each method's lead over its best rival, and the labels saved."""

import numpy as np
import pandas as pd

from reform.bench.methods.builtin import RIVALS, is_built_in
from reform.bench.present.standings import LOSS, LOSS_METRIC, Standings, standings_by_metric
from reform.bench.present.statistics import mean_interval

COLUMNS = ["method", "labels", "rival", "tables", "lead", "low", "high", "labels_saved", "bound"]
# Labels saved are given up to here, and beyond that wherever the run has a larger budget.
_FEW_LABELS = 100


def rivals_of(cells: pd.DataFrame, bases: dict[str, str | None]) -> dict[str, list[str]]:
    """Each method's rivals: all others, except its own variants and those that chose their rows.

    `bases` maps a variant to its method. A built-in rival counts against its own variants too.
    """

    def family(name: str) -> str:
        base = bases.get(name) or name
        return "anchor" if is_built_in(base) and base.startswith("anchor") else base

    names, choosers = cells["method"].cat.categories, set(cells.loc[cells["chosen"], "method"])
    return {
        name: [
            other
            for other in names
            if other not in {name, *choosers} and (other in RIVALS or family(other) != family(name))
        ]
        for name in names
    }


def verdicts(cells: pd.DataFrame, rivals: dict[str, list[str]]) -> pd.DataFrame:
    """`COLUMNS` for each method in `rivals`, at each number of labels where it has a lead.

    A lead is in percent of the loss, and positive where the method is the better. `bound` is
    `over` or `under` where the budgets only bound the labels saved.
    """
    losses = {
        int(count): each
        for count, part in cells.groupby("labels")
        for each in standings_by_metric(part, {LOSS: LOSS_METRIC}).values()
    }
    rows = []
    for method, others in rivals.items():
        datasets = _datasets_for(cells, method)
        for count, standings in losses.items():
            own = standings.points.loc[standings.points.index.isin(datasets), method]
            if own.isna().any() or (gains := _gains(own, standings, others)) is None:
                continue
            saved = np.nan, ""
            if count and (count <= _FEW_LABELS or count < max(losses)):
                curve = {n: _gains(own, each, others) for n, each in losses.items() if n}
                leads = {n: gain.mean() for n, gain in curve.items() if gain is not None}
                saved = labels_saved(count, leads)
            interval = map(float, mean_interval(gains.to_numpy()))
            rows.append([method, count, gains.name, len(gains), *interval, *saved])
    return pd.DataFrame(rows, columns=COLUMNS)


def labels_saved(count: int, leads: dict[int, float]) -> tuple[float, str]:
    """How many times `count` labels the best rival needs to match a method, and any bound.

    `leads` has the lead of the method, with `count` labels, over the best rival at each budget.
    """
    budgets = sorted(leads)
    matched = next((place for place, n in enumerate(budgets) if leads[n] <= 0), None)
    if matched is None:
        return budgets[-1] / count, "over"
    if matched == 0:
        return budgets[0] / count, "under" if leads[budgets[0]] else ""
    fewer, more = budgets[matched - 1 : matched + 1]
    share = leads[fewer] / (leads[fewer] - leads[more])
    return fewer * (more / fewer) ** share / count, ""


def _datasets_for(cells: pd.DataFrame, method: str) -> pd.Index:
    """Those with a kind of target that the method takes, since it may be for classes alone."""
    is_number = cells["relative_rmse"].notna().groupby(cells["dataset"], observed=True).any()
    tried = cells.loc[(cells["method"] == method) & (cells["status"] != "not_applicable")]
    return is_number.index[is_number.isin(is_number[tried["dataset"].unique()])]


def _gains(own: pd.Series, standings: Standings, rivals: list[str]) -> pd.Series | None:
    """The best rival's points minus `own`, for each table, under that rival's name.

    Both are taken on the same datasets, since small ones lack the larger budgets.
    """
    theirs = standings.points.loc[standings.points.index.isin(own.index), rivals].dropna(axis=1)
    if theirs.empty:
        return None
    gains = standings.by_table(theirs.sub(own.reindex(theirs.index), axis=0))
    return gains[gains.mean().idxmin()]
