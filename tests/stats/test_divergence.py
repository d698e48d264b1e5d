import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from workbench.stats.divergence import Rates, dealt, difference_test, divergence


def rates(table):
    return Rates(len(table), table.sum(0), (table**2).sum(0))


def test_divergence_is_scipys_relative_entropy_of_the_mixtures():
    a, b = np.array([5.0, 0, 3, 2, 0]), np.array([10.0, 20, 0, 10, 0])
    pooled = (a + b) / 50
    expected = stats.entropy(0.9 * a / 10 + 0.1 * pooled, 0.9 * b / 40 + 0.1 * pooled, base=2)
    assert divergence(a, b, 0.1) == pytest.approx(expected)
    assert divergence(a, 3 * a, 0.1) == pytest.approx(0)
    assert np.isnan(divergence(a, 0 * a, 0.1))


def test_the_test_is_welchs_unless_the_smaller_group_varies_less():
    random = np.random.default_rng(1)
    small, large = random.normal(5, [3, 0.1], (8, 2)), random.normal(5.5, 1, (30, 2))
    welch = stats.ttest_ind(small, large, equal_var=False)
    student = stats.ttest_ind(small, large).statistic[1]
    found = difference_test(rates(small), rates(large))
    assert found == pytest.approx([welch.pvalue[0], 2 * stats.t.sf(abs(student), welch.df[1])])


def test_equal_rates_without_variance_do_not_differ():
    assert difference_test(rates(np.full((7, 1), 0.1)), rates(np.full((9, 1), 0.1))) > 0.99


@given(st.lists(st.lists(st.integers(1, 10**6), max_size=5), min_size=1).filter(any))
def test_dealing_keeps_every_document_and_fills_the_same_groups(sizes):
    groups = np.split(np.arange(sum(map(len, sizes))), np.cumsum(list(map(len, sizes)))[:-1])
    hands = dealt(groups, np.concatenate(sizes), np.random.default_rng(1))
    assert sorted(np.concatenate(hands)) == list(np.concatenate(groups))
    assert [bool(len(hand)) for hand in hands] == list(map(bool, sizes))


def test_dealing_keeps_each_groups_amount_of_text():
    sizes = np.repeat([10, 100], 200)
    hands = dealt([np.arange(200), np.arange(200, 400)], sizes, np.random.default_rng(1))
    assert abs(sizes[hands[0]].sum() - 2000) <= 50
    assert hands[0].max() >= 200
