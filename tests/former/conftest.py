import pytest

from reform import CurrentTask
from reform.tables.recoding import recoded


@pytest.fixture
def predict_former():
    """The probabilities or numbers that Anchor starts from, for a former model without rows."""

    def predict(former, X, **arguments):
        task = CurrentTask(X, former, **arguments)
        scores = task.former.predictor.scores(recoded(task.given_table, task.changes.recodings))
        outputs = task.former.target.link(scores)
        return task.former.number.decode(outputs) if former.number else outputs

    return predict
