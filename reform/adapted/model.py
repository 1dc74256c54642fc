"""The adapted model: all that prediction needs, whichever method fitted it."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from scipy import sparse

from reform.adapted.borrowing import Borrowing
from reform.adapted.drift import Comparison
from reform.adapted.inspection import InspectionMixin
from reform.adapted.records import from_records, to_records
from reform.adapted.shapley import Explainer
from reform.adapted.sources import Rows, Source, columns_read
from reform.errors import listing, unknown
from reform.linalg.matrix import Array, inverse
from reform.parameters import NUMBER
from reform.storage import model_file
from reform.tables.categories import categories_in
from reform.tables.distributions import Distribution, from_record, to_record
from reform.tables.inputs import read_for
from reform.tables.preparation import FEW_ROWS, Preparation
from reform.tables.reading import Reading
from reform.tables.recoding import Recoding, recoded
from reform.tables.spelling import spelling
from reform.tables.table import Table, check_size
from reform.tables.target import Classes, Number, Target
from reform.threads import side_by_side

# Where more unread columns than this must be added to a table, it is made sparse.
_MOST_DENSE_FILLERS = 1000
COVERAGES = np.arange(1, 100) / 100
_UNMATCHED = "No value in {} is a category that the model knows, so all count as missing."
_EMPTY = "Column {} is empty in every row, though the model uses it."


@dataclass(frozen=True)
class Widening:
    """How an interval's width grows with the prediction, around its usual `centre`."""

    centre: float = 0.0
    spread: float = 1.0
    slope: float = 0.0

    def __call__(self, predicted: Array) -> Array:
        return np.exp(self.slope * self.places(predicted))

    def places(self, predicted: Array) -> Array:
        return np.arcsinh(np.clip((predicted - self.centre) / self.spread, -3, 3))


