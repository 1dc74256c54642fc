"""What the commands that read a table have in common."""

import re
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from reform.atomic import is_stream
from reform.cli.labelling import read_labels
from reform.errors import unknown
from reform.former.adapters.registry import is_booster_file
from reform.former.model import FormerModel
from reform.io.options import Options
from reform.io.reading import Part, read_table
from reform.io.similar import with_similar_labels
from reform.storage.model_file import is_model_file
from reform.tables.reading import Reading
from reform.tables.table import Table

_OF_A_BOOSTER = "feature_names", "classes", "kind"


def file_options(arguments: Namespace) -> Options:
    """The options for reading, after a check that writing will cost no input."""
    output: Path = arguments.output
    given = [value for name, value in vars(arguments).items() if name != "output"]
    inputs = [item for value in given for item in (value if isinstance(value, list) else [value])]
    if output.is_file() and any(isinstance(p, Path) and output.samefile(p) for p in inputs):
        raise ValueError(f"{output} is also an input. Choose another output.")
    if output.is_dir() or not (is_stream(output) or output.resolve().parent.is_dir()):
        raise ValueError(f"Cannot write {output}: name a file in a folder that exists.")
    return reading_options(arguments)


def reading_options(arguments: Namespace) -> Options:
    return Options(
        arguments.decimal, arguments.encoding, arguments.sheet, arguments.header, arguments.quote
    )


def open_former(path: Path, arguments: Namespace) -> FormerModel | None:
    """The former model in a file of reform's or in a booster's file. None if it is a table."""
    if is_model_file(path):
        return FormerModel.load(path)
    if not is_booster_file(path):
        return None
    given: dict[str, Any] = {name: vars(arguments).get(name) or None for name in _OF_A_BOOSTER}
    try:
        return FormerModel.from_estimator(path, **given)
    except ValueError as error:
        message = str(error).replace("feature_names=", "--feature-names")
        message = re.sub(r"kind='(\w+)'", r"--kind \1", message)
        raise ValueError(message.replace("`classes`", "--classes")) from error


class LabelledTables:
    """Reads tables with a target. A column that is given a role has to be in one of them."""

    def __init__(self, arguments: Namespace) -> None:
        self._arguments, self.options = arguments, file_options(arguments)
        self._roles = dict(arguments.role) | dict.fromkeys(arguments.ignore, "ignore")
        self._unseen = set(self._roles)
        self.notes: list[str] = []

    def read(
        self,
        path: Path,
        target: str | None,
        reading: Reading,
        kind: str | None,
        known: Sequence[Any] = (),
    ) -> tuple[Table, pd.Series, str]:
        """The columns, the labels, and their kind, which is found from them if it is not given.

        `known` are the former classes.
        """
        part = self.part(path, reading, [target] if target else [])
        y, kind = read_labels(path, part, target, kind)
        if kind == "classes":
            y = with_similar_labels(y, self._arguments.similar_labels, known)
        return part.table, y, kind

    def part(
        self, path: Path, reading: Reading, apart: Sequence[str], optional: Sequence[str] = ()
    ) -> Part:
        part = read_table(path, self.options, reading.with_roles(self._roles), apart, optional)
        self._unseen -= set(part.cells)
        self.notes += [f"{path}: {note}" for note in part.notes]
        return part

    def check_roles(self, valid: Iterable[str]) -> None:
        for name in sorted(self._unseen):
            raise unknown("column", name, valid)
