"""What readers yield that go sentence by sentence, or paragraph by paragraph, and not by arrays."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from workbench.formats.batch import (
    DOCUMENT,
    GAP,
    SENTENCE,
    SPACE_AFTER,
    Batch,
    Document,
    Multiwords,
    Tags,
)

_BATCH_TOKENS = 1 << 18  # few, because each is a Python object
_PREVIEW_TOKENS = 1 << 13


class Token(NamedTuple):
    word: str
    lemma: str | None = None
    pos: str | None = None
    upos: str | None = None
    feats: str | None = None
    dep: str | None = None
    space_after: bool = True
    norm: str | None = None  # the modern spelling, if the source gives it
    leaf: str | None = None  # the tag and the text of a tree's leaf, as the source has them


class Tag(NamedTuple):
    """The start or the end of a region."""

    position: int  # how many tokens of its sentence, or characters of its paragraph, come before
    name: str
    attributes: Mapping[str, str] | None  # None for the end


class Multiword(NamedTuple):
    """One written word that stands for several tokens of a sentence."""

    first: int
    size: int
    written: str


@dataclass(slots=True)
class Sentence:
    tokens: list[Token]
    heads: list[int] | None = None  # the distance from each token to its head; 0 for none
    tags: list[Tag] = field(default_factory=list)
    gaps: list[int] = field(default_factory=list)  # the tokens that follow lost text
    multiwords: list[Multiword] = field(default_factory=list)


@dataclass(slots=True)
class Paragraph:
    """Raw text, which is still to be tokenized."""

    text: str
    opens: int = SENTENCE
    tags: list[Tag] = field(default_factory=list)


# What a reader yields. A Document is followed by its sentences or paragraphs, if it has any.
Item = Batch | Document | Sentence | Paragraph
Part = TypeVar("Part")


def last_end_tags(tags: Iterable[Tag], position: int) -> Iterator[Tag]:
    """Of the tags after a document's last word, those that end a region with words in it."""
    started: Counter[str] = Counter()
    for tag in tags:
        if tag.attributes is not None:
            started[tag.name] += 1
        elif started[tag.name]:
            started[tag.name] -= 1
        else:
            yield Tag(position, tag.name, None)


class SentenceBuilder:
    """Collects the tokens, tags and gaps of one document into sentences."""

    def __init__(self) -> None:
        self.current = Sentence([])
        self._finished: list[Sentence] = []

    def start_region(self, name: str, attributes: Mapping[str, str]) -> None:
        self.current.tags.append(Tag(len(self.current.tokens), name, attributes))

    def end_region(self, name: str) -> None:
        self.current.tags.append(Tag(len(self.current.tokens), name, None))

    def add_gap(self) -> None:
        self.current.gaps.append(len(self.current.tokens))

    def set_last_space(self, wanted: bool) -> None:
        """Say whether a space follows the last token, which may be in the previous sentence."""
        tokens = self.current.tokens
        if not tokens and self._finished:
            tokens = self._finished[-1].tokens
        if tokens and tokens[-1].space_after != wanted:
            tokens[-1] = tokens[-1]._replace(space_after=wanted)

    def end_sentence(self) -> None:
        """If there are no tokens yet, the tags and gaps so far wait for the next sentence."""
        ended = self.current
        if ended.tokens:
            self._finished.append(ended)
            self.current = Sentence([])
            if len(ended.tokens) in ended.gaps:
                ended.gaps = [place for place in ended.gaps if place < len(ended.tokens)]
                self.add_gap()

    def take(self) -> list[Sentence]:
        """The sentences that can no longer change. The last one may still get end tags."""
        ready, self._finished = self._finished[:-1], self._finished[-1:]
        return ready

    def finish(self) -> list[Sentence]:
        """The remaining sentences, at the end of the document."""
        self.end_sentence()
        if self._finished:
            last = self._finished[-1]
            last.tags += last_end_tags(self.current.tags, len(last.tokens))
        return self._finished


def gathered(
    parts: Iterable[Part], length: Callable[[Part], int], size: int
) -> Iterator[list[Part]]:
    """Cut the parts into runs. A run ends with the part that brings its length up to `size`."""
    run, held = [], 0
    for part in parts:
        run.append(part)
        held += length(part)
        if held >= size:
            yield run
            run, held = [], 0
    if run:
        yield run


def sentence_batches(
    sentences: Iterable[tuple[Document | None, Sentence]], preview: bool
) -> Iterator[Batch]:
    """Each sentence comes with the document that it opens, if any."""
    size = _PREVIEW_TOKENS if preview else _BATCH_TOKENS
    return map(_batch, gathered(sentences, lambda pair: len(pair[1].tokens), size))


def _batch(sentences: list[tuple[Document | None, Sentence]]) -> Batch:
    numbers: dict[Token, int] = {}
    tokens = [numbers.setdefault(t, len(numbers)) for _, each in sentences for t in each.tokens]
    opens, heads = np.zeros(len(tokens), np.uint8), np.zeros(len(tokens), np.int32)
    tags: list[tuple[int, str, Mapping[str, str] | None]] = []
    multiwords: list[Multiword] = []
    start = 0
    for document, sentence in sentences:
        opens[start] = SENTENCE
        for place in sentence.gaps:
            opens[start + place] = GAP
        if document:
            opens[start] = DOCUMENT
        if sentence.heads:
            heads[start : start + len(sentence.heads)] = sentence.heads
        tags += [(start + place, name, attributes) for place, name, attributes in sentence.tags]
        multiwords += [each._replace(first=start + each.first) for each in sentence.multiwords]
        start += len(sentence.tokens)
    # A gap cuts its sentence in two, and a token's head must be in its own sentence.
    sentence_of = np.cumsum(opens > 0)
    heads[sentence_of.take(np.arange(len(heads)) + heads) != sentence_of] = 0

    schema = {name: pl.Boolean if name == SPACE_AFTER else pl.String for name in Token._fields}
    entries = pl.DataFrame(dict(zip(schema, zip(*numbers, strict=True), strict=True)), schema)
    entries = entries.drop(name for name in ("norm", "leaf") if not entries[name].count())
    documents = [document for document, _ in sentences if document]
    batch = Batch(entries, np.array(tokens), opens, documents, heads)
    if tags:
        batch.tags = Tags.of(tags)
    if multiwords:
        first, sizes, written = zip(*multiwords, strict=True)
        batch.multiwords = Multiwords(np.array(first), np.array(sizes), pl.Series(written))
    return batch
