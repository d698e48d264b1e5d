"""Whether a word's share differs between groups, with the document as the unit.

z = (O - E) / sqrt(V). V is the larger of the variance for independent tokens and the sum of the
squares of each document's part in O - E. So a word from k documents has z below about sqrt(k),
however often they repeat it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.arrays import Floats, Ints, Mask
from workbench.core.task import in_parallel
from workbench.stats.significance import (
    FALSE_DISCOVERY_RATE,
    benjamini_hochberg,
    beyond_permutations,
)

_FEWEST_DOCUMENTS = 5  # a word in fewer cannot pass, and would only add to the number of tests


@dataclass(frozen=True)
class Tally:
    """Counts of words in documents, one entry a pair. `sizes` is what each document has in all."""

    documents: Ints
    words: Ints
    counts: Floats
    sizes: Floats
    vocabulary: int

    @cached_property
    def totals(self) -> Floats:
        return self.by_word(self.counts)

    def by_word(self, values: Floats) -> Floats:
        return np.bincount(self.words, values, self.vocabulary).astype(float)

    def by_group(self, groups: Ints, count: int, values: Floats | None = None) -> Floats:
        """Groups by words, of the counts or of other values. Documents of group -1 are left out."""
        cells = ((groups + 1) * self.vocabulary).take(self.documents) + self.words
        table = np.bincount(
            cells, self.counts if values is None else values, (count + 1) * self.vocabulary
        )
        return table.reshape(count + 1, self.vocabulary)[1:].astype(float, copy=False)

    def of_words(self, chosen: Mask) -> "Tally":
        entries = chosen.take(self.words)
        words = (np.cumsum(chosen) - 1).take(self.words[entries])
        return Tally(
            self.documents[entries], words, self.counts[entries], self.sizes, int(chosen.sum())
        )

    @cached_property
    def testable(self) -> Mask:
        return np.bincount(self.words, minlength=self.vocabulary) >= _FEWEST_DOCUMENTS

    @cached_property
    def rates(self) -> Floats:
        return np.asarray(self.totals / self.sizes.sum())

    @cached_property
    def residual_terms(self) -> Floats:
        """c^2 - 2 p c n: what an entry adds to its document's squared residual, (c - p n)^2."""
        return self.counts * (
            self.counts - 2 * self.rates.take(self.words) * self.sizes.take(self.documents)
        )


def _z(excess: Floats, by_documents: Floats, share: Floats | float, tally: Tally) -> Floats:
    by_tokens = share * (1 - share) * tally.totals * (1 - tally.rates)
    return excess / np.sqrt(np.maximum(np.maximum(by_documents, by_tokens), 1e-12))


def between_documents(tally: Tally, groups: Ints, count: int) -> Floats:
    """z for each group and word, where each document lies in one group."""
    share = (np.bincount(groups, tally.sizes, count) / tally.sizes.sum())[:, None]
    squares = tally.by_group(groups, count, tally.residual_terms)
    squares += np.bincount(groups, tally.sizes**2, count)[:, None] * tally.rates**2
    variance = (1 - 2 * share) * squares + share**2 * squares.sum(axis=0)
    return _z(tally.by_group(groups, count) - share * tally.totals, variance, share, tally)


def within_documents(tally: Tally, counts: Floats, sizes: Floats) -> Floats:
    """z for each word, for a group that has these parts of the tally's counts and sizes."""
    share = float(sizes.sum() / tally.sizes.sum())
    of_word, of_size = counts - share * tally.counts, sizes - share * tally.sizes
    variance = tally.by_word(
        of_word * (of_word - 2 * tally.rates.take(tally.words) * of_size.take(tally.documents))
    )
    variance += tally.rates**2 * (of_size**2).sum()
    return _z(tally.by_word(of_word), variance, share, tally)


def significant_by_permutation(
    tally: Tally, groups: Ints, count: int, permutations: int, seed: int
) -> Mask:
    """Groups by words: which z stand out from those with the documents dealt out anew."""
    tested = tally.of_words(tally.testable)
    observed = np.abs(between_documents(tested, groups, count))

    def permuted(number: int) -> Floats:
        dealt = np.random.default_rng([seed, number]).permutation(groups)
        z: Floats = np.abs(between_documents(tested, dealt, count))
        return z[z >= 1]

    null = np.concatenate(in_parallel(permuted, range(permutations)))
    significant = np.zeros((count, tally.vocabulary), dtype=np.bool_)
    candidates = observed > 1
    found = np.zeros_like(candidates)
    found[candidates] = beyond_permutations(observed[candidates], null, permutations)
    significant[:, tally.testable] = found
    return significant


def significant_if_normal(z: Floats, testable: Mask) -> Mask:
    """By Benjamini and Hochberg. A sum divided by its own norm has tails lighter than normal."""
    from scipy.special import ndtr

    p_values = np.where(testable, 2 * ndtr(-np.abs(z)), np.nan)
    return benjamini_hochberg(p_values.ravel()).reshape(z.shape) <= FALSE_DISCOVERY_RATE
