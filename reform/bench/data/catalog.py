"""The datasets and suites that ship with the harness. Imports nothing heavy."""

import os
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

CHANGES = ("shares", "sampled", "meaning", "useless")
# The suffix for a table that is split into former and current rows by one column's value.
MOVED = "+moved"


@dataclass(frozen=True)
class LabelPlan:
    """A dataset's cells under the target `labels`, where the config leaves them open."""

    trials: int
    budgets: list[int]
    overlaps: list[float]


_TABLE_PLAN = LabelPlan(5, [0, 20, 100, 1000], [0.2, 0.7])
_PAIR_PLAN = LabelPlan(10, [0, 20, 100], [0])
_CORPUS_PLAN = LabelPlan(2, [0, 20, 100, 400], [0.3, 0.6])


@dataclass(frozen=True)
class Source:
    """How to get one dataset.

    `files` are pinned downloads (name, sha256, url) and `paths` are the user's own files.
    `offers` lists what it has beyond one table: `pair`, `embeddings`, `former_network`, `history`.
    `pool` is the least number of rows a class that the paper's protocol sets aside for labels.
    """

    name: str
    reader: str
    files: list[dict[str, str]] = field(default_factory=list)
    paths: dict[str, str] = field(default_factory=dict)
    openml: int | None = None
    digest: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    offers: list[str] = field(default_factory=list)
    shots: int | None = None
    pool: int = 0
    stand_in: str | None = None

    @property
    def is_pair(self) -> bool:
        return "pair" in self.offers

    @property
    def label_plan(self) -> LabelPlan:
        if self.reader == "corpus":
            return _CORPUS_PLAN
        return _PAIR_PLAN if self.is_pair else _TABLE_PLAN


def table_of(dataset: Source | str) -> str:
    """The name of the table that a dataset's test rows come from.

    A table's variants have one name, and so have pairs with one current table. A user's dataset
    must be given as its `Source`, and its table is named by its file or its OpenML id.
    """
    if isinstance(dataset, str):
        name = dataset.partition("+")[0]
        return table_of(SOURCES[name]) if name in SOURCES else name
    if dataset.reader in ("natural", "history"):
        current = dataset.options.get("links", [dataset.options])[-1]["current"]
        return _NATURAL["tables"].get(current, current)
    if dataset.reader != "user":
        return dataset.name.removesuffix(MOVED)
    if dataset.openml:
        built_in = (name for name, source in SOURCES.items() if source.openml == dataset.openml)
        return next(built_in, f"OpenML {dataset.openml}")
    path = Path(dataset.paths.get("file") or dataset.paths["current"]).resolve()
    sheet = dataset.options.get("sheet")
    return f"./{os.path.relpath(path)}" + (f" ({sheet})" if sheet else "")


def changed(names: list[str]) -> list[str]:
    return [f"{name}+{change}" for change in CHANGES for name in names]


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def _sources(catalog: dict[str, Any]) -> dict[str, Source]:
    return {
        name: replace(
            Source(name, **entry),
            files=[{"name": file} | catalog["files"][file] for file in entry.get("files", [])],
        )
        for name, entry in catalog["datasets"].items()
    }


def _history(name: str, pairs: list[Source], chain: bool) -> Source:
    files = {file["name"]: file for source in pairs for file in source.files}
    options = {"links": [source.options for source in pairs], "chain": chain}
    offers = ["pair", "history"] if chain else ["pair"]
    return Source(name, "history", list(files.values()), options=options, offers=offers)


def _corpus(tables: dict[str, Any]) -> dict[str, Source]:
    sources = {}
    for name, entry in tables.items():
        files = [{"name": entry["file"]} | _CORPUS["files"][entry["file"]]]
        at_random = {key: value for key, value in entry.items() if key != "split_by"}
        sources[name] = Source(name, "corpus", files, options=at_random)
        if "split_by" in entry:
            sources[name + MOVED] = Source(name + MOVED, "corpus", files, options=entry)
    return sources


_CATALOG, _NATURAL, _CORPUS = map(_read, ("catalog.toml", "natural.toml", "corpus.toml"))
SOURCES = _sources(_CATALOG) | _sources(_NATURAL)
SOURCES |= {
    name: _history(name, [SOURCES[link] for link in links], kind == "chains")
    for kind in ("several", "chains")
    for name, links in _NATURAL[kind].items()
}
LABEL_SUITES: dict[str, list[str]] = _CATALOG["label_suites"]
for _suite in ("corpus", "dev_corpus"):
    _tables = _corpus(_CORPUS[_suite])
    SOURCES |= _tables
    LABEL_SUITES[_suite] = list(_tables)
SUITES: dict[str, list[str]] = _CATALOG["suites"] | LABEL_SUITES
SUITES |= {suite: changed(names) for suite, names in _CATALOG["changed_suites"].items()}
