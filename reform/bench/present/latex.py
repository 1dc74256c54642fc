"""A sheet as a LaTeX tabular. Names are escaped, so they stay text."""

import re
import unicodedata
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from reform.bench.present.formats import MOST_ACROSS
from reform.bench.present.provenance import origin
from reform.bench.present.sheets import Entry, Sheet
from reform.bench.specs import SUMMARY, WEIGHTS, Run

_MARKS = {mark: f"\\{mark}" for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "–": "--",
    "×": r"$\times$",
    "†": r"$^\dagger$",
}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho sigma"
_GREEK += " sigma tau upsilon phi chi psi omega"
_MARKS |= {chr(0x3B1 + i): f"$\\{name}$" for i, name in enumerate(_GREEK.split()) if name != "o"}
_SHORT = {
    WEIGHTS: "weights",
    SUMMARY: "summary",
    "former rows": "old rows",
    "labels only": "labels",
    "unlabelled": "unlab.",
}
_ON_ONE_LINE, _MAX_UPRIGHT_TITLES = 6, 8
# The most that fits an article's page at a readable size.
_MOST_COLUMNS, _MOST_TURNED_COLUMNS, _MOST_ROWS = 16, 22, 56
# A name with a note under it. Either way, the name is level with its row's means.
_BESIDE_ONE_LINE = r"\vtop{{\hbox{{{}}}\hbox{{\strut{}}}}}"
_BESIDE_TWO_LINES = r"\shortstack[l]{{{}\\{}}}"
_NUMBERS = re.compile(r"[-+\d.,/ ]+( to [-+\d.]+)?")
_SMALL, _NARROW = r"\small", r"\scriptsize\setlength{\tabcolsep}{2pt}"
_NARROWEST = r"\scriptsize\setlength{\tabcolsep}{1.5pt}\renewcommand{\bfdefault}{b}"
# With graphicx, a tabular shrinks to the line's width. Without it, the file still compiles.
_PREAMBLE = r"\providecommand{\resizebox}[3]{#3}\providecommand{\rotatebox}[2]{#2}%"
_FITTED = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


@dataclass(frozen=True)
class Latex:
    """Writes a run's sheets. `caption` goes into a comment, and `legend` under each tabular."""

    run: Run
    caption: str
    legend: list[str]

    def by_method(self, sheet: Sheet) -> str:
        """A row for each method, without the deviations."""
        titles = [_heading(title, wrap=True) for title in sheet.header]
        rows = [["", *(map(_turned, titles) if len(titles) > _MAX_UPRIGHT_TITLES else titles)]]
        for title, entries in self._rows(sheet):
            rows.append([escape(title), *(", ".join(_cell(entry)) for entry in entries)])
        size = _NARROW if len(rows[0]) > 6 else _SMALL
        return self._file(sheet, [self._tabular(rows, {0, len(sheet.rows)}, size)])

    def like_the_paper(self, sheet: Sheet) -> str:
        """A few methods are columns, with deviations. Many take the layout that fits the page."""
        if len(sheet.rows) > MOST_ACROSS:
            layout = self.by_dataset if len(sheet.header) > _MOST_COLUMNS else self.by_method
            return layout(sheet)
        # Beside the paper's six, more methods fit a page's width on two lines each.
        two_lines = len(sheet.rows) > _ON_ONE_LINE
        join = _lines if two_lines else "".join
        stacked = (_BESIDE_TWO_LINES if two_lines else _BESIDE_ONE_LINE).format
        titles = list(map(_heading, sheet.header))
        # One more column would not fit, so a base rate goes under its dataset's name.
        for name, entries in sheet.extra:
            for place, entry in enumerate(entries):
                if entry.text:
                    under = rf"{{\tiny {escape(name)} {_short(entry.text)}}}"
                    titles[place] = stacked(titles[place], under)
        columns = [["", *titles]]
        for title, entries in self._rows(replace(sheet, extra=[])):
            parts = list(map(escape, re.split(r"(?<=[- _])", title, maxsplit=1)))
            cells = [join([_lines(_cell(entry)), *_deviation(entry)]) for entry in entries]
            columns.append([join(parts), *cells])
        rows = list(map(list, zip(*columns, strict=True)))
        return self._file(sheet, [self._tabular(rows, _section_ends(sheet), _NARROW)])

    def by_dataset(self, sheet: Sheet) -> str:
        """A row for each of the sheet's columns. More than a page goes into more tabulars."""
        columns = [
            [_turned(escape(title)), *map(_slim_cell, entries)]
            for title, entries in self._rows(sheet)
        ]
        titles, ends = ["", *map(_heading, sheet.header)], _section_ends(sheet)
        tabulars = []
        for across in _even_parts(len(columns), _MOST_TURNED_COLUMNS):
            for down in _even_parts(len(sheet.header), _MOST_ROWS):
                places = [0, *(place + 1 for place in down)]
                rows = [[titles[i], *(columns[j][i] for j in across)] for i in places]
                rules = {row for row, place in enumerate(places) if place in ends}
                tabulars.append(self._tabular(rows, rules, _NARROWEST))
        return self._file(sheet, tabulars)

    def _rows(self, sheet: Sheet) -> list[tuple[str, list[Entry]]]:
        return [
            *((self.run.about[name].title, row) for name, row in sheet.rows.items()),
            *sheet.extra,
        ]

    def _file(self, sheet: Sheet, tabulars: list[str]) -> str:
        needs = (
            r"Needs \usepackage{booktabs}, and \usepackage{graphicx} to turn and fit a wide table."
        )
        comments = [f"{sheet.title}. {self.caption}", origin(self.run), needs]
        head = "".join(f"% {' '.join(line.split())}\n" for line in comments)
        return head + "\\par\\bigskip\\noindent\n".join(tabulars)

    def _tabular(self, rows: list[list[str]], rules: set[int], size: str) -> str:
        """Write a tabular, with a horizontal rule after each row whose index is in `rules`."""
        width = len(rows[0])
        lines = [f"{{{size}{_PREAMBLE}", r"\noindent" + _FITTED]
        lines += [rf"\begin{{tabular}}{{@{{}}l{'c' * (width - 1)}@{{}}}}", r"\toprule"]
        for place, row in enumerate(rows):
            lines += [" & ".join(row) + r" \\", *[r"\midrule"] * (place in rules - {len(rows) - 1})]
        lines.append(r"\bottomrule")
        for text in self.legend:
            lines.append(rf"\multicolumn{{{width}}}{{@{{}}l}}{{\scriptsize {escape(text)}}} \\")
        return "\n".join([*lines, r"\end{tabular}}}%", ""])


