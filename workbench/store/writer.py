"""Writing batches of tokens into a new corpus file."""

import hashlib
from collections.abc import Collection, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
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
from workbench.formats.names import RESERVED_FIELDS
from workbench.store.database import Connection, create_table, write_facts
from workbench.store.statements import quote_name, statement

MAX_TOKENS = 2_100_000_000  # positions are 32-bit
MAX_COLUMNS = 100
MAX_FIELDS = 1_000
_ROW_GROUP = 122_880  # DuckDB's; whole ones go straight to the file
_INSERTED_TOKENS = 16 * _ROW_GROUP
# Columns that the views and the stored tables have themselves.
RESERVED_ATTRIBUTES = {"cpos", "sentence", "document", "year", "head", "code", "opens", "count"}
_SEPARATOR = "\x1f"
_LEVELS = DOCUMENT + 1


class _LexiconBuilder:
    """Gives out codes in order of first appearance, so they depend on the text alone."""

    def __init__(self) -> None:
        self.attributes = list(STANDARD_ATTRIBUTES)
        self._keys = pl.Series([], dtype=pl.Categorical(pl.Categories.random()))
        self._code_of = np.empty(0, dtype=np.int32)
        self._counts = np.empty(0, dtype=np.int64)
        self._parts: list[pl.DataFrame] = []

    def _complete(self, entries: pl.DataFrame) -> pl.DataFrame:
        given = entries.columns
        self.attributes += [name for name in given if name not in (*self.attributes, SPACE_AFTER)]
        if len(self.attributes) > MAX_COLUMNS:
            raise WorkbenchError(f"Tokens may have up to {MAX_COLUMNS} columns. Leave some out.")
        return entries.select(
            (pl.col(SPACE_AFTER).fill_null(True) if SPACE_AFTER in given else pl.lit(True)).alias(
                SPACE_AFTER
            ),
            *(pl.col(name).str.normalize("NFC") for name in self.attributes if name in given),
        )

    def encode(self, batch: Batch) -> Ints:
        entries = self._complete(batch.entries)
        cells = [
            pl.col(name).fill_null("") if name in entries.columns else pl.lit("")
            for name in self.attributes
        ]
        key = pl.concat_str(pl.col(SPACE_AFTER).cast(pl.UInt8), *cells, separator=_SEPARATOR)
        # Without trailing separators, a key is the same before and after a new column turns up.
        self._keys = entries.select(key.str.strip_chars_end(_SEPARATOR).cast(self._keys.dtype))[
            :, 0
        ]
        numbers = self._keys.to_physical().to_numpy().astype(np.int64) * _LEVELS
        missing = int(numbers.max()) + _LEVELS - len(self._code_of)
        if missing > 0:
            self._code_of = np.pad(self._code_of, (0, missing), constant_values=-1)

        kinds = numbers.take(batch.tokens) + batch.opens
        codes = self._code_of.take(kinds)
        unseen = np.flatnonzero(codes < 0)
        first = unseen[np.sort(np.unique(kinds[unseen], return_index=True)[1])]
        self._code_of[kinds[first]] = len(self._counts) + np.arange(len(first))
        codes[unseen] = self._code_of.take(kinds[unseen])
        # Through Arrow, or these few rows would keep the whole batch's text in memory.
        fresh = pl.DataFrame(entries[batch.tokens[first]].to_arrow())
        self._parts.append(fresh.with_columns(opens=pl.Series(batch.opens[first])))
        self._counts = np.pad(self._counts, (0, len(first)))
        self._counts += np.bincount(codes, minlength=len(self._counts))
        return codes

    def table(self) -> pl.DataFrame:
        entries = pl.concat(self._parts, how="diagonal")
        kept = [n for n in self.attributes if n in STANDARD_ATTRIBUTES or (entries[n] != "").any()]
        return entries.select(
            pl.int_range(pl.len(), dtype=pl.Int32).alias("code"),
            "opens",
            pl.Series("count", self._counts),
            SPACE_AFTER,
            *(
                (
                    pl.col(name).replace("", None) if name in entries else pl.lit(None, pl.String)
                ).alias(_free_name(name, RESERVED_ATTRIBUTES, "token", kept))
                for name in kept
            ),
        )


