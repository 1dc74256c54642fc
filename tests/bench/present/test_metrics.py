import numpy as np
import pytest
from sklearn import metrics

from reform.bench.present.metrics import built_in
from reform.bench.specs import Predicted

CLASSES = np.array(["a", "b", "c", "d"])


@pytest.mark.parametrize("classes", [2, 4])
def test_the_metrics_are_scikit_learns(classes):
    random = np.random.default_rng(0)
    truth = random.choice(classes, 200, p=random.dirichlet([3] * classes))
    probabilities = (random.integers(1, 6, (200, classes)) + 2 * np.eye(classes)[truth]).astype(
        float
    )
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    guesses = probabilities.argmax(axis=1)
    expected = {
        "accuracy": metrics.accuracy_score(truth, guesses),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, guesses),
        "auc": metrics.roc_auc_score(np.eye(classes)[truth], probabilities),
        "log_loss": metrics.log_loss(truth, probabilities),
        "macro_f1": metrics.f1_score(truth, guesses, average="macro"),
    }
    assert built_in(truth, Predicted(guesses, probabilities), CLASSES[:classes]) == pytest.approx(
        expected
    )


def test_log_loss_is_clipped_and_the_mean_has_a_relative_rmse_of_1():
    sure = Predicted(np.array([0, 0]), np.array([[1.0, 0], [1, 0]]))
    assert built_in(np.array([0, 1]), sure, CLASSES[:2])["log_loss"] == pytest.approx(
        np.log(1e4) / 2
    )
    scores = built_in(np.array([1.0, 2, 6]), Predicted(np.full(3, 3.0), None), None)
    assert scores == {"relative_rmse": pytest.approx(1)}
