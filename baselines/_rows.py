"""Samples of the former rows, for methods whose cost grows with their square."""

import numpy as np
import pandas as pd

from reform import Array


def per_class(former_data: tuple[pd.DataFrame, Array], rows: int, seed: int) -> tuple[Array, Array]:
    X, y = former_data
    order = np.random.default_rng(seed).permutation(len(y))
    kept = np.concatenate([order[y[order] == label][:rows] for label in np.unique(y)])
    return X.to_numpy()[kept].astype(np.float64), y[kept]
