"""Find the sentences that a language model puts closest to some examples."""

from typing import Annotated, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from workbench.analyses.language_models.contextual import named_model
from workbench.analyses.language_models.embedding import embedded, sentence_texts
from workbench.analyses.language_models.findings import similar_finding
from workbench.analyses.language_models.similar_sentences import (
    Neighbours,
    example_verbs,
    sentences_with,
    verbs_in,
)
from workbench.core.arrays import Floats, Ints, Mask, spans, unit
from workbench.core.errors import FileError, WorkbenchError
from workbench.core.finding import leads_with
from workbench.core.result import Result
from workbench.core.step import option
from workbench.core.wording import counted
from workbench.engine import papers
from workbench.engine.context import Context
from workbench.engine.options import PeriodOptions, QueryOptions
from workbench.engine.selection import Selection, select
from workbench.engine.sources import Inline, Lines
from workbench.engine.timeline import document_mask, timeline
from workbench.neural.conversion import encoders
from workbench.neural.encoder import Encoder
from workbench.neural.libraries import require_extra
from workbench.query.coding import VARIANT
from workbench.query.hits import Hits
from workbench.store.corpus import StoredCorpus

MAX_NEIGHBOURS = 100_000
MAX_EXAMPLES = 100_000
EXACT_EXAMPLES = 200  # with more hits than this, their stored vectors are averaged instead
SPARE_CANDIDATES = 40


class Similar(QueryOptions, PeriodOptions):
    """Sentences are ranked by the cosine of their vectors with the examples' mean vector. The
    examples are the lines of --examples, or else the sentences that hold QUERY's hits. Each
    sentence's vector is computed only once, and an interrupted run continues where it stopped.
    The table `matches` counts the neighbours that match QUERY, each --variant and --against.
    `verbs` lists the neighbours' verbs, and with --coding, `codes` gives each code's share. With
    --periods, each period has its own neighbours. This needs the extra `neural`.
    """

    main_options = ("query", "examples", "top", "where")
    papers = (papers.PROBES, papers.SENTENCE_TRANSFORMERS)
    not_offered = ("slot", "attribute")  # whole sentences are compared

    examples: Lines | None = option(
        None, "A file with one example sentence on each line.", metavar="FILE"
    )
    model: str = option(
        "sentence-transformers/all-MiniLM-L6-v2", "A name on the Hugging Face hub, or a folder."
    )
    top: int = option(20, "Number of neighbours.", metavar="N", ge=1, le=MAX_NEIGHBOURS)
    against: str | None = option(
        None, "A second query, whose matches among the neighbours are counted too.", metavar="QUERY"
    )
    unmatched: bool = option(
        False, "Rank only the sentences without a hit, to see what QUERY misses."
    )
    # It changes no result, so a session does not record it.
    scheduler: Annotated[str | None, Field(exclude=True)] = option(
        None,
        "Compute the vectors on the Dask cluster at this address.",
        metavar="ADDRESS",
        rare=True,
    )

    @model_validator(mode="after")
    def _something_to_be_like(self) -> Self:
        if not self.has_query and not self.examples:
            raise ValueError("Give --examples FILE, or a QUERY whose hits are the examples.")
        if self.unmatched and not self.has_query:
            raise ValueError("--unmatched needs a QUERY.")
        return self


@leads_with(similar_finding)
def run(context: Context, options: Similar) -> Result:
    require_extra()
    corpus = context.corpus(options.corpus)
    examples = _example_lines(options.examples) if options.examples else []
    own, documents = _own_hits(context, options)
    with_hit = np.zeros(len(corpus.sentence_edges) - 1, dtype=np.bool_)
    for hits in own.values():
        with_hit |= sentences_with(hits)
    if not examples and not with_hit.any():
        raise WorkbenchError("There is no hit to take as an example. Try the query with `search`.")
    queries = dict(own)
    if options.against is not None:
        uncoded = options.model_copy(update={"coding": None, "keep": None})
        against = select(context, uncoded, options.against)
        against.require_size()
        queries["against"], documents = against.hits, documents & against.documents
    eligible = ~with_hit if options.unmatched else None
    strata = _strata(context, corpus, documents, options.periods, eligible)
    if options.coding:
        context.coding(corpus, options.coding)  # refuse a wrong name before the long work begins
    sources = np.flatnonzero(with_hit) if not examples else np.zeros(0, np.int64)
    needed = np.zeros_like(with_hit)
    for sentences in (*strata.values(), sources):
        needed[sentences] = True

    files = named_model(context, options.model)
    exact, fast = encoders(files)
    stored = embedded(context, corpus, needed, files, fast, options.scheduler)
    if len(sources) > EXACT_EXAMPLES:
        direction = unit(stored.mean(sources))
    else:
        texts = examples or sentence_texts(corpus, sources)
        direction = unit(exact.vectors(texts, "Embedding the examples").mean(axis=0))
    rough = stored.cosines(list(strata.values()), direction)
    ranking = pl.concat(
        _nearest(corpus, exact, direction, sentences, cosines, options.top).with_columns(
            period=pl.lit(period, pl.Int64)
        )
        for (period, sentences), cosines in zip(strata.items(), rough, strict=True)
    )
    context.note(
        f"Searched {counted(sum(map(len, strata.values())), 'sentence')} for the mean of "
        f"{counted(len(examples) or len(sources), 'example')}. Their vectors are the model "
        f"'{stored.name}'."
    )
    if not examples and not options.unmatched:
        context.note("The examples can be their own neighbours; --unmatched leaves them out.")
    neighbours = Neighbours(_coded(context, options, corpus, ranking), ranking, strata, queries)
    known = example_verbs(corpus, examples) if examples else verbs_in(corpus, sources)["verb"]
    return neighbours.result(context, known)


