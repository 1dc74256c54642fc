import shutil
import subprocess
import sys
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from helpers import make_tables

from reform import Anchor, FormerModel, ReformA, progress
from reform.cli.main import main

EXPORT = "export old.csv --target label -o old.reform"
ADAPT = "adapt old.reform new.csv --target label -o new.reform"
PREDICT = "predict new.reform new.csv -o out.csv"


def write(tables):
    tables.old.assign(label=tables.old_y).to_csv("old.csv", index=False)
    tables.new.assign(label=tables.few).to_csv("new.csv", index=False)


def run(*lines):
    assert [main(line.split()) for line in lines] == [0] * len(lines)


@pytest.fixture(scope="module")
def adapted(tmp_path_factory, tables):
    """A folder with both tables and both models."""
    with chdir(folder := tmp_path_factory.mktemp("adapted")):
        write(tables)
        run(EXPORT, ADAPT)
    return folder


def output():
    return pd.read_csv("out.csv", dtype=str, keep_default_na=False)


@pytest.mark.parametrize("classes", [("007", "NA", "None"), ("1", "2", "-1"), ("a,b", 'c"', "é")])
@pytest.mark.parametrize(("flag", "method"), [("", Anchor), (" --method reform_a", ReformA)])
def test_the_commands_give_the_librarys_predictions_as_typed(here, classes, flag, method):
    write(tables := make_tables(classes=classes))
    run(EXPORT, ADAPT + flag, PREDICT)
    model = method(FormerModel.from_data(tables.old, tables.old_y)).fit(tables.new, tables.few)
    assert output()["prediction"].tolist() == model.predict(tables.new).tolist()
    probabilities = output()[[f"probability_{label}" for label in model.classes_]].astype(float)
    np.testing.assert_allclose(probabilities, model.predict_proba(tables.new), atol=1e-4)


def test_identifiers_dates_and_text_are_reported_and_decide_nothing(here, capsys):
    write(tables := make_tables())
    run(EXPORT, ADAPT, PREDICT)
    expected = output()
    for X in (tables.old, tables.new):
        X["id"] = [f"{i % 3 * 200 + i // 3:04}" for i in range(600)]
        X["day"] = [f"{i % 3 + 1}/2/2026" for i in range(600)]
        X["remark"] = [f"a remark on row {i}" for i in range(600)]
    write(tables)
    run(EXPORT, ADAPT, PREDICT + " --keep id")
    pd.testing.assert_frame_equal(output(), tables.new[["id"]].join(expected))
    printed = capsys.readouterr().out
    for what in ("'id': an identifier", "'day': a date", "'remark': free text"):
        assert printed.count(what) == 2


def test_adapt_says_what_changed(here, capsys):
    tables = make_tables()
    tables.new["c12"] = tables.new["c12"] * 1.8 + 32
    write(tables)
    run(EXPORT, ADAPT)
    printed = capsys.readouterr().out
    for line in (
        "Shared columns (4): 'c10', 'c11', 'c12', 'c13'",
        "Lost columns (10): 'c0'",
        "New columns (10): 'c14'",
        "Labelled rows: 6 of 600",
        "moved (1):\n  'c12': in other units",
        "These labels cannot tell, as they are too few. Accuracy on 6 left-out labels",
    ):
        assert line in printed


def test_a_formula_is_written_as_text(here):
    tables = make_tables(classes=("=1+1", "-1", "@home"))
    write(tables)
    run(EXPORT, ADAPT, PREDICT)
    assert set(output()["prediction"]) == {"'=1+1", "-1", "@home"}


def test_embeddings_come_from_a_file(here):
    tables = make_tables()
    tables.new, tables.few = tables.old.add_prefix("n"), None
    write(tables)
    names = pd.Index([*tables.old, *tables.new], name="column")
    pd.DataFrame(np.vstack([np.eye(14)] * 2), names).to_csv("vectors.csv")
    run(EXPORT, ADAPT + " --embeddings vectors.csv", PREDICT)
    assert np.mean(output()["prediction"] == tables.old_y) > 0.85


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("export old.csv --target lable -o kept", "Did you mean 'label'"),
        ("export gone.csv --target label -o kept", "gone.csv: No such file"),
        ("export old.csv --target c0 --kind classes -o kept", "Is this the target"),
        ("export old.csv --target label --kind number -o kept", "must hold numbers"),
        ("export old.csv -o kept", "with --target"),
        ("export old.csv --target label --ignore c99 -o kept", "Unknown column 'c99'"),
        ("export kept --target label -o kept", "also an input"),
        ("export new.reform -o kept", "reform predict"),
        ("adapt new.reform new.csv --target label -o kept", "reform predict"),
        ("predict old.csv new.csv -o kept", "not a reform model"),
        (f"{ADAPT} --rename c99 c14 -o kept", "Unknown former column 'c99'"),
        (f"{ADAPT} --rename c0 c99 -o kept", "Unknown current column 'c99'"),
        (f"{ADAPT} --rename c0 c14 --rename c1 c14 -o kept", "'c0', 'c1' would have one name"),
        ("predict old.reform new.csv -o kept", "reform adapt"),
        ("predict new.reform old.csv -o kept", "lacks columns that the model uses: 'c14'"),
        ("predict new.reform new.csv -o no/kept", "folder that exists"),
        ("init .", "not an empty folder"),
    ],
)
def test_bad_input_gives_one_line_and_keeps_the_output(here, adapted, capsys, line, message):
    shutil.copytree(adapted, here, dirs_exist_ok=True)
    (here / "kept").write_text("precious")
    assert main(line.split()) == 1
    error = capsys.readouterr().err
    assert message in error
    assert error.count("\n") == 1
    assert (here / "kept").read_text() == "precious"


@pytest.mark.parametrize("command", ["export", "adapt", "predict", "init", "try", "verify"])
def test_help_shows_an_example_and_loads_no_numerical_library(command):
    words = [sys.executable, "-X", "importtime", "-c", "from reform.cli.main import main; main()"]
    done = subprocess.run([*words, command, "--help"], capture_output=True, text=True)
    assert f"example:\n  reform {command} " in done.stdout
    assert "numpy" not in done.stderr


@pytest.mark.parametrize("terminal", [True, False])
def test_long_work_shows_progress_on_a_terminal_only(here, tables, monkeypatch, capsys, terminal):
    write(tables)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    run(EXPORT)
    assert ("Growing trees" in capsys.readouterr().err) == terminal
