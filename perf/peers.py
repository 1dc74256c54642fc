"""The same work done the usual way, with plain library calls."""

from typing import Any

import numpy as np
import ot
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.linear_model import RidgeCV, orthogonal_mp_gram
from sklearn.preprocessing import StandardScaler, label_binarize, normalize
from sklearn.svm import SVC

from perf.inputs import Tasks
from reform import ReformA
from reform.linalg.matrix import Array
from reform.paper.emit import default_atoms
from reform.paper.least_squares import PENALTIES


def prepare(X: Any) -> Array:
    return normalize(StandardScaler().fit_transform(X.toarray() if sparse.issparse(X) else X))


def ridge(X: Array, y: Array) -> RidgeCV:
    return RidgeCV(PENALTIES).fit(X, label_binarize(y, classes=np.unique(y), neg_label=-1))


def codes(gram: Array, products: Array) -> Array:
    return orthogonal_mp_gram(gram, products.T, n_nonzero_coefs=default_atoms(len(gram))).T


def reform_a(tasks: Tasks) -> Array:
    """From the two tables to predictions, with Eq. 9 as printed."""
    defaults, shared = ReformA(), tasks.shared
    old, new = prepare(tasks.old), prepare(tasks.new)
    former = ridge(old, tasks.old_y).coef_.T
    before, now = np.corrcoef(old.T), np.corrcoef(new.T)
    cost = cdist(
        codes(now[:shared, :shared], now[shared:, :shared]),
        codes(before[-shared:, -shared:], before[:-shared, -shared:]),
        "sqeuclidean",
    )
    P = len(cost) * ot.emd([], [], cost, numItermax=10**9) @ former[:-shared]
    X, y = new[tasks.labelled], tasks.new_y[tasks.labelled]
    Y, H = label_binarize(y, classes=np.unique(y), neg_label=-1), np.eye(len(X)) - 1 / len(X)
    A = np.ones_like(P)
    for _ in range(defaults.rounds + 1):
        prior = np.vstack([former[-shared:], A * P])
        inverse = np.linalg.inv(X.T @ H @ X + defaults.penalty * np.eye(X.shape[1]))
        W = inverse @ (defaults.penalty * prior + X.T @ H @ Y)
        A = P * W[shared:] / (P**2 + defaults.scale_penalty * np.mean(P**2))
    return (new @ W + (Y - X @ W).mean(axis=0)).argmax(axis=1)


def plan_by_conditional_gradient(
    cost: Array, lost: Array, target: Array, weight: float, steps: int
) -> tuple[Array, list[float]]:
    """Eq. 11 over λ, by POT. Returns the plan, and the objective after each step."""
    own = len(cost)
    plan, log = ot.optim.cg(
        ot.unif(own),
        ot.unif(cost.shape[1]),
        cost / cost.mean(),
        1 / weight,
        lambda T: ((own * T @ lost - target) ** 2).sum(),
        lambda T: 2 * own * (own * T @ lost - target) @ lost.T,
        numItermax=steps,
        numItermaxEmd=10**9,
        stopThr=0,
        stopThr2=0,
        log=True,
    )
    return plan, log["loss"]


def hfa_by_cutting_planes(K: Array, y: Array, C: float, trace: float) -> tuple[Array, float]:
    """One class against the rest: add the most violated rank-one H, then reweigh all of them.

    Returns the weights of K's columns, and the intercept. The caps of 50 planes and the
    tolerance of 0.001 bound its time.
    """
    planes = np.empty((len(K), 0))
    shares, dual, previous = np.empty(0), y.astype(float), np.inf
    for _ in range(50):
        planes = np.column_stack([planes, dual / np.sqrt(dual @ K @ dual)])
        shares = np.append(shares * (1 - 1 / planes.shape[1]), 1 / planes.shape[1])
        images, inner = K @ planes, np.inf
        for _ in range(100):
            kernel = K + trace * (images * shares) @ images.T
            svm = SVC(C=C, kernel="precomputed").fit(kernel, y)
            dual = np.zeros(len(K))
            dual[svm.support_] = svm.dual_coef_[0]
            weights = dual + trace * planes @ (shares * (images.T @ dual))
            objective = np.abs(dual).sum() - dual @ kernel @ dual / 2
            norms = shares * np.abs(images.T @ dual)
            if abs(objective - inner) < 1e-3 * objective:
                break
            shares, inner = norms / norms.sum(), objective
        if abs(objective - previous) < 1e-3 * objective:
            break
        previous = objective
    return weights, svm.intercept_[0]
