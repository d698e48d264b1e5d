"""The trees of a corpus as arrays, which are derived from its regions and kept in the cache."""

from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, Mask, spans
from workbench.core.errors import WorkbenchError
from workbench.store.array_cache import Arrays
from workbench.store.corpus import StoredCorpus

_FORESTS: WeakKeyDictionary[StoredCorpus, "Forest"] = WeakKeyDictionary()


class Forest:
    """Nodes are numbered in the order of the files, so the nodes below n are n+1 to `stop[n]`-1.

    As in CorpusSearch, a word or a trace is a node of its own below its tag, and its label is its
    text. The *top* of a tree is the outer bracket. It has the label '' and the parent -1.
    """

    def __init__(self, arrays: Arrays) -> None:
        self.vocabulary = pl.read_ipc(arrays["vocabulary"].tobytes()).to_series()  # sorted
        self.label: Ints = arrays["label"]  # its row in `vocabulary`
        self.parent: Ints = arrays["parent"]
        self.stop: Ints = arrays["stop"]
        # The first token. A node without tokens has the next one of its tree, or else the last.
        self.start: Ints = arrays["start"]
        self.size: Ints = arrays["size"]  # in tokens
        self.tops: Ints = arrays["tops"]
        self.roots: Ints = arrays["roots"]  # of each tree, the node that CorpusSearch calls $ROOT
        # For each label, a number for its index, such as the 1 of NP-1. It is -1 if there is none.
        self.index_of_label: Ints = arrays["index_of_label"]
        # All nodes, sorted by their label and by their parent, and where each group begins.
        self.by_label: Ints = arrays["by_label"]
        self.label_edges: Ints = arrays["label_edges"]
        self.by_parent: Ints = arrays["by_parent"]
        self.parent_edges: Ints = arrays["parent_edges"]

    def __len__(self) -> int:
        return len(self.label)

    def labels(self, nodes: Ints) -> pl.Series:
        return self.vocabulary.gather(self.label.take(nodes))

    def tree_of(self, nodes: Ints) -> Ints:
        """The number of each node's tree."""
        return np.searchsorted(self.tops, nodes.astype(self.tops.dtype, copy=False), "right") - 1

    def top_of(self, nodes: Ints) -> Ints:
        return self.tops.take(self.tree_of(nodes))

    def is_tag(self, nodes: Ints) -> Mask:
        """Whether each node has nothing below it but one word or trace."""
        is_tag: Mask = self.stop.take(nodes) == nodes + 2
        return is_tag

    def child_counts(self, nodes: Ints) -> Ints:
        counts: Ints = self.parent_edges.take(nodes + 1) - self.parent_edges.take(nodes)
        return counts

    def children(self, nodes: Ints) -> tuple[Ints, Ints]:
        """All their children in order, each after the row of its parent in `nodes`."""
        first, stop = self.parent_edges.take(nodes), self.parent_edges.take(nodes + 1)
        rows = np.repeat(np.arange(len(nodes)), stop - first)
        return rows, self.by_parent.take(spans(first, stop))

    def starting_at(self, positions: Ints) -> tuple[Ints, Ints]:
        """The nodes that have these positions as their `start`, each after its position's row."""
        wanted = positions.astype(self.start.dtype)
        first, stop = (np.searchsorted(self.start, wanted, side) for side in ("left", "right"))
        return np.repeat(np.arange(len(wanted)), stop - first), spans(first, stop)

    def names(self, nodes: Ints) -> pl.Series:
        """Names that tell apart the nodes with one `start`: NP, and NP~2 for an NP inside it.

        Codes are stored under them. Unlike numbers, they stay the same when other nodes are added.
        """
        first = np.searchsorted(self.start, self.start.take(nodes))
        rows = np.repeat(np.arange(len(nodes)), nodes - first)
        is_namesake = self.label.take(spans(first, nodes)) == self.label.take(nodes).take(rows)
        ordinal = pl.Series(np.bincount(rows[is_namesake], minlength=len(nodes)) + 1)
        labels = self.labels(nodes).str.replace_all(r"[\s:/~]", "_").replace("", "tree")
        return labels + ("~" + ordinal.cast(pl.String)).replace("~1", "")

    def named(self, positions: Ints, names: pl.Series) -> Ints:
        """The node with each `start` and name, or -1."""
        rows, nodes = self.starting_at(positions)
        is_named = (self.names(nodes) == names.gather(rows)).fill_null(False).to_numpy()
        found = np.full(len(positions), -1, np.int32)
        found[rows[is_named]] = nodes[is_named]
        return found


def has_trees(corpus: StoredCorpus) -> bool:
    return "tree" in corpus.regions.attributes and "leaf" in corpus.attributes


def forest_of(corpus: StoredCorpus) -> Forest:
    whole = corpus.whole
    if whole not in _FORESTS:
        if not has_trees(whole):
            raise WorkbenchError(_why_no_trees(whole))

        def build() -> Arrays:
            from workbench.store.forest_builder import forest_arrays

            return forest_arrays(whole)

        _FORESTS[whole] = Forest(whole.cache.arrays("forest", build))
    return _FORESTS[whole]


def _why_no_trees(corpus: StoredCorpus) -> str:
    if corpus.facts["format"] == 1:
        return (
            f"The corpus '{corpus.name}' has no trees: it was imported with workbench 0.1.0, which "
            "kept only the words. Import its Penn files again, with --replace."
        )
    return (
        f"The corpus '{corpus.name}' has no trees. A CorpusSearch query needs a corpus that was "
        "imported from Penn bracketed files (.psd)."
    )
