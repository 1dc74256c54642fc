"""Choose among a method's grid of settings by their scores on a dev suite."""

from dataclasses import dataclass
from math import isnan
from pathlib import Path
from statistics import fmean
from typing import Any

from reform.bench import cache
from reform.bench.run.plan import Entry
from reform.bench.run.scoring import read_scores
from reform.bench.specs import SETTLED

# Where the config names no metric, the first of these that was scored decides.
_USUAL_METRICS = {"table1": ["accuracy"], "labels": ["log_loss", "relative_rmse", "accuracy"]}


@dataclass(frozen=True)
class Tuning:
    """`scores` has one for each of `tried`, or None where a cell failed or none was scored."""

    datasets: list[str]
    trials: int
    metric: str
    tried: list[dict[str, Any]]
    scores: list[float | None]
    best: int


def tune(points: list[Entry], metric: str | None, output: Path) -> None:
    """`points` are the method with each of its settings, on the dev suite."""
    results, grids = [read_scores(point.scores) for point in points], points[0].grids
    scored = {name for rows, _ in results for row in rows for name in row}
    wanted = [metric] if metric else _USUAL_METRICS[grids[0].experiment]
    metric = next((name for name in wanted if name in scored), wanted[0])
    scores = [_mean(rows, metric) for rows, _ in results]
    sign = 1 if results[0][1][metric].higher_is_better else -1
    found = {place: sign * score for place, score in enumerate(scores) if score is not None}
    tuning = Tuning(
        [grid.dataset.name for grid in grids],
        grids[0].trials,
        metric,
        [point.candidates[0].settings for point in points],
        scores,
        max(found, key=found.__getitem__, default=0),
    )
    cache.store(tuning, output)


def _mean(rows: list[dict[str, Any]], metric: str) -> float | None:
    by_dataset: dict[str, list[float]] = {}
    for row in rows:
        if row["status"] not in SETTLED:
            return None
        if (score := row.get(metric)) is not None and not isnan(score):
            by_dataset.setdefault(row["dataset"], []).append(score)
    return fmean(map(fmean, by_dataset.values())) if by_dataset else None
