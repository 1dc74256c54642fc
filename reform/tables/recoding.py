"""Read a current column in a former table's codes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reform.errors import listing
from reform.tables.categories import categories_in
from reform.tables.spelling import spelling
from reform.tables.table import Table


@dataclass(frozen=True)
class Recoding:
    """Makes the column `into` from `column`, which it replaces if the names are the same.

    `values` maps spelt current values to former ones. The result is `numeric`, or text.
    """

    column: str
    into: str
    values: dict[str, str]
    numeric: bool

    @classmethod
    def inverse(
        cls,
        mapping: Mapping[Any, Any],
        table: Table,
        column: str,
        into: str,
        shares: Mapping[str, float] | None,
    ) -> Recoding:
        """From the user's map of former values to current ones.

        `shares` has the former categories, or is None for a number. Where several became one
        value, the most frequent stands for them.
        """
        if not isinstance(mapping, Mapping) or not mapping:
            raise ValueError(
                f"Recode {column!r} with a dict of former values and their current ones."
            )
        pairs = [(spelling(now), spelling(was)) for was, now in mapping.items()]
        if shares is None and pd.isna(pd.to_numeric([was for _, was in pairs], "coerce")).any():
            raise ValueError(f"Column {column!r} held numbers, and not {listing(mapping)}.")
        if shares is not None:
            known = {spelling(name): name for name in shares}
            if known.keys().isdisjoint(was for _, was in pairs):
                raise ValueError(
                    f"Column {column!r} had {listing(shares)}, and none of {listing(mapping)}."
                )
            pairs = [(now, known.get(was, was)) for now, was in pairs]
            pairs.sort(key=lambda pair: shares.get(pair[1], 0))
        present = set(spelt_column(table, column).dropna())
        if present.isdisjoint(now for now, _ in pairs):
            raise ValueError(
                f"Column {column!r} has {listing(sorted(present))}, "
                f"and none of {listing(mapping.values())}."
            )
        return cls(column, into, dict(pairs), shares is None)


def recoded(table: Table, recodings: Sequence[Recoding]) -> Table:
    """A value that a recoding does not name stays as it is, or is missing if it is no number."""
    if not recodings:
        return table
    if sparse.issparse(table.numbers):
        raise ValueError("A sparse matrix cannot be recoded. Pass a data frame.")
    if absent := [each.column for each in recodings if each.column not in table.names]:
        raise ValueError(f"These rows lack columns that the model uses: {listing(absent)}.")
    made = {each.into for each in recodings}
    numeric = [name for name in table.numeric if name not in made]
    numbers, text = [table.select(numeric)], {n: v for n, v in table.text.items() if n not in made}
    for each in recodings:
        spelt = spelt_column(table, each.column)
        values = spelt.map(each.values).fillna(spelt)
        if each.numeric:
            numeric.append(each.into)
            numbers.append(pd.to_numeric(values, errors="coerce").to_numpy(float)[:, None])
        else:
            text[each.into] = categories_in(values, set(each.values.values()))
    names = list(dict.fromkeys([*table.names, *(each.into for each in recodings)]))
    return replace(table, names=names, numeric=numeric, numbers=np.hstack(numbers), text=text)


def spelt_column(table: Table, name: str) -> pd.Series:
    if name in table.others:
        raise ValueError(f"Column {name!r} cannot be recoded: it is {table.others[name]}.")
    codes, values = pd.factorize(
        table.text[name] if name in table.text else table.select([name])[:, 0]
    )
    return pd.Series(np.array([*map(spelling, values), None], dtype=object)[codes], dtype=object)
