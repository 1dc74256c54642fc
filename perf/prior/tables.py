"""The tables that tasks are cut from: those of the dev suites, and generated ones."""

import numpy as np
import pandas as pd

from reform.bench.data.catalog import SOURCES, SUITES
from reform.bench.data.dataset import Dataset
from reform.bench.data.fetch import fetch

DEV_SUITES = ("dev", "dev_migration", "dev_natural", "dev_corpus")
_GENERATED_ROWS = 4000


def dev_tables() -> dict[str, Dataset]:
    """By name. A name that ends in `+moved` is a table that is split by a year, place or group."""
    names = [name for suite in DEV_SUITES for name in SUITES[suite]]
    return {name: fetch(SOURCES[name]) for name in dict.fromkeys(names)}


def both_sides(data: Dataset) -> tuple[pd.DataFrame, pd.Series, pd.Series | None]:
    """All rows and labels in one table and, if it has real sides, which rows are former."""
    if data.former_X is None or data.former_y is None:
        sides = None if data.is_former is None else pd.Series(data.is_former)
        return data.X, pd.Series(data.y), sides
    X = pd.concat([data.former_X, data.X], ignore_index=True)
    return X, pd.Series(np.append(data.former_y, data.y)), pd.Series(X.index < len(data.former_X))


def with_other_target(
    X: pd.DataFrame, y: pd.Series, random: np.random.Generator
) -> tuple[pd.DataFrame, pd.Series]:
    """One of the table's columns as the target, if one has a few common values or many numbers."""
    for name in random.permutation(X.columns)[:10]:
        column, shares = X[name].dropna(), X[name].value_counts(normalize=True)
        if len(column) < len(X) / 2:
            continue
        if 1 < len(shares) <= 6 and shares.min() > 0.04:
            return X.drop(columns=name).loc[column.index], column.astype(str)
        if column.dtype.kind == "f" and len(shares) > 10 and shares.max() < 0.8:
            return X.drop(columns=name).loc[column.index], column
    return X, y


def in_classes(y: pd.Series, random: np.random.Generator) -> pd.Series:
    """A number cut in two. Many classes are sometimes merged, or all but a few dropped."""
    if y.dtype.kind == "f":
        return (y > y.quantile(random.uniform(0.3, 0.8))).astype(str)
    classes, count = random.permutation(y.unique()), random.choice([2, 2, 3])
    if len(classes) <= count or random.random() < 0.6:
        return y
    if random.random() < 0.5:
        return y.map({name: str(place % count) for place, name in enumerate(classes)})
    return y[
        y.isin(y.value_counts().index[: count + 2].to_series().sample(count, random_state=random))
    ]


def clusters(random: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
    """Classes that are clusters in a few hidden factors, seen as numbers or as sparse counts."""
    count, factors = random.choice([2, 2, 2, 3, 5, 10, 20]), random.integers(3, 15)
    sparse = random.random() < 0.25
    width = random.integers(200, 600) if sparse else random.integers(20, 100)
    y = random.choice(count, _GENERATED_ROWS, p=random.dirichlet(np.full(count, 6)))
    centres = random.normal(size=(count, factors)) * random.uniform(0.8, 3) / np.sqrt(factors)
    hidden = centres[y] * np.log(count + 1) + random.normal(size=(len(y), factors))
    loadings = random.normal(size=(factors, width)) * (random.random((factors, width)) < 0.5)
    X = hidden @ loadings * np.sqrt(2 / factors) * random.uniform(0.2, 1.5, width)
    if sparse:
        X = random.poisson(np.exp(np.minimum(X + random.normal(-3, 1, width), 3))).astype(float)
    else:
        X = _measured(X + random.normal(size=X.shape), random)
    return pd.DataFrame(X).add_prefix("c"), pd.Series(y).astype(str)


def effects(random: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
    """A target of linear effects, bends, steps and products of columns, with more or less noise."""
    wide = random.random() < 0.25
    width, rows = random.integers(100, 250) if wide else random.integers(4, 30), _GENERATED_ROWS
    common = (
        random.normal(size=(rows, 3))
        @ random.normal(size=(3, width))
        * max(random.uniform(-0.3, 0.8), 0)
    )
    Z = common + random.normal(size=(rows, width))
    Z /= Z.std(axis=0)
    one, other = Z[:, random.integers(width, size=(2, 4))].transpose(1, 0, 2)
    curved = np.hstack([np.abs(one), other > 0.5, one * other, np.sin(2 * other)])
    score = Z @ random.normal(size=width) ** random.choice([1, 3]) / 3
    score += curved @ random.normal(size=16) ** 3 * random.choice([0, 0.1, 0.4])
    X = pd.DataFrame(_measured(Z, random)).add_prefix("c")
    if random.random() < 0.2:
        shops = random.integers(random.integers(110, 200), size=rows)
        X["shop"] = [f"shop {shop}" for shop in shops]
        score += random.normal(size=200)[shops] * score.std() * random.random()
    score = score / score.std() * np.exp(random.uniform(0, 2.5)) + random.logistic(size=rows)
    if random.random() < 0.5:
        return X, pd.Series(score > np.quantile(score, random.uniform(0.5, 0.93))).astype(str)
    return X, pd.Series(np.exp(score / score.std() / 2) if random.random() < 0.3 else score)


def _measured(Z: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Some columns skewed, some coarse, and each on a scale of its own."""
    kinds = random.choice(3, Z.shape[1], p=random.dirichlet([3, 1, 1]))
    X = np.select([kinds == 1, kinds == 2], [np.exp(Z / 2), Z > 0.3], Z)
    return X * np.exp(random.normal(size=Z.shape[1]) * random.choice([0, 1]))
