"""The ways in which a practice task's former table differs from its current one."""

import numpy as np
import pandas as pd

from reform import Array


def former_rows(
    X: pd.DataFrame,
    y: pd.Series,
    shared: list[str],
    lost: list[str],
    change: str,
    random: np.random.Generator,
) -> Array:
    """1 for each former row, 0 for each current one, and -1 for those of neither task."""
    halves, luck = np.arange(len(X)) % 2, random.random(len(X))
    if change not in ("segment", "site", "sampled", "shares"):
        return halves
    if change == "shares":
        codes = pd.factorize(y > y.median() if y.dtype.kind == "f" else y)[0]
        return np.where(
            halves & (luck > random.permutation(np.linspace(0.2, 1, codes.max() + 1))[codes]),
            -1,
            halves,
        )
    by = random.choice(shared if change == "sampled" else shared + lost + lost)
    ranks = (
        pd.Series(pd.factorize(X[by], sort=True)[0] * random.choice([-1, 1]))
        .rank(pct=True, method="first")
        .to_numpy()
    )
    if change == "site":  # Another place: its rows differ, and so does their target beyond that.
        hidden = pd.Series(pd.factorize(y, sort=True)[0]).rank(pct=True).to_numpy()
        return (ranks + random.normal(0, 0.7) * (hidden - 0.5) + luck > 1).astype(int)
    if change == "sampled":
        return np.where(halves & (luck > 0.1 + 0.9 * ranks), -1, halves)
    if by in shared:  # The current rows are a segment of the former population.
        return np.where(~halves & 1 & (ranks > random.uniform(0.15, 0.6)), -1, halves)
    return (ranks > 0.5).astype(int)


def changed(
    old: pd.DataFrame, y: Array, shared: list[str], change: str, random: np.random.Generator
) -> tuple[pd.DataFrame, Array]:
    numeric = [name for name in old if old[name].dtype.kind == "f"]
    moving = [name for name in numeric if name in shared]
    if change == "useless":
        return old, random.permutation(y)
    if change == "new class" and y.dtype.kind != "f" and len(set(y)) > 2:
        return old[y != y[0]], y[y != y[0]]
    if change == "relation":
        return old, 2 * y.mean() - y if y.dtype.kind == "f" else pd.Series(y).map(
            dict(zip(np.unique(y), np.roll(np.unique(y), 1), strict=True))
        ).to_numpy()
    if change == "meaning":
        rings = [moving, [name for name in shared if name not in moving]]
        if len(shared) == 1:
            rings = [[name for name in old if (name in numeric) == bool(moving)][:2]]
        if max(map(len, rings)) < 2:
            raise ValueError("No columns to swap.")
        swaps = [zip(ring, np.roll(ring, 1), strict=True) for ring in rings]
        return old.assign(**{name: old[other] for swap in swaps for name, other in swap}), y
    if change in ("drift", "site"):
        size = random.uniform(0.1, 0.6) if change == "drift" else random.uniform(0, 0.2)
        old = old.assign(
            **{
                name: old[name] * np.exp(size * random.normal())
                + size * old[name].std() * random.normal()
                for name in moving
                if old[name].nunique() > 10 and random.random() < 0.6
            }
        )
        # One column's categories may have been renamed, which leaves the others' meaning as it was.
        if (
            change == "drift"
            and len(shared) > 2
            and (text := [name for name in shared if name not in numeric])
        ):
            old = old.assign(**{text[0]: "old " + old[text[0]].astype("str")})
        if y.dtype.kind == "f":
            y = y * np.exp(size * random.normal() / 2) + size * y.std() * random.normal()
    return old, y
