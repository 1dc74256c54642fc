"""`reform predict`: a line for every row, in order. The file is read a part at a time."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from reform.adapted.model import AdaptedModel, blind_spot_notes
from reform.atomic import writing
from reform.cli.inputs import file_options
from reform.errors import listing
from reform.io.reading import Part, read_parts
from reform.io.writing import escape_notes, write_table
from reform.progress import progress
from reform.tables.table import Table


def run(arguments: Namespace) -> list[str]:
    model, options = AdaptedModel.load(arguments.model), file_options(arguments)
    if not arguments.explain and (arguments.for_class is not None or arguments.plot):
        raise ValueError("--for-class and --plot need --explain.")
    if arguments.plot and arguments.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"Cannot write {arguments.plot}: use .png, .svg or .pdf.")
    notes: list[str] = []
    blind_spots: list[tuple[set[str], set[str]]] = []

    def results() -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        parts = read_parts(arguments.table, options, model.reading, arguments.keep)
        for part in progress(parts, "Predicting", "part"):
            notes.extend(part.notes)
            if not len(part.table):
                continue
            if absent := [name for name in model.reading.names if name not in part.cells]:
                raise ValueError(
                    f"{arguments.table} lacks columns that the model uses: {listing(absent)}."
                )
            result = _predicted(model, part.table, arguments.coverage)
            if arguments.explain:
                result = result.join(_explained(model, part, arguments.for_class))
            if clashes := result.columns.intersection(arguments.keep).tolist():
                raise ValueError(
                    f"Cannot keep {listing(clashes)}: the output has a column of that name."
                )
            if arguments.plot and not blind_spots:
                _plot(model, part.table, arguments.for_class, arguments.plot)
                notes.append(f"Wrote a plot to {arguments.plot}")
            blind_spots.append(model.blind_spots(part.table))
            yield part.cells[list(dict.fromkeys(arguments.keep))], result

    digits = 6 if model.classes and not arguments.explain else 10
    rows, escaped = write_table(results(), arguments.output, digits)
    notes += blind_spot_notes(*(set.intersection(*each) for each in zip(*blind_spots, strict=True)))
    notes += escape_notes(escaped)
    return [*notes, f"Wrote {rows:,} predictions to {arguments.output}"]


def _predicted(model: AdaptedModel, X: Table, coverage: float) -> pd.DataFrame:
    if not model.classes:
        numbers = model.predict(X)
        lower, upper = model.interval_around(numbers, coverage).T
        return pd.DataFrame({"prediction": numbers, "lower": lower, "upper": upper})
    probabilities = model.predict_proba(X)
    result = pd.DataFrame(
        probabilities, columns=[f"probability_{label}" for label in model.classes]
    )
    result.insert(
        0, "prediction", np.array(list(map(str, model.classes)))[probabilities.argmax(axis=1)]
    )
    return result


def _explained(model: AdaptedModel, part: Part, for_class: str | None) -> pd.DataFrame:
    """The prefix leaves the columns' own names free for `--keep`."""
    base, parts = model.contributions(part.table, for_class)
    return pd.concat([base, parts.rename(columns=part.headers).add_prefix("contribution_")], axis=1)


def _plot(model: AdaptedModel, X: Table, for_class: str | None, path: Path) -> None:
    import matplotlib

    matplotlib.use("agg")  # A server has no screen.
    figure = model.plot_explanation(X, for_class=for_class).figure
    with writing(path) as file:
        figure.savefig(file, format=path.suffix[1:], dpi=150)
