"""The columns `hit` and `anchor` of an exported concordance, by which its lines are found again."""

import re

import numpy as np
import polars as pl

from workbench.core.arrays import Ints
from workbench.query.hits import Hits
from workbench.query.samples import LABEL, sample_of
from workbench.query.tree import MATCH
from workbench.store.code_places.checks import checks_at, document_rows, positions_at
from workbench.store.corpus import StoredCorpus

_HIT_ID = r"(?s)^(.*):([0-9]{1,12})(?:/([^\s:/]+))?$"
ANCHOR_PATTERN = rf"^(?:\w+\((?:[-+]\d{{1,9}})?\) )+#\d{{1,10}}(?: sample:{LABEL})?$"


def anchor_positions(hits: Hits, slot: str | None = None) -> Ints:
    """The token in a slot (by default the default slot), or the hit's first if it is empty."""
    positions = hits.slot(slot)
    return np.where(positions < 0, hits.start, positions)


def split_hit_ids(ids: pl.Series) -> tuple[pl.Series, Ints]:
    """The document and the offset of each `document:offset`; null and -1 for any other text."""
    parts = ids.cast(pl.String).str.extract_groups(_HIT_ID).struct.unnest()
    return parts[:, 0], parts[:, 1].cast(pl.Int64).fill_null(-1).to_numpy()


def node_names_in(ids: pl.Series) -> pl.Series:
    """The node of each `document:offset/node`, which is the id of a tree query's hit; else null."""
    return ids.cast(pl.String).str.extract(_HIT_ID, 3)


def hit_starts(corpus: StoredCorpus, ids: pl.Series) -> Ints:
    """The cpos of each `document:offset`, or -1."""
    documents, offsets = split_hit_ids(ids)
    return positions_at(corpus.whole, document_rows(corpus.whole, documents), offsets)


def anchor_column(hits: Hits) -> pl.Series:
    """What `code import` needs to know of an exported line, such as `verb(+2) theme(+5) #123`.

    That is each slot's distance from the first token (nothing if the slot is empty), the check of
    the first slot named, and, for a hit of a random sample, `sample:` and its label.
    """
    column = pl.Series([""] * len(hits), dtype=pl.String)
    checked = (hits.target or MATCH) if hits.nodes is None else MATCH  # a node's codes are there
    for name in dict.fromkeys([checked, *hits.slots]):
        shifts = (
            pl.Series(hits.slot(name) - hits.start).cast(pl.String).str.replace(r"^(\d)", "+${1}")
        )
        column += f"{name}(" + shifts.set(pl.Series(hits.slot(name) < 0), "") + ") "
    column += "#" + pl.Series(checks_at(hits.corpus, anchor_positions(hits, checked))).cast(
        pl.String
    )
    if sample := sample_of(hits):
        column += (" sample:" + sample.labels_of(hits)).fill_null("")
    return column


def slot_names(anchor: object) -> list[str]:
    """The slots in one cell of that column. The first is the default slot."""
    return re.findall(r"(\w+)\(", str(anchor or ""))


def slot_shifts(column: pl.Series, slot: str) -> pl.Series:
    """A slot's distance from each hit's first token; null where the slot is empty."""
    return column.cast(pl.String).str.extract(rf"\b{slot}\(([-+]\d{{1,9}})\)").cast(pl.Int64)


def slots_of(column: pl.Series, start: Ints) -> tuple[dict[str, Ints], str | None]:
    """The slots' positions and the default slot, from that column and the hits' first tokens."""
    names = slot_names(column.first())
    slots = {
        name: (slot_shifts(column, name) + pl.Series(start)).fill_null(-1).to_numpy()
        for name in names
        if name != MATCH
    }
    return slots, names[0] if names and names[0] in slots else None


def anchor_checks(column: pl.Series) -> Ints:
    return column.str.extract(r"#(\d{1,10})").cast(pl.Int64).fill_null(-1).to_numpy()


def sample_labels(column: pl.Series) -> pl.Series:
    """Null for a hit that is not from a sample."""
    return column.cast(pl.String).str.extract(f" sample:({LABEL})$")


def read_anchor(text: str) -> tuple[dict[str, int], int] | None:
    """The slots' distances and the check, from one cell of that column."""
    found = re.match(r"((?:\w+\((?:[-+]\d{1,9})?\) )+)#(\d{1,10})\b", text)
    if not found:
        return None
    shifts = {name: int(shift or 0) for name, shift in re.findall(r"(\w+)\((.*?)\)", found[1])}
    return shifts, int(found[2])
