"""Token conditions, ready to be tested on arrays of positions."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, reduce

import numpy as np

from workbench.core.arrays import Ints, Mask, changes, distinct, region_of, spans
from workbench.formats.batch import MAX_HEAD_DISTANCE
from workbench.store.corpus import StoredCorpus
from workbench.store.sieves import Sieve
from workbench.store.spans import Marks

Slots = Mapping[str, Ints]  # label -> a position (or -1) for each position being tested
_RARE_CHILDREN = 0.01  # of the tokens; a search can start from the heads of so few
_SENTENCE_LENGTH = 30  # of the sentence that a typical token is in


class Test:
    """A condition that the lexicon decides. Subclasses need to look at the corpus too.

    `mask` holds at least the codes of the tokens that pass, and exactly those if `exact`.
    `places`, if they are known, are sorted and include every position that passes.
    """

    exact = True
    places: Ints | None = None
    labels: tuple[str, ...] = ()

    def __init__(self, corpus: StoredCorpus, mask: Mask) -> None:
        self.corpus = corpus
        self.mask = mask

    def holds(self, at: Ints, slots: Slots) -> Mask:
        return self.sieve.passes(at)

    @cached_property
    def sieve(self) -> Sieve:
        return self.corpus.sieve(self.mask)

    def marks(self) -> list[Marks] | None:
        """If the test asks only that a token be in `mask` and in some Marks: those. Else None."""
        return [] if self.exact else None

    def bind(self, at: Ints, slots: Slots) -> dict[str, Ints]:
        """The tokens that fill this test's `labels`, at positions where it holds."""
        return {}


def _narrowed(slots: Slots, rows: Ints) -> Slots:
    return {label: positions.take(rows) for label, positions in slots.items()}


class Computed(Test):
    """A condition that a function decides. An end tag may hold `past_the_end` of the corpus."""

    exact = False

    def __init__(
        self,
        corpus: StoredCorpus,
        decide: Callable[[Ints, Slots], Mask],
        *,
        past_the_end: bool = False,
    ) -> None:
        every = corpus.lexicon.every
        super().__init__(corpus, np.ones_like(every) if past_the_end else every)
        self._decide = decide

    def holds(self, at: Ints, slots: Slots) -> Mask:
        return self._decide(at, slots)


class Marked(Computed):
    """Holds at the given positions."""

    def __init__(self, corpus: StoredCorpus, marks: Marks) -> None:
        super().__init__(corpus, lambda at, slots: marks.has(at), past_the_end=True)
        self._marks = marks
        self.places = marks.positions

    def marks(self) -> list[Marks] | None:
        return [self._marks]


class _Combined(Test):
    exact = False

    def __init__(self, corpus: StoredCorpus, mask: Mask, parts: Sequence[Test]) -> None:
        super().__init__(corpus, mask)
        self.parts = parts
        self.labels = tuple(dict.fromkeys(label for part in parts for label in part.labels))


class _All(_Combined):
    def __init__(self, corpus: StoredCorpus, mask: Mask, parts: Sequence[Test]) -> None:
        super().__init__(corpus, mask, parts)
        known = [part.places for part in parts if part.places is not None]
        self.places = min(known, key=len, default=None)

    def marks(self) -> list[Marks] | None:
        of_parts = [part.marks() for part in self.parts]
        if None in of_parts:
            return None
        return [marks for own in of_parts for marks in own or ()]

    def holds(self, at: Ints, slots: Slots) -> Mask:
        passed = super().holds(at, slots)
        for part in self.parts:
            rows = np.flatnonzero(passed)
            passed[rows] = part.holds(at.take(rows), _narrowed(slots, rows))
        return passed

    def bind(self, at: Ints, slots: Slots) -> dict[str, Ints]:
        labelled = [part for part in self.parts if part.labels]
        return {name: found for part in labelled for name, found in part.bind(at, slots).items()}


