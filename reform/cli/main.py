"""The arguments of `reform`. Imports nothing heavy, so that help is instant."""

import argparse
import sys
import traceback
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path

from reform.errors import MethodError
from reform.loading import load_for_good

METHODS = {"anchor": "Anchor", "reform_a": "ReformA", "reform_b": "ReformB"}
_EXAMPLES = {
    "export": "reform export old.csv --target label -o old.reform",
    "choose": "reform choose old.reform new.csv --target label -n 50 -o to_label.csv",
    "adapt": "reform adapt old.reform new.csv --target label -o new.reform",
    "predict": "reform predict new.reform rows.csv --keep id -o predictions.csv",
    "check": "reform check new.reform next_month.csv",
    "init": "reform init my-benchmark && cd my-benchmark && snakemake --cores 8",
    "try": "reform try svm colic --trial 3 --set C 10",
    "verify": "reform verify results/paper",
}
_TABLE = "a CSV, TSV, Parquet, Excel or ARFF file"
_BOOSTER = "a LightGBM text or XGBoost JSON file"


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="reform",
        description="Reuse a model after its table's columns have changed.",
        epilog="examples:\n" + "\n".join(f"  {line}" for line in _EXAMPLES.values()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="command")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=summary.capitalize() + ".",
            epilog=f"example:\n  {_EXAMPLES[name]}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    export = command("export", "train a former model on the old table")
    export.add_argument(
        "table", type=Path, help=f"{_TABLE}; {_BOOSTER}; or a former model of an older format"
    )
    _add_labels(export, required=False)
    export.add_argument(
        "--from",
        dest="model",
        type=Path,
        metavar="MODEL",
        help="the table's adapted model, to make the next link of a chain",
    )
    _add_names(export, "--shared", "keep only what these surviving columns need")

    adapt = command("adapt", "adapt a former model to the new table")
    _add_fitting(adapt)
    adapt.add_argument("--method", choices=METHODS, default="anchor", help="default: anchor")

    choose = command("choose", "write the rows of the new table that are most worth labelling")
    _add_fitting(choose)
    choose.add_argument("-n", "--count", type=int, required=True, help="how many rows to choose")
    choose.set_defaults(method="anchor")

    predict = command("predict", "predict rows with an adapted model")
    predict.add_argument("model", type=Path, help="the file that `reform adapt` wrote")
    predict.add_argument("table", type=Path, help=_TABLE)
    _add_names(predict, "--keep", "columns to copy to the output, such as an id")
    predict.add_argument(
        "--coverage", type=float, default=0.9, help="of a number's interval; default: 0.9"
    )
    predict.add_argument(
        "--explain", action="store_true", help="add each column's contribution to each prediction"
    )
    predict.add_argument("--for-class", metavar="CLASS", help="the class whose score to explain")
    predict.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw the contributions as PNG, SVG or PDF"
    )

    check = command("check", "compare later rows with the table that a model was adapted to")
    check.add_argument("model", type=Path, help="the file that `reform adapt` wrote")
    check.add_argument("table", type=Path, help=_TABLE)

    for each in (export, choose, adapt):
        booster = each.add_argument_group("reading a booster's file")
        for flag, summary in (
            ("--classes", "its classes, in the order of its codes 0, 1, ..."),
            ("--feature-names", "its columns in training order, if it has no names"),
        ):
            booster.add_argument(flag, nargs="+", metavar="NAME", help=summary)
    for each in (export, choose, adapt, predict):
        each.add_argument("-o", "--output", type=Path, required=True, help="the file to write")
    for each in (export, choose, adapt, predict, check):
        reading = each.add_argument_group("reading the table")
        reading.add_argument("--decimal", choices=".,", metavar="MARK", help="the decimal mark")
        reading.add_argument("--encoding", default="utf-8", help="default: utf-8")
        reading.add_argument("--sheet", help="the sheet of a workbook")
        reading.add_argument(
            "--no-header", dest="header", action="store_false", help="name the columns 1, 2, ..."
        )
        reading.add_argument(
            "--quote", choices=['"', "'", "none"], metavar="MARK", help="around cells, or none"
        )

    init = command("init", "make a folder to run the benchmark in")
    init.add_argument("folder", type=Path, help="a new folder, or one without a Snakefile")

    trying = command("try", "run one method of the benchmark on one trial, in this process")
    trying.add_argument("method", help="the stem of a file in baselines/, or a name in the config")
    trying.add_argument("dataset")
    trying.add_argument(
        "--configfile", type=Path, metavar="FILE", help="a study's settings, as for Snakemake"
    )
    trying.add_argument("--trial", type=int, default=0, help="default: 0")
    trying.add_argument("--overlap", type=float, help="the share of columns in both tasks")
    count = trying.add_mutually_exclusive_group()
    count.add_argument("--shots", type=int, help="labels a class, as in Table 1")
    count.add_argument("--labels", type=int, help="labels at random, as in the target `labels`")
    trying.add_argument(
        "--set",
        nargs=2,
        metavar=("SETTING", "VALUE"),
        action="append",
        default=[],
        help="for this run",
    )
    trying.add_argument("--pdb", action="store_true", help="open the debugger where it fails")

    verify = command("verify", "say whether a run agrees with the shipped scores")
    verify.add_argument("folder", type=Path, nargs="*", default=[Path("results/paper")])
    verify.add_argument(
        "--update", action="store_true", help="store these runs' scores as the shipped ones"
    )
    return parser


