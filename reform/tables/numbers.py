"""Numbers that came as text.

A column's format is its decimal mark, after its mark for thousands if it has one: `.`, `,`, `,.`
or `.,`. It is empty for whole numbers. A model stores it, since `4.200` is ambiguous.
"""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reform.linalg.matrix import Array
from reform.tables.reading import Reading
from reform.tables.spelling import NO_ANSWER, fold

_WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "-inf": -np.inf, "infinity": np.inf}
# The digits, with what stands before and after them.
_PARTS = re.compile(r"(\D*?)([.,]?\d[\d.,\s'’]*(?:e[+-]?\d+)?)(\D*)")
_CURRENCY = re.compile(r"[\s$€£¥₹]")
_SIGNS = {"#": 1, "+#": 1, "-#": -1, "#-": -1, "(#)": -1}
_WITH_UNIT = re.compile(r"\s*[-+]?\d[\d.,]*(?:\s+[^\W\d][\w/²³]{0,5}|\s*°\w?)\s*")
_GAPS = pa.array([form(word) for word in NO_ANSWER for form in (str.lower, str.upper)])
_SAMPLE = 100
_NUMBER = {
    mark: re.compile(
        rf"(?:[1-9]\d{{0,2}}(?:[{group}\s'’]\d{{2,3}})*[{group}\s'’]\d{{3}}|\d*)"
        rf"(?:[{mark}]\d*)?(?:e[+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_GROUPING = {mark: re.compile(rf"[^\d{mark}e+-]") for mark in ".,"}


def readings(text: str) -> dict[str, float]:
    """The number that `text` spells under each decimal mark that fits it, or NaN if missing."""
    if not text.isascii():
        if any(unicodedata.category(letter) == "No" for letter in text):
            return {}  # Normalising would make 10³ into 103.
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    text = text.strip().strip("'\"").lower()
    if not (parts := _PARTS.fullmatch(text)):
        # A spreadsheet's accounting format writes 0 as a dash beside the currency.
        zero = text.strip() != "-" == _CURRENCY.sub("", text)
        value = 0.0 if zero else np.nan if fold(text) in NO_ANSWER else _WORDS.get(text)
        return {} if value is None else dict.fromkeys(".,", value)
    digits, frame = parts[2].rstrip(), _CURRENCY.sub("", f"{parts[1]}#{parts[3]}")
    divisor = _SIGNS.get(frame.replace("%", "", 1), 0) * (100 if "%" in frame else 1)
    fitting = (mark for mark in ".," if divisor and _NUMBER[mark].fullmatch(digits))
    return {m: float(_GROUPING[m].sub("", digits).replace(m, ".")) / divisor for m in fitting}


def parse(text: str, mark: str) -> float | None:
    return readings(text).get(mark)


@dataclass(frozen=True)
class DecimalMarks:
    """What is known of a table's decimal marks.

    `proven` has the marks that each column's cells leave no doubt about, as `1,5` does. `changed`
    has those among them that contradict a column's format in training.
    """

    reading: Reading
    proven: Mapping[str, set[str]]
    changed: set[str]

    @classmethod
    def of(cls, columns: Mapping[str, pa.Array], reading: Reading) -> DecimalMarks:
        proven = {name: find_proven_marks(text) for name, text in columns.items()}
        learnt = {name: found[-1] for name in proven if (found := reading.formats.get(name))}
        return cls(reading, proven, {m for n, old in learnt.items() for m in proven[n] - {old}})

    def possible(self, name: str, own: set[str], written: str) -> set[str]:
        """The possible decimal marks of an ambiguous cell, such as `1.200`.

        `written` is the cell's mark, and `own` are those that its column's other cells prove.
        Other rows can make the format from training doubtful, but never override it.
        """
        learnt = self.reading.formats.get(name)
        if self.reading.decimal:
            return {self.reading.decimal}
        if learnt and written in learnt:
            return {learnt[-1]} | (own or self.changed)
        plain = written == "." and learnt is None and not self.reading.continental
        shown = (
            own
            if own and not learnt
            else own.union(self.reading.proven_marks, *self.proven.values())
        )
        return shown or ({"."} if plain else {".", ","})


def as_numbers(
    column: pa.Array, name: str, marks: DecimalMarks, required: bool
) -> tuple[Array, str] | None:
    """The numbers and their format, or None if the column is text."""
    mark, own = "," if _has(column[:_SAMPLE], ",") else ".", marks.proven.get(name, set())
    with suppress(pa.ArrowInvalid):
        numbers, used = _plain_numbers(column, mark), _has(column, mark)
        if not used or marks.possible(name, own, mark) == {mark}:
            # The point in 12.0 says nothing of one in 12.000.
            return numbers, mark * (used and bool(not own or (np.floor(numbers) < numbers).any()))
    coded = joined(column.fill_null("").dictionary_encode())
    values, codes = coded.dictionary.to_pylist(), coded.indices.to_numpy()
    # Most text is known by its first values, and need not be parsed whole.
    first = [next(iter(readings(value).values()), None) for value in values[: 5 * _SAMPLE]]
    has_numbers = np.isfinite(np.array(first, dtype=float)).any()
    has_numbers |= any(map(_WITH_UNIT.fullmatch, values[:_SAMPLE]))
    if None in first and not has_numbers and not (required and column.null_count > len(column) / 2):
        return None
    read = list(map(readings, values))
    if stated := marks.reading.decimal:
        read = [{stated: each[stated]} if stated in each else {} for each in read]
    numbers = np.array([next(iter(each.values()), np.nan) for each in read])

    def place(value: int) -> str:
        return f"data row {marks.reading.above + (codes == value).argmax() + 1}"

    for stray in (i for i, each in enumerate(read) if not each):
        # Codes such as 1, 2 and 3+ are categories. Many numbers and a few strays are a mistake.
        parsed = np.isfinite(numbers) | [bool(_WITH_UNIT.fullmatch(value)) for value in values]
        if not required and (parsed.sum() <= 10 or parsed[codes].mean() < 0.5):
            return None
        raise ValueError(
            f"Column {name!r} holds numbers, but {place(stray)} has the text "
            f"{values[stray][:40]!r}. Keep only the number, or empty the cell. If these are "
            "codes, give the column the role `category` (--role, or roles=)."
        )
    own = {mark for each in read if len(each) == 1 for mark in each}
    # A cell such as 1.200,5 proves what both marks mean, whatever was learnt.
    settled = len(own) == 1 and any("." in value and "," in value for value in values)
    possible = own
    for i, each in enumerate(read):
        if len(each) > 1 and abs(each["."] - each[","]) > 0:
            possible = own if settled else marks.possible(name, own, ".,"["," in values[i]])
            if len(possible) > 1:
                raise ValueError(
                    f"{values[i]!r} in column {name!r} could be {each['.']:g} or {each[',']:g} "
                    f"({place(i)}). Say which mark is the decimal one with --decimal, or convert "
                    "the column."
                )
            numbers[i] = each[min(possible)]
    if len(possible) > 1:
        return numbers[codes], ""
    mark, group = ",." if possible == {","} else ".,"
    return numbers[codes], group + mark if _has(column, group) else mark * _has(column, mark)


def joined(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def find_proven_marks(column: pa.Array) -> set[str]:
    """What a sample shows: `1,5` proves the comma, and `1,500` or a word proves nothing."""
    proofs = []
    sample = column.take(np.arange(0, len(column), max(1, len(column) // _SAMPLE)))
    for text in filter(None, dict.fromkeys(sample.to_pylist())):
        marks = readings(text)
        proofs += ["".join(marks)] * (len(marks) < 2)
        if len(proofs) == 3:
            break
    return set("".join(proofs)) if 2 * proofs.count("") < len(proofs) else set()


def _has(column: pa.Array, mark: str) -> bool:
    return any(pc.any(pc.match_substring(x, mark)).as_py() for x in (column[:_SAMPLE], column))


def _plain_numbers(column: pa.Array, mark: str) -> Array:
    """The usual case in one cast. It raises for anything that needs `parse`."""
    if mark == ",":
        # A point here groups thousands, so it must not pass for a decimal mark.
        column = pc.replace_substring(pc.replace_substring(column, ".", "!"), ",", ".")
    try:
        numbers = _cast(column)
    except pa.ArrowInvalid:
        column = pc.ascii_trim_whitespace(column)
        numbers = _cast(pc.if_else(pc.is_in(column, _GAPS), None, column))
    return numbers.to_numpy(zero_copy_only=False)


def _cast(column: pa.Array) -> pa.Array:
    # Arrow is slow to fail on a long column of words, so a few cells go first.
    pc.cast(column[:8], pa.float64())
    return pc.cast(column, pa.float64())
