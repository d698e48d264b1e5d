"""Finding the tokens of some codes, a block of the corpus at a time."""

import threading
from typing import TYPE_CHECKING

import numpy as np

from workbench.core.arrays import Ints, Mask
from workbench.core.task import CORES
from workbench.store.index import Cover, Index, Positions

if TYPE_CHECKING:
    from workbench.store.corpus import StoredCorpus

_TOKENS_IN_A_SCANNED_BLOCK = 1 << 21
_CACHED_TOKENS = 1 << 16  # fits the processor's cache
_FINDS_IN_A_BLOCK = 1 << 17
# In nanoseconds for one token, as are the costs in index.py.
_COST_OF_A_SCAN = 0.9
_COST_OF_A_COMPILED_SCAN = 0.5


class Finder:
    """Finds the tokens of one mask: in the index if there is one and that is quicker, or by a scan.

    A `compiled` scan is twice as fast, once Numba is loaded.
    """

    def __init__(
        self, corpus: "StoredCorpus", mask: Mask, index: Index | None, *, compiled: bool
    ) -> None:
        self._corpus = corpus
        self._codes = corpus.codes
        self._sieve = corpus.sieve(mask)
        self._mask = mask
        self._compiled = compiled
        self._chosen = np.flatnonzero(mask)
        self._counts = corpus.lexicon.counts.take(self._chosen)
        self.count = int(self._counts.sum())
        self._unasked_index = index if self.count else None
        self._found_cover: Cover | None = None
        self._choosing = threading.Lock()

    @property
    def _cover(self) -> Cover | None:
        """It is looked for late, since many finders are only asked for their count."""
        with self._choosing:
            if self._unasked_index:
                cost = _COST_OF_A_COMPILED_SCAN if self._compiled else _COST_OF_A_SCAN
                self._found_cover = self._unasked_index.cover(self._chosen, self._counts, cost)
                self._unasked_index = None
        return self._found_cover

    @property
    def indexed(self) -> bool:
        return not self.count or self._cover is not None

    @property
    def exact(self) -> bool:
        """Whether `candidates` gives only tokens of the mask."""
        return self._cover is None or self._cover.exact

    def blocks(self, work_per_token: float = 1.0) -> list[tuple[int, int]]:
        """Spans of the corpus, each with so few matching tokens that they fit the CPU's cache."""
        cover = self._cover
        if cover and (len(cover.lists) > 1 or not cover.exact):
            work_per_token = max(work_per_token, 1)
        work = self.count * work_per_token / _FINDS_IN_A_BLOCK
        if not self.indexed:
            work = max(work, self._corpus.size / _TOKENS_IN_A_SCANNED_BLOCK)
        return _blocks(self._corpus, work)

    def between(self, start: int, stop: int) -> Positions:
        """The positions of the mask's tokens from `start` to `stop`, in order."""
        found = self.candidates(start, stop)
        return found if self.exact else found.compress(self._sieve.passes(found))

    def candidates(self, start: int, stop: int) -> Positions:
        """Like `between`, but perhaps with some other tokens, for a caller who tests them later."""
        if not self.count or start >= stop:
            return np.empty(0, dtype=np.int32)
        if (cover := self._cover) is None:
            return self._scanned(start, stop)
        parts = [_between(positions, start, stop) for positions in cover.lists]
        if len(parts) == 1:
            return parts[0]
        found = np.concatenate(parts)
        found.sort()
        return found

    def _scanned(self, start: int, stop: int) -> Positions:
        if self._compiled:
            from workbench.store.index_loops import scan

            scanned: Positions = scan(self._codes, self._mask, start, stop)
            return scanned
        found = [
            np.flatnonzero(self._mask.take(self._codes[at : min(at + _CACHED_TOKENS, stop)])) + at
            for at in range(start, stop, _CACHED_TOKENS)
        ]
        return np.concatenate(found, dtype=np.int32, casting="same_kind")


class ListFinder:
    """Like a Finder, for tokens whose positions are known."""

    indexed = exact = True

    def __init__(self, corpus: "StoredCorpus", positions: Ints) -> None:
        self._corpus = corpus
        self.positions = positions
        self.count = len(positions)

    def blocks(self, work_per_token: float = 1.0) -> list[tuple[int, int]]:
        return _blocks(self._corpus, self.count * work_per_token / _FINDS_IN_A_BLOCK)

    def between(self, start: int, stop: int) -> Positions:
        return _between(self.positions, start, stop)

    candidates = between


def _between(positions: Ints, start: int, stop: int) -> Positions:
    # With bounds of another type, NumPy would convert all the positions.
    first, last = positions.searchsorted(np.array([start, stop], positions.dtype)).tolist()
    return positions[first:last].astype(np.int32, copy=False)


def _blocks(corpus: "StoredCorpus", work: float) -> list[tuple[int, int]]:
    """About `work` spans, and as many for each core. Very little work is not shared out."""
    count = 1 if work < 0.2 else CORES * (1 + int(work / CORES))
    return corpus.blocks(min(count, 1 + corpus.size // 1024))
