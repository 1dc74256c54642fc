import gzip
import json
from dataclasses import replace

import numpy as np
import pytest

from reform.bench.data.catalog import SOURCES
from reform.bench.data.fetch import fetch

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def test_the_full_reviews_format_runs_with_the_users_periods_and_embeddings(bench):
    with gzip.open(bench.folder / "reviews.json.gz", "wt") as file:
        for year, user, k in np.ndindex(9, 50, 2):
            level = user % 5
            review = {
                "reviewerID": f"u{user}",
                "asin": f"{level * 4 + year // 3 + k:010}",
                "helpful": [2 * level + 1, 10] if k else [0, 0],
                "summary": "fine",
                "unixReviewTime": 950_000_000 + year * 31_557_600,
            }
            file.write(json.dumps(review) + "\n")
    bench.write("items.txt", "20 2\n" + "".join(f"{i:010} {i // 4} {i % 2}\n" for i in range(20)))
    periods = [[2000, 2002], [2003, 2005], [2006, 2008]]
    given = f"{{reviews: reviews.json.gz, item_embeddings: items.txt, periods: {periods}}}"
    names = {"datasets": "[reviewers_1,reviewers_2]", "methods": "[reform_a,reform_a_ensemble]"}
    bench.run("applications", applications=given, run="builtin", **names)
    trials = bench.trials()
    assert (len(trials), set(trials["overlap"]), set(trials["accuracy"])) == (12, {0.5}, {1})
    assert "stand-in" not in bench.read("table1.md")
    assert (bench.folder / "figures/builtin/figure4.png").exists()


def test_papers_have_ten_areas_and_each_years_own_words(mirrored, here, monkeypatch):
    monkeypatch.setenv("REFORM_DATA_MIRROR", str(mirrored("ijcai2022.json").parent))
    (here / "words.txt").write_text("learning 1 0\n")
    data = fetch(replace(SOURCES["papers_1"], options={"step": 1, "embeddings": "words.txt"}))
    assert len(data.classes) == 10
    assert data.X.shape[1] == data.former_X.shape[1] == 2500
    assert set(data.embeddings.index) == {*data.X, *data.former_X} != set(data.X)
