"""Rank the words that occur near a query's hits, or depend on them."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import polars as pl
from pydantic import BeforeValidator, model_validator

from workbench.analyses.association.collocates_wording import LOG_DICE, collocates_finding
from workbench.analyses.association.collostructions import Cells, StrengthOptions
from workbench.analyses.association.relations import Links, Parses
from workbench.core.arrays import Ints, Mask, covered, distinct, is_in_sorted, region_of
from workbench.core.finding import leads_with
from workbench.core.result import Result, Row
from workbench.core.step import option
from workbench.core.task import checkpoint, in_parallel
from workbench.engine.annotated import annotated_documents
from workbench.engine.context import Context
from workbench.engine.counts import code_counts
from workbench.engine.fillers import default_attribute
from workbench.engine.options import PeriodOptions, QueryOptions, joined_names
from workbench.engine.ranking_figure import ranking_figure
from workbench.engine.selection import (
    Selection,
    by_period_and_variant,
    concordance_of,
    select,
)
from workbench.engine.timeline import timeline
from workbench.engine.word_choice import (
    WORD_CLASS_HELP,
    class_codes,
    note_missing_values,
    punctuation_codes,
)
from workbench.query.hits import Hits
from workbench.stats.association import dispersion, log_dice
from workbench.stats.inference.counts import Counts
from workbench.store.corpus import StoredCorpus

MAX_WINDOW = 200
_HITS_AT_ONCE = 50_000


class Collocates(QueryOptions, PeriodOptions, StrengthOptions):
    """A position counts once, however many windows cover it, and the hits themselves are left
    out. Rows are ranked by logDice. `dispersion` is 0 if a collocate is spread over the documents
    as the windows are, and near 1 if it is all in one.
    """

    main_options = ("query", "window", "word_class", "where")
    former_defaults: ClassVar[Mapping[str, Any]] = {"punctuation": True}
    papers = (LOG_DICE,)

    window: int = option(5, "Tokens on each side of the hit.", metavar="N", ge=0, le=MAX_WINDOW)
    left: int | None = option(
        None, "Tokens to the left. Default: --window.", metavar="N", ge=0, le=MAX_WINDOW
    )
    right: int | None = option(
        None, "Tokens to the right. Default: --window.", metavar="N", ge=0, le=MAX_WINDOW
    )
    relation: str | None = option(
        None,
        "In place of a window: the slot's dependents with this label (amod, 'nsubj|dobj', '.*'), "
        "its head (head), or its head where it has this label (head:dobj). prep_of and "
        "head:prep_of lead through a preposition.",
        metavar="DEP",
    )
    word_class: Annotated[str | None, BeforeValidator(joined_names)] = option(
        None, WORD_CLASS_HELP, metavar="CLASSES", pick="word_classes"
    )
    by_period: bool = option(False, "Make one list for each period.")
    within_sentence: bool = option(False, "End windows at sentence boundaries.", rare=True)
    punctuation: bool = option(False, "List punctuation marks too.", rare=True)
    min_count: int = option(
        1, "List only collocates with at least this count.", metavar="N", rare=True, ge=1
    )

    @property
    def sides(self) -> tuple[int, int]:
        return (
            self.window if self.left is None else self.left,
            self.window if self.right is None else self.right,
        )

    @model_validator(mode="after")
    def _some_window(self) -> Self:
        if not self.relation:
            self.unused("without --relation, since a window lies around the whole hit", "slot")
        if self.sides == (0, 0):
            raise ValueError("The window is empty. Give it a token on at least one side.")
        return self


def _windows(hits: Hits, options: Collocates) -> tuple[Ints, Ints]:
    edges = hits.corpus.sentence_edges if options.within_sentence else hits.corpus.stretch_edges
    left, right = options.sides
    return (
        np.maximum(hits.start - left, edges.take(region_of(edges, hits.start))),
        np.minimum(hits.end + 1 + right, edges.take(region_of(edges, hits.end) + 1)),
    )


def _slot_tokens(hits: Hits, options: Collocates) -> Ints:
    own = distinct(hits.slot(options.slot))
    return own[own >= 0]


def _relatives(hits: Hits, options: Collocates) -> Links:
    return Parses(hits.corpus, _slot_tokens(hits, options)).named(str(options.relation))


def listed_codes(corpus: StoredCorpus, attribute: str, options: Collocates) -> Mask:
    """The codes of the tokens that can be collocates."""
    wanted = class_codes(corpus, options.word_class)
    if options.punctuation or "PUNCT" in (options.word_class or "").upper():
        return wanted
    return wanted & ~punctuation_codes(corpus) & ~corpus.lexicon[attribute].codes_with([""])


def neighbours(hits: Hits, documents: Mask, options: Collocates) -> tuple[Ints, Ints]:
    """The positions that count as near a hit, and those that are left out as the hits' own.

    Both lie in `documents`, so a window ends where a chosen speaker's turn does.
    """
    if options.relation:
        own, near = _slot_tokens(hits, options), distinct(_relatives(hits, options).related)
    else:
        starts, stops = _windows(hits, options)
        own, near = (
            covered(hits.start, np.maximum.accumulate(hits.end + 1)),
            covered(starts, np.maximum.accumulate(stops)),
        )
    if hits.corpus is not hits.corpus.whole:
        near, own = (at[documents.take(hits.corpus.document_of(at))] for at in (near, own))
    return near[~is_in_sorted(near, own)], own


def blocks_of(hits: Hits) -> list[Hits]:
    """The hits in blocks that end between documents, which no window crosses."""
    of_hit = hits.corpus.whole.document_of(hits.start)
    firsts = np.searchsorted(of_hit, of_hit[::_HITS_AT_ONCE]).tolist()
    return [hits.take(slice(a, b)) for a, b in pairwise([*sorted({0, *firsts}), len(hits)])]


def _table(selection: Selection, attribute: str, wanted: Mask, options: Collocates) -> pl.DataFrame:
    selection.require_size()
    corpus, hits = selection.corpus, selection.hits
    words = corpus.lexicon[attribute]
    whole = corpus.whole  # whose documents are not cut at regions
    # All tokens that are not wanted count as one more word, so that the sizes include them.
    unlisted = len(words.values)
    of_code = np.where(wanted, words.ids, unlisted)
    shape = whole.documents.height, unlisted + 1

    def count(block: Hits) -> tuple[Counts, Ints]:
        near, own = neighbours(block, selection.documents, options)
        pairs = whole.document_of(near), of_code.take(corpus.codes.take(near))
        return Counts.of_pairs(*pairs, shape), of_code.take(corpus.codes.take(own))

    parts = in_parallel(count, blocks_of(hits))
    documents, ids, counts = (
        np.concatenate([getattr(part, name) for part, _ in parts])
        for name in ("rows", "features", "counts")
    )
    observed = np.bincount(ids, counts, shape[1]).astype(np.int64)
    totals = np.bincount(of_code, code_counts(corpus, selection.documents), shape[1]).astype(
        np.int64
    )
    outside = totals - np.bincount(np.concatenate([own for _, own in parts]), minlength=shape[1])
    listed = np.flatnonzero(observed[:unlisted] >= options.min_count)
    near = int(observed.sum())
    cells = Cells(
        words.values.gather(listed),
        None,
        observed[listed],
        outside[listed],
        np.full(len(listed), near),
        int(outside.sum()),
    )
    shares = np.bincount(documents, counts)[documents] / max(near, 1)
    table = cells.measured(options).with_columns(
        log_dice=log_dice(observed[listed], len(hits), totals[listed]),
        t_score=(pl.col("observed") - pl.col("expected")) / pl.col("observed").sqrt(),
        documents=np.bincount(ids, minlength=shape[1])[listed],
        dispersion=dispersion(ids, counts, shares, shape[1])[listed],
    )
    first = [
        "word",
        "observed",
        "expected",
        "log_dice",
        "strength",
        "g2",
        "pmi",
        "t_score",
        "documents",
        "dispersion",
    ]
    table = table.select(*first, pl.exclude(*first, "group")).rename(
        {"group_total": "window_total"}
    )
    return table.sort(-pl.col("log_dice").round_sig_figs(9), "word")


@leads_with(collocates_finding)
def run(context: Context, options: Collocates) -> Result:
    selection = select(context, options)
    corpus = selection.corpus
    attribute = default_attribute(corpus, options.attribute)
    needed = [attribute, "head"] if options.relation else [attribute]
    if options.word_class:
        needed.append("upos")
    wanted = listed_codes(corpus, attribute, options)
    if not options.punctuation:
        note_missing_values(context, corpus, attribute)
    selection = selection.in_documents(annotated_documents(context, corpus, needed))
    periods = None
    if options.by_period or options.periods:
        periods = timeline(context, corpus, selection.documents, options.periods)
    parts = by_period_and_variant(selection, periods)

    def keyed(part: tuple[dict[str, object], Selection]) -> pl.DataFrame:
        checkpoint()
        keys, own = part
        table = _table(own, attribute, wanted, options)
        labelled = table.with_columns(pl.lit(value).alias(key) for key, value in keys.items())
        return labelled.select(*table.columns[:3], *keys, *table.columns[3:])

    table = pl.concat([keyed(parts[0]), *in_parallel(keyed, parts[1:])])
    if selection.variants:
        together = ["word", *(["period"] if "period" in table else [])]
        table = table.with_columns(
            share=pl.col("observed") / pl.col("observed").sum().over(together)
        )

    def lines(row: Row, column: str | None) -> Result:
        part = next(
            part for keys, part in parts if all(row[key] == value for key, value in keys.items())
        )
        return collocate_lines(part, attribute, row["word"], options)

    split = next(iter(parts[0][0]), None)
    return Result(
        {"collocates": table},
        ranking_figure(table, "collocates", "log_dice", split),
        line_sources={"collocates": lines},
        facts={"hits": sum(len(part.hits) for _, part in parts)},
    )


def collocate_lines(selection: Selection, attribute: str, word: str, options: Collocates) -> Result:
    """One line for each occurrence of the collocate, on the first hit that it is near."""
    corpus, hits = selection.corpus, selection.hits
    near = neighbours(hits, selection.documents, options)[0]
    wanted = corpus.lexicon[attribute].codes_with([word]) & listed_codes(corpus, attribute, options)
    near = near[wanted.take(corpus.codes.take(near))]
    if options.relation:
        links = _relatives(hits, options)
        own, related = links.own, links.related
        order = np.argsort(related, kind="stable")
        slots = hits.slot(options.slot)
        by_slot = np.argsort(slots, kind="stable")
        rows = by_slot[
            np.searchsorted(slots[by_slot], own[order][np.searchsorted(related[order], near)])
        ]
    else:
        rows = np.searchsorted(
            np.maximum.accumulate(_windows(hits, options)[1]), near, side="right"
        )
    lines = hits.take(rows)
    lines.slots["collocate"] = near
    return concordance_of(Selection.of(lines, selection.documents))
