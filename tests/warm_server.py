"""Loaded by the fork server that the tests' Snakemake runs come from.

Starting Python and its libraries would otherwise be most of each run's time. A few tests start
Snakemake as users do, by `Bench.words`.
"""

import gc
import os
from importlib import import_module

import matplotlib
from helpers import PRINTED, make_tables
from snakemake.cli import get_argument_parser

from reform import Anchor, FormerModel
from reform.bench.present.figures import Figure

for name in (
    *("lightgbm", "sklearn.datasets", "sklearn.ensemble", "sklearn.neighbors", "smart_open"),
    *("reform.bench.run.scoring", "reform.bench.present.outputs", "reform.bench.present.report"),
    *("reform.bench.run.preloaded", "reform.bench.run.wiring", "reform.paper_methods.reform_ab"),
):
    import_module(name)
get_argument_parser()
tables = make_tables(rows=60)
Anchor(FormerModel.from_data(tables.old, tables.old_y)).fit(tables.new, tables.new_y)
# Embedding a TrueType font takes longer than all the rest of a small run's tables.
matplotlib.rcParams["pdf.fonttype"] = 3
Figure().add_subplot().figure.savefig(os.devnull, format="pdf")

for stream in (1, 2):
    os.dup2(os.open(os.environ[PRINTED], os.O_WRONLY | os.O_APPEND), stream)
gc.freeze()
