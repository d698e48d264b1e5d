"""A model of word vectors: writing one, and finding words in it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
import pyarrow as pa

from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.task import progress
from workbench.stats.blas import slices
from workbench.store.database import Connection, Database, create_table, write_facts
from workbench.store.lexicon import CURLY_APOSTROPHE, plain_apostrophes
from workbench.store.statements import statement

if TYPE_CHECKING:
    from scipy.sparse import csr_array

KIND = "word vectors"
_VALUES_AT_ONCE = 1 << 22


def insert(connection: Connection, table: str, rows: pl.DataFrame) -> None:
    """Add rows to a table of a new model's schema _store."""
    connection.register("_rows", rows.to_arrow())
    connection.execute(f"INSERT INTO _store.{table} BY NAME FROM _rows")
    connection.unregister("_rows")


def write_words(connection: Connection, words: pl.DataFrame) -> None:
    """Start a model. The columns are those of _store.words in model_schema.sql, less `number`."""
    connection.execute(statement("model_schema"))
    insert(connection, "words", words.with_row_index("number"))
    write_facts(connection, {"kind": KIND, "words": words["has_vector"].sum()})


def write_counts(
    connection: Connection, contexts: pl.DataFrame, counts: "csr_array", weights: Floats
) -> None:
    """`weights` has a value for each stored cell of `counts`."""
    insert(connection, "contexts", contexts.with_row_index("number"))
    for part, cells in cells_of(counts):
        insert(connection, "counts", cells.with_columns(weight=weights[part]))


def cells_of(counts: "csr_array") -> Iterator[tuple[slice, pl.DataFrame]]:
    """The stored cells in runs: their places in `counts.data`, and target, context and count."""
    for part in slices(counts.nnz, _VALUES_AT_ONCE):
        progress("Storing counts", part.start, counts.nnz)
        lengths = np.diff(counts.indptr.clip(part.start, part.stop))
        cells = {
            "target": np.repeat(np.arange(counts.shape[0], dtype=np.int32), lengths),
            "context": counts.indices[part],
            "count": counts.data[part],
        }
        yield part, pl.DataFrame(cells)


def write_vectors(connection: Connection, words: pl.Series, vectors: Floats) -> None:
    """Store the vectors of the words that have one, in their order."""
    # Vectors do not compress, and trying takes longer than the rest of the writing.
    connection.execute("SET force_compression = 'uncompressed'")
    values = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    create_table(connection, "vectors", pa.table({"word": words.to_arrow(), "vector": values}))
    write_facts(connection, {"dimensions": vectors.shape[1], "reduced": True})


def use_weights_as_vectors(connection: Connection, dimensions: int) -> None:
    connection.execute(statement("model_weight_vectors").format(dimensions=dimensions))
    write_facts(connection, {"dimensions": dimensions, "reduced": False})


def _folded(text: pl.Expr) -> pl.Expr:
    return text.str.normalize("NFC").str.to_lowercase()


