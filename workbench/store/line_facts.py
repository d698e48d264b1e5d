"""The sizes and the number of hits that a corpus of concordance lines stands for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from workbench.core.arrays import Ints
from workbench.formats.lines.sizes import FIRST, HITS, LAST, OWN_COLUMNS, SIZE, folded
from workbench.formats.reading import StatedHits
from workbench.store.lines import LINES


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
