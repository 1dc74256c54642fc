"""ARFF. liac-arff does the parsing, after each line is put in the dialect that it knows."""

import re
from collections.abc import Iterable, Iterator
from io import TextIOWrapper
from itertools import islice
from pathlib import Path

import pandas as pd

from reform.io.options import Cells
from reform.io.packing import check_length, unpacked

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"{_QUOTED}|[^\s,]+")
_WEIGHT = re.compile(r"(?<=.)[\s,]*\{\s*[\d.eE+-]+\s*\}$")
_NEEDS_CARE = re.compile(r"[%\s{]|,,|^,")
_PART_CELLS = 500_000


def read_arff(path: Path, encoding: str = "utf-8") -> pd.DataFrame:
    return read_weka(path, encoding).frame


def read_weka(path: Path, encoding: str) -> Cells:
    """Nominal attributes are categorical. Dates stay text."""
    import arff

    dialect = _Dialect()
    try:
        with unpacked(path) as file:
            lines = dialect.lines(TextIOWrapper(file, encoding))
            content = arff.load(lines, return_type=arff.DENSE_GEN)
            kinds, parts = dict(content["attributes"]), []
            check_length(path, len(kinds), dialect.number)
            numeric = [name for name, kind in kinds.items() if kind == "NUMERIC"]
            while rows := list(islice(content["data"], _PART_CELLS // len(kinds) + 1)):
                part = pd.DataFrame(rows, columns=list(kinds), dtype=object)
                parts.append(part[numeric].astype(float).join(part.drop(columns=numeric)))
    except arff.ArffException as error:
        error.line = dialect.number
        raise ValueError(f"It is not valid ARFF. {error}") from error
    if not parts:
        raise ValueError("It has no rows below the header.")
    frame = pd.concat(parts, ignore_index=True)
    types = {n: "str" if k == "STRING" else "category" for n, k in kinds.items() if k != "NUMERIC"}
    notes = ["Its rows' weights are not used."] * dialect.weighted
    dates = [name for place, name in enumerate(kinds) if place in dialect.dates]
    return Cells(frame[list(kinds)].astype(types), notes=notes, dates=dates)


class _Dialect:
    """Weka also takes dates, fractions as `integer`, tabs, comments after values, and weights."""

    def __init__(self) -> None:
        self.dates: set[int] = set()
        self.weighted, self.number, self._attributes = False, 0, 0

    def lines(self, file: Iterable[str]) -> Iterator[str]:
        in_data = False
        for self.number, line in enumerate(file, 1):  # noqa: B020
            line = line.strip().removeprefix("\ufeff")
            if "%" in line and (before := _BEFORE_COMMENT.match(line)):
                line = before[0].strip()
            yield self._row(line) if in_data else self._declaration(line)
            in_data = in_data or line.lower() == "@data"

    def _declaration(self, line: str) -> str:
        if not (found := _ATTRIBUTE.fullmatch(line)):
            return "@relation table" if line.lower().startswith("@relation") else line
        kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", found[2])
        if kind.lower().startswith("date"):
            kind = "string"
            self.dates.add(self._attributes)
        self._attributes += 1
        return f"@attribute {found[1]} {kind}"

    def _row(self, line: str) -> str:
        if not _NEEDS_CARE.search(line):
            return line.rstrip(",")
        line, weights = _WEIGHT.subn("", line)
        self.weighted |= bool(weights)
        # Weka reads `1,,3` as two values. Where three are needed, the second is missing.
        values = _VALUE.findall(line)
        return ",".join(values) if len(values) == self._attributes and line[0] != "{" else line
