"""Model files at every number of labels, files with a damaged array, and a damaged Numba cache."""

import io
import zipfile

import numpy as np
import pytest
from helpers import ROOT, first_labels, make_tables
from numpy.testing import assert_array_equal

from reform import AdaptedModel, Anchor, AnchorRegressor, FormerModel, ReformA, ReformB
from reform.storage import model_file
from reform.storage.consistency import check_consistency

# The adapted file of a booster has no kind of array that the others lack.
FILES = sorted(
    p for p in (ROOT / "tests/fixtures").glob("*.reform") if "bare-adapted" not in p.name
)


@pytest.mark.parametrize("labels", [0, 1, 2, 90])
@pytest.mark.parametrize("method", [Anchor, AnchorRegressor, ReformA, ReformB])
def test_every_estimator_is_saved_and_loaded_at_any_number_of_labels(method, labels, tmp_path):
    tables, of_number = make_tables(rows=120), method is AnchorRegressor
    old_y, y = (tables.old["c10"], tables.new["c10"]) if of_number else (tables.old_y, tables.new_y)
    FormerModel.from_data(tables.old, old_y).save(tmp_path / "old")
    former = FormerModel.load(tmp_path / "old")
    asks = "predict", "predict_interval" if of_number else "predict_proba"
    for formers in [former] + [None] * bool(labels):
        for X in (tables.new, tables.new.iloc[:, :4]):
            model = method(formers).fit(X, first_labels(y, labels))
            model.save(tmp_path / "new")
            loaded = AdaptedModel.load(tmp_path / "new")
            for ask in asks:
                assert_array_equal(getattr(loaded, ask)(X), getattr(model, ask)(X))


def damaged(array):
    """Other shapes and types, and values that no model has."""
    yield array[..., None]
    yield np.zeros(array.shape, "c8")
    for axis in range(array.ndim):
        yield np.insert(array, 0, 0, axis)
        if array.shape[axis]:
            yield np.delete(array, 0, axis)
    for value in (np.nan, -np.inf) if array.dtype.kind == "f" else (-(2**16), 2**16):
        if array.size:
            changed = array.astype(type(value))
            changed.flat[-1] = value
            yield changed


def is_another_model(name, original, array):
    """Any count above 0 is valid, and so is any number of edges, or a guess that no tree reads."""
    if array.dtype.kind == "c" or array.ndim != original.ndim or len(array) != len(original):
        return False
    if name.endswith(("sizes.npy", "counts.npy", "rows.npy")):
        return array[-1] > 0
    if name.endswith("shape_effects.npy") and array.shape == original.shape:  # It is never read.
        return True
    if name.endswith("trees.categories.npy"):  # A user's trees may list any code.
        return True
    return name.endswith(("edges.npy", "guesses.npy")) and array.shape != original.shape


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_each_array_of_each_format_is_checked_as_the_file_is_opened(path, monkeypatch):
    with zipfile.ZipFile(path) as archive:
        whole = {name: archive.read(name) for name in archive.namelist()}
    kind = "former" if b'former", "model"' in whole["header.json"] else "adapted"
    model_file.load(kind, path)
    # Serving the members from memory spares writing thousands of files.
    members = dict(whole)
    monkeypatch.setattr(zipfile.ZipFile, "read", lambda _, name: members[name])
    opened = []
    for name in sorted(whole.keys() - {"header.json"}):
        for array in damaged(original := np.load(io.BytesIO(whole[name]))):
            if is_another_model(name, original, array):
                continue
            np.save(content := io.BytesIO(), array)
            members[name] = content.getvalue()
            try:
                model_file.load(kind, path)
                opened.append((name, original.shape, array.shape, array.flat[-1:]))
            except ValueError as error:
                assert "damaged" in str(error)
        members[name] = whole[name]
    assert not opened, {name for name, *_ in opened}


def first(record, kind):
    return next(source for source in record["sources"] if source["kind"] == kind)


@pytest.mark.parametrize(
    "damage",
    [
        lambda record: first(record, "trees")["trees"]["children"][1:3].fill(0),
        lambda record: first(record, "trees")["trees"]["children"][0].fill(1),
        lambda record: first(record, "trees")["trees"]["roots"].fill(1),
        lambda record: first(record, "trees").update(bins=-1),
        lambda record: first(record, "trees").update(reads=len(record["sources"]) - 1),
        lambda record: first(record, "blend")["sources"].pop(),
        lambda record: first(record, "lift")["places"].fill(0),
        lambda record: record["bins"][0]["edges"][0, :1].fill(1e99),
        lambda record: record["bins"][0]["columns"]["numeric"].pop(),
        lambda record: record["preparation"]["scales"].fill(-1),
        lambda record: record["classes"].pop(),
        lambda record: record["sources"].clear(),
    ],
)
def test_parts_that_disagree_are_refused(damage):
    record = model_file.load("adapted", ROOT / "tests/fixtures/version3-adapted.reform")
    damage(record)
    with pytest.raises(ValueError, match="not valid"):
        check_consistency(record, "adapted")
