"""What each field of `AnchorSettings` may be. Unless listed here, that follows from its type."""

from collections.abc import Sequence
from dataclasses import Field, fields
from typing import Any, get_args

import numpy as np

from reform.anchor.rule import FEATURES, INPUTS
from reform.anchor.settings import AnchorSettings
from reform.parameters import (
    BOOLEAN,
    NOT_NEGATIVE,
    NUMBER,
    POSITIVE,
    SHARE,
    Rule,
    check_parameters,
    whole_number,
)

_BY_TYPE: dict[Any, Rule] = {bool: BOOLEAN, int: whole_number(0), float: NOT_NEGATIVE}
# Counts that leave nothing to work with at 0, and numbers that divide or have their log taken.
_COUNTS = """most_prior_rounds most_tree_values full_effort_up_to most_rows synthetic_rows
most_traits most_compared distilled_trees most_distilled_rows most_distilled_columns
rows_for_a_neighbour most_features most_binned many_classes fourier_frequencies most_boost_rounds
most_split_rows most_held_out"""
_SCALES = """least_factor certain_factor move_odds strange_move even_tolerance noise_labels
least_noise group_temperature residual_penalty guess_penalty boost_rounds"""
_SHARES = "noise_quantile pseudo_label_reach label_reach shrinkage"
_CHANCE = Rule("a number above 0 and below 1", lambda x: NUMBER.holds(x) and 0 < x < 1)
_STAGES = Rule(
    f"a list of names among {', '.join([*INPUTS, *FEATURES])}",
    lambda names: isinstance(names, list | tuple) and all(x in [*INPUTS, *FEATURES] for x in names),
)
_BY_NAME = {
    **dict.fromkeys(_COUNTS.split(), whole_number(1)),
    **dict.fromkeys(_SCALES.split(), POSITIVE),
    **dict.fromkeys(_SHARES.split(), SHARE),
    "folds": whole_number(2),
    "label_noise": _CHANCE,
    "least_evidence": NUMBER,
}


def check_settings(settings: AnchorSettings) -> None:
    check_parameters("AnchorSettings", _RULES, vars(settings))


def _rule(field: Field[Any]) -> Rule:
    if field.name == "without":
        return _STAGES
    parts = get_args(field.type)
    each = _BY_NAME.get(field.name) or _BY_TYPE[parts[0] if parts else field.type]
    if not parts:
        return each
    count = (
        0
        if field.name in ("population_moves", "sharpnesses")
        else len(getattr(AnchorSettings, field.name))
    )
    return Rule(
        f"{count or 'one or more'} values, each {each.wording}",
        lambda values: (
            isinstance(values, Sequence | np.ndarray)
            and len(values) == (count or max(len(values), 1))
            and all(map(each.holds, values))
        ),
    )


_RULES = {field.name: _rule(field) for field in fields(AnchorSettings)}
