"""What the user has said about the files, and what the readers have to report."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import polars as pl

from workbench.formats.files.companions import Companions
from workbench.formats.files.inputs import BLOCK_BYTES, Input

PREVIEW_BYTES = 1 << 18
OTHER_WORKSHEET = "a worksheet with other columns than the first"
NOTES = "notes"  # the kind of left-out text that --footnotes can keep


class Problem(StrEnum):
    PASSED_OVER = "file passed over"
    LEFT_OUT = "text left out"
    UNDATED = "undated document"
    DATES_APART = "dates far apart"
    EDITION_DATE = "only an edition's date"
    NO_ROW = "text with no row in the sheet"
    NO_TEXT = "sheet row with no text"
    DUPLICATE = "duplicate text"
    RENAMED = "document renamed, as its id was taken"
    NO_CLASS = "tag with no word class"
    NO_HIT = "line with no hit, left out"
    REPEATED_LINE = "repeated line, kept"
    OVERLAP = "line of an earlier file, counted once"


class Finding(NamedTuple):
    """One row of an import's report."""

    problem: Problem
    name: str  # of the file, document or tag
    detail: str


class StatedHits(NamedTuple):
    """How many lines a download has, and of how many hits, if its heading says so."""

    file: str
    lines: int
    hits: int | None


class LinesRead(NamedTuple):
    """What the reader of concordances found, beside the tokens."""

    downloads: list[StatedHits]
    line_count: int
    codes: pl.DataFrame  # the user's columns, with a row for each line in the corpus's order


@dataclass
class Reading:
    format: str | None = None
    columns: list[str] | None = None
    encoding: str = "utf-8"
    document_element: str | None = None
    text_column: str | None = None
    footnotes: str | None = None  # keep or omit; None leaves it to the reader
    codes: list[str] | None = None  # a concordance's columns of codes; empty for all added ones
    lines: LinesRead | None = None
    preview: bool = False  # only the start of the corpus is wanted
    companions: Companions = field(default_factory=Companions)
    notes: list[str] = field(default_factory=list)
    problems: list[Finding] = field(default_factory=list)
    words_left_out: Counter[str] = field(default_factory=Counter)  # by the kind of text

    @property
    def block_bytes(self) -> int:
        return PREVIEW_BYTES if self.preview else BLOCK_BYTES

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def report(self, problem: Problem, name: str, detail: str = "") -> None:
        self.problems.append(Finding(problem, name, detail))

    def pass_over(self, file: Input, reason: str) -> None:
        self.report(Problem.PASSED_OVER, file.name, reason)

    def leave_out(self, kind: str, text: str) -> None:
        """Count the words of a text that is in the file and will not be in the corpus."""
        if words := count_words(text):
            self.words_left_out[kind] += words


def count_words(text: str) -> int:
    """A word is anything between spaces that has a letter or a digit."""
    return sum(any(map(str.isalnum, part)) for part in text.split())
