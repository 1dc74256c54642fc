import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal
from pyarrow import parquet

from reform.io import delimited
from reform.io.options import Options
from reform.io.reading import read_parts, read_table
from reform.io.writing import as_text
from reform.tables.columns import Columns, reading_for
from reform.tables.reading import Reading

CLEAN = "unit price,kind,label\n1.5,x,007\n1200.25,y,NA\n,x,\n"
EXPECTED = pd.DataFrame(
    {"unit price": [1.5, 1200.25, np.nan], "kind": ["x", "y", "x"], "label": ["007", "NA", None]}
)
KNOWN = reading_for([Columns(["unit price"], {"kind": ["x", "y"]}, {})])
ARFF_HEAD = "@relation r\n@attribute 'unit price' real\n@attribute kind {x,y}\n"
ARFF_HEAD += "@attribute label {007,NA}\n@data\n"
ARFF = ARFF_HEAD + "1.5,x,007\n1200.25,y,NA\n?,x,?\n"


def as_frame(part):
    table = part.table
    columns = dict(zip(table.numeric, table.numbers.T, strict=True))
    columns |= {name: pd.Series(values).astype("str") for name, values in table.text.items()}
    if "label" in part.cells:
        columns["label"] = as_text(part.cells["label"]).str.strip().replace("", None)
    return pd.DataFrame(columns)


def saved(tmp_path, content, name="table.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


def read(path, reading=KNOWN, **options):
    return as_frame(read_table(path, Options(**options), reading, ["label"]))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200.25", '"$1,200.25"'),
        CLEAN.replace(",", " , "),
        CLEAN.replace("1.5", "１．５"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n,x", "\nN/A,x"),
        CLEAN.replace("\n", "\n\n,,\n \n"),
        "Sales, by kind\n\n" + CLEAN,
        '"Sales\nby kind",,\n,,\n' + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("unit price,kind,label", " Unit_Price ,KIND,Label"),
        '"unit price" kind label\n1.5 x 007\n1200.25 y NA\nNA x ""\n',
        CLEAN.replace("x", "'X'"),
        "'unit price','kind','label'\n'1.5','x','007'\n'1,200.25','y','NA'\n'','x',''\n",
        CLEAN.replace("\n1200", "\nunit price,kind,label\n1200"),
        CLEAN + "Total,,\n",
        CLEAN.replace("label\n", "label\n(EUR),-,\n"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_table(tmp_path, text):
    assert_frame_equal(read(saved(tmp_path, text)), EXPECTED)


@pytest.mark.parametrize(
    "text",
    [
        ARFF,
        ARFF.replace("real", "INTEGER").replace("@attribute", "@ATTRIBUTE\t"),
        ARFF_HEAD + "1.5,,x,007\n,1200.25,y,,NA\n,x,?\n",
        ARFF_HEAD + "1.5\tx\t007\n1200.25 y NA\n?, x, ?\n",
        ARFF.replace("\n", " % it's 100% a comment\n"),
        ARFF_HEAD + "1.5,x,007,{2}\n1200.25,'y',NA, {0.5}\n?,x,?\n",
        ARFF_HEAD + "{0 1.5}\n{0 1200.25,1 y,2 NA}, {3}\n{0 ?,2 ?}\n",
        "\ufeff" + ARFF.replace("\n", "\r\n"),
    ],
)
def test_arff_is_read_as_weka_reads_it(tmp_path, text):
    assert_frame_equal(read(saved(tmp_path, text, "table.arff")), EXPECTED)


def test_an_arff_date_is_left_out_whatever_its_format_and_kept_as_it_was(tmp_path):
    text = "@relation r\n@attribute a real\n@attribute seen date 'yyyy'\n@data\n1,2020\n2,2021\n"
    part = read_table(saved(tmp_path, text, "t.arff"), Options(), Reading())
    assert (part.table.numeric, part.table.others) == (["a"], {"seen": "a date"})
    assert part.cells["seen"].tolist() == ["2020", "2021"]


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        EXPECTED[:2].to_excel(book, sheet_name="draft", index=False)
        EXPECTED.to_excel(book, sheet_name="data", index=False)
        book.book.active, book.sheets["draft"].sheet_state = 1, "hidden"
    assert_frame_equal(read(tmp_path / "t.xlsx"), EXPECTED)
    assert len(read(tmp_path / "t.xlsx", sheet="draft")) == 2


@pytest.mark.parametrize("whole", [True, False])
def test_a_folder_of_parquet_parts_is_one_table_in_the_parts_order(tmp_path, whole):
    for i in range(12):
        (folder := tmp_path / f"rows/year={2000 + i // 11}").mkdir(parents=True, exist_ok=True)
        part = pa.table({"a": [i or None, i + 0.5 * (i == 3)], "kind": ["x", "y" if i else None]})
        parquet.write_table(
            part if i else part.set_column(1, "kind", pa.nulls(2)), folder / f"part.{i}.parquet"
        )
    (tmp_path / "rows/_SUCCESS").touch()
    parts = read_parts(tmp_path / "rows", Options(), KNOWN, [], whole)
    frame = pd.concat(map(as_frame, parts), ignore_index=True)
    assert frame["a"][1::2].tolist() == [i + 0.5 * (i == 3) for i in range(12)]
    assert frame["year"].tolist() == [2000] * 22 + [2001] * 2
    assert frame["kind"][2:].tolist() == ["x", "y"] * 11


def test_a_folder_of_other_files_is_refused(tmp_path):
    with pytest.raises(ValueError, match="no Parquet file"):
        read(tmp_path)
    saved(tmp_path, CLEAN)
    with pytest.raises(ValueError, match="table.csv.*not a parquet file"):
        read(tmp_path)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "csv.gz", "csv.zip", "csv.bz2", "tsv.xz"])
def test_every_format_gives_the_same_table(tmp_path, suffix):
    path = tmp_path / f"table.{suffix}"
    if suffix == "xlsx":
        with pd.ExcelWriter(path) as book:
            pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="about", index=False)
            EXPECTED.to_excel(book, sheet_name="data", startrow=2, startcol=1, index=False)
            book.sheets["data"]["B6"], book.sheets["data"]["B9000"] = None, " "
            book.sheets["data"]["B7"] = "Total"
    elif suffix == "parquet":
        EXPECTED.set_axis([5, 3, 9]).to_parquet(path)
    else:
        EXPECTED.to_csv(path, index=False, sep="\t" if "tsv" in suffix else ",")
    assert_frame_equal(read(path), EXPECTED)


