"""Finding out from the first rows of a sheet which columns hold a concordance's lines."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from workbench.formats.lines.layouts import HIT, LEFT, PARTS, RIGHT, layouts
from workbench.formats.names import SKIPPED, WORD_COLUMNS, plain_name
from workbench.formats.tables.table_file import TEXT_COLUMNS

Cells = Sequence[str]
MARKED = "marked_line"  # the column that has the whole line, with marks around the hit
HIT_AND_RIGHT = "hit_and_right"
UNNAMED = "column_"  # the start of the name of a column that has no header
YEAR = r"^\s*(?:1\d|20)\d\d(?:s|\.0|[-/.]\d\d?[-/.]\d\d?(?:[ T].*)?|-\d{2,4})?\s*$"
FILE = r"\S\.[A-Za-z][A-Za-z0-9]{1,4}\s*$"
_HEADING_ROWS = 30
_CONTEXT_WORDS = 2.5  # the least mean length of a context
_LONGEST_CONTEXT = 150  # words; anything longer is a text
_TEXT_WORDS = 25  # under an unknown header, a column with more is taken for whole texts
_LONGEST_HIT = 12


class Columns(NamedTuple):
    """`names` has one item for each column. The lines start at the row `first`."""

    names: list[str]
    first: int
    tool: str = ""


def find_columns(rows: Sequence[Cells], given: Cells | None, *, insist: bool) -> Columns | None:
    """None if these rows are no concordance. `given` are the names that the user gave.

    With `insist`, the user has said that they are one, so less evidence is needed.
    """
    if not rows:
        return None
    named = _by_header(rows)
    if given and (names := _line_names(given)):
        return Columns(names, named.first if named else _after_heading(rows, names))
    return named or _by_marks(rows) or _by_contents(rows, insist)


def names_line_columns(given: Cells | None) -> bool:
    """Whether --columns names the columns of a sheet, and not the parts of a tagged token."""
    return bool(given and _line_names(given))


def _line_names(header: Cells) -> list[str] | None:
    """The plain names of a header, with left, hit and right for the columns of the line."""
    names = [cell if cell == SKIPPED else plain_name(cell[:100]) for cell in header]
    known = layouts().line

    def place(role: str, among: range = range(len(names))) -> int | None:
        headers = [*known[role], *known.get(f"tagged_{role}", [])]
        return next((n for name in headers for n in among if names[n] == name), None)

    left, right = place(LEFT), place(RIGHT)
    if left is None or right is None:
        return None
    between = range(left + 1, right)
    hit = place(HIT, between)
    if hit is None:
        hit = left + 1 if len(between) == 1 else place(HIT)
    if hit is None:
        return None
    for role, plain in zip(PARTS, (left, hit, right), strict=True):
        tagged = place(f"tagged_{role}")
        names = [SKIPPED if n == plain or name == role else name for n, name in enumerate(names)]
        names[plain if tagged is None else tagged] = role
    return [name or f"{UNNAMED}{number}" for number, name in enumerate(names, 1)]


def _by_header(rows: Sequence[Cells]) -> Columns | None:
    for number, row in enumerate(rows[:_HEADING_ROWS]):
        if names := _line_names(row):
            return Columns(names, number + 1)
    return None


def _table(rows: Sequence[Cells]) -> list[list[str]]:
    """The columns of the rows that have the usual width."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    full = [row for row in rows if len(row) == width and sum(map(bool, row)) > width / 3]
    return [[cell.strip() for cell in column] for column in zip(*full, strict=True)]


def _share(column: Cells, pattern: str) -> float:
    return fmean(bool(re.search(pattern, cell)) for cell in column)


def _words(column: Cells) -> float:
    return fmean(len(cell.replace(" /", "/").split()) for cell in column)


def _is_context(column: Cells) -> bool:
    return _CONTEXT_WORDS <= _words(column) <= _LONGEST_CONTEXT


def _is_hit(column: Cells) -> bool:
    return _share(column, r"[^\W\d]") > 0.7 and _words(column) <= _LONGEST_HIT


_TESTS: dict[str, Callable[[Cells], bool]] = {
    "number": lambda column: _share(column, r"^\d+[.)]?$") > 0.7,
    "year": lambda column: _share(column, YEAR) > 0.7,
    "file": lambda column: _share(column, FILE) > 0.7,
    LEFT: _is_context,
    HIT: _is_hit,
    RIGHT: _is_context,
    HIT_AND_RIGHT: _is_context,
}


