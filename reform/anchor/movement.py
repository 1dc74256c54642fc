"""How the shared columns moved between the tasks, and whether the class shares moved them."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigvalsh
from scipy.special import expit

from reform.anchor.settings import AnchorSettings
from reform.former.profiles import Profiles
from reform.learners.growing import Examples
from reform.linalg.matrix import Array, softmax, times
from reform.tables.bins import MISSING
from reform.tables.target import Target


@dataclass(frozen=True)
class Movement:
    """How the shared columns moved, at face value.

    `still` is the chance that they did not, and `by_shares` the chance that a change to these
    class `shares` moved them. `moved` runs from 0, where their values are the former ones, to 1.

    A segment of the former population moves them too, but leaves the last two at 0. `widened` is
    how much more they vary in any direction, and `outside` the share of values past their range.
    """

    shares: Array
    by_shares: float = 0.0
    still: float = 0.0
    moved: float = 0.0
    widened: float = 0.0
    outside: float = 0.0


def measure_movement(
    profiles: Profiles, target: Target, synthetic: Examples, codes: Array, settings: AnchorSettings
) -> Movement:
    """Compare the synthetic rows with the current rows' `codes`.

    A change of shares moves all columns as the classes differ. The other explanations are that
    nothing moved, that rows were selected by one column, or that the population moved as it liked.
    """
    targets = synthetic.targets
    if not target.names:  # A number has no shares, but its two halves move as classes would.
        targets = np.eye(2)[(targets[:, 0] > 0).astype(int)]
    weights = synthetic.weights / synthetic.weights.sum()
    shares = weights @ targets
    before, now, owners = _traits(profiles, synthetic.codes, codes)
    effects = times(before.T, targets * weights[:, None]).T / (shares[:, None] + 1e-9)
    kept = np.argsort(-(shares @ effects**2), kind="stable")[: settings.most_traits]
    before, moved, effects, owners = before[:, kept], now[kept], effects[:, kept], owners[kept]
    covariance = 0.9 * (before.T * weights) @ before + 0.1 * np.eye(len(kept))
    noise = covariance * (1 / len(codes) + 1 / synthetic.weights.sum() + settings.usual_move**2)
    drift = settings.share_spread**2 * (np.diag(shares) - np.outer(shares, shares))
    by_shares = noise + effects.T @ drift @ effects

    def fit(spread: Array) -> float:
        return -(np.linalg.slogdet(spread)[1] + moved @ np.linalg.solve(spread, moved)) / 2

    freely = [fit(noise + size**2 * covariance) for size in settings.population_moves]
    selected = [
        fit(
            noise
            + settings.selection_move**2 * covariance[:, owners == j] @ covariance[owners == j]
        )
        for j in np.unique(owners)
    ]
    others = [np.logaddexp.reduce(fits) - np.log(len(fits)) for fits in (freely, selected)]
    belief = softmax(np.array([[fit(by_shares), fit(noise), *others]]) + np.log(settings.move_odds))
    found = np.maximum(shares + drift @ effects @ np.linalg.solve(by_shares, moved), shares / 10)
    sampling = 1 / len(codes) + 1 / synthetic.weights.sum()
    excess = max(np.mean(now**2) - sampling, 0)
    return Movement(
        found / found.sum(),
        float(belief[0, 0]),
        float(belief[0, 1]),
        float(excess / (excess + settings.strange_move**2)),
        _widened(profiles, synthetic.codes, codes, sampling, settings.most_traits),
        _outside(profiles, codes),
    )


def seen_before(profiles: Profiles, codes: Array) -> float:
    """The chance that most current rows are former rows.

    Their counts in the bins then differ less than those of two samples would.
    """
    before, squares, freedom = profiles.sizes.sum(), 0.0, 0
    for column, reached in zip(codes.T, profiles.bin_shares, strict=False):
        shares = np.diff(reached, prepend=0, append=1)
        counts = np.bincount(column[column >= 0], minlength=len(shares))
        expected, used = shares * counts.sum(), shares * counts.sum() > 1
        squares += ((counts - expected)[used] ** 2 / expected[used]).sum()
        freedom += max(used.sum() - 1, 0)
    # Pearson's statistic is chi-squared for other rows, and at most half of that for the same.
    ratio = squares / (1 + len(codes) / before) / max(freedom, 1)
    return float(expit(freedom * (np.log(2) - ratio) / 2 + np.log(1e-4)))


def _widened(
    profiles: Profiles, synthetic: Array, codes: Array, sampling: float, most: int
) -> float:
    """Selecting rows narrows a population. Columns that changed their meaning widen it."""
    kept = np.argsort(-profiles.importance, kind="stable")[:most]

    def covariance(codes: Array) -> Array:
        values, seen = codes[:, kept].astype(np.float32), codes[:, kept] != MISSING
        values = (values - (values * seen).sum(axis=0) / (seen.sum(axis=0) + 1e-9)) * seen
        return (values.T @ values).astype(np.float64) / len(values)

    before = covariance(synthetic)
    # An indicator's variance is at most 1/4, which a segment can give the rarest one.
    before += np.diag(0.25 + 0.02 * before.diagonal())
    growth = np.maximum(eigvalsh(covariance(codes), before) - 1, 0)
    return float(np.log1p(max(growth @ growth - len(kept) * (len(kept) + 1) * sampling, 0) / 0.1))


def _outside(profiles: Profiles, codes: Array) -> float:
    """Values in a column's end bins, past what a tenth of the former rows could put there."""
    excess = np.zeros(codes.shape[1])
    for j, (reached, top) in enumerate(
        zip(profiles.bin_shares, profiles.bins.highest, strict=False)
    ):
        if top:
            now = np.mean(codes[:, j, None] == [0, top], axis=0)
            excess[j] = np.maximum(now - 10 * np.array([reached[0], 1 - reached[top - 1]]), 0).sum()
    return float(np.average(excess, weights=profiles.importance + 1e-9))


def _traits(profiles: Profiles, synthetic: Array, current: Array) -> tuple[Array, Array, Array]:
    """Each column's code, and whether it is in either tail, in the former table's deviations.

    Returns those of the synthetic rows, the current rows' mean, and each trait's column.
    """
    means = np.average(
        profiles.centres.astype(float), 0, profiles.sizes[:, None] * (1.001 - profiles.gaps)
    )
    highest = profiles.bins.highest
    tails = [
        (j, edge, shares[edge])
        for j, shares in enumerate(profiles.bin_shares)
        for edge in np.unique(np.searchsorted(shares, (0.2, 0.8)))
        if edge < highest[j] > 1
    ]
    tailed, edges, shares = np.reshape(tails, (-1, 3)).T
    owners = np.append(np.arange(len(means)), tailed).astype(np.intp)
    centres = np.append(means, shares).astype(np.float32)[:, None]

    def values(codes: Array) -> Array:
        traits = np.ascontiguousarray(codes.T)[owners]
        seen = traits != MISSING
        traits[len(means) :] = traits[len(means) :] <= edges.astype(np.int16)[:, None]
        return (traits - centres) * seen

    before = values(synthetic)
    scales = before.std(axis=1) + 0.05
    before -= before.mean(axis=1, keepdims=True)
    return before.T / scales, values(current).mean(axis=1) / scales, owners
