"""Renamed and recoded columns, and serving rows."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import code_blocks, first_labels, make_tables, run
from numpy.testing import assert_allclose, assert_array_equal

import reform.io.delimited
import reform.io.options
import reform.io.parquet
from reform import AdaptedModel, Anchor, FormerModel, ReformA, match_columns
from reform.cli.main import main


def patients(seed):
    random = np.random.default_rng(seed)
    male, smoker = random.random((2, 1500)) < [[0.4], [0.25]]
    age = random.gamma(9, 5, 1500)
    X = pd.DataFrame(
        {
            "age": age,
            "height": random.normal(165 + 12 * male, 6),
            "bp": random.normal(100 + age / 2 + 9 * smoker, 9),
            "pulse": random.normal(70 + 9 * smoker, 8),
            "sex": np.where(male, "Male", "Female"),
            "smoker": smoker * 1,
        }
    )
    return X, np.where(
        random.logistic(size=1500) < (X["bp"] - 130) / 6 + 2 * male + 2 * smoker - 1, "ill", "well"
    )


@pytest.fixture(scope="module")
def clinic():
    (old, old_y), (same, y) = patients(0), patients(1)
    new = same.rename(columns={"bp": "q7"}).assign(
        sex=same["sex"].str[0], smoker=same["smoker"].map({1: "yes", 0: "no"})
    )
    changes = {
        "rename": {"bp": "q7"},
        "recode": {"sex": {"Male": "M", "Female": "F"}, "smoker": {1: "yes", 0: "no"}},
    }
    return SimpleNamespace(
        old=old,
        old_y=old_y,
        former=FormerModel.from_data(old, old_y),
        same=same,
        new=new,
        y=y,
        changes=changes,
    )


@pytest.mark.parametrize("method", [Anchor, ReformA])
def test_renames_and_recodings_give_the_unchanged_tables_model(method, clinic, tmp_path):
    expected = (
        method(clinic.former)
        .fit(clinic.same, first_labels(clinic.y, 10))
        .predict_proba(clinic.same)
    )
    method(clinic.former, **clinic.changes).fit(clinic.new, first_labels(clinic.y, 10)).save(
        tmp_path / "new"
    )
    assert_allclose(
        AdaptedModel.load(tmp_path / "new").predict_proba(clinic.new), expected, atol=1e-4
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rename": {"bpp": "q7"}}, "Unknown former column 'bpp'. Did you mean 'bp'"),
        ({"rename": {"bp": "q8"}}, "Unknown current column 'q8'. Did you mean 'q7'"),
        ({"rename": {"bp": "q7", "pulse": "q7"}}, "'bp', 'pulse' would have one name"),
        ({"rename": {"bp": "pulse"}}, "would have one name"),
        ({"recode": {"sex": {"Man": "M"}}}, "had 'female', 'male', and none of 'Man'"),
        ({"recode": {"sex": {"Male": "H"}}}, "has 'f', 'm', and none of 'H'"),
        ({"recode": {"smoker": {"y": "yes"}}}, "held numbers"),
    ],
)
def test_a_mistaken_change_is_refused_by_name(changes, message, clinic):
    with pytest.raises(ValueError, match=message):
        Anchor(clinic.former, **changes).fit(clinic.new)


def test_match_columns_suggests_what_changed_and_nothing_else(clinic):
    X = clinic.new.drop(columns="pulse").assign(
        height=clinic.new["height"] / 100,
        weight=clinic.same["age"][::-1].to_numpy() + 30,
        id=range(1500),
    )
    found = match_columns(clinic.former, X).fillna("").set_index(["column", "former_column"])
    assert found["status"].to_dict() == {
        ("age", "age"): "shared",
        ("height", "height"): "shared",
        ("q7", "bp"): "suggested",
        ("sex", "sex"): "suggested",
        ("smoker", "smoker"): "suggested",
        ("weight", ""): "new",
        ("", "pulse"): "lost",
        ("id", ""): "left_out",
    }
    notes = found["note"].droplevel(1)
    assert notes["height"] == "in other units: the former values × 0.01"
    assert notes["sex"].endswith("recode={'sex': {'female': 'f', 'male': 'm'}}")
    assert notes["smoker"].endswith("recode={'smoker': {'0': 'no', '1': 'yes'}}")
    assert "suggested" not in set(match_columns(clinic.former, X, **clinic.changes)["status"])


def test_nine_in_ten_renames_are_found_under_meaningless_names():
    right = wrong = 0
    for seed in range(10):
        tables = make_tables(rows=2000, seed=seed)
        old, new = tables.old[::2], tables.old[1::2].drop(columns=["c0", "c1"])
        former = FormerModel.from_data(old.drop(columns=["c2", "c3"]), tables.old_y[::2])
        names = {f"c{j}": f"z{(j * 5) % 7}" for j in range(2, 8)}
        found = match_columns(former, new.rename(columns=names)).query("status == 'suggested'")
        hits = sum(
            names.get(was) == now
            for now, was in zip(found["column"], found["former_column"], strict=True)
        )
        right, wrong = right + hits, wrong + len(found) - hits
    assert right >= 36
    assert wrong <= 1


def test_the_flags_that_adapt_prints_accept_its_suggestions(clinic, here, capsys):
    clinic.old.assign(y=clinic.old_y).to_csv("old.csv", index=False)
    clinic.new.rename(columns={"q7": "q 7; ls"}).assign(y=first_labels(clinic.y, 10)).to_csv(
        "new.csv", index=False
    )
    adapt = "adapt old.csv new.csv --target y -o new.reform"
    assert main(adapt.split()) == 1
    run(f"{adapt} {capsys.readouterr().err.partition('Suggested:')[2]}")
    assert "Suggested" not in capsys.readouterr().out
    pd.read_csv("new.csv")[:1].to_csv("row.csv", index=False)
    run("predict new.reform row.csv -o out.csv")
    expected = (
        Anchor(clinic.former)
        .fit(clinic.same, first_labels(clinic.y, 10))
        .predict_proba(clinic.same[:1])
    )
    assert_allclose(pd.read_csv("out.csv").iloc[:, 1:], expected, atol=1e-3)


def test_one_step_gives_the_file_that_two_steps_give(tables, here):
    tables.old.assign(was=tables.old_y).to_csv("old.csv", index=False)
    tables.new.assign(y=tables.few).to_csv("new.csv", index=False)
    run("adapt old.csv new.csv --former-target was --target y -o one.reform")
    run("export old.csv --target was --shared c10 c11 c12 c13 -o old.reform")
    run("adapt old.reform new.csv --target y -o two.reform")
    assert (here / "one.reform").read_bytes() == (here / "two.reform").read_bytes()


def test_a_row_is_a_dict_a_record_or_a_frame_in_any_order(clinic):
    model = Anchor(clinic.former, **clinic.changes).fit(clinic.new, first_labels(clinic.y, 100))
    X = clinic.new[:5].assign(pulse=[None, 60, 70, 80, 90], sex=["M", None, "F", "X", "M"])
    expected, records = (
        model.predict_proba(X),
        X.iloc[:, ::-1].assign(note=[1, "a", None, 2, {}]).to_dict("records"),
    )
    assert_allclose(model.predict_proba(records), expected, atol=1e-6)
    assert_allclose([model.predict_proba(row)[0] for row in records], expected, atol=1e-6)
    assert_array_equal(model.predict(X.to_dict("list")), model.predict(X))
    with pytest.raises(ValueError, match="lack columns that the model uses: 'age'"):
        model.predict({name: value for name, value in records[0].items() if name != "age"})


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_predict_reads_a_file_past_the_size_limit_in_parts(
    suffix, tables, former, here, monkeypatch
):
    model = Anchor(former).fit(tables.new, tables.few)
    model.save("new.reform")
    rows = pd.concat([tables.new] * 3, ignore_index=True).assign(id=lambda X: X.index.astype("str"))
    # Alone, the last rows would not show which mark is the decimal one.
    rows.iloc[-300:, :14] = 1.125
    rows.to_csv("rows.csv", sep=";", decimal=",", index=False)
    rows.to_parquet("rows.parquet")
    monkeypatch.setattr(reform.io.options, "MAX_BYTES", 1000)
    monkeypatch.setattr(reform.io.parquet, "_PART_CELLS", 1)
    monkeypatch.setattr(reform.io.delimited, "_BLOCK_BYTES", 20_000)
    run(f"predict new.reform rows.{suffix} --keep id -o out.{suffix}")
    written = (
        pd.read_csv("out.csv", dtype={"id": str})
        if suffix == "csv"
        else pd.read_parquet("out.parquet")
    )
    assert written["id"].tolist() == rows["id"].tolist()
    assert_allclose(written.iloc[:, 2:], model.predict_proba(rows), atol=1e-5)


def test_the_migration_pages_examples_run_as_written(here):
    namespace = {}
    for block in code_blocks("docs/migration.md", "python"):
        exec(block, namespace)
    for line in "".join(code_blocks("docs/migration.md", "sh")).splitlines():
        run(line.partition("#")[0].removeprefix("reform "))
    assert namespace["model"].predict({"nothing": 0} | namespace["row"]).shape == (1,)
