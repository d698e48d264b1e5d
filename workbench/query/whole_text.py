"""One document as running text."""

import numpy as np

from workbench.core.arrays import Ints
from workbench.store.corpus import StoredCorpus

# The regions that start a new paragraph: paragraphs, verse lines, turns, headings and the like.
_BLOCKS = ("p", "l", "u", "sp", "head", "stage")


def paragraph_edges(corpus: StoredCorpus, start: int, stop: int) -> Ints:
    """Where each paragraph of these tokens starts, and then `stop`.

    Text that has no paragraphs is divided into its sentences. A gap in the text also divides it.
    """

    def inside(positions: Ints) -> Ints:
        return positions[(positions > start) & (positions < stop)]

    blocks = [
        corpus.regions.layer(name).spans for name in _BLOCKS if name in corpus.regions.attributes
    ]
    edges = [inside(edge) for spans in blocks for edge in (spans.starts, spans.stops)]
    if not any(map(len, edges)):
        edges = [inside(corpus.sentence_edges)]
    return np.unique(np.concatenate([[start, stop], inside(corpus.stretch_edges), *edges]))
