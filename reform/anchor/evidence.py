"""What a task shows before any fitted number is used: the former scores, and how they fare."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import expit

from reform.adapted.sources import OffsetSource, Rows
from reform.anchor.bare_score import bare_score
from reform.anchor.calibration import Calibration, calibrate_slope
from reform.anchor.former_score import FormerScore, former_score
from reform.anchor.graph import Geometry
from reform.anchor.movement import seen_before
from reform.anchor.numbers import rescaled
from reform.anchor.pseudo_labels import PseudoLabels, pseudo_labels_for
from reform.anchor.rule import RuleTable
from reform.anchor.sample import Sample, choose_rows
from reform.anchor.settings import AnchorSettings, Options
from reform.anchor.trust import (
    Opinion,
    credence,
    log_bayes_factor,
    meaning_statistics,
    resemblance,
    unknown_categories,
)
from reform.anchor.units import Units, changed_units, in_former_units
from reform.current.labels import Labels
from reform.current.repeats import repeated_rows
from reform.current.task import CurrentTask
from reform.linalg.matrix import Array
from reform.tables.table import Table
from reform.tables.target import Number

_COLUMNS_FOR_SAME_ROWS = 12


@dataclass(frozen=True, eq=False)
class Evidence:
    """`opinions` are at face value, and `meanings` has the statistics for and against each.

    `calibrations` are the posteriors of their slopes.

    For classes, the `best` former model gives `pseudo_labels`, which spread over the `geometry` of
    the sampled rows. For a number, `former_numbers` are the former targets in the current units.
    """

    task: CurrentTask
    sample: Sample
    labels: Labels
    labelled: Rows
    opinions: list[Opinion]
    meanings: list[dict[str, float]]
    calibrations: list[Calibration]
    best: int
    geometry: Geometry | None
    pseudo_labels: PseudoLabels | None
    former_numbers: list[Number]

    @property
    def leader(self) -> CurrentTask:
        """The task beside the best former model alone."""
        return self.task.parts[self.best]

    def believed(self, meaning: RuleTable | None) -> list[Opinion]:
        """The opinions under that part of the rule, or without it all fully trusted."""
        if meaning is None:
            return [replace(each, credence=1.0) for each in self.opinions]
        return [
            replace(opinion, belief=float(expit(meaning(statistics)[0])), calibration=calibration)
            for opinion, statistics, calibration in zip(
                self.opinions, self.meanings, self.calibrations, strict=True
            )
        ]


def gather_evidence(
    task: CurrentTask, labels: Labels, options: Options, settings: AnchorSettings
) -> Evidence:
    sample = task.reuse(Sample.of, choose_rows(len(task.table), labels, settings))
    labelled = Rows(task.table.take(labels.rows), task.preparation("squashed"), labels.target)
    labels = replace(labels, groups=repeated_rows(labelled.table, labels.groups))
    scores = [_score(part, sample, labels, labelled, settings) for part in task.parts]
    opinions = [
        part.reuse(
            _opinion, score, labels.places(part.formers[0]).tolist(), len(labels.target), settings
        )
        for part, score in zip(task.parts, scores, strict=True)
    ]
    offsets = [labelled.scores(each.source) for each in opinions]
    numbers = [
        rescaled(each.former.number, each.score, offset, labels.values)
        for each, offset in zip(opinions, offsets, strict=True)
        if each.former.number
    ]
    if numbers and isinstance(labels.target, Number):
        labels = replace(labels, target=replace(labels.target, spread=numbers[0].spread))
    targets = [replace(labels, target=number) for number in numbers] or [labels] * len(scores)
    calibrations = [
        calibrate_slope(offset, score.skill, in_units, settings)
        for offset, score, in_units in zip(offsets, scores, targets, strict=True)
    ]
    skills = [x.skill * each.skill_ratio for x, each in zip(scores, calibrations, strict=True)]
    best = int(np.argmax(skills)) if scores else 0
    geometry = pseudo_labels = None
    if labels.classes:
        leader = task.parts[best] if scores else task
        geometry = leader.reuse(Geometry.of, sample, options.neighbours, settings)
        if scores:
            pseudo_labels = pseudo_labels_for(
                leader, scores[best], geometry, labels, options, settings
            )
    sampled, kept = sample.among(labels), np.isin(labels.rows, sample.chosen)
    versions = [[offset[kept]] for offset in offsets]
    if pseudo_labels:
        versions[best].append(
            np.log(pseudo_labels.ratios[sampled.rows] + settings.pseudo_label_floor)
        )
    meanings = []
    for part, each, tried in zip(task.parts, opinions, versions, strict=True):
        signs = part.reuse(resemblance, sample, settings), part.reuse(unknown_categories, sample)
        meanings.append(meaning_statistics(each, *signs, tried, sampled, settings))
    return Evidence(
        task,
        sample,
        labels,
        labelled,
        opinions,
        meanings,
        calibrations,
        best,
        geometry,
        pseudo_labels,
        numbers,
    )


def same_rows(task: CurrentTask) -> float:
    """The chance that most of the task's rows are those of its one former model."""
    assert task.former is not None
    if task.former.predictor:
        return 0.0
    numeric = task.former.profiles.bins.columns.only(task.match.shared).numeric
    profiles = task.former.profiles.only(numeric[:_COLUMNS_FOR_SAME_ROWS])
    if not numeric or len(task.table) > 3 * profiles.sizes.sum():
        return 0.0
    return seen_before(profiles, profiles.bins.codes(task.table))


