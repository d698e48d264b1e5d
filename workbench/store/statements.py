"""Getting our own SQL from sql/, and putting names and text into it safely."""

from importlib.resources import files


def statement(name: str) -> str:
    """The text of NAME.sql."""
    return (files("workbench.sql") / f"{name}.sql").read_text(encoding="utf-8")


def quote_name(name: str) -> str:
    """An identifier that stays one identifier, whatever it holds."""
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: object) -> str:
    """A string literal, for the statements that take no parameters (ATTACH, SET)."""
    return "'" + str(text).replace("'", "''") + "'"
