"""Which columns each task of a trial gets, and the changes to the former task."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reform.bench.data.dataset import Dataset
from reform.bench.protocol.rows import Rows, split_rows, stream
from reform.bench.specs import Cell, Protocol
from reform.linalg.matrix import Array
from reform.tables.guard import SUPPORT


@dataclass(frozen=True)
class Split:
    """One trial at one overlap. The former labels and column contents may have been changed."""

    rows: Rows
    former_columns: list[str]
    current_columns: list[str]
    former_contents: list[str]
    former_y: Array

    @property
    def shared(self) -> list[str]:
        current = set(self.current_columns)
        return [name for name in self.former_columns if name in current]

    def former_X(self, dataset: Dataset) -> pd.DataFrame:
        if dataset.former_X is not None:
            return dataset.former_X
        X = take(dataset.X, self.rows.former, self.former_contents)
        return X.set_axis(self.former_columns, axis=1)


def take(X: pd.DataFrame, rows: Array, columns: list[str]) -> pd.DataFrame:
    # Cutting the larger share first copies less.
    few_rows = len(rows) * X.shape[1] < len(X) * len(columns) / 2
    return (X.take(rows)[columns] if few_rows else X[columns].take(rows)).reset_index(drop=True)


def split(dataset: Dataset, protocol: Protocol, cell: Cell) -> Split:
    trial, overlap = protocol.get_first_trial(cell.trial), cell.overlap
    rows, names = split_rows(dataset, protocol, cell), dataset.X.columns.tolist()
    if dataset.former_X is not None and dataset.former_y is not None:
        former = dataset.former_X.columns.tolist()
        return Split(rows, former, names, former, dataset.former_y)
    order = [names[j] for j in stream(protocol, trial, "columns").permutation(len(names))]
    count = max(1, round(overlap * len(names)))
    # Own columns are dealt from the end of the order, so that each stays with the same task as the
    # overlap grows.
    shared, own = order[:count], order[count:][::-1]
    former, current = own[1::2] + shared, shared + own[::2]
    plain = Split(rows, former, current, former, dataset.y[rows.former])
    if protocol.change is None:
        return plain
    return _CHANGES[protocol.change](plain, dataset, stream(protocol, trial, "change"))


def _keep(split: Split, keep_rates: Array, random: np.random.Generator) -> Split:
    kept = random.random(len(keep_rates)) < keep_rates
    kept[np.unique(split.former_y, return_index=True)[1]] = True  # No class vanishes.
    # A former model needs two classes that have enough rows.
    for label in pd.Series(split.former_y[kept]).value_counts().index[:2]:
        members = np.flatnonzero(split.former_y == label)
        kept[members[~kept[members]][: max(SUPPORT - kept[members].sum(), 0)]] = True
    rows = replace(split.rows, former=split.rows.former[kept])
    return replace(split, rows=rows, former_y=split.former_y[kept])


def _shares(split: Split, dataset: Dataset, random: np.random.Generator) -> Split:
    classes, codes = np.unique(split.former_y, return_inverse=True)
    return _keep(split, random.permutation(np.linspace(0.2, 1, len(classes)))[codes], random)


def _sampled(split: Split, dataset: Dataset, random: np.random.Generator) -> Split:
    values = pd.factorize(dataset.X[split.shared[0]].take(split.rows.former), sort=True)[0]
    ranks = np.argsort(np.argsort(values, kind="stable"))
    return _keep(split, np.linspace(0.1, 1, len(ranks))[ranks], random)


def _meaning(split: Split, dataset: Dataset, random: np.random.Generator) -> Split:
    """Rotate the contents among shared columns of one type; a lone one swaps with a lost one."""
    numeric, shared = set(dataset.X.select_dtypes("number").columns), split.shared
    contents: dict[str, str] = {}
    for kind in (True, False):
        alike = [name for name in split.former_columns if (name in numeric) == kind]
        ring = [name for name in alike if name in shared]
        if len(ring) == 1:
            ring += [name for name in alike if name not in shared][:1]
        contents |= dict(zip(ring, ring[1:] + ring[:1], strict=True))
    return replace(split, former_contents=[contents.get(n, n) for n in split.former_columns])


def _useless(split: Split, dataset: Dataset, random: np.random.Generator) -> Split:
    return replace(split, former_y=random.permutation(split.former_y))


_CHANGES = {"shares": _shares, "sampled": _sampled, "meaning": _meaning, "useless": _useless}
