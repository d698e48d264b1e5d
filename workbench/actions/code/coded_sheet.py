"""From a spreadsheet that someone has coded to the codes in it."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from workbench.actions.code.sheet_hits import LINE, find_hits, whole_numbers
from workbench.actions.code.stored_tables import (
    with_stored_filler_codes,
    with_stored_unmatched_codes,
)
from workbench.core.errors import FileError
from workbench.core.wording import counted, some_of
from workbench.engine.fillers import default_attribute
from workbench.formats.names import plain_name
from workbench.query.anchors import ANCHOR_PATTERN, node_names_in, sample_labels, slot_names
from workbench.query.coding import FILLER, VARIANT, Coding
from workbench.query.concordance import ANCHOR, LINE_COLUMNS
from workbench.query.samples import Sample
from workbench.query.tree import MATCH
from workbench.store.lexicon import plain_apostrophes

KEYS = ("hit", FILLER, "word", "lemma")  # the columns that can say what a row is about
_CORRECTIONS = ("corrected", "corrected_filler", "correction")
_SCORES = ("similarity", "rank", "period")  # the columns that `similar` adds to its lines
_SPLITS = ("period", "group", VARIANT)  # what the table `fillers` may be counted by


class CodedSheet:
    """A sheet with a row for each hit (column `hit`), or for each filler (column `filler`)."""

    def __init__(
        self, file: str, frame: pl.DataFrame, coding: Coding, note: Callable[[str], None]
    ) -> None:
        """`frame` has plain column names, and the column LINE. `file` is for messages."""
        self._file, self._frame, self._coding, self._note = file, frame, coding, note
        self.key = next(name for name in KEYS if name in frame)
        self.anchor: str | None = None

    def added_columns(self) -> list[str]:
        """The columns with values that the export did not have."""
        frame = self._frame
        if self.key == "hit":
            ours, doubtful = self._concordance_columns()
        else:
            ours, doubtful = {self.key, "hits"}, set(_SPLITS)
        filled = [
            name for name in frame.columns if name not in (*ours, LINE) and frame[name].count()
        ]
        # The export leaves no cell of `variant` empty, and it writes no column after `anchor`.
        if VARIANT in filled and (frame[VARIANT].null_count() or self._follows_anchor(VARIANT)):
            doubtful.discard(VARIANT)
        added = [name for name in filled if name not in doubtful]
        if passed_over := [name for name in filled if name in doubtful]:
            reason = (
                f"Not stored, because the export itself may have written them: the columns "
                f"{', '.join(passed_over)}. If one of them is yours, give it another name."
            )
            if not added:
                raise FileError(self._file, None, f"it has no codes. {reason}")
            self._note(reason)
        return added

    def _follows_anchor(self, name: str) -> bool:
        names = self._frame.columns
        return ANCHOR not in names or names.index(name) > names.index(ANCHOR)

    def _concordance_columns(self) -> tuple[set[str], set[str]]:
        """Those that are surely the export's, and those that may be."""
        frame, corpus = self._frame, self._coding.corpus
        slots = [plain_name(slot) for slot in slot_names(self._first_anchor()) if slot != MATCH]
        ours = {*LINE_COLUMNS, ANCHOR, *slots, *corpus.fields}
        ours |= {f"slot_{slot}" for slot in slots}
        ours |= {
            f"text_{name}" for name in corpus.fields if name in (*LINE_COLUMNS, ANCHOR, *slots)
        }
        if "similarity" in frame:
            ours |= {n for n in frame.columns if n in _SCORES or n.startswith("matches_")}
        doubtful = {VARIANT}
        doubtful |= {f"{slot}_{name}" for slot in slots for name in corpus.attributes}  # --group
        if node_names_in(frame["hit"]).count():  # the columns of a coding query
            doubtful |= {name for name in frame.columns if re.fullmatch(r"column_\d+", name)}
        if ANCHOR not in frame and "text" in frame:  # a slot's words are all in their hits
            for name in set(frame.columns) - {LINE}:
                in_hit = frame["text"].str.contains(pl.lit(frame[name]), literal=True)
                if in_hit.fill_null(False).all():
                    doubtful.add(name)
        return ours, doubtful

    def _first_anchor(self) -> object:
        return self._frame[ANCHOR].drop_nulls().first() if ANCHOR in self._frame else None

    def codes(self, columns: list[str], attribute: str | None) -> pl.DataFrame:
        """The codes in these columns, as CodedFile gives them."""
        is_coded = pl.any_horizontal(pl.col(columns).is_not_null())
        nameless = self._frame.filter(is_coded, pl.col(self.key).is_null())
        if nameless.height:
            reason = f"this row is coded, but its `{self.key}` is empty."
            raise FileError(self._file, nameless[LINE][0], reason)
        frame = self._frame.drop_nulls(self.key)
        if self.key == "hit":
            parts = self._on_hits(self._with_valid_anchors(frame, is_coded), columns)
        else:
            parts = self._on_fillers(frame, columns, attribute)
        return pl.concat(parts, how="diagonal_relaxed").drop_nulls("value")

    def _attribute_of(self, frame: pl.DataFrame) -> str:
        """What a sheet of fillers lists: the attribute that can account for most of its rows."""
        corpus = self._coding.corpus
        default = default_attribute(corpus, None)
        if self.key == default == "lemma":
            return default
        hits = whole_numbers(frame["hits"]).fill_null(1) if "hits" in frame else 1

        def possible_rows(name: str) -> int:
            """The fillers that have at least as many tokens in the corpus as they have hits."""
            attribute = corpus.lexicon[name]
            tokens = np.bincount(attribute.ids, corpus.lexicon.counts, len(attribute.values))
            own = frame[self.key].replace_strict(attribute.values, pl.Series(tokens), default=0)
            return int((own >= hits).sum())

        if possible_rows(default) == frame.height:
            return default
        return max([default, *corpus.lexicon.countable], key=possible_rows)

    def _on_fillers(
        self, frame: pl.DataFrame, columns: list[str], attribute: str | None
    ) -> list[pl.DataFrame]:
        frame = frame.with_columns(plain_apostrophes(frame[self.key]))
        if attribute is None:
            attribute = self._attribute_of(frame)
            self._note(f"The fillers are values of `{attribute}`. If not, give --attribute.")
        values = self._coding.corpus.lexicon[attribute].values
        coded = frame.filter(pl.any_horizontal(pl.col(columns).is_not_null()))[self.key]
        absent = coded.filter(~coded.is_in(values.implode())).unique(maintain_order=True)
        if len(absent):
            self._note(
                f"No token has the {attribute} of {counted(len(absent), 'coded filler')}: "
                f"{some_of(absent)}. Their codes are stored, but no hit has them."
            )
        rows = frame.select(LINE, name=self.key, attribute=pl.lit(attribute), filler=self.key)
        return [
            with_stored_filler_codes(
                rows.with_columns(column=pl.lit(_stored_name(column)), value=frame[column]),
                self._coding,
            )
            for column in columns
        ]

    def _with_valid_anchors(self, frame: pl.DataFrame, is_coded: pl.Expr) -> pl.DataFrame:
        if ANCHOR not in frame:
            return frame
        slots = pl.col(ANCHOR).str.extract_all(r"\w+\(")
        same_slots = slots == slots.filter(is_coded).first()
        valid = (pl.col(ANCHOR).str.contains(ANCHOR_PATTERN) & same_slots).fill_null(False)
        faulty = frame.filter(is_coded & ~valid)
        if faulty.height:
            reason = "its `anchor` was edited, or comes from the export of another query."
            raise FileError(self._file, faulty[LINE][0], reason)
        # Uncoded lines are kept: they may be part of a sample, and help to place the others.
        return frame.filter(valid)

    def _on_hits(self, frame: pl.DataFrame, columns: list[str]) -> list[pl.DataFrame]:
        coding = self._coding
        if ANCHOR not in frame:
            frame = frame.filter(pl.any_horizontal(pl.col(columns).is_not_null()))
        located = find_hits(self._file, frame, coding.corpus, coding.anchor)
        hits, self.anchor = located.hits, located.hits.target
        matched, lost = (
            frame.filter(pl.Series(located.found)),
            frame.filter(pl.Series(~located.found)),
        )
        carriers = coding.carriers(hits)
        labels = (
            sample_labels(matched[ANCHOR]) if ANCHOR in frame else pl.Series([], dtype=pl.String)
        )
        parts = []
        for column in columns:
            name, values = _stored_name(column), matched[column]
            stored = coding.given(carriers, name)
            # A value that a hit only inherits from its filler came with the export. It is not new.
            values = values.set(
                stored.is_null() & values.eq_missing(coding.inherited(hits, name)), None
            )
            changes = coding.changes(hits, carriers, name, values)
            parts.append(changes.with_columns(matched[LINE], name=matched["hit"], stored=stored))
            if labels.count() and (values.is_not_null() & stored.is_null()).any():
                drawn = np.flatnonzero(labels.is_not_null().to_numpy())
                parts.append(coding.sample_changes(Sample(hits.take(drawn), labels[drawn]), name))
            if lost.height:  # kept as they were exported, to match again if the text comes back
                rows = located.lost.with_columns(
                    lost[LINE], name=lost["hit"], column=pl.lit(name), value=lost[column]
                )
                parts.append(with_stored_unmatched_codes(rows, coding))
        return parts


def _stored_name(column: str) -> str:
    return FILLER if column in _CORRECTIONS else column
