"""What a method predicted in a finished run."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from reform.bench.methods.records import read_cells
from reform.bench.specs import PROVENANCE, file_stem
from reform.errors import unknown


def load_predictions(run: str | Path, method: str, experiment: str | None = None) -> pd.DataFrame:
    """Load what a method predicted in a finished run.

    Parameters
    ----------
    run : str or Path
        A name under `results/`, or the path of a run's folder.
    method : str
        The method's name.
    experiment : {"table1", "curves", "labels"}, optional
        By default, the first of these that has run.

    Returns
    -------
    pandas.DataFrame
        One row for each test row of each cell, with the columns `dataset`, `trial`, `overlap`,
        `labels`, `row`, `truth`, `prediction` and `probabilities`. `labels` is the number of
        labels for each class, or in the experiment `labels`, their total. `probabilities` holds
        a dict by class, or None.

    Examples
    --------
    This needs the results of `snakemake table1 --config suite=builtin`.

    >>> from reform.bench import load_predictions
    >>> rows = load_predictions("builtin", "svm")  # doctest: +SKIP
    >>> mistakes = rows[rows["truth"] != rows["prediction"]]  # doctest: +SKIP
    """
    runs = {path.parent.name: path.parent for path in Path("results").glob(f"*/{PROVENANCE}")}
    folder = runs.get(str(run), Path(run))
    if not (folder / PROVENANCE).is_file():
        raise unknown("run", run, runs)
    methods = json.loads((folder / PROVENANCE).read_text("utf-8"))["methods"]
    if method not in methods:
        raise unknown("method", method, methods)
    finished = list(methods[method]["settings"])
    experiment = experiment or finished[0]
    path = folder / "predictions" / experiment / f"{file_stem(method)}.parquet"
    if methods[method].get("shipped"):
        raise ValueError(
            f"Only the scores of {method!r} come with the package. Add it to `compute`."
        )
    frames = []
    if experiment in finished and path.exists():
        datasets = pd.read_parquet(path, columns=["dataset"])["dataset"].unique()
        keys = [folder / "truth" / experiment / f"{file_stem(name)}.parquet" for name in datasets]
        for record, key, predicted in read_cells(path, keys):
            if predicted is None:
                continue
            values = np.stack([key.truth, predicted.predictions])
            truth, prediction = values if key.classes is None else key.classes[values]
            probabilities = predicted.probabilities
            if probabilities is not None:
                probabilities = pd.DataFrame(probabilities, columns=key.classes).to_dict("records")
            cell = {name: record[name] for name in ("dataset", "trial", "overlap")}
            rows = {"row": key.rows, "truth": truth, "prediction": prediction}
            frames.append(
                pd.DataFrame(
                    cell | {"labels": record["shots"]} | rows | {"probabilities": probabilities}
                )
            )
    if not frames:
        raise ValueError(
            f"{folder} has no prediction of {method!r} for {experiment}. Run it first."
        )
    return pd.concat(frames, ignore_index=True)
