"""Anchor on a former model that came without rows."""

import pickle
import shlex
import subprocess
import sys

import lightgbm
import numpy as np
import pandas as pd
import pytest
from helpers import code_blocks
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from reform import (
    AdaptedModel,
    Anchor,
    AnchorRegressor,
    CurrentTask,
    FormerModel,
    NotApplicableError,
    ReformA,
    ReformB,
    match_columns,
)
from reform.cli.main import main

random = np.random.default_rng(0)
ALL = pd.DataFrame(random.normal(size=(900, 3)), columns=["age", "lost", "new"]) + 3
ALL["shop"] = pd.Categorical(random.choice(["North", "South", "West"], 900))
SCORE = 2 * ALL["age"] + ALL["lost"] + ALL["new"] + 2 * (ALL["shop"] == "West") - 12.7
Y = pd.Series(np.where(random.random(900) < expit(SCORE), "yes", "no"))
OLD, NEW = ALL[:500].drop(columns="new"), ALL[500:].drop(columns="lost")
FEW = Y[500:].where(np.arange(400) < 60)


@pytest.fixture(scope="module")
def booster():
    return lightgbm.LGBMClassifier(n_estimators=30, num_leaves=6, verbose=-1).fit(OLD, Y[:500])


def test_a_split_on_a_lost_column_is_averaged_by_its_training_rows():
    X = pd.DataFrame({"lost": [0, 0, 0, 1, 1, 1, 1, 1], "kept": [0, 0, 1, 0, 0, 1, 1, 1]})
    tree = DecisionTreeRegressor().fit(X, 80 * X["lost"] + X["kept"] * (8 + 8 * X["lost"]))
    task = CurrentTask(X[["kept"]][1:3], FormerModel.from_estimator(tree))
    target = task.former.target
    found = target.decode(target.link(task.former.predictor.scores(task.table)))
    assert found == pytest.approx([5 / 8 * 80, 3 / 8 * 8 + 5 / 8 * 96])


def test_with_no_label_it_is_near_a_booster_retrained_on_the_shared_columns(booster):
    model, shared = Anchor(FormerModel.from_estimator(booster)).fit(NEW), ["age", "shop"]
    retrained = clone(booster).fit(OLD[shared], Y[:500]).predict_proba(NEW[shared])
    assert log_loss(Y[500:], model.predict_proba(NEW)) < 1.05 * log_loss(Y[500:], retrained)


def test_reference_levels_of_a_published_score_cost_no_trust():
    terms = {"age": 2, "lost": 1, "shop=West": 2}
    former = FormerModel.from_coefficients(terms, intercept=3, means={"lost": 3})
    model = AnchorRegressor(former).fit(NEW)
    assert model.trust_ > 0.95
    assert np.sqrt(np.mean((model.predict(NEW) - SCORE[500:] - 12.7) ** 2)) < 1.6


def test_a_scalers_means_stand_in_for_a_linear_models_lost_columns():
    X = OLD[["age", "lost"]]
    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, Y[:500])
    task = CurrentTask(NEW, FormerModel.from_estimator(pipeline))
    expected = pipeline.decision_function(NEW.assign(lost=X["lost"].mean())[list(X)])
    assert task.former.predictor.scores(task.table)[:, 1] == pytest.approx(expected)


@pytest.mark.parametrize("rows", [1, 8])
def test_a_table_of_a_few_rows_keeps_the_models_ranking(booster, rows):
    model = Anchor(FormerModel.from_estimator(booster)).fit(NEW[:rows])
    assert roc_auc_score(Y[500:], model.predict_proba(NEW)[:, 1]) > 0.75


def test_saved_and_pickled_former_models_adapt_alike(booster, tmp_path):
    former = FormerModel.from_estimator(booster)
    former.save(tmp_path / "old.reform")
    expected = Anchor(former).fit(NEW, FEW).predict_proba(NEW)
    for copy in (FormerModel.load(tmp_path / "old.reform"), pickle.loads(pickle.dumps(former))):
        assert np.array_equal(Anchor(copy).fit(NEW, FEW).predict_proba(NEW), expected)


def test_it_combines_with_a_former_model_that_had_rows(booster):
    formers = [
        FormerModel.from_estimator(booster),
        FormerModel.from_data(ALL[["new"]][:500], Y[:500]),
    ]
    assert min(Anchor(formers).fit(NEW, FEW).contributions_) > 0.02
    predicted = cross_val_predict(Anchor(formers[0]), NEW, Y[500:], cv=2, method="predict_proba")
    assert log_loss(Y[500:], predicted) < 0.5


def test_what_needs_rows_says_so_and_columns_are_still_matched(booster):
    former = FormerModel.from_estimator(booster)
    for method in (ReformA, ReformB):
        with pytest.raises(NotApplicableError, match=f"{method.__name__} needs .* former rows"):
            method(former).fit(NEW, FEW)
    with pytest.raises(NotApplicableError, match="`cost` needs"):
        Anchor(former, cost=np.ones((1, 1))).fit(NEW)
    assert match_columns(former, NEW)["status"].tolist() == ["shared", "shared", "new", "lost"]


def test_a_column_in_other_units_gets_a_note(booster):
    former, months = FormerModel.from_estimator(booster), NEW.assign(age=12 * NEW["age"] + 20)
    assert not match_columns(former, NEW)["note"].any()
    assert "above the model's splits" in match_columns(former, months)["note"][0]


def test_the_command_adapts_a_boosters_file_into_one_that_needs_no_library(booster, here):
    booster.booster_.save_model("booster.txt")
    NEW.assign(label=FEW).to_csv("new.csv", index=False)
    words = "adapt booster.txt new.csv --target label --classes no yes -o new.reform"
    assert main(words.split()) == 0
    expected = Anchor(FormerModel.from_estimator(booster)).fit(NEW, FEW).predict_proba(NEW)
    assert AdaptedModel.load("new.reform").predict_proba(NEW) == pytest.approx(expected, abs=1e-4)
    script = (
        "import sys, reform;"
        "reform.AdaptedModel.load('new.reform').predict({'age': 3, 'new': 3, 'shop': 'West'});"
        "assert not {'lightgbm', 'treelite'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_pages_examples_run_as_written(here):
    names = {}
    for block in code_blocks("docs/from-a-model.md", "python"):
        exec(block, names)
    assert np.mean(names["model"].predict(names["X"]) == names["diagnosis"][300:]) > 0.9
    for line in "".join(code_blocks("docs/from-a-model.md", "sh")).splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0
