"""The posterior of a generalised linear model with a Gaussian prior, by Laplace's approximation.

A row's scores are `offset + Σ w_s input_s + features · β`. The weights `w` and `β`, in that
order, make one vector.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from reform.linalg.matrix import Array, Matrix, dense, take_rows, times
from reform.tables.target import Target

_MOST_NEWTON_STEPS, _MOST_HALVINGS = 12, 20


@dataclass(frozen=True, eq=False)
class Design:
    """What the model reads of some rows.

    `offset` is (rows, outputs), and `inputs` is (inputs, rows, outputs). An input has one weight
    for all outputs. A feature has one for each, and is a column of one of the `blocks`.
    """

    offset: Array
    inputs: Array
    blocks: list[Matrix]

    def __getitem__(self, rows: Array) -> Design:
        blocks = [take_rows(block, rows) for block in self.blocks]
        return Design(self.offset[rows], self.inputs[:, rows], blocks)

    def split(self, weights: Array) -> tuple[Array, list[Array]]:
        """The inputs' weights, and each block's as (features, outputs)."""
        start, outputs, parts = len(self.inputs), self.offset.shape[1], []
        for block in self.blocks:
            parts.append(weights[start : (start := start + block.shape[1] * outputs)])
        return weights[: len(self.inputs)], [part.reshape(-1, outputs) for part in parts]

    def features(self, positions: Array) -> Array:
        """Some features, (rows, positions), by their positions among all blocks' features."""
        parts, start = [], 0
        for block in self.blocks:
            within = (start <= positions) & (positions < start + block.shape[1])
            parts.append(dense(block[:, positions[within] - start]))
            start += block.shape[1]
        return np.hstack(parts)

    def times(self, weights: Array) -> Array:
        """What the weights add to the offset."""
        of_inputs, of_blocks = self.split(weights)
        scores = (of_inputs @ self._flat_inputs).reshape(self.offset.shape)
        for block, part in zip(self.blocks, of_blocks, strict=True):
            scores += times(block, part)
        return scores

    def gradient(self, slopes: Array) -> Array:
        """From a function's gradient in the scores to its gradient in the weights."""
        parts = [times(block.T, slopes).ravel() for block in self.blocks]
        return np.concatenate([self._flat_inputs @ slopes.ravel(), *parts])

    @cached_property
    def _flat_inputs(self) -> Array:
        return self.inputs.reshape(len(self.inputs), self.offset.size)


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Labelled rows: their `targets`, (rows, outputs), and how much each counts."""

    target: Target
    design: Design
    targets: Array
    weights: Array

    def __getitem__(self, rows: Array) -> Likelihood:
        return Likelihood(self.target, self.design[rows], self.targets[rows], self.weights[rows])

    def expected(self, weights: Array) -> Array:
        return self.target.link(self.design.offset + self.design.times(weights))

    def loss(self, expected: Array) -> float:
        return float(self.weights @ self.target.prediction_losses(expected, self.targets))

    def gradient(self, expected: Array) -> Array:
        return self.design.gradient((expected - self.targets) * self.weights[:, None])

    def hessian_times(self, expected: Array, vector: Array) -> Array:
        change = self.design.times(vector)
        if self.target.names:
            change = expected * (change - np.einsum("ij,ij->i", expected, change)[:, None])
        else:
            change = self.target.link(change)
        return self.design.gradient(change * self.weights[:, None])


@dataclass(frozen=True, eq=False)
class Prior:
    """Independent Gaussians, one for each weight."""

    mean: Array
    variance: Array

    def penalty(self, weights: Array) -> float:
        return float((weights - self.mean) ** 2 @ (1 / self.variance)) / 2


@dataclass(frozen=True, eq=False)
class Posterior:
    """A Gaussian around `mode`, at which the labelled rows have the `expected` targets."""

    prior: Prior
    likelihood: Likelihood
    mode: Array
    expected: Array

    @classmethod
    def of(cls, prior: Prior, likelihood: Likelihood, start: Array | None = None) -> Posterior:
        """Find the mode by Newton's method, from `start` or the prior's mean."""

        def at(weights: Array) -> Posterior:
            return cls(prior, likelihood, weights, likelihood.expected(weights))

        found = at(prior.mean if start is None else start)
        for _ in range(_MOST_NEWTON_STEPS if len(likelihood.targets) else 0):
            slope = likelihood.gradient(found.expected) + (found.mode - prior.mean) / prior.variance
            step = found.covariance_times(slope)
            trials = (at(found.mode - step / 2**halvings) for halvings in range(_MOST_HALVINGS))
            before, found = found, next((t for t in trials if t.cost <= found.cost), found)
            if before.cost - found.cost < 1e-3 * (1 + found.cost / 10):
                break
        return found

    @cached_property
    def cost(self) -> float:
        """The negative log density at the mode, less a constant."""
        return self.likelihood.loss(self.expected) + self.prior.penalty(self.mode)

    def covariance_times(self, vector: Array, tolerance: float = 0.03) -> Array:
        """By conjugate gradients, so that wide tables and many classes need no square matrix."""
        spread = np.sqrt(self.prior.variance)

        def precision(x: Array) -> Array:
            return x + spread * self.likelihood.hessian_times(self.expected, spread * x)

        operator = LinearOperator((len(vector), len(vector)), precision, dtype=np.float64)
        return (
            spread * cg(operator, spread * vector, rtol=tolerance, maxiter=round(1 / tolerance))[0]
        )
