"""`explain` and `check`, for a loaded model and for the fitted estimators alike."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from reform.adapted.plotting import plot_contributions
from reform.tables.inputs import names_in, two_dimensional
from reform.tables.reading import respelt
from reform.tables.table import Table

if TYPE_CHECKING:
    from reform.adapted.model import AdaptedModel


class InspectionMixin:
    def explain(
        self, X: Any, *, for_class: Any = None, feature_names: Sequence[Any] | None = None
    ) -> pd.DataFrame:
        """Split each row's prediction into a contribution from each column.

        The contributions approximate Shapley values. A row of the result adds up to the predicted
        number, or to the log odds of the second of two classes. With more classes it adds up to
        the predicted class's score, which is its log probability minus the mean over the classes.

        Parameters
        ----------
        X : table
            The rows to explain, in any form that `predict` takes.
        for_class : class label, optional
            Explain this class's log odds or score in every row.
        feature_names : sequence, optional
            The names of an array's columns.

        Returns
        -------
        pandas.DataFrame
            A row for each of X. `base` is the value for an average row, and each column that the
            model uses follows under its own name. One that is itself named `base` is
            `base (column)`.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from reform import AnchorRegressor
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> model = AnchorRegressor().fit(X[["age", "bmi"]][:60], y[:60])
        >>> parts = model.explain(X[:3])
        >>> list(parts.columns)
        ['base', 'age', 'bmi']
        >>> bool(abs(parts.sum(axis=1) - model.predict(X[:3])).max() < 1e-9)
        True
        """
        model = self._adapted_model()
        base, parts = model.contributions(model.read(X, feature_names), for_class)
        parts.columns = pd.Index(respelt(list(parts), _spellings(X, feature_names)))
        free_name = "base"
        while free_name in parts.columns:
            free_name += " (column)"
        parts = pd.concat([base, parts.rename(columns={"base": free_name})], axis=1)
        return parts.set_axis(X.index) if isinstance(X, pd.DataFrame) else parts

    def plot_explanation(
        self,
        X: Any,
        *,
        for_class: Any = None,
        feature_names: Sequence[Any] | None = None,
        ax: Any = None,
    ) -> Any:
        """Draw `explain`: a waterfall for one row, or a dot for each row and column of a table.

        Parameters
        ----------
        X : table
            One row, or a table. Of a long table, 2,000 random rows are drawn.
        for_class : class label, optional
            As for `explain`.
        feature_names : sequence, optional
            The names of an array's columns.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, in a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from reform import AnchorRegressor
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> model = AnchorRegressor().fit(X[["age", "bmi"]][:60], y[:60])
        >>> model.plot_explanation(X[:1]).figure.savefig("row.svg")
        """
        model = self._adapted_model()
        table = model.read(X, feature_names)
        return plot_contributions(model, table, _spellings(X, feature_names), for_class, ax)

    def check(self, X: Any, *, feature_names: Sequence[Any] | None = None) -> pd.DataFrame:
        """Compare later rows with the table that the model was adapted to.

        A column is flagged only for a change that is both large and too clear to be chance.

        Parameters
        ----------
        X : table
            The later rows. They need no labels.
        feature_names : sequence, optional
            The names of an array's columns.

        Returns
        -------
        pandas.DataFrame
            A row for each `column` that the model reads. Its `status` is `ok`, `missing`,
            `empty`, `infinite`, `moved` or `new_categories`, and its `note` says what was seen.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from reform import AnchorRegressor
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
        >>> model = AnchorRegressor().fit(X[["age", "bmi"]][:60], y[:60])
        >>> later = X[60:].assign(age=12 * X["age"])
        >>> model.check(later)[["column", "status"]]
          column status
        0    age  moved
        1    bmi     ok
        """
        model = self._adapted_model()
        found = model.check_parts([model.read(X, feature_names, warn=False)])
        return found.assign(column=respelt(list(found["column"]), _spellings(X, feature_names)))

    def _adapted_model(self) -> AdaptedModel:
        raise NotImplementedError


def _spellings(X: Any, feature_names: Sequence[Any] | None) -> list[str]:
    """X's own names. A model spells them as its former model did, such as with underscores."""
    return [] if isinstance(X, Table) else names_in(two_dimensional(X), feature_names)