class _Any(_Combined):
    def holds(self, at: Ints, slots: Slots) -> Mask:
        return reduce(np.logical_or, (part.holds(at, slots) for part in self.parts))

    def bind(self, at: Ints, slots: Slots) -> dict[str, Ints]:
        bound: dict[str, Ints] = {label: np.full(len(at), -1) for label in self.labels}
        for part in self.parts:
            rows = np.flatnonzero(part.holds(at, slots))
            for label, found in part.bind(at.take(rows), _narrowed(slots, rows)).items():
                known = bound[label][rows]
                is_earlier = (known < 0) | ((found >= 0) & (found < known))
                bound[label][rows] = np.where(is_earlier, found, known)
        return bound


def all_of(parts: Sequence[Test]) -> Test:
    if len(parts) == 1:
        return parts[0]
    corpus, mask = parts[0].corpus, reduce(np.logical_and, (part.mask for part in parts))
    rest = [part for part in parts if not part.exact]
    rest = [inner for part in rest for inner in (part.parts if isinstance(part, _All) else [part])]
    return _All(corpus, mask, rest) if rest else Test(corpus, mask)


def any_of(parts: Sequence[Test]) -> Test:
    corpus, mask = parts[0].corpus, reduce(np.logical_or, (part.mask for part in parts))
    return Test(corpus, mask) if all(part.exact for part in parts) else _Any(corpus, mask, parts)


def negation(part: Test) -> Test:
    if part.exact:
        return Test(part.corpus, ~part.mask)
    return Computed(part.corpus, lambda at, slots: ~part.holds(at, slots))


class Relative(Test):
    """Holds where the token has a head, or a child, that passes another test."""

    exact = False

    def __init__(self, other: Test, own_labels: tuple[str, ...]) -> None:
        super().__init__(other.corpus, other.corpus.lexicon.every)
        self._other = other
        self._own_labels = own_labels
        self._heads = other.corpus.heads
        self.labels = (*own_labels, *other.labels)

    def relatives(self, at: Ints) -> Ints:
        """For each position, the first relative that passes, or -1."""
        raise NotImplementedError

    def holds(self, at: Ints, slots: Slots) -> Mask:
        return self.relatives(at) >= 0

    def bind(self, at: Ints, slots: Slots) -> dict[str, Ints]:
        found = self.relatives(at)
        return dict.fromkeys(self._own_labels, found) | self._other.bind(found, {})


class Head(Relative):
    def relatives(self, at: Ints) -> Ints:
        distances = self._heads.take(at)
        heads = at + distances
        return np.where((distances != 0) & self._other.holds(heads, {}), heads, -1)


class Child(Relative):
    def __init__(self, other: Test, own_labels: tuple[str, ...]) -> None:
        super().__init__(other, own_labels)
        self._finder = self.corpus.finder(other.mask)
        if self._finder.count < _RARE_CHILDREN * self.corpus.size:
            children = self.corpus.find(other.mask)
            self.places = distinct(children + self._heads.take(children))

    def _candidates(self, at: Ints) -> Ints:
        """The nearby tokens of the right kind, or the sentences of `at` if those are fewer."""
        start = max(int(at.min()) - MAX_HEAD_DISTANCE, 0)
        stop = min(int(at.max()) + MAX_HEAD_DISTANCE + 1, self.corpus.size)
        if self._finder.count * (stop - start) < self.corpus.size * len(at) * _SENTENCE_LENGTH:
            return self._finder.between(start, stop)
        edges = self.corpus.sentence_edges
        sentences = distinct(region_of(edges, at[at < self.corpus.size]))
        return spans(edges[sentences], edges[sentences + 1])

    def relatives(self, at: Ints) -> Ints:
        children = self._candidates(at) if len(at) else at
        children = children.compress(self._heads.take(children) != 0)
        children = children.compress(self._other.holds(children, {})).astype(np.int64)
        if not len(children):
            return np.full(len(at), -1)
        # Sorted by head and then by child, the first pair of each head has its first child.
        pairs = (children + self._heads.take(children)) << 32 | children
        pairs.sort()
        pairs = pairs.compress(changes(pairs >> 32))
        heads = pairs >> 32
        nearest = np.searchsorted(heads, at).clip(max=len(heads) - 1)
        return np.where(heads.take(nearest) == at, pairs.take(nearest) & 0xFFFFFFFF, -1)
