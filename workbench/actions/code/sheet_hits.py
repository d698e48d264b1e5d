"""Finding the lines of an exported concordance in the corpus, which may have changed since."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, Mask
from workbench.core.errors import FileError
from workbench.formats.names import plain_name
from workbench.query.anchors import (
    anchor_checks,
    node_names_in,
    slot_names,
    slot_shifts,
    split_hit_ids,
)
from workbench.query.carriers import node_slots, nodes_named
from workbench.query.concordance import ANCHOR, running_text
from workbench.query.hits import Hits
from workbench.query.tree import MATCH
from workbench.store.code_places.checks import (
    document_rows,
    follow_checks,
    positions_at,
    unmoved,
    verified,
)
from workbench.store.code_places.following import follow
from workbench.store.code_places.passages import folded
from workbench.store.code_places.places import context_not_in
from workbench.store.code_places.surroundings import FAR, describe_lines
from workbench.store.corpus import StoredCorpus

LINE = "_line"  # the column with each row's line in the file
# What a spreadsheet makes of an id such as 1:14: a time, a duration, a date or a fraction of a day.
_CONVERTED = re.compile(r"(?i)[\d:.,/ T-]+([AP]\.?M\.?)?")
_TIME = re.compile(r"(?i)(\d+):(\d\d)(?::00)?(?: ?AM)?")


@dataclass(frozen=True)
class SheetHits:
    hits: Hits  # of the rows that were found
    found: Mask
    lost: pl.DataFrame  # for the other rows: the places, as they were exported


def find_hits(file: str, frame: pl.DataFrame, corpus: StoredCorpus, slot: str | None) -> SheetHits:
    """`slot` is the one that carries the codes, if the sheet has it."""
    if ANCHOR not in frame:
        return _unchecked_hits(file, frame, corpus)
    names = slot_names(frame[ANCHOR][0])
    shifts = {name: slot_shifts(frame[ANCHOR], name).fill_null(0).to_numpy() for name in names}
    checked, checks = names[0], anchor_checks(frame[ANCHOR])
    documents, offsets = _ids(file, frame, corpus, shifts[checked], checks)
    rows, lengths = document_rows(corpus, documents), _lengths(frame)
    at_checked = unmoved(corpus, rows, offsets + shifts[checked], checks)
    moved = at_checked < 0
    start = end = np.full(frame.height, -1)
    if moved.any():
        start, end = _spans_by_text(frame, corpus, rows, offsets, moved)
        at_checked[moved] = _slot_in_spans(frame, corpus, checked, start, end)[moved]
        at_checked = follow_checks(corpus, rows, offsets + shifts[checked], checks, at_checked)
    by_text = start >= 0
    slots = {}
    for name in names:
        slots[name] = at_checked + shifts[name] - shifts[checked]
        if name != checked and by_text.any():
            slots[name][by_text] = _slot_in_spans(frame, corpus, name, start, end)[by_text]
    start = np.where(by_text, start, at_checked - shifts[checked])
    end = np.where(by_text, end, start + lengths)
    found = (at_checked >= 0) & (slots[slot if slot in slots else checked] >= 0)
    nodes, has_node = _nodes(frame, corpus, start)
    found &= has_node
    if not found.any():
        raise _no_such_hit(file, frame, corpus, 0)
    last = corpus.size - 1
    named = {name: at.clip(-1, last) for name, at in slots.items() if name != MATCH}
    target = None if checked == MATCH else checked
    hits = Hits(corpus, start.clip(0, last), end.clip(0, last), named, target, nodes=nodes)
    places = pl.DataFrame(
        {"document": documents, "offset": offsets + shifts[checked], "check": checks}
    ).with_columns(
        context=pl.lit(context_not_in(corpus)),
        word=pl.lit(_slot_words(frame, checked)),
        slot=node_slots(node_names_in(frame["hit"])).fill_null(checked),
    )
    return SheetHits(hits.take(found), found, places.filter(pl.Series(~found)))


def _nodes(frame: pl.DataFrame, corpus: StoredCorpus, start: Ints) -> tuple[Ints | None, Mask]:
    """The nodes that the ids of a tree query's hits name, and which rows do not lack theirs."""
    names = node_names_in(frame["hit"])
    nodes = nodes_named(corpus, start, names)
    return nodes if names.count() else None, names.is_null().to_numpy() | (nodes >= 0)


def _no_such_hit(file: str, frame: pl.DataFrame, corpus: StoredCorpus, row: int) -> FileError:
    reason = f"the corpus '{corpus.name}' has no such hit as {frame['hit'][row]}."
    return FileError(file, frame[LINE][row], reason)


def _numbers(frame: pl.DataFrame, column: str) -> Ints:
    if column not in frame:
        return np.full(frame.height, -1)
    return whole_numbers(frame[column]).fill_null(-1).to_numpy()


def whole_numbers(cells: pl.Series) -> pl.Series:
    """Null where a cell holds none. A spreadsheet may have added `.0`, or separated thousands."""
    digits = cells.str.replace(r"[.,]0$", "").str.replace_all(r"[.,'\s]", "")
    return digits.cast(pl.Int64, strict=False)


def _lengths(frame: pl.DataFrame) -> Ints:
    """The distance from each hit's first token to its last."""
    first, last = _numbers(frame, "cpos"), _numbers(frame, "cpos_end")
    return np.where(first >= 0, (last - first).clip(0), 0)


