"""`python -m perf.inspecting`: how well `explain` and `check` do on the tables of `dev_corpus`."""

import warnings
from collections.abc import Iterator
from math import comb

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from tqdm import tqdm

from perf import measure
from reform import Anchor, AnchorRegressor, Array, FormerModel
from reform.bench import load_trial
from reform.bench.data.catalog import SUITES
from reform.bench.trial import Trial

_EXPLAINED_ROWS, _BACKGROUND_ROWS, _LATER_ROWS = 20, 60, 200


def fitted(trial: Trial, X: pd.DataFrame, labels: int) -> Anchor | AnchorRegressor:
    """On the first rows of the trial's current table, or some of their columns."""
    kind, y = trial.dataset.kind, pd.Series(trial.dataset.y[trial.offered][: len(X)])
    shared = [name for name in trial.shared if name in X]
    former = FormerModel.from_data(*trial.former_data, shared=shared, kind=kind)
    estimator = AnchorRegressor if kind == "number" else Anchor
    return estimator(former).fit(X, y.where(y.index < labels))


def exact_shapley(
    model: Anchor | AnchorRegressor, row: pd.Series, background: pd.DataFrame
) -> Array:
    """Of the number or of the last class's score, up to a factor, over every set of columns."""
    width, sets = len(row), np.arange(2 ** len(row))
    present = (sets[:, None] >> np.arange(width)) % 2 == 1
    mixed = pd.concat([background] * len(sets), ignore_index=True)
    for name, column in zip(background, present.T, strict=True):
        mixed[name] = mixed[name].mask(np.repeat(column, len(background)), row[name])
    worth = model.model_.scores(mixed)[:, -1].reshape(len(sets), -1).mean(axis=1)
    weights = np.array([1 / (width * comb(width - 1, size)) for size in range(width)])
    absent = [sets[~column] for column in present.T]
    return np.array(
        [
            weights[present[others].sum(axis=1)] @ (worth[others + 2**j] - worth[others])
            for j, others in enumerate(absent)
        ]
    )


def agreement(trial: Trial) -> dict[str, float]:
    """Seven columns at most keep the exact values cheap."""
    new = [name for name in trial.current if name not in trial.shared]
    X = trial.current[[*trial.shared[:4], *new[:3]]]
    model, rows = fitted(trial, X, 100), trial.X_test[X.columns][:_EXPLAINED_ROWS]
    last = model.classes_[-1] if isinstance(model, Anchor) else None
    ours = model.explain(rows, for_class=last).reindex(columns=X.columns, fill_value=0).to_numpy()
    background = X.sample(_BACKGROUND_ROWS, random_state=0)
    exact = np.array([exact_shapley(model, row, background) for _, row in rows.iterrows()])
    sizes = np.abs(ours), np.abs(exact)
    return {
        "Correlation of the contributions": np.corrcoef(ours.ravel(), exact.ravel())[0, 1],
        "Rank correlation of the columns' importance": spearmanr(*(x.mean(0) for x in sizes))[0],
        "Rank correlation of the columns within a row": np.mean(
            [spearmanr(*pair)[0] for pair in zip(*sizes, strict=True)]
        ),
    }


def alarms(trial: Trial, rows: int) -> Iterator[tuple[str, bool]]:
    """Whether fresh rows raise an alarm, and whether each change of one column is named."""
    model = fitted(trial, trial.current[:rows], 20)
    for start in range(0, len(trial.X_test) - _LATER_ROWS // 2, _LATER_ROWS):
        found = model.check(trial.X_test[start : start + _LATER_ROWS])
        yield "No change", bool((found["status"] != "ok").any())
    later = trial.X_test[:_LATER_ROWS]
    for name in model.check(later)["column"][:10]:
        column = later[name]
        changes = {"Went empty": column.mask(np.ones(len(column), bool))}
        if column.dtype.kind == "f":
            changes |= {"Times 2.54": column * 2.54, "Times 1,000": column * 1000}
        else:
            fifth = np.arange(len(column)) % 5 == 0
            changes["A new category in a fifth of the rows"] = column.astype("str").mask(
                fifth, "new"
            )
        for change, values in changes.items():
            statuses = model.check(later.assign(**{name: values})).set_index("column")["status"]
            yield change, statuses[name] != "ok"


def main() -> None:
    warnings.simplefilter("ignore")
    agreements, found = [], []
    for name in tqdm([name for name in SUITES["dev_corpus"] if "+" not in name], disable=None):
        trial = load_trial(name, preparation=None, overlap=0.6, labels=0)
        agreements.append(agreement(trial))
        found += [(rows, *alarm) for rows in (50, 300) for alarm in alarms(trial, rows)]
    measure.table("Agreement with the exact values", "Mean", "Worst table")
    for title, values in pd.DataFrame(agreements).items():
        measure.row(title, f"{values.mean():.2f}", f"{values.min():.2f}")
    rates = pd.DataFrame(found, columns=["rows", "change", "alarm"]).pivot_table(
        "alarm", "rows", "change", sort=False
    )
    measure.table("Rows adapted to", *rates.columns)
    for rows, shares in rates.iterrows():
        measure.row(rows, *(f"{share:.0%}" for share in shares))


if __name__ == "__main__":
    main()
