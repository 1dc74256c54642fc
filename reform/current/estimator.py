"""What the estimators share: scikit-learn's interface, and input checked once at the door."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from reform.adapted.inspection import InspectionMixin
from reform.adapted.model import AdaptedModel
from reform.adapted.plotting import plot_borrowed
from reform.current.labels import Labels
from reform.current.problem import Problem
from reform.current.task import CurrentTask, Formers, as_formers, current_reading, former_classes
from reform.current.training import Training
from reform.current.unlabeled import check_one_scale, is_wrapped, was_transformed
from reform.linalg.matrix import Array
from reform.parameters import COMMON, Rule, check_parameters
from reform.tables.inputs import as_table, stacked
from reform.tables.labels import check_index_order
from reform.tables.table import Table
from reform.tables.target import Classes
from reform.threads import threads

# Their `columns` are the values, and not the names.
_ARROW = pa.Table, pa.RecordBatch
# The parameters that shape the task, and so must agree with those of a task that is handed in.
_OF_THE_TASK = ("rename", "recode", "roles", "embeddings", "cost")


class ReuseEstimator(InspectionMixin, BaseEstimator):
    """An estimator of the current task that starts from former models, or from none."""

    # Under metadata routing, a pipeline or a search hands these rows on without being asked.
    __metadata_request__fit = {"X_unlabeled": True}
    # What the parameters that are not `COMMON` may be.
    _rules: ClassVar[dict[str, Rule]] = {}
    _is_clone = False

    former: Formers
    embeddings: Any = None
    cost: Any = None
    n_jobs: int | None = None
    rename: Mapping[Any, Any] | None = None
    recode: Mapping[Any, Mapping[Any, Any]] | None = None
    roles: Mapping[Any, str] | None = None

    def fit(
        self,
        X: Any,
        y: Any = None,
        X_unlabeled: Any = None,
        *,
        feature_names: Sequence[Any] | None = None,
    ) -> Self:
        """Adapt the former model to the current table.

        Parameters
        ----------
        X : data frame, array or sparse matrix
            The current rows. Their columns are matched to the former ones by name.
        y : array-like, optional
            A label for each row of X. A row with None, NaN or "" is unlabelled.
        X_unlabeled : data frame, array, sparse matrix or Unlabeled, optional
            More rows with the same columns, and no labels.
        feature_names : list of str, optional
            The names of the columns of X, if it is an array or a sparse matrix.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import FormerModel, ReformA
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
        >>> X_new, y_new = X.iloc[1::2, 1:], y[1::2]
        >>> ReformA(former).fit(X_new[::5], y_new[::5], X_unlabeled=X_new[1::4]).n_features_in_
        3
        """
        self.fit_problem(X, y, X_unlabeled, feature_names)
        return self

    def fit_task(self, task: CurrentTask, rows: Any, y: Any, *, groups: Any = None) -> Self:
        """Fit on a `CurrentTask`, which keeps the work that needs no label for the next fit.

        A task without a former model takes the estimator's. Otherwise the estimator's `former`,
        `rename`, `recode`, `roles`, `embeddings` and `cost` must be the task's, or be left out.

        Parameters
        ----------
        task : CurrentTask
            All the current rows.
        rows : array-like of int
            The positions of the labelled rows in the task.
        y : array-like
            A label for each of `rows`.
        groups : array-like, optional
            A group for each of `rows`. Anchor holds out the rows of a group together.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import Anchor, CurrentTask, FormerModel
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
        >>> X_new, y_new = X.iloc[1::2, 1:], y[1::2]
        >>> task = CurrentTask(X_new, former)
        >>> Anchor().fit_task(task, [0, 30, 60], y_new.iloc[[0, 30, 60]]).classes_
        array([0, 1, 2])
        """
        self._check_parameters()
        if not isinstance(task, CurrentTask):
            raise TypeError(f"Expected a CurrentTask, got {type(task).__name__}.")
        if (own := as_formers(self.former)) and task.given_formers != own:
            if task.formers:
                raise ValueError("The task has another former model than the estimator.")
            task = task.remade(own, self._task_parameters())
        task.check_agrees(self._task_parameters())
        self.solve(problem := Problem.of_task(task, rows, y, groups))
        self._remember(Training(problem, task.given_table, problem.rows))
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file that `AdaptedModel.load` and `reform predict` read.

        Parameters
        ----------
        path : str or path-like
            The file to write. An existing file is replaced only once the new one is complete.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import AdaptedModel, Anchor, FormerModel
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
        >>> X_new, y_new = X.iloc[1::2, 1:], y[1::2]
        >>> model = Anchor(former).fit(X_new, y_new.where(X_new.index % 5 == 0))
        >>> model.save("new.reform")
        >>> AdaptedModel.load("new.reform").predict(X_new[:2])
        array([0, 0])
        """
        check_is_fitted(self)
        self.model_.save(path)

    def fit_problem(
        self,
        X: Any,
        y: Any = None,
        X_unlabeled: Any = None,
        feature_names: Sequence[Any] | None = None,
        sample_weight: Any = None,
        groups: Any = None,
    ) -> Training:
        """Do all that `fit` does, and return the rows and the labels that it learnt from.

        :meta private:
        """
        self._check_parameters(feature_names=feature_names)
        check_index_order(X, y=y, sample_weight=sample_weight, groups=groups)
        table, count = self._read(X, X_unlabeled, feature_names)
        known = former_classes(as_formers(self.former))
        problem = Problem.of_table(
            table, count, y, sample_weight, known, self._task, self._is_clone, groups
        )
        self.solve(problem)
        self._remember(training := Training(problem, table, problem.labelled))
        own_names = X.column_names if isinstance(X, _ARROW) else getattr(X, "columns", None)
        if own_names is not None and feature_names is None:
            self.feature_names_in_ = np.array(list(map(str, own_names)), dtype=object)
        return training

    def _adapted_model(self) -> AdaptedModel:
        check_is_fitted(self)
        if not isinstance(self.model_, AdaptedModel):
            raise ValueError(f"{type(self).__name__} cannot explain or check rows. Use Anchor.")
        return self.model_

    def _check_parameters(self, **more: Any) -> None:
        values = self.get_params(deep=False) | more
        check_parameters(type(self).__name__, COMMON | self._rules, values)

    def _read(
        self, X: Any, X_unlabeled: Any, feature_names: Sequence[Any] | None
    ) -> tuple[Table, int]:
        """X and the unlabelled rows as one table, and how many of its rows are X's."""
        reading = current_reading(as_formers(self.former), self.rename, self.recode, self.roles)
        if (extra := X_unlabeled[0] if is_wrapped(X_unlabeled) else X_unlabeled) is None:
            return (table := as_table(X, feature_names, reading)), len(table)
        X, feature_names, count = stacked(X, extra, feature_names, type(self).__name__)
        if X.shape[0] == 2 * count and not is_wrapped(X_unlabeled):
            warnings.warn(
                "X_unlabeled is as long as X, so cross-validation would slice it along with "
                "X. Pass reform.Unlabeled(rows) to keep it whole.",
                stacklevel=4,
            )
        X = X.to_numpy() if feature_names is None and hasattr(X, "iloc") else X
        table = as_table(X, feature_names, reading)
        if not was_transformed(X_unlabeled):
            check_one_scale(table, count)
        return table, count

    def _task_parameters(self) -> dict[str, Any]:
        return {name: value for name in _OF_THE_TASK if (value := getattr(self, name)) is not None}

    def _task(self, table: Table) -> CurrentTask:
        return CurrentTask(table, self.former, **self._task_parameters())

    def solve(self, problem: Problem) -> Self:
        """Fit to a problem whose input has been checked.

        :meta private:
        """
        task = problem.task
        if not (len(problem.y) or task.formers):
            raise ValueError(
                f"Without a former model, {type(self).__name__} requires y to be passed, but the "
                "target y is None or empty."
            )
        with threads(self.n_jobs):
            self.model_ = self._adapt(task, self.labels_of(problem))
        self.left_out_ = dict(task.match.left_out)
        self.n_features_in_ = len(task.given_table.names)
        self.__dict__.pop("feature_names_in_", None)
        if task.table.named:
            self.feature_names_in_ = np.array(task.given_table.names, dtype=object)
        return self

    def labels_of(self, problem: Problem) -> Labels:
        """The problem's labels, encoded for this kind of target.

        :meta private:
        """
        labels = self._labels(problem.task, problem.rows, problem.y)
        labels = replace(labels, offered=problem.offered, groups=problem.groups)
        return labels if problem.weights is None else replace(labels, weights=problem.weights)

    def _remember(self, training: Training) -> None:
        """Keep the rows of the fit, if the estimator has a later use for them."""

    def _labels(self, task: CurrentTask, rows: Array, y: Array) -> Labels:
        raise NotImplementedError

    def _adapt(self, task: CurrentTask, labels: Labels) -> Any:
        raise NotImplementedError

    def __sklearn_clone__(self) -> Self:
        clone = super().__sklearn_clone__()
        if self.former is not None:
            # Only scikit-learn's tools, which all fit clones, replace the labels by codes. Their
            # scorers also require `classes_` to be sorted as the labels spell them.
            clone._is_clone = True
        return clone

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class ReuseClassifier(ClassifierMixin, ReuseEstimator):
    def predict_proba(self, X: Any, *, feature_names: Sequence[Any] | None = None) -> Array:
        """Predict the probability of each class.

        Parameters
        ----------
        X : data frame, array or sparse matrix
            Rows with the current table's columns. Other columns are ignored.
        feature_names : list of str, optional
            The names of the columns of X, if it is an array or a sparse matrix.

        Returns
        -------
        ndarray of shape (rows, classes)
            The columns are in the order of `classes_`.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import Anchor, FormerModel
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
        >>> X_new, y_new = X.iloc[1::2, 1:], y[1::2]
        >>> model = Anchor(former).fit(X_new, y_new.where(X_new.index % 5 == 0))
        >>> model.predict_proba(X_new).shape
        (75, 3)
        """
        check_is_fitted(self)
        with threads(self.n_jobs):
            return self.model_.predict_proba(X, feature_names)

    def predict(self, X: Any, *, feature_names: Sequence[Any] | None = None) -> Array:
        """Predict each row's most probable class.

        Parameters
        ----------
        X : data frame, array or sparse matrix
            Rows with the current table's columns. Other columns are ignored.
        feature_names : list of str, optional
            The names of the columns of X, if it is an array or a sparse matrix.

        Returns
        -------
        ndarray of shape (rows,)
            Values from `classes_`.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import Anchor, FormerModel
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
        >>> X_new, y_new = X.iloc[1::2, 1:], y[1::2]
        >>> model = Anchor(former).fit(X_new, y_new.where(X_new.index % 5 == 0))
        >>> model.predict(X_new[:2])
        array([0, 0])
        """
        best = self.predict_proba(X, feature_names=feature_names).argmax(axis=1)
        return self.classes_[best]

    vars(predict)["picks_likeliest"] = True

    def borrowed(self) -> pd.DataFrame:
        """List the lost columns whose weights each new column started from.

        Returns
        -------
        data frame
            Up to three rows for each new `column`, with a `former_column` and its `share`.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import FormerModel, ReformA
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
        >>> X_new, y_new = X.iloc[1::2, 1:], y[1::2]
        >>> model = ReformA(former).fit(X_new, y_new.where(X_new.index % 5 == 0))
        >>> model.borrowed()
                     column      former_column  share
        0  petal width (cm)  sepal length (cm)    1.0
        """
        check_is_fitted(self)
        return self.model_.borrowed()

    def plot_borrowed(self, ax: Any = None) -> Any:
        """Draw `borrowed` as a heat map.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default a new figure is made.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import FormerModel, ReformA
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
        >>> X_new, y_new = X.iloc[1::2, 1:], y[1::2]
        >>> model = ReformA(former).fit(X_new, y_new.where(X_new.index % 5 == 0))
        >>> axes = model.plot_borrowed()
        """
        return plot_borrowed(self.borrowed(), ax)

    def _labels(self, task: CurrentTask, rows: Array, y: Array) -> Labels:
        if task.former and task.former.number:
            raise ValueError(
                f"The former model predicts a number, and {type(self).__name__} classes. "
                "Use AnchorRegressor."
            )
        labels = Labels.of_classes(rows, y, task.formers, task.class_sort_keys)
        self.classes_ = Classes(labels.classes).array
        return labels


