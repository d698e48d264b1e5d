import numpy as np
import pytest
from scipy import optimize, stats

from workbench.stats.trend import trend_test


def run(table, years, sizes, strata=None):
    def counts(rows):
        for part in np.array_split(rows, 2):
            document, feature = np.nonzero(table[part])
            yield part[document], feature, table[part][document, feature]

    return trend_test(counts, table.shape[1], years, sizes, strata)


@pytest.fixture
def sample():
    random = np.random.default_rng(1)
    years, sizes = random.integers(1800, 1900, 60), random.integers(500, 9000, 60)
    strata = (years + random.normal(0, 30, 60) > 1850) + (random.random(60) < 0.3) * 1
    rates = 0.002 * np.exp2(np.outer((years - 1850) / 100, np.linspace(-3, 3, 9)))
    table = random.poisson(sizes[:, None] * rates * random.gamma(2, 0.5, rates.shape))
    return table, years, sizes, strata


def test_slope_and_p_are_those_of_a_regression_written_out(sample):
    table, years, sizes, strata = sample
    found = run(*sample)
    w = np.minimum(sizes / np.median(sizes), 1)
    design = np.column_stack([years - 1850, np.eye(3)[strata]])
    solve = np.linalg.inv(design.T * w @ design) @ design.T * w
    leverage = np.diag(design @ solve)
    for feature, rates in enumerate(table.T / sizes):
        residuals = rates - design @ solve @ rates
        hc3 = np.sum((solve[0] * residuals / (1 - leverage)) ** 2)
        plain = np.sum((solve[0] / w) ** 2) * np.sum((w * residuals) ** 2) / 56
        t = solve[0] @ rates / np.sqrt(max(hc3, plain))
        assert found.slope[feature] == pytest.approx(solve[0] @ rates)
        assert found.p_value[feature] == pytest.approx(2 * stats.t.sf(abs(t), 56))


def test_doublings_are_those_of_a_poisson_fit_with_a_normal_prior(sample):
    table, years, sizes, strata = sample
    w = np.minimum(sizes / np.median(sizes), 1)
    design = np.column_stack([(years - 1850) / np.ptp(years) * np.log(2), np.eye(3)[strata]])
    for found, rates in zip(run(*sample).doublings, 1000 * table.T / sizes, strict=True):
        dispersion = np.sum((w * rates) ** 2) / np.sum(w * rates)

        def loss(b, rates=rates, dispersion=dispersion):
            return w @ (np.exp(design @ b) - rates * (design @ b)) / dispersion + b[0] ** 2 / 50

        assert found == pytest.approx(optimize.minimize(loss, np.zeros(4)).x[0], abs=1e-3)


def test_a_feature_of_the_last_year_alone_has_a_finite_effect():
    table = np.array([[0], [0], [0], [0], [5], [5]])
    assert 0 < run(table, np.array([1, 2, 3, 4, 5, 5]), np.full(6, 100)).doublings[0] < 20


def test_a_constant_rate_is_no_trend():
    sizes = np.arange(1, 41) * 70
    found = run(sizes[:, None] // 7, np.arange(1900, 1940), sizes)
    assert found.p_value[0] > 0.99
    assert found.doublings[0] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("years", [[1900] * 9, [1900, 1901]])
def test_one_year_or_two_documents_allow_no_test(years):
    table = np.arange(1, len(years) + 1)[:, None]
    assert np.isnan(run(table, np.array(years), np.arange(len(years)) + 50).p_value).all()


@pytest.mark.parametrize("years", [np.arange(200), np.repeat([0, 100], [6, 194])])
def test_rare_bursty_features_raise_no_false_alarms(years):
    random = np.random.default_rng(2)
    table = random.negative_binomial(0.05, 0.02, (200, 3000))
    assert np.mean(run(table, years, random.integers(500, 5000, 200)).p_value < 0.001) < 0.002
