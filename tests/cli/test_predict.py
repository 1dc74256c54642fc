"""One table, in each format and in many saved forms, whole and in batches, predicts the same."""

import csv
import gzip
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reform import AdaptedModel
from reform.cli.main import main

NUMBERS = ["share", "income", "visits"]


def table(rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "id": [f"{seed}-{row:04}" for row in range(rows)],
            "share": random.normal(2, 1, rows).round(3),
            "income": random.integers(500, 9000, rows).astype(float),
            "visits": random.integers(0, 6, rows).astype(float),
            "gene": random.choice(["AA", "Aa", "aa"], rows),
            "rooms": random.choice(["1", "2", "3+"], rows),
            "town": random.choice(["Lyon", "São Paulo", "New York, NY"], rows),
            "smoker": random.choice(["x", None], rows),
        }
    )
    odds = X["share"] + X["income"] / 2000 + (X["gene"] == "aa") + X["smoker"].notna() - 5.2
    X["visits"] = X["visits"].mask(random.random(rows) < 0.1)
    return X.assign(label=np.where(2 * odds > random.logistic(size=rows), "yes", "no"))


def saver(form, random):
    """A function that saves a frame in one form of this format, and gives its path."""
    pick = lambda *choices: choices[random.integers(len(choices))]  # noqa: E731
    separator, mark = pick((",", "."), (";", ","), ("\t", ","), ("\t", "."), ("|", "."))
    grouping, gap = pick("", ","), pick("", "NA", "n/a", "?")
    names, quoting = pick(str, str.upper, str.title), pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    title, end, packed = pick("", "Export of May\n\n"), pick("\n", "\r\n"), pick("", ".gz")
    as_text, backwards = pick(False, True), pick(False, True)

    def number(value):
        text = gap if np.isnan(value) else f"{value:{grouping}g}"
        return text.translate(str.maketrans(".,", ",.")) if mark == "," else text

    def save(X, stem):
        path = Path(f"{stem}.{form}{packed * (form in ('csv', 'arff'))}")
        if form == "csv" or (as_text and form != "arff"):
            X = X.assign(**{name: X[name].map(number) for name in NUMBERS})
        X = X.iloc[:, ::-1] if backwards else X
        X = X.rename(columns=names)
        if form == "parquet":
            X.to_parquet(path)
        elif form == "xlsx":
            X.to_excel(path, index=False, startrow=2 * bool(title))
        else:
            text = (
                arff(X)
                if form == "arff"
                else title + X.to_csv(index=False, sep=separator, quoting=quoting)
            )
            with (gzip.open if packed else open)(path, "wt", encoding="utf-8", newline=end) as file:
                file.write(text)
        return path

    def arff(X):
        kinds = {name: "real" if name.lower() in NUMBERS else "string" for name in X}
        rows = X.map(lambda cell: "?" if pd.isna(cell) else repr(cell)).to_numpy()
        lines = ["@relation r", *(f"@attribute {name} {kind}" for name, kind in kinds.items())]
        between = "\t" if separator == "\t" else ", "
        return "\n".join([*lines, "@data", *(between.join(row) + " % seen" for row in rows), ""])

    return save


def fitted(save, name):
    old, new = (
        save(table(200, 1).drop(columns="town").assign(town="Lyon"), "old"),
        save(table(60, 2), "new"),
    )
    assert (
        main(["adapt", str(old), str(new), "--target", "label", "--method", "reform_a", "-o", name])
        == 0
    )


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """The file of the model that plain CSV gives."""
    with chdir(folder := tmp_path_factory.mktemp("clean")):
        fitted(lambda X, stem: X.to_csv(f"{stem}.csv", index=False) or f"{stem}.csv", "clean")
    return str(folder / "clean")


def predicted(model, path):
    assert main(["predict", model, str(path), "--keep", "id", "-o", "out.csv"]) == 0
    return pd.read_csv("out.csv")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet", "arff"])
def test_every_form_and_batch_gives_the_same_predictions(form, seed, here, clean):
    random, rows = np.random.default_rng([seed, len(form), ord(form[0])]), table(24, 3)
    expected = AdaptedModel.load(clean).predict_proba(rows)[:, 1]
    fitted(save := saver(form, random), "saved")
    cuts = [0, 1, 2, *np.sort(random.choice(range(3, 24), 2, replace=False)), 24]
    batches = [
        predicted("saved", save(rows[a:b], "rows")) for a, b in zip(cuts, cuts[1:], strict=False)
    ]
    # A model also reads a form that it was not trained on.
    for result in (pd.concat(batches), predicted(clean, save(rows, "rows"))):
        assert result["id"].tolist() == rows["id"].tolist()
        np.testing.assert_allclose(result["probability_yes"], expected, atol=1e-5)
