"""Say which shared columns changed by more than chance, and by enough to matter."""

from collections.abc import Collection

import numpy as np

from reform.current.changes import category_shares
from reform.errors import listing
from reform.former.predictor import Predictor
from reform.matching.likeness import Sides, former_presence
from reform.tables.guard import SUPPORT
from reform.tables.table import Table, find

# The least changes that matter: of the mean, in spreads; of the spread, as a factor; and of the
# share of gaps.
_SHIFT, _STRETCH, _MORE_GAPS = 0.3, 1.5, 0.2
# The share of training rows that must have gone the other way, for an empty side to be notable.
_FAR_SIDE = 0.25


def moves(sides: Sides, shared: list[str]) -> dict[str, str]:
    """A note for each of the `shared` columns whose values or gaps changed."""
    before, now = sides.former.preparation, sides.preparation
    columns, presence = before.columns.only(shared), former_presence(sides.former)
    filled = sides.table.filled_rows()
    notes = {}
    places = zip(
        find(columns.encoded, before.columns.encoded),
        find(columns.encoded, now.columns.encoded),
        strict=True,
    )
    for name, encoded, (i, j) in zip(columns.sources, columns.encoded, places, strict=True):
        if j < 0 or filled[name] < SUPPORT:
            continue
        means, error = (before.means[0, i], now.means[0, j]), np.sqrt(sides.noise_of(filled[name]))
        # A stored scale is the spread once the gaps hold the mean, so more gaps make it smaller.
        present = [max(presence.get(name, 1.0), 1e-3), filled[name] / len(sides.table)]
        scales = np.array([before.scales[0, i], now.scales[0, j]])
        if name not in presence and scales[0] < scales[1] / np.sqrt(present[1]):
            # An old file has no record of the gaps. As many as now would explain a wider spread.
            present[0] = max(present[1], min((scales[0] / scales[1]) ** 2 * present[1], 1))
        spreads = scales / np.sqrt(present)
        shifted = abs(means[1] - means[0]) > max(_SHIFT, 4 * error) * spreads.max()
        stretched = spreads.max() > (_STRETCH + 8 * error) * spreads.min()
        if name != encoded and shifted:
            category = encoded[len(name) + 1 :]
            notes[name] = f"moved: {category!r} from {means[0]:.0%} to {means[1]:.0%}"
        elif name == encoded and (shifted or stretched):
            notes[name] = "moved: mean {:.3g} to {:.3g}, spread {:.3g} to {:.3g}".format(
                *means, *spreads
            )
    for name in columns.categories:
        shares, seen = category_shares(sides.former, name) or {}, set(sides.table.text[name])
        expected = [value for value, share in shares.items() if share * filled[name] > SUPPORT]
        if gone := [value for value in expected if value not in seen]:
            notes[name] = f"lost its categories {listing(gone)}"
    for name in (name for name in shared if name in presence):
        gaps = 1 - presence[name], 1 - filled[name] / len(sides.table)
        if abs(gaps[1] - gaps[0]) > max(_MORE_GAPS, 2 * np.sqrt(sides.noise)):
            change = "gaps from {:.0%} to {:.0%}".format(*gaps)
            notes[name] = f"{notes[name]}, {change}" if name in notes else f"moved: {change}"
    return notes


def past_splits(predictor: Predictor, table: Table, shared: Collection[str]) -> dict[str, str]:
    """A note for each column whose values all lie on one side of a tree model's splits.

    That shows a change of units, unless the splits sent nearly all training rows that way too.
    """
    own = predictor.only(shared) if predictor.trees else predictor
    if not (trees := own.trees):
        return {}
    X, notes = np.concatenate(list(own.blocks(table))), {}
    nodes = trees.numeric_splits
    for j, feature in enumerate(own.features):
        splits, values = nodes[trees.features[nodes] == j], X[~np.isnan(X[:, j]), j]
        if feature.categories or not (len(splits) and len(values)):
            continue
        cuts, left = trees.thresholds[splits], trees.shares[trees.children[splits, 0]].mean()
        below, above = values.max() <= cuts.min(), values.min() > cuts.max()
        if (below and left < 1 - _FAR_SIDE) or (above and left > _FAR_SIDE):
            low, high = np.array([cuts.min(), cuts.max()]) * feature.times + feature.plus
            notes[feature.column] = (
                f"moved, or in other units: every value is {'below' if below else 'above'} the "
                f"model's splits, which run from {low:.3g} to {high:.3g}"
            )
    return notes
