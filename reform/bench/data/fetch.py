"""Get a dataset from data/, a mirror, OpenML or its pinned URL. Only verified files are kept."""

import logging
from contextlib import suppress
from importlib import import_module

import pandas as pd

from reform.atomic import replacing
from reform.bench.data.catalog import Source
from reform.bench.data.dataset import Dataset
from reform.bench.data.download import download_file, has_pinned_checksum
from reform.bench.data.mirrors import DATA_DIRECTORY, get_mirrors, get_openml_copy_path
from reform.bench.data.openml import as_file, fetch_openml_table
from reform.bench.data.tables import from_frame
from reform.bench.data.user import user

_MODULES = {
    "reviewers": "reviews",
    "papers": "papers",
    "user": "user",
    "corpus": "corpus",
    "natural": "natural",
    "history": "natural",
}
_MODULES |= {"fashion": "images", "office": "images"}
_log = logging.getLogger(__name__)


def fetch(source: Source) -> Dataset:
    """The parsed dataset, or a ValueError that names it and every source that was tried."""
    DATA_DIRECTORY.mkdir(exist_ok=True)
    failures = []
    missing = [
        file
        for file in source.files
        if not has_pinned_checksum(DATA_DIRECTORY / file["name"], file)
    ]
    if source.openml and missing:
        try:
            return _pinned_from_openml(source)
        except (ValueError, OSError) as error:
            if not get_mirrors():
                reason = str(error).partition("\n")[0]
                failures.append(f"OpenML id {source.openml}: {reason}")
                _log.info("%s: skipped %s", source.name, failures[-1])
    try:
        if source.openml and not source.files:
            return user(_users_from_openml(source), [])
        for file in missing:
            download_file(file)
        module = import_module(f"reform.bench.data.{_MODULES.get(source.reader, 'tables')}")
        return getattr(module, source.reader)(
            source, [DATA_DIRECTORY / f["name"] for f in source.files]
        )
    except (ValueError, OSError) as error:
        raise ValueError(
            f"Dataset {source.name!r}: {'; '.join([*failures, str(error)])}"
        ) from error


def _pinned_from_openml(source: Source) -> Dataset:
    if (frame := _stored_copy(source)) is not None:
        with suppress(ValueError):
            return from_frame(source, frame, frame.attrs["target"])
    frame = _request_from_openml(source)
    dataset = from_frame(source, frame, frame.attrs["target"])
    _store_copy(source, frame)
    return dataset


def _users_from_openml(source: Source) -> Source:
    try:
        if (frame := _stored_copy(source)) is None:
            _store_copy(source, frame := _request_from_openml(source))
        return as_file(source, frame, get_openml_copy_path(source))
    except (ValueError, OSError) as error:
        raise ValueError(f"OpenML id {source.openml}: {error}") from error


def _request_from_openml(source: Source) -> pd.DataFrame:
    if get_mirrors():
        raise ValueError("OpenML is not used while REFORM_DATA_MIRROR is set")
    return fetch_openml_table(int(source.openml or 0), has_fallback=bool(source.files))


def _stored_copy(source: Source) -> pd.DataFrame | None:
    try:
        frame = pd.read_parquet(get_openml_copy_path(source))
    except ValueError, OSError:
        return None
    return frame if "target" in frame.attrs else None


def _store_copy(source: Source, frame: pd.DataFrame) -> None:
    with replacing(get_openml_copy_path(source)) as draft:
        frame.to_parquet(draft)
