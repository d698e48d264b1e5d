"""Parsers for the grammars of queries."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import lark
from platformdirs import user_cache_path


def lalr_parser(grammar: Path, **options: Any) -> lark.Lark:
    """The parser for a grammar file. Its tables take 0.05 s to build, so they are kept on disk.

    Lark pickles them, and builds them again if they are unreadable or are another grammar's. They
    lie in the user's own cache folder, since a workspace may come from a stranger.
    """
    folder = user_cache_path("workbench", False) / "grammars"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    text = grammar.read_text(encoding="utf-8")
    return lark.Lark(text, parser="lalr", cache=str(folder / grammar.stem), **options)
