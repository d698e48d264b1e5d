"""The layouts of layouts.toml."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

LEFT, HIT, RIGHT = PARTS = "left", "hit", "right"


@dataclass(frozen=True)
class Unnamed:
    """The columns of a sheet that has no header."""

    tool: str
    columns: list[str]


@dataclass(frozen=True)
class Printed:
    """A regular expression for one line of text. Its named groups are the columns."""

    tool: str
    pattern: str
    cuts_words: bool = False


@dataclass(frozen=True)
class Marks:
    hit: list[list[str]]
    structure: str
    total: str
    total_before_sample: str


@dataclass(frozen=True)
class Layouts:
    line: dict[str, list[str]]
    metadata: dict[str, list[str]]
    unnamed: list[Unnamed]
    printed: list[Printed]
    marks: Marks


@cache
def layouts() -> Layouts:
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return Layouts(
        data["line"],
        data["metadata"],
        [Unnamed(**each) for each in data["unnamed"]],
        [Printed(**each) for each in data["printed"]],
        Marks(**data["marks"]),
    )
