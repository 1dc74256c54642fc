"""The metrics: the built-in ones, and the user's in metrics/. They read stored predictions only."""

import runpy
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np

from reform.bench.specs import METRICS, Metric, Predicted, metric_files
from reform.errors import unknown

# Every trials job imports this, so it loads nothing but NumPy.
Array = np.ndarray

LEAST_PROBABILITY = 1e-4


def built_in(truth: Array, predicted: Predicted, classes: Array | None) -> dict[str, float]:
    """The metrics that apply. With `classes`, truth and predictions are positions among them."""
    predictions, probabilities = predicted.predictions, predicted.probabilities
    if classes is None:
        error = np.sqrt(np.mean((predictions - truth) ** 2))
        return {"relative_rmse": error / truth.std()} if truth.std() else {}
    right = np.bincount(truth[predictions == truth], minlength=len(classes))
    tested, said = (np.bincount(x, minlength=len(classes)) for x in (truth, predictions))
    scores: dict[str, float] = {
        "accuracy": right.sum() / len(truth),
        "balanced_accuracy": np.mean(right[tested > 0] / tested[tested > 0]),
        "macro_f1": np.nanmean(2 * right / np.where(tested + said, tested + said, np.nan)),
    }
    if probabilities is not None:
        likely = probabilities[np.arange(len(truth)), truth].astype(np.float64)
        scores |= {"log_loss": -np.log(np.maximum(likely, LEAST_PROBABILITY)).mean()}
        scores |= {"auc": _auc(truth, probabilities)}
    return scores


def _auc(truth: Array, probabilities: Array) -> float:
    """The mean of each tested class against the rest."""
    present = np.unique(truth)
    if len(present) < 2:
        return np.nan
    shares = []
    for code in present:
        own, others = (
            np.sort(probabilities[side, code]) for side in (truth == code, truth != code)
        )
        # A tie counts as half.
        beaten = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
        shares.append(beaten.mean() / (2 * len(others)))
    return float(np.mean(shares))


@dataclass(frozen=True)
class UsersMetric:
    """A file with a function `score`, which names any of truth, prediction and probabilities."""

    path: Path
    function: Callable[..., float | None]
    targets: list[str]
    metric: Metric

    @classmethod
    def load(cls, path: Path) -> UsersMetric:
        if path.stem in (
            *METRICS,
            "dataset",
            "method",
            "overlap",
            "labels",
            "shots",
            "trial",
            "status",
        ):
            raise ValueError(f"{path}: the trial files have a column of that name. Rename it.")
        try:
            found = runpy.run_path(str(path))
            metric = Metric(found.get("TITLE", path.stem), found.get("HIGHER_IS_BETTER", True))
            return cls(path, found["score"], found.get("TARGETS", ["classes"]), metric)
        except Exception as error:
            raise ValueError(f"{path} must define a function `score`: {error!r}") from error

    def __call__(self, truth: Array, predicted: Predicted, classes: Array | None) -> float | None:
        import pandas as pd

        if ("number" if classes is None else "classes") not in self.targets:
            return None
        probabilities = predicted.probabilities
        offered: dict[str, Any] = {
            "truth": truth.copy() if classes is None else classes[truth],
            "prediction": predicted.predictions.copy()
            if classes is None
            else classes[predicted.predictions],
            "probabilities": None
            if probabilities is None
            else pd.DataFrame(probabilities, columns=classes, dtype=float),
        }
        asked = signature(self.function).parameters
        for name in asked.keys() - offered.keys():
            raise unknown(f"argument in {self.path}:", name, offered)
        if "probabilities" in asked and probabilities is None:
            return None
        try:
            score = self.function(**{name: offered[name] for name in asked})
            return None if score is None else float(score)
        except Exception as error:
            raise ValueError(f"{self.path} failed: {error!r}") from error


class Scorer:
    def __init__(self) -> None:
        self._own = {path.stem: UsersMetric.load(path) for path in metric_files()}
        self.metrics = METRICS | {name: own.metric for name, own in self._own.items()}

    def __call__(self, truth: Array, predicted: Predicted, classes: Array | None) -> dict[str, Any]:
        with warnings.catch_warnings(action="ignore"):
            scores = {name: float(x) for name, x in built_in(truth, predicted, classes).items()}
        return scores | {name: own(truth, predicted, classes) for name, own in self._own.items()}
