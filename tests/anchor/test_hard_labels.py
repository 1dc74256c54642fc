"""Labels that were picked oddly, repeat each other or are wild, and populations that moved."""

import numpy as np
import pandas as pd
import pytest
from helpers import first_labels
from numpy.testing import assert_allclose

from reform import AdaptedModel, Anchor, AnchorRegressor, CurrentTask, FormerModel
from reform.cli.main import main
from reform.current.repeats import repeated_rows
from reform.tables.inputs import as_table


def customers(rows, seed):
    """A table, the score behind its targets, and a number near 100 with a noise of 8."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(50, 10, (rows, 4)).round(2), columns=["age", "a", "b", "visits"])
    X["plan"] = random.choice(["basic", "plus", "pro"], rows)
    score = (X["age"] + X["a"] / 2 + X["visits"] / 2 - 100) / 6 + (X["plan"] == "pro")
    return X, score.to_numpy(), 100 + 10 * score.to_numpy() + random.normal(0, 8, rows)


def drawn(score):
    return (score + np.random.default_rng(len(score)).logistic(size=len(score)) > 0).astype(int)


(OLD, OLD_SCORE, OLD_Y), (NEW, SCORE, Y) = customers(1500, 0), customers(1200, 1)
OLD = OLD.drop(columns="visits")


@pytest.fixture(scope="module")
def of_number():
    return FormerModel.from_data(OLD, OLD_Y)


@pytest.fixture(scope="module")
def of_fraud():
    """One row in eight is a fraud."""
    return FormerModel.from_data(OLD, drawn(OLD_SCORE - 3.5)), drawn(SCORE - 3.5)


def error(model, X=NEW):
    return np.sqrt(np.mean((model.predict(X) - Y) ** 2))


@pytest.mark.parametrize("segment", ["plan == 'pro'", "age > 58", "age < 40", "48 < age < 52"])
def test_a_segment_of_the_former_population_costs_no_trust_and_converts_nothing(segment, of_fraud):
    model = Anchor(of_fraud[0]).fit(NEW.query(segment))
    assert model.trust_ > 0.9
    assert not model.units_


@pytest.mark.parametrize("years", [(2020, 2025), (2020, 2021), (2019, 2020), (2040, 2045)])
def test_later_years_are_not_other_units(years):
    random = np.random.default_rng(0)
    old = OLD.assign(year=random.uniform(2015, 2020, len(OLD)))
    former = FormerModel.from_data(old, OLD_Y + 10 * old["year"])
    assert not AnchorRegressor(former).fit(NEW.assign(year=random.uniform(*years, 1200))).units_


def test_recode_converts_units_as_told(of_number, here):
    X, recode = NEW.assign(age=NEW["age"] * 1.1 + 3), {"age": {"times": 1.1, "plus": 3}}
    expected = AnchorRegressor(of_number).fit(NEW).predict(NEW)
    assert_allclose(
        AnchorRegressor(of_number, recode=recode).fit(X).predict(X), expected, atol=0.01
    )
    of_number.save("old")
    X.assign(y=None).to_csv("new.csv", index=False)
    flags = "--recode age times 1.1 --recode age plus 3"
    assert main(f"adapt old new.csv --target y {flags} -o new".split()) == 0
    assert_allclose(AdaptedModel.load("new").predict(X), expected, atol=0.01)


@pytest.mark.parametrize("units", [{"times": 0}, {"plus": "much"}, {"times": 2, 1: 3}])
def test_mistaken_units_are_refused(units, of_number):
    with pytest.raises(ValueError, match="To convert 'age'"):
        AnchorRegressor(of_number, recode={"age": units}).fit(NEW)


@pytest.mark.parametrize("others", [0, 10, 40])
def test_labelling_known_frauds_does_not_make_fraud_common(others, of_fraud):
    former, y = of_fraud
    rows = np.append(np.flatnonzero(y)[:40], np.flatnonzero(y == 0)[:others])
    model = Anchor(former).fit_task(CurrentTask(NEW), rows, y[rows])
    assert model.predict_proba(NEW)[:, 1].mean() < 2.2 * y.mean()


def test_how_the_labels_were_picked_can_be_told(of_fraud):
    former, y = of_fraud
    rows = np.append(np.flatnonzero(y)[:50], np.flatnonzero(y == 0)[:50])
    models = [Anchor(former, picked=way) for way in ("by_class", "at_random")]
    low, high = (
        m.fit(NEW.iloc[rows], y[rows], NEW).predict_proba(NEW)[:, 1].mean() for m in models
    )
    assert low < 0.75 * high


def test_a_rate_that_really_rose_is_followed(of_fraud):
    y = drawn(SCORE - 1)
    model = Anchor(of_fraud[0]).fit(NEW, first_labels(y, 200))
    assert model.predict_proba(NEW)[:, 1].mean() == pytest.approx(y.mean(), abs=0.06)


def test_a_tiny_change_of_a_weight_changes_next_to_nothing(of_fraud):
    former, y = of_fraud
    first, second = (
        Anchor(former).fit(NEW, first_labels(y, 30), sample_weight=1 + nudge * (NEW.index == 0))
        for nudge in (0, 1e-12)
    )
    assert_allclose(first.predict_proba(NEW), second.predict_proba(NEW), atol=1e-4)


@pytest.mark.parametrize(("count", "most"), [(5, 1.5), (20, 1.2), (100, 1.1)])
def test_one_mistyped_label_does_little_harm(count, most, of_number):
    labels = first_labels(Y, count).astype(float)
    clean = error(AnchorRegressor(of_number).fit(NEW, labels))
    labels[3] *= 100
    assert error(AnchorRegressor(of_number).fit(NEW, labels)) < most * clean


def test_three_close_labels_do_not_flatten_the_former_model(of_number):
    rows = np.argsort(np.abs(Y - 100))[[0, 60, 120]]
    model = AnchorRegressor(of_number).fit_task(CurrentTask(NEW), rows, Y[rows])
    assert error(model) < 1.3 * error(AnchorRegressor(of_number).fit(NEW))


def test_a_mask_hides_labels_and_a_placeholder_is_refused(of_number):
    hidden, model = NEW.index >= 60, AnchorRegressor(of_number)
    expected = model.fit(NEW, first_labels(Y, 60)).predict(NEW)
    assert_allclose(model.fit(NEW, np.ma.masked_array(Y, hidden)).predict(NEW), expected)
    with pytest.raises(ValueError, match="1,140 labels are -1"):
        model.fit(NEW, np.where(hidden, -1, Y))


def test_an_amount_is_never_negative_and_its_intervals_grow_with_it(tmp_path):
    before, y = (np.exp((values - 100) / 25) for values in (OLD_Y, Y))
    FormerModel.from_data(OLD, before).save(tmp_path / "old")
    model = AnchorRegressor(FormerModel.load(tmp_path / "old")).fit(NEW, first_labels(y, 200))
    model.save(tmp_path / "new")
    low, high = AdaptedModel.load(tmp_path / "new").predict_interval(NEW).T
    assert min(low.min(), model.predict(NEW).min()) >= 0
    for fifth in np.array_split(np.argsort(model.predict(NEW)), 5):
        assert ((low <= y) & (y <= high))[fifth].mean() > 0.78


@pytest.mark.parametrize("copies", ["equal", "alike", "grouped"])
def test_repeated_rows_do_not_shrink_the_intervals(copies, of_number):
    rows, random = np.repeat(np.arange(80), 5), np.random.default_rng(0)
    X = NEW.iloc[rows].reset_index(drop=True)
    for name in {"equal": [], "alike": ["visits"], "grouped": ["age", "a", "b", "visits"]}[copies]:
        X[name] += random.normal(0, 0.3, len(X))
    model = AnchorRegressor(of_number).fit(X, Y[rows], groups=rows if copies == "grouped" else None)
    low, high = model.predict_interval(NEW[80:]).T
    assert np.mean((low < Y[80:]) & (Y[80:] < high)) > 0.82


def test_equal_rows_of_a_few_coarse_columns_are_not_repeats():
    X = pd.DataFrame(np.random.default_rng(0).integers(3, size=(200, 2)), columns=["a", "b"])
    assert len(set(repeated_rows(as_table(X)))) == 200


def test_groups_of_the_wrong_length_are_refused(of_number):
    with pytest.raises(ValueError, match="a group for each of 1200 rows"):
        AnchorRegressor(of_number).fit(NEW, Y, groups=[1, 2])


def test_the_reported_error_is_not_flattered_by_repeated_rows(of_number):
    rows = np.repeat(np.arange(80), 5)
    task = CurrentTask(NEW.iloc[rows], of_number)
    assert AnchorRegressor().fit_task(task, np.arange(400), Y[rows]).evaluate()["estimate"][0] > 7


def test_the_former_rows_with_one_more_column_do_not_flatter_the_model():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(2600, 13))).add_prefix("c")
    y = drawn(X["c0"].to_numpy() / 2)
    former = FormerModel.from_data(X[:600].drop(columns="c12"), y[:600])
    model = Anchor(former).fit(X[:600], y[:600])
    said = model.evaluate().set_index(["model", "metric"])["estimate"]["adapted", "accuracy"]
    assert said < model.score(X[600:], y[600:]) + 0.07
