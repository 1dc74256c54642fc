"""A published linear or logistic regression, given as coefficients by term."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reform.errors import listing, unknown
from reform.former.adapters.imported import RAW_LINKS, ImportedModel
from reform.former.predictor import Feature, Predictor
from reform.tables.reading import check_distinct
from reform.tables.spelling import tidy


def import_coefficients(
    coefficients: Mapping[Any, float], intercept: float, means: Mapping[Any, float]
) -> ImportedModel:
    """A term named `column=value` is an indicator of that value."""
    for name in (name for name in means if name not in coefficients):
        raise unknown("term", name, map(str, coefficients))
    features = [_parse_term(str(name), means.get(name)) for name in coefficients]
    check_distinct([feature.name for feature in features])
    numeric = {feature.column for feature in features if feature.equals is None}
    if both := sorted(numeric & {f.column for f in features if f.equals is not None}):
        raise ValueError(f"The coefficients take {listing(both)} as both a number and a category.")
    weights = np.array(list(coefficients.values()), np.float64)[:, None]
    predictor = Predictor(features, np.array([float(intercept)]), "identity", weights=weights)
    return ImportedModel(predictor, RAW_LINKS, "number", is_named=True)


def _parse_term(name: str, mean: float | None) -> Feature:
    column, _, value = name.partition("=")
    mean = None if mean is None else float(mean)
    # In `age>=65`, the sign is part of a column's name.
    if not (column and value) or column[-1] in "<>!":
        return Feature(name, mean=mean)
    if mean is not None and not 0 <= mean <= 1:
        raise ValueError(f"The mean of {name!r} is a share of the rows, from 0 to 1. Got {mean}.")
    return Feature(column.strip(), equals=tidy(value), mean=mean)
