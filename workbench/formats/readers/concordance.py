"""Concordances from other tools. Each line is a stretch of its text, and its hit is a region."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, Mask, changes, spans
from workbench.core.errors import WorkbenchError
from workbench.core.wording import some_of, unknown
from workbench.formats.batch import DOCUMENT, GAP, SENTENCE, Batch, Document, Tags
from workbench.formats.entries import TOO_LONG, Stops, too_long
from workbench.formats.files.detection import xml_root
from workbench.formats.files.inputs import Input
from workbench.formats.lines.columns import FILE, names_line_columns
from workbench.formats.lines.download import LINE_NUMBER, Download, read_downloads
from workbench.formats.lines.layouts import HIT, LEFT, PARTS, RIGHT, layouts
from workbench.formats.lines.sources import (
    POSITION,
    TEXT,
    added_columns,
    source_texts,
    tidy_metadata,
)
from workbench.formats.lines.tokens import (
    Tagging,
    find_tagging,
    given_names,
    tokens_of,
    without_tags,
)
from workbench.formats.metadata.dates import UNDATED, date_fields, year_in_id, years_in_paths
from workbench.formats.names import usable_name
from workbench.formats.readers.sentences import Item, Paragraph, Tag
from workbench.formats.reading import LinesRead, Problem, Reading, StatedHits

_PART = "(part)"  # the column with the number of each line's download
_DAY = r"20\d\d[-_]?[01]\d[-_]?[0-3]\d"
_PREVIEW_LINES = 500


@dataclass
class _Part:
    """One download, ready to be joined to the others."""

    file: Input
    lines: pl.DataFrame  # left, hit, right and LINE_NUMBER
    fields: pl.DataFrame
    tagging: Tagging | None
    stated: StatedHits
    codes: list[str]


def read_concordance(files: Iterable[Input], reading: Reading) -> Iterator[Item]:
    parts = [
        _prepared(file, download, reading)
        for file in files
        for download in read_downloads(file, reading, xml_root(file))
    ]
    parts = [part for part in parts if part.lines.height]
    if not parts:
        return
    _make_tags_alike(parts, reading)
    tables = [
        part.lines.with_columns(pl.lit(number).alias(_PART), *part.fields)
        for number, part in enumerate(parts)
    ]
    table = pl.concat(tables, how="diagonal").fill_null("")
    codes = _code_columns(parts, reading)
    fields = table.drop(*PARTS, *codes)
    texts = source_texts(fields)
    if not texts.are_known:
        reading.note(
            "No column names the text that a line comes from, so each line counts as a text of "
            "its own, and tests may be too confident. Download the lines with their text ids."
        )
    rows = _without_overlap(table, texts.of_line if texts.are_known else None, parts, reading)
    rows = rows[np.argsort(texts.of_line[rows], kind="stable")]
    if reading.preview:
        rows = rows[:_PREVIEW_LINES]
    table, of_line = table[rows], texts.of_line[rows]
    reading.lines = LinesRead([part.stated for part in parts], table.height, table.select(codes))

    # A column with one value in each text describes the text. Any other describes the hit.
    opens_text = changes(of_line)
    fields = table.drop(*PARTS, *codes, LINE_NUMBER, _PART, TEXT, POSITION, strict=False)
    varying = [c.name for c in fields if ((c != c.shift(1)) & pl.Series(~opens_text)).any()]
    if varying:
        names = some_of(f"{HIT}_{name}" for name in varying)
        reading.note(f"Columns that differ within a text became fields of the hit: {names}.")
    firsts = np.flatnonzero(opens_text)
    values = fields.drop(varying)[firsts].to_dicts() if fields.width > len(varying) else []
    documents = [
        Document(name, None, values[n] if values else {}, parts[part].file.name)
        for n, (name, part) in enumerate(
            zip(texts.names.gather(of_line[firsts]), table[_PART].gather(firsts), strict=True)
        )
    ]
    _date_by_names(documents, reading)
    attributes = fields.select(varying).to_dicts() if varying else None
    if parts[0].tagging:
        yield _batch(parts, rows, opens_text, documents, attributes)
    else:
        yield from _paragraphs(table, opens_text, documents, attributes)


def _date_by_names(documents: list[Document], reading: Reading) -> None:
    """Where no column has dates, the names of the texts or of the downloads may have them.

    A download's name often holds the day on which it was made, and that must date no text. If
    only a few names look like years, their numbers are serial numbers.
    """
    dates = date_fields(documents[0].fields)
    undated = [each for each in documents if not any(map(each.fields.get, dates))]
    years: list[int | None] = [None] * len(undated)
    if not dates:
        of_texts = years_in_paths([each.name for each in undated if re.search(FILE, each.name)])
        of_files = years_in_paths(list({each.file for each in undated}))
        for found in (
            [year_in_id(each.name) or of_texts.get(each.name) for each in undated],
            [None if re.search(_DAY, each.file) else of_files[each.file] for each in undated],
        ):
            if len(set(found) - {None}) > 1 and found.count(None) < len(found) / 2:
                years = found
                reading.note("No column has dates, so the field year was made from the names.")
                break
    for document, year in zip(undated, years, strict=True):
        document.fields["year"] = str(year or UNDATED)


def _prepared(file: Input, download: Download, reading: Reading) -> _Part:
    for note in download.notes:
        reading.note(note)
    rows = download.rows.with_columns(
        pl.col(PARTS).str.replace_all(layouts().marks.structure, " ").str.strip_chars()
    )
    for line in rows.filter(pl.col(HIT) == "", pl.concat_str(LEFT, RIGHT) != "")[LINE_NUMBER]:
        reading.report(Problem.NO_HIT, file.name, f"line {line}")
    rows = rows.filter(pl.col(HIT) != "")
    fields = rows.drop(*PARTS, LINE_NUMBER)
    last = max(map(rows.columns.index, PARTS))
    added = added_columns([name for name in rows.columns[last + 1 :] if name != LINE_NUMBER])
    codes = [name for name in map(usable_name, reading.codes or []) if name in fields]
    if reading.codes == []:
        codes = added
    elif reading.codes is None and "keep" in fields:
        reading.note(
            "The column keep was not applied. To take it in as a coding, import with --coding NAME."
        )
    if reading.codes == [] and "keep" in fields and "keep" not in codes:
        codes.append("keep")
    names = download.token_parts
    if reading.columns and not names_line_columns(reading.columns):
        names = given_names(reading.columns)
        if names[0] != "word":
            raise WorkbenchError(
                "For a concordance, --columns names either the parts of a tagged token, as in "
                "word,pos,lemma, or the sheet's columns, as in year,left,hit,right."
            )
    tagging = find_tagging(rows, names) if rows.height else None
    stated = StatedHits(file.name, rows.height, download.stated_hits)
    fields = tidy_metadata(fields, codes) if fields.width and rows.height else pl.DataFrame()
    return _Part(file, rows.select(*PARTS, LINE_NUMBER), fields, tagging, stated, codes)


def _make_tags_alike(parts: list[_Part], reading: Reading) -> None:
    tagged = [part for part in parts if part.tagging]
    if len(tagged) == len(parts):
        for tagging in (part.tagging for part in tagged if part.tagging):
            where = "The hits" if tagging.tagged == [HIT] else "The lines"
            reading.note(f"{where} came with their own {', '.join(tagging.names)}.")
            if tagging.tagged == [HIT] or not {"lemma", "lempos"} & set(tagging.names):
                reading.note("To tag and lemmatize all tokens, run `workbench corpus annotate`.")
        return
    for part in tagged:
        assert part.tagging
        reading.note("Only some downloads have tags, so all lines were annotated as raw text.")
        part.lines, part.tagging = without_tags(part.lines, part.tagging), None


def _code_columns(parts: list[_Part], reading: Reading) -> list[str]:
    found = list(dict.fromkeys(name for part in parts for name in part.codes))
    for name in map(usable_name, reading.codes or []):
        if name not in found:
            raise WorkbenchError(f"--codes: {unknown('column', name, parts[0].fields.columns)}")
    if reading.codes is not None and not found:
        raise WorkbenchError("No added column was found for the coding. Name some with --codes.")
    return found


def _without_overlap(
    table: pl.DataFrame, texts: Ints | None, parts: list[_Part], reading: Reading
) -> Ints:
    """The rows that no earlier download has. All lines that repeat are reported.

    One download lists a hit once, so its own repeats are passages that the corpus has twice.
    """
    words = pl.concat_str(PARTS, separator="\t")
    keys = table.select(_PART, LINE_NUMBER, words=words, row=pl.int_range(pl.len()))
    repeated = keys["words"].is_duplicated()
    if not repeated.any():
        return np.arange(table.height)
    keys = keys.with_columns(
        text=pl.lit(0) if texts is None else pl.Series(texts),
        place=table[POSITION] if POSITION in table else pl.lit(""),
        date=table[dates[0]] if (dates := date_fields(table.columns)) else pl.lit(""),
    ).filter(repeated)
    same = ["words", "text", "place", "date"]
    keys = keys.with_columns(time=pl.int_range(pl.len()).over(*same, _PART))
    keys = keys.with_columns(
        is_overlap=pl.col("row") > pl.col("row").min().over(*same, "time"),
        first=pl.col("row").min().over("words"),
    )

    def place(row: int) -> str:
        file = parts[table[row, _PART]].file
        return f"{file.name.rpartition('/')[2]}, line {table[row, LINE_NUMBER]}"

    repeats = keys.filter(pl.col("row") > pl.col("first"))
    for row, first, is_overlap in repeats.select("row", "first", "is_overlap").iter_rows():
        problem = Problem.OVERLAP if is_overlap else Problem.REPEATED_LINE
        reading.report(problem, place(row), f"as {place(first)}")
    dropped = keys.filter("is_overlap")["row"].to_numpy()
    return np.setdiff1d(np.arange(table.height), dropped)


def _batch(
    parts: list[_Part],
    rows: Ints,
    opens_text: Mask,
    documents: list[Document],
    attributes: list[dict[str, str]] | None,
) -> Batch:
    """`rows` are the lines to take, counted through all downloads."""
    tables, numbers, known = [], [], 0
    all_lengths = []
    for part in parts:
        assert part.tagging
        own = tokens_of(part.lines, part.tagging)
        if too_long(own.entries).any():
            raise part.file.fault(None, TOO_LONG)
        tables.append(own.entries)
        numbers.append(own.rows + known)
        all_lengths.append(own.lengths)
        known += own.entries.height
    entries, lengths = pl.concat(tables, how="diagonal"), np.concatenate(all_lengths)
    edges = np.append(0, lengths.sum(axis=1).cumsum())
    tokens = np.concatenate(numbers).take(spans(edges[rows], edges[rows + 1]))
    left, hit, right = lengths[rows].T
    starts = np.append(0, (left + hit + right).cumsum()[:-1])
    opens = np.zeros(len(tokens), dtype=np.uint8)
    opens[Stops().starts(entries["word"], tokens)] = SENTENCE
    opens[spans(starts + left + 1, starts + left + hit)] = 0  # a hit lies in one sentence
    opens[starts] = np.where(opens_text, DOCUMENT, GAP)
    places = np.column_stack([starts + left, starts + left + hit]).ravel()
    if attributes is None:
        tags = Tags.of([(0, HIT, {}), (0, HIT, None)])
        tags.rows = np.tile(tags.rows, len(rows))
    else:
        tags = Tags.of((0, HIT, each) for own in attributes for each in (own, None))
    tags.positions = places
    return Batch(entries, tokens, opens, documents, tags=tags)


def _paragraphs(
    table: pl.DataFrame,
    opens_text: Mask,
    documents: list[Document],
    attributes: list[dict[str, str]] | None,
) -> Iterator[Item]:
    following = iter(documents)
    lines = table.select(pl.col(PARTS).str.replace_all(r"\s+", " "))
    for number, (left, hit, right) in enumerate(lines.iter_rows()):
        if opens_text[number]:
            yield next(following)
        start = len(left) + bool(left)
        own = attributes[number] if attributes else {}
        tags = [Tag(start, HIT, own), Tag(start + len(hit), HIT, None)]
        yield Paragraph(f"{left} {hit} {right}".strip(), GAP, tags)
