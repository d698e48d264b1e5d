"""Telling a file's format by its name and its first lines."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from importlib import import_module
from typing import Literal

from workbench.core.errors import FileError
from workbench.core.wording import some_of
from workbench.formats.files.inputs import HEAD_BYTES, Input
from workbench.formats.lines.download import XML_ROOTS, is_concordance
from workbench.formats.names import column_names, plain_name
from workbench.formats.readers import coha
from workbench.formats.readers.sentences import Item
from workbench.formats.readers.tagged_text import tag_separator
from workbench.formats.readers.text_table import column_of_sentences, has_a_text_a_row, text_column
from workbench.formats.reading import OTHER_WORKSHEET, Problem, Reading
from workbench.formats.tables.sheet import JSON_LINES, PARQUET, WORKBOOKS
from workbench.formats.tables.table_file import is_parquet, table_frames, unread_worksheets

Format = Literal[
    "text",
    "word",
    "table",
    "tokens",
    "conllu",
    "vertical",
    "tagged",
    "coha",
    "bnc",
    "tei",
    "tcp",
    "hansard",
    "proiel",
    "penn",
    "concordance",
]
Reader = Callable[[Iterable[Input], Reading], Iterator[Item]]
# The module of each format, if it has another name. Its reader is the function read_MODULE.
# A module is imported when it is needed, so lxml is imported only for XML.
_MODULES = {
    "text": "plain_text",
    "table": "text_table",
    "tokens": "token_table",
    "tagged": "tagged_text",
    "bnc": "tei",
    "tcp": "tei",
}
OTHER_NAMES = {
    **dict.fromkeys(("txt", "plain", "raw"), "text"),
    **dict.fromkeys(("csv", "tsv", "xlsx", "jsonl", "parquet"), "table"),
    **dict.fromkeys(("conll", "conll-u", "conllup", "conllu-plus", "cupt"), "conllu"),
    **dict.fromkeys(("vrt", "cwb", "treetagger"), "vertical"),
    **dict.fromkeys(("coca", "wlp"), "coha"),
    **dict.fromkeys(("eebo", "ecco"), "tcp"),
    **dict.fromkeys(("kwic", "lines", "cqpweb", "cqp", "antconc", "sketchengine"), "concordance"),
    **dict.fromkeys(("nosketchengine", "kontext", "korp", "dwds"), "concordance"),
    "docx": "word",
}
_BY_EXTENSION = {
    **dict.fromkeys((".conllu", ".conllup", ".cupt"), "conllu"),
    **dict.fromkeys((".vrt", ".vert", ".vertical", ".tt"), "vertical"),
    **dict.fromkeys((".psd", ".mrg"), "penn"),
    ".wlp": "coha",
}
_WORD = (".docx", ".docm")
_TABLES = (".csv", ".json", *JSON_LINES, *PARQUET, *WORKBOOKS)
_NOT_TEXTS = (
    *(
        ".py",
        ".r",
        ".sh",
        ".pl",
        ".js",
        ".css",
        ".ipynb",
        ".log",
        ".ini",
        ".cfg",
        ".conf",
        ".toml",
        ".yml",
    ),
    *(".yaml", ".dtd", ".ent", ".xsd", ".xsl", ".rng", ".rnc", ".rdf", ".svg", ".bib", ".cff"),
    *(".png", ".jpg", ".jpeg", ".gif", ".tif", ".regi"),
)
# The extensions that are not read, each with the reason that the user is given.
_UNREADABLE = {
    **dict.fromkeys(_NOT_TEXTS, "not a text"),
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), "an unread format; save it as .docx"),
    **dict.fromkeys(
        (".pdf", ".epub", ".html", ".htm", ".tex", ".asciidoc"), "an unread format; save it as .txt"
    ),
}
_SITTINGS = ("housecommons", "houselords", "westminsterhall", "grandcommitteereport")
_BY_ROOT = {
    **dict.fromkeys(("tei", "tei.2", "teicorpus", "teicorpus.2"), "tei"),
    **dict.fromkeys(("publicwhip", "hansard", *_SITTINGS), "hansard"),
    **dict.fromkeys(("writtenanswers", "writtenstatements"), "hansard"),
    **dict.fromkeys(XML_ROOTS, "concordance"),
    "bncdoc": "bnc",
    "ets": "tcp",
    "proiel": "proiel",
}
_ROOT = re.compile(
    rb"(?s)(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+<(?:\w+:)?([\w.-]+)"
)
_SUPERSEDED = re.compile(rb'<publicwhip [^>]*latest="no"')
_CONLLU = re.compile(
    rb"\s*(?:#\s*global\.columns|(?:#.*+\n\s*+)*+1(?:-[0-9]+)?(?:\t[^\t\n]*){9}(?:\n|$))"
)
_CONLLU_COMMENT = re.compile(rb"\s*# ?(?:sent_id|newdoc|newpar)(?![a-z])")
_COHA = re.compile(
    rb"\s*(?:textID\t.*PoS\s*\n|(?:[0-9]+\t){0,3}(?:@@|##)[0-9]+(?:\t.*|\0*)\n(?:[^\t\n]*+\t){2})"
)
_COHA_IDS = re.compile(rb"([0-9]+\t)[0-9]+(?:\t[^\t\n]*){3}\n\1[0-9]+(?:\t[^\t\n]*){3}\n")
_NGRAMS = re.compile(rb"(?:[^\t\n]+\t[12]\d{3}(?:\t\d+\t\d+|,\d+,\d+[\t\d,]*)\n){3}")
_PENN = re.compile(rb"(?m)^\(\s*(?:[A-Z]\S*\s+)?\(\s*[A-Z][^\s()]*\s+(?:\(|[^\s()]+\))")
_ONE_TAG = re.compile(rb"""\s*(?:<!--.*-->|<(?:[^<>"]++|"[^"]*+")*+>)\s*""")
_END_TAG = re.compile(rb"</[A-Za-z_][\w:.-]*>|<[A-Za-z_][^<>]*/>")
_TOKEN_LINE = re.compile(rb" *+(?:[^\t ]++ *+){1,3}+\t *+(?:[^\t ]++ *+){0,2}+(?:\t.*)?")
_PROSE = re.compile(rb"(?:(?<![^\t ])[^\t =|]{1,30} ){5}")  # five words in a row
_ONLY_OF_TOKENS = {"lemma", "pos", "upos", "space_after", "regions"}  # names of columns
_TITLE_ROWS = 6
_OPENING = 1 << 13


def reader_of(name: str) -> Reader:
    module = _MODULES.get(name, name)
    reader: Reader = getattr(import_module(f"workbench.formats.readers.{module}"), f"read_{module}")
    return reader


def format_of(file: Input, reading: Reading) -> str | None:
    """None for a file that holds no texts. If the user named just that file, that is an error."""
    ending = file.extension
    if not file.size or not file.head().strip():
        return _pass_over(file, reading, "empty")
    if not (file.asked_for and reading.format) and ending in _UNREADABLE:
        return _pass_over(file, reading, _UNREADABLE[ending])
    if ending in _WORD:
        return "word"
    if ending in _TABLES or reading.format in ("table", "tokens") or is_parquet(file):
        if not reading.format and not reading.text_column and is_concordance(file, reading):
            return "concordance"
        if reading.format in (None, "table"):
            return _kind_of_table(file, reading)
        if not file.asked_for and reading.format not in ("tokens", "concordance"):
            return _pass_over(file, reading, "a table")
        return reading.format
    opening = _opening(file)
    if _is_utf16(file):
        if file.encoding == "utf-8" and ending != ".xml":
            raise file.undecodable(1)
    elif b"\0" in opening[:_OPENING] and not _is_coha(file, opening):
        if ending == ".txt" or ending in _BY_EXTENSION:
            if opening.count(b"\0") > len(opening) / 5:
                raise file.undecodable(1)
        elif not reading.format and ending != ".tsv":
            return _pass_over(file, reading, "not a text")
    if reading.format:
        return reading.format
    if reading.text_column and (file.asked_for or _names_the_column(opening, reading.text_column)):
        return _kind_of_table(file, reading)
    return _BY_EXTENSION.get(ending) or _by_content(file, opening, reading)


def _is_utf16(file: Input) -> bool:
    return file.head().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _opening(file: Input) -> bytes:
    return file.head().decode("utf-16", "replace").encode() if _is_utf16(file) else file.opening()


def xml_root(file: Input) -> str | None:
    """The name of the first element, in lower case, if the file starts with one."""
    root = _ROOT.match(_opening(file))
    return root[1].decode().lower() if root else None


def _pass_over(file: Input, reading: Reading, reason: str) -> str | None:
    if file.asked_for:
        raise file.fault(None, f"there is nothing to import ({reason}).")
    reading.pass_over(file, reason)
    return None


def _is_coha(file: Input, opening: bytes) -> bool:
    if _COHA.match(opening) or _COHA_IDS.match(opening):
        return True
    return bool(coha.FILE_NAME.fullmatch(file.name) and b"\n@\t@\t" in file.head())


def _names_the_column(opening: bytes, column: str) -> bool:
    top = b"\n".join(opening.split(b"\n", _TITLE_ROWS)[:_TITLE_ROWS]).decode(errors="replace")
    return plain_name(column) in map(plain_name, re.split(r"[\t,;|\n]", top))


def _by_content(file: Input, opening: bytes, reading: Reading) -> str | None:
    root = xml_root(file)
    if root in _BY_ROOT:
        return _known_markup(file, opening, reading, _BY_ROOT[root])
    # The lines of english-corpora.org have ten columns and start with a number, as CoNLL-U does.
    if not root and not _is_coha(file, opening) and is_concordance(file, reading):
        return "concordance"
    if _CONLLU.match(opening) or _CONLLU_COMMENT.match(opening):
        return "conllu"
    if _is_coha(file, opening):
        return "coha"
    if _NGRAMS.match(opening):
        return _pass_over(file, reading, "n-grams of Google Books; use `workbench ngrams import`")
    most = 2_000 if root else 40  # a vertical file may start with many lines of markup
    lines = opening.split(b"\n", most)[:most]
    if len(lines) > 1 and len(file.head()) == HEAD_BYTES:
        lines.pop()  # it may be cut short
    rows = [line for line in lines if line.strip() and not _ONE_TAG.fullmatch(line)][:40]
    is_tagged = tag_separator(opening[:_OPENING].decode(errors="replace"))[1] >= 0.8
    is_markup = root and (file.extension == ".xml" or _END_TAG.search(opening))
    if root and _has_a_token_a_line(rows):
        return "vertical"
    if is_markup and not (is_tagged and rows and file.extension != ".xml"):
        reason = f"XML of an unknown kind, with the root <{root}>; --format tei reads all its text"
        return _pass_over(file, reading, reason)
    tabbed = _share_of_token_lines(rows)
    is_table = (file.extension == ".tsv" and tabbed < 1) or _has_cells_of_prose(rows)
    if is_table or any(map(_is_header, rows[:_TITLE_ROWS])):
        return _kind_of_table(file, reading)
    if tabbed >= 0.8:
        return "coha" if coha.FILE_NAME.fullmatch(file.name) and not root else "vertical"
    if reading.columns and _has_a_token_a_line(rows):
        return "vertical"
    if _PENN.search(opening, 0, _OPENING):
        return "penn"
    return "tagged" if is_tagged else "text"


def _known_markup(file: Input, opening: bytes, reading: Reading, name: str) -> str | None:
    if file.extension in (".sgm", ".sgml") and name == "tcp":
        return _pass_over(file, reading, "SGML; import the XML file of this text")
    if not file.asked_for and _SUPERSEDED.search(opening, 0, _OPENING):
        return _pass_over(file, reading, "an earlier version of that day's debates")
    return name


def _share_of_token_lines(rows: list[bytes]) -> float:
    tabbed = sum(len(row) < 2000 and bool(_TOKEN_LINE.fullmatch(row.strip(b" "))) for row in rows)
    return tabbed / max(len(rows), 1)


def _has_a_token_a_line(rows: list[bytes]) -> bool:
    """`rows` are the lines that are not just one tag. In XML, tags and words share a line."""
    if not rows or any(re.search(rb"<[\w/][^\t]*>(?! *\t)", row) for row in rows):
        return False
    single_words = not any(re.search(rb"\S\s+\S|<\w|\w[/_]\w|^\s", row) for row in rows)
    return single_words or _share_of_token_lines(rows) >= 0.8


def _has_cells_of_prose(rows: list[bytes]) -> bool:
    """Whether these are rows with the same columns, of which one holds whole sentences."""
    tabs = {row.count(b"\t") for row in rows[1:]}
    if len(rows) < 2 or len(tabs) > 1 or min(tabs) < 2 or rows[1].startswith(b"\t"):
        return False
    return sum(bool(_PROSE.search(row)) for row in rows) > len(rows) / 3


def _is_header(row: bytes) -> bool:
    cells = row.decode(errors="replace").strip().split("\t")
    if len(cells) < 2 or len(row) > 2000:
        return False
    names = set(column_names(cells))
    known = {"word", "lemma", "pos", "upos", "text", "year", "date", "document", "sentence", "id"}
    known |= {"speaker", "speech"}
    # A line such as `word NN word` is a token, and it repeats a cell.
    return len(names & known) >= 2 and len({cell.lower() for cell in cells}) == len(cells)


def _kind_of_table(file: Input, reading: Reading) -> str | None:
    try:
        with closing(table_frames(file, 64)) as frames:
            rows = next(frames, None)
    except FileError:
        if file.asked_for or file.extension != ".json":
            raise
        rows = None
    if rows is None:
        return _pass_over(file, reading, "no rows")
    for name in unread_worksheets(file):
        reading.report(Problem.PASSED_OVER, f"{file.name}: {name}", OTHER_WORKSHEET)
    frame = rows.frame
    if any(len(name.split()) > 8 for name in frame.columns):
        reason = "a table with no header row; add one that names the columns, such as year and text"
        return _pass_over(file, reading, reason)
    column = text_column(frame, reading.text_column)
    if reading.text_column:
        if column or file.asked_for:
            return "table"
    elif "word" in column_names(frame.columns):
        # Beside a column of words, a column `text` may name the document or repeat the sentence.
        if column and has_a_text_a_row(frame[column]):
            return "table"
        prose = column_of_sentences(frame)
        if prose is None or _ONLY_OF_TOKENS.intersection(column_names(frame.columns)):
            return "tokens"
        reason = (
            f"a table whose column '{prose}' holds sentences; give --text-column {prose} if each "
            "row is a text, or --format tokens if each row is a token"
        )
        return _pass_over(file, reading, reason)
    elif column:
        return "table"
    reason = f"a table with no column text or word, only {some_of(frame.columns, 12)}"
    advice = "see --text-column and --metadata, or for a concordance name left, hit and right"
    return _pass_over(file, reading, f"{reason}; {advice} with --columns")
