"""Which rows of a trial go to the former task, get labels, are offered and are tested."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from reform.bench.data.dataset import Dataset
from reform.bench.protocol.sampling import draw_sides, interleaved
from reform.bench.specs import Cell, DatasetSpec, Protocol
from reform.linalg.matrix import Array

TEST_SHARE = 0.8
_STREAMS = ("rows", "columns", "change", "method", "labels")


def stream(protocol: Protocol, trial: int, purpose: str) -> np.random.Generator:
    name = zlib.crc32(protocol.dataset.encode())
    return np.random.default_rng([protocol.seed, name, trial, _STREAMS.index(purpose)])


def method_seeds(spec: DatasetSpec, cell: Cell) -> tuple[int, int]:
    """Two seeds: for `precompute`, whose result may serve many trials, and for `fit`."""
    trials = spec.base(cell).trial, cell.trial
    first, second = (int(stream(spec.protocol, t, "method").integers(2**31)) for t in trials)
    return first, second


@dataclass(frozen=True)
class Rows:
    """Row numbers of one trial. `current` is what methods see.

    Labels go to the first rows of each of the `queues`. The paper's protocol has a queue for each
    class, with its test rows last. Labels at random have one queue, without a test row.
    """

    former: Array
    current: Array
    queues: list[Array]
    test: Array

    def labelled(self, count: int) -> Array:
        return np.array([queue[:count] for queue in self.queues]).T.ravel()

    def tested(self, count: int) -> Array:
        """The test rows, without any that must be labelled to reach this number of labels."""
        taken = np.isin(self.test, self.labelled(count))
        return self.test[~taken] if taken.any() else self.test


def split_rows(dataset: Dataset, protocol: Protocol, cell: Cell) -> Rows:
    first_trial = protocol.get_first_trial(cell.trial)
    rows = _draw_rows(dataset, protocol, cell._replace(trial=first_trial))
    if cell.trial == first_trial:
        return rows
    # Rows change roles within each queue, so the two tasks keep their rows.
    random, mapping = stream(protocol, cell.trial, "labels"), np.arange(len(dataset.y))
    for queue in rows.queues:
        mapping[queue] = random.permutation(queue)
    return replace(
        rows,
        current=rows.current if protocol.unlabelled == "all" else mapping[rows.current],
        queues=[mapping[queue] for queue in rows.queues],
        test=mapping[rows.test],
    )


def _draw_rows(dataset: Dataset, protocol: Protocol, cell: Cell) -> Rows:
    random = stream(protocol, cell.trial, "rows")
    if protocol.at_random:
        return _at_random(dataset, protocol, random)
    if dataset.groups is None and dataset.is_former is None and dataset.is_test is None:
        return _by_class(dataset, protocol, cell, random)
    return _by_class_within_sides(dataset, protocol, cell, random)


def random_sizes(dataset: Dataset) -> tuple[int, int, int]:
    """How many former, pool and test rows a trial has, with labels at random.

    Where groups move the cuts, no trial's pool is smaller than this.
    """
    rows = dataset.usable
    former, pool, test = dataset.side_sizes(rows)
    if (groups := _groups(dataset)) is not None and dataset.is_test is None:
        drawn = rows if dataset.is_former is None else rows[~dataset.is_former[rows]]
        # Each other side that a trial draws takes at least one group, which may be the largest.
        others = 1 if dataset.is_former is not None or dataset.former_X is not None else 2
        pool = min(pool, int(np.sort(np.bincount(groups[drawn]))[:-others].sum()))
    return former, pool, test


def _groups(dataset: Dataset) -> Array | None:
    """Group ids. With random labels a pair's duplicates are grouped, so none leaks to the test."""
    if dataset.groups is None and dataset.former_X is not None:
        return dataset.contents
    return dataset.groups


def _at_random(dataset: Dataset, protocol: Protocol, random: np.random.Generator) -> Rows:
    former, pool, test = draw_sides(dataset, protocol, dataset.usable, _groups(dataset), random)
    if dataset.former_X is not None:
        # Equal rows can still be in different groups of the user's, or at different times.
        test = test[~np.isin(dataset.contents[test], dataset.contents[pool])]
    if not len(test):
        raise ValueError(f"Dataset {protocol.dataset!r}: each test row repeats a row of the pool.")
    # Each part has every class's share. Shuffling the pool is what makes its labels random.
    shuffled = random.permutation
    return Rows(shuffled(former), shuffled(pool), [shuffled(pool)], shuffled(test))


def _by_class_within_sides(
    dataset: Dataset, protocol: Protocol, cell: Cell, random: np.random.Generator
) -> Rows:
    """Draw labels for each class while respecting the dataset's groups, times or fixed sides."""
    every = np.arange(len(dataset.y))
    former, pool, test = draw_sides(dataset, protocol, every, dataset.groups, random)
    queues = {str(c): random.permutation(pool[dataset.y[pool] == c]) for c in np.unique(dataset.y)}
    for label, queue in queues.items():
        if len(queue) < cell.shots:
            raise ValueError(
                f"Dataset {protocol.dataset!r}: in trial {cell.trial}, class {label!r} has "
                f"{len(queue)} rows that may be labelled, too few for {cell.shots} shots. "
                "Lower the shots, or use the target `labels`."
            )
    current = pool if protocol.unlabelled == "held_out" else np.append(pool, test)
    return _shuffled(dataset, protocol, Rows(former, current, [*queues.values()], test), random)


def _by_class(
    dataset: Dataset, protocol: Protocol, cell: Cell, random: np.random.Generator
) -> Rows:
    former, pool, rest = [], [], []
    for label in np.unique(dataset.y):
        members = random.permutation(np.flatnonzero(dataset.y == label))
        cut = 0 if dataset.former_X is not None else len(members) // 2
        former.append(members[:cut])
        pool.append(members[cut : cut + protocol.pool])
        rest.append(members[cut + protocol.pool :])
    current = np.concatenate(pool + rest)
    test = interleaved(rest)[: max(round(TEST_SHARE * len(current)), len(rest))]
    queues = [np.append(first, others[::-1]) for first, others in zip(pool, rest, strict=True)]
    if protocol.unlabelled == "held_out":
        labelled = np.concatenate([queue[: cell.shots] for queue in queues])
        current = np.union1d(np.setdiff1d(current, test), labelled)
    return _shuffled(dataset, protocol, Rows(np.concatenate(former), current, queues, test), random)


def _shuffled(
    dataset: Dataset, protocol: Protocol, rows: Rows, random: np.random.Generator
) -> Rows:
    """Shuffle the rows, so that a row's position does not reveal its class."""
    # A pair's rows keep one order in every trial, so that its trials can share all work that needs
    # no label.
    order = stream(protocol, 0, "columns") if dataset.former_X is not None else random
    return Rows(
        random.permutation(rows.former),
        order.permutation(np.sort(rows.current)),
        rows.queues,
        random.permutation(rows.test),
    )
