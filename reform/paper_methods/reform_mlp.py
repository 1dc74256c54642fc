"""REFORM for a multilayer perceptron (the paper's Section 6.4)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline

from reform.adapted.borrowing import Borrowing
from reform.current.estimator import ReuseClassifier
from reform.current.labels import Labels
from reform.current.task import CurrentTask
from reform.errors import listing
from reform.former.model import FormerModel
from reform.linalg.matrix import Array, dense
from reform.paper.transport import transport
from reform.parameters import NOT_NEGATIVE, POSITIVE, whole_number
from reform.tables.inputs import read_for
from reform.tables.preparation import Preparation
from reform.tables.table import find


@dataclass(frozen=True)
class _Adapted:
    names: list[str]
    preparation: Preparation
    network: MLPClassifier
    places: Array
    classes: int
    borrowing: Borrowing

    def predict_proba(self, X: Any, feature_names: Any) -> Array:
        table = read_for("ReformMLP", self.names, X, feature_names, self.preparation.reading)
        probabilities = np.zeros((len(table), self.classes))
        probabilities[:, self.places] = self.network.predict_proba(
            dense(self.preparation.transform(table))
        )
        return probabilities

    def borrowed(self) -> pd.DataFrame:
        return self.borrowing.frame()

    def save(self, path: Any) -> None:
        raise ValueError("Model files hold no networks. Store a ReformMLP as you store your own.")


class ReformMLP(ReuseClassifier):
    """REFORM for a neural network (Section 6.4).

    The first layer is transported to the current columns. The network is then trained on the
    labels, with every layer penalised for moving from where it started.

    Parameters
    ----------
    former : FormerModel, optional
        A former model of classes that was made with rows.
    network : MLPClassifier or Pipeline
        Fitted on the numeric columns that `former` was made from. Scalers may come before it.
    penalty : float, default 0.1
        The weight of the squared distance from the prior, against the mean log loss.
    learning_rate : float, default 0.01
        The step size of proximal gradient descent.
    steps : int, default 30
        Its number of steps.
    softening : float, default 0.3
        Multiplies the last layer's prior, since the former confidence does not carry over.
    smoothing : float, default 0.05
        The entropic regularisation of the transport plan.
    embeddings : data frame or dict, optional
        A vector for each new and lost column. Their distances replace EMIT's.
    cost : data frame or array, optional
        The cost of pairing each new column (rows) with each lost one, in place of EMIT's.
    n_jobs : int, optional
        The number of threads, or -1 for all cores.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from reform import FormerModel, ReformMLP
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
    >>> from sklearn.neural_network import MLPClassifier
    >>> network = MLPClassifier(8, tol=1, random_state=0).fit(X.iloc[::2, :3], y[::2])
    >>> ReformMLP(former, network).fit(X.iloc[1::10, 1:], y[1::10]).predict_proba(X[:2]).shape
    (2, 3)
    """

    _rules = {
        "penalty": NOT_NEGATIVE,
        "learning_rate": POSITIVE,
        "steps": whole_number(0),
        "softening": NOT_NEGATIVE,
        "smoothing": NOT_NEGATIVE,
    }

    def __init__(
        self,
        former: FormerModel | None = None,
        network: Any = None,
        *,
        penalty: float = 0.1,
        learning_rate: float = 0.01,
        steps: int = 30,
        softening: float = 0.3,
        smoothing: float = 0.05,
        embeddings: Any = None,
        cost: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.former = former
        self.n_jobs = n_jobs
        self.network = network
        self.penalty = penalty
        self.learning_rate = learning_rate
        self.steps = steps
        self.softening = softening
        self.smoothing = smoothing
        self.embeddings = embeddings
        self.cost = cost

    def _adapt(self, task: CurrentTask, labels: Labels) -> _Adapted:
        old = self.network[-1] if isinstance(self.network, Pipeline) else self.network
        if task.former is None or not isinstance(old, MLPClassifier) or not hasattr(old, "coefs_"):
            raise ValueError("ReformMLP needs a former model and a fitted MLPClassifier.")
        task.former.require_rows("ReformMLP")
        outputs = find(labels.classes, old.classes_.tolist())
        if (outputs < 0).any():
            new = [name for name, at in zip(labels.classes, outputs, strict=True) if at < 0]
            raise ValueError(f"The network has no output for the classes {listing(new)}.")
        places = find(old.classes_.tolist(), labels.classes)
        if (places < 0).any():
            raise ValueError("The former model lacks some of the network's classes.")
        weights, bias = self._first_layer(old, task.former)
        plan, X = task.plan(self.smoothing), task.prepared("zscore")
        first = np.zeros((X.shape[1], len(bias)))
        first[task.overlap.shared] = weights[task.overlap.shared_before]
        first[task.overlap.own] = transport(plan, weights[task.overlap.lost])
        priors = [
            layer * (self.softening if depth == len(layers) else 1)
            for layers in ([first, *old.coefs_[1:]], [bias, *old.intercepts_[1:]])
            for depth, layer in enumerate(layers, 1)
        ]
        network = self._train(old, priors, dense(X[labels.rows]), outputs[labels.values])
        borrowing = Borrowing.from_plan(plan, *task.names)
        preparation = task.preparation("zscore")
        return _Adapted(task.table.names, preparation, network, places, len(outputs), borrowing)

    def _first_layer(self, old: MLPClassifier, former: FormerModel) -> tuple[Array, Array]:
        """The first layer as it would act on the former model's z-scored columns."""
        names = [str(name) for name in getattr(self.network, "feature_names_in_", former.columns)]
        inputs = find(former.columns, names)
        if len(names) != self.network.n_features_in_ or (inputs < 0).any():
            raise ValueError("Fit the network on a data frame of the former model's columns.")
        # Probing with the mean row, and a step along each column, folds in any scaler.
        means, scales = former.preparation.means[0], former.preparation.scales[0]
        probes = np.zeros((len(inputs) + 2, len(names)))
        probes[:, inputs] = means + np.vstack([np.diag(scales), 0 * scales, -scales])
        if isinstance(self.network, Pipeline) and len(self.network) > 1:
            named = hasattr(self.network, "feature_names_in_")
            given = pd.DataFrame(probes, columns=names) if named else probes
            probes = np.asarray(self.network[:-1].transform(given))
        hidden = probes @ old.coefs_[0] + old.intercepts_[0]
        weights, bias = hidden[:-2] - hidden[-2], hidden[-2]
        if not np.allclose(hidden[-1], bias - weights.sum(axis=0), rtol=1e-3, atol=1e-3):
            raise ValueError("Only linear steps, such as scalers, may come before the network.")
        return weights, bias

    def _train(self, old: MLPClassifier, priors: list[Array], X: Array, y: Array) -> MLPClassifier:
        network = MLPClassifier(
            old.hidden_layer_sizes,
            old.activation,
            solver="sgd",
            alpha=0,
            momentum=0,
            learning_rate_init=self.learning_rate,
            random_state=0,
        )
        X, priors = X.astype(np.float32), [prior.astype(np.float32) for prior in priors]
        # scikit-learn makes its layers on the first step. They are then set to the prior.
        network.partial_fit(
            np.zeros((1, X.shape[1]), np.float32), [0], classes=np.arange(len(old.classes_))
        )
        layers = network.coefs_ + network.intercepts_
        for layer, prior in zip(layers, priors, strict=True):
            layer[:] = prior
        shrinkage = 1 - 1 / (1 + 2 * self.learning_rate * self.penalty)
        for _ in range(self.steps if len(y) else 0):
            network.partial_fit(X, y)
            for layer, prior in zip(layers, priors, strict=True):
                layer += shrinkage * (prior - layer)
        return network
