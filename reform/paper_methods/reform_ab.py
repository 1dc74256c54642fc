"""REFORM-A (Eq. 8) and REFORM-B (Eq. 10): two ways to correct the transported prior."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reform.adapted.borrowing import Borrowing
from reform.adapted.model import AdaptedModel
from reform.adapted.sources import Blend, LinearSource
from reform.current.estimator import ReuseClassifier
from reform.current.labels import Labels
from reform.current.task import CurrentTask
from reform.former.model import FormerModel
from reform.linalg.matrix import Array, Matrix
from reform.paper.least_squares import signs
from reform.paper.solvers import create_weight_solver, solve_reform_a, solve_reform_b
from reform.paper.transport import transport
from reform.parameters import NOT_NEGATIVE, POSITIVE, whole_number


def sharpness(classes: int) -> float:
    """The factor that turns least-squares scores, which aim at -1 and 1, into log odds.

    Parameters
    ----------
    classes : int
        The number of classes.

    Returns
    -------
    float
        `2 log(classes)`, a rule that was fitted on suite `dev`.

    Examples
    --------
    >>> from reform import sharpness
    >>> round(sharpness(2), 2)
    1.39
    """
    return float(2 * np.log(max(classes, 2)))


class _Reform(ReuseClassifier):
    penalty: float
    _rules = {
        "penalty": POSITIVE,
        "scale_penalty": NOT_NEGATIVE,
        "cost_weight": POSITIVE,
        "rho": POSITIVE,
        "rounds": whole_number(0),
        "steps": whole_number(0),
        "smoothing": NOT_NEGATIVE,
    }

    def _adapt(self, task: CurrentTask, labels: Labels) -> AdaptedModel:
        if len(task.formers) > 1:
            raise ValueError("The paper's methods take one former model. Anchor takes several.")
        for each in task.formers:
            each.require_rows(type(self).__name__)
        X = task.prepared("standard")[labels.rows]
        Y = signs(labels.values, len(labels.counts))
        prior = np.zeros((X.shape[1], Y.shape[1]))
        if former := task.former:
            prior = labels.widen(task.overlap.prior(former, X.shape[1]), former)
        if former and task.cost.size:
            lost_weights = labels.widen(former.weights[task.overlap.lost], former)
            W, b, plan = self._solve(task, X, Y, prior, lost_weights)
            borrowing = Borrowing.from_plan(plan, *task.names)
        else:
            (W, b), borrowing = create_weight_solver(X, Y, self.penalty)(prior), None
        source = Blend([LinearSource(sharpness(len(b)) * W)], np.ones(1), sharpness(len(b)) * b)
        return task.adapted(type(self).__name__, labels.target, "standard", source, borrowing)

    def _solve(
        self, task: CurrentTask, X: Matrix, Y: Array, prior: Array, lost_weights: Array
    ) -> tuple[Array, Array, Array]:
        """The weights, the intercepts and the transport plan."""
        raise NotImplementedError


class ReformA(_Reform):
    """REFORM-A (Eq. 8): transport the former weights once, then learn a scale for each.

    Parameters
    ----------
    former : FormerModel, optional
        A former model of classes that was made with rows.
    rename : dict, optional
        Maps former column names to current ones.
    recode : dict, optional
        Maps a former column to a dict from its former values to its current ones, or to
        `{"times": a, "plus": b}` for a change of units.
    roles : dict, optional
        Maps a current column to `"number"`, `"category"` or `"ignore"`.
    penalty : float, default 3
        The paper's λ1: how strongly the weights are held to their prior.
    scale_penalty : float, default 0.01
        The paper's λ2, in units of `λ1·mean(P²)`, where P holds the transported weights.
    rounds : int, default 2
        Updates of the scales. Few are best, since at convergence the prior's sign is lost.
    smoothing : float, default 0
        Above 0, Sinkhorn's smooth plan replaces the paper's exact one.
    embeddings : data frame or dict, optional
        A vector for each new and lost column. Their distances replace EMIT's.
    cost : data frame or array, optional
        The cost of pairing each new column (rows) with each lost one, in place of EMIT's.
    n_jobs : int, optional
        The number of threads, or -1 for all cores.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from reform import FormerModel, ReformA
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
    >>> model = ReformA(former).fit(X.iloc[1::10, 1:], y[1::10])
    >>> model.predict(X[:2]).tolist()
    [0, 0]
    """

    def __init__(
        self,
        former: FormerModel | None = None,
        *,
        rename: Mapping[Any, Any] | None = None,
        recode: Mapping[Any, Mapping[Any, Any]] | None = None,
        roles: Mapping[Any, str] | None = None,
        penalty: float = 3.0,
        scale_penalty: float = 0.01,
        rounds: int = 2,
        smoothing: float = 0.0,
        embeddings: Any = None,
        cost: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.former = former
        self.n_jobs = n_jobs
        self.rename = rename
        self.recode = recode
        self.roles = roles
        self.penalty = penalty
        self.scale_penalty = scale_penalty
        self.rounds = rounds
        self.smoothing = smoothing
        self.embeddings = embeddings
        self.cost = cost

    def _solve(
        self, task: CurrentTask, X: Matrix, Y: Array, prior: Array, lost_weights: Array
    ) -> tuple[Array, Array, Array]:
        plan, own = task.plan(self.smoothing), task.overlap.own
        prior[own] = transport(plan, lost_weights)
        W, b = solve_reform_a(
            X,
            Y,
            prior,
            own,
            penalty=self.penalty,
            scale_penalty=self.scale_penalty,
            rounds=self.rounds,
        )
        return W, b, plan


class ReformB(_Reform):
    """REFORM-B (Eq. 10): learn the transport plan together with the weights.

    Parameters
    ----------
    former : FormerModel, optional
        A former model of classes that was made with rows.
    rename : dict, optional
        Maps former column names to current ones.
    recode : dict, optional
        Maps a former column to a dict from its former values to its current ones, or to
        `{"times": a, "plus": b}` for a change of units.
    roles : dict, optional
        Maps a current column to `"number"`, `"category"` or `"ignore"`.
    penalty : float, default 3
        The paper's λ1: how strongly the weights are held to their prior.
    cost_weight : float, default 10
        The paper's λ2: the weight of the transport cost, scaled as in `solve_reform_b`.
    rho : float, default 0.5
        The penalty of Bregman ADMM, on the same scale.
    rounds : int, default 3
        How often the weights are solved for (Eq. 9).
    steps : int, default 4
        ADMM steps on the plan in each round. Stopping early leaves a smooth plan, which is a
        better prior than the optimal one.
    embeddings : data frame or dict, optional
        A vector for each new and lost column. Their distances replace EMIT's.
    cost : data frame or array, optional
        The cost of pairing each new column (rows) with each lost one, in place of EMIT's.
    n_jobs : int, optional
        The number of threads, or -1 for all cores.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from reform import FormerModel, ReformB
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
    >>> model = ReformB(former).fit(X.iloc[1::10, 1:], y[1::10])
    >>> model.predict(X[:2]).tolist()
    [0, 0]
    """

    def __init__(
        self,
        former: FormerModel | None = None,
        *,
        rename: Mapping[Any, Any] | None = None,
        recode: Mapping[Any, Mapping[Any, Any]] | None = None,
        roles: Mapping[Any, str] | None = None,
        penalty: float = 3.0,
        cost_weight: float = 10.0,
        rho: float = 0.5,
        rounds: int = 3,
        steps: int = 4,
        embeddings: Any = None,
        cost: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.former = former
        self.n_jobs = n_jobs
        self.rename = rename
        self.recode = recode
        self.roles = roles
        self.penalty = penalty
        self.cost_weight = cost_weight
        self.rho = rho
        self.rounds = rounds
        self.steps = steps
        self.embeddings = embeddings
        self.cost = cost

    def _solve(
        self, task: CurrentTask, X: Matrix, Y: Array, prior: Array, lost_weights: Array
    ) -> tuple[Array, Array, Array]:
        return solve_reform_b(
            X,
            Y,
            prior,
            task.overlap.own,
            lost_weights,
            task.cost,
            penalty=self.penalty,
            cost_weight=self.cost_weight,
            rho=self.rho,
            rounds=self.rounds,
            steps=self.steps,
        )
