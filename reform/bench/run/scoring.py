"""The rule `score`: each metric of one method's stored predictions."""

import json
from contextlib import chdir
from pathlib import Path
from typing import Any

from reform.atomic import write_text
from reform.bench.methods.isolation import ADVICE, shadow_of
from reform.bench.methods.records import read_cells
from reform.bench.present.metrics import Scorer
from reform.bench.run.plan import Entry
from reform.bench.specs import Metric


def score(entry: Entry, metric_files: list[str]) -> None:
    cells = list(read_cells(entry.predictions, entry.answer_keys))
    rows = []
    with shadow_of(metric_files) as shadow, chdir(shadow.home):
        try:
            scorer = Scorer()
            for record, key, predicted in cells:
                record["method"] = entry.candidates[0].name
                record["detail"] = record["error"] and str(entry.log)
                rows.append(
                    record | (scorer(key.truth, predicted, key.classes) if predicted else {})
                )
            shadow.check_imports()
        except (ValueError, ImportError) as error:
            if isinstance(error.__cause__ or error, OSError | ImportError):
                raise ValueError(f"A metric lacks a file: {error} ({ADVICE})") from error
            raise
    write_text(entry.scores, json.dumps({"metrics": scorer.metrics, "rows": rows}) + "\n")


def read_scores(path: str | Path) -> tuple[list[dict[str, Any]], dict[str, Metric]]:
    """A row for each cell, failed ones too, and the metrics by name."""
    stored = json.loads(Path(path).read_text("utf-8"))
    rows = [row | {"passed": tuple(row["passed"])} for row in stored["rows"]]
    return rows, {name: Metric(*metric) for name, metric in stored["metrics"].items()}


def read_records(paths: list[str]) -> list[dict[str, Any]]:
    return [row for path in paths for row in read_scores(path)[0]]
