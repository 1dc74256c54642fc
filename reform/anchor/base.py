"""The base: each former score times its trust, plus an intercept for the current table."""

from dataclasses import dataclass, replace

import numpy as np

from reform.adapted.sources import Blend, Rows
from reform.anchor.calibration import calibrate_intercept
from reform.anchor.numbers import fit_errors, reconcile_spread
from reform.anchor.selection import chance_by_class, compute_centroid_log_odds
from reform.anchor.settings import AnchorSettings, Options
from reform.anchor.trust import Opinion, strengths
from reform.current.labels import Labels
from reform.linalg.matrix import Array
from reform.tables.target import Number


@dataclass(frozen=True, eq=False)
class Base:
    """`source` scores the table's rows, and gives the sampled ones `offset` above its intercept.

    Adding `selection` scores the labelled rows, which were picked `by_class` with some chance.
    `scales` calibrate each former score in the current units, and `intercept_tail` is the
    probability that the expected class shares were far off. For a number, the `labels` are
    winsorised, and `noise` is the share of the target's variance that the base leaves.
    `reliability` is the former models' mean, under their weights at face value.
    """

    source: Blend
    offset: Array
    labels: Labels
    scales: Array
    reliability: float
    selection: Array
    by_class: float = 0.0
    intercept_tail: float = 0.0
    noise: float = 1.0

    @property
    def class_shares(self) -> Array:
        """Those that the base expects of the sampled rows."""
        return self.labels.target.link(self.offset + self.source.intercept).mean(axis=0)

    @property
    def trusts(self) -> Array:
        return self.source.weights / self.scales

    @property
    def trust(self) -> float:
        return min(float(self.trusts.sum()), 1.0)


def base_of_classes(
    opinions: list[Opinion],
    labels: Labels,
    labelled: Rows,
    sampled: Rows,
    row_count: int,
    reliability: float,
    options: Options,
    settings: AnchorSettings,
) -> Base:
    """`sampled` are some of the table's `row_count` rows."""
    target, count = labels.target, len(labels.target)
    scales = np.array([each.calibration.scale for each in opinions])
    source, offset = _trusted(opinions, scales, (len(sampled.table), count), settings)
    own = labels.smoothed_shares
    shares = own
    if opinions:
        # A new class keeps the equal share that it starts with.
        found = np.full((len(opinions), count), 1 / count)
        for row, each in zip(found, opinions, strict=True):
            places, movement = each.source.places, each.score.movement
            at_face_value = target.link(each.score.intercept + offset[:, places]).mean(axis=0)
            chance = movement.by_shares * each.belief * options.cautious
            row[places] = (1 - chance) * at_face_value + chance * movement.shares
            row[places] *= len(places) / count
        shares = _intercept_weights(opinions) @ found
    by_class = float(options.picked == "by_class" and len(labels) > 0)
    intercept, tail = target.intercept_for(offset, shares), 0.0
    scores = labelled.scores(source) + intercept
    if options.picked == "infer" and len(labels):
        log_odds = compute_centroid_log_odds(labels, labelled, sampled, shares) if opinions else 0
        unlabelled = row_count - len(labels)
        by_class = chance_by_class(labels, scores, shares, log_odds, unlabelled, settings)
    if opinions and options.cautious and len(labels):
        shift, tail = calibrate_intercept(scores, labels)
        before, after = (target.link(offset + intercept + x).mean(axis=0) for x in (0, shift))
        shares = shares * (by_class + (1 - by_class) * after / before)
        tail *= 1 - by_class
    # Whoever labels by class cares for each class, so the shares are evened out a little.
    shares = shares ** (1 - by_class * (1 - settings.even_power))
    shares /= shares.sum()
    source = replace(source, intercept=target.intercept_for(offset, shares))
    selection = by_class * np.log(own / shares)
    return Base(source, offset, labels, scales, reliability, selection, by_class, tail)


def base_of_number(
    opinions: list[Opinion],
    before: list[Number],
    labels: Labels,
    labelled: Rows,
    rows: int,
    reliability: float,
    settings: AnchorSettings,
) -> Base:
    """`before` has each former target, with its spread in the current units."""
    target = labels.target
    assert isinstance(target, Number)
    if opinions and len(labels):
        target = reconcile_spread(target, labels.values, reliability, settings)
    scales = np.array([number.spread / target.spread for number in before])
    scales *= [each.calibration.scale for each in opinions]
    source, offset = _trusted(opinions, scales, (rows, 1), settings)
    centre = (
        _intercept_weights(opinions) @ [number.centre for number in before]
        if before
        else target.centre
    )
    predicted = centre + target.spread * labelled.scores(source)[:, 0] / 2
    skill = max((each.score.skill * each.reliability for each in opinions), default=0)
    expected = max(1 - skill, settings.least_noise) * target.spread**2
    errors = labels.values - predicted
    errors, variance, shift = fit_errors(errors, expected, target.spread, settings)
    centre += shift
    labels = replace(
        labels, values=predicted + errors, target=replace(target, centre=float(centre))
    )
    noise = variance / target.spread**2
    return Base(source, offset, labels, scales, reliability, np.zeros(1), noise=noise)


def _trusted(
    opinions: list[Opinion], scales: Array, shape: tuple[int, int], settings: AnchorSettings
) -> tuple[Blend, Array]:
    weights = scales * strengths(opinions, settings)
    offsets = np.reshape([each.offset for each in opinions], (len(opinions), *shape))
    source = Blend([each.source for each in opinions], weights, np.zeros(shape[1]))
    return source, np.tensordot(weights, offsets, 1)


def _intercept_weights(opinions: list[Opinion]) -> Array:
    """Each former model's share in setting the level. A useless one knows its own level still."""
    share = np.array([(each.trust + 0.01) * each.former.counts.sum() ** 0.25 for each in opinions])
    return share / share.sum()
