"""Keeping text from being run as a formula when a CSV or TSV file is opened in a spreadsheet.

Such a cell gets an apostrophe in front, and loses it again when we read the file.
"""

import re

import polars as pl

_FORMULA = r"'*[=+\-@\t\r]"
_GUARDED = re.compile("'" + _FORMULA)


def guarded(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^({_FORMULA})", "'${1}")


def unguarded(cell: str) -> str:
    return cell[1:] if _GUARDED.match(cell) else cell
