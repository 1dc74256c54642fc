"""Means, paired t-tests, intervals and ranks. A method with a failed trial has no score there."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit

from reform.linalg.matrix import Array

LEVEL = 0.05
FAILED = ("failed", "timeout")
_RESAMPLES = 4000
# Scores are stored to six decimals, so any smaller variation is rounding.
_RESOLUTION = 1e-6


def summarise(table: pd.DataFrame, metric: str, by: tuple[str, ...] = ()) -> pd.DataFrame:
    """`mean`, `std`, `trials`, `failed` and `inapplicable` for each dataset and method."""
    marked = table.assign(
        failed=table["status"].isin(FAILED),
        inapplicable=table["status"] == "not_applicable",
    )
    summary = marked.groupby(["dataset", "method", *by], observed=True).agg(
        mean=(metric, "mean"),
        std=(metric, "std"),
        trials=("status", "size"),
        failed=("failed", "sum"),
        inapplicable=("inapplicable", "sum"),
    )
    summary.loc[summary["failed"] + summary["inapplicable"] > 0, ["mean", "std"]] = np.nan
    return summary


def standard_error(scores: Array, test_share: float = 0) -> Array:
    """The standard error of the mean over trials, corrected as by Nadeau and Bengio (2003).

    Trials are the last axis. Each tests on `test_share` of the same set of rows, so that set's
    sampling error is in all of them. It adds share / (1 - share) of the variance between trials,
    however many trials there are.
    """
    with warnings.catch_warnings(action="ignore"):
        factor = 1 / scores.shape[-1] + np.divide(test_share, 1 - test_share)
        return np.std(scores, axis=-1, ddof=1) * np.sqrt(factor)


def paired_p(differences: Array, test_share: float = 0) -> Array:
    """The two-sided paired t-test along the last axis. Identical samples, or one trial, give 1.

    With no `test_share` it is the paper's test, which takes the trials to be independent.
    """
    error = standard_error(differences, test_share)
    if test_share:
        # If every trial has the same difference, the variance is 0 by chance and proves nothing.
        error = np.where(np.ptp(differences, axis=-1) > 2 * _RESOLUTION, error, np.inf)
    with np.errstate(all="ignore"):
        t = np.abs(differences.mean(axis=-1)) / error
    return np.nan_to_num(2 * stdtr(differences.shape[-1] - 1, -t), nan=1)


def holm(p: Array) -> Array:
    """Holm's adjusted p-values along the first axis. A missing value is no test."""
    order = np.argsort(p, axis=0)
    remaining = np.cumsum(~np.isnan(np.take_along_axis(p, order, 0))[::-1], axis=0)[::-1]
    adjusted = np.maximum.accumulate(np.take_along_axis(p, order, 0) * remaining, axis=0)
    return np.minimum(np.take_along_axis(adjusted, np.argsort(order, axis=0), 0), 1)


def contests(trials: pd.DataFrame, test_shares: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Test every pair of methods on every dataset. Return mean differences and p-values.

    The input has a row for each (dataset, trial) and a column for each method. The results have a
    row for each dataset and a column for each (method, rival), with NaN where either has no score.
    """
    pairs = pd.MultiIndex.from_product([trials.columns.tolist()] * 2, names=["method", "rival"])
    means, p = {}, {}
    for dataset, part in trials.groupby("dataset", observed=True):
        scores = part.to_numpy().T
        differences = (scores[:, None] - scores).reshape(len(pairs), -1)
        means[dataset] = differences.mean(axis=1)
        p[dataset] = paired_p(differences, test_shares[dataset])
    difference, chance = (pd.DataFrame(each, pairs, dtype=float).T for each in (means, p))
    return difference, chance.where(difference.notna())


def win_tie_lose(leads: pd.DataFrame, p: pd.DataFrame) -> dict[tuple[str, str], str]:
    """For each (method, rival), over the datasets where both have scores."""
    outcomes = (np.sign(leads) * (p < LEVEL)).to_numpy()
    counts = np.array([(outcomes == outcome).sum(axis=0) for outcome in (1, 0, -1)]).T.tolist()
    return {
        (method, rival): "{} / {} / {}".format(*count)
        for (method, rival), count in zip(leads.columns.tolist(), counts, strict=True)
        if method != rival and any(count)
    }


def mean_interval(values: Array) -> tuple[Array, Array, Array]:
    """The mean along the first axis, and its 95% interval from resampling that axis.

    Percentiles of resampled means lie too close together when there are few values, so they are
    moved apart by the ratio of Student's interval to the normal one. One value has no interval.
    """
    count = len(values)
    mean = values.mean(axis=0) if count else np.full(values.shape[1:], np.nan)
    if count < 2:
        return mean, mean * np.nan, mean * np.nan
    low, high = np.quantile(_resampled(count) @ values, [LEVEL / 2, 1 - LEVEL / 2], axis=0)
    widening = stdtrit(count - 1, LEVEL / 2) / ndtri(LEVEL / 2) * np.sqrt(count / (count - 1))
    return mean, mean + widening * (low - mean), mean + widening * (high - mean)


@cache
def _resampled(count: int) -> Array:
    """Each value's weight in each resample. The seed is fixed, so a table has one interval."""
    return np.random.default_rng(0).multinomial(count, [1 / count] * count, _RESAMPLES) / count


def average_ranks(means: pd.DataFrame) -> tuple[pd.Series, float]:
    """From tables by methods: each method's mean rank, and Nemenyi's critical difference.

    Only methods with a score on every table are ranked.
    """
    complete = means.dropna(axis=1)
    tables, methods = complete.shape
    ranks = complete.rank(axis=1, ascending=False).mean().dropna().sort_values(kind="stable")
    if methods < 2 or not tables:
        return ranks, np.nan
    return ranks, float(_nemenyi(methods) * np.sqrt(methods * (methods + 1) / (6 * tables)))


@cache
def _nemenyi(methods: int) -> float:
    from scipy.stats import studentized_range

    return studentized_range.ppf(1 - LEVEL, methods, np.inf) / np.sqrt(2)


def friedman_p(means: pd.DataFrame) -> float:
    """Friedman's p-value from scores by table and method, for methods with no missing score."""
    from scipy.stats import friedmanchisquare

    complete = means.dropna(axis=1)
    if len(complete) < 2 or complete.shape[1] < 3:
        return np.nan
    with warnings.catch_warnings(action="ignore"):
        return float(friedmanchisquare(*complete.to_numpy().T).pvalue)
