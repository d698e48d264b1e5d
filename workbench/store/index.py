"""The index of a large corpus: position lists, and columns of classes (see sieves.py).

Every code has a list of its positions. A common tag or word has many codes, whose lists would take
long to merge, so the commonest tags, words and lemmas have lists of their own.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.core.arrays import Floats, Ints, spans
from workbench.core.task import in_parallel, progress
from workbench.formats.batch import SENTENCE
from workbench.store.array_cache import ArrayCache, Arrays
from workbench.store.lexicon import Lexicon

Positions = NDArray[np.int32]
COMMON_VALUES = 127  # of an attribute; each has two classes, which are numbered by one byte
# A single command makes fewer searches, and so does not wait for Numba to load index_loops.py.
SEARCHES_BEFORE_COMPILING = 10
MOST_IN_MEMORY = 1 << 28  # positions, while lists are built
LONG_LIST = 1 << 14  # shorter lists are merged once, and not for each block of the corpus
_MOST_LONG_LISTS = 32
_NEARLY_ALL = 0.75  # a value's list is used if this share of its tokens is wanted
_POSITIONS_IN_A_PART = 1 << 16
_TOKENS_IN_A_PART = 1 << 20
# What was measured for one position, or for one code, in nanoseconds.
_COST_OF_MERGING = 1.5
_COST_OF_CHECKING = 1
_COST_IN_A_SHORT_LIST = 6
_COST_OF_A_SHORT_LIST = 30


class Lists(NamedTuple):
    """`positions[offsets[n]:offsets[n + 1]]` is the list with the number n."""

    offsets: Ints
    positions: Positions

    def of(self, number: int) -> Positions:
        return self.positions[self.offsets[number] : self.offsets[number + 1]]

    def merged(self, numbers: Ints) -> Positions:
        starts, stops = self.offsets.take(numbers), self.offsets.take(numbers + 1)

        def gathered(rows: tuple[int, int]) -> Positions:
            return self.positions.take(spans(starts[slice(*rows)], stops[slice(*rows)]))

        parts = _in_parts(stops - starts, _POSITIONS_IN_A_PART)
        positions = np.concatenate(in_parallel(gathered, parts))
        positions.sort()
        return positions


class Cover(NamedTuple):
    """Lists that share no position, and that together hold all the tokens that are wanted."""

    lists: list[Positions]
    exact: bool  # if not, they hold some other tokens too


class Classes(NamedTuple):
    """A class is one of an attribute's common values, at the start of a sentence or inside one.

    The other values are one more value. Class 1 also has every token that opens a stretch.
    """

    of_code: NDArray[np.uint8]
    codes: Ints  # how many each class has
    shares: Floats  # of the tokens


class Index:
    """Each of its files is mapped, or built, when it is first needed."""

    def __init__(self, cache: ArrayCache, lexicon: Lexicon, codes: Positions) -> None:
        self._cache = cache
        self._lexicon = lexicon
        self._codes = codes
        self._size = len(codes) - 1
        tags = [name for name in ("pos", "upos") if name in lexicon.names]
        self.attributes = [name for name in (*tags[:1], "word", "lemma") if name in lexicon.names]
        self._tables: dict[str | None, Arrays] = {}
        self._lists: dict[str | None, Lists | None] = {}
        self._columns: dict[str, NDArray[np.uint8] | None] = {}

    def build(self) -> None:
        self._lists_of(None)
        for attribute in self.attributes:
            self._lists_of(attribute)
            self.class_column(attribute)

    def _tables_of(self, attribute: str | None) -> Arrays:
        """The `offsets` of the lists. For an attribute, also each code's list, and its classes."""

        def build() -> Arrays:
            counts = self._lexicon.counts
            if attribute is None:
                return {"offsets": np.append(0, np.cumsum(counts))}
            ids, opens = self._lexicon.source(attribute).ids, self._lexicon.opens
            sizes = np.bincount(ids, counts).astype(np.int64)
            common = np.argsort(-sizes, kind="stable")[:COMMON_VALUES]
            of_value = np.zeros(len(sizes), dtype=np.uint8)
            of_value[common] = 1 + np.arange(len(common))
            numbers = of_value.take(ids)  # list 0 is empty, and stands for the other values
            classes = np.where(opens > SENTENCE, 1, 2 * numbers + opens).astype(np.uint8)
            return {
                "offsets": np.append([0, 0], np.cumsum(sizes[common])),
                "lists": numbers,
                "of_code": classes,
                "codes": np.bincount(classes),
                "shares": np.bincount(classes, counts) / self._size,
            }

        if attribute not in self._tables:
            self._tables[attribute] = self._cache.arrays(f"tables by {attribute or 'code'}", build)
        return self._tables[attribute]

    def classes(self, attribute: str) -> Classes:
        return Classes(*map(self._tables_of(attribute).__getitem__, Classes._fields))

    def class_column(self, attribute: str) -> NDArray[np.uint8] | None:
        """The class of each item of `codes`. None if the cache cannot keep it."""
        if attribute not in self._columns:
            of_code, codes = self.classes(attribute).of_code, self._codes
            starts = range(0, len(codes), _TOKENS_IN_A_PART)
            parts = (of_code.take(codes[start : start + _TOKENS_IN_A_PART]) for start in starts)
            name = f"classes by {attribute}"
            self._columns[attribute] = self._cache.streamed(name, np.uint8, len(codes), parts)
        return self._columns[attribute]

    def _lists_of(self, attribute: str | None) -> Lists | None:
        """None if the cache cannot keep them."""
        if attribute not in self._lists:
            tables = self._tables_of(attribute)
            offsets = tables["offsets"]
            parts = _listed(self._codes[:-1], tables.get("lists"), offsets)
            name = f"positions by {attribute or 'code'}"
            positions = self._cache.streamed(name, np.int32, int(offsets[-1]), parts)
            self._lists[attribute] = None if positions is None else Lists(offsets, positions)
        return self._lists[attribute]

    def cover(self, chosen: Ints, counts: Ints, cost_of_a_scan: float) -> Cover | None:
        """The cheapest lists for some codes, which have so many tokens. None if a scan is best."""
        total, choices = int(counts.sum()), []
        for attribute in self.attributes:
            tables = self._tables_of(attribute)
            sizes = np.diff(tables["offsets"])
            if total < _NEARLY_ALL * sizes[-1]:
                continue
            numbers = tables["lists"].take(chosen)
            wanted = np.bincount(numbers, counts, len(sizes))
            used = (wanted >= _NEARLY_ALL * sizes) & (sizes > 0)
            if not used.any():
                continue
            rest = chosen[:0] if wanted[used].sum() == total else np.flatnonzero(~used[numbers])
            exact = bool((wanted == sizes)[used].all())
            choice = _Choice(attribute, np.flatnonzero(used), chosen[rest], counts[rest], exact)
            choice.cost += choice.cost_for(int(sizes[used].sum()))
            choices.append(choice)
            if not choice.cost:
                break
        if all(choice.cost > _COST_OF_MERGING * total for choice in choices):
            choices.append(_Choice(None, chosen[:0], chosen, counts, True))
        best = min(choices, key=lambda choice: choice.cost)
        return self._lists_for(best) if best.cost < cost_of_a_scan * self._size else None

    def _lists_for(self, choice: "_Choice") -> Cover | None:
        lists: list[Positions] = []
        if len(choice.values):
            if (by_value := self._lists_of(choice.attribute)) is None:
                return None
            lists += map(by_value.of, choice.values.tolist())
        if len(choice.long) or len(choice.short):
            if (by_code := self._lists_of(None)) is None:
                return None
            lists += map(by_code.of, choice.long.tolist())
            if len(choice.short):
                lists.append(by_code.merged(choice.short))
        return Cover(lists, choice.exact)


