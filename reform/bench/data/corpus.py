"""The tables of suites corpus and dev_corpus, as corpus.toml describes them."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from reform.bench.data.catalog import Source
from reform.bench.data.dataset import FEWEST_CLASS_ROWS, Dataset, canonical, plainly_typed
from reform.io.weka import read_arff

_MOST_TASK_ROWS = 2000


def corpus(source: Source, paths: list[Path]) -> Dataset:
    """Without unlabelled rows, constant columns and rare classes."""
    options, (path,) = source.options, paths
    table = read_arff(path) if path.suffix == ".arff" else pd.read_csv(path, index_col="rownames")
    target = options.get("target", table.columns[-1])
    X = table.drop(columns=options.get("ignore", [])).dropna(subset=target)
    X = X.loc[:, X.nunique() > 1].reset_index(drop=True)
    if options["kind"] == "classes":
        X = X[X.groupby(target)[target].transform("size") >= FEWEST_CLASS_ROWS]
    y, sides = X.pop(target), {}
    if rule := options.get("split_by"):
        column = X.pop(rule["column"])
        chosen = column <= rule["at_most"] if "at_most" in rule else column.isin(rule["former"])
        sides["is_former"] = chosen.to_numpy()
    dataset = canonical(plainly_typed(X), y, options["kind"], **sides)
    # Many are surveys with a few coarse columns, where equal rows are different people.
    return replace(dataset, most_task_rows=_MOST_TASK_ROWS, keeps_repeats=True)
