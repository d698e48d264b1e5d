"""The wider passage of a hit, its metadata and regions, and its sentence's tags and tree."""

import re
import textwrap
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import polars as pl
from rich.text import Text

from workbench.output.text import printable
from workbench.query.concordance import Width, shown_words, widened
from workbench.query.hits import Hits
from workbench.query.tree import SENTENCE
from workbench.query.trees.brackets import nodes_of
from workbench.store.corpus import StoredCorpus
from workbench.store.forest import has_trees

from .tree_view import phrase_tree

_SENTENCES = 2
_TOKENS_BEFORE = 25
_MOST_TOKENS = 400  # on each side, for a corpus without sentences
# These regions start a new line.
_BLOCKS = ("p", "l", "lg", "u", "sp", "speaker", "tree", "head", "div", "stage")
_FEW = 6  # regions of a name that nests
_LONGEST_ATTRIBUTES = 120  # characters
_HIT = "bold reverse"


def _marked(hit: Hits, position: int) -> bool:
    return bool(
        hit.start[0] <= position <= hit.end[0]
        or any(at[0] == position for at in hit.slots.values())
    )


def _around(hit: Hits, sentences: int) -> range:
    first, stop = Width(sentences, sentences=True).around(hit)
    start = int(hit.start[0])
    return range(max(int(first[0]), start - _MOST_TOKENS), min(int(stop[0]), start + _MOST_TOKENS))


def _start_tag(region: dict[str, Any]) -> str:
    attributes = textwrap.shorten(region["attributes"] or "", _LONGEST_ATTRIBUTES, placeholder=" …")
    return printable(f"<{region['name']} {attributes}".rstrip() + ">")


def _regions(corpus: StoredCorpus, start: int, stop: int) -> pl.DataFrame:
    """Without the phrases of trees, which are drawn below the passage."""
    regions = corpus.regions.between(start, stop)
    return regions.filter(pl.col("name") != "node") if has_trees(corpus) else regions


def _tags(corpus: StoredCorpus, positions: range) -> dict[int, list[str]]:
    """The tags that stand before each position. Many nested ones are not shown."""
    regions = _regions(corpus, positions.start, positions.stop)
    counts = Counter(regions["name"])
    shown = [
        region
        for region in regions.iter_rows(named=True)
        if region["name"] != SENTENCE
        and (corpus.regions.layer(region["name"]).spans.flat or counts[region["name"]] <= _FEW)
    ]
    tags = defaultdict(list)
    for region in reversed(shown):
        tags[region["stop"]].append(f"</{region['name']}>")
    for region in shown:
        tags[region["start"]].append(_start_tag(region))
    return tags


def _description(hit: Hits) -> tuple[Text, Text]:
    """One line that names the hit's document, and the lines with its metadata and regions."""
    corpus = hit.corpus.whole
    document = corpus.documents.row(int(corpus.document_of(hit.start)[0]), named=True)
    heading, year = (
        Text.assemble((printable(document.pop("document")), "bold")),
        document.pop("year"),
    )
    if year is not None:
        heading.append(f" · {year}")
    start, stop = int(hit.start[0]), int(hit.end[0]) + 1
    around = _regions(corpus, start, start + 1).filter(pl.col("stop") >= stop)
    details = Text()
    if around.height:
        details.append(
            "In " + " ".join(map(_start_tag, around.iter_rows(named=True))) + "\n", "dim"
        )
    fields = [f"{field}: {value}" for field, value in document.items() if value is not None]
    return heading, details.append(printable(" · ".join(fields)))


def passage(hit: Hits) -> Text:
    """The hit comes early, so that it is in view in a small terminal. The metadata follows."""
    heading, details = _description(hit)
    hit = widened(hit)
    positions = _around(hit, _SENTENCES)
    text = heading.append("\n")
    if (first := int(hit.start[0]) - _TOKENS_BEFORE) > positions.start:
        positions = range(first, positions.stop)
        text.append("… ", "dim")
    words, spaced = shown_words(hit.corpus, np.array(positions))
    tags = _tags(hit.corpus, positions)
    space: str | None = None  # what is owed after the last word, or None after a start tag
    for position, word, is_spaced in zip(positions, words, spaced, strict=True):
        for tag in tags.get(position, ()):
            if not tag.startswith("</"):
                on_own_line = re.split("[ >]", tag[1:])[0] in _BLOCKS
                text.append("\n" if on_own_line and space is not None else space or "")
                space = None
            text.append(tag, "dim")
        text.append(space or "").append(printable(word), _HIT if _marked(hit, position) else "")
        space = " " if is_spaced else ""
    ends = [tag for tag in tags.get(positions.stop, ()) if tag.startswith("</")]
    return text.append("".join(ends), "dim").append("\n\n").append(details)


def sentence_tree(hit: Hits) -> Text:
    """The hit's Penn tree. Without one, each token with its tags, under its head if it has one."""
    if has_trees(hit.corpus) and nodes_of(hit)[0] >= 0:
        return phrase_tree(hit)
    corpus, positions = hit.corpus, _around(hit, 1)
    columns = {
        name: corpus.source_texts(name, np.array(positions)).to_list() for name in corpus.attributes
    }
    children = defaultdict(list)
    for position in positions:
        distance = int(corpus.heads[position]) if corpus.parsed else 0
        has_head = distance != 0 and position + distance in positions
        children[position + distance if has_head else None].append(position)
    text = Text(no_wrap=True, overflow="ellipsis")
    waiting = [(position, "", "") for position in reversed(children[None])]
    while waiting:
        position, indent, branch = waiting.pop()
        token = {
            name: printable(values[position - positions.start]) for name, values in columns.items()
        }
        text.append(indent + branch, "dim").append(
            token.pop("word"), _HIT if _marked(hit, position) else "bold"
        )
        text.append(f" {token.pop('dep', '')}".rstrip(), "italic").append(
            f"  {' '.join(filter(None, token.values()))}\n", "dim"
        )
        indent += {"├": "│", "└": " ", "": ""}[branch]
        own = children[position]
        waiting += [(child, indent, "└" if child == own[-1] else "├") for child in reversed(own)]
    return text
