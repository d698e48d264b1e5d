import shutil

import numpy as np
import pytest

from workbench.store import sentence_vectors
from workbench.store.sentence_vectors import (
    SentenceVectors,
    as_bytes,
    keys_of,
    write_sentence_vectors,
)

VECTORS = np.random.default_rng(0).normal(size=(1000, 96)) * np.linspace(1, 9, 1000)[:, None]
UNITS = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
# Sentence 0 has no vector, and the others have those of these texts, in turn.
TEXTS = np.arange(1500) * 7 % 1000


@pytest.fixture
def stored(workspace, monkeypatch):
    monkeypatch.setattr(sentence_vectors, "_BLOCK_ROWS", 300)
    keys = keys_of(map(str, range(1000)))
    batches = ((keys[at : at + 400], as_bytes(VECTORS[at : at + 400])) for at in (0, 400, 800))
    with workspace.folder.creating("model", "m") as connection:
        facts = {"fingerprint": "f"}
        write_sentence_vectors(connection, batches, np.arange(1, 1501), keys[TEXTS], 1501, facts)
    return workspace.folder.open("model", "m", SentenceVectors)


def test_cosines_and_means_are_those_of_the_floats(stored):
    assert stored.numbers.tolist() == [-1, *TEXTS]
    groups = [np.arange(1, 1200), np.array([1500, 3])]
    for group, cosines in zip(groups, stored.cosines(groups, UNITS[5]), strict=True):
        assert cosines == pytest.approx(UNITS[TEXTS[group - 1]] @ UNITS[5], abs=0.004)
        assert stored.mean(group) == pytest.approx(UNITS[TEXTS[group - 1]].mean(axis=0), abs=0.002)


def test_the_cache_can_be_deleted_or_cut_off(workspace, stored):
    def search():
        return stored.cosines([np.arange(1, 1501)], UNITS[5])[0].tolist()

    first = search()
    shutil.rmtree(workspace.folder.path / "cache")
    assert search() == first
    next((workspace.folder.path / "cache").glob("sentences/m/*.flat")).write_bytes(b"cut off")
    assert search() == first


def test_sql_sees_a_vector_for_each_embedded_sentence(workspace, stored):
    table = workspace.sql("FROM m.sentence_vectors ORDER BY sentence")
    assert table["sentence"].to_list() == list(range(1, 1501))
    assert np.array_equal(table["vector"].to_numpy(), as_bytes(VECTORS)[TEXTS])
