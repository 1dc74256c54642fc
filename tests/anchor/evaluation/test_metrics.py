import numpy as np
import pytest
from sklearn import metrics

from reform.anchor.evaluation.metrics import METRICS


@pytest.mark.parametrize("classes", [2, 4])
def test_weighted_metrics_with_ties_are_scikit_learns(classes):
    random = np.random.default_rng(0)
    probabilities = random.dirichlet(np.ones(classes), 15)[random.integers(15, size=80)]
    y, weights = random.integers(classes, size=80), random.dirichlet(np.ones(80))
    truth = (np.eye(classes)[y].T * weights)[:, :, None]
    areas = [
        metrics.roc_auc_score(y == c, probabilities[:, c], sample_weight=weights)
        for c in range(classes)
    ]
    expected = {
        "auc": np.mean(areas),
        "log_loss": metrics.log_loss(y, probabilities, sample_weight=weights),
        "accuracy": metrics.accuracy_score(y, probabilities.argmax(axis=1), sample_weight=weights),
    }
    for name, value in expected.items():
        assert METRICS[name](probabilities, truth) == pytest.approx([value])


def test_the_calibration_error_is_the_mean_gap_between_confidence_and_accuracy():
    probabilities = np.array([[0.95, 0.05], [0.35, 0.65]])
    # The first row is right 75% of the time, and the second always.
    truth = np.array([[0.375, 0], [0.125, 0.5]])[:, :, None]
    assert METRICS["calibration_error"](probabilities, truth) == pytest.approx([(0.2 + 0.35) / 2])
