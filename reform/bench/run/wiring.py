"""What the rules look up: from a job's wildcards to its datasets, method and files."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from reform.bench.data.mirrors import find_unreachable
from reform.bench.reference import check_shipped
from reform.bench.run.folders import (
    has_same_plan,
    stored_plan,
    take_over_folder,
    would_cut_full_run,
)
from reform.bench.run.plan import Entry, Plan, grids_of, make_plan
from reform.bench.run.selection import Selection
from reform.bench.run.settings import checked, read_config
from reform.bench.specs import DatasetSpec, Grid, Run, file_stem, get_run_name, to_json
from reform.errors import listing


class Benchmark:
    """The runs that the config describes. Only `start` changes any file.

    A run is planned when first needed, so only one that uses the suite `auto` probes for data.
    """

    def __init__(self, config: dict[str, Any]) -> None:
        self.selection = Selection(checked(config))
        self.settings = self.selection.settings
        usual = read_config(path) if (path := Path("config.yaml")).exists() else {}
        self._quick = any(
            usual.get(k) != config[k] for k in config.keys() - {"suite", "run", "protocol"}
        )
        self._plans: dict[str, Plan] = {}
        self._targets: dict[str | None, Run] = {}
        self._asked: set[tuple[str, str]] = set()

    def target(self, part: str, suite: str | None = None) -> Run:
        """The run behind a target, such as `table1` or `all`."""
        run = self._target_run(suite)
        if part == "figure3" and not run.datasets("curves"):
            sys.exit("Error: no dataset of this run is in the setting figure3.datasets.")
        if part == "reproduction" and not run.lineups.get(part):
            sys.exit("Error: `datasets` and `methods` select no cell of the paper's Table 1.")
        if not all(run.lineups[experiment] for experiment in run.experiments(part)):
            sys.exit("Error: there is no method to run. Add a file to baselines/.")
        for experiment in run.experiments(part):
            self._check_shipped(run, experiment)
            self._asked.add((run.name, experiment))
        return run

    def shown(self, run: Run) -> list[str]:
        """The experiments in the report: those that the targets ask for, and the finished ones."""
        asked = [experiment for name, experiment in self._asked if name == run.name] or run.usual
        finished = run.finished() if has_same_plan(run) else []
        return [experiment for experiment in run.lineups if experiment in (*asked, *finished)]

    def run(self, wildcards: Any) -> Run:
        return self._plan(wildcards.run).run

    def entry(self, wildcards: Any) -> Entry:
        entries = {(e.experiment, e.method): e for e in self._plan(wildcards.run).entries}
        return _found(entries, (wildcards.experiment, wildcards.method))

    def points(self, wildcards: Any) -> list[Entry]:
        """A tuned method with each point of its grid."""
        stage, prefix = wildcards.experiment, f"{wildcards.method}."
        entries = self._plan(wildcards.run).entries
        return [e for e in entries if e.experiment == stage and e.method.startswith(prefix)]

    def grid(self, wildcards: Any) -> Grid:
        grids = {g.dataset.folder.parts[-2:]: g for g in _grids(self._plan(wildcards.run))}
        return _found(grids, (wildcards.experiment, wildcards.dataset))

    def dataset(self, wildcards: Any) -> DatasetSpec:
        names = {file_stem(name): name for name in self.selection.sources}
        return grids_of(self.selection, _found(names, wildcards.dataset))[0].dataset

    def start(self) -> None:
        for plan in self._plans.values():
            take_over_folder(plan.run)
        self.announce()

    def announce(self) -> None:
        for plan in self._plans.values():
            if plan.run.notice:
                print(plan.run.notice, file=sys.stderr)

    def _check_shipped(self, run: Run, experiment: str) -> None:
        about = {name: run.about[name] for name in run.lineups[experiment] if name in run.shipped}
        if replaced := [name for name in about if name in self.selection.replaced]:
            sys.exit(f"Error: your files change {listing(replaced)}, which `compute` must list.")
        try:
            check_shipped(run.suite, run.settings, run.grids_in(experiment), about)
        except ValueError as error:
            sys.exit(f"Error: {error}")

    def _plan(self, name: str) -> Plan:
        stored = None if name in self._plans else stored_plan(Path("results", name))
        if stored and stored["settings"] == json.loads(to_json(self.settings)):
            # A cluster's node gets one job, and not the target that chose the suite and the name.
            self._plans[name] = self._planned(stored["suite"], name, stored["notice"])
        for suite in (None, "applications", "paper"):
            if name not in self._plans:
                self._target_run(suite)
        return _found(self._plans, name)

    def _target_run(self, suite: str | None) -> Run:
        if suite not in self._targets:
            chosen, notice = (suite, None) if suite else self._suite()
            # A fallback never writes under the name that was meant for the real data.
            name = self.settings["run"] if self.settings["run"] and not notice else chosen
            directory = get_run_name(name, self.settings["protocol"])
            plan = self._planned(chosen, directory, notice)
            if name != self.settings["run"] and would_cut_full_run(plan.run):
                moved = (
                    f"NOTE: results/{directory}/ holds a fuller run, so this one's results are in "
                    f"results/{directory}-quick/. To replace the other, add --config run={name}."
                )
                plan = self._planned(
                    chosen, f"{directory}-quick", f"{notice or ''} {moved}".strip()
                )
            if self._plans.setdefault(plan.run.name, plan).run.suite != chosen:
                sys.exit(f"Error: two suites cannot both write to results/{directory}/.")
            self._targets[suite] = plan.run
            self.announce()
        return self._targets[suite]

    def _planned(self, suite: str, name: str, notice: str | None) -> Plan:
        try:
            plan = make_plan(self.selection, suite, name, notice)
        except ValueError as error:
            sys.exit(f"Error: {error}")
        return replace(plan, run=replace(plan.run, quick=self._quick))

    def _suite(self) -> tuple[str, str | None]:
        suite, names = self.settings["suite"], self.settings["datasets"]
        if suite != "auto":
            return suite, None
        if names != "all":
            homes = [s for s, members in self.selection.suites.items() if set(names) <= {*members}]
            return (homes or ["custom"])[0], None
        sources = [self.selection.source(name)[0] for name in self.selection.suites["paper"]]
        if not (missing := find_unreachable(sources)):
            return "paper", None
        return "builtin", (
            f"NOTE: no source is in reach for {listing(missing, 3)} "
            f"({next(iter(missing.values()))}), so this is suite 'builtin', "
            "not the paper's datasets. Its results are in "
            f"results/{get_run_name('builtin', self.settings['protocol'])}/."
        )


def _grids(plan: Plan) -> list[Grid]:
    return [*plan.run.grids, *(grid for entry in plan.entries for grid in entry.grids)]


def _found(choices: dict[Any, Any], wanted: Any) -> Any:
    if wanted not in choices:
        sys.exit(f"Error: {wanted!r} is not part of this run. Check --config suite= and run=.")
    return choices[wanted]
