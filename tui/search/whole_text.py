"""The whole text of a hit's document, with all its hits marked."""

from itertools import pairwise
from typing import ClassVar

import numpy as np
from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Footer

from workbench.core.arrays import Ints, region_of, spans
from workbench.core.wording import counted
from workbench.output.text import printable
from workbench.query.concordance import shown_words, widened
from workbench.query.hits import Hits
from workbench.query.whole_text import paragraph_edges

from ..views.paged import PagedView
from ..views.status import Plain

_MOST_TOKENS = 1_000_000  # on each side of the hit, for a corpus that is one document
_WIDEST = 100
_INDENT = "  "  # of a paragraph's first line


class TextLayout:
    """The document of `hit`, with those of `hits` that lie in it. Create it in a job."""

    def __init__(self, hits: Hits, hit: Hits, width: int) -> None:
        corpus, here = hits.corpus.whole, int(widened(hit).start[0])
        row = int(corpus.document_of(hit.start)[0])
        document = corpus.documents.row(row, named=True)
        self.title = " · ".join(
            str(v) for n, v in document.items() if v is not None and n != "size"
        )
        first, stop = corpus.document_edges[row : row + 2].tolist()
        if here - first > _MOST_TOKENS or stop - here > _MOST_TOKENS:
            first, stop = max(first, here - _MOST_TOKENS), min(stop, here + _MOST_TOKENS)
            self.title = f"A part of {self.title}"
        self._words, self._spaced = shown_words(corpus, np.arange(first, stop))
        types = self._words.unique()
        widths = self._words.replace_strict(types, [cell_len(printable(word)) for word in types])
        self._ends = np.append(0, np.cumsum(widths.to_numpy() + self._spaced))
        self._paragraphs = paragraph_edges(corpus, first, stop) - first
        self._opens_paragraph = set(self._paragraphs.tolist())
        own = widened(hits.take((hits.start >= first) & (hits.start < stop)))
        self._marked = np.zeros(stop - first, dtype=np.bool_)
        self._marked[spans(own.start, np.minimum(own.end + 1, stop)) - first] = True
        self.hit_starts: Ints = np.sort(own.start) - first
        self.current = int(np.searchsorted(self.hit_starts, here - first))
        self.width = 0
        self.wrap(width)

    def wrap(self, width: int) -> None:
        """Find the first token of each line. A line ends at a space, if it has one."""
        if width == self.width:
            return
        self.width, room = width, max(min(width, _WIDEST) - 2 - len(_INDENT), 1)
        fitting = np.searchsorted(self._ends, self._ends[:-1] + room + 1, "right") - 1
        after_space = np.append(True, self._spaced) * np.arange(len(self._ends))
        last_break = np.maximum.accumulate(after_space)
        starts = []
        for start, stop in pairwise(self._paragraphs.tolist()):
            while start < stop:
                starts.append(start)
                end = int(fitting[start])
                if end < stop and last_break[end] > start:
                    end = int(last_break[end])
                start = max(end, start + 1)
        self.edges = np.array([*starts, len(self._words)])

    def line(self, number: int) -> Text:
        start, stop = self.edges[number : number + 2].tolist()
        line = Text(_INDENT if start in self._opens_paragraph else "", end="")
        for token, word in enumerate(self._words[start:stop], start):
            line.append(printable(word), "bold reverse" if self._marked[token] else "")
            line.append(" " if self._spaced[token] else "")
        return line

    @property
    def current_line(self) -> int:
        return int(region_of(self.edges, self.hit_starts[self.current : self.current + 1])[0])


class _TextView(PagedView):
    def __init__(self, layout: TextLayout) -> None:
        super().__init__()
        self._text = layout

    def header(self) -> Text:
        text = self._text
        hits = counted(len(text.hit_starts), "hit")
        return Text(f"{text.current + 1:,} of {hits} in this text · {self._share:.0%} down", end="")

    @property
    def _share(self) -> float:
        return self.row / max(self.length - 1, 1)

    def lines(self, offset: int, count: int) -> list[Text]:
        return [self._text.line(n) for n in range(offset, min(offset + count, self.length))]

    def action_open(self) -> None:
        pass

    def on_paged_view_moved(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        self._text.wrap(self.app.size.width)
        self.redraw(len(self._text.edges) - 1)
        self.row = self._text.current_line
        self.call_after_refresh(self.show_current_hit)

    def show_current_hit(self) -> None:
        row = self._text.current_line
        self.scroll_to(y=row - self.page_length // 2, animate=False, immediate=True, force=True)
        self.move_to(row)


class WholeText(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Back"),
        Binding("n,right", "hit(1)", "Next hit"),
        Binding("p,left", "hit(-1)", "Previous hit"),
    ]

    def __init__(self, layout: TextLayout) -> None:
        super().__init__()
        self._text, self._view = layout, _TextView(layout)

    def compose(self) -> ComposeResult:
        yield Plain(printable(self._text.title), classes="title")
        yield self._view
        yield Footer(compact=True, show_command_palette=False)

    def action_hit(self, step: int) -> None:
        self._text.current = (self._text.current + step) % len(self._text.hit_starts)
        self._view.show_current_hit()