class _Choice:
    """A way to cover some codes: the lists of an attribute's `values`, and those of other codes."""

    def __init__(
        self, attribute: str | None, values: Ints, codes: Ints, counts: Ints, exact: bool
    ) -> None:
        self.attribute, self.values, self.exact = attribute, values, exact
        is_long = counts >= LONG_LIST
        if np.count_nonzero(is_long) > _MOST_LONG_LISTS:
            is_long = counts > np.sort(counts[is_long])[-_MOST_LONG_LISTS - 1]
        self.long, self.short = codes[is_long], codes[~is_long]
        total = int(counts.sum())
        self.cost = (
            self.cost_for(total)
            + _COST_IN_A_SHORT_LIST * (total - int(counts[is_long].sum()))
            + _COST_OF_A_SHORT_LIST * len(self.short)
        )

    def cost_for(self, positions: int) -> float:
        """What it costs to read so many positions from the lists."""
        several = len(self.values) + len(self.long) + min(len(self.short), 1) > 1
        return positions * (_COST_OF_MERGING * several + _COST_OF_CHECKING * (not self.exact))


def _in_parts(sizes: Ints, about: int) -> list[tuple[int, int]]:
    """Rows (first, stop) whose sizes add up to about so much."""
    ends = np.cumsum(sizes)
    cuts = np.searchsorted(ends, np.arange(about, ends[-1], about))
    return list(pairwise(sorted({0, *cuts.tolist(), len(sizes)})))


def _listed(codes: Positions, numbers: Ints | None, offsets: Ints) -> Iterator[Positions]:
    """The positions of all lists, in parts that each overwrite the one before.

    `numbers` has each code's list, if that is not its own.
    """
    from workbench.store.index_loops import fill

    if numbers is None:
        numbers = np.arange(len(offsets) - 1)
    else:
        numbers = np.where(numbers > 0, numbers.astype(np.int32), -1)
    middle = len(codes) // 2
    parts = _in_parts(np.diff(offsets), MOST_IN_MEMORY)
    room = np.empty(max(offsets[stop] - offsets[first] for first, stop in parts), dtype=np.int32)
    for first, stop in parts:
        progress("Indexing", int(offsets[first]), int(offsets[-1]))
        own = (offsets[first : stop + 1] - offsets[first]).astype(np.uint32)
        positions = room[: own[-1]]
        in_part = np.where((numbers >= first) & (numbers < stop), numbers - first, -1)
        # Each list is filled from both of its ends at once, by the two halves of the corpus.
        halves = [(own[:-1].copy(), 0, middle, 1), (own[1:] - 1, len(codes) - 1, middle - 1, -1)]
        in_parallel(partial(fill, codes, in_part.astype(np.int32), positions), halves)
        yield positions
