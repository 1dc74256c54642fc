"""LightGBM's `Booster`, its scikit-learn wrappers and its text format."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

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
from reform.former.category_lists import CategoryLists
from reform.tables.reading import respelt

# Each objective's links. The first is for its default kind of target.
_LINKS = {
    **dict.fromkeys(["binary", "cross_entropy"], {"classes": "logistic", "number": "proportion"}),
    "multiclass": {"classes": "softmax"},
    "multiclassova": {"classes": "one_vs_rest"},
    **dict.fromkeys(["poisson", "gamma", "tweedie"], {"number": "exp"}),
    **dict.fromkeys(
        ["regression", "regression_l1", "huber", "fair", "quantile", "mape"], {"number": "identity"}
    ),
}
_RAW_OBJECTIVES = {"custom", "lambdarank", "rank_xendcg"}


@dataclass(frozen=True)
class _Header:
    """All of a model's text but its trees. `lists` names each column by its index."""

    fields: dict[str, str]
    objective: str
    names: list[str]
    categorical: list[int]
    lists: CategoryLists

    @classmethod
    def parse(cls, text: str) -> _Header:
        # Treelite would read the remaining trees of a truncated file without an error.
        ending = re.search(r"\nend of parameters\s*(?:pandas_categorical:(.*[\]l]))?\s*\Z", text)
        if not ending or "\nend of trees" not in text:
            raise ValueError("It is cut off: a LightGBM model ends with its parameters.")
        fields = dict(line.partition("=")[::2] for line in text.partition("\nTree=")[0].split("\n"))
        # Each is `[min:max]` for a number, `code:code:...` for categories, or `none` if unused.
        infos = fields["feature_infos"].split(" ")
        categorical = [j for j, info in enumerate(infos) if info[0] not in "[n"]
        code_counts = {}
        for j, info in enumerate(infos):
            codes = [] if info == "none" else list(map(float, info.strip("[]").split(":")))
            if all(code.is_integer() and code >= -(info[0] != "[") for code in codes):
                code_counts[str(j)] = int(max(codes, default=-1)) + 1
        lists = json.loads(ending[1] or "null") or []
        return cls(
            fields,
            fields.get("objective", "custom").split()[0],
            fields["feature_names"].split(" "),
            categorical,
            CategoryLists.create(lists, code_counts, list(map(str, categorical))),
        )


def describe_model(model: Any, X: Any) -> ModelDescription:
    header, classes = _Header.parse(_dump_model(model, 1)), get_classes(model)
    inputs, objective = _describe_inputs(header, X), header.objective
    categories = {j: known for j, known in inputs.categories.items() if j not in inputs.numeric}

    def predict(rows: Any) -> Any:
        rows = sparse.csr_matrix(rows) if sparse.issparse(rows) else rows
        rows = cast_categories(rows, categories)
        if objective == "custom":
            return model.predict(rows, raw_score=True)
        return model.predict_proba(rows) if classes else model.predict(rows)

    link = expand_probabilities if classes or "classes" in _LINKS.get(objective, ()) else None
    kind = None if objective in _RAW_OBJECTIVES else "classes" if link else "number"
    reason = f"its objective is {objective!r}"
    if objective == "custom":
        link, reason = convert_log_odds, "it has an objective of its own"
    if "LGBMRegressor" in get_base_names(model, "lightgbm"):
        kind, reason = "number", "it is an LGBMRegressor"
    return ModelDescription(predict, inputs, "classes" if classes else kind, link, classes, reason)


def import_model(model: Any) -> ImportedModel:
    return import_text(_dump_model(model), from_file=False)


def import_text(text: str, from_file: bool) -> ImportedModel:
    text = "\n".join(line.rstrip(" ") for line in text.split("\n"))
    header = _Header.parse(text)
    objective, options = header.objective, header.fields.get("objective", "").split()
    if "\nis_linear=1" in text:
        raise create_refusal("A LightGBM model with linear_tree")
    if "sqrt" in options or objective not in {*_LINKS, *_RAW_OBJECTIVES}:
        raise create_refusal(f"A LightGBM model with the objective {' '.join(options)!r}")
    if len(header.fields["tree_sizes"].split()) != text.count("\nTree="):
        raise ValueError("Some of its trees are missing.")
    class_count = int(header.fields["num_class"])
    # The link is applied here, so Treelite gets an objective that it knows.
    known = f"multiclass num_class:{class_count}" if class_count > 1 else "regression"
    text = re.sub(r"\nobjective=.*", "", text).replace("\nTree=", f"\nobjective={known}\nTree=", 1)
    # Treelite drops the default direction where the missing type is zero (4), but not NaN (8).
    text, zero_count = re.subn(r"(?m)^decision_type=.*\b[46]\b.*", _replace_missing_type, text)
    slope = next((float(x.removeprefix("sigmoid:")) for x in options if "sigmoid:" in x), 1.0)
    predictor = convert_treelite(parse_booster(text, "load_lightgbm_model", from_file))
    features = [
        replace(feature, missing=0.0) if zero_count and j not in header.categorical else feature
        for j, feature in enumerate(predictor.features)
    ]
    lists = header.lists.normalize() if header.lists.is_ambiguous else None
    links = _LINKS.get(objective, {"classes": "softmax"} if class_count > 1 else RAW_LINKS)
    return ImportedModel(
        replace(predictor.scaled(slope), features=features, category_lists=lists),
        links,
        None if links is RAW_LINKS else next(iter(links)),
        None if are_default_names(header.names) else header.names,
        categories={int(j): known for j, known in header.lists.match_columns({}).items()},
    )


def has_custom_objective(model: Any) -> bool:
    return _Header.parse(_dump_model(model, 1)).objective == "custom"


def are_default_names(names: list[str]) -> bool:
    return names == [f"Column_{j}" for j in range(len(names))]


def _dump_model(model: Any, iteration_count: int | None = None) -> str:
    booster = model if "Booster" in get_base_names(model, "lightgbm") else model.booster_
    return booster.model_to_string(iteration_count)


def _replace_missing_type(line: re.Match[str]) -> str:
    return line[0].replace("4", "8").replace("6", "10")


def _describe_inputs(header: _Header, X: Any) -> ModelInputs:
    names, values = header.names, {}
    categories: dict[int, list[Any]] = {j: [] for j in header.categorical}
    if header.lists.is_ambiguous and isinstance(X, pd.DataFrame | np.ndarray):
        X = pd.DataFrame(X).rename(columns=str)
        own_names = respelt(names, list(X.columns))
        X = X if set(own_names).isdisjoint(X.columns) else X.reindex(columns=own_names)
        if X.shape[1] == len(names):
            values = {j: X.iloc[:, int(j)].dropna().unique() for j in header.lists.columns}
    matches = {int(j): known for j, known in header.lists.match_columns(values).items()}
    numeric = {j for j in range(len(names)) if j not in matches}
    return ModelInputs(
        names, len(names), are_default_names(names), numeric, categories | matches, True
    )
