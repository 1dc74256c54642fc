import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, make_tables
from numpy.testing import assert_allclose, assert_array_equal

from reform import AdaptedModel, Anchor, FormerModel, ReformA, ReformB

FIXTURES = ROOT / "tests" / "fixtures"


def saved(X, y, path):
    model = FormerModel.from_data(X, y)
    model.save(path)
    return model


@pytest.mark.parametrize("method", [Anchor, ReformA, ReformB])
def test_saved_models_predict_the_same(method, tables, former, tmp_path):
    former.save(tmp_path / "old")
    expected = method(former).fit(tables.new, tables.few)
    method(FormerModel.load(tmp_path / "old")).fit(tables.new, tables.few).save(tmp_path / "new")
    loaded = AdaptedModel.load(tmp_path / "new")
    assert_allclose(loaded.predict_proba(tables.new), expected.predict_proba(tables.new), atol=1e-6)
    pd.testing.assert_frame_equal(loaded.borrowed(), expected.borrowed())


def test_version_1_files_open_whole():
    rows = pd.read_csv(FIXTURES / "version1-rows.csv")
    expected = rows[["a", "b", "c"]]
    adapted = AdaptedModel.load(FIXTURES / "version1-adapted.reform")
    assert_allclose(adapted.predict_proba(rows), expected, atol=1e-4)
    former = FormerModel.load(FIXTURES / "version1-former.reform")
    model = Anchor(former).fit(rows[adapted.names])
    assert np.mean(model.predict(rows) == expected.idxmax(axis=1)) > 0.85


def test_version_2_files_open_whole(tmp_path):
    rows = pd.read_csv(FIXTURES / "version2-rows.csv")
    classes = AdaptedModel.load(FIXTURES / "version2-adapted.reform")
    assert_allclose(classes.predict_proba(rows)[:, 1], rows["yes"], atol=1e-4)
    number = AdaptedModel.load(FIXTURES / "version2-number.reform")
    assert_allclose(number.predict(rows), rows["number"], atol=1e-4)
    assert_allclose(number.predict_interval(rows)[:, 1], rows["upper"], atol=1e-4)
    former = FormerModel.load(FIXTURES / "version2-former.reform")
    model = Anchor(former).fit(rows.filter(regex=r"c\d"))
    assert np.mean(model.predict(rows) == classes.predict(rows)) > 0.7


def test_version_3_files_open_whole_with_their_formats():
    rows = pd.read_csv(FIXTURES / "version3-rows.csv", dtype=str)
    adapted = AdaptedModel.load(FIXTURES / "version3-adapted.reform")
    alone = [adapted.predict_proba(row)[0, 1] for row in rows.to_dict("records")]
    assert_allclose(alone, rows.pop("yes").astype(float), atol=1e-4)
    former = FormerModel.load(FIXTURES / "version3-former.reform")
    assert former.preparation.columns.formats == {"income": ".,", "share": ","}
    assert former.trees.merit.skill > 0.1
    assert np.mean(Anchor(former).fit(rows).predict(rows) == adapted.predict(rows)) > 0.8


def test_version_4_files_open_whole_with_their_effects():
    rows = pd.read_csv(FIXTURES / "version4-rows.csv").drop(columns="yes_from_booster")
    adapted = AdaptedModel.load(FIXTURES / "version4-adapted.reform")
    assert_allclose(adapted.predict_proba(rows)[:, 1], rows.pop("yes"), atol=1e-4)
    former = FormerModel.load(FIXTURES / "version4-former.reform")
    assert [each.column for each in former.effects] == ["shop"]
    assert_allclose(former.presence, [8 / 9, 1], atol=0.02)
    assert np.mean(Anchor(former).fit(rows).predict(rows) == adapted.predict(rows)) > 0.8


def test_version_4_files_of_a_booster_alone_open_whole():
    rows = pd.read_csv(FIXTURES / "version4-rows.csv")
    adapted = AdaptedModel.load(FIXTURES / "version4-bare-adapted.reform")
    assert_allclose(adapted.predict_proba(rows)[:, 1], rows["yes_from_booster"], atol=1e-4)
    assert list(adapted.explain(rows)) == ["base", "shop", "z"]
    assert adapted.check(rows.assign(z=99.0))["status"].tolist() == ["ok", "moved"]
    former = FormerModel.load(FIXTURES / "version4-bare-former.reform")
    model = Anchor(former).fit(rows[["shop", "z"]])
    assert np.mean(model.predict(rows) == adapted.predict(rows)) > 0.7


def test_version_4_records_of_a_booster_migrate_without_the_new_options(tmp_path):
    FormerModel.load(FIXTURES / "version4-bare-former.reform").save(tmp_path / "copy")
    predictor = FormerModel.load(tmp_path / "copy").predictor
    assert (predictor.may_omit_zeros, predictor.category_lists) == (False, None)
    assert {feature.missing for feature in predictor.features} == {None}


