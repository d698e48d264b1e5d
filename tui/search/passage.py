"""The wider passage of a hit, its document's metadata, and its sentence's tags and tree."""

from collections import defaultdict

import numpy as np
from rich.text import Text

from workbench.output.text import printable
from workbench.query.concordance import Width
from workbench.query.hits import Hits

_SENTENCES = 2
_MOST_TOKENS = 400  # on each side, for a corpus without sentences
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


def passage(hit: Hits) -> Text:
    corpus = hit.corpus
    document = corpus.documents.row(int(hit.documents[0]), named=True)
    fields = (
        f"{name}: {value}"
        for name, value in document.items()
        if value is not None and name != "document"
    )
    text = Text.assemble(
        (printable(document["document"]), "bold"), " · " + printable(" · ".join(fields)), "\n\n"
    )
    positions = np.array(_around(hit, _SENTENCES))
    spaces = corpus.lexicon.space_after[corpus.codes[positions]]
    for position, word, space in zip(
        positions, corpus.texts("word", positions), spaces, strict=True
    ):
        text.append(printable(word), _HIT * _marked(hit, position)).append(" " * int(space))
    return text


def sentence_tree(hit: Hits) -> Text:
    """Each token with its tags, under its head if the corpus is parsed."""
    corpus, positions = hit.corpus, _around(hit, 1)
    columns = {
        name: corpus.texts(name, np.array(positions)).to_list() for name in corpus.lexicon.names
    }
    children = defaultdict(list)
    for position in positions:
        head = position + int(corpus.heads[position]) if corpus.parsed else position
        children[head if head != position and head in positions else None].append(position)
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
