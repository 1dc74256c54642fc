"""The features of the correction. They need no label, and hold what the former score lacks.

Each new column, and one bend of it, is regressed on the former score and the shared columns, and
only the residual is kept. So the labels never have to teach again what the former model knew.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from reform.adapted.sources import BasisSource, Blend, LinearSource, Rows, Source
from reform.anchor.rule import FEATURES
from reform.anchor.settings import AnchorSettings
from reform.current.task import CurrentTask
from reform.linalg.matrix import Array, Matrix, times
from reform.tables.table import find


@dataclass(frozen=True, eq=False)
class Basis:
    """`mixing` turns the plain terms of `source` into an intercept, residuals and their bends.

    The source's Fourier features follow, and on a wide table all its columns as `minor` features.
    `kinds`, `scales` and `statistics` describe each feature to the rule. `guess` is the regression
    of the former score on the new columns, and `agreement` is the share of it that they explain.
    `explained` is what was subtracted from `mixing` to leave residuals, at a `reliability` of 1.
    `projections` are each former score's regression on the shared columns, as weights of the terms.
    """

    source: BasisSource
    mixing: Array
    explained: Array
    wide: bool
    kinds: Array
    scales: Array
    statistics: dict[str, Array]
    guess: BasisSource | None
    agreement: float
    projections: Array

    def blocks(self, rows: Rows) -> list[Matrix]:
        plain = self.source.plain_terms(rows)
        blocks: list[Matrix] = [plain @ self.mixing]
        if self.source.frequencies.size:
            blocks.append(self.source.fourier_terms(plain))
        return blocks + [rows.prepared] * self.wide

    def with_reliability(self, reliability: float) -> Basis:
        """At a `reliability` of 0, the features are the plain columns and read no former score."""
        frequencies = self.source.frequencies.copy()
        frequencies[1 + 2 * len(self.source.columns) :] *= reliability
        of_former = ("related", "bend_related", "explained")
        return replace(
            self,
            source=replace(self.source, frequencies=frequencies),
            mixing=self.mixing + np.float32(1 - reliability) * self.explained,
            statistics=self.statistics | {x: reliability * self.statistics[x] for x in of_former},
            agreement=reliability * self.agreement,
        )

    def without_fourier(self) -> Basis:
        kept = self.kinds != FEATURES.index("fourier")
        return replace(
            self,
            source=replace(self.source, frequencies=self.source.frequencies[:, :0]),
            kinds=self.kinds[kept],
            scales=self.scales[kept],
            statistics={name: values[kept] for name, values in self.statistics.items()},
        )

    def scales_without(self, kinds: Collection[str]) -> Array:
        """The scales, with next to none for the features of some kinds."""
        return np.where(
            np.array([kind in kinds for kind in FEATURES])[self.kinds], 1e-30, self.scales
        )

    def project(self, weights: Array) -> BasisSource:
        """The linear approximation of the former scores' sum under `weights`, less its mean."""
        return replace(
            self.source,
            frequencies=self.source.frequencies[:, :0],
            weights=np.tensordot(weights, self.projections, 1),
        )

    def add_features(self, blend: Blend, weights: list[Array]) -> Blend:
        """A flat `blend` plus the blocks times their `weights`.

        Its sources that are linear in the plain terms merge with the features' source.
        """
        plain, parts = self.mixing @ weights[0], dict[Source, float]()
        for source, weight in zip(blend.sources, blend.weights, strict=True):
            if isinstance(source, BasisSource) and source.columns is self.source.columns:
                plain += weight * source.weights
            else:
                parts[source] = weight
        stacked = np.vstack([plain, *weights[1 : len(weights) - self.wide]]).astype(np.float32)
        parts[replace(self.source, weights=stacked)] = 1
        if self.wide and weights[-1].any():
            parts[LinearSource(weights[-1], unit=False)] = 1
        return Blend(list(parts), np.array(list(parts.values()), np.float64), blend.intercept)


