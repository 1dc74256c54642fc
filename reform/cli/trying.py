"""`reform try`: run one method on one trial in this process, with no cache and full tracebacks."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import yaml

from reform.bench import cache
from reform.bench.methods.answers import checked_predictions, checked_probabilities
from reform.bench.methods.calling import Method
from reform.bench.present.metrics import Scorer
from reform.bench.run.plan import tuning_path
from reform.bench.run.selection import Selection
from reform.bench.run.settings import checked, typed
from reform.bench.specs import MethodSpec, Predicted, get_run_name
from reform.bench.trial import Trial, load_trial, local_config
from reform.errors import MethodError, unknown
from reform.threads import one_blas_thread


def run(arguments: Namespace) -> list[str]:
    selection = Selection(checked(local_config(arguments.configfile)))
    if arguments.method not in selection.methods:
        raise unknown("method", arguments.method, selection.methods)
    at_random = arguments.labels is not None
    spec, notes = _tuned(selection, arguments.method, "labels" if at_random else "table1")
    if spec.is_rule:
        raise ValueError(f"{spec.name!r} is a rule, which only Snakemake can run.")
    given = {name: typed(yaml.safe_load(value)) for name, value in arguments.set}
    with MethodError.guard():
        method = Method(replace(spec, settings=spec.settings | given))
    for name in given.keys() - {"preparation", *method.parameters}:
        if not method.takes_any_setting:
            raise unknown(f"setting of {spec.name}:", name, method.parameters)
    trial = load_trial(
        arguments.dataset,
        arguments.trial,
        preparation=method.style,
        overlap=arguments.overlap,
        shots=arguments.shots,
        labels=arguments.labels,
        configfile=arguments.configfile,
    )
    if trial.dataset.kind not in method.targets:
        raise ValueError(f"{spec.name!r} is not for this dataset's target: see its TARGETS.")
    with MethodError.guard(), one_blas_thread():
        if method.chooses and arguments.labels:
            positions = method.choose(trial.offer, arguments.labels, trial.seeds)[0]
            trial = replace(trial, labelled=trial.offered[positions])
            notes.append("It chose its rows to label.")
        predicted, seconds = _predicted(method, trial)
    classes = trial.dataset.classes if trial.dataset.kind == "classes" else None
    truth = trial.y_test if classes is None else classes.searchsorted(trial.y_test)
    scores = Scorer()(truth, predicted, classes)
    return [
        f"{spec.name} on {arguments.dataset}, trial {arguments.trial}: {len(trial.y):,} labelled "
        f"rows and {len(truth):,} test rows, in {seconds:.2g} s",
        f"Settings: {method.described_settings or 'none'}",
        *notes,
        *(f"{name}: {score:.6f}" for name, score in scores.items() if score is not None),
    ]


def _tuned(selection: Selection, name: str, experiment: str) -> tuple[MethodSpec, list[str]]:
    """The method with the point of its grid that the study's last run chose, and a note on that."""
    candidates, settings = selection.candidates[name], selection.settings
    if len(candidates) == 1:
        return candidates[0], []
    suites = selection.suites if settings["suite"] == "auto" else [settings["suite"]]
    runs = [get_run_name(run, settings["protocol"]) for run in [settings["run"], *suites] if run]
    paths = [tuning_path(run, experiment, name) for run in runs]
    for path in filter(Path.exists, paths):
        tuning = cache.load(path)
        if tuning.tried == [candidate.settings for candidate in candidates]:
            return candidates[tuning.best], [f"Its grid was tuned in {path.parents[2]}/."]
    return candidates[0], ["Its grid is not tuned yet, so this starts from the first point."]


def _predicted(method: Method, trial: Trial) -> tuple[Predicted, float]:
    data, rows = trial.dataset, len(trial.test)
    answer = method.run(trial.offer, trial.labelled, trial.y, trial.test, trial.seeds)
    probabilities = None
    if data.kind == "classes" and hasattr(answer.model, "predict_proba"):
        probabilities = checked_probabilities(
            answer.probabilities(), answer.model, data, trial.y, rows
        )
    seconds = answer.precompute_seconds + (answer.fit_seconds or 0) + (answer.predict_seconds or 0)
    return Predicted(checked_predictions(answer.predictions, data, rows), probabilities), seconds
