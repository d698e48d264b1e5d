"""The matches of one call of a search function, each with its boundary node."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, Mask, changes, distinct, is_in_sorted
from workbench.query.trees.conditions import Argument, Call, Function
from workbench.query.trees.labels import alternatives, regex_of
from workbench.query.trees.matches import Matches
from workbench.query.trees.nodes import Block, Candidates
from workbench.query.trees.relations import (
    RELATIONS,
    branching_above,
    last_of_each,
    next_nodes,
    via_trace,
    with_first_descendants,
)

Known = Mapping[Argument, Ints]  # the nodes that earlier calls have left for some arguments
# With these functions, a ! says that no such node stands in the relation. With the others, it
# asks for a node with any other label.
_FIRST_ABSENT = (Function.DOMINATES, Function.PRECEDES, Function.NEXT, Function.SISTER)
SECOND_ABSENT = (*_FIRST_ABSENT, Function.PARENT, Function.MOD, Function.C_COMMANDS)
_COMPARISONS = {"=": np.equal, "<": np.less, ">": np.greater}


def matches_of(block: Block, call: Call, known: Known) -> Matches:
    # CorpusSearch does not apply its list of ignored nodes to a negated first argument.
    xs = block.candidates(call.first, known.get(call.first))
    xs = replace(xs, with_ignored=call.first.negated)
    if call.second is None or call.function == Function.COLUMN:
        found = _of_one_node(call, xs)
    else:
        ys = block.candidates(call.second, known.get(call.second))
        if call.first == call.second:  # the first stands for the argument, and the second is free
            ys = replace(ys, known=None)
        found = _of_two_nodes(call, xs, ys)
    return found.take(found.boundary >= 0)


def _of_one_node(call: Call, xs: Candidates) -> Matches:
    block, view, forest = xs.block, xs.block.view, xs.block.forest
    if call.function == Function.IN_ID:
        ids = view.labels("ID").between(block.low, block.high)
        ids = ids.compress(forest.is_tag(ids))
        return Matches(forest.top_of(ids.compress(xs.labels.has(ids + 1) != xs.negated)), {})
    if call.function == Function.IS_ROOT:
        first, last = forest.tree_of(np.array([block.low, block.high - 1]))
        roots, tops = forest.roots[first : last + 1], forest.tops[first : last + 1]
        return Matches(tops, {call.first: roots}).take(xs.has(roots))
    if call.function == Function.EXISTS and xs.negated:
        boundaries = block.boundaries()
        stops, present = forest.stop.take(boundaries), replace(xs.positive(), with_ignored=False)
        lacks = np.searchsorted(present.nodes, boundaries) == np.searchsorted(present.nodes, stops)
        return Matches(boundaries, {call.first: stops - 1}).take(lacks)
    if call.function == Function.COLUMN:
        nodes = xs.nodes.compress(forest.is_tag(xs.nodes))
        nodes = nodes.compress(_has_column(block, call, nodes))
        boundaries = view.boundaries_of(nodes)
        return Matches(
            np.where(boundaries < 0, forest.top_of(nodes), boundaries), {call.first: nodes}
        )
    nodes = xs.nodes
    if call.function != Function.EXISTS:
        counts = _counts(block, call.function, nodes)
        nodes = nodes.compress(_COMPARISONS[call.comparison](counts, call.number) & (counts > 0))
    return Matches(view.boundaries_of(nodes), {call.first: nodes})


def _counts(block: Block, function: Function, nodes: Ints) -> Ints:
    if function == Function.TOTAL:
        return np.bincount(block.view.children(nodes)[0], minlength=len(nodes))
    before, stops = block.words_before, block.forest.stop.take(nodes)
    words: Ints = before.take(stops - block.low) - before.take(nodes - block.low)
    return words


def _has_column(block: Block, call: Call, tags: Ints) -> Mask:
    """For tags whose text has columns, such as (LETTER ALLEN_001:E2:1579)."""
    assert call.second
    if not len(tags):
        return np.zeros(0, np.bool_)
    texts = block.forest.label.take(tags + 1)
    used = distinct(texts)
    value = pl.first().str.split(":").list.get(call.number - 1, null_on_oob=True)
    fits = value.str.contains(regex_of(alternatives(call.second.labels))) != call.second.negated
    table = block.forest.vocabulary.gather(used).to_frame().select(fits.fill_null(False))
    found: Mask = table.to_series().to_numpy().take(np.searchsorted(used, texts))
    return found


def _of_two_nodes(call: Call, xs: Candidates, ys: Candidates) -> Matches:
    assert call.second
    view, parent = xs.block.view, xs.block.forest.parent
    if call.function == Function.VIA_TRACE:
        assert call.through
        traces = RELATIONS[Function.PARENT](call, xs, xs.block.candidates(call.through))[1]
        traces, second = via_trace(traces, ys)
        first = parent.take(traces)
        nodes = {call.through: traces, call.second: second, call.first: first}
        return Matches(view.boundaries_of(first), nodes)
    if ys.negated and call.function in SECOND_ABSENT:
        boundaries, first, second = _without_second(call, xs, ys.positive())
    elif xs.negated and call.function in _FIRST_ABSENT:
        present = replace(xs.positive(), with_ignored=False)
        boundaries, first, second = _without_first(call, present, ys)
    else:
        if call.function == Function.SAME_INDEX:
            ys = replace(ys, with_ignored=ys.negated)
        first, second = RELATIONS[call.function](call, xs, ys)
        ends = first, second
        if call.function == Function.C_COMMANDS:
            ends = parent.take(first), parent.take(second)
        boundaries = view.boundaries_of(np.minimum(*ends), np.maximum(*ends))
    return Matches(boundaries, {call.second: second, call.first: first})


def _without_second(call: Call, xs: Candidates, ys: Candidates) -> tuple[Ints, Ints, Ints]:
    """The boundaries and the nodes for `x FUNCTION !y`.

    The negated argument has a node too, which matters where a query repeats it. As in
    CorpusSearch, it is the last node that was tested, or else x.
    """
    block, view, forest = xs.block, xs.block.view, xs.block.forest
    having = RELATIONS[call.function](call, xs, ys)[0]
    nodes = xs.nodes.compress(~is_in_sorted(xs.nodes, having.compress(changes(having))))
    if call.function == Function.PARENT:
        rows, children = view.children(nodes)
        is_last = last_of_each(rows)
        nodes = nodes.take(rows.compress(is_last))
        return view.boundaries_of(nodes), nodes, children.compress(is_last)
    if call.function == Function.MOD:
        return view.boundaries_of(nodes), nodes, _last_through_modifiers(block, call, nodes)
    if call.function == Function.DOMINATES:
        return view.boundaries_of(nodes), nodes, forest.stop.take(nodes) - 1
    if call.function == Function.NEXT:
        following = next_nodes(block, nodes)
        return view.boundaries_of(np.where(following < 0, -1, nodes), following), nodes, nodes
    if call.function == Function.PRECEDES:
        last = forest.stop.take(forest.top_of(nodes)) - 1
        return view.boundaries_of(forest.parent.take(nodes), last), nodes, last
    if call.function == Function.C_COMMANDS:
        nodes = nodes.compress(branching_above(forest, nodes) >= 0)
    return view.boundaries_of(forest.parent.take(nodes)), nodes, nodes


def _last_through_modifiers(block: Block, call: Call, nodes: Ints) -> Ints:
    assert call.through
    found, rows = nodes.copy(), np.arange(len(nodes))
    while len(rows):
        owners, children = block.forest.children(found.take(rows))
        is_last = last_of_each(owners)
        found[rows.take(owners.compress(is_last))] = children.compress(is_last)
        is_passed = block.candidates(call.through).has(children)
        owners, children = owners.compress(is_passed), children.compress(is_passed)
        rows = rows.take(owners.compress(last_of_each(owners)))
        found[rows] = children.compress(last_of_each(owners))
    return found


def _without_first(call: Call, xs: Candidates, ys: Candidates) -> tuple[Ints, Ints, Ints]:
    """The boundaries and the nodes for `!x FUNCTION y`."""
    block, view, forest = xs.block, xs.block.view, xs.block.forest
    having = distinct(RELATIONS[call.function](call, xs, ys)[1])
    nodes = ys.nodes.compress(~is_in_sorted(ys.nodes, having))
    if call.function == Function.DOMINATES:
        return view.boundaries_of(nodes), nodes, nodes
    nodes = nodes.compress(forest.parent.take(nodes) >= 0)
    if call.function == Function.PRECEDES:
        return view.boundaries_of(forest.parent.take(nodes - 1), nodes), nodes - 1, nodes
    if call.function == Function.SISTER:
        return view.boundaries_of(forest.parent.take(nodes)), nodes, nodes
    # Some other node must directly precede y. The highest such node decides the boundary.
    every = block.candidates(Argument("*")).nodes
    following = next_nodes(block, every)
    has_next = following >= 0
    before, after = with_first_descendants(block, every[has_next], following[has_next])
    earliest = np.full(block.high - block.low, block.high, np.int32)
    np.minimum.at(earliest, after - block.low, before)
    before = earliest.take(nodes - block.low)
    return view.boundaries_of(np.where(before < block.high, before, -1), nodes), nodes, nodes
