"""A table's cell in a terminal, where some characters are wide."""

from rich.cells import cell_len, set_cell_size

from workbench.output.reading import Column

from ..lines import tail


def cut_cell(column: Column, text: str, width: int) -> str:
    """At most `width` cells of the text. What stands before a hit is cut at its left."""
    if cell_len(text) <= width:
        return text
    if column.name == "before":
        return "…" + tail(text, width - 1)
    return set_cell_size(text, width - 1) + "…"
