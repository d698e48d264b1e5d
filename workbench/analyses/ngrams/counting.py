"""The n-grams of some documents as a table of documents by features, of any size."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from workbench.analyses.ngrams.alphabet import Alphabet, shared_values
from workbench.analyses.ngrams.keys import MAX_KEY, Counted, Keys
from workbench.analyses.ngrams.options import NgramOptions
from workbench.core.arrays import Floats, Ints, changes, distinct
from workbench.core.errors import WorkbenchError
from workbench.core.result import Result
from workbench.core.task import checkpoint, in_parallel, progress
from workbench.core.wording import counted
from workbench.engine.comparison import Part
from workbench.engine.context import Context
from workbench.engine.counts import code_counts, runs, spans_of
from workbench.engine.fillers import default_attribute
from workbench.engine.selection import Selection
from workbench.engine.timeline import real_documents
from workbench.query.search import find
from workbench.stats.frequent import FrequentKeys, Numbering

MAX_FEATURES = 4_000_000
MAX_CELLS = 12_000_000  # of a full table of groups by features
MAX_ROWS = 20_000_000  # of a table without its zeros
KEPT_KEYS = 100_000_000  # entries (a document's count of one n-gram) kept between passes
# The memory for entries once the features are numbered. Documents that do not fit are counted
# again whenever they are needed.
KEPT_BYTES = 1_400_000_000
BLOCK_TOKENS = 1 << 17  # fits the processor's cache
BATCH_TOKENS = 1 << 23
_PIECE = 1 << 19
COMPILED_ENTRIES = 50_000_000  # for so many, a compiled loop saves more than Numba takes to load


def annotated_part(context: Context, part: Part, attribute: str) -> Part:
    """The part without the documents that lack an attribute, which must count toward no size."""
    part.corpus.lexicon.require(attribute)
    documents = part.documents & part.corpus.documents_with(attribute)
    if not documents.any():
        raise WorkbenchError(
            f"None of these documents of '{part.corpus.name}' is annotated with {attribute}. "
            "Choose another attribute, or other documents."
        )
    if lacking := int((part.documents & ~documents).sum()):
        context.note(
            f"Left out: {counted(lacking, 'document')} of '{part.corpus.name}' with no {attribute}."
        )
    return Part(part.corpus, documents)


class Ngrams:
    """A feature is an n-gram that reaches `--min-count`.

    Features are numbered from 0 in alphabetical order, and all rarer n-grams together have the
    number `len(self)`. Documents are numbered from 0 too, one part after another. `--min-count` is
    raised until two tables fit in memory: a full one of `groups` by features, and one of `periods`
    by features without its zeros.
    """

    def __init__(
        self,
        context: Context,
        options: NgramOptions,
        parts: list[Part],
        *,
        groups: int = 1,
        periods: int = 1,
    ) -> None:
        corpora = [part.corpus for part in parts]
        self.n = options.n
        self.attribute = default_attribute(corpora[0], options.attribute)
        values, ids = shared_values(corpora, self.attribute, options.ignore_case)
        filtered = options.filter == "paper"
        flags = "%c" if options.ignore_case else ""
        self.alphabets = [
            Alphabet(corpus, values, own, filtered=filtered, flags=flags)
            for corpus, own in zip(corpora, ids, strict=True)
        ]
        rows = [np.flatnonzero(part.documents) for part in parts]
        self.rows = np.concatenate(rows)  # each document's row in its corpus
        self.part = np.repeat(np.arange(len(parts)), list(map(len, rows)))
        self.sizes = np.concatenate([p.corpus.document_sizes[p.documents] for p in parts])
        if not len(self.rows):
            raise WorkbenchError("No document is left to count in. Widen --where.")

        self.keys = Keys(len(values))
        self.min_count = options.min_count
        self._counted: dict[int, list[Counted]] = {}  # by batch
        for length in range(1, self.n):
            if self.keys.bound(length + 1) > MAX_KEY:
                self.keys.prefixes[length] = Numbering(self._frequent(length)[0])
        keys, totals = self._frequent(self.n)
        self.min_count = max(self.min_count, _least_count(totals, MAX_CELLS // groups, periods))
        self.numbering = Numbering(keys[totals >= self.min_count])
        self.totals = totals[totals >= self.min_count]
        if self.min_count > options.min_count:
            context.note(
                f"There are too many different n-grams to list: --min-count is {self.min_count}."
            )
        self._keep()

    def __len__(self) -> int:
        return len(self.numbering)

    # Counting.

    def _count(self, documents: Ints, n: int) -> list[Counted]:
        """The keys of these documents, which are in order, a block at a time."""
        at_once = 2**63 // MAX_KEY - 1  # the documents that the bits above a key can tell apart
        blocks = [
            (alphabet, self.rows[block[at : at + at_once]])
            for part, alphabet in enumerate(self.alphabets)
            for block in runs(documents[self.part[documents] == part], self.sizes, BLOCK_TOKENS)
            for at in range(0, len(block), at_once)
        ]
        return in_parallel(lambda block: self.keys.count(*block, n), blocks)

    def _batches(self, n: int, *, last: bool = False) -> Iterator[list[Counted]]:
        """The counted blocks of each batch. Some are kept for the next pass, until the `last`."""
        batches = runs(np.arange(len(self.rows)), self.sizes, BATCH_TOKENS)
        for number, documents in enumerate(batches):
            progress("Counting n-grams", number, len(batches))
            blocks = self._counted.pop(number, None) or self._count(documents, n)
            kept = sum(len(block.keys) for batch in self._counted.values() for block in batch)
            if n == self.n and kept < KEPT_KEYS and not last:
                self._counted[number] = blocks
            yield blocks

    def _frequent(self, n: int) -> tuple[Ints, Ints]:
        """The keys that reach `min_count`, which rises if too many do, and their exact counts."""
        if not self.keys.prefixes and self.keys.bound(n) <= MAX_FEATURES:
            every = self._totals_by_key(n)
            frequent = np.flatnonzero(every >= max(self.min_count, 1))
            return frequent, every.take(frequent)
        summary = FrequentKeys(MAX_FEATURES)
        for batch in self._batches(n):
            summary.add(
                np.concatenate([block.keys for block in batch]),
                np.concatenate([block.counts for block in batch]),
            )
        keys, totals = summary.keys, summary.counts
        if summary.error:
            self.min_count = max(self.min_count, summary.error + 1)
            numbering, totals = Numbering(keys), np.zeros(len(keys) + 1, dtype=np.int64)
            for batch in self._batches(n):
                for _, features, counts in _numbered(batch, numbering):
                    np.add.at(totals, features, counts.astype(np.int64))
            totals = totals[:-1]
        chosen = totals >= self.min_count
        if self.keys.prefixes:
            chosen &= self.keys.digits(keys, n)[0] > 0
        return keys[chosen], totals[chosen]

    def _totals_by_key(self, n: int) -> Ints:
        """The count of every possible key, where there are few enough."""
        totals = np.zeros(self.keys.bound(n), dtype=np.int64)
        if n > 1:
            for batch in self._batches(n):
                for block in batch:
                    np.add.at(totals, block.keys, block.counts.astype(np.int64))
            return totals
        for part, alphabet in enumerate(self.alphabets):
            documents = np.zeros(alphabet.corpus.documents.height, dtype=np.bool_)
            documents[self.rows[self.part == part]] = True
            np.add.at(totals, alphabet.digits, code_counts(alphabet.corpus, documents))
        totals[0] = 0  # the tokens that are left out
        return totals

    def _keep(self) -> None:
        """Keep the entries of as many documents as fit in memory. In most corpora, all do."""
        kinds = [np.min_scalar_type(len(self)), np.min_scalar_type(self.sizes.max())]
        room = min(KEPT_BYTES // sum(kind.itemsize for kind in kinds), int(self.sizes.sum()))
        self._features, self._counts = (np.empty(room, dtype=kind) for kind in kinds)
        lengths: list[Ints] = [np.zeros(1, dtype=np.int64)]
        used = 0
        batches = self._batches(self.n, last=True)
        blocks = (block for batch in batches for block in _numbered(batch, self.numbering))
        for own, features, counts in blocks:
            if used + len(features) > room:
                break
            self._features[used : used + len(features)] = features
            self._counts[used : used + len(features)] = counts
            used += len(features)
            lengths.append(own)
        self._edges = np.cumsum(np.concatenate(lengths))
        self._lengths = np.diff(self._edges)
        self._counted.clear()

    def pieces(self, documents: Ints) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
        """The counts of these documents, a few documents at a time.

        A piece has the documents, the number of entries of each, and then each entry's feature
        and its count.
        """
        held = documents < len(self._lengths)
        for rows in runs(documents[held], self._lengths, _PIECE):
            checkpoint()
            starts, stops = self._edges[rows], self._edges[rows + 1]
            features, counts = (spans_of(a, starts, stops) for a in (self._features, self._counts))
            yield rows, stops - starts, features, counts
        for rows in runs(np.sort(documents[~held]), self.sizes, _PIECE):
            blocks = _numbered(self._count(rows, self.n), self.numbering)
            lengths, features, counts = map(np.concatenate, zip(*blocks, strict=True))
            yield rows, lengths, features, counts

    def document_totals(self) -> Ints:
        """The number of n-grams in each document."""
        totals = np.zeros(len(self.rows), dtype=np.int64)
        for rows, lengths, _, counts in self.pieces(np.arange(len(self.rows))):
            starts = (np.cumsum(lengths) - lengths)[lengths > 0]
            totals[rows[lengths > 0]] = np.add.reduceat(counts, starts, dtype=np.int64)
        return totals

    def counts(self, documents: Ints) -> Floats:
        """Each feature's count in these documents, and last that of the rarer n-grams."""
        totals = np.zeros(len(self) + 1)
        if self._edges[-1] >= COMPILED_ENTRIES:
            from workbench.stats.row_sums import add_rows

            checkpoint()
            held = documents < len(self._lengths)
            add_rows(totals, documents[held], self._edges, self._features, self._counts)
            documents = documents[~held]
        for _, _, features, counts in self.pieces(documents):
            totals += np.bincount(features, counts, len(totals))
        return totals

    @property
    def has_runs(self) -> bool:
        """Whether some "documents" here are runs of a region's attribute, such as one turn."""
        return any(each.corpus.whole is not each.corpus for each in self.alphabets)

    @cached_property
    def _whole_documents(self) -> Ints:
        """A number that the runs of one real document in one part share. It never falls."""
        real = [
            real_documents(each.corpus)[self.rows[self.part == part]]
            for part, each in enumerate(self.alphabets)
        ]
        return np.cumsum(changes(np.concatenate(real)) | changes(self.part))

    def document_count(self, documents: Ints) -> int:
        """The number of real documents that these belong to."""
        return len(distinct(self._whole_documents[documents]))

    def counts_and_range(self, documents: Ints) -> tuple[Ints, Ints]:
        """Each feature's count in these documents, and the number of real ones that have it."""
        totals, found_in, last_seen = np.zeros((3, len(self) + 1), dtype=np.int32)
        for rows, lengths, features, counts in self.pieces(np.sort(documents)):
            features = features.astype(np.intp)
            np.add.at(totals, features, counts.astype(np.int32))
            if self.has_runs:
                owners = np.repeat(self._whole_documents[rows], lengths)
                owners, features = np.divmod(distinct(owners * len(totals) + features), len(totals))
                first_time = owners > last_seen[features]
                np.maximum.at(last_seen, features, owners.astype(np.int32))
                features = features[first_time]
            np.add.at(found_in, features, np.int32(1))
        return totals, found_in

    # Naming features, and finding them again.

    def _spelled(self, pieces: pl.Series, features: Ints | slice, end: str = "") -> pl.Series:
        digits = self.keys.digits(self.numbering.keys[features], self.n)
        columns = pl.DataFrame({str(at): pieces.gather(own) for at, own in enumerate(digits)})
        return columns.select(pl.concat_str(pl.all(), separator=" ") + end).to_series()

    @cached_property
    def names(self) -> pl.Series:
        return self._spelled(self.alphabets[0].values, slice(None)).alias("feature")

    @cached_property
    def queries(self) -> pl.Series:
        """For each feature, the CQL that finds exactly its tokens in the first part's corpus."""
        return self._queries(0, slice(None)).alias("query")

    def _queries(self, part: int, features: Ints | slice) -> pl.Series:
        scope = " within s" if self.n > 1 else ""
        return self._spelled(self.alphabets[part].tokens, features, scope)

    def lines(self, query: str | None, documents: Ints) -> Result:
        """The concordance of the feature with this query, in documents of one part."""
        feature = None if query is None else self.queries.index_of(query)
        if feature is None:
            raise WorkbenchError("This row pools rare n-grams. Lower --min-count to see each.")
        part = self.part[documents[0]]
        corpus = self.alphabets[part].corpus
        everything = np.ones(corpus.documents.height, dtype=np.bool_)
        chosen = ~everything
        chosen[self.rows[documents]] = True
        hits = find(corpus, self._queries(part, np.array([feature]))[0])
        return Selection.of(hits, everything).in_documents(chosen).lines()


