"""Tables of matches, and joining them as AND and OR do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Ints, Mask, changes, spans
from workbench.core.task import checkpoint
from workbench.query.trees.conditions import Argument
from workbench.query.trees.plan import Needed, must_differ
from workbench.store.forest import Forest

MAX_ROWS = 1 << 22


class TooManyMatches(Exception):
    """The block must be searched in smaller parts."""


def expanded(first: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """The numbers in all of these ranges, each after the row of its range."""
    checkpoint()
    counts = np.maximum(stop - first, 0)
    if counts.sum(dtype=np.int64) > MAX_ROWS:
        raise TooManyMatches
    return np.repeat(np.arange(len(first)), counts), spans(first, stop)


def equal_pairs(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """The rows of each pair of equal items, in the order of `left` and then of `right`."""
    order = np.argsort(right, kind="stable")
    ordered = right.take(order)
    starts = np.flatnonzero(changes(ordered))
    if not len(starts):
        return starts, starts
    values = ordered.take(starts)
    group = np.searchsorted(values, left).clip(max=len(starts) - 1)
    first, stop = starts.take(group), np.append(starts[1:], len(right)).take(group)
    rows, places = expanded(first, np.where(values.take(group) == left, stop, first))
    return rows, order.take(places)


def paired_key(first: Ints, second: Ints) -> Ints:
    """One number for each pair of numbers that are not negative."""
    key: Ints = first.astype(np.int64) << 32 | second
    return key


@dataclass(frozen=True)
class Matches:
    """One row a match: its boundary node, and the node of each argument.

    The boundary is the top of the tree for a match that holds anywhere in it, as that of inID does.
    """

    boundary: Ints
    nodes: dict[Argument, Ints]

    def __len__(self) -> int:
        return len(self.boundary)

    def take(self, rows: Ints | Mask) -> "Matches":
        if rows.dtype == np.bool_:
            rows = np.flatnonzero(rows)
        nodes = {argument: found.take(rows) for argument, found in self.nodes.items()}
        return Matches(self.boundary.take(rows), nodes)

    def once_each(self, needed: Needed) -> "Matches":
        """Of the matches that no later call can tell apart, the first."""
        keys = [found for argument, found in self.nodes.items() if argument in needed]
        if len(keys) == len(self.nodes) > 0:
            return self
        key = self.boundary
        for number, found in enumerate(keys):
            key = paired_key(np.unique(key, return_inverse=True)[1] if number else key, found)
        if (key[1:] >= key[:-1]).all():
            return self.take(changes(key))
        order = np.argsort(key, kind="stable")
        return self.take(np.sort(order.compress(changes(key.take(order)))))


def merged(tables: Sequence[Matches], needed: Needed) -> list[Matches]:
    """The same matches in one table for each set of needed arguments that they have nodes for."""
    groups: dict[frozenset[Argument], list[Matches]] = {}
    for table in filter(len, tables):
        groups.setdefault(frozenset(a for a in table.nodes if a in needed), []).append(table)
    return [stacked(group).once_each(needed) for group in groups.values()]


def stacked(tables: Sequence[Matches]) -> Matches:
    """An argument that some of the tables lack has the node -1 there."""
    if len(tables) == 1:
        return tables[0]
    if not tables:
        return Matches(np.zeros(0, np.int32), {})
    nodes = {
        argument: np.concatenate(
            [table.nodes.get(argument, np.full(len(table), -1, np.int32)) for table in tables]
        )
        for argument in dict.fromkeys(argument for table in tables for argument in table.nodes)
    }
    return Matches(np.concatenate([table.boundary for table in tables]), nodes)


def joined(forest: Forest, left: Matches, right: Matches) -> Matches:
    """The pairs that have the same nodes for equal arguments or, with none, the same boundary."""
    same = [argument for argument in left.nodes if argument in right.nodes]
    if len(same) > 1:
        keys = (paired_key(side.nodes[same[0]], side.nodes[same[1]]) for side in (left, right))
        ours, theirs = equal_pairs(*keys)
    elif same:
        ours, theirs = equal_pairs(left.nodes[same[0]], right.nodes[same[0]])
    else:
        ours, theirs = _in_one_boundary(forest, left.boundary, right.boundary)
    tests: list[tuple[Argument, Argument, np.ufunc]] = []
    tests += [(argument, argument, np.equal) for argument in same[2:]]
    tests += [(a, b, np.not_equal) for a in left.nodes for b in right.nodes if must_differ(a, b)]
    for our_argument, their_argument, test in tests:
        holds = test(left.nodes[our_argument].take(ours), right.nodes[their_argument].take(theirs))
        ours, theirs = ours.compress(holds), theirs.compress(holds)
    found = left.take(ours)
    added = {a: nodes.take(theirs) for a, nodes in right.nodes.items() if a not in left.nodes}
    anywhere = np.flatnonzero(forest.parent.take(found.boundary) < 0)
    found.boundary[anywhere] = right.boundary.take(theirs.take(anywhere))
    return Matches(found.boundary, found.nodes | added)


def _in_one_boundary(forest: Forest, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """The top of a tree goes with every boundary node in it."""
    pairs = [equal_pairs(left, right)]
    left_is_top, right_is_top = forest.parent.take(left) < 0, forest.parent.take(right) < 0
    if left_is_top.any():
        pairs.append(equal_pairs(left, np.where(right_is_top, -1, forest.top_of(right))))
    if right_is_top.any():
        pairs.append(equal_pairs(np.where(left_is_top, -1, forest.top_of(left)), right))
    ours, theirs = zip(*pairs, strict=True)
    return np.concatenate(ours), np.concatenate(theirs)
