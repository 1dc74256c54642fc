import numpy as np
import pytest
from helpers import first_labels, make_hard_tables, run
from sklearn.metrics import roc_auc_score

from reform import AdaptedModel, Anchor, FormerModel


def auc(model, X, y):
    return roc_auc_score(y, model.predict_proba(X)[:, 1])


@pytest.fixture(scope="module")
def halves():
    """Two former tables: one has c3 of what decides the class, and the other c4."""
    first, second = (make_hard_tables("plain", seed=seed) for seed in (0, 1))
    shuffled = np.random.default_rng(0).permutation(second.old_y)
    made = {
        "c3": (first.old.drop(columns="c4"), first.old_y),
        "c4": (second.old.drop(columns="c3"), second.old_y),
        "both": (first.old, first.old_y),
        "twin": (second.old, second.old_y),
        "useless": (second.old, shuffled),
    }
    return first, {name: FormerModel.from_data(*data) for name, data in made.items()}


@pytest.mark.parametrize("labels", [0, 20])
def test_former_models_combine_their_evidence_and_a_useless_one_costs_nothing(labels, halves):
    tables, formers = halves

    def fitted(*names):
        model = Anchor([formers[name] for name in names]).fit(
            tables.new, first_labels(tables.new_y, labels)
        )
        return auc(model, tables.new, tables.new_y), model

    both = fitted("both")[0]
    combined, model = fitted("c4", "c3")
    assert fitted("c3")[0] + 0.005 < combined > both - 0.02
    assert 0.05 < model.contributions_[0] < 0.4
    padded, model = fitted("useless", "both")
    assert padded > both - 0.005
    assert model.contributions_[0] < 0.05


def test_two_former_models_that_agree_do_not_double_the_confidence(halves):
    tables, formers = halves
    odds = [
        Anchor(given).fit(tables.new).model_.scores(tables.new) @ [-1, 1]
        for given in (formers["both"], [formers["both"], formers["twin"]])
    ]
    assert odds[1].std() == pytest.approx(odds[0].std(), rel=0.12)


def test_adapt_says_what_each_former_model_contributed(halves, here, capsys):
    tables, formers = halves
    for name in ("both", "useless"):
        formers[name].save(f"{name}.reform")
    tables.new.assign(y=None).to_csv("new.csv", index=False)
    run("adapt both.reform useless.reform new.csv --target y -o new.reform")
    assert "What each contributed: both.reform 100%, useless.reform 0%" in capsys.readouterr().out


def test_a_chain_carries_knowledge_on_and_its_file_does_not_grow(here):
    years = [make_hard_tables("nonlinear", rows=1000, seed=seed) for seed in range(4)]
    years[0].old.assign(y=years[0].old_y).to_csv("0.csv", index=False)
    run("export 0.csv --target y -o 0.reform")
    for link, year in enumerate(years[1:], 1):
        year.new.assign(y=first_labels(year.new_y, 3)).to_csv(f"{link}.csv", index=False)
        run(f"adapt {link - 1}.reform {link}.csv --target y -o adapted.reform")
        run(f"export {link}.csv --from adapted.reform --target y -o {link}.reform")
    assert auc(AdaptedModel.load("adapted.reform"), years[0].new, years[0].new_y) > 0.8
    sizes = [(here / f"{link}.reform").stat().st_size for link in (1, 3)]
    assert sizes[1] < 1.15 * sizes[0]
