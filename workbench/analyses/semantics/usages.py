"""Map concordance lines by their contexts, and see how well words, senses or texts separate."""

from dataclasses import replace
from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import model_validator

from workbench.analyses.semantics.labels import MAX_LABELS, Labels, TokenSpaceOptions, labels_of
from workbench.analyses.semantics.token_space import (
    MAX_LINES,
    LineVectors,
    context_vectors,
    dimension_names,
    map_panel,
    separation_tables,
)
from workbench.analyses.semantics.usage_profiles import (
    Profiles,
    shares_figure,
    shares_over_time,
    with_sparklines,
)
from workbench.analyses.semantics.usages_wording import usages_finding
from workbench.core.arrays import Floats, Ints, spans
from workbench.core.errors import WorkbenchError
from workbench.core.figure import Figure
from workbench.core.finding import leads_with
from workbench.core.result import LineSource, Result, Row
from workbench.core.step import option
from workbench.core.task import in_parallel, progress
from workbench.core.wording import counted
from workbench.engine import papers
from workbench.engine.context import Context
from workbench.engine.design import design_of
from workbench.engine.fillers import default_attribute
from workbench.engine.groups import rows_equal_to
from workbench.engine.selection import Selection, select
from workbench.engine.timeline import document_mask, timeline
from workbench.query.anchors import anchor_positions, hit_starts
from workbench.query.coding import Coding
from workbench.query.concordance import LINE_COLUMNS, Concordance
from workbench.query.hits import Hits
from workbench.query.sorting import sample_rows
from workbench.stats.blas import slices
from workbench.stats.clusters import k_means, silhouette
from workbench.stats.vector_space import cosines
from workbench.store.lines import require_whole_texts

CLUSTER = "cluster"
_TEXT = LINE_COLUMNS[1:]
_CLUSTERED_DIMENSIONS = 10
_TRIED_CLUSTERS = range(2, 7)
_SAMPLES = 1_000
_LEAST_LINES = 3
_PERIODS = 8  # about so many, without --periods
_FILLERS_AS_LABELS = 10


