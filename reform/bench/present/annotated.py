"""Add to the table of trials what the statistics need, and add footnote marks to titles."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from reform.bench.data.catalog import table_of
from reform.bench.present.standings import LOSS, with_loss
from reform.bench.specs import Run

MARKS = {"shipped": "*", "chosen": "†"}


def annotated(run: Run, experiment: str, cells: pd.DataFrame) -> pd.DataFrame:
    """Adds the loss, the `table` that a dataset counts as, its `test_share` and its base rates.

    Table 1 has the paper's t-test, which is the corrected one with a `test_share` of 0.
    """
    about = {
        dataset.name: {
            "table": table_of(dataset.source),
            "test_share": dataset.facts()["test_share"] if experiment == "labels" else 0,
            **{f"base {name}": rate for name, rate in base_rates(dataset.facts()).items()},
        }
        for dataset in run.scored_datasets(experiment)
    }
    columns = pd.DataFrame.from_dict(about, "index").reindex(cells["dataset"].tolist())
    return with_loss(cells).join(columns.set_axis(cells.index))


def base_rates(facts: dict[str, Any]) -> dict[str, float]:
    """The scores of always predicting the table's own class shares, or its mean."""
    if facts["kind"] != "classes":
        return {"relative_rmse": 1, LOSS: 1}
    counts = np.array(list(facts["class_counts"].values()))
    shares = counts / counts.sum()
    entropy = -shares @ np.log(shares)
    return {
        "accuracy": shares.max(),
        "balanced_accuracy": 1 / len(shares),
        "auc": 0.5,
        "macro_f1": 2 * shares.max() / (1 + shares.max()) / len(shares),
        "log_loss": entropy,
        LOSS: entropy,
    }


def marked(run: Run, *tables: pd.DataFrame) -> Run:
    """The run, with `MARKS` after the titles of the methods that they apply to."""
    about = dict(run.about)
    for column, mark in MARKS.items():
        for name in {n for table in tables for n in table.loc[table[column], "method"].unique()}:
            about[name] = replace(about[name], title=about[name].title + mark)
    return replace(run, about=about)


def meaning_of_marks(table: pd.DataFrame) -> list[str]:
    meanings = {
        "shipped": "Shipped scores, not computed in this run.",
        "chosen": "Chose its own rows to label, so it is nobody's rival.",
    }
    return [f"{MARKS[column]} {text}" for column, text in meanings.items() if table[column].any()]
