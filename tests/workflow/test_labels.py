"""The target `labels`, from the config to its outputs."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import code_blocks, make_tables, ran

from reform.bench import load_predictions
from reform.bench.methods.builtin import RIVALS


def test_the_target_runs_anchor_the_rivals_and_the_users_methods(bench, monkeypatch):
    others = set(RIVALS) - {"shared_boost", "new_forest", "new_ridge"}
    bench.write("others.json", json.dumps({"settings": {n: {"suites": ["dev"]} for n in others}}))
    bench.write("baselines/centroid.py", code_blocks("README.md", "py")[0])
    bench.write("baselines/plain.py", "from lssvm import fit")
    tables = make_tables(rows=90)
    for name, X, y in (("old", tables.old, tables.old_y), ("new", tables.new, tables.new_y)):
        X.assign(y=y).to_csv(bench.folder / f"{name}.csv", index=False)
        X.assign(y=X["c10"] + X["c11"]).to_csv(bench.folder / f"{name}_number.csv", index=False)
    bench.write(
        "mine.yaml",
        """
        extra_datasets:
          kinds: {former: old.csv, current: new.csv, target: y}
          amount: {former: old_number.csv, current: new_number.csv, target: y}
        labels: {budgets: [0, 1, 20, 50]}
        settings: {new_forest: {trees: 5}}
        """,
    )
    bench.config = {"suite": "builtin", "trials": 2, "datasets": "[wine,kinds,amount]"}
    flags = ["--configfile", "mine.yaml", "others.json"]
    bench.run("labels", flags=flags)
    text, trials = bench.read("trials/labels.csv"), bench.trials("labels")
    assert text.startswith(
        "dataset,method,overlap,labels,trial,status,accuracy,balanced_accuracy,auc,log_loss,"
        "macro_f1,relative_rmse\n"
    )
    methods = {"anchor", "centroid", "new_forest", "new_ridge", "plain", "shared_boost"}
    variants = {"anchor_booster", "anchor_centres", "anchor_chosen", "anchor_unsure"}
    assert set(trials["method"]) == methods | variants
    assert set(trials.query("method in @variants and labels == 20")["status"]) == {"ok"}
    assert trials.groupby("dataset")["labels"].max().to_dict() == {
        "amount": 20,
        "kinds": 20,
        "wine": 50,
    }
    cells = trials.set_index(["dataset", "method", "labels"]).sort_index()
    filled = cells.notna().groupby(level=[0, 1, 2]).all()
    assert set(cells.loc[("amount", "centroid"), "status"]) == {"not_applicable"}
    assert set(cells.loc[("kinds", "centroid", 0), "status"]) == {"not_applicable"}
    assert set(cells.loc[("kinds", "centroid", 1), "status"]) == {"ok"}
    assert filled.loc[("kinds", "plain", 20), ["macro_f1", "auc"]].tolist() == [True, False]
    assert filled.loc[("amount", "new_ridge", 20), ["accuracy", "relative_rmse"]].tolist() == [
        False,
        True,
    ]
    mean = cells.loc[(slice(None), "anchor", 20), "auc"].groupby("dataset").mean().mean()
    section = bench.read("labels.md").partition("## AUC: mean over")[2].partition("##")[0]
    assert f"{mean:.3f}" in re.search(r"\| Anchor \| former model .full summary.*", section)[0]
    assert "| shared_boost | former rows |" in section
    assert "Friedman" in bench.read("report.html")

    (bench.folder / "metrics").mkdir()
    bench.write("metrics/brier.py", code_blocks("docs/additions.md", "python")[0])
    assert ran(bench.run("labels", flags=flags)) == []
    monkeypatch.chdir(bench.folder)
    rows = load_predictions("builtin", "anchor").query("dataset == 'kinds' and labels == 20")
    probabilities = pd.DataFrame(rows["probabilities"].tolist())
    errors = ((probabilities - pd.get_dummies(rows["truth"]).to_numpy()) ** 2).sum(axis=1)
    scores = bench.trials("labels").query(
        "dataset == 'kinds' and labels == 20 and method == 'anchor'"
    )
    assert scores["brier"].mean() == pytest.approx(errors.mean(), abs=1e-5)
    assert scores["accuracy"].mean() == pytest.approx(
        np.mean(rows["truth"] == rows["prediction"]), abs=1e-5
    )

    shutil.rmtree("results")
    shutil.rmtree("metrics")
    bench.run("labels", cores=1, flags=flags)
    assert bench.read("trials/labels.csv") == text
