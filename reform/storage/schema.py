"""The words in which a file's schema is written, and the check of a record against one.

A schema is a type, `Numbers`, `Optional`, `OneOf`, a list that holds its items' schema, or a dict
with a schema for each field.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

type Record = dict[str, Any]


@dataclass(frozen=True)
class Numbers:
    """An array whose dtype has one of these `kinds`. Axes of one name have one length."""

    kinds: str
    axes: tuple[str, ...]


@dataclass(frozen=True)
class Optional:
    schema: Any


@dataclass(frozen=True)
class OneOf:
    """A record whose field `kind` picks the schema of its other fields."""

    kinds: dict[str, dict[str, Any]]

    def of(self, record: Record) -> dict[str, Any]:
        return {"kind": str} | self.kinds[record["kind"]]


def floats(*axes: str) -> Numbers:
    return Numbers("f", axes)


def integers(*axes: str) -> Numbers:
    return Numbers("iu", axes)


def check(value: Any, schema: Any, place: str, lengths: dict[str, int]) -> None:
    """Raise a ValueError that names the first field that does not fit.

    `lengths` holds the axes seen so far. Each item of a list has its own new ones.
    """
    if isinstance(schema, Optional):
        if value is not None:
            check(value, schema.schema, place, lengths)
    elif isinstance(schema, OneOf):
        check(value, schema.of(value), place, lengths)
    elif isinstance(schema, dict):
        _require(isinstance(value, dict) and value.keys() == schema.keys(), place)
        for name, part in schema.items():
            check(value[name], part, f"{place}.{name}", lengths)
    elif isinstance(schema, list):
        _require(isinstance(value, list), place)
        for item in value:
            check(item, schema[0], place, dict(lengths))
    elif isinstance(schema, Numbers):
        _require(isinstance(value, np.ndarray) and value.dtype.kind in schema.kinds, place)
        _require(value.ndim == len(schema.axes), place)
        for axis, length in zip(schema.axes, value.shape, strict=True):
            _require(lengths.setdefault(axis, length) == length, place)
    else:
        _require(isinstance(value, schema), place)


def _require(holds: bool, place: str) -> None:
    if not holds:
        raise ValueError(f"{place} does not fit the model file's schema.")
