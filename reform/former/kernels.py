"""The walk through a user's trees, compiled by Numba. It checks no bounds: its caller must."""

import numpy as np

from reform.compiling import compiled
from reform.linalg.matrix import Array
from reform.storage.predictor import BOTH, LEAF


@compiled
def walk(
    columns: Array,
    roots: Array,
    outputs: Array,
    features: Array,
    children: Array,
    thresholds: Array,
    missing_left: Array,
    category_starts: Array,
    categories: Array,
    shares: Array,
    values: Array,
    depth: int,
    sums: Array,
) -> None:
    """Add the trees' values to `sums`, which is (outputs, rows). `columns` is (features, rows).

    All rows descend together: a node owns a stretch of `order`, which a split partitions in place.
    """
    count = columns.shape[1]
    order, spare = np.arange(count).astype(np.uint32), np.empty(count, np.uint32)
    waiting, weights = np.empty((depth + 2, 3), np.int64), np.empty(depth + 2)
    for tree in range(len(roots)):
        waiting[0, 0], waiting[0, 1], waiting[0, 2], weights[0] = roots[tree], 0, count, 1.0
        top = 1
        while top:
            top -= 1
            node, start, end = waiting[top, 0], waiting[top, 1], waiting[top, 2]
            weight, feature, rows = weights[top], features[node], order[start:end]
            if feature == LEAF:
                for k in range(values.shape[1]):
                    total, value = sums[outputs[tree] + k], weight * values[node, k]
                    for i in range(len(rows)):
                        total[rows[i]] += value
                continue
            middle = end
            if feature != BOTH:
                column, threshold, gap = columns[feature], thresholds[node], missing_left[node]
                listed = categories[category_starts[node] : category_starts[node + 1]]
                left = right = np.uint32(0)
                for i in range(len(rows)):
                    row = rows[i]
                    x = column[row]
                    if len(listed):
                        place = min(np.searchsorted(listed, np.floor(x)), len(listed) - 1)
                        goes_left = listed[place] == np.floor(x)
                    else:
                        goes_left = x <= threshold
                    goes_left |= gap & np.isnan(x)
                    # Writing to both lists spares the processor a branch that it cannot predict.
                    rows[left], spare[right] = row, row
                    left, right = left + np.uint32(goes_left), right + np.uint32(not goes_left)
                middle = start + np.int64(left)
                moved = order[middle:end]
                for i in range(len(moved)):
                    moved[i] = spare[i]
            for side in range(2):
                child = children[node, side]
                first, last = (middle, end) if side else (start, middle)
                if feature == BOTH:
                    first, last = start, end
                if first < last:
                    waiting[top, 0], waiting[top, 1], waiting[top, 2] = child, first, last
                    weights[top] = weight * shares[child] if feature == BOTH else weight
                    top += 1
