"""Sources: the models that score rows, of which an adapted model is a weighted sum."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from reform.former.groups import Mixture
from reform.former.predictor import Predictor
from reform.learners.effects import Effects
from reform.learners.ridge import centred_codes
from reform.learners.trees import Trees
from reform.linalg.matrix import Array, Matrix, blocks, dense, inverse, row_squares, times
from reform.tables.bins import Bins
from reform.tables.preparation import STYLES, Preparation
from reform.tables.table import Table
from reform.tables.target import Target

# What squashing makes of a z-score of 4.
_UNSQUASHED_UP_TO = float(np.arcsinh(8))


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows to score. What several sources need of them is worked out once."""

    table: Table
    preparation: Preparation
    target: Target
    _codes: dict[Bins, Array] = field(default_factory=dict)
    _scores: dict[Source, Array] = field(default_factory=dict)

    @cached_property
    def prepared(self) -> Matrix:
        return self.preparation.transform(self.table)

    def under(self, target: Target) -> Rows:
        """The same rows for a target of the same kind, with what has been worked out so far."""
        rows = Rows(self.table, self.preparation, target, self._codes, dict(self._scores))
        vars(rows)["prepared"] = self.prepared
        return rows

    def relevance(self, values: Array) -> Array:
        """For each prepared column, how strongly it covaries with `values`, (rows, outputs)."""
        return (times(self.prepared.T, values - values.mean(axis=0)) ** 2).sum(axis=1)

    def codes(self, bins: Bins) -> Array:
        if bins not in self._codes:
            self._codes[bins] = bins.codes(self.table)
        return self._codes[bins]

    def scores(self, source: Source) -> Array:
        if source not in self._scores:
            self._scores[source] = source.scores(self)
        return self._scores[source]


class Source(Protocol):
    def scores(self, rows: Rows) -> Array:
        """Shape (rows, outputs): log odds of the classes, or a standardised number."""


@dataclass(frozen=True, eq=False)
class Blend:
    """A weighted sum of sources, which is a source itself."""

    sources: Sequence[Source]
    weights: Array
    intercept: Array

    def scores(self, rows: Rows) -> Array:
        total = np.tile(self.intercept, (len(rows.table), 1)).astype(np.float64)
        for weight, source in zip(self.weights, self.sources, strict=True):
            total += weight * rows.scores(source)
        return total

    def flat(self) -> Blend:
        """The same sum with no blend among its sources, each of which comes once."""
        parts: dict[Source, float] = defaultdict(float)
        intercept = self.intercept
        for weight, source in zip(self.weights, self.sources, strict=True):
            inner = (
                source.flat()
                if isinstance(source, Blend)
                else Blend([source], np.ones(1), 0 * intercept)
            )
            intercept = intercept + weight * inner.intercept
            for share, part in zip(inner.weights, inner.sources, strict=True):
                parts[part] += weight * share
        kept = {part: weight for part, weight in parts.items() if weight}
        return Blend(list(kept), np.array(list(kept.values()), np.float64), intercept)


@dataclass(frozen=True, eq=False)
class OffsetSource:
    """A former task's `source` less its `intercept`: for classes, an offset to the log odds.

    `places` are those outputs' among the current ones. It says nothing of a new class.
    """

    source: Source
    intercept: Array
    places: Array

    def scores(self, rows: Rows) -> Array:
        offset = np.zeros((len(rows.table), len(rows.target)))
        offset[:, self.places] = rows.target.normalised(rows.scores(self.source)) - self.intercept
        return offset


@dataclass(frozen=True, eq=False)
class LinearSource:
    """Linear in the prepared row, at `unit` length or as it is. `weights` is (columns, outputs)."""

    weights: Array
    unit: bool = True

    def scores(self, rows: Rows) -> Array:
        scores = times(rows.prepared, self.weights)
        return (
            scores * inverse(np.sqrt(row_squares(rows.prepared)))[:, None] if self.unit else scores
        )


@dataclass(frozen=True, eq=False)
class GaussianSource:
    """The former groups' log-likelihood on the shared columns."""

    mixture: Mixture

    def scores(self, rows: Rows) -> Array:
        return self.mixture.log_likelihood(rows.prepared, len(rows.target))


@dataclass(frozen=True, eq=False)
class RankSource:
    """Linear in the bins' codes, less their `centres`. A missing value adds nothing."""

    bins: Bins
    centres: Array
    weights: Array

    def scores(self, rows: Rows) -> Array:
        return times(centred_codes(rows.codes(self.bins), self.centres), self.weights)


@dataclass(frozen=True, eq=False)
class FourierSource:
    """Linear in random Fourier features of some prepared columns. Only older files hold one."""

    columns: Array
    frequencies: Array
    weights: Array

    def scores(self, rows: Rows) -> Array:
        Z = rows.prepared[:, self.columns]
        parts = [
            self._features(Z[part]) @ self.weights for part in blocks(len(Z), len(self.weights))
        ]
        return np.concatenate(parts)

    def _features(self, Z: Matrix) -> Array:
        """At unit length (Rahimi and Recht, 2007)."""
        angles = (Z @ self.frequencies).astype(np.float32)
        return np.hstack([np.cos(angles), np.sin(angles)]) / np.float32(np.sqrt(angles.shape[1]))


