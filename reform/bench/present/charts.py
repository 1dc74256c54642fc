"""The report's charts, as coordinates. They are drawn as SVG, so that readers can hide methods."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

# The plot's edges, in a drawing of 340 by 230.
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 316, 12, 190
type Line = list[tuple[float, float]]


@dataclass(frozen=True)
class Chart:
    """Ticks are positions with their text. `series` has each method's lines, as points.

    `bands` has the outlines of their error bands.
    """

    title: str
    axis: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    series: dict[str, list[Line]]
    bands: dict[str, list[Line]]


def line_chart(
    title: str,
    axis: str,
    ticks: list[str],
    values: pd.DataFrame,
    band: list[pd.DataFrame],
    stretches: list[list[int]],
) -> Chart:
    """`values` and both edges of `band` have shape (ticks, methods). Each stretch is one line."""
    lines, bands = {}, {}
    for name in values:
        mean, low, high = (each[name].to_numpy() for each in (values, *band))
        lines[name] = [(np.array(places), mean[places]) for places in stretches]
        bands[name] = [band_outline(places, low[places], high[places]) for places in stretches]
    return _chart(title, axis, dict(enumerate(ticks)), lines, bands)


def band_outline(x: Any, low: Any, high: Any) -> tuple[np.ndarray, np.ndarray]:
    """Along the low edge, and back along the high one. A lone point's band is a narrow bar."""
    x, low, high = (np.asarray(each, dtype=float) for each in (x, low, high))
    if len(x) == 1:
        x, low, high = x + [-0.05, 0.05], low.repeat(2), high.repeat(2)
    x, y = np.append(x, x[::-1]), np.append(low, high[::-1])
    return x[~np.isnan(y)], y[~np.isnan(y)]


def time_chart(title: str, seconds: pd.Series, values: pd.Series) -> Chart:
    powers = np.log10(1000 * seconds[seconds > 0].reindex(values.index))
    ends = (powers.min(), powers.max()) if powers.notna().any() else (0, 1)
    ticks = {
        float(p): f"{10.0**p:,g}" for p in range(int(np.floor(ends[0])), int(np.ceil(ends[1])) + 1)
    }
    points = {str(n): [(np.array([powers[n]]), np.array([value]))] for n, value in values.items()}
    return _chart(title, "Milliseconds to fit and predict", ticks, points, {})


def _chart(
    title: str,
    axis: str,
    ticks: dict[float, str],
    points: dict[str, list],
    bands: dict[str, list],
) -> Chart:
    heights = np.concatenate([y for each in (*points.values(), *bands.values()) for _, y in each])
    heights = heights[~np.isnan(heights)]
    low, high = (heights.min(), heights.max()) if len(heights) else (0, 1)
    rough = max(high - low, 0.004) / 5
    step = min(s for s in 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10]) if s >= rough)
    levels = step * np.arange(np.floor(low / step), np.floor(high / step) + 2)

    def across(x: Any) -> list[float]:
        return np.interp(x, [min(ticks) - 0.1, max(ticks) + 0.1], [_LEFT, _RIGHT]).round(1).tolist()

    def down(y: Any) -> list[float]:
        return np.interp(y, levels[[0, -1]], [_BOTTOM, _TOP]).round(1).tolist()

    def placed(shapes: dict[str, list]) -> dict[str, list[Line]]:
        found: dict[str, list[Line]] = {}
        for name, lines in shapes.items():
            for x, y in lines:
                if (known := ~np.isnan(x + y)).any():
                    line = list(zip(across(x[known]), down(y[known]), strict=True))
                    found.setdefault(name, []).append(line)
        return found

    x_ticks = list(zip(across(list(ticks)), ticks.values(), strict=True))
    y_ticks = [(y, f"{level:.4g}") for y, level in zip(down(levels), levels, strict=True)]
    return Chart(title, axis, x_ticks, y_ticks, placed(points), placed(bands))
