"""Counting the tokens of a corpus: in all, and in each document."""

from itertools import pairwise

import numpy as np

from workbench.core.arrays import Ints, Mask, changes, spans
from workbench.core.task import in_parallel
from workbench.stats.inference.counts import Counts
from workbench.store.corpus import BLOCK_TOKENS, StoredCorpus

_LONG_SPAN = 200  # from here on, copying a slice beats looking up each position


def runs(rows: Ints, sizes: Ints, tokens: int) -> list[Ints]:
    """Cut a list of documents into parts of about that many tokens. `sizes` is by document."""
    ends = sizes.take(rows).cumsum()
    if not len(rows) or ends[-1] < tokens:
        return [rows] if len(rows) else []
    return np.split(rows, np.flatnonzero(changes(ends // tokens))[1:])


def token_blocks(corpus: StoredCorpus, documents: Mask) -> list[Ints]:
    """The rows of the chosen documents, in runs of about BLOCK_TOKENS tokens."""
    return runs(np.flatnonzero(documents), corpus.document_sizes, BLOCK_TOKENS)


def spans_of(values: Ints, starts: Ints, stops: Ints) -> Ints:
    """`values[start:stop]` for at least one span, one after another."""
    if (starts[1:] == stops[:-1]).all():
        return values[starts[0] : stops[-1]]
    if len(starts) * _LONG_SPAN > (stops - starts).sum():
        return values.take(spans(starts, stops))
    return np.concatenate(
        [values[a:b] for a, b in zip(starts.tolist(), stops.tolist(), strict=True)]
    )


def codes_in(corpus: StoredCorpus, rows: Ints) -> Ints:
    """The codes of these documents' tokens, one document after another."""
    return spans_of(corpus.codes, corpus.document_edges[rows], corpus.document_edges[rows + 1])


def stable_order(values: Ints) -> Ints:
    """A stable argsort of values that fit 32 bits. One plain sort is several times faster."""
    packed = (values.astype(np.int64) << 32) + np.arange(len(values))
    packed.sort()
    return packed & 0xFFFFFFFF


def members(group: Ints, groups: int) -> list[Ints]:
    """For each group, the places that hold its number, in order."""
    order = stable_order(group)
    edges = np.searchsorted(group.take(order), np.arange(groups + 1))
    return [order[start:stop] for start, stop in pairwise(edges.tolist())]


def code_counts(corpus: StoredCorpus, documents: Mask) -> Ints:
    """How often each code of the lexicon occurs in the chosen documents."""
    if 2 * corpus.document_sizes[documents].sum() > corpus.size:
        return corpus.lexicon.counts - code_counts(corpus, ~documents)
    blocks = token_blocks(corpus, documents)

    def count(own: list[Ints]) -> Ints:
        counts = np.zeros(len(corpus.lexicon), dtype=np.int64)
        for rows in own:
            np.add.at(counts, codes_in(corpus, rows), 1)
        return counts

    first, second = in_parallel(count, [blocks[::2], blocks[1::2]])
    return first + second


def document_counts(corpus: StoredCorpus, of_code: Ints, size: int, documents: Mask) -> Counts:
    """Count features in each chosen document. `of_code` gives each code's, below `size`, or -1."""
    shifted = (of_code + 1).astype(np.uint32)
    at_once = 2**32 // (size + 1)  # documents whose (document, feature) keys fit 32 bits

    def count(rows: Ints) -> Ints:
        keys = shifted.take(codes_in(corpus, rows))
        lengths = corpus.document_edges[rows + 1] - corpus.document_edges[rows]
        keys += np.repeat(np.arange(len(rows), dtype=np.uint32) * np.uint32(size + 1), lengths)
        keys.sort()
        first = np.flatnonzero(changes(keys))
        local, features = np.divmod(keys[first], np.uint32(size + 1))
        table = np.array([rows[local], features, np.diff(first, append=len(keys))], dtype=np.int32)
        table[1] -= 1
        return table.compress(features > 0, axis=1)

    blocks = [
        rows[at : at + at_once]
        for rows in token_blocks(corpus, documents)
        for at in range(0, len(rows), at_once)
    ]
    table = np.concatenate([np.zeros((3, 0), np.int32), *in_parallel(count, blocks)], axis=1)
    corpus.cache.release_pages()  # work on the table needs the memory, and not the codes
    return Counts.of_entries(table[0], table[1], table[2], (len(documents), size))
