"""The former score: what the former task knew of the target, from the shared columns alone.

The former model's own stack gives it, if little that mattered was lost. Otherwise a stack is
fitted to synthetic rows, which are sampled from the former model's profiles.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from reform.adapted.sources import Blend, EffectSource, RankSource, Source, TreeSource
from reform.anchor.movement import Movement, measure_movement
from reform.anchor.sample import Sample
from reform.anchor.settings import AnchorSettings
from reform.anchor.units import Units
from reform.current.task import CurrentTask
from reform.former.profiles import Profiles
from reform.learners.ensemble import Ensemble, fit_ensemble
from reform.learners.ridge import Linear
from reform.learners.trees import Trees
from reform.linalg.matrix import Array
from reform.paper.least_squares import biased_least_squares
from reform.tables.bins import Bins

_ROWS_FOR_GUESSES = 3000


@dataclass(frozen=True, eq=False)
class FormerScore:
    """`source` gives the former task's scores from the shared columns, and `intercept` from none.

    `offset` is how far it puts the sampled rows above that intercept.
    `saved` is the loss that it saves on groups that it never saw, and `skill` its share of all.
    `curvature` is the share of its variance in which its linear model differs from it. `synthetic`
    is the share of its trees that were grown on synthetic rows.
    """

    source: Source
    intercept: Array
    offset: Array
    movement: Movement
    saved: float = 0.0
    skill: float = 0.0
    units: dict[str, Units] = field(default_factory=dict)
    synthetic: float = 0.0
    curvature: float = 0.0


def former_score(
    task: CurrentTask,
    sample: Sample,
    units: dict[str, Units],
    relabelled: float,
    settings: AnchorSettings,
) -> FormerScore:
    """The columns in `units` are converted.

    The trees give way to the linear model as far as the former rows are `relabelled` in the
    current table. They know those rows by heart, and the labels can teach all that they knew.
    Any shared column of many categories adds its effects.
    """
    former, score = task.former, _from_bins(task, sample, units, relabelled, settings)
    assert former is not None
    if not (effects := [each for each in former.effects if each.column in task.match.shared]):
        return score
    weights = np.append(1, np.full(len(effects), 1 - relabelled))
    source = Blend([score.source, *map(EffectSource, effects)], weights, 0 * score.intercept)
    return replace(
        score,
        source=source,
        offset=former.target.normalised(sample.rows.scores(source)) - score.intercept,
        saved=score.saved + sum(each.merit.saved for each in effects),
        skill=1 - (1 - score.skill) * float(np.prod([1 - each.merit.skill for each in effects])),
    )


def _from_bins(
    task: CurrentTask,
    sample: Sample,
    units: dict[str, Units],
    relabelled: float,
    settings: AnchorSettings,
) -> FormerScore:
    former = task.former
    assert former is not None
    profiles, target = former.profiles.only(task.match.shared), former.target
    intercept = profiles.intercept(target)
    if not profiles.bins.columns.names:
        offset = np.zeros((len(sample.chosen), len(intercept)))
        return FormerScore(
            Blend([], np.empty(0), intercept),
            intercept,
            offset,
            Movement(target.link(intercept[None])[0]),
        )
    for name, each in units.items():
        profiles = profiles.in_units(name, each.times, each.plus)
    bins = profiles.bins
    own, lost = former.trees, former.profiles.lost(task.match.shared)
    real = max(1 - lost / settings.most_lost, 0) if own and settings.most_lost else 0
    merit = own.merit if own and real == 1 else None
    examples, groups = profiles.synthetic_rows(
        _synthetic_row_count(profiles, bool(merit), settings)
    )
    stacks = [(real, _real_models(former.profiles, own, bins, intercept))] if own and real else []
    if merit is None:
        synthetic = fit_ensemble(target, examples, groups, intercept, 2, settings)
        stacks, merit = [*stacks, (1 - real, _models(synthetic, bins, intercept))], synthetic.merit
    assert merit is not None
    shares = np.array([share for share, _ in stacks], np.float64)
    stack, linear = (
        Blend([each[part] for _, each in stacks], shares, intercept) for part in (0, 1)
    )
    source = Blend([stack, linear], np.array([1 - relabelled, relabelled]), 0 * intercept).flat()
    curved, straight = (target.link(sample.rows.scores(part)) for part in (source, linear))
    curvature = (curved - straight).var(axis=0).sum() / (curved.var(axis=0).sum() + 1e-9)
    return FormerScore(
        source,
        intercept,
        target.normalised(sample.rows.scores(source)) - intercept,
        measure_movement(profiles, target, examples, sample.rows.codes(bins), settings),
        merit.saved,
        merit.skill,
        units,
        1 - real,
        min(curvature, 1),
    )


def _synthetic_row_count(
    profiles: Profiles, only_to_measure: bool, settings: AnchorSettings
) -> int:
    fewest, most = settings.synthetic_rows
    most = int(most * settings.effort(profiles.centres.shape[1], profiles.targets.shape[1]))
    wanted = min(settings.synthetic_copies * profiles.sizes.sum(), most)
    return fewest if only_to_measure else int(max(wanted, fewest))


def _models(
    ensemble: Ensemble, bins: Bins, intercept: Array, guesses: Array | None = None
) -> tuple[Source, Source]:
    """What the whole stack adds to the `intercept`, and what its linear model alone does."""
    ranks = RankSource(bins, ensemble.linear.centres, ensemble.linear.weights)
    linear = Blend([ranks], np.ones(1), ensemble.linear.intercept)
    parts: list[Source] = [TreeSource(bins, ensemble.boosted, guesses=guesses), linear]
    if ensemble.forest:
        forest = TreeSource(bins, ensemble.forest, averaged=True, guesses=guesses)
        parts.append(Blend([forest], np.ones(1), -intercept))
    return Blend(parts, ensemble.mix[: len(parts)], 0 * intercept), linear


def _real_models(
    profiles: Profiles, own: Ensemble, bins: Bins, intercept: Array
) -> tuple[Source, Source]:
    """The former model's own, with each lost column guessed from the shared ones."""
    kept = profiles.bins.only(bins.columns.names)[1]
    lost = np.delete(np.arange(len(profiles.importance)), kept)
    if not len(lost):
        return _models(own, bins, intercept)
    codes = profiles.synthetic_rows(_ROWS_FOR_GUESSES)[0].codes.astype(float)
    slopes, intercepts = biased_least_squares(codes[:, kept], codes[:, lost])
    places = np.argsort(np.append(kept, lost)).astype(np.int16)

    def renumbered(trees: Trees) -> Trees:
        return replace(trees, features=places[trees.features])

    centres, weights = own.linear.centres, own.linear.weights
    guessed = replace(
        own,
        boosted=renumbered(own.boosted),
        linear=Linear(centres[kept], weights[kept] + slopes @ weights[lost], own.linear.intercept),
        forest=own.forest and renumbered(own.forest),
    )
    return _models(guessed, bins, intercept, np.vstack([slopes, intercepts]))
