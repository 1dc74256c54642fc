"""`match_columns`: how a current table lines up with a former model, before anything is fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reform.anchor.settings import AnchorSettings
from reform.anchor.units import changed_units
from reform.current.changes import Changes
from reform.current.task import as_formers, current_reading
from reform.former.model import FormerModel
from reform.matching.likeness import Sides
from reform.matching.moves import moves, past_splits
from reform.matching.recodes import former_levels, suggest_recode
from reform.matching.renames import may_be_renamed, name_likeness, suggest_renames
from reform.parameters import COMMON, check_parameters
from reform.tables.guard import guarded
from reform.tables.inputs import as_table
from reform.tables.match import ColumnMatch
from reform.tables.preparation import FEW_ROWS, Preparation, current_columns, kind_clashes
from reform.tables.recoding import recoded, spelt_column
from reform.tables.table import Table, find

# Rows and encoded columns of each table that are compared. Lost and new columns go first.
_MOST_ROWS, _MOST_COLUMNS = 10_000, 1500
# A column under another name and other codes needs a like name, or this close a fit.
_LIKE_NAME, _CLOSE_FIT, _MOST_TRIES = 0.75, 1.5, 200


@dataclass(frozen=True)
class Suggestion:
    """That `former_column` is now `column`, with these new `values` for its own, if any."""

    column: str
    former_column: str
    values: dict[str, str]
    evidence: str

    @property
    def note(self) -> str:
        parts = [f"rename={ {self.former_column: self.column} }"] * (
            self.column != self.former_column
        )
        parts += [f"recode={ {self.former_column: self.values} }"] * bool(self.values)
        return f"{self.evidence}. Accept with {', '.join(parts)}"


@dataclass(frozen=True)
class Lineup:
    """`notes` says how shared columns moved, and is None if that cannot be told."""

    match: ColumnMatch
    notes: dict[str, str] | None
    suggestions: list[Suggestion]

    def frame(self) -> pd.DataFrame:
        match, notes = self.match, self.notes or {}
        was = {now: before for before, now in match.renamed}
        paired = {each.column for each in self.suggestions}
        found = {each.former_column for each in self.suggestions}
        rows: list[tuple[str | None, str | None, str, str]] = [
            (
                name,
                was.get(name, name),
                "shared",
                notes.get(name, "recoded" * (name in match.recoded)),
            )
            for name in match.shared
            if name not in paired
        ]
        rows += [
            (each.column, each.former_column, "suggested", each.note) for each in self.suggestions
        ]
        rows += [(name, None, "new", "") for name in match.new if name not in paired]
        rows += [
            (None, was.get(name, name), "lost", "")
            for name in match.lost
            if was.get(name, name) not in found
        ]
        rows += [(name, None, "left_out", why) for name, why in match.left_out]
        return pd.DataFrame(rows, columns=["column", "former_column", "status", "note"])


def match_columns(
    former: FormerModel,
    X: Any,
    *,
    rename: Mapping[Any, Any] | None = None,
    recode: Mapping[Any, Mapping[Any, Any]] | None = None,
    roles: Mapping[Any, str] | None = None,
    feature_names: Sequence[Any] | None = None,
) -> pd.DataFrame:
    """Show how a current table's columns line up with a former model's, without fitting.

    Parameters
    ----------
    former : FormerModel
        The former model.
    X : data frame, array or sparse matrix
        The current rows.
    rename : dict, optional
        Maps former column names to current ones.
    recode : dict, optional
        Maps a former column to a dict from its former values to its current ones, or to
        `{"times": a, "plus": b}` for a change of units.
    roles : dict, optional
        Maps a current column to `"number"`, `"category"` or `"ignore"`.
    feature_names : list, optional
        The column names, if X has none.

    Returns
    -------
    data frame
        A row for each column, with `column`, `former_column`, `status` and `note`. The status is
        `shared`, `new`, `lost`, `left_out` or `suggested`. A suggestion is applied only if you
        pass it on as `rename` or `recode`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from reform import FormerModel, match_columns
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
    >>> match_columns(former, X.iloc[1::2, 1:3])["status"].tolist()
    ['shared', 'shared', 'lost']
    """
    given = {"rename": rename, "recode": recode, "roles": roles, "feature_names": feature_names}
    check_parameters("match_columns", COMMON, given)
    formers = as_formers(former)
    table = as_table(X, feature_names, current_reading(formers, rename, recode, roles))
    if len(formers) != 1 or not table.named:
        raise ValueError("Give one former model, and a data frame or feature_names=.")
    changes = Changes.of(formers, table, rename, recode)
    return line_up(changes.formers[0], table, changes).frame()


def line_up(former: FormerModel, table: Table, changes: Changes) -> Lineup:
    """`former` is one of `changes.formers`, and `table` is as the user gave it."""
    before = former.preparation.columns
    if len(table) > _MOST_ROWS:
        table = table.take(np.sort(np.random.default_rng(0).permutation(len(table))[:_MOST_ROWS]))
    table = recoded(table, changes.recodings).clip_infinities()
    clashes = kind_clashes(table, before)
    alike = replace(before.only(set(before.names) - clashes.keys()), ignored=before.ignored)
    columns = current_columns(table, alike)
    match = ColumnMatch.between(
        [before], columns, changes.renamed, [r.column for r in changes.recodings]
    )
    unmatched = {
        name: "has none of its former categories"
        for name, known in before.known_categories.items()
        if name in match.shared
        and name in table.text
        and table.text[name].notna().any()
        and set(known).isdisjoint(table.text[name].dropna())
    }
    if len(table) < FEW_ROWS:
        return Lineup(match, unmatched | clashes or None, [])
    shared = [name for name in match.shared if name not in clashes]
    if former.predictor:
        # Suggestions compare statistics of the two tables, which a model alone does not have.
        notes = past_splits(former.predictor, table, shared) | unmatched | clashes
        return Lineup(match, notes or None, [])
    table = guarded(table)
    preparation = Preparation.fit(table, "squashed", columns=columns)
    compared = (
        np.sort(np.argsort(find(side.sources, match.shared) >= 0, kind="stable")[:_MOST_COLUMNS])
        for side in (before, columns)
    )
    sides = Sides(former.scrubbed, table, preparation, preparation.transform(table), *compared)
    notes = moves(sides, shared) | unmatched | clashes
    units = changed_units(former, table, shared, AnchorSettings())
    notes |= {
        name: f"{'' if change.certain else 'moved, or '}in other units: the former values {change}"
        for name, change in units.items()
    }
    was = {now: name for name, now in changes.renamed.items()}
    suggestions = [
        replace(each, former_column=was.get(each.former_column, each.former_column))
        for each in _suggestions(sides, match, clashes)
    ]
    return Lineup(match, notes, suggestions)


def _suggestions(sides: Sides, match: ColumnMatch, clashes: dict[str, str]) -> list[Suggestion]:
    renames = suggest_renames(sides, list(match.lost), list(match.new))
    found = [Suggestion(each.current, each.former, {}, each.evidence) for each in renames]
    former, now = sides.former, sides.preparation.columns
    places = find(former.columns, now.encoded)
    references = [(int(i), int(places[i])) for i in np.flatnonzero(places >= 0)[:100]]
    text = [name for name in match.shared if name in former.preparation.columns.categories]
    for name in dict.fromkeys([*clashes, *text]):
        others = [
            pair for pair in references if former.preparation.columns.sources[pair[0]] != name
        ]
        if recode := suggest_recode(sides, name, name, others):
            found.append(Suggestion(name, name, recode.values, "its codes changed"))
    lost = [
        n
        for n in match.lost
        if n not in {each.former for each in renames} and former_levels(former, n)
    ]
    new = [name for name in match.new if name not in {each.current for each in renames}]
    head = sides.table.take(np.arange(FEW_ROWS))
    few = (
        []
        if sparse.issparse(sides.table.numbers)
        else [name for name in new if spelt_column(head, name).nunique() <= 13]
    )
    fitting = []
    for was, name in [(was, name) for was in lost for name in few][:_MOST_TRIES]:
        recode = suggest_recode(sides, was, name, references)
        if recode and may_be_renamed(sides.table, was, name):
            named = name_likeness(was, name) >= _LIKE_NAME or any(
                name_likeness(was, value) == 1 for value in recode.values.values()
            )
            if named or (recode.misfit < _CLOSE_FIT and len(references) >= 3):
                evidence = (
                    "alike in name, under other codes"
                    if named
                    else "alike in shares and relations, under other codes"
                )
                fitting.append(Suggestion(name, was, recode.values, evidence))
    # A column that fits two others is too uncertain to suggest.
    return found + [
        a
        for a in fitting
        if sum(a.column == b.column or a.former_column == b.former_column for b in fitting) == 1
    ]
