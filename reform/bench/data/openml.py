"""A table from OpenML, fetched with the `openml` package. No API key is sent."""

import logging
import multiprocessing
import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from joblib import Parallel, delayed

from reform.bench.data.catalog import Source
from reform.bench.data.mirrors import get_openml_server
from reform.errors import listing
from reform.io.weka import read_arff

# The timeout in seconds and the number of attempts, by whether a pinned URL is left to try.
REQUEST_LIMITS = {True: (30, 1), False: (1800, 4)}


def fetch_openml_table(dataset_id: int, has_fallback: bool) -> pd.DataFrame:
    """Its `attrs` name the `target`, and the columns to be `dropped` on OpenML's advice."""
    timeout, attempt_count = REQUEST_LIMITS[has_fallback]
    with TemporaryDirectory() as cache_directory:
        # The package has no timeout and its configuration is global, so it runs in a worker.
        task = delayed(_download)(dataset_id, get_openml_server(), cache_directory, attempt_count)
        try:
            [(path, attributes)] = Parallel(2, backend="loky", timeout=timeout)([task])
        except multiprocessing.TimeoutError:
            raise OSError(f"the download timed out after {timeout} s") from None
        frame = read_arff(Path(path))
    frame.attrs = attributes
    return frame


def _download(
    dataset_id: int, server: str, cache_directory: str, attempt_count: int
) -> tuple[str, dict[str, object]]:
    import openml

    # The package would send the user's key with every request, even to the data file's host.
    openml.config.apikey = ""
    openml.config.server = server
    openml.config.set_root_cache_directory(cache_directory)
    openml.config.set_retry_policy("human", attempt_count)
    # Only the ARFF file has a checksum, and the Parquet file is on another host.
    os.environ["OPENML_SKIP_PARQUET"] = "true"
    logging.disable(logging.WARNING)  # It warns about every uncompressed response.
    try:
        dataset = openml.datasets.get_dataset(dataset_id, download_data=True)
    except Exception as error:
        # A bad response can raise any type, and the package's own types cannot be unpickled.
        raise OSError(f"{type(error).__name__}: {error}") from None
    finally:
        logging.disable(logging.NOTSET)
    advice = [dataset.row_id_attribute or "", *(dataset.ignore_attribute or [])]
    dropped = [name.strip('" ') for names in advice for name in names.split(",") if name]
    return str(dataset.data_file), {"target": dataset.default_target_attribute, "dropped": dropped}


def as_file(source: Source, frame: pd.DataFrame, path: Path) -> Source:
    """Treat a user's OpenML dataset as a file. OpenML's metadata fills the entry's gaps."""
    options, dropped = source.options, frame.attrs.get("dropped", [])
    target = str(options.get("target", frame.attrs["target"] or ""))
    if "target" not in options and target not in frame:
        named = f"the target {target!r}, which is not one column" if target else "no target"
        raise ValueError(f"it names {named}. Set `target` to one of {listing(frame.columns)}.")
    nominal = frame.select_dtypes("category").columns
    roles = dict.fromkeys(nominal, "category") | dict.fromkeys(dropped, "ignore")
    roles = {name: role for name, role in roles.items() if name in frame and name != target}
    advised = {"kind": "classes"} if target in nominal else {}
    # A copy that an earlier release stored lacks the dropped columns.
    ignore = [name for name in options.get("ignore", []) if name in frame or name not in dropped]
    chosen = {"target": target, "roles": roles | options.get("roles", {}), "ignore": ignore}
    paths = source.paths | {"file": str(path)}
    return replace(source, paths=paths, options=advised | options | chosen)
