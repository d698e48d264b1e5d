"""Matching a whole condition, and coding the boundary nodes, one block of trees at a time."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from workbench.core.arrays import Ints, distinct, is_in_sorted
from workbench.core.errors import WorkbenchError
from workbench.core.task import CORES, checkpoint, in_parallel, progress
from workbench.query.trees.calls import Known, matches_of
from workbench.query.trees.conditions import And, Call, Condition, Not, Rule
from workbench.query.trees.matches import MAX_ROWS, Matches, TooManyMatches, joined, merged, stacked
from workbench.query.trees.nodes import Block, View
from workbench.query.trees.plan import Needed, Step, node_arguments, steps

BLOCK_NODES = 1 << 21
MAX_ALTERNATIVES = 256
_REMEMBERED_CALLS = 32
Outcome = TypeVar("Outcome")


def by_block(view: View, search: Callable[[Block], Outcome]) -> list[Outcome]:
    """Search the whole forest, in order. A block with too many matches is cut in halves."""
    forest = view.forest
    edges = np.append(forest.tops, len(forest))
    searched: list[int] = []  # the number of trees in each finished block

    def in_trees(trees: tuple[int, int]) -> list[Outcome]:
        first, stop = trees
        try:
            progress("Searching the trees", sum(searched), len(forest.tops))
            outcome = search(Block(view, int(edges[first]), int(edges[stop])))
            searched.append(stop - first)
            return [outcome]
        except TooManyMatches:
            if stop - first == 1:
                raise WorkbenchError(
                    f"This query matches one tree in more than {MAX_ROWS:,} ways. Give its nodes "
                    "narrower labels, or tie them together with iDoms."
                ) from None
        middle = (first + stop) // 2
        return in_trees((first, middle)) + in_trees((middle, stop))

    count = CORES * (1 + len(forest) // (CORES * BLOCK_NODES)) if len(forest) > BLOCK_NODES else 1
    cuts = distinct(np.searchsorted(edges, np.linspace(0, len(forest), count + 1)))
    parts = in_parallel(in_trees, list(pairwise(cuts.tolist())))
    return [outcome for part in parts for outcome in part]


class Matcher:
    def __init__(self, block: Block) -> None:
        self._block = block
        # The lines of a coding query often start with the same call.
        self._recent: dict[tuple[Call, Needed], list[Matches]] = {}

    def hits(self, condition: Condition) -> Matches:
        """The first match of each boundary node, in order."""
        found = stacked(self._matches(condition, Needed(), {}))
        return found.take(np.argsort(found.boundary, kind="stable"))

    def rule_numbers(self, nodes: Ints, rules: Sequence[Rule]) -> Ints:
        """For each of these boundary nodes, the first rule that it meets; `len(rules)` for none."""
        numbers = np.full(len(nodes), len(rules), np.int32)
        waiting, forest = np.arange(len(nodes)), self._block.forest
        for number, rule in enumerate(rules):
            if rule.condition is None or not len(waiting):
                numbers[waiting] = number
                break
            found = self.hits(rule.condition).boundary
            if len(found):
                meets = is_in_sorted(nodes.take(waiting), found)
                if (forest.parent.take(found) < 0).any():
                    meets |= is_in_sorted(forest.top_of(nodes.take(waiting)), found)
                numbers[waiting.compress(meets)] = number
                waiting = waiting.compress(~meets)
        return numbers

    def _matches(self, condition: Condition, needed: Needed, known: Known) -> list[Matches]:
        """Several tables, since the alternatives of an OR may name different arguments."""
        checkpoint()
        if isinstance(condition, Call):
            return self._call(condition, needed, known)
        if isinstance(condition, Not):
            boundaries = self._block.boundaries()
            found = self.hits(condition.part).boundary
            return merged(
                [Matches(boundaries.compress(~is_in_sorted(boundaries, found)), {})], needed
            )
        if isinstance(condition, And):
            first, *others = steps(condition, needed)
            tables = self._matches(first.condition, first.afterwards, known)
            for step in others:
                tables = [table for left in tables for table in self._joined(left, step, known)]
                tables = merged(tables, step.afterwards)
                if len(tables) > MAX_ALTERNATIVES:
                    raise WorkbenchError(
                        f"The ORs of this query make more than {MAX_ALTERNATIVES} combinations. "
                        "Use lists of labels, such as NP|PP, or a coding query."
                    )
            return tables
        parts = (self._matches(part, needed, known) for part in condition.parts)
        return merged([table for tables in parts for table in tables], needed)

    def _call(self, call: Call, needed: Needed, known: Known) -> list[Matches]:
        if known:
            return merged([matches_of(self._block, call, known)], needed)
        key = call, needed.among(node_arguments(call))
        if key not in self._recent:
            if len(self._recent) == _REMEMBERED_CALLS:
                del self._recent[next(iter(self._recent))]
            self._recent[key] = merged([matches_of(self._block, call, {})], needed)
        return self._recent[key]

    def _joined(self, left: Matches, step: Step, known: Known) -> list[Matches]:
        """The step is only tried on the nodes that its arguments have on the left."""
        part = step.condition
        if isinstance(part, Call) and part.repeats_argument and part.first in left.nodes:
            return []  # both arguments are then one node, which has no relation to itself
        shared = set(node_arguments(part)).intersection(left.nodes)
        known = {**known, **{argument: distinct(left.nodes[argument]) for argument in shared}}
        tables = self._matches(part, step.of_part, known)
        return [joined(self._block.forest, left, right) for right in tables]
