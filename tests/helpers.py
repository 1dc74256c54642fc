import multiprocessing
import os
import re
import shlex
import signal
import sys
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pandas as pd

from reform.bench.run import processes
from reform.cli.main import main
from reform.paper.least_squares import signs

ROOT = Path(__file__).parent.parent
# The variable that names the file where the runs of warm_server.py print.
PRINTED = "REFORM_TESTS_PRINTED"


def make_tables(rows=600, classes=("a", "b", "c"), seed=0):
    """Columns c0-c13 before and c10-c23 now, so four are shared. Two labels a class."""
    random = np.random.default_rng(seed)
    centres = 1.3 * random.normal(size=(len(classes), 4))
    loadings = random.normal(size=(4, 24)) / 2

    def draw(columns):
        codes = np.arange(rows) % len(classes)
        hidden = centres[codes] + 0.6 * random.normal(size=(rows, 4))
        X = pd.DataFrame(hidden @ loadings + random.normal(size=(rows, 24))).add_prefix("c")
        return X.iloc[:, columns].copy(), np.array(classes, dtype=object)[codes]

    (old, old_y), (new, new_y) = draw(slice(14)), draw(slice(10, 24))
    few = new_y.copy()
    few[2 * len(classes) :] = None
    return SimpleNamespace(old=old, old_y=old_y, new=new, new_y=new_y, few=few)


def make_hard_tables(kind, rows=2000, seed=0):
    """Columns c0-c7 before and c3-c11 now. c3 and c4 decide the class, with help from c8.

    `nonlinear`: their product does. `uneven`: one row in twenty is positive. `shifted`: the
    current rows are mostly those with a low c3, so fewer are positive.
    """
    random = np.random.default_rng(seed)

    def draw(columns, shift):
        X = pd.DataFrame(random.normal(size=(rows, 12))).add_prefix("c")
        X["c3"] += shift
        odds = 4 * X["c3"] * X["c4"] if kind == "nonlinear" else 2 * X["c3"] + X["c4"]
        odds += X["c8"] - 5 * (kind == "uneven")
        y = np.where(random.logistic(size=rows) < odds, "yes", "no").astype(object)
        # Measurements are skewed, and some are missing.
        X["c4"], X["c5"] = np.exp(X["c4"]), X["c5"].mask(random.random(rows) < 0.1)
        return X.iloc[:, columns].copy(), y

    (old, old_y), (new, new_y) = draw(slice(8), 0), draw(slice(3, 12), -1.5 * (kind == "shifted"))
    return SimpleNamespace(old=old, old_y=old_y, new=new, new_y=new_y)


def run(line):
    assert main(shlex.split(line)) == 0


def shops(count, rows, seed):
    """Rows, and the log odds behind their target."""
    effects, random = np.random.default_rng(0).normal(0, 2, count), np.random.default_rng(seed)
    shop, z = random.integers(0, count, rows), random.normal(size=rows)
    return pd.DataFrame({"shop": [f"S{i:04}" for i in shop], "z": z}), effects[shop] + z


def ridge_problem(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    codes = np.arange(rows) % 3
    X = random.normal(size=(rows, columns)) + random.normal(size=(3, columns))[codes]
    return X, signs(codes, 3), random.normal(size=(columns, 3))


def first_labels(y, count):
    return np.where(np.arange(len(y)) < count, y, None)


def code_blocks(page, language):
    text = (ROOT / page).read_text("utf-8")
    return list(map(dedent, re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)))


def commands(page):
    lines = "".join(code_blocks(page, "sh")).splitlines()
    return [shlex.split(line, comments=True) for line in lines]


def ran(log):
    """The methods that a run's log shows at work."""
    return sorted(set(re.findall(r"^(\S+) on \S+: \d+ cells in", log, re.MULTILINE)))


def planned(log):
    """The rules that a dry run's log says would run."""
    return set(re.findall(r"^(?:local)?rule (\w+):", log, re.MULTILINE))


def _snakemake(folder, words, library):
    from snakemake import cli

    # This process has imported the libraries already, so its jobs need no fork server of their own.
    processes.JOB_CONTEXT = multiprocessing.get_context("fork")
    (folder.parent / "snakemake.pid").write_text(str(os.getpid()))
    if library:
        sys.path.insert(0, str(library))
    if library and (library / "reform").is_dir():
        for name in [name for name in sys.modules if name.partition(".")[0] == "reform"]:
            del sys.modules[name]
    signal.alarm(300)
    os.chdir(folder)
    try:
        cli.main(words[1:])
    except SystemExit as done:
        # Snakemake's timers would hold up the exit for a second.
        if isinstance(done.code, str):
            print(done.code, file=sys.stderr)
        sys.stdout.flush()
        os._exit(int(bool(done.code)))


class Bench:
    """A folder from `reform init`, with a small run as its default."""

    def __init__(self, folder, printed):
        self.folder, self.printed = folder, printed
        assert main(["init", str(folder)]) == 0
        self.config = {"suite": "builtin", "trials": 3, "datasets": "[wine]", "methods": "[lssvm]"}

    def words(self, target="table1", cores=2, flags=(), **config):
        pairs = [f"{k}={v}" for k, v in (self.config | config).items() if v is not None]
        return ["snakemake", target, "--cores", str(cores), *flags, "--config", *pairs]

    def exit_code(self, words, library=None):
        """`library` is a folder of packages. Another copy of ours there serves planning alone."""
        self.printed.write_text("")
        with patch.dict(os.environ):
            return processes.run_subprocess(_snakemake, self.folder, words, library)

    def run(self, *arguments, ok=True, **config):
        code = self.exit_code(self.words(*arguments, **config))
        assert (code == 0) == ok, self.printed.read_text()[-4000:]
        return self.printed.read_text()

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / "results/builtin" / name).read_text()

    def trials(self, name="table1"):
        return pd.read_csv(self.folder / f"results/builtin/trials/{name}.csv")
