"""DuckDB files that are written once and afterwards only read: corpora and models."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from workbench.core.errors import WorkbenchError
from workbench.core.task import CORES, interruptible
from workbench.core.version import VERSION
from workbench.store.statements import quote_name, quote_text

Connection = duckdb.DuckDBPyConnection
FORMAT = 1  # of models
NOTES_FORMAT = 2  # format 1 had no context for a code
CORPUS_FORMAT = 2  # format 1 had no regions, multiword tokens or columns outside the lexicon


def connect(**settings: Any) -> Connection:
    """A private in-memory instance, which loads no extension and sees no Python variable."""
    config = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(":memory:", config={"temp_directory": "", **config, **settings})
    connection.execute("SET python_enable_replacements = false; SET enable_progress_bar = false")
    return connection


def attach(connection: Connection, path: Path, name: str, *, writable: bool = False) -> None:
    mode = "" if writable else " (READ_ONLY)"
    connection.execute(f"ATTACH {quote_text(path)} AS {quote_name(name)}{mode}")


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def is_damage(error: Exception) -> bool:
    """Whether a file is damaged. DuckDB has no exception class for a failed checksum."""
    return isinstance(error, duckdb.SerializationException) or str(error).startswith("Corrupt")


def create_table(connection: Connection, table: str, frame: Any) -> None:
    """Store a Polars frame or an Arrow table. `table` is SQL, and so is quoted already."""
    connection.register("_incoming", frame.to_arrow() if isinstance(frame, pl.DataFrame) else frame)
    connection.execute(f"CREATE OR REPLACE TABLE {table} AS FROM _incoming")
    connection.unregister("_incoming")


def readable(relation: Any) -> Any:
    """The relation with its intervals as text, since Polars has no type for them."""
    kinds = [str(kind) for kind in relation.types]
    if not any("INTERVAL" in kind for kind in kinds):
        return relation
    columns = []
    for number, (name, kind) in enumerate(zip(relation.columns, kinds, strict=True), 1):
        cast = "::VARCHAR" if "INTERVAL" in kind else ""
        columns.append(f"#{number}{cast} AS {quote_name(name)}")
    return relation.project(", ".join(columns))


def frame_of(table: Any) -> pl.DataFrame:
    """An Arrow result as a frame. A repeated name gets _1, and sums become plain integers."""
    names: list[str] = []
    for name in table.column_names:
        while name in names:
            name += "_1"
        names.append(name)
    frame = pl.DataFrame(table.rename_columns(names))
    for column in frame.get_columns():
        if column.dtype == pl.Decimal(38, 0):  # the type of DuckDB's sums
            integers = column.cast(pl.Int64, strict=False)
            if integers.count() == column.count():
                frame = frame.with_columns(integers)
    return frame


def write_facts(connection: Connection, facts: Mapping[str, Any]) -> None:
    """Record what is known about the file as a whole. Values are anything that JSON holds."""
    for key, value in facts.items():
        connection.execute(
            "INSERT OR REPLACE INTO _store.facts VALUES (?, ?)", [key, json.dumps(value)]
        )


def start_file(connection: Connection) -> None:
    """Give a new, empty file its schema and its format version."""
    connection.execute("CREATE SCHEMA _store")
    connection.execute("CREATE TABLE _store.facts (key VARCHAR PRIMARY KEY, value VARCHAR)")
    write_facts(connection, {"format": FORMAT, "version": VERSION})


def read_facts(connection: Connection, path: Path) -> dict[str, Any]:
    """The facts of the file attached as `file`, which must not come from a later release."""
    rows = connection.sql("SELECT key, value FROM file._store.facts").fetchall()
    facts = {key: json.loads(value) for key, value in rows}
    latest = {"corpus": CORPUS_FORMAT, "notes": NOTES_FORMAT}.get(facts.get("kind", ""), FORMAT)
    if facts["format"] > latest:
        raise WorkbenchError(
            f"{path} has format {facts['format']}, and this workbench reads up to {latest}. "
            "Upgrade workbench to open it."
        )
    return facts


class Database:
    """An open corpus or model file. Safe to share between threads."""

    def __init__(self, path: Path, **settings: Any) -> None:
        self.path = path
        self.name = path.stem
        self._connection = connect(**settings)
        with self._reporting_damage():
            attach(self._connection, path, "file")
            self.facts = read_facts(self._connection, path)
        self.fingerprint: str = self.facts["fingerprint"]

    def is_intact(self) -> bool:
        """Whether what was loaded from the file can still be used."""
        return True

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            unreadable = isinstance(error, duckdb.IOException | duckdb.CatalogException)
            if not unreadable and not is_damage(error):
                raise
            raise WorkbenchError(
                f"{self.path} is damaged or unreadable ({first_line(error)}). "
                "Restore it from a backup, or make it again with --replace."
            ) from None

    @contextmanager
    def cursor(self) -> Iterator[Connection]:
        """A connection for this thread alone, on which a query can be cancelled."""
        with self._connection.cursor() as cursor, interruptible(cursor.interrupt):
            cursor.execute("USE file")
            with self._reporting_damage():
                yield cursor

    @contextmanager
    def streaming(self) -> Iterator["Database"]:
        """The file opened again with a small buffer, so that DuckDB does not keep what it reads."""
        try:
            again = Database(self.path, memory_limit=f"{32 + 16 * CORES}MB")
        except WorkbenchError:  # removed since it was opened
            yield self
            return
        with again._connection:
            yield again if again.fingerprint == self.fingerprint else self

    def frame(self, query: str, parameters: Sequence[Any] | None = None) -> pl.DataFrame:
        """Run our own SQL. The row order is only defined by an ORDER BY or a plain scan."""
        with self.cursor() as cursor:
            frame: pl.DataFrame = cursor.sql(query, params=parameters).pl()
        return frame
