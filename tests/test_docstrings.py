"""The public docstrings are complete, and every example in the package runs."""

import doctest
import inspect
import re
from importlib import import_module

import pytest
from helpers import ROOT
from numpydoc.docscrape import NumpyDocString

import reform
import reform.bench

EXPORTED = {name: getattr(reform, name) for name in reform.__all__}
EXPORTED |= {f"bench.{name}": getattr(reform.bench, name) for name in reform.bench.__all__}


def is_ours(thing):
    is_documented = inspect.isclass(thing) or inspect.isroutine(thing)
    return is_documented and (getattr(thing, "__module__", None) or "").startswith("reform.")


def public_objects():
    """What the API reference shows. A method whose docstring says `:meta private:` is hidden."""
    found = {name: thing for name, thing in EXPORTED.items() if is_ours(thing)}
    for owner in filter(inspect.isclass, list(found.values())):
        for name, method in inspect.getmembers(owner, inspect.isroutine):
            hidden = name.startswith("_") or ":meta private:" in (inspect.getdoc(method) or "")
            if is_ours(method) and not hidden:
                found[method.__qualname__] = method
    return found


def missing_from_docstring(thing):
    sections = NumpyDocString(inspect.getdoc(thing) or "")
    missing = [] if sections["Summary"] else ["a summary"]
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return missing
    signature = inspect.signature(thing)
    entries = sections["Parameters"] + sections["Other Parameters"] + sections["Attributes"]
    described = {name.strip(" *\\") for entry in entries for name in entry.name.split(",")}
    named = {name for name in signature.parameters if name != "self" and name[0] != "_"}
    # Its many tuning constants are described where they are defined.
    if thing is not reform.AnchorSettings:
        missing += [f"parameter {name}" for name in sorted(named - described)]
    returns = not inspect.isclass(thing) and signature.return_annotation not in (None, "None")
    if returns and not sections["Returns"]:
        missing.append("Returns")
    if ">>>" not in "".join(sections["Examples"]):
        missing.append("Examples")
    return missing


def examples():
    paths = [path for path in ROOT.glob("reform/**/*.py") if ">>>" in path.read_text("utf-8")]
    names = sorted(".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths)
    found = (doctest.DocTestFinder().find(import_module(name), globs={}) for name in names)
    return [example for module in found for example in module if example.examples]


@pytest.mark.parametrize("example", examples(), ids=lambda example: example.name)
def test_an_example_prints_what_it_shows(example, here):
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(example).failed


def test_every_public_docstring_has_its_parameters_returns_and_an_example():
    missing = {name: missing_from_docstring(thing) for name, thing in public_objects().items()}
    assert {name: parts for name, parts in missing.items() if parts} == {}


def test_the_api_reference_lists_every_public_name():
    listed = re.findall(r"^   ([\w.]+)$", (ROOT / "docs/api.rst").read_text(), re.MULTILINE)
    assert set(listed) == {name for name, thing in EXPORTED.items() if is_ours(thing)}
