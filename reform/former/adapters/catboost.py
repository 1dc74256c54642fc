"""CatBoost's classifier, regressor and ranker, and their base class."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reform.former.adapters.base import (
    MULTIPLE_TARGETS,
    ModelDescription,
    ModelInputs,
    expand_probabilities,
    get_base_names,
    get_classes,
)

_CLASSIFICATION_LOSSES = {"Logloss", "CrossEntropy", "MultiClass", "MultiClassOneVsAll"}
_RAW_LOSS_PREFIXES = ("Pair", "Yeti", "Query", "Group", "Stochastic", "Lambda", "Python")
_LOG_LINK_LOSSES = {"Poisson", "Tweedie"}
# How a user may have converted a number or a boolean, and a missing value, to text for training.
_NUMBER_FORMATS: list[Callable[[float], str]] = [
    lambda x: str(int(x) if x.is_integer() else x),
    str,
    lambda x: str(bool(x) if x in (0, 1) else x),
    lambda x: str(bool(x) if x in (0, 1) else x).lower(),
]
_MISSING_FORMATS = ["nan", "None", "<NA>", ""]
_UNSEEN, _MAX_PROBE_ROWS = "\0unseen", 2000


def describe_model(model: Any, X: Any) -> ModelDescription:
    if not model.is_fitted():
        raise ValueError(f"This {type(model).__name__} is not fitted yet.")
    names, classes = model.feature_names_, get_classes(model)
    loss = model.get_all_params().get("loss_function", "").partition(":")[0]
    if loss in ("MultiLogloss", "MultiCrossEntropy"):
        raise ValueError(MULTIPLE_TARGETS)
    categories: dict[int, list[Any]] = {j: [] for j in model.get_cat_feature_indices()}
    others = {*model.get_text_feature_indices(), *model.get_embedding_feature_indices()}
    numeric = [j for j in range(len(names)) if j not in others and j not in categories]
    has_default_names = names == list(map(str, range(len(names))))
    inputs = ModelInputs(names, len(names), has_default_names, numeric, categories)

    def predict(rows: Any, **options: str) -> Any:
        return model.predict(_format_categories(model, rows), **options)

    if classes or loss in _CLASSIFICATION_LOSSES:
        probabilities = partial(predict, prediction_type="Probability")
        return ModelDescription(probabilities, inputs, "classes", expand_probabilities, classes)
    if loss in _LOG_LINK_LOSSES:
        return ModelDescription(partial(predict, prediction_type="Exponent"), inputs, "number")
    is_regressor = "CatBoostRegressor" in get_base_names(model, "catboost")
    kind = "number" if is_regressor or not loss.startswith(_RAW_LOSS_PREFIXES) else None
    return ModelDescription(predict, inputs, kind, reason=f"its loss function is {loss!r}")


def _format_categories(model: Any, rows: Any) -> Any:
    """Convert each categorical column to the text that the model knows best.

    CatBoost stores only hashes of its categories. A known one predicts unlike an unseen one.
    """
    if not (indices := model.get_cat_feature_indices()) or sparse.issparse(rows):
        return rows
    rows = pd.DataFrame(rows).copy(deep=False)
    options = {j: _list_formats(rows.iloc[:, j]) for j in indices}
    for j in indices:
        rows.isetitem(j, options[j][0])
    step = len(rows) // _MAX_PROBE_ROWS + 1

    def predict_with(j: int, column: Any) -> Any:
        probes = rows[::step].copy(deep=False)
        probes.isetitem(j, column)
        return model.predict(probes, prediction_type="RawFormulaVal").reshape(len(probes), -1)

    for j in (j for j in indices if len(options[j]) > 1):
        unseen = predict_with(j, _UNSEEN)
        counts = [(predict_with(j, x[::step]) != unseen).any(axis=1).sum() for x in options[j]]
        rows.isetitem(j, options[j][np.argmax(counts)])
    return rows


def _list_formats(column: pd.Series) -> list[Any]:
    """The distinct ways to write the column as text, starting with CatBoost's own."""
    codes, values = pd.factorize(column)
    texts = tuple(map(str, np.asarray(values)))
    numbers = pd.to_numeric([{"true": 1, "false": 0}.get(x.lower(), x) for x in texts], "coerce")
    formats = [texts]
    if not np.isnan(numbers).any():
        formats += [tuple(map(write, numbers.astype(float).tolist())) for write in _NUMBER_FORMATS]
        if not all(isinstance(value, str) for value in values):
            formats.insert(0, formats[1])
    markers = _MISSING_FORMATS if (codes < 0).any() else [""]
    return [np.array([*x, na], object)[codes] for x in dict.fromkeys(formats) for na in markers]
