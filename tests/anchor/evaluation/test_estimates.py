"""The estimators alone, on simulated held-out predictions whose true scores are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics

from reform.anchor.evaluation import summary
from reform.anchor.evaluation.held_out import HeldOut
from reform.anchor.evaluation.sampling import estimate_random_probability
from reform.anchor.evaluation.summary import Evaluation
from reform.current.labels import Labels
from reform.tables.target import Classes

ROW_COUNT = 600
# The predicted log odds, from the true ones.
FAULTS = {
    "saturated": lambda log_odds: log_odds / 10 + 8,
    "reweighted": lambda log_odds: log_odds + 3,
    "reversed": lambda log_odds: -log_odds,
    "unrelated": lambda log_odds: 2 * np.roll(log_odds, 1),
}


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr(summary, "_DRAWS", (150, 150))


def sample_table(seed, intercept=-1):
    random = np.random.default_rng(seed)
    log_odds = random.normal(intercept, 1.5, ROW_COUNT)
    return log_odds, (random.logistic(size=ROW_COUNT) < log_odds).astype(int)


def build_held_out(y, label_count, **log_odds):
    """The first rows are labelled. Each keyword is a model's predicted log odds."""
    rows = np.arange(label_count)
    return HeldOut(
        labels=Labels(rows, y[rows], Classes([0, 1]), np.ones(label_count), groups=rows),
        predictions={name: expit(np.outer(scores, [-1, 1])) for name, scores in log_odds.items()},
        distances=np.ones(ROW_COUNT),
        folds=np.arange(ROW_COUNT) % 3,
        fold_predictions={},
        labelled=label_count,
        unlabelled=ROW_COUNT - label_count,
        by_class=0,
        trust=1,
        former_error=None,
    )


def compute_scores(y, log_odds):
    return {
        "auc": metrics.roc_auc_score(y, log_odds),
        "log_loss": np.logaddexp(0, (1 - 2 * y) * log_odds).mean(),
        "accuracy": np.mean(y == (log_odds > 0)),
    }


@pytest.mark.parametrize("label_count", [20, 100])
def test_random_labels_give_unbiased_estimates_and_intervals_that_hold(label_count):
    errors, holds = [], []
    for seed, fault in enumerate(list(FAULTS.values()) * 25):
        log_odds, y = sample_table(seed)
        held = build_held_out(y, label_count, adapted=fault(log_odds))
        evaluation, expected = (
            Evaluation.from_held_out(held, ()),
            compute_scores(y, fault(log_odds)),
        )
        value, low, high = np.transpose([evaluation.estimate("adapted", name) for name in expected])
        scores = np.array(list(expected.values()))
        errors.append(value - scores)
        holds.append((low <= scores) & (scores <= high))
    assert np.all(np.abs(np.mean(errors, axis=0)) < 3 * np.std(errors, axis=0) / len(errors) ** 0.5)
    assert np.mean(holds, axis=0).min() >= 0.85


@pytest.mark.parametrize("fault", FAULTS)
def test_labels_that_are_not_random_overturn_the_prior_of_a_calibrated_model(fault):
    log_odds, y = sample_table(0)
    order = np.argsort(np.abs(log_odds) + np.random.default_rng(0).normal(size=ROW_COUNT))
    predicted, y = FAULTS[fault](log_odds)[order], y[order]
    held = replace(build_held_out(y, 200, adapted=predicted), distances=-np.arange(ROW_COUNT) + 1e3)
    assert estimate_random_probability(held) < 0.01
    _, low, high = Evaluation.from_held_out(held, ()).estimate("adapted", "accuracy")
    assert low < compute_scores(y, predicted)["accuracy"] < high < low + 0.3


def test_the_calibration_error_is_near_zero_if_calibrated_and_the_gap_if_saturated():
    log_odds, y = sample_table(0)
    held = build_held_out(y, 100, adapted=log_odds)
    value, low, _ = Evaluation.from_held_out(held, ()).estimate("adapted", "calibration_error")
    assert (value, low) == (pytest.approx(0, abs=0.06), 0)
    held = build_held_out(y, 100, adapted=np.full(ROW_COUNT, 20))
    _, low, high = Evaluation.from_held_out(held, ()).estimate("adapted", "calibration_error")
    assert 0.4 < low < 1 - y.mean() < high


def test_the_folds_intercepts_do_not_lower_the_auc():
    log_odds, y = sample_table(0)
    held = build_held_out(y, 300, adapted=log_odds + 3 * (np.arange(ROW_COUNT) % 3 - 1))
    same_folds = np.array([expit(np.outer(log_odds, [-1, 1]))] * 3)
    held = replace(held, fold_predictions={"adapted": same_folds})
    expected = metrics.roc_auc_score(y[:300], log_odds[:300])
    value = Evaluation.from_held_out(held, ()).estimate("adapted", "auc")[0]
    assert value == pytest.approx(expected, abs=0.01)


def test_the_auc_is_that_of_the_final_model_and_not_of_the_noisier_folds():
    log_odds, y = sample_table(0)
    noisy = log_odds + np.random.default_rng(1).normal(0, 1, (3, ROW_COUNT))
    held = build_held_out(y, ROW_COUNT, adapted=noisy[np.arange(ROW_COUNT) % 3, range(ROW_COUNT)])
    held = replace(held, fold_predictions={"adapted": expit(noisy[:, :, None] * [-1, 1])})
    expected = metrics.roc_auc_score(y, noisy.mean(axis=0))
    assert metrics.roc_auc_score(y, held.predictions["adapted"][:, 1]) < expected - 0.02
    value = Evaluation.from_held_out(held, ()).estimate("adapted", "auc")[0]
    assert value == pytest.approx(expected, abs=0.02)


def test_labels_of_one_class_leave_room_for_errors():
    log_odds, _ = sample_table(0, intercept=-7)
    held = build_held_out(np.zeros(ROW_COUNT, int), 20, adapted=log_odds)
    evaluation = Evaluation.from_held_out(held, ())
    value, low, _ = evaluation.estimate("adapted", "accuracy")
    assert low < 0.95 < value
    assert evaluation.estimate("adapted", "auc")[0] > 0.7


def test_a_pick_by_class_is_never_taken_for_a_random_sample():
    log_odds, y = sample_table(0)
    held = build_held_out(y, 100, adapted=log_odds)
    assert estimate_random_probability(held) > 0.5
    assert estimate_random_probability(replace(held, by_class=1)) == 0


def test_the_verdict_follows_the_log_loss_where_accuracies_are_equal():
    log_odds, y = sample_table(0, intercept=-3)
    # Every model predicts the larger class for every row.
    right, flat = np.minimum(log_odds, -0.1), np.full(ROW_COUNT, -2.5)

    def get_verdict(adapted, labels_alone):
        held = build_held_out(y, 500, adapted=adapted, former=adapted, labels_alone=labels_alone)
        return Evaluation.from_held_out(held).verdict

    assert get_verdict(right, flat) == "Yes"
    assert get_verdict(right, right).startswith("No difference from the labels alone")
    assert get_verdict(flat, right) == "No: it is worse than the labels alone"
