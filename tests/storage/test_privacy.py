"""Plant values in a table, and try to get them back from the files."""

import json
import pickle
import re
import weakref
import zipfile
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, first_labels, make_tables
from numpy.testing import assert_allclose, assert_array_equal

from reform import AdaptedModel, Anchor, AnchorRegressor, FormerModel, ReformA
from reform.adapted.records import to_records
from reform.adapted.sources import GaussianSource, Rows, TreeSource, tree_columns
from reform.former.profiles import Profiles
from reform.tables.guard import guarded, guarded_target, pooled
from reform.tables.inputs import as_table

FIXTURES = ROOT / "tests" / "fixtures"


def stored_numbers(path):
    with zipfile.ZipFile(path) as archive:
        arrays = [np.load(BytesIO(archive.read(name))) for name in archive.namelist()[1:]]
    return np.concatenate(
        [array.ravel().astype(float) for array in arrays if array.dtype.kind == "f"]
    )


def with_bonuses(X, seed, evenly=False):
    random = np.random.default_rng(seed)
    planted = np.arange(1, 21) * 1000.0 if evenly else random.integers(1000, 90_000, 20)
    bonus = np.zeros(len(X))
    bonus[random.choice(len(X), 20, replace=False)] = planted
    return X.assign(bonus=bonus), planted


def from_group_means(former):
    """Each group's bonus, supposing that all its rows but one have none."""
    j, model = former.columns.index("bonus"), former.class_model
    (mean, middle), (scale, spread) = (
        former.preparation.means[:, j],
        former.preparation.scales[:, j],
    )
    none = np.arcsinh(-2 * mean / scale)
    lone = (model.means[:, j].astype(float) * spread + middle) * model.sizes - (
        model.sizes - 1
    ) * none
    return np.sinh(np.minimum(lone, 30)) / 2 * scale + mean


def recovered(guesses, planted):
    return int((np.abs(np.subtract.outer(guesses, planted)) < 0.5).any(axis=0).sum())