@dataclass(frozen=True, eq=False)
class EffectSource:
    """The effects of one column's many categories."""

    effects: Effects

    def scores(self, rows: Rows) -> Array:
        return self.effects(rows.table)


@dataclass(frozen=True, eq=False)
class PredictorSource:
    """A user's own trees or coefficients, on the raw columns."""

    predictor: Predictor

    def scores(self, rows: Rows) -> Array:
        return self.predictor.scores(rows.table)


@dataclass(frozen=True, eq=False)
class BasisSource:
    """Linear in plain terms, and in random Fourier features of them. It holds no row.

    The plain terms are 1, some prepared `columns`, a bend of each, and the scores of the source
    that it `reads`. `frequencies` is (plain terms, frequencies), and `weights` (terms, outputs).
    """

    columns: Array
    reads: Source
    frequencies: Array
    weights: Array

    def scores(self, rows: Rows) -> Array:
        plain = self.plain_terms(rows)
        # In double precision, since these terms largely cancel.
        scores = plain @ self.weights[: plain.shape[1]].astype(np.float64)
        if self.frequencies.size:
            for part in blocks(len(plain), len(self.weights), 2**17):
                scores[part] += self.fourier_terms(plain[part]) @ self.weights[plain.shape[1] :]
        return scores

    def plain_terms(self, rows: Rows) -> Array:
        Z, preparation = dense(rows.prepared[:, self.columns]), rows.preparation
        # Squashing tames outliers, but bends a straight effect. So half of it is undone.
        mean, scale = (
            x[-1, self.columns].astype("f") for x in (preparation.means, preparation.scales)
        )
        Z = (Z + np.sinh(np.clip(Z * scale + mean, -_UNSQUASHED_UP_TO, _UNSQUASHED_UP_TO)) / 2) / 2
        terms = [np.ones((len(Z), 1)), Z, np.sqrt(1 + 2 * Z * Z), rows.scores(self.reads)]
        return np.hstack(terms, dtype=np.float32)

    def fourier_terms(self, plain: Array) -> Array:
        angles = plain @ self.frequencies
        terms = np.empty((len(plain), 2, angles.shape[1]), np.float32)
        np.cos(angles, out=terms[:, 0])
        np.sin(angles, out=terms[:, 1])
        return terms.reshape(len(plain), 2 * angles.shape[1])


@dataclass(frozen=True, eq=False)
class TreeSource:
    """Trees on the bins' codes, and on the predictions of the source that it `reads`.

    The sum of `averaged` trees is an expectation, and that of the others a score. `guesses` is
    a linear map, with its intercept last, from the codes to those of columns that were lost.
    """

    bins: Bins
    trees: Trees
    averaged: bool = False
    reads: Source | None = None
    guesses: Array | None = None

    def scores(self, rows: Rows) -> Array:
        codes = tree_columns(rows, self.bins, self.reads)
        if self.guesses is not None:
            guessed = np.round(codes @ self.guesses[:-1] + self.guesses[-1])
            codes = np.hstack([codes, np.clip(guessed, 0, 2**14).astype(np.int16)])
        sums = self.trees(codes)
        return rows.target.unlink(sums) if self.averaged else sums


def tree_columns(rows: Rows, bins: Bins, reads: Source | None) -> Array:
    if reads is None:
        return rows.codes(bins)
    expected = rows.target.link(rows.scores(reads))
    steps = np.clip(np.round(128 * expected[:, int(expected.shape[1] == 2) :]), -(2**14), 2**14)
    return np.hstack([rows.codes(bins), steps.astype(np.int16)])


def columns_read(source: Source | None, preparation: Preparation) -> set[str]:
    """The columns whose values can change a source's scores."""

    def read(source: Source | None) -> set[str]:
        return columns_read(source, preparation)

    def prepared(positions: Array | slice) -> set[str]:
        # Scaling a row to unit length makes each of its values depend on all.
        positions = slice(None) if STYLES[preparation.style][1] else positions
        return set(preparation.varied_sources[positions].tolist()) - {None}

    match source:
        case None:
            return set()
        case Blend():
            return set().union(*map(read, source.sources))
        case OffsetSource():
            return read(source.source)
        case EffectSource():
            return {source.effects.column}
        case PredictorSource():
            return set(source.predictor.names)
        case BasisSource():
            return prepared(source.columns) | read(source.reads)
        case RankSource():
            return source.bins.varied
        case TreeSource():
            return source.bins.varied | read(source.reads)
        case GaussianSource():
            return prepared(source.mixture.columns)
        case FourierSource():
            return prepared(source.columns)
        case LinearSource(weights, unit=False):
            return prepared(np.flatnonzero(weights.any(axis=1)))
    return prepared(slice(None))
