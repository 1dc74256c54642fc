"""The record of a user's own fitted model, in a former or an adapted model's file."""

from typing import Any

import numpy as np

from reform.storage.schema import Optional, Record, floats, integers

# In place of a node's feature: it is a leaf, or it sends every row to both of its children.
LEAF, BOTH = -1, -2

FEATURE = {
    "column": str,
    "categories": Optional([str]),
    "equals": Optional(str),
    "times": float,
    "plus": float,
    "mean": Optional(float),
}
_TREES = {
    "roots": integers("trees"),
    "outputs": integers("trees"),
    "features": integers("nodes"),
    "children": integers("nodes", "sides"),
    "thresholds": floats("nodes"),
    "missing_left": integers("nodes"),
    "category_starts": integers("nodes and one"),
    "categories": integers("listed categories"),
    "shares": floats("nodes"),
    "values": floats("nodes", "leaf values"),
}
PREDICTOR = {
    "features": [FEATURE],
    "intercept": floats("raw sums"),
    "link": str,
    "trees": Optional(_TREES),
    "weights": Optional(floats("features", "raw sums")),
    "number": Optional({"centre": float, "spread": float, "non_negative": bool}),
    "rows": int,
}
# A former model that was made from a fitted model alone. `unused` are columns that it never reads.
BARE_FORMER = {"classes": list, "predictor": PREDICTOR, "unused": [str]}


def check_bare_former(record: Record) -> None:
    classes, predictor = record["classes"], record["predictor"]
    _require(len(set(classes)) == len(classes), bool(classes) != bool(predictor["number"]))
    _require(check_predictor(predictor) == (len(classes) or 1))


def check_predictor(record: Record) -> int:
    """Raise a ValueError unless its parts agree. Returns its number of scores for a row."""
    features, sums, link = record["features"], len(record["intercept"]), record["link"]
    _require(record["rows"] > 0, all(each["times"] > 0 for each in features))
    _require((record["trees"] is None) != (record["weights"] is None))
    if lists := record["category_lists"]:
        _require(len(lists["columns"]) == len(lists["code_counts"]) == len(lists["is_categorical"]))
        _require(len(set(lists["columns"])) == len(lists["columns"]) > len(lists["lists"]))
    if record["trees"]:
        width, outputs = check_nodes(record["trees"])
        _require(width <= len(features), outputs <= sums)
    else:
        _require(len(record["weights"]) == len(features))
    if number := record["number"]:
        _require(link in ("identity", "exp", "proportion"), sums == 1, number["spread"] > 0)
        return 1
    _require(
        link == "logistic" if sums == 1 else link in ("softmax", "one_vs_rest", "probabilities")
    )
    return max(sums, 2)


def check_nodes(trees: Record) -> tuple[int, int]:
    """Every walk must end in a leaf. Returns how many features and outputs the trees reach."""
    features, children, starts = trees["features"], trees["children"], trees["category_starts"]
    count, splits = len(features), np.flatnonzero(features != LEAF)
    of_nodes = "thresholds", "missing_left", "shares", "values"
    _require(count, children.shape == (count, 2), all(len(trees[n]) == count for n in of_nodes))
    _require(len(trees["outputs"]) == len(trees["roots"]), len(starts) == count + 1)
    _require(
        np.array_equal(np.sort(np.append(trees["roots"], children[splits])), np.arange(count)),
        (children[splits] > splits[:, None]).all(),  # This rules out cycles.
        features.min() >= BOTH,
        -1 <= children.min() <= children.max() < count,
        np.isin(trees["missing_left"], (0, 1)).all(),
        trees["values"].shape[1] > 0,
        trees["outputs"].min() >= 0,
        starts[0] == 0 and starts[-1] == len(trees["categories"]) and (np.diff(starts) >= 0).all(),
        ((trees["shares"] >= 0) & (trees["shares"] <= 1)).all(),
        np.isfinite(trees["values"]).all() and np.isfinite(trees["thresholds"]).all(),
    )
    return int(features.max()) + 1, int(trees["outputs"].max()) + trees["values"].shape[1]


def _require(*conditions: Any) -> None:
    if not all(conditions):
        raise ValueError("The model's trees or coefficients are not valid.")
