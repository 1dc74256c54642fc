import numpy as np
import pytest
from sklearn.metrics import r2_score

from reform.learners.ensemble import EnsembleSettings, fit_ensemble
from reform.learners.growing import Examples
from reform.tables.target import Number

ROWS = 1200


def fitted(codes, y, groups):
    target = Number.of(y)
    examples = Examples(codes, target.encode(y), np.ones(len(y)))
    return target, fit_ensemble(target, examples, groups, np.zeros(1), 5, EnsembleSettings())


@pytest.mark.parametrize("explained", [0, 0.5, 0.9])
def test_the_skill_is_the_share_of_variance_that_the_columns_explain(explained):
    random = np.random.default_rng(0)
    codes = random.integers(0, 8, (ROWS, 4))
    signal = np.sqrt(explained) * np.where(codes[:, 0] > 3, 1, -1)
    y = signal + np.sqrt(1 - explained) * random.normal(size=ROWS)
    target, ensemble = fitted(codes, y, np.arange(ROWS))
    assert ensemble.merit.skill == pytest.approx(explained, abs=0.08)
    scores = ensemble.mix[0] * ensemble.boosted(codes) + ensemble.mix[1] * ensemble.linear(codes)
    assert not explained or r2_score(signal, target.decode(target.link(scores))) > 0.9


def test_the_stack_weighs_the_linear_model_for_a_line_and_the_trees_for_a_product():
    random = np.random.default_rng(0)
    codes, noise = random.integers(0, 50, (ROWS, 6)), random.normal(size=ROWS)
    Z = (codes - 24.5) / 14.4
    for y, best in ((Z.sum(axis=1) + noise, 1), (2 * Z[:, 0] * Z[:, 1] + Z[:, 2] + noise, 0)):
        mix = fitted(codes, y, np.arange(ROWS))[1].mix
        assert mix[best] > 0.7 * mix.sum()


def test_copies_of_a_row_are_held_out_together_so_noise_shows_no_skill():
    random = np.random.default_rng(0)
    copies = np.repeat(np.arange(ROWS // 10), 10)
    codes, y = random.integers(0, 30, (ROWS, 4))[copies], random.normal(size=ROWS)[copies]
    assert fitted(codes, y, copies)[1].merit.skill < 0.1
    assert fitted(codes, y, np.arange(ROWS))[1].merit.skill > 0.5
