"""Decide which columns and categories a model may learn from."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reform.linalg.matrix import Array
from reform.storage.schema import Record
from reform.tables.reading import Reading
from reform.tables.spelling import named_as_identifier, words
from reform.tables.table import Table

# Of a column's categories, the most frequent so many get an indicator each.
MAX_INDICATORS = 50
# With fewer rows than this, values that are all different say nothing about a column.
_ENOUGH_ROWS = 20
# Why a column is left out of every table that has it.
LASTING_REASONS = {"a date", "an identifier", "free text", "not single values"}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(?:[a-z]{3,9},? )?"
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d{4}-(?:0\d|1[012])"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[- ]{_MONTH},?[- ]\d{{2,4}}"
    rf"|{_MONTH} (?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}})"
    r"(?:[t ,]+\d\d?:\d\d.*)?"
)
_UNNAMED = re.compile(r"(Unnamed: 0(\.\d+)?)?")
_INDEX_NAME = re.compile(r"index|(level_|Unnamed: )\d+", re.IGNORECASE)
# Nothing in a count of seconds or days shows that it is a date, so only its name can.
_RATE_NAME = r".*\b(to|per|by|at|on) (date|day|time)\b.*"
_DAY_NAME = r"(.* )?(date( .*)?|dob|\w+ed (at|on))|born|created|updated|joined"
_TIME_NAME = rf"{_DAY_NAME}|(.* )?(time|ts|(datetime|timestamp)( .*)?)|day"


@dataclass(frozen=True)
class Columns:
    """The columns in use, each text column's categories, and why the others were left out.

    `formats` say how each number is written as text. Where a column has categories that get
    no indicator, as one of many shops may not, `many` lists all that are known.
    """

    numeric: list[str]
    categories: dict[str, list[str]]
    ignored: dict[str, str]
    formats: dict[str, str] = field(default_factory=dict)
    many: dict[str, list[str]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return self.numeric + list(self.categories)

    @property
    def encoded(self) -> list[str]:
        """Names after one-hot encoding, such as `colour=red`."""
        pairs = self.categories.items()
        return self.numeric + [f"{name}={value}" for name, values in pairs for value in values]

    @property
    def sources(self) -> list[str]:
        """The original column behind each encoded one."""
        return self.numeric + [name for name, values in self.categories.items() for _ in values]

    @property
    def known_categories(self) -> dict[str, list[str]]:
        """All of each text column's categories, with an indicator or without."""
        return self.categories | self.many

    def only(self, names: Iterable[str]) -> Columns:
        wanted = set(names)
        categories = {name: kept for name, kept in self.categories.items() if name in wanted}
        return Columns([name for name in self.numeric if name in wanted], categories, {})

    def sorted(self) -> Columns:
        """In the names' order, so that a table's own order changes nothing."""
        return replace(
            self, numeric=sorted(self.numeric), categories=dict(sorted(self.categories.items()))
        )

    def renamed(self, names: Mapping[str, str]) -> Columns:
        keyed: Any = (self.categories, self.ignored, self.formats, self.many)
        parts = ({names.get(name, name): value for name, value in part.items()} for part in keyed)
        return Columns([names.get(name, name) for name in self.numeric], *parts)

    def leading(self, order: Array, most: int) -> Columns:
        """The columns behind the encoded ones in `order`, as far as they encode into `most`."""
        sources = self.sources
        names = list(dict.fromkeys(sources[j] for j in order))
        widths = np.cumsum([len(self.categories.get(name, [name])) for name in names])
        return self.only(names[: np.searchsorted(widths, most, "right")])

    def to_record(self) -> Record:
        """A model stores `formats` and `many` once, beside its several sets of columns."""
        return {"numeric": self.numeric, "categories": self.categories, "ignored": self.ignored}


def reading_for(
    formers: Sequence[Columns],
    rename: Mapping[Any, Any] | None = None,
    recode: Collection[Any] | None = None,
) -> Reading:
    """How to read a current table. A recoded column is matched by name, and may have any type."""
    names = {str(was): str(now) for was, now in (rename or {}).items()}
    recoded = set(map(str, recode or ()))
    every = [columns.renamed(names) for columns in formers]
    recoded |= {names[name] for name in recoded & names.keys()}
    known: dict[str, dict[str, None]] = {}
    for name, kept in (pair for each in every for pair in each.known_categories.items()):
        known[name] = known.get(name, {}) | dict.fromkeys(kept)
    return Reading(
        [*names.values(), *(name for each in every for name in (*each.names, *each.ignored))],
        {name for each in every for name in each.numeric} - recoded,
        {name: list(kept) for name, kept in known.items() if name not in recoded},
        {name: found for each in every for name, found in each.formats.items()},
    )


