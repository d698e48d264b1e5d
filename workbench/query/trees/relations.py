"""The relations between two nodes, each for many nodes at once.

A relation gives its pairs in the order of their first nodes, and then of their second nodes.
"""

from collections.abc import Callable

import numpy as np

from workbench.core.arrays import Ints, Mask, changes
from workbench.query.trees.conditions import Call, Function
from workbench.query.trees.matches import equal_pairs, expanded, paired_key
from workbench.query.trees.nodes import Block, Candidates, Labels
from workbench.store.forest import Forest

Pairs = tuple[Ints, Ints]
Relation = Callable[[Call, Candidates, Candidates], Pairs]


def _where(holds: Mask, first: Ints, second: Ints) -> Pairs:
    rows = np.flatnonzero(holds)
    return first.take(rows), second.take(rows)


def _ordered(first: Ints, second: Ints) -> Pairs:
    order = np.argsort(paired_key(first, second), kind="stable")
    return first.take(order), second.take(order)


def _in_ranges(xs: Ints, low: Ints, high: Ints, ys: Candidates) -> Pairs:
    """Each x with the candidates from its `low` up to its `high`."""
    rows, places = expanded(np.searchsorted(ys.nodes, low), np.searchsorted(ys.nodes, high))
    return xs.take(rows), ys.nodes.take(places)


def last_of_each(rows: Ints) -> Mask:
    """True at the last of each run of equal rows."""
    return np.roll(changes(rows), -1)


def _from_children(xs: Candidates, ys: Candidates) -> Pairs:
    parents = xs.block.forest.parent.take(ys.nodes)
    parents, children = _where(parents >= 0, parents, ys.nodes)
    return _ordered(*_where(xs.has(parents), parents, children))


def _parent(call: Call, xs: Candidates, ys: Candidates) -> Pairs:
    if ys.expected < 3 * xs.expected:  # a phrase has about three children
        return _from_children(xs, ys)
    rows, children = xs.block.forest.children(xs.nodes)
    return _where(ys.has(children), xs.nodes.take(rows), children)


def _child_in_place(call: Call, xs: Candidates, ys: Candidates) -> Pairs:
    parents = xs.nodes
    if ys.expected < xs.expected:
        parents = _from_children(xs, ys)[0]
        parents = parents.compress(changes(parents))
    rows, children = xs.block.view.children(parents)
    is_first = changes(rows)
    if call.function == Function.NUMBER:
        firsts = np.flatnonzero(is_first)
        long_enough = np.diff(firsts, append=len(rows)) >= call.number
        chosen = firsts.compress(long_enough) + call.number - 1
    elif call.function == Function.FIRST:
        chosen = np.flatnonzero(is_first)
    elif call.function == Function.LAST:
        chosen = np.flatnonzero(last_of_each(rows))
    else:
        chosen = np.flatnonzero(is_first & last_of_each(rows))
    children = children.take(chosen)
    return _where(ys.has(children), parents.take(rows.take(chosen)), children)


def _dominates(call: Call, xs: Candidates, ys: Candidates) -> Pairs:
    return _in_ranges(xs.nodes, xs.nodes + 1, xs.block.forest.stop.take(xs.nodes), ys)


def _through_modifiers(call: Call, xs: Candidates, ys: Candidates) -> Pairs:
    assert call.through
    forest, passable = xs.block.forest, xs.block.candidates(call.through)
    found = [(xs.nodes[:0], xs.nodes[:0])]
    origins = at = xs.nodes
    while len(at):
        rows, children = forest.children(at)
        origins = origins.take(rows)
        found.append(_where(ys.has(children), origins, children))
        origins, at = _where(passable.has(children), origins, children)
    first, second = zip(*found, strict=True)
    return _ordered(np.concatenate(first), np.concatenate(second))


def _precedes(call: Call, xs: Candidates, ys: Candidates) -> Pairs:
    stop = xs.block.forest.stop
    return _in_ranges(
        xs.nodes, stop.take(xs.nodes), stop.take(xs.block.forest.top_of(xs.nodes)), ys
    )


def next_nodes(block: Block, nodes: Ints) -> Ints:
    """The highest node that directly follows each node and is not ignored, or -1."""
    forest = block.forest
    found = forest.stop.take(nodes)
    rows: Ints = np.arange(len(nodes))
    while len(rows):
        at = found.take(rows)
        is_past_tree = (at == block.high) | (forest.parent.take(at, mode="clip") < 0)
        found[rows.compress(is_past_tree)] = -1
        rows, at = _where(~is_past_tree, rows, at)
        rows, at = _where(block.view.is_ignored(at), rows, at)
        found[rows] = forest.stop.take(at)
    return found


