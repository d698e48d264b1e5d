"""A stored corpus, as arrays. Each is mapped from the cache, or read, when first needed."""

import threading
from collections.abc import Generator
from contextlib import nullcontext
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench.core.arrays import Ints, Mask, changes, region_of
from workbench.core.errors import WorkbenchError
from workbench.core.task import CORES, in_parallel, progress
from workbench.formats.batch import DOCUMENT, GAP, SENTENCE, STANDARD_ATTRIBUTES
from workbench.formats.metadata.field_types import typed_field
from workbench.store.array_cache import ArrayCache
from workbench.store.database import Database
from workbench.store.finders import Finder
from workbench.store.index import SEARCHES_BEFORE_COMPILING, Index
from workbench.store.lexicon import DERIVED_ATTRIBUTES, Lexicon, plain_apostrophes
from workbench.store.regions import Regions
from workbench.store.sieves import Sieve
from workbench.store.spans import Spans
from workbench.store.statements import quote_name

BLOCK_TOKENS = 1 << 21
_NEARBY_TOKENS = 1 << 16  # whose unlisted values are read with one query
_WORDS = ("word", "lemma", "norm")  # the attributes that are often searched in any letter case
_SHORT_TEXT = 50  # tokens
SMALLEST_INDEXED = 5_000_000  # tokens; below this, a scan takes milliseconds


