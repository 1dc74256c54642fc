"""Amazon reviewers, described by the items that they reviewed in a period (Section 6.2)."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from reform.bench.data.catalog import Source
from reform.bench.data.dataset import Dataset, canonical, pair
from reform.errors import listing
from reform.matching.embeddings import embed, read_word2vec

_ITEMS, _LEVELS, _TEXTS_FOR_AN_ITEM = 1000, 5, 8
_FIELDS = ["reviewerID", "asin", "helpful", "unixReviewTime", "summary"]


def reviewers(source: Source, paths: list[Path]) -> Dataset:
    step = source.options["step"]
    periods = source.options["periods"][step - 1 : step + 1]
    chunks = [_votes(chunk) for chunk in _chunks(source, paths)]
    reviews = pd.concat([c[c["year"].between(periods[0][0], periods[1][1])] for c in chunks])
    former, current = (_period(reviews, *years) for years in periods)
    items = sorted(set(former.X.columns) | set(current.X.columns))
    if "item_embeddings" in source.paths:
        vectors = read_word2vec(source.paths["item_embeddings"])
        if absent := sorted(set(items) - set(vectors.index)):
            raise ValueError(f"{source.paths['item_embeddings']} lacks the items {listing(absent)}")
        embeddings = vectors.loc[items]
    else:
        firsts = reviews[reviews["asin"].isin(items)].groupby("asin").head(_TEXTS_FOR_AN_ITEM)
        texts = firsts.groupby("asin")["summary"].agg(". ".join).to_dict()
        embeddings = embed(texts, source.options["embeddings"])
    spans = ["-".join(map(str, dict.fromkeys(years))) for years in periods]
    note = "Reviews of {}, then of {}.".format(*spans)
    return replace(pair(former, current, embeddings), note=note)


def _chunks(source: Source, paths: list[Path]) -> Iterator[pd.DataFrame]:
    if "reviews" not in source.paths:
        table = pd.read_csv(paths[0], usecols=_FIELDS, dtype={"asin": str})
        yield table.assign(helpful=table["helpful"].str.strip("[]").str.split(","))
        return
    with pd.read_json(source.paths["reviews"], lines=True, chunksize=50_000, dtype=False) as stream:
        for chunk in stream:
            if absent := [name for name in _FIELDS if name not in chunk]:
                raise ValueError(f"{source.paths['reviews']} lacks the fields {listing(absent)}")
            yield chunk[_FIELDS]


def _votes(chunk: pd.DataFrame) -> pd.DataFrame:
    helpful, votes = np.array(chunk["helpful"].tolist(), dtype=float).T
    return chunk[["reviewerID", "asin"]].assign(
        summary=chunk["summary"].fillna("").astype("str"),
        year=pd.to_datetime(chunk["unixReviewTime"], unit="s").dt.year,
        helpfulness=helpful / np.where(votes > 0, votes, np.nan),
    )


def _period(reviews: pd.DataFrame, first: int, last: int) -> Dataset:
    """A row for each user with votes: 1 for each popular item reviewed, and a level from 1 to 5."""
    reviews = reviews[reviews["year"].between(first, last)]
    helpfulness = reviews.groupby("reviewerID")["helpfulness"].mean().dropna()
    if helpfulness.empty:
        raise ValueError(f"no review from {first} to {last} has votes. Check applications.periods")
    items = reviews["asin"].value_counts().sort_index().nlargest(_ITEMS).index.sort_values()
    rows = helpfulness.index.get_indexer(reviews["reviewerID"])
    columns = items.get_indexer(reviews["asin"])
    X = np.zeros((len(helpfulness), len(items)), np.float32)
    kept = (rows >= 0) & (columns >= 0)
    X[rows[kept], columns[kept]] = 1
    levels = np.clip(np.ceil(helpfulness * _LEVELS - 1e-9), 1, _LEVELS).astype(int)
    return canonical(pd.DataFrame(X, columns=items.tolist()), levels)
