"""A list of any length with a header and a cursor. Only the lines in view are ever made."""

from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

MARGIN = 1  # for the cursor's mark, so that it does not depend on colour


class PagedView(ScrollView, can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"paged--cursor", "paged--header"}
    DEFAULT_CSS = """
    PagedView { height: 1fr; overflow-x: hidden; overflow-y: scroll; scrollbar-size-vertical: 1; }
    PagedView > .paged--header { text-style: bold; color: $text-primary; }
    PagedView > .paged--cursor { background: $foreground 8%; }
    PagedView:focus > .paged--cursor { background: $primary 30%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", "Up", show=False),
        Binding("down,j", "move(1)", "Down", show=False),
        Binding("pageup", "page(-1)", "Page up", show=False),
        Binding("pagedown,space", "page(1)", "Page down", show=False),
        Binding("home", "jump(0)", "First", show=False),
        Binding("end", "jump(-1)", "Last", show=False),
    ]

    class Moved(Message):
        pass

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.row = self.length = 0
        self._drawn: list[Text] = []  # the header and the lines in view
        self._drawn_for: object = None  # the scroll position and size that they were made for

    def header(self) -> Text:
        raise NotImplementedError

    def lines(self, offset: int, count: int) -> list[Text]:
        raise NotImplementedError

    def action_open(self) -> None:
        raise NotImplementedError

    def cursor_line(self, line: Text) -> Text:
        return line

    @property
    def room(self) -> int:
        """The width that a line can use."""
        return max(self.scrollable_content_region.width - MARGIN, 1)

    @property
    def page_length(self) -> int:
        return max(self.size.height - 1, 1)

    def redraw(self, length: int | None = None) -> None:
        if length is not None:
            self.length = length
            self.virtual_size = Size(0, length + 1)
        self._drawn_for = None
        self.refresh()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn_for = None

    def move_to(self, row: int) -> None:
        self.row = max(min(row, self.length - 1), 0)
        top = min(max(self.scroll_offset.y, self.row - self.page_length + 1), self.row)
        self.scroll_to(y=top, animate=False, immediate=True, force=True)
        self.refresh()
        self.post_message(self.Moved())

    def action_move(self, rows: int) -> None:
        self.move_to(self.row + rows)

    def action_page(self, direction: int) -> None:
        self.scroll_to(
            y=self.scroll_offset.y + direction * self.page_length, animate=False, immediate=True
        )
        self.move_to(self.row + direction * self.page_length)

    def action_jump(self, row: int) -> None:
        self.move_to(row % max(self.length, 1))

    def on_resize(self) -> None:
        self.call_after_refresh(lambda: self.move_to(self.row))  # the row may change until then

    async def on_click(self, event: events.Click) -> None:
        if event.y > 0:
            self.move_to(self.scroll_offset.y + event.y - 1)
            if event.chain == 2:
                await self.run_action("open")

    def render_line(self, y: int) -> Strip:
        top, place = self.scroll_offset.y, (self.scroll_offset.y, self.room, self.page_length)
        if self._drawn_for != place:
            body = self.lines(top, self.page_length) if self.length else []
            self._drawn, self._drawn_for = [self.header(), *body], place
        style, mark = self.rich_style, " "
        if y >= len(self._drawn):
            return Strip.blank(self.size.width, style)
        line = self._drawn[y]
        if y == 0:
            style += self.get_component_rich_style("paged--header")
        elif top + y - 1 == self.row:
            cursor = Style(bgcolor=self.get_component_rich_style("paged--cursor").bgcolor)
            style, mark, line = style + cursor, "▸", self.cursor_line(line)
        segments = [Segment(mark), *line.render(self.app.console)]
        return Strip(segments).apply_style(style).crop_extend(0, self.size.width, style)
