"""Turning a user's paths and options into batches, for `import` and `corpus extend`."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from itertools import groupby
from typing import Any, cast

import polars as pl

from workbench.actions.importing.options import IntakeOptions
from workbench.annotation.parsing import Parser
from workbench.annotation.pipeline import Pipeline
from workbench.annotation.raw_text import Chunk, RawText, chunks
from workbench.annotation.resuming import KeptChunks
from workbench.annotation.spelling.batches import normalized
from workbench.annotation.spelling.normalizer import NORM, REG
from workbench.annotation.spelling.storage import change_corrections, normalizer_for
from workbench.annotation.word_classes import TAGSETS, WordClasses, load_tagset
from workbench.core.errors import WorkbenchError
from workbench.core.files import user_path
from workbench.core.task import progress
from workbench.core.wording import counted, some_of
from workbench.formats.batch import Batch, Document
from workbench.formats.files.detection import format_of, reader_of
from workbench.formats.files.finding import Finder
from workbench.formats.files.inputs import Input
from workbench.formats.files.survey import without_companions, without_second_formats
from workbench.formats.readers.sentences import Item, Paragraph, Sentence, sentence_batches
from workbench.formats.reading import Problem, Reading
from workbench.store.corpus import StoredCorpus
from workbench.store.folder import Folder

PIPELINE = "pipeline"  # the fact under which a corpus remembers how it was annotated
# The languages whose three-letter code or name does not begin with their two-letter code.
_LANGUAGE_CODES = {"ger": "de", "spa": "es", "dut": "nl", "swe": "sv", "por": "pt", "pol": "pl"}


def _pipeline(options: IntakeOptions, extended: StoredCorpus | None) -> Pipeline:
    tagset = load_tagset(options.tagset) if options.tagset else None
    pipeline = Pipeline(options.model, options.language, tagset, options.spelling, options.no_parse)
    if extended:
        query = "SELECT pos, sum(count)::BIGINT FROM _store.lexicon WHERE pos NOT NULL GROUP BY pos"
        pipeline.tag_counts = dict(extended.frame(query).rows())
        pipeline.remembered = extended.facts.get(PIPELINE, {})
    return pipeline


class Intake:
    """Reads the files of one import. `extended` is the corpus that they are added to, if any."""

    def __init__(
        self,
        folder: Folder,
        name: str,
        options: IntakeOptions,
        preview: bool = False,
        extended: StoredCorpus | None = None,
        new_corrections: Mapping[str, str] | None = None,
    ) -> None:
        self.reading = Reading(
            format=options.format,
            columns=(options.columns or "").replace(",", " ").split() or None,
            encoding=options.encoding,
            document_element=options.document_element,
            text_column=options.text_column,
            footnotes=options.footnotes,
            preview=preview,
        )
        self.sheet = options.sheet()
        self.formats: dict[str, str] = {}  # of each file that has been reached
        self.attributes: set[str] = set()  # those that any token has, apart from its norm
        self._paths = options.paths
        own = [options.metadata, None if options.tagset in TAGSETS else options.tagset]
        self._avoid = [folder.path, *(user_path(path) for path in own if path)]
        self._pipeline = _pipeline(options, extended)
        self._classes = WordClasses(self._pipeline.word_classes, self.reading)
        self._workspace, self._name = folder.path, name
        self._new_corrections = new_corrections or {}
        self._normalizer = normalizer_for(
            self._workspace, name, self._pipeline.speller, self._new_corrections
        )
        kept = KeptChunks.of(self._workspace, name, options.scheduler, self.reading.note)
        self._raw = RawText(self.reading, self._pipeline.parser, self._normalizer, kept)
        self._documents: list[Document] = []  # those that have been read
        self._current: Input | None = None
        self._bytes_done = self._bytes_in_all = 0

    def batches(self, check: Callable[[list[Document]], None] = lambda _: None) -> Generator[Batch]:
        """`check` gets all the documents before any raw text is parsed, and may refuse them."""
        with ExitStack() as resources:
            parts = resources.enter_context(closing(self._parts(self._files(resources))))
            parsed = self._raw.batches(parts, lambda: check(self._documents))
            for batch, was_raw in resources.enter_context(closing(parsed)):
                if was_raw:
                    self._classes.add(batch)
                texts = batch.entries.select(pl.col(pl.String)).drop(self.attributes, strict=False)
                texts = texts.drop(NORM, REG, strict=False)
                columns = [*texts, *(() if batch.token_values is None else batch.token_values)]
                self.attributes |= {column.name for column in columns if (column != "").any()}
                yield batch
        if not self._documents:
            raise WorkbenchError(self._nothing_found())

    def _files(self, resources: ExitStack) -> Iterable[Input]:
        found = Finder(self.reading, resources, self._avoid).inputs(self._paths)
        texts = without_companions(found, self.reading)
        if self.reading.preview:
            return texts
        files = without_second_formats(list(texts), self.reading)
        self._bytes_in_all = sum(file.size for file in files)
        return files

    def _parts(self, files: Iterable[Input]) -> Generator[Batch | Chunk]:
        for name, alike in groupby(self._recognized(files), lambda pair: pair[0]):
            self._classes.start_format()
            items = reader_of(name)((file for _, file in alike), self.reading)
            for part in self._assembled(items):
                self._documents += part.documents
                yield self._classes.add(part) if isinstance(part, Batch) else part

    def _recognized(self, files: Iterable[Input]) -> Iterator[tuple[str, Input]]:
        for file in files:
            self._bytes_done += self._current.size if self._current else 0
            self._current = file
            if name := format_of(file, self.reading):
                self._refuse_lines_beside_texts(file, name)
                self.formats[file.name] = name
                yield name, file
            else:
                file.forget()

    def _refuse_lines_beside_texts(self, file: Input, name: str) -> None:
        first, kind = next(iter(self.formats.items()), (file.name, name))
        if (kind == "concordance") != (name == "concordance"):
            lines, text = (first, file.name) if kind == "concordance" else (file.name, first)
            raise WorkbenchError(
                f"{lines} is a concordance, and {text} is not. A corpus holds either lines or "
                "whole texts, so name only the files of one kind."
            )

    def _assembled(self, items: Iterable[Item]) -> Iterator[Batch | Chunk]:
        for kind, run in groupby(self._with_documents(items), lambda pair: type(pair[1])):
            if kind is Batch:
                yield from normalized((cast(Batch, batch) for _, batch in run), self._normalizer)
            elif kind is Sentence:
                batches = sentence_batches(cast(Any, run), self.reading.preview)
                yield from normalized(batches, self._normalizer)
            else:
                yield from chunks(cast(Any, run))

    def _with_documents(
        self, items: Iterable[Item]
    ) -> Iterator[tuple[Document | None, Batch | Sentence | Paragraph]]:
        """Each item with the document that it opens. A document with no text is dropped."""
        opened = None
        for number, item in enumerate(items):
            if self._current and (isinstance(item, Batch) or not number % 1024):
                done = self._bytes_done + self._current.share_read * self._current.size
                progress("Reading", done, self._bytes_in_all or None)
            if isinstance(item, Document):
                opened = item
            else:
                yield opened, item
                opened = None

    def _nothing_found(self) -> str:
        message = f"There are no tokens to import in {some_of(self._paths, 3)}."
        passed = [f"{finding.name} ({finding.detail})" for finding in self.reading.problems]
        passed += [f"{name} (no tokens, as {kind})" for name, kind in self.formats.items()]
        if passed:
            message += f" Passed over: {some_of(passed, 3)}"
        return message

    def report(self, documents: list[Document]) -> None:
        """Once all is read, report the files that gave no tokens and what was left out."""
        with_tokens = {document.file for document in documents}
        for name, kind in self.formats.items():
            if name not in with_tokens:
                self.reading.report(Problem.PASSED_OVER, name, f"no tokens, as {kind}")
        for kind, words in self.reading.words_left_out.items():
            self.reading.report(Problem.LEFT_OUT, kind, counted(words, "word"))
        for tag in self._classes.unknown_tags():
            self.reading.report(Problem.NO_CLASS, tag)
        if self._raw.was_needed and self._raw.parser.can_tag:
            self._note_other_language(documents, self._raw.parser)
        counts = Counter(kind for name, kind in self.formats.items() if name in with_tokens)
        listed = ", ".join(f"{count:,} as {kind}" for kind, count in counts.items())
        self.reading.notes.insert(0, f"Files read: {listed}.")

    def _note_other_language(self, documents: list[Document], parser: Parser) -> None:
        languages = Counter(each.fields.get("language", "").lower() for each in documents)
        language = max(languages, key=languages.__getitem__, default="")
        code = _LANGUAGE_CODES.get(language[:3], language[:2])
        if language and parser.language not in (code, "xx"):
            self.reading.note(
                f"The headers say that these texts are in '{language}', but the model "
                f"{parser.name} is for '{parser.language}'. If so, its tags and lemmas are wrong. "
                "Import again with a --model for that language, or with --model none."
            )

    def pipeline_to_remember(self) -> dict[str, Any]:
        return self._pipeline.to_remember(self._raw.parser if self._raw.was_needed else None)

    def finish(self) -> None:
        """Once the corpus is stored, keep its new corrections and delete the parsed chunks."""
        if self._new_corrections:
            change_corrections(self._workspace, self._name, self._new_corrections)
        self._raw.kept.clear()
