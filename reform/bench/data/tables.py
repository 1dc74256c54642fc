"""Readers for the datasets that are one table."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from reform.bench.data.catalog import Source
from reform.bench.data.dataset import Dataset, canonical
from reform.errors import unknown
from reform.io.weka import read_arff
from reform.linalg.matrix import Array


def arff(source: Source, paths: list[Path]) -> Dataset:
    return from_frame(source, pd.concat(map(read_arff, paths), ignore_index=True))


def from_frame(source: Source, frame: pd.DataFrame, target: str | None = None) -> Dataset:
    """The dataset in a parsed table, whether that came from a file or from OpenML."""
    target = source.options.get("target") or target or frame.columns[-1]
    if target not in frame:
        raise unknown("target column", target, frame.columns)
    if source.options.get("drop_repeats"):
        # Otherwise a duplicate of a labelled row could be in the test set.
        frame = frame.drop_duplicates()
    unused = [*source.options.get("ignore", []), *frame.attrs.get("dropped", [])]
    frame = frame.dropna(subset=target).drop(columns=unused, errors="ignore")
    columns = {
        name: column.to_numpy(np.float64, na_value=np.nan)
        if source.options.get("numeric") or pd.api.types.is_numeric_dtype(column)
        else column.astype("str").str.strip().array
        for name, column in frame.drop(columns=target).items()
    }
    dataset = canonical(pd.DataFrame(columns), frame[target].astype("str").str.strip())
    if source.digest and dataset.digest() != source.digest:
        raise ValueError(f"its table has the digest {dataset.digest()}, not {source.digest}")
    if source.options.get("tfidf"):
        dataset = replace(dataset, X=tfidf(dataset.X.to_numpy(), dataset.X.columns.tolist()))
    return dataset


def tfidf(counts: Array, words: list[str]) -> pd.DataFrame:
    """TF-IDF without a row norm, which would leak one task's columns into the other's."""
    idf = np.log((1 + len(counts)) / (1 + np.count_nonzero(counts, axis=0))) + 1
    return pd.DataFrame((counts * idf).astype(np.float32), columns=words)


def word_tfidf(documents: list[list[str]], most: int, fewest_documents: int = 1) -> pd.DataFrame:
    """TF-IDF of the most frequent words. Ties go by spelling, so every platform agrees."""
    totals = Counter(word for words in documents for word in words)
    spread = Counter(word for words in documents for word in set(words))
    usable = [word for word in totals if spread[word] >= fewest_documents]
    vocabulary = sorted(sorted(usable, key=lambda word: (-totals[word], word))[:most])
    position = {word: j for j, word in enumerate(vocabulary)}
    counts = [
        np.bincount([position[word] for word in words if word in position], minlength=len(position))
        for words in documents
    ]
    return tfidf(np.array(counts), vocabulary)


def reuters(source: Source, paths: list[Path]) -> Dataset:
    lines = [line for path in paths for line in path.read_text(encoding="utf-8").splitlines()]
    labels, texts = zip(*(line.split("\t") for line in lines), strict=True)
    return canonical(word_tfidf([text.split() for text in texts], 1000), labels)


def silhouettes(source: Source, paths: list[Path]) -> Dataset:
    from scipy.io import loadmat

    content = loadmat(paths[0])
    labels = content["Y"].ravel()
    kept = np.isin(labels, np.argsort(-np.bincount(labels), kind="stable")[:30])
    return canonical(numbered(content["X"][kept], "pixel"), labels[kept])


def scikit_learn(source: Source, paths: list[Path]) -> Dataset:
    from sklearn import datasets

    return canonical(*getattr(datasets, f"load_{source.name}")(return_X_y=True, as_frame=True))


def waveform(source: Source, paths: list[Path]) -> Dataset:
    """Breiman's waveforms: a mix of two of three triangles in 21 columns, and 19 of noise."""
    random = np.random.default_rng(0)
    triangles = np.maximum(6 - np.abs(np.arange(21) - np.array([[6], [14], [10]])), 0)
    labels = random.integers(3, size=2000)
    mix = random.random((len(labels), 1))
    X = random.normal(size=(len(labels), 40))
    X[:, :21] += mix * triangles[labels] + (1 - mix) * triangles[(labels + 1) % 3]
    return canonical(numbered(X, "x"), labels)


def numbered(values: Array, prefix: str) -> pd.DataFrame:
    names = [f"{prefix}{j}" for j in range(values.shape[1])]
    return pd.DataFrame(values.astype(np.float32), columns=names)
