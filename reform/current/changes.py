"""Apply what the user knows of renamed and recoded columns. Both go from former to current."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reform.errors import listing, unknown
from reform.former.model import FormerModel
from reform.tables.recoding import Recoding, spelt_column
from reform.tables.table import Table, find

# What a numeric column's entry in `recode` may hold in place of values, with the defaults.
_UNITS = {"times": 1, "plus": 0}


@dataclass(frozen=True)
class Changes:
    """The `formers` under the current names, and `recodings` that give them their codes back."""

    formers: list[FormerModel]
    recodings: list[Recoding]
    renamed: dict[str, str]

    def __bool__(self) -> bool:
        return bool(self.recodings or self.renamed)

    @classmethod
    def of(
        cls,
        formers: Sequence[FormerModel],
        table: Table,
        rename: Mapping[Any, Any] | None,
        recode: Mapping[Any, Mapping[Any, Any]] | None,
    ) -> Changes:
        """An entry applies to each former model that has its column."""
        names = {str(was): str(now) for was, now in (rename or {}).items()}
        present = {*table.names, *names}
        formers = [former.with_indicator_columns(present) for former in formers]
        every = [[*f.preparation.columns.names, *f.preparation.columns.ignored] for f in formers]
        known = {name for columns in every for name in columns}
        before = {now: was for was, now in names.items()}
        codes = {
            name if name in known else before.get(name, name): m
            for name, m in ((str(n), m) for n, m in (recode or {}).items())
        }
        for was in [*names, *codes]:
            if was not in known:
                raise unknown("former column", was, known)
            if names.get(was, was) not in table.names:
                raise unknown("current column", names.get(was, was), table.names)
        formers = [_assign_category_lists(former, table, names, codes) for former in formers]
        changed, recodings = [], []
        for number, (former, columns) in enumerate(zip(formers, every, strict=True), 1):
            now = {name: names.get(name, name) for name in columns}
            if (twice := pd.Index(now.values()).duplicated(keep=False)).any():
                raise ValueError(
                    f"The former columns {listing(pd.Index(now)[twice])} would have one name."
                )
            for was in (name for name in former.preparation.columns.names if name in codes):
                if was in former.preparation.columns.numeric and codes[was].keys() & _UNITS.keys():
                    former = former.in_units(was, *_units(was, codes[was]))
                    continue
                # Another former model may read this column in other codes.
                column, users = (
                    now[was],
                    sum(now[was] in map(names.get, c, c, strict=True) for c in every),
                )
                now[was] = column if users == 1 else f"{column} (former {number})"
                recodings.append(
                    Recoding.inverse(
                        codes[was], table, column, now[was], category_shares(former, was)
                    )
                )
            changed.append(former.renamed(now) if names or codes else former)
        return cls(changed, recodings, names)


def _assign_category_lists(
    former: FormerModel, table: Table, names: Mapping[str, str], codes: dict[str, Any]
) -> FormerModel:
    """Decide which columns of a LightGBM model had which categories, by their current values.

    A column that was read as another type gets an identity entry in `codes`, which converts it.
    """
    if not (lists := former.predictor and former.predictor.category_lists):
        return former
    readable = {*table.numeric, *table.text}
    values = {
        name: list(codes.get(name) or filter(None, spelt_column(table, now).value_counts().index))
        for name in lists.columns
        if (now := names.get(name, name)) in readable
    }
    assigned = former.assign_category_lists(values)
    before, after = (f.preparation.columns.known_categories for f in (former, assigned))
    used = assigned.drop_unused_categories().preparation.columns
    for name in (name for name in used.names if values.get(name) and name not in codes):
        is_text = names.get(name, name) in table.text
        if is_text != (name in after) or (is_text and after[name] != before.get(name)):
            # The adapted file stores this entry, so it names no rare value.
            entries = [values[name][0], *used.known_categories.get(name, ())]
            codes[name] = {value: value for value in entries}
    return assigned


def _units(name: str, given: Mapping[Any, Any]) -> tuple[float, float]:
    """The command line gives the two numbers as text."""
    numbers = pd.to_numeric(pd.Series({**_UNITS, **given}), errors="coerce").astype(float)
    if len(numbers) > len(_UNITS) or not np.isfinite(numbers).all() or numbers["times"] <= 0:
        raise ValueError(
            f"To convert {name!r}, give only `times`, a number above 0, and `plus`, a number. "
            f"Got {dict(given)}."
        )
    return numbers["times"], numbers["plus"]


def category_shares(former: FormerModel, name: str) -> dict[str, float] | None:
    """Of a text column."""
    if (categories := former.preparation.columns.categories.get(name)) is None:
        return None
    places = find([f"{name}={value}" for value in categories], former.columns)
    shares = dict(zip(categories, former.preparation.means[0, places].tolist(), strict=True))
    return dict.fromkeys(former.preparation.columns.many.get(name, []), 0.0) | shares
