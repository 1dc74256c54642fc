from pathlib import Path

import pandas as pd
import pytest
from helpers import run
from numpy.testing import assert_allclose

from reform import Anchor
from reform.cli.main import main


@pytest.fixture
def model(here, tables, former):
    tables.new.to_csv("rows.csv", index=False)
    (model := Anchor(former).fit(tables.new, tables.few)).save("new.reform")
    return model


def test_check_exits_with_1_and_names_each_column_that_is_not_ok(model, tables, capsys):
    run("check new.reform rows.csv")
    assert capsys.readouterr().out == "All columns are ok (14).\n"
    later = tables.new.drop(columns="c10").assign(c11=None, c12=tables.new["c12"] * 9)
    later.to_csv("later.csv", index=False)
    assert main(["check", "new.reform", "later.csv"]) == 1
    out, error = capsys.readouterr()
    starts = [line.split()[:2] for line in out.splitlines()]
    assert starts == [["missing", "'c10':"], ["empty", "'c11':"], ["moved", "'c12':"]]
    assert "3 of 14 columns" in error


def test_predict_explains_as_python_does(model, tables):
    run("predict new.reform rows.csv --explain --for-class b --plot p.svg --keep c10 -o out.csv")
    found = pd.read_csv("out.csv").filter(regex="^base|^contribution_")
    expected = model.explain(tables.new, for_class="b")
    assert [name.removeprefix("contribution_") for name in found] == list(expected)
    assert_allclose(found, expected, atol=1e-3)
    assert "<svg" in Path("p.svg").read_text()
    for flags in (["--for-class", "b"], ["--explain", "--plot", "rows.txt"]):
        assert main(["predict", "new.reform", "rows.csv", "-o", "no.csv", *flags]) == 1
    assert not Path("no.csv").exists()


def test_both_commands_spell_a_column_as_the_file_does(model, tables, capsys):
    tables.new.assign(c12=tables.new["c12"] * 9).rename(columns=str.upper).to_csv(
        "x.csv", index=False
    )
    assert main(["check", "new.reform", "x.csv"]) == 1
    assert "'C12'" in capsys.readouterr().out
    run("predict new.reform x.csv --explain -o out.csv")
    assert "contribution_C12" in pd.read_csv("out.csv")
