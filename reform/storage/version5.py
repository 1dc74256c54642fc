"""Format version 5. It differs from version 4 only in the record of a user's own model."""

from reform.storage import predictor, version4
from reform.storage.schema import OneOf, Optional

# A category is None if no prediction depends on it. Trees treat the number `missing` as NaN.
FEATURE = predictor.FEATURE | {"categories": Optional([Optional(str)]), "missing": Optional(float)}
CATEGORY_LISTS = {
    "lists": [[str]],
    "columns": [str],
    "code_counts": [int],
    "is_categorical": [bool],
}
PREDICTOR = predictor.PREDICTOR | {
    "features": [FEATURE],
    "may_omit_zeros": bool,
    "category_lists": Optional(CATEGORY_LISTS),
}
SOURCE = OneOf(version4.SOURCE.kinds | {"predictor": {"predictor": PREDICTOR}})
KINDS = {
    "former": version4.FORMER,
    "bare_former": predictor.BARE_FORMER | {"predictor": PREDICTOR},
    "adapted": version4.ADAPTED | {"sources": [SOURCE]},
}
