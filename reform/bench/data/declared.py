"""From an entry of the config's `extra_datasets` to its source. Imports nothing heavy."""

from dataclasses import replace
from typing import Any

from reform.bench.data.catalog import MOVED, SOURCES, Source

_FILE_KEYS = ("file", "former", "current", "embeddings")


def user_sources(name: str, entry: dict[str, Any]) -> dict[str, Source]:
    """The dataset by its name.

    One with `split_by` is a pair. It also gives `<name>+moved`, which has the same former and
    current rows, and columns that each trial deals out.
    """
    if name in SOURCES:
        raise ValueError(f"extra_datasets: {name!r} is a built-in dataset. Choose another name.")
    _check(name, entry)
    paths = {key: entry[key] for key in _FILE_KEYS if key in entry}
    options = {k: v for k, v in entry.items() if k not in (*paths, "openml", "shots")}
    source = Source(
        name,
        "user",
        paths=paths,
        openml=entry.get("openml"),
        options=options,
        offers=["pair"] if entry.keys() & {"former", "split_by"} else [],
        shots=entry.get("shots"),
    )
    if "split_by" not in entry:
        return {name: source}
    return {name: source, name + MOVED: replace(source, name=name + MOVED, offers=[])}


def key_columns(options: dict[str, Any]) -> dict[str, str]:
    """The columns that decide how rows are split, by the key that names each."""
    named: dict[str, Any] = {key: options[key] for key in ("group", "time") if key in options}
    if "split_by" in options:
        named["split_by"] = options["split_by"]["column"]
    return {key: str(column) for key, column in named.items()}


def _check(name: str, entry: dict[str, Any]) -> None:
    tables = sorted(entry.keys() & {"file", "former", "current", "openml"})
    has_files = tables in (["file"], ["current", "former"]) and "target" in entry
    if not has_files and tables != ["openml"]:
        raise ValueError(
            f"Dataset {name!r} needs `file` and `target`, or `former`, `current` and `target`, "
            "or `openml`."
        )
    if entry.keys() & {"rename", "recode"} and "former" not in entry:
        raise ValueError(f"Dataset {name!r}: `rename` and `recode` need a `former` table.")
    if "split_by" in entry and "former" in entry:
        raise ValueError(f"Dataset {name!r}: `split_by` divides one table, and this is a pair.")
