"""Pairing the tags of a new corpus into regions, and storing them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, Mask, changes, region_of
from workbench.core.errors import WorkbenchError
from workbench.formats.batch import PAGE, Tags
from workbench.formats.names import usable_name
from workbench.store.database import Connection
from workbench.store.lexicon import Attribute
from workbench.store.statements import statement

MAX_REGION_NAMES = 1_000
MAX_REGION_FIELDS = 5_000
_SEPARATOR = "\x1f"  # corpus_regions.sql splits at this character


def _usable_names(names: pl.Series) -> pl.Series:
    return names.replace({name: usable_name(name) for name in names.unique()})


class RegionBuilder:
    """Collects the tags of all batches. A `kind` is a region's name with its attributes."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}  # of the regions' names
        self._fields: dict[tuple[str, str], None] = {}  # (name, attribute)
        self._positions: list[Ints] = []
        self._names: list[Ints] = []
        self._closes: list[Mask] = []
        self._kinds: list[pl.Series] = []  # each batch's kinds, as text
        self._kind_rows: list[Ints] = []  # for each start tag, its row in all of `_kinds`

    def add(self, tags: Tags, tokens_before: int) -> None:
        if not len(tags.rows):
            return
        names = _usable_names(tags.kinds["name"])
        for name in names.unique(maintain_order=True):
            self._numbers.setdefault(name, len(self._numbers))
        if len(self._numbers) > MAX_REGION_NAMES:
            raise WorkbenchError(f"Regions may have up to {MAX_REGION_NAMES:,} different names.")
        closes = tags.kinds["closes"].to_numpy().take(tags.rows)
        numbers = names.replace_strict(self._numbers, return_dtype=pl.Int16).to_numpy()
        self._positions.append((tags.positions + tokens_before).astype(np.int32))
        self._names.append(numbers.take(tags.rows))
        self._closes.append(closes)
        self._kind_rows.append((tags.rows[~closes] + sum(map(len, self._kinds))).astype(np.int32))
        self._kinds.append(self._as_text(names, tags.kinds["attributes"]))

    def _as_text(self, names: pl.Series, attributes: pl.Series) -> pl.Series:
        """The name, then each attribute's name and value, with separators between them."""
        pairs = (
            pl.DataFrame({"name": names, "pair": attributes})
            .with_row_index("row")
            .explode("pair")
            .unnest("pair")
            .filter(pl.col("value") != "")
        )
        value = pl.col("value").str.normalize("NFC").str.replace_all(_SEPARATOR, " ", literal=True)
        pairs = pairs.with_columns(_usable_names(pairs["key"]), value)
        pairs = pairs.unique(["row", "key"], keep="first", maintain_order=True)
        self._fields |= dict.fromkeys(pairs["name", "key"].unique(maintain_order=True).rows())
        if len(self._fields) > MAX_REGION_FIELDS:
            raise WorkbenchError(f"Regions may have up to {MAX_REGION_FIELDS:,} attributes in all.")
        pair = pl.concat_str(pl.lit(_SEPARATOR), "key", pl.lit(_SEPARATOR), "value")
        joined = pairs.select("row", pair=pair).group_by("row", maintain_order=True).agg("pair")
        blank = pl.repeat("", len(names), eager=True)
        return names + blank.scatter(joined["row"], joined["pair"].list.join(""))

    def store(
        self, connection: Connection, document_edges: Ints, digest: Callable[[pl.DataFrame], None]
    ) -> dict[str, Any]:
        """Fill the tables of regions, and pass each to `digest`. Returns the facts about them."""
        if not sum(map(len, self._kind_rows)):
            return {}
        positions, names = np.concatenate(self._positions), np.concatenate(self._names)
        closes = np.concatenate(self._closes)
        # Kinds are numbered in the order of the regions, so that batch sizes make no difference.
        texts = Attribute.encode(pl.concat(self._kinds).rechunk())
        used = pl.Series(texts.ids.take(np.concatenate(self._kind_rows)))
        numbered = used.to_arrow().dictionary_encode()
        kinds = texts.values.gather(pl.Series(numbered.dictionary)).to_frame("text")
        regions = _paired(positions, names, closes, document_edges, self._numbers.get(PAGE, -1))
        regions = regions.with_columns(kind=pl.Series(numbered.indices))
        connection.register("_regions", regions.to_arrow())
        connection.register("_kinds", kinds.with_row_index("kind").to_arrow())
        connection.execute(statement("corpus_regions"))
        connection.unregister("_regions").unregister("_kinds")
        digest(regions)
        digest(kinds)
        counts = np.bincount(names[~closes], minlength=len(self._numbers))
        return {
            "regions": {
                name: {
                    "count": int(counts[number]),
                    "attributes": [key for owner, key in self._fields if owner == name],
                }
                for name, number in sorted(self._numbers.items())
                if counts[number]
            }
        }


