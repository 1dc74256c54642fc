"""Co-optimal transport (POT) between samples of both tables carries labels to current rows."""

import warnings

import numpy as np
import pandas as pd
from _linear import Logistic
from _logistic import logistic, with_labelled
from ot.coot import co_optimal_transport

from reform import Array, squared_distances, unit_rows

PREPARATION = "squashed_unit"
# The costs assume centred columns and unit rows, which the published scaling does not give.
PUBLISHED = {"normalize": True}


def precompute(
    current: pd.DataFrame,
    former_data: tuple[pd.DataFrame, Array],
    seed: int,
    rows: int = 1600,
    shared_weight: float = 1.0,
    smoothing: float = 0.07,
    column_smoothing: float = 0.05,
    rounds: int = 3,
    normalize: bool = False,
) -> tuple[Array, Array]:
    random = np.random.default_rng(seed)
    former, labels = former_data
    kept = random.permutation(len(former))[:rows]
    sample = current.to_numpy()[random.permutation(len(current))[:rows]]
    tables = [former.to_numpy()[kept], sample]
    if normalize:
        tables = [np.asarray(unit_rows(x - x.mean(axis=0))) for x in tables]
    # Rows get a mean square of 1, which bounds their costs for any table.
    old, new = (x * np.float32(np.sqrt(x.shape[1])) for x in tables)
    # Rows that agree on the shared columns are cheaper to match, and so are those columns.
    unlike = former.columns.to_numpy()[:, None] != current.columns.to_numpy()
    there, here = np.nonzero(~unlike)
    apart = squared_distances(old[:, there], new[:, here]) * (shared_weight / max(len(here), 1))
    # Shifting a row or column of a cost changes no plan. These shifts, which also cancel POT's
    # squared terms, keep Sinkhorn's kernel within single precision.
    apart -= apart.min(axis=1, keepdims=True)
    apart -= apart.min(axis=0)
    apart = np.minimum(apart, 2) - (old**2).mean(axis=1)[:, None] - (new**2).mean(axis=1)
    before, now = (old**2).mean(axis=0), (new**2).mean(axis=0)
    with warnings.catch_warnings(action="ignore"):
        plan, _ = co_optimal_transport(
            old,
            new,
            epsilon=(smoothing, column_smoothing * float(np.sqrt(before.max() * now.max()))),
            alpha=1,
            M_samp=apart,
            M_feat=unlike.astype(np.float32) - before[:, None] - now,
            nits_bcd=rounds,
            nits_ot=20,
            eval_bcd=rounds,
        )
    if not np.isfinite(plan).all():
        raise FloatingPointError("Sinkhorn's iteration overflowed. Raise the smoothing.")
    classes, codes = np.unique(labels[kept], return_inverse=True)
    votes = plan.T @ np.eye(len(classes), dtype=plan.dtype)[codes]
    return sample, classes[votes.argmax(axis=1)]


def fit(
    X: pd.DataFrame,
    y: Array,
    precomputed: tuple[Array, Array],
    C: float = 1.0,
    label_weight: float = 30.0,
) -> Logistic:
    rows, labels, weights = with_labelled(*precomputed, X.to_numpy(), y, label_weight)
    return logistic(rows, labels, C, weights)