def choose_columns(table: Table, support: int = 1, former: Columns | None = None) -> Columns:
    """Leave out identifiers, dates and free text, and categories with under `support` rows.

    A column that the former task knew keeps its role, and the user's `roles` override every rule.
    """
    ignored = _unfit_numbers(table)
    for name, values in table.text.items():
        if reason := _unfit_text(name, values):
            ignored[name] = reason
    if former:
        known, present = set(former.names), set(table.names)
        ignored = {name: why for name, why in ignored.items() if name not in known}
        lasting = {name: why for name, why in former.ignored.items() if why in LASTING_REASONS}
        ignored |= {name: why for name, why in lasting.items() if name in present}
        if len(table) >= _ENOUGH_ROWS and not sparse.issparse(table.numbers):
            ignored |= {n: "empty" for n, rows in table.filled_rows().items() if not rows}
    ignored = {name: why for name, why in ignored.items() if name not in table.cast} | table.others
    categories, many = {}, {}
    for name in (name for name in table.text if name not in ignored):
        frequent = _frequent(table.text[name], support)
        before = former.known_categories.get(name, []) if former else []
        # The former model still reads categories that are rare here.
        categories[name] = sorted(frequent[:MAX_INDICATORS])
        if len(every := {*frequent, *before}) > len(categories[name]):
            many[name] = sorted(every)
        elif not frequent:
            ignored[name] = "only rare categories"
    return Columns(
        [name for name in table.numeric if name not in ignored],
        {name: kept for name, kept in categories.items() if name not in ignored},
        ignored,
        _formats(table, former.formats if former else {}),
        many,
    )


def _formats(table: Table, before: Mapping[str, str]) -> dict[str, str]:
    """Numbers that never came as text are taken to be written as Python would write them."""
    found = {name: marks for name, marks in before.items() if marks} | table.formats
    if sparse.issparse(table.numbers):
        return found
    fractions = (table.numbers[:: max(1, len(table) // 100)] % 1 > 0).any(axis=0)
    return dict(zip(table.numeric, np.where(fractions, ".", "").tolist(), strict=True)) | found


def _frequent(values: pd.Categorical, support: int) -> list[str]:
    """The categories with `support` rows, the most frequent first."""
    counts = np.bincount(values.codes[values.codes >= 0], minlength=len(values.categories))
    pairs = zip(-counts[counts >= support], values.categories[counts >= support], strict=True)
    return [value for _, value in sorted(pairs)]


def _unfit_text(name: str, values: pd.Categorical) -> str | None:
    used = np.unique(values.codes[values.codes >= 0])
    sample = values.categories[used[:: max(1, len(used) // 200)]].tolist()
    filled = np.count_nonzero(values.codes >= 0)
    if sum(bool(_DATE.fullmatch(value)) for value in sample) > 0.8 * len(sample):
        return "a date"
    length = np.mean([len(value.split()) for value in sample] or [0])
    if len(used) > filled / 2 and (filled >= _ENOUGH_ROWS or length >= 5):
        return "free text" if length >= 3 else "an identifier"
    return "an identifier" if len(used) == filled > 1 and named_as_identifier(name) else None


def _unfit_numbers(table: Table) -> dict[str, str]:
    if sparse.issparse(table.numbers) or not table.named or len(table) < 2:
        return {}
    # The first rows are enough to rule out nearly every column.
    head = np.sort(table.numbers[:_ENOUGH_ROWS], axis=0)
    whole = ~(head % 1 > 0).any(axis=0)
    distinct = (np.diff(head, axis=0) == 0).sum(axis=0) <= len(head) // 10
    distinct[:2] = True  # Where pandas writes its index.
    suspects = np.flatnonzero((whole & distinct) | (head[0] >= 1e4)).tolist()
    reasons = {table.numeric[j]: _unfit_number(table.numeric[j], table, j) for j in suspects}
    return {name: reason for name, reason in reasons.items() if reason}


def _unfit_number(name: str, table: Table, position: int) -> str | None:
    values = table.numbers[:, position]
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return None
    if _are_dates(" ".join(words(name)), values):
        return "a date"
    if (values % 1).any():
        return None
    count, distinct, span = len(values), len(np.unique(values)), np.ptp(values) + 1
    # So many measurements in so narrow a range would have repeated some value.
    unrepeated = distinct == count >= _ENOUGH_ROWS and count**2 > min(40, count / 2) * span
    # An index starts again where tables were joined, and pandas gives it no name.
    index = _INDEX_NAME.fullmatch(name) and np.mean(np.diff(values) == 1) > 0.5
    named = _UNNAMED.fullmatch(name) or (distinct >= 0.9 * count and named_as_identifier(name))
    return "an identifier" if unrepeated or index or named else None


def _are_dates(name: str, values: Array) -> bool:
    if not re.fullmatch(_TIME_NAME, name) or re.fullmatch(_RATE_NAME, name):
        return False
    low, high = values.min(), values.max()
    if 19000101 <= low <= high <= 21001231:
        return bool(((values % 100 <= 31) & (values % 10_000 <= 1231)).all())
    # Seconds, or their fractions, from 1980 to 2046. Or a spreadsheet's days, from 1927 to 2064.
    seconds = any(3e8 * unit <= low <= high <= 2.4e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    return seconds or bool(re.fullmatch(_DAY_NAME, name) and 10_000 <= low <= high <= 60_000)
