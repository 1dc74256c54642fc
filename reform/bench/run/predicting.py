"""Run one method on one cell, and check what it predicted. No test label is read here."""

import resource
import sys
import traceback
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np

from reform import NotApplicableError
from reform.bench.data.dataset import Dataset
from reform.bench.methods.answers import checked_predictions, checked_probabilities
from reform.bench.methods.calling import Answer, Method
from reform.bench.methods.exchange import read_answer
from reform.bench.methods.isolation import ADVICE, Shadow
from reform.bench.protocol.prepare import open_trial
from reform.bench.protocol.rows import method_seeds
from reform.bench.specs import Cell, DatasetSpec, MethodSpec, Outcome, Predicted
from reform.linalg.matrix import Array

_REUSE = {"former", "former_weights", "formers", "history", "former_data", "former_network", "cost"}

# The unit of `ru_maxrss`, in megabytes.
_MEMORY_UNIT = 1e-6 if sys.platform == "darwin" else 1024e-6


class Predictor:
    """Runs a Python method, or reads the predictions that a rule left in `folders`, by dataset."""

    def __init__(self, spec: MethodSpec, shadow: Shadow, folders: dict[str, str]) -> None:
        self._spec, self._shadow, self._folders = spec, shadow, folders
        with chdir(shadow.home):
            self._method = None if spec.is_rule else Method(spec)

    def __call__(self, spec: DatasetSpec, cell: Cell) -> tuple[Outcome, Predicted | None]:
        try:
            outcome, predicted = self._attempt(spec, cell)
            self._shadow.check_imports()
        except (Exception, SystemExit) as error:
            outcome, predicted = failure(error, self._shadow), None
        if not (method := self._method):
            return replace(outcome, passed=tuple(self._spec.asks)), predicted
        return replace(
            outcome,
            passed=tuple(sorted(method.passed)),
            settings=method.described_settings,
            peak_mb=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MEMORY_UNIT,
            chosen=method.chooses and spec.protocol.at_random,
        ), predicted

    def _attempt(self, spec: DatasetSpec, cell: Cell) -> tuple[Outcome, Predicted | None]:
        method = self._method
        if spec.facts()["kind"] not in (method or self._spec).targets:
            return Outcome("not_applicable"), None
        dataset, offer, rows = open_trial(spec, cell, method.style if method else None)
        labelled, test = rows.labelled(cell.shots), rows.tested(cell.shots)
        seeds, choosing_seconds = method_seeds(spec, cell), 0.0
        try:
            # Only with labels at random does `current` hold no test row.
            if method and method.chooses and spec.protocol.at_random and cell.shots:
                positions, choosing_seconds = method.choose(offer, cell.shots, seeds)
                labelled = rows.current[positions]
            y = dataset.y[labelled]
            if method:
                try:
                    answer = method.run(offer, labelled, y.copy(), test, seeds)
                except Exception as error:
                    if method.passed & _REUSE:
                        raise
                    answer = _without_a_choice(error, dataset, y, len(test))
            else:
                answer = read_answer(Path(self._folders[spec.name]), cell, len(y))
            predictions = checked_predictions(answer.predictions, dataset, len(test))
            probabilities = _probabilities(answer, dataset, y, len(test), spec.protocol.at_random)
        except NotApplicableError:
            return Outcome("not_applicable"), None
        seconds = None if answer.fit_seconds is None else answer.fit_seconds + choosing_seconds
        outcome = Outcome(
            "ok", seconds, answer.predict_seconds, precompute_seconds=answer.precompute_seconds
        )
        return outcome, Predicted(predictions, probabilities)


def failure(error: BaseException, shadow: Shadow) -> Outcome:
    detail = shadow.real_paths("".join(traceback.format_exception(error))).rstrip()
    missing = isinstance(error, OSError | ImportError)
    return Outcome("failed", detail=f"{detail} ({ADVICE})" if missing else detail)


def _without_a_choice(error: Exception, dataset: Dataset, y: Array, rows: int) -> Answer:
    """Handle a fit that raised on no labels or on a single class, as most classifiers do."""
    if not len(y):
        raise NotApplicableError from error
    if dataset.kind == "classes" and len(set(y)) == 1 and type(error) is ValueError:
        return Answer(np.repeat(y[0], rows))
    raise error


def _probabilities(
    answer: Answer, dataset: Dataset, y: Array, rows: int, strict: bool
) -> Array | None:
    if dataset.kind != "classes" or not hasattr(answer.model, "predict_proba"):
        return None
    try:
        return checked_probabilities(answer.probabilities(), answer.model, dataset, y, rows)
    except NotImplementedError:
        return None
    except Exception:
        # The paper's experiments ask for labels only, so faulty probabilities cost no cell there.
        if strict:
            raise
        return None
