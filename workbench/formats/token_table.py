"""Parquet tables with one token a row."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from workbench.formats.batch import (
    BATCH_TOKENS,
    DOCUMENT,
    SENTENCE,
    SPACE_AFTER,
    STANDARD_ATTRIBUTES,
    Batch,
    Document,
)

_STRUCTURE = ("document", "year", "sentence", "id", "head")


def read_token_table(path: Path) -> Iterator[Batch]:
    """`head` counts within the sentence from 1, and is 0 for a root."""
    table = pl.scan_parquet(path, glob=False)
    columns = table.collect_schema().names()
    attributes = [name for name in columns if name in (*STANDARD_ATTRIBUTES, SPACE_AFTER)]
    fields = [name for name in columns if name not in (*attributes, *_STRUCTURE)]
    before: pl.DataFrame | None = None
    last_start = 0
    for rows in table.collect_batches(chunk_size=BATCH_TOKENS):
        places = rows.select("document", "sentence")
        joined = places if before is None else pl.concat([before, places])
        new = joined.select(pl.all().ne_missing(pl.all().shift())).tail(rows.height)
        opens = np.where(new["document"], DOCUMENT, np.where(new["sentence"], SENTENCE, 0))
        positions = np.arange(rows.height)
        starts = np.maximum.accumulate(np.where(opens, positions, last_start))
        heads = rows["head"].to_numpy()
        yield Batch(
            rows.select(attributes),
            positions,
            opens.astype(np.uint8),
            [
                Document(row["document"], row["year"], {name: row[name] for name in fields})
                for row in rows.filter(new["document"]).iter_rows(named=True)
            ],
            np.where(heads, starts + heads - 1 - positions, 0),
        )
        before, last_start = places.tail(1), int(starts[-1]) - rows.height
