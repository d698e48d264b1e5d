"""Where to look: from the pattern's rarest element to the places where a match may start.

The starts are a superset, and the automaton decides. So a plan changes the time, never the hits.
"""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Ints, Mask, covered, distinct, region_of
from workbench.formats.batch import SENTENCE
from workbench.query import tree
from workbench.query.compiler import Compiler
from workbench.store.finders import Finder, ListFinder
from workbench.store.sieves import Sieve
from workbench.store.spans import Spans

_STEPS_BACK = 24  # a repetition is followed back this far; then every earlier token is a start
_COST_OF_AUTOMATON = 4  # for one token, relative to a look-up


def passing(at: Ints, checks: list[tuple[int, Sieve]]) -> Ints:
    """Of sorted positions, those at whose offsets (0 or more) the tokens pass the sieves."""
    at = at[np.searchsorted(at, 0) :]
    for offset, sieve in checks:
        at = at.compress(sieve.passes(at, offset))
    return at


def _flattened(pattern: tree.Pattern) -> list[tree.Pattern]:
    """The items of the outer sequence. The required repeats are written out: x+ is x x*."""
    match pattern:
        case tree.Sequence(items):
            return [part for item in items for part in _flattened(item)]
        case tree.Repeat(item, least, most) if least:
            optional = None if most is None else most - least
            rest = [] if optional == 0 else [tree.Repeat(item, 0, optional)]
            return [*_flattened(item) * least, *rest]
    return [pattern]


@dataclass
class _Estimate:
    ends: float  # how many ways to match from a random position
    work: float  # how many tokens are looked at for that


class _Anchor(NamedTuple):
    """The item of the pattern that is looked for first."""

    number: int
    codes: Mask
    work: float  # how many tokens are looked at for each token that is found
    cost: float  # of the whole search, for each token of the corpus


