"""Text as a run of bytes, in which passages are found by their hashes.

The bytes are those of the words in lower case and without spaces. So a passage stays the same when
the text is tokenized differently. Stored codes hold these hashes, so the formulas must not change.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench.core.arrays import Ints, changes, distinct, is_in_sorted, region_of, spans
from workbench.core.task import progress
from workbench.store.corpus import StoredCorpus

Hashes = NDArray[np.uint64]
NEIGHBOUR_BYTES = 6
_BLOCK_TOKENS = 1 << 19
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# The top bits of a hash come from the first 8 bytes alone. One pass over the text then finds
# the few places where a wanted passage of any length may start.
_OPENING_BITS = 20
_REST_BITS = np.uint64(64 - _OPENING_BITS)


def folded(words: pl.Series) -> pl.Series:
    """Words without the differences of case, spacing and typography that an import may change."""
    plain = words.fill_null("").str.normalize("NFKD").str.to_lowercase()
    plain = plain.str.replace_many(["’", "ς"], ["'", "σ"])
    return plain.str.replace_all(r"\s", "")


class Text:
    """Some documents, one after another.

    Token i is `words[ids[i]]`, and has the bytes from `token_edges[i]` up to `token_edges[i + 1]`.
    Document d starts at the token `first_tokens[d]`, which is the byte `document_edges[d]`.
    """

    def __init__(self, words: pl.Series, ids: Ints, first_tokens: Ints) -> None:
        self.words, self.ids, self.first_tokens = words, ids, first_tokens
        import pyarrow as pa

        tokens = words.to_arrow().cast(pa.large_string()).take(ids)
        _, offsets, data = tokens.buffers()
        self.token_edges: Ints = np.frombuffer(offsets, np.int64, len(ids) + 1)
        self.size = int(self.token_edges[-1])
        self.document_edges: Ints = np.append(self.token_edges[first_tokens], self.size)
        self.data = data.to_pybytes()[: self.size] + bytes(8)
        # The 8 bytes from each byte on, as one number.
        self._octets: Hashes = np.ndarray(self.size + 1, "<u8", self.data, strides=(1,))

    def document_at(self, places: Ints) -> Ints:
        return region_of(self.document_edges, places)

    def token_at(self, places: Ints) -> Ints:
        return region_of(self.token_edges, places)

    @cached_property
    def _openings(self) -> Ints:
        return ((self._octets * _MULTIPLIER) >> _REST_BITS).view(np.int64)

    def hashes(self, starts: Ints, lengths: Ints) -> Hashes:
        """The hash of each passage. Lengths are multiples of 8."""
        state = lengths.astype(np.uint64)
        rows = np.arange(len(starts))
        for done in range(0, int(lengths.max(initial=0)), 8):
            rows = rows[lengths[rows] > done]
            mixed = (state[rows] ^ self._octets[starts[rows] + done]) * _MULTIPLIER
            state[rows] = mixed ^ (mixed >> np.uint64(29))
        opening = (self._octets[starts] * _MULTIPLIER) >> _REST_BITS
        hashes: Hashes = opening << _REST_BITS | state >> np.uint64(_OPENING_BITS)
        return hashes

    def occurrences(self, hashes: Hashes, lengths: Ints) -> pl.DataFrame:
        """Every occurrence of these passages: its `hash`, its first byte `start`, its `length`."""
        openings = (hashes >> _REST_BITS).astype(np.int64)
        possible = np.flatnonzero(_marked(openings).take(self._openings))
        opening_there = self._openings[possible]
        parts = [pl.DataFrame(schema={"hash": pl.UInt64, "start": pl.Int64, "length": pl.Int64})]
        for length in distinct(lengths).tolist():
            own = lengths == length
            starts = possible[_marked(openings[own]).take(opening_there)]
            starts = starts[starts + length <= self.size]
            found = self.hashes(starts, np.full(len(starts), length))
            wanted = is_in_sorted(found, np.sort(hashes[own]))
            part = pl.DataFrame({"hash": found[wanted], "start": starts[wanted]})
            parts.append(part.with_columns(length=pl.lit(length, pl.Int64)))
        return pl.concat(parts)

    def inside_documents(self, occurrences: pl.DataFrame) -> pl.DataFrame:
        """The occurrences that lie within one document, with the number of that `document`."""
        starts = occurrences["start"].to_numpy()
        documents = self.document_at(starts)
        fits = starts + occurrences["length"].to_numpy() <= self.document_edges[documents + 1]
        return occurrences.with_columns(document=pl.Series(documents)).filter(pl.Series(fits))

    def hashes_before(self, starts: Ints) -> Ints:
        """A short hash of the few bytes before each word. It is 0 at the start of a document."""
        room = starts - self.document_edges[self.document_at(starts)]
        return self._short_hashes(starts - NEIGHBOUR_BYTES, room)

    def hashes_after(self, stops: Ints) -> Ints:
        """A short hash of the few bytes after each word. It is 0 at the end of a document."""
        room = self.document_edges[self.document_at(stops - 1) + 1] - stops
        return self._short_hashes(stops, room)

    def _short_hashes(self, starts: Ints, room: Ints) -> Ints:
        neighbours = self._octets[starts.clip(0)] << np.uint64(64 - 8 * NEIGHBOUR_BYTES)
        hashes = ((neighbours >> np.uint64(16)) * _MULTIPLIER) >> np.uint64(48)
        return np.where(room < NEIGHBOUR_BYTES, 0, hashes.astype(np.int64))


def _marked(openings: Ints) -> NDArray[np.bool_]:
    table = np.zeros(1 << _OPENING_BITS, dtype=np.bool_)
    table[openings] = True
    return table


class CorpusText(Text):
    """Some documents of a corpus. `rows` are their rows in `corpus.documents`, in order."""

    def __init__(self, corpus: StoredCorpus, words: pl.Series, of_code: Ints, rows: Ints) -> None:
        starts, stops = corpus.document_edges[rows], corpus.document_edges[rows + 1]
        self.corpus, self.rows = corpus, rows
        self.positions = spans(starts, stops)  # the cpos of each token
        ids = of_code.take(corpus.codes.take(self.positions))
        super().__init__(words, ids, np.cumsum(stops - starts) - (stops - starts))

    @classmethod
    def blocks(cls, corpus: StoredCorpus, rows: Ints, label: str) -> Iterator[Self]:
        """The documents with these rows, a block of them at a time."""
        if not len(rows):
            return
        attribute = corpus.lexicon["word"]
        # A token of white space must have a byte too, or it could not be told from its neighbour.
        encoded = folded(attribute.values).replace("", "_").to_arrow().dictionary_encode()
        words, of_code = pl.Series(encoded.dictionary), encoded.indices.to_numpy()[attribute.ids]
        blocks = document_blocks(corpus, rows)
        for number, block in enumerate(blocks):
            progress(label, number, len(blocks))
            yield cls(corpus, words, of_code, block)


def document_blocks(corpus: StoredCorpus, rows: Ints) -> list[Ints]:
    """The distinct documents among `rows`, in order, in blocks that fit into memory."""
    rows = distinct(rows)
    sizes = np.diff(corpus.document_edges)[rows].astype(np.int64)
    firsts = np.flatnonzero(changes((np.cumsum(sizes) - sizes) // _BLOCK_TOKENS))
    return np.split(rows, firsts[1:]) if len(rows) else []
