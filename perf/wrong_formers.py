"""`python -m perf.wrong_formers`: Anchor's loss beside a wrong former model, with 100 labels."""

import warnings
from argparse import ArgumentParser

import numpy as np
import pandas as pd

from perf import measure
from perf.prior.tables import dev_tables
from perf.prior.tasks import Practice, practice_tasks
from reform import Anchor, AnchorRegressor, CurrentTask
from reform.threads import one_blas_thread

# `python -m perf.prior` fits the rule on lower seeds.
_FIRST_SEED = 1_000_000
_MIN_PROBABILITY = 1e-4


def compute_loss(practice: Practice, task: CurrentTask) -> float:
    """The test rows' RMSE or log loss, after a fit on the last pick of labels, which is random."""
    rows, y = practice.picks[-1], practice.y_test
    if y.dtype.kind == "f":
        predicted = AnchorRegressor().fit_task(task, rows, practice.y[rows]).predict(practice.test)
        return float(np.sqrt(np.mean((predicted - y) ** 2)))
    model = Anchor().fit_task(task, rows, practice.y[rows])
    probabilities = (model.predict_proba(practice.test) * (model.classes_ == y[:, None])).sum(1)
    # The labels alone give no probability to a class without labels, so its rows are left out.
    mask = np.isin(y, practice.y[rows])
    return float(-np.log(np.maximum(probabilities[mask], _MIN_PROBABILITY)).mean())


def compare_losses(practice: Practice) -> dict[str, str | float]:
    task, class_count = practice.task, len(set(practice.y))
    target = "Two classes" if class_count == 2 else "More classes"
    form = "No rows" if task.formers[0].predictor else "Rows"
    return {
        "fault": practice.change,
        "table": "Generated" if practice.table == "generated" else "Real",
        "target": "Number" if practice.y.dtype.kind == "f" else target,
        "form": "Beside a right one" if len(task.formers) > 1 else form,
        "ratio": compute_loss(practice, task) / compute_loss(practice, task.without_former()),
    }


def main() -> None:
    parser = ArgumentParser("python -m perf.wrong_formers", description=__doc__)
    parser.add_argument("--tasks", type=int, default=1200)
    seeds = range(_FIRST_SEED, _FIRST_SEED + parser.parse_args().tasks)
    warnings.simplefilter("ignore")
    with one_blas_thread():
        tasks = practice_tasks(dev_tables(), seeds, ["wrong"])
        results = pd.DataFrame(
            compare_losses(task) for task in tasks if len(set(task.y[task.picks[-1]])) > 1
        )
    means = pd.concat(
        [results.pivot_table("ratio", "fault", name) for name in ("form", "target", "table")],
        axis=1,
    )
    print(f"Mean loss in percent above that of the labels alone, over {len(results):,} tasks")
    measure.table("Former model", *means.columns)
    for fault, ratios in means.iterrows():
        measure.row(fault, *(f"{100 * (ratio - 1):+.1f}" for ratio in ratios))


if __name__ == "__main__":
    main()
