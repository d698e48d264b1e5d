"""From the shared options to the hits that an analysis works on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, Mask
from workbench.core.errors import WorkbenchError
from workbench.core.result import Result
from workbench.core.rows import Rows
from workbench.core.wording import counted, unknown
from workbench.engine.annotated import annotated_documents, documents_searched_by_sql
from workbench.engine.context import STEP, Context
from workbench.engine.fillers import fillers
from workbench.engine.groups import (
    by_documents,
    distinct_groups,
    documents_in_group,
    group_column,
    group_names,
    group_parts,
    rows_equal_to,
)
from workbench.engine.line_hits import on_lines
from workbench.engine.options import QueryOptions, name_and_value
from workbench.engine.query_text import is_sql_query, note_if_none_is_left, searchable
from workbench.engine.selecting.code_filters import (
    after_test,
    apply_keep,
    note_left_out,
    with_coding,
    without_rejected,
)
from workbench.engine.selecting.coded_samples import Weighting
from workbench.engine.selecting.listed_hits import listed_hits
from workbench.engine.selecting.sql_conditions import sql_formula
from workbench.engine.selecting.variants import as_variants, variants_from_column
from workbench.engine.sources import Inline, table_of_hits
from workbench.engine.timeline import Timeline, document_mask
from workbench.query.coding import VARIANT, Coding
from workbench.query.concordance import Concordance, Width
from workbench.query.document_conditions import counted_in, query_scope
from workbench.query.explain import explain_no_hits
from workbench.query.hits import Hits
from workbench.query.samples import drawn_sample, with_sample
from workbench.query.scope import AllOf, Formula, Mixed, OnDocuments, Scope
from workbench.query.search import attributes_read, find
from workbench.query.trees.text import is_tree_query
from workbench.store.corpus import StoredCorpus
from workbench.store.lines import holds_lines, require_whole_texts
from workbench.store.runs import rows_in
from workbench.store.sized_lines import SizedLines
from workbench.store.sql_rules import words_in


@dataclass(frozen=True)
class Selection:
    """The hits that count, and what they were chosen from.

    Each mask but `documents` has one value for each of `found`. Where only a sample was coded, the
    other hits are `unseen`: they may or may not belong. A hit that was decided without the sample,
    as by its filler, is `certain`, and says nothing about the unseen ones.
    """

    documents: Mask  # the part of the corpus that was searched
    found: Hits  # before --keep and sampling
    kept: Mask
    unseen: Mask
    certain: Mask
    coding: Coding | None = None
    twice_sampled: bool = False  # if so, it can be read, but stands for no known number of hits
    # For each condition that involved metadata, its `Scope.condition`.
    conditions: tuple[Ints, ...] = ()
    counting: str = "auto"  # the option --coded
    weighting: Weighting | None = None  # of a sample that we drew
    rejected: Mask | None = None  # dropped for keep = no; None if that is still to be decided
    # Of a corpus of lines: each --where, since it also chooses among the sizes.
    wheres: tuple[str, ...] = ()
    is_scoped: bool = False  # whether a query or --keep had a condition on metadata

    @classmethod
    def of(cls, hits: Hits, documents: Mask) -> "Selection":
        nothing = np.zeros(len(hits), dtype=np.bool_)
        return cls(documents, hits, ~nothing, nothing, nothing)

    @property
    def corpus(self) -> StoredCorpus:
        return self.found.corpus

    @cached_property
    def hits(self) -> Hits:
        return self.found if self.kept.all() else self.found.take(self.kept)

    def take_found(self, rows: Mask) -> "Selection":
        """As if only these of `found` had been found."""
        if rows.all():
            return self
        return replace(
            self,
            found=self.found.take(rows),
            kept=self.kept[rows],
            unseen=self.unseen[rows],
            certain=self.certain[rows],
            weighting=self.weighting and self.weighting.take(rows),
            rejected=None if self.rejected is None else self.rejected[rows],
        )

    def take_hits(self, rows: Mask | Ints) -> "Selection":
        """As if only these of `hits` had been found."""
        return replace(self.take_found(self._in_found(rows)), twice_sampled=False)

    def _in_found(self, rows: Mask | Ints) -> Mask:
        """Some of `hits`, as a mask of `found`."""
        chosen = np.zeros_like(self.kept)
        chosen[np.flatnonzero(self.kept)[rows]] = True
        return chosen

    def in_documents(self, documents: Mask) -> "Selection":
        part = replace(self, documents=self.documents & documents)
        return part if documents.all() else part.take_found(documents.take(self.found.documents))

    def in_scope(self, scope: Scope | None) -> "Selection":
        """The same hits, in the part of the corpus that a condition on metadata leaves."""
        if scope is None:
            return self
        part = replace(self, conditions=(*self.conditions, scope.condition), is_scoped=True)
        if not scope.documents.take(self.hits.documents).all():
            return part  # the condition was not about the hits' own documents
        return part.in_documents(scope.documents)

    def in_runs_of(self, corpus: StoredCorpus) -> "Selection":
        """The same selection in the same corpus, cut into the same or finer runs."""
        if corpus is self.corpus:
            return self
        rows = rows_in(self.corpus, corpus)
        return replace(
            self,
            documents=self.documents[rows],
            found=replace(self.found, corpus=corpus),
            conditions=tuple(condition[rows] for condition in self.conditions),
        )

    def require_size(self) -> None:
        """Call this before dividing by the size of `documents`, or comparing with their tokens."""
        if isinstance(self.corpus, SizedLines):
            self.corpus.require_whole_cells(self.documents)
        else:
            require_whole_texts(self.corpus, "Comparing hits with the rest of the corpus")
        self.require_one_condition()

    def require_one_condition(self) -> None:
        """Refuse hits for which different documents were searched for different things."""
        for condition in self.conditions:
            if len(np.unique(condition[self.documents])) > 1:
                raise WorkbenchError(
                    "These hits have no rate: a condition on metadata cannot be separated from a "
                    "condition on tokens, so different documents were searched for different "
                    "things. Search each part of the corpus by itself, with --where."
                )

    def keep_passing(self, passes: Mask, columns: list[str]) -> "Selection":
        """Keep the hits that pass a test, which reads these columns of the coding."""
        return after_test(self, passes, columns)

    def sampled(self, rows: Ints, strata: Ints | None = None) -> "Selection":
        """Only these of `hits`, which were drawn at random within each value of `strata`."""
        if len(rows) == len(self.hits) and not self.unseen.any():
            return self
        kept = self._in_found(rows)
        unseen = self.unseen | (self.kept & ~kept)
        # Hits that were dropped before the draw are no part of the sample.
        part = replace(self, kept=kept, unseen=unseen, certain=~unseen & ~kept)
        if self.unseen.any():
            was_filtered = bool((~self.unseen & ~self.kept).any())
            return replace(part, twice_sampled=self.twice_sampled or was_filtered)
        if strata is None:
            strata = np.zeros(len(self.hits), dtype=np.int8)
        sample = drawn_sample(self.hits, np.sort(rows), strata)
        weighting = Weighting.of_draw(sample, kept)
        return replace(part, found=with_sample(self.found, sample), weighting=weighting)

    @property
    def variants(self) -> list[str]:
        """The names of the competing forms, if the hits have any."""
        return list(map(str, self.group_values(VARIANT))) if VARIANT in self.found.columns else []

    def _group_columns(self, group: str) -> list[pl.Series]:
        """For each name in --group, the value of each of `hits`."""
        documents, hits = self.corpus.documents, self.hits
        columns = []
        for name in group_names(group):
            if name in documents.columns:
                columns.append(documents[name].gather(hits.documents))
            elif name in hits.columns:
                columns.append(hits.columns[name])
            else:
                slots = [f"{slot}.word" for slot in hits.slots]
                known = [*hits.columns, *slots, *documents.columns]
                raise WorkbenchError(unknown("field, code or slot", name, known))
        return columns

    def group_of_hits(self, group: str) -> pl.Series:
        """The group of each of `hits`, or null."""
        return group_column(self._group_columns(group))

    def group_values(self, group: str) -> list[object]:
        """The groups that have text or, unless the metadata decides them, hits."""
        if by_documents(self.corpus, group):
            documents = self.corpus.documents.filter(pl.Series(self.documents))
            return distinct_groups([documents[name] for name in group_names(group)])
        columns = self._group_columns(group)
        if len(columns) == 1 and isinstance(columns[0].dtype, pl.Enum):
            return columns[0].dtype.categories.to_list()
        return distinct_groups(columns)

    def in_group(self, group: str, value: object) -> "Selection":
        """One of `group_values`. The sizes follow its metadata fields, and nothing else."""
        parts = group_parts(group, value)
        chosen = self.in_documents(documents_in_group(self.corpus, parts))
        for name, part in parts.items():
            if name in self.corpus.documents.columns:
                continue
            same = rows_equal_to(chosen.found.columns[name], part)
            is_code = self.coding is not None and name in self.coding.columns
            chosen = chosen.keep_passing(same, [name]) if is_code else chosen.take_found(same)
        return chosen

    def lines(self, rows: Mask | Ints | None = None) -> Result:
        """The concordance of some of `hits`, to give back for a row of a result."""
        return concordance_of(self if rows is None else self.take_hits(rows))


class FromSelection(Rows):
    """A table that later steps can take as their hits."""

    selection: Selection


class SelectedLines(Concordance, FromSelection):
    """The concordance of a selection's hits, in any order."""

    def __init__(
        self, selection: Selection, hits: Hits, width: Width | None, attribute: str
    ) -> None:
        super().__init__(hits, width, attribute)
        self.selection = selection


