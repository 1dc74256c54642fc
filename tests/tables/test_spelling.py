"""One set of rules for names, categories and labels, in Python and in the commands."""

import os
import threading
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import make_tables, run
from numpy.testing import assert_allclose

from reform import AdaptedModel, Anchor, FormerModel, ReformA, match_columns
from reform.cli.main import main
from reform.tables import thinning
from reform.tables.labels import respelt_classes, split_labels

RANDOM = np.random.default_rng(0)
Y = np.array(["no", "yes"] * 60, dtype=object)
NOISE = pd.DataFrame(RANDOM.normal(size=(120, 2)), columns=["a", "b"])


def adapted(column, name="x", **options):
    X = NOISE.assign(**{name: column})
    return Anchor(FormerModel.from_data(X, Y, **options)).fit(X, Y)


@pytest.mark.parametrize(
    ("labels", "known", "expected"),
    [
        (["cat", "Cat", "cat", " CAT "], [], ["cat"] * 4),
        (["AA", "Aa", "aa"], [], ["AA", "Aa", "aa"]),
        (["no", "No", "no", "yes"], [], ["no", "no", "no", "yes"]),
        (["1", "1.0", "1", "2"], [], ["1", "1", "1", "2"]),
        (["yes", "NA", "no"], [], ["yes", "no"]),
        (["EU", "NA", "US"], [], ["EU", "NA", "US"]),
        (["007", "NA", "None"], [], ["007", "NA", "None"]),
        (["yes", -1, "no"], [], ["yes", "no"]),
        ([1, -1], [], [1, -1]),
        ([0, -1, 1], [0, 1], [0, 1]),
        ([-1, 1], ["-1", "1"], [-1, 1]),
        (["yes", "NA", "?", "unknown", "-1", " "], ["no", "yes"], ["yes"]),
        (["yes", "unknown"], ["Unknown", "yes"], ["yes", "unknown"]),
        (pd.Categorical(["NA", "Cat", "cat"]), [], ["NA", "Cat", "cat"]),
    ],
)
def test_which_rows_have_which_label(labels, known, expected):
    assert split_labels(labels, len(labels), known)[1].tolist() == expected


@pytest.mark.parametrize(
    ("former", "labels", "expected"),
    [
        (["No", "Yes"], ["yes", "no"], ["no", "yes"]),
        (["CAT", 1.0, "007"], ["cat", "1", "7"], ["cat", "1", "7"]),
        (["0", "1", "2"], [0, 1], [0, 1, 2]),
        ([False, True], ["TRUE"], ["False", "TRUE"]),
        (["AA", "Aa"], ["aa", "AA"], ["AA", "Aa"]),
    ],
)
def test_former_classes_take_the_current_spelling(former, labels, expected):
    assert respelt_classes(former, labels) == expected


def test_labels_that_match_no_former_class_are_asked_about(here, capsys):
    former = FormerModel.from_data(NOISE, Y)
    others = np.where(Y == "yes", "sick", "well")
    with pytest.raises(ValueError, match="None of the labels"):
        Anchor(former).fit(NOISE, others)
    with pytest.raises(ValueError, match="-1 and 1"):
        split_labels([-1, 1], 2, [0, 1])
    declared = pd.Categorical(others, ["no", "yes", "sick", "well"])
    assert len(Anchor(former).fit(NOISE, declared).classes_) == 4
    former.save("old.reform")
    NOISE.assign(label=others).to_csv("new.csv", index=False)
    line = "adapt old.reform new.csv --target label -o new.reform"
    assert main(line.split()) == 1
    assert "--recode" in capsys.readouterr().err
    run(f"{line} --recode label yes sick --recode label no well")
    assert AdaptedModel.load("new.reform").classes == ["sick", "well"]
    run(f"{line} --similar-labels distinct")
    assert len(AdaptedModel.load("new.reform").classes) == 4


@pytest.mark.parametrize(
    ("taught", "asked"),
    [
        (["n", "y"], ["'N'", '"y"']),
        (["AA", "aa"], ["AA", "aa"]),
        ([None, "x"], ["", "X"]),
        ([np.nan, 1.0], [None, "1"]),
        (["3+", "1"], ["3+", 1.0]),
        (pd.Categorical(["01", "02"]), [1, 2]),
        ([False, True], ["FALSE", "true"]),
        (["0,5", "4.200"], [0.5, "4.200"]),
    ],
)
def test_a_value_is_known_whatever_carried_it_alone_as_in_a_batch(taught, asked):
    model = adapted(pd.Series(taught).take(np.arange(120) % 2).array)
    rows = [{"a": 0, "B": 0, "X": value} for value in asked]
    assert model.predict(rows).tolist() == ["no", "yes"]
    assert_allclose([model.predict_proba(row)[0] for row in rows], model.predict_proba(rows), 1e-5)


def test_a_column_that_matches_nothing_is_named():
    X = NOISE.assign(sex=["Male", "Female"] * 60)
    former, recoded = FormerModel.from_data(X, Y), X.assign(sex=["M", "F"] * 60)
    with pytest.warns(UserWarning, match="No value in 'sex'"):
        Anchor(former).fit(X).predict(recoded)
    notes = match_columns(former, recoded[:10]).set_index("column")["note"]
    assert notes["sex"] == "has none of its former categories"


