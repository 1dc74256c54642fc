"""Runs with made-up scores, for testing the statistics and the outputs without fitting anything."""

import shutil
import subprocess
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from reform.bench.data.catalog import Source
from reform.bench.methods.builtin import TITLES, is_built_in
from reform.bench.present import labels, outputs, provenance, report, table1
from reform.bench.specs import METRICS, About


def made_up_cells(scores, datasets, counts=(2,), trials=3, overlaps=(0.1,), axis="shots"):
    """A tidy table. `scores(dataset, method, count, trial)` gives a cell's metrics, by method."""
    keys = product(datasets, scores, overlaps, counts, range(trials))
    rows = [
        {"dataset": d, "method": m, "overlap": o, axis: n, "trial": t, "status": "ok"}
        | {"shipped": False, "chosen": False, **scores[m](d, n, t)}
        for d, m, o, n, t in keys
    ]
    cells = pd.DataFrame(rows)
    cells = cells.assign(**{name: np.nan for name in METRICS if name not in cells})
    return cells.assign(
        dataset=pd.Categorical(cells["dataset"], datasets),
        method=pd.Categorical(cells["method"], list(scores)),
        fit_seconds=0.01 * (1 + pd.factorize(cells["method"])[0]),
        predict_seconds=0.002,
        peak_mb=200.0 + cells["trial"],
        detail=None,
        passed=[()] * len(cells),
        settings="",
    )


def _dataset(name):
    facts = {"kind": "classes", "class_counts": {"no": 750, "yes": 250}, "test_share": 0.5}
    facts |= {"rows": 1000, "columns": 9, "digest": "0" * 64, "note": None}
    protocol = SimpleNamespace(change=None, at_random=True)
    source = Source(name, "corpus")
    return SimpleNamespace(
        name=name, source=source, protocol=protocol, is_pair=False, facts=lambda: facts
    )


@dataclass(frozen=True)
class MadeUpRun:
    """`tidy` has the tables `table1`, `overlap`, `shots` or `labels`."""

    folder: Path
    tidy: dict
    about: dict
    settings: dict
    name: str = "made up"
    suite: str = "made_up"
    notice: str | None = None
    tunings: dict = field(default_factory=lambda: {"table1": {}, "labels": {}})

    figures = property(lambda self: self.folder)
    titles = property(lambda self: {name: about.title for name, about in self.about.items()})

    @property
    def grids(self):
        return [
            SimpleNamespace(
                dataset=_dataset(name),
                experiment="curves" if experiment == "shots" else experiment,
                trials=cells["trial"].nunique(),
                points=[[0.1, 2]],
            )
            for experiment, cells in self.tidy.items()
            for name in cells["dataset"].cat.categories
            if experiment != "overlap"
        ]

    def finished(self):
        return list(dict.fromkeys(grid.experiment for grid in self.grids))

    def datasets(self, experiment="table1"):
        return [grid.dataset for grid in self.grids if grid.experiment == experiment]

    scored_datasets = datasets


def made_up_run(monkeypatch, folder, focus=None, **tidy):
    """Makes the outputs read these tidy tables in place of a run's files."""
    names = {name: None for cells in tidy.values() for name in cells["method"].cat.categories}
    about = {n: About(TITLES.get(n, n), "", None, not is_built_in(n), True) for n in names}
    unknown = {"given": "", "settings": {}, "tuning": {}, "code": "", "packages": {}}
    record = {"date": "2026-01-01", "commit": None, "versions": {"reform-bench": "0"}}
    record |= {"library_code": "", "methods": {n: vars(about[n]) | unknown for n in names}}
    for module in (outputs, report):
        monkeypatch.setattr(module, "tidy", lambda run, experiment: run.tidy[experiment])
    for module in (labels, table1):
        monkeypatch.setattr(module, "metrics_of", lambda run, experiment: METRICS)
    for module in ("formats", "latex"):
        monkeypatch.setattr(f"reform.bench.present.{module}.origin", lambda run: "Made up.")
    monkeypatch.setattr(provenance, "record", lambda run: record)
    monkeypatch.setattr(report, "semantic_map", lambda run: None)
    settings = {"focus": focus, "unlabelled": "all", "shots": 2, "overlap": 0.1}
    settings["protocol"] = "standardised"
    return MadeUpRun(folder, tidy, about, settings)


def compiled(folder, tables, packages="booktabs"):
    """What pdfLaTeX prints for an article with these tables."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdfLaTeX")
    body = "".join(rf"\begin{{table}}\centering\input{{{name}}}\end{{table}}" for name in tables)
    start = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    (folder / "paper.tex").write_text(start + body + r"\end{document}")
    words = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, errors="replace")
    assert not done.returncode, done.stdout[-1500:]
    return done.stdout
