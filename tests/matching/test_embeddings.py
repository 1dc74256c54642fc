import gzip

import pytest
from numpy.testing import assert_allclose

from reform import embed


def test_a_word2vec_file_describes_a_text_by_its_known_words(tmp_path):
    (tmp_path / "words.txt").write_text('3 2\nnull 3 0 \n" 1 1 \nrate 0 4 \n')
    vectors = embed({"a": "null Rate unseen", "b": "unseen"}, str(tmp_path / "words.txt"))
    assert_allclose(vectors, [[0.6, 0.8], [0, 0]])


def test_the_pretrained_model_puts_like_words_together():
    pytest.importorskip("onnxruntime", reason="needs the extra `embeddings`")
    vectors = embed(["cat", "kitten", "the yearly tax return"])
    closeness = vectors @ vectors.loc["cat"]
    assert closeness["kitten"] > 0.7 > 0.3 > closeness["the yearly tax return"]


@pytest.mark.parametrize("name", ["vectors.txt", "data/vectors.vec", "no/such/folder", "glove"])
def test_a_mistyped_path_is_not_sent_to_the_hub(name, here):
    with pytest.raises(ValueError, match="There is no file or folder"):
        embed(["a"], name)


def test_word_vectors_may_be_gzipped(here):
    (here / "vectors.txt.gz").write_bytes(gzip.compress(b"2 2\nblood 3 0\npressure 0 4\n"))
    assert embed(["blood pressure"], "vectors.txt.gz").iloc[0].tolist() == pytest.approx([0.6, 0.8])
