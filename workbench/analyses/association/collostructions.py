"""The four cells of a collexeme table, derived from the corpus, and their measures."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, distinct, is_in_sorted
from workbench.core.errors import WorkbenchError
from workbench.core.step import Step, option
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.counts import code_counts
from workbench.engine.fillers import Fillers
from workbench.engine.selection import Selection
from workbench.query.search import find
from workbench.stats import association

MAX_CELLS = 20_000_000


class StrengthOptions(Step):
    tail: Literal["two", "one"] = option(
        "two", "Whether Fisher's test is two-sided or one-sided.", rare=True
    )
    log_base: Literal["10", "e", "2"] = option(
        "10", "The base of `strength`, which is -log p.", rare=True
    )


@dataclass(frozen=True)
class Cells:
    """One 2 x 2 table for each row: see `stats.association`."""

    words: pl.Series
    groups: pl.Series | None
    observed: Ints
    word_totals: Ints
    group_totals: Ints
    size: Ints | int

    @classmethod
    def distinctive(cls, words: pl.Series, groups: pl.Series, table: Ints) -> "Cells":
        """Each group against the others, from a table of groups by words."""
        group, word = np.divmod(np.arange(table.size), max(len(words), 1))
        totals = table.sum(axis=0)[word], table.sum(axis=1)[group]  # of words, and of groups
        return cls(
            words.gather(word), groups.gather(group), table.ravel(), *totals, int(table.sum())
        )

    @classmethod
    def covarying(cls, pairs: pl.DataFrame) -> "Cells":
        """From the columns word, group and count: each pair that occurs."""
        count = pl.col("count").cast(pl.Int64)
        table = pairs.group_by("word", "group").agg(count.sum())
        table = table.with_columns(row=count.sum().over("word"), column=count.sum().over("group"))
        observed, row, column = (table[name].to_numpy() for name in ("count", "row", "column"))
        return cls(table["word"], table["group"], observed, row, column, int(observed.sum()))

    def measured(self, options: StrengthOptions | None = None) -> pl.DataFrame:
        """The table of all measures, with its rows in the order of the cells."""
        options = options or StrengthOptions()
        cells = self.observed, self.word_totals, self.group_totals, self.size
        base = math.e if options.log_base == "e" else int(options.log_base)
        measures = association.measures(*cells)
        groups = pl.repeat(None, len(self.words), dtype=pl.String, eager=True)
        return pl.DataFrame(
            {
                "word": self.words,
                "group": groups if self.groups is None else self.groups,
                "observed": self.observed.astype(np.int64),
                "expected": measures.pop("expected"),
                "strength": association.strength(*cells, options.tail, base),
                **measures,
                "word_total": self.word_totals.astype(np.int64),
                "group_total": self.group_totals.astype(np.int64),
                "size": np.broadcast_to(self.size, len(self.words)).astype(np.int64),
            },
            nan_to_null=True,
        )


def ranked(table: pl.DataFrame, *first: str) -> pl.DataFrame:
    """The most attracted first. Rounded, so that the last digits of a float decide no order."""
    keys = [-pl.col(name).round_sig_figs(9) for name in ("strength", "g2")]
    return table.sort(*first, *keys, "word", "group")


def simple_cells(
    context: Context,
    selection: Selection,
    found: Fillers,
    baseline: str | None,
    word_lists: Mapping[str, list[str]],
) -> Cells:
    """Each filler's count in the slot, against its count in the baseline."""
    selection.require_size()
    corpus, lexicon = selection.corpus, selection.corpus.lexicon
    tokens, first = np.unique(found.positions, return_index=True)
    shared = int((found.positions >= 0).sum() - (tokens >= 0).sum())
    has_word = (tokens >= 0) & (found.ids[first] >= 0)
    tokens, ids = tokens[has_word], found.ids[first][has_word]
    if shared:
        context.note(
            f"A token counts once, though it fills the slot of {counted(shared, 'further hit')}."
        )
    if baseline:
        others = find(corpus, baseline, word_lists=word_lists).slot()
        others = distinct(others[others >= 0])
        others = others[selection.documents.take(corpus.document_of(others))]
        counts: Ints = np.bincount(corpus.codes.take(others), minlength=len(lexicon))
        inside = is_in_sorted(tokens, others)
        if len(tokens) and not inside.any():
            raise WorkbenchError(f"The baseline {baseline} matches none of the tokens in the slot.")
        if not inside.all():
            context.note(f"Left out: {counted(int((~inside).sum()), 'hit')} outside the baseline.")
        ids, name = ids[inside], baseline
    else:
        counts, name = code_counts(corpus, selection.documents), "all tokens"
        if "upos" in lexicon.names:
            classes = sorted(corpus.texts("upos", tokens).unique())
            counts, name = (
                np.where(lexicon["upos"].codes_with(classes), counts, 0),
                f"all tokens of {', '.join(classes)}",
            )
    context.note(
        f"Baseline: {name} ({counted(int(counts.sum()), 'token')}). In the slot: {len(ids):,}."
    )
    if selection.unseen.any():
        context.note("The hits are a sample, so the strengths are lower than all hits would give.")
    observed = np.bincount(ids, minlength=len(found.words))
    words = np.flatnonzero(observed)
    totals = np.maximum(found.totals(corpus, counts, selection.documents), observed)[words]
    return Cells(
        found.words.gather(words),
        None,
        observed[words],
        totals,
        np.full(len(words), len(ids)),
        int(counts.sum()),
    )
