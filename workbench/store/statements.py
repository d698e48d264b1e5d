"""Getting our own SQL from sql/, and putting names and text into it safely."""

from functools import cache
from importlib.resources import files

import duckdb


def statement(name: str) -> str:
    """The text of NAME.sql."""
    return (files("workbench.sql") / f"{name}.sql").read_text(encoding="utf-8")


def quote_name(name: str) -> str:
    """An identifier that stays one identifier, whatever it holds."""
    return '"' + name.replace('"', '""') + '"'


@cache
def _keywords() -> set[str]:
    query = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'"
    with duckdb.connect() as connection:
        return {word for (word,) in connection.sql(query).fetchall()}


def typed_name(name: str) -> str:
    """An identifier as a person would type it: in quotes only if it needs them."""
    return name if name.isidentifier() and name.lower() not in _keywords() else quote_name(name)


def quote_text(text: object) -> str:
    """A string literal, for the statements that take no parameters (ATTACH, SET)."""
    return "'" + str(text).replace("'", "''") + "'"
