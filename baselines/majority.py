"""Always the former task's most frequent class, with its class shares as probabilities."""

import numpy as np
import pandas as pd
from _linear import Logistic

from reform import Array, FormerModel

FORMER = "weights"


def fit(X: pd.DataFrame, y: Array, former: FormerModel) -> Logistic:
    weights = np.zeros((X.shape[1], len(former.classes)))
    return Logistic(np.array(former.classes), weights, np.log(former.counts))
