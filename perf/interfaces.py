"""The Python API and the commands, from small inputs to large ones."""

import sys
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from lightgbm import Booster, LGBMClassifier, LGBMRegressor
from pyarrow import csv

from perf import measure
from perf.inputs import Size, tasks
from reform import (
    AdaptedModel,
    Anchor,
    AnchorRegressor,
    Array,
    FormerModel,
    ReformA,
    ReformB,
    match_columns,
)

USUAL = Size("usual", 4000, 55, classes=3, labels=100)
SIZES = [
    replace(USUAL, name="small", rows=400, columns=11, labels=20),
    USUAL,
    replace(USUAL, name="10× rows", rows=40_000),
    replace(USUAL, name="10× columns", columns=550),
    replace(USUAL, name="10× classes", classes=30),
    replace(USUAL, name="10× labels", labels=1000),
    replace(USUAL, name="10× former models", formers=10),
    replace(USUAL, name="a number", number=True),
]
LARGE_FILE = Size("large", 100_000, 200, classes=3, labels=300)
FEATURE_SIZES = [
    *(size for size in SIZES if size.formers == 1),
    replace(USUAL, name="20 categories", categories=20),
    replace(USUAL, name="200 categories", categories=200),
]
COMMANDS = {
    "export": "export old.csv --target y -o old.reform",
    "adapt": "adapt {formers} new.csv --target y -o new.reform",
    "predict": "predict new.reform new.csv -o out.csv",
}
FEATURE_COMMANDS = {
    "choose": "choose booster.txt new.csv --target y -n 50 -o out.csv",
    "adapt": "adapt booster.txt new.csv --target y -o new.reform",
    "predict --explain": "predict new.reform new.csv --explain -o out.csv",
    "check": "check new.reform new.csv",
}


def python() -> None:
    calls = (
        "from_data` and `save",
        "match_columns",
        "fit",
        "predict",
        "save` and `load",
        "ReformA",
        "ReformB",
    )
    measure.table("Input", *(f"`{call}`" for call in calls))
    for size in SIZES:
        with TemporaryDirectory() as folder:
            times = _python_times(size, Path(folder, "model"))
        measure.row(size, *map(measure.seconds, times), *["n/a"] * (len(calls) - len(times)))


def _python_times(size: Size, path: Path) -> list[float]:
    old, old_y, new, y = _frames(size)
    parts = [slice(first, None, size.formers) for first in range(size.formers)]

    def exported() -> list[FormerModel]:
        formers = [FormerModel.from_data(old[part], old_y[part]) for part in parts]
        for former in formers:
            former.save(path)
        return formers

    formers, export = measure.timed(exported)
    model = (AnchorRegressor if size.number else Anchor)(formers)

    def save_and_load() -> None:
        model.save(path)
        AdaptedModel.load(path)

    calls = [partial(match_columns, formers[0], new), partial(model.fit, new, y)]
    calls += [partial(model.predict, new), partial(save_and_load)]
    if not size.number and size.formers == 1:
        calls += [partial(method(formers[0]).fit, new, y) for method in (ReformA, ReformB)]
    return [export, *(measure.timed(call)[1] for call in calls)]


def commands() -> None:
    _command_table(COMMANDS, [*SIZES, LARGE_FILE])


def features(scale: float) -> None:
    """From a booster to a checked model: first in Python, and then with the commands."""
    sizes = [replace(size, rows=measure.scaled(size.rows, scale)) for size in FEATURE_SIZES]
    calls = "from_estimator", "fit", "choose", "evaluate", "explain", "check"
    _feature_times(sizes[0])  # This imports and compiles.
    measure.table("Input", *(f"`{call}`" for call in calls))
    for size in sizes:
        measure.row(size, *map(measure.seconds, _feature_times(size)))
    _command_table(FEATURE_COMMANDS, sizes, with_booster=True)


def _feature_times(size: Size) -> list[float]:
    old, old_y, new, y = _frames(size)
    booster = _booster(size, old, old_y)
    # Copying a former model finishes the work that it would otherwise leave to the first fit.
    former, reading = measure.timed(lambda: deepcopy(FormerModel.from_estimator(booster)))
    model = (AnchorRegressor if size.number else Anchor)(former)
    calls = [partial(model.fit, new, y), partial(model.choose, new, 50), model.evaluate]
    calls += [partial(model.explain, new), partial(model.check, new)]
    # One call each, since a repeat would find some of its work cached.
    return [reading, *(measure.timed(call, most_calls=1)[1] for call in calls)]


def _booster(size: Size, X: pd.DataFrame, y: Array) -> Booster:
    model = (LGBMRegressor if size.number else LGBMClassifier)(n_jobs=1, verbose=-1)
    return model.fit(X, y).booster_


def _command_table(lines: dict[str, str], sizes: list[Size], with_booster: bool = False) -> None:
    measure.table("CSV files", *(f"`{name}`" for name in lines))
    for size in sizes:
        costs = command_costs(lines, size, with_booster)
        measure.row(size, *(f"{measure.seconds(time)}, {peak:,.0f} MB" for time, peak in costs))


def command_costs(
    lines: dict[str, str],
    size: Size,
    with_booster: bool = False,
    environment: dict[str, str] | None = None,
) -> list[tuple[float, float]]:
    """The seconds and peak megabytes of each command, run in turn on tables of this size."""
    program = str(Path(sys.executable).with_name("reform"))
    words = [line.format(formers="old.reform " * size.formers).split() for line in lines.values()]
    with TemporaryDirectory() as folder:
        write_tables(size, Path(folder))
        if with_booster:
            _booster(size, *_frames(size)[:2]).save_model(Path(folder, "booster.txt"))
        return [measure.run([program, *line], Path(folder), environment) for line in words]


def write_tables(size: Size, folder: Path) -> None:
    """old.csv and new.csv, with the target `y`."""
    old, old_y, new, y = _frames(size)
    csv.write_csv(pa.table(old.assign(y=old_y)[:: size.formers]), folder / "old.csv")
    csv.write_csv(pa.table(new.assign(y=y)), folder / "new.csv")


def _frames(size: Size) -> tuple[pd.DataFrame, Array, pd.DataFrame, Array]:
    pair = tasks(size)
    old = pd.DataFrame(pair.old.round(4), columns=pair.old_names)
    new = pd.DataFrame(pair.new.round(4), columns=pair.new_names)
    old_y, y = pair.old_y, np.where(np.arange(size.rows) < size.labels, pair.new_y, np.nan)
    if size.number:
        old_y, y = old_y + pair.old[:, -1], y + pair.new[:, pair.shared - 1]
    if size.categories:
        for name in new.columns[-3:]:
            new[name] = "level " + pd.qcut(new[name], size.categories, labels=False).astype("str")
    return old, old_y, new, y
