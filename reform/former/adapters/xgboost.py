"""XGBoost's `Booster`, its scikit-learn wrappers and its JSON format."""

import json
import math
import sys
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import pandas as pd

from reform.former.adapters.base import (
    ModelDescription,
    ModelInputs,
    cast_categories,
    convert_log_odds,
    create_refusal,
    expand_probabilities,
    get_base_names,
    get_classes,
)
from reform.former.adapters.imported import RAW_LINKS, ImportedModel
from reform.former.adapters.nodes import convert_treelite, parse_booster

_ERRORS = "squared", "squaredlog", "pseudohuber", "absolute", "quantile", "expectile"
# Each objective's links. The first is for its default kind of target.
_LINKS = {
    "binary:logistic": {"classes": "logistic", "number": "proportion"},
    "binary:logitraw": {"classes": "logistic", "number": "identity"},
    "reg:logistic": {"number": "proportion", "classes": "logistic"},
    **dict.fromkeys(["multi:softprob", "multi:softmax"], {"classes": "softmax"}),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie"], {"number": "exp"}),
    **dict.fromkeys(["rank:pairwise", "rank:ndcg", "rank:map"], RAW_LINKS),
    **{f"reg:{name}error": {"number": "identity"} for name in _ERRORS},
}


def describe_model(model: Any, X: Any) -> ModelDescription:
    booster = _get_booster(model)
    config = json.loads(booster.save_config())
    is_linear = config["learner"]["gradient_booster"]["name"] == "gblinear"
    # Only the header is needed, which a model of the first round has too.
    document = json.loads((booster if is_linear else booster[:1]).save_raw("json"))
    objective, classes = document["learner"]["objective"]["name"], get_classes(model)
    (links, kind), reason = _get_links(document), f"its objective is {objective!r}"
    names, types, width = booster.feature_names, booster.feature_types, booster.num_features()
    categories: dict[int, list[Any]] = {j: [] for j, code in enumerate(types or []) if code == "c"}
    categories |= _get_categories(document)
    numeric = [j for j in range(width) if j not in categories] if names else []
    predict = partial(_predict_booster, booster, is_linear) if model is booster else model.predict
    link = expand_probabilities if classes or objective.endswith((":logistic", ":hinge")) else None
    if "XGBRegressor" in get_base_names(model, "xgboost"):
        kind, reason = "number", "it is an XGBRegressor"
    elif links is RAW_LINKS and not objective.startswith("rank:"):
        link = convert_log_odds
        reason = "a Booster does not record an objective of its own, and this one may have had one"
    elif "classes" in links and (classes or kind == "classes"):
        link = convert_log_odds
    return ModelDescription(
        lambda rows: predict(_cast_rows(rows, categories), output_margin=link is convert_log_odds),
        ModelInputs(names, width, False, numeric, categories, accepts_codes=True),
        "classes" if classes else kind,
        link,
        classes,
        reason,
    )


def import_model(model: Any) -> ImportedModel:
    imported = import_text(_get_booster(model).save_raw("json").decode(), from_file=False)
    if math.isnan(missing := float(getattr(model, "missing", math.nan))):
        return imported
    features = [replace(feature, missing=missing) for feature in imported.predictor.features]
    return replace(imported, predictor=replace(imported.predictor, features=features))


def import_text(text: str, from_file: bool) -> ImportedModel:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"It is cut off, or is not JSON: {error}.") from error
    learner, (links, kind) = document["learner"], _get_links(document)
    if not links:
        raise create_refusal(f"An XGBoost model with objective {learner['objective']['name']!r}")
    if learner["gradient_booster"]["name"] == "gblinear":
        raise create_refusal("An XGBoost model with a linear booster")
    categories, model, max_trees = _get_categories(document), _get_model(document), None
    model.pop("cats", None)
    if links == {"number": "identity"}:  # Treelite does not know all of these objectives.
        learner["objective"] = {"name": "reg:squarederror"}
    if (best := learner.get("attributes", {}).get("best_iteration")) is not None:
        parallel_count = int(model["gbtree_model_param"].get("num_parallel_tree", 1))
        max_trees = (int(best) + 1) * parallel_count * len(set(model["tree_info"]))
    trees = parse_booster(json.dumps(document), "load_xgboost_model", from_file)
    predictor = convert_treelite(trees, max_trees)
    # A classifier's Hessian is about a quarter for each row. Only a data frame leaves types.
    rows = predictor.rows * (4 if kind == "classes" else 1)
    predictor = replace(predictor, rows=rows, may_omit_zeros=not learner.get("feature_types"))
    names = learner.get("feature_names") or None
    return ImportedModel(predictor, links, kind, names, categories=categories, is_strict=True)


def _get_booster(model: Any) -> Any:
    return model if "Booster" in get_base_names(model, "xgboost") else model.get_booster()


def _get_model(document: dict[str, Any]) -> dict[str, Any]:
    booster = document["learner"]["gradient_booster"]
    return booster.get("gbtree", booster)["model"]


def _get_links(document: dict[str, Any]) -> tuple[dict[str, str], str | None]:
    """The links, which are empty for an unsupported objective, and the default kind of target."""
    objective = document["learner"]["objective"]["name"]
    parameters = document["learner"]["learner_model_param"]
    if objective == "reg:squarederror":
        # A booster with a custom objective names this one. XGBoost then fits no intercept.
        if int(parameters["num_class"]) > 1:
            return {"classes": "softmax"}, "classes"
        if parameters.get("boost_from_average") == "0":
            return RAW_LINKS, "number"
        if parameters["base_score"].strip("[]") == "5E-1":
            return RAW_LINKS, None
    links = _LINKS.get(objective, {})
    fallback = "classes" if objective == "binary:hinge" else "number"
    return links, None if links is RAW_LINKS else next(iter(links), fallback)


def _get_categories(document: dict[str, Any]) -> dict[int, list[Any]]:
    """XGBoost records categories from 3.1, and those outside ASCII correctly from 3.4."""
    categories, codec = {}, "utf-8" if document["version"] >= [3, 4] else "ascii"
    for j, encoding in enumerate(_get_model(document).get("cats", {}).get("enc", [])):
        values = encoding["values"]
        if "offsets" in encoding:
            data = bytes(value % 256 for value in values)
            try:
                values = [data[i:k].decode(codec) for i, k in pairwise(encoding["offsets"])]
            except UnicodeDecodeError:
                continue
        if values:
            categories[j] = values
    return categories


def _predict_booster(booster: Any, is_linear: bool, rows: Any, output_margin: bool) -> Any:
    if is_linear:  # It cannot predict in place.
        return booster.predict(sys.modules["xgboost"].DMatrix(rows), output_margin=output_margin)
    # Unlike its wrappers, a Booster uses the trees past the best round by default.
    round_count = int(booster.attr("best_iteration") or -1) + 1
    kind = "margin" if output_margin else "value"
    return booster.inplace_predict(rows, iteration_range=(0, round_count), predict_type=kind)


def _cast_rows(rows: Any, categories: dict[int, list[Any]]) -> Any:
    for j in categories if isinstance(rows, pd.DataFrame) else ():
        column = rows.iloc[:, j]
        # Numbers that start at 0 are the codes. Others may be the categories that had those codes.
        are_codes = pd.api.types.is_numeric_dtype(column) and column.min() == 0
        if not (categories[j] or are_codes or column.dtype == "category"):
            raise ValueError(
                f"The model has no record of the categories of {column.name!r}. Give that column "
                "the `category` type that it had in training, with the categories in that order."
            )
    return cast_categories(rows, {j: known for j, known in categories.items() if known})
