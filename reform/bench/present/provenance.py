"""What a run's results came from: the commit, config, versions, data and each method's settings."""

import json
import platform
import subprocess
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from reform.atomic import write_text
from reform.bench import cache as stored
from reform.bench.fingerprints import versions
from reform.bench.present.results import given, records_of
from reform.bench.specs import PROVENANCE, Run


@cache
def commit() -> str | None:
    """Of the benchmark's folder, with `-dirty` if it has changes. None outside Git."""
    words = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(words, capture_output=True, text=True).stdout.strip() or None
    except OSError:
        return None


def origin(run: Run) -> str:
    """One line for a table."""
    version, code = metadata.version("reform-bench"), run.library
    place = f"commit {commit()}" if commit() else "no Git commit"
    return f"reform-bench {version}, library code {code}, {place}. {PROVENANCE} has the rest."


def record(run: Run) -> dict[str, Any]:
    """Of the experiments that have finished."""
    finished = run.finished()
    methods: dict[str, Any] = {}
    for experiment in finished:
        records = records_of(run, experiment)
        for name in run.lineups[experiment]:
            if not (cells := [cell for cell in records if cell["method"] == name]):
                continue
            spec, shipped = run.method(name, experiment), name in run.shipped
            about: dict[str, Any] = {"given": given(cells), "shipped": shipped, "chosen": False}
            # Shipped scores came from the package's own run, and not from the code here.
            about["code"], about["packages"] = (
                ("shipped", {}) if shipped else (spec.code, spec.packages)
            )
            empty: dict[str, Any] = {"settings": {}, "tuning": {}}
            method = methods.setdefault(name, vars(run.about[name]) | about | empty)
            method["chosen"] |= any(cell["chosen"] for cell in cells)
            method["settings"][experiment] = max(cell["settings"] for cell in cells)
            if tuning := run.tunings[experiment].get(name):
                method["tuning"][experiment] = vars(stored.load(Path(tuning)))
    datasets = {d.name: d.facts() for experiment in finished for d in run.datasets(experiment)}
    packages = {name: metadata.version(name) for name in ("reform-bench", "lightgbm")}
    return {
        "run": run.name,
        "suite": run.suite,
        "date": datetime.now(UTC).date().isoformat(),
        "commit": commit(),
        "library_code": run.library,
        "versions": {"Python": platform.python_version()} | packages | versions(),
        "config": run.settings,
        "data": {name: facts["digest"] for name, facts in datasets.items()},
        "methods": methods,
    }


def write(run: Run) -> None:
    write_text(run.folder / PROVENANCE, json.dumps(record(run), indent=1, default=str) + "\n")
