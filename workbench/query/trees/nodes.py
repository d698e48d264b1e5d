"""The nodes of a forest as one query sees them: by their labels, and without the ignored ones."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, Mask, distinct, is_in_sorted, spans
from workbench.query.trees.conditions import METAROOT, ROOT, Argument, TreeQuery
from workbench.query.trees.labels import alternatives, regex_of, split_labels
from workbench.store.forest import Forest

_LAST_CHARACTER = "\U0010ffff"
# Where more than this share of the nodes is wanted, a scan is faster than sorting their lists.
_SCAN_SHARE = 0.15


class Labels:
    """A set of labels, and the nodes that have one of them."""

    def __init__(self, forest: Forest, mask: Mask, has_root: bool = False) -> None:
        self._forest = forest
        self.mask = mask  # over the vocabulary
        self._has_root = has_root  # whether $ROOT is in the set

    @classmethod
    def parse(cls, forest: Forest, text: str) -> "Labels":
        vocabulary, choices = forest.vocabulary, alternatives(text)
        mask = np.zeros(len(vocabulary), np.bool_)
        bounds = [c.prefix + end for c in choices for end in ("", "\0", _LAST_CHARACTER)]
        edges = vocabulary.search_sorted(pl.Series(bounds, dtype=pl.String)).to_numpy()
        others, low, high = [], len(mask), 0
        for choice, (first, longer, stop) in zip(
            choices, edges.reshape(-1, 3).tolist(), strict=True
        ):
            if choice.rest in ("", ".*"):
                mask[first : stop if choice.rest else longer] = True
            elif first < stop:
                others.append(choice)
                low, high = min(low, first), max(high, stop)
        for batch in range(0, len(others), 500):  # a regular expression has a limited size
            regex = regex_of(others[batch : batch + 500])
            mask[low:high] |= vocabulary[low:high].str.contains(regex).to_numpy()
        special = split_labels(text)
        mask[0] = METAROOT in special  # the label '' of a tree's top
        return cls(forest, mask, ROOT in special)

    def __invert__(self) -> "Labels":
        """All other labels, but for that of a tree's top. $ROOT is the caller's to leave out."""
        others = ~self.mask
        others[0] = False
        return Labels(self._forest, others)

    @cached_property
    def _lists(self) -> tuple[Ints, Ints]:
        chosen, edges = np.flatnonzero(self.mask), self._forest.label_edges
        return edges.take(chosen), edges.take(chosen + 1)

    @cached_property
    def share(self) -> float:
        """The share of all nodes that have these labels."""
        first, stop = self._lists
        forest = self._forest
        return (int((stop - first).sum()) + self._has_root * len(forest.roots)) / len(forest)

    def has(self, nodes: Ints) -> Mask:
        found: Mask = self.mask.take(self._forest.label.take(nodes))
        return found | is_in_sorted(nodes, self._forest.roots) if self._has_root else found

    @cached_property
    def _listed(self) -> Ints:
        by_label, (first, stop) = self._forest.by_label, self._lists
        if len(first) == 1:
            return by_label[first[0] : stop[0]]
        return np.sort(by_label.take(spans(first, stop)))

    def between(self, low: int, high: int) -> Ints:
        """The nodes from `low` up to `high` that have these labels, in order."""
        if self.share > _SCAN_SHARE:
            places = np.flatnonzero(self.mask.take(self._forest.label[low:high]))
            found: Ints = (places + low).astype(np.int32)
        else:
            found = _part(self._listed, low, high)
        if self._has_root:
            return distinct(np.append(found, _part(self._forest.roots, low, high)))
        return found


def _part(ordered: Ints, low: int, high: int) -> Ints:
    first, stop = np.searchsorted(ordered, np.array([low, high], ordered.dtype))
    return ordered[first:stop]


class View:
    """What holds for a query in all parts of the forest."""

    def __init__(self, forest: Forest, query: TreeQuery) -> None:
        self.forest = forest
        self.query = query
        self._labels: dict[str, Labels] = {}
        self.boundary = self.labels(query.boundary)
        self._ignored = self.labels(query.ignored_nodes).mask

    def labels(self, text: str) -> Labels:
        if text not in self._labels:
            self._labels[text] = Labels.parse(self.forest, text)
        return self._labels[text]

    def is_ignored(self, nodes: Ints) -> Mask:
        """A tag is also ignored if its word is on the list. What is below a node stays."""
        label = self.forest.label
        by_word = self._ignored.take(label.take(nodes + 1, mode="clip"))
        suspects = np.flatnonzero(by_word)
        by_word[suspects] = self.forest.is_tag(nodes.take(suspects))
        ignored: Mask = by_word | self._ignored.take(label.take(nodes))
        return ignored

    def children(self, nodes: Ints) -> tuple[Ints, Ints]:
        """As `Forest.children`, without the ignored ones."""
        rows, children = self.forest.children(nodes)
        counts = ~self.is_ignored(children)
        return rows.compress(counts), children.compress(counts)

    def boundaries_of(self, nodes: Ints, last: Ints | None = None) -> Ints:
        """The nearest boundary node at or above each node that also holds `last`; else -1."""
        forest = self.forest
        found = nodes.astype(np.int32)
        rows = np.flatnonzero(found >= 0)
        while len(rows):
            at = found.take(rows)
            fits = self.boundary.has(at)
            if last is not None:
                fits &= forest.stop.take(at) > last.take(rows)
            rows, above = rows.compress(~fits), forest.parent.take(at.compress(~fits))
            found[rows] = above
            rows = rows.compress(above >= 0)
        return found


@dataclass(frozen=True)
class Block:
    """Some whole trees that follow each other: the nodes from `low` up to `high`."""

    view: View
    low: int
    high: int

    @property
    def forest(self) -> Forest:
        return self.view.forest

    def candidates(self, argument: Argument, known: Ints | None = None) -> "Candidates":
        """Here a ! means any other label."""
        return Candidates(self, self.view.labels(argument.labels), argument.negated, known)

    def boundaries(self) -> Ints:
        return self.view.boundary.between(self.low, self.high)

    @cached_property
    def words_before(self) -> Ints:
        """For each node and for `high`: the words that domsWords counts in the block before it."""
        forest, low, high = self.forest, self.low, self.high
        ignored = self.view.labels(self.view.query.ignored_words).mask.take(forest.label[low:high])
        counts = forest.stop[low : high - 1] == np.arange(low + 2, high + 1, dtype=np.int32)
        counts &= ~(ignored[:-1] | ignored[1:])
        before = np.zeros(high - low + 1, np.int32)
        np.cumsum(counts, out=before[1:-1])
        before[-1] = before[-2]
        return before


@dataclass(frozen=True)
class Candidates:
    """The nodes of a block that an argument may stand for. They are listed only if needed."""

    block: Block
    labels: Labels
    negated: bool
    known: Ints | None  # in order, if an earlier call has narrowed them down
    with_ignored: bool = False

    def positive(self) -> "Candidates":
        """All the nodes that do have the labels."""
        return replace(self, negated=False, known=None)

    @property
    def expected(self) -> float:
        """About how many there are."""
        if self.known is not None:
            return len(self.known)
        share = 1 - self.labels.share if self.negated else self.labels.share
        return share * (self.block.high - self.block.low)

    def _fit(self, nodes: Ints) -> Mask:
        fits = self.labels.has(nodes)
        if self.negated:
            fits = ~fits & (self.block.forest.parent.take(nodes) >= 0)
        if not self.with_ignored:
            rows = np.flatnonzero(fits)
            fits[rows] = ~self.block.view.is_ignored(nodes.take(rows))
        return fits

    @cached_property
    def nodes(self) -> Ints:
        found = self.known
        if found is None:
            labels = ~self.labels if self.negated else self.labels
            found = labels.between(self.block.low, self.block.high)
            if not self.negated and not self.with_ignored:
                return found.compress(~self.block.view.is_ignored(found))
        return found.compress(self._fit(found))

    @cached_property
    def _marks(self) -> Mask:
        marks = np.zeros(self.block.high - self.block.low, np.bool_)
        marks[self.nodes - self.block.low] = True
        return marks

    def has(self, nodes: Ints) -> Mask:
        """For nodes of the block."""
        return self._fit(nodes) if self.known is None else self._marks.take(nodes - self.block.low)
