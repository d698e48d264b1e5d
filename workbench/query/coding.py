"""A coding: the user's own columns on hits, found again in the corpus as it is today."""

import re
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import polars as pl

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError
from workbench.core.rows import FrameRows
from workbench.query.anchors import anchor_positions, anchors, located, verified
from workbench.query.concordance import ANCHOR, LINE_COLUMNS
from workbench.query.hits import Hits
from workbench.query.tree import MATCH, MATCH_END
from workbench.store.corpus import StoredCorpus
from workbench.store.folder import check_name
from workbench.store.notes import Notes

PLACE = ["document", "offset", "check", "attribute", "filler"]
FILLER = "filler"  # the column of a corrected filler
VARIANT = "variant"


def check_column(corpus: StoredCorpus, name: str) -> str:
    if not re.fullmatch(r"[^\W_]\w{0,63}", name) or name != name.lower():
        raise WorkbenchError(f"'{name}' cannot name a column. Use small letters, digits and _.")
    if name in (*LINE_COLUMNS, ANCHOR, VARIANT, "corpus", "word", *corpus.documents.columns):
        raise WorkbenchError(f"Hits have a column '{name}' already. Choose another name.")
    return name


class Coding:
    """The codes as they stood when this object was made. It may be empty, if it is new."""

    def __init__(self, notes: Notes, corpus: StoredCorpus, name: str) -> None:
        contents = notes.contents()
        self._notes, self.corpus, self.name = notes, corpus, check_name("coding", name)
        self.anchor: str | None = contents.anchors.get((corpus.name, name))
        self._history = contents.codes

    @cached_property
    def codes(self) -> pl.DataFrame:
        """The codes in force: PLACE, word, column and value."""
        own = self._history.filter(corpus=self.corpus.name, coding=self.name)
        latest = own.unique([*PLACE, "column"], keep="last", maintain_order=True)
        return latest.drop_nulls("value").drop("corpus", "coding")

    @cached_property
    def columns(self) -> list[str]:
        return sorted(self.codes["column"].unique())

    @cached_property
    def fingerprint(self) -> str:
        codes = self.codes.drop("word").sort(*PLACE, "column")
        return FrameRows(codes.with_columns(anchor=pl.lit(self.anchor))).digest()

    @cached_property
    def on_tokens(self) -> pl.DataFrame:
        """The codes on hits, with `cpos`: -1 where the text under the code has changed."""
        codes = self.codes.drop_nulls("document")
        positions = located(self.corpus, codes["document"], codes["offset"])
        positions = verified(self.corpus, positions, codes["check"].to_numpy())
        words = codes["word"].fill_null(self.corpus.texts("word", positions))  # shared without them
        return codes.with_columns(cpos=pl.Series(positions, dtype=pl.Int64), word=words)

    @property
    def unmatched(self) -> pl.DataFrame:
        return self.on_tokens.filter(cpos=-1).select(
            "document", "offset", "word", "column", "value"
        )

    @cached_property
    def on_fillers(self) -> pl.DataFrame:
        return self.codes.drop_nulls("filler").select("attribute", "filler", "column", "value")

    def slot_in(self, hits: Hits) -> str:
        """The slot that new codes go on: the coding's anchor, if these hits have it."""
        return str(self.anchor) if self.anchor in hits.slots else hits.target or MATCH

    def own_anchors(self, hits: Hits) -> Ints:
        return anchor_positions(hits, self.slot_in(hits))

    def carriers(self, hits: Hits) -> Ints:
        """The token that carries each hit's codes.

        It is the anchor slot's. A code that was given under a slot which these hits do not name
        belongs to the hit that holds its token, provided that there is just one of each.
        """
        own, tokens = self.own_anchors(hits), self.on_tokens.filter(pl.col("cpos") >= 0)
        loose = (
            tokens.filter(pl.col("slot") != self.anchor) if self.anchor in hits.slots else tokens
        )
        free = np.unique(loose["cpos"].to_numpy())
        free = np.append(free[~np.isin(free, own)], self.corpus.size)
        if len(free) == 1:
            return own
        held = np.searchsorted(free, hits.start)
        count = np.searchsorted(free, hits.end, side="right") - held
        for at in hits.slots.values():  # heads and children may lie outside the span
            nearest = np.searchsorted(free, at)
            outside = (free[nearest] == at) & ((at < hits.start) | (at > hits.end))
            held, count = np.where(outside, nearest, held), count + outside
        rows = np.flatnonzero((count == 1) & ~np.isin(own, tokens["cpos"].to_numpy()))
        rows = rows[np.bincount(held[rows], minlength=1)[held[rows]] == 1]
        own[rows] = free[held[rows]]
        return own

    def given(self, positions: Ints, column: str) -> pl.Series:
        """The code that each of these tokens has itself."""
        codes = self.on_tokens.filter(pl.col("cpos") >= 0, column=column)
        wanted = pl.DataFrame({"cpos": pl.Series(positions, dtype=pl.Int64)})
        return wanted.join(codes, on="cpos", how="left", maintain_order="left")["value"]

    def inherited(self, hits: Hits, column: str) -> pl.Series:
        """What each hit has from its filler."""
        values = pl.repeat(None, len(hits), dtype=pl.String, eager=True)
        for (attribute,), codes in self.on_fillers.filter(column=column).group_by(
            "attribute", maintain_order=True
        ):
            fillers = self.corpus.texts(attribute, self.own_anchors(hits))
            values = values.fill_null(
                fillers.replace_strict(codes["filler"], codes["value"], default=None)
            )
        return values

    def values(self, hits: Hits) -> dict[str, pl.Series]:
        """Each column's value for each hit: its own code, else its filler's, else null."""
        carriers = self.carriers(hits)
        return {
            column: self.given(carriers, column)
            .fill_null(self.inherited(hits, column))
            .alias(column)
            for column in self.columns
        }

    def write(self, anchor: str | None, codes: pl.DataFrame) -> None:
        """Store rows of PLACE, `column` and `value`. `anchor` counts only for a new coding."""
        for column in codes["column"].unique():
            check_column(self.corpus, column)
        slot = anchor if anchor and anchor != MATCH_END else MATCH
        self._notes.add_codes(self.corpus.name, self.name, slot, codes)

    def changes(
        self, hits: Hits, positions: Ints, column: str, values: str | pl.Series | None
    ) -> pl.DataFrame:
        """The rows to `write` for values of the hits whose `carriers` are at `positions`."""
        value = values if isinstance(values, pl.Series) else pl.lit(values, pl.String)
        # A code that is found under another slot than its own must stay that easy to find.
        slot = np.where(positions == self.own_anchors(hits), self.slot_in(hits), MATCH)
        return anchors(self.corpus, positions).with_columns(
            slot=pl.Series(slot, dtype=pl.String), column=pl.lit(column), value=value
        )

    def assign(self, hits: Hits, column: str, values: str | pl.Series | None) -> None:
        """Give each hit a value. None clears."""
        self.write(hits.target, self.changes(hits, self.carriers(hits), column, values))

    def assign_fillers(
        self, anchor: str | None, attribute: str, column: str, values: Mapping[str, str | None]
    ) -> None:
        """Code fillers, so that every hit with one of them inherits the value."""
        self.corpus.lexicon.require(attribute)
        codes = pl.DataFrame({"filler": list(values), "value": list(values.values())}).cast(
            pl.String
        )
        self.write(anchor, codes.with_columns(attribute=pl.lit(attribute), column=pl.lit(column)))

    def table(self) -> pl.DataFrame:
        """One row a coded token, one column a code: what SQL sees as codings.NAME."""
        keys = ["cpos", "document", "offset", "check", "word"]
        codes = self.on_tokens.with_columns(pl.col("cpos").replace(-1, None))
        values = [
            pl.col("value").filter(pl.col("column") == name).first().alias(f"_{name}")
            for name in self.columns
        ]
        wide = (
            codes.group_by(keys)
            .agg(values)
            .sort("cpos", "document", "offset", "check", nulls_last=True)
        )
        return wide.select(
            pl.lit(self.corpus.name).alias("corpus"),
            "cpos",
            "document",
            "word",
            *(pl.col(f"_{name}").alias(name) for name in self.columns),
        )