def basis_for(task: CurrentTask, rows: Rows, former: Blend, settings: AnchorSettings) -> Basis:
    """`former` gives the former score, which is 0 where there is no former model."""
    Z, count = rows.prepared, len(rows.table)
    score = rows.scores(former)
    score = score - score.mean(axis=1, keepdims=True) * (score.shape[1] > 1)
    centre, outputs = score.mean(axis=0), score.shape[1]
    spread = np.sqrt(score.var(axis=0).sum() + 0.01)
    is_new = find(task.columns.sources, task.match.shared) < 0
    related = np.linalg.norm(times(Z.T, (score - centre) / spread), axis=1) / count
    # In the order of their names, so that the order of a table's columns changes nothing.
    by_name = np.argsort(task.columns.encoded)
    best = np.argsort(-(related * (1 + is_new))[by_name], kind="stable")[: settings.most_features]
    columns = by_name[np.sort(best)]
    new, width = is_new[columns], len(columns)
    source = BasisSource(
        columns, former, np.empty((1 + 2 * width + outputs, 0), np.float32), np.empty((0, outputs))
    )

    # Every quantity below is a linear map of the plain terms, so their moments are all it needs.
    plain = source.plain_terms(rows).astype(np.float64)
    moments, terms = plain.T @ plain / count, np.eye(plain.shape[1])
    centred = terms - np.outer(terms[0], moments[0])
    values, bends = centred[:, 1 : 1 + width], centred[:, 1 + width : 1 + 2 * width]
    scores = centred[:, -outputs:] @ (np.eye(outputs) - (outputs > 1) / outputs) / spread

    def covariance(left: Array, right: Array) -> Array:
        return left.T @ moments @ right

    def variance(maps: Array) -> Array:
        return np.maximum(((moments @ maps) * maps).sum(axis=0), 0)

    def ridge(on: Array, targets: Array, penalty: float) -> Array:
        return np.linalg.solve(covariance(on, on) + penalty * np.eye(on.shape[1]), targets)

    def residual(maps: Array, on: Array) -> Array:
        return maps - on @ ridge(on, covariance(on, maps), settings.residual_penalty / count)

    # A column of two values has no bend: it is a line through them.
    bends = bends - values * (covariance(values, bends).diagonal() / (variance(values) + 1e-9))
    bends = bends / np.sqrt(variance(bends) + 0.01)
    bent = variance(bends) > 0.01
    known = np.hstack([3 * scores, values[:, ~new], bends[:, ~new]])
    lines = np.where(new, residual(values, known), residual(values, 3 * scores))
    curves = np.where(new, residual(bends, known), bends)

    follows = covariance(values[:, new], scores)
    regressed = ridge(values[:, new], follows, settings.guess_penalty)
    guess = replace(source, weights=lines[:, new] @ regressed)

    shared = values[:, ~new]
    projector = shared @ ridge(shared, shared.T, settings.residual_penalty / count)
    projections = [projector @ (plain.T @ rows.scores(x)) / count for x in former.sources]

    overlaps = covariance(values, values) ** 2
    of_columns = {
        "related": related[columns],
        "bend_related": np.linalg.norm(covariance(bends, scores), axis=1),
        "explained": 1 - np.sqrt(variance(lines)),
        "redundant": np.log1p(overlaps[:, new].sum(axis=1) - new * overlaps.diagonal()),
        "skewed": np.log1p(
            np.abs(np.einsum("ij,ij,ij->j", *[plain[:, 1 : 1 + width]] * 3)) / count
        ),
        "indicator": 1.0 * ~bent,
    }
    frequencies, of_frequencies = _frequencies(new, scores[-outputs:], settings)
    groups = [
        ("intercept", np.ones(1, dtype=bool), {}),
        ("new", new, of_columns),
        ("shared", ~new, of_columns),
        ("new_bend", new & bent, of_columns),
        ("shared_bend", ~new & bent, of_columns),
        ("fourier", np.ones(2 * settings.fourier_frequencies, dtype=bool), of_frequencies),
        ("minor", np.full(len(related), width < len(related)), {"related": related, "new": is_new}),
    ]
    sizes = [int(kept.sum()) for _, kept, _ in groups]
    statistics = {
        name: np.concatenate([known.get(name, 0.0 * kept)[kept] for _, kept, known in groups])
        for name in [*of_columns, *of_frequencies]
    }

    def stack_features(linear: Array, curved: Array) -> Array:
        parts = linear[:, new], linear[:, ~new], curved[:, new & bent], curved[:, ~new & bent]
        return np.hstack([terms[:, :1], *parts]).astype(np.float32)

    mixing = stack_features(lines, curves)
    return Basis(
        replace(source, frequencies=frequencies),
        mixing,
        stack_features(values, bends) - mixing,
        width < len(related),
        np.repeat([FEATURES.index(name) for name, _, _ in groups], sizes),
        1 / (np.repeat(sizes, sizes) + 2),
        statistics,
        guess if former.sources and new.any() else None,
        float((follows * regressed).sum()),
        np.array(projections),
    )


def _frequencies(
    new: Array, standardise: Array, settings: AnchorSettings
) -> tuple[Array, dict[str, Array]]:
    """Random frequencies over the plain terms, and statistics of their cosines and sines.

    They differ in length and in how much they read the new columns. The rule gives each its
    variance from that, and so fits the kernel's spectrum.
    """
    random, count = np.random.default_rng(0), settings.fourier_frequencies
    lengths, on_new = random.uniform(-1, 1, count), random.random(count)
    draws = random.normal(size=(len(new) + len(standardise), count))
    emphasis = np.where(new[:, None], on_new / max(new.sum(), 1), (1 - on_new) / (sum(~new) + 1))
    of_columns = draws[: len(new)] * np.sqrt(emphasis)
    of_score = standardise @ draws[len(new) :] / 2
    frequencies = np.vstack([np.zeros((1, count)), of_columns, 0 * of_columns, of_score])
    statistics = {"frequency": np.tile(lengths, 2), "new": np.tile(on_new, 2)}
    return (frequencies * settings.fourier_scale * np.exp(lengths)).astype(np.float32), statistics
