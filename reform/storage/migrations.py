"""From each format version's records to the next one's."""

import numpy as np

from reform.storage.schema import Record


def _former_from_1(record: Record) -> Record:
    return record | {"profiles": None, "trees": None, "number": None}


def _adapted_from_1(record: Record) -> Record:
    sources: list[Record] = [{"kind": "linear", "weights": record["weights"], "unit": True}]
    weights = [1.0]
    if record["mixture"]:
        sources.append({"kind": "gaussians", "mixture": record["mixture"]})
        weights.append(record["mixture_weight"])
    whole = {
        "kind": "blend",
        "sources": list(range(len(sources))),
        "weights": np.array(weights),
        "intercept": record["intercept"],
    }
    kept = {
        name: record[name] for name in ("method", "classes", "names", "preparation", "borrowing")
    }
    return kept | {
        "number": None,
        "margins": None,
        "recodings": [],
        "bins": [],
        "sources": [*sources, whole],
    }


def _former_from_2(record: Record) -> Record:
    trees = record["trees"] and {"parts": record["trees"], "merit": None}
    return _adapted_from_2(record) | {"trees": trees}


def _adapted_from_2(record: Record) -> Record:
    return record | {"preparation": record["preparation"] | {"formats": {}}}


def _former_from_3(record: Record) -> Record:
    trees = record["trees"] and _ensemble_from_3(record["trees"], record["profiles"])
    # No method reads the effects of the classes on a column's shape.
    moments = {key: part for key, part in record["class_model"].items() if key != "shape_effects"}
    added: Record = {"effects": [], "presence": None}
    return _either_from_3(record) | added | {"trees": trees, "class_model": moments}


def _ensemble_from_3(trees: Record, profiles: Record) -> Record:
    """It had no linear model, and always mixed its two kinds of trees alike."""
    forest, boosted = trees["parts"]
    width, outputs = profiles["centres"].shape[1], profiles["goals"].shape[1]
    linear = {"centres": (width,), "weights": (width, outputs), "intercept": (outputs,)}
    return {
        "boosted": boosted,
        "linear": {name: np.zeros(shape) for name, shape in linear.items()},
        "forest": forest,
        "mix": np.array([0.75, 0, 0.25]),
        "merit": trees["merit"],
    }


def _adapted_from_3(record: Record) -> Record:
    widening = {"centre": 0.0, "spread": 1.0, "slope": 0.0}
    return _either_from_3(record) | {"widening": widening, "distributions": None}


def _either_from_3(record: Record) -> Record:
    number = record["number"] and record["number"] | {"non_negative": False}
    return record | {"preparation": record["preparation"] | {"many": {}}, "number": number}


def _adapted_from_4(record: Record) -> Record:
    return record | {"sources": list(map(_predictor_from_4, record["sources"]))}


def _predictor_from_4(record: Record) -> Record:
    """For any record, whether it has a predictor or not."""
    if not (predictor := record.get("predictor")):
        return record
    features = [feature | {"missing": None} for feature in predictor["features"]]
    added = {"features": features, "may_omit_zeros": False, "category_lists": None}
    return record | {"predictor": predictor | added}


STEPS = {
    1: {"former": _former_from_1, "adapted": _adapted_from_1},
    2: {"former": _former_from_2, "adapted": _adapted_from_2},
    3: {"former": _former_from_3, "adapted": _adapted_from_3},
    4: {"former": _predictor_from_4, "bare_former": _predictor_from_4, "adapted": _adapted_from_4},
}