@dataclass(frozen=True, eq=False, repr=False)
class AdaptedModel(InspectionMixin):
    """A fitted model, as a model file holds it. `load` makes one.

    It works wherever scikit-learn takes a fitted estimator, and cannot be fitted again.

    Attributes
    ----------
    method : str
        The name of the estimator that fitted it.
    target : Classes or Number
        What it predicts.
    names : list of str
        The columns of the table that it was fitted on.
    preparation : Preparation
        How those columns are encoded and scaled.
    source : Source
        What scores the rows, usually a weighted sum of several models.
    borrowing : Borrowing or None
        What `borrowed` shows.
    recodings : list of Recoding
        How recoded columns are translated into a former model's codes.
    margins : ndarray or None
        For a numeric target, the errors that 1% to 99% of predictions stay within.
    widening : Widening
        The factor on those margins, as a function of the prediction.
    distributions : mapping
        Each column's histogram or category counts, for `explain` and `check`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from reform import AdaptedModel, Anchor
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> Anchor().fit(X[::3], y[::3]).save("iris.reform")
    >>> model = AdaptedModel.load("iris.reform")
    >>> model
    AdaptedModel(method='Anchor', classes=[0, 1, 2], columns=4)
    """

    method: str
    target: Target
    names: list[str]
    preparation: Preparation
    source: Source
    borrowing: Borrowing | None = None
    recodings: list[Recoding] = field(default_factory=list)
    margins: Array | None = None
    widening: Widening = Widening()
    distributions: Mapping[str, Distribution] = field(default_factory=dict)

    def __repr__(self) -> str:
        few = len(self.classes) <= 5
        classes = f"classes={self.classes if few else len(self.classes)}, " * bool(self.classes)
        return f"AdaptedModel(method={self.method!r}, {classes}columns={len(self.reading.names)})"

    @property
    def classes(self) -> list[Any]:
        """The classes in the order of `predict_proba`. A model of a number has none."""
        return self.target.names

    @property
    def classes_(self) -> Array:
        """The classes as an array."""
        if isinstance(self.target, Number):
            raise AttributeError("A model of a number has no classes.")
        return self.target.array

    @property
    def n_features_in_(self) -> int:
        """How many columns the model was fitted on."""
        return len(self.names)

    @property
    def feature_names_in_(self) -> Array:
        """The names of those columns."""
        return np.array(self.names, dtype=object)

    def predict(self, X: Any, feature_names: Sequence[Any] | None = None) -> Array:
        """Predict each row's class or number.

        Parameters
        ----------
        X : table
            A data frame, an array, a sparse matrix, a list of dicts, or one dict that is a row.
            Columns are matched by name, and extra ones are passed over.
        feature_names : sequence, optional
            The names of an array's columns. By default, those that the model was fitted on.

        Returns
        -------
        ndarray of shape (rows,)
            The most probable classes, or the expected numbers.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import AdaptedModel, Anchor
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> Anchor().fit(X[::3], y[::3]).save("iris.reform")
        >>> model = AdaptedModel.load("iris.reform")
        >>> model.predict(X[:2])
        array([0, 0])
        """
        return self.target.decode(self.target.link(self._scores(self.read(X, feature_names))))

    def predict_proba(self, X: Any, feature_names: Sequence[Any] | None = None) -> Array:
        """Predict each row's class probabilities.

        Parameters
        ----------
        X : table
            A data frame, an array, a sparse matrix, a list of dicts, or one dict that is a row.
            Columns are matched by name, and extra ones are passed over.
        feature_names : sequence, optional
            The names of an array's columns. By default, those that the model was fitted on.

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of `classes_`.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import AdaptedModel, Anchor
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> Anchor().fit(X[::3], y[::3]).save("iris.reform")
        >>> model = AdaptedModel.load("iris.reform")
        >>> model.predict_proba(X[:2]).shape
        (2, 3)
        """
        if isinstance(self.target, Number):
            raise ValueError("This model predicts a number. Use predict or predict_interval.")
        return self.target.link(self._scores(self.read(X, feature_names)))

    def predict_interval(
        self, X: Any, coverage: float = 0.9, feature_names: Sequence[Any] | None = None
    ) -> Array:
        """Predict bounds for each row's number.

        Parameters
        ----------
        X : table
            A data frame, an array, a sparse matrix, a list of dicts, or one dict that is a row.
            Columns are matched by name, and extra ones are passed over.
        coverage : float, default=0.9
            The share of true values that the bounds should hold, from 0.01 to 0.99.
        feature_names : sequence, optional
            The names of an array's columns. By default, those that the model was fitted on.

        Returns
        -------
        ndarray of shape (rows, 2)
            The lower and the upper bounds.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from reform import AdaptedModel, AnchorRegressor
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> AnchorRegressor().fit(X[:60], y[:60]).save("diabetes.reform")
        >>> model = AdaptedModel.load("diabetes.reform")
        >>> model.predict_interval(X[:3], coverage=0.8).shape
        (3, 2)
        """
        self.margin(coverage)  # A mistake is refused before the rows are read.
        return self.interval_around(self.predict(self.read(X, feature_names)), coverage)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Score the predictions as scikit-learn's estimators do.

        Parameters
        ----------
        X : table
            The rows to predict.
        y : array-like of shape (rows,)
            Their true labels.
        sample_weight : array-like of shape (rows,), optional
            Their weights.

        Returns
        -------
        float
            The accuracy, or R² for a number.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import AdaptedModel, Anchor
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> Anchor().fit(X[::3], y[::3]).save("iris.reform")
        >>> model = AdaptedModel.load("iris.reform")
        >>> model.score(X, y) > 0.8
        True
        """
        from sklearn.metrics import accuracy_score, r2_score

        metric = accuracy_score if self.classes else r2_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    def borrowed(self) -> pd.DataFrame:
        """List the lost columns from which each new column took its prior.

        Returns
        -------
        pandas.DataFrame
            `column`, `former_column` and `share`, with up to three rows for a new column.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import AdaptedModel, Anchor
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> Anchor().fit(X[::3], y[::3]).save("iris.reform")
        >>> model = AdaptedModel.load("iris.reform")
        >>> model.borrowed().empty  # There was no former model.
        True
        """
        nothing = Borrowing([], [], np.empty((0, 0), dtype=int), np.empty((0, 0)))
        return (self.borrowing or nothing).frame()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file, in the newest format.

        Parameters
        ----------
        path : str or path
            The file. One that exists is replaced only once the new one is complete.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import AdaptedModel, Anchor
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> Anchor().fit(X[::3], y[::3]).save("iris.reform")
        >>> model = AdaptedModel.load("iris.reform")
        >>> model.save("copy.reform")
        """
        bins, sources = to_records(self.source)
        record = {
            "method": self.method,
            "classes": self.classes,
            "number": asdict(self.target) if isinstance(self.target, Number) else None,
            "margins": self.margins,
            "widening": asdict(self.widening),
            "names": self.names,
            "recodings": list(map(asdict, self.recodings)),
            "preparation": self.preparation.to_record(),
            "bins": bins,
            "sources": sources,
            "borrowing": self.borrowing and self.borrowing.to_record(),
            "distributions": to_record(self.distributions) if self.distributions else None,
        }
        model_file.save(record, "adapted", path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> AdaptedModel:
        """Read a model file of any format version. Nothing in it is executed.

        Parameters
        ----------
        path : str or path
            A file that an estimator's `save` or `reform adapt` wrote.

        Returns
        -------
        AdaptedModel
            The model.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import AdaptedModel, Anchor
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> Anchor().fit(X[::3], y[::3]).save("iris.reform")
        >>> model = AdaptedModel.load("iris.reform")
        >>> model.classes
        [0, 1, 2]
        """
        record = model_file.load("adapted", path)
        return cls(
            record["method"],
            Number(**record["number"]) if record["number"] else Classes(record["classes"]),
            record["names"],
            Preparation.from_record(record["preparation"]),
            from_records(record["bins"], record["sources"]),
            record["borrowing"] and Borrowing.from_record(record["borrowing"]),
            [Recoding(**each) for each in record["recodings"]],
            record["margins"],
            Widening(**record["widening"]),
            from_record(record["distributions"]) if record["distributions"] else {},
        )

    def fit(self, X: Any = None, y: Any = None, **ignored: Any) -> NoReturn:
        """scikit-learn knows an estimator by this method.

        :meta private:
        """
        raise TypeError(
            "An AdaptedModel cannot be fitted again. Wrap it in sklearn.frozen.FrozenEstimator "
            "to use it as it is, or fit a new Anchor."
        )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """It has no parameters to tune.

        :meta private:
        """
        return {}

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        # Inheriting these would make `reform predict` wait for scikit-learn's import.
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier" if self.classes else "regressor",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags() if self.classes else None,
            regressor_tags=None if self.classes else RegressorTags(),
            input_tags=InputTags(sparse=True, allow_nan=True, string=True),
        )

    @cached_property
    def reading(self) -> Reading:
        """How the columns that the model needs are read. A recoded column is read as its codes.

        :meta private:
        """
        unread = {each.into for each in self.recodings} | self._idle
        codes = {each.column: list(each.values) for each in self.recodings}
        reading = self.preparation.reading
        names = [*(name for name in reading.names if name not in unread), *codes]
        return replace(
            reading,
            names=list(dict.fromkeys(names)),
            numeric=set(reading.numeric) - codes.keys(),
            categories={**reading.categories, **codes},
        )

    def read(self, X: Any, feature_names: Sequence[Any] | None = None, warn: bool = True) -> Table:
        """X as a table, with a warning of any `blind_spots`.

        :meta private:
        """
        table = read_for(self.method, self.names, X, feature_names, self.reading)
        # A gap in a single row, or a new category in a few, is nothing unusual.
        if warn and table is not X and len(table) > 1:
            empty, unmatched = self.blind_spots(table)
            for text in blind_spot_notes(empty, unmatched if len(table) >= FEW_ROWS else set()):
                warnings.warn(text, stacklevel=3)
        return table

    def blind_spots(self, table: Table) -> tuple[set[str], set[str]]:
        """The columns in use that hold no value, and those that hold no known value.

        :meta private:
        """
        recoded, known = {each.column for each in self.recodings}, self.reading.categories
        filled = {n: rows for n, rows in table.filled_rows().items() if n in self.reading.wanted}
        unmatched = {
            name
            for name in filled.keys() & table.text.keys() - recoded
            if set(table.text[name].categories.tolist()).isdisjoint(known.get(name, []))
        }
        empty = {name for name, rows in filled.items() if not rows}
        return empty, unmatched | empty

    def scores(self, X: Any, feature_names: Sequence[Any] | None = None) -> Array:
        """Shape (rows, outputs): what `target.link` takes. A row's class scores add up to 0.

        :meta private:
        """
        scores = self._scores(self.read(X, feature_names))
        return scores - scores.mean(axis=1, keepdims=True) if self.classes else scores

    def interval_around(self, predicted: Array, coverage: float) -> Array:
        """`predict_interval`, from what `predict` gave.

        :meta private:
        """
        margins = self.margin(coverage) * self.widening(predicted)
        assert isinstance(self.target, Number)
        return self.target.bounded(predicted[:, None] + np.outer(margins, [-1, 1]))

    def margin(self, coverage: float) -> float:
        """Half the width of a usual row's interval.

        :meta private:
        """
        if self.margins is None:
            raise ValueError("This model predicts classes, which have no intervals.")
        if not (NUMBER.holds(coverage) and COVERAGES[0] <= coverage <= COVERAGES[-1]):
            raise ValueError(f"The coverage must be from 0.01 to 0.99, got {coverage!r}.")
        return float(np.interp(coverage, COVERAGES, self.margins))

    def class_position(self, label: Any) -> int:
        """The command line gives every class as text, so one that is spelt alike will do.

        :meta private:
        """
        if not self.classes:
            raise ValueError("This model predicts a number, so it has no class to explain.")
        for spell in (str, spelling):
            if spell(label) in (spelt := list(map(spell, self.classes))):
                return spelt.index(spell(label))
        raise unknown("class", label, map(str, self.classes))

    def contributions(self, table: Table, for_class: Any) -> tuple[pd.Series, pd.DataFrame]:
        """What `explain` joins: the base values, and the columns' contributions.

        :meta private:
        """
        asked = None if for_class is None else self.class_position(for_class)
        explainer, count = self._explainer, len(self.target)
        check_size(len(table), len(explainer.names))
        scores = self._scores(table)
        if isinstance(self.target, Number):
            mixing, outputs = np.full((1, 1), self.target.spread / 2), np.zeros(len(table), int)
            offset, totals = self.target.centre, self.target.decode(self.target.link(scores))
        else:
            # Centred scores. Those of two classes are half their log odds.
            mixing = (np.eye(count) - 1 / count) * (2 if count == 2 else 1)
            asked = 1 if asked is None and count == 2 else asked
            outputs = scores.argmax(axis=1) if asked is None else np.full(len(table), asked)
            offset, totals = 0, np.einsum("ij,ij->i", scores, mixing[outputs])
        table = recoded(self._filled_up(table, self._idle), self.recodings)
        base, parts = explainer.explain(table, mixing, outputs)
        # Rounding leaves a little, and so does a number that is held at 0.
        left, sizes = totals - offset - base - parts.sum(axis=1), np.abs(parts).sum(axis=1)
        parts += np.abs(parts) * (left * inverse(sizes))[:, None]
        base = base + offset + left * (sizes == 0)
        frame = pd.DataFrame(parts, columns=[self._given_name(name) for name in explainer.names])
        if frame.columns.has_duplicates:
            frame = frame.T.groupby(level=0).sum().T
        frame = frame[[name for name in self.names if name in frame.columns]]
        return pd.Series(base, name="base"), frame

    def check_parts(self, parts: Iterable[Table]) -> pd.DataFrame:
        """`check`, for a table that is read a part at a time.

        :meta private:
        """
        names = [name for name in self.preparation.columns.names if name not in self._idle]
        spellings = {
            each.into: {was: now for now, was in each.values.items()} for each in self.recodings
        }

        def in_former_codes(table: Table) -> Table:
            if not len(table):
                raise ValueError("There is no row to check.")
            return recoded(table, [each for each in self.recodings if each.column in table.names])

        comparison = Comparison(names, self.preparation, self.distributions, spellings)
        findings: dict[str, tuple[str, str]] = {}
        for name, finding in sorted(comparison.findings(map(in_former_codes, parts)).items()):
            if findings.get(given := self._given_name(name), ("ok",))[0] == "ok":
                findings[given] = finding
        rows = [
            (name, *findings.get(name, ("missing", "The table has no such column.")))
            for name in self.names
            if name in self.reading.wanted
        ]
        return pd.DataFrame(rows, columns=["column", "status", "note"])

    def _adapted_model(self) -> Self:
        return self

    def _given_name(self, name: str) -> str:
        """The user's column that a recoded one was made from."""
        return next((each.column for each in self.recodings if each.into == name), name)

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(
            self.source, len(self.target), self.preparation, self.distributions, self._scores_of
        )

    @cached_property
    def _idle(self) -> set[str]:
        """The columns that taught nothing: they never varied, and no former trees read them."""
        used = columns_read(self.source, self.preparation) | {each.into for each in self.recodings}
        return set(self.preparation.columns.names).difference(used, self.preparation.varied_sources)

    def _filled_up(self, table: Table, unread: Iterable[str]) -> Table:
        """With any of these columns that it lacks. No source reads their values."""
        if not (names := set(unread).difference(table.names)):
            return table
        absent = self.preparation.columns.only(names)
        shape = len(table), len(absent.numeric)
        if sparse.issparse(table.numbers) or (
            shape[1] > _MOST_DENSE_FILLERS and not self.recodings
        ):
            parts = [sparse.csr_array(table.numbers), sparse.csr_array(shape)]
            numbers = sparse.hstack(parts, format="csr")
        else:
            numbers = np.hstack([table.numbers, np.full(shape, np.nan)])
        empty = categories_in(np.full(len(table), None))
        return replace(
            table,
            names=table.names + absent.names,
            numeric=table.numeric + absent.numeric,
            numbers=numbers,
            text=table.text | dict.fromkeys(absent.categories, empty),
        )

    def _scores(self, table: Table) -> Array:
        table = recoded(self._filled_up(table, self._idle), self.recodings)
        if absent := set(self.preparation.columns.names).difference(table.names):
            names = [name for name in self.preparation.columns.names if name in absent]
            raise ValueError(f"These rows lack columns that the model uses: {listing(names)}.")
        return self._in_blocks(self.source, table)

    def _scores_of(self, source: Source, table: Table) -> Array:
        """For a part of the model, on recoded rows that have only the columns that it reads."""
        return self._in_blocks(source, self._filled_up(table, self.preparation.columns.names))

    def _in_blocks(self, source: Source, table: Table) -> Array:
        def scores(table: Table) -> Array:
            return source.scores(Rows(table, self.preparation, self.target))

        # Every source's scores are kept until the last is done, so long tables go in blocks.
        width = self.preparation.means.shape[1]
        if sparse.issparse(table.numbers) and not self.preparation.columns.categories:
            width = table.numbers.nnz // max(len(table), 1)
        size = 512 * min(max(2**12 // max(width, 8 * len(self.target)), 1), 16)
        if len(table) <= size:
            return scores(table)
        parts = [slice(start, start + size) for start in range(0, len(table), size)]
        return np.concatenate(side_by_side(lambda rows: scores(table.take(rows)), parts))


def blind_spot_notes(empty: set[str], unmatched: set[str]) -> list[str]:
    """What to tell the user of `AdaptedModel.blind_spots`."""
    pairs = (_EMPTY, empty), (_UNMATCHED, unmatched - empty)
    return [text.format(listing(sorted(names))) for text, names in pairs if names]
