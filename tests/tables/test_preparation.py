import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import normalize, scale

from reform import Preparation
from reform.linalg.matrix import Centred, dense
from reform.tables.columns import choose_columns
from reform.tables.inputs import as_table
from reform.tables.preparation import STYLES


def test_the_standard_preparation_is_impute_zscore_and_unit_rows(tables):
    X = tables.new.mask(np.random.default_rng(0).random(tables.new.shape) < 0.1).assign(flat=0.1)
    expected = normalize(scale(SimpleImputer().fit_transform(X.drop(columns="flat"))))
    assert_allclose(Preparation.fit(X).transform(X), np.pad(expected, ((0, 0), (0, 1))), atol=1e-6)


@pytest.mark.parametrize("style", STYLES)
def test_sparse_input_stays_sparse_and_gives_the_dense_result(style):
    X = sparse.random_array((60, 9), density=0.3, rng=0, format="csr")
    X.data[3] = np.nan
    prepared = Preparation.fit(X, style).transform(X)
    assert isinstance(prepared, Centred)
    assert prepared.values.nnz <= X.nnz
    expected = Preparation.fit(X.toarray(), style).transform(X.toarray())
    assert_allclose(dense(prepared), expected, atol=1e-5)


def test_large_close_values_keep_their_differences():
    X = 1.7e9 + np.arange(40.0)[:, None] / 100
    assert_allclose(Preparation.fit(X, "zscore").transform(X), scale(X - 1.7e9), atol=1e-4)


def test_an_unseen_category_counts_as_missing():
    fitted = Preparation.fit(pd.DataFrame({"colour": ["Red", "blue ", "red"] * 10}), "zscore")
    result = fitted.frame(pd.DataFrame({"colour": ["green", None, "RED"]}))
    assert result.columns.tolist() == ["colour=blue", "colour=red"]
    assert_allclose(result, [[0, 0], [0, 0], [-(0.5**0.5), 0.5**0.5]], atol=1e-6)


def test_spellings_of_one_category_are_one_category():
    X = pd.DataFrame({"town": ["Z\u00fcrich", "Zu\u0308rich", " ZÜRICH.", "Ｚürich"] * 10})
    assert Preparation.fit(X).columns.encoded == ["town=zürich"]


def test_a_few_rows_take_the_former_statistics_for_shared_columns(tables, former):
    few = Preparation.fit(tables.new[:4], former=former.preparation)
    assert_allclose(few.means[0, :4], tables.old.iloc[:, 10:].mean())
    assert_allclose(few.means[0, 4:], tables.new.iloc[:4, 4:].mean())


ROWS = np.arange(120)
DAYS = pd.date_range("2024-01-01", periods=120)
SHUFFLED = np.random.default_rng(0).permutation(120)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("a", SHUFFLED + 500, "an identifier"),
        ("customerId", SHUFFLED * 977, "an identifier"),
        ("a", [f"K-{i}" for i in ROWS], "an identifier"),
        ("a", DAYS, "a date"),
        ("a", DAYS[ROWS // 40].strftime("%d/%m/%Y"), "a date"),
        ("a", DAYS[ROWS // 40].strftime("%B %d, %Y"), "a date"),
        ("order date", DAYS[ROWS // 40].strftime("%Y%m%d").astype(int), "a date"),
        ("created_at", 1.7e9 + ROWS * 3600.5, "a date"),
        ("a", [f"the parcel {i} came late again" for i in ROWS], "free text"),
        ("no_of_views", SHUFFLED * 977, None),
        ("price index", SHUFFLED * 977, None),
        ("joined", 45_000 + ROWS // 3, "a date"),
        ("NO2", SHUFFLED * 977, None),
        ("income", np.sort(SHUFFLED**2 + 977 * SHUFFLED), None),
        ("a", [[i] for i in ROWS], "not single values"),
        ("store_id", ROWS % 4, None),
        ("store_id", ROWS % 40, None),
        ("Unnamed: 0", ROWS % 100, "an identifier"),
        ("Unnamed: 0", SHUFFLED % 30, "an identifier"),
        ("index", ROWS % 50, "an identifier"),
        ("hour", ROWS % 24, None),
        ("revenue_to_date", 12_000.25 + 300 * SHUFFLED, None),
        ("jobs created", 12_000 + 300 * SHUFFLED, None),
        ("bytes_per_day", 4e8 + 1e7 * SHUFFLED, None),
        ("time_on_site_ns", 4e8 + 1e7 * SHUFFLED, None),
        ("cpu time", 19_500_000 + 977 * SHUFFLED, None),
        ("signupTimestamp", 1.7e12 + 1e8 * SHUFFLED, "a date"),
        ("grade", ["1.2", "3+"] * 60, None),
    ],
)
def test_identifiers_dates_and_free_text_are_left_out(name, values, reason):
    assert choose_columns(as_table(pd.DataFrame({name: values}))).ignored.get(name) == reason


def test_a_column_has_at_most_fifty_indicators():
    X = pd.DataFrame({"town": [f"t{i % 300}" for i in range(3000)]})
    assert len(Preparation.fit(X).columns.encoded) == 50


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "repeat: 'a'"),
        (pd.DataFrame({"a": [1, np.inf]}), "infinity in column 'a'"),
        (pd.DataFrame({"a": [*range(20), "x"]}), "'a' holds numbers, but data row 21"),
        (sparse.csr_array((5, 300_000)), "over the limit"),
        (np.broadcast_to(0.0, (10**7, 100)), "sample of the rows"),
    ],
)
def test_bad_tables_are_refused_by_name(X, message):
    with pytest.raises(ValueError, match=message):
        as_table(X)
