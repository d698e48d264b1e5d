"""One file of concordance lines as a table, whatever its layout."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice, pairwise

import polars as pl

from workbench.core.errors import FileError
from workbench.formats.files.inputs import HEAD_BYTES, Input
from workbench.formats.lines.columns import HIT_AND_RIGHT, MARKED, UNNAMED, find_columns
from workbench.formats.lines.layouts import HIT, LEFT, PARTS, RIGHT, Printed, layouts
from workbench.formats.names import SKIPPED, distinct_names, plain_name
from workbench.formats.reading import OTHER_WORKSHEET, Problem, Reading
from workbench.formats.tables.delimited import Row, delimited_rows, separator_of
from workbench.formats.tables.sheet import JSON_LINES, WORKBOOKS, worksheets
from workbench.formats.tables.table_file import as_text, is_parquet, table_frames

LINE_NUMBER = "(line)"  # the column with each row's line in its file
XML_ROOTS = ("concordance", "export")
PART_MARK = "\x1f"  # between the parts of a token, where a file has them in columns
MAX_DOWNLOAD_BYTES = 1 << 30
_FIRST_ROWS = 60
_BARE_QUOTE = re.compile(r'(?m)(?:^|\t)[^"\t\n][^"\t\n]*+"')
# In UTF-8: the end of a character at the start of a context, or its start at the end of a line.
_CUT_CHARACTER = re.compile(
    rb"(?<=[\d>]: )[\x80-\xbf]{1,3}"
    rb"|(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})$"
)
_KORP_LINE = re.compile(r"# (.*?); text attributes: (.*)", re.DOTALL)
_KORP_HIT = "***"


@dataclass
class Download:
    """`rows` has the text columns left, hit and right, LINE_NUMBER, and the file's other ones."""

    rows: pl.DataFrame
    heading: str = ""  # all that stands above and below the lines
    notes: list[str] = field(default_factory=list)
    token_parts: list[str] | None = None  # such as word, pos and lemma, if the file names them

    @property
    def stated_hits(self) -> int | None:
        """The number of hits that the query had, if the heading says so."""
        marks = layouts().marks
        if sampled := re.search(marks.total_before_sample, self.heading):
            return int(sampled[1] or sampled[2])
        found = re.search(marks.total, self.heading)
        return int(re.sub(r"\D", "", found[1])) if found else None


def is_concordance(file: Input, reading: Reading) -> bool:
    """Whether a table or a text file holds lines. XML is told by its root."""
    if _is_typed(file) or file.extension in WORKBOOKS:
        with suppress(FileError):
            sheets = (rows for _, rows in _sheets(file, _FIRST_ROWS))
            return any(_has_lines(rows, reading) for rows in sheets)
        return False
    text = file.opening().decode(errors="replace")
    if len(file.head()) == HEAD_BYTES:
        text = text.rpartition("\n")[0]
    lines = text.split("\n", 4 * _FIRST_ROWS)[: 4 * _FIRST_ROWS]
    if _printed_layout(lines):
        return True
    if file.extension not in (".csv", ".tsv") and not _may_be_table(lines[:12]):
        return False
    return _separator(file, "\n".join(lines), reading) is not None


def _may_be_table(lines: list[str]) -> bool:
    """A quick test, which spares most plain texts the search for columns."""
    lefts = layouts().line[LEFT]
    return any(
        "\t" in line
        or line.count('";"') > 1
        or line.count(" | ") > 1
        or (len(line) < 500 and any(plain_name(cell) in lefts for cell in re.split("[,;]", line)))
        for line in lines
    )


def _is_typed(file: Input) -> bool:
    return is_parquet(file) or file.extension in (*JSON_LINES, ".json")


def _has_lines(rows: Sequence[Row], reading: Reading) -> bool:
    top = [cells for _, cells in rows[:_FIRST_ROWS]]
    insist = reading.format is not None
    return _korp_header(top) is not None or bool(find_columns(top, reading.columns, insist=insist))


