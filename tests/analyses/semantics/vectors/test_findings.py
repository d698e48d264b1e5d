import polars as pl
import pytest

from tests.semantic_corpus import add_classes, add_vectors


def test_a_model_and_its_contexts(workspace):
    built = add_classes(workspace).vectors_build("m", dimensions=7)
    assert f"7 dimensions for 74 words, from {built.table['tokens'][0]:,} tokens" in built.finding
    contexts = workspace.vectors_contexts("m", "cut9")
    word, count = contexts.table["context", "count"].row(0)
    assert f"with ‘cut9/VERB’: ‘{word}’" in contexts.finding
    assert f"{count} times" in contexts.finding
    assert "No context" in workspace.vectors_contexts("m", "cut9", min_count=10**6).finding


@pytest.fixture
def _fan(workspace):
    add_vectors(workspace, "m", {f"w{n}": [4, n] for n in range(7)} | {"up": [0, 1]})


@pytest.mark.usefixtures("_fan")
def test_neighbours(workspace):
    finding = workspace.vectors_neighbours("m", "w0").finding
    assert finding == "Closest to ‘w0’: ‘w1’, ‘w2’ and ‘w3’. The highest cosine similarity is 0.97."


@pytest.mark.usefixtures("_fan")
def test_similarities(workspace):
    pairs = pl.DataFrame(
        {"word1": "w0", "word2": [f"w{n}" for n in range(8, 0, -1)], "r": range(8)}
    )

    def finding(table, **options):
        return workspace.vectors_similarity("m", pairs=table, **options).finding

    assert "Of 6 pairs, ‘w0’ and ‘w1’ are the most similar (cosine 0.97)" in finding(pairs)
    assert "rho of 1.00 in 6 pairs. (Left out: 2 pairs" in finding(pairs, ratings="r")
    assert "too little to tell" in finding(pairs.head(4), ratings="r")
    assert "too little to tell" in finding(pairs.head(2))
