"""`python -m perf [part ...]` prints each part's timings as a Markdown table."""

import argparse
import warnings
from collections.abc import Callable
from functools import partial

from threadpoolctl import threadpool_limits

from perf import interfaces, rivals, solvers, targets, workflow

DEFAULT_PARTS = ["targets", "tests"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=DEFAULT_PARTS, help="default: %(default)s")
    parser.add_argument(
        "--beside",
        metavar="COMMIT",
        help=f"the commit to compare with: by default {targets.RELEASE}, and for workflow none",
    )
    parser.add_argument(
        "--scale",
        type=float,
        default=1.0,
        help="multiplies the rows in targets and features, to try them quickly",
    )
    arguments = parser.parse_args()
    commit = arguments.beside or targets.RELEASE
    parts: dict[str, Callable[[], None]] = {
        "targets": partial(targets.library, arguments.scale, commit),
        "tests": partial(targets.test_suite, commit),
        "rivals": rivals.contests,
        "solvers": solvers.against_peers,
        "python": interfaces.python,
        "commands": interfaces.commands,
        "features": partial(interfaces.features, arguments.scale),
        "snakemake": workflow.by_size,
        "workflow": partial(workflow.whole_runs, arguments.beside),
    }
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"unknown part {unknown.pop()!r}; choose from {', '.join(parts)}")
    warnings.simplefilter("ignore")
    # Imports and compiling are paid once, so they are left out of the times in Python.
    rivals.anchor_probabilities(rivals.tables(200, 2), 20)
    with threadpool_limits(1):
        for name in arguments.parts:
            parts[name]()


if __name__ == "__main__":
    main()
