"""The shipped scores: storing them, using them in a run, and `reform verify`."""

import json
import re
from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT

from reform.bench import reference
from reform.bench.present.results import given
from reform.bench.specs import METRICS, PROVENANCE, SUMMARY, About, Cell
from reform.cli.main import main

CONFIG = {
    "seed": 0,
    "protocol": "standardised",
    "unlabelled": "all",
    "shots": 2,
    "applications": {},
}
GIVEN = {"anchor": f"{SUMMARY}, unlabelled", "svm": "labels only"}
USUAL = About("", "", None, own=False, standard=True)
PAIR = "heart_hungary_va"


def made_up_trials():
    keys = product(["wine", PAIR], GIVEN, [2], range(30))
    trials = pd.DataFrame(keys, columns=["dataset", "method", "shots", "trial"])
    trials["overlap"] = np.where(trials["dataset"] == PAIR, 0.77, 0.1)
    trials["status"] = "ok"
    accuracy = np.random.default_rng(0).normal(0.7, 0.05, len(trials)).round(6)
    return trials.reindex(columns=[*trials, *METRICS]).assign(accuracy=accuracy)


def write_run(folder, trials, suite="made_up", marks=None, **config):
    """A results folder as version 0.3.1 wrote it, but for `marks`."""
    (folder / "trials").mkdir(parents=True)
    trials.to_csv(folder / "trials/table1.csv", index=False)
    times = trials[reference.KEYS[1:]].assign(fit_seconds=0.25, predict_seconds=0.125)
    times.to_csv(folder / "timings.csv", index=False)
    methods = {
        name: {"standard": True, "given": words, "settings": {"table1": "C=1"}} | (marks or {})
        for name, words in GIVEN.items()
    }
    # As in release 0.4.0, the config names no protocol.
    config = {name: CONFIG[name] for name in CONFIG if name != "protocol"} | config
    record = {"suite": suite, "config": config, "methods": methods, "date": "2026-01-01"}
    record |= {"versions": {"reform-bench": "0.3.1"}, "data": {"wine": "sum", PAIR: "sum"}}
    (folder / PROVENANCE).write_text(json.dumps(record))
    return str(folder)


@pytest.fixture
def trials(tmp_path, monkeypatch):
    """The trials of a made-up suite, which is the only one shipped."""
    monkeypatch.setattr(reference, "FOLDER", tmp_path / "shipped")
    assert main(["verify", "--update", write_run(tmp_path / "first", made_up_trials())]) == 0
    return made_up_trials()


def grid(name="wine", trials=30, point=(0.1, 2), experiment="table1", digest="sum"):
    dataset = SimpleNamespace(name=name, is_pair=name == PAIR, source=SimpleNamespace(offers=[]))
    dataset.facts = lambda: {"digest": digest}
    found = SimpleNamespace(dataset=dataset, experiment=experiment, trials=trials)
    found.points = [list(point)]
    found.feasible_cells = lambda: [Cell(trial, *point) for trial in range(trials)]
    return found


