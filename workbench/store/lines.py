"""A corpus that holds the lines of a concordance from another tool, and not whole texts.

Its tokens were chosen for standing near a hit, so they are no sample of the language. Each line is
a stretch of its own, and its hit is a region. The file's fact LINES marks such a corpus.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError
from workbench.formats.lines.sizes import FIRST, HITS, LAST, OWN_COLUMNS, SIZE, folded
from workbench.formats.reading import StatedHits
from workbench.store.corpus import StoredCorpus
from workbench.store.spans import Spans

LINES = "lines"
HIT_QUERY = "<hit/>"
# The analyses that need only hits and their contexts, or the sizes that the user gives.
_WORK_ON_LINES = {
    *("search", "sql", "frequency", "spellings", "collexemes", "periodize"),
    *("alternation", "growth", "usages"),
}


@dataclass(frozen=True)
class LineFacts:
    """What is known of the corpus that the lines were taken from."""

    downloads: list[StatedHits]
    lines: int
    hits: int | None  # of which the lines are a sample, if the user has said so
    sizes: pl.DataFrame | None  # as `read_sizes` gives them; a row is called a cell

    @classmethod
    def of(cls, facts: Mapping[str, Any]) -> Self:
        own = facts[LINES]
        downloads = [StatedHits("", lines, hits) for lines, hits in own["downloads"]]
        sizes = pl.DataFrame(dict(own["sizes"])) if own["sizes"] else None
        return cls(downloads, own["lines"], own["hits"], sizes)

    def stored(self) -> dict[str, Any]:
        columns = [] if self.sizes is None else self.sizes.to_dict(as_series=False).items()
        own = {
            "downloads": [[each.lines, each.hits] for each in self.downloads],
            "lines": self.lines,
            "hits": self.hits,
            "sizes": list(columns),
        }
        return {LINES: own}

    def sizes_or_empty(self) -> pl.DataFrame:
        if self.sizes is None:
            return pl.DataFrame(schema=dict.fromkeys((FIRST, LAST, SIZE), pl.Int64))
        return self.sizes

    @property
    def size_fields(self) -> list[str]:
        return [name for name in self.sizes_or_empty().columns if name not in OWN_COLUMNS]

    @property
    def has_hits_by_period(self) -> bool:
        return HITS in self.sizes_or_empty()

    @property
    def all_hits(self) -> int | None:
        """The number of hits that the lines stand for. None if the downloads disagree on it."""
        if self.hits:
            return self.hits
        if all((each.hits or 0) <= each.lines for each in self.downloads):
            return self.lines
        # Downloads that state the same number are pages of one concordance.
        stated = {each.hits for each in self.downloads}
        return max(stated.pop() or 0, self.lines) if len(stated) == 1 else None

    def cells_of(self, documents: pl.DataFrame) -> Ints:
        """The row of `sizes` that covers each document, or -1."""
        sizes, fields = self.sizes_or_empty(), self.size_fields
        if sizes.is_empty() or not set(fields) <= set(documents.columns):
            return np.full(documents.height, -1)
        spans = sizes.select(FIRST, LAST).unique().sort(FIRST)
        years = documents["year"].cast(pl.Int64)
        span = (spans[FIRST].search_sorted(years, "right").cast(pl.Int64) - 1).clip(0)
        firsts = spans[FIRST].gather(span)
        inside = ((firsts <= years) & (years <= spans[LAST].gather(span))).fill_null(False)
        own = pl.DataFrame([firsts.set(~inside, None), *(folded(documents[f]) for f in fields)])
        cells = pl.DataFrame([sizes[FIRST], *(folded(sizes[f]) for f in fields)])
        joined = own.join(
            cells.with_row_index("(cell)"), own.columns, "left", maintain_order="left"
        )
        return joined["(cell)"].cast(pl.Int64).fill_null(-1).to_numpy()


def hit_spans(corpus: StoredCorpus) -> Spans:
    """The hit of each line."""
    return corpus.regions.layer("hit").spans


def holds_lines(corpus: StoredCorpus) -> bool:
    return LINES in corpus.facts


def works_on(analysis: str, corpus: StoredCorpus) -> bool:
    """Whether the analysis with this name can use the corpus."""
    return analysis in _WORK_ON_LINES or not holds_lines(corpus)


def require_whole_texts(corpus: StoredCorpus, what: str, advice: str = "") -> None:
    """`what` is the subject of the message, such as "Counting verb frames"."""
    if holds_lines(corpus):
        raise WorkbenchError(
            f"{what} needs whole texts, and '{corpus.name}' holds only the lines of a concordance. "
            f"{advice}".strip()
        )


def check_analysis(analysis: str | None, corpus: StoredCorpus) -> None:
    """Refuse an analysis that would take the lines for a corpus. None stands for an action."""
    if analysis is not None and not works_on(analysis, corpus):
        require_whole_texts(
            corpus,
            f"`workbench {analysis}`",
            "Lines can be searched, coded and counted, and given to collexemes, periodize, "
            "alternation, growth and usages.",
        )
