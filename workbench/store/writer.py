"""Writing batches of tokens into a new corpus file."""

import hashlib
import json
from collections.abc import Collection, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError
from workbench.core.task import checkpoint
from workbench.formats.batch import (
    DOCUMENT,
    MAX_HEAD_DISTANCE,
    SPACE_AFTER,
    STANDARD_ATTRIBUTES,
    Batch,
    Document,
)
from workbench.formats.metadata.field_types import typed_field
from workbench.formats.names import RESERVED_FIELDS
from workbench.store.database import CORPUS_FORMAT, Connection, create_table, write_facts
from workbench.store.lexicon import DERIVED_ATTRIBUTES
from workbench.store.lexicon_builder import (
    SAMPLE_TOKENS,
    LexiconBuilder,
    composed,
    differs_on_most_tokens,
)
from workbench.store.line_facts import LineFacts
from workbench.store.lines import LINES
from workbench.store.region_builder import RegionBuilder
from workbench.store.statements import quote_name, statement

MAX_TOKENS = 2_100_000_000  # positions are 32-bit
MAX_COLUMNS = 100
MAX_FIELDS = 1_000
_ROW_GROUP = 122_880  # rows; DuckDB writes whole row groups straight to the file
_INSERTED_TOKENS = 16 * _ROW_GROUP
# Columns that the views and the stored tables have themselves.
RESERVED_ATTRIBUTES = {"cpos", "sentence", "document", "year", "head", "code", "opens", "count"}


def _free_name(name: str, reserved: set[str], prefix: str, taken: Collection[str]) -> str:
    """The name, with a prefix if it is reserved."""
    if name.lower() not in reserved:
        return name
    name = f"{prefix}_{name}"
    while name in taken:
        name = f"{prefix}_{name}"
    return name


def _document_table(documents: list[Document], edges: Ints) -> pl.DataFrame:
    names = pl.Series("document", [document.name for document in documents], pl.String)
    if names.is_duplicated().any():
        twice = names.filter(names.is_duplicated())[0]
        raise WorkbenchError(f"Two documents are called '{twice}'. Give each its own name.")
    columns = [
        pl.Series("number", np.arange(len(documents), dtype=np.int32)),
        pl.Series("cpos", edges[:-1], pl.Int64),
        names,
        pl.Series("year", [document.year for document in documents], pl.Int32),
        pl.Series("size", np.diff(edges), pl.Int64),
    ]
    fields = dict.fromkeys(name for document in documents for name in document.fields)
    if len(fields) > MAX_FIELDS:
        raise WorkbenchError(f"Documents may have up to {MAX_FIELDS:,} fields. Leave some out.")
    for name in fields:
        values = [document.fields.get(name) or None for document in documents]
        texts = pl.Series(
            _free_name(name, {*RESERVED_FIELDS, "year"}, "text", fields), values, pl.String
        )
        columns.append(typed_field(texts))
    return pl.DataFrame(columns)


