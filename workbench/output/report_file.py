"""Saving a report in the format that its file's name asks for."""

from pathlib import Path

from workbench.output.document import Block
from workbench.output.target import writing
from workbench.output.web_page import html_page, markdown_page

REPORT_ENDINGS = (".docx", ".html", ".htm", ".md")


def report_bytes(title: str, blocks: list[Block], ending: str) -> bytes:
    if ending == ".docx":
        from workbench.output.word_file import word_file  # late, since it imports python-docx

        return word_file(title, blocks)
    return markdown_page(title, blocks) if ending == ".md" else html_page(title, blocks)


def save_report(title: str, blocks: list[Block], path: Path) -> None:
    with writing(path, REPORT_ENDINGS) as file:
        file.write(report_bytes(title, blocks, path.suffix.lower()))
