"""One row of a form, generated from a declared option."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.suggester import Suggester, SuggestFromList
from textual.widget import Widget
from textual.widgets import Checkbox, Label

from workbench.core.step import Option

from ..views.advice import worded
from ..views.text_line import TextLine, on_one_line
from .prompt import PathSuggester

_BUILT = ("file", "formula", "subcorpus")  # the picks that open a dialog of their own


def _text(value: Any) -> str:
    """A value as it is shown. A table that a step holds is shown by the name of its file."""
    return on_one_line(str(value["name"] if isinstance(value, dict) else value))


def _default_in_words(option: Option) -> str:
    said = re.search(r"Default: (.+?)\.(?: |$)", option.help)
    return worded(said[1]) if said else ""


class _Switch(Checkbox):
    def render(self) -> Content:
        text = "[✓] yes" if self.value else "[ ] no "
        return Content(text).stylize(self.get_visual_style("toggle--label"))

    def get_content_width(self, container: object, viewport: object) -> int:
        return self.render().cell_length


class _ListLine(TextLine):
    """The line of a field that has a list."""

    takes_free_text = True

    def space_is_a_key(self) -> bool:
        return not self.takes_free_text or self.selected_text == self.value


class _Arrow(Label):
    def on_click(self, event: events.Click) -> None:
        event.stop()
        assert isinstance(self.parent, Field)
        self.post_message(Field.ListWanted(self.parent))


class Field(Horizontal):
    """A label and an input. A repeated option gets another line whenever its last is filled.

    `known` are values to suggest. `default` is shown in the empty field, if the option's default
    depends on the corpus or on the other options.
    """

    @dataclass
    class ListWanted(Message):
        field: "Field"

    def __init__(
        self, option: Option, value: Any, known: Sequence[str], default: str = "", *, lists: bool
    ) -> None:
        """Without `lists`, only the known values can be picked."""
        super().__init__()
        self._default = default or option.shown_default or _default_in_words(option)
        self.option, self.known = option, list(option.choices or known)
        is_built = option.pick in _BUILT and option.name != "output"
        self.has_list = bool(self.known) or (lists and (is_built or option.pick == "slot"))
        self._column = Vertical()
        self._switch: _Switch | None = None
        self._lines: list[TextLine] = []
        values = [] if value is None else [value]
        if isinstance(value, list):
            values = value
        self._stored = {_text(each): each for each in values}  # a table keeps its contents
        if option.switch:
            self._switch = _Switch(
                "", bool(option.default if value is None else value), compact=True
            )
        else:
            for text in map(_text, values):
                self._add_line(text)
            if option.repeated or not values:
                self._add_line("")

    def _add_line(self, text: str) -> TextLine:
        option = self.option
        suggester: Suggester = (
            PathSuggester() if option.pick == "file" else SuggestFromList(self.known)
        )
        if self._lines:
            hint = "+ another, if you wish"
        elif "=" in option.metavar:
            hint = option.metavar.lower().replace("query", "search")
        else:
            hint = "needed" if option.required else self._default
        line = (_ListLine if self.has_list else TextLine)(
            text, hint, compact=True, suggester=suggester
        )
        if isinstance(line, _ListLine):
            line.takes_free_text = not option.choices
        self._lines.append(line)
        return line

    def compose(self) -> ComposeResult:
        yield Label(self.option.label, classes="name", markup=False)
        with self._column:
            yield from [self._switch] if self._switch else self._lines
        yield _Arrow(" ▾") if self.has_list else Label("  ")

    def on_mount(self) -> None:
        self.call_after_refresh(self._show_starts)

    def _show_starts(self) -> None:
        """An input would show the end of a long text."""
        for line in self._lines:
            if not line.has_focus:
                line.cursor_position = 0

    def on_text_line_space_pressed(self) -> None:
        self.post_message(self.ListWanted(self))

    def on_input_changed(self) -> None:
        if self.option.repeated and all(line.value for line in self._lines):
            self._column.mount(self._add_line(""))

    @property
    def control(self) -> Widget:
        """The part that takes the focus."""
        return self._switch or self._lines[0]

    def put(self, texts: Sequence[str]) -> None:
        """Replace the value. Only a repeated option takes several texts."""
        while len(self._lines) < len(texts):
            self._column.mount(self._add_line(""))
        for number, line in enumerate(self._lines):
            line.value = on_one_line(texts[number]) if number < len(texts) else ""
            line.cursor_position = len(line.value)

    def add(self, text: str) -> None:
        """Give a repeated option one more value, or any other option this value."""
        earlier = [line.text for line in self._lines if line.value and self.option.repeated]
        self.put(list(dict.fromkeys([*earlier, text])))

    @property
    def value(self) -> Any:
        """None if it is left empty, and so at its default."""
        if self._switch:
            return self._switch.value
        values = [
            self._stored.get(line.value, line.text if "\n" in line.text else line.text.strip())
            for line in self._lines
            if line.text.strip()
        ]
        if not values:
            return None
        return values if self.option.repeated else values[0]
