"""Which former columns each new column took its prior from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reform.linalg.matrix import Array
from reform.storage.schema import Record

LENDERS = 3


@dataclass(frozen=True)
class Borrowing:
    """For each own column, its largest `shares` of the plan and their `lenders` among `lost`."""

    own: list[str]
    lost: list[str]
    lenders: Array
    shares: Array

    @classmethod
    def from_plan(cls, plan: Array, own: list[str], lost: list[str]) -> Borrowing:
        left, each = plan * len(plan), np.arange(len(plan))
        lenders = np.empty((len(plan), min(LENDERS, len(lost))), dtype=np.intp)
        shares = np.empty(lenders.shape)
        for rank in range(lenders.shape[1]):
            lenders[:, rank] = best = left.argmax(axis=1)
            shares[:, rank] = left[each, best]
            left[each, best] = -1
        return cls(own, lost, lenders, shares)

    def frame(self) -> pd.DataFrame:
        rows, ranks = np.nonzero(self.shares > 1e-9)
        return pd.DataFrame(
            {
                "column": [self.own[row] for row in rows],
                "former_column": [self.lost[j] for j in self.lenders[rows, ranks]],
                "share": self.shares[rows, ranks],
            }
        )

    def to_record(self) -> Record:
        return {"own": self.own, "lost": self.lost, "lenders": self.lenders, "shares": self.shares}

    @classmethod
    def from_record(cls, record: Record) -> Borrowing:
        return cls(record["own"], record["lost"], record["lenders"], record["shares"])
