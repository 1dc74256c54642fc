"""Cut practice tasks from the dev suites and from generated tables, and fit Anchor's rule."""

from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from tqdm import tqdm

from perf.prior.descent import Example, average_rules, fit_meaning, fit_rule
from perf.prior.tables import dev_tables
from perf.prior.tasks import Practice, practice_tasks
from reform.adapted.sources import Rows
from reform.anchor.evidence import Evidence, gather_evidence
from reform.anchor.model import build_model
from reform.anchor.posterior import Likelihood
from reform.anchor.rule import RULE_FILE, RuleTable
from reform.anchor.settings import AnchorSettings, Options
from reform.bench.data.dataset import Dataset
from reform.current.labels import Labels
from reform.tables.inputs import as_table
from reform.tables.table import find
from reform.threads import one_blas_thread

OPTIONS, SETTINGS = Options(), AnchorSettings()
# A test row counts as its class's size to this power, where labels were picked by class.
_BALANCE = -0.35
# So many tasks with a wrong former model are added for each other task.
_WRONG_RATIO = 0.25
# Weights of examples. A task of the family `paper` has fewer picks of labels than the others. Most
# wrong former models have no rows, so the right ones without rows count more to offset that.
_PAPER_WEIGHT, _BARE_WEIGHT = 2, 4
# The share of the rule that is fitted under those weights. The rest is fitted under equal ones.
_WEIGHTED_SHARE = 0.6


def evidence_of(practice: Practice) -> Iterator[Evidence]:
    make = Labels.of_numbers if practice.y.dtype.kind == "f" else Labels.of_classes
    for rows in practice.picks:
        labels = make(rows, practice.y[rows], practice.task.formers)
        yield gather_evidence(practice.task, labels, OPTIONS, SETTINGS)


def meaning_from(gathered: list[tuple[Practice, Evidence]]) -> RuleTable:
    """A former model that knew nothing has no meaning to lose, so it is left out.

    So are those of the family `wrong`, most of which are partly right.
    """
    pairs = [
        (statistics, practice.change not in ("meaning", "relation"))
        for practice, evidence in gathered
        if practice.change != "useless" and practice.family != "wrong"
        for statistics in evidence.meanings
    ]
    return fit_meaning([statistics for statistics, _ in pairs], [same for _, same in pairs])


def example_of(meaning: RuleTable, practice: Practice, evidence: Evidence) -> Example:
    model = build_model(evidence, meaning, OPTIONS, SETTINGS)
    target, preparation = model.likelihood.target, evidence.labelled.preparation
    values, weights = practice.y_test, np.ones(len(practice.y_test))
    if target.names:
        values = find(values.tolist(), target.names)
        if practice.family == "paper":  # Whoever labels by class cares more for the small classes.
            weights = np.bincount(values + 1)[values + 1] ** _BALANCE
        weights *= values >= 0
    rows = Rows(as_table(practice.test, None, preparation.reading), preparation, target)
    test = Likelihood(target, model.design(rows), target.encode(values), weights / weights.sum())
    weight = _PAPER_WEIGHT if practice.family == "paper" else 1
    if practice.family != "wrong" and any(former.predictor for former in practice.task.formers):
        weight = _BARE_WEIGHT
    return Example(practice.table, model.statistics, model.likelihood, test, weight)


def examples_from(tables: dict[str, Dataset], count: int) -> tuple[RuleTable, list[Example]]:
    """The rule's first table, which every model needs, and an example for each pick of labels."""
    wrong_seeds = range(count, round(count * (1 + _WRONG_RATIO)))
    tasks = chain(
        practice_tasks(tables, tqdm(range(count), "Cutting tasks")),
        practice_tasks(tables, tqdm(wrong_seeds, "Adding wrong former models"), ["wrong"]),
    )
    gathered = [(practice, each) for practice in tasks for each in evidence_of(practice)]
    meaning = meaning_from(gathered)
    # Each task's memory is freed once its examples are made.
    steps = tqdm(range(len(gathered)), "Building models")
    return meaning, [example_of(meaning, *gathered.pop()) for _ in steps]


def main() -> None:
    parser = ArgumentParser("python -m perf.prior", description=__doc__)
    parser.add_argument("--tasks", type=int, default=3000, help="each gets 3 to 5 picks of labels")
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--hold-out", nargs="*", default=[], help="dev tables to leave out")
    parser.add_argument("--output", type=Path, default=RULE_FILE)
    arguments = parser.parse_args()
    tables = {name: x for name, x in dev_tables().items() if name not in arguments.hold_out}
    with one_blas_thread():
        meaning, examples = examples_from(tables, arguments.tasks)
        unweighted = [replace(example, weight=1) for example in examples]
        rules = [fit_rule(meaning, each, arguments.epochs) for each in (unweighted, examples)]
    average_rules(rules[0], rules[1], _WEIGHTED_SHARE).save(arguments.output)
    print(f"Wrote {arguments.output}, from {len(examples):,} picks of labels")


if __name__ == "__main__":
    main()
