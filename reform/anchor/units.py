"""Shared columns whose values are the former ones in other units.

A population can move and stretch a column too. So a column is converted only if no population
could give its values, or if the labels bear the conversion out.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from reform.anchor.settings import AnchorSettings
from reform.former.model import FormerModel
from reform.linalg.matrix import Array
from reform.tables.bins import raw_values
from reform.tables.table import Table, find


@dataclass(frozen=True)
class Units:
    """A current value is `times` a former one, `plus` this.

    It is `certain` if no change of population could give such values.
    """

    times: float
    plus: float
    certain: bool = field(default=True, compare=False, repr=False)

    def __str__(self) -> str:
        offset = f" {'+' if self.plus > 0 else '−'} {abs(self.plus):.3g}" if self.plus else ""
        return f"× {self.times:.3g}{offset}"


def changed_units(
    former: FormerModel, table: Table, names: list[str], settings: AnchorSettings
) -> dict[str, Units]:
    """Of the columns `names`, those whose values may be the former ones in other units."""
    profiles = former.profiles.only(names)
    columns = profiles.bins.columns.only(profiles.bins.columns.numeric)
    if len(table) < settings.least_rows_for_units or not columns.names:
        return {}
    noise = np.sqrt(1 / len(table) + 1 / profiles.sizes.sum())
    at, found = find(columns.numeric, former.columns), {}
    for j, values in enumerate(raw_values(table, columns).T):
        real = np.isfinite(profiles.bins.edges[j])
        moments = former.preparation.means[0, at[j]], former.preparation.scales[0, at[j]]
        before = _Column(profiles.bins.edges[j, real], profiles.bin_shares[j, real], *moments)
        values = np.sort(values[~np.isnan(values)]).astype(np.float64)
        if real.any() and len(values) >= settings.least_rows_for_units:
            as_given = before.misfits(values, np.ones(1), np.zeros(1)).max()
            if units := _units(before, values, as_given, noise, settings):
                certain = _is_impossible(before, values, units, settings)
                found[columns.numeric[j]] = replace(units, certain=certain)
    return found


def in_former_units(table: Table, name: str, units: Units) -> Table:
    numbers, j = np.array(table.numbers, np.float64), table.numeric.index(name)
    numbers[:, j] = (numbers[:, j] - units.plus) / units.times
    return replace(table, numbers=numbers)


@dataclass(frozen=True)
class _Column:
    """A former column: the `shares` of its rows up to its `edges`, its mean and its spread."""

    edges: Array
    shares: Array
    mean: float
    spread: float

    def misfits(self, values: Array, times: Array, plus: Array) -> Array:
        """For each conversion and edge, how far off the share of sorted `values` up to it is."""
        reached = np.searchsorted(values, times[:, None] * self.edges + plus[:, None], "right")
        return np.abs(reached / len(values) - self.shares)

    @property
    def largest_bin(self) -> float:
        return float(np.diff(self.shares, prepend=0, append=1).max())


def _is_impossible(before: _Column, values: Array, units: Units, settings: AnchorSettings) -> bool:
    """Whether the values lie past the former range, as no segment or later period would."""
    beyond = np.array([np.mean(values <= before.edges[0]), np.mean(values > before.edges[-1])])
    past = (beyond - [before.shares[0], 1 - before.shares[-1]]).max()
    # Years move far for their spread, but hardly for their size.
    resized = abs(values.mean() - before.mean) > (settings.least_factor - 1) * min(
        abs(values.mean()), abs(before.mean)
    )
    far = abs(values.mean() - before.mean) > settings.certain_factor * before.spread
    apart = past > settings.apart_share and resized and (far or not units.plus)
    widened = units.times > settings.certain_factor and (far or not units.plus)
    return bool(apart or widened or units.times < settings.certain_factor**-2)


def _units(
    before: _Column, values: Array, as_given: float, noise: float, settings: AnchorSettings
) -> Units | None:
    """`as_given` is the largest misfit at face value."""
    # No change of units alters how many rows hold the most common value.
    most_common = np.unique(values, return_counts=True)[1].max() / len(values)
    tolerance = settings.units_tolerance * noise + 0.01
    if (
        as_given < 2 * tolerance
        or not values.std()
        or abs(most_common - before.largest_bin) > tolerance + 0.1
    ):
        return None
    ratio, centre = values.std() / before.spread, values.mean()
    # The spreads and means give first guesses, which long tails make rough.
    inner = (before.shares > 0.1) & (before.shares < 0.9)
    if inner.sum() >= 5 and np.ptp(quantiles := np.quantile(values, before.shares[inner])):
        ratio = quantiles.std() / before.edges[inner].std()
        centre = quantiles.mean() + ratio * (before.mean - before.edges[inner].mean())
    nudges = np.exp(np.array(sorted(np.linspace(-0.3, 0.3, 61), key=abs)))
    factors = np.append(
        abs(centre / before.mean) * nudges if before.mean and centre else [], ratio * nudges
    )
    scaled = before.misfits(values, factors, 0 * factors)
    best = scaled.mean(axis=1).argmin()
    # Where many rows share a value, a guess that is a little off puts them all in the wrong bin.
    steps = np.array([0, -1, 1, -2, 2]) * 0.025
    ratios = np.repeat(ratio * (1 + steps), len(steps))
    shifts = centre + np.tile(steps, len(steps)) * values.std() - ratios * before.mean
    tried = before.misfits(values, ratios, shifts).max(axis=1)
    closest = tried.argmin() if tried[0] > tolerance else 0
    moved, affine = Units(float(ratios[closest]), float(shifts[closest])), tried[closest]
    fitting = min(tolerance, as_given / 3)
    if scaled[best].max() < min(fitting, affine + tolerance / 2) and abs(
        np.log(factors[best])
    ) > np.log(settings.least_factor):
        return Units(float(factors[best]), 0.0)
    # A population can move and narrow, but hardly widen, and it seldom leaves its whole range.
    apart = as_given > settings.apart_share
    unnatural = apart or not settings.least_narrowing < ratio < settings.least_factor
    if affine < fitting and unnatural:
        return moved
    far = abs(np.log(ratio)) > np.log(settings.certain_factor) and affine < as_given / 3
    return (
        moved
        if far or (apart and abs(centre - before.mean) > settings.certain_factor * before.spread)
        else None
    )
