"""A report as one self-contained HTML or Markdown file. No text in it is taken as markup."""

import base64
import re
from html import escape

from workbench.output.document import (
    Block,
    Code,
    Contents,
    Heading,
    Paragraph,
    Picture,
    Table,
    anchors,
    sections,
)
from workbench.output.figures import rendered
from workbench.output.text import printable, printable_lines

_STYLE = """
body { font: 17px/1.5 Georgia, serif; max-width: 50rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; break-after: avoid }
nav ul { list-style: none; padding: 0 }
a { color: #00588a; text-decoration: none }
figure { margin: 1.5rem 0; break-inside: avoid }
img { max-width: 100%; zoom: 1.25 }
pre { white-space: pre-wrap; background: #f4f4f4; padding: .5rem; font-size: 13px }
.table { overflow-x: auto }
table { border-collapse: collapse; font: 13px/1.4 sans-serif; border-block: 1px solid }
figcaption, .remark { font-size: 15px; color: #444 }
th { border-bottom: 1px solid }
th, td { padding: .15rem .5rem; text-align: left; vertical-align: top }
.right { text-align: right }
.hit { text-align: center }
mark { background: #ffef9e; font-weight: bold }
.finding { font-weight: bold }
.reference { padding-left: 2rem; text-indent: -2rem }
"""
# Markup anywhere in a line, what would start a list, and what would become a link by itself.
_MARKDOWN = re.compile(r"[\\`*_\[\]|~$#!^{}@]|^[=:]|^[-+](?!\d)|:(?=//|\w+:)|(?<=www)\.")


def _image(picture: Picture) -> str:
    drawing = rendered(picture.figure, "svg", titled=False)
    return "data:image/svg+xml;base64," + base64.b64encode(drawing).decode()


def html_page(title: str, blocks: list[Block]) -> bytes:
    head = [
        "<!doctype html>",
        '<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width">',
        f"<title>{escape(title)}</title>",
        f"<style>{_STYLE}</style>",
    ]
    links = anchors(blocks)
    body = [_html(block, links.get(place), blocks) for place, block in enumerate(blocks)]
    return printable_lines("\n".join([*head, *body, ""])).encode()


def _html(block: Block, anchor: str | None, blocks: list[Block]) -> str:
    match block:
        case Heading(text, level):
            name = f' id="{anchor}"' if anchor else ""
            return f"<h{level}{name}>{escape(text)}</h{level}>"
        case Contents():
            items = [
                f'<li><a href="#{to}">{escape(text)}</a></li>' for to, text in sections(blocks)
            ]
            return f"<nav><h3>Contents</h3><ul>{''.join(items)}</ul></nav>"
        case Paragraph(text, role):
            return f'<p class="{role}">{escape(text)}</p>'
        case Code(text):
            return f"<pre>{escape(text)}</pre>"
        case Table(caption):
            rows = [_html_row(block, "th", block.headers)]
            rows += [_html_row(block, "td", cells) for cells in block.cells]
            table = f'<div class="table"><table>\n{"".join(rows)}</table></div>'
            return f"<figure><figcaption>{escape(caption)}</figcaption>{table}</figure>"
        case Picture(caption):
            image = f'<img alt="{escape(caption)}" src="{_image(block)}">'
            return f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>"


def _html_row(table: Table, tag: str, cells: list[str]) -> str:
    parts = []
    for column, cell in enumerate(cells):
        text, style = escape(cell), ' class="right"' if table.right_aligned[column] else ""
        if column == table.hit_column:
            text, style = f"<mark>{text}</mark>" if tag == "td" else text, ' class="hit"'
        parts.append(f"<{tag}{style}>{text}</{tag}>")
    return f"<tr>{''.join(parts)}</tr>\n"


def markdown_page(title: str, blocks: list[Block]) -> bytes:
    parts = [_markdown(block, blocks) for block in blocks]
    return printable_lines("\n\n".join(parts) + "\n").encode()


def _escaped(text: str) -> str:
    text = _MARKDOWN.sub(r"\\\g<0>", printable(text).strip())
    return escape(re.sub(r"^(\d+)([.)])(?=\s|$)", r"\1\\\2", text), quote=False)


def _slug(heading: str) -> str:
    """The anchor that GitHub and most editors give to a heading."""
    return re.sub(r"[^\w\- ]", "", printable(heading).strip().lower()).replace(" ", "-")


def _markdown(block: Block, blocks: list[Block]) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_escaped(text)}"
        case Contents():
            items = [f"- [{_escaped(text)}](#{_slug(text)})" for _, text in sections(blocks)]
            return "\n".join(["**Contents**\n", *items])
        case Paragraph(text, role):
            return f"**{_escaped(text)}**" if role == "finding" else _escaped(text)
        case Code(text):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}\n{text}\n{fence}"
        case Table():
            return _markdown_table(block)
        case Picture(caption):
            return f"![{_escaped(caption)}]({_image(block)})\n\n*{_escaped(caption)}*"


def _markdown_table(table: Table) -> str:
    rule = ["--:" if is_right else "---" for is_right in table.right_aligned]
    rows = [list(map(_escaped, cells)) for cells in table.cells]
    if table.hit_column is not None:
        rule[table.hit_column] = ":-:"
        for row in rows:
            if row[table.hit_column]:
                row[table.hit_column] = f"**{row[table.hit_column]}**"
    lines = [f"| {' | '.join(row)} |" for row in (map(_escaped, table.headers), rule, *rows)]
    return "\n".join([f"*{_escaped(table.caption)}*\n", *lines])
