"""The concordance's lines."""

from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from workbench.query.concordance import Concordance

from ..lines import concordance_lines, sorting_header
from ..views.colours import SERIES
from ..views.paged import PagedView


class LinesView(PagedView):
    """The hit is in bold, and its slots are underlined. Enter shows the passage, its metadata and
    its tree. A click on L1, R2 or another name in the header sorts by it, and the words that the
    lines are sorted by have its colour. `c` starts coding: the keys 1 to 9 then give a line its
    value and move to the next.
    """

    HELP = " ".join(str(__doc__).split())
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "open", "Passage")]

    more_keys = "←→ sort · w subcorpus · m sample · v counts · d whole text · x reset"

    class Opened(Message):
        pass

    @dataclass
    class HeaderClicked(Message):
        key: str

    def __init__(self) -> None:
        super().__init__()
        self.concordance: Concordance | None = None

    def show(self, concordance: Concordance | None, row: int = 0) -> None:
        self.concordance = concordance
        self.redraw(len(concordance) if concordance is not None else 0)
        self.move_to(row)

    @property
    def _sort_styles(self) -> list[str]:
        """They start after the colour of the first slot."""
        return [f"bold {colour}" for colour in SERIES[self.app.current_theme.dark][1:4]]

    def header(self) -> Text:
        if not self.concordance:
            return Text()
        return sorting_header(self.concordance, self.room, self._sort_styles)

    def lines(self, offset: int, count: int) -> list[Text]:
        styles = [f"bold underline {colour}" for colour in SERIES[self.app.current_theme.dark]]
        return (
            concordance_lines(self.concordance, offset, count, self.room, styles, self._sort_styles)
            if self.concordance
            else []
        )

    def on_mouse_up(self, event: events.MouseUp) -> None:
        if event.y == 0 and (key := event.style.meta.get("sort")):
            self.post_message(self.HeaderClicked(key))

    def action_open(self) -> None:
        self.post_message(self.Opened())
