"""The tidy table: one row for each dataset, method, setting and trial."""

from typing import Any

import pandas as pd

from reform.bench.reference import shipped_rows
from reform.bench.run.scoring import read_records, read_scores
from reform.bench.specs import METRICS, OFFERED, SUMMARY, WEIGHTS, Metric, Run

KEYS = ["dataset", "method", "overlap", "shots", "trial"]
AXES = {"overlap": "Share of columns in both tasks", "shots": "Labels for each class"}
TIMES = ["fit_seconds", "predict_seconds"]
_NOT_SCORES = [*TIMES, "peak_mb", "detail", "passed", "settings", "shipped", "chosen"]


def metrics_of(run: Run, experiment: str) -> dict[str, Metric]:
    """The built-in metrics, then the user's."""
    computed = run.score_files(experiment)
    return read_scores(computed[0])[1] if computed else METRICS


def records_of(run: Run, experiment: str) -> list[dict[str, Any]]:
    """Every cell of an experiment: the computed ones, then the shipped ones."""
    records = [record | {"shipped": False} for record in read_records(run.score_files(experiment))]
    if shipped := [name for name in run.lineups[experiment] if name in run.shipped]:
        records += shipped_rows(run.suite, run.grids_in(experiment), shipped).to_dict("records")
    return records


def tidy(run: Run, experiment: str) -> pd.DataFrame:
    """The rows of `table1`, `overlap`, `shots`, `labels` or `reproduction`, in the run's order."""
    on_a_curve = experiment in ("overlap", "shots")
    jobs = "curves" if on_a_curve else experiment
    records, metrics = records_of(run, jobs), list(metrics_of(run, jobs))
    if not records:
        raise ValueError(
            "No cell can run. Table 1 needs classes, and `labels` a budget within the pool."
        )
    table = pd.DataFrame(records, columns=[*KEYS, "status", *metrics, *_NOT_SCORES])
    table = table.astype(dict.fromkeys([*metrics, *TIMES, "peak_mb", "overlap"], float))
    table[metrics] = table[metrics].round(6)
    datasets = run.scored_datasets(jobs)
    for dataset in datasets:
        if dataset.is_pair:
            table.loc[table["dataset"] == dataset.name, "overlap"] = dataset.facts()["overlap"]
    if on_a_curve:
        datasets.sort(key=lambda dataset: run.settings["figure3"]["datasets"].index(dataset.name))
        # Each curve holds the other setting at Table 1's value.
        fixed, place = ("shots", 1) if experiment == "overlap" else ("overlap", 0)
        usual = {g.dataset.name: g.points[0][place] for g in run.grids if g.experiment == "table1"}
        values = run.settings["figure3"]["overlaps" if experiment == "overlap" else "shots"]
        table = table[
            (table[fixed] == table["dataset"].map(usual)) & table[experiment].isin(values)
        ]
    table = table.assign(
        dataset=pd.Categorical(table["dataset"], [dataset.name for dataset in datasets]),
        method=pd.Categorical(table["method"], run.lineups[jobs]),
    ).sort_values(KEYS, ignore_index=True)
    return table.rename(columns={"shots": "labels"}) if experiment == "labels" else table


def given(cells: list[dict[str, Any]]) -> str:
    """Describe what a method received. One that never started has no description."""
    found = {what for cell in cells for name in cell["passed"] for what in OFFERED[name]}
    found -= {WEIGHTS} if SUMMARY in found else set()
    started = any(cell["status"] == "ok" for cell in cells)
    return ", ".join(sorted(found)) or ("labels only" if started else "")


def what_was_given(table: pd.DataFrame) -> dict[str, str]:
    kinds = (
        table[["method", "status", "passed"]].drop_duplicates().groupby("method", observed=False)
    )
    return {str(method): given(cells.to_dict("records")) for method, cells in kinds}


def trial_file(table: pd.DataFrame) -> str:
    return table.drop(columns=_NOT_SCORES).to_csv(index=False, lineterminator="\n")


def timing_file(table: pd.DataFrame) -> str:
    keys = [name for name in table if name in (*KEYS, "labels")]
    rounded = table[[*keys, *TIMES, "peak_mb"]].round(dict.fromkeys(TIMES, 6) | {"peak_mb": 1})
    return rounded.to_csv(index=False, lineterminator="\n")
