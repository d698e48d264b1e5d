import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.stats.overlap import rank_biased_overlap


def rbo(one, other, p):
    return rank_biased_overlap(list(one), list(other), np.array([p]))[0]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("abc", "abc", 1),
        ("abc", "xyz", 0),
        ("ab", "ba", 0 / 2 + 1 / 4 + 1 / 4),  # agreements 0, 1
        ("abc", "axb", 1 / 2 + 1 / 2 / 4 + 2 / 3 / 8 + 2 / 3 / 8),  # 1, 1/2, 2/3
        ("a", "abc", 1),  # nothing speaks against the unseen rest
        ("ab", "axb", 1 / 2 + 1 / 2 / 4 + 5 / 6 / 8 + 5 / 6 / 8),  # 1, 1/2, 1/3 + 1/2
    ],
)
def test_by_hand_at_one_half(one, other, expected):
    assert rbo(one, other, 0.5) == pytest.approx(expected)


def test_veenboer_and_bloems_table_1():
    collexemes = "accident disaster welkom earthquake invasion recovery revolution crisis dream"
    predictions = "event disaster accident explosion invasion earthquake action emergency attack"
    lists = f"{collexemes} sex event".split(), f"{predictions} miracle adventure".split()
    assert rbo(*lists, 0.903) == pytest.approx(0.462, abs=5e-4)


rankings = st.lists(st.integers(0, 12), min_size=1, unique=True)


@given(rankings, rankings, st.floats(0.01, 0.99))
def test_equals_webbers_equation_32(one, other, p):
    s, length = sorted([len(one), len(other)])
    x = [len(set(one[:d]) & set(other[:d])) for d in range(length + 1)]
    seen = sum(x[d] / d * p**d for d in range(1, length + 1))
    unseen = sum(x[s] * (d - s) / (s * d) * p**d for d in range(s + 1, length + 1))
    expected = (1 - p) / p * (seen + unseen) + ((x[length] - x[s]) / length + x[s] / s) * p**length
    assert rbo(one, other, p) == pytest.approx(expected)
    assert rbo(other, one, p) == pytest.approx(expected)


def test_an_empty_ranking_has_no_overlap():
    assert np.isnan(rbo("", "abc", 0.9))
