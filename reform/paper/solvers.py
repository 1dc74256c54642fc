"""REFORM-A (Eq. 8) and REFORM-B (Eq. 10) as functions of arrays."""

import numpy as np

from reform.linalg.matrix import Array, Matrix, inverse
from reform.paper.badmm import PlanSolver
from reform.paper.least_squares import LeastSquaresSolver, create_least_squares_solver
from reform.paper.transport import transport


def solve_reform_a(
    X: Matrix,
    Y: Array,
    prior: Array,
    own: Array,
    *,
    penalty: float,
    scale_penalty: float,
    rounds: int,
) -> tuple[Array, Array]:
    """Fit REFORM-A (Eq. 8), which learns a scale `A` for each transported weight in `P`.

    Parameters
    ----------
    X : ndarray of shape (n_rows, n_columns)
        The labelled rows.
    Y : ndarray of shape (n_rows, n_classes)
        The result of :func:`signs`. The rows do not update a class that has no label.
    prior : ndarray of shape (n_columns, n_classes)
        The paper's `W0 = [Ŵ3; P]`, as from :meth:`Overlap.prior`.
    own : ndarray of shape (n_new,)
        The indices of the new columns, whose rows of `prior` are `P`.
    penalty : float
        The paper's λ1.
    scale_penalty : float
        The paper's λ2, in units of `λ1·mean(P²)`.
    rounds : int
        The number of updates of `A`.

    Returns
    -------
    W : ndarray of shape (n_columns, n_classes)
        The weights.
    b : ndarray of shape (n_classes,)
        The intercepts.

    Examples
    --------
    >>> import numpy as np
    >>> from reform import signs, solve_reform_a
    >>> X, Y = np.eye(2), signs(np.arange(2), 2)
    >>> solve_reform_a(X, Y, Y, np.array([1]), penalty=1, scale_penalty=0, rounds=1)[0]
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    prior, squares = prior.astype(np.float64), prior[own] ** 2
    solve_weights = create_weight_solver(X, Y, penalty)
    if len(own):
        gain = squares * inverse(squares + scale_penalty * squares.mean())
        for _ in range(rounds):
            # The best `A⊙P` at fixed weights.
            prior[own] = gain * solve_weights(prior)[0][own]
    return solve_weights(prior)


def solve_reform_b(
    X: Matrix,
    Y: Array,
    prior: Array,
    own: Array,
    lost_weights: Array,
    cost: Array,
    *,
    penalty: float,
    cost_weight: float,
    rho: float,
    rounds: int,
    steps: int,
) -> tuple[Array, Array, Array]:
    """Fit REFORM-B (Eq. 10), which learns the transport plan together with the weights.

    Parameters
    ----------
    X : ndarray of shape (n_rows, n_columns)
        The labelled rows.
    Y : ndarray of shape (n_rows, n_classes)
        The result of :func:`signs`. The rows do not update a class that has no label.
    prior : ndarray of shape (n_columns, n_classes)
        The former weights `Ŵ3` on the shared columns, and 0 on the others.
    own : ndarray of shape (n_new,)
        The indices of the new columns.
    lost_weights : ndarray of shape (n_lost, n_classes)
        The former weights `Ŵ1` on the lost columns.
    cost : ndarray of shape (n_new, n_lost)
        The paper's `Q`.
    penalty : float
        The paper's λ1.
    cost_weight : float
        The paper's λ2, in units of `λ1·(d2/d1)·‖Ŵ1‖²`, with `Q` scaled to mean 1.
    rho : float
        The penalty of Bregman ADMM, on the same scale.
    rounds : int
        The number of solves of Eq. 9 that update the plan.
    steps : int
        The number of ADMM steps (Eq. 11) in each round.

    Returns
    -------
    W : ndarray of shape (n_columns, n_classes)
        The weights.
    b : ndarray of shape (n_classes,)
        The intercepts.
    T : ndarray of shape (n_new, n_lost)
        The plan.

    Examples
    --------
    >>> import numpy as np
    >>> from reform import signs, solve_reform_b
    >>> X, Y = np.eye(2), signs(np.arange(2), 2)
    >>> settings = dict(penalty=1, cost_weight=10, rho=0.5, rounds=3, steps=4)
    >>> solve_reform_b(X, Y, 0 * Y, np.arange(2), Y, 1 - X, **settings)[2].argmax(axis=1)
    array([0, 1])
    """
    prior, plan = prior.astype(np.float64), np.full(cost.shape, 1 / max(cost.size, 1))
    solve_weights = create_weight_solver(X, Y, penalty)
    if cost.size:
        solver = PlanSolver(cost, lost_weights, cost_weight, rho)
        prior[own] = transport(plan, lost_weights)
        for _ in range(rounds):
            plan = solver.advance(solve_weights(prior)[0][own], steps)
            prior[own] = transport(plan, lost_weights)
    return *solve_weights(prior), plan


def create_weight_solver(X: Matrix, Y: Array, penalty: float) -> LeastSquaresSolver:
    """Eq. 9, where a class with no label keeps its prior, and the mean of the others' targets."""
    has_label = (Y > 0).any(axis=0)
    solve_labelled = create_least_squares_solver(X, Y[:, has_label], penalty) if len(Y) else None
    if solve_labelled and has_label.all():
        return solve_labelled

    def solve(prior: Array) -> tuple[Array, Array]:
        W, b = prior.copy(), np.full(len(has_label), 2 / max(int(has_label.sum()), 1) - 1)
        if solve_labelled:
            W[:, has_label], b[has_label] = solve_labelled(prior[:, has_label])
        return W, b

    return solve
