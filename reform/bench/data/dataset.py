"""A dataset in memory."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reform.linalg.matrix import Array
from reform.tables.numbers import parse

FEWEST_CLASS_ROWS = 30
# The most rows that a trial draws from one table, and the shares that are former and test rows.
_MOST_ROWS, _FORMER_SHARE, _HELD_OUT_SHARE = 10_000, 0.5, 0.2


@dataclass(frozen=True)
class Dataset:
    """One table, which each trial splits in two, or a real former/current pair.

    Classes are text, and a numeric target is floats. `embeddings` has one row for each column
    name. `note` goes under the tables. With several earlier tables, `history` has each, with
    a missing value for no label, and `former_X` pools their labelled rows.

    `is_former` and `is_test` mark the rows of X whose side is the same in every trial. Rows with
    one number in `groups` stay on one side. `raw_only` has more columns for the rows of X, which
    only a method that asks for raw columns gets. With `most_task_rows`, labels at random give each
    task half of the rows, up to that many.
    """

    X: pd.DataFrame
    y: Array
    former_X: pd.DataFrame | None = None
    former_y: Array | None = None
    embeddings: pd.DataFrame | None = None
    former_network: Any = None
    note: str | None = None
    history: list[tuple[pd.DataFrame, Array]] = field(default_factory=list)
    is_former: Array | None = None
    is_test: Array | None = None
    groups: Array | None = None
    raw_only: pd.DataFrame | None = None
    former_raw_only: pd.DataFrame | None = None
    most_task_rows: int | None = None
    keeps_repeats: bool = False

    @property
    def kind(self) -> str:
        return "number" if self.y.dtype.kind == "f" else "classes"

    @cached_property
    def usable(self) -> Array:
        """The rows that the target `labels` uses. A single table loses duplicates and rare classes.

        A duplicate of a test row among the former rows would reward a method for memorising it.
        """
        if self.former_X is not None or self.keeps_repeats:
            return np.arange(len(self.y))
        labels = pd.Series(self.y)[~pd.DataFrame({"X": self.contents, "y": self.y}).duplicated()]
        if self.kind == "classes":
            labels = labels[labels.groupby(labels).transform("size") >= FEWEST_CLASS_ROWS]
        return labels.index.to_numpy()

    @cached_property
    def contents(self) -> Array:
        """An id for each row of X, which duplicate rows share."""
        return pd.factorize(pd.util.hash_pandas_object(self.X, index=False))[0]

    @cached_property
    def classes(self) -> Array:
        """Every label of either task, sorted."""
        return np.union1d(self.y, self.y[:0] if self.former_y is None else self.former_y)

    def side_sizes(self, rows: Array) -> tuple[int, int, int]:
        """How many of these rows a trial draws as former rows, as the pool and as test rows."""
        most = self.most_task_rows or _MOST_ROWS // 2
        if self.former_X is not None:
            former, most = 0, len(rows)
        elif self.is_former is not None:
            former = int(self.is_former[rows].sum())
        elif self.most_task_rows:
            former = len(rows) - len(rows) // 2
        else:
            count = min(len(rows), _MOST_ROWS)
            former, test = round(_FORMER_SHARE * count), round(_HELD_OUT_SHARE * count)
            return former, count - former - test, test
        if self.is_test is None:
            current = min(len(rows) - former, most)
            return min(former, most), current // 2, current - current // 2
        test = int(self.is_test[rows].sum())
        return min(former, most), min(len(rows) - former - test, most), min(test, most)

    def facts(self) -> dict[str, Any]:
        """What the checks and the report need to know without loading the data."""
        shared = [] if self.former_X is None else self.X.columns.intersection(self.former_X.columns)
        current = np.ones(len(self.y), bool) if self.is_former is None else ~self.is_former
        labels = self.y[current] if self.kind == "classes" else self.y[:0]
        testable = (current if self.is_test is None else self.is_test)[self.usable].sum()
        return {
            "rows": len(self.X),
            "columns": self.X.shape[1],
            "kind": self.kind,
            "class_counts": pd.Series(labels).value_counts().to_dict(),
            "usable_values": len(np.unique(self.y[self.usable])),
            # With labels at random: the test rows, over the rows that they are drawn from.
            "test_share": float(self.side_sizes(self.usable)[2] / max(testable, 1)),
            "overlap": round(len(shared) / max(self.X.shape[1], 1), 3),
            "digest": self.digest(),
            "note": self.note,
        }

    def digest(self) -> str:
        """SHA-256 of the names, values and labels."""
        digest = hashlib.sha256()
        for X, y in ((self.X, self.y), (self.former_X, self.former_y)):
            if X is not None:
                for name, column in [*X.items(), ("", pd.Series(y))]:
                    digest.update(str(name).casefold().encode() + _column_bytes(column))
        for sides in (self.is_former, self.is_test, self.groups):
            digest.update(b"" if sides is None else _column_bytes(pd.Series(sides)))
        return digest.hexdigest()


def pair(former: Dataset, current: Dataset, embeddings: pd.DataFrame | None = None) -> Dataset:
    return replace(
        current,
        former_X=former.X,
        former_y=former.y,
        former_raw_only=former.raw_only,
        embeddings=embeddings,
        is_former=None,
    )


def plainly_typed(X: pd.DataFrame) -> pd.DataFrame:
    """Numbers as floats, and categories as text."""
    texts = dict.fromkeys(X.select_dtypes("category"), "str")
    return X.astype(dict.fromkeys(X.select_dtypes("number"), float) | texts)


def canonical(X: pd.DataFrame, y: Any, kind: str = "classes", **sides: Array) -> Dataset:
    """Sort the rows by content, so that their order in a source changes no result.

    `sides` are any of the dataset's `is_former`, `is_test` and `groups`.
    """
    labels = np.asarray(y, dtype=str if kind == "classes" else float)
    keys = [labels] + [pd.factorize(column, sort=True)[0] for _, column in X.items()]
    order = np.lexsort([*sides.values(), *keys])
    # Text such as 1, 2 and 3 names categories here, and would otherwise be read as numbers.
    codes = [name for name, column in X.select_dtypes("str").items() if _has_numbers(column)]
    X = X.astype(dict.fromkeys(codes, "category")) if codes else X
    ordered: dict[str, Any] = {name: values[order] for name, values in sides.items()}
    return Dataset(X.iloc[order].reset_index(drop=True).copy(), labels[order], **ordered)


def _has_numbers(column: pd.Series) -> bool:
    numbers = [parse(text, mark) for text in column.dropna().unique() for mark in ".,"]
    return bool(np.isfinite(np.array(numbers, dtype=float)).any())


def _column_bytes(column: pd.Series) -> bytes:
    if not pd.api.types.is_numeric_dtype(column):
        return "\0".join(column.astype("str").fillna("")).encode()
    # Adding 0 turns -0 into 0, and NaN has many bit patterns.
    return (column.to_numpy("<f8", na_value=np.inf) + 0.0).tobytes()
