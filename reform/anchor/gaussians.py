"""The former task's Gaussian class model, applied to the current task's shared columns."""

import numpy as np

from reform.adapted.model import AdaptedModel
from reform.adapted.sources import Blend, GaussianSource, Source
from reform.current.task import CurrentTask
from reform.errors import NotApplicableError
from reform.former.groups import ClassModel, Mixture
from reform.linalg.matrix import Array


def gaussians(
    model: ClassModel, kept: Array, shared: Array, means: Array, classes: Array, sizes: Array
) -> Mixture:
    """Groups with these `means` on the shared columns, under the former covariance."""
    weights = model.whiten(kept, means)
    within_class = sizes / np.bincount(classes, sizes)[classes]
    offsets = np.log(within_class) - 0.5 * (means * weights.T).sum(axis=1)
    return Mixture(shared, weights.astype(np.float32), offsets.astype(np.float32), classes)


def shared_class_model(task: CurrentTask) -> AdaptedModel:
    """Apply the former model's Gaussian classes to the shared columns, without adapting them.

    Parameters
    ----------
    task : CurrentTask
        The current rows, with a former model of classes.

    Returns
    -------
    AdaptedModel
        A classifier that reads only the shared columns and keeps the former class shares.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from reform import CurrentTask, FormerModel, shared_class_model
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> former = FormerModel.from_data(X.iloc[::2, 1:], y[::2])
    >>> current = X.iloc[1::2, :3]
    >>> shared_class_model(CurrentTask(current, former)).predict(current[:2])
    array([0, 0])
    """
    former = task.former
    if former is None or former.number:
        raise NotApplicableError("This needs a former model of classes.")
    model = former.class_model
    kept, shared = task.overlap.with_moments(former)
    sources: list[Source] = []
    if len(kept):
        mixture = gaussians(model, kept, shared, model.means[:, kept], model.classes, model.sizes)
        sources.append(GaussianSource(mixture))
    blend = Blend(sources, np.ones(len(sources)), np.log(former.counts))
    return task.adapted("Former", former.target, "squashed", blend)
