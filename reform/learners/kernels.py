"""The inner loops of trees, compiled by Numba. They check no bounds: their callers must."""

import numpy as np

from reform.compiling import compiled
from reform.linalg.matrix import Array

# Rows that walk a tree side by side, so that none waits for another's memory.
_ABREAST = 128
# Rows that meet each split together. A fixed number lets the compiler unroll their loop.
SWEPT_ROWS = 512


@compiled
def split_nodes(
    columns: Array,
    rows: Array,
    slopes: Array,
    curvatures: Array,
    depth: int,
    leaf_rows: int,
    tried: int,
    cuts: int,
    penalty: float,
    seed: int,
    nodes: Array,
    gains: Array,
) -> int:
    """Grow one tree on `rows` into `nodes`, and return how many it has.

    `columns` is (columns, rows) of codes, and `slopes` is (outputs, rows). Each node tries
    `cuts` random thresholds in each of `tried` columns. A node is its column, its threshold and
    its two children. What each split gains is added to its column's `gains`.
    """
    np.random.seed(seed)
    width, outputs = len(columns), len(slopes)
    order = np.arange(width)
    # Each node's first row, its end and its depth.
    spans = np.zeros((len(nodes), 3), np.int64)
    spans[0, 1] = len(rows)
    # A node's values are copied side by side, which lets their sums be vectorised.
    packed = np.empty((outputs + 1, len(rows)), np.float32)
    values, spare = np.empty(len(rows), np.int16), np.empty(len(rows), rows.dtype)
    totals, sums = np.empty(outputs + 1), np.empty(outputs + 1)
    node, count = -1, 1
    while (node := node + 1) < count:
        start, size = spans[node, 0], spans[node, 1] - spans[node, 0]
        members = rows[start : start + size]
        nodes[node, 0], nodes[node, 1], nodes[node, 2], nodes[node, 3] = 0, 0, node, node
        if spans[node, 2] == depth or size < 2 * leaf_rows:
            continue
        for k in range(outputs + 1):
            source, total = slopes[k] if k < outputs else curvatures, np.float32(0)
            for i in range(size):
                packed[k, i] = source[members[i]]
                total += packed[k, i]
            totals[k] = total
        best, left = 0.0, tried
        for k in range(outputs):
            best += 1.00001 * totals[k] ** 2 / (totals[outputs] + penalty)
        chosen, unsplit = -1, best
        for place in range(width):
            other = place + int(np.random.random() * (width - place))
            order[place], order[other] = order[other], order[place]
            column = columns[order[place]]
            low = high = column[members[0]]
            for i in range(size):
                values[i] = column[members[i]]
            for i in range(size):
                low, high = min(low, values[i]), max(high, values[i])
            if low == high:
                continue
            for _ in range(min(cuts, high - low)):
                threshold = np.int16(low + int(np.random.random() * (high - low)))
                above = np.int32(0)
                for i in range(size):
                    above = np.int32(above + (values[i] > threshold))
                if not leaf_rows <= above <= size - leaf_rows:
                    continue
                for k in range(outputs + 1):
                    part, total = packed[k], np.float32(0)
                    for i in range(size):
                        total += part[i] * np.float32(values[i] > threshold)
                    sums[k] = total
                gain = 0.0
                for k in range(outputs):
                    gain += sums[k] ** 2 / (sums[outputs] + penalty)
                    gain += (totals[k] - sums[k]) ** 2 / (totals[outputs] - sums[outputs] + penalty)
                if gain > best:
                    best, chosen, nodes[node, 1] = gain, order[place], threshold
            if not (left := left - 1):
                break
        if chosen < 0:
            continue
        gains[chosen] += best - unsplit
        column, below, moved = columns[chosen], 0, 0
        for i in range(size):
            row = members[i]
            members[below] = spare[moved] = row
            goes_right = column[row] > nodes[node, 1]
            below, moved = below + 1 - goes_right, moved + goes_right
        for i in range(moved):
            members[below + i] = spare[i]
        nodes[node, 0], nodes[node, 2], nodes[node, 3] = chosen, count, count + 1
        spans[count, 0], spans[count, 1] = start, start + below
        spans[count + 1, 0], spans[count + 1, 1] = start + below, start + size
        spans[count, 2] = spans[count + 1, 2] = spans[node, 2] + 1
        count += 2
    return count


@compiled
def walk(
    codes: Array, features: Array, thresholds: Array, children: Array, root: int, places: Array
) -> None:
    """Fill `places` with the leaf that each row of `codes` reaches from `root`."""
    # Unsigned positions spare a check for negative ones at every step.
    flat, width, following = codes.ravel(), np.uint64(codes.shape[1]), children.ravel()
    places[:] = root
    moved = np.uint64(1)
    while moved:
        moved = np.uint64(0)
        for i in range(np.uint64(len(places))):
            at = np.uint64(places[i])
            right = flat[np.uint64(i) * width + np.uint16(features[at])] > thresholds[at]
            places[i] = reached = np.uint32(following[at + at + np.uint64(right)])
            moved |= at ^ reached


