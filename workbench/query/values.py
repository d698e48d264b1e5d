"""Matching regular expressions and word lists against an attribute's distinct values.

Polars runs the expressions in linear time, so none can hang a search.
"""

import re

import numpy as np
import polars as pl

from workbench.core.arrays import Mask
from workbench.core.errors import WorkbenchError

_SPECIAL = re.compile(r'[\\.^$*+?()\[\]{}|"]')
_LITERAL = re.compile(r"(?:[^\\.^$*+?()\[\]{}|]|\\[^\w\s])*")
_PIECE = re.compile(
    r"""\\[pPx]\{[^}]*\} | \\. | \[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]
    | (?:\{\d+(?:,\d*)?\}|[*+?])\+? | \(\?<?[=!] | .""",
    re.VERBOSE | re.DOTALL,
)
# Inside brackets, PCRE's POSIX classes cover all scripts, and Rust's cover ASCII only.
_CLASSES = {
    "alpha": r"\p{L}",
    "alnum": r"\p{L}\p{N}",
    "upper": r"\p{Lu}",
    "lower": r"\p{Ll}",
    "digit": r"\d",
    "space": r"\s",
    "word": r"\w",
    "punct": r"\p{P}[:punct:]",
}


def quoted(word: str) -> str:
    """A CQL string that matches exactly this word."""
    return '"' + _SPECIAL.sub(r"\\\g<0>", word) + '"'


def folded(values: pl.Series, flags: str) -> pl.Series:
    """Without letter case (flag c) or diacritics (flag d)."""
    if "d" in flags:
        values = values.str.normalize("NFD").str.replace_all(r"\p{M}", "").str.normalize("NFC")
    if "c" in flags:
        values = values.str.to_lowercase().str.replace_many({"ς": "σ", "ſ": "s"})
    return values


def _in_class(found: re.Match[str]) -> str:
    piece = found[0]
    if found[1]:
        return _CLASSES.get(found[1], piece)
    if piece in ("\\<", "\\>"):
        return piece[1]
    return {"[": r"\[", "&": r"\&", "~": r"\~", "--": r"\--"}.get(piece, piece)


def _translated(found: re.Match[str]) -> str:
    """One piece of a PCRE expression, as CQP reads it, in the syntax of Rust's regex crate."""
    piece = found[0]
    if re.fullmatch(r"\\[1-9gk]", piece):
        raise WorkbenchError("back-references such as \\1 are not supported in a regex.")
    if piece.startswith("(?"):
        raise WorkbenchError(
            "look-ahead and look-behind are not supported in a regex. Use & and !=."
        )
    if len(piece) > 1 and piece[0] in "*+?{" and piece.endswith("+"):
        raise WorkbenchError(
            f"possessive quantifiers such as {piece} are not supported in a regex."
        )
    if len(piece) > 1 and piece[0] == "[":
        return "[" + re.sub(r"\[:(\w+):\]|\\.|--|[\[&~]", _in_class, piece[1:-1]) + "]"
    if len(piece) == 2 and piece[0] == "\\" and (piece[1] in "<>" or not piece.isascii()):
        return piece[1]
    return "\\" + piece if piece in ("{", "}") else piece


def _literals(pattern: str) -> list[str] | None:
    """The words of an expression that is only words and bars."""
    if "\\|" in pattern:
        return None
    options = pattern.split("|")
    if not all(_LITERAL.fullmatch(option) for option in options):
        return None
    return [re.sub(r"\\(.)", r"\1", option) for option in options]


def value_mask(values: pl.Series, patterns: list[str], flags: str) -> Mask:
    """Which values match one of the patterns as a whole."""
    if "d" in flags:
        values = folded(values, "d")
        patterns = folded(pl.Series(patterns, dtype=pl.String), "d").to_list()
    pattern = "|".join(patterns)
    words = patterns if "l" in flags else _literals(pattern)
    if not patterns:
        return np.zeros(len(values), dtype=np.bool_)
    if words is not None and "c" not in flags:
        return (values == words[0] if len(words) == 1 else values.is_in(words)).to_numpy()
    if words is not None and len(words) > 200:
        return folded(values, "c").is_in(folded(pl.Series(words), "c").implode()).to_numpy()
    if words is not None:
        pattern = "|".join(_SPECIAL.sub(r"\\\g<0>", word) for word in words)
    expression = _PIECE.sub(_translated, pattern)
    try:
        if ")" in expression:  # or "a)(b" would pass once it is wrapped
            pl.Series([""]).str.contains(expression)
        return values.str.contains(f"(?{'i' * ('c' in flags)}s)^(?:{expression})$").to_numpy()
    except pl.exceptions.PolarsError as error:
        reasons = re.findall(r"^error: (.*)|(exceeds size limit)", str(error), re.MULTILINE)
        reason = "".join(reasons[-1]) if reasons else "it does not compile"
        raise WorkbenchError(
            f'"{pattern[:40]}" is no valid regex ({reason}). Add %l to take it literally.'
        ) from None
