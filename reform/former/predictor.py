"""A user's fitted model, in a form that needs neither that model nor its library."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit

from reform.errors import listing
from reform.former.category_lists import CategoryLists
from reform.former.trees import RawTrees
from reform.linalg.matrix import Array, blocks
from reform.storage.schema import Record
from reform.tables.columns import MAX_INDICATORS, Columns
from reform.tables.spelling import spelling
from reform.tables.table import Table, find
from reform.tables.target import Classes, Number

# From a model's raw sums to the log odds of its classes, or to its number.
CLASS_LINKS = {
    "logistic": lambda raw: np.hstack([0 * raw, raw]),
    "softmax": lambda raw: raw,
    "one_vs_rest": log_expit,
    "probabilities": Classes([]).unlink,
}
NUMBER_LINKS = {
    "identity": lambda raw: raw,
    "exp": lambda raw: np.exp(np.minimum(raw, 100)),
    "proportion": expit,
}
_BLOCK_ROWS = 4096
_MAX_FLOAT = np.finfo(np.float64).max


@dataclass(frozen=True)
class Feature:
    """One input of the model, and how it is read from a `column`.

    It is the index of the column's value in `categories`, or 1 where that value is `equals` and
    else 0, or the column's number less `plus`, over `times`. A category of None matches no value.
    Trees treat the number `missing` as a missing value, and a linear model imputes its `mean`.
    """

    column: str
    categories: Sequence[str | None] | None = None
    equals: str | None = None
    times: float = 1.0
    plus: float = 0.0
    mean: float | None = None
    missing: float | None = None

    @property
    def name(self) -> str:
        return self.column if self.equals is None else f"{self.column}={self.equals}"

    @property
    def known(self) -> list[str] | None:
        """The categories that it tells apart, or None for a number."""
        if self.categories is not None:
            return [name for name in self.categories if name is not None]
        return None if self.equals is None else [self.equals]

    def coded(self, table: Table) -> Array:
        cells = table.text[self.column]
        places = find(cells.categories.tolist(), self.categories or [self.equals])
        codes = np.where(places < 0, np.nan, places) if self.equals is None else places == 0
        return np.append(codes, np.nan)[cells.codes]


@dataclass(frozen=True, eq=False)
class Predictor:
    """Its raw sums are the `intercept`, plus its `trees` or its (features, outputs) `weights`.

    `link` names the function that is applied to them. For a numeric target, scores are in the
    scale of `number`. `rows` is about how many rows the model was trained on.

    The last two fields hold what the model does not record, until the current table decides it.
    `may_omit_zeros` says that it may have been trained on a sparse matrix whose zeros were missing
    values. With `category_lists`, the features' categories are only the most likely assignment.
    """

    features: list[Feature]
    intercept: Array
    link: str
    trees: RawTrees | None = None
    weights: Array | None = None
    number: Number | None = None
    rows: int = 1000
    may_omit_zeros: bool = False
    category_lists: CategoryLists | None = None

    @cached_property
    def names(self) -> list[str]:
        """The columns that it reads."""
        return list(dict.fromkeys(each.column for each in self.features))

    @property
    def columns(self) -> Columns:
        known: dict[str, list[str]] = {}
        for each in (each for each in self.features if each.known is not None):
            known.setdefault(each.column, []).extend(each.known or [])
        return Columns(
            [name for name in self.names if name not in known],
            {name: sorted(values[:MAX_INDICATORS]) for name, values in known.items()},
            {},
            many={name: sorted(v) for name, v in known.items() if len(v) > MAX_INDICATORS},
        )

    def scores(self, table: Table) -> Array:
        """Shape (rows, outputs): log odds of the classes, or a standardised number."""
        return self.linked(np.concatenate([self.raw(X) for X in self.blocks(table)]))

    def blocks(self, table: Table) -> Iterator[Array]:
        """The features' values as (rows, features), a few thousand rows at a time."""
        numeric, text, names, times, plus = self._layout
        if (places := find(names, table.numeric)).min(initial=0) < 0:
            raise ValueError(f"The model takes {listing(np.array(names)[places < 0])} as numbers.")
        for rows in blocks(len(table), max(len(self.features), 2**22 // _BLOCK_ROWS)) or [slice(0)]:
            part = table.take(rows)
            X, numbers = np.empty((len(part), len(self.features)), order="F"), part.numbers
            numbers = (
                numbers[:, places].toarray() if sparse.issparse(numbers) else numbers[:, places]
            )
            X[:, numeric] = (numbers - plus) / times
            for j in text:
                X[:, j] = self.features[j].coded(part)
            if not self.trees and (infinite := np.isinf(X).any(axis=0)).any():
                columns = [self.features[j].column for j in np.flatnonzero(infinite)]
                raise ValueError(f"Found infinity in column {listing(columns)} of a linear model.")
            yield self.clean(X)

    def clean(self, X: Array) -> Array:
        """Feature values with NaN for each `missing` number, and the largest float for infinity."""
        X = np.clip(X, -_MAX_FLOAT, _MAX_FLOAT)
        if not np.isnan(self._missing_numbers).all():
            with np.errstate(over="ignore"):  # XGBoost compares them in float32.
                X[X.astype(np.float32) == self._missing_numbers] = np.nan
        return X

    def raw(self, X: Array) -> Array:
        if self.trees:
            return self.intercept + self.trees.sums(X, len(self.intercept))
        return self.intercept + np.where(np.isnan(X), self._means, X) @ self.weights

    def linked(self, raw: Array) -> Array:
        if self.number:
            return self.number.unlink(self.number.encode(NUMBER_LINKS[self.link](raw[:, 0])))
        return CLASS_LINKS[self.link](raw)

    def used(self) -> Predictor:
        """Without the features that change no prediction."""
        if self.trees:
            return self._with(np.unique(self.trees.features[self.trees.features >= 0]))
        assert self.weights is not None
        return self._with(np.flatnonzero(self.weights.any(axis=1)))

    def only(self, columns: Collection[str]) -> Predictor:
        """Averaged over every other column."""
        wanted = set(columns)
        kept = np.array([each.column in wanted for each in self.features], bool)
        unknown = [f.name for f in self.features if f.column not in wanted and f.mean is None]
        if unknown and not self.trees:
            raise ValueError(
                f"The current table has no values for {listing(unknown)}, and the former model "
                "has no mean to use in their place. Give the former table's means with `means=`, "
                "or `rename=` if a column has a new name."
            )
        return self._with(np.flatnonzero(kept))

    def scaled(self, factor: float) -> Predictor:
        """With its raw sums multiplied."""
        return replace(
            self,
            intercept=self.intercept * factor,
            trees=self.trees and replace(self.trees, values=self.trees.values * factor),
            weights=None if self.weights is None else self.weights * factor,
        )

    def renamed(self, names: Mapping[str, str]) -> Predictor:
        features = [replace(f, column=names.get(f.column, f.column)) for f in self.features]
        if lists := self.category_lists:
            lists = replace(lists, columns=[names.get(name, name) for name in lists.columns])
        return replace(self, features=features, category_lists=lists)

    def set_categories(self, categories: Mapping[str, Sequence[str | None] | None]) -> Predictor:
        """With these categories for the columns named. None makes a column numeric."""
        features = [
            replace(f, categories=categories[f.column]) if f.column in categories else f
            for f in self.features
        ]
        return replace(self, features=features)

    def drop_unused_categories(self) -> Predictor:
        """Without the names of the categories that every split treats as a missing value."""
        if not self.trees:
            return self
        categories = {}
        for j, feature in enumerate(self.features):
            if names := feature.categories:
                is_used = self.trees.find_used_codes(j, len(names))
                # An unknown name would be read as a known one that differs only in letter case.
                used = {spelling(names[code]) for code in np.flatnonzero(is_used).tolist()}
                categories[feature.column] = [x if spelling(x) in used else None for x in names]
        return self.set_categories(categories)

    def in_units(self, name: str, times: float, plus: float) -> Predictor:
        """As if the numeric column `name` had held its values `times` this, `plus` that."""
        features = [
            replace(f, times=float(f.times * times), plus=float(f.plus * times + plus))
            if f.column == name
            else f
            for f in self.features
        ]
        return replace(self, features=features)

    def to_record(self) -> Record:
        return {
            "features": list(map(asdict, self.features)),
            "intercept": self.intercept,
            "link": self.link,
            "trees": self.trees and self.trees.to_record(),
            "weights": self.weights,
            "number": self.number and asdict(self.number),
            "rows": self.rows,
            "may_omit_zeros": self.may_omit_zeros,
            "category_lists": self.category_lists and asdict(self.category_lists),
        }

    @classmethod
    def from_record(cls, record: Record) -> Predictor:
        return cls(
            [Feature(**each) for each in record["features"]],
            record["intercept"],
            record["link"],
            record["trees"] and RawTrees(**record["trees"]),
            record["weights"],
            record["number"] and Number(**record["number"]),
            record["rows"],
            record["may_omit_zeros"],
            record["category_lists"] and CategoryLists(**record["category_lists"]),
        )

    def _with(self, kept: Array) -> Predictor:
        features = [self.features[j] for j in kept]
        if self.trees and len(kept):
            return replace(self, features=features, trees=self.trees.only(kept))
        if self.trees:
            mean = self.intercept + self.trees.mean(len(self.intercept))
            return replace(
                self, features=[], intercept=mean, trees=None, weights=np.empty((0, len(mean)))
            )
        assert self.weights is not None
        lost = np.delete(self._means, kept) @ np.delete(self.weights, kept, axis=0)
        return replace(
            self, features=features, intercept=self.intercept + lost, weights=self.weights[kept]
        )

    @cached_property
    def _means(self) -> Array:
        return np.array([each.mean or 0.0 for each in self.features])

    @cached_property
    def _missing_numbers(self) -> Array:
        return np.array([feature.missing for feature in self.features], np.float32)

    @cached_property
    def _layout(self) -> tuple[Array, Array, list[str], Array, Array]:
        """The places of the numeric features and the others, then the numeric columns and units."""
        is_number = np.array([each.known is None for each in self.features], bool)
        numeric = [each for each in self.features if each.known is None]
        return (
            np.flatnonzero(is_number),
            np.flatnonzero(~is_number),
            [each.column for each in numeric],
            np.array([each.times for each in numeric]),
            np.array([each.plus for each in numeric]),
        )
