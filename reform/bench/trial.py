"""One trial in the current process, exactly as the harness gives it to a method."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from reform.bench.data.dataset import Dataset
from reform.bench.data.fetch import fetch
from reform.bench.protocol.common import common
from reform.bench.protocol.offer import Offer
from reform.bench.protocol.published import prepare_published
from reform.bench.protocol.rows import method_seeds, random_sizes, split_rows
from reform.bench.run.plan import grids_of
from reform.bench.run.selection import Selection
from reform.bench.run.settings import checked, read_config
from reform.bench.specs import OFFERED, PUBLISHED, Cell
from reform.linalg.matrix import Array
from reform.threads import one_blas_thread


@dataclass(frozen=True, repr=False)
class Trial:
    """`X` and `y` are what `fit` gets, and each argument that a method can name is an attribute.

    `X_test` is what the model predicts. No method ever gets `y_test`.
    """

    dataset: Dataset
    offer: Offer
    offered: Array
    labelled: Array
    test: Array
    seeds: tuple[int, int]

    @property
    def X(self) -> pd.DataFrame:
        return self.offer.labelled(self.labelled)

    @property
    def y(self) -> Array:
        return self.dataset.y[self.labelled]

    @property
    def unlabelled(self) -> pd.DataFrame:
        return self.offer.unlabelled(self.labelled)

    @property
    def X_test(self) -> pd.DataFrame:
        return self.offer.test(self.test)

    @property
    def y_test(self) -> Array:
        return self.dataset.y[self.test]

    @property
    def seed(self) -> int:
        return self.seeds[1]

    def __getattr__(self, name: str) -> Any:
        if name not in OFFERED:
            raise AttributeError(f"A trial has no {name!r}.")
        return self.offer.argument(name)

    def __repr__(self) -> str:
        return f"Trial({len(self.labelled):,} labelled rows, {len(self.test):,} test rows)"


def load_trial(
    dataset: str,
    trial: int = 0,
    *,
    preparation: str | None = "standard",
    overlap: float | None = None,
    shots: int | None = None,
    labels: int | None = None,
    configfile: str | Path | None = None,
) -> Trial:
    """Load one trial of the benchmark, exactly as a method would get it.

    It follows the `config.yaml` of the current folder, if that is a benchmark's folder.

    Parameters
    ----------
    dataset : str
        A built-in dataset's name, or one from `extra_datasets`.
    trial : int, default=0
        The trial's number, from 0.
    preparation : str or None, default="standard"
        How the rows are encoded and scaled, as a method's `PREPARATION` says.
    overlap : float, optional
        The share of the columns that both tasks have. By default, the config's.
    shots : int, optional
        Labels for each class, in a trial of Table 1. By default, the config's.
    labels : int, optional
        A number of random labels. This gives a trial of the target `labels` instead.
    configfile : str or Path, optional
        A study's config, whose settings override those of `config.yaml`.

    Returns
    -------
    Trial
        Its attributes are `X`, `y`, `X_test`, `y_test`, and each argument that a method's `fit`
        can name, such as `unlabelled` and `former`.

    Examples
    --------
    >>> from reform.bench import load_trial
    >>> trial = load_trial("wine", shots=2)
    >>> trial.X.shape
    (6, 7)
    """
    if trial < 0 or min(shots or 1, (labels or 0) + 1) < 1 or not 0 < (overlap or 0.5) < 1:
        raise ValueError("Trials and labels count from 0, shots from 1, and overlap is a share.")
    if shots is not None and labels is not None:
        raise ValueError("Give labels a class as `shots`, or random `labels`, not both.")
    config = local_config(configfile)
    config |= {"settings": {}, "focus": None, "methods": "all", "compute": "all"}
    config["figure3"] = (config.get("figure3") or {}) | {"methods": []}
    grids = grids_of(Selection(checked(config)), dataset)
    grid = grids[0 if labels is None else -1]
    spec, (usual_overlap, usual_shots) = grid.dataset, grid.points[0]
    count = shots or usual_shots if labels is None else labels
    cell = Cell(trial, 0 if spec.is_pair else overlap or usual_overlap, count)
    data = fetch(spec.source)
    if labels is None and data.kind != "classes":
        raise ValueError(f"Dataset {dataset!r} has a numeric target, so give a number of `labels`.")
    rows = split_rows(data, spec.protocol, cell)
    most = min(map(len, rows.queues)) - 1 if labels is None else random_sizes(data)[1]
    if count > most:
        raise ValueError(f"Dataset {dataset!r} has room for {most:,}, not {count:,}.")
    with one_blas_thread():
        is_scaled = preparation is not None and spec.protocol.name == PUBLISHED
        prepare = prepare_published if is_scaled else common
        offer = Offer(data, prepare(data, spec.protocol, spec.base(cell)), preparation)
    labelled, test = rows.labelled(count), rows.tested(count)
    return Trial(data, offer, rows.current, labelled, test, method_seeds(spec, cell))


def local_config(configfile: str | Path | None) -> dict[str, Any]:
    """The benchmark folder's config.yaml, extended by `configfile` as Snakemake would."""
    in_a_benchmark = Path("Snakefile").is_file() and Path("config.yaml").is_file()
    config = read_config(Path("config.yaml")) if in_a_benchmark else {}
    if configfile:
        from snakemake.utils import update_config

        update_config(config, read_config(Path(configfile)))
    return config
