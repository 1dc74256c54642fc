"""What each former model says of the current rows, and how far to believe it."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from reform.adapted.sources import OffsetSource
from reform.anchor.calibration import Calibration
from reform.anchor.former_score import FormerScore
from reform.anchor.sample import Sample
from reform.anchor.settings import AnchorSettings
from reform.current.labels import Labels
from reform.current.task import CurrentTask
from reform.former.model import FormerModel
from reform.linalg.matrix import Array, cross
from reform.tables.preparation import FEW_ROWS


@dataclass(frozen=True, eq=False)
class Opinion:
    """A former model's `score`, whose outputs have these `places` among the current ones.

    `offset` is that score on the sampled rows. `belief` is the chance that the `shared` columns
    mean what they did, and `credence` the chance that the former model knew anything.
    `calibration` is what the labels say of the score's slope.
    """

    former: FormerModel
    shared: frozenset[str]
    score: FormerScore
    source: OffsetSource
    offset: Array
    belief: float
    credence: float
    calibration: Calibration = field(default_factory=Calibration)

    @property
    def trust(self) -> float:
        return self.belief * self.credence * self.calibration.sign

    @property
    def reliability(self) -> float:
        """From 0 to 1: the share of the score's claimed skill that can be relied on."""
        return self.trust * self.calibration.skill_ratio


def meaning_statistics(
    opinion: Opinion,
    likeness: tuple[float, float],
    unknown: float,
    offsets: list[Array],
    labels: Labels,
    settings: AnchorSettings,
) -> dict[str, float]:
    """The evidence on whether the shared columns mean what they did.

    `offsets` are the labelled rows' former score and, for classes, the same after spreading.
    `likeness` and `unknown` are what `resemblance` and `unknown_categories` gave. Without labels,
    only rows outside the former population count against it.
    """
    score, movement = opinion.score, opinion.score.movement
    first, last = (
        log_bayes_factor(offset, labels, settings) for offset in (offsets[0], offsets[-1])
    )
    # Labels can fail to bear a score out only as far as both vary.
    variances = [centred(x).var() + 1e-9 if len(x) else 0 for x in (offsets[0], score.offset)]
    variety = variances[0] / variances[1]
    tested = min(variety, 1) * (1 - 1 / max(len(np.unique(labels.values)), 1))
    confusion, swapped = likeness
    # A segment can look unlike the whole too, so that counts only beside values that none has.
    alien = np.tanh(movement.widened + 10 * (movement.outside + unknown**2))
    few = tested / (1 + len(labels) / len(labels.target) / 10)
    return {
        "constant": 1,
        "outside": movement.outside,
        "unknown": unknown**2,
        "confused": confusion * alien,
        "swapped": swapped * alien,
        "agreement": np.arcsinh(first),
        "disagreement": np.clip(first, -20, 0),
        "reversed": np.arcsinh(max(log_bayes_factor(-offsets[0], labels, settings), 0)),
        "agreement_after_graph": np.arcsinh(last),
        "mispredicted": tested
        * np.log1p(_excess_loss(opinion, offsets[0], labels))
        * expit(-2 * first),
        "moved_and_tested": movement.moved * tested,
        "confused_and_tested": confusion * few,
        "swapped_and_tested": swapped * few,
    }


def _excess_loss(opinion: Opinion, offset: Array, labels: Labels) -> float:
    """For classes: how much worse the former score is at face value than the labels' own shares."""
    if not labels.classes or not len(labels):
        return 0.0
    intercept = np.full(len(labels.classes), -np.log(len(labels.classes)))
    intercept[opinion.source.places] = opinion.score.intercept
    own = np.log(labels.smoothed_shares)
    losses = [
        labels.target.losses(x, labels.targets).sum()
        for x in (intercept + offset, own + 0 * offset)
    ]
    return max(losses[0] - losses[1], 0)


def unknown_categories(task: CurrentTask, sample: Sample) -> float:
    """The share of the shared columns' cells that hold a category which the former table lacked."""
    columns, cells = task.formers[0].preparation.columns, sample.rows.table.text
    known = columns.known_categories
    shares = [
        np.mean(cells[name].notna() & ~cells[name].isin(known[name]))
        for name in task.match.shared
        if name in known and name in cells
    ]
    return sum(shares) / max(len(task.match.shared), 1)


