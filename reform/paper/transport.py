"""The semantic map: an optimal transport plan between two tasks' own columns."""

import warnings

import numpy as np

from reform.linalg.matrix import Array
from reform.parameters import NOT_NEGATIVE, check_parameters

_MAX_STEPS, _TOLERANCE = 20_000, 1e-3
# In mean costs. A higher cost would change no plan, and could overflow the scalings.
_MAX_COST = 30
# The factors by which a cost that rules a pair out exceeds the ordinary ones: where at least half
# of the pairs are ordinary, and where fewer are.
_GAP, _GAP_FROM_FEW = 10, 1000
# A few costs below this are zeros with a rounding error, and set no scale.
_ROUNDING = 1e-4
_MAX_COMPARED = 50_000


def unit_mean(cost: Array) -> Array:
    """Scale a cost to mean 1, so that one setting fits every size of problem.

    Costs that rule a pair out are left out of that mean, or they would flatten all others.
    """
    if (limit := _ordinary_limit(cost)) is not None:
        return np.minimum(cost, _MAX_COST * limit) / cost[cost <= limit].mean()
    return cost / cost.mean() if cost.any() else cost


def _ordinary_limit(cost: Array) -> float | None:
    """A value in the lowest wide gap between the sorted costs, if they have one."""
    sample = cost.ravel()
    if cost.size > _MAX_COMPARED:
        drawn = np.random.default_rng(0).integers(cost.size, size=_MAX_COMPARED)
        sample = np.append(sample[drawn], cost.max())
    ordered = np.sort(sample).astype(np.float64)
    below, above = ordered[:-1], ordered[1:]
    share = np.arange(1, len(ordered)) / len(ordered)
    most = (share >= 0.5) & (above > _GAP * below)
    # No more cheap pairs than one plan uses are the good matches, and the others are ordinary.
    few = (share * cost.size >= sum(cost.shape)) & (above > _GAP_FROM_FEW * below)
    gaps = np.flatnonzero((most & (below > 0)) | (few & (below > _ROUNDING)))
    return float(_GAP * below[gaps[0]]) if len(gaps) else None


def semantic_map(cost: Array, smoothing: float = 0.0) -> Array:
    """Find the optimal transport plan from the lost columns to the new ones (Eq. 3).

    The plan T minimises `⟨T, Q⟩` under uniform margins. If all costs are equal, it is uniform.

    Parameters
    ----------
    cost : ndarray of shape (n_new, n_lost)
        The cost matrix Q, such as the result of :func:`squared_distances`.
    smoothing : float, default=0.0
        Sinkhorn's entropic regularisation, as a share of the mean cost. 0 gives the exact plan.

    Returns
    -------
    ndarray of shape (n_new, n_lost)
        The plan. Its rows sum to `1 / n_new`, and its columns to `1 / n_lost`.

    Raises
    ------
    RuntimeError
        If the solver does not converge.

    Examples
    --------
    >>> import numpy as np
    >>> from reform import semantic_map
    >>> semantic_map(np.array([[4.0, 1.0], [1.0, 4.0]]))
    array([[0. , 0.5],
           [0.5, 0. ]])
    """
    check_parameters("semantic_map", {"smoothing": NOT_NEGATIVE}, {"smoothing": smoothing})
    rows, columns = cost.shape
    if not cost.size or cost.min() == cost.max():
        return np.full(cost.shape, 1 / max(cost.size, 1))
    import ot

    margins = np.full(rows, 1 / rows), np.full(columns, 1 / columns)
    cost = unit_mean(np.asarray(cost, dtype=np.float64, order="C"))
    if smoothing:
        # Shifting a row or a column changes no plan, and keeps the kernel from underflowing.
        cost = cost - cost.min(axis=1, keepdims=True)
        cost -= cost.min(axis=0)
        np.minimum(cost, _MAX_COST, out=cost)
        with warnings.catch_warnings(action="ignore"):
            plan = ot.sinkhorn(*margins, cost, smoothing, numItermax=_MAX_STEPS, stopThr=1e-5)
        # Its last step leaves the rows right, so the columns show whether it converged.
        if not np.abs(plan.sum(axis=0) - margins[1]).sum() < _TOLERANCE:
            raise RuntimeError(
                f"Sinkhorn's iteration did not converge at a smoothing of {smoothing}. Raise it, "
                "or set it to 0 for the exact plan."
            )
        return plan
    plan, log = ot.emd(*margins, cost, numItermax=10**9, log=True)
    if log["result_code"] != 1:
        raise RuntimeError(f"The transport solver stopped early: {log['warning']}")
    return plan


def transport(plan: Array, weights: Array) -> Array:
    """The former own weights `Ŵ1`, moved to the current own columns: `d2·T·Ŵ1`."""
    return len(plan) * (plan @ weights.astype(plan.dtype))