def _separator(file: Input, opening: str, reading: Reading) -> str | None:
    """The separator with which the first rows make a concordance."""
    usual = separator_of(opening)
    for separator in dict.fromkeys([usual, *"\t;,"]):
        rows: list[Row] = []
        with suppress(FileError):
            rows.extend(islice(_text_rows(file, opening, separator), _FIRST_ROWS))
        # With another separator, the commas of running text could pass for columns.
        if separator != usual and len({len(cells) for _, cells in rows[len(rows) // 2 :]}) > 1:
            continue
        if _has_lines(rows, reading):
            return separator
    return None


def _text_rows(file: Input, text: str, separator: str) -> Iterator[Row]:
    """Most tools do not quote the cells between tabs, and a context may start with a quote."""
    if separator == "\t" and ('"' not in text or _BARE_QUOTE.search(text)):
        lines = enumerate(text.split("\n"), 1)
        return ((number, line.split("\t")) for number, line in lines if line.strip())
    return delimited_rows(file.label, io.StringIO(text), separator)


def _sheets(file: Input, most: int | None = None) -> Iterator[tuple[str, list[Row]]]:
    """The name and the rows of each worksheet, or of the one table in Parquet or JSON."""
    if not _is_typed(file):
        yield from worksheets(file.label, file.whole().getvalue())
        return
    with closing(table_frames(file, most or 1 << 17)) as parts:
        frames = [as_text(part.frame) for part in islice(parts, 1 if most else None)]
    if frames:
        frame = pl.concat(frames, how="diagonal").fill_null("")
        names = [name.removeprefix("ref_") for name in frame.columns]  # as KonText nests them
        yield "", list(enumerate([names, *map(list, frame.iter_rows())]))


def read_downloads(file: Input, reading: Reading, root: str | None) -> list[Download]:
    """One for each worksheet that has lines. `root` is the root element of an XML file."""
    if root in XML_ROOTS:
        found = [_from_xml(file)]
    elif _is_typed(file) or file.extension in WORKBOOKS:
        found = []
        for name, rows in _sheets(file):
            if _has_lines(rows, reading):
                found.append(_from_rows(file, rows, reading))
            else:
                reading.report(Problem.PASSED_OVER, f"{file.name}: {name}", OTHER_WORKSHEET)
    else:
        found = _from_text(file, reading)
    if not found:
        raise file.fault(
            None,
            "no columns for the left context, the hit and the right context were found. Give "
            "them the headers left, hit and right, or name all columns with --columns.",
        )
    return found


def _decoded_lines(file: Input) -> Iterator[str]:
    """CQP may count its context in bytes. The half characters at its edges become question marks.

    They keep the context's width, and are dropped later with the rest of the word that was cut.
    """
    layout = _printed_layout(file.opening().decode(errors="replace").split("\n"))
    if not (layout and layout.cuts_words):
        yield from (line for _, line in file.lines())
        return
    lines = (line for block in file.blocks(1 << 20) for line in block.split(b"\n")[:-1])
    for number, line in enumerate(lines, 1):
        try:
            yield _CUT_CHARACTER.sub(lambda cut: b"?" * len(cut[0]), line).decode()
        except UnicodeDecodeError:
            raise file.undecodable(number) from None


def _from_text(file: Input, reading: Reading) -> list[Download]:
    lines, size = [], 0
    for line in _decoded_lines(file):
        lines.append(line)
        if (size := size + len(line)) > MAX_DOWNLOAD_BYTES:
            raise file.fault(None, "a concordance may have up to 1 GB. Download a sample.")
    if layout := _printed_layout(lines[: 4 * _FIRST_ROWS]):
        return [_from_printed(file, lines, layout)]
    separator = _separator(file, "\n".join(lines[: 4 * _FIRST_ROWS]), reading)
    if separator is None:
        return []
    return [_from_rows(file, list(_text_rows(file, "\n".join(lines), separator)), reading)]


def _from_rows(file: Input, rows: list[Row], reading: Reading) -> Download:
    top = [cells for _, cells in rows[:_FIRST_ROWS]]
    if (header := _korp_header(top)) is not None:
        return _from_korp_tokens(rows, header)
    columns = find_columns(top, reading.columns, insist=reading.format is not None)
    assert columns is not None
    names, width = list(columns.names), len(columns.names)
    heading, body = top[: columns.first], []
    for line, cells in rows[columns.first :]:
        # A download that was pasted below another one brings its heading along.
        if cells in heading[: columns.first] or cells[0].startswith("## "):
            heading.append(cells)
        elif "".join(cells[width:]).strip():
            reason = f"{len(cells)} cells, but the other rows have {width}."
            raise file.fault(line, f"{reason} Put quotes around a cell that has the separator.")
        else:
            body.append([str(line), *cells[:width], *[""] * (width - len(cells))])
    cells_by_column = list(zip(*body, strict=True)) or [()] * (width + 1)
    frame = pl.DataFrame(
        pl.Series(name, cells, pl.String)
        for name, given, cells in zip(
            [LINE_NUMBER, *distinct_names(names)], ["", *names], cells_by_column, strict=True
        )
        if given != SKIPPED
    )
    download = Download(frame, "\n".join("\t".join(cells) for cells in heading))
    if MARKED in frame:
        download.rows = _split_at_marks(frame)
    elif HIT_AND_RIGHT in frame:
        parts = pl.col(HIT_AND_RIGHT).str.extract_groups(r"^\s*(?<hit>\w+|\S+)(?<right>.*)$")
        download.rows = frame.with_columns(parts).unnest(HIT_AND_RIGHT).fill_null("")
        download.notes.append(
            f"{columns.tool} does not mark where a hit ends, so the hit is its first word."
        )
    return download


def _split_at_marks(frame: pl.DataFrame) -> pl.DataFrame:
    pairs = layouts().marks.hit
    start, end = max(pairs, key=lambda pair: frame[MARKED].str.contains(pair[0]).sum())
    pattern = f"(?s)^(?<left>.*?){start}(?<hit>.*){end}(?<right>.*)$"
    split = frame.with_columns(pl.col(MARKED).str.extract_groups(pattern)).unnest(MARKED)
    return split.with_columns(pl.col(LEFT).fill_null(frame[MARKED])).fill_null("")


def _without_structures(lines: Sequence[str]) -> pl.Series:
    """Each structure becomes a space, since it would look like a marked hit."""
    return pl.Series(lines, dtype=pl.String).str.replace_all(layouts().marks.structure, " ")


def _printed_layout(lines: list[str]) -> Printed | None:
    top = [line for line in lines if line.strip() and not re.match(r"#(?!\d)", line)][:20]
    if not top or sum("<" in line for line in top) < 0.7 * len(top):
        return None
    texts = _without_structures(top)
    for layout in layouts().printed:
        if texts.str.contains(layout.pattern).sum() >= 0.7 * len(top):
            return layout
    return None


def _from_printed(file: Input, lines: list[str], layout: Printed) -> Download:
    texts = _without_structures(lines)
    frame = texts.str.extract_groups(layout.pattern).struct.unnest()
    frame = frame.with_columns(pl.int_range(1, pl.len() + 1).cast(pl.String).alias(LINE_NUMBER))
    is_line = frame[HIT].is_not_null()
    is_heading = texts.str.contains(r"^#(?:\D|$)") | (is_line.cum_sum() == 0)
    # Any other text is kept as a row with no hit, and so is reported.
    frame = frame.with_columns(pl.col(LEFT).fill_null(texts)).filter(is_line | ~is_heading)
    if "structures" in frame:
        shown = frame["structures"].str.extract_all(r"<[\w-]+ ").explode().drop_nulls()
        names = shown.unique(maintain_order=True).str.slice(1).str.strip_chars()
        values = (
            pl.col("structures").str.extract(f"<{name} ([^<>]*)>").alias(own)
            for name, own in zip(names, distinct_names(names), strict=True)
            if own not in frame
        )
        frame = frame.with_columns(values).drop("structures")
    frame = frame.fill_null("")
    if layout.cuts_words:
        frame = _without_cut_words(frame)
    return Download(frame, "\n".join(texts.filter(~is_line & is_heading)))


def _are_alike(widths: pl.Series) -> bool:
    usual = max(widths.mode(), default=0)
    return bool(usual >= 20 and (widths == usual).sum() >= 0.8 * len(widths))


def _without_cut_words(frame: pl.DataFrame) -> pl.DataFrame:
    """If the contexts have a fixed number of characters, their outer words may be cut short."""
    contexts = frame.filter(pl.col(HIT) != "")
    is_fixed = _are_alike(contexts[LEFT].str.len_chars()) or _are_alike(
        contexts[LEFT].str.len_bytes()
    )
    if not is_fixed or contexts[LEFT].str.head(3).n_unique() < 3:
        return frame
    return frame.with_columns(
        pl.col(LEFT).str.replace(r"^\S+", ""), pl.col(RIGHT).str.replace(r"\S+$", "")
    )


def _from_xml(file: Input) -> Download:
    from workbench.formats.readers.markup import attributes_of, elements, name_of

    records, heading = [], []
    for element in elements(file, ("line", "heading", "header")):
        values = {name_of(child): "".join(child.itertext()) for child in element.iterchildren("*")}
        if name_of(element) != "line":
            heading += [f"{name}: {text}" for name, text in values.items()]
            continue
        record = {LINE_NUMBER: str(element.sourceline), **attributes_of(element), **values}
        for child in element.iterchildren("{*}ref", "{*}refs"):
            if len(child):  # one element for each field
                del record[name_of(child)]
                for n, part in enumerate(child.iterchildren("*"), 1):
                    name = part.get("name") or name_of(part)
                    record[f"{UNNAMED}{n}" if name in ("item", "ref") else name] = part.text or ""
        records.append(record)
    headers = list(dict.fromkeys(name for record in records for name in record))
    columns = find_columns([headers[1:]], None, insist=False)
    if not columns or not set(PARTS) <= set(columns.names):
        raise file.fault(None, "this XML has no lines with a left context, a hit and a right one.")
    names = [LINE_NUMBER, *distinct_names(columns.names)]
    frame = pl.DataFrame(
        pl.Series(name, [record.get(header, "") for record in records], pl.String)
        for name, header in zip(names, headers, strict=True)
    )
    return Download(frame, "\n".join(heading))


def _korp_header(rows: Sequence[Sequence[str]]) -> int | None:
    """The place of the header in Korp's export with annotations, which has a token a row."""
    for number, (row, following) in enumerate(pairwise(rows)):
        if row[0] == "match" and "word" in row and _KORP_LINE.match(following[0]):
            return number
    return None


def _from_korp_tokens(rows: list[Row], header: int) -> Download:
    names = rows[header][1]
    kept = ["word", *(name for name in ("pos", "lemma", "msd") if name in names)]
    places = [names.index(name) for name in kept]
    records: list[dict[str, str]] = []
    for line, cells in rows[header + 1 :]:
        if found := _KORP_LINE.match(cells[0]):
            fields = {plain_name(k): v for k, v in re.findall(r'(\w+): "(.*?)"(?:, |$)', found[2])}
            records.append({"corpus": found[1], **fields, LINE_NUMBER: str(line)})
            records[-1] |= dict.fromkeys(PARTS, "")
        elif len(cells) > max(places):
            record = records[-1]
            part = HIT if cells[0] == _KORP_HIT else (RIGHT if record[HIT] else LEFT)
            # A set such as |gå|gående| is represented by its first value.
            word, *values = (cells[place].replace(" ", "\xa0") for place in places)
            values = [value.strip("|").partition("|")[0] for value in values]
            record[part] += " " + PART_MARK.join([word, *values])
    frame = pl.DataFrame(records, infer_schema_length=None).fill_null("")
    return Download(frame, "\n".join(cells[0] for _, cells in rows[:header]), token_parts=kept)
