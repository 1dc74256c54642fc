"""Apply the option `--similar-labels` to labels that differ only in spelling."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from reform.tables.labels import respelt_classes
from reform.tables.spelling import spelling


def with_similar_labels(
    labels: pd.Series, policy: str | None, known: Sequence[Any] = ()
) -> pd.Series:
    """`merge` makes even `AA` and `Aa` one class. `distinct` takes each label as it was typed."""
    spellings = labels.value_counts().index.to_series()
    if policy == "merge":
        return labels.map(spellings.groupby(spellings.map(spelling)).transform("first"))
    if policy == "distinct":
        former = map(str, respelt_classes(known, spellings.tolist()))
        return labels.astype(pd.CategoricalDtype(list(dict.fromkeys([*spellings, *former]))))
    return labels
