"""Testing whether the tokens at many positions have a code that is in a mask.

The time goes into fetching the codes from memory. So a large corpus also has columns of *classes*,
which take one byte a token. Most masks hold all the codes of a class or none of them, and only the
tokens of the other classes need their code.
"""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.core.arrays import Ints, Mask
from workbench.store.index import SEARCHES_BEFORE_COMPILING, Index

# Judging the classes takes as long as classes save on so many positions, and on more for each code.
FEWEST_FOR_CLASSES = 100_000
_POSITIONS_FOR_A_CODE = 2
_GAIN_AT_FIRST = 200  # they save so many times more while no page is mapped yet
_NONE, _ALL, _SOME = range(3)  # of the codes of a class are in the mask
_MOST_UNDECIDED = 0.5  # of the tokens; with more, classes do not help
_FEW_UNDECIDED = 0.02


class _Verdicts(NamedTuple):
    column: NDArray[np.uint8]  # the class of each token
    of_class: NDArray[np.uint8]  # _NONE, _ALL or _SOME


class Sieve:
    """Tests positions for one mask. A position beyond the corpus has the code `beyond`."""

    def __init__(
        self, codes: NDArray[np.int32], mask: Mask, index: Index | None, searches: int
    ) -> None:
        """`searches` is how many this process has made in the corpus."""
        self._codes = codes
        self._mask = mask
        self._unasked_index = index
        self._verdicts: _Verdicts | None = None
        self._gain = 1 if searches else _GAIN_AT_FIRST
        self._compiled = searches >= SEARCHES_BEFORE_COMPILING
        self._inside: int | None = None  # how many codes the mask has
        self._choosing = threading.Lock()

    def passes(self, at: Ints, offset: int = 0) -> Mask:
        """Whether the token that lies `offset` (0 or more) after each position is in the mask."""
        if self._unasked_index and self._gain * len(at) >= FEWEST_FOR_CLASSES // 100:
            self._consider_classes(at)
        if self._verdicts is None:
            return self._mask.take(_at(self._codes, at, offset))
        if self._compiled:
            from workbench.store.index_loops import sift

            at = np.ascontiguousarray(at, dtype=np.intp)
            passed: Mask = sift(at, offset, *self._verdicts, self._codes, self._mask)
            return passed
        verdicts = self._verdicts.of_class.take(_at(self._verdicts.column, at, offset))
        undecided = np.flatnonzero(verdicts == _SOME)
        verdicts[undecided] = self._mask.take(_at(self._codes, at.take(undecided), offset))
        return verdicts.view(np.bool_)

    def _consider_classes(self, at: Ints) -> None:
        """Judge the classes, if that is worth the time for a whole corpus of such positions."""
        span = abs(int(at[-1]) - int(at[0])) + 1 if len(at) else 1
        gain = self._gain * len(at) * len(self._codes) / span - FEWEST_FOR_CLASSES
        with self._choosing:
            if self._unasked_index is None or gain < 0:
                return
            if self._inside is None:
                self._inside = int(np.count_nonzero(self._mask))
            outside = len(self._mask) - self._inside
            if gain > _POSITIONS_FOR_A_CODE * min(self._inside, outside):
                is_wide = self._inside > outside
                self._verdicts = _judged(self._unasked_index, self._mask, is_wide)
                self._unasked_index = None


def _at(column: Ints, at: Ints, offset: int) -> Ints:
    if not offset:  # the position -1, which means no token, finds the last item
        return column.take(at)
    return column[min(offset, len(column) - 1) :].take(at, mode="clip")


def _judged(index: Index, mask: Mask, is_wide: bool) -> _Verdicts | None:
    """The classes that leave the fewest tokens undecided. A wide mask is judged by its gaps."""
    listed = np.flatnonzero(~mask if is_wide else mask)
    best, fewest = None, _MOST_UNDECIDED
    for attribute in index.attributes:
        classes = index.classes(attribute)
        counts = np.bincount(classes.of_code.take(listed), minlength=len(classes.codes))
        inside = classes.codes - counts if is_wide else counts
        verdicts = np.select([inside == 0, inside == classes.codes], [_NONE, _ALL], _SOME)
        undecided = classes.shares[verdicts == _SOME].sum()
        if undecided < fewest:
            best, fewest = (attribute, verdicts.astype(np.uint8)), undecided
        if fewest < _FEW_UNDECIDED:
            break
    column = index.class_column(best[0]) if best else None
    return None if best is None or column is None else _Verdicts(column, best[1])
