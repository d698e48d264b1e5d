from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats

from workbench.stats import sequences


@pytest.mark.parametrize(
    ("table", "printed"),
    [
        ([[22, 20], [17, 580]], 159.47),
        ([[151, 11], [19, 20]], 44.351),
        ([[34, 32], [21, 267]], 76.688),
        ([[39, 7], [12, 99]], 77.803),
    ],
)
def test_hilpert_and_correia_saavedras_chi_squares(table, printed):
    assert sequences.chi_square(np.array(table))[0] == pytest.approx(printed, rel=3e-5)


@pytest.mark.parametrize("table", [[[5, 5], [5, 6]], [[9, 2, 4], [1, 8, 3], [5, 5, 7]]])
def test_chi_square_is_scipys(table):
    peer = stats.chi2_contingency(table)
    assert sequences.chi_square(np.array(table)) == pytest.approx(
        (peer.statistic, peer.dof, peer.pvalue)
    )


@pytest.mark.parametrize(("forward", "backward"), [(17, 20), (30, 9), (0, 4), (3, 3)])
def test_asymmetry_is_the_binomial_test(forward, backward):
    peer = stats.binomtest(forward, forward + backward).pvalue
    assert sequences.asymmetry(forward, backward) == pytest.approx(peer)


def test_repeats_within_documents_against_every_permutation():
    primes, targets = np.array([0, 0, 1, 2, 1, 0, 1, 2]), np.array([0, 1, 1, 2, 1, 0, 0, 2])
    deals = product(permutations(targets[:4]), permutations(targets[4:7]), [targets[7:]])
    repeats = [(primes == np.concatenate(deal)).sum() for deal in deals]
    z, _ = sequences.repeats_within(primes, targets, np.array([3, 3, 3, 3, 5, 5, 5, 9]))
    assert z == pytest.approx(((primes == targets).sum() - np.mean(repeats)) / np.std(repeats))


def test_a_mean_of_independent_values_has_students_p():
    values = np.random.default_rng(0).normal(0.3, size=20)
    assert sequences.mean_difference(values, np.ones(20, int), np.arange(20)) == pytest.approx(
        (values.mean(), stats.ttest_1samp(values, 0).pvalue)
    )


def test_a_difference_of_means_has_the_jackknifes_error():
    random = np.random.default_rng(0)
    values, sides, units = random.normal(size=60), np.tile([1, -1], 30), np.arange(60) // 6

    def difference(kept):
        return values[kept & (sides == 1)].mean() - values[kept & (sides == -1)].mean()

    whole = difference(units >= 0)
    error = np.sqrt(0.9 * sum((difference(units != unit) - whole) ** 2 for unit in range(10)))
    assert sequences.mean_difference(values, sides, units) == pytest.approx(
        (whole, 2 * stats.t.sf(abs(whole) / error, 9))
    )


def test_clock_directions():
    shifts = np.array([[0, 1], [-0.1, 1], [1, 0], [0, -1], [-1, 0], [0.5, 0.9]])
    assert sequences.clock_directions(shifts).tolist() == [12, 12, 3, 6, 9, 1]
