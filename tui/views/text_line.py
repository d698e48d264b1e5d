"""An input of one line that can hold a text of several."""

from textual import events
from textual.message import Message
from textual.widgets import Input

from workbench.output.text import printable

_BREAK, _TAB = "↵", "⇥"


def on_one_line(text: str) -> str:
    return _BREAK.join(map(printable, text.replace("\t", _TAB).strip("\r\n").splitlines()))


class TextLine(Input):
    """A pasted line break is shown as ↵ and a tab as ⇥. `text` has the real ones."""

    class SpacePressed(Message):
        pass

    def space_is_a_key(self) -> bool:
        """Whether the space bar now posts SpacePressed, and types nothing."""
        return False

    async def _on_key(self, event: events.Key) -> None:
        if event.key == "space" and self.space_is_a_key():
            event.stop().prevent_default()
            self.post_message(self.SpacePressed())

    @property
    def text(self) -> str:
        return self.value.replace(_BREAK, "\n").replace(_TAB, "\t")

    def _on_paste(self, event: events.Paste) -> None:
        event.stop().prevent_default()  # Input would take only the first line
        self.replace(on_one_line(event.text), *self.selection)

    def action_paste(self) -> None:
        self.replace(on_one_line(self.app.clipboard), *self.selection)
