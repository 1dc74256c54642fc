"""report.html: one page, with everything inside it."""

from base64 import b64encode
from pathlib import Path

import jinja2
import yaml

from reform.bench.present import labels, provenance, sheets, table1, views
from reform.bench.present.annotated import annotated, marked
from reform.bench.present.looks import page_marks
from reform.bench.present.map_example import semantic_map
from reform.bench.present.notes import COSTS
from reform.bench.present.paper import CITATION
from reform.bench.present.reproduction import NOTES, Reproduction
from reform.bench.present.results import AXES, tidy
from reform.bench.present.statistics import LEVEL
from reform.bench.specs import Run

# The page opens at the largest number of labels up to this.
_USUAL_LABELS = 100


def render(run: Run) -> str:
    """The page shows each experiment that has finished."""
    finished, record = run.finished(), provenance.record(run)
    semantic = semantic_map(run) if "table1" in finished else None
    cells = {e: annotated(run, e, tidy(run, e)) for e in ("table1", "labels") if e in finished}
    curves = {axis: tidy(run, axis) for axis in AXES if "curves" in finished}
    reproduced = Reproduction(tidy(run, "reproduction")) if "reproduction" in finished else None
    run = marked(run, *cells.values(), *curves.values())
    topics: list[views.Topic] = []
    settings: dict[str, str] = {}
    notes: list[str] = []
    first = views.TABLE1
    if "table1" in cells:
        table = table1.build(run, cells["table1"])
        topics += views.by_class(run, table, curves)
        settings, notes = {views.TABLE1: "Table 1"}, table.notes
    if "labels" in cells:
        by_count = labels.build(run, cells["labels"])
        topics += views.at_random(run, by_count)
        counts = sorted({count for each in by_count.metrics.values() for count in each.standings})
        if counts and not settings:
            first = str(max((n for n in counts if n <= _USUAL_LABELS), default=counts[0]))
        settings |= {str(count): f"{count:,} labels" for count in counts}
        notes = notes + by_count.notes
    # A method is known to the page by its number, since its name might not be valid CSS.
    numbers = {name: number for number, name in enumerate(record["methods"])}
    focus = sheets.in_focus(run, list(numbers), [])
    shown = [view for topic in topics for view in topic.views]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("page")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    datasets = {d.name: d for experiment in finished for d in run.scored_datasets(experiment)}
    return environment.get_template("report.html.jinja").render(
        run=run,
        record=record,
        citation=CITATION,
        finished=finished,
        reproduction=reproduced,
        reproduction_notes=NOTES,
        reproduction_figure=reproduced and _encode_image(run.figures / "reproduction.png"),
        titles=run.titles,
        numbers=numbers,
        focus=focus,
        looks=page_marks(list(numbers), focus),
        settings=settings,
        first=first,
        metrics={view.metric: view.standings.metric.title for view in shown},
        topics=topics,
        views=shown,
        data={
            "methods": [{"name": name, "title": run.titles[name]} for name in numbers],
            "focus": numbers.get(run.settings["focus"]),
            "level": LEVEL,
            "views": [views.for_script(run, view, numbers) for view in shown],
        },
        costs=COSTS,
        verdict=labels.VERDICT,
        notes=list(dict.fromkeys(notes)),
        semantic=semantic,
        datasets={sheets.label(dataset): dataset.facts() for dataset in datasets.values()},
        config=yaml.safe_dump(run.settings, sort_keys=False, default_flow_style=None),
    )


def _encode_image(path: Path) -> str:
    return f"data:image/png;base64,{b64encode(path.read_bytes()).decode()}"