class Plan:
    def __init__(
        self, query: tree.Query, compiler: Compiler, inside: list[Spans], filled: list[Spans]
    ) -> None:
        """Each match lies in one span of each of `inside`, and is one span of each of `filled`."""
        inside = [*inside, *filled]
        self._compiler = compiler
        self._corpus = corpus = compiler.corpus
        self._within_sentence = query.within_sentence
        self._shares: dict[int, tuple[Mask, float]] = {}
        items = _flattened(query.pattern)
        tags = {
            item: compiler.regions(item.region) for item in items if isinstance(item, tree.Edge)
        }
        in_sentence = query.within_sentence or any(
            tag.opening and regions.level == SENTENCE for tag, regions in tags.items()
        )
        regions = corpus.facts["sentences"] if in_sentence else corpus.whole.documents.height
        self._reach = corpus.size / max([regions, *map(len, inside)])
        self._inside = inside
        # The regions with which each match starts, unless the lexicon knows their first tokens.
        leading = [tags[tag] for tag in tree.leading_tags(items) if tag.opening]
        self._opened = [regions.spans for regions in leading if regions.level is None]
        shortest, longest = tree.length_range(query.pattern)
        for spans in filled if longest < np.inf else ():
            sizes = spans.stops - spans.starts
            self._opened.append(spans.take((sizes >= shortest) & (sizes <= longest)))

        self._forward = _COST_OF_AUTOMATON * min(sum(self._estimate(i).work for i in items), 50)
        lengths = [tree.length_range(item) for item in items]
        masks = [
            self._first(item) if low else None
            for item, (low, _) in zip(items, lengths, strict=True)
        ]
        for number, item in enumerate(items[:-1]):
            following = masks[number + 1]
            if isinstance(item, tree.Edge) and tags[item].level and following is not None:
                masks[number + 1] = following & (corpus.lexicon.opens > 0)
        start = self._first(query.pattern)
        if any(regions.level for regions in leading):
            start = start & (corpus.lexicon.opens > 0)
        anchor, mask, self.work, cost = self._cheapest(start, items, masks)
        self.finder: Finder | ListFinder
        fewest = min(self._opened, key=len, default=None)
        if fewest is not None and len(fewest) / corpus.size * self._forward < cost:
            self.finder = ListFinder(corpus, fewest.start_marks.positions)
            anchor, mask, self.work, self._opened = 0, corpus.lexicon.every, 1, []
        else:
            self.finder = corpus.finder(mask)

        # Around the anchor, items of a fixed length are checked by offset, the rarest first.
        first = anchor
        while first and lengths[first - 1][0] == lengths[first - 1][1]:
            first -= 1
        self._before = items[:first]
        self._lead = sum(low for low, _ in lengths[first:anchor])
        checks: list[tuple[int, Mask]] = []
        offset = 0
        for (low, high), other in zip(lengths[first:], masks[first:], strict=True):
            if other is not None and (other is not mask or offset != self._lead):
                checks.append((offset, other))
            if low != high:
                break
            offset += low
        checks = [check for check in checks if self._share(check[1]) < 0.5]
        checks.sort(key=lambda check: self._share(check[1]))
        self._checks = [(offset, corpus.sieve(other)) for offset, other in checks]

    def _share(self, mask: Mask) -> float:
        if id(mask) not in self._shares:
            self._shares[id(mask)] = mask, self._corpus.lexicon.share(mask)
        return self._shares[id(mask)][1]

    def _first(self, pattern: tree.Pattern) -> Mask:
        """The codes with which a pattern can begin."""
        match pattern:
            case tree.Token(condition):
                return self._compiler.token(condition).mask
            case tree.Repeat(item):
                return self._first(item)
            case tree.Choice(options):
                return reduce(np.logical_or, map(self._first, options))
            case tree.Sequence(items):
                required = [n for n, item in enumerate(items) if tree.length_range(item)[0]]
                if required:
                    items = items[: required[0] + 1]
                return reduce(np.logical_or, map(self._first, items))
        return ~self._corpus.lexicon.every

    def _estimate(self, pattern: tree.Pattern) -> _Estimate:
        match pattern:
            case tree.Token():
                return _Estimate(self._share(self._first(pattern)), 1)
            case tree.Choice(options):
                parts = [self._estimate(option) for option in options]
                return _Estimate(sum(p.ends for p in parts), sum(p.work for p in parts))
            case tree.Sequence(items):
                return reduce(_followed, map(self._estimate, items))
            case tree.Repeat(item, least, most):
                one = self._estimate(item)
                chance = min(one.ends, 1 - 1e-9)
                limit = self._reach if most is None else most
                ends = (chance**least - chance ** (max(limit, least) + 1)) / (1 - chance)
                return _Estimate(ends, one.work * (1 - chance**limit) / (1 - chance))
        return _Estimate(1, 0)

    def _cheapest(
        self, start: Mask, items: list[tree.Pattern], masks: list[Mask | None]
    ) -> _Anchor:
        """`start` has the codes with which the whole pattern can begin."""
        back = _Estimate(1, 0)
        options = []
        for number, mask in enumerate(masks):
            if mask is not None:
                # Words are not independent: more neighbours fit than chance would have it.
                starts = max(back.ends, min(10 * back.ends, 1))
                if self._opened:  # few of the possible starts are the start of a region
                    starts = min(starts, 1)
                cost = 2 + back.work + self._forward * starts
                options.append(_Anchor(number, mask, 1 + back.work, self._share(mask) * cost))
            back = _followed(self._estimate(items[number]), back)
        if masks[0] is None:
            cost = self._share(start) * (2 + self._forward)
            if all(cost < option.cost for option in options):
                masks[:] = [None] * len(masks)
                return _Anchor(0, start, 1, cost)
        return min(options, key=lambda option: option.cost)

    def starts(self, start: int, stop: int) -> Ints:
        """Where matches may start whose anchor lies in this span: sorted, once each."""
        anchors = self.finder.candidates(start, stop)
        at = passing(np.subtract(anchors, self._lead, dtype=np.intp), self._checks)
        for item in reversed(self._before):
            at = self._back(item, at)
        for spans in self._opened:
            at = at.compress(spans.start_marks.has(at))
        return at

    def _back(self, pattern: tree.Pattern, at: Ints) -> Ints:
        """Where `pattern` may start, if it is to end just before one of these positions."""
        if not len(at):
            return at
        match pattern:
            case tree.Token(condition):
                return passing(at - 1, [(0, self._compiler.token(condition).sieve)])
            case tree.Sequence(items):
                return reduce(lambda ends, item: self._back(item, ends), reversed(items), at)
            case tree.Choice(options):
                return distinct(np.concatenate([self._back(option, at) for option in options]))
            case tree.Repeat():
                return self._back_repeat(pattern, at)
        return at

    def _back_repeat(self, repeat: tree.Repeat, at: Ints) -> Ints:
        item, least, most = repeat.item, repeat.least, repeat.most
        nested = any(inner.most != 1 for inner in tree.nodes(item, tree.Repeat))
        if not nested and self._estimate(item).ends < 0.9:
            found = []
            frontier = at
            steps = _STEPS_BACK if most is None else min(most, _STEPS_BACK)
            for count in range(steps + 1):
                if count:
                    frontier = self._back(item, frontier)
                found.append(frontier if count >= least else frontier[:0])
                if count == most or not len(frontier):
                    return distinct(np.concatenate(found))
            return distinct(np.concatenate([*found, self._all_before(frontier, 0, np.inf)]))
        return self._all_before(at, *tree.length_range(repeat))

    def _all_before(self, at: Ints, nearest: int, farthest: float) -> Ints:
        """All positions that lie from `nearest` to `farthest` tokens before one of these."""
        corpus = self._corpus
        if farthest <= _STEPS_BACK:
            starts = np.maximum(at - int(farthest), 0)
        else:
            edges = corpus.sentence_edges if self._within_sentence else corpus.stretch_edges
            starts = np.maximum(
                edges.take(region_of(edges, at)), at - int(min(farthest, corpus.size))
            )
        for spans in self._inside:
            starts = np.maximum(starts, spans.first_start(at))
        return covered(starts, at - nearest + 1)


def _followed(a: _Estimate, b: _Estimate) -> _Estimate:
    return _Estimate(min(a.ends * b.ends, 1e12), a.work + a.ends * b.work)
