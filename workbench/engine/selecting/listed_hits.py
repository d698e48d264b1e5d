"""Hits that are given as a table: a SELECT, a Polars frame, or a table of an earlier step."""

from dataclasses import replace

import numpy as np
import polars as pl

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError
from workbench.formats.tables.numbers import read_numbers
from workbench.query.anchors import hit_starts, node_names_in, sample_labels, slots_of
from workbench.query.carriers import nodes_named
from workbench.query.coding import VARIANT
from workbench.query.concordance import ANCHOR, LINE_COLUMNS
from workbench.query.hits import Hits
from workbench.query.samples import Sample, with_sample
from workbench.store.corpus import StoredCorpus


def listed_hits(corpus: StoredCorpus, table: pl.DataFrame) -> Hits:
    """Hits from a table with `cpos` (or `hit`) and perhaps `cpos_end`. Other columns come along."""
    if "cpos" not in table.columns and "hit" not in table.columns:
        raise WorkbenchError("A table of hits needs a column cpos, and may have cpos_end.")
    last = "cpos_end" if "cpos_end" in table.columns else "cpos"
    start: Ints = np.zeros(0, np.int64)
    if "hit" in table.columns:
        start = hit_starts(corpus, table["hit"])
    end = start
    if "cpos" in table.columns:
        cpos, cpos_end = (
            read_numbers(table[name], whole=True).to_numpy() for name in ("cpos", last)
        )
        start = start if "hit" in table.columns else cpos
        end = start + cpos_end - cpos
    inside = (start >= 0) & (start <= end) & (end < corpus.size)
    if inside.all():
        inside = corpus.whole.document_of(start) == corpus.whole.document_of(end)
    if not inside.all():
        raise WorkbenchError(
            f"Row {inside.argmin() + 1} of the hits is not a span in a document of '{corpus.name}'."
        )
    slots, target = slots_of(table[ANCHOR], start) if ANCHOR in table.columns else ({}, None)
    if any(((at < -1) | (at >= corpus.size)).any() for at in slots.values()):
        raise WorkbenchError(f"The slots of these hits are not in '{corpus.name}'.")
    own = set(table.columns) - {*LINE_COLUMNS, ANCHOR, VARIANT, *slots, *corpus.documents.columns}
    columns = {name: table[name] for name in table.columns if name in own}
    hits = Hits(corpus, start.astype(np.int32), end.astype(np.int32), slots, target, columns)
    keys = start << 32 | end
    if "hit" in table.columns and (names := node_names_in(table["hit"])).count():
        nodes = nodes_named(corpus, start, names)
        hits, keys = replace(hits, nodes=nodes), np.where(nodes < 0, keys, -1 - nodes)
    if ANCHOR in table.columns and (labels := sample_labels(table[ANCHOR])).count():
        drawn = labels.is_not_null()
        hits = with_sample(hits, Sample(hits.take(drawn.to_numpy()), labels.filter(drawn)))
    rows = np.unique(keys, return_index=True)[1]
    if hits.nodes is not None:
        rows = rows[np.lexsort((hits.nodes[rows], start[rows]))]
    return hits.take(rows)
