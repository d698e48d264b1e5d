"""Hits: positions in a corpus. Their text is only looked up when it is shown."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, Mask
from workbench.core.errors import WorkbenchError
from workbench.core.wording import unknown
from workbench.query.tree import MATCH, MATCH_END
from workbench.store.corpus import StoredCorpus


@dataclass(frozen=True)
class Hits:
    """`start` and `end` (inclusive) span each hit. A slot holds -1 where it has no token."""

    corpus: StoredCorpus
    start: Ints
    end: Ints
    slots: dict[str, Ints] = field(default_factory=dict)
    target: str | None = None  # the default slot
    columns: dict[str, pl.Series] = field(default_factory=dict)  # variant, codes, scores...
    # Where hits are counted, if not at `start`: see `document_conditions.counted_in`.
    counted_at: Ints | None = None
    # Of a tree query: each hit's boundary node and each slot's node in the `Forest`, or -1.
    nodes: Ints | None = None
    slot_nodes: dict[str, Ints] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.start)

    @cached_property
    def documents(self) -> Ints:
        """The row in `corpus.documents` of each hit."""
        return self.corpus.document_of(self._counted_at)

    @property
    def _counted_at(self) -> Ints:
        return self.start if self.counted_at is None else self.counted_at

    def slot(self, name: str | None = None) -> Ints:
        """The positions of a slot; by default the @ target, the only label or the first token."""
        known = {MATCH: self.start, MATCH_END: self.end, **self.slots}
        if name is None or name == "@":
            name = self.target or MATCH
        if name not in known:
            raise WorkbenchError(unknown("slot", name, known))
        return known[name]

    def take(self, rows: Ints | Mask | slice) -> Self:
        """Some of the hits, or all in another order."""
        if not isinstance(rows, slice) and rows.dtype == np.bool_:
            rows = np.flatnonzero(rows)
        return replace(
            self,
            start=self.start[rows],
            end=self.end[rows],
            slots={name: positions[rows] for name, positions in self.slots.items()},
            columns={name: column[rows] for name, column in self.columns.items()},
            counted_at=None if self.counted_at is None else self.counted_at[rows],
            nodes=None if self.nodes is None else self.nodes[rows],
            slot_nodes={name: nodes[rows] for name, nodes in self.slot_nodes.items()},
        )

    def with_columns(self, **columns: pl.Series) -> Self:
        """The same hits with more columns, which concordances show and sort by."""
        return replace(self, columns={**self.columns, **columns})

    def ids(self) -> pl.Series:
        """`document:offset`, which stays the same when the corpus is imported again.

        Nested nodes may start at one word, so a tree query's hit adds its node: `letter:14/NP`.
        """
        corpus = self.corpus.whole
        rows = corpus.document_of(self.start)
        names = corpus.documents["document"].gather(rows)
        offsets = pl.Series(self.start - corpus.document_edges[rows])
        ids = names + ":" + offsets.cast(pl.String)
        if self.nodes is not None:
            ids += ("/" + self.node_names()).fill_null("")
        return ids.alias("hit")

    def node_names(self) -> pl.Series:
        """What tells each hit's node from the others that start at its word; null for no node."""
        if self.nodes is None:
            return pl.repeat(None, len(self), dtype=pl.String, eager=True)
        from workbench.store.forest import forest_of

        names = forest_of(self.corpus).names(self.nodes.clip(0))
        return names.scatter(np.flatnonzero(self.nodes < 0), None)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Hits of one corpus, with the same columns, together in corpus order."""

        def filled(arrays: Sequence[Ints | None]) -> Ints:
            pairs = zip(parts, arrays, strict=True)
            return np.concatenate(
                [np.full_like(part.start, -1) if own is None else own for part, own in pairs]
            )

        def by_label(tables: Sequence[dict[str, Ints]]) -> dict[str, Ints]:
            labels = dict.fromkeys(label for table in tables for label in table)
            return {label: filled([table.get(label) for table in tables]) for label in labels}

        targets = {part.target for part in parts}
        slots = by_label([part.slots for part in parts])
        nodes = None
        if any(part.nodes is not None for part in parts):
            nodes = filled([part.nodes for part in parts])
        if len(targets) > 1:
            slots["target"] = np.concatenate([part.slot() for part in parts])
        start = np.concatenate([part.start for part in parts])
        counted_at = None
        if any(part.counted_at is not None for part in parts):
            counted_at = np.concatenate([part._counted_at for part in parts])
        return cls(
            parts[0].corpus,
            start,
            np.concatenate([part.end for part in parts]),
            slots,
            targets.pop() if len(targets) == 1 else "target",
            {name: pl.concat([part.columns[name] for part in parts]) for name in parts[0].columns},
            counted_at,
            nodes,
            by_label([part.slot_nodes for part in parts]),
        ).take(np.argsort(start, kind="stable"))
