"""Slow, obvious n-gram calculations, and a corpus with a planted change."""

from collections import Counter, defaultdict

import numpy as np

from tests.corpora import add_corpus


def sentences_of(workspace, corpus, attribute, where="true"):
    """(document, year, values) for each sentence, by way of SQL."""
    return workspace.sql(
        f"SELECT document, year, list({attribute} ORDER BY cpos) FROM {corpus}.tokens "
        f"WHERE {where} GROUP BY sentence, document, year ORDER BY sentence"
    ).rows()


def ngrams_of(values, n):
    return [" ".join(values[at : at + n]) for at in range(len(values) - n + 1)]


def with_history(sentences, history, pad="<s>"):
    """For each word, a tuple of the words before it and itself."""
    padded = [[pad] * history + list(words) for words in sentences]
    return [tuple(s[at - history : at + 1]) for s in padded for at in range(history, len(s))]


def kneser_ney_of(grams, size, discount):
    """A function from such a tuple to the probability of its last word."""
    after = defaultdict(Counter)
    while grams[0]:
        for gram in grams:
            after[gram[:-1]][gram[-1]] += 1
        grams = [gram[1:] for gram in set(grams)]  # once for each different word before it

    def probability(gram):
        if not gram:
            return 1 / size
        counts, lower = after[gram[:-1]], probability(gram[1:])
        if not counts:
            return lower
        kept = max(counts[gram[-1]] - discount, 0)
        return (kept + discount * len(counts) * lower) / counts.total()

    return probability


def add_planted(workspace, name="planted"):
    """Five decades of twelve documents. `will be VERBed` grows, while its verbs narrow."""
    random = np.random.default_rng(1)

    def word(tag, upos, choices):
        text = f"{tag.lower()}_{random.integers(choices)}"
        return f"{text}/{text}/{tag}/{upos}"

    def sentence(decade):
        start = f"the/the/DT/DET {word('NN', 'NOUN', 30)}"
        if random.random() < 0.03 * 1.7**decade:
            verb = word("VBN", "VERB", 80 >> decade)
            return f"{start} will/will/MD/AUX be/be/VB/AUX {verb} ././Z/PUNCT"
        return f"{start} {word('VBD', 'VERB', 30)} a/a/DT/DET {word('NN', 'NOUN', 30)} ././Z/PUNCT"

    documents = [
        (
            f"d{decade}_{number}",
            1900 + 10 * decade + number % 10,
            " | ".join(sentence(decade) for _ in range(150)),
            {"genre": "ab"[number % 2]},
        )
        for decade in range(5)
        for number in range(12)
    ]
    return add_corpus(workspace, name, documents)
