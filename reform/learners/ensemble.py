"""A stack of a linear model, shallow trees and deep trees, weighted by cross-validation."""

from dataclasses import asdict, dataclass

import numpy as np

from reform.learners.growing import Examples, Shape, boost
from reform.learners.ridge import Linear, fit_ridge
from reform.learners.trees import Trees
from reform.linalg.matrix import Array
from reform.storage.schema import Record
from reform.tables.target import Target

_FOLDS, _ENOUGH_ROWS = 3, 2000
# The three models' weights are held near these by a ridge penalty.
_USUAL_WEIGHTS, _WEIGHT_PENALTY = np.array([0.2, 0.5, 0.3]), 5
# Deep trees are grown again on all rows if they earn this weight. The folds' keep a share of it.
_LEAST_DEEP_WEIGHT, _FOLDS_SHARE = 0.05, 0.2


@dataclass(frozen=True)
class EnsembleSettings:
    """Size limits of the former model's trees."""

    most_prior_rounds: int = 200
    # In one tree, of all its leaves and outputs. This bounds the file.
    most_tree_values: int = 20_000
    # Columns times outputs. A wider table gets fewer rounds of boosting, at a higher rate.
    full_effort_up_to: int = 300

    def effort(self, columns: int, outputs: int) -> float:
        """The share of the usual rounds that a table of this width gets.

        :meta private:
        """
        return min(self.full_effort_up_to / (columns * outputs), 1)


@dataclass(frozen=True)
class Merit:
    """The loss that a model `saved` on held-out rows, and that as a share of the whole loss."""

    saved: float = 0.0
    skill: float = 0.0


@dataclass(frozen=True, eq=False)
class Ensemble:
    """`boosted` and `linear` give what to add to the scores that no column informs.

    Only files before version 4 have a `forest`, which gives an expectation. `mix` has the weight
    of each of the three. A version 2 file did not keep the `merit`.
    """

    boosted: Trees
    linear: Linear
    forest: Trees | None
    mix: Array
    merit: Merit | None

    def to_record(self) -> Record:
        return {
            "boosted": self.boosted.to_record(),
            "linear": asdict(self.linear),
            "forest": self.forest and self.forest.to_record(),
            "mix": self.mix,
            "merit": self.merit and asdict(self.merit),
        }

    @classmethod
    def from_record(cls, record: Record) -> Ensemble:
        return cls(
            Trees.from_record(record["boosted"]),
            Linear(**record["linear"]),
            record["forest"] and Trees.from_record(record["forest"]),
            record["mix"],
            record["merit"] and Merit(**record["merit"]),
        )


def fit_ensemble(
    target: Target,
    examples: Examples,
    groups: Array,
    intercept: Array,
    least_leaf: int,
    settings: EnsembleSettings,
) -> Ensemble:
    """Rows of one of the `groups` are held out together. `intercept` is what no column informs.

    The folds' models are averaged into the result, so only the deep trees are grown twice.
    """
    rows, width = examples.weights.sum(), examples.codes.shape[1]
    effort, root = settings.effort(width, len(intercept)), np.sqrt(min(rows, _ENOUGH_ROWS))
    leaf = max(3 * len(examples) / rows, examples.targets.size / settings.most_tree_values)
    leaf = max(round(leaf), least_leaf)
    # On a long table, a smaller share of the rows is enough to pick the splits.
    share = 0.7 * min(np.sqrt(_ENOUGH_ROWS / len(examples)), 1)
    shallow = Shape(depth=2, leaf_rows=leaf, features=0.6, cuts=2, rows=share**2, penalty=10)
    deep = Shape(depth=7, leaf_rows=leaf, features=0.6, cuts=4, rows=share, penalty=1)

    def boosted(seen: Examples, shape: Shape, rate: float, rounds: float, seed: int) -> Trees:
        start, rounds = np.tile(intercept, (len(seen), 1)), min(rounds, settings.most_prior_rounds)
        return boost(target, seen, start, shape, rate, rounds, seed, effort)

    folds, held_out, fitted = groups % _FOLDS, np.empty((3, *examples.targets.shape)), []
    for fold in np.unique(folds):
        out = folds == fold
        seen = examples if out.all() else examples[~out]
        models = (
            fit_ridge(target, seen, intercept, penalty=(width + 2) / 3),
            boosted(seen, shallow, 0.4, 0.7 * root, fold),
            boosted(seen, deep, 0.3, 0.45 * root, fold),
        )
        held_out[:, out] = [model(examples.codes[out]) for model in models]
        fitted.append(models)
    (of_linear, of_shallow, of_deep), merit = _stacked(target, examples, intercept, held_out)
    linears, shallows, deeps = zip(*fitted, strict=True)
    parts = [Trees.joined(shallows, of_shallow / len(fitted))]
    if of_deep >= _LEAST_DEEP_WEIGHT:
        # The clearer the signal, the longer it pays to fit.
        rounds = np.interp(merit.skill, [0, 0.6], [1, 2.5]) * np.sqrt(rows)
        whole = boosted(examples, deep, 0.2, rounds, _FOLDS)
        parts.append(Trees.joined([whole], of_deep * (1 - _FOLDS_SHARE)))
        parts.append(Trees.joined(deeps, of_deep * _FOLDS_SHARE / len(fitted)))
    of_trees = max(of_shallow + of_deep, 1e-3)
    mix = np.array([of_trees, of_linear, 0])
    return Ensemble(Trees.joined(parts, 1 / of_trees), Linear.mean(linears), None, mix, merit)


def _stacked(
    target: Target, examples: Examples, intercept: Array, held_out: Array
) -> tuple[Array, Merit]:
    """The non-negative weights under which the models' `held_out` scores lose least."""
    from scipy.optimize import minimize

    targets, flat = examples.targets, held_out.reshape(len(held_out), -1)

    def expected(weights: Array) -> Array:
        return target.link(intercept + (weights @ flat).reshape(targets.shape))

    def loss(expected: Array) -> float:
        return float(examples.weights @ target.prediction_losses(expected, targets))

    # A number's likelihood depends on its noise.
    noise = 1 if target.names else 2 * loss(expected(_USUAL_WEIGHTS)) / examples.weights.sum()
    penalty = _WEIGHT_PENALTY * max(noise, 0.01)

    def objective(weights: Array) -> tuple[float, Array]:
        found, change = expected(weights), weights - _USUAL_WEIGHTS
        slope = flat @ ((found - targets) * examples.weights[:, None]).ravel()
        return loss(found) + penalty * change @ change, slope + 2 * penalty * change

    best = minimize(objective, _USUAL_WEIGHTS, jac=True, bounds=[(0, None)] * len(flat), tol=1e-5)
    at_intercept, least = loss(expected(0 * best.x)), loss(target.link(target.unlink(targets)))
    saved = at_intercept - best.fun
    return best.x, Merit(float(saved), float(np.clip(saved / (at_intercept - least + 1e-9), 0, 1)))
