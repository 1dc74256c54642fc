import ast
import os
import subprocess
import sys
import tomllib

import pytest
from helpers import ROOT

import reform
from reform.bench.fingerprints import NOT_FOR_READING

# A folder imports only those before it.
LEVELS = ["errors", "atomic", "compiling", "progress", "threads", "template", "loading"]
LEVELS += ["parameters", "linalg", "storage"]
LEVELS += ["tables", "learners", "paper", "former", "adapted", "current", "paper_methods", "anchor"]
LEVELS += ["matching", "io", "bench", "cli"]


def imported(path):
    nodes = ast.walk(ast.parse(path.read_text("utf-8")))
    return [n for n in nodes if isinstance(n, ast.ImportFrom) and n.module.startswith("reform")]


@pytest.mark.parametrize("level", LEVELS[8:])
def test_imports_run_one_way(level):
    modules = [n.module for path in ROOT.glob(f"reform/{level}/**/*.py") for n in imported(path)]
    used = {module.split(".")[1] for module in modules if module != "reform"}
    assert used <= set(LEVELS[: LEVELS.index(level) + 1])


def test_baselines_import_public_names_only():
    nodes = [node for path in ROOT.glob("baselines/*.py") for node in imported(path)]
    assert {node.module for node in nodes} == {"reform"}
    assert {name.name for node in nodes for name in node.names} <= set(reform.__all__)


@pytest.mark.workflow
def test_public_names_are_typed(tmp_path):
    (tmp_path / "user.py").write_text("from reform import Anchor\nAnchor(neighbours='7')\n")
    # Analysing the installed libraries would take most of a minute, and is the job of `make lint`.
    words = [sys.executable, "-m", "mypy", "--no-site-packages", "--follow-imports=silent"]
    words += [f"--cache-dir={os.devnull}", str(tmp_path / "user.py")]
    done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True)
    assert 'incompatible type "str"; expected "int"' in done.stdout


def test_reading_a_dataset_uses_no_folder_that_its_digest_leaves_out():
    paths = list(ROOT.glob("reform/bench/data/*.py"))
    for path in paths:
        for node in imported(path):
            stems = [node.module, *(f"{node.module}.{name.name}" for name in node.names)]
            files = [ROOT / f"{stem.replace('.', '/')}.py" for stem in stems]
            paths += [file for file in files if file.exists() and file not in paths]
    names = [path.relative_to(ROOT).as_posix().removeprefix("reform/") for path in paths]
    assert not [name for name in names if name.startswith(NOT_FOR_READING)]


def test_every_file_that_names_the_python_version_agrees():
    version = (ROOT / ".python-version").read_text().strip()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["requires-python"] == f">={version}"
    assert f"python={version}\n" in (ROOT / "environment.yml").read_text()
    assert f"--python {version}" in (ROOT / "README.md").read_text()
