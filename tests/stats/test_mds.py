import numpy as np
import pytest

from tests.semantic_corpus import classical_mds
from workbench.stats.mds import cosine_scaling


def cloud(count):
    return np.random.default_rng(0).normal(size=(count, 12)) * 0.5 ** np.arange(12) + 0.3


@pytest.mark.parametrize("count", [8, 700])
def test_it_is_classical_mds(count):
    vectors = cloud(count)
    points = cosine_scaling(lambda rows: vectors[rows], count)
    np.testing.assert_allclose(points, classical_mds(vectors), atol=1e-9)


def test_landmarks_give_nearly_the_same_map():
    vectors = cloud(900)
    points = cosine_scaling(lambda rows: vectors[rows], 900, landmarks=300)
    for found, exact in zip(points.T, classical_mds(vectors).T, strict=True):
        assert abs(np.corrcoef(found, exact)[0, 1]) > 0.98
        assert found.std() == pytest.approx(exact.std(), rel=0.1)


def test_dimensions_that_the_distances_lack_are_zero():
    same, two = np.ones((400, 3)), np.eye(2)[[0, 0, 1, 1]]
    assert not cosine_scaling(lambda rows: same[rows], 400).any()
    points = cosine_scaling(lambda rows: two[rows], 4, dimensions=10)
    assert points[:, 0] == pytest.approx([0.5, 0.5, -0.5, -0.5])
    assert not points[:, 1:].any()
