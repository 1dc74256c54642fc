"""Select the adapter for a fitted model or for a booster's file."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from reform.former.adapters import catboost, lightgbm, sklearn, statsmodels, xgboost
from reform.former.adapters.base import (
    ModelDescription,
    create_refusal,
    get_base_names,
    get_classes,
)
from reform.former.adapters.imported import ImportedModel
from reform.former.adapters.pipelines import prepend_steps
from reform.former.adapters.verification import verify_import

# scikit-learn is last, since the other libraries' wrappers inherit from its classes.
_ADAPTERS = {
    "lightgbm": lightgbm,
    "xgboost": xgboost,
    "catboost": catboost,
    "statsmodels": statsmodels,
    "sklearn": sklearn,
}
# The start of each readable file format. `{L` starts binary JSON.
_FILE_FORMATS = {
    "LightGBM": (re.compile(rb"tree\s+version="), lightgbm.import_text),
    "XGBoost": (re.compile(rb"\{(?!L)"), xgboost.import_text),
}
_OTHER_FORMATS = re.compile(rb"(?P<pickle>\x80[\x02-\x05])|\{L")
_OTHER_SUFFIXES = {
    ".pkl",
    ".pickle",
    ".joblib",
    ".ubj",
    ".bst",
    ".model",
    ".cbm",
    ".onnx",
    ".skops",
}
_SAVING = "Save a booster with `save_model`: as text from LightGBM, or as .json from XGBoost."


def describe_model(model: Any, X: Any) -> ModelDescription:
    """X is the rows that the model will be given. It decides which columns have which role."""
    first, *others = sklearn.get_steps(model)
    adapter = None if others else _find_adapter(first)
    if adapter in (None, sklearn):
        return sklearn.describe_model(model, X)
    return adapter.describe_model(first, X)


def import_model(model: Any) -> ImportedModel:
    """Convert a fitted model or pipeline, and verify the result against the model itself."""
    if not hasattr(model, "predict"):
        raise TypeError(f"Expected a fitted model, got {type(model).__name__}.")
    *steps, last = sklearn.get_steps(model)
    if not hasattr(adapter := _find_adapter(last), "import_model"):
        cause = "only the models of LightGBM, XGBoost and scikit-learn can"
        raise create_refusal(f"A {type(last).__name__}", cause)
    imported = adapter.import_model(last)
    if classes := get_classes(last):
        imported = replace(imported, kind="classes", classes=classes)
    elif "RegressorMixin" in get_base_names(last, "sklearn"):
        imported = replace(imported, kind="number")
    return prepend_steps(verify_import(imported, last, adapter.describe_model(last, None)), steps)


def import_file(path: Path) -> ImportedModel:
    start = _read_start(path)
    for library, (signature, import_text) in _FILE_FORMATS.items():
        if not signature.match(start):
            continue
        try:
            return import_text(path.read_text("utf-8-sig"), from_file=True)
        except (LookupError, TypeError, AttributeError, UnicodeError) as error:
            message = f"{path} is damaged, or is not a model of {library}. {_SAVING}"
            raise ValueError(message) from error
        except ValueError as error:
            raise ValueError(f"Cannot use {path} as a model of {library}. {error}") from error
    if (match := _OTHER_FORMATS.match(start)) and match["pickle"]:
        raise ValueError(f"{path} is a pickle, which is never opened: it can run code. {_SAVING}")
    problem = "not in a model format that reform reads" if start else "empty"
    raise ValueError(f"{path} is {problem}. {_SAVING}")


def is_booster_file(path: Path) -> bool:
    """Whether it is meant as a fitted model, readable or not, and not as a table."""
    if not path.is_file():
        return False
    start, signatures = _read_start(path), [_OTHER_FORMATS, *(s for s, _ in _FILE_FORMATS.values())]
    return path.suffix.lower() in _OTHER_SUFFIXES or any(s.match(start) for s in signatures)


def _find_adapter(model: Any) -> Any:
    return next((module for name, module in _ADAPTERS.items() if get_base_names(model, name)), None)


def _read_start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256).removeprefix(b"\xef\xbb\xbf").lstrip()