def concordance_of(selection: Selection) -> Result:
    return Result({"hits": SelectedLines(selection, selection.hits, None, "word")})


def lines_at(corpus: StoredCorpus, start: Ints, end: Ints, documents: Mask | None = None) -> Result:
    """The concordance of spans (ends inclusive), for an analysis that has no query."""
    everything = np.ones(corpus.documents.height, dtype=np.bool_)
    selection = Selection.of(Hits(corpus, start, end), everything)
    return concordance_of(selection if documents is None else selection.in_documents(documents))


def select(context: Context, options: QueryOptions, query: str | Inline | None = None) -> Selection:
    """Apply QUERY or --variant (or else `query`), --where, --coding, --keep and the group."""
    query = options.query if query is None else query
    if query is None and options.variant:
        return select_forms(
            context, options, [name_and_value(v, "--variant", "QUERY") for v in options.variant]
        )
    return _narrowed(context, options, _found(context, query, options))


def select_forms(
    context: Context,
    options: QueryOptions,
    forms: Sequence[tuple[str, str | Inline | None]],
    *,
    competing: bool = True,
) -> Selection:
    """The hits of several named queries together, told apart by their column `variant`.

    Forms that are `competing` are counted only in the documents that were searched for them all.
    """
    if len(dict(forms)) < len(forms):
        raise WorkbenchError("The same variant is given twice. Give each its own name and query.")
    parts = [_found(context, query, options) for _, query in forms]
    if any(part.rejected is not None for part in parts):  # then it must be decided for all
        parts = [without_rejected(with_coding(context, part, options), options) for part in parts]
    together = as_variants(list(dict(forms)), parts)
    wheres = tuple(where for part in parts for where in part.wheres)
    together = replace(together, wheres=wheres, is_scoped=any(part.is_scoped for part in parts))
    common = np.logical_and.reduce([part.documents for part in parts])
    if competing and (left_out := int((together.documents & ~common).sum())):
        if not common.any():
            raise WorkbenchError(
                "The variants were searched in different documents, and have none in common: "
                "their --where or their conditions on metadata differ. To compare parts of the "
                "corpus, use one query with --group."
            )
        context.note(f"Left out: {counted(left_out, 'document')} not searched for every variant.")
        together = together.in_documents(common)
    return _narrowed(context, options, together)


