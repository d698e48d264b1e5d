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
# The costs for one token, relative to a look-up.
_COST_OF_AUTOMATON = 4
_COST_OF_A_STEP_BACK = 3
_DEPENDENCE = 3  # words are not independent: about so many more neighbours fit than by chance
_MOST_PASSING = 0.5  # a check that more of the tokens pass is not made
_WIDEST_CHECK = 8  # offsets
_MOST_CHECKED = 12  # items after the anchor
_MOST_ANCHORS = 12  # of a long pattern, only the rarest items are considered


class Check(NamedTuple):
    """The token at one of `width` offsets, from `offset` (0 or more) on, must pass a sieve."""

    offset: int
    sieve: Sieve
    width: int = 1


def passing(at: Ints, checks: list[Check]) -> Ints:
    """Of sorted positions, those that are not negative and pass all the checks."""
    at = at[np.searchsorted(at, 0) :]
    for offset, sieve, width in checks:
        passed = sieve.passes(at, offset)
        for further in range(offset + 1, offset + width):
            passed |= sieve.passes(at, further)
        at = at.compress(passed)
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


class _Neighbour(NamedTuple):
    """What a `Check` is made from. Its offset may be negative."""

    offset: int
    codes: Mask
    width: int = 1


class _Anchor(NamedTuple):
    """The item of the pattern that is looked for first, and the checks of its neighbours.

    The items from `first` to the anchor have a fixed length, of `lead` tokens in all. The checks
    have offsets from the start of `first`.
    """

    codes: Mask
    first: int = 0
    lead: int = 0
    checks: tuple[_Neighbour, ...] = ()
    work: float = 1  # how many tokens are looked at for each token that is found
    cost: float = 0  # of the whole search, for each token of the corpus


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
        self._items = items
        self._lengths = lengths = [tree.length_range(item) for item in items]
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
        anchor = self._cheapest(start, masks)
        self.finder: Finder | ListFinder
        fewest = min(self._opened, key=len, default=None)
        if fewest is not None and len(fewest) / corpus.size * self._forward < anchor.cost:
            self.finder = ListFinder(corpus, fewest.start_marks.positions)
            anchor, self._opened = self._anchored(0, corpus.lexicon.every, masks), []
        else:
            self.finder = corpus.finder(anchor.codes)
        self.work = anchor.work
        self._before = items[: anchor.first]
        # Positions are moved back by one more token, so that a check can lie just before `first`.
        self._extra = int(any(check.offset < 0 for check in anchor.checks))
        self._lead = anchor.lead + self._extra
        self._checks = [
            Check(at + self._extra, corpus.sieve(mask), width) for at, mask, width in anchor.checks
        ]

    def _anchored(self, number: int, codes: Mask, masks: list[Mask | None]) -> _Anchor:
        """Around an anchor, items of a fixed length are checked by offset, the rarest first.

        So are the nearest tokens of the rest of the pattern, on both sides.
        """
        items, lengths = self._items, self._lengths
        first = number
        while first and lengths[first - 1][0] == lengths[first - 1][1]:
            first -= 1
        lead = sum(low for low, _ in lengths[first:number])
        checks, offset = [], 0
        if any(low for low, _ in lengths[:first]):
            checks.append(_Neighbour(-1, self._outer(tree.Sequence(tuple(items[:first])), -1)))
        width: float = 1  # at how many offsets the next item may start
        for at in range(first, min(len(items), number + _MOST_CHECKED)):
            (low, high), mask = lengths[at], masks[at]
            if width == 1 and high and not low and any(least for least, _ in lengths[at:]):
                mask = self._first(tree.Sequence(tuple(items[at:])))
            if mask is not None and (mask is not codes or at != number):
                checks.append(_Neighbour(offset, mask, int(width)))
            offset, width = offset + low, width + high - low
            if width > _WIDEST_CHECK:
                break
        checks = [check for check in checks if self._passing_share(check) < _MOST_PASSING]
        checks.sort(key=self._passing_share)
        return _Anchor(codes, first, lead, tuple(checks))

    def _passing_share(self, check: _Neighbour) -> float:
        return self._share(check.codes) * check.width

    def _share(self, mask: Mask) -> float:
        if id(mask) not in self._shares:
            self._shares[id(mask)] = mask, self._corpus.lexicon.share(mask)
        return self._shares[id(mask)][1]

    def _first(self, pattern: tree.Pattern) -> Mask:
        """The codes with which a pattern can begin."""
        return self._outer(pattern, 1)

    def _outer(self, pattern: tree.Pattern, step: int) -> Mask:
        """The codes of a pattern's first token or, with a `step` of -1, of its last."""
        match pattern:
            case tree.Token(condition):
                return self._compiler.token(condition).mask
            case tree.Repeat(item):
                return self._outer(item, step)
            case tree.Choice(options):
                return reduce(np.logical_or, (self._outer(option, step) for option in options))
            case tree.Sequence(items):
                items = items[::step]
                required = [n for n, item in enumerate(items) if tree.length_range(item)[0]]
                if required:
                    items = items[: required[0] + 1]
                return reduce(np.logical_or, (self._outer(item, step) for item in items))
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

    def _cheapest(self, start: Mask, masks: list[Mask | None]) -> _Anchor:
        """`start` has the codes with which the whole pattern can begin."""
        backs = [_Estimate(1, 0)]  # of going back from each item to the start of the pattern
        for item in self._items:
            backs.append(_followed(self._estimate(item), backs[-1]))
        required = [(number, mask) for number, mask in enumerate(masks) if mask is not None]
        options = []
        for number, mask in sorted(required, key=lambda each: self._share(each[1]))[:_MOST_ANCHORS]:
            anchor = self._anchored(number, mask, masks)
            back = backs[anchor.first]
            passed, work = 1.0, 1.0
            for check in anchor.checks:
                work += passed * (1 + check.width) / 2  # neighbouring tokens are fetched together
                passed *= min(_DEPENDENCE * self._passing_share(check), 1)
            starts = max(back.ends, min(10 * back.ends, 1))
            if any(check.offset < 0 for check in anchor.checks):  # the first step back succeeds
                starts = max(starts, 1)
            if self._opened:  # few of the possible starts are the start of a region
                starts = min(starts, 1)
            work += passed * _COST_OF_A_STEP_BACK * back.work
            cost = self._share(mask) * (work + passed * self._forward * starts)
            options.append(anchor._replace(work=work / 2, cost=cost))
        if masks[0] is None:
            options.append(_Anchor(start, cost=self._share(start) * (1 + self._forward)))
        return min(options, key=lambda option: option.cost)

    def starts(self, start: int, stop: int) -> Ints:
        """Where matches may start whose anchor lies in this span: sorted, once each."""
        anchors = self.finder.candidates(start, stop)
        at = passing(np.subtract(anchors, self._lead, dtype=np.intp), self._checks) + self._extra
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
                return passing(at - 1, [Check(0, self._compiler.token(condition).sieve)])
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
