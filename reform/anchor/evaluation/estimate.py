"""A metric's point estimate, with draws of its value on the whole table."""

from dataclasses import dataclass

import numpy as np

from reform.linalg.matrix import Array

COVERAGE = 0.9


@dataclass(frozen=True, eq=False)
class Estimate:
    """A draw has the same true labels for every model, so differences are paired."""

    value: float
    draws: Array

    @classmethod
    def from_mixture(
        cls, plain_value: float, plain_draws: Array, adjusted_draws: Array
    ) -> Estimate:
        """Pool the draws that assume a random sample of labelled rows with those that do not.

        The value follows the majority: the plain held-out score, or the adjusted draws' median.
        """
        is_random = len(plain_draws) > len(adjusted_draws)
        value = plain_value if is_random else np.median(adjusted_draws)
        return cls(float(value), np.append(adjusted_draws, plain_draws))

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.value - other.value, self.draws - other.draws)

    def compute_interval(self) -> list[float]:
        """The value, then its lower and upper bound."""
        low, high = np.quantile(self.draws, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
        values = self.value, min(low, self.value), max(high, self.value)
        # The draws are in single precision, so an accuracy of 1 may come as 1.0000001.
        return [float(f"{value:.6g}") for value in values]


# By model and metric.
type Estimates = dict[tuple[str, str], Estimate]
