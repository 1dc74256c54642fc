"""The former network as it is, fed the current columns in the places of its own."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from reform import Array

PREPARATION = None


@dataclass(frozen=True)
class Unchanged:
    network: Any

    def predict(self, X: pd.DataFrame) -> Array:
        return self.network.predict(self._renamed(X))

    def predict_proba(self, X: pd.DataFrame) -> Array:
        return self.network.predict_proba(self._renamed(X))

    @property
    def classes_(self) -> Array:
        return self.network.classes_

    def _renamed(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.set_axis(self.network.feature_names_in_, axis=1)


def fit(X: pd.DataFrame, y: Array, former_network: Any) -> Unchanged:
    return Unchanged(former_network)