def test_a_role_goes_before_the_rules(here):
    X = NOISE.assign(zip=[1000, 2000] * 60, row=range(120))
    roles = {"ZIP": "category", "row": "number", "b": "ignore"}
    expected = ["a", "row", "zip=1000", "zip=2000"]
    assert FormerModel.from_data(X, Y, roles=roles).columns == expected
    assert Anchor(roles=roles).fit(X, Y).model_.preparation.columns.encoded == expected
    X.assign(label=Y).to_csv("old.csv", index=False)
    run("export old.csv --target label --role ZIP category --role row number --ignore b -o old")
    assert [name.lower() for name in FormerModel.load("old").columns] == expected
    with pytest.raises(ValueError, match="Did you mean 'category'"):
        FormerModel.from_data(X, Y, roles={"zip": "categorical"})


@pytest.mark.parametrize("method", [Anchor, ReformA])
def test_a_column_that_taught_nothing_is_not_needed(method, tables, former):
    X = tables.new.assign(same=1.0, word="x", empty=np.nan, c10=np.nan)
    model = method(former).fit(X, tables.new_y)
    assert_allclose(model.predict_proba(X.iloc[:, 1:-3]), model.predict_proba(X))


@pytest.mark.parametrize("rows", [10, 120])
def test_a_column_that_taught_nothing_may_hold_anything_later(rows):
    X = NOISE.assign(note=np.nan, same=1.0)[:rows]
    model = Anchor(FormerModel.from_data(NOISE, Y)).fit(X, Y[:rows])
    assert_allclose(model.predict_proba(X.assign(note="call", same="x")), model.predict_proba(X))
    blind = Anchor().fit(X[["same"]], Y[:rows])
    assert_allclose(blind.predict_proba(X.assign(same="x")), 0.5, atol=0.05)


def test_a_needed_column_that_arrives_empty_is_predicted_and_named(here, capsys):
    (model := adapted(["x", "y"] * 60)).save("model")
    for name in ("a", "x"):
        rows = NOISE.assign(x="y").assign(**{name: None})[:3]
        with pytest.warns(UserWarning, match=f"'{name}' is empty"):
            assert len(model.predict(rows)) == 3
        rows.to_csv("rows.csv", index=False)
        run("predict model rows.csv -o out.csv")
        assert f"'{name}' is empty" in capsys.readouterr().out


def test_the_order_of_either_tables_columns_changes_no_prediction(tables):
    def probabilities(old_step, new_step):
        old, new = (X.assign(town=Y.tolist() * 5) for X in (tables.old, tables.new))
        former = FormerModel.from_data(old.iloc[:, ::old_step], tables.old_y)
        assert former.columns[0] == ("c0" if old_step > 0 else "c13")
        models = (m(former).fit(new.iloc[:, ::new_step], tables.few) for m in (Anchor, ReformA))
        return [model.predict_proba(new) for model in models]

    assert_allclose(probabilities(-1, 1), probabilities(1, 1), atol=1e-5)
    assert_allclose(probabilities(1, -1), probabilities(1, 1), atol=1e-3)


def test_labelled_and_unlabelled_rows_are_read_as_one_table():
    X = NOISE.assign(rooms=["1", "2"] * 59 + ["3+"] * 2)
    model = Anchor().fit(X[:10], Y[:10], X_unlabeled=X[10:].rename(columns=str.upper))
    assert "rooms" in model.model_.preparation.columns.categories


def test_a_table_past_the_room_is_sampled_with_every_class(monkeypatch):
    monkeypatch.setattr(thinning, "_MOST_CELLS", 14 * 200)
    tables = make_tables()
    tables.old_y[:6] = "rare"
    former = FormerModel.from_data(tables.old, tables.old_y)
    assert (former.counts.sum(), former.counts[-1]) == (200, 6)
    assert Anchor(former).fit(tables.new, tables.few).score(tables.new, tables.new_y) > 0.7


@pytest.fixture
def model_file(here):
    adapted([0.0, 1.0] * 60).save("model")
    kept = {"id": [12345678901.0, None], "tags": [[1, 2], []], "note": [" a ", "007"]}
    pd.DataFrame({"a": 0, "b": 0, "x": [0, 1]} | kept).rename_axis("key").to_parquet("rows.parquet")


def test_kept_columns_come_back_as_they_were(model_file):
    for name in ("out.parquet", "out.csv.zip"):
        run(f"predict model rows.parquet --keep key id tags note -o {name}")
    names = ["key", "id", "tags", "note"]
    given = pd.read_parquet("rows.parquet").reset_index()[names]
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet")[names], given)
    lines = zipfile.ZipFile("out.csv.zip").read("out.csv").decode().splitlines()
    assert lines[1].startswith('0,12345678901,"[1, 2]", a ,no,')
    assert lines[2].startswith("1,,[],007,yes,")


def test_a_pipe_is_written_to_and_stays(model_file, here):
    os.mkfifo(pipe := here / "pipe")
    got = []
    reader = threading.Thread(target=lambda: got.append(pipe.read_text()), daemon=True)
    reader.start()
    run("predict model rows.parquet -o pipe")
    reader.join(10)
    assert pipe.is_fifo()
    assert [line.split(",")[0] for line in got[0].splitlines()] == ["prediction", "no", "yes"]
