"""Each test takes one way in which a table could show what the code of today would not give."""

import json
import os
import re
import shutil
import sqlite3
import sys
from contextlib import closing

import pandas as pd
import pytest
from helpers import ROOT, make_tables, planned, ran

CONSTANT = """
class Constant:
    def predict(self, X):
        return [label()] * len(X)

def fit(X, y):
    return Constant()
"""
# In wine's test rows, each class has another share.
SHARES = {"0": 1 / 3, "1": 29 / 72, "2": 19 / 72}
LABEL = "def label():\n    return '{}'\n"
BY_OWN_PLACE = """
from pathlib import Path
label = lambda: (Path(__file__).resolve().parents[1] / "label.txt").read_text()
"""
NATIVELY = """
import sqlite3
label = lambda: sqlite3.connect("baselines/label.db").execute("select * from t").fetchone()[0]
"""


def predicted(bench):
    """The one class that each method said."""
    means = bench.trials().groupby("method")["accuracy"].mean()
    return {
        method: next(label for label, share in SHARES.items() if abs(share - mean) < 0.01)
        for method, mean in means.items()
    }


def reaching_methods(bench, elsewhere):
    """Methods that each get their label in another way, with the files that they must declare."""
    far = f"import sys\nsys.path.append({str(elsewhere)!r})\nfrom far import label"
    bench.write("outer.py", "from inner import label")
    return {
        "by_path": (far, [str(elsewhere)]),
        "by_root": ("from outer import label", ["outer.py", "inner.py"]),
        "lazily": ("label = lambda: __import__('la' + 'te').label()", ["late.py"]),
        "from_data": ("label = lambda: open('label.txt').read()", ["label.txt"]),
        "from_above": ("label = lambda: open('../above.txt').read()", ["../above.txt"]),
        "by_own_place": (BY_OWN_PLACE, ["label.txt"]),
    }


def write_label(bench, elsewhere, label):
    # Each edit sets the file's time back, as `cp -p` or `mv` of an older version does.
    for path in (elsewhere / "far.py", "inner.py", "late.py", "baselines/_b.py"):
        bench.write(path, LABEL.format(label))
        os.utime(bench.folder / path, (1e9 - int(label), 1e9 - int(label)))
    bench.write("label.txt", label)
    bench.write("../above.txt", label)
    with closing(sqlite3.connect(bench.folder / "baselines/label.db")) as database:
        database.executescript(f"drop table if exists t; create table t as select '{label}'")


