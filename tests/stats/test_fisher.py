import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, fisher_exact, hypergeom

from workbench.stats.association import dispersion, measures, signed_g2, strength
from workbench.stats.fisher import fisher_log_p


def margins(a, b, c, d):
    return [np.array([n]) for n in (a, a + b, a + c, a + b + c + d)]


small = st.integers(0, 12)


@given(small, small, small, small)
def test_small_tables_with_their_ties_and_empty_margins_agree_with_scipy(a, b, c, d):
    expected = fisher_exact([[a, b], [c, d]]).pvalue
    assert math.exp(fisher_log_p(*margins(a, b, c, d))[0]) == pytest.approx(expected, rel=1e-9)


@given(
    st.integers(0, 60), st.integers(0, 10**5), st.integers(0, 10**5), st.integers(10**6, 4 * 10**9)
)
def test_corpora_of_billions_agree_with_scipy(a, b, c, d):
    expected = fisher_exact([[a, b], [c, d]]).pvalue
    found = math.exp(fisher_log_p(*margins(a, b, c, d))[0])
    assert found == pytest.approx(expected, rel=1e-4, abs=1e-300)


def test_symmetric_tables_count_their_mirror_image():
    random = np.random.default_rng(1)
    for a, b in random.integers(200, 300, (30, 2)):
        expected = fisher_exact([[a, b], [b, a]]).pvalue
        assert math.exp(fisher_log_p(*margins(a, b, b, a))[0]) == pytest.approx(expected, rel=1e-9)


@given(small, small, small, st.integers(1, 500))
def test_one_tail_lies_on_the_side_of_the_deviation(a, b, c, d):
    counts = hypergeom(a + b + c + d, a + b, a + c)
    expected = counts.cdf(a) if a * d < b * c else counts.sf(a - 1)
    found = fisher_log_p(*margins(a, b, c, d), two_sided=False)[0]
    assert math.exp(found) == pytest.approx(expected, rel=1e-9)


def exact_upper_tail(a, row, column, size):
    with mpmath.workdps(40):
        terms = (
            mpmath.binomial(row, x) * mpmath.binomial(size - row, column - x)
            for x in range(a, min(a + 60, row + 1))
        )
        return float(-mpmath.log10(mpmath.fsum(terms) / mpmath.binomial(size, column)))


def test_a_p_far_below_the_smallest_float_is_finite_and_right():
    table = (5_000, 900_000, 20_000, 3_000_000_000)
    found = strength(*(np.array([n]) for n in table))[0]
    assert found == pytest.approx(exact_upper_tail(*table), rel=1e-10)


def test_the_other_measures_follow_their_formulas():
    a, b, c, d = 30, 70, 170, 9730
    found = {name: values[0] for name, values in measures(*margins(a, b, c, d)).items()}
    g2 = chi2_contingency([[a, b], [c, d]], correction=False, lambda_="log-likelihood").statistic
    assert found["g2"] == pytest.approx(g2)
    assert signed_g2(*margins(b, a, d, c))[0] == pytest.approx(-g2)
    assert found["expected"] == 2
    assert found["pmi"] == pytest.approx(math.log2(15))
    assert found["log_odds"] == pytest.approx(math.log(30.5 * 9730.5 / 70.5 / 170.5))
    spread = 1.96 * math.sqrt(1 / 30.5 + 1 / 70.5 + 1 / 170.5 + 1 / 9730.5)
    assert found["log_odds_high"] - found["log_odds"] == pytest.approx(spread, rel=1e-4)
    assert found["delta_p_word"] == pytest.approx(30 / 200 - 70 / 9800)
    assert found["delta_p_construction"] == pytest.approx(30 / 100 - 170 / 9900)


def test_dispersion_is_half_the_summed_differences():
    sizes, counts = np.array([0.5, 0.3, 0.2]), np.array([1, 0, 3])
    found = dispersion(np.zeros(2, int), counts[[0, 2]], sizes[[0, 2]], 1)[0]
    assert found == pytest.approx(np.abs(counts / 4 - sizes).sum() / 2)
