"""The comparison at import refuses a model that predicts unlike its imported copy."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from reform import FormerModel

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(600, 3)), columns=["age", "income", "debt"])
X["shop"] = pd.Categorical(rng.choice([f"shop {index}" for index in range(30)], 600))
y = X["age"] + X["income"] + X["debt"] + X["shop"].cat.codes % 3
MODELS = [
    (lightgbm.LGBMRegressor, {"n_estimators": 5, "verbose": -1, "n_jobs": 1}),
    (HistGradientBoostingRegressor, {"max_iter": 5}),
    (DecisionTreeRegressor, {"max_depth": 5, "categorical_features": ["shop"]}),
]
DEVIATIONS = [
    (lambda rows: rows["income"].isna(), "column 'income' is missing"),
    (lambda rows: rows["shop"] == "shop 17", "column 'shop' is 'shop 17'"),
    (lambda rows: rows["debt"] > 0.1, "column 'debt' is"),
    (lambda rows: np.ones(len(rows)), "do not follow from its trees"),
]


@pytest.mark.parametrize(("base", "options"), MODELS)
@pytest.mark.parametrize(("compute_offset", "cause"), DEVIATIONS)
def test_a_mismatch_is_refused_with_its_cause(base, options, compute_offset, cause):
    class Deviating(base):
        def predict(self, rows):
            return super().predict(rows) + np.asarray(compute_offset(rows))

    assert FormerModel.from_estimator(base(**options).fit(X, y)).predictor.trees
    with pytest.raises(ValueError, match=cause):
        FormerModel.from_estimator(Deviating(**options).fit(X, y))


def test_a_scaler_that_does_more_than_scale_is_refused():
    class ClippingScaler(StandardScaler):
        def transform(self, rows):
            return super().transform(rows).clip(-1, 1)

    model = make_pipeline(ClippingScaler(), DecisionTreeRegressor()).fit(X[["age", "debt"]], y)
    with pytest.raises(ValueError, match="ClippingScaler"):
        FormerModel.from_estimator(model)
