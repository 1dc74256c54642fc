from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, first_labels, make_hard_tables, shops
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import logit, softmax

from reform import AdaptedModel, Anchor, AnchorRegressor, CurrentTask, FormerModel, ReformA
from reform.tables.target import Number

FIXTURES = ROOT / "tests" / "fixtures"


@dataclass(frozen=True, eq=False)
class Formula:
    function: object

    def scores(self, rows):
        columns = dict(zip(rows.table.numeric, np.nan_to_num(rows.table.numbers.T), strict=True))
        columns |= {name: np.asarray(values) for name, values in rows.table.text.items()}
        return self.function(**columns)[:, None]


def model_of(function, X):
    return CurrentTask(X).adapted("Formula", Number(0.0, 2.0), "squashed", Formula(function))


def exact_shapley(function, rows, background):
    """From the definition: each column's mean gain over all orders."""
    names, values = list(rows), {}
    pairs = rows.loc[rows.index.repeat(len(background))].reset_index(drop=True)
    others = pd.concat([background] * len(rows), ignore_index=True)

    def value(known):
        if (known := frozenset(known)) not in values:
            mixed = others.assign(**{name: pairs[name] for name in known})
            values[known] = function(mixed).reshape(len(rows), -1).mean(axis=1)
        return values[known]

    orders = list(permutations(names))
    gains = {
        name: sum(value(o[: o.index(name) + 1]) - value(o[: o.index(name)]) for o in orders)
        for name in names
    }
    return pd.DataFrame(gains, rows.index) / len(orders)


@pytest.fixture(scope="module")
def product():
    pair = make_hard_tables("nonlinear", 500)
    X = pair.new[["c3", "c4", "c5", "c8"]]
    return Anchor(FormerModel.from_data(pair.old, pair.old_y)).fit(
        X, first_labels(pair.new_y, 80)
    ), X


def test_a_formula_gets_its_closed_form_and_an_unused_column_nothing():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(3000, 4)), columns=[*"abcd"])
    X["e"] = random.choice(["p", "q"], len(X))
    model = model_of(lambda a, b, c, d, e: 2 * a + b * c + 3 * (e == "q"), X)
    X.loc[0, "a"] = 500  # Far from any row that the model saw.
    expected = [2 * X["a"], X["b"] * X["c"] / 2, X["b"] * X["c"] / 2, 0 * X["d"]]
    parts = model.explain(X)
    assert_allclose(parts[[*"abcd"]], np.transpose(expected), atol=0.2)
    assert_allclose(parts["e"], np.where(X["e"] == "q", 1.5, -1.5), atol=0.1)
    assert parts["d"].abs().max() < 1e-9
    assert parts["base"].tolist() == pytest.approx([1.5] * len(X), abs=0.15)


def test_contributions_are_near_the_exact_shapley_values(product):
    model, X = product
    exact = exact_shapley(lambda rows: logit(model.predict_proba(rows)[:, 1]), X[:20], X[200:400])
    parts = model.explain(X[:20])[list(X)]
    assert np.corrcoef(parts.stack(), exact.stack())[0, 1] > 0.97
    assert set(parts.abs().mean().nlargest(2).index) == set(exact.abs().mean().nlargest(2).index)


def test_two_classes_add_up_to_the_log_odds_alone_or_in_a_batch(product):
    model, X = product
    parts = model.explain(rows := X[100:140])
    assert parts.index.equals(rows.index)
    assert_allclose(parts.sum(axis=1), logit(model.predict_proba(rows)[:, 1]), atol=1e-9)
    assert_allclose(model.explain(rows, for_class="no"), -parts, atol=1e-9)
    assert_allclose(model.explain(rows.iloc[3].to_dict()), parts[3:4], atol=1e-3)
    assert model.explain(rows[:0]).shape == (0, 5)


@pytest.mark.parametrize("method", [Anchor, ReformA])
def test_the_scores_of_all_classes_give_the_probabilities(method, tables, former, tmp_path):
    model, rows = method(former).fit(tables.new, tables.few), tables.new[:30]
    sums = np.transpose([model.explain(rows, for_class=c).sum(axis=1) for c in model.classes_])
    assert_allclose(softmax(sums, axis=1), model.predict_proba(rows), atol=1e-9)
    assert_allclose(model.explain(rows).sum(axis=1), sums.max(axis=1))
    model.save(tmp_path / "new")
    assert_allclose(
        AdaptedModel.load(tmp_path / "new").explain(rows), model.explain(rows), atol=1e-3
    )
    with pytest.raises(ValueError, match="Unknown class 'z'"):
        model.explain(rows, for_class="z")


def test_a_number_adds_up_where_it_is_held_at_zero_and_a_column_named_base_stays():
    X = pd.DataFrame({"base": np.linspace(0, 9, 80), "base (column)": np.sin(range(80)), "one": 1})
    model, rows = (
        AnchorRegressor().fit(X, np.maximum(X["base"] - 4, 0) + X["base (column)"] + 1),
        X.assign(**{"base (column)": -9.0}),
    )
    parts = model.explain(rows)
    assert list(parts) == ["base", "base (column) (column)", "base (column)"]
    assert model.predict(rows).min() == 0
    assert_allclose(parts.sum(axis=1), model.predict(rows), atol=1e-9)
    assert parts["base"].nunique() == 1
    with pytest.raises(ValueError, match="predicts a number"):
        model.explain(rows, for_class=1)


def test_renamed_recoded_and_many_valued_columns_have_the_users_names():
    (old, odds), (new, _) = shops(60, 900, 1), shops(60, 400, 2)
    old["sex"], new["gender"] = np.resize(["m", "f"], 900), np.resize([1, 2], 400)
    former = FormerModel.from_data(old, odds + 4 * (old["sex"] == "f") > 2)
    changes = {"rename": {"sex": "gender"}, "recode": {"sex": {"m": 1, "f": 2}}}
    parts = Anchor(former, **changes).fit(new).explain(new)
    assert list(parts) == ["base", "shop", "z", "gender"]
    assert ((parts["gender"] > 0) == (new["gender"] == 2)).all()
    assert parts["shop"].std() > parts["z"].std()


def test_a_sparse_table_is_explained_as_the_dense_one_is():
    X = sparse.random_array((200, 12), density=0.3, rng=0, format="csr")
    model = Anchor().fit(X, X[:, [0]].toarray()[:, 0] > 0.1)
    assert_allclose(model.explain(X[:9]), model.explain(X[:9].toarray()), atol=1e-3)
    assert model.explain(X).drop(columns="base").abs().mean().idxmax() == "x0"


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_files_of_every_format_are_explained(version):
    model = AdaptedModel.load(FIXTURES / f"version{version}-adapted.reform")
    rows = pd.read_csv(FIXTURES / f"version{version}-rows.csv", dtype=str)
    parts = model.explain(rows)
    scores = model.scores(rows)
    assert_allclose(parts.sum(axis=1), scores @ [-1, 1] if version > 1 else scores.max(axis=1))
    assert set(parts) == {"base", *model.reading.names}


def test_columns_are_spelt_as_the_given_table_spells_them(product):
    model, X = product
    rows = X[:5].rename(columns=str.upper)
    assert list(model.explain(rows))[1:] == list(model.check(rows)["column"]) == list(rows)
