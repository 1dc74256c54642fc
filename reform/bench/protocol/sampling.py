"""Draw a trial's former rows, pool and test rows, within what the dataset has fixed."""

import numpy as np
import pandas as pd

from reform.bench.data.dataset import Dataset
from reform.bench.specs import Protocol
from reform.linalg.matrix import Array


def draw_sides(
    dataset: Dataset,
    protocol: Protocol,
    rows: Array,
    groups: Array | None,
    random: np.random.Generator,
) -> tuple[Array, Array, Array]:
    """The former, pool and test rows. What the dataset does not fix is drawn, in whole groups."""
    formers, pooled, tested = dataset.side_sizes(rows)
    groups = np.arange(len(dataset.y)) if groups is None else groups
    if dataset.is_former is None:
        rows, former = _in_random_order(dataset, rows, groups, random), rows[:0]
    else:
        former = _in_random_order(dataset, rows[dataset.is_former[rows]], groups, random)[:formers]
        rows = _in_random_order(dataset, rows[~dataset.is_former[rows]], groups, random)
    if dataset.is_test is not None:
        later = dataset.is_test[rows]
        pool, test = rows[~later][:pooled], rows[later][:tested]
    elif dataset.is_former is None and formers:
        test, former, pool = _cut(rows, groups, [tested, formers, pooled], protocol)
    else:
        test, pool = _cut(rows, groups, [tested, pooled], protocol)
    if dataset.former_X is None and len(np.unique(dataset.y[former])) < 2:
        raise ValueError(f"Dataset {protocol.dataset!r}: the former rows all have one label.")
    return former, pool, test


def _in_random_order(
    dataset: Dataset, rows: Array, groups: Array, random: np.random.Generator
) -> Array:
    """A random order that keeps groups together, and is roughly stratified along its length."""
    first = random.permutation(rows[np.sort(np.unique(groups[rows], return_index=True)[1])])
    if dataset.kind == "classes":
        first = interleaved([first[dataset.y[first] == label] for label in dataset.classes])
    return rows[np.argsort(pd.Index(groups[first]).get_indexer(groups[rows]), kind="stable")]


def _cut(rows: Array, groups: Array, sizes: list[int], protocol: Protocol) -> list[Array]:
    """Split into parts of about these sizes, moving cuts to group starts if no part empties."""
    starts = np.flatnonzero(np.diff(groups[rows], prepend=-1))
    if len(starts) < len(sizes):
        raise ValueError(
            f"Dataset {protocol.dataset!r} needs {len(sizes)} groups or different rows to keep "
            f"its sides apart, and has {len(starts)}."
        )
    places = [0]
    for done, end in enumerate(np.cumsum(sizes[:-1]), 1):
        place = int(np.searchsorted(starts, end, "right")) - 1
        places.append(min(max(place, places[-1] + 1), len(starts) - len(sizes) + done))
    *parts, last = np.split(rows, starts[places[1:]])
    return [*parts, last[: max(sizes[-1], sum(sizes) - starts[places[-1]])]]


def interleaved(classes: list[Array]) -> Array:
    """Interleave the classes in proportion, keeping each one's order, so slices are stratified."""
    pace = np.concatenate([np.arange(len(members)) / len(members) for members in classes])
    return np.concatenate(classes)[np.argsort(pace, kind="stable")]