class Usages(TokenSpaceOptions):
    """Each line gets the mean of its context words' vectors, and multidimensional scaling turns
    those into a map. A logistic regression then predicts each line's label from its place on the
    map. The table `separation` has its accuracy: on the lines that it was fitted to, under
    cross-validation by unit, and when the commonest label is always guessed. Lines without labels
    are clustered. Each cluster or label comes with its typical words, its most central lines and
    its share over time. Without a QUERY, the lines are samples of text, labelled by document.
    """

    main_options = ("query", "label", "clusters", "save_coding")
    counts_by_period = True
    papers = (papers.TOKEN_SPACES,)

    model: str | None = option(
        None,
        "A transformer in place of --vectors: its name on the Hugging Face hub, or a folder.",
        metavar="M",
    )
    sample: int | None = option(
        None,
        f"Maximum number of lines for each label. Default: all, or {_SAMPLES:,} without a QUERY.",
        metavar="N",
        ge=2,
    )
    balance: bool = option(True, "Draw the same number of lines for every label.")
    clusters: int | None = option(
        None, "Cluster the lines, into this number of clusters.", metavar="K", ge=2, le=MAX_LABELS
    )
    save_coding: str | None = option(
        None, "Save the clusters as the column `cluster` of this coding.", metavar="NAME"
    )
    nearest: str | None = option(
        None, "List the lines closest to this one, in the table `nearest`.", metavar="HIT"
    )
    top: int = option(20, "Number of lines that --nearest lists.", metavar="N", rare=True, ge=1)
    dimensions: int = option(
        2,
        "Number of dimensions of the map that the regression uses.",
        metavar="N",
        rare=True,
        ge=2,
        le=50,
    )
    mask: Literal["auto", "yes", "no"] = option(
        "auto",
        "Hide the word itself from the --model. auto hides it if the hits' lemmas differ.",
        rare=True,
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.vectors and self.model:
            raise ValueError("Give --vectors or --model, not both.")
        if self.save_coding and self.group:
            raise ValueError("Each group has its own clusters. Save them without --group.")
        if not self.has_query and (self.model or self.coding or self.keep):
            raise ValueError("--model, --coding and --keep need a QUERY.")
        return self


@leads_with(usages_finding)
def run(context: Context, options: Usages) -> Result:
    selection = select(context, options) if options.has_query else _samples(context, options)
    if not len(selection.hits):
        raise WorkbenchError(" ".join(["There are no lines to map.", *context.notes[:1]]))
    all_labels = _labels(context, selection, options)
    if not options.has_query:
        selection, all_labels = _drawn(selection, all_labels, options)
    rows, vectors = _mapped(context, selection.hits, all_labels, options)
    hits, labels, labelled = (
        selection.hits.take(rows),
        all_labels.take(rows),
        bool(all_labels.names),
    )
    clustering = bool(options.clusters or options.save_coding or not labelled)
    dimensions = options.dimensions
    if clustering:
        dimensions = max(dimensions, _CLUSTERED_DIMENSIONS)
    scaling = vectors.scaled(context, rows, dimensions, options)
    points = scaling[:, : options.dimensions]
    tables, predicted = separation_tables(context, hits, labels, points, options)
    columns = {"predicted": predicted} if labelled else {}
    maps = {"usages": labels} if labelled else {}
    groups = labels
    facts: dict[str, float] = {"saved_clusters": labelled and labels.column == CLUSTER}
    if clustering:
        groups, facts["silhouette"] = _clusters(context, scaling, options)
        columns[CLUSTER] = groups.texts()
        labels = labels if labelled else groups
        if options.save_coding:
            _save(context, hits, columns[CLUSTER], options.save_coding)
    text = _text_of(hits)
    table = pl.DataFrame(
        {"hit": hits.ids(), "label": labels.texts()}
        | dict(zip(dimension_names(options.dimensions), points.T, strict=True))
        | columns
        | ({} if vectors.items is None else {"items": vectors.items[rows]})
    ).hstack(text)
    keys = ["label", CLUSTER] if labelled and clustering else ["label"]
    tables["groups"] = (
        table.group_by(keys).agg(lines=pl.len().cast(pl.Int64)).sort(keys, nulls_last=True)
    )
    if options.nearest:
        tables["nearest"] = _nearest(selection.hits, vectors, rows, table, options)

    key = CLUSTER if clustering else "label"
    profiles = Profiles(hits, groups, key, options.window, inside=not options.has_query)
    central = profiles.central_lines(vectors, rows, text.insert_column(0, table["hit"]))
    tables |= {f"{key}s": profiles.summary(central), "words": profiles.words, "central": central}
    # Clusters, also those that were saved as a coding, are only numbers until words name them.
    named = profiles.named_groups() if groups.column == CLUSTER else groups
    maps[CLUSTER if clustering else "usages"] = named

    def lines(row: Row, column: str | None) -> Result:
        chosen = profiles.lines_with(row["word"]) if "word" in row else np.ones(len(rows), np.bool_)
        for name in ["hit"] if "hit" in row else {"label", CLUSTER} & set(row):
            chosen &= rows_equal_to(table[name], row[name])
        return selection.lines(rows[chosen])

    sources: dict[str, LineSource] = dict.fromkeys({"usages", *tables} - {"regression"}, lines)
    subject = f" of {options.query}" if isinstance(options.query, str) else ""
    figures = [
        Figure(
            name=name,
            title=f"Usages{subject}, by {shown.column}",
            panels=[map_panel(context, scaling, shown, "usages")],
        )
        for name, shown in maps.items()
    ]
    # Labels are known for all hits, and cutting them to equal numbers would distort their shares.
    counted_lines = (selection.take_hits(rows), groups) if clustering else (selection, all_labels)
    if history := _history(context, *counted_lines, key, options):
        tables["periods"], sources["periods"] = history
        tables[f"{key}s"] = with_sparklines(tables[f"{key}s"], tables["periods"], key)
        title = f"The share of each {groups.column} among the usages{subject}"
        legend = dict(zip(groups.names, named.names, strict=True))
        figures.append(shares_figure(tables["periods"], key, legend, title))
    return Result({"usages": table, **tables}, figures, line_sources=sources, facts=facts)


def _history(
    context: Context, selection: Selection, groups: Labels, key: str, options: Usages
) -> tuple[pl.DataFrame, LineSource] | None:
    """The groups' shares by period, and their lines. None where time has nothing to tell."""
    corpus, hits = selection.corpus, selection.hits
    documents = np.bincount(hits.documents[groups.ids >= 0], minlength=len(selection.documents)) > 0
    years = corpus.documents["year"].filter(pl.Series(documents)).drop_nulls()
    if years.n_unique() < 2 or groups.column in ("period", "year", "document"):
        return None
    # The notes would say that undated lines are left out, though the map has them.
    quiet = replace(context, notes=[])
    line = timeline(quiet, corpus, documents, options.periods, about=_PERIODS)
    if outside := int((line.of_document.take(hits.documents)[groups.ids >= 0] < 0).sum()):
        context.note(f"Table periods: {counted(outside, 'line')} in no period cannot be counted.")
    design = design_of(quiet, options, corpus, documents, compared=[groups.column])

    def lines(row: Row, column: str | None) -> Result:
        during = line.during(row["period"]).take(hits.documents)
        return selection.lines(during & (groups.ids == groups.names.index(row[key])))

    return shares_over_time(hits, groups, key, line, design), lines


def _samples(context: Context, options: Usages) -> Selection:
    """The text, cut into lines of two windows each (Hilpert & Correia Saavedra 2017, 3.3)."""
    corpus, length = context.corpus(options.corpus), 2 * options.window
    require_whole_texts(corpus, "Sampling passages", "Give the query <hit/>.")
    documents = document_mask(context, corpus, options.where)
    edges = np.union1d(corpus.stretch_edges, corpus.document_edges)
    counts = np.where(documents[corpus.document_of(edges[:-1])], np.diff(edges) // length, 0)
    numbers = spans(np.zeros_like(counts), counts)
    start = (np.repeat(edges[:-1], counts) + length * numbers).astype(np.int32)
    if len(start) > MAX_LINES:
        start = np.sort(np.random.default_rng(options.seed).choice(start, MAX_LINES, False))
    return Selection.of(Hits(corpus, start, start + length - 1), documents)


def _drawn(selection: Selection, labels: Labels, options: Usages) -> tuple[Selection, Labels]:
    rows = sample_rows(labels.ids + 1, options.sample or _SAMPLES, options.seed)
    return selection.sampled(rows, labels.ids + 1), labels.take(rows)


def _labels(context: Context, selection: Selection, options: Usages) -> Labels:
    labels = labels_of(context, selection, options)
    by_filler = not options.label and labels.column in selection.corpus.lexicon.countable
    if not options.label and options.has_query:
        if len(labels.names) < 2 or (by_filler and len(labels.names) > _FILLERS_AS_LABELS):
            return Labels(labels.column, [], np.full(len(labels.ids), -1))
        context.note(f"Lines are labelled by {labels.column}; --label chooses something else.")
    if not labels.names and not options.clusters:
        raise WorkbenchError(f"No hit has a {labels.column}. Code some, or leave out --label.")
    labels.check_number()
    return labels


def _mapped(
    context: Context, hits: Hits, labels: Labels, options: Usages
) -> tuple[Ints, LineVectors]:
    """The hits that go on the map, and the vectors."""
    if not options.model:
        vectors = context_vectors(context, hits, options, inside=not options.has_query)
        if unusable := int((~vectors.usable).sum()):
            context.note(
                f"Left out: {unusable:,} of {counted(len(hits), 'line')}, with fewer than "
                f"{counted(options.min_items, 'known context item')}."
            )
        return _chosen(context, labels, np.flatnonzero(vectors.usable), options), vectors
    from workbench.analyses.language_models.contextual import token_vectors

    rows = _chosen(context, labels, np.arange(len(hits)), options)
    corpus, positions = hits.corpus, anchor_positions(hits, options.slot)[rows]
    forms = corpus.texts(default_attribute(corpus, None), positions)
    several = forms.str.to_lowercase().n_unique() > 1
    masked = several if options.mask == "auto" else options.mask == "yes"
    if masked:
        context.note("The words themselves are hidden from the model, so only contexts differ.")
    found = token_vectors(context, corpus, positions, options.model, masked=masked)
    usable = np.isin(np.arange(len(hits)), rows)
    return rows, LineVectors(lambda some: found[np.searchsorted(rows, some)].astype(float), usable)


def _chosen(context: Context, labels: Labels, usable: Ints, options: Usages) -> Ints:
    """The usable hits that are left after --sample and --balance."""
    ids = labels.ids[usable]
    sizes = np.bincount(ids + 1, minlength=len(labels.names) + 1)
    size = options.sample or len(ids)
    blank = np.flatnonzero(ids < 0)
    if lost := [name for name, n in zip(labels.names, sizes[1:], strict=True) if not n]:
        context.note(f"No line is left of: {', '.join(lost)}.")
    if options.balance and sizes[1:].any():
        size = min(size, int(sizes[1:][sizes[1:] > 0].min()))
    labelled = sample_rows(ids, size, options.seed)
    if len(labelled) < sizes[1:].sum():
        advice = "; --no-balance keeps unequal groups" if options.balance else ""
        context.note(
            f"Each label's lines were cut at random to {size:,}, from up to "
            f"{sizes[1:].max():,}{advice}."
        )
    if labels.names and len(blank) and not (options.clusters or options.save_coding):
        context.note(
            f"Left out: {counted(len(blank), 'line')} with no {labels.column} (see --clusters)."
        )
        blank = blank[:0]
    blank = blank[sample_rows(ids[blank] + 1, options.sample or len(ids), options.seed)]
    rows = usable[np.sort(np.concatenate([labelled, blank]))]
    if len(rows) < _LEAST_LINES:
        raise WorkbenchError(
            f"Only {len(rows)} of {counted(len(labels.ids), 'line')} can be mapped, and a map "
            f"needs {_LEAST_LINES}. Try a lower --min-items, --no-balance, or a larger model."
        )
    return rows


def _clusters(context: Context, points: Floats, options: Usages) -> tuple[Labels, float]:
    """The clusters, and their mean silhouette."""
    points = points[:, :_CLUSTERED_DIMENSIONS]
    counts = [options.clusters] if options.clusters else _TRIED_CLUSTERS
    tried = []
    for number, count in enumerate(counts):
        progress("Clustering", number, len(counts))
        tried.append(k_means(points, count, options.seed))
    widths = [silhouette(points, clusters, options.seed) for clusters in tried]
    best = Labels.of(CLUSTER, pl.Series(tried[int(np.argmax(widths))] + 1))
    advice = "" if options.clusters else "; --clusters sets another number"
    context.note(
        f"{counted(len(best.names), 'cluster')}, with a mean silhouette of {max(widths):.2f}"
        f"{advice}. Read their lines: k-means finds clusters whether or not there are senses."
    )
    return best, max(widths)


def _save(context: Context, hits: Hits, clusters: pl.Series, name: str) -> None:
    """Store the clusters as codes. No code is changed, and a session adds none to a coding."""
    coding = Coding(context.folder.notes, hits.corpus, name)
    if CLUSTER in coding.columns and coding.values(hits)[CLUSTER].equals(clusters):
        context.note(f"The coding '{name}' has these clusters already.")
    elif coding.anchor is not None and not context.trusted:
        context.note(f"The clusters were not saved: a session does not change the coding '{name}'.")
    elif CLUSTER in coding.columns:
        raise WorkbenchError(
            f"The coding '{name}' has other clusters. Save these under a new name."
        )
    else:
        coding.assign(hits, CLUSTER, clusters)
        context.note(
            f"Saved as the coding '{name}', which can be corrected like any other. To use the "
            f"clusters: --coding {name} --label {CLUSTER}"
        )


def _text_of(hits: Hits) -> pl.DataFrame:
    bare = Concordance(Hits(hits.corpus, hits.start, hits.end))
    parts: list[pl.DataFrame] = []
    for batch in bare.batches():
        progress("Reading the lines", sum(map(len, parts)), len(hits))
        parts.append(batch.select(_TEXT))
    return pl.concat(parts)


def _nearest(
    hits: Hits, vectors: LineVectors, rows: Ints, table: pl.DataFrame, options: Usages
) -> pl.DataFrame:
    """The lines nearest to --nearest, by the cosine of their whole vectors and not on the map."""
    start = hit_starts(hits.corpus, pl.Series([str(options.nearest).strip()]))[0]
    chosen = np.flatnonzero((hits.start == start) & vectors.usable)[:1]
    if not len(chosen):
        raise WorkbenchError(
            f"'{options.nearest}' is no line with a vector. Give --nearest a value from the "
            f"column hit, such as {table['hit'][0]}."
        )
    vector = vectors.of(chosen)[0].astype(float)
    parts = in_parallel(
        lambda part: cosines(vectors.of(rows[part]).astype(float), vector),
        slices(len(rows), 512),
        "Comparing the lines",
    )
    return (
        table.select("hit", "label", pl.Series("similarity", np.concatenate(parts)), *_TEXT)
        .filter(pl.Series(rows != chosen[0]))
        .sort("similarity", descending=True, maintain_order=True)
        .head(options.top)
    )
