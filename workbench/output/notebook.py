"""A result as HTML for a notebook. All text in it stays text."""

import base64
from html import escape

import polars as pl

from workbench.core.figure import Figure
from workbench.core.result import Result
from workbench.core.wording import counted
from workbench.output.figures import rendered
from workbench.output.reading import ReadingTable
from workbench.output.text import printable

SHOWN_ROWS = 20
_LINE = ["before", "text", "after"]
_PLACES = ["hit", "cpos", "cpos_end", "anchor"]  # a concordance's columns that are not for reading
_HIT_STYLE = "text-align: center; font-weight: bold"


def result_html(result: Result) -> str:
    """The finding, the first figure, the table that a reader wants first, and the notes."""
    table, finding = result.first_table, escape(printable(result.finding))
    parts = [f"<p><strong>{finding}</strong></p>"] if finding else []
    parts += [_image(figure) for figure in result.figures_in_order[:1]]
    parts += [_table(result, table), *map(_paragraph, result.notes_after_finding(table))]
    if other_tables := [name for name in result.names if name != table]:
        parts.append(
            _paragraph(f"This is the table {table}. Other tables: {', '.join(other_tables)}.")
        )
    if other_figures := [figure.name for figure in result.figures_in_order[1:]]:
        parts.append(_paragraph(f"Other figures: {', '.join(other_figures)}."))
    # Without these classes, Jupyter would typeset the text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _paragraph(text: str) -> str:
    return f"<p>{escape(printable(text))}</p>"


def _image(figure: Figure) -> str:
    data = base64.b64encode(rendered(figure, "svg")).decode()
    return f'<img alt="{escape(figure.title)}" src="data:image/svg+xml;base64,{data}">'


def _table(result: Result, name: str) -> str:
    rows = result.rows(name)
    page = rows.page(0, SHOWN_ROWS)
    first = result.first_columns(name)
    is_concordance = {*_LINE, *_PLACES} <= set(page.columns)
    if is_concordance:
        page, first = page.select("year", *_LINE, pl.exclude("year", *_LINE, *_PLACES)), []
    table = ReadingTable.of(page, first)
    styles = [f"text-align: {'right' if right else 'left'}" for right in table.right_aligned]
    if is_concordance:
        styles[page.columns.index("text")] = _HIT_STYLE
    extent = _extent(page.height, rows.known_length(), "line" if is_concordance else "row")
    if table.others:
        extent += f" Other columns: {', '.join(table.others)}."
    return (
        '<div style="overflow-x: auto"><table style="white-space: nowrap; table-layout: auto">'
        f"<thead>{_row('th', table.headers, styles)}</thead>"
        f"<tbody>{''.join(_row('td', cells, styles) for cells in table.cells)}</tbody>"
        f"</table></div>{_paragraph(extent)}"
    )


def _row(tag: str, cells: list[str], styles: list[str]) -> str:
    pairs = zip(cells, styles, strict=True)
    row = "".join(f'<{tag} style="{style}">{escape(cell)}</{tag}>' for cell, style in pairs)
    return f"<tr>{row}</tr>"


def _extent(shown: int, total: int | None, noun: str) -> str:
    if total is None:
        return f"The first {counted(shown, noun)}."
    if shown < total:
        return f"The first {shown} of {counted(total, noun)}."
    return f"{counted(total, noun)}."