@compiled
def add_leaves(
    codes: Array,
    features: Array,
    thresholds: Array,
    children: Array,
    roots: Array,
    values: Array,
    sums: Array,
) -> None:
    """Add to `sums` the `values` of the leaves that each row reaches, one in each tree."""
    buffer = np.empty(_ABREAST, np.uint32)
    for start in range(0, len(codes), _ABREAST):
        part, found = codes[start : start + _ABREAST], sums[start : start + _ABREAST]
        places = buffer[: len(part)]
        for root in roots:
            walk(part, features, thresholds, children, root, places)
            for k in range(values.shape[1]):
                for i in range(len(part)):
                    found[i, k] += values[places[i], k]


@compiled
def add_leaves_by_sweep(
    codes: Array, splits: Array, starts: Array, roots: Array, values: Array, sums: Array
) -> None:
    """The same, but each split in turn moves the rows that are at it, with vector instructions.

    `splits[starts[t] : starts[t + 1]]` are those of tree t, in order. Each is a node, its column,
    its threshold and its two children, with nodes counted from the tree's root.
    """
    columns = np.zeros((codes.shape[1], SWEPT_ROWS), np.int16)
    places, found = np.empty(SWEPT_ROWS, np.int16), np.empty((values.shape[1], SWEPT_ROWS))
    for start in range(0, len(codes), SWEPT_ROWS):
        part = codes[start : start + SWEPT_ROWS]
        for j in range(part.shape[1]):
            for i in range(len(part)):
                columns[j, i] = part[i, j]
        found[:] = 0
        for tree in range(len(roots)):
            places[:] = 0
            # Two splits at a time halve the writes. A split that comes twice finds no row again.
            for at in range(starts[tree], starts[tree + 1], 2):
                first, second = splits[at], splits[min(at + 1, starts[tree + 1] - 1)]
                one = first[0], first[2], first[3], first[4]
                two = second[0], second[2], second[3], second[4]
                column, other = columns[first[1]], columns[second[1]]
                for i in range(SWEPT_ROWS):
                    places[i] = _moved(_moved(places[i], column[i], one), other[i], two)
            leaves = values[roots[tree] :]
            for k in range(len(found)):
                for i in range(SWEPT_ROWS):
                    found[k, i] += leaves[np.uint16(places[i]), k]
        for i in range(len(part)):
            for k in range(len(found)):
                sums[start + i, k] += found[k, i]


@compiled
def _moved(place: int, code: int, split: tuple[int, int, int, int]) -> int:
    node, threshold, left, right = split
    child = right if code > threshold else left
    return child if place == node else place


@compiled
def fit_leaves(
    codes: Array,
    features: Array,
    thresholds: Array,
    children: Array,
    above: Array,
    below: Array,
    penalty: float,
    values: Array,
    fitted: Array,
) -> None:
    """Fill `values`, (outputs, nodes), with each leaf's sum of `above` over its sum of `below`.

    Each row's value is added to `fitted`. Those three are (outputs, rows).
    """
    places = np.empty(len(codes), np.uint32)
    for start in range(0, len(codes), _ABREAST):
        end = start + _ABREAST
        walk(codes[start:end], features, thresholds, children, 0, places[start:end])
    for k in range(len(values)):
        tops, bottoms = np.zeros(values.shape[1]), np.zeros(values.shape[1])
        for i in range(len(places)):
            tops[places[i]] += above[k, i]
            bottoms[places[i]] += below[k, i]
        for node in range(len(tops)):
            values[k, node] = tops[node] / (bottoms[node] + penalty)
        for i in range(len(places)):
            fitted[k, i] += values[k, places[i]]


@compiled
def along_main_direction(all_points: Array, rows: Array, along: Array) -> int:
    """Fill `along` with the places of some `rows` on their widest axis, and count those below 0.

    The axis is rough: it is four steps of the power method, from the farthest point.
    """
    count, width = len(rows), all_points.shape[1]
    points = np.empty((count, width), np.float32)
    direction = np.zeros(width, np.float32)
    for i in range(count):
        for j in range(width):
            points[i, j] = all_points[rows[i], j]
            direction[j] += points[i, j]
    farthest, most = 0, np.float32(0)
    for i in range(count):
        length = np.float32(0)
        for j in range(width):
            points[i, j] -= direction[j] / np.float32(count)
            length += points[i, j] ** 2
        if length > most:
            farthest, most = i, length
    following = points[farthest].copy()
    for _ in range(5):
        largest = np.float32(1e-30)
        for j in range(width):
            largest = max(largest, abs(following[j]))
        for j in range(width):
            direction[j], following[j] = following[j] / largest, 0
        for i in range(count):
            place = np.float32(0)
            for j in range(width):
                place += points[i, j] * direction[j]
            along[i] = place
            for j in range(width):
                following[j] += place * points[i, j]
    below = 0
    for i in range(count):
        below += along[i] < 0
    return below
