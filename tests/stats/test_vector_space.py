import numpy as np
import pytest
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from workbench.core import task
from workbench.stats import vector_space
from workbench.stats.type_means import type_means
from workbench.stats.vector_space import svd_vectors, weighted


def random_counts(rows=150, columns=400):
    """Some columns are full and most are thin, as in a corpus."""
    rates = 30 / np.arange(1, columns + 1) ** 1.3
    return np.random.default_rng(0).poisson(rates, (rows, columns))


def test_frozen_peas():
    table = csr_array(np.array([[22, 2_424], [3_126, 158_658_176]]))
    assert weighted(table, "pmi")[0, 0] == pytest.approx(6.117, abs=5e-4)


def test_perek_and_hilperts_table_3():
    verbs = np.array(
        [
            [11.6625, 2.009, 8.8105, -0.2389],
            [21.8278, 4.7148, -11.9744, -0.5226],
            [22.0958, 13.1303, -6.028, 0.854],
            [10.9649, -3.0204, -2.0392, 0.7302],
            [99, 99, 99, 99],
        ]
    )
    assert type_means(np.array([[1, 50, 2, 7, 0]]), verbs)[0] == pytest.approx(
        [16.6377, 4.2084, -2.8078, 0.2056], abs=1e-4
    )


@pytest.mark.parametrize(("discount", "smoothing"), [(0, 1), (0.75, 0.75)])
def test_weights_follow_the_formula(monkeypatch, discount, smoothing):
    monkeypatch.setattr(vector_space, "_CELLS_AT_ONCE", 100)
    counts = random_counts()
    counts[[0, 7, -1]] = 0
    shares = counts.sum(axis=0) ** smoothing
    expected = np.zeros(counts.shape)
    for row, column in zip(*counts.nonzero(), strict=True):
        chance = counts[row].sum() * shares[column] / shares.sum()
        expected[row, column] = np.log((counts[row, column] - discount) / chance)
    assert expected.min() < 0
    for weighting, wanted in (("pmi", expected), ("ppmi", expected.clip(min=0))):
        found = weighted(csr_array(counts), weighting, discount, smoothing).toarray()
        np.testing.assert_allclose(found, wanted, atol=1e-6)


@pytest.mark.parametrize(("basis", "power", "unit"), [(150, 1, False), (100, 0.25, True)])
def test_the_svd_is_the_dense_one_with_fixed_signs(basis, power, unit):
    weights = weighted(csr_array(random_counts()), "ppmi")
    dense = weights.toarray().astype(float)
    dense /= np.linalg.norm(dense, axis=1, keepdims=True) if unit else 1
    u, s, vt = np.linalg.svd(dense[:basis], full_matrices=False)
    signs = np.sign(u[np.abs(u).argmax(axis=0), range(basis)])
    vectors, singular = svd_vectors(weights, 20, np.arange(basis), power, unit)
    assert singular == pytest.approx(s[:20])
    np.testing.assert_allclose(vectors[:basis], (u * signs * s**power)[:, :20], atol=1e-5)
    projected = dense[basis:] @ vt.T * signs * s ** (power - 1)
    np.testing.assert_allclose(vectors[basis:], projected[:, :20], atol=1e-5)


def test_there_are_no_more_dimensions_than_the_rank():
    weights = csr_array(np.array([[1, 2, 0], [2, 4, 0], [0, 0, 1], [1, 2, 1]], dtype=np.float32))
    assert svd_vectors(weights, 300, np.arange(4), power=0)[0].shape == (4, 2)


def test_the_digits_do_not_depend_on_the_threads(monkeypatch):
    weights, found = weighted(csr_array(random_counts(600, 3_000)), "ppmi"), []
    for cores in (1, 3):
        monkeypatch.setattr(task, "CORES", cores)
        monkeypatch.setattr(vector_space, "CORES", cores)
        with threadpool_limits(cores):
            found.append(svd_vectors(weights, 50, np.arange(600))[0].tobytes())
    assert found[0] == found[1]