def _example_lines(file: Inline) -> list[str]:
    lines = [" ".join(line.split()) for line in file.lines()]
    if not 0 < len(lines) <= MAX_EXAMPLES:
        raise FileError(file.name, None, f"it needs 1 to {MAX_EXAMPLES:,} sentences, one a line.")
    return lines


def _own_hits(context: Context, options: Similar) -> tuple[dict[str, Hits], Mask]:
    """The hits of QUERY or of each variant, and the documents that were searched for them."""
    if not options.has_query:
        return {}, document_mask(context, context.corpus(options.corpus), options.where)
    selection = select(context, options)
    selection.require_size()  # the base rate divides by the sentences of these documents
    hits = {"query": selection.hits}
    if options.variant:
        hits = {name: selection.in_group(VARIANT, name).hits for name in selection.variants}
    return hits, selection.documents


def _strata(
    context: Context, corpus: StoredCorpus, chosen: Mask, periods: str | None, eligible: Mask | None
) -> dict[int | None, Ints]:
    """The sentences to search in each period. Without periods, they are all under None."""
    if not chosen.any():
        raise WorkbenchError("QUERY and --against search different documents. Let them share some.")
    documents: dict[int | None, Mask] = {None: chosen}
    if periods:
        line = timeline(context, corpus, chosen, periods)
        documents = {first: line.during(first) for first in line.periods.first.tolist()}
    firsts = np.searchsorted(corpus.sentence_edges, corpus.document_edges)
    strata = {key: spans(firsts[:-1][own], firsts[1:][own]) for key, own in documents.items()}
    if eligible is not None:
        strata = {key: own[eligible[own]] for key, own in strata.items()}
    strata = {key: own for key, own in strata.items() if len(own)}
    if not strata:
        raise WorkbenchError("Every sentence has a hit, so --unmatched leaves none to rank.")
    return strata


def _nearest(
    corpus: StoredCorpus,
    exact: Encoder,
    direction: Floats,
    sentences: Ints,
    rough: Floats,
    top: int,
) -> pl.DataFrame:
    """The stored vectors pick candidates, and the model in full precision ranks those."""
    count = min(2 * top + SPARE_CANDIDATES, len(rough))
    close = np.flatnonzero(rough >= np.partition(rough, -count)[-count])
    candidates = sentences[close[np.argsort(-rough[close], kind="stable")[:count]]]
    vectors = unit(exact.vectors(sentence_texts(corpus, candidates), "Ranking the neighbours"))
    # Beyond six decimal places, a cosine depends on the processor.
    similarity = (vectors.astype(np.float64) * direction).sum(axis=1).round(6)
    table = pl.DataFrame({"sentence": candidates, "similarity": similarity})
    nearest = table.sort(-pl.col("similarity"), "sentence").head(top)
    return nearest.with_columns(rank=pl.int_range(1, pl.len() + 1))


def _coded(
    context: Context, options: Similar, corpus: StoredCorpus, ranking: pl.DataFrame
) -> Selection:
    """The neighbours as hits, with their codes. --keep is for QUERY's hits if there are any."""
    edges, sentences = corpus.sentence_edges, ranking["sentence"].to_numpy()
    listed = pl.DataFrame({"cpos": edges[sentences], "cpos_end": edges[sentences + 1] - 1})
    own = options.model_copy(update={"keep": None}) if options.has_query else options
    return select(context, own, Inline(name="neighbours", text=listed.write_csv()))