def with_first_descendants(block: Block, origins: Ints, nodes: Ints) -> Pairs:
    """Each origin with its node, the first child of that node, the first child of that..."""
    forest, found = block.forest, [(origins, nodes)]
    while len(nodes):
        stops = forest.stop.take(nodes)
        rows = np.flatnonzero(stops > nodes + 1)
        origins, stops, nodes = origins.take(rows), stops.take(rows), nodes.take(rows) + 1
        rows = np.flatnonzero(block.view.is_ignored(nodes))
        while len(rows):
            nodes[rows] = forest.stop.take(nodes.take(rows))
            rows = rows.compress(nodes.take(rows) < stops.take(rows))
            rows = rows.compress(block.view.is_ignored(nodes.take(rows)))
        origins, nodes = _where(nodes < stops, origins, nodes)
        found.append((origins, nodes))
    first, second = zip(*found, strict=True)
    return np.concatenate(first), np.concatenate(second)


def _directly_precedes(call: Call, xs: Candidates, ys: Candidates) -> Pairs:
    following = next_nodes(xs.block, xs.nodes)
    first, second = with_first_descendants(xs.block, *_where(following >= 0, xs.nodes, following))
    return _ordered(*_where(ys.has(second), first, second))


def _sister(call: Call, xs: Candidates, ys: Candidates) -> Pairs:
    parent = xs.block.forest.parent
    first, parents = _where(parent.take(xs.nodes) >= 0, xs.nodes, parent.take(xs.nodes))
    ours, theirs = equal_pairs(parents, parent.take(ys.nodes))
    first, second = first.take(ours), ys.nodes.take(theirs)
    return _where(first != second, first, second)


def branching_above(forest: Forest, nodes: Ints) -> Ints:
    """The nearest node above each that has several children, or -1."""
    found = forest.parent.take(nodes)
    rows = np.flatnonzero(found >= 0)
    while len(rows):
        rows = rows.compress(forest.child_counts(found.take(rows)) < 2)
        found[rows] = forest.parent.take(found.take(rows))
        rows = rows.compress(found.take(rows) >= 0)
    return found


def _c_commands(call: Call, xs: Candidates, ys: Candidates) -> Pairs:
    forest = xs.block.forest
    above = branching_above(forest, xs.nodes)
    first, above = _where(above >= 0, xs.nodes, above)
    first, second = _in_ranges(first, above + 1, forest.stop.take(above), ys)
    return _where((second < first) | (second >= forest.stop.take(first)), first, second)


def coindexed(forest: Forest, xs: Ints, ys: Ints) -> Pairs:
    def indexed(nodes: Ints) -> Pairs:
        indexes = forest.index_of_label.take(forest.label.take(nodes))
        nodes, indexes = _where(indexes >= 0, nodes, indexes)
        return nodes, paired_key(forest.tree_of(nodes), indexes)

    (first, our_keys), (second, their_keys) = indexed(xs), indexed(ys)
    ours, theirs = equal_pairs(our_keys, their_keys)
    first, second = first.take(ours), second.take(theirs)
    return _where(first != second, first, second)


def _same_index(call: Call, xs: Candidates, ys: Candidates) -> Pairs:
    return coindexed(xs.block.forest, xs.nodes, ys.nodes)


def via_trace(traces: Ints, ys: Candidates) -> Pairs:
    """Each trace with the children of the nodes that have its index."""
    block, forest = ys.block, ys.block.forest
    indexed = Labels(forest, forest.index_of_label >= 0).between(block.low, block.high)
    traces, antecedents = coindexed(forest, traces, indexed)
    rows, children = forest.children(antecedents)
    return _where(ys.has(children), traces.take(rows), children)


def _has_label(call: Call, xs: Candidates, ys: Candidates) -> Pairs:
    return _where(ys.has(xs.nodes), xs.nodes, xs.nodes)


RELATIONS: dict[Function, Relation] = {
    Function.PARENT: _parent,
    Function.FIRST: _child_in_place,
    Function.LAST: _child_in_place,
    Function.ONLY: _child_in_place,
    Function.NUMBER: _child_in_place,
    Function.DOMINATES: _dominates,
    Function.MOD: _through_modifiers,
    Function.PRECEDES: _precedes,
    Function.NEXT: _directly_precedes,
    Function.SISTER: _sister,
    Function.C_COMMANDS: _c_commands,
    Function.SAME_INDEX: _same_index,
    Function.HAS_LABEL: _has_label,
}
