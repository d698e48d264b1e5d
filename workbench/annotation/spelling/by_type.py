"""Work that depends on the word alone is done once for each type of an import."""

from collections.abc import Callable

import numpy as np
import polars as pl


class OncePerType:
    """Calls a function of words only on those that it has not been given before."""

    def __init__(self, function: Callable[[pl.Series], pl.Series]) -> None:
        self._function = function
        # The last words, kept so that Polars keeps the numbers that it gave to all earlier ones.
        self._numbered = pl.Series([], dtype=pl.Categorical(pl.Categories.random()))
        self._row_of = np.empty(0, np.int64)  # by a word's number: its row in `_values`, or -1
        self._values: pl.Series | None = None

    def __call__(self, words: pl.Series) -> pl.Series:
        words = words.fill_null("")
        self._numbered = words.cast(self._numbered.dtype)
        numbers = self._numbered.to_physical().to_numpy()
        missing = int(numbers.max(initial=0)) + 1 - len(self._row_of)
        if missing > 0:
            self._row_of = np.pad(self._row_of, (0, missing), constant_values=-1)
        unseen = np.flatnonzero(self._row_of.take(numbers) < 0)
        if len(unseen) or self._values is None:
            new, first = np.unique(numbers[unseen], return_index=True)
            values = self._function(words.gather(unseen[first]))
            # Through Arrow, or these few values would keep the text of all the words in memory.
            values = pl.Series(values.name, values.to_arrow())
            before = values.clear() if self._values is None else self._values
            self._row_of[new] = len(before) + np.arange(len(new))
            self._values = pl.concat([before, values], rechunk=before.n_chunks() > 8)
        return self._values.gather(self._row_of.take(numbers))
