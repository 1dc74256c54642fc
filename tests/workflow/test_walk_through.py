"""docs/extending.md as written, on fewer trials and datasets."""

import json
import re
import shutil
import subprocess
import sys

import pandas as pd
from helpers import code_blocks, ran

from reform.bench import load_predictions, load_trial
from reform.cli.main import main

PAGE = "docs/extending.md"
SMALL = "datasets=[colic,spectf] trials=2 suites={few:[soybean]} tuning={suite:few,trials:1}"
SMALL += " reproduction={splits:1}"


def shell(line, ok=True):
    done = subprocess.run(line, shell=isinstance(line, str), capture_output=True, text=True)
    assert (done.returncode == 0) == ok, done.stdout[-2000:] + done.stderr[-3000:]
    return done.stdout + done.stderr


def test_from_an_empty_folder_to_a_compiled_table(here, bench, mirrored, monkeypatch, capsys):
    monkeypatch.setenv("REFORM_DATA_MIRROR", str(mirrored("colic.arff").parent))
    start, attempt, run, latex, verify = code_blocks(PAGE, "sh")
    method, *notebooks = code_blocks(PAGE, "python")
    shell(start)
    monkeypatch.chdir(study := here / "study")
    results = study / "results/study"
    (study / "baselines/drift.py").write_text(method)
    (study / "study.yaml").write_text(code_blocks(PAGE, "yaml")[0])
    words = [*run.split(), "--config", *(word.replace(":", ": ") for word in SMALL.split())]
    shell(words)
    for code in notebooks:
        exec(code, {})

    tried = pd.read_csv(results / "tuning.csv")
    assert set(tried["datasets"]) == {"soybean"}
    assert tried["chosen"].tolist() == [i == tried["score"].idxmax() for i in range(2)]
    weight = json.loads(tried.loc[tried["chosen"], "settings"].item())["weight"]
    record = json.loads((results / "provenance.json").read_text())
    assert f"weight={weight}, rounds=3" in record["methods"]["drift"]["settings"]["table1"]
    assert set(record["data"]) == {"colic", "spectf"}

    trials = pd.read_csv(results / "trials/table1.csv").set_index(["method", "dataset", "trial"])
    assert main([*attempt.split()[1:-1], str(weight)]) == 0
    assert (
        f"accuracy: {trials.loc[('drift', 'colic', 1), 'accuracy']:.6f}" in capsys.readouterr().out
    )
    for name in ("drift", "still"):
        assert main(["try", name, "colic", "--trial", "1", "--configfile", "study.yaml"]) == 0
        printed = capsys.readouterr().out
        assert f"accuracy: {trials.loc[(name, 'colic', 1), 'accuracy']:.6f}" in printed
        assert ("tuned in results/study" in printed) == (name == "drift")
    rows = load_predictions("study", "drift").query("dataset == 'colic' and trial == 1")
    assert rows["truth"].tolist() == load_trial("colic", 1).y_test.tolist()

    table = (results / "table1.tex").read_text()
    assert table.count(r"\begin{tabular}") == 1
    order = " & Drift & No drift & REFORM-A & REFORM-B & OPID & LSSVM-A & LSSVM-OT & SVM"
    assert order in re.sub(r"\\shortstack|\\\\|[{}]", "", table)
    assert re.findall(r"W/T/L (\w+)", table) == ["Drift"]
    means = trials.groupby("method")["accuracy"].mean()
    gain = f"{means['still'] - means['drift']:+.3f}"
    assert f"| No drift | {gain} |" in (results / "ablation.md").read_text()
    if shutil.which("pdflatex"):
        (study / "paper.tex").write_text(code_blocks(PAGE, "latex")[0])
        assert "Overfull" not in shell(latex)

    assert main(verify.split()[1:]) == 0
    trials.loc[trials.index.isin(["svm"], level="method"), "accuracy"] = 0.01
    trials.to_csv(results / "trials/table1.csv")
    assert main(verify.split()[1:]) == 1
    assert "svm on" in capsys.readouterr().err

    longer = "settings={drift: {grid: {weight: [1, 10, 3]}}}"
    bench.folder = study
    assert bench.exit_code([*words, longer]) == 0
    log = bench.printed.read_text()
    assert ran(log) == ["drift"]
    assert log.count("drift on soybean") == 1


def test_a_method_that_fails_shows_its_own_traceback_and_prints(bench, monkeypatch, capsys):
    bench.write("baselines/mine.py", "def fit(X, y):\n    print(len(X))\n    raise ValueError('x')")
    monkeypatch.chdir(bench.folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert main(["try", "mine", "wine", "--shots", "4"]) == 1
    printed = capsys.readouterr()
    assert printed.out == "12\n"
    assert 'mine.py", line 3, in fit' in printed.err
    assert main(["try", "anchor", "wine", "--labels", "999"]) == 1
    assert "has room for" in capsys.readouterr().err


def test_a_method_that_takes_the_weights_alone_cannot_reach_the_summary(here):
    trial = load_trial("wine")
    assert trial.former.trees is not None
    weights = trial.former_weights
    assert weights.trees is weights.class_model is weights.summary().profiles is None
