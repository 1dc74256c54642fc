"""Fit Anchor: build the model, set its prior by the rule, and keep the posterior's mode."""

from dataclasses import dataclass, replace

import numpy as np

from reform.adapted.model import AdaptedModel, Widening
from reform.anchor.evidence import gather_evidence
from reform.anchor.intervals import margins_of, widening_of
from reform.anchor.model import Model, build_model
from reform.anchor.posterior import Posterior
from reform.anchor.rule import fitted_rule
from reform.anchor.settings import AnchorSettings, Options
from reform.anchor.trust import contributions
from reform.anchor.units import Units
from reform.current.labels import Labels
from reform.current.task import CurrentTask
from reform.linalg.matrix import Array
from reform.tables.preparation import FEW_ROWS
from reform.tables.target import Number
from reform.threads import side_by_side

_ENOUGH_ERRORS = 1000


@dataclass(frozen=True)
class Fitted:
    """`model` and `posterior` hold the labelled rows, so only `adapted` may be kept or saved."""

    adapted: AdaptedModel
    model: Model
    posterior: Posterior
    trust: float
    contributions: list[float]
    units: dict[str, Units]


def fit_anchor(
    name: str, task: CurrentTask, labels: Labels, options: Options, settings: AnchorSettings
) -> Fitted:
    rule, evidence = fitted_rule(), gather_evidence(task, labels, options, settings)
    model = build_model(evidence, rule.meaning, options, settings)
    posterior = Posterior.of(rule.prior(model.statistics), model.likelihood)
    base, target, source = model.base, model.likelihood.target, model.source(posterior.mode)
    borrowing = evidence.pseudo_labels.borrowing if evidence.pseudo_labels else None
    adapted = task.adapted(name, target, "squashed", source, borrowing)
    if isinstance(target, Number):
        margins, widening = _intervals(model, posterior, target, settings)
        adapted = replace(adapted, margins=margins, widening=widening)
    # The labels can move each former score's weight, and so its share of the whole.
    count = 0 if "former" in settings.without else len(model.opinions)
    moved = np.zeros(len(model.opinions))
    moved[:count] = (posterior.mode - posterior.prior.mean)[:count]
    weights = np.maximum(base.trusts + moved, 0)
    return Fitted(
        adapted,
        model,
        posterior,
        base.trust,
        contributions(model.opinions, weights * base.scales),
        {name: units for each in model.opinions for name, units in each.score.units.items()},
    )


def _intervals(
    model: Model, posterior: Posterior, target: Number, settings: AnchorSettings
) -> tuple[Array, Widening]:
    labels, likelihood = model.base.labels, model.likelihood
    folds = labels.folds(settings.folds)
    # With many labels, one fold gives errors enough.
    count = 1 if len(labels) > _ENOUGH_ERRORS * settings.folds else folds.max(initial=-1) + 1
    expected = likelihood.expected(posterior.prior.mean)

    def hold_out(fold: int) -> None:
        if len(seen := np.flatnonzero(folds != fold)):
            mode = Posterior.of(posterior.prior, likelihood[seen], posterior.mode).mode
            expected[folds == fold] = likelihood.expected(mode)[folds == fold]

    side_by_side(hold_out, range(count))
    predicted = target.decode(expected)[folds < count]
    errors = labels.values[folds < count] - predicted
    usual = np.append(target.decode(target.link(model.base.offset)), predicted)
    widening = widening_of(
        target, predicted if len(labels) >= FEW_ROWS else usual, predicted, errors
    )
    size = target.spread * np.sqrt(model.base.noise) / np.sqrt(np.mean(widening(usual) ** 2))
    return margins_of(errors / widening(predicted), model.count, size), widening
