"""Open a file through the compression that its name ends in."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from reform.io.options import check_bytes
from reform.tables.table import check_size

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def inner_name(path: Path) -> Path:
    return Path(path.stem if path.suffix.lower() in (*_OPENERS, ".zip") else path.name)


@contextmanager
def unpacked(path: Path, mode: Literal["r", "w"] = "r", file: Any = None) -> Iterator[Any]:
    """Open the uncompressed stream. If an open `file` is given, `path` only names its format."""
    if (suffix := path.suffix.lower()) == ".zip":
        with zipfile.ZipFile(file or path, mode, zipfile.ZIP_DEFLATED) as archive:
            names = [n for n in archive.namelist() if not n.startswith("__MACOSX") and n[-1] != "/"]
            if mode == "r" and len(names) != 1:
                raise ValueError(f"It holds {len(names)} files. Unpack the one that is the table.")
            with archive.open((names or [path.stem])[0], mode, force_zip64=mode == "w") as inner:
                yield inner
    elif file and suffix not in _OPENERS:
        yield file
    else:
        with _OPENERS.get(suffix, open)(file or path, f"{mode}b") as inner:
            yield inner


def check_length(path: Path, columns: int, header_lines: int) -> None:
    """Refuse text over the size limits. Counting lines is fast and needs little memory."""
    size = lines = 0
    with unpacked(path) as file:
        while block := file.read(2**23):
            check_bytes(size := size + len(block))
            lines += block.count(b"\n") or block.count(b"\r")
            check_size(lines - header_lines, columns)
