"""Trials as CSV files, for methods in other languages. They hold no test label."""

import gzip
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from reform import NotApplicableError
from reform.bench.methods.calling import Answer
from reform.bench.protocol.offer import Offer
from reform.bench.protocol.prepare import open_trial
from reform.bench.protocol.rows import method_seeds
from reform.bench.specs import Cell, Grid
from reform.linalg.matrix import Array
from reform.tables.encoding import encode
from reform.tables.inputs import as_table
from reform.tables.preparation import Preparation

_INDEX = [
    *("predictions", "former", "current", "labelled", "test"),
    *("probabilities", "columns", "kind", "seed"),
]


def export(grid: Grid, folder: Path) -> None:
    """Write `index.csv`, with a line for each cell that names its files."""
    folder.mkdir(parents=True, exist_ok=True)
    index, written = [], set()
    for cell in grid.feasible_cells():
        dataset, offer, rows = open_trial(grid.dataset, cell, None)
        labelled = rows.labelled(cell.shots)
        alike, test = grid.dataset.base(cell).name, rows.tested(cell.shots)
        files = {
            "former": f"former-{alike}.csv.gz",
            "current": f"current-{alike}.csv.gz",
            "labelled": f"labelled-{cell.name}.csv.gz",
            "test": f"test-{cell.trial}-{alike}-{len(test)}.csv.gz",
            "columns": f"columns-{alike}.csv",
        }
        if files["former"] not in written:
            _write(folder / files["former"], offer.former_preparation, *offer.former_data)
            _write(folder / files["current"], offer.preparation, offer.current)
            _column_types(offer).to_csv(folder / files["columns"], index=False)
        if files["test"] not in written:
            _write(folder / files["test"], offer.preparation, offer.test(test))
        _write(
            folder / files["labelled"],
            offer.preparation,
            offer.labelled(labelled),
            dataset.y[labelled],
        )
        written |= set(files.values())
        answers = dict(zip(("predictions", "probabilities"), _answer_files(cell), strict=True))
        facts = {"kind": dataset.kind, "seed": method_seeds(grid.dataset, cell)[1]}
        index.append(files | answers | facts)
    pd.DataFrame(index, columns=_INDEX).to_csv(folder / "index.csv", index=False)


def read_answer(folder: Path, cell: Cell, labels: int) -> Answer:
    """What a rule wrote for one cell. Without predictions, the likeliest classes are taken."""
    guesses, chances = (folder / name for name in _answer_files(cell))
    if not (guesses.exists() or chances.exists()):
        if not labels:
            raise NotApplicableError
        raise ValueError(f"The rule wrote no {guesses}. Its own log says why.")
    lines = guesses.read_text(encoding="utf-8-sig").splitlines() if guesses.exists() else None
    if not chances.exists():
        return Answer(lines)
    table = pd.read_csv(chances, encoding="utf-8-sig", dtype=float)
    model = SimpleNamespace(classes_=table.columns.to_numpy(), predict_proba=table.to_numpy)
    likeliest = model.classes_[table.to_numpy().argmax(axis=1)]
    return Answer(lines or likeliest, model=model, probabilities=model.predict_proba)


def _answer_files(cell: Cell) -> tuple[str, str]:
    return f"{cell.name}.txt", f"{cell.name}.probabilities.csv"


def _column_types(offer: Offer) -> pd.DataFrame:
    """Each exported column of either table, the column that it came from, and that one's type."""
    tables = {"former": offer.former_preparation.columns, "current": offer.preparation.columns}
    rows = [
        (table, name, source, "category" if source in columns.categories else "number")
        for table, columns in tables.items()
        for name, source in zip(columns.encoded, columns.sources, strict=True)
    ]
    return pd.DataFrame(rows, columns=["table", "name", "source", "type"])


def _write(path: Path, preparation: Preparation, X: pd.DataFrame, y: Array | None = None) -> None:
    """Numbers in their own units: one-hot encoded, with the mean for what is missing."""
    values = encode(as_table(X, None, preparation.reading), preparation.columns)[:, :]
    values = np.where(np.isnan(values), preparation.means[0].astype(values.dtype), values)
    columns, names = list(values.T), preparation.columns.encoded
    if y is not None:
        columns, names = [np.asarray(y), *columns], ["label", *names]
    with gzip.open(path, "wb", compresslevel=1) as file:
        csv.write_csv(pa.table(columns, names), file)
