"""Dialogs that ask for one line, or show a text."""

import os
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.suggester import Suggester
from textual.widgets import Input

from workbench.core.files import user_path

from ..views.advice import Advice
from ..views.status import Plain
from ..views.text_line import TextLine, on_one_line

PATH_ERRORS = (OSError, RuntimeError, ValueError)  # what a text that is no path can raise


class PathSuggester(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        folder, typed = os.path.split(value)
        try:
            names = [
                path.name for path in user_path(folder).iterdir() if path.name.startswith(typed)
            ]
        except PATH_ERRORS:
            return None
        return value + min(names)[len(typed) :] if typed and names else None


class Prompt(ModalScreen[str | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)", "Cancel")]

    def __init__(
        self, question: str, value: str = "", hint: str = "", *, path: bool = False
    ) -> None:
        super().__init__()
        self._question, self._hint = question, hint
        suggester = PathSuggester() if path else None
        self._input = TextLine(on_one_line(value), compact=True, suggester=suggester)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Plain(self._question, classes="heading")
            yield self._input
            yield Advice(self._hint, classes="hint")
            yield Plain("enter accepts · esc cancels", classes="keys")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.dismiss(self._input.text.strip())


class Notice(ModalScreen[bool]):
    """Shows a text. The dialog returns True for Enter, and False for Escape."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss(False)", "Close"),
        Binding("enter", "dismiss(True)", "Yes"),
    ]

    def __init__(self, heading: str, text: str, keys: str = "esc closes") -> None:
        super().__init__()
        self._texts = heading, text, keys

    def compose(self) -> ComposeResult:
        heading, text, keys = self._texts
        with Vertical(classes="dialog"):
            yield Plain(heading, classes="heading")
            yield VerticalScroll(Plain(text), classes="body")
            yield Plain(keys, classes="keys")
