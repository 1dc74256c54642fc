"""Load a method's file, and hand its functions what they ask for."""

import importlib.util
import inspect
import random
import re
import sys
import time
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from reform import NotApplicableError
from reform.bench.methods.answers import checked_positions
from reform.bench.methods.discovery import BUILT_IN, FOLDER, FUNCTIONS
from reform.bench.protocol.offer import Offer
from reform.bench.specs import OFFERED, SUPPLIED, MethodSpec
from reform.errors import unknown
from reform.linalg.matrix import Array


@dataclass(frozen=True)
class Answer:
    """`probabilities` asks the `model` for them, if it has them."""

    predictions: Any
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    model: Any = None
    probabilities: Callable[[], Any] = lambda: None
    precompute_seconds: float = 0


class Method:
    """A method's file, loaded in the current folder."""

    def __init__(self, spec: MethodSpec) -> None:
        path = Path(spec.path).absolute()
        # Last on the path, so that a method named `random` hides no real module.
        folders = [FOLDER.absolute(), BUILT_IN, Path.cwd()]
        folders = folders if path.parent in folders[:2] else [path.parent, *folders]
        sys.path += [folder for folder in map(str, folders) if folder not in sys.path]
        found = importlib.util.spec_from_file_location(f"baseline_{path.stem}", path)
        assert found is not None and found.loader is not None
        self.module = sys.modules[found.name] = importlib.util.module_from_spec(found)
        with chdir(Path.cwd()):
            found.loader.exec_module(self.module)
            # Every cell starts in the folder where importing ended, wherever the last one went.
            self._home = Path.cwd()
        self._fit = self.module.fit
        self.settings = dict(spec.settings)
        default = getattr(self.module, "PREPARATION", "standard")
        self.style: str | None = self.settings.pop("preparation", default)
        self._precomputed: tuple[Offer, Any, float] | None = None
        self._defined = [name for name in FUNCTIONS if callable(getattr(self.module, name, None))]
        self.chooses = "choose" in self._defined
        self.targets: list[str] = getattr(self.module, "TARGETS", ["classes"])
        self.passed: set[str] = set()
        self._weights_only = getattr(self.module, "FORMER", None) == "weights"
        every = [
            parameter
            for name in self._defined
            for parameter in _signature(getattr(self.module, name))[FUNCTIONS[name] :]
        ]
        self.takes_any_setting = any(each.kind is each.VAR_KEYWORD for each in every)
        self.parameters = {
            each.name: each.default
            for each in every
            if each.default is not each.empty and each.name not in SUPPLIED
        }
        used = self.parameters | self.settings | {"preparation": self.style}
        self.described_settings = ", ".join(
            f"{name}={_shown(value)}" for name, value in used.items()
        )

    def choose(self, offer: Offer, count: int, seeds: tuple[int, int]) -> tuple[Array, float]:
        """The places in `current` of the rows that it wants labelled, and the seconds it took."""
        extras, current = self._shared_work(offer, seeds[0])[0], offer.argument("current")
        self.passed.add("current")
        with chdir(self._home):
            given, seconds = self._call(self.module.choose, offer, seeds[1], extras, current, count)
        return checked_positions(given, count, len(offer.current)), seconds

    def run(
        self, offer: Offer, labelled: Array, y: Array, test: Array, seeds: tuple[int, int]
    ) -> Answer:
        """Fit on the rows `labelled`, and predict the rows `test`.

        `seeds` are for `precompute`, whose result may serve many trials, and for `fit`.
        """
        extras, shared_seconds = self._shared_work(offer, seeds[0])
        extras["unlabelled"] = lambda: offer.unlabelled(labelled)
        with chdir(self._home):
            X, rows = offer.labelled(labelled), offer.test(test)
            model, seconds = self._call(self._fit, offer, seeds[1], extras, X, y)
            start = time.perf_counter()
            chances = model.predict_proba(rows) if _picks_likeliest(model) else None
            labels = model.predict(rows) if chances is None else model.classes_[chances.argmax(1)]
            times = seconds, time.perf_counter() - start

        def probabilities() -> Any:
            with chdir(self._home):
                return model.predict_proba(offer.test(test)) if chances is None else chances

        return Answer(labels, *times, model, probabilities, shared_seconds)

    def _shared_work(self, offer: Offer, seed: int) -> tuple[dict[str, Callable[[], Any]], float]:
        """The argument `precomputed`, made once for each offer, and the seconds that this took."""
        if "precompute" not in self._defined:
            return {}, 0
        if self._precomputed is None or self._precomputed[0] is not offer:
            self._precomputed = None  # Its memory is free for the next.
            with chdir(self._home):
                self._precomputed = offer, *self._call(self.module.precompute, offer, seed, {})
        _, result, seconds = self._precomputed
        return {"precomputed": lambda: result}, seconds

    def _call(
        self,
        function: Callable[..., Any],
        offer: Offer,
        seed: int,
        extras: dict[str, Callable[[], Any]],
        *leading: Any,
    ) -> tuple[Any, float]:
        parameters = _signature(function)[len(leading) :]
        open_ended = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
        arguments = dict(self.settings) if open_ended else {}
        for parameter in parameters:
            name = parameter.name
            if name in self.settings:
                arguments[name] = self.settings[name]
            elif name == "seed":
                arguments[name] = seed
            elif name in extras:
                arguments[name] = extras[name]()
                self.passed |= {name} & OFFERED.keys()
            elif name in OFFERED and name != "unlabelled":
                is_linear = self._weights_only or not offer.has_summary
                offered = "former_weights" if name == "former" and is_linear else name
                if (value := offer.argument(offered)) is not None:
                    arguments[name] = value
                    self.passed.add(offered)
                elif parameter.default is parameter.empty:
                    raise NotApplicableError(f"This dataset has no {name}.")
            elif parameter.default is parameter.empty and "VAR" not in parameter.kind.name:
                raise unknown("argument", name, [*OFFERED, *extras, "seed"])
        # A method that forgets to take `seed` still gives the same result every time.
        random.seed(seed)
        np.random.seed(seed)
        start = time.perf_counter()
        return function(*leading, **arguments), time.perf_counter() - start


def _picks_likeliest(model: Any) -> bool:
    """Whether its probabilities give its predictions too, which spares scoring the rows twice.

    The mark is on the function, so a subclass that predicts in another way does not have it.
    """
    return hasattr(model.predict, "picks_likeliest") and model.classes_ is not None


def _signature(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def _shown(value: Any) -> str:
    return re.sub(r" at 0x[0-9a-f]+", "", " ".join(repr(value).split()))
