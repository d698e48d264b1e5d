"""Tying a code to a token: its document's name, its offset there, and a check of the words."""

import re
import zlib

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, distinct
from workbench.query.hits import Hits
from workbench.query.tree import MATCH
from workbench.store.corpus import StoredCorpus

# With the word alone, text that has shifted could put a code on another "the" unnoticed.
# Stored codes hold these checks, so neither this number nor the formula may change.
_NEIGHBOURS = 2


def checks_at(corpus: StoredCorpus, positions: Ints) -> Ints:
    """A 32-bit hash of each token's word and its neighbours', from which no text can be read."""
    words, edges = corpus.lexicon["word"], corpus.document_edges
    documents = corpus.document_of(positions)
    window = positions[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)
    inside = (window >= edges[documents, None]) & (window < edges[documents + 1, None])
    ids = words.ids.take(corpus.codes.take(window, mode="clip"))
    seen = distinct(ids.ravel())
    hashes = np.zeros(len(words.values), dtype=np.int64)
    hashes[seen] = [zlib.crc32(word.encode()) for word in words.values.gather(seen)]
    checks: Ints = (hashes.take(ids) * inside) @ (31 ** np.arange(window.shape[1])) % 2**32
    return checks


def anchor_positions(hits: Hits, slot: str | None = None) -> Ints:
    """A slot's token (by default the default slot's), or the first where that is empty."""
    positions = hits.slot(slot)
    return np.where(positions < 0, hits.start, positions)


def anchors(corpus: StoredCorpus, positions: Ints) -> pl.DataFrame:
    """document, offset, check and word of each position."""
    documents = corpus.document_of(positions)
    return pl.DataFrame(
        {
            "document": corpus.documents["document"].gather(documents),
            "offset": pl.Series(positions - corpus.document_edges[documents], dtype=pl.Int64),
            "check": checks_at(corpus, positions),
            "word": corpus.texts("word", positions),
        }
    )


def located(corpus: StoredCorpus, documents: pl.Series, offsets: pl.Series) -> Ints:
    """The cpos of each (document, offset), or -1 if the corpus has no such token."""
    rows = documents.cast(pl.Enum(corpus.documents["document"]), strict=False).to_physical()
    row, offset = (s.cast(pl.Int64).fill_null(-1).to_numpy() for s in (rows, offsets))
    positions = corpus.document_edges[row] + offset
    return np.where(
        (row >= 0) & (offset >= 0) & (positions < corpus.document_edges[row + 1]), positions, -1
    )


def hit_starts(corpus: StoredCorpus, ids: pl.Series) -> Ints:
    """The cpos of each `document:offset`, or -1."""
    parts = ids.cast(pl.String).str.extract_groups(r"(?s)^(.*):([0-9]{1,12})$").struct.unnest()
    return located(corpus, parts[:, 0], parts[:, 1])


def verified(corpus: StoredCorpus, positions: Ints, checks: Ints) -> Ints:
    """The positions, with -1 where the text is no longer what was coded."""
    return np.where(checks_at(corpus, np.maximum(positions, 0)) == checks, positions, -1)


def anchor_column(hits: Hits) -> pl.Series:
    """`verb(+2) theme(+5) #123`: all that `code import` needs to know of an exported line.

    That is each slot's distance from the first token (none if it is empty), and the check at the
    first slot named.
    """
    column = pl.Series([""] * len(hits), dtype=pl.String)
    for name in dict.fromkeys([hits.target or MATCH, *hits.slots]):
        shifts = (
            pl.Series(hits.slot(name) - hits.start).cast(pl.String).str.replace(r"^(\d)", "+${1}")
        )
        column += f"{name}(" + shifts.set(pl.Series(hits.slot(name) < 0), "") + ") "
    return column + "#" + pl.Series(checks_at(hits.corpus, anchor_positions(hits))).cast(pl.String)


def slots_of(column: pl.Series, start: Ints) -> tuple[dict[str, Ints], str | None]:
    """The slots' positions and the default slot, from that column and the hits' first tokens."""
    texts = column.cast(pl.String)
    names = re.findall(r"(\w+)\(", str(texts.first() or ""))
    slots = {}
    for name in names:
        shifts = texts.str.extract(rf"\b{name}\(([-+]\d{{1,9}})\)").cast(pl.Int64)
        slots[name] = (shifts + pl.Series(start)).fill_null(-1).to_numpy()
    slots.pop(MATCH, None)
    return slots, names[0] if names and names[0] in slots else None


def read_anchor(text: str) -> tuple[dict[str, int], int] | None:
    """The slots' distances and the check, from a cell of that column."""
    found = re.fullmatch(r"((?:\w+\((?:[-+]\d{1,9})?\) )+)#(\d{1,10})", text)
    if not found:
        return None
    return {name: int(shift or 0) for name, shift in re.findall(r"(\w+)\((.*?)\)", found[1])}, int(
        found[2]
    )
