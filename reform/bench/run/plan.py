"""From the settings to a run: its datasets' cells, and each method's part in each experiment."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

from reform.bench.data.catalog import LABEL_SUITES, table_of
from reform.bench.fingerprints import presenting_code
from reform.bench.present import paper
from reform.bench.run.selection import Selection
from reform.bench.specs import (
    DRAWS_PER_SPLIT,
    PREPARED,
    PUBLISHED,
    TRIAL_FILES,
    DatasetSpec,
    Grid,
    MethodSpec,
    Protocol,
    Run,
    file_stem,
    key,
)
from reform.errors import listing

# Where methods that are Snakemake rules write their predictions.
BY_RULE = PREPARED / ".by_rule"
_PAPER_TRIALS = 30


@dataclass(frozen=True)
class Entry:
    """One method in one experiment. Its first three fields are its jobs' wildcards.

    It has several `candidates` if it is tuned, and then the file `tuning` says which one runs.
    """

    run: str
    experiment: str
    method: str
    candidates: list[MethodSpec]
    grids: list[Grid]
    tuning: str | None = None

    @property
    def predictions(self) -> Path:
        return Path("results", self.run, "predictions", self.experiment, f"{self.method}.parquet")

    @property
    def scores(self) -> Path:
        return Path("results", self.run, "scores", self.experiment, f"{self.method}.json")

    @property
    def log(self) -> Path:
        return Path("results/logs", self.run, "predict", self.experiment, f"{self.method}.log")

    @property
    def answer_keys(self) -> list[Path]:
        folder = Path("results", self.run, "truth", self.experiment)
        return [folder / f"{grid.dataset.folder.name}.parquet" for grid in self.grids]

    @property
    def rule_folders(self) -> dict[str, str]:
        """Where a method that is a rule writes its predictions, by dataset."""
        method = self.candidates[0]
        datasets = [grid.dataset for grid in self.grids] if method.is_rule else []
        return {d.name: f"{rule_folder(method)}/{d.folder.relative_to(PREPARED)}" for d in datasets}


@dataclass(frozen=True)
class Plan:
    """`entries` include each point of a grid, in the experiment `tune_table1` or `tune_labels`."""

    run: Run
    entries: list[Entry]


def rule_folder(method: MethodSpec) -> Path:
    """A rule's output folder. Its name has a digest, so editing a helper reruns the rule."""
    return BY_RULE / f"{file_stem(method.name)}.{method.code}"


def tuning_path(run: str, experiment: str, method: str) -> Path:
    """Figure 3 uses the settings that were chosen for Table 1."""
    stage = "tune_labels" if experiment == "labels" else "tune_table1"
    return Path("results", run, "tuning", stage, f"{file_stem(method)}.pickle")


def make_plan(selection: Selection, suite: str, name: str, notice: str | None = None) -> Plan:
    grids = [
        _placed(grid, name, grid.experiment)
        for dataset in selection.datasets(suite)
        for grid in grids_of(selection, dataset)
        if grid.experiment != "reproduction" or suite == "paper"
    ]
    entries: list[Entry] = []
    lineups: dict[str, list[str]] = {}
    tunings: dict[str, dict[str, str]] = {}
    for experiment in TRIAL_FILES:
        if not (part := [grid for grid in grids if grid.experiment == experiment]):
            continue
        lineups[experiment] = [method.name for method in selection.methods_of(experiment, suite)]
        tunings[experiment] = {}
        for method in filter(selection.is_computed, lineups[experiment]):
            candidates = selection.get_candidates(method, experiment)
            entry = Entry(name, experiment, file_stem(method), candidates, part)
            if len(entry.candidates) > 1:
                tunings[experiment][method] = tuning = str(tuning_path(name, experiment, method))
                entry = replace(entry, tuning=tuning)
                entries += _points(selection, suite, entry)
            entries.append(entry)
    names = list(dict.fromkeys(method for lineup in lineups.values() for method in lineup))
    run = Run(
        name=name,
        suite=suite,
        notice=notice,
        grids=grids,
        methods=[candidate for method in names for candidate in selection.candidates[method]],
        lineups=lineups,
        shipped=[method for method in names if not selection.is_computed(method)],
        usual=_list_default_experiments(suite, lineups),
        settings=selection.settings,
        library=selection.library,
        presenting_code=key(presenting_code(), selection.metrics.code),
        about={method: selection.about[method] for method in names},
        tunings=tunings,
    )
    return Plan(run, list({entry.scores: entry for entry in entries}.values()))


