"""The labels file, as people and their programs save it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reform.cli.labelling import add_labels, check_holds_no_label, read_labels, write_rows
from reform.io.options import Options
from reform.io.reading import read_table
from reform.tables.reading import Reading

POSITIONS = np.array([31, 4, 17, 0, 22, 9, 38, 12])
AMOUNTS = [9250, 870, 12400, 1100, 45, 3075, 20000, 6500]
CLASSES = ["résilié", "stay"]
EXPECTED = {f"P{position}": amount for position, amount in zip(POSITIONS, AMOUNTS, strict=True)}


@pytest.fixture
def table(here):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "id": [f"P{position}" for position in range(40)],
            "visits": random.integers(0, 20, 40),
            "score": random.normal(size=40),
            "plan": random.choice(["basic", "Pro", "+1+1", None], 40),
            "joined": pd.date_range("2024-01-01", periods=40).astype(str),
        }
    )
    table.to_csv("new.csv", index=False)
    return table


@pytest.fixture
def rows(table):
    """The chosen rows with their labels. `labels.csv` has no label yet."""
    return choose_rows(POSITIONS).assign(label=AMOUNTS)


def read_part(name="new.csv"):
    return read_table(Path(name), Options(), Reading(), (), ["label"])


def choose_rows(positions):
    write_rows(read_part().cells, positions, "label", Path("labels.csv"))
    return pd.read_csv("labels.csv", dtype=str)


def load_labels(name="labels.csv", table="new.csv", classes=None, **options):
    """The labels by `id`."""
    part = read_part(table)
    labels = read_labels(Path(table), part, "label", "classes" if classes else "number")[0]
    labels = add_labels(labels, part.cells, [Path(name)], Options(**options), "label", classes)[0]
    return labels.set_axis(part.cells["id"].tolist()).dropna().to_dict()


TABLE_CHANGES = {
    "sorted": lambda X: X.sort_values("score"),
    "columns reversed": lambda X: X.iloc[:, ::-1],
    "12.0 for 12": lambda X: X.astype({"visits": float}),
    "15 digits": lambda X: X.assign(score=X["score"].map("{:.15g}".format)),
    "upper-case header": lambda X: X.rename(columns={"visits": "VISITS"}),
    "rows added on top": lambda X: pd.concat([X[:3].assign(id=["a", "b", "c"]), X]),
    "rows removed": lambda X: X.drop(index=[1, 2, 3]),
}


@pytest.mark.parametrize("change", TABLE_CHANGES)
def test_the_key_alone_finds_its_row_in_a_table_that_was_saved_again(change, table, rows):
    rows[["reform_row", "label"]].to_csv("labels.csv", index=False)
    TABLE_CHANGES[change](table).to_csv("new.csv", index=False)
    assert load_labels() == EXPECTED


def test_the_key_finds_its_row_in_another_file_format(table, rows):
    rows[["reform_row", "label"]].to_csv("labels.csv", index=False)
    table[::-1].to_parquet("new.parquet", index=False)
    assert load_labels(table="new.parquet") == EXPECTED


def test_the_cells_find_their_row_if_the_table_gained_a_column(table, rows):
    rows.to_csv("labels.csv", index=False)
    table[::-1].assign(extra=1.5).to_csv("new.csv", index=False)
    assert load_labels() == EXPECTED
    rows[["reform_row", "label"]].to_csv("labels.csv", index=False)
    with pytest.raises(ValueError, match="the table has no row"):
        load_labels()


def test_equal_rows_keep_one_label_each_after_a_sort(table):
    table = table.iloc[[0, 0, 0, 1, 2, 3, 4]]
    table.to_csv("new.csv", index=False)
    choose_rows(np.array([0, 1])).assign(label=[5, 7]).to_csv("labels.csv", index=False)
    table[::-1].to_csv("new.csv", index=False)
    cells, empty = read_part().cells, pd.Series(np.full(7, np.nan))
    labels = add_labels(empty, cells, [Path("labels.csv")], Options(), "label", None)[0]
    assert sorted(labels[4:].dropna()) == [5, 7]


@pytest.mark.parametrize(
    "columns", [["id", "visits", "score", "plan", "joined"], ["joined"], ["score"]]
)
def test_a_sort_that_leaves_the_keys_behind_is_refused(columns, rows):
    columns = [*columns, "label"]
    rows[columns] = rows.sort_values("id")[columns].to_numpy()
    rows.to_csv("labels.csv", index=False)
    with pytest.raises(ValueError, match="sorted without reform_row"):
        load_labels()


def test_two_swapped_keys_are_refused(rows):
    rows.loc[[0, 1], "reform_row"] = rows.loc[[1, 0], "reform_row"].to_numpy()
    rows.to_csv("labels.csv", index=False)
    with pytest.raises(ValueError, match="sorted without reform_row"):
        load_labels()


def test_a_spreadsheets_formatting_and_a_correction_are_accepted(rows):
    rows["score"] = rows["score"].astype(float).round(1)
    rows["joined"] = pd.to_datetime(rows["joined"]).dt.strftime("%d/%m/%y")
    rows.loc[0, ["visits", "plan"]] = rows["visits"][1], "basic"
    rows.sort_values("score").assign(notes="ok").to_csv("labels.csv", index=False)
    assert load_labels() == EXPECTED


@pytest.mark.parametrize(
    ("saved", "option"), [("cp1252", "cp1252"), ("utf-16", "utf-16"), ("utf-8", "cp1252")]
)
def test_the_file_is_in_the_given_encoding_or_still_in_utf8(saved, option, rows):
    rows.assign(label="résilié").to_csv("labels.csv", index=False, encoding=saved)
    assert load_labels(classes=CLASSES, encoding=option) == dict.fromkeys(EXPECTED, "résilié")


def test_the_sheet_option_picks_among_several_sheets(rows):
    rows.to_excel("one.xlsx", index=False)
    assert load_labels("one.xlsx", sheet="the table's sheet") == EXPECTED
    with pd.ExcelWriter("two.xlsx") as workbook:
        rows.to_excel(workbook, sheet_name="final", index=False)
        rows.assign(label=0).to_excel(workbook, sheet_name="draft", index=False)
    assert load_labels("two.xlsx", sheet="final") == EXPECTED


def test_a_thousands_point_is_never_read_as_a_decimal_point(rows):
    rows["label"] = [f"{amount:,}".replace(",", ".") for amount in AMOUNTS]
    rows.to_csv("labels.csv", sep=";", index=False)
    with pytest.raises(ValueError, match="'9.250' .*--decimal"):
        load_labels()
    assert load_labels(decimal=",") == EXPECTED
    rows["score"] = rows["score"].str.replace(".", ",")
    rows.to_csv("labels.csv", sep=";", index=False)
    assert load_labels() == EXPECTED
    # A table's own column of labels follows the same rule.
    labels = read_labels(Path("labels.csv"), read_part("labels.csv"), "label", "number")[0]
    assert labels.tolist() == AMOUNTS


def test_a_marker_or_another_spelling_in_the_table_is_no_second_label(table, rows):
    rows.assign(label="stay").to_csv("labels.csv", index=False)
    table.assign(label=["Stay"] + ["?"] * 39).to_csv("new.csv", index=False)
    labels = load_labels(classes=CLASSES)
    assert {labels[name] for name in EXPECTED} == {"stay"}
    with pytest.raises(ValueError, match="has two labels"):
        load_labels(classes=[*CLASSES, "?"])


@pytest.mark.parametrize("column", ["label", "my label", "plan", "reform_row", ""])
def test_a_file_with_anything_typed_in_it_is_not_overwritten(column, rows):
    check_holds_no_label(Path("labels.csv"), "label", Options())
    rows = rows.assign(label=None)
    rows.loc[2, column] = "stay"
    rows.to_csv("labels.csv", index=False)
    with pytest.raises(ValueError, match="may hold labels"):
        check_holds_no_label(Path("labels.csv"), "label", Options())


def test_a_parquet_file_with_an_added_column_is_not_overwritten(table):
    write_rows(read_part().cells, POSITIONS, "label", path := Path("labels.parquet"))
    check_holds_no_label(path, "label", Options())
    pd.read_parquet(path).assign(mine="stay").to_parquet(path)
    with pytest.raises(ValueError, match="may hold labels"):
        check_holds_no_label(path, "label", Options())
