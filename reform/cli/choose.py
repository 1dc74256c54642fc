"""`reform choose`: write the rows of the new table whose labels would teach most."""

import shlex
from argparse import Namespace

from reform.cli import reporting
from reform.cli.fitting import fit_from
from reform.cli.inputs import reading_options
from reform.cli.labelling import check_holds_no_label, write_rows
from reform.io.writing import escape_notes


def run(arguments: Namespace) -> list[str]:
    count, output, target = arguments.count, arguments.output, arguments.target
    if count < 1:
        raise ValueError(f"-n must be 1 or more, got {count}.")
    check_holds_no_label(output, target, reading_options(arguments))
    model, training, cells, lines = fit_from(arguments)
    lines += reporting.reliance(model, arguments.models)
    lines += escape_notes(write_rows(cells, model.choose(training.table, count), target, output))
    files = shlex.join(map(str, [*arguments.labels, output]))
    return [
        *lines,
        f"Wrote {count:,} rows to {output}, the most useful first.",
        f"Fill in its column {target!r}. Then run `reform adapt` on the same table, "
        f"with --labels {files}",
    ]
