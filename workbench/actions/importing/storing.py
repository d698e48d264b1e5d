"""Writing a corpus file from new texts, from an older file, or from both."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import polars as pl

from workbench.actions.corpus.overview import REPORT, YEAR_SOURCES, overview, year_sources
from workbench.actions.importing.intake import PIPELINE, Intake
from workbench.actions.importing.lines import LineOptions, Sizing
from workbench.annotation.spelling.normalizer import NORM, REG
from workbench.core.errors import WorkbenchError
from workbench.core.result import Result
from workbench.core.task import progress
from workbench.engine.context import Context
from workbench.engine.spellings import source_norms
from workbench.formats.batch import Batch, Document
from workbench.formats.metadata.catalogue import Catalogue
from workbench.formats.metadata.duplicates import Duplicates
from workbench.formats.reading import Finding, Problem
from workbench.store.corpus import StoredCorpus
from workbench.store.database import Connection, create_table
from workbench.store.unpacking import store_origins, stored_batches, stored_documents, stored_table
from workbench.store.writer import CorpusWriter

# Only reading the files shows these problems. The others are found again for the whole corpus.
_LASTING = (
    *(Problem.PASSED_OVER, Problem.LEFT_OUT, Problem.RENAMED, Problem.NO_CLASS),
    *(Problem.NO_HIT, Problem.REPEATED_LINE, Problem.OVERLAP),
)
_DOUBTS = (Problem.DATES_APART, Problem.EDITION_DATE)


class Revision(NamedTuple):
    """A change to the tokens that a corpus has already."""

    batches: Callable[[Iterable[Batch]], Generator[Batch]]
    pipeline: dict[str, Any]  # what the corpus is to remember from now on


def store_corpus(
    context: Context,
    name: str,
    catalogue: Catalogue,
    intake: Intake | None,
    *,
    replace: bool = False,
    keep_old: bool = False,
    revision: Revision | None = None,
    lines: LineOptions | None = None,
) -> Result:
    """With `keep_old`, the corpus's own tokens come first. `lines` is for concordances."""
    sizing = Sizing(context, lines or LineOptions())
    try:
        with context.folder.creating("corpus", name, replace=replace or keep_old) as connection:
            kept = context.folder.corpus(name) if keep_old else None
            _write(connection, kept, catalogue, intake, revision, sizing)
    except OSError as error:
        cause = str(error.strerror or error)
        if error.filename:
            cause += f" ({error.filename})"
        raise WorkbenchError(f"Could not store '{name}': {cause}.") from None
    if intake:
        intake.finish()
    sizing.store_codes(context.folder.corpus(name), catalogue.reading)
    context.notes += catalogue.reading.notes
    if replace or keep_old:
        for model in context.folder.names("model"):
            _note_if_stale(context, model, name)
    context.folder.corpus(name).fill_cache()
    return overview(context, context.corpus(name))


def _write(
    connection: Connection,
    kept: StoredCorpus | None,
    catalogue: Catalogue,
    intake: Intake | None,
    revision: Revision | None,
    sizing: Sizing,
) -> None:
    writer, duplicates = CorpusWriter(connection), Duplicates()

    def watched(batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            duplicates.watch(batch)
            yield batch

    old: list[Document] = []
    lasting: list[Finding] = []
    pipeline: dict[str, Any] = {}
    if kept:
        old, pipeline = stored_documents(kept), kept.facts.get(PIPELINE, {})
        lasting = _inherit_findings(kept, old, catalogue)
        copied = _copied(kept, old)
        if revision:
            copied, pipeline = revision.batches(copied), revision.pipeline
        with closing(copied):
            writer.write(watched(copied))
    if intake:

        def check(new: list[Document]) -> None:
            sizing.facts(catalogue.check(new, old), catalogue.reading, kept)

        with closing(intake.batches(check)) as batches:
            writer.write(watched(batches))
        intake.report(writer.documents[len(old) :])
        pipeline = intake.pipeline_to_remember()
    progress("Storing", 0)
    documents, reading = writer.documents, catalogue.reading
    catalogue.settle(documents[len(old) :], old)
    facts = sizing.facts(documents, reading, kept)
    for copy, first in [] if facts else duplicates.pairs():  # lines have a report of their own
        reading.report(Problem.DUPLICATE, documents[copy].name, f"as {documents[first].name}")
    findings = dict.fromkeys([*lasting, *reading.problems])
    rows = [(str(problem), name, detail) for problem, name, detail in findings]
    store_origins(connection, documents, pl.DataFrame(rows, REPORT, orient="row"))
    sources = [catalogue.dating.sources.get(document.name) for document in documents]
    table = pl.Series("source", sources, pl.String).to_frame()
    create_table(connection, f"_store.{YEAR_SOURCES}", table)
    writer.finish(**{PIPELINE: pipeline}, **facts)


def _copied(corpus: StoredCorpus, documents: list[Document]) -> Generator[Batch]:
    for batch in stored_batches(corpus, documents, "Copying"):
        if source_norms(corpus) == NORM:  # from now on, only `reg` counts as the source's
            batch.entries = batch.entries.with_columns(pl.col(NORM).alias(REG))
        yield batch


def _inherit_findings(
    corpus: StoredCorpus, documents: list[Document], catalogue: Catalogue
) -> list[Finding]:
    """Tell the catalogue how the stored documents were dated. Return the lasting findings."""
    report = stored_table(corpus, "report")
    rows = [] if report is None else report.rows()
    findings = [Finding(Problem(problem), name, detail) for problem, name, detail in rows]
    doubts = {
        each.name: (each.problem, each.detail) for each in findings if each.problem in _DOUBTS
    }
    for document, source in zip(documents, year_sources(corpus), strict=True):
        catalogue.dating.inherit(document, source, doubts.get(document.name))
    return [finding for finding in findings if finding.problem in _LASTING]


def _note_if_stale(context: Context, model: str, corpus: str) -> None:
    try:
        changed = context.folder.changed_sources(context.folder.model(model))
    except WorkbenchError:
        return  # a damaged model is named when it is used
    if corpus.lower() in map(str.lower, changed):
        context.note(
            f"The model '{model}' is stale now, because its corpus changed. Build it again."
        )