@pytest.mark.parametrize("evenly", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_no_bonus_comes_back_from_a_former_or_an_adapted_file(seed, evenly, tmp_path):
    tables = make_tables(rows=1000, seed=seed)
    (old, before), (new, now) = (
        with_bonuses(X, seed + k, evenly) for k, X in enumerate([tables.old, tables.new])
    )
    FormerModel.from_data(old, tables.old_y).save(tmp_path / "old")
    former = FormerModel.load(tmp_path / "old")
    Anchor(former).fit(new, tables.new_y).save(tmp_path / "new")
    assert recovered(from_group_means(former), before) == 0
    for name in ("old", "new"):
        assert recovered(stored_numbers(tmp_path / name), np.append(before, now)) == 0


def test_a_version_1_file_gives_bonuses_away_until_it_is_saved_again(tmp_path):
    planted = np.arange(1, 21) * 1237.0
    leaky = FormerModel.load(FIXTURES / "version1-bonus.reform")
    assert recovered(from_group_means(leaky), planted) >= 5
    leaky.save(tmp_path / "again")
    saved = FormerModel.load(tmp_path / "again")
    assert recovered(from_group_means(saved), planted) == 0
    assert_array_equal(saved.weights, leaky.weights)
    tables = make_tables(rows=1000)
    new = with_bonuses(tables.new, 0)[0]
    probabilities = [Anchor(former).fit(new).predict_proba(new) for former in (leaky, saved)]
    assert_allclose(*probabilities, atol=1e-3)
    assert np.mean(np.array(leaky.classes)[probabilities[0].argmax(axis=1)] == tables.new_y) > 0.75


def test_no_edge_or_other_number_is_a_rows_value(tables, tmp_path):
    former = FormerModel.from_data(tables.old, tables.old_y)
    former.save(tmp_path / "old")
    Anchor(former).fit(tables.new, tables.new_y).save(tmp_path / "new")
    values = np.append(tables.old, tables.new)
    for name in ("old", "new"):
        assert not np.isin(stored_numbers(tmp_path / name), values).any()


@pytest.mark.parametrize("seed", range(20))
def test_every_pooled_value_is_shared_by_five_rows(seed):
    random = np.random.default_rng(seed)
    column = np.round(random.lognormal(size=random.integers(10, 300)), random.integers(3))
    column[random.random(len(column)) < 0.4] = random.choice([0, np.nan])
    result, seen = pooled(column), ~np.isnan(column)
    counts = pd.Series(column).map(pd.Series(column).value_counts())
    assert pd.Series(result).value_counts().min() >= 5
    assert_array_equal(result[counts >= 5], column[counts >= 5])
    assert_array_equal(np.isnan(result), ~seen)
    assert np.corrcoef(pd.Series(column[seen]).rank(), pd.Series(result[seen]).rank())[0, 1] > 0.8


def leaf_sizes(trees, codes):
    """With each leaf's own number as its value, a tree's sum names the leaf."""
    numbered = replace(trees, values=np.arange(len(trees.values), dtype="f")[:, None])
    reached = [replace(numbered, roots=root[None])(codes) for root in trees.roots]
    return np.bincount(np.ravel(reached).astype(int), minlength=len(trees.values))


def test_every_group_and_every_leaf_has_five_rows(tables, former):
    assert former.profiles.sizes.min() >= 5
    codes = former.profiles.bins.codes(as_table(tables.old))
    assert leaf_sizes(former.trees.boosted, codes).min() >= 5
    model = Anchor(former).fit(tables.new, first_labels(tables.new_y, 200)).model_
    rows = Rows(as_table(tables.new[:200]), model.preparation, model.target)
    (taught,) = (
        source for source in model.source.sources if isinstance(source, TreeSource) and source.reads
    )
    assert leaf_sizes(taught.trees, tree_columns(rows, taught.bins, taught.reads)).min() >= 5
    assert sum(record["kind"] == "trees" for record in to_records(model.source)[1]) >= 3


@pytest.mark.parametrize("method", [Anchor, ReformA])
@pytest.mark.parametrize(
    ("usual", "odd"), [(0.0, (77.0, 5.0)), (np.nan, (77.0, 5.0)), ("x", ("secret", "other"))]
)
def test_a_lone_current_value_leaves_no_trace(method, usual, odd, former, tables, tmp_path):
    for name, value in enumerate(odd):
        X = tables.new[:60].assign(lone=[value] + [usual] * 59)
        method(former).fit(X, tables.new_y[:60]).save(tmp_path / str(name))
    assert (tmp_path / "0").read_bytes() == (tmp_path / "1").read_bytes()


def test_one_huge_value_cannot_be_read_from_its_columns_mean(tables, tmp_path):
    for name, huge in enumerate((1_234_567, 7_654_321)):
        X = tables.old.copy()
        X.loc[0, "c3"] = huge
        FormerModel.from_data(X, tables.old_y).save(tmp_path / str(name))
    assert (tmp_path / "0").read_bytes() == (tmp_path / "1").read_bytes()


SHAPES = {
    "normal": lambda random, n: random.normal(50_000, 9000, n),
    "skewed": lambda random, n: random.lognormal(7, 1, n),
    "rounded": lambda random, n: random.poisson(30, n).astype(float),
    "mostly zero": lambda random, n: random.lognormal(6, 0.3, n) * (np.arange(n) % 4 == 1),
    "gappy": lambda random, n: np.where(np.arange(n) % 5 == 1, np.nan, random.normal(5, 1, n)),
}
PLACES = ["former column", "former target", "current column", "current target"]


def traces(place, values, seed, path):
    """The file and the pickle of a model that had `values` in that place."""
    random, count = np.random.default_rng(seed), len(values)
    X, others = (pd.DataFrame(random.normal(size=(n, 2)), columns=["a", "b"]) for n in (count, 80))
    y = 5 * X["a"] + random.normal(size=count)
    X, y = (X, values) if "target" in place else (X.assign(planted=values), y)
    if "former" in place:
        model = FormerModel.from_data(X, y, kind="number")
    else:
        model = AnchorRegressor(FormerModel.from_data(others, others["a"])).fit(X, y)
    model.save(path)
    return path.read_bytes(), pickle.dumps(model)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("place", PLACES)
def test_one_rows_value_does_not_come_back_wherever_it_is(place, shape, tmp_path):
    seed = PLACES.index(place) * len(SHAPES) + list(SHAPES).index(shape)
    random, path = np.random.default_rng(seed), tmp_path / "model"
    values = SHAPES[shape](random, random.choice([25, 60, 400]))
    top, sign = np.nanmax(values), random.choice([1, -1])

    def with_first(value):
        return traces(place, np.append(value, values[1:]), seed, path)

    # Whichever far value the row has, every byte is the same.
    assert with_first(sign * 7 * top) == with_first(sign * 9876 * top)
    # A value among the others counts, but no stored number is that value.
    pickled = with_first(near := 0.987654321 * top)[1]
    stored = stored_numbers(path)
    assert not np.isclose(stored, near, rtol=1e-9, atol=0).any()
    assert np.float64(near).tobytes() not in pickled


@pytest.mark.parametrize("lone", [3217.0, 700.0, 120.0])
def test_a_lone_bonus_among_frequent_ones_leaves_no_trace_in_either_file(lone, tmp_path):
    # A model learns from the current labels as given, so the next test covers that place.
    for place in [place for place in PLACES if place != "current target"]:
        usual = np.repeat([500.0, 0.0], [21, 79])
        files = [
            traces(place, np.append(first, usual), 0, tmp_path / "model")
            for first in (lone, 500.0 * (lone > 250))
        ]
        assert files[0] == files[1]


@pytest.mark.parametrize("lone", [3217.0, 700.0, 120.0])
def test_a_lone_current_label_cannot_be_solved_for_from_the_stored_mean_and_spread(lone, tmp_path):
    path, numbers = tmp_path / "model", []
    for value in lone + np.arange(5):
        traces("current target", np.append(value, np.repeat([500.0, 0.0], [21, 79])), 0, path)
        numbers.append(AdaptedModel.load(path).target)
        assert not np.isclose(stored_numbers(path), value, rtol=1e-6).any()
    assert len({number.spread for number in numbers}) <= 2
    # An exact mean of the 101 labels would rise by 1/101 for each step of `value`.
    assert np.median(np.abs(np.diff([number.centre for number in numbers]))) < 0.1 / 101


@pytest.mark.parametrize("label_count", [1, 2, 4])
def test_a_new_class_of_few_labels_stores_no_centre(label_count, former, tables):
    y = first_labels(tables.new_y, 100)
    y[:label_count] = "typo"
    model = Anchor(former).fit(tables.new, y).model_
    (mixture,) = (s.mixture for s in model.source.sources if isinstance(s, GaussianSource))
    is_new = mixture.classes == model.target.names.index("typo")
    assert is_new.sum() == 1
    assert not mixture.weights[:, is_new].any()


@pytest.mark.parametrize("method", [Anchor, ReformA])
def test_the_predictions_of_a_class_of_one_label_point_to_its_row(method, former, tables):
    """This is a documented limit: a model cannot learn a class and hide its only example."""
    y = first_labels(tables.new_y, 100)
    y[0] = "typo"
    model = method(former).fit(tables.new, y)
    probabilities = model.predict_proba(tables.new)[:, list(model.classes_).index("typo")]
    assert probabilities[0] > np.quantile(probabilities, 0.9)


def test_the_mean_prediction_shows_the_size_of_the_only_claim(tables):
    """This is a documented limit too."""
    X, y = tables.new[:100], np.append(5000.0, np.zeros(99))
    assert 2500 < AnchorRegressor().fit(X, y).predict(X).sum() < 10_000


@pytest.mark.parametrize("usual", [np.zeros(300), np.linspace(400, 600, 300)])
def test_a_targets_heavy_tail_keeps_its_total_and_none_of_its_values(usual):
    claims = np.array([21_000.0, 34_000.0, 50_000.0])
    result = guarded_target(values := np.append(claims, usual))
    assert result.sum() == pytest.approx(values.sum())
    assert_allclose(result[:3], claims.mean())
    # A claim that dominates the total would be read from it.
    first, second = (guarded_target(np.append(top, values[1:])) for top in (1e6, 1e8))
    assert_array_equal(first, second)
    # So would one of two claims, or a value that three rows share.
    for outliers in (claims[:2], np.full(3, claims[0])):
        assert guarded_target(np.append(outliers, usual)).max() < 2000


def test_a_placeholder_does_not_show_the_largest_real_value():
    income = np.append(np.random.default_rng(0).normal(3000, 500, 388), np.full(12, 9_999_999))
    levels = []
    for factor in (1, 1.02):
        income[income[:388].argmax()] *= factor
        levels.append(guarded(as_table(income[:, None])).numbers.max())
    assert income[:388].max() < levels[0] < 7000
    assert levels[1] == pytest.approx(levels[0], rel=0.002)


def test_a_far_group_of_five_in_a_target_is_real():
    values = np.append(
        np.random.default_rng(0).normal(100, 10, 300), [9e3, 9.1e3, 9.2e3, 9.3e3, 9.4e3]
    )
    assert_array_equal(guarded_target(values), values)


def test_no_pickle_names_a_rare_category_or_class(tables):
    old, y = (
        tables.old.assign(city=["secretville"] + ["lyon", "graz"] * 299 + ["lyon"]),
        tables.old_y.copy(),
    )
    y[9] = "rare_disease"
    former = FormerModel.from_data(old, y)
    new = tables.new.assign(city=["hiddenham"] + ["lyon"] * 599)
    for model in (former, Anchor(former).fit(new), ReformA(former).fit(new, tables.few)):
        assert not re.search(b"secretville|rare_disease|hiddenham", pickle.dumps(model))
    assert "secretville" in str(former.left_out)


def test_a_file_holds_only_json_and_plain_arrays(former, tables, tmp_path):
    former.save(tmp_path / "old")
    Anchor(former).fit(tables.new, tables.new_y).save(tmp_path / "new")
    for path in tmp_path.iterdir():
        with zipfile.ZipFile(path) as archive:
            header, *arrays = (archive.read(name) for name in archive.namelist())
        assert json.loads(header)["version"] == 5
        assert all(np.load(BytesIO(a), allow_pickle=False).dtype.kind in "fi" for a in arrays)


def test_the_rows_are_held_only_until_the_summary_and_by_no_copy(tables):
    X = np.array(tables.old, order="F")
    formers = [FormerModel.from_data(X, tables.old_y) for _ in range(2)]
    rows = weakref.ref(formers[0].summary._work.args[0].table.numbers)
    pickled = pickle.dumps(formers[0])
    assert rows() is None
    assert not any(value.tobytes() in pickled for value in X[:50].ravel())
    X[:] = 0
    assert pickle.dumps(formers[1]) == pickled
    assert_array_equal(pickle.loads(pickled).profiles.centres, formers[1].profiles.centres)


def test_the_papers_method_does_not_pay_for_anchors_summary(tables, monkeypatch):
    monkeypatch.setattr(Profiles, "fit", None)
    model = ReformA(FormerModel.from_data(tables.old, tables.old_y)).fit(tables.new, tables.few)
    assert model.score(tables.new, tables.new_y) > 0.7
