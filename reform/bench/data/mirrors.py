"""Where a dataset's files may be, and whether any such location answers. Imports nothing heavy."""

import os
import time
from collections.abc import Collection
from pathlib import Path
from threading import Thread
from urllib.parse import quote, urlsplit

from reform.bench.data.catalog import Source

DATA_DIRECTORY = Path("data")
PROBE_TIMEOUT = 4
# Client errors that may be temporary. OpenML answers 412 when its database is overloaded.
_TEMPORARY_STATUSES = (408, 412, 429)


def get_mirrors() -> list[str]:
    return [m.strip() for m in os.environ.get("REFORM_DATA_MIRROR", "").split(",") if m.strip()]


def get_openml_server() -> str:
    return os.environ.get("REFORM_OPENML_SERVER", "https://www.openml.org/api/v1/xml")


def get_openml_copy_path(source: Source) -> Path:
    return DATA_DIRECTORY / f"openml-{source.openml}.parquet"


def is_url(location: str) -> bool:
    return urlsplit(location).scheme in ("http", "https")


def list_locations(file: dict[str, str]) -> list[str]:
    """A file's possible locations, in the order to try. Mirrors replace all other locations."""
    name = file["name"]
    return [
        f"{mirror.rstrip('/')}/{quote(name)}"
        if is_url(mirror)
        else str(Path(mirror, name).expanduser())
        for mirror in get_mirrors()
    ] or [file["url"]]


def find_unreachable(sources: list[Source]) -> dict[str, str]:
    """The datasets that certainly cannot be fetched, each with the cause.

    A slow or busy server may still deliver, so it counts as reachable.
    """
    routes = {source.name: _list_routes(source) for source in sources}
    locations = {
        location
        for options in routes.values()
        for route in options
        for file in route
        for location in file
    }
    urls = set(filter(is_url, locations))
    errors = {path: "no such file" for path in locations - urls if not Path(path).is_file()}

    def find_blocked(failed: Collection[str]) -> dict[str, str]:
        """Each dataset with a missing file on every route, and that file's last location."""
        missing = {
            name: [next((file for file in route if {*file} <= {*failed}), []) for route in options]
            for name, options in routes.items()
        }
        return {name: files[0][-1] for name, files in missing.items() if all(files)}

    if find_blocked({*errors, *urls}):
        # Daemon threads, since a DNS lookup can hang past any timeout.
        probes = [Thread(target=_probe_url, args=(url, errors), daemon=True) for url in urls]
        deadline = time.monotonic() + PROBE_TIMEOUT
        for probe in probes:
            probe.start()
        for probe in probes:
            probe.join(max(deadline - time.monotonic(), 0))
    blocked = find_blocked(dict(errors))
    return {name: f"{location}: {errors[location]}" for name, location in blocked.items()}


def _list_routes(source: Source) -> list[list[list[str]]]:
    """The alternative routes to a dataset. Each needs all its files, from any location."""
    routes = [
        [[str(DATA_DIRECTORY / file["name"]), *list_locations(file)] for file in source.files]
    ]
    if source.openml:
        remote = [] if get_mirrors() else [f"{get_openml_server()}/data/{source.openml}"]
        routes.append([[str(get_openml_copy_path(source)), *remote]])
    return routes


def _probe_url(url: str, errors: dict[str, str]) -> None:
    import requests

    try:
        with requests.get(url, stream=True, timeout=PROBE_TIMEOUT) as response:
            status, headers = response.status_code, response.headers
    except requests.Timeout:
        return
    except requests.RequestException as error:
        errors[url] = f"no connection ({type(error).__name__})"
        return
    # GitHub answers 403, with one of these headers, to too many requests.
    is_rate_limited = "Retry-After" in headers or headers.get("X-RateLimit-Remaining") == "0"
    if 400 <= status < 500 and status not in _TEMPORARY_STATUSES and not is_rate_limited:
        errors[url] = f"HTTP status {status}"
