"""What users' SQL may do.

SQL that the user typed may read and write files, except the workspace's own. SQL from a session
file may only select. DuckDB's settings (console.py) enforce most of this. They cannot stop DETACH
and ATTACH, or a change that is hidden in a WITH clause, so the checks here are needed too.
"""

import re
from itertools import pairwise
from pathlib import Path
from typing import Any

import duckdb
from duckdb import StatementType as Kind

from workbench.core.errors import WorkbenchError
from workbench.store.database import Connection

_ALLOWED = {
    *(Kind.SELECT, Kind.MULTI, Kind.EXPLAIN, Kind.COPY, Kind.VARIABLE_SET),
    *(Kind.CREATE, Kind.INSERT, Kind.UPDATE, Kind.DELETE, Kind.MERGE_INTO, Kind.ALTER, Kind.DROP),
}
_HARMLESS_TABLE_FUNCTIONS = {
    "range",
    "generate_series",
    "unnest",
    "repeat",
    "json_each",
    "json_tree",
}
_FILE_MACROS = {"google_ngrams", "google_totals"}
_OWN_FOLDERS = ("corpora", "models", "sessions", "cache")
_NAME = r'(?:\w+|"(?:[^"]|"")+")'
_PLAIN_VIEW = re.compile(rf"CREATE VIEW {_NAME}(?: \({_NAME}(?:, {_NAME})*\))? AS[ (]")
# DuckDB reads a file when an unknown table's name ends in one of these, as in FROM data.csv.
_FILE_ENDINGS = re.compile(r"[ct]sv|parquet|(nd|geo)?jsonl?|gz|zst|d?db|duckdb|xlsx|txt", re.I)


class NotData(WorkbenchError):
    """SQL that the user may run directly, but that a session may not hold."""


def is_select(text: str) -> bool:
    """Whether a parameter is SQL, as opposed to CQL or the name of a file."""
    return bool(
        re.match(r"(\s|\(|--.*\n)*(select|from|with|values)\b(?![.\-/\\])", text, re.IGNORECASE)
    )


def words_in(text: str) -> set[str]:
    """Every word that could be a name, in lower case. Strings count, as macros take names so."""
    lowered = text.lower()
    return {
        *re.findall(r"\w+", lowered),
        *re.findall(r"[\w-]+", lowered),
        *(name.replace('""', '"') for name in re.findall(r'"((?:[^"]|"")+)"', lowered)),
    }


def check_own(connection: Connection, statement: Any, workspace: Path) -> None:
    """Refuse a statement that could alter a corpus or a model."""
    writes_logs = {"enable_logging", "enable_profiling"} & words_in(statement.query)
    if statement.type not in _ALLOWED or writes_logs:
        raise WorkbenchError(
            f"{statement.query.split()[0].upper()} is not available here. SQL can select, COPY "
            "to a file, and create and change your own tables and views."
        )
    data = statement.query.encode()
    starts = [
        start
        for start, kind in duckdb.tokenize(statement.query)
        if kind != duckdb.token_type.comment
    ]
    pieces = [data[a:b].decode(errors="replace") for a, b in pairwise([*starts, len(data)])]
    keywords = [re.split(r"\W", piece)[0].upper() for piece in pieces]
    if statement.type == Kind.EXPLAIN:
        inner = 2 if keywords[1] in ("ANALYZE", "ANALYSE") else 1
        for explained in connection.extract_statements("".join(pieces[inner:])):
            check_own(connection, explained, workspace)
    for keyword, piece in zip(keywords, pieces[1:], strict=False):
        if keyword == "TO" and "COPY" in keywords:
            _check_target(piece.strip(), workspace)


def _check_target(literal: str, workspace: Path) -> None:
    found = re.fullmatch(r"'((?:[^']|'')*)'", literal)
    if not found or found[1].lower().startswith("file:"):
        raise WorkbenchError("COPY needs a plain file name in single quotes after TO.")
    unclear = WorkbenchError(f"COPY cannot tell where {literal} is. Give its full path.")
    if re.match(r"~[^/\\]", found[1]):  # DuckDB and Python read ~user differently
        raise unclear
    try:
        target = Path(found[1].replace("''", "'")).expanduser().resolve()
    except RuntimeError:  # a loop of links
        raise unclear from None
    owned = any(target.is_relative_to(workspace / folder) for folder in _OWN_FOLDERS)
    if owned or ".duckdb" in target.name.lower() or workspace.is_relative_to(target):
        raise WorkbenchError(f"COPY may not write to {target}: it could overwrite stored work.")


def check_confined(nodes: list[dict[str, Any]] | None, macros: set[str]) -> None:
    """Refuse anything but one SELECT over tables. `nodes` is None if the text is no SELECT."""
    if nodes is None:
        raise NotData(
            "SQL in a session or a filter must be one SELECT, and a PIVOT in it needs its IN list. "
            "Run other statements with `workbench sql`, without --session."
        )
    for node in nodes:
        if node.get("type") != "TABLE_FUNCTION":
            continue
        name = node["function"].get("function_name", "")
        if name.lower() not in _HARMLESS_TABLE_FUNCTIONS | (macros - _FILE_MACROS):
            raise NotData(
                f"SQL in a session or a filter may not call {name}(). To use a file's data, store "
                "it first: workbench sql \"CREATE TABLE mine AS FROM 'file.csv'\""
            )


def is_plain_view(statement: str) -> bool:
    """Whether it begins as DuckDB writes a view's definition, with no comment before the SELECT."""
    return bool(_PLAIN_VIEW.match(statement))


def check_names_no_file(nodes: list[dict[str, Any]], macros: set[str]) -> None:
    """Refuse a SELECT in which the name of some table could also be the name of a file."""
    for node in nodes:
        parts = []
        if node.get("type") in ("BASE_TABLE", "SHOW_REF"):
            parts = node["qualified_name"].get("path", [])
        elif node.get("type") == "TABLE_FUNCTION":
            call = node["function"]
            if call.get("function_name", "").lower() in macros and call.get("arguments"):
                corpus = call["arguments"][0]["expression"].get("literal") or {}
                parts = [corpus.get("text", "")]
        has_ending = len(parts) > 1 and _FILE_ENDINGS.fullmatch(parts[-1])
        if has_ending or not all(re.fullmatch(r"[\w -]+", part) for part in parts):
            raise NotData(f"It may only read tables, and '{'.'.join(parts)}' could be a file.")