class VectorModel(Database):
    """A word's *row* is its place in `words` and in `matrix`. A word without a vector has -1."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        if self.facts.get("kind") != KIND:
            raise WorkbenchError(
                f"The model '{self.name}' holds no word vectors. `workbench vectors list` shows "
                "which do."
            )
        self.dimensions: int = self.facts["dimensions"]
        self.attribute: str = self.facts["attribute"]  # what the forms are: lemma, word...
        self.tag: str = self.facts["tag"]  # what follows the slash: upos, pos or none

    @cached_property
    def words(self) -> pl.DataFrame:
        """number, word, form, tag, upos and frequency of those with a vector, commonest first."""
        return self.frame("FROM _store.words WHERE has_vector ORDER BY number").drop("has_vector")

    @cached_property
    def matrix(self) -> "Floats | csr_array":
        """One row a word: dense if the vectors were reduced, else sparse."""
        if not self.facts["reduced"]:
            return self._weights()
        vectors = np.empty((self.words.height, self.dimensions), dtype=np.float32)
        done = 0
        for batch in self._batches("SELECT vector FROM vectors", 1 << 14):
            values = batch.column(0).flatten().to_numpy()
            vectors[done : done + len(batch)] = values.reshape(len(batch), -1)
            done += len(batch)
        return vectors

    def _batches(self, query: str, rows: int) -> Iterator[pa.RecordBatch]:
        with self.cursor() as cursor:
            yield from cursor.sql(query).to_arrow_reader(rows)

    def _weights(self) -> "csr_array":
        from scipy.sparse import csr_array

        columns = self.frame("SELECT coalesce(dimension, -1) FROM _store.contexts ORDER BY number")
        dimension = columns.to_series().to_numpy()
        targets, cells = self.frame(
            "SELECT (FROM _store.words SELECT count(*)), (FROM _store.counts SELECT count(*)) AS n"
        ).row(0)
        rows = np.full(targets, -1)
        rows[self.words["number"].to_numpy()] = np.arange(self.words.height)
        indices, values = np.empty(cells, np.int32), np.empty(cells, np.float32)
        lengths, done = np.zeros(self.words.height + 1, dtype=np.int32), 0
        for batch in self._batches("SELECT target, context, weight FROM _store.counts", 1 << 20):
            target, context, weight = (column.to_numpy() for column in batch.columns)
            row, column = rows.take(target), dimension.take(context)
            kept = np.flatnonzero((row >= 0) & (column >= 0) & (weight != 0))
            indices[done : done + len(kept)] = column.take(kept)
            values[done : done + len(kept)] = weight.take(kept)
            lengths[1:] += np.bincount(row.take(kept), minlength=self.words.height)
            done += len(kept)
        return csr_array(
            (values[:done], indices[:done], np.cumsum(lengths, dtype=np.int32)),
            shape=(self.words.height, self.dimensions),
        )

    def vectors(self, rows: Ints | slice) -> Floats:
        """Some words' vectors, dense and in double precision."""
        chosen = self.matrix[rows]
        return (chosen if isinstance(chosen, np.ndarray) else chosen.toarray()).astype(np.float64)

    def blocks(self, count: int) -> list[slice]:
        """Cut `count` rows into runs, each small enough to hold its dense vectors in memory."""
        return slices(count, max(1, _VALUES_AT_ONCE // 4 // self.dimensions))

    def _first(self, key: pl.Expr, asked: pl.Series) -> pl.Series:
        """The row of the commonest word that has each key, or null."""
        rows = self.words.select(key.alias("key")).with_row_index().drop_nulls()
        rows = rows.unique("key", keep="first")
        found = asked.replace_strict(
            rows["key"], rows["index"], default=None, return_dtype=pl.Int64
        )
        return found.cast(pl.Int64)

    def rows_of(self, forms: pl.Series, tags: pl.Series | None) -> Ints:
        """Look up forms with their tags, first as written and then in lower case.

        A form has its commonest class if it comes without a tag. A form that the model holds
        without a tag fits every tag.
        """
        if tags is None:
            tags = pl.repeat(None, len(forms), dtype=pl.String, eager=True)
        free = tags.is_null() | (tags == "")
        # Imported and older models may spell a word with either apostrophe, or with both.
        form = pl.col("form").str.replace_all(CURLY_APOSTROPHE, "'", literal=True)
        forms = plain_apostrophes(forms)
        spellings = [
            (form, forms),
            (_folded(form), pl.select(_folded(pl.lit(forms))).to_series()),
        ]
        found = []
        for key, asked in spellings:
            found += [
                self._first(key + "/" + pl.col("tag"), asked + "/" + tags),
                self._first(key + "/" + pl.col("upos"), asked + "/" + tags),
                self._first(pl.when(pl.col("tag").is_null()).then(key), asked),
            ]
        found += [self._first(key, asked).set(~free, None) for key, asked in spellings]
        return pl.select(pl.coalesce(*found, -1)).to_series().to_numpy()

    def find(self, words: Iterable[str | None], tag: str | None = None) -> Ints:
        """The rows of words as users write them: `take/VERB`, or `take` for `tag` or any class."""
        written = pl.Series("word", list(words), pl.String).str.strip_chars()
        whole = self.rows_of(written, pl.Series([tag] * len(written), dtype=pl.String))
        parts = written.str.extract_groups(r"^(.+)/([^/]+)$").struct.unnest()
        for tags in (parts[:, 1].str.to_uppercase(), parts[:, 1]):
            tagged = self.rows_of(parts[:, 0], tags)
            whole = np.where(tagged >= 0, tagged, whole)
        return whole

    def row(self, word: str) -> int:
        """The row of one word, or an error that says what the model has instead."""
        row = int(self.find([word])[0])
        if row >= 0:
            return row
        from difflib import get_close_matches

        near = get_close_matches(word, self.words["word"].head(30_000).to_list(), n=3)
        hint = f" It has {', '.join(near)}." if near else ""
        raise WorkbenchError(
            f"The model '{self.name}' has no vector for '{word}'.{hint} "
            f"The table {self.name}.words lists its words."
        )
