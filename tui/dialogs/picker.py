"""Choosing from a list, narrowed by typing."""

from collections.abc import Iterable, Sequence
from typing import ClassVar, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList

from workbench.output.text import printable

from ..views.status import Plain
from ..views.text_line import TextLine

Choice = tuple[str, str]  # a name and a description
Answer = TypeVar("Answer")
_MOST_SHOWN = 300  # a longer list must be narrowed
_WIDEST_NAME = 40


class ListDialog(ModalScreen[Answer | None]):
    """A list below a line that narrows it. A subclass says what choosing an entry does.

    If `stacked`, each name stands below its description, and not beside it.
    """

    KEYS = "↑↓ move · enter chooses · esc cancels"
    LINE = TextLine
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss(None)", "Cancel"),
        Binding("up", "list('cursor_up')", show=False),
        Binding("down", "list('cursor_down')", show=False),
        Binding("pageup", "list('page_up')", show=False),
        Binding("pagedown", "list('page_down')", show=False),
    ]

    def __init__(self, heading: str, choices: Sequence[Choice], *, stacked: bool = False) -> None:
        super().__init__()
        self.heading, self.about = Plain(heading, classes="heading"), Plain(classes="chosen")
        self.line = self.LINE(placeholder="Type to narrow the list", compact=True)
        self._choices, self._stacked = choices, stacked
        self._shown: list[Choice] = []
        self._width = 0
        self._list = OptionList(compact=True)
        self._list.can_focus = False
        self._keys = Plain(self.KEYS, classes="keys")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog wide"):
            yield from (self.heading, self.line, self._list, self.about, self._keys)

    def on_mount(self) -> None:
        self.offer(self._choices, self.first)

    @property
    def first(self) -> str | None:
        """The name that the cursor starts on."""
        return None

    def offer(self, choices: Sequence[Choice], highlighted: str | None = None) -> None:
        self._choices = choices
        with self.prevent(Input.Changed):
            self.line.value = ""
        self.narrow("")
        names = [name for name, _ in self._shown]
        if highlighted in names:
            self._list.highlighted = names.index(highlighted)

    def narrow(self, typed: str) -> None:
        typed = typed.lower()
        matching = [choice for choice in self._choices if typed in " ".join(choice).lower()]

        def distance(choice: Choice) -> int:
            name = choice[0].lower()
            if name.startswith(typed):
                return 0 if name == typed else 1
            return 2 if typed in name else 3

        self._shown = sorted(matching, key=distance)[:_MOST_SHOWN]
        self._width = min(max((len(name) for name, _ in self._shown), default=0), _WIDEST_NAME)
        self._list.set_options(map(self.entry, self._shown))
        self._list.highlighted = 0 if self._shown else None
        hidden = len(matching) - len(self._shown)
        self._keys.say(f"{self.KEYS} · type to see {hidden:,} more" if hidden else self.KEYS)

    def entry(self, choice: Choice) -> Text:
        name, description = map(printable, choice)
        if not self._stacked:
            return Text.assemble((name.ljust(self._width), "bold"), "  ", description)
        if description:
            return Text.assemble((description, "bold"), "\n  ", name)
        return Text(name)

    @property
    def highlighted(self) -> str | None:
        index = self._list.highlighted
        return None if index is None or index >= len(self._shown) else self._shown[index][0]

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self.describe()

    def describe(self) -> None:
        """Show the description in full below the list, if the list may have cut it."""
        description = dict(self._shown).get(self.highlighted or "", "")
        is_cut = self._width + len(description) > self._list.size.width - 3
        self.about.say(description if is_cut and not self._stacked else "")

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self.narrow(event.value)

    async def action_list(self, action: str) -> None:
        await self._list.run_action(action)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.entered()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.chosen(self._shown[event.option_index][0])

    def entered(self) -> None:
        if self.highlighted is not None:
            self.chosen(self.highlighted)

    def chosen(self, name: str) -> None:
        raise NotImplementedError


class Picker(ListDialog[str]):
    """The dialog returns the chosen name."""

    def chosen(self, name: str) -> None:
        self.dismiss(name)


class _TickingLine(TextLine):
    def space_is_a_key(self) -> bool:
        return True


class MultiPicker(ListDialog[list[str]]):
    """The dialog returns the ticked names, in the order in which they were ticked.

    If the user changes no tick, Enter takes the entry under the cursor, as in any other list.
    With `most`, only so many can be ticked, and the ticks are numbered.
    """

    KEYS = "space ticks · enter accepts · ↑↓ move · esc cancels"
    LINE = _TickingLine

    def __init__(
        self,
        heading: str,
        choices: Sequence[Choice],
        ticked: Iterable[str] = (),
        *,
        most: int | None = None,
    ) -> None:
        super().__init__(heading, choices)
        self._ticked, self._is_changed = list(ticked), False
        self._most = most

    @property
    def first(self) -> str | None:
        return next(iter(self._ticked), None)

    def entry(self, choice: Choice) -> Text:
        mark = " "
        if choice[0] in self._ticked:
            mark = str(self._ticked.index(choice[0]) + 1) if self._most else "✓"
        return Text(f"[{mark}] ") + super().entry(choice)

    def on_text_line_space_pressed(self) -> None:
        if self.highlighted is not None:
            self.chosen(self.highlighted)

    def chosen(self, name: str) -> None:
        self._is_changed = True
        if name in self._ticked:
            self._ticked.remove(name)
        elif len(self._ticked) != self._most:
            self._ticked.append(name)
        for index, choice in enumerate(self._shown):
            if choice[0] == name or choice[0] in self._ticked:
                self._list.replace_option_prompt_at_index(index, self.entry(choice))
        self.line.select_all()  # so that the next word replaces it

    def entered(self) -> None:
        name = self.highlighted
        if self._is_changed or name is None or name in self._ticked:
            self.dismiss(self._ticked)
        else:
            self.dismiss([name])