def by_period_and_variant(
    selection: Selection, line: Timeline | None
) -> list[tuple[dict[str, Any], Selection]]:
    """The selection in parts, each with the `period` and `variant` that it has."""
    parts: list[tuple[dict[str, Any], Selection]] = [({}, selection)]
    if line:
        parts = [
            ({"period": year}, selection.in_documents(line.during(year)))
            for year in line.periods.first.tolist()
        ]
    return [
        (keys | {VARIANT: name}, part.in_group(VARIANT, name))
        for keys, part in parts
        for name in selection.variants
    ] or parts


def _narrowed(context: Context, options: QueryOptions, selection: Selection) -> Selection:
    corpus = selection.corpus
    if holds_lines(corpus):
        selection = on_lines(context, selection, options.where)
    found = len(selection.found)
    selection = selection.in_documents(document_mask(context, corpus, options.where))
    in_part = len(selection.found)
    selection = apply_keep(context, with_coding(context, selection, options), options)
    note_if_none_is_left(context, found, in_part, len(selection.hits))
    selection = variants_from_column(selection, options.variants_from)
    selection = _with_slot_values(context, selection, options)
    if context.group and not by_documents(corpus, context.group[0]):
        selection = selection.in_group(*context.group)
    note_left_out(context, selection)
    return selection


