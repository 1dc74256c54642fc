import re
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, make_tables
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from reform import CurrentTask, ReformA, ReformB, signs
from reform.bench.data.dataset import Dataset
from reform.bench.methods.calling import Method
from reform.bench.methods.sources import constant
from reform.bench.protocol import common as preparing
from reform.bench.protocol import split
from reform.bench.protocol.common import common
from reform.bench.protocol.offer import Offer
from reform.bench.protocol.published import prepare_published
from reform.bench.specs import PUBLISHED, Cell, MethodSpec, Protocol

NAMES = sorted(
    p.stem for p in ROOT.glob("baselines/[!_]*.py") if not re.search("mlp|ridge|chain", p.stem)
)
TABLES = make_tables()
DATA = Dataset(TABLES.new.assign(kind=np.resize(["x", "y"], 600)), TABLES.new_y.astype(str))


def load(name, **settings):
    return Method(MethodSpec(name, str(ROOT / "baselines" / f"{name}.py"), settings))


def fresh_trial(unlabelled, dataset):
    return common(dataset, Protocol("data", None, 0, 4, unlabelled), Cell(0, 0.3, 2))


@cache
def trial(unlabelled="all"):
    return fresh_trial(unlabelled, DATA)


def predict(method, shared, dataset=DATA, shots=(2,)):
    rows, offer = shared.split.rows, Offer(dataset, shared, method.style)
    for labelled in map(rows.labelled, shots):
        result = method.run(offer, labelled, dataset.y[labelled], rows.test, (0, 0))
    return result.predictions


def with_and_without_true_test_labels(unlabelled):
    """All that follows the choice of rows is made again, the former model included."""
    rows = trial(unlabelled).split.rows
    scrambled = DATA.y.copy()
    scrambled[rows.test] = np.random.default_rng(0).choice(["b", "c"], len(rows.test))
    with patch.object(split, "split_rows", lambda *_: rows):
        return [(fresh_trial(unlabelled, d), d) for d in (DATA, replace(DATA, y=scrambled))]


@pytest.fixture(scope="module", params=["all", "held_out"])
def both_trials(request):
    return with_and_without_true_test_labels(request.param)


@pytest.mark.parametrize("name", NAMES)
def test_changing_the_test_labels_changes_no_prediction(name, both_trials):
    predicted, changed = (predict(load(name), *each) for each in both_trials)
    test = both_trials[0][0].split.rows.test
    assert_array_equal(changed, predicted)
    assert np.mean(predicted == DATA.y[test]) > (0.3 if name in ("majority", "base_rate") else 0.6)


@pytest.mark.parametrize("name", ["anchor", "former_only", "lssvm_a", "reform_a"])
def test_that_check_catches_a_former_model_that_saw_test_labels(name, monkeypatch):
    honest = preparing.former_models

    def leaky(dataset, parts):
        seen = np.append(parts.rows.former, parts.rows.test)
        rows = replace(parts.rows, former=seen)
        return honest(dataset, replace(parts, rows=rows, former_y=dataset.y[seen]))

    trial("all")  # It is kept for other tests, so it is made before the leak.
    monkeypatch.setattr(preparing, "former_models", leaky)
    trials = with_and_without_true_test_labels("all")
    predicted, changed = (predict(load(name), *each) for each in trials)
    assert (changed != predicted).any()


@pytest.mark.parametrize("name", NAMES)
def test_a_cell_does_not_depend_on_the_cells_before_it(name):
    assert_array_equal(predict(load(name), trial(), shots=(4, 2)), predict(load(name), trial()))


@pytest.mark.parametrize("name", NAMES)
def test_every_method_runs_under_the_published_protocol(name):
    method = load(name, **constant(ROOT / "baselines" / f"{name}.py", "PUBLISHED") or {})
    protocol = Protocol("data", None, 0, 4, "all", name=PUBLISHED)
    inputs = (prepare_published if method.style else common)(DATA, protocol, Cell(0, 0.3, 2))
    assert np.mean(predict(method, inputs) == DATA.y[inputs.split.rows.test]) > 0.3


@pytest.mark.parametrize(("name", "estimator"), [("reform_a", ReformA), ("reform_b", ReformB)])
@pytest.mark.parametrize("label_count", [0, 2, 6])
def test_reform_on_arrays_agrees_with_the_estimator(name, estimator, label_count):
    method, rows = load(name), trial().split.rows
    offer, raw = Offer(DATA, trial(), method.style), Offer(DATA, trial(), None)
    labelled = rows.labelled(2)[:label_count]
    answer = method.run(offer, labelled, DATA.y[labelled], rows.test, (0, 0))
    task = CurrentTask(raw.current, raw.former)
    model = estimator().fit_task(task, raw.labelled(labelled).index, DATA.y[labelled])
    assert_allclose(answer.probabilities(), model.predict_proba(raw.test(rows.test)), atol=0.02)


