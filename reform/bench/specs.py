"""What a run is made of: datasets, methods and cells, and where their files lie.

Snakemake imports this to plan its jobs, so it imports nothing heavy.
"""

import hashlib
import json
import re
from dataclasses import dataclass, field, is_dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from reform.bench import cache
from reform.bench.data.catalog import Source

PREPARED = Path("results/prepared")
SETTLED = ("ok", "not_applicable")
METRICS_FOLDER = Path("metrics")
PROVENANCE = "provenance.json"
# The values of the setting `protocol`.
STANDARDISED, PUBLISHED = "standardised", "published"
# The reproduction's trials in each split of the columns and rows.
DRAWS_PER_SPLIT = 10
# Each experiment's trial file, in a run's folder. The curves have `trials/shots.csv` too.
TRIAL_FILES = {
    "table1": "trials/table1.csv",
    "curves": "trials/overlap.csv",
    "labels": "trials/labels.csv",
    "reproduction": "trials/reproduction.csv",
}
WEIGHTS, SUMMARY = "former model (weights only)", "former model (full summary)"
# The arguments that a method may name, each with its description in the tables.
OFFERED = {
    "unlabelled": ["unlabelled"],
    "current": ["unlabelled"],
    "shared": [],
    "former": [SUMMARY],
    "formers": [SUMMARY],
    # Methods that set `FORMER = "weights"` get this in place of `former`.
    "former_weights": [WEIGHTS],
    "history": ["former rows"],
    "former_data": ["former rows"],
    "former_network": ["former network"],
    "cost": [WEIGHTS, "unlabelled"],
    "embeddings": ["embeddings"],
}
# The harness supplies these arguments, so the config cannot set them.
SUPPLIED = {*OFFERED, "seed", "precomputed"}


_load = lru_cache(maxsize=64)(cache.load)


def to_json(value: Any) -> str:
    def plain(item: Any) -> Any:
        return vars(item) if is_dataclass(item) else str(item)

    return json.dumps(value, default=plain)


def key(*parts: Any) -> str:
    return hashlib.sha256(to_json(parts).encode()).hexdigest()[:16]


def slug(name: str) -> str:
    """A name as part of a path."""
    return re.sub(r"[^A-Za-z0-9_+-]", "_", name)[:60]


def file_stem(name: str) -> str:
    """A name as a wildcard's value. One that `slug` alters gets a suffix, to stay unique."""
    return name if slug(name) == name else f"{slug(name)}-{key(name)[:6]}"


class Metric(NamedTuple):
    title: str
    higher_is_better: bool = True


METRICS = {
    "accuracy": Metric("Accuracy"),
    "balanced_accuracy": Metric("Balanced accuracy"),
    "auc": Metric("AUC"),
    "log_loss": Metric("Log loss", False),
    "macro_f1": Metric("Macro-F1"),
    "relative_rmse": Metric("Relative RMSE", False),
}


def get_run_name(name: str, protocol: str) -> str:
    """A run under the published protocol has directories of its own."""
    return f"{name}-{PUBLISHED}" if protocol == PUBLISHED else name


def metric_files() -> list[Path]:
    return sorted(METRICS_FOLDER.glob("[!_.]*.py"))


class Cell(NamedTuple):
    """`shots` counts the labels of each class or, where they are drawn at random, all labels."""

    trial: int
    overlap: float
    shots: int

    @property
    def name(self) -> str:
        return f"{self.trial}-{self.overlap}-{self.shots}"


@dataclass(frozen=True)
class Outcome:
    """The status and cost of one cell. If it failed, `detail` is the traceback.

    `passed` names the arguments in `OFFERED` that the method received, and `settings` describes its
    other arguments. `precompute_seconds` is the total time of the work that this cell shares with
    others, before that is divided among them.
    """

    status: str
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    detail: str | None = None
    passed: tuple[str, ...] = ()
    settings: str = ""
    precompute_seconds: float = 0
    peak_mb: float | None = None
    chosen: bool = False


class Predicted(NamedTuple):
    """A method's output for a cell's test rows. Classes are indices into the dataset's classes."""

    predictions: Any
    probabilities: Any | None


class AnswerKey(NamedTuple):
    """A cell's test rows and true labels. If `classes` is set, the labels are indices into it."""

    rows: Any
    truth: Any
    classes: Any | None


@dataclass(frozen=True)
class Protocol:
    """Everything that a trial depends on, beside its number and the data.

    `pool` rows of each class are set aside for labels before the test rows are chosen. Labels
    `at_random` have a split of their own. `draw_count` consecutive trials have one split of the
    columns and rows, and differ only in their labels.
    """

    dataset: str
    change: str | None
    seed: int
    pool: int
    unlabelled: str
    at_random: bool = False
    name: str = STANDARDISED
    draw_count: int = 1

    def get_first_trial(self, trial: int) -> int:
        """The first trial that has the same split as `trial`."""
        return trial - trial % self.draw_count


