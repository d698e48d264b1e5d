"""The line of the corpus that belongs to the row, or to the point, under the cursor."""

from dataclasses import dataclass
from typing import Any

from rich.text import Text
from textual.message import Message

from workbench.output.text import printable

from ..views.plot import PlotView

_SHOWN_BEFORE = 65  # characters before a hit, so that it lies within the two lines in view


class PickingPlot(PlotView):
    """A figure that tells which row its cursor is on."""

    @dataclass
    class Picked(Message):
        table: str
        row: int

    def redraw(self) -> None:
        super().redraw()
        if self.has_focus and (spot := self._spot):
            self.post_message(self.Picked(spot.table, spot.row))


def line_of(row: dict[str, Any] | None) -> Text:
    """The row's line of the corpus with the hit marked, if it has one."""
    if not row or not all(isinstance(row.get(name), str) for name in ("before", "text", "after")):
        return Text()
    before, hit, after = (printable(row[name]) for name in ("before", "text", "after"))
    if len(before) > _SHOWN_BEFORE:
        before = f"…{before[-_SHOWN_BEFORE:]}"
    return Text.assemble(f"{before} ".lstrip(), (hit, "bold reverse"), f" {after}")
