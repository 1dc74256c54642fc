"""Find the built-in methods and those in baselines/, and learn what each needs."""

import ast
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from reform.bench.methods.builtin import TITLES, USUAL_SETTINGS, is_built_in
from reform.bench.methods.sources import (
    Needs,
    constant,
    files_at,
    needs_of,
    neighbours_in,
    tree_of,
    with_imports,
)
from reform.bench.specs import OFFERED, SUPPLIED, About, MethodSpec
from reform.errors import unknown
from reform.template import template_folder

FOLDER = Path("baselines")
BUILT_IN = template_folder() / FOLDER
_MOST_POINTS = 200
_RULES_GET = ["former_data", "unlabelled"]
# A method's functions, each with the number of arguments that it gets by position.
FUNCTIONS = {"precompute": 0, "choose": 2, "fit": 2}


@dataclass(frozen=True)
class Found:
    """A method with each point of its grid, or alone if it has none.

    It is `replaced` if it has a built-in method's name, and some of the user's code. `mistake`
    is the error for a setting that it does not take. `published` holds the settings that replace
    its defaults under the published protocol.
    """

    candidates: list[MethodSpec]
    about: About
    replaced: bool
    mistake: ValueError | None
    published: dict[str, Any]


class _Baselines:
    """The files of baselines/, laid over the built-in ones. In a clone, the two are one folder."""

    def __init__(self) -> None:
        self._built_in = {} if FOLDER.resolve() == BUILT_IN else _places(BUILT_IN)
        self._places = self._built_in | _places(FOLDER)
        # A rule wins over a Python file of its name, which is then the rule's script.
        self.methods = {
            place.stem: path
            for suffix in (".py", ".smk")
            for place, path in self._places.items()
            if place.suffix == suffix and len(place.parts) == 1 and place.name[0] != "_"
        }

    def family(self, path: Path) -> list[Path]:
        """The method's code: its file, and all that this imports or declares."""
        beside = {} if path.parent in (FOLDER, BUILT_IN) else _modules_in(path.parent)
        return with_imports([path], neighbours_in(self._places | beside))

    def is_users(self, family: list[Path]) -> bool:
        return not all(path.absolute().is_relative_to(BUILT_IN) for path in family)

    def needs(self, family: list[Path]) -> Needs:
        """It may also use any file here that is not named after another method."""
        # Files that a user adds cannot concern code that is all built in.
        untouched = self._built_in and not self.is_users(family)
        neighbours = neighbours_in(self._built_in if untouched else self._places)
        others = self.methods.keys() - {family[0].stem}
        free = [file for name, files in neighbours.items() if name not in others for file in files]
        return needs_of(family, free)


def discover(settings: dict[str, dict[str, Any]]) -> dict[str, Found]:
    """Every method by name."""
    baselines = _Baselines()
    names = dict.fromkeys([*sorted(baselines.methods), *settings])
    return {name: _found(name, settings.get(name, {}), baselines) for name in names}


def _found(name: str, given: dict[str, Any], baselines: _Baselines) -> Found:
    entry = {k: v for k, v in given.items() if k != "suites"}
    file = entry.pop("file", name)
    path = baselines.methods.get(file.removesuffix(".py"), Path(file))
    if path.suffix not in (".py", ".smk") or not path.is_file():
        raise unknown("method", file, baselines.methods)
    family = baselines.family(path)
    # A method may have an argument of either name.
    shown = {
        k: entry.pop(k) for k in ("title", "grid") if k in entry and k not in _parameters(family)[0]
    }
    grid = shown.get("grid", constant(path, "GRID")) or {}
    if not isinstance(grid, dict) or not all(
        v and isinstance(v, list | tuple) for v in grid.values()
    ):
        raise ValueError(f"The grid of {name!r} must give each setting a list of values.")
    grid = {setting: values for setting, values in grid.items() if setting not in entry}
    if prod(map(len, grid.values())) > _MOST_POINTS:
        raise ValueError(f"The grid of {name!r} is over the limit of {_MOST_POINTS} points.")
    is_rule, needs = path.suffix == ".smk", baselines.needs(family)
    if is_rule and (grid or entry or name != path.stem):
        raise ValueError(f"Method {path.stem!r} is a rule, so its settings belong in {path}.")
    asks = _RULES_GET if is_rule else sorted(set(_parameters(family)[0]) & set(OFFERED))
    targets = constant(path, "TARGETS") or ["classes"] if is_rule else []
    points = [entry | dict(zip(grid, point, strict=True)) for point in product(*grid.values())]
    specs = [
        MethodSpec(name, str(path), point, asks, needs.code, needs.files, needs.packages, targets)
        for point in points
    ]
    base = path.stem if path.stem != name and baselines.methods.get(path.stem) == path else None
    title = shown.get("title") or (None if base else constant(path, "TITLE") or TITLES.get(name))
    description = " ".join((ast.get_docstring(tree_of(path)) or "").split("\n\n")[0].split())
    standard = is_built_in(name) and not grid and entry == USUAL_SETTINGS.get(name, {})
    about = About(
        " ".join(str(title or name).split()), description, base, not is_built_in(name), standard
    )
    replaced = is_built_in(name) and baselines.is_users(family)
    published = constant(path, "PUBLISHED") or {}
    if not isinstance(published, dict):
        raise ValueError(f"{path}: PUBLISHED must be a dict of settings, got {published!r}.")
    mistake = _mistake(name, family, published | grid | entry)
    return Found(specs, about, replaced, mistake, published)


def _mistake(name: str, family: list[Path], settings: dict[str, Any]) -> ValueError | None:
    parameters, closed = _parameters(family)
    valid = {"preparation", *parameters} - SUPPLIED
    if closed and (odd := sorted(set(settings) - valid)):
        return unknown(f"setting of {name}:", odd[0], [*valid, "file", "suites", "title", "grid"])
    return None


def _parameters(family: list[Path]) -> tuple[list[str], bool]:
    """Those of the method's functions, and whether they are known to take no others."""
    # `fit` may be imported from a neighbour, and the file may add functions of its own to it.
    sources = list(map(_functions, family))
    functions = next((found | sources[0] for found in sources if "fit" in found), {})
    parameters = [
        argument.arg
        for function, arguments in functions.items()
        for argument in [*arguments.args[FUNCTIONS[function] :], *arguments.kwonlyargs]
    ]
    return parameters, bool(functions) and not any(each.kwarg for each in functions.values())


def _functions(path: Path) -> dict[str, ast.arguments]:
    return {
        node.name: node.args
        for node in tree_of(path).body
        if isinstance(node, ast.FunctionDef) and node.name in FUNCTIONS
    }


def _places(folder: Path) -> dict[Path, Path]:
    return {path.relative_to(folder): path for path in files_at(folder)}


def _modules_in(folder: Path) -> dict[Path, Path]:
    return {Path(path.name): path for path in sorted(folder.glob("*.py"))}
