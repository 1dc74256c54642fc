"""Describe columns by text, with a pretrained sentence model or a file of word vectors."""

import csv
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from reform.linalg.matrix import Array, unit_rows

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# Its owner can change a repository, and the same texts must give the same vectors.
_REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
_MOST_TOKENS = 128
_BATCH = 32


def embed(
    texts: Mapping[str, str] | Sequence[str], model: str | Path = DEFAULT_MODEL
) -> pd.DataFrame:
    """Turn descriptions of columns into vectors, for an estimator's `embeddings`.

    Parameters
    ----------
    texts : dict or list
        A description for each column name, or just the names.
    model : str or path, default "Xenova/all-MiniLM-L6-v2"
        A word2vec text file, gzipped or not. Or a folder or Hugging Face repository with
        `tokenizer.json` and `onnx/model.onnx`, which needs the extra `embeddings`.
        `owner/name@revision` pins a repository.

    Returns
    -------
    data frame
        A unit vector for each column, indexed by its name.

    Examples
    --------
    >>> from pathlib import Path
    >>> from reform import embed
    >>> _ = Path("words.txt").write_text("pressure 1 0\\nweight 0 1\\n")
    >>> embed({"bp": "blood pressure", "kg": "weight"}, "words.txt").to_numpy().tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    described = texts if isinstance(texts, Mapping) else {name: name for name in texts}
    model = str(model)
    if not Path(model).exists() and not _is_repository(model):
        raise ValueError(f"There is no file or folder {model}, and it is no repository's name.")
    encode = _word_vectors if Path(model).is_file() else _sentence_vectors
    return pd.DataFrame(unit_rows(encode(list(described.values()), model)), index=list(described))


def read_word2vec(path: str | Path) -> pd.DataFrame:
    """A text file of `name number number ...` lines, with or without word2vec's line of sizes."""
    read = partial(
        pd.read_csv, path, sep=r"\s+", header=None, na_filter=False, quoting=csv.QUOTE_NONE
    )
    first = read(nrows=1, dtype=str).iloc[0]
    sizes = len(first) == 2 and first.str.isdigit().all()
    table = read(skiprows=int(sizes), dtype={0: str})
    return table.drop_duplicates(0).set_index(0).astype(np.float32)


def _is_repository(name: str) -> bool:
    """A mistyped path must not be sent to the Hub."""
    owner, _, rest = name.partition("@")[0].partition("/")
    like_a_file = Path(rest).suffix.lower() in (
        ".txt",
        ".vec",
        ".gz",
        ".bz2",
        ".bin",
        ".csv",
        ".tsv",
    )
    return bool(re.fullmatch(r"\w[\w.-]*/[\w.-]+", f"{owner}/{rest}")) and not (
        like_a_file or Path(owner).is_dir()
    )


def _word_vectors(texts: list[str], path: str) -> Array:
    """The sum of each text's known words, which is zero where it has none."""
    vectors = read_word2vec(path)
    values, sums = vectors.to_numpy(), np.zeros((len(texts), vectors.shape[1]))
    for row, text in enumerate(texts):
        words = [word if word in vectors.index else word.lower() for word in text.split()]
        found = vectors.index.get_indexer(words)
        sums[row] = values[found[found >= 0]].sum(axis=0)
    if not sums.any():
        raise ValueError(f"{path} has none of the words that describe these columns.")
    return sums


def _sentence_vectors(texts: list[str], name: str) -> Array:
    try:
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Padding, Tokenizer, Truncation
    except ImportError as error:
        raise ValueError(
            "A pretrained model needs the extra `embeddings`: pip install '.[embeddings]' in the "
            "checkout. A word2vec text file needs nothing more."
        ) from error
    repository, _, revision = name.partition("@")

    def file(part: str) -> str:
        if not Path(name).is_dir():
            return hf_hub_download(repository, part, revision=revision or _REVISIONS.get(name))
        found = [path for path in (Path(name, part), Path(name, Path(part).name)) if path.is_file()]
        if not found:
            raise ValueError(f"The folder {name} has no {part}.")
        return str(found[0])

    tokenizer = Tokenizer.from_file(file("tokenizer.json"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The bytes would otherwise vary with the core count.
    session = onnxruntime.InferenceSession(file("onnx/model.onnx"), options)
    tokenizer.truncation, tokenizer.padding = Truncation(max_length=_MOST_TOKENS), Padding()
    compiled = tokenizer.compile()
    sums = []
    for start in range(0, len(texts), _BATCH):
        batch = compiled.encode_batch(texts[start : start + _BATCH])
        ids = np.array([text.ids for text in batch])
        mask = np.array([text.attention_mask for text in batch])
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = session.run(None, {part.name: given[part.name] for part in session.get_inputs()})
        sums.append((states[0] * mask[:, :, None]).sum(axis=1))
    return np.concatenate(sums)
