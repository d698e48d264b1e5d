"""A vector for each use of a word: from the words around it, or from a language model."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from workbench.analyses.semantics.change.period_counts import ContextWords
from workbench.analyses.semantics.change.uses import NEITHER, DatedText, Uses, codes_around, lots
from workbench.core.arrays import Floats, Ints, changes, unit
from workbench.core.task import in_parallel
from workbench.engine.context import Context
from workbench.stats.blas import slices
from workbench.stats.inference.design import numbered
from workbench.stats.inference.permutation import Blocks
from workbench.stats.shift import Arrangements, Shifts, group_means, nearest_distances

WINDOW = 10
MODEL_WINDOW = 16
_COMMON_SHARE = 3e-4  # a context word with more than this share of the text counts for much less
_POWER = 0.75  # of a context's weight
_BACKGROUND_TOKENS = 300_000
_FEWEST_FOR_A_MEAN = 10  # of a word's tokens in the background
_FEWEST_FOR_A_BLOCK = 30  # tokens in the background; a block with so many gets half its own offset
_USES_AT_ONCE = 20_000


# From the positions of one word's uses to their real distance, and then those of the permutations.
Comparer = Callable[[Ints], Floats]


class UseVectors(Protocol):
    def of(self, positions: Ints) -> Floats:
        """The vector of each use, of length 1."""

    def common(self, positions: Ints) -> Floats | None:
        """For each use, the part of its vector that all words of its block share, if known."""

    def comparer(self, text: DatedText, permutations: int, seed: int) -> Comparer:
        """What gives the distances of one word's uses in these periods."""

    def change(self, shifts: Shifts) -> Floats:
        """The score by which words are ranked."""


def own_part(vectors: UseVectors, positions: Ints) -> Floats:
    """The uses' vectors without what all words of their blocks share."""
    common = vectors.common(positions)
    return vectors.of(positions) if common is None else vectors.of(positions) - common


class CountVectors:
    """A use is the weighted sum of its context words' vectors, scaled to length 1.

    A context at the distance k, with the share p of the text, weighs (a / (a + p) / k)^0.75.
    What all words of a block have in common, such as an author's style, is estimated from a sample.
    """

    def __init__(self, text: DatedText, contexts: ContextWords, seed: int) -> None:
        self._text, self.contexts = text, contexts
        frequency = contexts.side.words["frequency"].to_numpy()
        weights = (_COMMON_SHARE / (_COMMON_SHARE + frequency / frequency.sum())) ** _POWER
        self._weighted = (contexts.vectors * weights[:, None]).astype(np.float32)
        self._offsets, self._offset_of_block, self.centre = self._background(seed)

    def of(self, positions: Ints) -> Floats:
        from scipy.sparse import csr_array

        offsets, codes = codes_around(self._text.corpus, positions, WINDOW)
        words = self.contexts.side.of_code.take(codes)
        known = words >= 0
        nearness = np.broadcast_to(np.abs(offsets).astype(np.float32) ** -_POWER, words.shape)
        edges = np.append(0, np.cumsum(known.sum(axis=1))).astype(np.int32)
        shape = len(positions), len(self._weighted)
        return unit(csr_array((nearness[known], words[known], edges), shape) @ self._weighted)

    def _background(self, seed: int) -> tuple[Floats, Ints, Floats]:
        """The offsets, the row of each block's offset in them, and the mean of all uses.

        An offset is how the uses in a block differ from their words' means. A block with little
        text has, or is drawn towards, the offset of its period and stratum.
        """
        text, corpus, blocks = self._text, self._text.corpus, self._text.blocks
        sizes = corpus.document_sizes * text.documents
        ends = np.cumsum(sizes)
        drawn = np.random.default_rng(seed).choice(
            ends[-1], min(ends[-1], _BACKGROUND_TOKENS), False
        )
        drawn.sort()
        documents = np.searchsorted(ends, drawn, side="right")
        positions = corpus.document_edges[1:].take(documents) - (ends.take(documents) - drawn)
        words = self.contexts.side.of_code.take(corpus.codes.take(positions))
        kept = (words >= 0) & (np.bincount(words + 1).take(words + 1) >= _FEWEST_FOR_A_MEAN)
        cells = numbered(blocks.groups, blocks.strata)
        offsets = np.zeros((cells.max() + 1, self._weighted.shape[1]), np.float32)
        if not kept.any():
            return offsets, cells, offsets[0]
        positions, words = positions[kept].astype(np.int32), words[kept]
        parts = slices(len(positions), _USES_AT_ONCE)
        vectors = np.concatenate(in_parallel(lambda part: self.of(positions[part]), parts))
        centre = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        seen, _, word_means = group_means(words, vectors)
        vectors -= word_means[np.searchsorted(seen, words)]

        def shrunk(counts: Ints) -> Floats:
            return np.asarray(counts / (counts + _FEWEST_FOR_A_BLOCK), np.float32)[:, None]

        own = blocks.of_document.take(documents[kept])
        seen, counts, means = group_means(cells.take(own), vectors)
        offsets[seen] = means * shrunk(counts)
        seen, counts, means = group_means(own, vectors)
        large = counts >= _FEWEST_FOR_A_BLOCK
        shared = offsets[cells.take(seen[large])]
        of_large = shared + (means[large] - shared) * shrunk(counts[large])
        cells[seen[large]] = len(offsets) + np.arange(len(of_large))
        return np.concatenate([offsets, of_large]), cells, centre

    def common(self, positions: Ints) -> Floats:
        blocks = self._text.blocks.of_document.take(self._text.corpus.document_of(positions))
        return self._offsets[self._offset_of_block.take(blocks)]

    def comparer(self, text: DatedText, permutations: int, seed: int) -> Comparer:
        arrangements = Arrangements.of(text.blocks, permutations, seed)

        def compare(positions: Ints) -> Floats:
            blocks = text.blocks.of_document.take(text.corpus.document_of(positions))
            common = self.common(positions.take(np.unique(blocks, return_index=True)[1]))
            return arrangements.distances(blocks, self.of(positions), common, self.centre)

        return compare

    def change(self, shifts: Shifts) -> Floats:
        return shifts.discounted_excess


