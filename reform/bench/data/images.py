"""Pairs of image tasks: two corners of Fashion-MNIST (Section 6.4), and Office's two domains."""

import gzip
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from reform.bench.data.catalog import Source
from reform.bench.data.dataset import Dataset, pair
from reform.bench.data.tables import numbered
from reform.linalg.matrix import Array

_SIDE, _CORNER = 28, 20


def fashion(source: Source, paths: list[Path]) -> Dataset:
    old, old_y, new, new_y = (_idx(path) for path in paths)
    if source.options.get("within_training"):
        old, old_y, new, new_y = old[:50_000], old_y[:50_000], old[50_000:], old_y[50_000:]
    former = Dataset(_corner(old, 0), old_y.astype(str))
    current = Dataset(_corner(new, _SIDE - _CORNER), new_y.astype(str))
    network = MLPClassifier(
        (256, 128, 64), alpha=0.01, max_iter=30, early_stopping=True, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(former.X, former.y)
    accuracy = network.score(_corner(new, 0), current.y)
    note = f"The former network scores {accuracy:.3f} on its own corner of the current images."
    return replace(pair(former, current), former_network=network, note=note)


def office(source: Source, paths: list[Path]) -> Dataset:
    domains = []
    for path, name in zip(paths, ("amazon", "dslr"), strict=False):
        content = loadmat(path)
        labels = content["labels"].ravel().astype(str)
        domains.append(Dataset(numbered(content["features"], name), labels))
    return pair(*domains)


def _idx(path: Path) -> Array:
    content = gzip.decompress(path.read_bytes())
    dimensions = content[3]
    shape = np.frombuffer(content, ">u4", dimensions, offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * dimensions).reshape(shape)


def _corner(images: Array, start: int) -> pd.DataFrame:
    """Pixels are named by their place in the whole image, so the corners share their overlap."""
    span = range(start, start + _CORNER)
    pixels = images[:, span.start : span.stop, span.start : span.stop].reshape(len(images), -1)
    names = [f"r{row}c{column}" for row in span for column in span]
    return pd.DataFrame(pixels.astype(np.float32) / 255, columns=names)
