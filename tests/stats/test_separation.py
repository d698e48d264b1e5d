import numpy as np
import pytest
from scipy.optimize import minimize

from workbench.stats.clusters import k_means, silhouette
from workbench.stats.separation import folds_of, separation


def test_held_out_predictions_come_from_the_other_documents():
    random = np.random.default_rng(0)
    labels, units = random.integers(2, size=120), np.arange(120) // 20
    points = random.normal(size=(120, 2)) + 0.5 * labels[:, None]
    design, expected = np.column_stack([np.ones(120), points]), []
    for unit in range(6):
        signed = (design * (2 * labels - 1)[:, None])[units != unit]
        fit = minimize(lambda b, x=signed: np.logaddexp(0, -x @ b).sum(), np.zeros(3)).x
        expected += list(design[units == unit] @ fit > 0)
    assert separation(points, labels, units, 1).held_out.tolist() == expected


def test_a_document_is_in_one_fold():
    units = np.random.default_rng(0).integers(40, size=500)
    folds = folds_of(units, units % 2, 1)
    assert len(set(zip(units, folds, strict=True))) == 40
    assert all(len(set(units[folds == fold] % 2)) == 2 for fold in range(10))


def blobs():
    labels = np.repeat([0, 1, 2], [40, 30, 20])
    return 9 * np.eye(3)[labels, :2] + np.random.default_rng(0).normal(size=(90, 2)), labels


def test_three_labels_that_separate_perfectly():
    points, labels = blobs()
    found = separation(points, labels, np.arange(90) % 10, 1)
    assert found.shrunk
    assert found.held_out.tolist() == labels.tolist()


def test_k_means_finds_blobs_and_numbers_them_by_size():
    points, labels = blobs()
    assert k_means(points, 3, 1).tolist() == labels.tolist()
    assert not k_means(np.ones((5, 2)), 3, 1).any()


def test_silhouette_by_hand():
    expected = np.mean([(10.5 - 1) / 10.5, (9.5 - 1) / 9.5] * 2)
    points = np.array([[0.0], [1], [10], [11]])
    assert silhouette(points, np.array([0, 0, 1, 1]), 1) == pytest.approx(expected)