def test_an_edit_counts_however_the_code_was_reached(bench, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    heads = {
        name: f"INPUTS = {inputs}\n{head}"
        for name, (head, inputs) in reaching_methods(bench, elsewhere).items()
    }
    heads |= {"by_sibling": "from _b import label", "natively": NATIVELY}
    for name, head in heads.items():
        bench.write(f"baselines/{name}.py", head + CONSTANT)
    bench.config["methods"] = f"[lssvm,{','.join(heads)}]"

    def say(label):
        write_label(bench, elsewhere, label)
        log = bench.run()
        trials = bench.trials().query("method != 'lssvm'")
        assert trials["accuracy"].tolist() == pytest.approx([SHARES[label]] * 24, abs=1e-5)
        return ran(log)

    say("0")
    assert say("1") == sorted(heads)
    bench.write("baselines/_b.py~", "an editor's backup")
    assert "Nothing to be done" in bench.run()


def test_an_undeclared_file_fails_its_method_and_names_inputs(bench, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    methods = reaching_methods(bench, elsewhere)
    for name, (head, _) in methods.items():
        bench.write(f"baselines/{name}.py", head + CONSTANT)
    write_label(bench, elsewhere, "0")
    log = bench.run(methods=f"[{','.join(methods)}]", ok=False)
    assert set(bench.trials()["status"]) == {"failed"}
    assert set(re.findall(r"(\w+) on wine: 3 failed.*INPUTS", log)) == set(methods)


def test_an_edit_to_a_metrics_file_scores_again_and_fits_nothing(bench):
    (bench.folder / "metrics").mkdir()
    bench.write("metrics/fee.py", "def score(truth):\n    return int(open('fee.txt').read())\n")
    bench.write("fee.txt", "1")
    assert "INPUTS" in bench.run(ok=False)
    with (bench.folder / "metrics/fee.py").open("a") as file:
        file.write("INPUTS = ['fee.txt']")
    bench.run()
    bench.write("fee.txt", "2")
    assert ran(bench.run()) == []
    assert set(bench.trials()["fee"]) == {2}


def test_a_dataset_that_is_replaced_by_an_older_file_is_read_again(bench):
    tables = make_tables(rows=90)
    config = {"datasets": "[mine]", "extra_datasets": "{mine: {file: mine.csv, target: y}}"}
    means = []
    for y in (tables.old_y, sorted(tables.old_y)):
        tables.old.assign(y=y).to_csv(bench.folder / "mine.csv", index=False)
        os.utime(bench.folder / "mine.csv", (1e9, 1e9))
        bench.run(**config)
        means.append(bench.trials()["accuracy"].mean())
    assert means[0] > 0.5 > means[1]


def test_without_snakemakes_records_everything_runs_again(bench):
    bench.run()
    shutil.rmtree(bench.folder / ".snakemake")
    assert {"fetch", "predict"} <= planned(bench.run(flags=["--dry-run"], seed=1))


def test_a_method_edited_after_planning_is_not_cached_under_the_planned_key(bench):
    first, second = (LABEL.format(label) + CONSTANT for label in "01")
    bench.write("baselines/mine.py", first)
    bench.write("edited.txt", second)
    rules = bench.folder / "Snakefile"
    usual = rules.read_text()
    rules.write_text(usual + "onstart:\n    shell('cp edited.txt baselines/mine.py')\n")
    bench.run(methods="[mine]")
    rules.write_text(usual)
    bench.write("baselines/mine.py", first)
    bench.run(methods="[mine]")
    assert predicted(bench) == {"mine": "0"}


def test_forceall_runs_every_cell_again(bench):
    bench.run()
    assert ran(bench.run(flags=["--forceall"])) == ["lssvm"]


def test_an_edit_to_the_library_runs_the_rules_that_it_can_change(bench, tmp_path):
    package = shutil.copytree(ROOT / "reform", tmp_path / "copy" / "reform")
    for name in ("Snakefile", "config.yaml", "workflow", "baselines"):
        (package.parent / name).symlink_to(ROOT / name)

    def after_editing(name):
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        usual = (package / name).read_text() if (package / name).exists() else None
        (package / name).write_text(f"{usual or ''}# edited\n")
        assert bench.exit_code(bench.words(flags=["--dry-run"]), library=package.parent) == 0
        (package / name).unlink() if usual is None else (package / name).write_text(usual)
        return planned(bench.printed.read_text()) & {"fetch", "prepare"}

    assert after_editing("cli/verify.py") == set()
    assert after_editing("paper/emit.py") == {"prepare"}
    assert after_editing("tables/columns.py") == {"fetch", "prepare"}
    assert after_editing("new/deeper/module.py") == {"fetch", "prepare"}


def test_a_package_that_a_method_imports_is_in_its_key_and_its_provenance(bench):
    site = bench.folder / "site"
    (info := site / "their_labels-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: their-labels\nVersion: 1.0\n")
    bench.write("baselines/mine.py", "from theirs import label" + CONSTANT)
    for label in "01":
        (site / "theirs.py").write_text(LABEL.format(label) + "#" * int(label))
        (info / "RECORD").write_text(f"theirs.py,sha256={label},\n")
        assert bench.exit_code(bench.words(methods="[mine]"), library=site) == 0
        assert predicted(bench) == {"mine": label}
    packages = json.loads(bench.read("provenance.json"))["methods"]["mine"]["packages"]
    assert packages == {"their-labels": "1.0"}


def test_given_is_what_was_passed(bench):
    bench.write("borrowed.py", LABEL.format(0) + CONSTANT.replace("y)", "y, former_data)"))
    bench.write("baselines/mine.py", "from borrowed import fit\nINPUTS = ['borrowed.py']")
    bench.run(methods="[lssvm,lssvm_a,mine,anchor]")
    given = pd.read_csv(bench.folder / "results/builtin/table1.csv", index_col=0).loc["given"]
    assert set(given["mine"]) == {"former rows"}
    assert set(given["lssvm"]) == {"labels only"}
    assert set(given["anchor"]) == {"former model (full summary), unlabelled"}
    assert set(given["lssvm_a"]) == {"former model (weights only)"}


def test_a_quick_run_leaves_the_full_ones_files_alone(bench):
    bench.run("all", methods="[lssvm,svm]")
    full = {name: bench.read(name) for name in ("trials/table1.csv", "table1.md", "report.html")}
    assert "results/builtin-quick/" in bench.run(trials=1)
    assert {name: bench.read(name) for name in full} == full
    assert len(pd.read_csv(bench.folder / "results/builtin-quick/trials/table1.csv")) == 1
    bench.run(methods="[lssvm,svm]", trials=4)
    assert len(bench.trials()) == 8
    assert not (bench.folder / "results/builtin/report.html").exists()


@pytest.mark.parametrize("unlabelled", ["all", "held_out"])
def test_no_setting_of_figure_3_changes_table_1(bench, unlabelled):
    bench.config |= {"unlabelled": unlabelled, "methods": "[label_spreading]", "trials": 2}
    bench.run()
    alone = bench.read("trials/table1.csv")
    bench.run("all", figure3="{datasets: [wine], overlaps: [0.1], shots: [2, 20]}")
    assert bench.read("trials/table1.csv") == alone
    assert set(bench.trials("shots")["status"]) == {"ok"}


def test_a_cut_off_cache_is_worked_out_again(bench):
    bench.run("all")
    expected = bench.read("trials/table1.csv")
    scores, predictions = "results/*/scores/*/*", "results/*/predictions/*/*"
    for patterns in ([scores], ["results/prepared/*/*/*/*", predictions], ["data/*/*", scores]):
        for pattern in patterns:
            for path in list(bench.folder.glob(pattern)) or pytest.fail(pattern):
                os.truncate(path, path.stat().st_size // 2)
        (bench.folder / "results/builtin/report.html").unlink()
        bench.run("all")
        assert bench.read("trials/table1.csv") == expected


SLOW = """
import time

def precompute():
    time.sleep({eager})
    return []

def fit(X, y, precomputed):
    time.sleep(0 if precomputed else {lazy})
    precomputed.append("done")
    return Constant()
"""


def test_shared_work_is_charged_alike_whether_it_is_done_early_or_late(bench):
    tables = make_tables(rows=90)
    tables.old.assign(y=tables.old_y).to_csv(bench.folder / "old.csv", index=False)
    tables.new.assign(y=tables.new_y).to_csv(bench.folder / "new.csv", index=False)
    # The methods wind the clock on, so that the machine's speed plays no part.
    clock = "import time\nnow = [0]\ntime.perf_counter = lambda: now[0]\n"
    clock += "time.sleep = lambda seconds: now.append(now.pop() + seconds)\n"
    for name, (eager, lazy) in {"eager": (7, 0), "lazy": (0, 7)}.items():
        code = clock + LABEL.format("a") + CONSTANT + SLOW.format(eager=eager, lazy=lazy)
        bench.write(f"baselines/{name}.py", code)
    pair = "{pair: {former: old.csv, current: new.csv, target: y}}"
    bench.run(cores=1, methods="[eager,lazy]", datasets="[pair]", extra_datasets=pair)
    timings = pd.read_csv(bench.folder / "results/builtin/timings.csv")
    seconds = timings.groupby("method")["fit_seconds"]
    assert seconds.sum().to_dict() == pytest.approx({"eager": 7, "lazy": 7}, abs=1e-3)
    assert seconds.get_group("eager").tolist() == pytest.approx([7 / 3] * 3, abs=1e-3)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_method_that_moves_or_forks_gets_its_true_status(bench):
    moves = CONSTANT.replace("return Constant()", "return os.chdir('baselines') or Constant()")
    bench.write("baselines/moves.py", "import os\n" + LABEL.format(0) + moves)
    forks = "import os, time\ndef fit(X, y):\n    os._exit(3) if os.fork() else time.sleep(60)"
    bench.write("baselines/forks.py", forks)
    log = bench.run(methods="[moves,forks]", time_limit=10, trials=2, cores=1, ok=False)
    statuses = bench.trials().groupby("method")["status"].agg(set).to_dict()
    assert statuses == {"moves": {"ok"}, "forks": {"failed"}}
    assert "exit code 3" in log
