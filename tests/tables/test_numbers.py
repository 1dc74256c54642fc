"""Numbers that come as text or in Arrow's types, and rows that come as dicts."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from reform.tables.inputs import as_table
from reform.tables.numbers import parse
from reform.tables.reading import Reading


@pytest.mark.parametrize(
    ("texts", "value"),
    [
        ("-900|(900)|($900.00)|$ (900.00)|$(900)|(900 €)|-$900|$-900|900-|−900|–900", -900),
        ("(5%)|(5)%|-5 %|5%-", -0.05),
        ("1,234.5|1 234.5|1'234.5|+$1,234.50|1.2345E3|'1234.5'", 1234.5),
        ("$ -|0|.0|0.", 0),
        ("(5|5)|(-5)|-5-|1(2)|5$5|5%%|10³|1½|1,23|5 kg", None),
    ],
)
def test_a_number_keeps_its_sign_and_size_or_is_no_number(texts, value):
    assert {text: parse(text, ".") for text in texts.split("|")} == dict.fromkeys(
        texts.split("|"), value
    )


def read(rows, **formats):
    reading = Reading(["a", "b"], {"a", "b"}, formats=formats, only=True)
    return as_table(rows, None, reading).select(["a", "b"])


@pytest.mark.parametrize("learnt", [".", ",", ",.", ".,", ""])
def test_no_other_row_changes_a_value(learnt):
    cells = ["1.200", "1,200", "0,5", "0.5", "7", None]
    rows = [{"a": a, "b": b} for a in cells for b in cells[2:5]]

    def answer(batch):
        try:
            return read(batch, a=learnt, b=learnt)[0].tolist()
        except ValueError as error:
            assert "--decimal" in str(error)

    for row in rows[:6] if learnt else rows[2:6:3]:
        if alone := answer([row]):
            assert all(answer([row, other]) in (alone, None) for other in rows)


def test_a_table_in_another_locale_is_read_where_it_proves_that():
    rows = [{"a": "1.300", "b": "2.000"}, {"a": "1.200,5", "b": "3"}]
    assert read(rows, a=".", b="").tolist() == [[1300, 2000], [1200.5, 3]]


def test_one_odd_cell_far_down_a_column_casts_doubt():
    rows = [{"a": "1.200", "b": 1}] * 1001 + [{"a": "0,5", "b": 1}] + [{"a": "7", "b": 1}] * 9
    with pytest.raises(ValueError, match="could be 1.2 or 1200"):
        read(rows, a=".")


def test_each_dict_may_spell_its_keys_in_its_own_way():
    rows = [{"A": 1, "b": 2}, {"b": 4, "a": 3}, {" a": 5, "B": 6}]
    assert read(rows).tolist() == as_table(rows).numbers.tolist() == [[1, 2], [3, 4], [5, 6]]
    with pytest.raises(ValueError, match="repeat"):
        read([{"A": 1, " a": 2, "b": 3}])


@pytest.mark.parametrize("text", [pa.string(), pa.string_view()])
@pytest.mark.parametrize("coded", [False, True])
def test_arrows_views_and_dictionaries_are_read_as_their_values(text, coded):
    columns = {"a": ["1.5", "2"], "kind": ["x", "y"], "long": ["x" * 50, "y"]}
    arrays = {name: pa.array(values, text) for name, values in columns.items()}
    if coded:
        arrays = {n: pa.DictionaryArray.from_arrays([0, 1], a) for n, a in arrays.items()}
    arrays["code"] = pa.array([7, 9]).dictionary_encode()
    table = as_table(pd.DataFrame({n: pd.arrays.ArrowExtensionArray(a) for n, a in arrays.items()}))
    assert_array_equal(table.numbers, np.array([[1.5], [2]]))
    assert {name: list(values) for name, values in table.text.items()} == {
        "kind": ["x", "y"],
        "long": columns["long"],
        "code": ["7", "9"],
    }
