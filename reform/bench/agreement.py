"""Check whether a run's trials agree with the shipped scores.

Processors round differently, which can change a transport plan or a tree's split, and so acts like
partly redrawing a trial. Differences are therefore judged against the standard deviation of the
shipped trials.
"""

from typing import Any

import numpy as np
import pandas as pd

from reform.bench.data.catalog import SOURCES
from reform.bench.reference import KEYS, other_settings, shipped_record, shipped_scores
from reform.bench.specs import METRICS

_SERIES = [*KEYS[:-1], "metric"]
# The absolute difference that is always allowed, on a split table and on a pair.
_LEAST_TOLERANCE, _LEAST_PAIR_TOLERANCE = 0.003, 0.01
# In standard deviations: how far rounding may move one trial, and the typical one among many.
_ONE_TRIAL, _TYPICAL_TRIAL = 1.6, 0.5
# In standard errors: how far the means of unrelated trials may lie apart.
_ERRORS = 5


def compared(run: dict[str, Any], cells: pd.DataFrame) -> pd.DataFrame:
    """Compare a run with the shipped scores, by method, dataset, setting and metric.

    `mean` and `shipped` are means over the trials that both have, and `gap` is the mean absolute
    difference of those trials. `excess` is over 1 where rounding cannot explain the differences,
    and infinite where a cell failed. Under another seed, only the means can be compared.
    """
    record, shipped = shipped_record(run["suite"]), shipped_scores(run["suite"])
    same_seed = run["config"]["seed"] == record["config"]["seed"]
    settings = run["config"] | {"seed": record["config"]["seed"]}
    for experiment, part in cells.groupby("experiment"):
        embedded = any("embeddings" in SOURCES[n].offers for n in {*part["dataset"]} & {*SOURCES})
        if causes := other_settings(record, settings, str(experiment), embedded):
            raise ValueError(f"The shipped scores are of other trials: {'; '.join(causes)}.")
    theirs = shipped.melt(KEYS, list(METRICS), "metric", "shipped").dropna()
    both = cells.melt(KEYS, list(METRICS), "metric", "own").merge(theirs, on=[*KEYS, "metric"])
    if both.empty:
        raise ValueError("This run has no built-in method at a setting of the shipped scores.")
    failed = cells.loc[cells["status"].isin(["failed", "timeout"]), KEYS]
    both = pd.concat([both.dropna(), both.merge(failed)])
    groups = both.assign(gap=(both["own"] - both["shipped"]).abs()).groupby(_SERIES, sort=False)
    found = groups[["own", "shipped", "gap"]].mean(skipna=False).assign(trials=groups.size())
    found = found.join(_spreads(theirs)).reset_index().rename(columns={"own": "mean"})
    return found.assign(excess=_excess(found, same_seed).fillna(np.inf))


def _spreads(scores: pd.DataFrame) -> pd.Series:
    """Standard deviations, floored at the dataset's median, as few trials can agree by chance."""
    own = scores.groupby(_SERIES)["shipped"].std().fillna(0)
    usual = own.groupby(["experiment", "dataset", "metric"]).transform("median")
    return np.maximum(own, usual).rename("spread")


def _excess(found: pd.DataFrame, same_seed: bool) -> pd.Series:
    is_pair = found["dataset"].isin([name for name, source in SOURCES.items() if source.is_pair])
    least = np.where(is_pair, _LEAST_PAIR_TOLERANCE, _LEAST_TOLERANCE)
    # A pair's trials have one former model, so its rounding moves them all the same way.
    shrinking = 1 / np.sqrt(found["trials"].mask(is_pair, 1))
    shift, spread = (found["mean"] - found["shipped"]).abs(), found["spread"]
    allowed = least + spread * _ONE_TRIAL * shrinking
    if not same_seed:
        return shift / (allowed + spread * _ERRORS * np.sqrt(2 / found["trials"]))
    return np.maximum(
        shift / allowed, found["gap"] / (allowed + spread * _TYPICAL_TRIAL * (1 - shrinking))
    )