def _end_tags(closes: Mask) -> Ints:
    """For the tags of one name: the index of each start tag's end tag, or -1 if it has none."""
    balance = np.cumsum(np.where(closes, -1, 1), dtype=np.int32)
    depth = balance - np.minimum(np.minimum.accumulate(balance), 0)  # after each tag
    # A start tag and its end tag have the same level. A stray end tag has level 0.
    level = np.where(closes, np.append(0, depth[:-1]), depth)
    order = np.argsort(level, kind="stable")
    first, second = order[:-1], order[1:]
    paired = ~closes[first] & closes[second] & (level[first] == level[second])
    ends = np.full(len(closes), -1, dtype=np.int32)
    ends[first[paired]] = second[paired]
    return ends[~closes]


def _paired(
    positions: Ints, names: Ints, closes: Mask, document_edges: Ints, page: int
) -> pl.DataFrame:
    """The columns of _store.regions, but for `kind`. The first three arrays have one item a tag."""
    started = np.cumsum(~closes, dtype=np.int32)  # how many regions have started, after each tag
    starts = positions[~closes]
    stops = np.empty_like(starts)
    started_at_end = np.empty_like(starts)
    by_name = np.argsort(names, kind="stable")
    for tags in np.split(by_name, np.flatnonzero(changes(names.take(by_name)))[1:]):
        regions = started[tags[~closes[tags]]] - 1
        ends = _end_tags(closes[tags])
        stops[regions] = positions[tags[ends]]
        started_at_end[regions] = started[tags[ends]]
        unclosed = np.flatnonzero(ends < 0)
        if len(unclosed):
            following = np.append(regions[1:], len(starts))[unclosed]
            own = regions[unclosed]
            documents = region_of(document_edges, starts[own])
            stops[own] = np.minimum(
                np.append(starts, document_edges[-1])[following],
                document_edges.take(documents + 1, mode="clip"),
            )
            started_at_end[own] = np.maximum(np.searchsorted(starts, stops[own]), own + 1)
    numbers = np.arange(len(starts), dtype=np.int32)
    nesting = np.flatnonzero(names[~closes] != page)
    parents = enclosing(stops[nesting].astype(np.int64) << 32 | started_at_end[nesting])
    distances = np.zeros_like(starts)
    distances[nesting] = np.where(parents < 0, 0, nesting - nesting[parents])
    return pl.DataFrame(
        {
            "cpos": starts,
            "size": stops - starts,
            "parent": distances,
            "inside": started_at_end - numbers - 1,
        }
    )


def enclosing(ends: Ints) -> Ints:
    """For regions in order of their starts: the last earlier one that ends no sooner, or -1."""
    parents = np.arange(-1, len(ends) - 1)
    parents[1:][np.maximum.accumulate(ends)[:-1] < ends[1:]] = -1
    unsettled = np.flatnonzero(parents >= 0)
    while len(unsettled):
        unsettled = unsettled[ends[parents[unsettled]] < ends[unsettled]]
        parents[unsettled] = parents[parents[unsettled]]
    return parents
