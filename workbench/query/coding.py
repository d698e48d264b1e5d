"""A coding: the user's own columns on hits, found again in the corpus as it is today."""

import re
from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np
import polars as pl

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError
from workbench.core.rows import FrameRows
from workbench.query.anchors import anchor_positions
from workbench.query.carriers import (
    NODE_COLUMN,
    NODE_NAME,
    node_carriers,
    positions_and_nodes,
    shared_with_other_kind,
    slots_of_carriers,
    with_carriers,
)
from workbench.query.concordance import ANCHOR, LINE_COLUMNS
from workbench.query.hits import Hits
from workbench.query.samples import Sample, sample_of
from workbench.query.tree import MATCH, MATCH_END
from workbench.store.code_places.places import places_at, positions_of
from workbench.store.corpus import StoredCorpus
from workbench.store.folder import check_name
from workbench.store.lexicon import plain_apostrophes
from workbench.store.notes import TOKEN_PLACE, Notes

PLACE = ["document", "offset", "check", "attribute", "filler"]
FILLER = "filler"  # the column of a corrected filler
KEEP = "keep"  # the column in which `no` drops a hit
VARIANT = "variant"
# The hits that were drawn for coding a column have their label (see samples.py) as a code in a
# hidden column. Its name is this prefix and the name of the coded column.
SAMPLE = "_sample:"
IS_SAMPLE = pl.col("column").str.starts_with(SAMPLE)


def check_column(corpus: StoredCorpus, name: str) -> str:
    if not re.fullmatch(r"[^\W_]\w{0,63}", name) or name != name.lower():
        raise WorkbenchError(
            f"'{name}' cannot name a column. Use lower-case letters, digits and underscores."
        )
    taken = (*LINE_COLUMNS, ANCHOR, VARIANT, NODE_COLUMN, "corpus", "word")
    if name in (*taken, *corpus.documents.columns):
        raise WorkbenchError(f"Hits have a column '{name}' already. Choose another name.")
    return name


def codes_in_force(history: pl.DataFrame) -> pl.DataFrame:
    """The last value at each stored place and column of one coding, unless it was cleared."""
    latest = history.filter(pl.struct(*PLACE, NODE_NAME, "column").is_last_distinct())
    return latest.drop_nulls("value")


