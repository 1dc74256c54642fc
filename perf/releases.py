"""Time this checkout beside an earlier commit, each in processes of its own.

Run as a module, it prints the times of whichever `reform` is first on the path. So it calls only
public names that release 0.3.1 has too.
"""

import json
import os
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from perf import measure, rivals
from perf.inputs import Size, tasks
from reform import FormerModel, ReformA, ReformB, emit, semantic_map, squared_distances

ROOT = Path(__file__).resolve().parent.parent


@contextmanager
def checkout(commit: str | None, *paths: str) -> Iterator[Path]:
    """A temporary copy of a commit or, for None, of the tracked files as they are now."""
    if commit is None:
        changes = subprocess.check_output(["git", "stash", "create"], cwd=ROOT, text=True)
        commit = changes.strip() or "HEAD"
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit, *paths], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield Path(folder)


def importing_from(*folders: Path) -> dict[str, str]:
    """An environment in which these folders come before the installed package."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    # Without cached bytecode, every command would first compile the package.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return environment


def library_times(package_folder: Path, scale: float) -> dict[str, float]:
    words = [sys.executable, "-P", "-m", "perf.releases", str(scale)]
    return json.loads(subprocess.check_output(words, env=importing_from(package_folder, ROOT)))


def make_test_time(commit: str | None) -> float:
    """Seconds for `make test` in a fresh copy, with the packages that are installed here."""
    with checkout(commit) as folder:
        words = ["make", "test", f"VENV={sys.prefix}", f"--assume-old={sys.prefix}/.dev"]
        return measure.run(words, folder, importing_from(folder))[0]


def _library_calls(scale: float) -> dict[str, Callable[[], Any]]:
    size = Size("usual", measure.scaled(4000, scale), 550)
    pair = tasks(size)
    correlations = np.corrcoef(pair.new.T)[:, : pair.shared]
    gram, products = np.split(correlations, [pair.shared])
    codes = emit(gram, products)
    cost = squared_distances(codes, np.random.default_rng(0).permuted(codes, axis=1))

    def from_tables(method: Any) -> None:
        shared = pair.new_names[: pair.shared]
        former = FormerModel.from_data(
            pair.old, pair.old_y, feature_names=pair.old_names, shared=shared
        )
        model = method(former).fit(pair.new, pair.few_labels, feature_names=pair.new_names)
        model.predict(pair.new)

    mixed = rivals.tables(measure.scaled(5000, scale), 2)
    shape = f"{size.rows:,} × {size.columns}"
    return {
        f"EMIT, {size.columns} columns": partial(emit, gram, products),
        f"The exact transport plan, {len(cost)} columns": partial(semantic_map, cost),
        f"REFORM-A from two tables of {shape}": partial(from_tables, ReformA),
        f"REFORM-B from two tables of {shape}": partial(from_tables, ReformB),
        "Predicting one row": partial(rivals.by_anchor(mixed, 300).predict_proba, mixed.test[:1]),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    calls = _library_calls(float(sys.argv[1]))
    for call in calls.values():
        call()  # The first call imports and compiles.
    with threadpool_limits(1):
        print(json.dumps({name: measure.timed(call, 50)[1] for name, call in calls.items()}))
