"""A stored corpus as batches again: to be exported, extended or given other metadata."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from workbench.core.task import progress
from workbench.formats.batch import DOCUMENT, SPACE_AFTER, Batch, Document
from workbench.formats.entries import combinations
from workbench.store.corpus import StoredCorpus
from workbench.store.database import Connection, create_table

_BATCH_TOKENS = 1 << 19


def store_origins(connection: Connection, documents: list[Document], report: pl.DataFrame) -> None:
    """Where the documents came from, and what was amiss. Neither is part of the fingerprint."""
    files = pl.Series("file", [document.file for document in documents], pl.String)
    create_table(connection, "_store.files", files.to_frame())
    create_table(connection, "_store.report", report)


def stored_table(corpus: StoredCorpus, name: str) -> pl.DataFrame | None:
    """`files` or `report`, which a corpus has only if it was imported from files."""
    query = "FROM duckdb_tables() WHERE schema_name = '_store' AND table_name = ?"
    return corpus.frame(f"FROM _store.{name}") if corpus.frame(query, [name]).height else None


def stored_documents(corpus: StoredCorpus) -> list[Document]:
    files, table = stored_table(corpus, "files"), corpus.documents
    paths = [""] * table.height if files is None else files["file"].to_list()
    rows = table.cast(dict.fromkeys(corpus.fields, pl.String)).rows()
    return [
        Document(name, year, {f: v or "" for f, v in zip(corpus.fields, values, strict=True)}, path)
        for (name, year, _, *values), path in zip(rows, paths, strict=True)
    ]


def stored_batches(corpus: StoredCorpus, documents: list[Document], label: str) -> Iterator[Batch]:
    """Each batch has whole sentences. Progress is reported under `label`."""
    lexicon = corpus.frame("FROM _store.lexicon").select(*corpus.lexicon.names, SPACE_AFTER)
    start, opened, size = 0, 0, _BATCH_TOKENS
    while start < corpus.size:
        progress(label, start, corpus.size)
        query = "SELECT code, head FROM _store.tokens WHERE rowid >= ? AND rowid < ?"
        rows = corpus.frame(query, [start, start + size])
        opens = corpus.lexicon.opens.take(rows["code"].to_numpy())
        count = rows.height if start + size >= corpus.size else int(np.flatnonzero(opens)[-1])
        if not count:
            size *= 2
            continue
        codes, heads = (column.to_numpy()[:count] for column in rows)
        tokens, example = combinations([codes])
        new = documents[opened : opened + int((opens[:count] == DOCUMENT).sum())]
        yield Batch(lexicon[codes[example]], tokens, opens[:count], new, heads)
        start, opened = start + count, opened + len(new)
