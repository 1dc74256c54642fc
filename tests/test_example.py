"""`reform.example`, and the two pages that use it: the README and the practitioner's guide."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import code_blocks, commands
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from reform import example
from reform.cli.main import main

GUIDE = "docs/guide.md"


def run_commands(page):
    """In this process, since each would take a second to start. `.ci/run` uses a shell."""
    for words in commands(page):
        if words[:3] == ["python", "-m", "reform.example"]:
            example.main(words[3:])
        elif words[0] == "reform":
            assert main(words[1:]) == 0


def run_python(page):
    names = {}
    for block in code_blocks(page, "python"):
        exec(block, names)
    return names


def later_auc(risk):
    answers = pd.read_csv("answers.csv", index_col="id")["label"]
    return roc_auc_score(answers[pd.read_csv("later.csv")["id"]], risk)


def test_the_guide_gives_one_good_model_in_python_and_on_the_command_line(here):
    run_commands(GUIDE)
    written, made = pd.read_csv("predictions.csv"), run_python(GUIDE)
    assert set(pd.read_csv("to_label.csv")["id"]) == set(made["to_label"].index)
    assert made["y"].count() == 40
    np.testing.assert_allclose(written["probability_1"], made["risk"], atol=1e-4)
    log_odds = written.filter(regex="^base$|^contribution_").sum(axis=1)
    np.testing.assert_allclose(expit(log_odds), made["risk"], atol=1e-4)

    auc = made["scores"].query("metric == 'auc'").set_index("model")
    assert set(auc.index) == {"adapted", "former", "labels_alone", "base_rate"}
    assert auc.loc["adapted", "low"] > auc.loc["base_rate", "high"]
    assert later_auc(made["risk"]) > 0.75
    changed = made["report"].query("status != 'ok'")
    assert changed[["column", "status"]].to_numpy().tolist() == [["glucose", "moved"]]
    assert Path("one_patient.png").read_bytes() != Path("all_patients.png").read_bytes()


def test_the_readmes_examples_run_as_written(here):
    run_commands("README.md")
    assert later_auc(pd.read_csv("predictions.csv")["probability_1"]) > 0.75
    assert later_auc(run_python("README.md")["risk"]) > 0.75


def test_the_example_replaces_no_file_and_labels_only_its_own_rows(here):
    Path("new.csv").write_text("id,label\nmine,\n")
    with pytest.raises(SystemExit, match="new.csv exists already"):
        example.main([])
    with pytest.raises(SystemExit, match="does not hold rows of the example"):
        example.main(["--label", "new.csv"])
    assert [path.read_text() for path in here.iterdir()] == ["id,label\nmine,\n"]
