"""Concordance lines for a terminal: aligned on the hit, also where characters are wide."""

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.style import Style
from rich.text import Text

from workbench.core.arrays import spans
from workbench.output.text import cell_text, printable
from workbench.query.concordance import Concordance, Width, shown_words, widened
from workbench.query.hits import Hits
from workbench.query.sorting import compared_tokens, sort_keys

HIT_STYLE = "bold"
SLOT_STYLES = [
    "bold underline cyan",
    "bold underline magenta",
    "bold underline green",
    "bold underline yellow",
]
SORT_STYLES = ["bold red", "bold blue", "bold green"]  # of the first, second and third sort key
_LEVELS = "¹²³"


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
    slots = f" ({', '.join(hits.slots)})" if hits.slots else ""
    return Text(f"{margin}{' ' * left}  hit{slots}", end="")


def sorting_header(concordance: Concordance, width: int, sort_styles: list[str]) -> Text:
    """The header with the positions around the hit. Each name has its sort key as metadata."""
    hits = concordance.hits
    sizes, left = _layout(hits, width)
    keys = sort_keys(concordance.sorted_by)[: len(_LEVELS)]
    marks = {key.name: _LEVELS[n] + "↓" * key.descending for n, key in enumerate(keys)}
    coloured = [key.name for key in keys if compared_tokens(hits.take(slice(0)), key.name)]
    colours = dict(zip(coloured, sort_styles, strict=False))

    def name(key: str, shown: str = "") -> Text:
        style = Style.parse(colours.get(key, "none")) + Style(meta={"sort": key})
        return Text.assemble((printable(shown or key) + marks.get(key, ""), style))

    header = Text(end="")
    for column, size in sizes.items():
        cell = name(column)
        cell.truncate(size + 1, pad=True)
        header += cell
    before = Text("  ").join(map(name, ["L3", "L2", "L1"]))
    before.pad_left(max(left - before.cell_len, 0))
    after = [name("text", "hit"), *(name(slot, f"({slot})") for slot in [*hits.slots][:2])]
    return header + before + "  " + Text("  ").join([*after, *map(name, ["R1", "R2", "R3"])])


def concordance_lines(
    concordance: Concordance,
    offset: int,
    count: int,
    width: int,
    slot_styles: list[str] = SLOT_STYLES,
    sort_styles: list[str] = SORT_STYLES,
) -> list[Text]:
    """The year, the hits' own columns, and the text around each hit, in `width` cells."""
    hits = concordance.hits.take(slice(offset, offset + count))
    levels = list(zip(sort_styles, compared_tokens(hits, concordance.sorted_by), strict=False))
    hits = widened(hits)
    corpus = hits.corpus
    context = concordance.width if concordance.width.sentences else Width(width // 4)
    first, stop = context.around(hits)
    # The tokens of all lines, one line after another.
    shown, space_after = shown_words(corpus, spans(first, stop))
    words = [printable(word) for word in shown]
    spaces = [" " if has_space else "" for has_space in space_after.tolist()]
    column_widths, left_width = _layout(hits, width)
    columns = {"year": corpus.documents["year"].gather(hits.documents), **hits.columns}
    cells = {
        name: [set_cell_size(cell_text(name, value) or "·", size) for value in columns[name]]
        for name, size in column_widths.items()
    }
    # A token's index in `words` is its position in the corpus plus its line's shift.
    shifts = (np.cumsum(stop - first) - stop).tolist()
    lines = []
    for row, shift in enumerate(shifts):
        start, end = int(hits.start[row]), int(hits.end[row])
        line = Text("".join(f"{column[row]} " for column in cells.values()), end="")
        line.stylize("dim", 0, 4)
        before = "".join(words[i] + spaces[i] for i in range(shift + first[row], shift + start))
        line.append(tail(before.rstrip(), left_width))
        compared = {int(at[row]): style for style, level in reversed(levels) for at in level}
        margin = sum(len(column[row]) + 1 for column in cells.values())
        for position, style in compared.items():
            if first[row] <= position < start:
                rest = range(shift + position, shift + start)
                begin = len(line) - len("".join(words[i] + spaces[i] for i in rest).rstrip())
                if (word_end := begin + len(words[shift + position])) > margin:
                    line.stylize(style, max(begin, margin), word_end)
        line.append("  ")
        styles = {}
        for number, positions in enumerate(hits.slots.values()):
            position = int(positions[row])
            while first[row] < position < stop[row] and not words[shift + position]:
                position -= 1  # a later part of a multiword token is shown at its first part
            styles[position] = slot_styles[number % len(slot_styles)]
        for position in range(start, min(stop[row], start + width)):
            style = styles.get(position, HIT_STYLE if position <= end else "")
            line.append(words[shift + position], f"{style} {compared.get(position, '')}".strip())
            line.append("  " if position == end else spaces[shift + position])
        line.truncate(width, overflow="crop", pad=True)
        lines.append(line)
    return lines
