"""Write a file so that it is either whole or untouched."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO
from uuid import uuid4


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft beside `path`, which replaces it only if the block succeeds."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its folder does not exist.")
    draft = target.with_name(f".{uuid4().hex}.part{target.suffix}")
    try:
        yield draft
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def is_stream(path: str | os.PathLike[str]) -> bool:
    """A pipe or a device, or a name such as /dev/stdout for a file that is already open."""
    opened = str(Path(path).absolute()).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    return opened or (Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir()))


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that replaces `path` once it is whole. A stream gets it then, and stays in place.

    Until then the file has no name, so a process that is killed leaves nothing behind.
    """
    with ExitStack() as stack:
        to_stream = is_stream(path)
        destination = Path(path) if to_stream else stack.enter_context(replacing(path))
        whole = stack.enter_context(TemporaryFile(dir=None if to_stream else destination.parent))
        yield whole
        whole.seek(0)
        with destination.open("ab") as file:
            shutil.copyfileobj(whole, file)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically, making the folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
