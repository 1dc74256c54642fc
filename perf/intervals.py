"""`python -m perf.intervals`: how often a number's 90% intervals hold, with 100 labels."""

import warnings
from itertools import product

import numpy as np

from perf import measure
from reform import AnchorRegressor, Array, CurrentTask, FormerModel
from reform.bench import load_trial
from reform.bench.data.catalog import SUITES
from reform.bench.trial import Trial


def coverage(trial: Trial) -> Array:
    """Of all test rows, and of the fifths with the lowest and the highest predictions."""
    former = FormerModel.from_data(*trial.former_data, shared=trial.shared, kind="number")
    model = AnchorRegressor().fit_task(CurrentTask(trial.current, former), trial.X.index, trial.y)
    low, high = model.predict_interval(trial.X_test).T
    held = (low <= trial.y_test) & (trial.y_test <= high)
    fifths = np.array_split(held[np.argsort(model.predict(trial.X_test))], 5)
    return np.array([held.mean(), fifths[0].mean(), fifths[-1].mean()])


def main() -> None:
    warnings.simplefilter("ignore")
    trials = (
        load_trial(name, number, preparation=None, overlap=overlap, labels=100)
        for name, number, overlap in product(SUITES["dev_corpus"], (0, 1), (0.3, 0.6))
    )
    shares = np.mean([coverage(each) for each in trials if each.dataset.kind == "number"], axis=0)
    measure.table("All rows", "The lowest fifth of predictions", "The highest fifth")
    measure.row(*(f"{share:.0%}" for share in shares))


if __name__ == "__main__":
    main()
