"""The shipped scores: each trial of the built-in methods on the reported suites.

A suite has a table of scores, and a record of what they were made under. Planning a run reads
only the record, so pandas is imported where a table is read.
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reform.atomic import replacing, write_text
from reform.bench.specs import METRICS, OFFERED, PROVENANCE, STANDARDISED, About, Grid
from reform.errors import listing

if TYPE_CHECKING:
    import pandas as pd

FOLDER = Path(__file__).with_name("present") / "reference"
# `shots` counts the labels of each class or, where they are drawn at random, all labels.
KEYS = ["experiment", "dataset", "method", "overlap", "shots", "trial"]
_COSTS = {"fit_seconds": 4, "predict_seconds": 4, "peak_mb": 0}  # With the decimals kept.
_TRIAL_FILES = {
    "table1": "table1",
    "overlap": "curves",
    "shots": "curves",
    "labels": "labels",
    "reproduction": "reproduction",
}
_TIMING_FILES = {"table1": "timings.csv", "labels": "labels_timings.csv"}
_TITLES = {"table1": "Table 1", "curves": "Figure 3"}
# The settings that change an experiment's trials. Its other settings only select among them.
_DECIDING = {
    "table1": ["seed", "protocol", "unlabelled", "shots"],
    "curves": ["seed", "protocol", "unlabelled", "shots"],
    "labels": ["seed", "protocol"],
    "reproduction": ["seed"],
}


def shipped_files(suite: str) -> list[Path]:
    """The suite's record and its table of scores."""
    return [FOLDER / f"{suite}.json", FOLDER / f"{suite}.csv.xz"]


def shipped_suites() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.json"))


def shipped_record(suite: str) -> dict[str, Any]:
    """The config, data, versions and methods that the suite's scores were made with."""
    if suite not in (known := shipped_suites()):
        raise ValueError(f"Suite {suite!r} has no shipped scores. These do: {', '.join(known)}.")
    return json.loads(shipped_files(suite)[0].read_text("utf-8"))


def shipped_scores(suite: str) -> pd.DataFrame:
    """A row for each cell: `KEYS`, `status`, the metrics, the times and the peak memory."""
    import pandas as pd

    shipped_record(suite)
    return pd.read_csv(shipped_files(suite)[1])


def check_shipped(
    suite: str, settings: dict[str, Any], grids: list[Grid], about: dict[str, About]
) -> None:
    """Raise a ValueError unless these methods' shipped scores come from the same trials.

    The grids belong to one experiment. No dataset needs to be fetched.
    """
    if not about:
        return
    record, experiment = shipped_record(suite), grids[0].experiment
    if experiment not in record["experiments"]:
        causes = [f"there are none for {_TITLES.get(experiment, f'the target `{experiment}`')}"]
    else:
        made = record["experiments"][experiment]
        embedded = any("embeddings" in grid.dataset.source.offers for grid in grids)
        causes = other_settings(record, settings, experiment, embedded)
        causes = causes or _other_cells(made, grids) + _other_methods(made, about)
    if causes:
        raise ValueError(
            f"The shipped scores of suite {suite!r} do not fit this run: {'; '.join(causes)}. "
            "Change that, or leave out `compute` to run every method."
        )


def other_settings(
    record: dict[str, Any], settings: dict[str, Any], experiment: str, embedded: bool
) -> list[str]:
    """Describe each setting that would give different trials from the shipped ones."""
    return [
        f"they were made with `{name}: {record['config'][name]}`, not {settings[name]}"
        for name in _DECIDING[experiment] + ["applications"] * embedded
        if settings[name] != record["config"][name]
    ]


def _other_cells(made: dict[str, Any], grids: list[Grid]) -> list[str]:
    trials, points = made["trials"], made["points"]
    if absent := [grid.dataset.name for grid in grids if grid.dataset.name not in trials]:
        return [f"they lack the datasets {listing(absent)}"]
    causes, count = [], "labels" if grids[0].experiment == "labels" else "shots"
    for grid in grids:
        if grid.trials > (most := trials[grid.dataset.name]):
            causes.append(f"they have {most} `trials`, not {grid.trials}")
        for overlap, shots in grid.points:
            if shots not in (counts := sorted({point[1] for point in points})):
                causes.append(f"they have {', '.join(map(str, counts))} {count}, not {shots}")
            elif not grid.dataset.is_pair and [overlap, shots] not in points:
                causes.append(f"they lack an overlap of {overlap}")
    return list(dict.fromkeys(causes))


def _other_methods(made: dict[str, Any], about: dict[str, About]) -> list[str]:
    absent = [name for name in about if name not in made["methods"]]
    changed = [name for name in about if name not in absent and not about[name].standard]
    return [
        f"they {fault} {listing(names)}, which `compute` must then list"
        for fault, names in (("lack the methods", absent), ("have other settings for", changed))
        if names
    ]