def _by_marks(rows: Sequence[Cells]) -> Columns | None:
    table = _table(rows)
    for start, end in layouts().marks.hit:
        pattern = f"{re.escape(start)}.+{re.escape(end)}"
        for place, column in enumerate(table):
            if _share(column[1:] or column, pattern) > 0.8 and _is_context(column):
                first = next(n for n, row in enumerate(rows) if re.search(pattern, "".join(row)))
                header = rows[first - 1] if first and len(rows[first - 1]) == len(table) else []
                names = _with_headers([""] * len(table), header)
                names[place] = MARKED
                return Columns(names, first)
    return None


def _by_contents(rows: Sequence[Cells], insist: bool) -> Columns | None:
    table = _table(rows)
    headers = {plain_name(cell[:100]) for row in rows[:3] for cell in row}
    if len(table) < 3 or (not insist and _is_other_table(headers)):
        return None
    tool, names = _known_layout(table) or ("", _line_between_contexts(table))
    if not names:
        return None
    first = _after_heading(rows, names)
    header = rows[first - 1] if first else []
    # A right context goes on with a sentence, where the cell of another table would start one.
    right = table[names.index(RIGHT if RIGHT in names else HIT_AND_RIGHT)]
    if not tool and not insist and fmean(cell[:1].isupper() for cell in right) > 0.7:
        return None
    has_header = len(header) == len(names) and bool(header[names.index(LEFT)].strip())
    if has_header and not insist and max(map(_words, table)) >= _TEXT_WORDS:
        return None
    is_title = sum(map(bool, header)) == 1 and len(header) != names.index(LEFT) and header[0]
    return Columns(_with_headers(names, [] if is_title else header), first, tool)


def _is_other_table(headers: set[str]) -> bool:
    """Whether the cells of the first rows name a table of texts or of tokens."""
    names = headers & {*TEXT_COLUMNS, *WORD_COLUMNS, "lemma", "pos", "year", "date", "title", "id"}
    return len(names) > 1 and not names.isdisjoint({*TEXT_COLUMNS, *WORD_COLUMNS})


def _with_headers(names: list[str], header: Cells) -> list[str]:
    """KonText names only the columns of metadata, and users name only the columns that they add."""
    own = [plain_name(cell[:100]) for cell in header] + [""] * len(names)
    return [name or own[n] or f"{UNNAMED}{n + 1}" for n, name in enumerate(names)]


def _known_layout(table: list[list[str]]) -> tuple[str, list[str]] | None:
    used = [n for n, column in enumerate(table) if not set(column) <= {"", "A", "B", "C"}]
    for layout in layouts().unnamed:
        roles = dict(zip(used, layout.columns, strict=False))
        fits = (_TESTS[role](table[n]) for n, role in roles.items() if role in _TESTS)
        if len(roles) == len(layout.columns) and all(fits):
            return layout.tool, [roles.get(n, "") for n in range(len(table))]
    return None


def _line_between_contexts(table: list[list[str]]) -> list[str]:
    """The names of the columns, if one of short texts lies between two of longer ones."""
    lengths = [_words(column) for column in table]
    places = [
        n
        for n in range(1, len(table) - 1)
        if _is_hit(table[n]) and _is_context(table[n - 1]) and _is_context(table[n + 1])
    ]
    if not places:
        return []
    # CQPweb repeats the line with its tags, so of two equally good places the later one wins.
    hit = max(reversed(places), key=lambda n: min(lengths[n - 1], lengths[n + 1]) - lengths[n])
    names = [""] * len(table)
    if hit - 3 in places:
        names[hit - 4 : hit - 1] = [SKIPPED] * 3
    names[hit - 1 : hit + 2] = PARTS
    return names


def _after_heading(rows: Sequence[Cells], names: list[str]) -> int:
    """The number of the first row that is a line."""
    hit = names.index(HIT if HIT in names else HIT_AND_RIGHT)
    contexts = [n for n, name in enumerate(names) if name in (LEFT, RIGHT, HIT_AND_RIGHT)]
    filled = (n for n, row in enumerate(rows) if len(row) > hit and row[hit].strip())
    first = next(filled, 0)
    row = rows[first]
    is_short = all(0 < len(row[n].split()) <= 2 for n in contexts if n < len(row))
    is_header = is_short and not any(re.search(r"^[\d.]+$|[,;!?]", cell) for cell in row)
    return first + is_header
