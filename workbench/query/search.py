"""Query text -> hits."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Ints, Mask, changes, spans
from workbench.core.errors import WorkbenchError
from workbench.core.task import in_parallel
from workbench.query import automaton, tree
from workbench.query.columns import token_attribute
from workbench.query.compiler import Compiler
from workbench.query.conditions import Test
from workbench.query.filters import Filters
from workbench.query.hits import Hits
from workbench.query.matcher import LABELS, NEXT, START, Matcher
from workbench.query.parser import parse
from workbench.query.plan import Check, Plan, passing
from workbench.query.rewriting import simplified
from workbench.query.tag_pairs import HIDDEN, TagPairs
from workbench.store.corpus import StoredCorpus
from workbench.store.finders import Finder, ListFinder
from workbench.store.spans import Spans, looked_up

MAX_HITS = 150_000_000
_MOST_MAPPED = 1 << 24  # tokens; a first search lets go of its pages after so many


def find(
    corpus: StoredCorpus,
    text: str,
    strategy: tree.Strategy = "standard",
    word_lists: Mapping[str, list[str]] | None = None,
) -> Hits:
    """Every hit of a CQL query, in corpus order."""
    query = parse(text)
    lists = {**(word_lists or {}), **query.word_lists}
    hits = _hits(corpus, query, query.strategy or strategy, lists)
    corpus.whole.searches += 1
    return hits


def attributes_read(corpus: StoredCorpus, text: str) -> set[str]:
    """The attributes of tokens that a query tests, with "head" if it follows dependencies."""
    query = parse(text)
    in_tags = [region.condition for region in tree.nodes(query, tree.Region)]
    of_regions = set(tree.nodes(tuple(in_tags), tree.Reference))
    references = set(tree.nodes(query, tree.Reference)) - of_regions
    names = {token_attribute(corpus, reference.name) for reference in references}
    if any(tree.nodes(query, tree.Related)):
        names.add("head")
    return {name for name in names if name is not None}


def _hits(
    corpus: StoredCorpus,
    query: tree.Query,
    strategy: tree.Strategy,
    word_lists: Mapping[str, list[str]],
) -> Hits:
    def inner_search(inner: tree.Query, inner_strategy: tree.Strategy) -> Spans:
        hits = _hits(corpus, inner, inner_strategy, word_lists)
        return Spans(hits.start, hits.end + 1)

    compiler = Compiler(corpus, query, word_lists)
    if (whole := _whole_regions(query, compiler)) is not None:
        return _region_hits(corpus, *whole, Filters(query, compiler, inner_search))
    query = replace(query, pattern=simplified(query.pattern, compiler))
    pairs = TagPairs(query.pattern, compiler)
    states = automaton.build(query, compiler, pairs)
    filters = Filters(query, compiler, inner_search)
    for pair in pairs.outermost:
        filters.stay_in_region(pair.spans)
    matcher = Matcher(compiler, states, filters, strategy == "longest")
    if len(states) > 1 and all(len(state.moves) + len(state.endings) == 1 for state in states):
        hits = _fixed_length(compiler, states, matcher, filters)
    else:
        plan = Plan(query, compiler, filters.inside, [pair.spans for pair in pairs.outermost])
        matches = _any_length(plan, matcher, strategy, corpus)
        slots = dict(zip(compiler.labels, matches[LABELS:], strict=True))
        hits = Hits(corpus, matches[START], matches[NEXT] - 1, slots)
    shown = {label: at for label, at in hits.slots.items() if not label.startswith(HIDDEN)}
    return Hits(corpus, hits.start, hits.end, *_named_slots(query, shown))


def _whole_regions(query: tree.Query, compiler: Compiler) -> tuple[Spans, Ints] | None:
    """If the pattern matches whole regions: their spans, and the edges that no hit may cross.

    Such patterns are `<p/>`, and `<p> []* </p>` where no p lies in another.
    """
    corpus = compiler.corpus
    match query.pattern:
        case tree.Whole(region):
            # This is the one kind of hit that may hold a gap, since it asks for no sequence.
            spans, edges = compiler.regions(region).spans.once_each(), corpus.whole.document_edges
        case tree.Sequence(
            (
                tree.Edge(region, True),
                tree.Repeat(tree.Token(None, ()), 0 | 1, None),
                tree.Edge(end, False),
            )
        ) if compiler.regions(region).name == compiler.regions(end).name:
            spans, edges = compiler.regions(region).spans, corpus.stretch_edges
            if not spans.flat:
                return None
        case _:
            return None
    return spans, corpus.sentence_edges if query.within_sentence else edges


def _region_hits(corpus: StoredCorpus, spans: Spans, edges: Ints, filters: Filters) -> Hits:
    for inner in filters.contained:
        if spans.flat and len(inner) < len(spans):
            spans = spans.around(inner)
    unbroken = spans.stops <= looked_up(edges[1:], edges[1:-1], spans.starts)
    if not unbroken.all():
        spans = spans.take(unbroken)
    if (allowed := filters.allowed(spans.starts, spans.stops)) is not None:
        spans = spans.take(allowed)
    hits = Hits(corpus, spans.starts.astype(np.int32), (spans.stops - 1).astype(np.int32))
    if filters.constraint is None:
        return hits
    slots = {tree.MATCH: hits.start, tree.MATCH_END: hits.end}
    return hits.take(filters.constraint.holds(hits.end, slots))


def _named_slots(query: tree.Query, slots: dict[str, Ints]) -> tuple[dict[str, Ints], str | None]:
    """The slots and the default one: the @ target, else the only label. `@a:[]` is one slot."""
    if tree.TARGET not in slots:
        only_label = next(iter(slots)) if len(slots) == 1 else None
        return slots, only_label
    for label in slots:
        if label != tree.TARGET and all(
            (label in token.labels) == (tree.TARGET in token.labels)
            for token in tree.nodes(query.pattern, tree.Token)
        ):
            return {name: found for name, found in slots.items() if name != tree.TARGET}, label
    return slots, tree.TARGET


def _gathered(
    corpus: StoredCorpus, search: Callable[[int, int], Ints], blocks: list[tuple[int, int]]
) -> Ints:
    """Search the blocks on all cores.

    Reading one token maps all its neighbours too, so even a few hits can fill the process's memory
    with a large corpus. Most processes make only one search, and the first lets go of what it read.
    """
    counts: list[int] = []
    is_sparing = not corpus.whole.searches and corpus.size > 8 * _MOST_MAPPED
    if is_sparing and len(blocks) < (fewest := corpus.size // _MOST_MAPPED):
        blocks = corpus.blocks(fewest)

    def counted(block: tuple[int, int]) -> Ints:
        found = search(*block).astype(np.int32, copy=False)
        if is_sparing and block[0] // _MOST_MAPPED != block[1] // _MOST_MAPPED:
            corpus.cache.release_pages()
        counts.append(found.shape[-1])
        if sum(counts) > MAX_HITS:
            raise WorkbenchError(f"A query may have up to {MAX_HITS:,} hits. Narrow it.")
        return found

    parts = in_parallel(counted, blocks)
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


def _anchor(
    corpus: StoredCorpus, tests: list[Test], length: int, filters: Filters
) -> tuple[int, Finder | ListFinder]:
    """What is cheapest to look for in a pattern of fixed length, and its offset in the pattern."""
    shares = [corpus.lexicon.share(test.mask) for test in tests[:length]] if length > 1 else [0.0]
    offset = shares.index(min(shares))
    finder: Finder | ListFinder = corpus.finder(tests[offset].mask)
    for number, test in enumerate(tests):
        if test.places is not None and len(test.places) < finder.count:
            offset, finder = number, ListFinder(corpus, test.places)
    for inside in filters.inside:
        if inside.size < finder.count:
            covered = spans(inside.merged.starts, inside.merged.stops)
            offset, finder = 0, ListFinder(corpus, covered)
    return offset, finder


def _fixed_length(
    compiler: Compiler, states: list[automaton.State], matcher: Matcher, filters: Filters
) -> Hits:
    """With one path through the automaton, each token is checked at its offset, rarest first."""
    corpus = compiler.corpus
    moves, ending = [state.moves[0] for state in states[:-1]], states[-1].endings[0]
    tests = [move.test for move in moves] + ([ending] if ending else [])
    lead, finder = _anchor(corpus, tests, len(moves), filters)
    checked = [
        offset for offset in range(len(tests)) if offset != lead or isinstance(finder, ListFinder)
    ]
    if 0 in checked and tests[0].mask[:-1].all():  # every token may be the first
        checked.remove(0)
    marked = [
        (offset, marks)
        for offset, test in enumerate(tests)
        for marks in test.marks() or ()
        if offset != lead or isinstance(finder, Finder) or marks.positions is not finder.positions
    ]
    if len(checked) > 1:
        checked.sort(key=lambda offset: corpus.lexicon.share(tests[offset].mask))
    if not finder.exact:  # its few other tokens are dropped last, when little is left to test
        checked.append(lead)
    sieves = [Check(offset, tests[offset].sieve) for offset in checked]

    def candidates(start: int, stop: int) -> Ints:
        # The last block also takes an end tag that follows the last token of the corpus.
        at_the_end = lead == len(moves) and stop == corpus.size
        starts: Ints = finder.candidates(start, stop + 1 if at_the_end else stop)
        if sieves or lead:
            starts = passing(np.subtract(starts, lead, dtype=np.intp), sieves)
        for offset, marks in marked:
            starts = starts.compress(marks.has(starts + offset))
        allowed = filters.allowed(starts, starts + len(moves)) if filters.by_position else None
        return starts if allowed is None else starts.compress(allowed)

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

    if filters.constraint is None and all(test.marks() is not None for test in tests):
        has_tests = sieves or lead or marked or filters.by_position
        start = _gathered(corpus, candidates, finder.blocks(1 if has_tests else 0))
        offsets = {label: offset for offset, move in enumerate(moves) for label in move.labels}
        slots = {
            label: start + offsets[label] if label in offsets else np.full_like(start, -1)
            for label in compiler.labels
        }
    else:
        found = _gathered(corpus, matches, finder.blocks())
        start, slots = found[START], dict(zip(compiler.labels, found[LABELS:], strict=True))
    end = start if len(moves) == 1 else start + (len(moves) - 1)
    return Hits(corpus, start, end, slots)


def _any_length(
    plan: Plan, matcher: Matcher, strategy: tree.Strategy, corpus: StoredCorpus
) -> Ints:
    def matches(start: int, stop: int) -> Ints:
        return _chosen(
            matcher.run(plan.starts(start, stop), (stop - start) / corpus.size), strategy
        )

    found = _gathered(corpus, matches, plan.finder.blocks(plan.work))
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
