"""Imported once in a run, by the process that every job is forked from."""

from reform.bench.fingerprints import versions
from reform.loading import load_for_good

for name in ("sklearn.base", "reform.bench.run.steps", "reform.bench.run.trials"):
    load_for_good(name)
versions()