def escape(text: str) -> str:
    """A letter that pdfLaTeX has no default glyph for is written as its code point."""

    def safe(letter: str) -> str:
        parts = unicodedata.normalize("NFD", letter)
        latin = parts[0].isascii() and ord(letter) < 0x180 and "\u0328" not in parts
        return letter if latin or letter in "ßøØæÆłŁ" else f"U+{ord(letter):04X}"

    return "".join(
        _MARKS.get(letter) or safe(letter) for letter in unicodedata.normalize("NFC", text)
    )


def _section_ends(sheet: Sheet) -> set[int]:
    return {0, *accumulate(map(len, sheet.sections))}


def _even_parts(count: int, most: int) -> list[list[int]]:
    return [part.tolist() for part in np.array_split(np.arange(count), -(-count // most))]


def _heading(title: str, wrap: bool = False) -> str:
    title = title.replace("W / T / L,", "W/T/L").removesuffix(" vs.")
    return _lines(list(map(escape, title.split(" ", wrap and len(title) > 12))))


def _lines(parts: list[str]) -> str:
    text = r"\\".join(parts)
    return rf"\shortstack{{{text}}}" if len(parts) > 1 else text


def _turned(text: str) -> str:
    return rf"\rotatebox{{90}}{{{text}}}"


def _cell(entry: Entry) -> list[str]:
    """Its number, or each of the things that its text lists."""
    if not _NUMBERS.fullmatch(entry.text):
        return [escape(_SHORT.get(part, part)) for part in entry.text.split(", ")]
    text = _short(entry.text).replace(" / ", "/").replace("-", "$-$")
    return [rf"\textbf{{{text}}}" if entry.best else text]


def _slim_cell(entry: Entry) -> str:
    """No wider than a score."""
    text = "fail" if entry.failed else ", ".join(_cell(entry))
    return text if entry.value is not None or len(text) <= len("0.000") else _turned(text)


def _deviation(entry: Entry) -> list[str]:
    return [rf"{{\tiny$\pm${_short(entry.spread)}}}"] if entry.spread else []


def _short(number: str) -> str:
    """As in the paper, a score has no leading zero."""
    return re.sub(r"\b0(?=\.\d{3})", "", number)
