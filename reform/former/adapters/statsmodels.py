"""The results of statsmodels' models, from a formula or from a design matrix."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reform.former.adapters.base import (
    ModelDescription,
    ModelInputs,
    expand_probabilities,
    get_base_names,
)
from reform.linalg.matrix import Array

_REGRESSION_BASES = {"RegressionModel", "GLM", "CountModel", "RLM", "MixedLM", "BetaModel"}
# A variable in a formula: quoted, or a name that is not called and is no attribute or keyword.
_VARIABLE = re.compile(
    r"""Q\(\s*["'](.*?)["']\s*\)|`(.*?)`|["'].*?["']|(?<![\w.])([^\W\d]\w*)\b(?!\s*\(|\s*=[^=])"""
)


def describe_model(results: Any, X: Any) -> ModelDescription:
    if not hasattr(results, "params") or not hasattr(results, "model"):
        raise TypeError("Expected the results that a statsmodels model's `fit` returns.")
    model = results.model
    if any(np.any(getattr(model, name, None)) for name in ("offset", "exposure")):
        raise ValueError(
            "The model has an offset or an exposure, which is not among its columns. Use "
            "FormerModel.from_data(X, y), with y as the model predicts it given those."
        )
    inputs, predict = (_describe_formula if hasattr(model, "formula") else _describe_matrix)(
        results, X
    )
    bases, name = get_base_names(model, "statsmodels"), type(model).__name__
    if "OrderedModel" in bases:
        labels = np.asarray(model.labels).tolist()
        return ModelDescription(predict, inputs, "classes", expand_probabilities, labels)
    if "MultinomialModel" in bases:
        return ModelDescription(
            predict, inputs, "classes", expand_probabilities, _get_levels(model)
        )
    if "BinaryModel" in bases or "Binomial" in get_base_names(
        getattr(model, "family", None), "statsmodels"
    ):
        if model.endog is not None and not np.isin(model.endog, (0, 1)).all():
            reason = "it was fitted to proportions"
            return ModelDescription(predict, inputs, "number", expand_probabilities, reason=reason)
        # Of a formula's two indicators, statsmodels predicts the first.
        levels = _get_levels(model) if np.ndim(model.data.orig_endog) == 2 else None
        classes = levels[::-1] if levels and len(levels) == 2 else None
        return ModelDescription(predict, inputs, "classes", expand_probabilities, classes)
    kind = "number" if bases & _REGRESSION_BASES else None
    return ModelDescription(predict, inputs, kind, reason=f"it is a {name}")


def _get_levels(model: Any) -> list[Any] | None:
    """The target's values, in the order of their indicators. None if they are not on record."""
    if (target := model.data.orig_endog) is None:
        return None
    if np.ndim(target) == 1 or target.shape[1] == 1:
        values = target.squeeze(axis=1) if np.ndim(target) == 2 else target
        levels = pd.Categorical(values).categories.tolist()
        return [int(x) if isinstance(x, float) and x.is_integer() else x for x in levels]
    matches = [re.fullmatch(r".*?\[(.*)\]", str(name)) for name in getattr(target, "columns", [])]
    if not matches or not all(matches):
        return None
    return [{"True": True, "False": False}.get(match[1], match[1]) for match in matches if match]


def _describe_formula(results: Any, X: Any) -> tuple[ModelInputs, Callable[[Any], Any]]:
    terms = str(results.model.formula).partition("~")[2]
    frame = getattr(results.model.data, "frame", None)
    mentioned = dict.fromkeys("".join(groups) for groups in _VARIABLE.findall(terms))
    if not isinstance(frame, pd.DataFrame):
        return ModelInputs(
            [n for n in mentioned if n in getattr(X, "columns", ())] or None
        ), results.predict
    names = [name for name in frame.columns if name in mentioned]
    categories = {
        j: frame[name].dropna().unique().tolist()
        for j, name in enumerate(names)
        if frame[name].dtype.kind not in "iufmM"
        or re.search(rf"\bC\(\s*(Q\(\s*)?[\"'`]?{re.escape(name)}[\"'`]?\s*[,)]", terms)
    }
    numeric = [
        j for j, n in enumerate(names) if j not in categories and frame[n].dtype.kind in "iuf"
    ]

    def predict(rows: pd.DataFrame) -> Any:
        # A formula raises on a category that it has not seen, and cannot predict that row.
        rows = rows.reset_index(drop=True)
        known = rows.notna().all(axis=1)
        for j, values in categories.items():
            known &= rows.iloc[:, j].isin(values)
        types = {names[j]: frame[names[j]].dtype for j in categories}
        return results.predict(rows[known].astype(types)).reindex(rows.index)

    return ModelInputs(names or None, None, False, numeric, categories), predict


def _describe_matrix(results: Any, X: Any) -> tuple[ModelInputs, Callable[[Any], Any]]:
    model, constant = results.model, results.model.data.const_idx
    # An ordered model lists its thresholds too. Results without their data may have lost the names.
    width = len(results.params) if model.exog is None else model.exog.shape[1]
    names = list(map(str, model.exog_names or []))[:width] or [f"x{j}" for j in range(width)]
    from_frame = isinstance(model.data.orig_exog, pd.DataFrame)
    default_names = not from_frame and all(re.fullmatch(r"x\d+|const", name) for name in names)
    level = 1.0 if constant is None or model.exog is None else model.exog[0, constant]
    by_position = not isinstance(X, pd.DataFrame) or default_names
    if constant is not None and by_position and X.shape[1] == width:
        constant = None if pd.Series(_to_dense(X)[:, constant]).eq(level).all() else constant
    if constant is not None:
        del names[constant]

    def predict(rows: Any) -> Any:
        matrix = _to_dense(rows).astype(np.float64)
        return results.predict(
            matrix if constant is None else np.insert(matrix, constant, level, 1)
        )

    return ModelInputs(names, len(names), default_names, range(len(names))), predict


def _to_dense(X: Any) -> Array:
    return X.toarray() if sparse.issparse(X) else np.asarray(X)