def test_a_number_in_a_workbook_never_goes_through_text(tmp_path):
    cells = {"w": [2.013, 1.987, "n/a"], "rooms": ["1,5", 2.125, "1.200,5"], "label": [1, 2, None]}
    pd.DataFrame(cells).to_excel(tmp_path / "t.xlsx", index=False)
    expected = {
        "w": [2.013, 1.987, np.nan],
        "rooms": [1.5, 2.125, 1200.5],
        "label": ["1", "2", None],
    }
    assert_frame_equal(read(tmp_path / "t.xlsx", Reading()), pd.DataFrame(expected))


def test_parquet_has_numbers_in_text_a_named_index_and_nested_columns(tmp_path):
    frame = pd.DataFrame(
        {"a": ["0.35", "NA"], "tags": [[1], []], "code": ["1", "2"], "label": [1, None]}
    )
    frame.astype({"code": "category"}).rename_axis("id").to_parquet(tmp_path / "t.parquet")
    part = read_table(tmp_path / "t.parquet", Options(), Reading(), ["label", "id"])
    expected = {"a": [0.35, np.nan], "code": ["1", "2"], "label": ["1", None]}
    assert_frame_equal(as_frame(part), pd.DataFrame(expected))
    assert (part.table.others, part.cells["id"].tolist()) == ({"tags": "not single values"}, [0, 1])


def test_row_names_without_a_header_cell_get_a_column(tmp_path):
    frame = read(saved(tmp_path, 'a\tlabel\n"r1"\t1.5\tx\n"r2"\t2\ty\n'), Reading())
    assert frame.to_dict("list") == {"a": [1.5, 2], "Unnamed: 0": ["r1", "r2"], "label": ["x", "y"]}


@pytest.mark.parametrize("rows", [[3], [3, 7], [9]])
@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 0, 1, 2], [0, 1, 3, 2]])
def test_a_stray_quote_costs_no_row(tmp_path, rows, order):
    cells = [["a", "b", "label", "note"]]
    cells += [[f"{i}.5", "1", "x", '"see me' if i in rows else "fine"] for i in range(10)]
    text = "".join("\t".join(row[j] for j in order) + "\n" for row in cells)
    assert read(saved(tmp_path, text), Reading())["a"].tolist() == [i + 0.5 for i in range(10)]
    commas = saved(tmp_path, text.replace("\t", ","))
    assert len(read(commas, Reading(), quote="none")) == 10
    if rows != [9]:
        with pytest.raises(ValueError, match="data row 4 .*--quote none"):
            read(commas, Reading())


