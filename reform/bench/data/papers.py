"""Three years of conference papers, each in its own year's words (Section 6.3)."""

import re
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from reform.bench.data.catalog import Source
from reform.bench.data.dataset import Dataset, canonical, pair
from reform.bench.data.tables import word_tfidf
from reform.matching.embeddings import embed

_AREAS, _FEWEST_PAPERS, _WORDS = 10, 15, 2500


def papers(source: Source, paths: list[Path]) -> Dataset:
    fields = ["title", "abstract", "primary_area"]
    years = [pd.read_json(path).query("track == 'main'")[fields] for path in paths]
    counts = pd.concat([year["primary_area"].value_counts() for year in years], axis=1)
    totals = counts[(counts >= _FEWEST_PAPERS).all(axis=1)].sum(axis=1).sort_index()
    areas = totals.nlargest(_AREAS).index
    step = source.options["step"]
    former, current = (
        _year(year[year["primary_area"].isin(areas)]) for year in years[step - 1 : step + 1]
    )
    words = sorted(set(former.X.columns) | set(current.X.columns))
    return pair(former, current, embed(words, source.options["embeddings"]))


def _year(rows: pd.DataFrame) -> Dataset:
    texts = (rows["title"] + " " + rows["abstract"]).str.lower()
    documents = [
        [word for word in re.findall(r"[a-z]{3,}", text) if word not in ENGLISH_STOP_WORDS]
        for text in texts
    ]
    return canonical(word_tfidf(documents, _WORDS, fewest_documents=2), rows["primary_area"])
