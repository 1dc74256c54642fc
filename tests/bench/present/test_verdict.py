"""A `labels` suite's verdict, and the files and figures that show it."""

import numpy as np
import pandas as pd
import pytest
from made_up_run import compiled, made_up_cells, made_up_run

from reform.bench.present import figures, labels, outputs
from reform.bench.present.annotated import annotated, base_rates
from reform.bench.present.looks import Cast
from reform.bench.present.metrics import built_in
from reform.bench.present.standings import with_loss
from reform.bench.present.verdict import labels_saved, rivals_of, verdicts
from reform.bench.specs import Predicted

BUDGETS = [0, 20, 100, 400]


def learner(worth=1, level=lambda dataset: 0, **marks):
    """Its log of the loss falls by 0.1 with the log of its labels, which each count as `worth`."""

    def scores(dataset, count, trial):
        loss = np.exp(level(dataset) - 0.1 * np.log(max(worth * count, 1)))
        return {"relative_rmse" if dataset.startswith("number") else "log_loss": loss, **marks}

    return scores


def judged(methods, datasets, keep=lambda cells: cells, bases=None):
    cells = keep(made_up_cells(methods, datasets, BUDGETS, 2, axis="labels"))
    cells = with_loss(cells).assign(table=cells["dataset"].str.removesuffix("+moved"))
    return verdicts(cells, rivals_of(cells, bases or {})).set_index(["method", "labels"])


