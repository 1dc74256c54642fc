"""Format version 1. Users hold such files, so this never changes."""

from reform.storage.schema import Optional, floats, integers

PREPARATION = {
    "style": str,
    "columns": {
        "numeric": [str],
        "categories": dict,  # Each text column's list of categories.
        "ignored": dict,  # Why each other column was left out.
    },
    "means": floats("z-scorings", "encoded"),
    "scales": floats("z-scorings", "encoded"),
}
CLASS_MODEL = {
    "means": floats("groups", "shareable"),
    "covariance": floats("shareable", "shareable"),
    "classes": integers("groups"),
    "sizes": integers("groups"),
    "shape_effects": floats("classes", "shapes", "shareable"),
    "shape_noise": floats("shapes", "shareable"),
    "separation": floats("shareable"),
}
FORMER = {
    "classes": list,
    "counts": integers("classes"),
    "preparation": PREPARATION,
    "weights": floats("encoded", "classes"),
    "intercept": floats("classes"),
    "penalty": float,
    "shareable": integers("shareable"),
    "transportable": integers("transportable"),
    "correlation": floats("transportable", "shareable"),
    "class_model": CLASS_MODEL,
}
MIXTURE = {
    "columns": integers("shared"),
    "weights": floats("shared", "groups"),
    "offsets": floats("groups"),
    "classes": integers("groups"),
}
BORROWING = {
    "own": [str],
    "lost": [str],
    "lenders": integers("own", "lenders"),
    "shares": floats("own", "lenders"),
}
ADAPTED = {
    "method": str,
    "classes": list,
    "names": [str],
    "preparation": PREPARATION,
    "weights": floats("encoded", "classes"),
    "intercept": floats("classes"),
    "mixture": Optional(MIXTURE),
    "mixture_weight": float,
    "borrowing": Optional(BORROWING),
}
KINDS = {"former": FORMER, "adapted": ADAPTED}
