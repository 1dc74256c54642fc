import os
import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError

from reform.bench.cache import cut_off
from reform.bench.methods.builtin import RIVALS
from reform.bench.run.plan import rule_folder
from reform.bench.run.processes import run_job
from reform.bench.run.wiring import Benchmark
from reform.bench.specs import key
from reform.errors import unknown

try:
    BENCH = Benchmark(config)
except ValueError as error:
    sys.exit(f"Error: {error}")

# Snakemake keeps each job's parameters in .snakemake. If that is deleted, nothing can tell which
# results are stale, so this file is new, and everything runs again.
RECORDS = Path(".snakemake/records-began")
if not RECORDS.exists():
    RECORDS.parent.mkdir(exist_ok=True)
    RECORDS.touch()

CPUS = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
MOST_WORKERS = 8
OTHER_METRICS = ["balanced_accuracy", "auc", "log_loss", "macro_f1"]


wildcard_constraints:
    run="[^/.][^/]*",
    experiment="[^/]+",
    dataset="[^/]+",
    method="[^/]+",


onstart:
    BENCH.start()


onsuccess:
    BENCH.announce()


onerror:
    BENCH.announce()


def cores():
    try:
        return workflow.cores
    except WorkflowError:  # A cluster has no total, and its profile sets each job's threads.
        return CPUS


def share_of_cores(jobs):
    """The threads of each of so many jobs at once."""
    return min(max(cores() // min(jobs, CPUS), 1), MOST_WORKERS * max(cores() // CPUS, 1))


def workers(threads):
    """A job's processes. With `--cores 8` on two CPUs, four threads stand for one CPU."""
    return max(threads * min(CPUS, cores()) // cores(), 1)


def predict_threads(wildcards):
    """Two jobs at once fill each other's pauses. A user's own method often runs alone."""
    run, method = BENCH.run(wildcards), BENCH.entry(wildcards).candidates[0]
    alone = run.about[method.name].own or len(run.about) - len(run.shipped) == 1
    return share_of_cores(1 if alone else 2)


def predict_priority(wildcards):
    """Long jobs start first, or the last of them would leave the other cores idle."""
    method = BENCH.entry(wildcards).candidates[0]
    curves = wildcards.experiment == "curves"
    return 1 + 20 * (method.name in RIVALS) + 10 * curves + len(method.asks)


def memory(wildcards, threads):
    return 2000 * threads


def datasets(wildcards):
    return [grid.dataset for grid in BENCH.entry(wildcards).grids]


def plan_digest(wildcards):
    """It covers the settings, the methods and the code that writes the tables."""
    return key(BENCH.run(wildcards))


def scores(run, experiments):
    """What a table of these experiments is written from."""
    files = []
    for experiment in experiments:
        files += [*run.score_files(experiment), *run.tunings[experiment].values()]
        files += [str(dataset.facts_path) for dataset in run.datasets(experiment)]
    return list(dict.fromkeys(files))


def shown_results(wildcards):
    run = BENCH.run(wildcards)
    experiments = BENCH.shown(run)
    return [*map(run.trial_file, experiments), *scores(run, experiments)]


def shown_former_models(wildcards):
    """The report has an example of a semantic map, from one of Table 1's trials."""
    run = BENCH.run(wildcards)
    return [dataset.folder for dataset in run.datasets()] * ("table1" in BENCH.shown(run))


def get_reproduction_figure(wildcards):
    run = BENCH.run(wildcards)
    return [run.figures / "reproduction.png"] * ("reproduction" in BENCH.shown(run))


def outputs(run, part):
    """What a target, such as `table1` or `all`, writes."""
    written_by = {
        "table1": rules.write_table1,
        "curves": rules.draw_figure3,
        "labels": rules.write_labels,
        "reproduction": rules.write_reproduction,
    }
    patterns = [path for name in run.experiments(part) for path in written_by[name].output]
    patterns += rules.record_provenance.output
    if part in ("all", "labels"):
        patterns += rules.write_report.output
    files = [pattern.format(run=run.name) for pattern in patterns]
    numbers = [number for number in (4, 5) if part == "all" and run.bar_datasets(number)]
    return files + expand(rules.draw_bars.output, run=run.name, number=numbers)


def target(part, suite=None):
    def files(wildcards):
        run = BENCH.target(part, suite)
        return [*outputs(run, part), f"{run.folder}/checks/{part}.txt"]

    return files


# What a method's own rule reads and writes, where `job` is `<run>/<experiment>/<dataset>`.
# See baselines/examples/.
EXPORTED = "results/prepared/.exported/{job}"


def predictions(name):
    if name not in BENCH.selection.methods:
        raise unknown("method", name, BENCH.selection.methods)
    return f"{rule_folder(BENCH.selection.methods[name])}/{{job}}"
