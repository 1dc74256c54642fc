"""The former model: all that is kept of the old table."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from reform.errors import NotApplicableError, unknown
from reform.former.adapters.coefficients import import_coefficients
from reform.former.adapters.registry import import_file, import_model
from reform.former.estimates import for_current_rows
from reform.former.estimators import query_model
from reform.former.groups import ClassModel, averages
from reform.former.predictor import Predictor
from reform.former.profiles import Profiles
from reform.former.scrubbing import drawn_rows
from reform.former.summary import MAX_TREE_COLUMNS, Deferred, Summary
from reform.former.support import Supported, from_labels, from_opinions
from reform.learners.effects import Effects
from reform.learners.ensemble import Ensemble
from reform.linalg.matrix import Array, Matrix, correlations
from reform.paper.least_squares import cross_validated_ridge
from reform.parameters import COMMON, NUMBER, Rule, check_parameters
from reform.storage import model_file
from reform.tables.columns import Columns
from reform.tables.inputs import as_table
from reform.tables.labels import check_index_order
from reform.tables.preparation import Preparation
from reform.tables.reading import Reading, respelt
from reform.tables.spelling import counterparts
from reform.tables.table import Table, find
from reform.tables.target import Classes, Number, Target

# Moments grow with the square of the columns that have them.
MAX_MOMENT_COLUMNS = 3000
_UNUSED = "not used by the model"
_NEEDS_ROWS = (
    "needs statistics of the former rows, and this former model was made from a model alone. Use "
    "Anchor on the shared columns, or give rows: FormerModel.from_estimator(model, X_old)."
)
_NUMBERS_BY_NAME = Rule(
    "a dict from names to finite numbers",
    lambda x: hasattr(x, "items") and all(NUMBER.holds(value) for _, value in x.items()),
)
_RULES = COMMON | {
    "coefficients": _NUMBERS_BY_NAME,
    "means": _NUMBERS_BY_NAME.or_none,
    "intercept": NUMBER,
}


@dataclass(frozen=True, eq=False, repr=False)
class FormerModel:
    """What is kept of the former task, for an estimator such as `Anchor` to reuse.

    Make one with `from_data`, `from_estimator` or `from_coefficients`, or open one with `load`.
    One that was made with rows holds a linear model, trees, and statistics of small groups of
    rows. One that was made from a model alone holds only that model, as its `predictor`.

    Attributes
    ----------
    classes : list
        The target's classes. Empty for a numeric target.
    counts : ndarray
        The rows in each class, or in each quantile band of a numeric target.
    preparation : Preparation
        The columns, with their means and standard deviations.
    weights : ndarray of shape (encoded columns, classes)
        The paper's `Ŵ`, for rows in the standard preparation.
    intercept : ndarray of shape (classes,)
        The paper's `b`.
    penalty : float
        The ridge penalty that cross-validation chose for the weights.
    shareable : ndarray
        The positions of the encoded columns that can be shared with a current table.
    transportable : ndarray
        The positions of the encoded columns whose weights can be transported.
    correlation : ndarray of shape (transportable, shareable)
        The correlations between those columns.
    summary : callable
        Returns the trees and the group statistics that Anchor uses.
    number : Number or None
        The mean and standard deviation of a numeric target.
    presence : ndarray or None
        Each column's share of rows that had a value. Files before format 4 lack it.
    left_out : list of str
        What was dropped as too rare. It is never saved or pickled, since a rare class or
        category may identify a row.
    predictor : Predictor or None
        The user's own trees or coefficients, if there were no rows. The statistics above are
        then empty or zero.

    Examples
    --------
    >>> from reform import FormerModel
    >>> FormerModel.from_coefficients({"age": 0.03}, intercept=-2, classes=["no", "yes"]).classes
    ['no', 'yes']
    """

    classes: list[Any]
    counts: Array
    preparation: Preparation
    weights: Array
    intercept: Array
    penalty: float
    shareable: Array
    transportable: Array
    correlation: Array
    summary: Callable[[], Summary]
    number: Number | None
    presence: Array | None = None
    left_out: list[str] = field(default_factory=list)
    predictor: Predictor | None = None

    @classmethod
    def from_data(
        cls,
        X: Any,
        y: Any,
        *,
        feature_names: Sequence[Any] | None = None,
        shared: Sequence[Any] | None = None,
        kind: str | None = None,
        roles: Mapping[Any, str] | None = None,
    ) -> FormerModel:
        """Train on the former table.

        Parameters
        ----------
        X : data frame, array or sparse matrix
            The former rows.
        y : array-like
            Their labels. Rows without a label are skipped.
        feature_names : list, optional
            The column names, if X has none.
        shared : list, optional
            The columns that the current table still has. The trees then use only these.
        kind : {"classes", "number"}, optional
            The kind of target, where y could be either.
        roles : dict, optional
            Maps a column to `"number"`, `"category"` or `"ignore"`.

        Returns
        -------
        FormerModel

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import FormerModel
        >>> FormerModel.from_data(*load_iris(return_X_y=True, as_frame=True))
        FormerModel(4 columns, 3 classes)
        """
        given = {"feature_names": feature_names, "shared": shared, "kind": kind, "roles": roles}
        check_parameters("from_data", COMMON, given)
        check_index_order(X, y=y)
        table = as_table(X, feature_names, Reading().with_roles(roles))
        return cls._fit(from_labels(table, y, kind), shared)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any = None,
        *,
        feature_names: Sequence[Any] | None = None,
        shared: Sequence[Any] | None = None,
        y: Any = None,
        roles: Mapping[Any, str] | None = None,
        kind: str | None = None,
        classes: Sequence[Any] | Mapping[Any, Any] | None = None,
        means: Mapping[Any, float] | None = None,
    ) -> FormerModel:
        """Reuse a fitted model, with or without rows of the former table.

        With rows, any model, pipeline or adapted model serves: the former model is trained on its
        predictions for them. Without rows, the model's own trees or coefficients are kept. That
        works for LightGBM, XGBoost, and scikit-learn's trees, forests, boosters and linear models.
        The copy is compared with a fitted model's own predictions, and a mismatch is an error.

        Parameters
        ----------
        estimator : fitted model, or path
            Without X, this may be the path of a LightGBM text file or an XGBoost JSON file.
        X : data frame, array or sparse matrix, optional
            Former rows. The model gets the columns that it names, or all of them by position.
        feature_names : list, optional
            The column names, if neither X nor the model has any.
        shared : list, optional
            The columns that the current table still has. Needs X.
        y : array-like, optional
            Labels of X, which correct the model's predictions.
        roles : dict, optional
            Maps a column of X to `"number"`, `"category"` or `"ignore"`.
        kind : {"classes", "number"}, optional
            The kind of target, where the model does not record it.
        classes : list or dict, optional
            Names for the classes of a model that was trained on codes: a list in the order of
            the codes, or a dict from codes to names.
        means : dict, optional
            For a linear model without X: the former mean of each column that has been lost.

        Returns
        -------
        FormerModel

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> from reform import FormerModel
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> tree = DecisionTreeClassifier(max_depth=2).fit(X, y)
        >>> FormerModel.from_estimator(tree, classes=["setosa", "versicolor", "virginica"]).classes
        ['setosa', 'versicolor', 'virginica']
        >>> FormerModel.from_estimator(tree, X)
        FormerModel(4 columns, 3 classes)
        """
        given = {"feature_names": feature_names, "shared": shared, "kind": kind, "roles": roles}
        check_parameters("from_estimator", _RULES, given | {"classes": classes, "means": means})
        if X is None:
            if y is not None or shared is not None or roles:
                raise ValueError(
                    "`y`, `shared` and `roles` describe rows. Give X too, or omit them."
                )
            is_path = isinstance(estimator, str | os.PathLike)
            imported = import_file(Path(estimator)) if is_path else import_model(estimator)
            return cls._alone(*imported.apply_arguments(feature_names, kind, classes, means))
        if means is not None:
            raise ValueError("`means` is for a model without rows. Give X or `means`, not both.")
        check_index_order(X, y=y)
        result = query_model(estimator, X, y, feature_names, roles, kind, classes)
        if shared is not None:
            shared = [name for name in shared if str(name) not in result.unused_columns]
        old = from_opinions(result.table, result.classes, result.outputs, result.y)
        return cls._fit(old, shared)

    @classmethod
    def from_coefficients(
        cls,
        coefficients: Mapping[Any, float],
        *,
        intercept: float = 0.0,
        classes: Sequence[Any] | None = None,
        means: Mapping[Any, float] | None = None,
    ) -> FormerModel:
        """Reuse a published logistic or linear regression.

        Parameters
        ----------
        coefficients : dict or Series
            A coefficient for each term. A term is a numeric column, or `column=value` for one
            category of a column. Categories without a term count as the reference level.
        intercept : float, default 0
            The score of a row whose terms are all 0.
        classes : list of two, optional
            The score is the log odds of the second class. Without classes, it is a number.
        means : dict or Series, optional
            Each term's mean in the former table, which for a category is its share of the rows.
            It is needed for every term whose column the current table lacks.

        Returns
        -------
        FormerModel

        Examples
        --------
        >>> from reform import FormerModel
        >>> FormerModel.from_coefficients(
        ...     {"age": 0.03, "stage=III": 0.8},
        ...     intercept=-4.1,
        ...     classes=["no", "yes"],
        ...     means={"stage=III": 0.2},
        ... )
        FormerModel(2 columns, 2 classes, no rows)
        """
        given = {"coefficients": coefficients, "intercept": intercept, "means": means}
        check_parameters("from_coefficients", _RULES, given | {"classes": classes})
        term_means = {} if means is None else dict(means)
        imported = import_coefficients(dict(coefficients), intercept, term_means)
        return cls._alone(*imported.apply_arguments(None, None, classes, None))

    @classmethod
    def _alone(cls, predictor: Predictor, classes: list[Any], unused: list[str]) -> FormerModel:
        columns = replace(predictor.columns, ignored=dict.fromkeys(unused, _UNUSED))
        width, outputs, none = len(columns.encoded), len(classes) or 1, np.empty(0, np.intp)
        return cls(
            classes,
            np.full(outputs, predictor.rows / outputs),
            Preparation("squashed", columns, np.zeros((2, width)), np.zeros((2, width))),
            np.zeros((width, outputs)),
            np.zeros(outputs),
            1.0,
            none,
            none,
            np.empty((0, 0), np.float32),
            _no_summary,
            predictor.number,
            predictor=predictor,
        )

    def _with_predictor(self, predictor: Predictor, names: Mapping[str, str]) -> FormerModel:
        unused = [names.get(name, name) for name in self.preparation.columns.ignored]
        return self._alone(predictor, self.classes, unused)

    @classmethod
    def _fit(cls, old: Supported, shared: Sequence[Any] | None) -> FormerModel:
        # Columns are sorted by name, so that their order in the table changes no result.
        table, columns, codes = old.table, old.columns.sorted(), old.strata
        preparation = Preparation.fit(table, "squashed", columns=columns)
        prepared = preparation.restyled("standard").transform(table)
        weights, intercept, penalty = cross_validated_ridge(
            prepared, 2 * old.targets.astype(float) - bool(old.target.names)
        )
        telling = _by_merit(prepared, codes)
        transportable = np.sort(telling[:MAX_MOMENT_COLUMNS])
        shareable = transportable if shared is None else _positions(shared, table, columns)
        transportable = np.union1d(transportable, shareable)
        left_out = list(old.left_out)
        if len(transportable) < len(weights):
            left_out.append(
                f"moments of all but the {MAX_MOMENT_COLUMNS:,} most telling columns and those "
                "named as shared (every weight is kept)"
            )
        correlation = correlations(prepared, transportable, shareable).astype(np.float32)
        binned = telling if shared is None else telling[np.isin(telling, shareable)]
        binned = binned if len(binned) else telling
        for_trees = columns.leading(binned, MAX_TREE_COLUMNS)
        as_given = find(old.columns.encoded, columns.encoded)
        places = np.argsort(as_given)
        by_place = np.argsort(places[transportable])
        means, scales = preparation.means[:, as_given], preparation.scales[:, as_given]
        filled = table.filled_rows()
        return cls(
            old.target.names,
            np.bincount(codes),
            Preparation("squashed", old.columns, means, scales),
            weights[as_given],
            intercept,
            penalty,
            places[shareable],
            places[transportable][by_place],
            correlation[by_place],
            Deferred(partial(Summary.fit, old, preparation, shareable, for_trees)),
            old.target if isinstance(old.target, Number) else None,
            np.array([filled[name] / len(table) for name in old.columns.names]),
            left_out,
        )

    def require_rows(self, user: str) -> None:
        """Refuse a former model that was made without rows, on behalf of the `user` named.

        :meta private:
        """
        if self.predictor:
            raise NotApplicableError(f"{user} {_NEEDS_ROWS}")

    def with_indicator_columns(self, names: Collection[str]) -> FormerModel:
        """With each term `column=value` read from a column of that very name, if `names` has one.

        :meta private:
        """
        if not self.predictor:
            return self
        features = [
            replace(each, column=each.name, equals=None) if each.name in names else each
            for each in self.predictor.features
        ]
        return self._with_predictor(replace(self.predictor, features=features), {})

    @property
    def input_columns(self) -> Columns:
        """The columns to read. The type of one that may have had categories is left to inference.

        :meta private:
        """
        columns = self.preparation.columns
        if not (lists := self.predictor and self.predictor.category_lists):
            return columns
        candidates = dict.fromkeys(lists.columns, "")
        numeric = [name for name in columns.numeric if name not in candidates]
        return replace(columns, numeric=numeric, ignored=candidates | columns.ignored)

    @property
    def accepts_infinity(self) -> bool:
        """False for a user's own linear model, which has no finite score for an infinite value.

        :meta private:
        """
        return not self.predictor or bool(self.predictor.trees)

    def assign_category_lists(self, values: Mapping[str, Collection[Any]]) -> FormerModel:
        """With the predictor's `category_lists` given to columns, by their distinct `values`.

        :meta private:
        """
        assert self.predictor and (lists := self.predictor.category_lists)
        matches = lists.match_columns(values)
        categories = {name: matches.get(name) for name in lists.columns}
        for name in matches.keys() & values.keys():
            codes = counterparts(values[name], range(len(matches[name])))
            if codes and not counterparts(values[name], matches[name]):
                categories[name] = None  # The table holds the codes themselves.
        predictor = replace(self.predictor.set_categories(categories), category_lists=None)
        return self._with_predictor(predictor, {})

    def drop_unused_categories(self) -> FormerModel:
        """Without the categories of a user's own trees on which no prediction depends.

        :meta private:
        """
        if not self.predictor:
            return self
        return self._with_predictor(self.predictor.drop_unused_categories(), {})

    def for_current(self, table: Table, columns: Columns) -> FormerModel:
        """A model without rows, averaged over what the current table's `columns` lack.

        :meta private:
        """
        if not self.predictor:
            return self
        predictor, shares = for_current_rows(self.predictor, table, columns.names)
        own, now = self.preparation.columns, columns.known_categories
        # Beside a category that has a coefficient, the others are reference levels, not unknown.
        references = {
            each.column: now[each.column]
            for each in predictor.features
            if each.equals is not None and each.equals in table.text[each.column]
        }
        return replace(
            self,
            counts=np.maximum(predictor.rows * shares, 0.5),
            preparation=replace(self.preparation, columns=replace(own, many=own.many | references)),
            number=predictor.number,
            predictor=predictor,
        )

    @property
    def class_model(self) -> ClassModel:
        return self.summary().class_model

    @property
    def trees(self) -> Ensemble | None:
        return self.summary().trees

    @property
    def effects(self) -> list[Effects]:
        return self.summary().effects

    @property
    def profiles(self) -> Profiles:
        return self.summary().profiles or self.scrubbed.profiles

    @property
    def scrubbed(self) -> FormerModel:
        """Itself or, if it came from a version 1 file, a copy that holds no row's exact value."""
        return self if self.summary().profiles else self._redrawn

    @cached_property
    def _redrawn(self) -> FormerModel:
        table, codes = drawn_rows(self.class_model, self.preparation, self.shareable)
        columns, Z = self.preparation.columns, self.preparation.transform(table)
        telling = self.shareable[np.argsort(-self.class_model.separation, kind="stable")]
        targets = np.eye(len(self.classes), dtype=np.float32)[codes]
        model = ClassModel.fit(Z, self.shareable, codes, self.preparation)
        summary = Summary(
            replace(model, separation=self.class_model.separation),
            Profiles.fit(table, columns.leading(telling, MAX_TREE_COLUMNS), targets, codes),
        )
        return replace(self, correlation=self.correlation.round(2), summary=summary)

    @property
    def target(self) -> Target:
        return self.number or Classes(self.classes)

    @property
    def columns(self) -> list[str]:
        """The encoded column behind each row of `weights`."""
        return self.preparation.columns.encoded

    def renamed(self, names: Mapping[str, str]) -> FormerModel:
        """With new names for some columns.

        :meta private:
        """
        if self.predictor:
            return self._with_predictor(self.predictor.renamed(names), names)
        model = self.scrubbed
        preparation, bins = model.preparation, model.profiles.bins
        profiles = replace(model.profiles, bins=replace(bins, columns=bins.columns.renamed(names)))
        effects = [replace(e, column=names.get(e.column, e.column)) for e in model.effects]
        return replace(
            model,
            preparation=replace(preparation, columns=preparation.columns.renamed(names)),
            summary=replace(model.summary(), profiles=profiles, effects=effects),
        )

    def in_units(self, name: str, times: float, plus: float) -> FormerModel:
        """As if the numeric column `name` had held its values `times` this, `plus` that.

        :meta private:
        """
        if self.predictor:
            return self._with_predictor(self.predictor.in_units(name, times, plus), {})
        model = self.scrubbed
        means, scales = model.preparation.means.copy(), model.preparation.scales.copy()
        place = model.columns.index(name)
        means[0, place], scales[0, place] = means[0, place] * times + plus, scales[0, place] * times
        profiles = model.profiles.in_units(name, times, plus)
        return replace(
            model,
            preparation=replace(model.preparation, means=means, scales=scales),
            summary=replace(model.summary(), profiles=profiles),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that `load` and `reform adapt` read.

        Parameters
        ----------
        path : str or path
            Where to write. By convention, the name ends in `.reform`.

        Examples
        --------
        >>> from reform import FormerModel
        >>> FormerModel.from_coefficients({"rooms": 40.0}, intercept=90).save("price.reform")
        """
        if self.predictor:
            unused = list(self.preparation.columns.ignored)
            own = {"classes": self.classes, "predictor": self.predictor.to_record()}
            model_file.save(own | {"unused": unused}, "bare_former", path)
            return
        model = self.scrubbed
        record = {
            "classes": model.classes,
            "counts": model.counts,
            "preparation": model.preparation.to_record(),
            "weights": model.weights,
            "intercept": model.intercept,
            "penalty": model.penalty,
            "shareable": model.shareable,
            "transportable": model.transportable,
            "correlation": model.correlation,
            "class_model": model.class_model.to_record(),
            "profiles": model.profiles.to_record(),
            "number": model.number and asdict(model.number),
            "trees": model.trees and model.trees.to_record(),
            "effects": [each.to_record() for each in model.effects],
            "presence": model.presence,
        }
        model_file.save(record, "former", path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> FormerModel:
        """Open a former model's file, from this release or any earlier one.

        Parameters
        ----------
        path : str or path
            A file that `save` or `reform export` wrote.

        Returns
        -------
        FormerModel

        Examples
        --------
        >>> from reform import FormerModel
        >>> FormerModel.from_coefficients({"rooms": 40.0}, intercept=90).save("price.reform")
        >>> FormerModel.load("price.reform")
        FormerModel(1 columns, a number, no rows)
        """
        record = model_file.load("former", path)
        if "predictor" in record:
            predictor = Predictor.from_record(record["predictor"])
            return cls._alone(predictor, record["classes"], record["unused"])
        return cls(
            record["classes"],
            record["counts"],
            Preparation.from_record(record["preparation"]),
            record["weights"],
            record["intercept"],
            record["penalty"],
            record["shareable"],
            record["transportable"],
            record["correlation"],
            Summary(
                ClassModel.from_record(record["class_model"]),
                record["profiles"] and Profiles.from_record(record["profiles"]),
                record["trees"] and Ensemble.from_record(record["trees"]),
                list(map(Effects.from_record, record["effects"])),
            ),
            record["number"] and Number(**record["number"]),
            record["presence"],
        )

    def __repr__(self) -> str:
        target = "a number" if self.number else f"{len(self.classes)} classes"
        if self.predictor:
            return f"FormerModel({len(self.predictor.names)} columns, {target}, no rows)"
        return f"FormerModel({len(self.columns)} columns, {target})"

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds what a file would."""
        return vars(
            replace(self if self.predictor or not self.class_model else self.scrubbed, left_out=[])
        )

    def __sklearn_clone__(self) -> FormerModel:
        # Nothing changes a former model, so scikit-learn's clones can share one.
        return self


def _no_summary() -> Summary:
    raise NotApplicableError(f"This {_NEEDS_ROWS}")


def _by_merit(prepared: Matrix, codes: Array) -> Array:
    """The encoded columns, with those that best tell the classes apart first."""
    counts = np.bincount(codes)
    means = averages(prepared, [np.flatnonzero(codes == code) for code in range(len(counts))])
    return np.argsort(-(counts @ means**2), kind="stable")


def _positions(shared: Sequence[Any], table: Table, columns: Columns) -> Array:
    names = respelt(list(map(str, shared)), table.names)
    for name in set(names).difference(table.names):
        raise unknown("shared column", name, table.names)
    positions = np.flatnonzero(find(columns.sources, names) >= 0)
    if len(positions) > MAX_MOMENT_COLUMNS:
        raise ValueError(
            f"{len(positions):,} shared columns are over the limit of {MAX_MOMENT_COLUMNS:,}. "
            "Name fewer, or none to have the most telling ones chosen."
        )
    return positions
