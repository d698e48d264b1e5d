"""An attribute of tokens or regions as numbers, and the look-ups from its values to masks."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench.core.arrays import Floats, Ints, Mask, spans
from workbench.store.array_cache import ArrayCache, Arrays

CURLY_APOSTROPHE = "’"
_FEW_VALUES = 20  # so many are looked up one by one
_FEW_CODES = 0.04  # so large a share is set one by one more quickly than all are looked at


def plain_apostrophes(texts: pl.Series) -> pl.Series:
    """The texts with straight apostrophes for curly ones, as types are spelled."""
    return texts.str.replace_all(CURLY_APOSTROPHE, "'", literal=True)


@dataclass(frozen=True)
class Attribute:
    """A token attribute as numbers: `values[ids[code]]` is its text, '' where it has none."""

    name: str
    values: pl.Series  # distinct, in order of first appearance
    ids: NDArray[np.int32]

    @classmethod
    def encode(cls, texts: pl.Series) -> Self:
        encoded = texts.to_arrow().dictionary_encode()
        return cls(
            texts.name, pl.Series(texts.name, encoded.dictionary), encoded.indices.to_numpy()
        )

    def codes_with(self, values: list[str]) -> Mask:
        """The mask of the codes that have one of these values."""
        return self.where(self.values.is_in(values).to_numpy())

    def codes_with_affix(self, affix: str, *, at_end: bool) -> Mask:
        """The mask of the codes whose value starts, or ends, with a text."""
        texts = self.values.str
        return self.where(
            (texts.ends_with(affix) if at_end else texts.starts_with(affix)).to_numpy()
        )

    def where(self, chosen: Mask) -> Mask:
        """From a mask over values to a mask over codes."""
        ids = np.flatnonzero(chosen)
        if len(ids) > 6:
            return chosen.take(self.ids)
        mask = np.zeros(len(self.ids), dtype=np.bool_)
        for number in ids.tolist():  # a few comparisons are faster than one look-up for each code
            mask |= self.ids == number
        return mask

    @cached_property
    def plain_ids(self) -> Floats:
        """A number for each value, which is the same for values that differ only in apostrophes."""
        values, ids = self.values, np.arange(len(self.values), dtype=float)
        rows = values.str.contains(f"['{CURLY_APOSTROPHE}]").arg_true()
        ids[rows] = len(values) + plain_apostrophes(values.gather(rows)).rank("dense").to_numpy()
        return ids

    def by_frequency(self, weights: Ints | None = None) -> pl.Series:
        """The values, the commonest first. Each item of `ids` counts once, or by its weight."""
        counts = np.bincount(self.ids, weights, len(self.values))
        return self.values.gather(np.argsort(-counts, kind="stable"))

    def texts(self, codes: Ints) -> pl.Series:
        return self.values.gather(self.ids.take(codes))


class IndexedAttribute(Attribute):
    """It also knows the `order` of its values, and each value's codes.

    Those are `codes[starts[value]:starts[value + 1]]`.
    """

    def __init__(
        self, name: str, values: pl.Series, kept: Arrays, cache: ArrayCache, key: str
    ) -> None:
        super().__init__(name, values, kept["ids"])
        self._cache, self._key = cache, key
        self._order, self._codes, self._starts = kept["order"], kept["codes"], kept["starts"]

    @staticmethod
    def arrays_for(attribute: Attribute) -> Arrays:
        sizes = np.bincount(attribute.ids, minlength=len(attribute.values))
        pairs = attribute.ids.astype(np.int64) << 32 | np.arange(len(attribute.ids))
        return {
            "ids": attribute.ids,
            "order": attribute.values.arg_sort().to_numpy(),
            "codes": np.sort(pairs).astype(np.int32),
            "starts": np.append(0, np.cumsum(sizes)).astype(np.int32),
        }

    def codes_with(self, values: list[str]) -> Mask:
        if not 0 < len(values) <= _FEW_VALUES:
            return super().codes_with(values)

        def text(number: int) -> str:
            return str(self.values[int(number)])

        places = [bisect_left(self._order.data, value, key=text) for value in values]
        nearest = self._order.take(places, mode="clip").tolist()
        ids = [number for number in nearest if text(number) in values]
        return self._mask_of(np.array(ids, dtype=np.intp))

    @cached_property
    def _order_from_the_end(self) -> Ints:
        def build() -> Ints:
            return pl.Series([text[::-1] for text in self.values.to_list()]).arg_sort().to_numpy()

        return self._cache.array(f"{self._key} from the end", build)

    def codes_with_affix(self, affix: str, *, at_end: bool) -> Mask:
        order, step = (self._order_from_the_end, -1) if at_end else (self._order, 1)

        def beginning(number: int) -> str:
            return str(self.values[number])[::step][: len(affix)]

        first, stop = (
            bisect(order.data, affix[::step], key=beginning)
            for bisect in (bisect_left, bisect_right)
        )
        return self._mask_of(order[first:stop])

    def where(self, chosen: Mask) -> Mask:
        return self._mask_of(np.flatnonzero(chosen))

    def _mask_of(self, ids: Ints) -> Mask:
        starts, stops = self._starts.take(ids), self._starts.take(ids + 1)
        if (stops - starts).sum() > _FEW_CODES * len(self.ids):
            chosen = np.zeros(len(self.values), dtype=np.bool_)
            chosen[ids] = True
            return super().where(chosen)
        mask = np.zeros(len(self.ids), dtype=np.bool_)
        mask[self._codes.take(spans(starts, stops))] = True
        return mask
