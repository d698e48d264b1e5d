"""Sorting and sampling hits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, changes, region_of
from workbench.core.errors import WorkbenchError
from workbench.core.wording import unknown
from workbench.query.hits import Hits
from workbench.query.tree import MATCH, MATCH_END
from workbench.query.values import folded

_CONTEXT_KEYS = 5  # how many tokens `before`, `after` and `text` compare
_KEY = re.compile(r"(?P<name>[-+]?\w+)(?:[.:](?P<attribute>\w+))?(?:\s+(?P<order>asc|desc))?")
_OFFSET = re.compile(r"(?P<side>[LlRr+-])(?P<distance>[1-9]\d{0,2})")


@dataclass(frozen=True)
class SortKey:
    name: str
    attribute: str = "word"
    descending: bool = False

    def __str__(self) -> str:
        attribute = "" if self.attribute == "word" else f".{self.attribute}"
        return f"{self.name}{attribute}{' desc' if self.descending else ''}"


def sort_keys(text: str) -> list[SortKey]:
    """Read keys such as `verb.lemma, R1, year desc`."""
    keys = []
    for key in text.split(",") if text else []:
        found = _KEY.fullmatch(key.strip())
        if not found:
            raise WorkbenchError(
                f"'{key}' is not a sort key. Write L1, R2.pos, verb.lemma or year desc."
            )
        keys.append(SortKey(found["name"], found["attribute"] or "word", found["order"] == "desc"))
    return keys


def compared_tokens(hits: Hits, keys: str) -> list[list[Ints]]:
    """For each level of sorting by tokens, the positions that it compares in each hit, or -1.

    `before` and `after` are one level for each token, and `text` is one level in all.
    """
    levels: list[list[Ints]] = []
    for key in sort_keys(keys):
        if key.name in hits.slots or key.name not in hits.columns:
            places = _token_positions(hits, key.name) or []
            levels += [places] if key.name == "text" else [[at] for at in places]
    return levels


def _ranks(values: pl.Series) -> Ints:
    """Alphabetical order without regard to case or accents. 0 is for no value."""
    if values.dtype == pl.String:
        numbers = values.cast(pl.Float64, strict=False)
        values = numbers if numbers.null_count() == values.null_count() else folded(values, "cd")
    return values.rank("dense").fill_null(0).to_numpy().astype(np.int64)


def _token_positions(hits: Hits, name: str) -> list[Ints] | None:
    """The tokens that a sort key compares, with -1 for none. None if it is another kind of key."""
    steps = list(range(1, _CONTEXT_KEYS + 1))
    if name in (*hits.slots, MATCH, MATCH_END):
        return [hits.slot(name)]
    if name == "text":
        longest = min(int((hits.end - hits.start).max(initial=0)) + 1, 2 * _CONTEXT_KEYS)
        return [np.where(hits.start + n <= hits.end, hits.start + n, -1) for n in range(longest)]
    if offset := _OFFSET.fullmatch(name):
        name = "before" if offset["side"] in "Ll-" else "after"
        steps = [int(offset["distance"])]
    if name not in ("before", "after"):
        return None
    edges = hits.corpus.stretch_edges
    stretch = region_of(edges, hits.start)
    places = [hits.start - n if name == "before" else hits.end + n for n in steps]
    return [np.where((at >= edges[stretch]) & (at < edges[stretch + 1]), at, -1) for at in places]


def _columns(hits: Hits, name: str, attribute: str) -> Iterator[Ints]:
    corpus = hits.corpus
    if name in hits.columns and name not in hits.slots:
        yield _ranks(hits.columns[name])
    elif (places := _token_positions(hits, name)) is not None:
        if attribute in corpus.unlisted:
            yield from (_ranks(corpus.texts(attribute, at).replace("", None)) for at in places)
            return
        values = corpus.lexicon[attribute]
        ranks = _ranks(values.values).take(values.ids)
        ranks[-1] = 0
        yield from (ranks.take(corpus.codes.take(at)) for at in places)
    elif name in corpus.documents.columns:
        yield _ranks(corpus.documents[name]).take(hits.documents)
    elif name in ("cpos", "hit"):
        yield hits.start
    else:
        known = ["L1", "R1", "before", "text", "after", "cpos", *hits.slots, *hits.columns]
        raise WorkbenchError(unknown("sort key", name, [*known, *corpus.documents.columns]))


def sorted_hits(hits: Hits, keys: str) -> Hits:
    """Sort by keys such as `verb.lemma, R1, year desc`. Ties keep their order."""
    columns: list[Ints] = []
    for key in sort_keys(keys):
        sign = -1 if key.descending else 1
        columns += [sign * column for column in _columns(hits, key.name, key.attribute)]
    frame = pl.DataFrame({str(number): column for number, column in enumerate(columns)})
    order = frame.select(pl.arg_sort_by(frame.columns, maintain_order=True))
    return hits.take(order.to_series().to_numpy())


def sample_rows(strata: Ints, size: int, seed: int) -> Ints:
    """Draw up to `size` rows of each stratum, except of stratum -1. They are returned in order.

    With the same seed, a larger sample includes the smaller one.
    """
    order = np.random.default_rng(seed).permutation(len(strata))
    order = order.take(np.argsort(strata.take(order), kind="stable"))
    ordered = strata.take(order)
    firsts = np.maximum.accumulate(np.where(changes(ordered), np.arange(len(order)), 0))
    return np.sort(order[(np.arange(len(order)) - firsts < size) & (ordered >= 0)])
