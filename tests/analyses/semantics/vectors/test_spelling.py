"""Apostrophes, and texts that lack a model's annotation."""

import pytest

from tests.corpora import add_corpus
from tests.semantic_corpus import add_vectors


@pytest.mark.parametrize("stored", ["n't", "n’t"])
@pytest.mark.parametrize("typed", ["n't", "n’t", "N’T"])
def test_a_word_is_found_with_either_apostrophe(workspace, stored, typed):
    add_vectors(workspace, "m", {stored: [1, 0], "not": [1, 0.1], "cat": [0, 1]})
    assert workspace.vectors_neighbours("m", typed).table["word"][0] == "not"


def test_a_built_model_has_one_word_for_both_and_only_annotated_texts(workspace):
    text = "do/do n't/n't go/go | do/do n’t/n’t stay/stay | go/go stay/stay"
    documents = [("a", 1900, text), ("raw", 1900, "do/ go/ go/")]
    corpus = add_corpus(workspace, "c", documents, ("word", "lemma"))
    result = corpus.vectors_build("m", weighting="count", dimensions=0, window=1)
    assert result.table["tokens"][0] == 8
    assert "Left out: 1 document without the model's annotation." in result.notes
    assert workspace.sql("SELECT frequency FROM m.words WHERE word LIKE 'n%'").rows() == [(2,)]
    contexts = workspace.vectors_contexts("m", "n’t")
    assert contexts.table["context", "count"].row(0) == ("do", 2)
    assert len(contexts.lines(0)) == 2


@pytest.mark.parametrize("preset", ["default", "contexts"])
def test_without_lemmas_the_spellings_of_a_word_are_one(workspace, preset):
    text = "Loue/love thy/ neighbour/ | love/ thy/ enemie/enemy | loue/love thy/ enemy/"
    corpus = add_corpus(workspace, "c", [("a", 1600, text)], ("word", "norm"))
    corpus.vectors_build("m", preset=preset, ranks="1-", weighting="count", dimensions=0)
    words = dict(workspace.sql("SELECT word, frequency FROM m.words").rows())
    assert (words["love"], words["enemy"], "loue" in words) == (3, 2, False)
    assert len(workspace.vectors_contexts("m", "love").lines(0)) > 2


def test_an_old_spelling_takes_the_modern_words_vector(workspace):
    add_vectors(workspace, "m", {"love": [1, 0], "enemy": [0, 1]})
    corpus = add_corpus(
        workspace, "c", [("a", 1600, "loue/love x/ enemie/enemy " * 4)], ("word", "norm")
    )
    assert corpus.usages('"x"', vectors="m", window=1, min_items=1).table["items"].min() == 2
