from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from reform.bench.data.dataset import Dataset
from reform.bench.methods.answers import checked_predictions, checked_probabilities

CLASSES = np.array(["a", "b", "c", "d"])


DATA = Dataset(pd.DataFrame({"x": range(4)}), CLASSES)


@pytest.mark.parametrize(
    ("predicted", "message"),
    [(["a"], "Expected 3"), (["a", "b", "z"], "Unknown labels.*'z'"), ([np.nan] * 3, "NaN")],
)
def test_bad_predictions_are_refused(predicted, message):
    with pytest.raises(ValueError, match=message):
        checked_predictions(predicted, DATA, 3)


def test_probabilities_are_placed_by_the_models_own_classes():
    model, y = SimpleNamespace(classes_=["d", "a"]), np.array(["a", "d"])
    assert checked_probabilities([[0.75, 0.25]], model, DATA, y, 1).tolist() == [[0.25, 0, 0, 0.75]]
    with pytest.raises(ValueError, match="sum to 1"):
        checked_probabilities([[3, -2]], model, DATA, y, 1)
