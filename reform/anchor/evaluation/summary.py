"""Estimates with intervals, and the verdict on whether reuse helped."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reform.anchor.evaluation.classes import estimate_class_metrics
from reform.anchor.evaluation.estimate import Estimate, Estimates
from reform.anchor.evaluation.held_out import HeldOut, hold_out
from reform.anchor.evaluation.metrics import METRICS
from reform.anchor.evaluation.numbers import estimate_number_metrics
from reform.anchor.evaluation.sampling import estimate_random_probability
from reform.current.estimator import ReuseEstimator
from reform.current.training import Training
from reform.threads import one_blas_thread

# Very many classes get fewer draws, to keep draws times rows times classes near the limit.
_DRAWS, _MOST_VALUES = (100, 500), 40_000_000
# A verdict takes so many labels, and these shares of the draws on one side.
_FEWEST_FOR_VERDICT, _SURE, _PROBABLE = 10, 0.95, 0.8


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Each model's metrics on the whole table, from `count` labels in so many `groups`."""

    estimates: Estimates
    count: int
    groups: int

    @classmethod
    def from_held_out(cls, held: HeldOut, compared: Collection[str] = tuple(METRICS)) -> Evaluation:
        """For classes, the other models get only the metrics that are `compared`."""
        draw_count = int(np.clip(_MOST_VALUES // held.predictions["adapted"].size, *_DRAWS))
        adjusted_count = round(draw_count * (1 - estimate_random_probability(held)))
        if held.labels.classes:
            estimates = estimate_class_metrics(held, compared, draw_count, adjusted_count)
        else:
            estimates = estimate_number_metrics(held, draw_count, adjusted_count)
        return cls(estimates, len(held.labels), held.labels.group_count)

    @property
    def loss(self) -> str:
        """The metric that the verdict is about."""
        return "rmse" if ("adapted", "rmse") in self.estimates else "log_loss"

    @property
    def alternatives(self) -> dict[str, str]:
        """The other models, with their names in a sentence."""
        names = {
            "base_rate": "the labels' mean" if self.loss == "rmse" else "the base rate",
            "former": "the former model alone",
            "labels_alone": "the labels alone",
        }
        return {
            model: name for model, name in names.items() if (model, self.loss) in self.estimates
        }

    def estimate(self, model: str, metric: str) -> list[float]:
        """With its lower and upper bound."""
        value, low, high = self.estimates[model, metric].compute_interval()
        # Noise raises every draw of a calibration error, so its lower bound mirrors the upper one.
        return [value, max(2 * value - high, 0) if metric == "calibration_error" else low, high]

    def frame(self) -> pd.DataFrame:
        rows = [(*key, *self.estimate(*key)) for key in self.estimates]
        return pd.DataFrame(rows, columns=["model", "metric", "estimate", "low", "high"])

    def estimate_gain(self, other: str) -> Estimate:
        """How much lower the adapted model's loss is than the `other` model's."""
        return self.estimates[other, self.loss] - self.estimates["adapted", self.loss]

    @property
    def verdict(self) -> str:
        """Reuse helped if its loss is below that of every model that has no former model."""
        if self.groups < _FEWEST_FOR_VERDICT:
            return "These labels cannot tell, as they are too few"
        names = self.alternatives
        gains = {other: self.estimate_gain(other).draws for other in names}
        if better := [other for other in names if np.mean(gains[other] < 0) > _SURE]:
            return f"No: it is worse than {names[better[0]]}"
        leads = {other: np.mean(gains[other] > 0) for other in names if other != "former"}
        rival = min(leads, key=lambda other: leads[other])
        if leads[rival] > _SURE:
            return "Yes"
        if leads[rival] > _PROBABLE:
            return f"Probably: it beats {names[rival]}, but within the margin of error"
        return f"No difference from {names[rival]}, within the margin of error"


def evaluation_of(
    estimator: ReuseEstimator, training: Training, compared: Collection[str] = tuple(METRICS)
) -> Evaluation:
    with one_blas_thread():
        return Evaluation.from_held_out(hold_out(estimator, training), compared)
