"""What each public parameter may be, and the check of that at the door."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from reprlib import repr as short_repr
from typing import Any

import numpy as np


class InvalidParameterError(ValueError, TypeError):
    """It is both, as scikit-learn's is, since a wrong value and a wrong type are one mistake."""


@dataclass(frozen=True)
class Rule:
    """A test of a value, and the words that complete "must be ..."."""

    wording: str
    holds: Callable[[Any], Any]

    @property
    def or_none(self) -> Rule:
        return Rule(f"{self.wording}, or None", lambda value: value is None or self.holds(value))


def check_parameters(owner: str, rules: Mapping[str, Rule], values: Mapping[str, Any]) -> None:
    """Raise for the first of the `values` that breaks the rule of its name."""
    for name, value in values.items():
        if name in rules and not rules[name].holds(value):
            raise InvalidParameterError(
                f"The {name!r} parameter of {owner} must be {rules[name].wording}. "
                f"Got {short_repr(value)} instead."
            )


def whole_number(least: int) -> Rule:
    return Rule(f"a whole number, {least} or more", lambda x: _is_a(Integral, x) and x >= least)


def _is_a(kind: type, value: Any) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _is_list(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes)


def _dict_of(wording: str, holds: Callable[[Any], bool]) -> Rule:
    return Rule(wording, lambda x: isinstance(x, Mapping) and all(map(holds, x.values()))).or_none


NUMBER = Rule("a finite number", lambda x: _is_a(Real, x) and math.isfinite(x))
NOT_NEGATIVE = Rule("a finite number, 0 or more", lambda x: NUMBER.holds(x) and x >= 0)
POSITIVE = Rule("a finite number above 0", lambda x: NUMBER.holds(x) and x > 0)
SHARE = Rule("a number from 0 to 1", lambda x: NUMBER.holds(x) and 0 <= x <= 1)
BOOLEAN = Rule("True or False", lambda x: isinstance(x, bool | np.bool_))

# These mean the same wherever they are taken.
COMMON = {
    "feature_names": Rule("a list of column names", _is_list).or_none,
    "shared": Rule("a list of column names", _is_list).or_none,
    "classes": Rule("a list of names, or a dict from codes to names", _is_list).or_none,
    "kind": Rule("'classes' or 'number'", lambda x: x in ("classes", "number")).or_none,
    "rename": _dict_of("a dict from former names to current ones", np.isscalar),
    "recode": _dict_of(
        "a dict that gives columns a dict from former values to current ones",
        lambda values: isinstance(values, Mapping),
    ),
    "roles": _dict_of("a dict from column names to roles", lambda role: isinstance(role, str)),
    "embeddings": Rule(
        "a data frame or a dict, with a vector for each column",
        lambda x: isinstance(x, Mapping) or hasattr(x, "columns"),
    ).or_none,
    "cost": Rule(
        "a data frame or a matrix", lambda x: _is_list(x) and not isinstance(x, Mapping)
    ).or_none,
    "n_jobs": Rule("a whole number other than 0", lambda x: _is_a(Integral, x) and x).or_none,
}
