import json
import re
import shlex
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import pytest
from helpers import ROOT, code_blocks, make_tables, planned, ran

from reform.bench import load_predictions, load_trial
from reform.bench.methods.answers import checked_positions

CENTROID = code_blocks("README.md", "py")[0]
SMALL_CURVES = "{overlaps: [0.1, 0.3], shots: [2, 4], datasets: [wine]}"


def test_with_no_data_the_default_run_falls_back_and_then_has_nothing_to_do(bench):
    bench.config = {"trials": 2, "methods": "[lssvm,reform_b]", "figure3": SMALL_CURVES}
    log = bench.run("all")
    assert log.index("suite 'builtin'") < log.index("Read digits")
    assert log.rindex("suite 'builtin'") > log.index("cells are done")
    assert not (bench.folder / "results/paper").exists()
    assert (bench.folder / "figures/builtin/figure3.pdf").exists()
    table, overlap, shots = map(bench.trials, ("table1", "overlap", "shots"))
    assert (len(table), len(overlap), len(shots)) == (16, 8, 8)
    first = table.query("dataset == 'wine'").to_csv(index=False)
    assert overlap.query("overlap == 0.1").to_csv(index=False) == first
    assert shots.query("shots == 2").to_csv(index=False) == first
    assert "http" not in bench.read("report.html")
    assert "Nothing to be done" in bench.run("all")
    assert re.search("Dataset '.*': cannot get", bench.run(suite="paper", ok=False))


def test_the_trial_files_have_the_same_bytes_with_any_number_of_workers(bench):
    bench.config["methods"] = "[anchor,reform_b,mmdt]"
    bench.run(cores=1)
    serial = bench.read("trials/table1.csv")
    shutil.rmtree(bench.folder / "results")
    bench.run(cores=2, flags=["--set-threads", "predict=2", "prepare=2"])
    assert bench.read("trials/table1.csv") == serial


def test_only_what_changed_runs_again(bench):
    bench.run()
    first = bench.trials()
    bench.write("baselines/centroid.py", CENTROID)
    bench.config["methods"] = "[lssvm,centroid]"
    assert ran(bench.run()) == ["centroid"]
    bench.write("baselines/centroid.py", CENTROID + "# edited\n")
    assert ran(bench.run()) == ["centroid"]
    twice = "{stiff: {file: lssvm, penalty: 1000}}"
    assert ran(bench.run(methods="[lssvm,stiff]", settings=twice)) == ["stiff"]
    assert bench.trials().groupby("method")["accuracy"].mean().nunique() == 2
    assert ran(bench.run(methods="[lssvm]")) == []
    assert bench.trials().equals(first)
    bench.run(trials=5)
    assert bench.trials()[:3].equals(first)


def test_a_dry_run_says_which_method_runs_and_why_and_changes_no_file(bench):
    def files():
        paths = [path for path in bench.folder.rglob("*") if ".snakemake" not in path.parts]
        return {path: path.stat().st_mtime_ns for path in paths}

    bench.write("baselines/centroid.py", CENTROID)
    bench.config["methods"] = "[lssvm,centroid]"
    bench.run()
    bench.write("baselines/centroid.py", CENTROID + "# edited\n")
    before, log = files(), bench.run(flags=["--dry-run"])
    assert "reason: Updated input files: baselines/centroid.py" in log
    assert set(re.findall(r"method=(\w+)", log)) == {"centroid"}
    assert "prepare" in planned(bench.run(flags=["--dry-run"], seed=1))
    assert files() == before


def test_a_copied_results_folder_has_its_predictions(bench, tmp_path, monkeypatch):
    bench.run(methods="[anchor]")
    accuracy = bench.trials()["accuracy"].tolist()
    copy = shutil.copytree(bench.folder / "results/builtin", tmp_path / "far/results/kept")
    shutil.rmtree(bench.folder)
    monkeypatch.chdir(tmp_path / "far")
    rows = load_predictions("kept", "anchor")
    right = (rows["truth"] == rows["prediction"]).groupby(rows["trial"]).mean()
    assert right.tolist() == pytest.approx(accuracy, abs=1e-6)
    assert [max(row, key=row.get) for row in rows["probabilities"]] == rows["prediction"].tolist()
    assert load_predictions(copy, "anchor").equals(rows)


