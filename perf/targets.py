"""The project's speed targets. Each is a ratio of two times from the same run."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

from perf import interfaces, measure, releases, rivals
from reform import AdaptedModel, Anchor, FormerModel

RELEASE = "56253b5"


@dataclass(frozen=True)
class Comparison:
    """Our time may be at most `limit` times theirs. Of any `losses`, ours must be the lower."""

    work: str
    against: str
    ours: float
    theirs: float
    limit: float = 1.0
    losses: tuple[float, float] | None = None
    note: str = ""

    def cells(self) -> list[str]:
        ratio = self.ours / self.theirs
        met = ratio <= self.limit and (not self.losses or self.losses[0] < self.losses[1])
        quality = "log loss {:.3f} / {:.3f}".format(*self.losses) if self.losses else ""
        return [
            *(self.work, self.against, measure.seconds(self.ours), measure.seconds(self.theirs)),
            *(f"{ratio:.2f}", f"{self.limit:.2f}", quality + self.note, "yes" if met else "no"),
        ]


def adapting(scale: float) -> Iterator[Comparison]:
    for classes in (2, 5):
        pair = rivals.tables(measure.scaled(5000, scale), classes)
        for labels in (count for count in (20, 300, 3000) if count <= len(pair.new)):
            ours, our_time = measure.timed(partial(rivals.anchor_probabilities, pair, labels))
            theirs, their_time = measure.timed(partial(rivals.by_cross_validation, pair, labels))
            losses = log_loss(pair.test_y, ours), log_loss(pair.test_y, theirs)
            work = f"Export, adapt and predict: {classes} classes, {labels:,} labels"
            yield Comparison(work, "Cross-validated rivals", our_time, their_time, 1 / 6, losses)


def predicting(scale: float) -> Iterator[Comparison]:
    for classes in (2, 5):
        pair = rivals.tables(measure.scaled(5000, scale), classes, measure.scaled(100_000, scale))
        booster = rivals.pipeline(HistGradientBoostingClassifier(random_state=0))
        models = rivals.by_anchor(pair, 300), booster.fit(pair.new, pair.new_y)
        ours, theirs = (measure.timed(partial(m.predict_proba, pair.test))[1] for m in models)
        work = f"Predicting {len(pair.test):,} rows: {classes} classes"
        yield Comparison(work, "scikit-learn pipeline", ours, theirs)


def fitting_many_labels(scale: float) -> Iterator[Comparison]:
    pair = rivals.tables(measure.scaled(400_000, scale), 2, measure.scaled(50_000, scale), 50)
    booster = HistGradientBoostingClassifier(max_iter=100, early_stopping=False, random_state=0)
    models = Anchor(_exported(pair)), rivals.pipeline(booster)
    ours, theirs = (measure.timed(partial(m.fit, pair.new, pair.new_y))[1] for m in models)
    our_loss, their_loss = (log_loss(pair.test_y, m.predict_proba(pair.test)) for m in models)
    accuracies = (model.score(pair.test, pair.test_y) for model in models)
    yield Comparison(
        f"Fitting {len(pair.new):,} labelled rows of 50 columns",
        "Histogram boosting, 100 rounds",
        ours,
        theirs,
        losses=(our_loss, their_loss),
        note=", accuracy {:.3f} / {:.3f}".format(*accuracies),
    )


def choosing(scale: float) -> Iterator[Comparison]:
    pair = rivals.tables(measure.scaled(100_000, scale), 2)
    model, fit_time = measure.timed(partial(Anchor(_exported(pair)).fit, pair.new))
    choose_time = measure.timed(partial(model.choose, pair.new, 100))[1]
    work = f"`choose`, for 100 of {len(pair.new):,} rows"
    yield Comparison(work, "A fit with no label", choose_time, fit_time, 3)


def explaining(scale: float) -> Iterator[Comparison]:
    rows = measure.scaled(10_000, scale)
    pair = rivals.tables(rows, 2)
    categorical = pair.new.astype(dict.fromkeys(pair.new.select_dtypes("str"), "category"))
    booster = LGBMClassifier(n_jobs=1, verbose=-1).fit(categorical, pair.new_y)
    theirs = measure.timed(partial(booster.predict, categorical, pred_contrib=True))[1]
    with TemporaryDirectory() as folder:
        rivals.by_anchor(pair, 300).save(path := Path(folder, "model"))
        # A model caches some of the work of its first explanation, so each call loads it anew.
        ours = measure.timed(lambda: AdaptedModel.load(path).explain(pair.new))[1]
    work = f"Loading a model and `explain`, for {rows:,} rows"
    yield Comparison(work, "LightGBM's `pred_contrib`", ours, theirs, 0.5)


def beside_release(scale: float, commit: str) -> Iterator[Comparison]:
    size = replace(interfaces.LARGE_FILE, rows=measure.scaled(interfaces.LARGE_FILE.rows, scale))
    times = []
    with releases.checkout(commit, "reform") as earlier:
        for package_folder in (releases.ROOT, earlier):
            environment = releases.importing_from(package_folder)
            run = partial(interfaces.command_costs, interfaces.COMMANDS, environment=environment)
            run(interfaces.SIZES[0])  # The first run compiles.
            commands = {
                f"`reform {name}`, a CSV file of {size.rows:,} × {size.columns}": seconds
                for name, (seconds, _) in zip(interfaces.COMMANDS, run(size), strict=True)
            }
            times.append(releases.library_times(package_folder, scale) | commands)
    for work, ours in times[0].items():
        yield Comparison(work, f"Commit {commit}", ours, times[1][work])


def _exported(pair: rivals.Tables) -> FormerModel:
    """A former model with its deferred work done, which copying it forces."""
    return deepcopy(FormerModel.from_data(pair.old, pair.old_y, shared=pair.shared))


def _print(comparisons: Iterable[Comparison]) -> None:
    measure.table("Work", "Against", "Ours", "Theirs", "Ratio", "At most", "Ours / theirs", "Met")
    for comparison in comparisons:
        measure.row(*comparison.cells())


def library(scale: float, commit: str) -> None:
    parts = adapting, predicting, fitting_many_labels, choosing, explaining
    for part in (fitting_many_labels, choosing, explaining):
        list(part(0))  # A small run first imports and compiles what these need.
    _print(chain(*(part(scale) for part in parts), beside_release(scale, commit)))


def test_suite(commit: str) -> None:
    ours, theirs = map(releases.make_test_time, (None, commit))
    _print([Comparison("`make test`", f"Commit {commit}", ours, theirs, 1.5)])
