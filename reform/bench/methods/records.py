"""A run's predictions and answer keys as Parquet files, with a row for each cell."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from reform.atomic import replacing
from reform.bench.specs import AnswerKey, Cell, DatasetSpec, Predicted

type Record = dict[str, Any]

_CELL = {"dataset": pa.string(), "trial": pa.int64(), "overlap": pa.float64(), "shots": pa.int64()}
# With classes, `truth` and `predictions` are positions among `classes`, and `probabilities` has
# each test row's in turn.
_ANSWERS = _CELL | {
    "rows": pa.large_list(pa.int32()),
    "truth": pa.large_list(pa.float64()),
    "classes": pa.list_(pa.string()),
}
_PREDICTIONS = _CELL | {
    "status": pa.string(),
    "fit_seconds": pa.float64(),
    "predict_seconds": pa.float64(),
    "peak_mb": pa.float64(),
    "error": pa.string(),
    "passed": pa.list_(pa.string()),
    "settings": pa.string(),
    "chosen": pa.bool_(),
    "predictions": pa.large_list(pa.float64()),
    "probabilities": pa.large_list(pa.float32()),
}


def cell_record(dataset: DatasetSpec, cell: Cell) -> Record:
    shown = cell._replace(overlap=dataset.shown_overlap(cell.overlap))
    return {"dataset": dataset.name} | shown._asdict()


def write_answer_keys(dataset: DatasetSpec, keys: dict[Cell, AnswerKey], path: Path) -> None:
    records = [
        cell_record(dataset, cell)
        | {"rows": key.rows.astype(np.int32), "truth": key.truth.astype(float)}
        | {"classes": None if key.classes is None else key.classes.tolist()}
        for cell, key in keys.items()
    ]
    _write(records, _ANSWERS, path)


def write_predictions(cells: list[tuple[Record, Predicted | None]], path: Path) -> None:
    records = []
    for record, predicted in cells:
        if predicted:
            record = record | {"predictions": predicted.predictions.astype(float)}
            if predicted.probabilities is not None:
                record["probabilities"] = predicted.probabilities.ravel()
        records.append(record)
    _write(records, _PREDICTIONS, path)


def read_cells(
    predictions: Path, answer_keys: list[Path]
) -> Iterator[tuple[Record, AnswerKey, Predicted | None]]:
    """Each cell's record, its answer key and, if the method gave them, its predictions."""
    answers = {_cell(record): record for path in answer_keys for record in _read(path)}
    for record in _read(predictions):
        answer = answers[_cell(record)]
        classes = answer["classes"] and np.array(answer["classes"])
        kind = float if classes is None else int
        key = AnswerKey(answer["rows"].astype(int), answer["truth"].astype(kind), classes)
        guesses, chances = record.pop("predictions"), record.pop("probabilities")
        if chances is not None:
            chances = chances.reshape(len(guesses), -1).copy()
        yield record, key, None if guesses is None else Predicted(guesses.astype(kind), chances)


def _cell(record: Record) -> tuple[Any, ...]:
    return tuple(record[name] for name in _CELL)


def _write(records: list[Record], columns: dict[str, Any], path: Path) -> None:
    table = pa.Table.from_pylist(records, pa.schema(columns))
    # Probabilities seldom repeat, so a dictionary of them would only cost time.
    repeating = [f"{name}.list.element" for name in ("rows", "truth", "predictions")]
    with replacing(path) as draft:
        parquet.write_table(table, draft, use_dictionary=repeating, write_statistics=False)


def _read(path: Path) -> Iterator[Record]:
    with parquet.ParquetFile(path) as file:
        for batch in file.iter_batches(batch_size=64, use_threads=False):
            columns = [list(map(_value, column)) for column in batch.columns]
            for values in zip(*columns, strict=True):
                yield dict(zip(batch.column_names, values, strict=True))


def _value(scalar: Any) -> Any:
    is_array = pa.types.is_large_list(scalar.type) and scalar.is_valid
    return scalar.values.to_numpy() if is_array else scalar.as_py()
