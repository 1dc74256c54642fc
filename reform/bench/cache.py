"""Objects that one rule leaves for the next. Only the harness writes them."""

import os
import pickle
from pathlib import Path
from typing import Any

from reform.atomic import replacing

# How each kind of file ends, so that one that was cut off is known without being read.
_END = b"\nthe end\n"
_OTHER_ENDS = {".parquet": b"PAR1", ".json": b"}\n"}


def store(value: Any, path: Path) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        pickle.dump(value, file, protocol=5)
        file.write(_END)


def load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def cut_off(*paths: str | Path) -> dict[str, int]:
    """Those of a job's files that lack their end, as after a broken copy, each with its time.

    As a rule's parameter, this makes Snakemake run the job again.
    """
    files = [path for path in map(Path, paths) if path.is_file()]
    return {str(path): path.stat().st_mtime_ns for path in files if not _is_whole(path)}


def _is_whole(path: Path) -> bool:
    end = _OTHER_ENDS.get(path.suffix, _END)
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - len(end), 0))
        return file.read() == end
