"""The inputs that come from the former models and the unlabelled rows."""

from dataclasses import dataclass

import numpy as np

from reform.adapted.sources import Blend, OffsetSource, Source
from reform.anchor.base import Base
from reform.anchor.basis import Basis
from reform.anchor.distillation import distilled
from reform.anchor.em import gaussian_model
from reform.anchor.evidence import Evidence
from reform.anchor.settings import AnchorSettings, Options
from reform.anchor.trust import Opinion
from reform.linalg.matrix import Array

# So many sampled rows are enough to measure an intercept or a slope.
_MOST_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Input:
    """A `source` whose weight has a prior of the `kind` named, with a mean scaled by `gate`.

    If the source learnt from the labels, `held_out` is what it gives a row that it did not see.
    """

    kind: str
    source: Source
    gate: float = 1.0
    held_out: Array | None = None


def inputs_from_rows(
    evidence: Evidence,
    opinions: list[Opinion],
    base: Base,
    basis: Basis,
    options: Options,
    settings: AnchorSettings,
) -> tuple[list[Input], Array, dict[str, float]]:
    """Also returns how relevant each prepared column is, and two inputs' slopes on the base."""
    sample, labels = evidence.sample, base.labels
    # The less the base leaves unexplained, the less there is to gain by adjusting it.
    skill = max((each.reliability * each.score.skill for each in opinions), default=0)
    room = 1 - skill if labels.classes else min(base.noise, 1)
    inputs = _from_formers(opinions, base, basis, evidence.best, np.sqrt(room))
    if basis.guess:
        inputs.append(Input("guess", basis.guess, base.reliability * room))
    slopes = {"distilled_slope": 0.0, "gaussians_slope": 0.0}
    if not labels.classes:
        return inputs, sample.rows.relevance(base.offset), slopes
    guide = opinions[evidence.best] if opinions else None
    # The forest would only sharpen the former classes, at the cost of any new one.
    if (
        guide
        and len(guide.former.classes) == len(labels.classes)
        and (found := evidence.leader.reuse(distilled, sample, guide.score, settings))
    ):
        forest = OffsetSource(*found[:2], guide.source.places)
        source, slopes["distilled_slope"] = _beyond_base(
            forest, labels.widen(found[2], guide.former), base
        )
        inputs.append(Input("distilled", source, guide.reliability))
    gaussians, scores, relevance = gaussian_model(evidence, guide, base, options.steps, settings)
    source, slopes["gaussians_slope"] = _beyond_base(gaussians, scores, base)
    intercept = Blend([], np.empty(0), np.log(base.class_shares))
    inputs += [Input("gaussians", source), Input("class_shares", intercept, base.by_class)]
    return inputs, relevance, slopes


def _from_formers(
    opinions: list[Opinion], base: Base, basis: Basis, best: int, room: float
) -> list[Input]:
    """Each former score, and then how the base's linear approximation differs from the base.

    `best` is the index of the most skilful former model.
    """
    inputs = []
    for each, scale, trust in zip(opinions, base.scales, base.trusts, strict=True):
        intercept = _neutral_intercept(scale * each.offset, base, 0.1)
        inputs.append(
            Input("former", Blend([each.source], np.array([scale]), intercept), trust * room)
        )
    if opinions:
        sources: list[Source] = [basis.project(base.source.weights), base.source]
        mean = base.offset.mean(axis=0) + base.source.intercept
        # A model without rows is linearised only as far as the labels support that.
        gate = room * (not opinions[best].former.predictor)
        inputs.append(Input("former_linear", Blend(sources, np.array([1, -1]), mean), gate))
    return inputs


def _beyond_base(source: Source, scores: Array, base: Base) -> tuple[Source, float]:
    """What a source of classes says beyond the base, and the slope on the base that it loses.

    `scores` are the source's on the sampled rows. Adding the result neither repeats nor dilutes
    the former score.
    """
    every = slice(None, None, 1 + len(scores) // _MOST_ROWS)
    probabilities = base.labels.target.link(base.offset[every] + base.source.intercept)

    def centred(values: Array) -> Array:
        values = values - (probabilities * values).sum(axis=1, keepdims=True)
        curvature = probabilities * (1 - probabilities) + 1e-9
        return values - (curvature * values).sum(axis=0) / curvature.sum(axis=0)

    offset = centred(base.offset[every])
    slope = (probabilities * offset * centred(scores[every])).mean() / (
        (probabilities * offset**2).mean() + 1e-3
    )
    slope = float(np.clip(slope, 0, 1.5))
    # About the weight that it will get: where the base says nothing, the source says it all.
    weight = 0.5 if base.offset.any() else 1.2
    intercept = slope * base.source.intercept + _neutral_intercept(
        scores - slope * base.offset, base, weight
    )
    return Blend([source, base.source], np.array([1, -slope]), intercept), slope


def _neutral_intercept(scores: Array, base: Base, weight: float) -> Array:
    """What to add to the sampled rows' `scores`, so that this `weight` of them moves no mean."""
    target, every = base.labels.target, slice(None, None, 1 + len(scores) // _MOST_ROWS)
    usual, centre = base.offset[every] + base.source.intercept, scores.mean(axis=0)
    mean, added = target.link(usual).mean(axis=0), scores[every] - centre
    before, after = (target.intercept_for(usual + share * added, mean) for share in (0, weight))
    return (after - before) / weight - centre
