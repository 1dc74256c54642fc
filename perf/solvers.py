"""Each solver beside its peer, on the same input."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from sklearn.semi_supervised import LabelSpreading

from perf import measure, peers
from perf.inputs import Size, Tasks, tasks
from reform import (
    Anchor,
    CurrentTask,
    FormerModel,
    ReformA,
    ReformB,
    biased_least_squares,
    emit,
    signs,
)
from reform.bench.methods.calling import Method
from reform.bench.specs import MethodSpec
from reform.former.support import from_labels
from reform.linalg.matrix import Array
from reform.paper.badmm import PlanSolver
from reform.paper.emit import squared_distances
from reform.tables.guard import guarded
from reform.tables.inputs import as_table


@dataclass(frozen=True)
class Contest:
    """`agreement` describes how the two answers compare, and raises if they differ too much."""

    ours: Callable[[], Any]
    peer: Callable[[], Any]
    agreement: Callable[[Any, Any], str]


def _close(ours: Array, theirs: Array) -> str:
    gap = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
    assert gap < 0.02, f"The answers differ by {gap:.1%}."
    return f"differ by {gap:.0e}"


def _same_codes(ours: Array, theirs: Array) -> str:
    # Atoms within 1e-5 of each other tie here, and so a few codes may take another path.
    share = np.mean(np.abs(ours - theirs).max(axis=1) < 1e-8)
    assert share > 0.99, f"Only {share:.1%} of the codes agree."
    return f"{share:.1%} same codes"


def _same_labels(ours: Array, theirs: Array) -> str:
    share = np.mean(ours == theirs)
    assert share > 0.9, f"Only {share:.1%} of the predictions agree."
    return f"{share:.1%} same labels"


def _former(pair: Tasks) -> FormerModel:
    shared = pair.new_names[: pair.shared]
    return FormerModel.from_data(pair.old, pair.old_y, feature_names=pair.old_names, shared=shared)


def _supported(pair: Tasks) -> Tasks:
    """Ours samples a long table and pools rare values. A peer gets that done for free."""
    kept = from_labels(as_table(pair.old, pair.old_names), pair.old_y, None)
    names = kept.columns.numeric
    return replace(pair, old=kept.table.select(names), old_y=kept.strata, old_names=names)


def emit_codes(size: Size) -> Contest:
    pair = tasks(size)
    X = peers.prepare(pair.new)
    X -= X.mean(axis=0)
    X /= np.linalg.norm(X, axis=0)
    gram, products = np.split(X.T @ X[:, : pair.shared], [pair.shared])
    return Contest(lambda: emit(gram, products), lambda: peers.codes(gram, products), _same_codes)


def former_model(size: Size) -> Contest:
    """From the raw table. Ours also works out the correlations that EMIT needs."""
    pair = tasks(size)
    kept = _supported(pair)
    return Contest(
        lambda: _former(pair).weights,
        lambda: peers.ridge(peers.prepare(kept.old), kept.old_y).coef_.T,
        _close,
    )


def reform_a(size: Size) -> Contest:
    """Both get current rows whose rare values are pooled, since ours would pool them anyway."""
    pair = tasks(size)
    pair = replace(pair, new=guarded(as_table(pair.new)).numbers)

    def ours() -> Array:
        model = ReformA(_former(pair)).fit(pair.new, pair.few_labels, feature_names=pair.new_names)
        return model.predict(pair.new)

    return Contest(ours, partial(peers.reform_a, _supported(pair)), _same_labels)


def reform_b_plan(size: Size) -> Contest:
    """Each solver takes the fewest steps that bring it within 0.1% of the optimum."""
    pair, defaults = tasks(size), ReformB()
    former = _former(pair)
    task = CurrentTask(pair.new, former, feature_names=pair.new_names)
    X, Y = task.prepared("standard")[pair.labelled], signs(pair.new_y[pair.labelled], size.classes)
    prior = task.overlap.prior(former, size.columns, task.plan(0.1))
    target = biased_least_squares(X, Y, prior, defaults.penalty)[0][task.overlap.own]
    cost, lost = task.cost.astype(float), former.weights[task.overlap.lost]

    def start() -> PlanSolver:
        return PlanSolver(cost, lost, defaults.cost_weight, defaults.rho)

    def value(plan: Array) -> float:
        fit = ((len(plan) * plan @ lost - target) ** 2).sum() / solver.weight
        return float(fit + (plan * cost).sum() / cost.mean())

    def theirs(steps: int) -> tuple[Array, list[float]]:
        return peers.plan_by_conditional_gradient(cost, lost, target, solver.weight, steps)

    solver = start()
    path, their_path = (
        np.array([value(solver.advance(target, 10)) for _ in range(80)]),
        theirs(80)[1],
    )
    best = min(path.min(), *their_path)
    our_steps = 10 + 10 * int(np.argmax(path <= 1.001 * best))
    # A peer that never gets there is timed for the steps that it had.
    their_steps = next((k for k, loss in enumerate(their_path) if loss <= 1.001 * best), 80)

    def agreement(ours: Array, peer: Array) -> str:
        assert value(ours) <= 1.0011 * best
        return f"{value(ours) / best - 1:.2%} and {value(peer) / best - 1:.2%} over the best"

    return Contest(
        lambda: start().advance(target, our_steps), lambda: theirs(their_steps)[0], agreement
    )


def hfa(size: Size) -> Contest:
    """20 former rows and 2 labels a class, as in the benchmark."""
    pair, module = tasks(size), Method(MethodSpec("hfa", "baselines/hfa.py")).module
    old, new = peers.prepare(pair.old)[: 20 * size.classes], peers.prepare(pair.new)
    old_y, X, y = pair.old_y[: len(old)], new[pair.labelled], pair.new_y[pair.labelled]

    def ours() -> Array:
        model = module.fit(pd.DataFrame(X), y, (module.rbf(old)[0], old_y))
        return model.predict(pd.DataFrame(new))

    def peer() -> Array:
        kernel, gamma = module.rbf(X)
        K, labels = block_diag(module.rbf(old)[0], kernel), np.append(old_y, y)
        near = np.exp(-gamma * squared_distances(new, X))
        fits = [peers.hfa_by_cutting_planes(K, t, 1, 100) for t in signs(labels, size.classes).T]
        return np.argmax([near @ weights[len(old) :] + b for weights, b in fits], axis=0)

    return Contest(ours, peer, _same_labels)


def anchor(size: Size) -> Contest:
    """Fit, and label every row. The methods differ, so their accuracies are shown."""
    pair = tasks(size)
    former = _former(pair)
    former.summary()

    def ours() -> Array:
        model = Anchor(former).fit(pair.new, pair.few_labels, feature_names=pair.new_names)
        return model.predict(pair.new)

    def peer() -> Array:
        X, labels = peers.prepare(pair.new), np.nan_to_num(pair.few_labels, nan=-1)
        return LabelSpreading("knn", n_neighbors=10, alpha=0.9).fit(X, labels).transduction_

    def agreement(ours: Array, theirs: Array) -> str:
        return "accuracy {:.2f} and {:.2f}".format(
            *(np.mean(p == pair.new_y) for p in (ours, theirs))
        )

    return Contest(ours, peer, agreement)


SMALL, USUAL = Size("small", 400, 55), Size("usual", 4000, 550)
TALL = Size("10× rows", 40_000, 550)
SPARSE = Size("usual", 4000, 550, sparse=True)
# work: (contest, sizes)
CONTESTS: dict[str, tuple[Callable[[Size], Contest], list[Size]]] = {
    "EMIT": (emit_codes, [SMALL, USUAL, SPARSE, Size("10× columns", 2000, 5500)]),
    "Former model": (
        former_model,
        [SMALL, USUAL, SPARSE, TALL],
    ),
    "REFORM-A": (
        reform_a,
        [
            SMALL,
            Size("usual", 4000, 1000),
            Size("usual", 4000, 1000, True),
            Size("large", 9000, 1300),
        ],
    ),
    "REFORM-B's plan": (reform_b_plan, [SMALL, USUAL, SPARSE, Size("3× columns", 4000, 1650)]),
    "HFA": (
        hfa,
        [Size("small", 400, 55, classes=3), USUAL, Size("31 classes", 4000, 550, classes=31)],
    ),
    "Anchor": (
        anchor,
        [
            Size("narrow", 20_000, 55),
            Size("usual", 20_000, 550),
        ],
    ),
}


def against_peers() -> None:
    measure.table("Work", "Input", "Ours", "Peer", "Ratio", "Our peak MB", "Answers")
    for work, (make, sizes) in CONTESTS.items():
        for size in sizes:
            contest = make(size)
            (ours, our_time), (theirs, their_time) = map(
                measure.timed, (contest.ours, contest.peer)
            )
            ratio = their_time / our_time
            measure.row(
                *(work, size, measure.seconds(our_time), measure.seconds(their_time)),
                f"{ratio:.1f}×",
                f"{measure.peak_megabytes(contest.ours):,.0f}",
                contest.agreement(ours, theirs),
            )