def _list_default_experiments(suite: str, lineups: dict[str, list[str]]) -> list[str]:
    """Those of the target `all`. It has the reproduction if the run has the paper's six methods."""
    if suite in LABEL_SUITES:
        return ["labels"]
    experiments = [name for name in ("table1", "curves") if name in lineups]
    return experiments + ["reproduction"] * (lineups.get("reproduction") == paper.TABLE1_METHODS)


def _placed(grid: Grid, run: str, experiment: str) -> Grid:
    folder = PREPARED / run / experiment / file_stem(grid.dataset.name)
    return replace(grid, dataset=replace(grid.dataset, folder=folder))


def _points(selection: Selection, suite: str, tuned: Entry) -> list[Entry]:
    """Each of the method's candidates on a dev suite."""
    experiment = "labels" if tuned.experiment == "labels" else "table1"
    dev, stage = selection.tuning_suite(suite, experiment), f"tune_{experiment}"
    grids = [
        _placed(replace(grid, trials=selection.settings["tuning"]["trials"]), tuned.run, stage)
        for dataset in selection.suites[dev]
        for grid in grids_of(selection, dataset)
        if grid.experiment == experiment
    ]
    reported = {table_of(grid.dataset.source) for grid in tuned.grids}
    both = {grid.dataset.name for grid in grids if table_of(grid.dataset.source) in reported}
    if both and not (suite == dev or suite.startswith("dev")):
        raise ValueError(
            f"Suite {dev!r} would tune {tuned.candidates[0].name!r} on {listing(sorted(both))}, "
            "from a table which this run reports. Name another in the setting tuning.suite."
        )
    points = []
    for candidate in tuned.candidates:
        settings = " ".join(f"{name}={value!r}" for name, value in candidate.settings.items())
        stem = f"{tuned.method}.{file_stem(settings)}"
        points.append(Entry(tuned.run, stage, stem, [candidate], grids))
    return points


def grids_of(selection: Selection, name: str) -> list[Grid]:
    """A dataset's cells in each experiment."""
    settings, curves, labels = (
        selection.settings,
        selection.settings["figure3"],
        selection.settings["labels"],
    )
    source, change = selection.source(name)
    for path in source.paths.values():
        if not Path(path).is_file():
            raise ValueError(f"Dataset {source.name!r}: there is no file {path}.")
    is_pair, data_key = source.is_pair, selection.data_key(source)
    overlap, shots = 0 if is_pair else settings["overlap"], source.shots or settings["shots"]

    def grid(experiment: str, protocol: Protocol, trials: int, points: list[list]) -> Grid:
        dataset = DatasetSpec(name, source, protocol, data_key, PREPARED)
        return Grid(dataset, experiment, settings["trials"] or trials, sorted(points))

    seed, pool = settings["seed"], max(shots, source.pool)
    by_class = Protocol(source.name, change, seed, pool, settings["unlabelled"])
    if settings["protocol"] == PUBLISHED:
        # All trials have one split.
        by_class = replace(by_class, name=PUBLISHED, draw_count=sys.maxsize)
    grids = [grid("table1", by_class, _PAPER_TRIALS, [[overlap, shots]])]
    if name in curves["datasets"]:
        if is_pair:
            raise ValueError(f"figure3.datasets: {name!r} is a pair, whose overlap cannot vary.")
        points = [[value, shots] for value in curves["overlaps"]]
        points += [[overlap, n] for n in curves["shots"] if [overlap, n] not in points]
        grids.append(grid("curves", by_class, _PAPER_TRIALS, points))
    if (name, "svm") in paper.TABLE1 and source.reader != "user" and not source.stand_in:
        protocol = Protocol(
            name, None, seed, paper.TABLE1_SHOTS, "all", name=PUBLISHED, draw_count=DRAWS_PER_SPLIT
        )
        dataset = DatasetSpec(name, source, protocol, data_key, PREPARED)
        trial_count = settings["reproduction"]["splits"] * DRAWS_PER_SPLIT
        points = [[paper.TABLE1_OVERLAP, paper.TABLE1_SHOTS]]
        grids.append(Grid(dataset, "reproduction", trial_count, points))
    usual = source.label_plan
    overlaps = [0] if is_pair else labels["overlaps"] or usual.overlaps
    points = [[value, n] for value in overlaps for n in labels["budgets"] or usual.budgets]
    at_random = replace(by_class, pool=0, unlabelled="held_out", at_random=True)
    return [*grids, grid("labels", at_random, usual.trials, points)]
