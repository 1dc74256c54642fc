"""Keep a run's folder consistent, and keep a narrowed run from overwriting a fuller one."""

import json
import shutil
from itertools import product
from pathlib import Path
from typing import Any

from reform.atomic import write_text
from reform.bench.specs import PROVENANCE, Run, to_json

_PLAN, _REPORT, _FULL = "plan.json", "report.html", ".full"
# All that the rules write from the scores. Which of these a run has depends on its plan.
_RESULTS = [
    *("trials/*.csv", "table1.*", "table1_*.tex", "labels.*", "labels_*", "verdict.*"),
    *("ablation*", "timings.*", "tuning.csv", "reproduction.*", "checks", _REPORT, PROVENANCE),
]
_FIGURES = ["figure[345].*", "labels.*", "reproduction.*", "critical_difference.pdf"]


def stored_plan(folder: Path) -> dict[str, Any] | None:
    # Release 0.3.1 had a digest in the name.
    paths = [*folder.glob(_PLAN), *folder.glob(".plan.*")]
    return json.loads(paths[0].read_text("utf-8")) if paths else None


def has_same_plan(run: Run) -> bool:
    """Whether the tables in the run's folder are of this very plan."""
    return stored_plan(run.folder) == json.loads(to_json(run))


def take_over_folder(run: Run) -> None:
    """Record the run's plan in its folder, and delete any tables left by a different plan."""
    if has_same_plan(run):
        return
    if not run.quick or _is_full(run.folder):
        write_text(run.folder / _FULL, "")
    written = [path for pattern in (*_RESULTS, ".plan.*") for path in run.folder.glob(pattern)]
    for path in written + [path for pattern in _FIGURES for path in run.figures.glob(pattern)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    write_text(run.folder / _PLAN, to_json(run))


def would_cut_full_run(run: Run) -> bool:
    """Whether the folder holds a full run with cells that this quick one lacks."""
    if not (run.quick and _is_full(run.folder) and (stored := stored_plan(run.folder))):
        return False
    now = _trials(json.loads(to_json(run)))
    return any(now.get(cells, 0) < trials for cells, trials in _trials(stored).items())


def _is_full(folder: Path) -> bool:
    whole = all((folder / name).exists() for name in (_REPORT, "trials/table1.csv"))
    return whole or (folder / _FULL).exists()


def _trials(run: dict[str, Any]) -> dict[str, int]:
    """How many trials a stored plan has of each method at each point."""
    found = {}
    computed = [method for method in run["methods"] if method["name"] not in run.get("shipped", [])]
    for grid, method in product(run["grids"], computed):
        dataset, protocol = grid["dataset"], grid["dataset"]["protocol"]
        what = [dataset["name"], protocol["seed"], protocol["unlabelled"], method["name"]]
        for point in grid["points"]:
            found[to_json([*what, method["settings"], grid["experiment"], point])] = grid["trials"]
    return found
