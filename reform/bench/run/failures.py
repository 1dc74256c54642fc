"""Report the cells that failed, and forget them so that they run again."""

import logging
import shutil
from collections import Counter
from operator import itemgetter
from pathlib import Path

from reform.atomic import write_text
from reform.bench.run.plan import BY_RULE
from reform.bench.run.scoring import read_records
from reform.bench.specs import SETTLED, Run

_LONGEST_ERROR = 400
_log = logging.getLogger(__name__)


def check(run: Run, part: str, output: Path) -> None:
    """Say that every cell is done, or raise a ValueError that lists the failures."""
    # Table 1's cells are in the curves too, and count once.
    cell = itemgetter("dataset", "method", "trial", "overlap", "shots")
    keyed = [
        ((experiment == "reproduction", *cell(record)), record)
        for experiment in run.experiments(part)
        for record in read_records(run.score_files(experiment))
    ]
    records = dict(sorted(keyed, key=lambda item: item[1]["status"] not in SETTLED)).values()
    failed = [record for record in records if record["status"] not in SETTLED]
    if not failed:
        summary = f"All {len(records):,} cells are done. Results are in {run.folder}/."
        write_text(output, summary + "\n")
        _log.info(summary)
        return
    kind = itemgetter("method", "dataset", "status", "detail")
    errors = {kind(record): record["error"][:_LONGEST_ERROR] for record in reversed(failed)}
    lines = []
    for alike, count in Counter(map(kind, failed)).items():
        method, dataset, status, log = alike
        lines.append(f"  {method} on {dataset}: {count} {status}. {errors[alike]}\n    {log}")
    raise ValueError(
        f"{len(failed):,} of {len(records):,} cells failed. The rest are in {run.folder}/.\n"
        + "\n".join(lines)
        + "\nA method can open only the files in baselines/ and those in its INPUTS."
        + "\nAn edited method runs again. To retry one as it is: snakemake --cores 1 retry"
    )


def retry() -> None:
    """Delete the predictions that contain a failure, and the outputs that depend on them."""
    forgotten = 0
    for scores in Path("results").glob("*/scores/*/*.json"):
        if any(record["status"] not in SETTLED for record in read_records([str(scores)])):
            folder, experiment = scores.parents[2], scores.parent.name
            predictions = folder / "predictions" / experiment / f"{scores.stem}.parquet"
            # A point of a grid is named `<method>.<its settings>`.
            tuning = folder / "tuning" / experiment / f"{scores.name.split('.')[0]}.pickle"
            for path in [scores, predictions, tuning, *folder.glob("checks/*")]:
                path.unlink(missing_ok=True)
            for written in BY_RULE.glob(f"{scores.stem}.*/{folder.name}/{experiment}"):
                shutil.rmtree(written)
            forgotten += 1
    _log.info("Forgot the failures of %d jobs. Run snakemake again to retry them.", forgotten)
