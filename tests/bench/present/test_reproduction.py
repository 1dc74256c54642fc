import numpy as np
import pandas as pd
import pytest

from reform.bench.present.figures import draw_reproduction
from reform.bench.present.reproduction import Reproduction

TITLES = {"reform_a": "REFORM-A", "svm": "SVM"}


@pytest.fixture
def trials():
    """21 splits, whose scores rise by 0.01. The paper has 0.619 and 0.605 on colic."""
    scores = np.repeat(np.linspace(0, 0.2, 21), 10) + np.resize([-0.05, 0.05], 210)
    return pd.DataFrame(
        {"dataset": "colic", "method": method, "trial": trial, "accuracy": start + score}
        for method, start in {"reform_a": 0.5, "svm": 0.3}.items()
        for trial, score in enumerate(scores)
    )


def test_a_range_spans_the_splits_means_and_not_the_single_trials(trials):
    reproduction = Reproduction(trials)
    assert reproduction.to_csv().splitlines() == [
        "dataset,method,paper,mean,low,high",
        "colic,reform_a,0.619,0.6,0.51,0.69",
        "colic,svm,0.605,0.4,0.31,0.49",
    ]
    assert "is 0.112, and 1 of its 2 cells" in reproduction.summarize()
    assert reproduction.records["reform_a", "svm"] == "1 / 0 / 0"
    entries = reproduction.create_compact_sheet().rows
    assert [row[0].text for row in entries.values()] == ["0.600 (0.619)", "0.400 (0.605)‡"]


def test_a_method_with_a_failed_trial_has_no_score_and_loses_nothing(trials):
    trials.loc[len(trials) - 1, "accuracy"] = np.nan
    reproduction = Reproduction(trials)
    assert reproduction.to_csv().splitlines()[2] == "colic,svm,0.605,,,"
    assert "1 of its 1 cells" in reproduction.summarize()
    assert [str(entry) for entry in reproduction.create_sheet(TITLES).rows["svm"][:3]] == [
        "failed",
        "0.605 ± 0.081",
        "",
    ]
    markers = draw_reproduction(reproduction.cells, TITLES).axes[0].collections[2:]
    assert [len(collection.get_offsets()) for collection in markers] == [1, 0]