BROKEN = {
    "raises": "def fit(X, y):\n    raise KeyError('oops')",
    "unimportable": "import not_installed_anywhere",
    "unparsable": "def fit(:",
    "crashes": "import os\ndef fit(X, y):\n    os.abort()",
    "hangs": "import time\ndef fit(X, y):\n    while True: time.sleep(1)",
    "blank": "class M:\n    predict = lambda _, X: [float('nan')] * len(X)\nfit = lambda X, y: M()",
}


def test_a_broken_method_costs_only_its_own_cells(bench):
    for name, code in BROKEN.items():
        bench.write(f"baselines/{name}.py", code)
    bench.config |= {"methods": f"[lssvm,{','.join(BROKEN)}]", "time_limit": 1, "trials": 2}
    log = bench.run("all", ok=False)
    statuses = bench.trials().groupby("method")["status"].agg(set).to_dict()
    expected = {name: {"failed"} for name in BROKEN} | {"hangs": {"timeout"}, "lssvm": {"ok"}}
    assert statuses == expected
    assert "12 of 14 cells failed" in log
    path = re.search(r"raises failed on wine: see (\S+?)<", bench.read("report.html"))[1]
    assert "KeyError: 'oops'" in (bench.folder / path).read_text()
    assert "failed (2 of 2)" in bench.read("table1.md")
    assert not re.search(r"\d / \d / \d", bench.read("table1.md"))
    again = bench.run(ok=False)
    assert (ran(again), "12 of 14 cells failed" in again) == ([], True)
    bench.write("baselines/raises.py", CENTROID)
    assert ran(bench.run(ok=False)) == ["raises"]
    bench.run("retry")
    assert ran(bench.run(ok=False)) == sorted(set(BROKEN) - {"raises"})


VANDAL = """
from sklearn.neighbors import NearestCentroid

def fit(X, y, unlabelled, former, former_data, cost, shared):
    assert cost.any() and former.weights.any() and shared and former_data[0].to_numpy().any()
    assert unlabelled.to_numpy().any() and X.index.intersection(unlabelled.index).empty
    model = NearestCentroid().fit(X.copy(), y.copy())
    X.iloc[:] = unlabelled.iloc[:] = former_data[0].iloc[:] = cost[:] = former.weights[:] = 0
    y[:] = former_data[1][:] = y[0]
    shared.clear()
    return model
"""


def test_a_method_that_writes_into_its_inputs_harms_nothing(bench):
    bench.write("baselines/a_vandal.py", VANDAL)
    bench.write("baselines/centroid.py", CENTROID)
    bench.run("figure3", cores=1, methods="[a_vandal,centroid]", figure3=SMALL_CURVES)
    scores = bench.trials("shots").groupby("method")["accuracy"].agg(list)
    assert scores["a_vandal"] == scores["centroid"]


# It keeps a run from ending before the kill.
WAITS = """
import os, time
from lssvm import fit

while os.path.exists({hold!r}):
    time.sleep(0.01)
"""


