"""The parts of a report, which the writers of HTML, Markdown and Word files all take."""

from dataclasses import dataclass
from typing import Literal

from workbench.core.figure import Figure


@dataclass(frozen=True)
class Heading:
    """Level 1 is the document's title. Those of level 2 are listed in the contents."""

    text: str
    level: int


@dataclass(frozen=True)
class Contents:
    """The place for a list of the sections."""


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: Literal["text", "finding", "remark", "reference"] = "text"


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Table:
    caption: str
    headers: list[str]
    cells: list[list[str]]  # by row
    right_aligned: list[bool]
    hit_column: int | None = None  # in a concordance, the column that is highlighted


@dataclass(frozen=True)
class Picture:
    """A figure, which is drawn without its title, since the caption has that."""

    caption: str
    figure: Figure


Block = Heading | Contents | Paragraph | Code | Table | Picture


def anchors(blocks: list[Block]) -> dict[int, str]:
    """For the place of each section's heading among the blocks, a name that links can use."""
    places = [n for n, each in enumerate(blocks) if isinstance(each, Heading) and each.level == 2]
    return {place: f"section_{number}" for number, place in enumerate(places, 1)}


def sections(blocks: list[Block]) -> list[tuple[str, str]]:
    """The anchor and the heading of each section."""
    headings = {n: each.text for n, each in enumerate(blocks) if isinstance(each, Heading)}
    return [(anchor, headings[place]) for place, anchor in anchors(blocks).items()]
