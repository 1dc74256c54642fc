"""Format version 4."""

from reform.storage import version1, version2, version3
from reform.storage.predictor import BARE_FORMER, PREDICTOR
from reform.storage.schema import OneOf, Optional, floats, integers

# `formats` has every dense numeric column, with "" for whole numbers. `many` lists all the known
# categories of each column in which some have no indicator.
PREPARATION = version3.PREPARATION | {"many": dict}
EFFECTS = {
    "column": str,
    "categories": [str],
    "values": floats("categories", "effect outputs"),
    "merit": {"saved": float, "skill": float},
}
BASIS = {
    "columns": integers("read"),
    "reads": int,
    "frequencies": floats("plain terms", "frequencies"),
    "weights": floats("terms", "outputs"),
}
SOURCE = OneOf(
    version2.SOURCE.kinds
    | {"effects": {"effects": EFFECTS}, "basis": BASIS, "predictor": {"predictor": PREDICTOR}}
)
# Numeric columns come first, then one text column for each of `rare`. A column has `sizes` of the
# `counts`. A numeric one has as many `values`, and one fewer of the `edges`.
DISTRIBUTIONS = {
    "columns": [str],
    "sizes": integers("described"),
    "rows": integers("described"),
    "gaps": integers("described"),
    "counts": integers("counts"),
    "edges": floats("histogram edges"),
    "values": floats("histogram bins"),
    "limits": floats("described numbers", "ends"),
    "outside": integers("described numbers", "ends"),
    "rare": integers("described text"),
}
NUMBER = version2.NUMBER | {"non_negative": bool}
CLASS_MODEL = {name: part for name, part in version1.CLASS_MODEL.items() if name != "shape_effects"}
ENSEMBLE = {
    "boosted": version2.TREES,
    "linear": {
        "centres": floats("binned"),
        "weights": floats("binned", "outputs"),
        "intercept": floats("outputs"),
    },
    # Only after a migration.
    "forest": Optional(version2.TREES),
    # The weights of those three.
    "mix": floats("models"),
    "merit": version3.ENSEMBLE["merit"],
}
FORMER = version3.FORMER | {
    "class_model": CLASS_MODEL,
    "trees": Optional(ENSEMBLE),
    "number": Optional(NUMBER),
    "preparation": PREPARATION,
    "effects": [EFFECTS],
    # Each original column's share of rows that had a value. Missing after a migration.
    "presence": Optional(floats("original columns")),
}
ADAPTED = version3.ADAPTED | {
    "preparation": PREPARATION,
    "sources": [SOURCE],
    "number": Optional(NUMBER),
    # How the margins grow with the prediction.
    "widening": {"centre": float, "spread": float, "slope": float},
    # Of the table that the model was adapted to. Missing after a migration.
    "distributions": Optional(DISTRIBUTIONS),
}
KINDS = {"former": FORMER, "bare_former": BARE_FORMER, "adapted": ADAPTED}
