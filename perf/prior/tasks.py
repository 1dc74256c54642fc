"""Cut practice tasks from tables, with the changes and the picks of labels that users meet."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perf.prior.changes import changed, former_rows
from perf.prior.faults import FAULTS, FORMS, build_wrong_former, fit_booster
from perf.prior.picks import growing_picks, picks_by_class
from perf.prior.tables import both_sides, clusters, effects, in_classes, with_other_target
from reform import Array, CurrentTask, FormerModel
from reform.bench.data.dataset import Dataset

_TEST_ROWS, _WIDE, _VERY_WIDE = 400, 18, 100
# A task is of one of four families, in these proportions. A `usual` one is cut from a real table
# with little or no change. A `hard` one may have any change. A `paper` one has few shared columns
# and a few labels a class. A `wrong` one has a former model with one of `FAULTS`.
_FAMILIES = ("usual", "paper", "usual", "hard")
_CHANGES = pd.DataFrame.from_dict(
    {
        "none": (0.75, 0.14, 0.34),
        "new class": (0, 0.14, 0.12),
        "segment": (0.15, 0.12, 0.04),
        "site": (0.1, 0.1, 0),
        "sampled": (0, 0.04, 0.08),
        "shares": (0, 0.06, 0.08),
        "drift": (0, 0.1, 0.04),
        "meaning": (0, 0.07, 0.13),
        "relation": (0, 0.07, 0),
        "useless": (0, 0.05, 0.08),
        "several": (0, 0.05, 0),
        "no former": (0, 0.06, 0.03),
        "described": (0, 0, 0.06),
    },
    orient="index",
    columns=["usual", "hard", "paper"],
)


@dataclass(frozen=True)
class Practice:
    """A `task` from a `table`, its rows' labels `y`, several `picks` of them, and test rows."""

    table: str
    family: str
    change: str
    task: CurrentTask
    y: Array
    picks: list[Array]
    test: pd.DataFrame
    y_test: Array


def practice_tasks(
    tables: dict[str, Dataset], seeds: Iterable[int], families: Sequence[str] = _FAMILIES
) -> Iterator[Practice]:
    for seed in seeds:
        random, family = np.random.default_rng(seed), families[seed % len(families)]
        try:
            yield _practice(*_table(tables, family, random), family, random)
        except ValueError:  # Some cuts leave too few rows, classes or usable columns.
            continue


def _table(
    tables: dict[str, Dataset], family: str, random: np.random.Generator
) -> tuple[str, pd.DataFrame, pd.Series, pd.Series | None]:
    """A table's name, rows and labels. Where it has two real sides, also which rows are former."""
    few = family == "paper"
    if random.random() < {"usual": 0, "hard": 0.4, "paper": 0.2, "wrong": 0.4}[family]:
        return "generated", *(clusters if few or random.random() < 0.2 else effects)(random), None

    def odds(data: Dataset) -> float:
        whole, width = data.former_X is None and data.is_former is None, data.X.shape[1]
        if few:
            return (width >= _WIDE) * whole * (1 + 4 * (data.kind == "classes"))
        return width <= _VERY_WIDE or family == "hard"

    weights = np.array([odds(data) for data in tables.values()], float)
    name = str(random.choice(list(tables), p=weights / weights.sum()))
    X, y, is_former = both_sides(tables[name])
    X = X.sample(min(X.shape[1], 800), axis=1, random_state=random)
    if not few and random.random() < 0.33:
        X, y = with_other_target(X, y, random)
    if few or random.random() < 0.2:
        y = in_classes(y, random)
    sides = None
    if is_former is not None and family == "usual":  # Either side may be the former one.
        sides = is_former[y.index] ^ (random.random() < 0.4)
    elif is_former is not None and tables[name].former_X is not None:
        y = y[~is_former[y.index]]
    return name.partition("+")[0], X.loc[y.index].dropna(axis=1, how="all"), y, sides


