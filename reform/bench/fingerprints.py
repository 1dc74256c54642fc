"""Digests of files, of the library and of installed packages, for the rules' parameters.

Snakemake runs a job again when an input is newer than its output. A digest also shows a file
that was replaced by an older one.
"""

import hashlib
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

import reform
from reform.bench.data.catalog import Source
from reform.bench.specs import key

PACKAGE = Path(reform.__file__).resolve().parent
# By the name that is imported, and the name that is installed.
NUMERICAL_PACKAGES = {
    "numpy": "numpy",
    "numba": "numba",
    "llvmlite": "llvmlite",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "pandas": "pandas",
    "pyarrow": "pyarrow",
    "ot": "POT",
}
_PRESENTING = ("bench/present/", "bench/reference.py", "bench/agreement.py")
# These cannot change a prediction. Every other file of the package counts, new ones included.
_APART = (*_PRESENTING, "cli/", "example.py", "workflow_files/")
# Reading a dataset uses none of these either.
NOT_FOR_READING = (
    *("adapted/", "anchor/", "current/", "former/", "learners/"),
    *("paper/", "paper_methods/", "bench/methods/"),
)


def file_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def versions() -> dict[str, str]:
    return {name: _version(name) for name in NUMERICAL_PACKAGES.values()}


def library_code(without: tuple[str, ...] = ()) -> str:
    return _code(name for name in _package_files("*.py") if not name.startswith(_APART + without))


def confirm_library(planned: str) -> None:
    """Call this before storing a result, which Snakemake will record under the planned digest."""
    if library_code() != planned:
        raise ValueError("The library was edited during this run. Run it again.")


def presenting_code() -> str:
    return _code(name for name in _package_files("*") if name.startswith(_PRESENTING))


def data_key(source: Source, reading_code: str) -> str:
    return key(source, [file_digest(path) for path in source.paths.values()], reading_code)


def packages_of(modules: Iterable[str]) -> dict[str, str]:
    """The version of each installed package that provides one of these top-level modules."""
    wanted = sorted(set(modules) - {*sys.stdlib_module_names, "reform"})
    return {name: _version(name) for module in wanted for name in _providers(module)}


@cache
def installation_code(package: str) -> str:
    """A digest of a package's installed files, and of those of all that it requires."""
    names, records = [package], []
    for name in names:
        for found in metadata.distributions(name=name):
            records.append(found.read_text("RECORD") or found.version)
            needed = [
                line for line in found.requires or [] if "extra" not in line.partition(";")[2]
            ]
            names += sorted({re.split(r"[^\w.-]", line)[0] for line in needed} - set(names))
    return key(records)


_version = cache(metadata.version)
_all_providers = cache(metadata.packages_distributions)


@cache
def _providers(module: str) -> list[str]:
    # Most packages have their module's name, which spares reading every package's list of files.
    name = NUMERICAL_PACKAGES.get(module, module)
    return [name] if any(metadata.distributions(name=name)) else _all_providers().get(module, [])


def _package_files(pattern: str) -> list[str]:
    paths = [path for path in PACKAGE.rglob(pattern) if path.is_file() and path.suffix != ".pyc"]
    return sorted(path.relative_to(PACKAGE).as_posix() for path in paths)


def _code(names: Iterable[str]) -> str:
    return key([(name, file_digest(PACKAGE / name)) for name in names], versions())