def test_a_cell_may_span_lines(tmp_path):
    text = 'a,note,label\n1,"first, line\nsecond\nthird, too",x\n2,plain,y\n'
    assert read(saved(tmp_path, text), Reading())["a"].tolist() == [1, 2]


SIX_ROWS = "id,a,b,label\n" + "".join(f"k{i},{i},{2 * i},x\n" for i in range(1, 7))
TO_PREDICT = Reading(["a", "b"], {"a", "b"}, only=True)


@pytest.mark.parametrize("reading", [Reading(), TO_PREDICT])
@pytest.mark.parametrize(
    "footer",
    [
        "Total,21,42,",
        ",21,42,",
        "Yhteensä,21,42,x",
        "k7,,42,x",
        'All,"$21.00",7,',
        "Sum,21,42,\nAverage,3.5,7,",
        ",Total,42,",
        ",Source: our own sales,,",
    ],
)
def test_a_row_that_holds_the_sums_is_passed_over_whatever_it_is_called(tmp_path, footer, reading):
    part = read_table(saved(tmp_path, SIX_ROWS + footer), Options(), reading, ["label"])
    assert part.table.select(["a", "b"]).tolist() == [[i, 2 * i] for i in range(1, 7)]
    assert len(part.notes) == footer.count("\n") + 1


@pytest.mark.parametrize("reading", [Reading(), TO_PREDICT])
@pytest.mark.parametrize("last", ["Total,3,9,", "Mean Streets,1,,", "Sum 41,5,5,x", "Total,20,40,"])
def test_a_row_is_no_total_by_its_name(tmp_path, last, reading):
    part = read_table(saved(tmp_path, SIX_ROWS + last), Options(), reading, ["label"])
    assert (len(part.table), part.notes) == (7, [])


@pytest.mark.parametrize("last", ["Average,3.5,7,", "TOTAL:,,,"])
def test_a_last_row_that_teaches_nothing_is_still_predicted(tmp_path, last):
    path = saved(tmp_path, SIX_ROWS + last)
    counts = [len(read_table(path, Options(), r, ["label"]).table) for r in (Reading(), TO_PREDICT)]
    assert counts == [6, 7]


def test_a_total_may_stand_under_the_target_alone(tmp_path):
    text = "town,label\n" + "".join(f"{'xy'[i % 2]},{i}.5\n" for i in range(8)) + "All,32\n"
    assert len(read(saved(tmp_path, text), Reading())) == 8


def test_no_row_of_a_table_of_small_counts_is_taken_for_a_total(tmp_path):
    random, lost = np.random.default_rng(0), 0
    for _ in range(150):
        rows = pd.DataFrame(random.poisson(2, (random.integers(1, 12), 3)), columns=list("abc"))
        path = saved(tmp_path, rows.to_csv(index=False))
        lost += len(rows) - len(read_table(path, Options(), Reading()).table)
    assert lost == 0


@pytest.mark.parametrize("rows", range(118, 134))
def test_a_total_is_of_all_the_parts_of_a_long_file(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 128)
    lines = [f"Total,{i},{i % 7}" for i in range(rows)]
    lines.append(f"all,{sum(range(rows))},{sum(i % 7 for i in range(rows))}")
    parts = list(
        read_parts(saved(tmp_path, "\n".join(["id,a,b", *lines])), Options(), TO_PREDICT, [])
    )
    assert [a for part in parts for a in part.table.numbers[:, 0]] == list(range(rows))
    assert [note for part in parts for note in part.notes] == [
        "Passed over the last row, which is a total."
    ]


@pytest.mark.parametrize(
    ("text", "rows"),
    [("a,b\n-,-\n1,2\n3,4\n", 3), ("c,d\n(none),(blank)\nx,y\nx,z\n", 3), ("a\n1\n\n3\n", 3)]
    + [("a,b\n[kg],[m]\n1,2\n3,4\n", 2), ("c,d\n---,---\nx,y\nx,z\n", 2)],
)
def test_a_row_of_missing_values_is_a_row_and_one_of_units_is_not(tmp_path, text, rows):
    reading = Reading(list("abcd"), {"a", "b"}, only=True)
    assert len(read_table(saved(tmp_path, text), Options(), reading).table) == rows