def test_a_method_whose_labels_count_double_saves_twice_the_labels():
    found = judged({"mine": learner(2), "stacked": learner()}, ["a", "b", "number"]).loc["mine"]
    assert found["lead"].tolist() == pytest.approx([0, *[10 * np.log(2)] * 3])
    assert found["labels_saved"].tolist() == pytest.approx([np.nan, 2, 2, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("leads", "saved"),
    [
        ({20: 3, 100: 2, 400: 1}, (4, "over")),
        ({20: -1, 100: -2, 400: -3}, (0.2, "under")),
        ({20: 1, 100: -1, 400: -3}, (np.sqrt(20 * 100) / 100, "")),
        ({20: 1, 100: 0, 400: -3}, (1, "")),
    ],
)
def test_labels_saved_are_interpolated_within_the_budgets_and_bounded_outside(leads, saved):
    assert labels_saved(100, leads) == pytest.approx(saved)


def test_a_tables_variants_count_as_one():
    mine = learner(level=lambda dataset: -0.06 * dataset.startswith("a"))
    found = judged({"mine": mine, "stacked": learner()}, ["a", "a+moved", "b"]).loc["mine", 20]
    assert (found["tables"], found["lead"]) == (2, pytest.approx(3))
    assert found["low"] < 0 < 6 < found["high"]


def test_a_skipped_budget_changes_the_tables_but_not_the_labels_saved():
    level = {"a": 0, "b": 0, "small": 1}.get
    found = judged(
        {"mine": learner(2, level), "stacked": learner(1, level)},
        ["a", "b", "small"],
        lambda cells: cells.query("not (dataset == 'small' and labels == 400)"),
    ).loc["mine"]
    assert found["tables"].tolist() == [3, 3, 3, 2]
    assert found.at[100, "labels_saved"] == pytest.approx(2)


def test_the_best_rival_ran_on_every_table_did_not_choose_and_is_no_variant():
    def for_classes(dataset, count, trial):
        skipped = dataset == "number"
        return {"status": "not_applicable"} if skipped else learner(9)(dataset, count, trial)

    def flaky(dataset, count, trial):
        return {"status": "failed"} if dataset == "a" else learner(99)(dataset, count, trial)

    methods = {"anchor": learner(3), "anchor_chain": learner(5), "tweak": learner(6)}
    methods |= {"picky": learner(7, chosen=True), "shared_logistic": for_classes, "flaky": flaky}
    methods |= {"stacked": learner(2), "new_boost": learner()}
    found = judged(methods, ["a", "b", "number"], bases={"tweak": "anchor"}).xs(20, level="labels")
    assert found.loc[["anchor", "picky"], "rival"].tolist() == ["stacked", "tweak"]
    assert found.loc["shared_logistic", ["rival", "tables"]].tolist() == ["tweak", 2]
    assert "flaky" not in found.index


def test_the_base_rate_is_the_score_of_the_class_shares():
    truth = np.repeat([0, 1, 2], [6, 3, 1])
    shares = Predicted(np.zeros(10, int), np.tile([0.6, 0.3, 0.1], (10, 1)))
    expected = built_in(truth, shares, np.array(["a", "b", "c"]))
    found = base_rates({"kind": "classes", "class_counts": {"a": 6, "b": 3, "c": 1}})
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.workflow
def test_every_format_has_the_verdict_and_45_datasets_by_20_methods_fit_a_page(
    monkeypatch, tmp_path
):
    methods = {"mine": learner(2), "picky": learner(3, chosen=True)}
    methods |= {f"residual_boost_{n}": learner(1 - n / 20, shipped=True) for n in range(18)}
    datasets = [f"mid_atlantic_wages_{number}+moved" for number in range(45)]
    cells = made_up_cells(methods, datasets, [20, 100], 1, axis="labels")
    monkeypatch.setattr(outputs, "_save", lambda *arguments: None)
    outputs.labels(made_up_run(monkeypatch, tmp_path, "mine", labels=cells))
    verdict = pd.read_csv(tmp_path / "verdict.csv").set_index(["method", "labels"])
    assert verdict.loc[("mine", 20), ["low", "labels_saved"]].tolist() == [6.9315, 2]
    assert verdict.loc[("picky", 20), ["shipped", "chosen"]].tolist() == [False, True]
    row = r"| mine | 20 | 45 | residual_boost_0\* | **+6.9** | +6.9 to +6.9 | 2.00× |"
    assert row in (tmp_path / "labels.md").read_text()
    assert r"\textbf{+6.9} & +6.9 to +6.9 & 2.00$\times$" in (tmp_path / "verdict.tex").read_text()
    means = pd.read_csv(tmp_path / "labels.csv").set_index("metric")
    assert means.loc[["shipped", "chosen"], "picky"].tolist() == [0, 1]
    assert "| mine | 12 | 200 |" in (tmp_path / "labels_timings.md").read_text()
    text = (tmp_path / "labels_table_loss_20.tex").read_text()
    assert (text.count(r"\begin{tabular}"), text.count("\nmid\\_atlantic")) == (1, 45)
    assert all(words in text for words in ("base rate", "} Shipped scores", "$ Chose its own rows"))
    log = compiled(tmp_path, ["labels_table_loss_20", "verdict"], "booktabs,graphicx")
    assert "Overfull" not in log
    assert "too large" not in log


def test_the_figure_has_bands_a_solid_focus_and_no_line_to_other_tables(monkeypatch, tmp_path):
    methods = {"anchor": learner(2, lambda dataset: ord(dataset) / 100), "stacked": learner()}
    cells = made_up_cells(methods, ["a", "b", "c"], BUDGETS, 1, axis="labels")
    cells = cells.query("not (dataset == 'c' and labels == 400)")
    run = made_up_run(monkeypatch, tmp_path, "stacked", labels=cells)
    cells = annotated(run, "labels", cells)
    tables = labels.build(run, cells)
    lead, loss, _ = figures.label_curves(cells, tables, Cast(run.titles, ["stacked"], [])).axes
    lines = [(line.get_linestyle(), list(line.get_xdata())) for line in loss.lines]
    assert lines == [(":", [0, 1, 2]), (":", [3]), ("-", [0, 1, 2]), ("-", [3])]
    assert (len(lead.patches), len(loss.patches)) == (1, 4)
    own = tables.verdicts.query("method == 'stacked'")
    assert set(lead.patches[0].get_xy()[:, 1]) == {*own["low"], *own["high"]}
