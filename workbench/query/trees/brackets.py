"""Hits as trees in labelled brackets, which CorpusSearch and our own import can read."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, spans
from workbench.core.errors import WorkbenchError
from workbench.query.hits import Hits
from workbench.store.forest import Forest, forest_of

_HITS_AT_ONCE = 10_000
_MARGIN = 2  # the outer bracket and a space


def nodes_of(hits: Hits) -> Ints:
    """Each hit's boundary node. For a hit of another kind of query, the top of its tree, or -1."""
    forest = forest_of(hits.corpus)
    if hits.nodes is not None and (hits.nodes >= 0).all():
        return hits.nodes
    tops = forest.tops.compress(forest.size.take(forest.tops) > 0)
    rows = np.searchsorted(forest.start.take(tops), hits.start, "right") - 1
    tops = tops.take(rows.clip(0))
    is_inside = (rows >= 0) & (hits.start < forest.start.take(tops) + forest.size.take(tops))
    tops = np.where(is_inside, tops, -1)
    return tops if hits.nodes is None else np.where(hits.nodes < 0, tops, hits.nodes)


def bracketed_hits(hits: Hits) -> Iterator[str]:
    """One tree for each hit: its node, with the METADATA and the ID of the tree that it is in."""
    forest, nodes = forest_of(hits.corpus), nodes_of(hits)
    if (nodes < 0).any():
        hit = hits.take(nodes < 0).ids()[0]
        raise WorkbenchError(f"The hit {hit} is in no tree. Write a .csv file, or use --where.")
    codes = _coding_strings(hits)
    for first in range(0, len(hits), _HITS_AT_ONCE):
        rows = slice(first, first + _HITS_AT_ONCE)
        yield _trees(forest, nodes[rows], None if codes is None else codes[rows])


def _coding_strings(hits: Hits) -> pl.Series | None:
    """The columns of a coding query, as in a:_:c."""
    found = (re.fullmatch(r"column_([1-9][0-9]{0,2})", name) for name in hits.columns)
    last = max((int(each[1]) for each in found if each), default=0)
    if not last:
        return None
    blank = pl.repeat(None, len(hits), dtype=pl.String, eager=True)
    columns = [hits.columns.get(f"column_{number + 1}", blank) for number in range(last)]
    safe = (
        each.cast(pl.String).str.replace_all(r"[\s():]", "_").fill_null("_") for each in columns
    )
    return pl.select(pl.concat_str(safe, separator=":")).to_series()


def _trees(forest: Forest, nodes: Ints, codes: pl.Series | None) -> str:
    is_top = forest.parent.take(nodes) < 0
    rows, parts = forest.children(forest.top_of(nodes))
    is_described = forest.labels(parts).is_in(["METADATA", "ID"]).to_numpy()
    wanted = is_top.take(rows) | (is_described & (parts != nodes.take(rows)))
    rows = np.append(rows[wanted], np.flatnonzero(~is_top))
    parts = np.append(parts[wanted], nodes[~is_top])
    table = pl.DataFrame({"hit": rows, "node": parts, "text": _bracketed(forest, parts)})
    if codes is not None:
        halves = pl.col("text").str.extract_groups(r"(?s)^\((\S+) (?:\(CODING\S* \S+\)\s+)?(\(.*)$")
        label, rest = halves.struct[0], halves.struct[1]
        new_line = pl.lit("\n").str.pad_end(label.str.len_chars() + _MARGIN + 3)
        coded = pl.format(
            "({} (CODING-{} {}){}{}", label, label, codes.gather(rows), new_line, rest
        )
        is_hit = pl.Series(parts == nodes.take(rows))
        table = table.with_columns(text=pl.when(is_hit).then(coded).fill_null(pl.col("text")))
    trees = table.sort("hit", "node").group_by("hit", maintain_order=True)
    texts = trees.agg(pl.col("text").str.join("\n" + " " * _MARGIN))["text"]
    return str(("( " + texts + ")\n\n").str.join("").item())


def _bracketed(forest: Forest, nodes: Ints) -> pl.Series:
    """Each node with all that is below it. Sisters stand under each other, as in Penn files."""
    counts = forest.stop.take(nodes) - nodes
    every = spans(nodes, nodes + counts)
    labels, places = forest.labels(every), np.arange(len(every))
    stops = places + forest.stop.take(every) - every
    is_word = stops == places + 1
    # A phrase moves all nodes below it to the right, by its bracket, its label and a space.
    widths = labels.str.len_chars().to_numpy().astype(np.int64) + 2
    shifts = np.append(0, widths) - np.bincount(stops, widths, len(every) + 1).astype(np.int64)
    owners = np.repeat(np.arange(len(nodes)), counts)
    table = pl.DataFrame(
        {
            "owner": owners,
            "label": labels,
            "is_word": is_word,
            "is_first": every == nodes.take(owners),
            "follows_parent": forest.parent.take(every) == every - 1,
            "indent": np.cumsum(shifts)[:-1] + _MARGIN,
            "closed": np.bincount(stops[~is_word] - 1, minlength=len(every)),
        }
    )
    space = pl.when("is_first").then(pl.lit("")).when("follows_parent").then(pl.lit(" "))
    piece = pl.concat_str(
        space.otherwise(pl.lit("\n").str.pad_end(pl.col("indent") + 1)),
        pl.when("is_word").then(pl.lit("")).otherwise(pl.lit("(")),
        "label",
        pl.lit("").str.pad_end(pl.col("closed"), ")"),
    )
    pieces = table.select("owner", text=piece).group_by("owner", maintain_order=True)
    return pieces.agg(pl.col("text").str.join(""))["text"]
