"""Former models that are wrong: saturated, reweighted, shifted, reversed or of another task."""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMModel, LGBMRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from perf.prior.changes import changed
from reform import Array, FormerModel

FAULTS = ("saturated", "reweighted", "shifted", "other units", "reversed", "other task")
FORMS = ("rows", "booster", "coefficients")


def build_wrong_former(
    X: pd.DataFrame, y: Array, shared: list[str], fault: str, form: str, random: np.random.Generator
) -> FormerModel:
    """A model of the former table `X`, `y` with one of `FAULTS`, in one of `FORMS`."""
    numeric = [name for name in X if X[name].dtype.kind == "f" and X[name].std() > 0]
    if not (shared_numeric := [name for name in numeric if name in shared]):
        raise ValueError("No shared column is numeric.")
    is_number, factor = y.dtype.kind == "f", np.exp(random.uniform(1, 4))
    if fault == "saturated" and form != "coefficients":
        # Labels without noise make the model overconfident.
        y = np.asarray(fit_booster(X[shared], y, 10).predict(_as_categories(X[shared])))
        y = y.mean() + (y - y.mean()) * factor if is_number else y
    elif fault == "reweighted":
        codes = pd.factorize(y > np.median(y) if is_number else y)[0]
        rates = random.permutation(np.geomspace(1, random.uniform(0.05, 0.3), codes.max() + 1))
        rates /= np.bincount(codes) ** random.integers(2)
        mask = random.random(len(y)) < rates[codes] / rates.max()
        X, y = X[mask], y[mask]
    elif fault == "shifted":
        X = X.assign(**{x: X[x] + X[x].std() * random.normal(0, 1.5) for x in shared_numeric})
        y = y + y.std() * random.normal() if is_number else y
    elif fault == "other units":
        name = str(random.choice(shared_numeric))
        X = X.assign(**{name: X[name] / factor**1.5})
    elif fault == "reversed":
        X, y = changed(X, y, shared, "relation", random)
    elif fault == "other task":
        ranks = X[numeric].rank(pct=True).fillna(0.5).to_numpy()
        scores = ranks @ random.normal(size=len(numeric)) ** 3
        scores += scores.std() * random.normal(0, random.uniform(0.1, 1), len(y))
        y = y[np.argsort(y if is_number else _shuffle_codes(y, random))][scores.argsort().argsort()]
    if form == "rows":
        return FormerModel.from_data(X, y, shared=shared, kind="number" if is_number else "classes")
    if form == "booster":
        return FormerModel.from_estimator(fit_booster(X, y))
    linear = Ridge() if is_number else LogisticRegression(max_iter=1000)
    pipeline = make_pipeline(StandardScaler(), linear)
    pipeline.fit(X[numeric].fillna(X[numeric].mean()), y)
    if fault == "saturated":
        linear.coef_ *= factor
    return FormerModel.from_estimator(pipeline)


def fit_booster(X: pd.DataFrame, y: Array, rounds: int = 40) -> LGBMModel:
    """As a practitioner might have trained it."""
    kind = LGBMRegressor if y.dtype.kind == "f" else LGBMClassifier
    return kind(n_estimators=rounds, num_leaves=15, n_jobs=1, verbose=-1).fit(_as_categories(X), y)


def _as_categories(X: pd.DataFrame) -> pd.DataFrame:
    return X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))


def _shuffle_codes(y: Array, random: np.random.Generator) -> Array:
    codes = pd.factorize(y)[0]
    return random.permutation(codes.max() + 1)[codes]
