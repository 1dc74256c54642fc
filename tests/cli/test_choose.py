import re

import numpy as np
import pandas as pd
import pytest
from helpers import code_blocks, commands, run

from reform import AdaptedModel, Anchor, FormerModel
from reform.cli.main import main

CHOOSE = "choose old.reform new.csv --target label -n 12"
ADAPT = "adapt old.reform new.csv --target label -o new.reform"


@pytest.fixture
def new(here, tables, former):
    """A table with no column of labels."""
    former.save("old.reform")
    table = tables.new[:90].round(5).assign(id=[f"{row:04}" for row in range(90)])
    table.to_csv("new.csv", index=False)
    return table


def fill_in(path, y):
    """As in a spreadsheet, which sorts the rows, rounds numbers and drops leading zeros."""
    rows = pd.read_csv(path).round(1).sort_values("c10")
    rows.assign(label=y[rows["id"]]).to_csv(path, index=False)
    return rows["id"].tolist()


def refusal(line, capsys):
    assert main(line.split()) == 1
    return capsys.readouterr().err


def test_two_rounds_of_labelling_give_the_librarys_model_and_figures(new, tables, former, capsys):
    run(f"{CHOOSE} -o first.csv")
    written = pd.read_csv("first.csv", dtype={"id": str})
    expected = new.iloc[Anchor(former).fit(new).choose(new, 12)].reset_index(drop=True)
    pd.testing.assert_frame_equal(written.drop(columns=["reform_row", "label"]), expected)
    rows = fill_in("first.csv", tables.new_y)
    run(f"{CHOOSE} --labels first.csv -o second.csv")
    rows += fill_in("second.csv", tables.new_y)
    run(f"{ADAPT} --labels first.csv second.csv")
    model = Anchor(former).fit(new, pd.Series(tables.new_y[:90]).where(new.index.isin(rows)))
    loaded, printed = AdaptedModel.load("new.reform"), capsys.readouterr().out
    np.testing.assert_allclose(loaded.predict_proba(new), model.predict_proba(new), atol=1e-4)
    assert "Labelled rows: 24 of 90" in printed
    figures = model.evaluate().set_index(["model", "metric"])
    assert "AUC {:.3f} ({:.3f} to {:.3f})".format(*figures.loc["adapted", "auc"]) in printed
    figures = figures.loc["adapted", "accuracy"]
    assert "the adapted model       {:.2f} ({:.2f} to {:.2f})".format(*figures) in printed


def test_numbers_are_chosen_from_parquet_with_its_ignored_columns(new, tables, capsys):
    FormerModel.from_data(tables.old[:99], tables.old["c0"][:99].to_numpy()).save("old.reform")
    known = new["c14"].where(new.index < 8)
    new.assign(label=known, tags=[[1]] * 90).to_parquet("new.parquet")
    run(f"{CHOOSE.replace('.csv', '.parquet')} --ignore id -o rows.csv")
    assert min(fill_in("rows.csv", new["c14"].to_numpy())) >= 8
    run(f"{ADAPT.replace('.csv', '.parquet')} --labels rows.csv")
    assert "RMSE on 20 left-out labels" in capsys.readouterr().out


def test_no_label_is_lost_or_reaches_another_row(new, tables, capsys):
    run(f"{CHOOSE} -o rows.csv")
    run(f"{CHOOSE} -o rows.csv")
    assert "holds no label yet" in refusal(f"{ADAPT} --labels rows.csv", capsys)
    fill_in("rows.csv", tables.new_y)
    assert "may hold labels" in refusal(f"{CHOOSE} -o rows.csv", capsys)
    new.assign(label="a").to_csv("new.csv", index=False)
    assert "has two labels" in refusal(f"{ADAPT} --labels rows.csv", capsys)
    assert "table's own column" in refusal(f"{ADAPT} --labels new.csv", capsys)
    assert "only 0 of 90 are unlabelled" in refusal(f"{CHOOSE} -o more.csv", capsys)
    new.assign(c10=new["c10"] + 1).to_csv("new.csv", index=False)
    assert "the table has no row" in refusal(f"{ADAPT} --labels rows.csv", capsys)


def test_groups_and_the_way_of_picking_reach_the_fit(new, tables, former, capsys):
    y, groups = pd.Series(tables.new_y[:90]).where(new.index < 18), new.index // 2
    new.assign(label=y, visitor=groups).to_csv("new.csv", index=False)
    run(f"{ADAPT} --group visitor --picked by_class")
    model = Anchor(former, picked="by_class").fit(new, y, groups=groups)
    loaded = AdaptedModel.load("new.reform")
    np.testing.assert_allclose(loaded.predict_proba(new), model.predict_proba(new), atol=1e-4)
    assert re.search("cannot tell.* 18 left-out", capsys.readouterr().out)
    assert "Did you mean 'visitor'" in refusal(f"{ADAPT} --group visiter", capsys)


def test_the_labelling_pages_examples_run(here):
    given = {}
    for block in code_blocks("docs/labelling.md", "python"):
        exec(block, given)
    assert given["y"].count() == 40
    assert given["scores"]["estimate"][0] > 0.9
    given["former"].save("old.reform")
    given["X"].assign(id=given["X"].index).to_csv("new.csv", index=False)
    for words in commands("docs/labelling.md"):
        assert main(words[1:]) == 0
        if words[1] == "choose":
            rows = pd.read_csv(words[-1])
            rows.assign(label=rows["id"].map(given["answers"])).to_csv(words[-1], index=False)
    assert (
        AdaptedModel.load("new.reform").score(given["X"], given["answers"][250:].astype(str)) > 0.9
    )
