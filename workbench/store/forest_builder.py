"""Deriving the arrays of a Forest from the stored regions and tokens."""

import io

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, changes, spans
from workbench.core.task import progress
from workbench.formats.readers.penn import NODE, TRAILING, TREE
from workbench.store.array_cache import Arrays
from workbench.store.corpus import StoredCorpus
from workbench.store.lexicon import Attribute
from workbench.store.region_builder import enclosing
from workbench.store.statements import statement

_LABEL = "Reading the trees"


def forest_arrays(corpus: StoredCorpus) -> Arrays:
    progress(_LABEL, 0, 2)
    vocabulary, nodes = _nodes(corpus)
    progress(_LABEL, 1, 2)
    label, stop = nodes["label"], nodes["stop"]
    parent = enclosing(stop)
    tops = np.flatnonzero(parent < 0)
    indexes = Attribute.encode(vocabulary.str.extract(r"(?:^|[-=])([0-9]+)$").fill_null(""))
    numbers = nodes | {
        "parent": parent,
        "tops": tops,
        "roots": _roots(tops, parent, stop, (vocabulary == "METADATA").to_numpy().take(label)),
        "index_of_label": np.where(indexes.codes_with([""]), -1, indexes.ids.astype(np.int32)),
        "by_label": np.argsort(label, kind="stable"),
        "label_edges": _edges(label, len(vocabulary)),
        "by_parent": np.argsort(parent, kind="stable")[len(tops) :],
        "parent_edges": _edges(parent[parent >= 0], len(parent)),
    }
    texts = io.BytesIO()
    vocabulary.to_frame("label").write_ipc(texts)
    arrays: Arrays = {name: array.astype(np.int32, copy=False) for name, array in numbers.items()}
    return arrays | {"vocabulary": np.frombuffer(texts.getvalue(), np.uint8)}


def _edges(groups: Ints, count: int) -> Ints:
    return np.append(0, np.cumsum(np.bincount(groups, minlength=count)))


def _roots(tops: Ints, parent: Ints, stop: Ints, is_metadata: Ints) -> Ints:
    """The first phrase below each top that is not METADATA, or else its first child."""
    is_phrase = stop > np.arange(len(stop)) + 2
    phrases = np.flatnonzero(is_phrase & ~is_metadata & (parent >= 0) & (parent[parent] < 0))
    phrases = phrases[changes(parent[phrases])]
    roots = np.minimum(tops + 1, stop[tops] - 1)
    roots[np.searchsorted(tops, parent[phrases])] = phrases
    return roots


def _nodes(corpus: StoredCorpus) -> tuple[pl.Series, dict[str, Ints]]:
    """The vocabulary, and each node's label, stop, start and size.

    A phrase is one region and one node. A trace is one region, a word is one token, and each of
    them is two nodes: the tag and the text. So a node's number is a sum over all that precedes it.
    """
    kinds = corpus.frame(statement("forest_kinds"), [TREE, NODE, TRAILING])
    table = corpus.frame("SELECT kind, cpos, size, inside FROM _store.regions")
    kind, cpos, size, inside = (column.to_numpy() for column in table)
    is_tree = kinds["is_tree"].to_numpy().take(kind)
    positions = spans(cpos[is_tree], (cpos + size)[is_tree])  # other documents may have no trees
    leaves = Attribute.encode(corpus.source_texts("leaf", positions))
    tags, words = leaves.values.str.splitn(" ", 2).struct.unnest().fill_null("")
    vocabulary = (
        pl.concat([kinds["label"], kinds["text"], tags, words]).drop_nulls().unique().sort()
    )

    def numbered(texts: pl.Series) -> Ints:
        return vocabulary.search_sorted(texts.fill_null("")).to_numpy()

    own = kinds["label"].is_not_null().to_numpy() * (1 + kinds["text"].is_not_null().to_numpy())
    own = own.take(kind)  # how many nodes each region is
    earlier = np.append(0, np.cumsum(own))
    count = int(earlier[-1]) + 2 * len(positions)
    label, stop, start, sizes = np.zeros((4, count), np.int32)

    rows = np.flatnonzero(own)
    phrases = earlier[rows] + 2 * np.searchsorted(positions, cpos[rows])
    label[phrases] = numbered(kinds["label"]).take(kind[rows])
    stop[phrases] = earlier[rows + 1 + inside[rows]]
    stop[phrases] += 2 * np.searchsorted(positions, (cpos + size)[rows])
    sizes[phrases] = size[rows]
    last_of_tree = np.where(size > 0, cpos + size - 1, cpos)[is_tree]
    last_of_tree -= kinds["is_trailing"].to_numpy().take(kind[is_tree])
    last_of_tree = last_of_tree.clip(0, corpus.size - 1)
    start[phrases] = np.minimum(cpos[rows], last_of_tree.take(np.cumsum(is_tree)[rows] - 1))

    has_text = own[rows] == 2
    traces = phrases[has_text] + 1
    label[traces] = numbered(kinds["text"]).take(kind[rows[has_text]])
    stop[traces], start[traces] = traces + 1, start[traces - 1]

    first = earlier[np.searchsorted(cpos, positions, "right")] + 2 * np.arange(len(positions))
    for nodes, texts in ((first, tags), (first + 1, words)):
        label[nodes] = numbered(texts).take(leaves.ids)
        stop[nodes], start[nodes], sizes[nodes] = first + 2, positions, 1
    return vocabulary, {"label": label, "stop": stop, "start": start, "size": sizes}