def resemblance(task: CurrentTask, sample: Sample, settings: AnchorSettings) -> tuple[float, float]:
    """Two signs that the shared columns hold each other's values, both from 0 to 1.

    The first is how far their shapes and correlations are as unlike their namesakes' as any other
    column's. The second is the share whose mean and spread are those of another former column.
    """
    former, Z = task.former, sample.rows.prepared
    assert former is not None
    kept, shared = task.overlap.with_moments(former)
    if not len(shared) or len(Z) < FEW_ROWS:
        return 0.0, 0.0
    kept, shared = kept[: settings.most_compared], shared[: settings.most_compared]
    model, sampling = former.class_model, 1 / former.counts.sum() + 1 / len(Z)
    old, new, own = former.preparation, task.preparation("squashed"), former.shareable[kept]
    before, now = (np.stack([each.means[1], each.scales[1]]) for each in (old, new))
    moved = now[:, shared] - before[:, own]
    excess = (moved**2 - (model.shape_noise[:, kept] + 1e-3) * sampling).mean()
    by_chance = (before.var(axis=1) + now[:, shared].var(axis=1)).mean()
    if len(shared) > 1:
        pairs, part = np.triu_indices(len(shared), 1), Z[:, shared]
        then, since = model.correlation(kept)[pairs], cross(part, part)[pairs] / len(Z)
        excess += ((since - then) ** 2).mean() - sampling
        by_chance += then.var() + since.var()
    confusion = np.clip(excess / (by_chance + 0.01 + 2 * sampling), 0, 1)

    # Squared errors of each current column's mean and spread, were it each former shared column.
    means, scales = new.means[0, shared, None], new.scales[0, shared, None]
    errors = (means - old.means[0, own]) ** 2 + (scales - old.scales[0, own]) ** 2 / 4
    fits = errors < 6 * sampling * (scales**2 + old.scales[0, own] ** 2) / 2
    return float(confusion), float(np.mean(fits.any(axis=1) & ~fits.diagonal()))


def credence(task: CurrentTask, score: FormerScore, settings: AnchorSettings) -> float:
    """The chance that the former labels had anything to do with the columns that are left."""
    former = task.former
    assert former is not None
    if former.predictor:
        return float(bool(former.predictor.features))
    if task.described:
        separations = former.class_model.separation
    else:
        separations = former.class_model.separation[task.overlap.with_moments(former)[0]]
    # The log odds that F ratios like these give to a real difference between the classes.
    ratio = max(separations.mean(), 1) if len(separations) else 1
    odds = len(separations) * (len(former.counts) - 1) * (ratio - 1 - np.log(ratio)) / 2
    return float(expit(max(odds, score.saved) - settings.least_evidence))


def log_bayes_factor(offset: Array, labels: Labels, settings: AnchorSettings) -> float:
    """The log odds that the labels give to a score of their rows, over their own mean.

    A score that is right but too sure is still right, so it is tried at several slopes.
    """
    if len(labels) and not labels.classes:
        # A number that is four standard deviations from the others may be mistyped.
        usual = np.abs(labels.targets[:, 0] - np.median(labels.targets)) < 2
        offset, labels = offset[usual], labels[usual]
    if not len(labels):
        return 0.0
    target, targets, noise = labels.target, labels.targets, settings.label_noise
    # Half a row of each class keeps every share above 0.
    extra = 0.5 * bool(labels.classes)
    mean = (targets.sum(axis=0) + extra) / (len(targets) + extra * len(target))

    def losses(offset: Array) -> Array:
        return target.losses(offset + target.intercept_for(offset, mean), targets)

    guessing = np.log(1 - noise) + losses(np.zeros(targets.shape))
    fits = [
        labels.weights @ np.logaddexp(guessing - losses(offset * slope), np.log(noise))
        for slope in settings.sharpnesses
    ]
    return float(np.logaddexp.reduce(fits) - np.log(len(fits)))


def centred(offset: Array) -> Array:
    """As one vector, less each output's mean and what all of a row's classes have in common."""
    offset = offset - offset.mean(axis=0)
    return (offset - offset.mean(axis=1, keepdims=True) * (offset.shape[1] > 1)).ravel()


def strengths(opinions: list[Opinion], settings: AnchorSettings) -> Array:
    """Weights under which two former scores that repeat each other count once, and others add up.

    A calibrated score covaries with the truth as much as it varies itself, so the truth can be
    regressed on the scores with no label.
    """
    from scipy.optimize import nnls

    trusts = np.array([each.trust for each in opinions])
    if len(opinions) < 2:
        return trusts
    offsets = np.array([centred(x.offset) * x.trust * x.calibration.scale for x in opinions])
    covariance = offsets @ offsets.T / offsets.shape[1]
    # Each score has noise of its own too, which keeps the weights of near copies stable.
    noisy = covariance + np.diag(settings.former_noise * covariance.diagonal() + 1e-9)
    factor = np.linalg.cholesky(noisy)
    adding = np.minimum(nnls(factor.T, np.linalg.solve(factor, covariance.diagonal()))[0], 1)
    # On the same columns they have nothing to add up: where they differ, one is wrong. The more
    # confident one is no likelier to be right, so they are weighted by their rows and the labels.
    evidence = np.exp([each.calibration.log_evidence for each in opinions])
    rows = (trusts**2 + 1e-9) * evidence * [each.former.counts.sum() for each in opinions]
    alike = np.array([[_alike(one, other) for other in opinions] for one in opinions])
    twins = ((alike - np.eye(len(alike))) * trusts).max(axis=1)
    return trusts * ((1 - twins) * adding + twins * rows / (alike @ rows))


def _alike(one: Opinion, other: Opinion) -> float:
    """The share of two former models' shared columns that both have."""
    either = one.shared | other.shared
    return len(one.shared & other.shared) / len(either) if either else 1.0


def contributions(opinions: list[Opinion], weights: Array) -> list[float]:
    """Each former model's share of how the weighted scores vary together."""
    parts = [centred(each.offset) * weight for each, weight in zip(opinions, weights, strict=False)]
    shares = np.array([max(part @ np.sum(parts, axis=0), 0) for part in parts])
    return (shares / max(shares.sum(), 1e-30)).tolist()
