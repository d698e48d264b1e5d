from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ngram_oracle import kneser_ney_of, with_history
from workbench.stats.ngram_model import Questions, kneser_ney, maximum_likelihood, padded

WORDS = 4  # and one that no text has
texts = st.lists(st.lists(st.integers(1, WORDS), min_size=1, max_size=9), min_size=1, max_size=9)


def array_of(sentences, history):
    opens = np.array([place == 0 for words in sentences for place in range(len(words))])
    return padded(np.concatenate(sentences), opens, history)


@given(texts, st.integers(1, 3), st.sampled_from([0.3, 0.75, 1]))
def test_kneser_ney_agrees_with_the_slow_one_and_sums_to_one(sentences, history, discount):
    contexts = list(product(range(WORDS + 2), repeat=history))
    asked = [(*context, word) for context in contexts for word in range(1, WORDS + 2)]
    questions = Questions(np.array(asked).T[::-1], WORDS + 1)
    found = kneser_ney(questions, array_of(sentences, history), discount)
    slow = kneser_ney_of(with_history(sentences, history, 0), WORDS + 1, discount)
    np.testing.assert_allclose(found, list(map(slow, asked)))
    np.testing.assert_allclose(found.reshape(len(contexts), -1).sum(axis=1), 1)


@given(texts, texts)
def test_a_few_questions_get_the_answers_of_the_whole_model(sentences, others):
    found = kneser_ney(Questions(array_of(others, 4), WORDS), array_of(sentences, 4), 0.75)
    slow = kneser_ney_of(with_history(sentences, 4, 0), WORDS, 0.75)
    np.testing.assert_allclose(found, list(map(slow, with_history(others, 4, 0))))


@given(texts)
def test_maximum_likelihood_is_the_ratio_of_counts(sentences):
    grams = with_history(sentences, 2, 0)
    pieces = (array_of([words], 2) for words in sentences)
    found = maximum_likelihood(Questions(array_of(sentences, 2), WORDS), pieces)
    contexts = [gram[:-1] for gram in grams]
    assert found == pytest.approx([grams.count(g) / contexts.count(g[:-1]) for g in grams])
