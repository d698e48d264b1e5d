"""The line in which a query is typed."""

import re
from typing import ClassVar

from rich.highlighter import Highlighter
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.message import Message

from ..views.colours import SERIES
from ..views.offers import Offers
from ..views.text_line import TextLine, on_one_line
from .completion import Completer

_PARTS = re.compile(
    r"""(?P<string>"(?:[^"\\]|\\.)*"?(?:%\w+)?)|(?P<label>@|\w+:(?![:\]]))|(?P<word>\b(?:within|child|head)\b|</?\w+/?>|::)"""
)


class _CqlHighlighter(Highlighter):
    def __init__(self) -> None:
        self.styles: dict[str | None, str] = {}
        self.fault: int | None = None

    def highlight(self, text: Text) -> None:
        for part in _PARTS.finditer(text.plain):
            text.stylize(self.styles.get(part.lastgroup, ""), *part.span())
        if self.fault is not None:
            start = min(self.fault, len(text) - 1)
            text.stylize("bold reverse underline red", start, start + 1)


class QueryLine(TextLine):
    """Type words, a simple search such as `happi*` or `{give} * up`, CQL such as `[lemma="give"]`,
    or a CorpusSearch query. Tab completes attributes and values, up and down go through earlier
    queries, ctrl+o reads a query from a file, and ctrl+g lists examples that run.
    """

    HELP = " ".join(str(__doc__).split())
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "Search"),
        Binding("tab", "complete", "Complete", show=False),
        Binding("up", "recall(-1)", "Earlier", key_display="↑"),
        Binding("down", "recall(1)", "Later query", show=False),
    ]

    more_keys = "tab completes · ctrl+o reads a query file · esc goes to the lines"

    class Offered(Message):
        pass

    def __init__(self, value: str, history: list[str]) -> None:
        self._marks = _CqlHighlighter()
        super().__init__(
            on_one_line(value),
            'happi*   {give} * up   _JJ way   [lemma="go"]',
            self._marks,
            select_on_focus=False,
            compact=True,
        )
        self._history = history
        self._back = 0  # how many queries back in the history the line is
        self._unsent = ""  # what was typed before going back
        self.completer: Completer | None = None
        self.offers = Offers()
        self._offered_at = 0
        self._completed: str | None = self.value  # the text that needs no new offers

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._colour(), immediate=True)
        self._colour()

    def _colour(self) -> None:
        label, _, string, *_ = SERIES[self.app.current_theme.dark]
        self._marks.styles = {"string": string, "label": f"bold {label}", "word": "bold"}

    def set(self, text: str) -> None:
        text = on_one_line(text)
        self._completed, self.offers = text, Offers()
        self.value, self.cursor_position = text, len(text)

    def mark(self, column: int) -> None:
        self._marks.fault = self.cursor_position = column - 1
        self.focus().refresh()

    def on_input_changed(self) -> None:
        self._marks.fault = None
        if self.value != self._completed:
            self._completed, self._back = None, 0
            before = self.text[: self.cursor_position]
            self.offers = Offers(*self.completer.offers(before)) if self.completer else Offers()
        self._offered_at = self.cursor_position
        self.post_message(self.Offered())

    def action_complete(self) -> None:
        if not self.offers.choices or self.cursor_position != self._offered_at:
            self.screen.focus_next()
            return
        replaced, text = self.offers.take()
        start, end = self.cursor_position - replaced, self.cursor_position
        closes = text.endswith('"') and not text.endswith('="') and self.value[end : end + 1] == '"'
        if closes:  # the completion brings its own closing quote
            end += 1
        self.replace(text, start, end)
        self._offered_at = self.cursor_position
        self._completed = self.value if len(self.offers.choices) > 1 else None

    def action_recall(self, step: int) -> None:
        if not self._back:
            self._unsent = self.text
        earlier = [query for query in self._history if query != self._unsent]
        if step > 0 and not self._back:
            self.screen.focus_next()
            return
        self._back = min(self._back - step, len(earlier))
        self.set(earlier[-self._back] if self._back else self._unsent)

    def on_input_submitted(self) -> None:
        self._back, self.offers = 0, Offers()
