"""The steps that write a run's files. Only those that draw import Matplotlib."""

from pathlib import Path
from typing import Any

import pandas as pd

from reform.atomic import replacing, write_text
from reform.bench.present import labels as by_labels
from reform.bench.present import sheets, table1
from reform.bench.present.annotated import annotated, marked, meaning_of_marks
from reform.bench.present.formats import as_csv, as_markdown, tuning_file
from reform.bench.present.latex import Latex
from reform.bench.present.looks import Cast
from reform.bench.present.notes import COSTS
from reform.bench.present.paper import CITATION
from reform.bench.present.reproduction import NOTES, Reproduction
from reform.bench.present.results import tidy, timing_file, trial_file
from reform.bench.specs import Run, slug


def tables(run: Run) -> None:
    from reform.bench.present import figures

    trials = tidy(run, "table1")
    cells = annotated(run, "table1", trials)
    run = marked(run, cells)
    table = table1.build(run, cells)
    latex = Latex(run, table.caption, meaning_of_marks(cells))
    shown = [*table.scored.values(), *filter(None, [table.ablation])]
    files = {
        "trials/table1.csv": trial_file(trials),
        "table1.csv": as_csv(table, run.grids[0].trials),
        "table1.md": as_markdown(
            run, "Table 1", table.caption, shown, table.notes, table.scored.values()
        ),
        **_timing_files(run, "timings", trials),
    }
    for metric, sheet in table.sheets.items():
        name = "table1" if metric == "accuracy" else f"table1_{slug(metric)}"
        files[f"{name}.tex"] = latex.like_the_paper(sheet)
    if table.ablation:
        files["ablation.tex"] = latex.by_method(table.ablation)
        files["ablation.md"] = as_markdown(run, "Ablation", table.caption, shown[-1:], table.notes)
    _write(run, files, "table1")
    diagram = figures.critical_difference(*table.standings["accuracy"].ranks, _cast(run, cells))
    _save(diagram, run.figures / "critical_difference", [".pdf"])


def curves(run: Run) -> None:
    from reform.bench.present import figures

    overlap, shots = tidy(run, "overlap"), tidy(run, "shots")
    write_text(run.folder / "trials" / "overlap.csv", trial_file(overlap))
    write_text(run.folder / "trials" / "shots.csv", trial_file(shots))
    names = {dataset.name: sheets.label(dataset) for dataset in run.datasets()}
    cast = _cast(marked(run, overlap), overlap)
    _save(figures.curves(overlap, shots, names, cast), run.figures / "figure3")


def write_reproduction(run: Run) -> None:
    from reform.bench.present import figures

    trials = tidy(run, "reproduction")
    run, reproduction = marked(run, trials), Reproduction(trials)
    sheet, legend = reproduction.create_sheet(run.titles), meaning_of_marks(trials)
    caption = f"{reproduction.caption} {reproduction.summarize()}"
    shown, title = [sheet, reproduction.create_range_sheet()], f"Table 1 of {CITATION}"
    files = {
        "trials/reproduction.csv": trial_file(trials),
        "reproduction.csv": reproduction.to_csv(),
        "reproduction.md": as_markdown(run, title, caption, shown, NOTES + legend, shown),
        "reproduction.tex": Latex(run, caption, legend).like_the_paper(sheet),
    }
    for name, text in files.items():
        write_text(run.folder / name, text)
    _save(figures.draw_reproduction(reproduction.cells, run.titles), run.figures / "reproduction")


def labels(run: Run) -> None:
    from reform.bench.present import figures

    trials = tidy(run, "labels")
    cells = annotated(run, "labels", trials)
    run = marked(run, cells)
    table = by_labels.build(run, cells)
    latex = Latex(run, table.caption, meaning_of_marks(cells))
    shown = [sheet for each in table.metrics.values() for sheet in (each.means, *each.others)]
    title = "Results by number of labels"
    files = {
        "trials/labels.csv": trial_file(trials),
        "labels.csv": by_labels.summary_file(table, cells),
        "labels.md": as_markdown(run, title, table.caption, [table.verdict, *shown], table.notes),
        "verdict.csv": by_labels.verdict_file(table),
        "verdict.tex": latex.by_method(table.verdict),
        **_timing_files(run, "labels_timings", trials),
    }
    for metric, each in table.metrics.items():
        files[f"labels_{slug(metric)}.tex"] = latex.by_method(each.means)
        if each.ablation:
            files[f"ablation_{slug(metric)}.tex"] = latex.by_method(each.ablation)
        for count, sheet in each.datasets.items():
            files[f"labels_{slug(metric)}_{count}.tex"] = latex.by_dataset(sheet)
    _write(run, files, "labels")
    _save(figures.label_curves(cells, table, _cast(run, cells)), run.figures / "labels")


def bars(run: Run, part: str) -> None:
    from reform.bench.present import figures

    trials = tidy(run, "table1")
    names = {dataset.name: sheets.label(dataset) for dataset in run.bar_datasets(int(part))}
    figure = figures.bars(trials, names, _cast(marked(run, trials), trials))
    _save(figure, run.figures / f"figure{part}")


def report(run: Run) -> None:
    from reform.bench.present.report import render

    write_text(run.folder / "report.html", render(run))


def _cast(run: Run, cells: pd.DataFrame) -> Cast:
    focus = sheets.in_focus(run, list(cells["method"].cat.categories), [])
    return Cast(run.titles, focus, meaning_of_marks(cells))


def _timing_files(run: Run, stem: str, trials: pd.DataFrame) -> dict[str, str]:
    sheet = sheets.sheet("Time and memory", sheets.costs(trials))
    legend = meaning_of_marks(trials)
    return {
        f"{stem}.csv": timing_file(trials),
        f"{stem}.md": as_markdown(run, "Timings", COSTS, [sheet], legend),
        f"{stem}.tex": Latex(run, COSTS, legend).by_method(sheet),
    }


def _write(run: Run, files: dict[str, str], experiment: str) -> None:
    for name, text in files.items():
        write_text(run.folder / name, text)
    if run.tunings[experiment]:
        write_text(run.folder / "tuning.csv", tuning_file(run))


def _save(figure: Any, stem: Path, suffixes: list[str] | None = None) -> None:
    for suffix in suffixes or [".png", ".pdf"]:
        with replacing(stem.with_suffix(suffix)) as draft:
            figure.savefig(
                draft, dpi=200, metadata={"CreationDate": None} if suffix == ".pdf" else None
            )
        figure.set_layout_engine("none")  # The layout is the slow part, and it is done.
