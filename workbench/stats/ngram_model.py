"""The probabilities of given words in their contexts, under n-gram models of a text.

No model is ever built whole: only the n-grams with a context that is asked about are counted.
An array of n-grams has one column each. Row 0 is the word, and row k the k-th word before it.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from workbench.core.arrays import Floats, Ints, Mask, changes, distinct
from workbench.stats.frequent import Numbering

PAD = 0  # stands before a sentence; words are numbered from 1


def padded(words: Ints, opens_sentence: Mask, history: int) -> Ints:
    """The array of a text's n-grams: each word, with the `history` words before it."""
    grams = np.full((history + 1, len(words)), PAD, dtype=np.int32)
    grams[0] = words
    continues = ~opens_sentence[1:]
    for k in range(history):
        np.multiply(grams[k, :-1], continues, out=grams[k + 1, 1:])
    return grams


class Questions:
    """The n-grams whose probabilities are wanted, out of a vocabulary of `size` words."""

    def __init__(self, grams: Ints, size: int) -> None:
        self.words = grams[0]
        self.size = size
        self.base = size + 1
        self.numberings: list[Numbering] = []  # of the contexts of length 1, 2...
        self.contexts: list[Ints] = []  # for each length, the number of each question's context
        context: Ints = np.zeros(grams.shape[1], dtype=np.int64)
        for word in grams[1:]:
            keys = context * self.base + word
            # A larger table would take longer to fill than a model's text takes to look up.
            self.numberings.append(Numbering(distinct(keys), max(self.base, 1 << 20)))
            context = self.numberings[-1](keys).astype(np.int64)
            self.contexts.append(context)

    @staticmethod
    def most(size: int) -> int:
        """The most questions in one set. A context's number and two words must fit into 63 bits."""
        return 2**63 // (size + 1) ** 2

    def matches(self, text: Ints) -> Iterator[tuple[Ints, Ints]]:
        """For each length of context: the text's n-grams with an asked context, and its number."""
        context = None
        for k, numbering in enumerate(self.numberings, 1):
            numbers = numbering(text[k] if context is None else context * self.base + text[k])
            found = np.flatnonzero(numbers < len(numbering))
            text, context = text.take(found, axis=1), numbers.take(found).astype(np.int64)
            yield text, context


def maximum_likelihood(questions: Questions, texts: Iterable[Ints]) -> Floats:
    """p(w | h) = c(h w) / c(h) for each question. `texts` are arrays of n-grams."""
    own = questions.contexts[-1] * questions.base + questions.words
    asked = Numbering(distinct(own))
    of_gram, of_context = np.zeros(len(asked) + 1), np.zeros(len(questions.numberings[-1]))
    for piece in texts:
        *_, (text, context) = questions.matches(piece)
        of_gram += np.bincount(asked(context * questions.base + text[0]), minlength=len(of_gram))
        of_context += np.bincount(context, minlength=len(of_context))
    return of_gram.take(asked(own)) / of_context.take(questions.contexts[-1])


def kneser_ney(questions: Questions, text: Ints, discount: float) -> Floats:
    """Interpolated Kneser-Ney (Chen & Goodman 1999), down to a uniform distribution.

        p(w | h) = (max(c(h w) - D, 0) + D N(h .) p(w | h')) / c(h .)

    h' is h without its first word, and N(h .) the number of different words after h. For the
    longest contexts c is the plain count; for shorter ones, the number of different words that
    stand before the n-gram. An unseen context passes straight to h'.
    """
    base, longest = questions.base, len(questions.contexts)
    empty = np.zeros(1, dtype=np.int64)
    matches = [(text, empty), *questions.matches(text)]
    p = np.full(len(questions.words), 1 / questions.size)
    for k, ((grams, context), own) in enumerate(
        zip(matches, [empty, *questions.contexts], strict=True)
    ):
        if not grams.size:
            break
        keys = context * base + grams[0]
        keys = np.sort(keys) if k == longest else distinct(keys * base + grams[k + 1]) // base
        types = keys[changes(keys)]
        count = _between(keys, own * base + questions.words, 1)
        total, different = (_between(counted, own * base, base) for counted in (keys, types))
        mixed = np.maximum(count - discount, 0) + discount * different * p
        p = np.divide(mixed, total, out=p, where=total > 0)
    return p


def _between(ordered: Ints, starts: Ints, length: int) -> Ints:
    """How many of the keys lie in each range."""
    return np.searchsorted(ordered, starts + length) - np.searchsorted(ordered, starts)
