"""Array work that the readers of tokens share: distinct entries, sentence ends and heads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from workbench.core.arrays import Ints, Mask
from workbench.formats.batch import MAX_TOKEN_LENGTH

TOO_LONG = f"a token has over {MAX_TOKEN_LENGTH:,} characters. Is --format right?"
STOP = r"^[.!?。！？]+$"
CLOSER = r"^(?:''|[)\]”’」』]+)$"
_WORD, _STOP, _CLOSER = range(3)


def combinations(columns: Sequence[NDArray[Any]]) -> tuple[Ints, Ints]:
    """For columns of small numbers: which distinct row each row is, and a row of each kind."""
    keys, kinds = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        size = int(column.max(initial=0)) + 1
        if kinds * size >= 1 << 63:
            keys, kinds = np.unique(keys, return_inverse=True)[1], len(keys)
        keys *= size
        keys += column
        kinds *= size
    coded = pa.array(keys).dictionary_encode()
    numbers = coded.indices.to_numpy()
    example = np.empty(len(coded.dictionary), np.int64)
    example[numbers] = np.arange(len(numbers))
    return numbers, example


def too_long(entries: pl.DataFrame) -> Mask:
    """The entries that have a value beyond the limit."""
    longer = pl.col(pl.String).str.len_chars() > MAX_TOKEN_LENGTH
    return entries.select(pl.any_horizontal(longer).fill_null(False)).to_series().to_numpy()


class Stops:
    """For text that marks no sentences: one starts after . ! or ? and any closing quotes."""

    def __init__(self) -> None:
        self._last = _WORD

    def starts(self, words: pl.Series, tokens: Ints) -> Ints:
        stops, closers = (words.str.contains(each).to_numpy() for each in (STOP, CLOSER))
        kind = (stops * _STOP + closers * _CLOSER).astype(np.uint8).take(tokens)
        places = np.flatnonzero(kind != _CLOSER)
        run = np.append(np.uint8(self._last), kind.take(places))
        self._last = int(run[-1])
        return places[(run[:-1] == _STOP) & (run[1:] == _WORD)]


class Counting:
    """Each token's number within its sentence, from 1. A sentence may span batches."""

    def __init__(self) -> None:
        self._last = 0

    def numbers(self, opens: NDArray[np.uint8]) -> Ints:
        starts = np.append(-self._last, np.flatnonzero(opens))
        sizes = np.diff(starts[1:], prepend=0, append=len(opens))
        numbers: Ints = np.arange(1, len(opens) + 1) - np.repeat(starts, sizes)
        self._last = len(opens) - int(starts[-1])
        return numbers


def stray_heads(heads: Ints, numbers: Ints, opens: NDArray[np.uint8]) -> Mask:
    """The tokens whose head, given as a distance, lies outside their sentence."""
    sentence = np.cumsum(opens > 0, dtype=np.int32)
    places = np.clip(np.arange(len(heads)) + heads, 0, max(len(heads) - 1, 0))
    stray: Mask = (numbers + heads < 1) | (sentence.take(places) != sentence)
    return stray
