"""scikit-learn's trees and linear models, and its conventions, which serve for any other model.

Histogram boosting's trees and all categorical splits have no public interface, so they are read
from private attributes. The comparison at import refuses a model if their meaning has changed.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reform.former.adapters import lightgbm
from reform.former.adapters.base import (
    MULTIPLE_TARGETS,
    ModelDescription,
    ModelInputs,
    convert_log_odds,
    create_refusal,
    expand_probabilities,
    get_base_names,
    get_classes,
)
from reform.former.adapters.imported import ImportedModel
from reform.former.adapters.nodes import Nodes, widen_thresholds
from reform.former.predictor import Feature, Predictor
from reform.linalg.matrix import Array
from reform.tables.target import Number

# The value of `tree_.split_kind` for a split that routes each category by a hash of its code.
_HASH_SPLIT = 2


def describe_model(model: Any, X: Any) -> ModelDescription:
    if not hasattr(model, "predict") and not hasattr(model, "predict_proba"):
        raise TypeError(f"Expected a fitted model, got {type(model).__name__}.")
    steps, classes = get_steps(model), get_classes(model)
    last, inputs = steps[-1], _describe_inputs(steps[0], X)
    if (kind := _get_kind(last)) == "number":
        return ModelDescription(model.predict, inputs, kind, reason="it is a regressor")
    if classes and get_base_names(last, "lightgbm") and lightgbm.has_custom_objective(last):

        def predict_log_odds(rows: Any) -> Any:
            # LightGBM warns that these are not probabilities.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                return model.predict_proba(rows)

        return ModelDescription(predict_log_odds, inputs, "classes", convert_log_odds, classes)
    if hasattr(model, "predict_proba"):
        link = expand_probabilities
        return ModelDescription(model.predict_proba, inputs, "classes", link, classes)
    return ModelDescription(model.predict, inputs, "classes" if classes else kind, None, classes)


def import_model(model: Any) -> ImportedModel:
    """With the identity link. scikit-learn records none, so the comparison at import finds it."""
    from sklearn.utils.validation import check_is_fitted

    check_is_fitted(model)
    bases, classes = get_base_names(model, "sklearn"), get_classes(model)
    categories = _get_tree_categories(model)
    if "BaseHistGradientBoosting" in bases:
        predictor = _import_histogram_boosting(model, categories)
    elif bases & {
        "BaseDecisionTree",
        "BaseGradientBoosting",
        "ForestClassifier",
        "ForestRegressor",
    }:
        predictor = _import_trees(model, categories)
    elif hasattr(model, "coef_") and hasattr(model, "intercept_"):
        weights = model.coef_.toarray() if sparse.issparse(model.coef_) else model.coef_
        weights = np.atleast_2d(np.asarray(weights, np.float64)).T
        features = [Feature(str(j)) for j in range(len(weights))]
        intercept = np.zeros(weights.shape[1]) + model.intercept_
        predictor = Predictor(features, intercept, "identity", weights=weights)
    else:
        cause = "only trees, forests, gradient boosting and linear models can"
        raise create_refusal(f"A {type(model).__name__}", cause)
    names = list(map(str, getattr(model, "feature_names_in_", []))) or None
    return ImportedModel(predictor, {}, "classes" if classes else "number", names, None, categories)


def get_steps(model: Any) -> list[Any]:
    """The estimators that rows pass through, without the pipelines and searches around them."""
    bases = get_base_names(model, "sklearn")
    if hasattr(model, "best_estimator_"):
        return get_steps(model.best_estimator_)
    if "FrozenEstimator" in bases:
        return get_steps(model.estimator)
    if "Pipeline" in bases:
        parts = [step for _, step in model.steps if step is not None and not isinstance(step, str)]
        return [step for part in parts for step in get_steps(part)] or [model]
    return [model]


def _get_kind(model: Any) -> str | None:
    if isinstance(getattr(model, "target", None), Number):  # An adapted model.
        return "number"
    try:
        estimator_type = model.__sklearn_tags__().estimator_type
    except AttributeError:
        estimator_type = None
    # Before version 1.6, scikit-learn asked estimators to state their kind in this attribute.
    estimator_type = estimator_type or getattr(model, "_estimator_type", "")
    return {"classifier": "classes", "regressor": "number"}.get(estimator_type)


def _describe_inputs(step: Any, X: Any) -> ModelInputs:
    if (names := getattr(step, "feature_names_in_", None)) is None:
        return ModelInputs(width=getattr(step, "n_features_in_", None))
    names = list(map(str, names))
    parts = step.get_params().values() if hasattr(step, "get_params") else []
    if any(get_base_names(part, "lightgbm") for part in parts):
        # An ensemble may have taken its names from LightGBM, which writes `_` for a space.
        originals = {str(name).replace(" ", "_"): str(name) for name in getattr(X, "columns", ())}
        names = [originals.get(name, name) for name in names]
    categories = _get_categories(step)
    return ModelInputs(
        names,
        len(names),
        lightgbm.are_default_names(names),
        categories={j: categories[name] for j, name in enumerate(names) if name in categories},
        checks_names="ColumnTransformer" in get_base_names(step, "sklearn"),
    )


def _get_categories(step: Any) -> dict[str, list[Any]]:
    """The known values of each column that a step encodes as categories."""
    if hasattr(step, "transformers_"):
        parts = [_get_categories(get_steps(part)[0]) for _, part, _ in step.transformers_]
        return {name: known for part in parts for name, known in part.items()}
    names = list(getattr(step, "feature_names_in_", ()))
    if len(lists := getattr(step, "categories_", ())) == len(names):
        return {name: list(known) for name, known in zip(names, lists, strict=True)}
    return {names[j]: known for j, known in _get_tree_categories(step).items()}


def _get_tree_categories(model: Any) -> dict[int, list[Any]]:
    """None is a category like any other, and NaN is not."""
    if getattr(model, "_preprocessor", None) is None or not hasattr(model, "is_categorical_"):
        return {}
    lists = model._preprocessor.transformers_[0][1].categories_
    lists = [[x for x in known.tolist() if x is None or not pd.isna(x)] for known in lists]
    return dict(zip(np.flatnonzero(model.is_categorical_).tolist(), lists, strict=True))


def _import_trees(model: Any, categories: dict[int, list[Any]]) -> Predictor:
    estimators, width = getattr(model, "estimators_", [model]), model.n_features_in_
    trees = [estimator.tree_ for estimator in np.ravel(estimators)]
    if trees[0].n_outputs > 1:
        raise ValueError(MULTIPLE_TARGETS)

    def concatenate(attribute: str) -> Array:
        return np.concatenate([getattr(tree, attribute) for tree in trees])

    values, features = concatenate("value")[:, 0], concatenate("feature")
    if isinstance(estimators, np.ndarray):  # Gradient boosting has a tree for each output.
        if not (model.init_ == "zero" or type(model.init_).__name__.startswith("Dummy")):
            raise create_refusal("Gradient boosting with an `init` estimator")
        intercept = model._raw_predict_init(np.zeros((1, width)))[0]
        factor = model.learning_rate
        outputs = np.arange(len(trees)) % len(intercept)
    else:
        intercept, factor = np.zeros(values.shape[1]), 1 / len(trees)
        outputs = np.zeros(len(trees), int)
    missing_left, is_categorical = concatenate("missing_go_to_left"), concatenate("split_kind") > 0
    bitsets = concatenate("_left_cat_bitset")[is_categorical] if categories else np.empty((0, 1))
    is_hashed = concatenate("split_kind")[is_categorical] == _HASH_SPLIT
    nodes = Nodes(
        [tree.node_count for tree in trees],
        outputs,
        np.column_stack([concatenate("children_left"), concatenate("children_right")]),
        features,
        widen_thresholds(concatenate("threshold")),
        *_list_categories(features, missing_left, is_categorical, bitsets, is_hashed, categories),
        concatenate("weighted_n_node_samples"),
        values * factor,
    )
    predictor = nodes.build_predictor(width, intercept, trees[0].n_node_samples[0])
    # The exponential loss gives half the log odds.
    return predictor.scaled(2) if getattr(model, "loss", None) == "exponential" else predictor


def _import_histogram_boosting(model: Any, categories: dict[int, list[Any]]) -> Predictor:
    trees, width = [tree for group in model._predictors for tree in group], model.n_features_in_
    records, intercept = np.concatenate([tree.nodes for tree in trees]), model._baseline_prediction
    is_leaf, missing_left = records["is_leaf"] > 0, records["missing_go_to_left"]
    # Its preprocessor moves the categorical columns to the front.
    order = np.argsort(~np.isin(np.arange(width), list(categories)), kind="stable")
    features, is_categorical = order[records["feature_idx"]], records["is_categorical"] > 0
    bitsets = np.concatenate(
        [
            t.raw_left_cat_bitsets[t.nodes["bitset_idx"][t.nodes["is_categorical"] > 0]]
            for t in trees
        ]
    )
    is_hashed, children = np.zeros(len(bitsets), bool), [records["left"], records["right"]]
    nodes = Nodes(
        [len(tree.nodes) for tree in trees],
        np.arange(len(trees)) % intercept.size,
        np.where(is_leaf[:, None], -1, np.column_stack(children).astype(np.int64)),
        features,
        records["num_threshold"],
        *_list_categories(features, missing_left, is_categorical, bitsets, is_hashed, categories),
        records["count"],
        records["value"][:, None],
    )
    return nodes.build_predictor(width, intercept.ravel(), records["count"][0])


def _list_categories(
    features: Array,
    missing_left: Array,
    is_categorical: Array,
    bitsets: Array,
    is_hashed: Array,
    categories: dict[int, list[Any]],
) -> tuple[Array, Array, Array, Array]:
    """The four fields of `Nodes` from `missing_left` on, given each categorical split's bitset."""
    splits, missing_left = np.flatnonzero(is_categorical), missing_left.copy()
    owners, codes = [np.empty(0, int)], [np.empty(0, int)]
    for j, known in categories.items():
        mask, all_codes = features[splits] == j, np.arange(len(known), dtype=np.uint32)
        if is_hashed.any():  # The first word is the seed of the lowbias32 hash.
            bits = bitsets[mask, :1] ^ all_codes
            for shift, multiplier in (16, 0x7FEB352D), (15, 0x846CA68B), (16, 1):
                bits = (bits ^ bits >> shift) * np.uint32(multiplier)
        else:
            bits = bitsets[mask][:, all_codes // 32] >> all_codes % 32
        if None in known:
            missing_left[splits[mask]] = bits[:, known.index(None)] & 1
        rows, columns = np.nonzero(bits & 1)
        owners.append(splits[mask][rows])
        codes.append(columns)
    nodes = np.concatenate(owners)
    counts, order = np.bincount(nodes, minlength=len(features)), np.argsort(nodes, kind="stable")
    return missing_left, is_categorical, counts, np.concatenate(codes)[order]
