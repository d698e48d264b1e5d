"""Query text -> hits."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Ints, Mask, changes
from workbench.core.errors import WorkbenchError
from workbench.core.task import in_parallel
from workbench.query import automaton, tree
from workbench.query.compiler import Compiler
from workbench.query.hits import Hits
from workbench.query.matcher import LABELS, NEXT, START, Matcher
from workbench.query.parser import parse
from workbench.query.plan import Plan, passing
from workbench.store.corpus import StoredCorpus

MAX_HITS = 150_000_000


def find(
    corpus: StoredCorpus,
    text: str,
    strategy: tree.Strategy = "standard",
    word_lists: Mapping[str, list[str]] | None = None,
) -> Hits:
    """Every hit of a CQL query, in corpus order."""
    query = parse(text)
    strategy = query.strategy or strategy
    compiler = Compiler(corpus, query, word_lists or {})
    query = replace(query, pattern=_simplified(query.pattern))
    states = automaton.build(query, compiler)
    constraint = compiler.constraint(query.constraint) if query.constraint else None
    matcher = Matcher(compiler, states, constraint, strategy == "longest")
    if all(len(state.moves) + len(state.endings) == 1 for state in states):
        start, end, slots = _fixed_length(compiler, states, matcher, constraint is None)
    else:
        matches = _any_length(Plan(query, compiler), matcher, strategy, corpus.size)
        start, end = matches[START], matches[NEXT] - 1
        slots = dict(zip(compiler.labels, matches[LABELS:], strict=True))
    return Hits(corpus, start, end, *_named_slots(query, slots))


def _named_slots(query: tree.Query, slots: dict[str, Ints]) -> tuple[dict[str, Ints], str | None]:
    """The slots and the default one: the @ target, else the only label. `@a:[]` is one slot."""
    if tree.TARGET not in slots:
        return slots, next(iter(slots)) if len(slots) == 1 else None
    for label in slots:
        if label != tree.TARGET and all(
            (label in token.labels) == (tree.TARGET in token.labels)
            for token in tree.nodes(query.pattern, tree.Token)
        ):
            return {name: found for name, found in slots.items() if name != tree.TARGET}, label
    return slots, tree.TARGET


def _simplified(pattern: tree.Pattern) -> tree.Pattern:
    """("a" | "b") as one token, so that more patterns have a fixed length."""
    match pattern:
        case tree.Sequence(items):
            return tree.Sequence(tuple(map(_simplified, items)))
        case tree.Repeat(item):
            return replace(pattern, item=_simplified(item))
        case tree.Choice(options):
            options = tuple(map(_simplified, options))
            tokens = [option for option in options if isinstance(option, tree.Token)]
            parts = tuple(token.condition for token in tokens if token.condition)
            if len(parts) == len(options) and len({token.labels for token in tokens}) == 1:
                return replace(tokens[0], condition=tree.Either(parts))
            return tree.Choice(options)
    return pattern


def _gathered(search: Callable[[int, int], Ints], blocks: list[tuple[int, int]]) -> Ints:
    counts: list[int] = []

    def counted(block: tuple[int, int]) -> Ints:
        found = search(*block).astype(np.int32, copy=False)
        counts.append(found.shape[-1])
        if sum(counts) > MAX_HITS:
            raise WorkbenchError(f"A query may have up to {MAX_HITS:,} hits. Narrow it.")
        return found

    parts = in_parallel(counted, blocks)
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


def _fixed_length(
    compiler: Compiler, states: list[automaton.State], matcher: Matcher, unconstrained: bool
) -> tuple[Ints, Ints, dict[str, Ints]]:
    """With one path through the automaton, each token is checked at its offset, rarest first."""
    corpus = compiler.corpus
    moves, ending = [state.moves[0] for state in states[:-1]], states[-1].endings[0]
    tests = [move.test for move in moves] + ([ending] if ending else [])
    checks = list(enumerate(test.mask for test in tests))
    if len(checks) > 1:
        checks.sort(key=lambda check: corpus.lexicon.share(check[1]))
    lead, rarest = next(check for check in checks if check[0] < len(moves))
    checks = [check for check in checks if check[0] != lead]
    finder = corpus.finder(rarest)

    def candidates(start: int, stop: int) -> Ints:
        anchors = finder.between(start, stop)
        return (
            passing(corpus, np.subtract(anchors, lead, dtype=np.intp), checks)
            if checks
            else anchors
        )

    def matches(start: int, stop: int) -> Ints:
        starts = candidates(start, stop)
        attempts = matcher.begin(len(starts), starts)
        for move in moves:
            attempts = matcher.advanced(move, attempts, starts, known=True)
        attempts = matcher.constrained(
            matcher.passing(ending, attempts, starts, known=True), starts
        )
        attempts[START] = starts.take(attempts[START])
        return attempts

    if unconstrained and all(test.exact for test in tests):
        start = _gathered(candidates, finder.blocks(1 if checks else 0.1))
        offsets = {label: offset for offset, move in enumerate(moves) for label in move.labels}
        slots = {
            label: start + offsets[label] if label in offsets else np.full_like(start, -1)
            for label in compiler.labels
        }
    else:
        found = _gathered(matches, finder.blocks())
        start, slots = found[START], dict(zip(compiler.labels, found[LABELS:], strict=True))
    return start, start + (len(moves) - 1) if len(moves) > 1 else start, slots


def _any_length(plan: Plan, matcher: Matcher, strategy: tree.Strategy, size: int) -> Ints:
    def matches(start: int, stop: int) -> Ints:
        return _chosen(matcher.run(plan.starts(start, stop), (stop - start) / size), strategy)

    found = _gathered(matches, plan.finder.blocks(plan.work))
    if not (found[START, 1:] > found[START, :-1]).all():  # neighbouring blocks share some starts
        order = np.argsort(found[START], kind="stable")
        found = found.take(order.compress(changes(found[START].take(order))), axis=1)
    return _chosen(found, strategy)


def _chosen(matches: Ints, strategy: tree.Strategy) -> Ints:
    """Of one match for each start, in order, those that the strategy keeps."""
    ends = matches[NEXT]
    if strategy == "traditional" or (ends[1:] > ends[:-1]).all():
        return matches
    keep: Mask = np.ones(len(ends), dtype=np.bool_)
    if strategy == "shortest":
        keep[:-1] = ends[:-1] < np.minimum.accumulate(ends[::-1])[::-1][1:]
    elif strategy == "longest":
        keep[1:] = ends[1:] > np.maximum.accumulate(ends)[:-1]
    else:
        order = np.argsort(ends, kind="stable")
        keep[order] = changes(ends.take(order))
    return matches.compress(keep, axis=1)
