"""Read a method's or a metric's source without running it: constants, imports and inputs."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from reform.bench.fingerprints import (
    NUMERICAL_PACKAGES,
    file_digest,
    installation_code,
    packages_of,
)
from reform.bench.specs import key

# The files that each top-level name of a folder stands for, such as `svm` or a subfolder.
type Neighbours = dict[str, list[Path]]
_CLUTTER = r"\.|__pycache__$|.*~$"
# The workflow writes these, so they are no part of a folder that a method declares.
_OUTPUTS = {Path("results"), Path("figures"), Path("data/tables")}


@dataclass(frozen=True)
class Needs:
    """The `files` that some code may use, the `packages` that it imports, and a digest of both."""

    files: list[str]
    packages: dict[str, str]
    code: str


def needs_of(family: list[Path], others: Iterable[Path]) -> Needs:
    """`family` is the code, as `with_imports` gives it, and `others` is what lies at hand."""
    files = [*dict.fromkeys([*family, *others])]
    imported = {module for path in family for module in _imports(tree_of(path))}
    packages = packages_of(imported - {path.stem for path in family})
    # The numerical packages are in the library's digest.
    installed = [installation_code(p) for p in packages if p not in NUMERICAL_PACKAGES.values()]
    digests = [(path.name, _digest(path.absolute(), *_stamp(path))) for path in files]
    return Needs(list(map(str, files)), packages, key(digests, installed))


def with_imports(paths: list[Path], neighbours: Neighbours) -> list[Path]:
    """These files, the neighbours that they import and the files in their `INPUTS`, and so on."""
    family, seen = list(paths), set(paths)
    for path in family:
        declared = constant(path, "INPUTS") or []
        if not isinstance(declared, list | tuple) or not all(isinstance(d, str) for d in declared):
            raise ValueError(f"{path}: INPUTS must be a list of paths, each a string.")
        found = [
            file for name in sorted(_imports(tree_of(path))) for file in neighbours.get(name, [])
        ]
        found += [file for name in declared for file in files_at(Path(name))]
        family += [file for file in dict.fromkeys(found) if file not in seen]
        seen.update(found)
    return family


def files_at(path: Path) -> list[Path]:
    """The file itself, or all in the folder but hidden files, bytecode and editors' backups."""
    if not path.is_dir():
        return [path] if path.is_file() else []
    members = [each for each in sorted(path.iterdir()) if not re.match(_CLUTTER, each.name)]
    return [file for member in members if member not in _OUTPUTS for file in files_at(member)]


def neighbours_in(places: dict[Path, Path]) -> Neighbours:
    """`places` gives each file by its path within its folder."""
    neighbours: Neighbours = {}
    for place, path in places.items():
        neighbours.setdefault(Path(place.parts[0]).stem, []).append(path)
    return neighbours


def constant(path: Path, name: str) -> Any:
    """The value that the file gives a name at its top level, or None."""
    for node in tree_of(path).body:
        targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", None)]
        if (
            isinstance(node, ast.Assign | ast.AnnAssign)
            and node.value
            and name in (getattr(t, "id", "") for t in targets)
        ):
            try:
                return ast.literal_eval(node.value)
            except ValueError:
                raise ValueError(f"{path}: write {name} out, with no names or calls.") from None
    return None


def tree_of(path: Path) -> ast.Module:
    """Of a Python file, or of what precedes the first rule of a Snakemake file."""
    if path.suffix == ".smk":
        return _tree(re.split(rb"(?m)^rule ", path.read_bytes())[0])
    return _tree(path.read_bytes() if path.suffix == ".py" else b"")


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_ctime_ns


@cache
def _digest(path: Path, size: int, changed: int) -> str:
    """Methods share most of their files, so each is read once, until its size or time changes."""
    return file_digest(path)


@cache
def _tree(source: bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError, ValueError:
        # The method's own job reports this, at the cost of its cells alone.
        return ast.Module([], [])


@cache
def _imports(tree: ast.Module) -> set[str]:
    modules = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules.append(node.module)
    return {module.partition(".")[0] for module in modules}