class ReuseRegressor(RegressorMixin, ReuseEstimator):
    def predict(self, X: Any, *, feature_names: Sequence[Any] | None = None) -> Array:
        """Predict each row's number.

        Parameters
        ----------
        X : data frame, array or sparse matrix
            Rows with the current table's columns. Other columns are ignored.
        feature_names : list of str, optional
            The names of the columns of X, if it is an array or a sparse matrix.

        Returns
        -------
        ndarray of shape (rows,)
            The predictions, in the units of the current labels.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from reform import AnchorRegressor, FormerModel
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[:100, :7], y[:100], kind="number")
        >>> X_new, y_new = X.iloc[100:160, 2:], y[100:160]
        >>> model = AnchorRegressor(former).fit(X_new, y_new.where(X_new.index % 5 == 0))
        >>> model.predict(X_new).shape
        (60,)
        """
        check_is_fitted(self)
        with threads(self.n_jobs):
            return self.model_.predict(X, feature_names)

    def predict_interval(
        self, X: Any, coverage: float = 0.9, *, feature_names: Sequence[Any] | None = None
    ) -> Array:
        """Predict bounds for each row's number.

        Parameters
        ----------
        X : data frame, array or sparse matrix
            Rows with the current table's columns. Other columns are ignored.
        coverage : float, default 0.9
            The share of true values that the bounds should hold, from 0.01 to 0.99.
        feature_names : list of str, optional
            The names of the columns of X, if it is an array or a sparse matrix.

        Returns
        -------
        ndarray of shape (rows, 2)
            The lower and the upper bound.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from reform import AnchorRegressor, FormerModel
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[:100, :7], y[:100], kind="number")
        >>> X_new, y_new = X.iloc[100:160, 2:], y[100:160]
        >>> model = AnchorRegressor(former).fit(X_new, y_new.where(X_new.index % 5 == 0))
        >>> lower, upper = model.predict_interval(X_new, coverage=0.8).T
        >>> bool(((lower < y_new) & (y_new < upper)).mean() > 0.6)
        True
        """
        check_is_fitted(self)
        return self.model_.predict_interval(X, coverage, feature_names)

    def _labels(self, task: CurrentTask, rows: Array, y: Array) -> Labels:
        if task.former and not task.former.number:
            raise ValueError(
                f"The former model predicts classes, and {type(self).__name__} a number. Use "
                "Anchor, or make the former model again with kind='number'."
            )
        return Labels.of_numbers(rows, y, task.formers)
