import inspect
from dataclasses import fields

import numpy as np
import pytest

from reform import (
    Anchor,
    AnchorRegressor,
    AnchorSettings,
    CurrentTask,
    FormerModel,
    ReformA,
    ReformB,
    ReformMLP,
    match_columns,
    semantic_map,
)


@pytest.mark.parametrize("method", [Anchor, AnchorRegressor, ReformA, ReformB, ReformMLP])
def test_every_parameter_is_checked_at_both_doors(method, tables):
    task = CurrentTask(tables.new)
    for name in set(inspect.signature(method).parameters) - {"former", "network"}:
        for value in ("many", 0 if name == "n_jobs" else -1, np.nan):
            model, message = method(**{name: value}), f"'{name}' parameter of {method.__name__}"
            with pytest.raises(ValueError, match=message):
                model.fit(tables.new, tables.few)
            with pytest.raises(TypeError, match=message):
                model.fit_task(task, range(6), tables.few[:6])


def test_every_setting_is_checked(tables):
    wrong = [(field.name, value) for field in fields(AnchorSettings) for value in ("1", np.nan)]
    wrong += [
        ("folds", 1),
        ("most_rows", 0),
        ("fourier_frequencies", 2.5),
        ("boost_depth", (1,)),
        ("without", ["tree"]),
    ]
    for name, value in wrong:
        with pytest.raises(ValueError, match=f"'{name}' parameter of AnchorSettings"):
            Anchor(settings=AnchorSettings(**{name: value})).fit(tables.new, tables.few)


def test_the_functions_check_their_parameters_too(tables, former):
    for name, call in {
        "shared": lambda: FormerModel.from_data(tables.old, tables.old_y, shared="c10"),
        "kind": lambda: FormerModel.from_estimator(None, tables.old, kind="regression"),
        "roles": lambda: CurrentTask(tables.new, roles=["c10"]),
        "recode": lambda: match_columns(former, tables.new, recode={"c10": 2}),
        "feature_names": lambda: Anchor().fit(tables.new, tables.few, feature_names=14),
        "smoothing": lambda: semantic_map(np.eye(3), -1),
    }.items():
        with pytest.raises(ValueError, match=f"'{name}' parameter"):
            call()