def _with_slot_values(context: Context, selection: Selection, options: QueryOptions) -> Selection:
    """Give the hits a column for each SLOT.ATTRIBUTE, or SLOT alone, that --group names."""
    found, corpus = selection.found, selection.corpus
    attributes = []
    for name in group_names(options.group):
        slot, _, attribute = name.partition(".")
        if name in found.columns or name in corpus.documents.columns:
            continue
        if attribute or slot in found.slots:
            every = Selection.of(found, selection.documents)
            filled = fillers(replace(every, coding=selection.coding), slot, attribute or None)
            words = filled.words.gather(pl.Series(filled.ids).replace(-1, None))
            found = found.with_columns(**{name: words.replace("", None)})
            attributes.append(filled.attribute)
    selection = replace(selection, found=found)
    if not attributes:
        return selection
    return selection.in_documents(annotated_documents(context, corpus, attributes))


def _found(context: Context, query: str | Inline | None, options: QueryOptions) -> Selection:
    if not options.corpus:
        raise WorkbenchError("CORPUS is needed: the name of the corpus to search.")
    if query is None:
        raise WorkbenchError("QUERY is needed: a word, or a search such as happi* or {give} * up.")
    corpus = context.corpus(options.corpus)
    everything = np.ones(corpus.documents.height, dtype=np.bool_)
    if isinstance(query, str) and is_tree_query(query):
        from workbench.engine.selecting.tree_hits import tree_hits

        hits, searched = tree_hits(context, corpus, query)
        return Selection.of(hits, everything).in_documents(searched)
    if isinstance(query, str) and query.strip().startswith(STEP) and "." not in query:
        rows = context.step(query).rows()
        if isinstance(rows, FromSelection):
            if rows.selection.corpus.fingerprint != corpus.fingerprint:
                raise WorkbenchError(f"The hits of {query} are not in the corpus '{corpus.name}'.")
            if rows.selection.twice_sampled:
                raise WorkbenchError(
                    f"{query} is a sample of a partly coded set of hits, which cannot be scaled "
                    "up. Use a step without --sample."
                )
            return rows.selection.in_runs_of(corpus)
    if isinstance(query, Inline) or query.strip().startswith(STEP) or is_sql_query(query):
        listed = Selection.of(
            listed_hits(corpus, table_of_hits(context, corpus, query)), everything
        )
        if not len(listed.found):
            context.note("The table of hits has no rows.")
        if isinstance(query, Inline):
            return listed
        if is_sql_query(query):
            listed = listed.in_documents(documents_searched_by_sql(context, listed.found, query))
        return listed.in_scope(Scope.of(_formula(context, corpus, query)))
    query = searchable(context, corpus, query)
    hits = find(corpus, query, options.strategy, options.word_lists)
    if not len(hits):
        for reason in explain_no_hits(corpus, query, options.word_lists):
            context.note(reason)
    if scope := query_scope(corpus, query, options.word_lists):
        hits = counted_in(hits, scope.documents)
    annotated = annotated_documents(context, corpus, attributes_read(corpus, query))
    return Selection.of(hits, everything).in_documents(annotated).in_scope(scope)


def _formula(context: Context, corpus: StoredCorpus, source: str) -> Formula:
    """The conditions behind a table of hits: a SELECT's, and those of the steps that it reads."""

    def of_step(name: str) -> Formula:
        known = context.steps.names() if context.steps else []
        result = context.step(next((step for step in known if step.lower() == name.lower()), name))
        if result.provenance and result.provenance.analysis == "sql":
            return _formula(context, corpus, result.provenance.parameters["query"])
        rows = result.rows()
        if (
            isinstance(rows, FromSelection)
            and rows.selection.corpus.fingerprint == corpus.fingerprint
        ):
            earlier = rows.selection.in_runs_of(corpus)
            return AllOf((OnDocuments(earlier.documents), *map(Mixed, earlier.conditions)))
        return True

    if source.strip().startswith(STEP):
        return of_step(source.strip().removeprefix(STEP).partition(".")[0])
    fields = set(corpus.documents.columns)
    if "sentences" in words_in(source):
        fields.remove("size")  # a sentence has a size of its own
    return sql_formula(context, corpus, source, fields, of_step)