def shipped_rows(suite: str, grids: list[Grid], names: list[str]) -> pd.DataFrame:
    """These methods' cells of one experiment, as a run of them would have recorded them.

    The grids have passed `check_shipped`, and their data has been fetched.
    """
    import pandas as pd

    record, experiment = shipped_record(suite), grids[0].experiment
    for dataset in (grid.dataset for grid in grids):
        if dataset.facts()["digest"] != record["data"][dataset.name]:
            raise ValueError(f"The shipped scores of {dataset.name!r} were made on other data.")
    cells = [
        (experiment, grid.dataset.name, name, cell.overlap, cell.shots, cell.trial)
        for grid in grids
        for cell in grid.feasible_cells()
        for name in names
    ]
    wanted, scores = pd.DataFrame(cells, columns=KEYS), shipped_scores(suite)
    # A pair's cells are planned with an overlap of 0, and written with the pair's own.
    pairs = [grid.dataset.name for grid in grids if grid.dataset.is_pair]
    scores["overlap"] = scores["overlap"].mask(scores["dataset"].isin(pairs), 0)
    rows = wanted.astype({"overlap": float}).merge(scores, how="left", on=KEYS)
    if len(absent := rows.loc[rows["status"].isna(), "dataset"].unique()):
        raise ValueError(f"The shipped scores lack some of this run's cells of {listing(absent)}.")
    methods = record["experiments"][experiment]["methods"]
    passed = {name: _arguments(methods[name]["given"]) for name in names}
    return rows.drop(columns="experiment").assign(
        detail=None,
        passed=[passed[name] for name in rows["method"]],
        settings=[methods[name]["settings"] for name in rows["method"]],
        shipped=True,
        chosen=[methods[name]["chosen"] for name in rows["method"]],
    )


def _arguments(given: str) -> tuple[str, ...]:
    """The reverse of `results.given`: the arguments that this description stands for."""
    words = set(given.split(", "))
    return tuple(name for name, meaning in OFFERED.items() if meaning and words >= set(meaning))


def read_run(folder: Path) -> tuple[dict[str, Any], pd.DataFrame]:
    """A results folder's provenance, and the cells that it computed of the built-in methods."""
    import pandas as pd

    if not (folder / PROVENANCE).is_file():
        raise ValueError(f"{folder} is not the folder of a finished run, such as results/paper.")
    record, parts = json.loads((folder / PROVENANCE).read_text("utf-8")), []

    # Results of release 0.4.0 and earlier do not record their protocol.
    record["config"].setdefault("protocol", STANDARDISED)

    def read(path: Path) -> pd.DataFrame:
        table = pd.read_csv(path, dtype={"dataset": str, "method": str})
        return table.rename(columns={"labels": "shots"})

    for name, experiment in _TRIAL_FILES.items():
        if (path := folder / "trials" / f"{name}.csv").exists():
            part = read(path)[[*KEYS[1:], "status", *METRICS]].assign(experiment=experiment)
            if name in _TIMING_FILES and (path := folder / _TIMING_FILES[name]).exists():
                part = part.merge(read(path).filter([*KEYS, *_COSTS]), how="left", on=KEYS[1:])
            parts.append(part)
    if not parts:
        raise ValueError(f"{folder} has no trial file in trials/.")
    # The two curves cross at Table 1's point.
    cells = pd.concat(parts).drop_duplicates(KEYS)
    own = [
        n for n, each in record["methods"].items() if each["standard"] and not each.get("shipped")
    ]
    cells = cells[cells["method"].isin(own)].reindex(columns=[*KEYS, "status", *METRICS, *_COSTS])
    if cells.empty:
        raise ValueError(f"{folder} computed no built-in method under its own settings.")
    return record, cells.reset_index(drop=True)


def store(folder: Path) -> tuple[Path, int]:
    """Store a finished run as its suite's shipped scores. Return the file and its cell count."""
    run, cells = read_run(folder)
    if any(method.get("shipped") for method in run["methods"].values()):
        raise ValueError(f"{folder} took scores from the package. Run it without `compute`.")
    if len(failed := cells.loc[cells["status"].isin(["failed", "timeout"]), "method"].unique()):
        raise ValueError(f"{folder} has failed cells of {listing(failed)}, so it is not stored.")
    record = {
        "date": run["date"],
        "versions": run["versions"],
        "config": {name: run["config"][name] for name in [*_DECIDING["table1"], "applications"]},
        "data": run["data"],
        "experiments": {
            str(name): _experiment(part, run["methods"], str(name))
            for name, part in cells.groupby("experiment", sort=False)
        },
    }
    record_path, path = shipped_files(run["suite"])
    write_text(record_path, json.dumps(record, indent=1) + "\n")
    with replacing(path) as draft:
        cells.round(_COSTS).to_csv(draft, index=False, lineterminator="\n")
    return path, len(cells)


def _experiment(cells: pd.DataFrame, methods: dict[str, Any], name: str) -> dict[str, Any]:
    points = cells[["overlap", "shots"]].drop_duplicates()
    return {
        "trials": (cells.groupby("dataset", sort=False)["trial"].max() + 1).to_dict(),
        "points": sorted(points.itertuples(index=False, name=None)),
        "methods": {
            method: {
                "given": methods[method]["given"],
                "settings": methods[method]["settings"][name],
                "chosen": name == "labels" and methods[method].get("chosen", False),
            }
            for method in cells["method"].unique()
        },
    }
