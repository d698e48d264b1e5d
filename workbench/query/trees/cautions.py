"""Notes on what a tree query may not mean as its writer thinks, and on why it found nothing."""

import re
from collections.abc import Iterator
from itertools import combinations

from workbench.core.wording import some_of
from workbench.query.trees.calls import SECOND_ABSENT
from workbench.query.trees.conditions import (
    METAROOT,
    And,
    Argument,
    Call,
    Condition,
    Function,
    Not,
    Or,
    TreeQuery,
    calls_in,
    parts_in,
)
from workbench.query.trees.nodes import Block, View
from workbench.query.trees.plan import node_arguments
from workbench.store.forest import Forest

_UNRELIABLE = (
    "CorpusSearch itself is not reliable when {}. Here the query has its logical meaning, so the "
    "hits may differ from those of CorpusSearch."
)


def cautions(query: TreeQuery) -> list[str]:
    parts = (part for condition in query.conditions for part in parts_in(condition))
    return list(dict.fromkeys(note for part in parts for note in _about(part, query)))


def _about(part: Condition, query: TreeQuery) -> Iterator[str]:
    if isinstance(part, And):
        yield from _about_conjunction(part)
    elif isinstance(part, Not) and query.boundary != METAROOT:
        if any(call.function in (Function.IN_ID, Function.IS_ROOT) for call in calls_in(part)):
            yield (
                "As in CorpusSearch, NOT has no effect on inID and isRoot. Put a ! before the "
                "argument instead."
            )
    elif isinstance(part, Call):
        is_absent = part.second is not None and part.second.negated
        if part.function == Function.PRECEDES and is_absent and query.boundary != METAROOT:
            yield (
                "As in CorpusSearch, (A Precedes !B) matches nothing in a tree that ends with an "
                "ID. Write (A exists) AND NOT (A Precedes B) instead."
            )
        for argument in filter(None, (part.first, part.second)):
            if found := re.search(r"(?<!\\)\[[^\]]*\w-\w[^\]]*\]", argument.labels):
                yield f"As in CorpusSearch, {found[0]} is not a range. List all its characters."


def _about_conjunction(conjunction: And) -> Iterator[str]:
    calls = [part for part in conjunction.parts if isinstance(part, Call)]
    absent = [c for c in calls if c.second and c.second.negated and c.function in SECOND_ABSENT]
    for one, other in combinations(absent, 2):
        if one.second and one.second == other.second and one.first != other.first:
            name = one.second.written
            yield (
                f"As in CorpusSearch, the two calls with !{name} must agree on one node, which "
                f"they seldom can. Number them, as in ![1]{name} and ![2]{name}."
            )
    earlier: set[Argument] = set()
    for part in conjunction.parts:
        if isinstance(part, Call) and part.repeats_argument and part.first in earlier:
            name = part.first.written
            yield f"{name} is one node in the whole query. For two, write [1]{name} and [2]{name}."
        elif isinstance(part, Or) and not _is_parallel(part):
            yield _UNRELIABLE.format("the alternatives of an OR inside an AND name different nodes")
        elif isinstance(part, Not) and isinstance(part.part, And):
            yield _UNRELIABLE.format("a NOT inside an AND covers several calls")
        earlier.update(node_arguments(part))


def _is_parallel(choice: Or) -> bool:
    """Whether the alternatives are single calls about one node, or about the ID."""
    firsts = {tuple(node_arguments(part)[:1]) for part in choice.parts}
    return len(firsts) == 1 and all(isinstance(part, Call) for part in choice.parts)


def reasons_for_no_hits(forest: Forest, query: TreeQuery) -> list[str]:
    """The labels of the query that the corpus lacks, or that the query itself ignores."""
    block = Block(View(forest, query), 0, len(forest))
    absent, ignored = [], []
    if not block.view.boundary.share:
        absent.append(query.boundary)
    arguments = node_arguments(query.condition) if query.condition else []
    for argument in dict.fromkeys(each for each in arguments if not each.negated):
        candidates = block.candidates(argument)
        if not candidates.labels.share:
            absent.append(argument.written)
        elif not len(candidates.nodes):
            ignored.append(argument.written)
    reasons = []
    if absent:
        reasons.append(
            f"No label or word of this corpus matches {some_of(dict.fromkeys(absent))}. A pattern "
            "must match all of it, with any suffix or lemma: try a * at its end."
        )
    if ignored:
        reasons.append(
            f"These are on the list of ignored nodes: {some_of(ignored)}. To search them, add the "
            "command ignore_nodes: null"
        )
    return reasons