def test_fewer_trials_get_the_first_of_the_stored_ones(trials):
    grids = [grid(trials=3), grid(PAIR, 3, (0, 2))]
    reference.check_shipped("made_up", CONFIG, grids, dict.fromkeys(GIVEN, USUAL))
    rows = reference.shipped_rows("made_up", grids, list(GIVEN))
    both = rows.merge(trials, on=["dataset", "method", "trial"])
    assert len(rows) == len(both) == 12
    assert both["accuracy_x"].tolist() == both["accuracy_y"].tolist()
    assert (rows["shipped"] & ~rows["chosen"] & (rows["fit_seconds"] == 0.25)).all()
    assert {name: given(part.to_dict("records")) for name, part in rows.groupby("method")} == GIVEN
    with pytest.raises(ValueError, match="'wine' were made on other data"):
        reference.shipped_rows("made_up", [grid(digest="another")], ["svm"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"suite": "dev"}, "'dev' has no shipped scores. These do: made_up"),
        ({"settings": CONFIG | {"protocol": "published"}}, "`protocol: standardised`, not pub"),
        ({"settings": CONFIG | {"seed": 1}}, "`seed: 0`, not 1"),
        ({"settings": CONFIG | {"shots": 5}}, "`shots: 2`, not 5"),
        ({"settings": CONFIG | {"unlabelled": "held_out"}}, "`unlabelled: all`, not held_out"),
        ({"grids": [grid(trials=31)]}, "30 `trials`, not 31"),
        ({"grids": [grid(point=(0.3, 2))]}, "an overlap of 0.3"),
        ({"grids": [grid(point=(0.1, 7))]}, "2 shots, not 7"),
        ({"grids": [grid("churn")]}, "lack the datasets 'churn'"),
        ({"grids": [grid(experiment="labels")]}, "none for the target `labels`"),
        ({"about": {"mine": USUAL}}, "lack the methods 'mine'"),
        ({"about": {"svm": replace(USUAL, standard=False)}}, "other settings for 'svm'"),
    ],
)
def test_another_config_is_refused_with_its_cause(trials, change, cause):
    usual = {"suite": "made_up", "settings": CONFIG, "grids": [grid()], "about": {"svm": USUAL}}
    with pytest.raises(ValueError, match=cause):
        reference.check_shipped(**usual | change)


def test_failed_cells_and_shipped_scores_are_neither_stored_nor_verified(trials, tmp_path, capsys):
    borrowed = write_run(tmp_path / "borrowed", trials, marks={"shipped": True})
    trials.loc[0, ["status", "accuracy"]] = "failed", np.nan
    failed = write_run(tmp_path / "failed", trials)
    for words, message in [
        ([borrowed], "computed no built-in method"),
        ([failed], "anchor on wine at 2 labels a class has a failed trial"),
        ([failed, "--update"], "failed cells of 'anchor'"),
    ]:
        assert main(["verify", *words]) == 1
        assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("dataset", "change", "seed", "code"),
    [
        ("wine", lambda scores: scores + 0.04 * (np.arange(30) % 3 == 0), 0, 0),
        ("wine", lambda scores: scores + 0.04, 0, 1),
        (PAIR, lambda scores: scores + 0.04, 0, 0),
        (PAIR, lambda scores: scores + 0.12, 0, 1),
        ("wine", lambda scores: scores[::-1], 0, 1),
        ("wine", lambda scores: scores[::-1], 1, 0),
        ("wine", lambda scores: scores + 0.12, 1, 1),
    ],
)
def test_verify_allows_for_rounding_but_not_for_other_trials(
    trials, tmp_path, dataset, change, seed, code
):
    rows = (trials["dataset"] == dataset) & (trials["method"] == "anchor")
    trials.loc[rows, "accuracy"] = change(trials.loc[rows, "accuracy"].to_numpy())
    assert main(["verify", write_run(tmp_path / "second", trials, seed=seed)]) == code


@pytest.mark.parametrize(("source", "code"), [("anchor", 0), ("shared_only", 1)])
def test_three_trials_show_a_swapped_method(tmp_path, capsys, source, code):
    scores = reference.shipped_scores("paper")
    trials = scores.query("experiment == 'table1' and trial < 3 and method == @source")
    trials = trials.assign(method="anchor")[[*reference.KEYS[1:], "status", *METRICS]]
    assert main(["verify", write_run(tmp_path / "run", trials, "paper")]) == code
    assert ("differs from the shipped scores for anchor" in capsys.readouterr().err) == bool(code)


def test_the_shipped_scores_take_under_3_mb():
    assert 0 < sum(path.stat().st_size for path in reference.FOLDER.iterdir()) < 3e6


def test_the_docs_results_are_those_of_the_shipped_scores(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from perf.result_tables import PAGES, TABLES, with_tables

    texts = [page.read_text("utf-8") for page in PAGES]
    assert {*re.findall(r"<!-- table: (\S+) -->", "".join(texts))} == {*TABLES}
    assert list(map(with_tables, texts)) == texts
