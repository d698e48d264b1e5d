"""A form, generated from a command's declared parameters."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Collapsible, Input

from workbench.core.step import Parameters, Step

from ..jobs import Jobs
from ..views.advice import worded
from ..views.status import Activity, Plain
from ..views.text_line import TextLine
from .fields import Field
from .picker import Picker


class Form(ModalScreen[None]):
    """Stays open, with what was typed, until `submit` closes it or reports a fault.

    It shows the command's main options and those that have a value, and the others on request.
    `choose` opens the list of a field. Without it, a field's list is its `known` values.
    """

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "close", "Close"),
        Binding("enter", "submit", "Run", priority=True),
        Binding("ctrl+o", "pick", "Pick from a list", priority=True),
        Binding("down", "step(1)", "Next", show=False, priority=True),
        Binding("up", "step(-1)", "Previous", show=False, priority=True),
    ]

    def __init__(
        self,
        heading: str,
        declared: type[Parameters],
        values: Mapping[str, Any],
        known: Mapping[str, Sequence[str]],
        jobs: Jobs,
        submit: Callable[["Form"], None],
        defaults: Mapping[str, str] | None = None,
        choose: Callable[["Form", Field], None] | None = None,
    ) -> None:
        super().__init__()
        self._heading, self._submit, self._jobs, self._choose = heading, submit, jobs, choose
        self._options = declared.options()
        self._about = self._worded(" ".join(inspect.cleandoc(declared.__doc__ or "").split()))
        self.fields: dict[str, Field] = {}
        given = []
        for option in sorted(self._options, key=lambda option: option.rare):
            name, default = option.name, (defaults or {}).get(option.name, "")
            value = None if values.get(name) in (option.default, default, []) else values.get(name)
            self.fields[name] = Field(
                option, value, known.get(name, []), default, lists=bool(choose)
            )
            if value is not None or option.required:
                given.append(name)
        shown = list(dict.fromkeys([*declared.main_option_names(), *given]))
        if "corpus" in shown:  # an analysis names it in the heading
            shown.remove("corpus")
            if not (issubclass(declared, Step) and values.get("corpus")):
                shown.insert(0, "corpus")
        self._main = [self.fields[name] for name in shown]
        # Making their widgets takes long, so that waits until the user unfolds them.
        self._folded = [field for name, field in self.fields.items() if name not in shown]
        self._unfolded = Vertical(classes="unfolded")
        self._more = Collapsible(self._unfolded, title="More options")
        self._more.display = bool(self._folded)
        self._help, self._fault = Plain(classes="hint"), Plain(classes="fault")
        self._faulty: Field | None = None  # the first one that the message names
        self._activity = Activity(jobs)
        self.draft: dict[str, Any] = dict(values)  # what was in it when it was last left

    def _worded(self, text: str) -> str:
        return worded(text, options=self._options)

    def body(self) -> ComposeResult:
        yield VerticalScroll(*self._main, self._more, classes="body", can_focus=False)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog wide"):
            yield Plain(self._heading, classes="heading")
            yield from self.body()
            yield self._help
            yield self._fault
            yield Horizontal(
                self._activity, Button("Run", compact=True, variant="primary"), classes="bottom"
            )

    def on_mount(self) -> None:
        self.query_one(Button).can_focus = False
        empty = [field for field in self._main if field.value is None]
        needed = [field for field in empty if field.option.required]
        faulty = [field for field in self._main if field is self._faulty]
        if candidates := faulty or needed or empty or self._main:
            candidates[0].control.focus()
        else:
            self._help.say(self._about)
        self._more.collapsed = self._faulty not in self._folded
        self._show_keys()

    @property
    def _field(self) -> Field | None:
        """The one that has the focus."""
        ancestors = self.focused.ancestors if self.focused else []
        return next((node for node in ancestors if isinstance(node, Field)), None)

    def _show_keys(self) -> None:
        field, keys = self._field, ["enter runs"]
        if field is None and self.focused:
            keys = ["enter unfolds" if self._more.collapsed else "enter folds"]
        elif field and field.option.switch:
            keys.append("space ticks")
        elif field and field.has_list and isinstance(line := self.focused, TextLine):
            keys.append(f"{'space' if line.space_is_a_key() else 'ctrl+o'} opens the list")
        self._activity.tick(" · ".join([*keys, "↑↓ move", "esc closes"]))

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        field = self._field
        self._help.say(self._worded(field.option.help) if field else self._about)
        self.call_after_refresh(self._show_keys)

    @on(Collapsible.Toggled)
    async def _fold_or_unfold(self) -> None:
        if not self._more.collapsed and not self._unfolded.children:
            await self._unfolded.mount_all(self._folded)
        self._show_keys()
        if self._faulty and self._faulty.is_mounted:
            self.call_after_refresh(self._faulty.control.focus)

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input.has_focus and self.values != self.draft:
            self.fault("")
        self._show_keys()

    @property
    def values(self) -> dict[str, Any]:
        return {name: field.value for name, field in self.fields.items() if field.value is not None}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """On "More options", Enter unfolds them."""
        return action != "submit" or self.focused is None or self._field is not None

    def action_step(self, direction: int) -> None:
        if direction > 0:
            self.focus_next()
        else:
            self.focus_previous()

    def action_pick(self) -> None:
        if self._field and self._field.has_list:
            self.post_message(Field.ListWanted(self._field))

    def on_field_list_wanted(self, event: Field.ListWanted) -> None:
        field = event.field
        if self._choose:
            self._choose(self, field)
        else:
            picker = Picker(field.option.label, [(value, "") for value in field.known])
            self.app.push_screen(picker, lambda value: field.add(value) if value else None)

    def on_button_pressed(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        """Enter overtakes the keys that the field has yet to handle, so wait for those."""
        (self.focused or self).call_later(self.call_later, self._send)

    def _send(self) -> None:
        self.draft = self.values
        self.fault("")
        self._submit(self)

    def action_close(self) -> None:
        self.draft = self.values
        self.dismiss()

    def _field_holding(self, text: str) -> Field | None:
        """A message about a file begins with its path, and not with the field's label."""
        for name, field in self.fields.items():
            given = self.draft.get(name)
            if text and text in (given if isinstance(given, list) else [given]):
                return field
        return None

    def fault(self, text: str) -> None:
        """Show a message in place of the help, and unfold the options if it names one of them."""
        text = self._worded(text)
        self._fault.say(text)
        self.set_class(bool(text), "-faulty")
        named = [field for field in self.fields.values() if f"“{field.option.label}”" in text]
        self._faulty = min(named, key=lambda f: text.index(f"“{f.option.label}”"), default=None)
        self._faulty = self._faulty or self._field_holding(text.partition(": ")[0])
        if self._faulty in self._folded and self.is_mounted:
            self._more.collapsed = False
