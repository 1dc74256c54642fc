"""Stack both tables, regress the missing block on the shared columns, and train one classifier.

The lost columns are left out. Filled in for the current rows, they only take weight that the
new columns could use, and suite `dev` scored best without them.
"""

import numpy as np
import pandas as pd
from _linear import Logistic
from _logistic import logistic, with_labelled

from reform import Array

PREPARATION = "squashed_unit"


def precompute(
    current: pd.DataFrame,
    former_data: tuple[pd.DataFrame, Array],
    shared: list[str],
    ridge: float = 0.01,
    C: float = 3.0,
) -> tuple[Array, Array, Array, Logistic]:
    """The filled-in former rows span few dimensions. Returns a basis, and the rows in it."""
    former, labels = former_data
    known = current[shared].to_numpy()
    gram = (known.T @ known).astype(np.float64)
    gram[np.diag_indices_from(gram)] += ridge * gram.trace() / max(len(shared), 1) + 1e-9
    fill = np.linalg.solve(gram, known.T @ current.to_numpy())
    fill[:, current.columns.get_indexer(shared)] = np.eye(len(shared))
    basis, turn = np.linalg.qr(fill.T)
    rows = former[shared].to_numpy() @ turn.T.astype(np.float32)
    return basis, rows, labels, logistic(rows, labels, C)


def fit(
    X: pd.DataFrame,
    y: Array,
    precomputed: tuple[Array, Array, Array, Logistic],
    C: float = 3.0,
    label_weight: float = 10.0,
) -> Logistic:
    # The best weights lie in the span of the rows, so solving there is exact, and faster.
    basis, rows, labels, start = precomputed
    labelled = X.to_numpy(np.float64)
    lengths, extra = np.linalg.svd(labelled - labelled @ basis @ basis.T, full_matrices=False)[1:]
    extra = extra[lengths > 1e-6]
    basis, more = np.hstack([basis, extra.T]), (0, len(extra))
    rows, labels, counts = with_labelled(
        np.pad(rows, ((0, 0), more)), labels, (labelled @ basis).astype(np.float32), y, label_weight
    )
    start = Logistic(start.classes, np.pad(start.weights, (more, (0, 0))), start.intercept)
    model = logistic(rows, labels, C, counts, start)
    return Logistic(model.classes, basis @ model.weights, model.intercept)
