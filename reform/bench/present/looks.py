"""How each method looks, in the figures and in the report. Those in focus stand out."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import cycle
from typing import Any

# Okabe and Ito's colours. Markers and line styles alone tell methods apart in greyscale.
_STRONG = [("#000000", "o"), ("#D55E00", "s"), ("#0072B2", "D"), ("#882255", "*")]
_QUIET = ["#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777"]
_MARKERS = "^v<>xPh+1dX234p8H|_"


@dataclass(frozen=True)
class Cast:
    """The methods of a figure. `legend` explains the marks in their titles."""

    titles: dict[str, str]
    focus: list[str]
    legend: list[str]

    def weight(self, method: str) -> str:
        return "bold" if method in self.focus else "normal"


def line_styles(
    methods: list[str], focus: list[str], dashed: Collection[str]
) -> dict[str, dict[str, Any]]:
    """Matplotlib's arguments for each method: solid in focus, and else `dashed` or dotted."""
    found: dict[str, dict[str, Any]] = {}
    # Anchor goes first, so that it has one colour in every figure that features it.
    featured = sorted(focus, key="anchor".__ne__)
    strong = dict(zip(featured, _STRONG, strict=False))
    for i, name in enumerate(method for method in methods if method not in strong):
        marker = _MARKERS[i] if i < len(_MARKERS) else f"${i - len(_MARKERS) + 1}$"
        found[name] = {"color": _QUIET[i % len(_QUIET)], "marker": marker, "linewidth": 0.9}
        found[name] |= {"linestyle": "--", "mfc": "white"} if name in dashed else {"linestyle": ":"}
    found |= {name: {"color": colour, "marker": mark} for name, (colour, mark) in strong.items()}
    for name in focus:
        found[name] |= {"linestyle": "-", "linewidth": 1.6, "zorder": 3}
    return {name: found[name] | {"markersize": 3.8, "mew": 0.7} for name in methods}


def page_marks(methods: list[str], focus: list[str]) -> dict[str, tuple[str, str]]:
    """A glyph and a colour for each. No two share a glyph until these run out."""
    glyphs = cycle("●■▲◆▼✚✖★○□△◇▽◐◑◧◨◀▶◁▷✱☆⬟⬢⊕⊗⊞⊠")
    styles = line_styles(methods, focus, ())
    return {name: (next(glyphs), styles[name]["color"]) for name in methods}
