"""Completing a query from the corpus's own attributes, tags, lemmas and regions."""

import re

import polars as pl

from workbench.query.columns import ALIASES
from workbench.query.tree import DOCUMENT, SENTENCE, region_name
from workbench.query.values import quoted
from workbench.store.corpus import StoredCorpus
from workbench.store.forest import forest_of, has_trees

from .tree_completion import TreeCompleter

_OFFERED = 12
_MOST_REGION_VALUES = 10_000
_STRING = r'"(?:[^"\\]|\\.)*"'


class Completer:
    """Create it in a background job, since it reads the lexicon and the regions."""

    def __init__(self, corpus: StoredCorpus) -> None:
        self.corpus = corpus
        self._trees = TreeCompleter(forest_of(corpus)) if has_trees(corpus) else None
        self._common: dict[str, pl.Series] = {}
        for name in corpus.lexicon.countable:
            values = corpus.lexicon.by_frequency(name)
            self._common[name] = values.filter(values != "")
        for name in corpus.fields:
            values = corpus.documents[name].cast(pl.String)
            self._common[f"text_{name}"] = values.drop_nulls().unique().sort()
        self._regions = {SENTENCE: [], DOCUMENT: ["id", "year", *corpus.fields]}
        self._regions |= corpus.regions.attributes
        for field, (region, key) in corpus.regions.fields.items():
            values = corpus.regions.values(region, key).by_frequency()
            self._common.setdefault(field, values.filter(values != "").head(_MOST_REGION_VALUES))

    def offers(self, before: str) -> tuple[int, list[str]]:
        """For the text before the cursor: how much of it to replace, and with what."""
        if self._trees and (of_trees := self._trees.offers(before)):
            return of_trees
        closed = re.sub(_STRING, "''", before)
        tag = re.search(r"<(\w+)\s[^<>]*$", closed)
        region = region_name(tag[1]) if tag else None
        if inside := re.search(r'(?:(\w+)\s*!?=\s*)?"(?:[^"]*\|)?([^"|]*)$', closed):
            name = ALIASES.get(inside[1]) or inside[1] or "word"
            values = self._common.get(f"{region}_{inside[1]}" if region else name)
            if values is None:
                return len(inside[2]), []
            found = values.filter(values.str.starts_with(inside[2].replace("\\", "")))
            return len(inside[2]), [quoted(value)[1:] for value in found.head(_OFFERED)]
        typed = re.split(r"\W", closed)[-1]
        choices = self._names_after(closed.removesuffix(typed), region)
        if not choices:
            return 0, []
        return len(typed), [choice for choice in choices if choice.startswith(typed)]

    def _names_after(self, text: str, region: str | None) -> list[str]:
        """The names that may follow the text. `region` is given if it ends inside a tag."""
        if region in self._regions:
            return [f'{key}="' for key in self._regions[region]]
        if re.search(r"\w\.$", text):
            return [f'{name}="' for name in dict.fromkeys([*self.corpus.attributes, *self._common])]
        if text.count("[") > text.count("]"):
            if not re.search(r"[\[(&|!]\s*$", text):
                return []
            relations = ["child[", "head["] if self.corpus.parsed else []
            return [f'{name}="' for name in self.corpus.attributes] + relations
        if re.search(r"(</?|\b(within|containing)\s+)$", text):
            return list(self._regions)
        return []