def test_killed_at_any_moment_the_run_resumes_to_the_same_bytes(bench):
    bench.config |= {
        "datasets": "[wine,breast_cancer]",
        "methods": "[lssvm_a,lssvm,waits]",
        "trials": 6,
    }
    bench.write("baselines/waits.py", WAITS.format(hold=str(bench.folder / "hold")))
    bench.run()
    expected = bench.read("trials/table1.csv")
    shutil.rmtree(bench.folder / "results")
    shutil.rmtree(bench.folder / "data")
    bench.write("hold", "")
    logs = bench.folder / "results/logs"
    for stage in ("fetch/*", "*/prepare/*/*", "*/predict/*/*", "*/predict/*/waits.log"):
        shutil.rmtree(logs, ignore_errors=True)
        with ThreadPoolExecutor() as threads:
            code = threads.submit(bench.exit_code, bench.words(cores=1))
            while not (code.done() or any(logs.glob(stage)) or any(logs.glob("*/*/*/waits.log"))):
                time.sleep(0.005)
            snakemake = psutil.Process(int((bench.folder.parent / "snakemake.pid").read_text()))
            for process in [snakemake, *snakemake.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        assert code.result() == -signal.SIGKILL
        bench.run(flags=["--unlock"])
    (bench.folder / "hold").unlink()
    bench.run()
    assert bench.read("trials/table1.csv") == expected


INTERRUPTS = """
import os, pathlib, signal

def fit(X, y):
    pathlib.Path({pid!r}).write_text(str(os.getpid()))
    os.kill(os.getppid(), signal.SIGINT)
    signal.pause()
"""


def test_an_interrupted_step_ends_with_its_workers(bench):
    bench.write("baselines/mine.py", INTERRUPTS.format(pid=str(bench.folder / "pid")))
    assert f"exit code {-signal.SIGINT}" in bench.run(methods="[mine]", cores=1, ok=False)
    with suppress(psutil.NoSuchProcess):
        worker = psutil.Process(int((bench.folder / "pid").read_text()))
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.time() < worker.create_time() + 60


def test_users_add_a_table_and_a_pair_under_any_name(bench):
    tables = make_tables(rows=90, classes=("007", "NA", "x y"))
    tables.old.assign(y=tables.old_y).to_csv(bench.folder / "old.csv", sep=";", decimal=",")
    tables.new.assign(y=tables.new_y).to_parquet(bench.folder / "new.parquet")
    tables.new.add_prefix("n").assign(y=tables.new_y).to_csv(bench.folder / "far.csv", index=False)
    bench.write(
        "mine.yaml",
        """
        extra_datasets:
          R&D_100%: {file: old.csv, target: y}
          <b>pair: {former: old.csv, current: new.parquet, target: y}
          unlinked: {former: old.csv, current: far.csv, target: y}
        suites: {mine: [R&D_100%, <b>pair, unlinked]}
        settings: {"a_b&c% $(x)": {file: lssvm}}
        methods: [anchor, "a_b&c% $(x)"]
        """,
    )
    bench.config = {"suite": "mine", "run": "builtin", "trials": 2}
    flags = ["--configfile", "mine.yaml"]
    refusal = bench.run(flags=flags, shots=20, ok=False)
    assert "has 30 rows, and 20 shots need 41" in refusal
    assert ran(refusal) == []
    bench.run("all", flags=flags)
    trials = bench.trials().set_index(["dataset", "method"]).sort_index()
    assert set(trials.loc[("unlinked", "anchor"), "status"]) == {"not_applicable"}
    assert trials.loc[("<b>pair", "anchor"), "accuracy"].min() > 0.7
    assert set(trials.loc["<b>pair", "overlap"]) == {round(4 / 14, 3)}
    assert "<b>pair" not in bench.read("report.html") + bench.read("table1.md").replace("\\<", "")
    assert r"R\&D\_100\%" in bench.read("table1.tex")
    if shutil.which("pdflatex"):
        document = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        bench.write("paper.tex", document + r"\input{results/builtin/table1}\end{document}")
        latex = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"]
        assert subprocess.run(latex, cwd=bench.folder).returncode == 0


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_a_rule_in_r_is_scored_and_its_bad_predictions_are_refused(bench):
    copying, running = code_blocks("docs/additions.md", "sh")[0].splitlines()
    subprocess.run(copying, shell=True, cwd=bench.folder, check=True)
    assert bench.exit_code([*shlex.split(running), "--dry-run"]) == 0
    bench.write("baselines/centroid.py", CENTROID + "PREPARATION = 'zscore'\n")
    bench.config["methods"] = "[nearest_mean_r,centroid]"
    bench.run()
    scores = bench.trials().groupby("method")["accuracy"].agg(list)
    np.testing.assert_allclose(scores["nearest_mean_r"], scores["centroid"])
    exported = list(bench.folder.glob("results/prepared/.exported/*/*/*/[tc]*.gz"))
    assert exported
    assert not any("label" in pd.read_csv(path) for path in exported)
    script = (bench.folder / "baselines/nearest_mean_r.R").read_text()
    for labels, message in [('rep("z", nrow(test))', "Unknown labels"), ('"0"', "Expected 72")]:
        wrong = script.replace('rownames(means)[max.col(scores, "first")]', labels)
        bench.write("baselines/nearest_mean_r.R", wrong)
        assert f"nearest_mean_r on wine: 3 failed. ValueError: {message}" in bench.run(ok=False)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_a_rule_gives_probabilities_and_numbers_and_gets_its_seed_and_types(bench, monkeypatch):
    shutil.copytree(ROOT / "baselines/examples", bench.folder / "baselines", dirs_exist_ok=True)
    tables = make_tables(rows=120, classes=("007", "NA", 'x "y"'))
    for name, X, y in (("old", tables.old, tables.old_y), ("new", tables.new, tables.new_y)):
        X = X.assign(colour=np.resize(["red", "blue"], 120))
        X.assign(y=y).to_parquet(bench.folder / f"{name}_kinds.parquet")
        X.assign(y=X["c10"] + X["c11"]).to_parquet(bench.folder / f"{name}_amount.parquet")
    pairs = {
        name: {"former": f"old_{name}.parquet", "current": f"new_{name}.parquet", "target": "y"}
        for name in ("kinds", "amount")
    }
    bench.write("mine.json", json.dumps({"extra_datasets": pairs, "labels": {"budgets": [0, 40]}}))
    bench.config |= {"datasets": "[kinds,amount]", "methods": "[nearest_mean_r]", "trials": 1}
    bench.run("labels", flags=["--configfile", "mine.json"])
    cells = bench.trials("labels").set_index(["dataset", "labels"])
    assert cells["status"].tolist() == ["not_applicable", "ok"] * 2
    assert cells.loc[("kinds", 40), "auc"] > 0.9
    assert cells.loc[("amount", 40), "relative_rmse"] < 0.8
    exported = bench.folder / "results/prepared/.exported/builtin/labels/kinds"
    line = pd.read_csv(exported / "index.csv").iloc[0]
    monkeypatch.chdir(bench.folder)
    assert line["seed"] == load_trial("kinds", labels=0, configfile="mine.json").seed
    types = pd.read_csv(exported / line["columns"]).query("table == 'current'").set_index("name")
    assert types.index.tolist() == pd.read_csv(exported / line["test"]).columns.tolist()
    assert types.loc[["c10", "colour=red"], "type"].tolist() == ["number", "category"]


CHOOSES = """
from sklearn.dummy import DummyClassifier
PREPARATION = None

def precompute(current):
    return current.iloc[:, 0].to_numpy().argsort(kind="stable")

def choose(current, count, precomputed, skip=0):
    return precomputed[skip : skip + count]

def fit(X, y, precomputed, unlabelled, skip=0):
    assert sorted(X.index) == sorted(precomputed[skip : skip + len(y)])
    assert len(X) + len(unlabelled) == len(precomputed)
    return DummyClassifier().fit(X, y)
"""


def test_a_method_that_chooses_gets_the_labels_of_its_rows_from_the_pool(bench, monkeypatch):
    bench.write("baselines/lowest.py", CHOOSES)
    bench.config |= {"trials": 1, "labels": "{budgets: [0, 9], overlaps: [0.5]}"}
    bench.config["settings"] = "{too_few: {file: lowest, skip: 50}}"
    log = bench.run("labels", methods="[lowest,too_few,lssvm]", ok=False)
    assert "too_few on wine: 1 failed. ValueError: `choose` must return 9 positions" in log
    methods = json.loads(bench.read("provenance.json"))["methods"]
    timings = pd.read_csv(bench.folder / "results/builtin/labels_timings.csv").query("labels == 9")
    assert timings["peak_mb"].between(20, 5000).all()
    assert (methods["lowest"]["chosen"], methods["lssvm"]["chosen"]) == (True, False)
    monkeypatch.chdir(bench.folder)
    trial = load_trial("wine", labels=9, overlap=0.5, preparation=None)
    assert not set(trial.offered) & set(trial.test)
    rows = trial.offered[trial.current.iloc[:, 0].to_numpy().argsort(kind="stable")[:9]]
    shares = pd.Series(trial.dataset.y[rows]).value_counts(normalize=True)
    given = load_predictions("builtin", "lowest")["probabilities"][0]
    assert {label: given[label] for label in shares.index} == pytest.approx(shares.to_dict())


@pytest.mark.parametrize(
    ("positions", "message"),
    [
        ([0, 1], "3 positions"),
        ([True, False, True], "whole numbers"),
        ([0.0, 1.0, 2.0], "whole numbers"),
        ([0, 1, -1], "0 to 4, got '-1'"),
        ([0, 1, 5], "0 to 4, got '5'"),
        ([0, 1, 1], "twice: '1'"),
    ],
)
def test_bad_positions_are_refused(positions, message):
    with pytest.raises(ValueError, match=message):
        checked_positions(positions, 3, 5)


def test_with_compute_the_others_come_from_the_shipped_scores(bench, mirrored, monkeypatch):
    mirror = mirrored("colic.arff").parent
    (bench.folder / "data/colic.arff").symlink_to(mirror / "colic.arff")
    bench.write("baselines/mine.py", "from lssvm import fit")
    bench.write("baselines/unlisted.py", "from lssvm import fit")
    bench.config = {"suite": "paper", "datasets": "[colic]", "trials": 3, "compute": "[mine]"}
    bench.config["methods"] = "all"
    assert ran(bench.run("all", run="builtin")) == ["mine"]
    scores = bench.trials().groupby("method", sort=False)["accuracy"].agg(list)
    assert scores["mine"] == pytest.approx(scores["lssvm"], abs=0.01)
    assert (scores.index[0], "anchor" in scores, "unlisted" in scores) == ("reform_a", True, False)
    methods = json.loads(bench.read("provenance.json"))["methods"]
    assert [name for name in methods if not methods[name]["shipped"]] == ["mine"]
    assert "`seed: 0`, not 1" in bench.run(seed=1, ok=False)
    bench.write("baselines/svm.py", "from lssvm import fit")
    assert "your files change 'svm'" in bench.run(ok=False)


def test_the_default_run_has_the_papers_methods_and_the_reproduction(bench, mirrored):
    (bench.folder / "data/colic.arff").symlink_to(mirrored("colic.arff"))
    bench.write("baselines/centroid.py", CENTROID)
    bench.config = {"datasets": "[colic]", "trials": 2, "reproduction": "{splits: 3}"}
    # These settings are for the standardised protocol, so they must not reach the reproduction.
    bench.run("all", settings="{lssvm_a: {penalty: 7}}")
    results = bench.folder / "results/paper"
    six = ["reform_a", "reform_b", "opid", "lssvm_a", "lssvm_ot", "svm"]
    standardised = (results / "trials/table1.csv").read_text()
    methods = pd.read_csv(results / "trials/table1.csv")["method"].unique().tolist()
    assert methods == [*six, "hfa", "anchor", "centroid", "impute"]
    cells = pd.read_csv(results / "reproduction.csv")
    assert cells.columns.tolist() == ["dataset", "method", "paper", "mean", "low", "high"]
    assert cells["paper"].tolist() == [0.619, 0.632, 0.565, 0.588, 0.600, 0.605]
    trials = pd.read_csv(results / "trials/reproduction.csv")
    splits = trials["accuracy"].to_numpy().reshape(6, 3, 10).mean(axis=2)
    np.testing.assert_allclose(cells["mean"], splits.mean(axis=1), atol=1e-4)
    np.testing.assert_allclose(cells["low"], np.percentile(splits, 5, axis=1), atol=1e-4)
    assert (bench.folder / "figures/paper/reproduction.pdf").exists()
    opening = (results / "report.html").read_text().partition("<nav>")[0]
    assert "Rectify Heterogeneous Models" in opening
    assert f"{splits[0].mean():.3f} (0.619)" in opening
    if shutil.which("pdflatex"):
        document = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        inputs = r"\input{results/paper/reproduction}\par\noindent\input{results/paper/table1}"
        bench.write("paper.tex", document + inputs + r"\end{document}")
        latex = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"]
        assert b"Overfull" not in subprocess.check_output(latex, cwd=bench.folder)

    # Table 1 under the published protocol is the reproduction's first split.
    bench.run("table1", protocol="published", methods="[lssvm_a,reform_a,anchor]")
    assert (results / "trials/table1.csv").read_text() == standardised
    published = pd.read_csv(bench.folder / "results/paper-published/trials/table1.csv")
    assert set(published["status"]) == {"ok"}
    both = published.merge(trials, on=["method", "trial"])
    assert len(both) == 4
    assert both["accuracy_x"].tolist() == both["accuracy_y"].tolist()
    assert "select no cell" in bench.run("reproduction", datasets="[wine]", ok=False)


def test_the_workflow_passes_snakemakes_linter(bench):
    assert "Congratulations" in bench.run(flags=["--lint"])
