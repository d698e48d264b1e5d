"""Hits as lines of text, rendered a page at a time."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, Mask, region_of, spans
from workbench.core.errors import WorkbenchError
from workbench.core.rows import FrameRows, Rows
from workbench.core.task import checkpoint
from workbench.query.anchors import anchor_column
from workbench.query.hits import Hits
from workbench.store.corpus import StoredCorpus

LINE_COLUMNS = ("hit", "document", "year", "cpos", "cpos_end", "before", "text", "after")
ANCHOR = "anchor"
MAX_CONTEXT = 1_000
_TOKENS_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class Width:
    """The context on each side: a number of tokens, or of sentences including the hit's own."""

    count: int = 10
    sentences: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"(\d{1,4})?\s*(s|sentences?)?", text.strip().lower())
        if not found or not found[0] or int(found[1] or 1) > MAX_CONTEXT:
            raise WorkbenchError(
                f"'{text}' is not a context. Give a number of tokens, such as 10, or of sentences, "
                f"such as 1s. The most is {MAX_CONTEXT:,}."
            )
        return cls(int(found[1] or 1), bool(found[2]))

    def around(self, hits: Hits) -> tuple[Ints, Ints]:
        """Where each line starts and stops. It never leaves its document, nor crosses a gap."""
        corpus = hits.corpus
        if self.sentences:
            edges = corpus.sentence_edges
            first = edges.take(region_of(edges, hits.start) + 1 - self.count, mode="clip")
            stop = edges.take(region_of(edges, hits.end) + self.count, mode="clip")
        else:
            first, stop = hits.start - self.count, hits.end + 1 + self.count
        stretch = region_of(corpus.stretch_edges, hits.start)
        return (
            np.clip(first, corpus.stretch_edges[stretch], hits.start),
            np.clip(
                stop, hits.end + 1, np.maximum(corpus.stretch_edges[stretch + 1], hits.end + 1)
            ),
        )


def shown_words(corpus: StoredCorpus, positions: Ints) -> tuple[pl.Series, Mask]:
    """The tokens as the source writes them, and whether a space follows each.

    A multiword token such as nel = in + il is shown at its first part, and its others are ''.
    """
    codes = corpus.codes.take(positions)
    return corpus.lexicon.shown.texts(codes), corpus.lexicon.space_after.take(codes)


def widened(hits: Hits) -> Hits:
    """The hits as they are shown: with the whole of a word like nel if they have a part of it."""
    lexicon, codes = hits.corpus.lexicon, hits.corpus.codes
    if lexicon.multiwords is None:
        return hits
    parts, first, last = lexicon.multiwords, codes.take(hits.start), codes.take(hits.end)
    earlier = np.where(parts.fused[first], parts.part[first] - 1, 0)
    later = np.where(parts.fused[last], parts.parts[last] - parts.part[last], 0)
    end = np.minimum(hits.end + later, hits.corpus.size - 1)
    return replace(hits, start=hits.start - earlier, end=end)


def running_text(corpus: StoredCorpus, starts: Ints, stops: Ints) -> pl.Series:
    """The text of each span of tokens, with its original spacing."""
    ends = np.cumsum(np.maximum(stops - starts, 0), dtype=np.int64)
    if len(ends) > 1 and ends[-1] > _TOKENS_AT_ONCE:
        halves = (slice(len(ends) // 2), slice(len(ends) // 2, None))
        return pl.concat([running_text(corpus, starts[half], stops[half]) for half in halves])
    checkpoint()
    words, spaced = shown_words(corpus, spans(starts, stops))
    pieces = words + pl.Series(["", " "]).gather(spaced.view(np.uint8))
    return _joined(pieces, ends, "").str.strip_suffix(" ")


def _joined(pieces: pl.Series, ends: Ints, separator: str) -> pl.Series:
    import pyarrow as pa  # late, since a count does not need it

    lists = pa.LargeListArray.from_arrays(np.append(0, ends), pieces.to_arrow())
    return pl.Series(lists).list.join(separator)


def whole_matches(hits: Hits, attribute: str) -> pl.Series:
    """For each hit, the types of all its tokens, with a space between them."""
    ends = np.cumsum(hits.end + 1 - hits.start, dtype=np.int64)
    if len(ends) > 1 and ends[-1] > _TOKENS_AT_ONCE:
        halves = (slice(len(ends) // 2), slice(len(ends) // 2, None))
        return pl.concat([whole_matches(hits.take(half), attribute) for half in halves])
    checkpoint()
    codes = hits.corpus.codes.take(spans(hits.start, hits.end + 1))
    return _joined(hits.corpus.lexicon[attribute].texts(codes), ends, " ").alias("match")


class Concordance(Rows):
    """Columns: LINE_COLUMNS, one for each slot, the hits' own columns, the metadata, and ANCHOR."""

    def __init__(self, hits: Hits, width: Width | None = None, attribute: str = "word") -> None:
        self.hits = hits
        self.width = width or Width()
        self.attribute = attribute
        self.sorted_by = ""  # the sort keys, whose words a terminal shows in colour

    def __len__(self) -> int:
        return len(self.hits)

    def page(self, offset: int, length: int) -> pl.DataFrame:
        hits = self.hits.take(slice(offset, offset + length))
        corpus = hits.corpus
        shown = widened(hits)
        first, stop = self.width.around(shown)
        documents = corpus.documents[hits.documents]
        line = [
            hits.ids(),
            documents["document"],
            documents["year"],
            pl.Series(hits.start, dtype=pl.Int64),
            pl.Series(hits.end, dtype=pl.Int64),
            running_text(corpus, first, shown.start),
            running_text(corpus, shown.start, shown.end + 1),
            running_text(corpus, shown.end + 1, stop),
        ]
        columns = dict(zip(LINE_COLUMNS, line, strict=True))
        more = [
            *(
                ("slot", name, corpus.source_texts(self.attribute, at))
                for name, at in hits.slots.items()
            ),
            *(("code", name, column) for name, column in hits.columns.items()),
            *(("text", name, documents[name]) for name in corpus.fields),
        ]
        for kind, name, column in more:
            while name in columns or name == ANCHOR:
                name = f"{kind}_{name}"
            columns[name] = column
        return pl.DataFrame(columns | {ANCHOR: anchor_column(hits)})

    def trees(self) -> Iterator[str]:
        from workbench.query.trees.brackets import bracketed_hits

        return bracketed_hits(self.hits)

    def digest(self) -> str:
        """A hash of what the lines are made of, since rendering a million takes seconds."""
        hits = self.hits
        made_of = (hits.corpus.fingerprint, self.width, self.attribute, list(hits.slots))
        digest = hashlib.sha256(repr(made_of).encode())
        nodes = [] if hits.nodes is None else [hits.nodes]
        for positions in (hits.start, hits.end, *hits.slots.values(), *nodes):
            digest.update(np.ascontiguousarray(positions, dtype="<i4").data)
        if hits.columns:
            digest.update(FrameRows(pl.DataFrame(hits.columns)).digest().encode())
        return digest.hexdigest()[:16]
