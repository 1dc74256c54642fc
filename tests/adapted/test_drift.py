import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from scipy import sparse

from reform import AdaptedModel, Anchor, FormerModel

FIXTURES = ROOT / "tests" / "fixtures"


def table(rows, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "height": random.normal(67, 4, rows),
            "change": random.normal(0, 1, rows),
            "income": np.where(random.random(rows) < 0.3, np.nan, random.lognormal(8, 2, rows)),
            "claims": random.poisson(0.15, rows),
            "town": random.choice(["Lyon", "Nice", "Metz"], rows, p=[0.6, 0.3, 0.1]),
            "shop": [f"s{i}" for i in random.zipf(1.5, rows) % 200],
            "smoker": random.choice(["x", None], rows),
        }
    )


def fitted(rows):
    return Anchor().fit(X := table(rows, 0), X["change"] > 0)


def flagged(found):
    return {column: status for column, status, _ in found.to_numpy() if status != "ok"}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    fitted(600).save(path := tmp_path_factory.mktemp("drift") / "model")
    return AdaptedModel.load(path)


@pytest.mark.parametrize("rows", [1, 20, 300, 20_000])
def test_fresh_samples_of_any_size_are_ok(rows, model):
    for each in (model, fitted(25)):
        assert not any(flagged(each.check(table(rows, seed))) for seed in range(1, 4))


@pytest.mark.parametrize(
    ("column", "change", "status", "words"),
    [
        ("height", lambda x: x * 2.54, "moved", "100% of the values are above"),
        ("change", lambda x: x * 2.54, "moved", "of the values are"),
        ("income", lambda x: x / 100, "moved", "below"),
        ("claims", lambda x: x * 100, "moved", "above"),
        ("height", lambda x: x * np.nan, "empty", "100% of the rows are empty, against 0%"),
        ("height", lambda x: x.mask(x.index % 5 == 0), "moved", "20% of the rows are empty"),
        ("income", lambda x: x.fillna(0), "moved", "0% of the rows are empty"),
        ("height", lambda x: "tall", "new_categories", "now holds text"),
        ("height", lambda x: pd.Timestamp(0), "moved", "now a date"),
        ("town", lambda x: None, "empty", "100%"),
        ("smoker", lambda x: None, "empty", "100%"),
        ("town", lambda x: x.mask(x.index % 20 == 0, "Pau"), "new_categories", "15 of 300 rows"),
        ("town", lambda x: x.replace("Lyon", "Metz"), "moved", "of the values are"),
    ],
)
def test_a_changed_column_is_named_and_no_other(column, change, status, words, model):
    later = table(300, 9)
    found = model.check(later.assign(**{column: change(later[column])}))
    assert list(found) == ["column", "status", "note"]
    assert flagged(found) == {column: status}
    assert words in found.set_index("column")["note"][column]


def test_absent_columns_are_missing(model):
    later = table(50, 9)
    assert flagged(model.check(later.drop(columns="town"))) == {"town": "missing"}
    assert set(model.check(later.add_prefix("other_"))["status"]) == {"missing"}
    with pytest.raises(ValueError, match="no row"):
        model.check(later[:0])


def test_a_table_in_parts_is_judged_as_a_whole(model):
    later = table(400, 9).assign(change=1.0)
    later.loc[::10, "town"] = ["Pau", "Dax"] * 10 + ["Pau"] * 20
    parts = [model.read(later[start : start + 200]) for start in (0, 200)]
    pd.testing.assert_frame_equal(model.check_parts(parts), model.check(later))


def test_a_recoded_column_is_checked_in_the_users_codes():
    old, codes = table(300, 1)[["town", "change"]], {"Lyon": "L", "Nice": "N", "Metz": "M"}
    new = table(300, 2)[["town", "change"]].replace(codes).rename(columns={"town": "city"})
    former = FormerModel.from_data(old, old["town"] == "Nice")
    model = Anchor(former, rename={"town": "city"}, recode={"town": codes}).fit(new)
    assert not flagged(model.check(new))
    assert flagged(model.check(new.drop(columns="city"))) == {"city": "missing"}
    assert flagged(model.check(new.replace("N", "P"))) == {"city": "new_categories"}
    assert "'m'" in model.check(new.assign(city="M"))["note"][0].lower()


def test_a_sparse_table_counts_its_zeros():
    X = sparse.random_array((600, 6), density=0.3, rng=0, format="csr")
    model = Anchor().fit(X[:300], np.arange(300) % 2)
    assert not flagged(model.check(X[300:]))
    assert flagged(model.check(X[300:] @ sparse.diags_array([1.0, 9, 1, 1, 1, 1]))) == {
        "x1": "moved"
    }


def test_an_old_file_shows_large_changes_and_says_that_it_shows_no_others():
    model = AdaptedModel.load(FIXTURES / "version1-adapted.reform")
    rows = pd.read_csv(FIXTURES / "version1-rows.csv")
    assert model.check(rows)["note"].str.contains("only large changes").all()
    first, second = model.preparation.columns.numeric[:2]
    later = rows.assign(**{first: rows[first] * 100, second: np.nan})
    assert flagged(model.check(later)) == {first: "moved", second: "empty"}