def _free_name(name: str, reserved: set[str], prefix: str, taken: Collection[str]) -> str:
    if name.lower() not in reserved:
        return name
    while (name := f"{prefix}_{name}") in taken:
        pass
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
        numbers = texts.cast(pl.Int64, strict=False)
        whole = texts.null_count() < len(texts) and numbers.cast(pl.String).equals(texts)
        columns.append(numbers if whole else texts)
    return pl.DataFrame(columns)


class CorpusWriter:
    """Takes batches, and stores each while the next is being read."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lexicon = _LexiconBuilder()
        self.documents: list[Document] = []  # may be renamed and dated until `finish`
        self._waiting: list[pa.Table] = []
        self._starts: list[Ints] = []
        self._code_hash, self._head_hash = hashlib.sha256(), hashlib.sha256()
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
                storing = background.submit(self._store, batch)
            if storing:
                storing.result()

    def _store(self, batch: Batch) -> None:
        count = len(batch.tokens)
        if not count:
            return
        if self._tokens + count > MAX_TOKENS:
            raise WorkbenchError(f"A corpus holds up to {MAX_TOKENS:,} tokens. Import it in parts.")
        codes = self._lexicon.encode(batch)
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
        self._waiting.append(pa.table(columns))
        if (waiting := sum(map(len, self._waiting))) >= _INSERTED_TOKENS:
            self._insert(waiting - waiting % _ROW_GROUP)
        self._code_hash.update(codes.data)
        self._head_hash.update(heads.astype(np.int16).data)
        self._parsed |= bool(heads.any())
        self._starts.append(document_starts + self._tokens)
        self.documents += batch.documents
        self._sentences += len(sentence_starts)
        self._tokens += count

    def _insert(self, count: int | None = None) -> None:
        tokens = pa.concat_tables(self._waiting)
        self._connection.register("_incoming", tokens[:count])
        self._connection.execute("INSERT INTO _store.tokens FROM _incoming")
        self._waiting = [tokens[count:]] if count else []

    def finish(self, **facts: Any) -> None:
        """Store the lexicon, the documents and the views. `facts` are kept with the file."""
        if not self._tokens:
            raise WorkbenchError("There are no tokens to import.")
        self._insert()
        lexicon = self._lexicon.table()
        documents = _document_table(self.documents, np.concatenate([*self._starts, [self._tokens]]))
        create_table(self._connection, "_store.lexicon", lexicon)
        create_table(self._connection, "_store.documents", documents)
        columns = lexicon.columns[4:]
        extra = "".join(f", l.{quote_name(name)}" for name in columns[len(STANDARD_ATTRIBUTES) :])
        self._connection.execute(
            statement("corpus_views").replace("space_after {extra}", f"space_after{extra}")
        )
        fingerprint = hashlib.sha256(self._code_hash.digest() + self._head_hash.digest())
        for table in (lexicon, documents.select(sorted(documents.columns))):
            for part in table.iter_slices(1 << 20):
                fingerprint.update(part.write_csv().encode())
        facts |= {
            "kind": "corpus",
            "fingerprint": fingerprint.hexdigest()[:16],
            "tokens": self._tokens,
            "sentences": self._sentences,
            "entries": lexicon.height,
            "parsed": self._parsed,
            "attributes": [name for name in columns if lexicon[name].count() or name == "word"],
        }
        write_facts(self._connection, facts)


def _numbered(starts: Ints, before: int, count: int) -> Ints:
    """The number of each token's region, where `before` regions started in earlier batches."""
    numbers = np.arange(before - 1, before + len(starts), dtype=np.int32)
    return np.repeat(numbers, np.diff(starts, prepend=0, append=count))
