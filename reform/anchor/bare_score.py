"""The former score of a model that came without rows: its own, averaged over the lost columns."""

import numpy as np

from reform.adapted.sources import PredictorSource
from reform.anchor.former_score import FormerScore
from reform.anchor.movement import Movement
from reform.anchor.sample import Sample
from reform.current.task import CurrentTask


def bare_score(task: CurrentTask, sample: Sample) -> FormerScore:
    """No former row can test the model, so its skill is what its own predictions imply."""
    former = task.formers[0]
    assert former.predictor is not None
    source, target = PredictorSource(former.predictor), former.target
    scores = target.normalised(sample.rows.scores(source))
    expected = target.link(scores)
    intercept = target.unlink(expected.mean(axis=0))
    if former.number:
        skill = 4 * expected.var()
    else:
        usual = target.losses(np.tile(intercept, (len(scores), 1)), expected).mean()
        skill = 1 - target.losses(scores, expected).mean() / usual
    movement = Movement(target.link(intercept[None])[0], still=1.0)
    return FormerScore(
        source, intercept, scores - intercept, movement, skill=float(np.clip(skill, 0, 1))
    )
