"""Which columns two tasks share, and the prior that the former weights give."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reform.former.model import MAX_MOMENT_COLUMNS, FormerModel
from reform.linalg.matrix import Array
from reform.paper.transport import transport
from reform.tables.table import find


@dataclass(frozen=True)
class Overlap:
    """Which encoded columns two tasks share, by their positions.

    In very wide tables, `own` and `lost` hold only the columns that take part in transport.

    Attributes
    ----------
    shared : ndarray
        The shared columns' positions in the current table.
    shared_before : ndarray
        The same columns' positions in the former table.
    own : ndarray
        The positions of the new columns (the paper's d2) in the current table.
    lost : ndarray
        The positions of the lost columns (the paper's d1) in the former table.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from reform import CurrentTask, FormerModel
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
    >>> overlap = CurrentTask(X.iloc[1::2, 1:], former).overlap
    >>> overlap.own, overlap.lost
    (array([2]), array([0]))
    """

    shared: Array
    shared_before: Array
    own: Array
    lost: Array

    @classmethod
    def between(
        cls, former: FormerModel, current: Sequence[str], fullness: Array | None = None
    ) -> Overlap:
        """Match a former model's encoded columns with the current ones, by name.

        Parameters
        ----------
        former : FormerModel
            The former model.
        current : list of str
            The current encoded columns.
        fullness : ndarray, optional
            Each current column's count of non-zero values. If more than 3,000 columns are new,
            the fullest take part in transport, or without this the first.

        Returns
        -------
        Overlap

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import FormerModel, Overlap
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
        >>> Overlap.between(former, ["colour", "sepal width (cm)"]).shared
        array([1])
        """
        now = find(former.columns, current)
        # In the order of the names, so that the tables' own orders change nothing.
        before = np.argsort(former.columns, kind="stable")
        before = before[now[before] >= 0]
        own = np.setdiff1d(np.arange(len(current)), now[before])
        if fullness is not None:
            own = own[np.argsort(-fullness[own], kind="stable")]
        own = np.sort(own[:MAX_MOMENT_COLUMNS])
        return cls(now[before], before, own, former.transportable[now[former.transportable] < 0])

    def with_moments(self, former: FormerModel) -> tuple[Array, Array]:
        """The shared columns with stored correlations: positions in `former.shareable`, and now.

        :meta private:
        """
        kept = find(self.shared_before.tolist(), former.shareable.tolist())
        return kept[kept >= 0], self.shared[kept >= 0]

    def prior(self, former: FormerModel, width: int, plan: Array | None = None) -> Array:
        """The paper's prior weights `W0 = [Ŵ3; d2·T·Ŵ1]`, in the current columns' order.

        Parameters
        ----------
        former : FormerModel
            The former model, whose weights are `Ŵ`.
        width : int
            The number of current encoded columns.
        plan : ndarray of shape (new columns, lost columns), optional
            The semantic map `T`. Without it, the new columns' prior is 0.

        Returns
        -------
        ndarray of shape (width, classes)

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from reform import CurrentTask, FormerModel
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
        >>> overlap = CurrentTask(X.iloc[1::2, 1:], former).overlap
        >>> overlap.prior(former, 3)[overlap.own]
        array([[0., 0., 0.]])
        """
        former.require_rows("A prior on the weights")
        prior = np.zeros((width, len(former.classes)))
        prior[self.shared] = former.weights[self.shared_before]
        if plan is not None:
            prior[self.own] = transport(plan, former.weights[self.lost])
        return prior