def _unchecked_hits(file: str, frame: pl.DataFrame, corpus: StoredCorpus) -> SheetHits:
    """Without the column `anchor` we cannot follow a hit, so each must be where it was."""
    documents, offsets = split_hit_ids(frame["hit"])
    start = positions_at(corpus, document_rows(corpus, documents), offsets)
    nodes, has_node = _nodes(frame, corpus, start)
    found = (start >= 0) & has_node
    if "text" in frame:
        words = pl.lit(corpus.source_texts("word", start))
        agrees = frame.select(pl.col("text").str.starts_with(words).fill_null(True))
        found &= agrees.to_series().to_numpy()
    if not found.all():
        raise _no_such_hit(file, frame, corpus, int(found.argmin()))
    end = (start + _lengths(frame)).clip(max=corpus.size - 1)
    return SheetHits(Hits(corpus, start, end, nodes=nodes), found, pl.DataFrame())


def _ids(
    file: str, frame: pl.DataFrame, corpus: StoredCorpus, shifts: Ints, checks: Ints
) -> tuple[pl.Series, Ints]:
    """The document and the offset in each `hit`, also if a spreadsheet took it for a time."""
    documents, offsets = split_hit_ids(frame["hit"])
    rows = document_rows(corpus, documents)
    doubtful = verified(corpus, positions_at(corpus, rows, offsets + shifts), checks) < 0
    if not doubtful.any():
        return documents, offsets
    cpos = _numbers(frame, "cpos")
    checked = np.where((cpos >= 0) & (cpos + shifts < corpus.size), cpos + shifts, -1)
    cpos_holds = verified(corpus, checked, checks) >= 0
    known = corpus.documents["document"]
    names, offsets = documents.to_list(), offsets.copy()
    for row in np.flatnonzero(doubtful).tolist():
        cell = frame["hit"][row]
        beside = frame["document"][row] if "document" in frame else None
        is_intact = names[row] is not None and not _CONVERTED.fullmatch(cell)
        if is_intact or (beside is not None and names[row] == beside):
            continue
        time = _TIME.fullmatch(cell)
        if cpos_holds[row]:
            document = int(corpus.document_of(cpos[row : row + 1])[0])
            names[row], offsets[row] = known[document], cpos[row] - corpus.document_edges[document]
        elif rows[row] >= 0:
            continue
        elif time and str(int(time[1])) in known:
            names[row], offsets[row] = str(int(time[1])), int(time[2])
        else:
            raise FileError(
                file,
                frame[LINE][row],
                f"'{cell}' is not a hit of '{corpus.name}'. A spreadsheet may have turned it into "
                "a time or a number. Copy the column `hit` from a new export, as text.",
            )
    return pl.Series(names, dtype=pl.String), offsets


def _spans_by_text(
    frame: pl.DataFrame, corpus: StoredCorpus, rows: Ints, offsets: Ints, wanted: Mask
) -> tuple[Ints, Ints]:
    """The first and last token of each wanted hit, found by the text of its line; else -1."""
    start, end = np.full(frame.height, -1), np.full(frame.height, -1)
    if {"before", "text", "after"} <= set(frame.columns):
        lines = frame.filter(pl.Series(wanted))
        descriptions = describe_lines(lines["before"], lines["text"], lines["after"])
        descriptions["start"] = offsets[wanted]  # only to tell two hits apart
        # A line may not have been unique, so we look elsewhere only if its document is gone.
        descriptions["passages"]["length"][rows[wanted] >= 0, FAR[0] :] = 0
        followed = follow(corpus, descriptions, rows[wanted])
        start[wanted], end[wanted] = followed.without_disputes(descriptions).clip(-1), followed.last
    return start, end


def _slot_words(frame: pl.DataFrame, slot: str) -> pl.Series:
    for name in (f"slot_{plain_name(slot)}", plain_name(slot)):
        if slot != MATCH and name in frame:
            return frame[name]
    return pl.repeat(None, frame.height, dtype=pl.String, eager=True)


def _slot_in_spans(
    frame: pl.DataFrame, corpus: StoredCorpus, slot: str, start: Ints, end: Ints
) -> Ints:
    """The token in a slot of each hit that was found by its text; else -1."""
    positions = np.full(frame.height, -1)
    rows = np.flatnonzero(start >= 0)
    if not len(rows):
        return positions
    frame, start, end = frame[rows], start[rows], end[rows]
    shifts = slot_shifts(frame[ANCHOR], slot).fill_null(0).to_numpy()
    guesses = (start + shifts).clip(0, corpus.size - 1)
    same_text = folded(running_text(corpus, start, end + 1)) == folded(frame["text"])
    same_tokens = same_text.to_numpy() & (end - start == _lengths(frame))
    right = (shifts == 0) | (same_tokens & (start <= guesses) & (guesses <= end))
    found = np.where(right, guesses, -1)
    words = folded(_slot_words(frame, slot))
    for row in np.flatnonzero(~right).tolist():  # the hit was tokenized in another way
        span = np.arange(start[row], end[row] + 1)
        alike = span[(folded(corpus.source_texts("word", span)) == words[row]).to_numpy()]
        if len(alike) == 1 and 0 <= shifts[row] <= _lengths(frame[row])[0]:
            found[row] = alike[0]
    positions[rows] = found
    return positions
