"""Get a pinned file from a mirror or its URL. Only a file with the pinned checksum is kept."""

import gzip
import hashlib
import shutil
import zlib
from pathlib import Path

from reform.atomic import replacing
from reform.bench.data.mirrors import DATA_DIRECTORY, is_url, list_locations

# For a file's last location. Earlier ones are tried once.
RETRY_COUNT = 3


def has_pinned_checksum(path: Path, file: dict[str, str]) -> bool:
    # Distributors compress .gz files anew, so their checksum is of the uncompressed content.
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as content:
            return hashlib.sha256(content.read()).hexdigest() == file["sha256"]
    except OSError, EOFError, zlib.error:
        return False


def download_file(file: dict[str, str]) -> None:
    """Store the file in data/, or raise a ValueError that lists each location's error."""
    errors, locations = [], list_locations(file)
    for location in locations:
        try:
            with replacing(DATA_DIRECTORY / file["name"]) as path:
                if is_url(location):
                    _download_url(location, path, file, RETRY_COUNT * (location == locations[-1]))
                else:
                    shutil.copyfile(location, path)
                if not has_pinned_checksum(path, file):
                    raise ValueError("the file is corrupt: its SHA256 hash is not the pinned one")
            return
        except (OSError, ValueError) as error:
            errors.append(f"{location}: {getattr(error, 'strerror', None) or error}")
    raise ValueError(f"cannot get {file['name']} from {'; '.join(errors)}")


def _download_url(url: str, path: Path, file: dict[str, str], retry_count: int) -> None:
    import pooch

    pooch.create(
        path.parent,
        base_url="",
        registry={path.name: None if path.suffix == ".gz" else file["sha256"]},
        urls={path.name: url},
        retry_if_failed=retry_count,
    ).fetch(path.name)