def test_version_5_files_of_a_booster_alone_open_whole():
    rows = pd.read_csv(FIXTURES / "version5-rows.csv")
    adapted = AdaptedModel.load(FIXTURES / "version5-bare-adapted.reform")
    assert_allclose(adapted.predict_proba(rows)[:, 1], rows.pop("yes"), atol=1e-4)
    former = FormerModel.load(FIXTURES / "version5-bare-former.reform")
    assert former.predictor.category_lists.columns == ["visits", "risk", "shop"]
    assert np.mean(Anchor(former).fit(rows).predict(rows) == adapted.predict(rows)) > 0.9


def test_a_thousand_columns_and_thirty_classes_take_under_10_mb(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(12_000, 1000)).astype("f"))
    former = saved(X, np.arange(12_000) % 30, tmp_path / "old")
    Anchor(former).fit(X[:500]).save(tmp_path / "new")
    assert all(path.stat().st_size < 10**7 for path in tmp_path.iterdir())


def test_a_class_of_one_row_leaves_no_trace(tables, tmp_path):
    X, y = tables.old.copy(), tables.old_y.copy()
    y[-1] = "secret"
    assert "class 'secret'" in saved(X, y, tmp_path / "with").left_out[0]
    saved(X[:-1], y[:-1], tmp_path / "without")
    assert (tmp_path / "with").read_bytes() == (tmp_path / "without").read_bytes()


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ([0.0], 77.0),
        ([5.0], 0.0),
        ([np.nan], 77.0),
        ([False], True),
        (["x"], "secret"),
        (["x", "x", "x", "y"], "secret"),
        (["x", "x", "x", "y"], None),
    ],
)
def test_a_lone_value_cannot_single_out_its_row(usual, odd, tables, tmp_path):
    """The file is the same whichever row has the value, so it says nothing of that row."""
    for row in (0, 1):
        column = usual * (600 // len(usual))
        column[row] = odd
        model = saved(tables.old.assign(lone=column), tables.old_y, tmp_path / str(row))
        assert odd is None or "'lone'" in model.left_out[0]
    assert (tmp_path / "0").read_bytes() == (tmp_path / "1").read_bytes()
    assert b"secret" not in zipfile.ZipFile(tmp_path / "0").read("header.json")


def test_no_stored_mean_is_of_fewer_than_five_rows():
    tables = make_tables(rows=200, classes=tuple(range(9)))
    tables.old.iloc[0] = 1000
    assert FormerModel.from_data(tables.old, tables.old_y).class_model.sizes.min() >= 10


def test_damage_anywhere_is_refused_or_harmless(former, tmp_path):
    path = tmp_path / "old"
    former.save(path)
    whole, refused = path.read_bytes(), 0
    for at in range(0, len(whole), step := len(whole) // 100):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :]):
            path.write_bytes(content)
            try:
                loaded = FormerModel.load(path)
            except ValueError as error:
                refused += "damaged" in str(error)
            else:
                assert_array_equal(loaded.weights, former.weights)
                assert_array_equal(loaded.class_model.means, former.class_model.means)
    assert refused > 1.8 * len(whole) / step


def test_a_newer_file_and_the_wrong_kind_say_what_to_do(tmp_path):
    with zipfile.ZipFile(tmp_path / "next", "w") as archive:
        archive.writestr("header.json", '{"version": 99}')
    with pytest.raises(ValueError, match="Upgrade reform"):
        FormerModel.load(tmp_path / "next")
    with pytest.raises(ValueError, match="reform predict"):
        FormerModel.load(FIXTURES / "version1-adapted.reform")
    with pytest.raises(ValueError, match="booster's file must go through"):
        AdaptedModel.load(FIXTURES / "version1-rows.csv")
    with pytest.raises(ValueError, match="reform adapt"):
        AdaptedModel.load(FIXTURES / "version1-former.reform")


def test_a_failed_save_leaves_the_old_file(former, tmp_path, monkeypatch):
    (tmp_path / "old").write_text("precious")
    monkeypatch.setattr(np, "save", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        former.save(tmp_path / "old")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize("field", ["weights", "counts", "penalty"])
def test_a_field_that_does_not_fit_the_schema_is_refused(field, tmp_path):
    with (
        zipfile.ZipFile(FIXTURES / "version1-former.reform") as whole,
        zipfile.ZipFile(tmp_path / "odd", "w") as odd,
    ):
        header = json.loads(whole.read("header.json"))
        header["model"][field] = header["model"]["shareable"]
        odd.writestr("header.json", json.dumps(header))
        for name in whole.namelist()[1:]:
            odd.writestr(name, whole.read(name))
    with pytest.raises(ValueError, match="damaged"):
        FormerModel.load(tmp_path / "odd")


@pytest.mark.parametrize(
    "damage",
    [
        lambda trees: {"children": trees.children + 10**6},
        lambda trees: {"children": 0 * trees.children},
        lambda trees: {"roots": trees.roots - 1},
        lambda trees: {"features": trees.features + 99},
        lambda trees: {"features": trees.features - 99},
        lambda trees: {"values": trees.values[1:]},
    ],
)
def test_trees_that_lead_out_of_bounds_are_refused(former, damage):
    trees = former.trees.boosted
    with pytest.raises(ValueError, match="model's trees"):
        replace(trees, **damage(trees))(np.zeros((3, 14), np.int16))
