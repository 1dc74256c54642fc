import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ttest_rel

from reform.bench.present import statistics


@pytest.mark.parametrize("trials", [2, 5, 30])
def test_the_t_test_is_scipys(trials):
    a, b = np.random.default_rng(0).normal([[[0]], [[0.5]]], size=(2, 20, trials))
    assert_allclose(statistics.paired_p(a - b), ttest_rel(a, b, axis=1).pvalue)


def test_holms_correction_matches_a_worked_example():
    assert_allclose(statistics.holm(np.array([0.01, 0.04, 0.03, 0.005])), [0.03, 0.06, 0.06, 0.02])


def test_holms_correction_leaves_out_missing_tests():
    p = np.array([[0.01, 0.01], [np.nan, 0.02], [0.04, 0.5]])
    assert_allclose(statistics.holm(p), [[0.02, 0.03], [np.nan, 0.04], [0.04, 0.5]])


def simulated_differences(trials, share, lead=0, label_noise=0, tables=2000, rows=200):
    """Two methods' differences in accuracy, which are `lead` on average over all possible rows.

    One former model fixes which method is right on each row of a table, and every trial tests on
    a share of those rows. A trial's labels then add noise of their own.
    """
    random = np.random.default_rng(0)
    on_rows = random.choice([-1, 0, 1], (tables, rows), p=[0.15 - lead / 2, 0.7, 0.15 + lead / 2])
    tested = (random.permuted(on_rows, axis=1)[:, : round(share * rows)] for _ in range(trials))
    differences = np.column_stack([part.mean(axis=1) for part in tested])
    return differences + random.normal(0, label_noise, differences.shape)


@pytest.mark.parametrize("label_noise", [0, 0.03])
@pytest.mark.parametrize(("trials", "share"), [(10, 0.5), (30, 0.5), (2, 0.5), (5, 0.2)])
def test_the_corrected_test_rarely_tells_equal_methods_apart(trials, share, label_noise):
    differences = simulated_differences(trials, share, label_noise=label_noise)
    assert np.mean(statistics.paired_p(differences, share) < 0.05) <= 0.08


def test_the_papers_test_calls_half_of_a_pairs_ties_and_the_corrected_one_keeps_power():
    assert np.mean(statistics.paired_p(simulated_differences(10, 0.5)) < 0.05) > 0.45
    # Three standard errors of the whole table's difference.
    ahead = simulated_differences(10, 0.5, lead=3 * np.sqrt(0.3 / 200))
    assert np.mean(statistics.paired_p(ahead, 0.5) < 0.05) > 0.7


def test_trials_with_the_same_test_rows_show_no_difference():
    assert statistics.paired_p(np.array([0.1, 0.11, 0.12]), test_share=1) == 1


@pytest.mark.parametrize("tables", [2, 5, 10, 24])
def test_the_interval_over_tables_covers_the_true_lead(tables):
    leads = np.random.default_rng(0).standard_t(5, (tables, 1000))
    _, low, high = statistics.mean_interval(leads)
    assert 0.92 <= np.mean((low < 0) & (high > 0)) <= 0.98


def test_the_critical_difference_is_demsars():
    # Demšar (JMLR 2006), Section 3.2.2: 1.25 for 4 methods on 14 datasets.
    ranks, difference = statistics.average_ranks(pd.DataFrame([[0.9, 0.8, 0.8, 0.1]] * 14))
    assert ranks.tolist() == [1, 2.5, 2.5, 4]
    assert difference == pytest.approx(1.25, abs=0.005)


def test_identical_samples_tie_and_a_failure_is_nobodys_win():
    base = np.linspace(0.5, 0.6, 5)
    scores = {"a": base, "twin": base, "better": base + 0.1, "broken": [0.1] * 4 + [np.nan]}
    table = pd.DataFrame(scores).rename_axis("trial").melt(var_name="method", ignore_index=False)
    table = table.reset_index().assign(dataset="d")
    table["status"] = np.where(table["value"].isna(), "failed", "ok")
    trials = table.pivot(index=["dataset", "trial"], columns="method", values="value")
    shares = pd.Series({"d": 0})
    records = statistics.win_tie_lose(*statistics.contests(trials, shares))
    assert (
        statistics.win_tie_lose(*statistics.contests(-trials, shares))["a", "better"] == "1 / 0 / 0"
    )
    assert (records["a", "twin"], records["a", "better"]) == ("0 / 1 / 0", "0 / 0 / 1")
    assert not any("broken" in pair for pair in records)
    assert np.isnan(statistics.summarise(table, "value").loc[("d", "broken"), "mean"])


def test_friedmans_test_matches_the_closed_form():
    # The same order of 3 methods on 5 datasets gives a statistic of 10, with 2 degrees of freedom.
    assert statistics.friedman_p(pd.DataFrame([[3, 2, 1]] * 5)) == pytest.approx(np.exp(-5))
