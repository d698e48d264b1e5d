"""Concordance lines for a terminal: aligned on the hit, by the cells that characters take up."""

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.text import Text

from workbench.core.arrays import spans
from workbench.output.text import cell_text, printable
from workbench.query.concordance import Concordance, Width
from workbench.query.hits import Hits

HIT_STYLE = "bold"
SLOT_STYLES = [
    "bold underline cyan",
    "bold underline magenta",
    "bold underline green",
    "bold underline yellow",
]


def tail(text: str, cells: int) -> str:
    """The end of a text, padded on the left to exactly that many cells."""
    text = text[-4 * cells :] if cells > 0 else ""
    while (excess := cell_len(text) - cells) > 0:
        text = text[max(excess // 2, 1) :]
    while text and not cell_len(text[0]):  # an accent whose letter was cut off
        text = text[1:]
    return " " * (cells - cell_len(text)) + text


def _layout(hits: Hits, width: int) -> tuple[dict[str, int], int]:
    """The widths of the columns in the margin, and of the left context."""
    names = list(hits.columns)[-max(width // 36, 1) :]
    sizes = {"year": 4} | {name: min(max(len(name), 7), 10) for name in names}
    return sizes, max((width - sum(sizes.values()) - len(sizes) - 16) // 2, 0)


def concordance_header(hits: Hits, width: int) -> Text:
    sizes, left = _layout(hits, width)
    margin = "".join(set_cell_size(printable(name), size) + " " for name, size in sizes.items())
    slots = f" ({', '.join(hits.slots)})" * bool(hits.slots)
    return Text(f"{margin}{' ' * left}  hit{slots}", end="")


def concordance_lines(
    concordance: Concordance,
    offset: int,
    count: int,
    width: int,
    slot_styles: list[str] = SLOT_STYLES,
) -> list[Text]:
    """The year, the hits' own columns, and the text around each hit, in `width` cells."""
    hits = concordance.hits.take(slice(offset, offset + count))
    corpus = hits.corpus
    first, stop = (concordance.width if concordance.width.sentences else Width(width // 4)).around(
        hits
    )
    codes = corpus.codes.take(spans(first, stop))
    words = [printable(word) for word in corpus.lexicon["word"].texts(codes)]
    pieces = [
        word + " " * space
        for word, space in zip(words, corpus.lexicon.space_after[codes].tolist(), strict=True)
    ]
    sizes, left = _layout(hits, width)
    margins = {"year": corpus.documents["year"].gather(hits.documents), **hits.columns}
    texts = {name: [cell_text(name, value) or "·" for value in margins[name]] for name in sizes}
    lines = []
    for row, base in enumerate((np.cumsum(stop - first) - stop).tolist()):
        start, end = int(hits.start[row]), int(hits.end[row])
        line = Text(
            "".join(set_cell_size(texts[name][row], size) + " " for name, size in sizes.items()),
            end="",
        )
        line.stylize("dim", 0, 4)
        line.append(tail("".join(pieces[base + first[row] : base + start]).rstrip(), left) + "  ")
        slots = {
            int(at[row]): slot_styles[n % len(slot_styles)]
            for n, at in enumerate(hits.slots.values())
        }
        for position in range(start, min(stop[row], start + width)):
            style = slots.get(position, HIT_STYLE if position <= end else "")
            line.append(words[base + position], style)
            line.append(
                "  " if position == end else pieces[base + position][len(words[base + position]) :]
            )
        line.truncate(width, overflow="crop", pad=True)
        lines.append(line)
    return lines
