"""Compare an imported model's scores with the fitted model's own, on generated probe rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from reform.former.adapters.base import (
    MULTIPLE_TARGETS,
    ModelDescription,
    convert_log_odds,
    create_refusal,
    get_base_names,
)
from reform.former.adapters.imported import ImportedModel
from reform.former.predictor import CLASS_LINKS, NUMBER_LINKS
from reform.former.selection import select_columns
from reform.linalg.matrix import Array, softmax

_MIN_ROWS, _MAX_ROWS, _MAX_CELLS = 64, 1024, 2**20
# Relative to the largest output. XGBoost adds its trees in float32.
_TOLERANCE = 2e-4


def verify_import(
    imported: ImportedModel, model: Any, description: ModelDescription
) -> ImportedModel:
    """Raise a ValueError on a mismatch. Empty `links` are set to the one that matches."""
    predictor, links = imported.predictor, imported.links
    kind = "classes" if description.kind == "classes" or list(links) == ["classes"] else "number"
    if kind == "number" and len(predictor.intercept) > 1:
        raise ValueError(MULTIPLE_TARGETS)
    if kind == "classes" and not description.link and hasattr(model, "decision_function"):
        description = replace(description, predict=model.decision_function, link=convert_log_odds)
    candidates = list(CLASS_LINKS if kind == "classes" else NUMBER_LINKS)
    candidates = [links[kind]] if kind in links else candidates

    def compute_errors(probes: Array) -> Array:
        """Shape (candidates, rows)."""
        frame = _decode_probes(probes, imported)
        rows = select_columns(description.inputs, frame, None, imported.names is None).rows
        expected = np.asarray(description.predict(rows), np.float64)
        if kind == "classes" and description.link:
            expected = description.link(expected)
            expected = expected / expected.sum(axis=1, keepdims=True)
        expected, raw = expected.reshape(len(probes), -1), predictor.raw(predictor.clean(probes))
        outputs = [_apply_link(link, raw) for link in candidates]
        errors = [x - expected if x.shape == expected.shape else expected + np.inf for x in outputs]
        return np.abs(errors).max(axis=2) / max(np.abs(expected).max(), 1e-30)

    errors = compute_errors(probes := _generate_probes(imported, model))
    best = int(np.fmin(errors, 1).mean(axis=1).argmin())
    if (is_match := errors[best] <= _TOLERANCE).all():
        return imported if links else replace(imported, links={kind: candidates[best]})
    cause = "its predictions do not follow from its trees or coefficients in a known way"
    if predictor.trees and is_match.any():
        # Bisect between a matching row and a mismatching one, for a column that separates them.
        pair, low, high = probes[[is_match.argmax(), is_match.argmin()]], 0, probes.shape[1]
        while (middle := (low + high) // 2) > low:
            row = np.append(pair[1, :middle], pair[0, middle:])
            matches = compute_errors(np.vstack([row, probes[:_MIN_ROWS]]))[best, 0] <= _TOLERANCE
            low, high = (middle, high) if matches else (low, middle)
        column = _decode_probes(pair, imported).iloc[:, low]
        value = "missing" if pd.isna(column[1]) else repr(column.tolist()[1])
        cause += f", as where column {column.name!r} is {value}"
    raise create_refusal(f"This {type(model).__name__}", cause)


def _apply_link(link: str, raw: Array) -> Array:
    if link in NUMBER_LINKS:
        return NUMBER_LINKS[link](raw)
    return raw if link == "probabilities" else softmax(CLASS_LINKS[link](raw))


def _generate_probes(imported: ImportedModel, model: Any) -> Array:
    """Rows of feature values, with codes for categories."""
    predictor, rng = imported.predictor, np.random.default_rng(0)
    width = len(predictor.features)
    if not (trees := predictor.trees):
        assert predictor.weights is not None
        # Around raw sums of 0, where the links differ most.
        probes = rng.normal(size=(_MIN_ROWS, width)) / (np.linalg.norm(predictor.weights) + 1e-9)
        return probes - np.linalg.lstsq(predictor.weights.T, predictor.intercept)[0]
    # Both sides of each threshold. LightGBM reads values within 1e-35 of zero as zero.
    cuts, cut_features = (x[trees.numeric_splits] for x in (trees.thresholds, trees.features))
    is_zero = np.abs(cuts) < 1e-30
    sides = np.where(is_zero, -1e-30, cuts), np.where(is_zero, 1e-30, np.nextafter(cuts, np.inf))
    code_features = np.repeat(trees.features, np.diff(trees.category_starts))
    values = pd.Series(np.concatenate([*sides, trees.categories, trees.categories + 1]))
    groups = values.groupby(np.concatenate([cut_features] * 2 + [code_features] * 2)).unique()
    special = [0.0, *{f.missing for f in predictor.features if f.missing}]
    if not get_base_names(model, "sklearn") or model.__sklearn_tags__().input_tags.allow_nan:
        special.append(np.nan)
    if get_base_names(model, "lightgbm"):
        special += [np.inf, -np.inf]
    columns = {j: np.append(group, special) for j, group in groups.items()}
    for j, known in imported.categories.items():
        columns[j] = np.append(np.flatnonzero([value is not None for value in known]), np.nan)
    row_count = 8 * max(map(len, columns.values()), default=0)
    row_count = max(min(row_count, _MAX_ROWS, _MAX_CELLS // width), _MIN_ROWS)
    probes = rng.integers(0, 3, (row_count, width)).astype(np.float64)
    for j, column in columns.items():
        # A column has each of its values, as far as they fit. At least a tenth are special.
        head = column[-1:] if j in imported.categories else special
        parts = np.resize(head, row_count // 10), np.resize(rng.permutation(column), row_count)
        probes[:, j] = rng.permutation(np.concatenate(parts)[:row_count])
    return probes


def _decode_probes(probes: Array, imported: ImportedModel) -> pd.DataFrame:
    frame = pd.DataFrame(probes, columns=imported.names)
    for j, known in imported.categories.items():
        values = np.array([*known, None if None in known else np.nan], dtype=object)
        codes = np.nan_to_num(probes[:, j], nan=-1).astype(int)
        frame.isetitem(j, pd.Series(values[codes], dtype=object))
    return frame
