"""Sphinx's settings for `make site`. The source folder is the repository's root."""

import re
import tomllib
from pathlib import Path
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

DOCS = Path(__file__).resolve().parent

project = "reform"
release = tomllib.loads((DOCS.parent / "pyproject.toml").read_text("utf-8"))["project"]["version"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "docs/api.rst", "docs/api/*.rst"]
exclude_patterns = [".*", "data", "figures", "results", "site"]
# Warn of every link that has no target. `make site` turns warnings into a failure.
nitpicky = True

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
# As on GitHub, "$5 or $6" is not an equation.
myst_dmath_allow_space = myst_dmath_allow_digits = False

default_role = "literal"
templates_path = [str(DOCS / "theme")]
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"
numpydoc_show_class_members = False

html_theme = "furo"
html_title = f"reform {release}"
html_show_copyright = html_copy_source = False
html_math_renderer = "mathml"
html_additional_pages = {"index": "index.html"}
html_static_path = ["theme/site.css"]
html_css_files = ["site.css"]


def add_navigation(app: Sphinx, page: str, source: list[str]) -> None:
    """Build the sidebar from the README's section "Docs", so that the pages are listed once."""
    if page == root_doc:
        for group in source[0].partition("\n## Docs\n")[2].split("\n### ")[1:]:
            links = re.findall(r"^\| \[(.+?)\]\((.+?)\)", group, re.MULTILINE)
            lines = ["```{toctree}", ":hidden:", f":caption: {group.splitlines()[0]}"]
            lines += [f"{title} <{path}>" for title, path in links]
            source[0] += "\n".join(["", *lines, "```", ""])


def hide_inherited(app: Sphinx, kind: str, name: str, member: object, *_: object) -> bool | None:
    """Leave methods such as `get_params` to scikit-learn's own docs."""
    definition = getattr(member, "fget", member)
    return True if str(getattr(definition, "__module__", "")).startswith("sklearn") else None


def spell_out_equations(*arguments: Any) -> None:
    """The lists of names show a docstring's first sentence, which would otherwise end at "Eq."."""
    lines = arguments[-1]
    lines[:] = [line.replace("Eq. ", "Equation ") for line in lines]


def write_mathml(translator: HTML5Translator, equation: nodes.Element) -> None:
    """Browsers draw MathML themselves, so equations need no script from the network."""
    display = "block" if isinstance(equation, nodes.math_block) else "inline"
    translator.body.append(convert(equation.astext(), display=display))
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_navigation)
    app.connect("autodoc-skip-member", hide_inherited)
    app.connect("autodoc-process-docstring", spell_out_equations)
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