def spread_over_units(text: DatedText, uses: Uses, most: int, seed: int) -> Uses:
    """Up to `most` uses of each word in each period, taken from the blocks in turn."""

    def turns(groups: Ints, order: Ints) -> Ints:
        """The place of each item in its group, from an order in which the groups lie together."""
        places = np.arange(len(order))
        firsts = np.maximum.accumulate(np.where(changes(groups.take(order)), places, 0))
        return np.asarray((places - firsts).take(np.argsort(order)))

    words = np.repeat(np.arange(len(uses.edges) - 1), np.diff(uses.edges))
    blocks = text.blocks.of_document.take(text.corpus.document_of(uses.positions))
    chance = lots(uses.positions, seed + 1)
    by_block, by_period = numbered(words, blocks), numbered(words, text.blocks.groups.take(blocks))
    in_block = turns(by_block, np.lexsort([chance, by_block]))
    kept = turns(by_period, np.lexsort([chance, in_block, by_period])) < most
    return Uses(uses.positions[kept], np.append(0, np.cumsum(kept)).take(uses.edges))


class ModelVectors:
    """A use is the last layer's vector of the word in its sentence, scaled to length 1.

    The model reads the lemma in the word's place. Otherwise the vectors would differ by inflection
    and spelling as much as by meaning (Laicher et al. 2021).
    """

    def __init__(
        self, context: Context, text: DatedText, attribute: str, model: str, uses: Uses
    ) -> None:
        from workbench.analyses.language_models.contextual import named_model, places_at
        from workbench.neural.transformer import load_transformer

        transformer = load_transformer(named_model(context, model), predicting=False)
        self._positions = np.sort(uses.positions)
        forms = text.corpus.texts(attribute, self._positions)
        places = places_at(text.corpus, self._positions, MODEL_WINDOW)
        places = [replace(place, word=form) for place, form in zip(places, forms, strict=True)]
        self._vectors = unit(transformer.vectors(places, masked=False))

    def of(self, positions: Ints) -> Floats:
        return self._vectors[np.searchsorted(self._positions, positions)]

    def common(self, positions: Ints) -> None:
        return None

    def comparer(self, text: DatedText, permutations: int, seed: int) -> Comparer:
        """Each word's own blocks are permuted, since fewer uses have fewer near ones by chance."""
        years = text.corpus.documents["year"].fill_null(0).to_numpy()

        def compare(positions: Ints) -> Floats:
            positions = positions[text.sides.take(text.corpus.document_of(positions)) != NEITHER]
            own = text.corpus.document_of(positions)
            blocks = Blocks.of(text.design.take(own), text.sides.take(own), years.take(own))
            return nearest_distances(blocks, self.of(positions), permutations, seed)

        return compare

    def change(self, shifts: Shifts) -> Floats:
        return shifts.excess
