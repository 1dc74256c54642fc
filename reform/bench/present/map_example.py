"""An example of a semantic map, for the report."""

from typing import Any

from reform.bench import cache
from reform.bench.present.sheets import label
from reform.bench.specs import Grid, Run

_MOST_SHOWN = 15


def semantic_map(run: Run) -> dict[str, Any] | None:
    """The first trial's map, of a dataset with words for columns, or else a readable number."""

    def preference(grid: Grid) -> tuple[bool, int]:
        return grid.dataset.source.reader != "papers", abs(grid.dataset.facts()["columns"] - 57)

    grids = [grid for grid in run.grids if grid.experiment == "table1" and grid.feasible_cells()]
    for grid in sorted(grids, key=preference):
        path = grid.dataset.common_path(grid.cells[0])
        # The result is cached, since importing the solver would add seconds to every report.
        if not (kept := path.with_suffix(".sources")).exists() or cache.cut_off(kept):
            cache.store(_main_sources(cache.load(path)), kept)
        if sources := cache.load(kept):
            return {"dataset": label(grid.dataset), "sources": sources}
    return None


def _main_sources(common: Any) -> dict[str, list[tuple[str, float]]]:
    from reform.adapted.borrowing import Borrowing
    from reform.current.overlap import Overlap
    from reform.paper import transport

    if common.cost is None or not common.cost.size:
        return {}
    now, before = common.preparation.columns.encoded, common.former.columns
    overlap = Overlap.between(common.former, now)
    names = [now[j] for j in overlap.own], [before[j] for j in overlap.lost]
    borrowed = Borrowing.from_plan(transport.semantic_map(common.cost, 0.1), *names).frame()
    clearest = borrowed.sort_values("share", ascending=False, kind="stable")
    return {
        str(column): list(zip(part["former_column"], part["share"].tolist(), strict=True))
        for column, part in list(clearest.groupby("column", sort=False))[:_MOST_SHOWN]
    }