def _score(
    task: CurrentTask, sample: Sample, labels: Labels, labelled: Rows, settings: AnchorSettings
) -> FormerScore:
    """Of the task's one former model, with the conversions that are certain or borne out."""
    former = task.formers[0]
    if former.predictor:
        return task.reuse(bare_score, sample)
    candidates = task.reuse(_candidate_units, sample, settings)
    units = {name: each for name, each in candidates.items() if each.certain}
    share = min(2 * len(labels) / former.counts.sum(), 1)
    relabelled = round(share * task.reuse(same_rows), 2) if share else 0.0
    score = task.reuse(former_score, sample, units, relabelled, settings)
    if len(labels) < 2 or len(units) == len(candidates) or sparse.issparse(task.table.numbers):
        return score
    source = OffsetSource(score.source, score.intercept, labels.places(former))

    def fit(table: Table) -> float:
        offset = Rows(table, labelled.preparation, labels.target).scores(source)
        return log_bayes_factor(offset, labels, settings)

    needed = fit(labelled.table) + settings.units_evidence
    borne_out = {
        name: each
        for name, each in candidates.items()
        if not each.certain and fit(in_former_units(labelled.table, name, each)) > needed
    }
    if not borne_out:
        return score
    return task.reuse(_converted, sample, units | borne_out, relabelled, settings)


def _converted(
    task: CurrentTask,
    sample: Sample,
    units: dict[str, Units],
    share: float,
    settings: AnchorSettings,
) -> FormerScore:
    """A task keeps one result for each function, and the score at face value must stay kept."""
    return former_score(task, sample, units, share, settings)


def _candidate_units(
    task: CurrentTask, sample: Sample, settings: AnchorSettings
) -> dict[str, Units]:
    return changed_units(task.formers[0], sample.rows.table, list(task.match.shared), settings)


def _opinion(
    task: CurrentTask, score: FormerScore, places: list[int], outputs: int, settings: AnchorSettings
) -> Opinion:
    offset: Array = np.zeros((len(score.offset), outputs))
    offset[:, places] = score.offset
    source = OffsetSource(score.source, score.intercept, np.array(places))
    shared = frozenset(task.match.shared)
    return Opinion(
        task.formers[0], shared, score, source, offset, 1.0, credence(task, score, settings)
    )