class StoredCorpus(Database):
    """Positions (cpos) count tokens from 0.

    An array of edges holds the start of each document, sentence or stretch, and then `size`.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.size: int = self.facts["tokens"]
        self.parsed: bool = self.facts["parsed"]
        self.cache = ArrayCache(path, self.fingerprint)
        self.lexicon = Lexicon(self, self.cache)
        # Attributes with a different value on most tokens, and their columns in _store.tokens.
        self.unlisted: dict[str, str] = self.facts.get("unlisted", {})
        self.attributes = [*self.lexicon.names, *self.unlisted]
        self.regions = Regions(self)
        self._having: dict[str, Mask] = {}
        self._loading = threading.Lock()
        self._codes: NDArray[np.int32] | None = None
        self.searches = 0  # how many this process has finished

    def is_intact(self) -> bool:
        """False if a file of the cache was changed since it was mapped. Open the corpus again."""
        return self.cache.is_intact()

    def _token_parts(self, name: str, kind: type[np.integer[Any]], beyond: int) -> Generator[Ints]:
        """A column of _store.tokens in parts, with `beyond` as one more item at its end."""

        def read(span: tuple[int, int]) -> Ints:
            query = f"SELECT {name} FROM _store.tokens WHERE rowid >= ? AND rowid < ?"
            with source.cursor() as cursor:
                part: Ints = cursor.sql(query, params=span).fetchnumpy()[name]
            if len(part) != span[1] - span[0]:
                raise WorkbenchError(f"{self.path} is damaged: tokens are missing.")
            return part.astype(kind, copy=False)

        blocks = self.blocks(1 + self.size // BLOCK_TOKENS)
        with self.streaming() if self.size > 4 * BLOCK_TOKENS else nullcontext(self) as source:
            for first in range(0, len(blocks), 2 * CORES):
                progress("Reading the tokens", blocks[first][0], self.size)
                yield from in_parallel(read, blocks[first : first + 2 * CORES])
        yield np.array([beyond], dtype=kind)

    def _token_column(self, name: str, kind: type[np.integer[Any]], beyond: int) -> Ints:
        parts = self._token_parts(name, kind, beyond)
        column = self.cache.streamed(f"{name}s", kind, self.size + 1, parts)
        if column is None:
            parts.close()
            column, filled = np.empty(self.size + 1, dtype=kind), 0
            for part in self._token_parts(name, kind, beyond):
                column[filled : filled + len(part)] = part
                filled += len(part)
            column.flags.writeable = False
        return column

    @property
    def codes(self) -> NDArray[np.int32]:
        """Each token's code, and one more: `codes[size]` and `codes[-1]` are `lexicon.beyond`."""
        with self._loading:  # two threads must not each read gigabytes
            if self._codes is None:
                self._codes = self._token_column("code", np.int32, self.lexicon.beyond).view(
                    np.int32
                )
        return self._codes

    @cached_property
    def heads(self) -> Ints:
        """The distance from each token to its head; 0 for a root."""
        if not self.parsed:
            raise WorkbenchError(
                f"The corpus '{self.name}' has no dependency parses. "
                "Import its text with a spaCy --model to get them."
            )
        return self._token_column("head", np.int16, 0)

    @cached_property
    def _documents(self) -> pl.DataFrame:
        with self.cursor() as cursor:  # `frame` would make every search wait for PyArrow's import
            table = pl.DataFrame(cursor.sql("SELECT * EXCLUDE (number) FROM _store.documents"))
        if self.facts["format"] == 1:  # it stored decimals, and numbers beside an NA, as text
            return table.with_columns(map(typed_field, table.get_columns()[4:]))
        return table

    @cached_property
    def documents(self) -> pl.DataFrame:
        """document, year, size, and one column a metadata field, in corpus order."""
        return self._documents.drop("cpos")

    @property
    def fields(self) -> list[str]:
        """The metadata fields."""
        return self.documents.columns[3:]

    def field_texts(self, name: str) -> pl.Series:
        """A column of `documents` as text. A corpus of format 1 gives the text that it stored."""
        if self.facts["format"] == 1 and self.documents[name].dtype.is_numeric():
            column = self.frame(f"SELECT {quote_name(name)} FROM _store.documents").to_series()
            return column.cast(pl.String)
        return self.documents[name].cast(pl.String)

    @cached_property
    def document_edges(self) -> Ints:
        return np.append(self._documents["cpos"].to_numpy(), self.size).astype(np.int32)

    @property
    def document_sizes(self) -> Ints:
        """The number of tokens in each document."""
        sizes: Ints = self.documents["size"].to_numpy()
        return sizes

    @cached_property
    def sentence_edges(self) -> Ints:
        return self._edges("sentence", SENTENCE)

    @cached_property
    def sentences(self) -> Spans:
        return Spans.between(self.sentence_edges)

    @cached_property
    def stretch_edges(self) -> Ints:
        """A stretch is a document, or a part of one between gaps. No hit or window leaves it."""
        if not (self.lexicon.opens == GAP).any():
            return self.document_edges
        return self._edges("stretch", GAP)

    def _edges(self, name: str, level: int) -> Ints:
        return self.cache.array(
            f"{name} edges",
            lambda: np.append(self.find(self.lexicon.opens >= level), np.int32(self.size)),
        )

    def document_of(self, positions: Ints) -> Ints:
        """The row in `documents` of each position."""
        return region_of(self.document_edges, positions)

    @property
    def whole(self) -> "StoredCorpus":
        """The corpus with its real documents. See `Runs`, in which they are cut into parts."""
        return self

    def texts(self, attribute: str, positions: Ints) -> pl.Series:
        """An attribute's types at these positions (n't also for n’t); null at -1."""
        if attribute == "lemma":
            lemmas = self.lexicon[attribute].texts(self.codes.take(positions))
            return lemmas.scatter(np.flatnonzero(positions < 0), None)
        return plain_apostrophes(self.source_texts(attribute, positions))

    def source_texts(self, attribute: str, positions: Ints) -> pl.Series:
        """An attribute's values at these positions, as the source spells them; null at -1."""
        if attribute in self.unlisted:
            texts = self._unlisted_texts(attribute, positions)
        else:
            texts = self.lexicon.source(attribute).texts(self.codes.take(positions))
        return texts.scatter(np.flatnonzero(positions < 0), None)

    def unlisted_between(self, attribute: str, start: int, stop: int) -> pl.Series:
        """The values that the tokens from `start` to `stop` have for an unlisted attribute."""
        column = f"coalesce({self.unlisted[attribute]}, '')"
        query = f"SELECT {column} FROM _store.tokens WHERE rowid >= ? AND rowid < ?"
        return self.frame(query, [start, stop]).to_series().alias(attribute)

    def _unlisted_texts(self, attribute: str, positions: Ints) -> pl.Series:
        wanted, rows = np.unique(positions.clip(0, self.size - 1), return_inverse=True)
        parts = [pl.Series(attribute, [], pl.String)]
        for near in np.split(wanted, np.flatnonzero(changes(wanted // _NEARBY_TOKENS)))[1:]:
            values = self.unlisted_between(attribute, int(near[0]), int(near[-1]) + 1)
            parts.append(pl.Series(attribute, values.gather(near - near[0]).to_arrow()))
        return pl.concat(parts).gather(rows)

    def documents_with(self, attribute: str) -> Mask:
        """The rows of `documents` that are annotated with an attribute, or parsed ("head").

        An attribute that most tokens lack anyway, such as a mark on names, counts as present in
        every document.
        """
        if attribute not in self._having:
            self._having[attribute] = self._annotated(attribute)
        return self._having[attribute]

    def _annotated(self, attribute: str) -> Mask:
        sizes = np.diff(self.document_edges)
        everywhere = np.ones(len(sizes), dtype=np.bool_)
        if attribute == "head":
            if "dep" in self.lexicon.names:
                return self.documents_with("dep")
            with_heads = np.logical_or.reduceat(self.heads[:-1], self.document_edges[:-1])
            return np.asarray(with_heads | (sizes == 1))
        if attribute not in self.lexicon.names or attribute in DERIVED_ATTRIBUTES:
            return everywhere
        blank = self.lexicon[attribute].codes_with([""]) & self.lexicon.every
        if not (blank & (self.lexicon.opens == DOCUMENT)).any():
            return everywhere  # the first token of each document has a value

        def count_values(rows: tuple[int, int]) -> Ints:
            edges = self.document_edges[rows[0] : rows[1] + 1]
            filled = ~blank.take(self.codes[edges[0] : edges[-1]])
            return np.add.reduceat(filled, edges[:-1] - edges[0], dtype=np.int64)

        counts = self.cache.array(
            f"tokens with {attribute}",
            lambda: np.concatenate(in_parallel(count_values, self.document_blocks())),
        )
        having: Mask = counts > 0
        if attribute == "feats":  # a tagged text of a few words may well have no features
            tags = [name for name in ("pos", "upos") if name in self.lexicon.names]
            for name in tags:
                having |= self.documents_with(name) & (sizes < _SHORT_TEXT)
        elif attribute not in STANDARD_ATTRIBUTES and counts.sum() < sizes[having].sum() / 2:
            return everywhere
        return having

    def blocks(self, count: int) -> list[tuple[int, int]]:
        """The corpus cut into `count` equal spans."""
        return list(pairwise(self.size * number // count for number in range(count + 1)))

    def document_blocks(self, tokens: int = BLOCK_TOKENS) -> list[tuple[int, int]]:
        """The rows of `documents` in blocks (first, stop) that have about that many tokens."""
        cuts = np.searchsorted(self.document_edges, np.arange(0, self.size, tokens))
        return list(pairwise(np.unique([*cuts, self.documents.height]).tolist()))

    def fill_cache(self) -> None:
        """Make the files that searches need, so that the first search does not wait for them."""
        self.lexicon.source("word")  # others are derived from it
        in_parallel(self.lexicon.__getitem__, self.lexicon.countable, "Indexing the words")
        in_parallel(self.lexicon.caseless, [n for n in self.lexicon.countable if n in _WORDS])
        _ = self.codes, self.lexicon.opens, self.lexicon.counts, self.lexicon.space_after
        self.lexicon.share(self.lexicon.every)
        if self._index:
            self._index.build()
        _ = self.sentence_edges, self.stretch_edges, self.parsed and self.heads

    def prepare(self) -> None:
        """Load now what searches need, for a front end that has time before the first query."""
        self.fill_cache()
        _ = self.document_edges
        self.searches = max(self.searches, SEARCHES_BEFORE_COMPILING)
        if self._index:  # load the compiled loops
            Finder(self, self.lexicon.every, None, compiled=True).between(0, 1)
            self.sieve(self.lexicon.every).passes(np.arange(min(self.size, 10_000)))

    @cached_property
    def _index(self) -> Index | None:
        return (
            Index(self.cache, self.lexicon, self.codes) if self.size >= SMALLEST_INDEXED else None
        )

    def finder(self, mask: Mask) -> Finder:
        """Look for the tokens whose code is in `mask`, a block at a time."""
        compiled = self._index is not None and self.searches >= SEARCHES_BEFORE_COMPILING
        return Finder(self, mask, self._index, compiled=compiled)

    def sieve(self, mask: Mask) -> Sieve:
        """Test whether the tokens at many positions have a code that is in `mask`."""
        return Sieve(self.codes, mask, self._index, self.searches)

    def find(self, mask: Mask) -> NDArray[np.int32]:
        """The positions, in order, of all tokens whose code is in `mask`."""
        finder = self.finder(mask)
        return np.concatenate(in_parallel(lambda span: finder.between(*span), finder.blocks()))
