import numpy as np
import pytest

from workbench.core.arrays import unit
from workbench.stats.inference.design import Design
from workbench.stats.inference.permutation import Blocks
from workbench.stats.shift import Arrangements, Shifts, nearest_distances


def arrangements(periods, strata=None, permutations=99):
    own = np.arange(len(periods))
    design = Design(own, own * 0 if strata is None else strata, own)
    return Arrangements.of(Blocks.of(design, periods), permutations, 1)


@pytest.mark.parametrize(("periods", "strata"), [(2, 1), (2, 3), (4, 2)])
def test_the_distance_is_the_slope_of_a_weighted_regression(periods, strata):
    random = np.random.default_rng(periods + strata)
    period, stratum = np.arange(30) % periods, random.integers(strata, size=30)
    blocks = random.permutation(np.repeat(np.arange(30), random.integers(1, 40, 30)))
    vectors = random.normal(size=(len(blocks), 5)).astype(np.float32)
    means = np.array([vectors[blocks == block].mean(axis=0) for block in range(30)])
    roots = np.sqrt(np.bincount(blocks) / (np.bincount(blocks) + 10))[:, None]
    predictors = np.column_stack([period / (periods - 1), np.eye(strata)[stratum]])
    slope = np.linalg.lstsq(predictors * roots, means * roots)[0][0]
    found = arrangements(period, stratum).distances(blocks, vectors)
    assert found[0] == pytest.approx(np.linalg.norm(slope), rel=1e-4)


def test_a_word_that_only_became_commoner_has_the_distance_of_its_baseline():
    random, test = np.random.default_rng(0), arrangements(np.arange(60) // 30)
    blocks = np.repeat(np.arange(60), [1] * 8 + [0] * 22 + [10] * 30)
    words = [random.normal(size=(len(blocks), 20)).astype(np.float32) for _ in range(100)]
    shifts = Shifts.of(np.array([test.distances(blocks, vectors) for vectors in words]))
    assert 0.95 < shifts.distance.mean() / shifts.baseline.mean() < 1.35


def test_p_values_are_uniform_without_a_change_and_small_with_one():
    random, test = np.random.default_rng(1), arrangements(np.arange(40) // 20)
    blocks = np.repeat(np.arange(40), 5)
    words = random.normal(size=(400, 200, 10)).astype(np.float32)
    words[0, 100:, 0] += 1.5
    shifts = Shifts.of(np.array([test.distances(blocks, vectors) for vectors in words]))
    assert shifts.p_values[0] < 1e-4
    assert shifts.discounted_excess.argmax() == 0
    assert 0.025 < (shifts.p_values[1:] < 0.05).mean() < 0.08


def test_change_is_the_excess_times_its_share():
    shifts = Shifts.of(np.array([[0.4, 0.1, 0.1], [0.1, 0.3, 0.1], [np.nan, 0.1, 0.1]]))
    assert shifts.discounted_excess == pytest.approx(
        [0.3**2 / 0.4, -(0.1**2) / 0.2, np.nan], nan_ok=True
    )


@pytest.mark.parametrize("length", [0.01, 1, 5])
def test_the_distance_is_relative_to_how_distinct_the_word_is(length):
    period, centre = np.array([0, 0, 1, 1, 1, 1, 1]), np.array([3, 7], np.float32)
    vectors = (centre + length * np.eye(2)[period]).astype(np.float32)
    found = arrangements(period).distances(np.arange(7), vectors, centre=centre)
    apart, midpoint = length * 2**0.5, length / 2**0.5  # two sides at a right angle
    assert found[0] == pytest.approx(apart / (midpoint**2 + 0.1**2) ** 0.5, rel=1e-3)


def test_strata_that_follow_time_leave_nothing_to_measure():
    period = np.arange(10) // 5
    vectors = np.random.default_rng(0).normal(size=(10, 3)).astype(np.float32)
    assert np.isnan(arrangements(period, period).distances(np.arange(10), vectors)).all()


@pytest.mark.parametrize(
    ("shift", "expected"), [((1, 0), 0), ((0, 0), 0), ((0.5, 2), 2), ((3, 0), 2), ((-1, 0), 1)]
)
def test_the_drift_of_all_words_is_discounted_but_never_imposed(shift, expected):
    period = np.arange(10) // 5
    vectors, common = (np.outer(period, each).astype(np.float32) for each in (shift, (1, 0)))
    found = arrangements(period).distances(np.arange(10), vectors, common)
    assert found[0] == pytest.approx(expected, abs=1e-5)


def test_nearest_distances_agree_with_a_loop():
    vectors, late = unit(np.random.default_rng(0).normal(size=(12, 4))), np.arange(12) >= 5
    nearest = np.array(
        [
            min(1 - one @ other for other in vectors[late != own])
            for one, own in zip(vectors, late, strict=True)
        ]
    )
    found = nearest_distances(Blocks.of(Design.independent(12), late * 1), vectors, 9, 1)
    assert found[0] == pytest.approx((nearest[late].mean() + nearest[~late].mean()) / 2)
    assert len(set(found)) > 5
