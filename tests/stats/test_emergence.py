import numpy as np
import pytest
from scipy import stats

from workbench.stats import emergence

EARLY, LATE = 51_560_849 + 164, 66_258_950 + 253  # Hou & Smith, Table 1


@pytest.mark.parametrize(("early", "late"), [(164, 253), (0, 20), (0, 1), (900, 3), (78, 100)])
def test_yates_is_scipys(early, late):
    expected = stats.chi2_contingency([[early, late], [EARLY - early, LATE - late]]).pvalue
    found = emergence.yates_p(np.array([early]), np.array([late]), EARLY, LATE)
    assert found[0] == pytest.approx(expected)


def test_the_papers_threshold_and_its_p():
    assert round(emergence.yates_p(np.array([0]), np.array([20]), EARLY, LATE)[0], 4) == 0.0002
    assert emergence.least_telling_count(EARLY, LATE) == 20
    assert emergence.least_telling_count(EARLY, 10 * LATE) > 100


def test_take_off_is_at_a_fifth_of_the_final_rate():
    rates = np.array([[0, 1.9, 2, 10], [0, 0, 0, 0], [3, 0, 0, 10]])
    assert emergence.first_reaching(rates, rates[:, -1]).tolist() == [2, -1, 0]


def test_bins_round_the_logarithm():
    assert emergence.frequency_bins(np.array([1, 2, 5, 6, 15, 16])).tolist() == [0, 1, 1, 2, 2, 3]


def test_rolling_rates_pool_by_year_not_by_row():
    years, counts, sizes = np.array([[1, 2, 3, 10], [1, 2, 6, 4], [10, 10, 20, 8]], dtype=float)
    assert emergence.rolling_rates(years, counts, sizes, 3) == pytest.approx(
        [0.15, 0.225, 8 / 30, 0.5]
    )
    assert emergence.rolling_rates(years, counts, sizes, 1) == pytest.approx(counts / sizes)


def test_the_interval_of_a_mean_is_students():
    values = np.array([3.0, -7, 52, 8])
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert emergence.mean_interval(values) == pytest.approx((14, *expected))