@pytest.mark.parametrize(
    ("text", "rows"), [("a,b\n1,2\n,\n3,4\n,\n", 4), ("id,a,b\nk,1,2\n,,\nm,,\n", 2)]
)
def test_an_empty_row_to_predict_is_a_row_unless_it_lacks_an_id(tmp_path, text, rows):
    reading = Reading(["a", "b"], {"a", "b"}, only=True)
    assert len(read_table(saved(tmp_path, text), Options(), reading).table) == rows


def test_a_short_last_part_is_read_as_the_others_were(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 256)
    path = saved(tmp_path, "a\tb\n" + "1.200,5\t1\n" * 30 + "4.200\t1\n" * 90)
    parts = list(read_parts(path, Options(), Reading(["a", "b"], {"a", "b"}, only=True), []))
    assert len(parts) > 2
    assert {value for part in parts for value in part.table.numbers[:, 0]} == {1200.5, 4200}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,label\n", "no rows"),
        pytest.param("a," * 300_000 + "label\n", "over the limit", id="too wide"),
        pytest.param(
            "".join(f"c{j}," for j in range(2000)) + "label" + "\n1" * 60_000,
            "over the limit",
            id="too long",
        ),
        ("a,lable\n1,x\n", "Did you mean 'lable'"),
        ("a,a,label\n1,2,x\n", "repeat: 'a'"),
        ("a,label\n1,x\n1,2,3\n", "line 3, '1,2,3', has 3"),
        ("a;label\n1,234;x\n950;y\n", "could be 1234 or 1.234"),
        ("a,label\n" + "".join(f"{i}.5,x\n" for i in range(20)) + "12 kg,x\n", "row 21 .*'12 kg'"),
        ("a,label\n" + "".join(f"{i}.5 kg,x\n" for i in range(20)), "row 1 .*'0.5 kg'"),
        ("1.5,no\n2.5,yes\n3.5,no\n4.5,yes\n5,no\n6,yes\n", "--no-header"),
        ("red,label\nblue,no\nred,no\nblue,label\nred,no\nblue,label\n", "--no-header"),
        ("".join(f"k{i},{i}.5,{['label', 'no'][i % 2]}\n" for i in range(9)), "--no-header"),
        ("a,label\n1,café\n".encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
        pytest.param(gzip.compress(CLEAN.encode()), "compressed", id="gzip under another name"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read(saved(tmp_path, content), Reading())


def test_a_huge_workbook_or_parquet_file_is_refused_unread(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "label", " "
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match="as far as cell XFD1048576"):
        read(tmp_path / "t.xlsx")
    nothing = pa.nulls(1_000_000, pa.bool_())
    parquet.write_table(pa.table({f"c{j}": nothing for j in range(101)}), tmp_path / "t.parquet")
    with pytest.raises(ValueError, match="over the limit"):
        read(tmp_path / "t.parquet")


def test_an_archive_of_several_files_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("a.csv", CLEAN)
        archive.writestr("b.csv", CLEAN)
    with pytest.raises(ValueError, match="holds 2 files"):
        read(tmp_path / "t.zip")


@pytest.mark.parametrize("encoding", ["utf-16", "UTF-8", "utf8", "cp1252"])
def test_options_settle_what_a_file_leaves_open(tmp_path, encoding):
    content = ("\ufeff" * ("8" in encoding) + "a;label\n1,234;é\n").encode(encoding)
    frame = read(saved(tmp_path, content), Reading(), decimal=",", encoding=encoding)
    assert frame.to_dict("list") == {"a": [1.234], "label": ["é"]}


def test_without_a_header_the_columns_are_numbered(tmp_path):
    path = saved(tmp_path, "\ufeff1.5,no\n2.5,yes\n")
    part = read_table(path, Options(header=False), Reading(), ["2"])
    assert (part.table.numbers.ravel().tolist(), part.cells["2"].tolist()) == (
        [1.5, 2.5],
        ["no", "yes"],
    )


def test_names_may_be_numbers(tmp_path):
    names = [f"{400 + j / 2}" for j in range(60)]
    rows = pd.DataFrame(np.random.default_rng(0).random((9, 60)), columns=names)
    assert len(read(saved(tmp_path, rows.assign(label="x").to_csv(index=False)), Reading())) == 9
    to_predict = Reading(names, set(names), only=True)
    assert (
        len(read_table(saved(tmp_path, rows.to_csv(index=False)), Options(), to_predict).table) == 9
    )
