"""The current task before any label is read: its columns, their cost, and the semantic map."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reform.adapted.borrowing import Borrowing
from reform.adapted.model import AdaptedModel
from reform.adapted.sources import Source
from reform.current.changes import Changes
from reform.current.overlap import Overlap
from reform.errors import NotApplicableError, listing, nearest
from reform.former.model import FormerModel
from reform.linalg.matrix import Array, Centred, Matrix, correlations
from reform.paper.emit import emit, squared_distances
from reform.paper.transport import semantic_map
from reform.parameters import COMMON, check_parameters
from reform.tables.columns import LASTING_REASONS, Columns, reading_for
from reform.tables.distributions import Distributions
from reform.tables.guard import guarded, support_in
from reform.tables.inputs import as_table
from reform.tables.labels import respelt_classes
from reform.tables.match import ColumnMatch
from reform.tables.preparation import Preparation, check_kinds, current_columns
from reform.tables.reading import Reading
from reform.tables.recoding import recoded
from reform.tables.table import find
from reform.tables.target import Target

type Formers = FormerModel | Sequence[FormerModel] | None


def as_formers(given: Formers) -> list[FormerModel]:
    formers = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    checked = [former for former in formers if isinstance(former, FormerModel)]
    for odd in (former for former in formers if not isinstance(former, FormerModel)):
        raise TypeError(
            f"Expected a FormerModel, got {type(odd).__name__}. "
            "FormerModel.from_estimator(estimator, X_old) makes one from a fitted model."
        )
    if len({former.number is None for former in checked}) > 1:
        raise ValueError("Some of the former models predict classes, and others a number.")
    return checked


def former_classes(formers: Sequence[FormerModel]) -> list[Any]:
    """Each once, in the first spelling that it has."""
    classes: list[Any] = []
    for former in formers:
        classes += [
            name for name in respelt_classes(former.classes, classes) if name not in classes
        ]
    return classes


def current_reading(
    formers: Sequence[FormerModel],
    rename: Mapping[Any, Any] | None,
    recode: Mapping[Any, Any] | None,
    roles: Mapping[Any, str] | None,
) -> Reading:
    reading = reading_for([former.input_columns for former in formers], rename, recode)
    allow_infinity = bool(formers) and all(former.accepts_infinity for former in formers)
    return replace(reading, allow_infinity=allow_infinity).with_roles(roles)


class CurrentTask:
    """The current table, matched with one or more former models.

    Work that needs no label is done once and cached. So to fit on many sets of labels, make one
    task and pass it to an estimator's `fit_task`.

    Parameters
    ----------
    X : data frame, array or sparse matrix
        All current rows, labelled or not.
    former : FormerModel or list of FormerModel, optional
        What is to be reused.
    feature_names : list, optional
        The column names, if X has none.
    embeddings : data frame or dict, optional
        A vector for each new and lost column. Their distances replace EMIT's.
    cost : data frame or array, optional
        The cost of pairing each new column (rows) with each lost one, in place of EMIT's.
    rename : dict, optional
        Maps former column names to current ones.
    recode : dict, optional
        Maps a former column to a dict from its former values to its current ones, or to
        `{"times": a, "plus": b}` for a change of units.
    roles : dict, optional
        Maps a current column to `"number"`, `"category"` or `"ignore"`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from reform import Anchor, CurrentTask, FormerModel
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
    >>> task = CurrentTask(X.iloc[1::2, 1:], former)
    >>> task.match.new, task.match.lost
    (('petal width (cm)',), ('sepal length (cm)',))
    >>> model = Anchor().fit_task(task, [0, 30, 60], [0, 1, 2])
    """

    def __init__(
        self,
        X: Any,
        former: Formers = None,
        *,
        feature_names: Sequence[Any] | None = None,
        embeddings: Mapping[str, Any] | pd.DataFrame | None = None,
        cost: Array | pd.DataFrame | None = None,
        rename: Mapping[Any, Any] | None = None,
        recode: Mapping[Any, Mapping[Any, Any]] | None = None,
        roles: Mapping[Any, str] | None = None,
    ) -> None:
        self._parameters: dict[str, Any] = {"rename": rename, "recode": recode, "roles": roles}
        self._parameters |= {"embeddings": embeddings, "cost": cost}
        check_parameters("CurrentTask", COMMON, self._parameters | {"feature_names": feature_names})
        self.given_formers = as_formers(former)
        table = as_table(
            X, feature_names, current_reading(self.given_formers, rename, recode, roles)
        )
        if not len(table):
            raise ValueError("Found 0 sample(s) while a minimum of 1 is required.")
        if embeddings is not None and cost is not None:
            raise ValueError("Give embeddings or a cost matrix, not both.")
        if cost is not None and not isinstance(cost, pd.DataFrame) and len(self.given_formers) > 1:
            raise ValueError("With several former models, give the cost as a data frame.")
        if self.given_formers and not table.named:
            raise ValueError("Columns are matched by name: pass a data frame, or feature_names=.")
        self.changes = Changes.of(self.given_formers, table, rename, recode)
        self.formers = [former.drop_unused_categories() for former in self.changes.formers]
        self.given_table, table = table, recoded(table, self.changes.recodings).clip_infinities()
        self.table, self._unguarded = guarded(table, support_in(len(table))), table
        self._embeddings, self._given_cost = embeddings, cost
        # How X is read depends on the former models, so a task that may yet get some keeps it.
        kept = X.copy(deep=False) if isinstance(X, pd.DataFrame) else X
        self._input = (self.given_table, None) if self.formers else (kept, feature_names)
        self.class_sort_keys: dict[Any, Any] = {}
        self._preparations: dict[str, Preparation] = {}
        self._prepared: dict[str, Matrix] = {}
        self._kept: dict[Callable[..., Any], tuple[tuple[Any, ...], Any]] = {}
        if self.formers and not self.described:
            self._check_link()
        if self.described and self.formers and all(former.predictor for former in self.formers):
            self.formers[0].require_rows("Reuse through `embeddings` or `cost`")
        if any(former.predictor for former in self.formers):
            columns = self.preparation("squashed").columns
            self.formers = [former.for_current(self.table, columns) for former in self.formers]

    @property
    def former(self) -> FormerModel | None:
        """The first former model, under the current column names."""
        return self.formers[0] if self.formers else None

    @property
    def parts(self) -> list[CurrentTask]:
        """A task for each former model, with that model alone."""
        # A task that kept a list of itself would stay in memory until a full collection.
        return (
            [self] * len(self.formers) if len(self.formers) < 2 else self.reuse(CurrentTask._parts)
        )

    def _parts(self) -> list[CurrentTask]:
        self.preparation("squashed")
        return [self._beside([former]) for former in self.formers]

    def remade(self, formers: list[FormerModel], parameters: dict[str, Any]) -> CurrentTask:
        """The same rows with other `formers`, and with the `parameters` that this task lacks.

        :meta private:
        """
        own = {name: value for name, value in self._parameters.items() if value is not None}
        X, feature_names = self._input
        return CurrentTask(X, formers, feature_names=feature_names, **parameters | own)

    def check_agrees(self, parameters: dict[str, Any]) -> None:
        """Refuse an estimator's `parameters` if they differ from this task's.

        :meta private:
        """
        for name, value in parameters.items():
            if len(value) and not _same(value, self._parameters[name]):
                raise ValueError(
                    f"The estimator's `{name}` is not the task's. Give `rename`, `recode`, "
                    "`roles`, `embeddings` and `cost` to the CurrentTask, which does the matching."
                )

    def adapted(
        self,
        method: str,
        target: Target,
        style: str,
        source: Source,
        borrowing: Borrowing | None = None,
    ) -> AdaptedModel:
        """A model that reads rows as this task read its own.

        :meta private:
        """
        preparation, recodings = self.preparation(style), self.changes.recodings
        return AdaptedModel(
            method,
            target,
            self.given_table.names,
            preparation,
            source,
            borrowing,
            recodings,
            distributions=self.reuse(CurrentTask._distributions),
        )

    def _distributions(self) -> Distributions:
        return Distributions(self._unguarded, self.columns)

    def in_spelling_of(self, labels: Array, keep_order: bool = False) -> CurrentTask:
        """The same task, with the former classes spelt as these labels spell them.

        With `keep_order`, `class_sort_keys` maps each class to its former spelling.

        :meta private:
        """
        has_classes = any(former.classes for former in self.formers)
        spelt, classes = pd.unique(labels).tolist() if has_classes else [], []
        for former in self.formers:
            classes.append(respelt_classes(former.classes, spelt))
            spelt += classes[-1]
        same = classes == [former.classes for former in self.formers]
        return self if same else self.reuse(CurrentTask.with_classes, classes, keep_order)

    def with_classes(self, classes: list[list[Any]], keep_order: bool = False) -> CurrentTask:
        """The same task, with these names for each former model's classes.

        :meta private:
        """
        pairs = list(zip(self.formers, classes, strict=True))
        task = self._beside([replace(former, classes=names) for former, names in pairs])
        # In reverse, so that the first former model's spelling wins.
        task.class_sort_keys = {
            name: former_name
            for former, names in (reversed(pairs) if keep_order else ())
            for name, former_name in zip(names, former.classes, strict=True)
        }
        return task

    def without_former(self) -> CurrentTask:
        """The same rows and columns with nothing to reuse, for comparison.

        :meta private:
        """
        self.preparation("squashed")
        return self._beside([])

    def _beside(self, formers: list[FormerModel]) -> CurrentTask:
        other = copy(self)
        other.formers = other.given_formers = formers
        # Whatever depends on the former models is cached by `reuse`, and nowhere else.
        other._kept = {}
        return other

    def reuse[*Arguments, Result](
        self, work: Callable[[CurrentTask, *Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """`work(self, *arguments)`, cached until the arguments change.

        :meta private:
        """
        if work not in self._kept or self._kept[work][0] != arguments:
            self._kept[work] = arguments, work(self, *arguments)
        return self._kept[work][1]

    def preparation(self, style: str) -> Preparation:
        """The preprocessing that was fitted to the current rows.

        Parameters
        ----------
        style : {"standard", "zscore", "squashed", "squashed_unit"}
            All fill gaps, one-hot encode and z-score. `squashed` then applies `asinh` and z-scores
            again. `standard` and `squashed_unit` also scale each row to unit length.

        Returns
        -------
        Preparation

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import CurrentTask, FormerModel
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
        >>> task = CurrentTask(X.iloc[1::2, 1:], former)
        >>> task.preparation("zscore").transform(X[:5]).shape
        (5, 3)
        """
        if squashed := self._preparations.get("squashed"):
            return squashed.restyled(style)
        if style not in self._preparations:
            for other in self.formers[1:]:
                check_kinds(self.table, other.preparation.columns)
            former = self.former.preparation if self.former else None
            # Pooled values would hide an identifier or a date.
            columns = current_columns(self._unguarded, former.columns if former else None)
            # A model without rows has no means to lend to a short table.
            lender = None if self.former and self.former.predictor else former
            fitted = Preparation.fit(self.table, style, former=lender, columns=columns)
            self._preparations[style] = fitted
        return self._preparations[style]

    def prepared(self, style: str) -> Matrix:
        """The current rows after preprocessing.

        Parameters
        ----------
        style : {"standard", "zscore", "squashed", "squashed_unit"}
            All fill gaps, one-hot encode and z-score. `squashed` then applies `asinh` and z-scores
            again. `standard` and `squashed_unit` also scale each row to unit length.

        Returns
        -------
        matrix of shape (rows, encoded columns)

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import CurrentTask, FormerModel
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
        >>> task = CurrentTask(X.iloc[1::2, 1:], former)
        >>> task.prepared("standard").shape
        (75, 3)
        """
        if style not in self._prepared:
            self._prepared[style] = self.preparation(style).transform(self.table)
        return self._prepared[style]

    @property
    def match(self) -> ColumnMatch:
        """Which columns are shared, new, lost and left out."""
        return self.reuse(CurrentTask._match)

    def _match(self) -> ColumnMatch:
        before = [former.preparation.columns for former in self.formers]
        recoded = [each.column for each in self.changes.recodings]
        return ColumnMatch.between(before, self.columns, self.changes.renamed, recoded)

    @property
    def columns(self) -> Columns:
        """The current columns in use, and their categories."""
        return self.preparation("standard").columns

    @property
    def described(self) -> bool:
        """Whether the user said what the columns mean, so that EMIT is not needed."""
        return self._embeddings is not None or self._given_cost is not None

    @property
    def overlap(self) -> Overlap:
        """The positions of the shared, new and lost encoded columns."""
        return self.reuse(CurrentTask._overlap)

    def _overlap(self) -> Overlap:
        assert self.former is not None
        X = self.prepared("standard") if sparse.issparse(self.table.numbers) else None
        fullness = (X.values != 0).sum(axis=0) if isinstance(X, Centred) else None
        return Overlap.between(self.former, self.columns.encoded, fullness)

    @property
    def names(self) -> tuple[list[str], list[str]]:
        """The names along the rows and the columns of the cost and the plan."""
        assert self.former is not None
        now, before = self.columns.encoded, self.former.columns
        return [now[j] for j in self.overlap.own], [before[j] for j in self.overlap.lost]

    @property
    def cost(self) -> Array:
        """The paper's cost matrix `Q`, of shape (new columns, lost columns)."""
        return self.reuse(CurrentTask._cost)

    def _cost(self) -> Array:
        assert self.former is not None
        self.former.require_rows("Transporting weights")
        sides = [
            (self.columns, self.overlap.own),
            (self.former.preparation.columns, self.overlap.lost),
        ]
        if self._embeddings is not None:
            vectors = self._embeddings
            if not isinstance(vectors, pd.DataFrame):
                vectors = pd.DataFrame(np.array(list(vectors.values())), index=list(vectors))
            rows = [_look_up(vectors.index, *side, "The embeddings") for side in sides]
            cost = squared_distances(*(vectors.to_numpy(np.float64)[at] for at in rows))
        elif isinstance(self._given_cost, pd.DataFrame):
            own = _look_up(self._given_cost.index, *sides[0], "The cost's rows")
            lost = _look_up(self._given_cost.columns, *sides[1], "The cost's columns")
            cost = self._given_cost.to_numpy(np.float64)[np.ix_(own, lost)]
        elif self._given_cost is not None:
            cost = np.asarray(self._given_cost)
        else:
            cost = self._emit_cost(self.former)
        expected = (len(self.overlap.own), len(self.overlap.lost))
        if cost.shape != expected:
            raise ValueError(
                f"Expected a cost of shape {expected} (new columns, lost columns), got "
                f"{cost.shape}. A data frame is matched by name instead."
            )
        if not (np.isfinite(cost) & (cost >= 0)).all():
            raise ValueError("Costs and embeddings must be finite, and costs not negative.")
        # A cost that rules a pair out may be too large for single precision.
        return np.minimum(cost, 1e30).astype(np.float32, copy=False)

    def plan(self, smoothing: float = 0.0) -> Array:
        """The paper's semantic map `T`: the optimal transport plan under `cost`.

        Parameters
        ----------
        smoothing : float, default 0
            Above 0, the entropic regularisation of Sinkhorn's plan, as a share of the mean cost.

        Returns
        -------
        ndarray of shape (new columns, lost columns)
            Its entries add up to 1.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import CurrentTask, FormerModel
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
        >>> task = CurrentTask(X.iloc[1::2, 1:], former)
        >>> task.plan()
        array([[1.]])
        """
        return self.reuse(CurrentTask._solve_plan, smoothing)

    def _solve_plan(self, smoothing: float) -> Array:
        # Equal costs allow many plans. Solving in the names' order picks the same one always.
        by_name = np.ix_(*(np.argsort(names).astype(np.intp) for names in self.names))
        plan = np.empty(self.cost.shape)
        plan[by_name] = semantic_map(self.cost[by_name], smoothing)
        return plan

    def _emit_cost(self, former: FormerModel) -> Array:
        overlap = self.overlap
        kept, shared = overlap.with_moments(former)
        before = former.correlation[:, kept]
        rows = np.searchsorted(former.transportable, former.shareable[kept])
        wanted = np.union1d(shared, overlap.own)
        now = correlations(self.prepared("standard"), wanted, shared)
        atoms, own = (now[np.searchsorted(wanted, part)] for part in (shared, overlap.own))
        lost = np.searchsorted(former.transportable, overlap.lost)
        return squared_distances(emit(atoms, own), emit(before[rows], before[lost]))

    def _check_link(self) -> None:
        every = [former.preparation.columns for former in self.formers]
        before = [name for columns in every for name in columns.names]
        before += [
            name
            for columns in every
            for name, why in columns.ignored.items()
            if why not in LASTING_REASONS
        ]
        if not set(before).isdisjoint(self.table.names):
            return
        matches = {name: nearest(name, before[:2000], 0.6) for name in self.table.names[:50]}
        close = [f"{name!r} and {match!r}" for name, match in matches.items() if match]
        raise NotApplicableError(
            "The tables share no column. Rename the columns that they have in common, "
            "or describe the columns with embeddings or a cost matrix."
            + (f" Near matches: {'; '.join(close[:5])}." if close else "")
        )


def _same(a: Any, b: Any) -> bool:
    if a is b:
        return True
    if isinstance(a, Mapping):
        return isinstance(b, Mapping) and set(a) == set(b) and all(_same(a[k], b[k]) for k in a)
    return a.equals(b) if isinstance(a, pd.DataFrame) else np.array_equal(a, b)


def _look_up(given: pd.Index, columns: Columns, positions: Array, what: str) -> Array:
    """Each encoded column's place in `given`, under its own name or its original column's."""
    names, sources = list(map(str, given)), columns.sources
    exact = find(columns.encoded, names)
    found = np.where(exact >= 0, exact, find(sources, names))[positions]
    if missing := dict.fromkeys(sources[j] for j in positions[found < 0]):
        raise ValueError(f"{what} lack these columns: {listing(missing)}.")
    return found
