"""--query-file: a QUERY that is read from a file, and so needs no quoting for the shell."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.files import user_path
from workbench.core.step import Option, Parameters

QUERY_FILE = Option("query_file", "Read QUERY from this text file.", "FILE")
_LONGEST = 1_000_000  # bytes


def takes_query_file(declared: type[Parameters]) -> bool:
    return any(option.name == "query" for option in declared.options())


def optional_query(option: Option) -> Option:
    """The option as a front end with --query-file offers it."""
    return replace(option, required=False) if option.name == "query" else option


def with_query_read(declared: type[Parameters], values: Mapping[str, Any]) -> dict[str, Any]:
    """A command's values, with the file's text as `query`. So a session holds the text."""
    if QUERY_FILE.name not in values or not takes_query_file(declared):
        return dict(values)
    rest = dict(values)
    if (name := rest.pop(QUERY_FILE.name)) is None:
        return rest
    if rest.get("query") is not None:
        raise WorkbenchError("Give a QUERY or --query-file, not both.")
    return rest | {"query": _read_query(name)}


def _read_query(name: str) -> str:
    """The query in a file. A tree query gets the text of its definition files too."""
    from workbench.formats.tables.sheet import read_text
    from workbench.query.trees.text import self_contained

    path = user_path(name)
    if path.is_file() and path.stat().st_size > _LONGEST:
        raise WorkbenchError(f"{path} is too large: a query's file may have up to 1 MB.")
    text = "\n".join(read_text(path).splitlines()).strip()
    if not text:
        raise WorkbenchError(f"{path} is empty. Write the query into it.")
    return self_contained(text, path.parent)
