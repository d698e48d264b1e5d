import numpy as np
import pytest
from scipy.signal import lfilter

from workbench.stats.stan.convergence import Convergence, effective_size, rhat


def chains(correlation=0.0, length=5000):
    return lfilter([1], [1, -correlation], np.random.default_rng(1).normal(size=(4, length)))


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9, -0.3])
def test_effective_size_of_an_autoregression(correlation):
    expected = 20_000 * (1 - correlation) / (1 + correlation)
    assert effective_size(chains(correlation)) == pytest.approx(expected, rel=0.12)


def test_rhat_sees_a_chain_apart_a_wider_chain_and_a_drift():
    first = np.array([[1], [0], [0], [0]])
    assert rhat(chains()) == pytest.approx(1, abs=0.001)
    # Between the 8 half chains, 2 of which are shifted by d, the variance is 3 d^2 / 14.
    assert rhat(chains() + 0.5 * first) == pytest.approx((1 + 0.75 / 14) ** 0.5, abs=0.005)
    assert rhat(chains() * (1 + first)) > 1.01
    assert rhat(chains() + np.linspace(0, 1, 5000)) > 1.01


def test_each_fault_alone_denies_convergence():
    calm = np.zeros((4, 5000))
    assert Convergence.of(chains()[None], calm).reached
    assert not Convergence.of(np.array([chains(), calm]), calm).reached
    assert not Convergence(1.0, 4000, 5, 4000).reached
    assert not Convergence(1.0, 300, 0, 4000).reached
    assert not Convergence(1.02, 4000, 0, 4000).reached
