"""A column's cells as categories."""

from collections.abc import Collection
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from reform.tables.spelling import codes_by_case, counterparts, fold, markers, tidy

# The category of an empty cell, in a column that is either ticked or empty.
UNTICKED = ""
LEAST_TICKS = 5


def categories_of(
    codes: np.ndarray, values: list[Any], known: Collection[str] = (), declared: bool = False
) -> pd.Categorical:
    """`codes` are positions among `values`, or -1. A value takes its `known` category's spelling.

    Among `declared` categories, none is a marker for a missing value.
    """
    names = counterparts(values, known)
    others = [value for value in values if value not in names]
    # A column marks missing values in one way, so if it has empty cells, `NA` is a category.
    has_gaps = UNTICKED not in known and ((codes < 0).any() or not all(map(tidy, others)))
    gaps = set() if declared or has_gaps or not others else markers([*others, *islice(known, 50)])
    apart = codes_by_case(others)
    names |= {v: (tidy if v in apart else fold)(v) or None for v in others if v not in gaps}
    spelt = [*map(names.get, values), None]
    categories = sorted({name for name in spelt if name is not None})
    places = {name: place for place, name in enumerate(categories)}
    codes = np.array([places.get(name, -1) for name in spelt])[codes]
    ticks = len(categories) == 1 and enough_for_ticks(codes < 0)
    if UNTICKED in known or (ticks and not known):
        # `UNTICKED` sorts first, so its code is 0.
        codes = np.maximum(codes, 0) if UNTICKED in places else codes + 1
        categories = sorted({UNTICKED, *categories})
    return pd.Categorical.from_codes(codes, pd.Index(categories, dtype="str"), validate=False)


def enough_for_ticks(empty: np.ndarray) -> bool:
    """Whether enough cells are empty, and enough are not."""
    return bool(LEAST_TICKS <= np.count_nonzero(empty) <= len(empty) - LEAST_TICKS)


def categories_in(
    cells: Any, known: Collection[str] = (), declared: bool = False
) -> pd.Categorical:
    codes, values = pd.factorize(cells)
    return categories_of(codes, values.tolist(), known, declared)
