"""`reform export`: from the old table, or a table and its adapted model, to a former model."""

from argparse import Namespace
from dataclasses import replace

from reform.adapted.model import AdaptedModel
from reform.cli.inputs import LabelledTables, open_former
from reform.errors import listing
from reform.former.model import FormerModel
from reform.tables.reading import Reading


def run(arguments: Namespace) -> list[str]:
    tables = LabelledTables(arguments)
    if former := open_former(arguments.table, arguments):
        former.save(arguments.output)
        return [f"Wrote {arguments.output} in the current format."]
    shared = arguments.shared or None
    if arguments.model:
        model = AdaptedModel.load(arguments.model)
        kind = "classes" if model.classes else "number"
        reading = replace(model.reading, only=False)
        X, y, _ = tables.read(arguments.table, arguments.target, reading, kind, model.classes)
        former = FormerModel.from_estimator(model, X, y=y, shared=shared)
    elif arguments.target:
        X, y, kind = tables.read(arguments.table, arguments.target, Reading(), arguments.kind)
        former = FormerModel.from_data(X, y, shared=shared, kind=kind)
    else:
        raise ValueError("Name the column of labels with --target.")
    tables.check_roles(X.names)
    former.save(arguments.output)
    return [*tables.notes, *summary(former, len(X)), f"Wrote {arguments.output}"]


def summary(former: FormerModel, rows: int) -> list[str]:
    columns = former.preparation.columns
    return [
        f"Trained on {former.counts.sum():,} of {rows:,} rows, {len(columns.names):,} columns.",
        f"The target is a number, with a mean of {former.number.centre:.4g}."
        if former.number
        else f"Classes ({len(former.classes)}): {listing(former.classes)}",
        *(f"Left out {what}" for what in former.left_out[:30]),
        *([f"Left out {len(former.left_out) - 30:,} more."] if former.left_out[30:] else []),
    ]
