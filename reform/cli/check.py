"""`reform check`: whether later rows are like those that a model was adapted to."""

from argparse import Namespace
from collections.abc import Iterator

from reform.adapted.model import AdaptedModel
from reform.cli.inputs import reading_options
from reform.io.reading import read_parts
from reform.progress import progress
from reform.tables.table import Table


def run(arguments: Namespace) -> list[str]:
    model = AdaptedModel.load(arguments.model)
    headers: dict[str, str] = {}

    def tables() -> Iterator[Table]:
        parts = read_parts(arguments.table, reading_options(arguments), model.reading, [])
        for part in progress(parts, "Checking", "part"):
            for note in part.notes:
                print(note)
            headers.update(part.headers)
            yield part.table

    found = model.check_parts(tables())
    for column, status, note in found[found["note"] != ""].itertuples(index=False):
        print(f"{status:<16}{headers.get(column, column)!r}: {note}")
    if flagged := int((found["status"] != "ok").sum()):
        raise ValueError(f"Not ok: {flagged:,} of {len(found):,} columns.")
    return [f"All columns are ok ({len(found):,})."]
