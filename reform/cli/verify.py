"""`reform verify`: whether runs agree with the shipped scores."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from reform.bench.agreement import compared
from reform.bench.reference import read_run, shipped_record, store

_MOST_SHOWN = 5


def run(arguments: Namespace) -> list[str]:
    folders: list[Path] = arguments.folder
    if arguments.update:
        return [f"Wrote {cells:,} cells to {path}" for path, cells in map(store, folders)]
    return [_verified(folder) for folder in folders]


def _verified(folder: Path) -> str:
    run, cells = read_run(folder)
    both = compared(run, cells)
    odd = both[both["excess"] > 1].sort_values("excess", ascending=False)
    if odd.empty:
        return (
            f"{folder} agrees with the shipped scores, on {both['trials'].sum():,} scores of "
            f"{both['method'].nunique()} built-in methods. "
            f"The largest gap between means is {(both['mean'] - both['shipped']).abs().max():.4f}."
        )
    worst = odd.drop_duplicates("method")
    cases = "; ".join(map(_described, worst.head(_MOST_SHOWN).itertuples()))
    raise ValueError(
        f"{folder} differs from the shipped scores for {', '.join(worst['method'])}: {cases}. "
        f"It was made with version {run['versions']['reform-bench']}, and they with "
        f"{shipped_record(run['suite'])['versions']['reform-bench']}."
    )


def _described(row: Any) -> str:
    place = f"{row.method} on {row.dataset} at {row.shots} labels"
    place += " a class" * (row.experiment != "labels")
    if np.isnan(row.mean):
        return f"{place} has a failed trial"
    return (
        f"{place} has {row.metric} {row.mean:.4f} against {row.shipped:.4f}, "
        f"and its trials are {row.gap:.4f} off on average"
    )
