"""REFORM-B's plan at fixed weights (Eq. 11), by Bregman ADMM."""

import numpy as np

from reform.linalg.matrix import Array
from reform.paper.transport import unit_mean

# The updates multiply, so an entry that reached zero could never return.
_FLOOR = 1e-20
_LARGEST_EXPONENT = 30


class PlanSolver:
    """Minimise `‖W2 − d2·T·Ŵ1‖² + λ·⟨T, Q⟩` over the plans T. λ is the paper's `λ2 / λ1`.

    Q is scaled to mean 1, and λ is `cost_weight` times the squared size of the transported
    weights, so one setting fits every problem. `rho` is the paper's ρ on that
    scale. The solver starts at the uniform plan and keeps its state between calls.
    """

    def __init__(self, cost: Array, lost: Array, cost_weight: float, rho: float) -> None:
        if not (cost_weight > 0 and rho > 0):
            raise ValueError(f"cost_weight and rho must be above 0, got {cost_weight} and {rho}.")
        own, count = cost.shape
        self.weight = cost_weight * max(own / count * float((lost**2).sum()), 1e-30)
        self._lost = lost.astype(np.float32)
        # ρx must cover the quadratic term's curvature, which the largest weights set.
        sizes = (lost**2).sum(axis=1) + 1e-30
        rho_x = 2 * rho * np.sqrt(np.mean((sizes / sizes.mean()) ** 2)) / cost_weight
        step, self._coupling = float(1 / (rho + rho_x)), np.float32(rho / (rho + rho_x))
        self._cost_step = (-step * unit_mean(cost)).astype(np.float32)
        self._residual_step = (2 * own * step / self.weight * lost.T).astype(np.float32)
        # T and Z are kept times d2, so that their rows sum to 1, and U is kept over ρ.
        self._T = np.full(cost.shape, 1 / count, dtype=np.float32)
        self._U = np.zeros_like(self._T)
        self._change = np.zeros_like(self._T)
        self._column_scales = np.ones(count, dtype=np.float32)

    def advance(self, target: Array, steps: int) -> Array:
        """Take `steps` iterations toward the own weights `target`. Returns a feasible plan."""
        T, U, change = self._T, self._U, self._change
        own, count = len(T), len(self._lost)
        across, down = np.ones(count, np.float32), np.ones(own, np.float32)
        target, work = target.astype(np.float32), np.empty_like(T)
        for _ in range(steps):
            # −G is the cost plus a matrix of rank C. With Z written out, the T update needs
            # only Z's column scales and U's last change, and no logarithm.
            np.matmul(target - T @ self._lost, self._residual_step, out=work)
            work += self._cost_step
            work -= np.multiply(change, self._coupling, out=change)
            T *= np.exp(np.clip(work, -_LARGEST_EXPONENT, _LARGEST_EXPONENT, out=work), out=work)
            T *= self._column_scales**self._coupling
            T *= (1 / (T @ across))[:, None]
            np.maximum(T, _FLOOR, out=T)

            Z = np.multiply(T, np.exp(U, out=work), out=work)
            self._column_scales = own / count / (down @ Z)
            Z *= self._column_scales
            U += np.subtract(T, Z, out=change)
        return _feasible(T)


def _feasible(T: Array) -> Array:
    """Round to a plan with exact margins (Altschuler, Weed and Rigollet, 2017)."""
    own, count = T.shape
    plan = T * (np.minimum(1, own / count / T.sum(axis=0)) / own)
    rows = np.maximum(1 / own - plan.sum(axis=1), 0)
    columns = np.maximum(1 / count - plan.sum(axis=0), 0)
    plan += np.outer(rows, columns / max(columns.sum(), _FLOOR))
    return plan
