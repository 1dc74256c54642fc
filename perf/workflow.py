"""Snakemake runs, each in a fresh folder."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from perf import measure
from perf.interfaces import SIZES, write_tables
from perf.releases import checkout
from reform.bench.data.mirrors import get_mirrors, is_url

_PROGRAMS = Path(sys.executable).parent
_ADDED = {
    "a least-squares method": """
from _linear import least_squares

def fit(X, y):
    return least_squares(X, y, None, 2.0)
""",
    "the README's `NearestCentroid`": """
from sklearn.neighbors import NearestCentroid

def fit(X, y):
    return NearestCentroid().fit(X, y)
""",
}


def whole_runs(beside: str | None = None) -> None:
    """`beside` is a commit of this repository, whose default run is timed first."""
    places = [place if is_url(place) else str(Path(place).resolve()) for place in get_mirrors()]
    os.environ["REFORM_DATA_MIRROR"] = ",".join(places)
    measure.table("Run", "Time", "Largest process")

    def row(title: str, folder: Path, target: str = "all", *config: str) -> None:
        time, peak = _snakemake(folder, target, "suite=paper", *config)
        measure.row(title, measure.seconds(time), f"{peak:,.0f} MB")

    if beside:
        with checkout(beside) as folder:
            row(f"Suite `paper` at commit {beside}, from an empty folder", folder)
    with _fresh_folder() as bench:
        row("Suite `paper`, from an empty folder", bench)
        row("Again, with nothing to do", bench)
        for title, code in _ADDED.items():
            (added := bench / "baselines" / "added.py").write_text(code)
            row(f"After adding {title}", bench)
        added.unlink()
        for suite in ("migration", "natural"):
            row(f"`labels` on `{suite}`", bench, "labels", f"suite={suite}")
        (bench / "baselines" / "added.py").write_text(_ADDED["a least-squares method"])
        title = "`table1` of a least-squares method under `compute`, with the data fetched"
        row(title, bench, "table1", "compute=[added]", "run=alone")


def by_size() -> None:
    """Anchor on a user's own pair of tables, which has one former model."""
    measure.table("CSV files", "`labels`", "The report alone")
    for size in (size for size in SIZES if size.formers == 1):
        with _fresh_folder() as bench:
            write_tables(replace(size, labels=size.rows), bench)
            kind = "number" if size.number else "classes"
            pair = f"{{former: old.csv, current: new.csv, target: y, kind: {kind}}}"
            config = [
                f"extra_datasets={{pair: {pair}}}",
                f"labels={{budgets: [{size.labels}]}}",
                *("datasets=[pair]", "methods=[anchor]", "run=mine"),
            ]
            time, peak = _snakemake(bench, "labels", *config)
            (bench / "results/mine/report.html").unlink()
            report = _snakemake(bench, "labels", *config)[0]
        measure.row(size, f"{measure.seconds(time)}, {peak:,.0f} MB", measure.seconds(report))


@contextmanager
def _fresh_folder() -> Iterator[Path]:
    with TemporaryDirectory() as scratch:
        measure.run([str(_PROGRAMS / "reform"), "init", "bench"], Path(scratch))
        yield Path(scratch, "bench")


def _snakemake(folder: Path, target: str, *config: str) -> tuple[float, float]:
    # Run as a module, it finds an earlier commit's own package in the folder first.
    words = [sys.executable, "-m", "snakemake", target, "--cores", "8", "--config", *config]
    return measure.run(words, folder)
