"""`reform adapt`: from former models, or old tables, and the new table to an adapted model."""

from argparse import Namespace

from reform.anchor.evaluation.held_out import TooFewLabelsError
from reform.anchor.evaluation.summary import evaluation_of
from reform.anchor.evidence import same_rows
from reform.cli import reporting
from reform.cli.fitting import fit_from


def run(arguments: Namespace) -> list[str]:
    model, training, _, lines = fit_from(arguments)
    try:
        lines += reporting.verdict(evaluation_of(model, training, ["accuracy", "log_loss"]))
    except TooFewLabelsError:
        lines.append("Did reuse help? Cannot tell: the labels are too few to leave any out.")
    if any(same_rows(part) > 0.5 for part in training.problem.task.parts):
        lines.append(reporting.SAME_ROWS)
    lines += reporting.reliance(model, arguments.models)
    model.save(arguments.output)
    return [*lines, f"Wrote {arguments.output}"]
