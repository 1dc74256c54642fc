"""The geometry of the sampled rows, and what spreads over it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from reform.anchor.discriminant import Discriminant
from reform.anchor.sample import Sample
from reform.anchor.settings import AnchorSettings
from reform.current.labels import Labels
from reform.current.task import CurrentTask
from reform.linalg.geometry import neighbour_graph, spread
from reform.linalg.matrix import Array, copied, inverse, unit_rows


@dataclass(frozen=True, eq=False)
class Geometry:
    """The sampled rows at unit length, over all columns and over the new ones, and linked."""

    sample: Sample
    whole: Discriminant
    own: Discriminant
    graph: sparse.csr_array

    @staticmethod
    def of(
        task: CurrentTask, sample: Sample, neighbours: int, settings: AnchorSettings
    ) -> Geometry:
        squashed = sample.rows.prepared
        directions = unit_rows(copied(squashed))
        own = whole = Discriminant.on(directions, settings)
        if task.former and 0 < len(task.overlap.shared) < squashed.shape[1]:
            columns = np.delete(np.arange(squashed.shape[1]), task.overlap.shared)
            own = Discriminant.on(directions[:, columns], settings)
        # Each axis counts by its variance above the noise, which the lesser axes show.
        noise = (
            np.quantile(whole.variances, settings.noise_quantile) if len(whole.variances) > 3 else 0
        )
        axes = settings.graph_axes
        signal = np.clip(1 - noise * inverse(whole.variances[:axes]), 0, 1)
        points: Any = unit_rows(whole.points[:, :axes] * np.sqrt(signal, dtype=np.float32))
        # Among a few rows, every row would be next to every other.
        graph = neighbour_graph(
            points, min(neighbours, len(squashed) // settings.rows_for_a_neighbour)
        )
        return Geometry(sample, whole, own, graph)


def near_labels(graph: sparse.csr_array, labels: Labels, settings: AnchorSettings) -> Array:
    """Log evidence for each class from the labelled rows nearby; even, for a class with none."""
    seeds = np.zeros((graph.shape[0], len(labels.classes)), np.float32)
    seeds[labels.rows, labels.values] = 1
    seeds[:, labels.counts == 0] = 1
    reached = spread(graph, seeds, settings.label_reach, settings.label_steps)
    return np.log(reached / reached.mean(axis=0) + settings.label_floor)
