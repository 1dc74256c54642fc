"""From the settings to the datasets and methods of a run."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from reform.bench.data.catalog import CHANGES, SOURCES, SUITES, Source
from reform.bench.data.declared import user_sources
from reform.bench.fingerprints import NOT_FOR_READING, PACKAGE, data_key, library_code
from reform.bench.methods.builtin import is_selected
from reform.bench.methods.discovery import discover
from reform.bench.methods.sources import files_at, needs_of, with_imports
from reform.bench.present.paper import PAPER_METHODS, TABLE1_METHODS
from reform.bench.specs import METRICS, METRICS_FOLDER, PUBLISHED, MethodSpec, metric_files
from reform.errors import unknown


class Selection:
    """Every name in the settings, checked at once."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.suites = SUITES | settings["suites"]
        self.sources = {
            name: _configured(s, settings["applications"]) for name, s in SOURCES.items()
        }
        for name, entry in settings["extra_datasets"].items():
            self.sources |= user_sources(name, entry)
        self.library, self._reading_code = library_code(), library_code(NOT_FOR_READING)
        self._data_keys: dict[str, str] = {}
        built_in_metrics = PACKAGE / "bench/present/metrics.py"
        self.metrics = needs_of(
            with_imports(sorted(METRICS_FOLDER.glob("[!.]*.py")), {}),
            [*files_at(METRICS_FOLDER), built_in_metrics],
        )
        found = discover(settings["settings"])
        self._published = {name: method.published for name, method in found.items()}
        defaults = self._published if settings["protocol"] == PUBLISHED else {}
        self.candidates = {
            name: [
                replace(candidate, settings=defaults.get(name, {}) | candidate.settings)
                for candidate in method.candidates
            ]
            for name, method in found.items()
        }
        self.methods = {name: candidates[0] for name, candidates in self.candidates.items()}
        self.about = {name: each.about for name, each in found.items()}
        self._mistakes = {name: each.mistake for name, each in found.items() if each.mistake}
        # A variant that is kept to some suites stops only a run that has it.
        for name, mistake in self._mistakes.items():
            if "suites" not in settings["settings"].get(name, {}):
                raise mistake
        self.replaced = [name for name, each in found.items() if each.replaced]
        for name in [*self.methods, *settings["extra_datasets"]]:
            if name.startswith(tuple("=+-@ ")) or not name.isprintable() or not name:
                raise ValueError(
                    f"The name {name!r} must be one line, and not start like a formula."
                )
        restricted = [s for entry in settings["settings"].values() for s in entry.get("suites", [])]
        for suite in {settings["suite"], settings["tuning"]["suite"], *restricted} - {
            None,
            "auto",
            *self.suites,
        }:
            raise unknown("suite", suite, ["auto", *self.suites])
        listed = [name for names in self.suites.values() for name in names]
        for name in [*listed, *self._chosen("datasets"), *settings["figure3"]["datasets"]]:
            self.source(name)
        chosen, focus = self._chosen_methods(), settings["focus"]
        others = [*self._chosen_methods("compute"), *settings["figure3"]["methods"]]
        for name in [*chosen, *others, *filter(None, [focus])]:
            if name not in self.methods:
                raise unknown("method", name, [*self.methods, "paper"])
        if focus and chosen and focus not in [*chosen, *self._chosen_methods("compute")]:
            raise ValueError(f"The focus {focus!r} is not among the `methods`.")
        metrics = [*METRICS, *(path.stem for path in metric_files())]
        if settings["tuning"]["metric"] not in (None, *metrics):
            raise unknown("metric", settings["tuning"]["metric"], metrics)

    def source(self, name: str) -> tuple[Source, str | None]:
        """The source behind a name such as `spambase+shares`, and the change, if any."""
        if name in self.sources:
            return self.sources[name], None
        base, _, change = name.rpartition("+")
        splittable = [n for n, source in self.sources.items() if not source.is_pair]
        if base in splittable and change in CHANGES:
            return self.sources[base], change
        changed = [f"{n}+{c}" for n in splittable for c in CHANGES] if base else []
        raise unknown("dataset", name, [*self.sources, *changed])

    def data_key(self, source: Source) -> str:
        """Worked out once, since it reads the user's files."""
        if source.name not in self._data_keys:
            self._data_keys[source.name] = data_key(source, self._reading_code)
        return self._data_keys[source.name]

    def get_candidates(self, method: str, experiment: str) -> list[MethodSpec]:
        """The config's `settings` are for its protocol, so the reproduction may not use them."""
        if experiment == "reproduction" and self.settings["protocol"] != PUBLISHED:
            return [replace(self.methods[method], settings=self._published[method])]
        return self.candidates[method]

    def is_computed(self, method: str) -> bool:
        return self.settings["compute"] == "all" or method in self._chosen_methods("compute")

    def datasets(self, suite: str) -> list[str]:
        placed = {name for names in self.settings["suites"].values() for name in names}
        extra = [name for name in self.settings["extra_datasets"] if name not in placed]
        return self._chosen("datasets") or self.suites[suite] + extra

    def methods_of(self, experiment: str, suite: str) -> list[MethodSpec]:
        """In the order given. In a group, the paper's go first, and none that fits no dataset."""
        if experiment == "reproduction":
            listed = {method.name: method for method in self.methods_of("table1", suite)}
            return [listed[name] for name in TABLE1_METHODS if name in listed]
        added = [
            self.settings["focus"],
            *self._chosen_methods("compute"),
            *self.settings["figure3"]["methods"] * (experiment == "curves"),
        ]
        if chosen := self._chosen_methods():
            return self._sound(list(dict.fromkeys(filter(None, chosen + added))))
        offers = {offer for name in self.datasets(suite) for offer in self.source(name)[0].offers}
        names = [
            name
            for name, method in self.methods.items()
            if suite in self.settings["settings"].get(name, {}).get("suites", [suite])
            and (self._is_usual(name, experiment, suite) or name in added)
            and {"former_network", "history"}.intersection(method.asks) <= offers
        ]
        first = [name for name in PAPER_METHODS if name in names]
        return self._sound(first + sorted(set(names) - set(first)))

    def tuning_suite(self, suite: str, experiment: str) -> str:
        own = suite if suite.startswith("dev") else f"dev_{suite}"
        usual = "dev_migration" if experiment == "labels" else "dev"
        return self.settings["tuning"]["suite"] or (own if own in self.suites else usual)

    def _sound(self, names: list[str]) -> list[MethodSpec]:
        for name in filter(self._mistakes.__contains__, names):
            raise self._mistakes[name]
        return [self.methods[name] for name in names]

    def _is_usual(self, name: str, experiment: str, suite: str) -> bool:
        """A user's method has no shipped scores, so it stays out unless it is computed."""
        at_hand = self.is_computed(name) or not self.about[name].own
        return at_hand and is_selected(name, experiment, suite, self.settings["methods"])

    def _chosen_methods(self, setting: str = "methods") -> list[str]:
        groups = {"paper": TABLE1_METHODS} if "paper" not in self.methods else {}
        return [name for each in self._chosen(setting) for name in groups.get(each, [each])]

    def _chosen(self, setting: str) -> list[str]:
        return [] if isinstance(self.settings[setting], str) else self.settings[setting]


def _configured(source: Source, applications: dict[str, Any]) -> Source:
    if "embeddings" not in source.offers:
        return source
    model = applications["embeddings"]
    # The files of a local model are part of the data's key.
    files = [path for path in (Path(model), *sorted(Path(model).rglob("*"))) if path.is_file()]
    options, paths = {"embeddings": model}, {f"words {path}": str(path) for path in files}
    if source.reader == "reviewers":
        options["periods"] = applications["periods"]
        paths |= {n: applications[n] for n in ("reviews", "item_embeddings") if applications[n]}
    if "reviews" in paths:
        unlike = None if "item_embeddings" in paths else "Review text stands in for item images"
        source = replace(source, files=[], stand_in=unlike)
    return replace(source, options=source.options | options, paths=paths)
