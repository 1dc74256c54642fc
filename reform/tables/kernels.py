"""The loops over a column's values, compiled by Numba. They check no bounds: callers must."""

import numpy as np

from reform.compiling import compiled
from reform.linalg.matrix import Array

_ABREAST = 256
_TAIL = 5
# A placeholder is this many standard deviations out, which a tenth of the rows can be. A gap of
# this many times the other values' whole range lies before it.
_FAR, _GAP = 2.9, 10.0


@compiled
def look_up(values: Array, edges: Array, gap_codes: Array, codes: Array) -> None:
    """A binary search, a step at a time for many values, so that none waits for a comparison.

    `values` is (columns, rows), and `codes` (rows, columns). A column's `edges` end in infinity,
    and their number is a power of two. Columns past those are indicators.
    """
    places = np.empty(_ABREAST, np.uint64)
    for start in range(0, len(codes), _ABREAST):
        found = codes[start : start + _ABREAST]
        for j in range(len(values)):
            column = values[j, start : start + _ABREAST]
            for i in range(len(column)):
                places[i] = j >= len(edges) and column[i] > 0
            if j < len(edges):
                cuts, step = edges[j], np.uint64(edges.shape[1])
                while step := step >> np.uint64(1):
                    for i in range(len(column)):
                        passed = cuts[places[i] + step - np.uint64(1)] < column[i]
                        places[i] += step * np.uint64(passed)
            for i in range(len(column)):
                found[i, j] = gap_codes[j] if np.isnan(column[i]) else np.int16(places[i])


@compiled
def _pool(ordered: Array, support: int) -> None:
    """Pool rare values with their neighbours, or where too few, give each a frequent value."""
    count, start, below = len(ordered), 0, -np.inf
    while start < count:
        # The values up to `end` are rare, and from there to `after` is one frequent value.
        end, after = start, _past(ordered, start)
        while end < count and after - end < support:
            end, after = after, _past(ordered, after)
        above = ordered[end] if end < count else np.inf
        while start + support <= end:
            # Equal values stay together, and the last pool takes the remainder.
            last = _past(ordered, start + support - 1)
            members = ordered[start : end if last + support > end else last]
            mean, spread = _moments(members)
            # The bare mean of evenly spaced values would be the middle one exactly.
            members[:], start = mean + spread / 9, start + len(members)
        for i in range(start, end):
            ordered[i] = below if ordered[i] <= (below + above) / 2 else above
        start, below = after, above


@compiled
def guard(ordered: Array, support: int, placeholders: bool, always_pool: bool) -> bool:
    """Change a column's sorted values as `guard.guarded` says. Returns whether any changed."""
    before, tied = ordered.copy(), always_pool
    for i in range(support - 1, len(ordered)):
        tied |= ordered[i] == ordered[i - support + 1]
    _clip_far_values(ordered, support)
    if placeholders:
        _clip_placeholders(ordered, support)
    if tied:
        _pool(ordered, support)
    return bool((ordered != before).any())


@compiled
def _clip_far_values(ordered: Array, support: int) -> None:
    """On each side of the median, the outermost few values are set aside.

    They are far if an exponential tail through the mean of the next ones would reach them in under
    one table of twenty. They are moved to that limit, which rests on no single value.
    """
    median = ordered[len(ordered) // 2]
    for sign in (1, -1):
        side, count, reach = ordered[::-sign], 0, 0.0
        while side[count] != median:
            count += 1
        if count < 2:
            continue
        # Where the next values are far too, the group is real, and fewer are set aside.
        for aside in range(min(support - 1, max(count - _TAIL, 1)), 0, -1):
            seen = expected = 0.0
            for rank in range(aside, min(aside + _TAIL, count)):
                seen += abs(side[rank] - median)
                expected += np.log((count + 0.5) / (rank + 0.5))
            reach = seen / expected * (np.log(count) + 3)
            if reach >= abs(side[aside] - median):
                break
        for rank in range(min(support, count)):
            side[rank] = median + sign * reach if abs(side[rank] - median) > reach else side[rank]


@compiled
def _clip_placeholders(ordered: Array, support: int) -> None:
    """Values such as 9999 are moved to just past the others."""
    (mean, spread), count = _moments(ordered), len(ordered)
    varied = under = over = 0
    for value in ordered:
        varied += value != ordered[count // 2]
        under += mean - value > _FAR * spread
        over += value - mean > _FAR * spread
    # A column of mostly one value has nothing but far values, and those are its content.
    if not 0 < under + over <= min(varied // 2, varied - support):
        return
    rest = ordered[under : count - over]
    gap = _GAP * (rest[-1] - rest[0])
    if (under and rest[0] - ordered[under - 1] <= gap) or (
        over and ordered[-over] - rest[-1] <= gap
    ):
        return
    _clip_far_values(rest, support)
    # In whole standard deviations, since a multiple of the largest value would give that away.
    mean, spread = _moments(rest)
    ordered[:under] = mean - spread * np.ceil((mean - rest[0]) / spread + 1)
    ordered[count - over :] = mean + spread * np.ceil((rest[-1] - mean) / spread + 1)


@compiled
def _past(ordered: Array, start: int) -> int:
    """Where the run of values equal to this one ends."""
    end = start + 1
    while end < len(ordered) and ordered[end] == ordered[start]:
        end += 1
    return end


@compiled
def _moments(values: Array) -> tuple[float, float]:
    """The mean and the standard deviation."""
    total = squares = 0.0
    for i in range(len(values)):
        total += values[i]
    mean = total / len(values)
    for i in range(len(values)):
        squares += (values[i] - mean) ** 2
    return mean, np.sqrt(squares / len(values))