def test_hfa_gives_its_authors_figure_on_office(mirrored):
    split = loadmat(mirrored("rand_indices.mat"))

    def rows(file, index):
        content, at = loadmat(mirrored(file)), split[index].ravel() - 1
        return pd.DataFrame(normalize(content["features"][at])), content["labels"].ravel()[at]

    hfa = load("hfa").module
    former = hfa.precompute(rows("data_amazon.mat", "source_index"), seed=0)
    model = hfa.fit(*rows("data_dslr_600.mat", "target_training_index"), former)
    X, y = rows("data_dslr_600.mat", "target_test_index")
    assert np.mean(model.predict(X) == y) == pytest.approx(0.567901, abs=1.01 / len(y))


def test_mmdts_hinge_solver_agrees_with_liblinear(monkeypatch):
    mmdt = load("mmdt").module
    monkeypatch.setattr(mmdt, "_MARGIN_ERROR", 1e-4)
    X, y = TABLES.new[:60].to_numpy(), np.arange(60) % 3
    rows = np.column_stack([X, np.ones(60)])
    planes = rows.T @ mmdt.hinge_dual(rows @ rows.T, None, signs(y, 3), 0.05)
    svm = LinearSVC(C=0.05, loss="hinge", tol=1e-6, max_iter=10**6).fit(X, y)
    assert_allclose(planes[:-1], svm.coef_.T, atol=5e-3)


def test_opids_compression_minimises_its_objective():
    X, Y = TABLES.old - TABLES.old.mean(), signs(np.arange(600) % 3, 3)

    def objective(flat):
        whole, shared = np.split(flat.reshape(-1, 3), [14])
        a, b = X.to_numpy() @ whole, X.to_numpy()[:, 10:] @ shared
        return sum((x**2).sum() for x in (a - Y, b - Y, a - b, flat)) / 600

    expected = minimize(objective, np.zeros(18 * 3)).x.reshape(-1, 3)[14:]
    found = load("opid").module.precompute((X, TABLES.old_y), X.columns[10:].tolist())
    assert_allclose(found, expected, atol=1e-4)


def test_otl_takes_the_published_step():
    X = pd.DataFrame([[1.0, 2.0]], columns=["c10", "own"])
    former = replace(trial().former, classes=["x", "y", "z"])
    model = load("otl").module.fit(X, np.array(["a"]), former, ["c10"], 0, C=5, own_gamma=2)
    tau = 4 * 1 * 2 * 1 / (2 * 1 + 1 * 4)
    assert_allclose(model.weights[:, 0], [tau * 1 / 2, tau * 2 / 4])


def test_impute_matches_filling_in_and_stacking():
    offer = Offer(DATA, trial(), "squashed_unit")
    current, (former, former_y), shared = offer.current, offer.former_data, offer.shared
    X, y = current[:6], np.array(list("abcabc"))
    penalty = 0.01 * (current[shared] ** 2).sum().mean()
    filling = Ridge(penalty, fit_intercept=False).fit(current[shared], current)
    filled = pd.DataFrame(filling.predict(former[shared]), columns=X.columns)
    filled[shared] = former[shared]
    weights = [1] * len(filled) + [10] * 6
    plain = LogisticRegression(alpha=1 / 3).fit(
        pd.concat([filled, X]), np.append(former_y, y), weights
    )
    impute = load("impute").module
    model = impute.fit(X, y, impute.precompute(current, (former, former_y), shared))
    assert np.mean(model.predict(current) == plain.predict(current)) > 0.98


@pytest.mark.parametrize(
    "name", ["coot", "impute", "label_spreading", "majority", "self_training", "shared_only"]
)
def test_a_probabilistic_method_predicts_its_likeliest_class(name):
    method, rows = load(name), trial().split.rows
    offer, labelled = Offer(DATA, trial(), method.style), rows.labelled(2)
    model = method.run(offer, labelled, DATA.y[labelled], rows.test, (0, 0)).model
    probabilities = model.predict_proba(X := offer.test(rows.test))
    assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(X))


@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_logistic_probabilities_are_scikit_learns(classes):
    X, y = TABLES.new[:90], np.resize(list(classes), 90)
    model = load("impute").module.logistic(X.to_numpy(), y, 1.0)
    assert_allclose(
        model.predict_proba(X), LogisticRegression().fit(X, y).predict_proba(X), atol=0.03
    )
