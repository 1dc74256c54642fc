"""Format version 2. Users hold such files, so this never changes."""

from reform.storage import version1
from reform.storage.schema import OneOf, Optional, floats, integers

BINS = {
    "columns": version1.PREPARATION["columns"],
    "edges": floats("binned numbers", "edges"),
    "gap_codes": integers("binned"),
}
TREES = {
    "roots": integers("trees"),
    "features": integers("nodes"),
    "thresholds": integers("nodes"),
    "children": integers("nodes", "sides"),
    "values": floats("leaves", "tree outputs"),
}
PROFILES = {
    "bins": BINS,
    "sizes": integers("profiles"),
    "goals": floats("profiles", "outputs"),
    "centres": floats("profiles", "binned"),
    "spreads": floats("profiles", "binned"),
    "gaps": floats("profiles", "binned"),
    "correlation": floats("binned", "binned"),
    "importance": floats("binned"),
    "bin_shares": floats("binned numbers", "edges"),
}
NUMBER = {"centre": float, "spread": float}
FORMER = version1.FORMER | {
    # With a number as the target, `classes` is empty, and their axis runs over bands of it.
    "number": Optional(NUMBER),
    "weights": floats("encoded", "outputs"),
    "intercept": floats("outputs"),
    # Missing only just after a migration from version 1.
    "profiles": Optional(PROFILES),
    # A forest, then boosted trees.
    "trees": Optional([TREES]),
}
# `bins` is a place in the model's list of bins. `sources`, `source` and `reads` are earlier places
# in its list of sources, whose last one is the whole model.
SOURCE = OneOf(
    {
        "blend": {"sources": [int], "weights": floats("parts"), "intercept": floats("outputs")},
        "lift": {"source": int, "level": floats("known"), "places": integers("known")},
        "linear": {"weights": floats("encoded", "outputs"), "unit": bool},
        "gaussians": {"mixture": version1.MIXTURE},
        "ranks": {"bins": int, "centres": floats("binned"), "weights": floats("binned", "outputs")},
        "waves": {
            "columns": integers("read"),
            "frequencies": floats("read", "frequencies"),
            "weights": floats("waves", "outputs"),
        },
        "trees": {
            "bins": int,
            "trees": TREES,
            "averaged": bool,
            "reads": Optional(int),
            "guesses": Optional(floats("known codes", "lost codes")),
        },
    }
)
ADAPTED = {
    "method": str,
    "classes": list,
    "number": Optional(NUMBER),
    # For a number: the errors that 1% to 99% of the predictions stay within.
    "margins": Optional(floats("coverages")),
    "names": [str],
    "recodings": [{"column": str, "into": str, "values": dict, "numeric": bool}],
    "preparation": version1.PREPARATION,
    "bins": [BINS],
    "sources": [SOURCE],
    "borrowing": Optional(version1.BORROWING),
}
KINDS = {"former": FORMER, "adapted": ADAPTED}
