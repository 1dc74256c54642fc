"""Tables as CSV and Markdown. Names are escaped, so they stay text."""

import csv
import json
import re
from collections.abc import Collection
from io import StringIO
from pathlib import Path

from reform.bench import cache
from reform.bench.present.annotated import MARKS
from reform.bench.present.paper import PAPER_METHODS
from reform.bench.present.provenance import origin
from reform.bench.present.sheets import Entry, Sheet
from reform.bench.present.table1 import Table1
from reform.bench.specs import Run

# As in the paper, methods are a table's columns. Above this number, they become its rows.
MOST_ACROSS = 10


def as_csv(table: Table1, trials: int) -> str:
    names = list(table.sheets["accuracy"].rows)
    groups = ["the paper's methods" if name in PAPER_METHODS else "additions" for name in names]
    rows: list[list[object]] = [["dataset", "metric", "trials", *names], ["group", "", "", *groups]]
    cells = table.standings["accuracy"].cells
    if shipped := set(cells.loc[cells["shipped"], "method"]):
        rows.append(["scores", "", "", *("shipped" if n in shipped else "computed" for n in names)])
    for metric, sheet in table.scored.items():
        for title, *entries in zip(sheet.header, *sheet.rows.values(), strict=True):
            rows.append([title, metric, trials, *entries])
    return _csv(rows)


def tuning_file(run: Run) -> str:
    """Every setting that was tried, where, and with what result."""
    header = "method experiment datasets trials metric settings score chosen"
    rows: list[list[object]] = [[*header.split()]]
    for experiment in (name for name in run.finished() if name in ("table1", "labels")):
        for name, path in run.tunings[experiment].items():
            each = cache.load(Path(path))
            where = [name, experiment, " ".join(each.datasets), each.trials, each.metric]
            for place, (settings, score) in enumerate(zip(each.tried, each.scores, strict=True)):
                result = "" if score is None else f"{score:.6f}"
                rows.append([*where, json.dumps(settings), result, place == each.best])
    return _csv(rows)


def as_markdown(
    run: Run,
    title: str,
    caption: str,
    sheets: list[Sheet],
    notes: list[str],
    transposed: Collection[Sheet] = (),
) -> str:
    """In the sheets that are `transposed`, methods are the columns if there are few."""
    lines = [f"# {title}", "", _escape(caption)]
    for sheet in sheets:
        named = [(run.about[name].title, row) for name, row in sheet.rows.items()]
        rows = [["", *map(_escape, sheet.header)]]
        rows += [[_escape(name), *map(_cell, row)] for name, row in [*named, *sheet.extra]]
        if sheet in transposed and len(named) <= MOST_ACROSS:
            rows = list(map(list, zip(*rows, strict=True)))
        rows.insert(1, ["---"] * len(rows[0]))
        lines += ["", f"## {_escape(sheet.title)}", "", *(f"| {' | '.join(row)} |" for row in rows)]
    names = dict.fromkeys(name for sheet in sheets for name in sheet.rows)
    titles = {name: run.about[name].title.rstrip("".join(MARKS.values())) for name in names}
    titled = [f"{title} is {name}" for name, title in titles.items() if title != name]
    notes = [*notes, *([f"In the config, {', '.join(titled)}."] if titled else []), origin(run)]
    return "\n".join([*lines, "", *(f"- {_escape(note)}" for note in notes), ""])


def _csv(rows: list[list[object]]) -> str:
    csv.writer(text := StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()


def _escape(text: str) -> str:
    # An underscore inside a word is plain text already.
    return re.sub(r"([\\`*|<>\[\]&$~#]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", text)


def _cell(entry: Entry) -> str:
    return f"**{_escape(str(entry))}**" if entry.best else _escape(str(entry))
