"""The ways in which a practice task's labelled rows are picked."""

import numpy as np
import pandas as pd

from reform import Anchor, AnchorRegressor, Array, CurrentTask
from reform.anchor.evidence import gather_evidence
from reform.anchor.settings import AnchorSettings, Options
from reform.current.labels import Labels


def picks_by_class(y: Array, random: np.random.Generator) -> list[Array]:
    places = pd.Series(y).groupby(y).cumcount().to_numpy()
    twos = [np.flatnonzero(places // 2 == draw) for draw in range(2)]
    return [*twos, np.flatnonzero(places < random.choice([1, 3, 5, 10, 20]))]


def _by_score(task: CurrentTask, random: np.random.Generator) -> Array:
    """The rows that the former model is least sure of first, or those that it scores highest."""
    none = np.empty(0, np.intp)
    make = Labels.of_numbers if task.formers[0].number else Labels.of_classes
    labels = make(none, np.empty(0), task.formers)
    score = gather_evidence(task, labels, Options(), AnchorSettings()).opinions[0].score
    if labels.classes and random.random() < 0.7:
        return np.argsort((score.intercept + score.offset).max(axis=1))
    return np.argsort(-score.offset[:, score.intercept.argmin()])


def growing_picks(
    task: CurrentTask, X: pd.DataFrame, y: Array, random: np.random.Generator
) -> list[Array]:
    """No label, then ever more: mostly at random, or by a column, class, score or `choose`."""
    picks = [np.empty(0, np.intp)]
    for low, high in ((4, 30), (15, 60), (60, 200), (250, 1000)):
        count, way = round(np.exp(random.uniform(np.log(low), np.log(high)))), random.random()
        order = random.permutation(len(y))
        if way < 0.05:
            values = pd.Series(pd.factorize(X[random.choice(X.columns)], sort=True)[0][order])
            order = order[np.argsort(values.rank(pct=True) + random.random(len(y)) / 2)]
        elif way < 0.1 and y.dtype.kind != "f":
            places = pd.Series(y[order]).groupby(y[order]).cumcount()
            order = order[np.argsort(places if way < 0.09 else y[order] != y[0], kind="stable")]
        elif way > 0.95 and task.former:
            order = _by_score(task, random)
        elif way > 0.87 and task.former and count < min(len(y), 150):
            method = AnchorRegressor() if task.former.number else Anchor()
            order = method.fit_task(task, [], []).choose(X, count)
        if count <= len(y):
            picks.append(order[:count])
    return picks