def _add_fitting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models",
        type=Path,
        nargs="+",
        metavar="former",
        help=f"a file that `reform export` wrote, {_BOOSTER}, or an old table",
    )
    parser.add_argument("table", type=Path, help=f"{_TABLE}; rows with an empty label also help")
    _add_labels(parser, required=True)
    parser.add_argument(
        "--labels",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="files that `reform choose` wrote, with their labels filled in",
    )
    parser.add_argument(
        "--group", metavar="COLUMN", help="rows with one value here are held out together"
    )
    parser.add_argument(
        "--picked",
        choices=["at_random", "by_class"],
        help="how the labelled rows were picked; by default it is inferred",
    )
    parser.add_argument(
        "--former-target", metavar="COLUMN", help="in an old table, if named otherwise"
    )
    for flag, words, summary in (
        ("--rename", ("FORMER", "CURRENT"), "a column's two names"),
        (
            "--recode",
            ("COLUMN", "FORMER", "CURRENT"),
            "a former column, and a value's two spellings",
        ),
    ):
        parser.add_argument(
            flag, nargs=len(words), metavar=words, action="append", default=[], help=summary
        )
    meaning = parser.add_mutually_exclusive_group()
    meaning.add_argument(
        "--embeddings", type=Path, metavar="FILE", help="a row for each column: name, then numbers"
    )
    meaning.add_argument(
        "--cost",
        type=Path,
        metavar="FILE",
        help="a row for each new column, a column for each lost",
    )


def _add_names(parser: argparse.ArgumentParser, flag: str, summary: str) -> None:
    parser.add_argument(
        flag, nargs="+", action="extend", default=[], metavar="COLUMN", help=summary
    )


def _add_labels(parser: argparse.ArgumentParser, required: bool) -> None:
    parser.add_argument(
        "--target", required=required, metavar="COLUMN", help="the column of labels"
    )
    parser.add_argument(
        "--kind", choices=["classes", "number"], help="where the labels leave it open"
    )
    _add_names(parser, "--ignore", "columns not to learn from")
    parser.add_argument(
        "--role",
        nargs=2,
        metavar=("COLUMN", "ROLE"),
        action="append",
        default=[],
        help="read a column as a number or as a category",
    )
    parser.add_argument(
        "--similar-labels",
        choices=["merge", "distinct"],
        help="merge even AA and Aa, or take every label as it was typed",
    )


def main(argv: list[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal may lack a label's letters.
    # A caller that passes arguments has a process of its own, which is left as it is.
    load = load_for_good if argv is None else import_module
    module = load(f"reform.cli.{arguments.command.replace('try', 'trying')}")
    try:
        # Where the output itself goes to standard output, nothing else may.
        piped = str(getattr(arguments, "output", "")) in ("/dev/stdout", "/dev/fd/1")
        print("\n".join(module.run(arguments)), file=sys.stderr if piped else sys.stdout)
    except MethodError as error:
        traceback.print_exception(cause := error.__cause__)
        if arguments.pdb and cause:
            import_module("pdb").post_mortem(cause.__traceback__)
        return 1
    except (ValueError, OSError, MemoryError) as error:
        message = str(error) or "Out of memory. Use fewer rows."
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}."
        print(f"reform {arguments.command}: error: {' '.join(message.split())}", file=sys.stderr)
        return 1
    return 0
