"""`python -m perf.coverage`: the bias of `evaluate`, and how often its intervals hold.

Anchor is fitted on random and on chosen labels in each task of a dev suite, and on random labels
beside wrong former models. The adapted model's estimates are compared with its scores on all rows
whose labels it did not get. The intervals' widths are compared with those of a percentile bootstrap
of the held-out labels.
"""

import warnings
from argparse import ArgumentParser
from collections.abc import Iterator
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from perf import measure
from perf.prior.tables import dev_tables
from perf.prior.tasks import practice_tasks
from reform import Anchor, AnchorRegressor, Array, CurrentTask, FormerModel
from reform.anchor.evaluation.held_out import TooFewLabelsError, hold_out
from reform.anchor.evaluation.metrics import METRICS
from reform.anchor.evaluation.summary import Evaluation
from reform.bench import load_trial
from reform.bench.data.catalog import SUITES
from reform.current.problem import Problem
from reform.current.training import Training

SUITE, OVERLAPS, BUDGETS = "dev_corpus", (0.3, 0.6), (20, 100, 400)
_RESAMPLES = 500
# No constant of Anchor or of `evaluate` was chosen on tasks from this seed on.
_FIRST_SEED = 2_000_000

type Record = dict[str, Any]


def compute_scores(predicted: Array, y: Array, weights: Array) -> dict[str, Array]:
    """Under each column of `weights`, which sums to 1. Classes come as indices."""
    if predicted.ndim == 1:
        rmse = np.sqrt((predicted - y) ** 2 @ weights)
        variance = (y - y.mean()) ** 2 @ weights - ((y - y.mean()) @ weights) ** 2
        return {"rmse": rmse, "relative_rmse": rmse / np.sqrt(np.maximum(variance, 1e-30))}
    truth = np.eye(predicted.shape[1])[y].T[:, :, None] * weights
    return {name: metric(predicted, truth) for name, metric in METRICS.items()}


def measure_fit(
    task: CurrentTask, y: Array, rows: Array, X_test: pd.DataFrame, y_test: Array
) -> Iterator[Record]:
    """A record for each metric, after a fit on the labels of `rows`."""
    model = AnchorRegressor() if task.formers[0].number else Anchor()
    model.solve(problem := Problem.of_task(task, rows, y[rows], None))
    try:
        held = hold_out(model, Training(problem, task.given_table, rows))
    except TooFewLabelsError:
        return
    evaluation = Evaluation.from_held_out(held, compared=())
    predict = model.predict_proba if isinstance(model, Anchor) else model.predict
    predicted = np.concatenate([np.delete(predict(task.given_table), rows, 0), predict(X_test)])
    y_true = np.append(np.delete(y, rows), y_test)
    if isinstance(model, Anchor):
        # A last column, of probability 0, stands for the classes that the model does not know.
        y_true = pd.Index(model.classes_).get_indexer(y_true)
        predicted = np.pad(predicted, [(0, 0), (0, 1)])
    true_scores = compute_scores(predicted, y_true, np.full((len(y_true), 1), 1 / len(y_true)))
    count = len(rows)
    weights = np.random.default_rng(0).multinomial(count, [1 / count] * count, _RESAMPLES).T / count
    bootstrap = compute_scores(held.predictions["adapted"][:count], held.labels.values, weights)
    for metric, (true_score,) in true_scores.items():
        estimate, low, high = evaluation.estimate("adapted", metric)
        plain_low, plain_high = np.quantile(bootstrap[metric], [0.05, 0.95])
        yield {
            "metric": metric,
            "labels": count,
            "error": (estimate - true_score) / (true_score if metric == "rmse" else 1),
            "holds": low - 1e-6 <= true_score <= high + 1e-6,
            "bootstrap_holds": plain_low <= true_score <= plain_high,
            "width": (high - low) / max(plain_high - plain_low, 1e-9),
        }


def measure_dev_suite(trial_numbers: list[int]) -> Iterator[Record]:
    # One generator for all tasks keeps their random labels independent.
    random = np.random.default_rng(trial_numbers)
    for name, number, overlap in product(SUITES[SUITE], trial_numbers, OVERLAPS):
        trial = load_trial(name, number, preparation=None, overlap=overlap, labels=0)
        kind, X, y = trial.dataset.kind, trial.current, trial.dataset.y[trial.offered]
        task = CurrentTask(
            X, FormerModel.from_data(*trial.former_data, shared=trial.shared, kind=kind)
        )
        chooser = (AnchorRegressor if kind == "number" else Anchor)().fit_task(task, [], [])
        for count in (budget for budget in BUDGETS if budget <= len(X)):
            picks = {
                "Random": random.permutation(len(X))[:count],
                "Chosen": chooser.choose(X, count),
            }
            for case, rows in picks.items():
                for record in measure_fit(task, y, rows, trial.X_test, trial.y_test):
                    yield record | {"case": case}


def measure_wrong_formers(task_count: int) -> Iterator[Record]:
    seeds, random = range(_FIRST_SEED, _FIRST_SEED + task_count), np.random.default_rng(0)
    for practice in practice_tasks(dev_tables(), seeds, ["wrong"]):
        for count in (budget for budget in BUDGETS if budget <= len(practice.y)):
            rows = random.permutation(len(practice.y))[:count]
            for record in measure_fit(
                practice.task, practice.y, rows, practice.test, practice.y_test
            ):
                yield record | {"case": "Random, wrong former model"}


def print_tables(records: pd.DataFrame) -> None:
    """The coverage and median width over the bootstrap's, then the bias and its standard error."""
    budgets = [f"{count} labels" for count in BUDGETS]
    groups = [
        (case, f"`{metric}`", part, [cell for _, cell in part.groupby("labels")])
        for (case, metric), part in records.groupby(["case", "metric"])
    ]
    measure.table("Labels", "Metric", *budgets, "The bootstrap")
    for case, metric, part, cells in groups:
        texts = (f"{cell['holds'].mean():.0%}, {cell['width'].median():.2f}×" for cell in cells)
        measure.row(case, metric, *texts, f"{part['bootstrap_holds'].mean():.0%}")
    measure.table("Labels", "Metric", *budgets, "Fits")
    for case, metric, _, cells in groups:
        texts = (f"{cell['error'].mean():+.3f} ± {cell['error'].sem():.3f}" for cell in cells)
        measure.row(case, metric, *texts, ", ".join(str(len(cell)) for cell in cells))


def main() -> None:
    parser = ArgumentParser("python -m perf.coverage", description=__doc__)
    parser.add_argument("--trials", type=int, nargs="+", default=[6, 7], help="default: 6 7")
    parser.add_argument("--tasks", type=int, default=200, help="with a wrong former model")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    records = chain(measure_dev_suite(arguments.trials), measure_wrong_formers(arguments.tasks))
    print_tables(pd.DataFrame(tqdm(records, disable=None)))


if __name__ == "__main__":
    main()
