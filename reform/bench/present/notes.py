"""The footnotes of a table."""

from pathlib import Path

import pandas as pd

from reform.bench import cache
from reform.bench.specs import PUBLISHED, Run

_TESTS = {
    "table1": "In Table 1, W / T / L counts datasets by the paper's t-test: paired over trials, "
    "two-sided, at 95%. It takes no account of the rows that trials share, so it finds differences "
    "too readily.",
    "labels": "With labels at random, W / T / L counts datasets by a two-sided paired t-test at "
    "95%, corrected for the rows that trials share. Few trials show only large differences.",
}
_MEANS = (
    "The best mean is bold, whether or not its lead is significant. In a mean over tables, a "
    "table's variants count as one, and so do pairs with one current table. A row named base rate "
    "is the score of always predicting the table's own class shares, or its mean."
)
COSTS = (
    "Milliseconds are the mean for one cell on one core, without the preparation, former model and "
    "cost matrix that all methods share. Peak MB is the most memory that a method's process held, "
    "with its libraries and data. Shipped scores were timed on another machine."
)
_GIVEN = (
    "A former model with weights only is the paper's: a linear model and its columns' "
    "correlations. The full summary adds statistics of small groups of rows, and trees."
)
_PUBLISHED = (
    "Under the published protocol, all trials have one split of the columns and rows, and only the "
    "labels are redrawn. Its settings imitate the paper's numbers, and are not tuned. "
    "Rank a new method under the standardised protocol."
)
_GAPS = (
    "n/a: the method needs something that the dataset lacks, or gives no probabilities. A method "
    "needs a score on every dataset to have a mean and a rank."
)


def notes(run: Run, experiment: str, table: pd.DataFrame) -> list[str]:
    """The run's notice, the terms, the tuning, each dataset's own, and each failure's traceback."""
    found = [*filter(None, [run.notice]), _MEANS, _TESTS[experiment], _GIVEN, _GAPS]
    found += [_PUBLISHED] * (run.settings["protocol"] == PUBLISHED)
    for name, path in run.tunings[experiment].items():
        tuning = cache.load(Path(path))
        failed = tuning.scores.count(None)
        reported = {dataset.name for dataset in run.datasets(experiment)} & {*tuning.datasets}
        found.append(
            f"{run.about[name].title}: the best of {len(tuning.tried)} settings by {tuning.metric},"
            f" over {tuning.trials} trials of {', '.join(tuning.datasets)}."
            + f" {failed} of them failed or gave no score." * bool(failed)
            + " Its scores on those datasets flatter it." * bool(reported)
        )
    for dataset in run.datasets(experiment):
        source, by_class = dataset.source, not dataset.protocol.at_random
        parts = [
            source.stand_in and f"{source.stand_in}, so the paper's figures do not compare.",
            f"{source.shots} labels a class." if source.shots and by_class else None,
            dataset.facts()["note"],
        ]
        if any(parts):
            found.append(f"{source.name}: {' '.join(filter(None, parts))}")
    failures = table.dropna(subset="detail")[["method", "dataset", "detail"]].drop_duplicates()
    found += ["{} failed on {}: see {}".format(*row) for row in failures.to_numpy()]
    return list(dict.fromkeys(found))