@dataclass(frozen=True)
class DatasetSpec:
    """A dataset in one experiment, whose trials are prepared in `folder`.

    `data_key` is a digest of the source, the user's files and the code that reads them.
    """

    name: str
    source: Source
    protocol: Protocol
    data_key: str
    folder: Path

    @property
    def is_pair(self) -> bool:
        return self.source.is_pair

    @property
    def data_path(self) -> Path:
        return Path("data/tables", f"{file_stem(self.source.name)}.pickle")

    @property
    def facts_path(self) -> Path:
        return self.data_path.with_suffix(".facts")

    def facts(self) -> dict[str, Any]:
        """The summary that the rule `fetch` stored. See `Dataset.facts`."""
        return _load(self.facts_path.absolute())

    def shown_overlap(self, planned: float) -> float:
        """The overlap to report. A pair's is fixed by its columns, and not by the cell."""
        return self.facts()["overlap"] if self.is_pair else planned

    def base(self, cell: Cell) -> Cell:
        """The first cell whose methods see the same rows and columns as this one's.

        The trials of a pair or of one split see the same rows, unless test rows are held out.
        Labels beyond
        the pool may then have to be let in.
        """
        if self.protocol.at_random:
            return cell._replace(shots=0)
        if self.protocol.unlabelled == "held_out":
            return cell._replace(shots=max(cell.shots, self.protocol.pool))
        trial = 0 if self.is_pair else self.protocol.get_first_trial(cell.trial)
        return Cell(trial, cell.overlap, self.protocol.pool)

    def common_path(self, cell: Cell) -> Path:
        return self.folder / f"{self.base(cell).name}.pickle"


@dataclass(frozen=True)
class MethodSpec:
    """A method's file and settings. `code` is a digest of its `files` and `packages`.

    `asks` lists the arguments found by reading the source, while each `Outcome` records those that
    were really passed. `targets` is set only for a method that is a Snakemake rule, since a Python
    file states its own when it is imported.
    """

    name: str
    path: str
    settings: dict[str, Any] = field(default_factory=dict)
    asks: list[str] = field(default_factory=list)
    code: str = ""
    files: list[str] = field(default_factory=list)
    packages: dict[str, str] = field(default_factory=dict)
    targets: list[str] = field(default_factory=list)

    @property
    def is_rule(self) -> bool:
        return self.path.endswith(".smk")


def tuned_candidate(candidates: list[MethodSpec], tuning: str | None) -> MethodSpec:
    """The candidate that won the tuning. `tuning` is the file that records it, if any."""
    return candidates[cache.load(Path(tuning)).best if tuning else 0]


@dataclass(frozen=True)
class About:
    """How a method is shown. It may be a variant of a `base`, or the user's `own`.

    A `standard` one ships with the harness, and has the settings that it came with.
    """

    title: str
    description: str
    base: str | None
    own: bool
    standard: bool


@dataclass(frozen=True)
class Grid:
    """The cells of one dataset in one experiment: every trial at each (overlap, shots)."""

    dataset: DatasetSpec
    experiment: str
    trials: int
    points: list[list[Any]]

    @property
    def cells(self) -> list[Cell]:
        return [Cell(trial, *point) for trial in range(self.trials) for point in self.points]

    def feasible_cells(self) -> list[Cell]:
        """The cells that can run: a budget must fit the pool, and shots need classes."""
        facts = self.dataset.facts()
        if self.dataset.protocol.at_random:
            return [cell for cell in self.cells if cell.shots <= facts["pool"]]
        return self.cells if facts["kind"] == "classes" else []

    def bases(self) -> list[Cell]:
        return sorted(set(map(self.dataset.base, self.feasible_cells())))


@dataclass(frozen=True)
class Run:
    """What the tables and figures describe. `lineups` names each experiment's methods, in order.

    The target `all` runs the `usual` experiments. `methods` has every candidate of a tuned method,
    and `tunings` the file that chooses among them, by experiment and name. The `shipped` methods
    do not run. `library` and `presenting_code` are digests of the code behind scores and tables.
    A `quick` run differs from config.yaml in more than its suite and its name.
    """

    name: str
    suite: str
    notice: str | None
    grids: list[Grid]
    methods: list[MethodSpec]
    lineups: dict[str, list[str]]
    shipped: list[str]
    usual: list[str]
    settings: dict[str, Any]
    library: str
    presenting_code: str
    about: dict[str, About]
    tunings: dict[str, dict[str, str]]
    quick: bool = False

    @property
    def folder(self) -> Path:
        return Path("results", self.name)

    @property
    def figures(self) -> Path:
        return Path("figures", self.name)

    @property
    def titles(self) -> dict[str, str]:
        return {name: about.title for name, about in self.about.items()}

    def method(self, name: str, experiment: str) -> MethodSpec:
        """The method with the settings that ran, after any tuning."""
        candidates = [method for method in self.methods if method.name == name]
        return tuned_candidate(candidates, self.tunings.get(experiment, {}).get(name))

    def grids_in(self, experiment: str) -> list[Grid]:
        return [grid for grid in self.grids if grid.experiment == experiment]

    def datasets(self, experiment: str = "table1") -> list[DatasetSpec]:
        return [grid.dataset for grid in self.grids_in(experiment)]

    def scored_datasets(self, experiment: str = "table1") -> list[DatasetSpec]:
        """The datasets that have at least one feasible cell."""
        return [grid.dataset for grid in self.grids_in(experiment) if grid.feasible_cells()]

    def experiments(self, part: str) -> list[str]:
        """The experiments behind a target, such as `table1` or `all`."""
        return {"all": self.usual, "figure3": ["curves"]}.get(part, [part])

    def score_files(self, experiment: str) -> list[str]:
        computed = [name for name in self.lineups[experiment] if name not in self.shipped]
        return [f"{self.folder}/scores/{experiment}/{file_stem(name)}.json" for name in computed]

    def trial_file(self, experiment: str) -> Path:
        return self.folder / TRIAL_FILES[experiment]

    def finished(self) -> list[str]:
        """The experiments whose trials are written. A new plan first removes the last one's."""
        return [experiment for experiment in self.lineups if self.trial_file(experiment).exists()]

    def bar_datasets(self, number: int) -> list[DatasetSpec]:
        """The datasets of Figure 4 or 5."""
        reader = {4: "reviewers", 5: "papers"}[number]
        return [dataset for dataset in self.datasets() if dataset.source.reader == reader]
