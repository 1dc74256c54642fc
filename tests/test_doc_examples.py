"""The examples of the docs' reference pages. The README's and the walk-throughs' are elsewhere."""

import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import code_blocks, commands, make_tables, planned
from sklearn.neural_network import MLPClassifier

import reform
from reform.bench import load_trial
from reform.cli.main import build_parser, main


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_librarys_page(here, monkeypatch):
    tables = make_tables(rows=200)
    names = {"c0": "bp", "c14": "sys", "c10": "kg"}
    old, new = (X.rename(columns=names) for X in (tables.old, tables.new))
    given = {"X_old": old, "y_old": tables.old_y, "X_few": new[:12], "y_few": tables.new_y[:12]}
    given |= {"X_rest": new[12:], "X_new": new, "costs": pd.DataFrame(1.0, [*new], [*old])}
    given["network"] = MLPClassifier(8, random_state=0, max_iter=50, learning_rate_init=0.03)
    given["network"].fit(old, tables.old_y)
    # A word2vec file stands for the download, which has a test of its own.
    (here / "words.txt").write_text("pressure 1 0\nweight 0 1\n")
    embed = reform.embed
    monkeypatch.setattr(reform, "embed", lambda described: embed(described, "words.txt"))
    for block in code_blocks("docs/library.md", "python"):
        exec(block, given)
        assert np.mean(given["model"].predict(new) == tables.new_y) > 0.7
    assert given["vectors"].index.tolist() == ["bp", "sys", "kg"]


def test_the_command_lines_page(here):
    tables = make_tables(rows=200)
    tables.old.assign(label=tables.old_y).to_csv("old.csv", index=False)
    tables.new.assign(label=tables.few).to_csv("new.csv", index=False)
    tables.new.to_csv("rows.csv", index_label="id")
    *here_and_now, attempt, verify = (words[1:] for words in commands("docs/command-line.md"))
    assert list(map(main, here_and_now)) == [0] * 6
    assert pd.read_csv("predictions.csv")["id"].tolist() == list(range(200))
    # These two need the paper's data, and run in test_walk_through.py.
    assert [build_parser().parse_args(w).command for w in (attempt, verify)] == ["try", "verify"]


def test_the_benchmarks_commands_are_planned(bench):
    """They take minutes as written. Other tests run each target on less."""
    bench.write("baselines/mine.py", "from lssvm import fit")
    runs = [words for words in commands("docs/running.md") if "--cores" in words]
    assert len(runs) == 10
    for words in runs:
        assert bench.exit_code([*words, "--dry-run"]) == 0
        assert "predict" in planned(bench.printed.read_text())


def test_the_added_datasets_run(bench):
    datasets, suites = map(yaml.safe_load, code_blocks("docs/additions.md", "yaml"))
    tables, data = make_tables(rows=90), bench.folder / "data"
    old, new = tables.old, tables.new
    sexes = np.resize(["Male", "Female"], 90), np.resize(["M", "F"], 90)
    files = {
        "churn": old.assign(left=tables.old_y),
        "2025": old.assign(fault=tables.old_y),
        "2026": new.assign(fault=tables.new_y),
        "clinic": old.assign(stay=tables.old_y, bp=old["c0"], sex=sexes[0], height=old["c1"]),
        "hospital": new.assign(
            stay=tables.new_y, systolic=new["c14"], sex=sexes[1], height=1.0, discharge_note="well"
        ),
    }
    for name, table in files.items():
        table.to_csv(data / f"{name}.csv", index=False)
    bench.write("mine.yaml", yaml.safe_dump(datasets | suites))
    flags = ["--configfile", "mine.yaml"]
    bench.run(flags=[*flags, "--dry-run"], suite="mine", datasets=None)
    # The others are downloads.
    local = ["churn", "sensors", "patients", "churn+shares"]
    bench.run(flags=flags, datasets=f"[{','.join(local)}]", trials=1, run="builtin")
    assert bench.trials().query("status == 'ok'")["dataset"].tolist() == local


def test_the_datasets_with_groups_times_and_regions_give_trials(here):
    tables, data = make_tables(rows=300), here / "data"
    data.mkdir()
    rows = np.arange(300)
    visits = tables.old.assign(admitted=tables.old_y, patient=rows // 2, day=rows // 10)
    visits.to_csv(data / "visits.csv", index=False)
    region = np.resize(["north", "east", "south"], 300)
    sales = tables.old.assign(amount=tables.new["c20"], region=region)
    sales.to_csv(data / "sales.csv", index=False)
    (here / "mine.yaml").write_text(*code_blocks("docs/datasets.md", "yaml"))
    by_time, by_region = (
        load_trial(name, labels=20, configfile="mine.yaml") for name in ("visits", "regions")
    )
    assert (len(by_time.former_data[1]), len(by_region.former_data[1])) == pytest.approx(
        (150, 200), abs=10
    )


def test_the_example_of_choose_runs(here, capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (here / "baselines").mkdir()
    (choose,) = code_blocks("docs/additions.md", "py")
    (here / "baselines/largest.py").write_text(code_blocks("README.md", "py")[0] + choose)
    assert main(["try", "largest", "wine", "--labels", "20"]) == 0
    assert "It chose its rows to label." in capsys.readouterr().out
