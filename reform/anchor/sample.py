"""The rows that Anchor looks at without their labels: all of them, or a sample of a long table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reform.adapted.sources import Rows
from reform.anchor.settings import AnchorSettings
from reform.current.labels import Labels
from reform.current.task import CurrentTask
from reform.linalg.matrix import Array
from reform.tables.target import Classes


@dataclass(frozen=True, eq=False)
class Sample:
    """The task's rows at the positions `chosen`."""

    chosen: Array
    rows: Rows

    @staticmethod
    def of(task: CurrentTask, positions: Sequence[int]) -> Sample:
        chosen = np.array(positions)
        table = task.table if len(chosen) == len(task.table) else task.table.take(chosen)
        target = task.former.target if task.former else Classes([])
        return Sample(chosen, Rows(table, task.preparation("squashed"), target))

    def among(self, labels: Labels) -> Labels:
        """The labels of these rows, numbered by their places here."""
        kept = labels[np.isin(labels.rows, self.chosen)]
        return replace(kept, rows=np.searchsorted(self.chosen, kept.rows))


def choose_rows(count: int, labels: Labels, settings: AnchorSettings) -> Sequence[int]:
    """Labelled and unlabelled rows, up to a limit on each, in the table's order."""
    if count <= settings.most_rows:
        return range(count)
    random = np.random.default_rng(0)
    rows = labels.rows if labels.offered is None else labels.offered
    order, most = random.permutation(count), settings.most_rows
    named = np.isin(order, rows)
    kept = [order[named][:most], order[~named][:most]]
    if len(rows) > most:
        # Some rows of every class too, so that a rare class is not sampled away.
        codes = range(len(labels.classes))
        kept += [labels.rows[labels.values == c][: settings.rows_kept_of_a_class] for c in codes]
    return np.unique(np.concatenate(kept)).tolist()
