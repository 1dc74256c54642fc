"""Reuse a model after its features have changed (Ye, Zhan, Jiang and Zhou, ICML 2018)."""

import lazy_loader

# Names load on first use, so that `reform --help` and the Snakefile start without NumPy.
# `__init__.pyi` lists them, for this loader and for editors and type checkers alike.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