class Coding:
    """The codes as they stood when this object was made. It is empty if the coding is new."""

    def __init__(self, notes: Notes, corpus: StoredCorpus, name: str) -> None:
        contents = notes.contents()
        self._notes, self.corpus, self.name = notes, corpus.whole, check_name("coding", name)
        self.anchor: str | None = contents.anchors.get((corpus.name, name))
        self._all_codes = contents.codes

    @cached_property
    def _history(self) -> pl.DataFrame:
        own = self._all_codes.filter(corpus=self.corpus.name, coding=self.name)
        return own.drop("corpus", "coding").with_columns(plain_apostrophes(own["filler"]))

    @cached_property
    def codes(self) -> pl.DataFrame:
        """The codes in force, at the places where they are stored."""
        return codes_in_force(self._history)

    @cached_property
    def columns(self) -> list[str]:
        return sorted(self.codes.filter(~IS_SAMPLE)["column"].unique())

    @cached_property
    def fingerprint(self) -> str:
        codes = self.codes.drop("word", "context").sort(*PLACE, "column", "slot")
        return FrameRows(codes.with_columns(anchor=pl.lit(self.anchor))).digest()

    @cached_property
    def _located_history(self) -> pl.DataFrame:
        """The last code at each place, even a cleared one, with today's `cpos` and `carrier`."""
        codes = self._history.drop_nulls("document")
        codes = codes.filter(pl.struct(*TOKEN_PLACE, NODE_NAME, "column").is_last_distinct())
        return with_carriers(self.corpus, codes, positions_of(self.corpus, codes))

    @cached_property
    def _located(self) -> pl.DataFrame:
        is_latest = pl.struct("carrier", "column").is_last_distinct() | (pl.col("cpos") < 0)
        codes = self._located_history.filter(is_latest).drop_nulls("value")
        today = self.corpus.source_texts("word", codes["cpos"].to_numpy())
        return codes.with_columns(word=today.fill_null(codes["word"]))

    @cached_property
    def on_tokens(self) -> pl.DataFrame:
        """The codes on hits. `cpos` and `carrier` are -1 if the word is gone or ambiguous."""
        return self._located.filter(~IS_SAMPLE)

    @cached_property
    def samples(self) -> pl.DataFrame:
        """The hits that were drawn at random: `carrier`, the coded `column`, and the `label`."""
        return self._located.filter(IS_SAMPLE, pl.col("cpos") >= 0).select(
            "carrier", pl.col("column").str.strip_prefix(SAMPLE), label="value"
        )

    @property
    def unmatched(self) -> pl.DataFrame:
        known_offset = pl.when(pl.col("offset") >= 0).then("offset")
        lost = self.on_tokens.filter(cpos=-1)
        return lost.select("document", known_offset, "word", "column", "value")

    @cached_property
    def on_fillers(self) -> pl.DataFrame:
        return self.codes.drop_nulls("filler").select("attribute", "filler", "column", "value")

    def exported(self) -> pl.DataFrame:
        """All codes in force, as `write` takes them, with what is needed to follow their words."""
        matched = self._located.filter(pl.col("cpos") >= 0).sort("cpos", "carrier", "column")
        positions, rows = np.unique(matched["cpos"].to_numpy(), return_inverse=True)
        matched = matched.with_columns(places_at(self.corpus, positions, described=True)[rows])
        on_tokens = pl.concat([matched, self._located.filter(cpos=-1)]).drop("cpos", "carrier")
        return pl.concat([on_tokens, self.codes.drop_nulls("filler")])

    def slot_in(self, hits: Hits) -> str:
        """The slot that new codes go on: the coding's anchor, if these hits have it."""
        if self.anchor is not None and self.anchor in hits.slots:
            return self.anchor
        return hits.target or MATCH

    def own_anchors(self, hits: Hits) -> Ints:
        return anchor_positions(hits, self.slot_in(hits))

    def carriers(self, hits: Hits) -> Ints:
        """The token, or for a tree query the node, that carries each hit's codes."""
        own = self._carrying_tokens(hits)
        if hits.nodes is not None:
            own = np.where(hits.nodes < 0, own, node_carriers(hits.start, hits.nodes))
        coded = self._located.filter(pl.col("cpos") >= 0)["carrier"].to_numpy()
        return shared_with_other_kind(own, coded)

    def _carrying_tokens(self, hits: Hits) -> Ints:
        """The token in the anchor slot.

        If a code was given under a slot that these hits do not have, it belongs to the hit that
        holds its token, provided that there is just one of each.
        """
        own = self.own_anchors(hits)
        tokens = self._located.filter(pl.col("cpos") >= 0, NODE_NAME.is_null())
        loose = tokens
        if self.anchor in hits.slots:
            loose = tokens.filter(pl.col("slot") != self.anchor)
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
        # The same hit may be listed twice, as a candidate for two variants.
        claims = pl.DataFrame(
            {"token": held[rows], "start": hits.start[rows], "end": hits.end[rows]}
        )
        alone = claims.select(pl.struct("start", "end").n_unique().over("token") == 1)
        rows = rows[alone.to_series().to_numpy()]
        own[rows] = free[held[rows]]
        return own

    def given(self, carriers: Ints, column: str) -> pl.Series:
        """The code that each of these tokens or nodes has itself."""
        codes = self._located.filter(pl.col("cpos") >= 0, column=column)
        return _looked_up(carriers, codes, "carrier")["value"]

    def inherited(self, hits: Hits, column: str) -> pl.Series:
        """The code that each hit has from its filler."""
        values = pl.repeat(None, len(hits), dtype=pl.String, eager=True)
        for (attribute,), codes in self.on_fillers.filter(column=column).group_by(
            "attribute", maintain_order=True
        ):
            fillers = self.corpus.texts(attribute, self.own_anchors(hits))
            types = self.corpus.lexicon.types_of(attribute, codes["filler"])
            # If two spellings of one type were coded, that of the type itself counts.
            codes = codes.with_columns(type=types).sort(
                pl.col("type") == pl.col("filler"), "filler"
            )
            codes = codes.unique("type", keep="last")
            values = values.fill_null(
                fillers.replace_strict(codes["type"], codes["value"], default=None)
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

    def sample_behind(self, columns: Collection[str]) -> pl.DataFrame:
        """The sample in which these columns were coded: `carrier`, `label`, and if `coded` yet.

        A column without a sample of its own shares that of the others, if all its codes are in it.
        """
        codes = self.on_tokens.filter(pl.col("cpos") >= 0, pl.col("column").is_in(list(columns)))
        drawn = self.samples.filter(pl.col("column").is_in(list(columns)))
        if drawn.is_empty() and codes["carrier"].is_in(self.samples["carrier"].implode()).all():
            drawn = self.samples
        return drawn.unique("carrier", keep="first", maintain_order=True).select(
            "carrier", "label", coded=pl.col("carrier").is_in(codes["carrier"].implode())
        )

    def write(self, anchor: str | None, codes: pl.DataFrame) -> None:
        """Store rows of a place, `column` and `value`. `anchor` counts only for a new coding."""
        for column in codes["column"].unique():
            check_column(self.corpus, column.removeprefix(SAMPLE))
        slot = anchor if anchor and anchor != MATCH_END else MATCH
        # A spreadsheet would not keep spaces around a value.
        value = pl.col("value").cast(pl.String).str.strip_chars().replace("", None)
        self._notes.add_codes(self.corpus.name, self.name, slot, codes.with_columns(value))

    def stored_places(self, positions: Ints) -> pl.DataFrame:
        """TOKEN_PLACE of the codes that these tokens have or had; nulls for the other tokens."""
        history = self._located_history
        wanted = pl.Series(positions[positions >= 0], dtype=pl.Int64).implode()
        known = history.filter(pl.col("cpos").is_in(wanted)).unique("cpos", keep="last")
        return _looked_up(positions, known, "cpos").select(TOKEN_PLACE)

    def changes(
        self, hits: Hits, carriers: Ints, column: str, values: str | pl.Series | None
    ) -> pl.DataFrame:
        """The rows to `write` for values of the hits, which have these `carriers`."""
        positions = positions_and_nodes(carriers)[0]
        value = values if isinstance(values, pl.Series) else pl.lit(values, pl.String)
        # A code that is found under another slot than its own must stay that easy to find.
        slot = np.where(positions == self.own_anchors(hits), self.slot_in(hits), MATCH)
        places = self.at_stored_places(places_at(self.corpus, positions), positions)
        slots = slots_of_carriers(self.corpus, carriers).fill_null(pl.Series(slot, dtype=pl.String))
        return places.with_columns(slot=slots, column=pl.lit(column), value=value)

    def at_stored_places(self, rows: pl.DataFrame, positions: Ints) -> pl.DataFrame:
        """The rows, moved to the places that their tokens are stored under already, if any.

        A token keeps one place, even when the text has moved, so that a new code replaces the old.
        """
        stored = self.stored_places(positions)
        is_stored = pl.lit(stored["document"].is_not_null())
        return rows.with_columns(
            pl.when(is_stored).then(pl.lit(stored[name])).otherwise(name).alias(name)
            for name in TOKEN_PLACE
        )

    def sample_changes(self, sample: Sample, column: str) -> pl.DataFrame:
        """The rows to `write` to remember a sample. A hit keeps its first label."""
        carriers = self.carriers(sample.hits)
        rows = self.changes(sample.hits, carriers, SAMPLE + column, sample.labels)
        return rows.filter(self.given(carriers, SAMPLE + column).is_null())

    def assign(self, hits: Hits, column: str, values: str | pl.Series | None) -> None:
        """Give each hit a value; None clears it. If the hits are from a sample, remember that."""
        rows = self.changes(hits, self.carriers(hits), column, values)
        sample = sample_of(hits)
        if sample and rows["value"].count():
            rows = pl.concat([rows, self.sample_changes(sample, column)])
        self.write(hits.target, rows)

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
        """One row for each coded token or node, one column a code. SQL sees it as codings.NAME."""
        return self.wide_table().select(
            pl.lit(self.corpus.name).alias("corpus"),
            "cpos",
            "document",
            *self.shown_columns(),
        )

    def shown_columns(self) -> list[pl.Expr]:
        """Of `wide_table`: the word, the node if any code is on one, and the codes."""
        has_nodes = self.on_tokens.select(NODE_NAME).to_series().count() > 0
        described = ["word", NODE_COLUMN] if has_nodes else ["word"]
        codes = (pl.col(f"_{name}").alias(name) for name in self.columns)
        return [*map(pl.col, described), *codes]

    def wide_table(self) -> pl.DataFrame:
        """`cpos`, `carrier`, today's TOKEN_PLACE, `word`, `slot`, and the codes as `_NAME`."""
        matched = self.on_tokens.filter(pl.col("cpos") >= 0)
        matched = matched.with_columns(places_at(self.corpus, matched["cpos"].to_numpy()))
        codes = pl.concat([matched, self.on_tokens.filter(cpos=-1)])
        values = [
            pl.col("value").filter(pl.col("column") == name).first().alias(f"_{name}")
            for name in self.columns
        ]
        return (
            codes.with_columns(pl.col("cpos").replace(-1, None), NODE_NAME)
            .group_by("cpos", "carrier", NODE_COLUMN, *TOKEN_PLACE)
            .agg(pl.col("word").drop_nulls().first(), pl.col("slot").last(), *values)
            .sort("cpos", "carrier", *TOKEN_PLACE, NODE_COLUMN, nulls_last=True)
        )


def _looked_up(numbers: Ints, table: pl.DataFrame, key: str) -> pl.DataFrame:
    """The row of the table that has each number in the column `key`, or nulls."""
    wanted = pl.DataFrame({key: pl.Series(numbers, dtype=pl.Int64)})
    return wanted.join(table, on=key, how="left", maintain_order="left")
