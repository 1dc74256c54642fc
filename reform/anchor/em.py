"""Learn the new columns from the pseudo-labels and the labels, by EM."""

import numpy as np

from reform.adapted.sources import Blend, GaussianSource, LinearSource, Source
from reform.anchor.base import Base
from reform.anchor.discriminant import Groups, balance
from reform.anchor.evidence import Evidence
from reform.anchor.graph import near_labels
from reform.anchor.pseudo_labels import PseudoLabels
from reform.anchor.settings import AnchorSettings
from reform.anchor.trust import Opinion
from reform.current.labels import Labels
from reform.linalg.matrix import Array, softmax, times
from reform.tables.preparation import FEW_ROWS


def gaussian_model(
    evidence: Evidence, guide: Opinion | None, base: Base, steps: int, settings: AnchorSettings
) -> tuple[Blend, Array, Array]:
    """A linear discriminant on all columns, plus the former Gaussians' log-likelihood.

    Also returns the sampled rows' scores, and each column's part in them. `guide` is the opinion
    of the former model that gave the pseudo-labels.
    """
    geometry, labels = evidence.geometry, evidence.sample.among(base.labels)
    assert geometry is not None
    pseudo_labels = evidence.pseudo_labels or PseudoLabels(0 * base.offset, 0 * base.offset + 1)
    trust = guide.trust if guide else 0.0
    count, shares = len(base.offset), base.class_shares
    beliefs = _Beliefs(labels, shares, count, settings)
    likelihoods = trust * pseudo_labels.signal * pseudo_labels.likelihoods
    nearby = (
        settings.pseudo_label_weight
        * trust
        * np.log(pseudo_labels.ratios + settings.pseudo_label_floor)
    )
    nearby += settings.label_weight * near_labels(geometry.graph, labels, settings)
    groups = Groups(np.arange(len(labels.classes)), np.ones(likelihoods.shape, np.float32))
    columns = geometry.whole
    if pseudo_labels.groups and trust * pseudo_labels.signal > settings.least_former_weight:
        # The former Gaussians cover the shared columns, so EM leaves them out.
        groups, columns = pseudo_labels.groups, geometry.own
    posterior = beliefs.posterior(nearby, 0)
    held = settings.gaussians_in_em * likelihoods + settings.prior_in_em * base.offset
    for _ in range(steps):
        scores = columns.evidence(posterior, groups, settings.em_columns)
        scores += settings.em_former * held + settings.em_graph * nearby
        posterior = beliefs.posterior(scores, settings.em_balance)

    # With few rows to learn the columns from, the former Gaussians keep most of the weight.
    learnt, confidence = count / (count + FEW_ROWS), settings.confidence
    weights, offsets = (settings.final_columns * learnt * x for x in geometry.whole.fit(posterior))
    share = 1 - (1 - settings.final_former) * learnt
    scores = times(geometry.whole.rows, weights) + offsets + share * likelihoods
    prior = beliefs.log_prior(scores, 1)
    intercept = offsets + prior - geometry.whole.mean @ weights
    sources: list[Source] = [
        LinearSource(weights),
        *(GaussianSource(m) for m in [pseudo_labels.mixture] if m),
    ]
    source_weights = np.array([1, share * trust * pseudo_labels.signal])[: len(sources)]
    model = Blend(sources, confidence * source_weights, confidence * intercept)
    return model, confidence * (scores + prior), (weights**2).sum(axis=1)


class _Beliefs:
    """Turns scores into posteriors that respect the labels and the class shares."""

    def __init__(self, labels: Labels, shares: Array, rows: int, settings: AnchorSettings) -> None:
        self.labels, self.shares, self.settings = labels, shares, settings
        self.unlabelled = np.delete(np.arange(rows), labels.rows)
        # A class without labels may be gone, so no share is forced on it.
        self.free = (labels.counts == 0) & labels.counts.any()

    def log_prior(self, scores: Array, strength: float) -> Array:
        prior, count = np.log(self.shares), len(self.unlabelled)
        if count < FEW_ROWS or not strength:
            return prior
        # A few rows need not have the shares of the whole.
        strength *= count / (count + self.settings.balance_rows * len(prior))
        scores, steps = scores[self.unlabelled] + prior, self.settings.balance_steps
        return prior + balance(scores, self.shares, self.free, strength, steps)

    def posterior(self, scores: Array, strength: float) -> Array:
        posterior = softmax(scores + self.log_prior(scores, strength))
        posterior[self.labels.rows] = np.eye(len(self.shares))[self.labels.values]
        return posterior
