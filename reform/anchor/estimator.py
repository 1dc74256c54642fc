"""Anchor: the former model's score, plus a Bayesian correction from the current rows and labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from reform.adapted.model import AdaptedModel
from reform.anchor.choosing import choose_positions
from reform.anchor.evaluation.summary import evaluation_of
from reform.anchor.fitting import fit_anchor
from reform.anchor.limits import check_settings
from reform.anchor.settings import PICKS, AnchorSettings, Options
from reform.current.estimator import ReuseClassifier, ReuseEstimator, ReuseRegressor
from reform.current.labels import Labels
from reform.current.task import CurrentTask, Formers
from reform.current.training import Training
from reform.errors import listing
from reform.linalg.matrix import Array
from reform.parameters import BOOLEAN, COMMON, NOT_NEGATIVE, Rule, check_parameters, whole_number
from reform.tables.inputs import read_for
from reform.tables.target import Number
from reform.threads import one_blas_thread, threads


class _Anchored(ReuseEstimator):
    settings: AnchorSettings | None
    _training: Training | None = None
    _rules = {
        "neighbours": whole_number(0),
        "steps": whole_number(0),
        "transport_weight": NOT_NEGATIVE,
        "cautious": BOOLEAN,
        "picked": Rule(
            "'infer', 'at_random' or 'by_class'", lambda x: isinstance(x, str) and x in PICKS
        ),
        "settings": Rule("an AnchorSettings", lambda x: isinstance(x, AnchorSettings)).or_none,
    }

    def fit(
        self,
        X: Any,
        y: Any = None,
        X_unlabeled: Any = None,
        *,
        feature_names: Sequence[Any] | None = None,
        sample_weight: Any = None,
        groups: Any = None,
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
        sample_weight : array-like, optional
            A weight for each row of X. Only the ratios between labelled rows matter, and a row of
            weight 0 counts as unlabelled.
        groups : array-like, optional
            A value for each row of X, such as its customer. The rows of a group are held out
            together, and count for less if their errors are correlated.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import Anchor, FormerModel
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
        >>> X_new, y_new = X.iloc[1::2, 1:], y[1::2]
        >>> model = Anchor(former).fit(X_new, y_new.where(X_new.index % 5 == 0))
        >>> model.score(X_new, y_new) > 0.85
        True
        """
        self.fit_problem(X, y, X_unlabeled, feature_names, sample_weight, groups)
        return self

    def choose(self, X: Any, n: int, *, feature_names: Sequence[Any] | None = None) -> Array:
        """Choose the rows whose labels would improve the model most.

        Parameters
        ----------
        X : data frame, array or sparse matrix
            The rows to choose among: usually the table given to `fit`. Rows that had a label in
            the fit are recognised by their values, and never chosen.
        n : int
            How many rows to choose.
        feature_names : list of str, optional
            The names of an array's columns, if they are not in the order given to `fit`.

        Returns
        -------
        ndarray of shape (n,)
            Different positions in X, for `X.iloc`, with the most useful first.

        Raises
        ------
        ValueError
            If X has fewer than `n` unlabelled rows, or the estimator came from a pickle.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import Anchor, FormerModel
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
        >>> X_new, y_new = X.iloc[1::2, 1:], y[1::2]
        >>> positions = Anchor(former).fit(X_new).choose(X_new, 10)
        >>> labels = y_new.iloc[positions].reindex(y_new.index)  # NaN for the other rows.
        >>> model = Anchor(former).fit(X_new, labels)
        >>> set(model.choose(X_new, 10)) & set(positions)
        set()
        """
        training = self._remembered("choose")
        rules = COMMON | {"n": whole_number(0)}
        check_parameters("choose", rules, {"n": n, "feature_names": feature_names})
        model = self.model_
        # Predictions pass over a column that taught nothing so far, but new labels may need it.
        read = {*model.reading.names, *model.preparation.reading.names}
        reading = replace(model.reading, names=[name for name in model.names if name in read])
        table = read_for(model.method, model.names, X, feature_names, reading)
        if absent := reading.wanted.difference(table.names):
            raise ValueError(f"These rows lack columns of the fit: {listing(sorted(absent))}.")
        if len(free := training.unlabelled_in(table, n)) < n:
            raise ValueError(
                f"Cannot choose {n:,} rows: only {len(free):,} of {len(table):,} are unlabelled."
            )
        task, labels = training.problem.task, self.labels_of(training.problem)
        settings = self.settings or AnchorSettings()
        with threads(self.n_jobs), one_blas_thread():
            return choose_positions(task, labels, self._options(), settings, table, free, n)

    def evaluate(self) -> pd.DataFrame:
        """Estimate how good the model is on the whole table, beside three alternatives.

        The labels of the fit are held out in turn, with each group kept together. Random labels
        give the held-out scores. Other labels, such as chosen ones, are adjusted to the table.

        Returns
        -------
        data frame
            A row for each `model` and `metric`, with its `estimate` and the bounds `low` and
            `high` of a 90% interval. The models are `adapted`, `former` (Anchor with no label),
            `labels_alone` (Anchor with no former model) and `base_rate`. The metrics are `auc`,
            `log_loss`, `accuracy` and `calibration_error`, or `rmse` and `relative_rmse`.

        Raises
        ------
        ValueError
            If no class has two labels, a number has under five, or the estimator came from a
            pickle.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import Anchor, FormerModel
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
        >>> model = Anchor(former).fit(X.iloc[1::10, 1:], y[1::10], X.iloc[3::10, 1:].head(10))
        >>> model.evaluate().query("model == 'adapted'")
             model             metric  estimate       low      high
        0  adapted                auc  ...
        1  adapted           log_loss  ...
        2  adapted           accuracy  ...
        3  adapted  calibration_error  ...
        """
        return evaluation_of(self, self._remembered("evaluate")).frame()

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no row, as a model file does not."""
        return {k: value for k, value in super().__getstate__().items() if k != "_training"}

    def _remember(self, training: Training) -> None:
        self._training = training

    def _remembered(self, method: str) -> Training:
        check_is_fitted(self)
        if self._training is None:
            raise ValueError(
                f"`{method}` needs the rows of the fit, which a pickle or a copy of an estimator "
                "does not hold. Call `fit` again first."
            )
        return self._training

    def _check_parameters(self, **more: Any) -> None:
        super()._check_parameters(**more)
        if self.settings:
            check_settings(self.settings)

    def _adapt(self, task: CurrentTask, labels: Labels) -> AdaptedModel:
        settings = self.settings or AnchorSettings()
        for former in task.formers:
            if not former.predictor:
                former.summary()  # With the threads that `save` would have, so to the same bits.
        with one_blas_thread():
            fitted = fit_anchor(type(self).__name__, task, labels, self._options(), settings)
        self.trust_, self.contributions_ = fitted.trust, fitted.contributions
        self.units_, base, target = fitted.units, fitted.model.base, fitted.adapted.target
        if isinstance(target, Number):
            self.noise_ = float(target.spread * base.noise**0.5)
        else:
            self.by_class_ = base.by_class
        return fitted.adapted

    def _options(self) -> Options:
        raise NotImplementedError


class Anchor(_Anchored, ReuseClassifier):
    """Adapt a classifier to a table whose columns have changed, with any number of labels.

    The model is the former model's score plus a Bayesian correction, which is learnt from the
    current rows and labels. It relies less on a former model that the evidence contradicts.

    Parameters
    ----------
    former : FormerModel or list of FormerModel, optional
        What is known of the former task. With None, the model learns from the labels alone.
    rename : dict, optional
        Maps former column names to current ones.
    recode : dict, optional
        For a former column, a dict from its former values to its current ones, or a change of
        units such as `{"times": 2.54, "plus": 0}`.
    roles : dict, optional
        Maps current columns to "number", "category" or "ignore".
    neighbours : int, default 7
        The number of neighbours in the graph over which pseudo-labels spread.
    steps : int, default 3
        The rounds of EM for the Gaussian model of the new columns.
    transport_weight : float, default 3.0
        How much the weights that are transported from lost columns count in the pseudo-labels.
    cautious : bool, default True
        Whether to trust a former model less when the table or the labels contradict it.
    picked : {"infer", "at_random", "by_class"}, default "infer"
        How the labelled rows were picked. "at_random" covers any choice that looked only at the
        columns, such as that of `choose`.
    embeddings : data frame or dict, optional
        A vector for each former and new column, which says what it means. It replaces EMIT.
    cost : data frame or array, optional
        How unlike each new column (a row) is each lost column (a column). It replaces EMIT.
    settings : AnchorSettings, optional
        Size limits and other constants, for tuning and ablations.
    n_jobs : int, optional
        The number of threads, counted as in scikit-learn. It does not change the result.

    Attributes
    ----------
    trust_ : float
        How far the former models were trusted, from 0 to 1.
    contributions_ : list of float
        Each former model's share of their joint score.
    units_ : dict
        The shared columns that were found to be in other units, each with `times` and `plus`.
    left_out_ : dict
        The current columns that were not used, each with the reason.
    model_ : AdaptedModel
        The model that predicts and is saved.
    classes_ : ndarray
        The former classes and those of the labels, sorted.
    by_class_ : float
        The probability that the labelled rows were picked by their class.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from reform import Anchor, FormerModel
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
    >>> X_new, y_new = X.iloc[1::2, 1:], y[1::2]
    >>> model = Anchor(former).fit(X_new, y_new.where(X_new.index % 5 == 0))
    >>> model.predict(X_new[::25])
    array([0, 1, 2])
    """

    def __init__(
        self,
        former: Formers = None,
        *,
        rename: Mapping[Any, Any] | None = None,
        recode: Mapping[Any, Mapping[Any, Any]] | None = None,
        roles: Mapping[Any, str] | None = None,
        neighbours: int = Options.neighbours,
        steps: int = Options.steps,
        transport_weight: float = Options.transport_weight,
        cautious: bool = Options.cautious,
        picked: str = Options.picked,
        embeddings: Any = None,
        cost: Any = None,
        settings: AnchorSettings | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.former = former
        self.n_jobs = n_jobs
        self.rename = rename
        self.recode = recode
        self.roles = roles
        self.neighbours = neighbours
        self.steps = steps
        self.transport_weight = transport_weight
        self.cautious = cautious
        self.picked = picked
        self.embeddings = embeddings
        self.cost = cost
        self.settings = settings

    def _options(self) -> Options:
        return Options(
            self.neighbours, self.steps, self.transport_weight, self.cautious, self.picked
        )


class AnchorRegressor(_Anchored, ReuseRegressor):
    """Adapt a model of a number to a table whose columns have changed.

    This is `Anchor` with a normal likelihood. The target's mean and units may have changed too.

    Parameters
    ----------
    former : FormerModel or list of FormerModel, optional
        What is known of the former task. With None, the model learns from the labels alone.
    rename : dict, optional
        Maps former column names to current ones.
    recode : dict, optional
        For a former column, a dict from its former values to its current ones, or a change of
        units such as `{"times": 2.54, "plus": 0}`.
    roles : dict, optional
        Maps current columns to "number", "category" or "ignore".
    cautious : bool, default True
        Whether to trust a former model less when the table or the labels contradict it.
    settings : AnchorSettings, optional
        Size limits and other constants, for tuning and ablations.
    n_jobs : int, optional
        The number of threads, counted as in scikit-learn. It does not change the result.

    Attributes
    ----------
    trust_ : float
        How far the former models were trusted, from 0 to 1.
    contributions_ : list of float
        Each former model's share of their joint score.
    units_ : dict
        The shared columns that were found to be in other units, each with `times` and `plus`.
    left_out_ : dict
        The current columns that were not used, each with the reason.
    model_ : AdaptedModel
        The model that predicts and is saved.
    noise_ : float
        The standard deviation of the likelihood: the errors' size before the correction.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from reform import AnchorRegressor, FormerModel
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> former = FormerModel.from_data(X.iloc[:100, :7], y[:100], kind="number")
    >>> X_new, y_new = X.iloc[100:160, 2:], y[100:160]
    >>> model = AnchorRegressor(former).fit(X_new, y_new.where(X_new.index % 5 == 0))
    >>> model.score(X_new, y_new) > 0.2
    True
    """

    def __init__(
        self,
        former: Formers = None,
        *,
        rename: Mapping[Any, Any] | None = None,
        recode: Mapping[Any, Mapping[Any, Any]] | None = None,
        roles: Mapping[Any, str] | None = None,
        cautious: bool = Options.cautious,
        settings: AnchorSettings | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.former = former
        self.n_jobs = n_jobs
        self.rename = rename
        self.recode = recode
        self.roles = roles
        self.cautious = cautious
        self.settings = settings

    def _options(self) -> Options:
        return Options(cautious=self.cautious)