class CorpusWriter:
    """Takes batches, and stores each while the next is being read.

    A column with a different value on most tokens is `unlisted`: it is stored beside each token's
    code, and stays out of the lexicon.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lexicon = LexiconBuilder()
        self._regions = RegionBuilder()
        self.documents: list[Document] = []  # may be renamed and dated until `finish`
        self._attributes = list(STANDARD_ATTRIBUTES)  # those for which the place is decided
        self._unlisted: dict[str, str] = {}  # attribute -> its column in _store.tokens
        self._sample: list[Batch] = []  # held back until the place of a new column is decided
        self._waiting: list[pa.Table] = []
        self._document_starts: list[Ints] = []
        self._hashes = {"code": hashlib.sha256(), "head": hashlib.sha256()}
        self._parsed = False
        self._sentences = 0
        self._tokens = 0
        connection.execute(statement("corpus_schema"))

    def write(self, batches: Iterable[Batch]) -> None:
        with ThreadPoolExecutor(1) as background:
            storing: Future[None] | None = None
            for batch in batches:
                checkpoint()
                if storing:
                    storing.result()
                storing = background.submit(self._take, batch)
            if storing:
                storing.result()
        self._store_sample()

    def _new_attributes(self, batch: Batch) -> list[str]:
        known = {*self._attributes, SPACE_AFTER}
        columns = [*batch.entries, *(() if batch.token_values is None else batch.token_values)]
        return [c.name for c in columns if c.name not in known and (c != "").any()]

    def _take(self, batch: Batch) -> None:
        if not self._sample and not self._new_attributes(batch):
            self._store(batch)
            return
        self._sample.append(batch)
        if sum(len(each.tokens) for each in self._sample) >= SAMPLE_TOKENS:
            self._store_sample()

    def _store_sample(self) -> None:
        sample, self._sample = self._sample, []
        for batch in sample:
            for name in self._new_attributes(batch):
                self._attributes.append(name)
                if len(self._attributes) > MAX_COLUMNS:
                    raise WorkbenchError(
                        f"Tokens may have up to {MAX_COLUMNS} columns. Leave some out."
                    )
                if name not in DERIVED_ATTRIBUTES and differs_on_most_tokens(sample, name):
                    self._insert()
                    column = self._unlisted[name] = f"value_{len(self._unlisted) + 1}"
                    # On such texts, zstd is three times as fast as DuckDB's own choice.
                    self._connection.execute(
                        f"ALTER TABLE _store.tokens ADD {column} VARCHAR USING COMPRESSION zstd"
                    )
                    self._hashes[column] = hashlib.sha256()
            self._store(batch)

    def _unlisted_values(self, batch: Batch) -> dict[str, pa.Array]:
        columns = {}
        for name, column in self._unlisted.items():
            values = batch.values_of(name)
            if values is None:
                values = pl.repeat("", len(batch.tokens), eager=True)
            values = composed(values).replace("", None)
            lines = values.to_frame().write_csv(include_header=False)
            self._hashes[column].update(lines.encode())
            columns[column] = values.to_arrow()
        return columns

    def _for_lexicon(self, batch: Batch) -> Batch:
        """The batch with all columns in its entries, except for the unlisted ones."""
        entries = batch.entries.drop(self._unlisted, strict=False)
        values = pl.DataFrame() if batch.token_values is None else batch.token_values
        listed = [column for column in values if column.name not in self._unlisted]
        if not listed:
            return replace(batch, entries=entries)
        entries = entries[batch.tokens].with_columns(listed)
        return replace(batch, entries=entries, tokens=np.arange(len(batch.tokens)))

    def _store(self, batch: Batch) -> None:
        count = len(batch.tokens)
        if self._tokens + count > MAX_TOKENS:
            raise WorkbenchError(f"A corpus holds up to {MAX_TOKENS:,} tokens. Import it in parts.")
        if batch.tags is not None:
            self._regions.add(batch.tags, self._tokens)
        if not count:
            return
        codes = self._lexicon.encode(self._for_lexicon(batch))
        heads = np.zeros(count, np.int32) if batch.heads is None else batch.heads.astype(np.int32)
        if max(heads.max(), -heads.min()) > MAX_HEAD_DISTANCE:
            raise WorkbenchError(f"A token is over {MAX_HEAD_DISTANCE:,} tokens from its head.")
        sentence_starts = np.flatnonzero(batch.opens)
        document_starts = sentence_starts[batch.opens[sentence_starts] == DOCUMENT]
        columns = {
            "code": codes,
            "head": heads,
            "sentence": _numbered(sentence_starts, self._sentences, count),
            "document": _numbered(document_starts, len(self.documents), count),
        }
        self._waiting.append(pa.table(columns | self._unlisted_values(batch)))
        if (waiting := sum(map(len, self._waiting))) >= _INSERTED_TOKENS:
            self._insert(waiting - waiting % _ROW_GROUP)
        self._hashes["code"].update(codes.data)
        self._hashes["head"].update(heads.astype(np.int16).data)
        self._parsed |= bool(heads.any())
        self._document_starts.append(document_starts + self._tokens)
        self.documents += batch.documents
        self._sentences += len(sentence_starts)
        self._tokens += count

    def _insert(self, count: int | None = None) -> None:
        """Insert the first `count` of the waiting tokens, or all of them."""
        if not self._waiting:
            return
        tokens = pa.concat_tables(self._waiting)
        self._connection.register("_incoming", tokens[:count])
        self._connection.execute("INSERT INTO _store.tokens FROM _incoming")
        self._waiting = [tokens[count:]] if count else []

    def finish(self, **facts: Any) -> None:
        """Store the lexicon, documents, regions and views. `facts` are kept with the file."""
        if not self._tokens:
            raise WorkbenchError("There are no tokens to import.")
        self._insert()
        names = {
            name: _free_name(name, RESERVED_ATTRIBUTES, "token", self._attributes)
            for name in self._attributes
        }
        own, attributes = self._lexicon.finish()
        attributes = attributes.rename(names, strict=False)
        lexicon = own.hstack(attributes)
        unlisted = {names[name]: column for name, column in self._unlisted.items()}
        edges = np.concatenate([*self._document_starts, [self._tokens]])
        documents = _document_table(self.documents, edges)
        create_table(self._connection, "_store.lexicon", lexicon)
        create_table(self._connection, "_store.documents", documents)
        self._create_views(list(names.values()), lexicon.columns, unlisted)
        fingerprint = hashlib.sha256(b"".join(each.digest() for each in self._hashes.values()))
        fingerprint.update(" ".join(unlisted).encode())

        def digest(table: pl.DataFrame) -> None:
            for part in table.iter_slices(1 << 20):
                fingerprint.update(part.write_csv().encode())

        digest(lexicon)
        digest(documents.select(sorted(documents.columns)))
        if LINES in facts:  # rates depend on the sizes, so sessions must notice a change of them
            fingerprint.update(json.dumps(facts[LINES], sort_keys=True).encode())
            create_table(self._connection, "sizes", LineFacts.of(facts).sizes_or_empty())
            self._connection.execute(statement("corpus_lines_views"))
        facts |= self._regions.store(self._connection, edges, digest)
        facts |= {
            "kind": "corpus",
            "format": CORPUS_FORMAT,
            "fingerprint": fingerprint.hexdigest()[:16],
            "tokens": self._tokens,
            "sentences": self._sentences,
            "entries": lexicon.height,
            "parsed": self._parsed,
            "attributes": [c.name for c in attributes if c.count() or c.name == "word"],
            "unlisted": unlisted,
            "multiwords": "_multiword" in lexicon,
        }
        write_facts(self._connection, facts)

    def _create_views(
        self, attributes: list[str], in_lexicon: list[str], unlisted: dict[str, str]
    ) -> None:
        extra = []
        for name in attributes[len(STANDARD_ATTRIBUTES) :]:
            if name in unlisted:
                extra.append(f", t.{unlisted[name]} AS {quote_name(name)}")
            elif name in in_lexicon and name not in DERIVED_ATTRIBUTES:
                extra.append(f", l.{quote_name(name)}")
        if "_multiword" in in_lexicon:
            name = _free_name("multiword", set(attributes), "written", attributes)
            extra.append(f", l._multiword AS {quote_name(name)}")
        lc, norm = (
            f"lower(coalesce(l.{name}, l.word))" if name in in_lexicon else "lower(l.word)"
            for name in DERIVED_ATTRIBUTES
        )
        extra.append(f", {lc} AS lc, replace({norm}, '’', '''') AS norm")
        views = statement("corpus_views")
        self._connection.execute(
            views.replace("space_after {extra}", f"space_after{''.join(extra)}")
        )


def _numbered(starts: Ints, before: int, count: int) -> Ints:
    """The number of each token's sentence or document; `before` started in earlier batches."""
    numbers = np.arange(before - 1, before + len(starts), dtype=np.int32)
    return np.repeat(numbers, np.diff(starts, prepend=0, append=count))
