"""Check that a model's arrays agree with each other, which a schema cannot say.

Compiled loops check no bounds, so a wrong position would crash them, or send them round for ever.
The record is of the newest format: an older file is checked after its migration.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from reform.linalg.matrix import Array
from reform.storage.predictor import check_bare_former, check_predictor
from reform.storage.schema import Record

# Compiled loops hold codes, thresholds and column numbers in 16 bits.
_CODES = np.iinfo(np.int16)
_COVERAGES = 99
# Edges are padded with infinity, and the spread of huge values can overflow.
_MAY_BE_INFINITE = {"edges", "scales"}


def check_consistency(record: Record, kind: str) -> None:
    """Raise a ValueError that names the first part of a `former` or `adapted` model at fault."""
    for name, values in _numbers(record, kind):
        finite = np.isfinite(values)
        allowed = finite | np.isposinf(values) if name in _MAY_BE_INFINITE else finite
        _require(name, allowed.all())
    if kind == "bare_former":
        check_bare_former(record)
        return
    classes, number = record["classes"], record["number"]
    _require("classes", len(set(classes)) == len(classes), bool(classes) != bool(number))
    _require("target's numbers", not number or number["spread"] > 0)
    width = _check_preparation(record["preparation"])
    (_check_former if kind == "former" else _check_adapted)(record, width, len(classes) or 1)


def check_trees(trees: Record, width: int, outputs: int) -> None:
    """Every walk must end in a leaf of `outputs` values, and read only `width` columns."""
    roots, children = trees["roots"], trees["children"]
    count = len(children)
    _require(
        "trees",
        children.shape == (count, 2),
        trees["features"].shape == trees["thresholds"].shape == (count,),
        _within(children, 0, count - 1),
        _within(roots, 0, count - 1),
        _within(trees["features"], 0, min(width - 1, _CODES.max)),
        _within(trees["thresholds"], _CODES.min, _CODES.max),
    )
    places = np.arange(count)
    splits = (children[:, 0] != places) | (children[:, 1] != places)
    branches = children[splits]
    _require(
        "trees",
        (branches > places[splits, None]).all(),  # This rules out cycles.
        trees["values"].shape == (count - len(branches), outputs),
    )


def _check_whole_trees(trees: Record, width: int, outputs: int) -> None:
    """A file also has no node that is out of reach, or that two trees share."""
    check_trees(trees, width, outputs)
    children, places = trees["children"], np.arange(len(trees["children"]))
    reached = np.append(trees["roots"], children[children[:, 0] != places])
    _require("trees", (np.bincount(reached, minlength=len(places)) == 1).all())


def _check_former(record: Record, width: int, outputs: int) -> None:
    strata, groups = len(record["counts"]), record["class_model"]
    _require("counts", record["number"] or strata == outputs, strata, (record["counts"] > 0).all())
    _require("weights", record["weights"].shape == (width, outputs), record["penalty"] > 0)
    _require("column statistics", len(record["preparation"]["means"]) == 2)
    _require(
        "column positions",
        _are_positions(record["transportable"], width),
        _are_positions(record["shareable"], width),
        (record["transportable"][1:] > record["transportable"][:-1]).all(),
        np.isin(record["shareable"], record["transportable"]).all(),
    )
    _require(
        "groups",
        np.array_equal(np.unique(groups["classes"]), np.arange(strata)),
        (groups["sizes"] > 0).all(),
        len(groups["shape_noise"]) == 2,
    )
    columns, presence = record["preparation"]["columns"], record["presence"]
    count = len(columns["numeric"]) + len(columns["categories"])
    _require(
        "shares of gaps", presence is None or (len(presence) == count and _are_shares(presence))
    )
    _require("effects", all(_check_effects(each, columns) == outputs for each in record["effects"]))
    profiles, trees = record["profiles"], record["trees"]
    _require("trees", not trees or (profiles and len(trees["mix"]) == 3))
    if profiles:
        binned = _check_bins(profiles["bins"])
        known = set(_encoded(record["preparation"]["columns"]))
        _require("bins", known.issuperset(_encoded(profiles["bins"]["columns"])))
        _require(
            "profiles",
            len(profiles["sizes"]),
            (profiles["sizes"] > 0).all(),
            record["number"] or _are_shares(profiles["goals"]),
            (profiles["spreads"] >= 0).all(),
            *(_are_shares(profiles[name]) for name in ("gaps", "importance", "bin_shares")),
        )
        for part in filter(None, [trees["boosted"], trees["forest"]] if trees else []):
            _check_whole_trees(part, binned, outputs)


def _check_adapted(record: Record, width: int, outputs: int) -> None:
    margins = record["margins"]
    _require("margins", (margins is None) == (record["number"] is None))
    _require("margins", margins is None or (len(margins) == _COVERAGES and margins.min() >= 0))
    _require("margins", record["widening"]["spread"] > 0, abs(record["widening"]["slope"]) <= 10)
    for recoding in record["recodings"]:
        _require("recodings", all(isinstance(was, str) for was in recoding["values"].values()))
    if borrowing := record["borrowing"]:
        _require(
            "lenders",
            len(borrowing["lenders"]) == len(borrowing["own"]),
            _within(borrowing["lenders"], 0, len(borrowing["lost"]) - 1),
        )
    if record["distributions"]:
        _check_distributions(record["distributions"], record["preparation"])
    binned = list(map(_check_bins, record["bins"]))
    earlier: list[int] = []
    for source in record["sources"]:
        if source["kind"] == "effects":
            earlier.append(_check_effects(source["effects"], record["preparation"]["columns"]))
        else:
            earlier.append(_source_outputs(source, earlier, binned, width, outputs))
    _require("sources", earlier[-1:] == [outputs])


def _source_outputs(
    source: Record, earlier: list[int], binned: list[int], width: int, outputs: int
) -> int:
    """Check a source, and count its outputs. `earlier` has that count for the sources before it."""
    match source["kind"]:
        case "blend":
            parts = [_item(earlier, place) for place in source["sources"]]
            given = len(source["intercept"])
            _require("blends", len(source["weights"]) == len(parts), set(parts) <= {given})
            return given
        case "lift":
            places, inner = source["places"], _item(earlier, source["source"])
            _require("class positions", len(places) == inner, _are_positions(places, outputs))
            return outputs
        case "predictor":
            return check_predictor(source["predictor"])
        case "gaussians":
            mixture = source["mixture"]
            _require(
                "Gaussians",
                _are_positions(mixture["columns"], width),
                _within(mixture["classes"], 0, outputs - 1),
            )
            return outputs
        case "trees":
            columns, guesses = _item(binned, source["bins"]), source["guesses"]
            if source["reads"] is not None:
                read = _item(earlier, source["reads"])
                columns += 1 if read == 2 else read
            if guesses is not None:
                _require("guesses", len(guesses) == columns + 1)
                columns += guesses.shape[1]
            given = source["trees"]["values"].shape[1]
            _check_whole_trees(source["trees"], columns, given)
            return given
        case "basis":
            plain = 1 + 2 * len(source["columns"]) + _item(earlier, source["reads"])
            frequencies = source["frequencies"]
            _require("basis", _are_positions(source["columns"], width), len(frequencies) == plain)
            inputs = plain + 2 * frequencies.shape[1]
        case "linear":
            inputs = width
        case "ranks":
            inputs = _item(binned, source["bins"])
        case _:
            _require("waves", _are_positions(source["columns"], width))
            inputs = 2 * source["frequencies"].shape[1]
    _require("weights", len(source["weights"]) == inputs)
    return source["weights"].shape[1]


def _check_preparation(preparation: Record) -> int:
    """Returns the number of encoded columns."""
    width, steps = len(_encoded(preparation["columns"])), 1 + ("squashed" in preparation["style"])
    _require(
        "column statistics",
        preparation["means"].shape == (steps, width),
        (preparation["scales"] >= 0).all(),
    )
    _encoded({"numeric": [], "categories": preparation["many"]})
    return width


def _check_distributions(record: Record, preparation: Record) -> None:
    names, sizes, columns = record["columns"], record["sizes"], preparation["columns"]
    numeric, known = len(names) - len(record["rare"]), columns["categories"] | preparation["many"]
    edges = np.maximum(sizes[:numeric] - 1, 0)
    most = record["rows"].max(initial=5)  # A small count is raised to 5, however few the rows.
    _require(
        "distributions",
        len(sizes) == len(names) >= len(record["rare"]),
        set(names[:numeric]) <= set(columns["numeric"]),
        [len(known[n]) if n in known else None for n in names[numeric:]] == list(sizes[numeric:]),
        record["limits"].shape == (numeric, 2),
        len(record["counts"]) == sizes.sum(),
        len(record["values"]) == sizes[:numeric].sum(),
        len(record["edges"]) == edges.sum(),
        all((np.diff(each) >= 0).all() for each in np.split(record["edges"], np.cumsum(edges))),
        _within(record["rows"], 1, np.inf),
        *(_within(record[name], 0, np.inf) for name in ("sizes", "counts")),
        *(_within(record[name], 0, most) for name in ("gaps", "rare", "outside")),
    )


def _check_effects(effects: Record, columns: Record) -> int:
    """Returns the number of outputs."""
    count, outputs = effects["values"].shape
    _require(
        "effects",
        effects["column"] in columns["categories"],
        0 < count == len(effects["categories"]),
    )
    return outputs


def _check_bins(bins: Record) -> int:
    """Returns the number of encoded columns."""
    edges, width = bins["edges"], len(_encoded(bins["columns"]))
    _require(
        "bins",
        len(edges) == len(bins["columns"]["numeric"]),
        edges.shape[1] < _CODES.max,
        (edges[:, 1:] >= edges[:, :-1]).all(),
        len(bins["gap_codes"]) == width,
        _within(bins["gap_codes"], -1, max(edges.shape[1], 1)),
    )
    return width


def _encoded(columns: Record) -> list[tuple[str, str | None]]:
    """Each encoded column's name, and its category if it has one."""
    encoded: list[tuple[str, str | None]] = [(name, None) for name in columns["numeric"]]
    for name, categories in columns["categories"].items():
        _require("categories", isinstance(categories, list))
        _require("categories", all(isinstance(value, str) for value in categories))
        encoded += [(name, value) for value in categories]
    _require("column names", len(set(encoded)) == len(encoded))
    return encoded


def _numbers(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Every float and array of floats in a record, with its field's name."""
    if isinstance(value, dict):
        for field, part in value.items():
            yield from _numbers(part, field)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for part in value:
            yield from _numbers(part, name)
    elif isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f"):
        yield name, value


def _item(items: list[int], place: int) -> int:
    _require("sources", 0 <= place < len(items))
    return items[place]


def _within(values: Array, low: float, high: float) -> bool:
    return not values.size or bool(low <= values.min() and values.max() <= high)


def _are_shares(values: Array) -> bool:
    return _within(values, -1e-3, 1 + 1e-3)  # Some are stored in half precision.


def _are_positions(values: Array, count: int) -> bool:
    return _within(values, 0, count - 1) and len(np.unique(values)) == len(values)


def _require(part: str, *conditions: Any) -> None:
    if not all(conditions):
        raise ValueError(f"The model's {part} are not valid.")
