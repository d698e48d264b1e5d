"""Completing a tree query: its commands, its search functions, and the corpus's labels."""

import re

import numpy as np
import polars as pl

from workbench.query.trees.conditions import ROOT, Function
from workbench.query.trees.text import is_tree_query, without_comments
from workbench.store.forest import Forest

_OFFERED = 12
_COMMANDS = ["query: ", "coding_query: ", "add_to_ignore: ", "ignore_nodes: ", "define: "]
_USUAL = ("iDoms", "Precedes", "iPrecedes", "hasSister", "Doms", "exists")
_FUNCTIONS = [f"{name} " for name in dict.fromkeys([*_USUAL, *Function])]


class TreeCompleter:
    def __init__(self, forest: Forest) -> None:
        labels = forest.label[forest.stop > np.arange(len(forest)) + 1]
        as_label = np.bincount(labels, minlength=len(forest.vocabulary))
        table = pl.DataFrame(
            {"text": forest.vocabulary, "as_label": as_label, "count": np.diff(forest.label_edges)}
        )
        # Labels come before words, and of each kind the most frequent come first.
        table = table.sort("as_label", "count", descending=True, maintain_order=True)
        self._texts = table.filter(pl.col("text") != "")["text"]

    def offers(self, before: str) -> tuple[int, list[str]] | None:
        """As `Completer.offers`. None if the text is not the start of a tree query."""
        if len(before) > 1 and "node".startswith(before):
            return len(before), ["node: "]
        if not is_tree_query(before):
            return None
        text = without_comments(before)
        typed = re.split(r"[\s()|!\]{}]|(?<=node):", text)[-1]
        earlier = text.removesuffix(typed)
        choices = _words_after(earlier)
        if choices is None:
            return len(typed), self._labels(typed, is_boundary="query:" not in earlier)
        return len(typed), [each for each in choices if each.lower().startswith(typed.lower())]

    def _labels(self, typed: str, is_boundary: bool) -> list[str]:
        start = typed.replace("\\", "")
        found = self._texts.filter(self._texts.str.starts_with(start)).head(_OFFERED)
        choices = [re.sub(r"[*.\[|\\]", r"\\\g<0>", text) for text in found]
        return [*choices, ROOT] if is_boundary and ROOT.startswith(typed) else choices


def _words_after(text: str) -> list[str] | None:
    """The words of the query language that may follow the text; None where a label follows."""
    if "query:" not in text:
        return None if re.search(r"(:\s*|\|)$", text) else _COMMANDS
    if re.search(r"\)\s*$", text):
        return ["AND (", "OR ("]
    last_two = re.search(r"(\(|:\s|\b(?:AND|OR|NOT)\s)\s*([^\s()]+)\s+$", text)
    if last_two and last_two[2] not in ("AND", "OR", "NOT"):
        return _FUNCTIONS
    return None
