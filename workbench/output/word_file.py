"""A report as a Word file. Its parts have Word's own styles, so a co-author can restyle them."""

import io
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Emu, Inches, Pt, RGBColor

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
from workbench.output.figures import TEXT_WIDTH, rendered
from workbench.output.text import printable, printable_lines

_TEXT_HEIGHT = 8.8  # inches that a figure may take, with room for its caption
_LETTER, _BOLD_LETTER = 0.076, 0.086  # inches in a table, even where Arial is missing
_CELL_MARGINS = 0.21
_KEPT_ROWS = 15  # a table with no more rows stays on one page
_PROPERTY_LENGTH = 255
_ROLES = {"text": "Normal", "finding": "Finding", "remark": "Remark", "reference": "Bibliography"}


def word_file(title: str, blocks: list[Block]) -> bytes:
    document: Any = docx.Document()
    _set_up(document, title)
    links = anchors(blocks)
    for place, block in enumerate(blocks):
        match block:
            case Heading(text, level):
                heading = document.add_heading(printable(text), level - 1)
                if place in links:
                    _bookmark(heading, links[place], place)
            case Contents():
                _contents(document, sections(blocks))
            case Paragraph(text, role):
                document.add_paragraph(printable(text), _ROLES[role])
            case Code(text):
                document.add_paragraph(printable_lines(text), "Code")
            case Table():
                _table(document, block)
            case Picture():
                _picture(document, block)
    output = io.BytesIO()
    document.save(output)
    return output.getvalue()


def _element(tag: str, /, **attributes: object) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{key}"): str(v) for key, v in attributes.items()})


def _set_up(document: Any, title: str) -> None:
    """An A4 page, plain styles, and none of the template's properties."""
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2.5)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    _field_start(footer, "PAGE")
    _field_mark(footer, "end")
    properties = document.core_properties
    properties.title = printable(title)[:_PROPERTY_LENGTH]
    properties.author = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    # The template is of Word 2010, which would open in compatibility mode.
    for setting in document.settings.element.iter(qn("w:compatSetting")):
        if setting.get(qn("w:name")) == "compatibilityMode":
            setting.set(qn("w:val"), "15")

    styles = document.styles
    styles["Normal"].paragraph_format.space_after = Pt(8)
    for name in ("Title", "Heading 1", "Heading 2", "Caption", "TOC Heading"):
        styles[name].font.color.rgb = RGBColor(0, 0, 0)
    styles["Caption"].font.bold = False
    styles["Caption"].font.size = Pt(10)
    styles["Caption"].paragraph_format.space_before = Pt(6)

    def style(name: str, size: float, space_after: float) -> Any:
        added = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        added.base_style, added.font.size = styles["Normal"], Pt(size)
        added.paragraph_format.space_after = Pt(space_after)
        return added

    finding = style("Finding", 11, 8)
    finding.font.bold = True
    finding.paragraph_format.keep_with_next = True  # so that its figure is on the same page
    style("Remark", 9.5, 4)
    style("toc 1", 11, 2)
    style("Code", 8.5, 6).font.name = "Consolas"
    cells = style("Table Text", 8.5, 1)
    cells.font.name, cells.paragraph_format.line_spacing = "Arial", 1
    hanging = style("Bibliography", 10, 4).paragraph_format
    hanging.left_indent, hanging.first_line_indent = Cm(1), Cm(-1)


def _bookmark(heading: Any, name: str, number: int) -> None:
    heading._p.insert(1, _element("bookmarkStart", id=number, name=name))
    heading._p.append(_element("bookmarkEnd", id=number))


def _field_mark(paragraph: Any, kind: str) -> None:
    paragraph.add_run()._r.append(_element("fldChar", fldCharType=kind))


def _field_start(paragraph: Any, instruction: str) -> None:
    _field_mark(paragraph, "begin")
    code = _element("instrText")
    code.text = instruction
    paragraph.add_run()._r.append(code)
    _field_mark(paragraph, "separate")


def _contents(document: Any, entries: list[tuple[str, str]]) -> None:
    """A table of contents that Word can update. Only Word knows the page numbers."""
    document.add_paragraph("Contents", "TOC Heading")
    for number, (anchor, text) in enumerate(entries):
        line = document.add_paragraph(style="toc 1")
        if number == 0:
            _field_start(line, r'TOC \o "1-1" \h')
        link = _element("hyperlink", anchor=anchor)
        link.append(line.add_run(printable(text))._r)
        line._p.append(link)
        if number == len(entries) - 1:
            _field_mark(line, "end")


def _picture(document: Any, picture: Picture) -> None:
    paragraph = document.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    paragraph.paragraph_format.space_after = Pt(0)
    image = io.BytesIO(rendered(picture.figure, "png", titled=False))
    shape = paragraph.add_run().add_picture(image)
    scale = min(1, Inches(TEXT_WIDTH) / shape.width, Inches(_TEXT_HEIGHT) / shape.height)
    shape.width, shape.height = Emu(int(shape.width * scale)), Emu(int(shape.height * scale))
    shape._inline.docPr.set("descr", printable(picture.caption))
    document.add_paragraph(printable(picture.caption), "Caption")


def _column_widths(table: Table) -> list[float]:
    """In inches. Where the table is too wide, the widest columns are narrowed, and wrap."""
    wanted = []
    for header, *cells in zip(table.headers, *table.cells, strict=True):
        longest_word = max(map(len, header.split()), default=1)
        longest_cell = max(map(len, cells), default=1)
        wanted.append(_CELL_MARGINS + max(_BOLD_LETTER * longest_word, _LETTER * longest_cell))
    room = TEXT_WIDTH
    for number, width in enumerate(sorted(wanted)):
        widest = room / (len(wanted) - number)
        if width > widest:
            return [min(each, widest) for each in wanted]
        room -= width
    return wanted


def _rule(cell: Any, *sides: str) -> None:
    borders = _element("tcBorders")
    borders.extend(_element(side, val="single", sz=6, color="000000") for side in sides)
    cell._tc.get_or_add_tcPr().append(borders)


def _table(document: Any, table: Table) -> None:
    """With rules above and below the header and at the end, as journals have them."""
    caption = document.add_paragraph(printable(table.caption), "Caption")
    caption.paragraph_format.keep_with_next = True
    caption.paragraph_format.space_after = Pt(4)
    grid = document.add_table(0, len(table.headers))
    grid.autofit = False
    for column, width in zip(grid.columns, _column_widths(table), strict=True):
        column.width = Inches(width)
    style_id, last = document.styles["Table Text"].style_id, len(table.cells)
    for number, texts in enumerate([table.headers, *table.cells]):
        row = grid.add_row()
        row._tr.get_or_add_trPr().append(_element("cantSplit"))
        if number == 0:
            row._tr.trPr.append(_element("tblHeader"))
        for column, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            paragraph = cell.paragraphs[0]
            paragraph._p.style = style_id  # looking the style up for each cell is slow
            paragraph.paragraph_format.keep_with_next = number < last <= _KEPT_ROWS
            run = paragraph.add_run(printable(text))
            if column == table.hit_column:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
            elif table.right_aligned[column]:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            if number == 0:
                run.bold = True
                _rule(cell, "top", "bottom")
            elif column == table.hit_column:
                run.bold, run.font.highlight_color = True, WD_COLOR_INDEX.YELLOW
            if number == last > 0:
                _rule(cell, "bottom")
    document.add_paragraph(style="Table Text")