def _numbered(blocks: list[Counted], numbering: Numbering) -> list[Counted]:
    """Replace keys by the features' numbers. A document's other keys are pooled into one entry."""

    def number(block: Counted) -> Counted:
        lengths, keys, counts = block
        features = numbering(keys)
        rare = features == len(numbering)
        if not rare.any():
            return Counted(lengths, features, counts)
        document = np.repeat(np.arange(len(lengths)), lengths)
        pooled = np.bincount(document[rare], counts[rare], len(lengths)).astype(np.int32)
        lengths = np.bincount(document[~rare], minlength=len(lengths))
        ends = np.cumsum(lengths)[pooled > 0]
        return Counted(
            lengths + (pooled > 0),
            np.insert(features[~rare], ends, len(numbering)),
            np.insert(counts[~rare], ends, pooled[pooled > 0]),
        )

    return in_parallel(number, blocks)


def _least_count(totals: Ints, features: int, periods: int) -> int:
    """The lowest --min-count that leaves at most `features`, and MAX_ROWS rows in all periods."""
    ordered = np.sort(totals)[::-1]
    rows = np.cumsum(np.minimum(ordered, periods))
    room = min(features, int(np.searchsorted(rows, MAX_ROWS, side="right")))
    return int(ordered[room]) + 1 if room < len(ordered) else 1