def _practice(
    name: str,
    X: pd.DataFrame,
    y: pd.Series,
    sides: pd.Series | None,
    family: str,
    random: np.random.Generator,
) -> Practice:
    number, few = y.dtype.kind == "f", family == "paper"
    order = y.sample(frac=1, random_state=random).index[:12_000]
    X, y = X.loc[order].reset_index(drop=True), y[order].reset_index(drop=True)
    if family == "wrong":
        change = random.choice(FAULTS)
    else:
        change = "real" if sides is not None else random.choice(_CHANGES.index, p=_CHANGES[family])
    columns = random.permutation(X.columns).tolist()
    overlap = random.uniform(0.15, 0.85)
    if few:
        overlap = float(random.choice([0.1, 0.1, random.uniform(0.05, 0.6)]))
    shared = columns[: max(round(overlap * len(columns)), 1) * (change != "described")]
    lost, new = columns[len(shared) + 1 :: 2], columns[len(shared) :: 2]
    if sides is None:
        is_old = former_rows(X, y, shared, lost, change, random)
    else:
        is_old = sides[order].to_numpy(int)
    old, y_old = X.loc[is_old == 1, shared + lost], y[is_old == 1].to_numpy()
    now, y_now = X.loc[is_old == 0, shared + new], y[is_old == 0].to_numpy()
    old, now = old.dropna(axis=1, how="all"), now.dropna(axis=1, how="all")
    shared = [column for column in old if column in now]
    most = min(round(np.exp(random.uniform(np.log(150), np.log(15_000)))), 2500)
    old, y_old = changed(old.iloc[:most], y_old[:most], shared, change, random)
    pool = len(now) - (0 if few else min(len(now) // 2, _TEST_ROWS))
    pool = min(pool, int(random.choice([300, 1000, 1000, 1500])))
    tested = slice(pool, pool + _TEST_ROWS)
    if few:  # As in the paper, the test rows are among the unlabelled ones.
        tested = slice(max(pool - _TEST_ROWS, pool // 3), pool)
    if pool < 80:
        raise ValueError("Too few rows.")

    bare = random.random() < 0.07

    def former(rows: slice, names: list[str]) -> FormerModel:
        if change not in ("described", "several") and len(names) < _VERY_WIDE and bare:
            return FormerModel.from_estimator(fit_booster(old, y_old))
        told = [name for name in names if name in shared] if random.random() < 0.85 else []
        kind = "number" if number else "classes"
        return FormerModel.from_data(old[names][rows], y_old[rows], shared=told or None, kind=kind)

    formers = []
    if family == "wrong":
        form = "rows" if old.shape[1] >= _VERY_WIDE else random.choice(FORMS, p=[0.4, 0.3, 0.3])
        formers.append(build_wrong_former(old, y_old, shared, change, form, random))
        if random.random() < 0.15:
            formers.append(former(slice(None, None, 3), list(old)))
    elif change == "several":
        for half in (0, 1):
            kept = [column for column in old if random.random() < 0.7]
            formers.append(former(slice(half, None, 2), kept))
    elif change != "no former":
        formers.append(former(slice(None), list(old)))
    embeddings = _embeddings(X, random) if change == "described" else None
    task = CurrentTask(now[:pool], formers, embeddings=embeddings)
    picks = (
        picks_by_class(y_now[: tested.start], random)
        if few
        else growing_picks(task, now[:pool], y_now[:pool], random)
    )
    if family == "wrong":  # With fewer labels nothing shows the fault, so no prior can help.
        picks = [rows for rows in picks if len(rows) >= 30] + [random.permutation(pool)[:100]]
    picks = [rows for rows in picks if formers or len(set(y_now[rows])) > 1]
    return Practice(name, family, change, task, y_now[:pool], picks, now[tested], y_now[tested])


def _embeddings(X: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Noisy vectors that are close for columns that go together."""
    ranks = X[-300:].apply(lambda column: pd.factorize(column, sort=True)[0]).rank()
    vectors = ((ranks - ranks.mean()) / (ranks.std() + 1e-9)).T
    return vectors + random.normal(size=vectors.shape) * random.uniform(0.5, 2)
