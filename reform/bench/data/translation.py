"""Put a pair's former table under the current one's names and codes, for methods that get rows."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from reform.errors import listing, unknown
from reform.tables.spelling import spelling


def translated(
    former: pd.DataFrame,
    current: pd.DataFrame,
    rename: Mapping[Any, Any],
    recode: Mapping[Any, Mapping[Any, Any]],
) -> pd.DataFrame:
    """The former table under the current one's names and codes. Both maps go by former names.

    A recoding maps values, with "" for missing, or has the keys `times` and `plus` for new units.
    """
    names = {str(was): str(now) for was, now in rename.items()}
    for name in {*names, *map(str, recode)}.difference(former.columns):
        raise unknown("former column", name, former.columns)
    renamed = former.rename(columns=names)
    if (twice := renamed.columns.duplicated()).any():
        raise ValueError(f"Two former columns would be named {listing(renamed.columns[twice])}.")
    for name, values in recode.items():
        now = names.get(str(name), str(name))
        numeric = is_numeric_dtype(current.get(now, renamed[now]))
        renamed[now] = _recoded(former[str(name)], values, numeric)
    return renamed


def _recoded(column: pd.Series, values: Mapping[Any, Any], numeric: bool) -> pd.Series:
    if is_numeric_dtype(column) and values.keys() <= {"times", "plus"}:
        return column * float(values.get("times", 1)) + float(values.get("plus", 0))
    spelt, wanted = column.map(spelling, na_action="ignore"), {spelling(v): v for v in values}
    for value in wanted.keys() - set(spelt):
        raise unknown(f"value of column {column.name!r}:", wanted[value], set(spelt.dropna()))
    new = {key: None if values[was] == "" else str(values[was]) for key, was in wanted.items()}
    kept = spelt if is_numeric_dtype(column) else column
    text = spelt.map(new).where(spelt.isin(new), kept).astype("str")
    numbers = pd.to_numeric(text, errors="coerce")
    if numeric and len(left := text[text.notna() & numbers.isna()].unique()):
        raise ValueError(f"Column {column.name!r} is a number now, so recode {listing(left)} too.")
    return numbers if numeric else text
