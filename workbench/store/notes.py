"""notes.duckdb: the user's codings, tables and saved queries.

While one process has the file open, even for reading, no other can write to it. So it is opened
for one short transaction at a time, and is otherwise read from a copy in memory.
"""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import duckdb
import polars as pl

from workbench.core.errors import WorkbenchError
from workbench.core.files import is_in_use, locked, replacing
from workbench.store.database import (
    NOTES_FORMAT,
    Connection,
    attach,
    connect,
    create_table,
    first_line,
    read_facts,
    start_file,
    write_facts,
)
from workbench.store.statements import quote_name, statement

PATIENCE = 30  # seconds
_RECENT_CODES = 1_000
CODE_SCHEMA = pl.Schema(
    dict.fromkeys(["corpus", "coding", "document"], pl.String())
    | dict.fromkeys(["offset", "check"], pl.Int64())
    | dict.fromkeys(["word", "slot", "attribute", "filler", "column", "value"], pl.String())
    | {"context": pl.String()}
)
TOKEN_PLACE = ["document", "offset", "check", "context"]  # see places.py
_CODE_TABLES = ("codes", "recent_codes")


@dataclass(frozen=True)
class Contents:
    """The file at one moment. `codes` is the whole history, oldest first."""

    anchors: dict[tuple[str, str], str] = field(default_factory=dict)  # by (corpus, coding)
    codes: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=CODE_SCHEMA))
    queries: dict[str, str] = field(default_factory=dict)
    tables: tuple[str, ...] = ()

    def codings_of(self, corpus: str) -> list[str]:
        return [name for owner, name in self.anchors if owner == corpus]

    def with_spellings(self, corpora: Iterable[str]) -> "Contents":
        """With the names of corpora spelled as these are. Letter case does not tell them apart."""
        spellings = {name.lower(): name for name in corpora}
        owners = {owner: spellings.setdefault(owner.lower(), owner) for owner, _ in self.anchors}
        if all(old == new for old, new in owners.items()):
            return self
        anchors: dict[tuple[str, str], str] = {}
        for (owner, name), slot in self.anchors.items():
            anchors.setdefault((owners[owner], name), slot)
        codes = self.codes.with_columns(pl.col("corpus").replace(owners))
        return replace(self, anchors=anchors, codes=codes)


def _as_codes(codes: pl.DataFrame) -> pl.DataFrame:
    return codes.match_to_schema(CODE_SCHEMA, missing_columns="insert")


def _upgrade(connection: Connection, path: Path) -> None:
    """Bring the file to today's format before codes are written. Format 1 can be read as it is."""
    if read_facts(connection, path).get("kind") != "notes":
        for table in _CODE_TABLES:
            add = f"ALTER TABLE file._store.{table} ADD COLUMN IF NOT EXISTS context VARCHAR"
            connection.execute(add)
        connection.execute("USE file")
        write_facts(connection, {"kind": "notes", "format": NOTES_FORMAT})
        connection.execute("USE memory")


class Notes:
    def __init__(self, folder: Path, corpora: Callable[[], list[str]] = list) -> None:
        """`corpora` gives the names that the workspace's corpora have at that moment."""
        self._corpora = corpora
        self._respelled: tuple[Contents | None, list[str], Contents] = (None, [], Contents())
        self.path = folder / "notes.duckdb"
        self._copy: tuple[object, Contents] = (None, Contents())
        self._mutex = threading.RLock()

    @cached_property
    def _connection(self) -> Connection:
        return connect(threads=1)

    def _signature(self) -> object:
        files = [path.stat() for path in (self.path, Path(f"{self.path}.wal")) if path.exists()]
        return [(s.st_ino, s.st_mtime_ns, s.st_size) for s in files] or None

    @contextmanager
    def attached(self, connection: Connection, *, writable: bool = False) -> Iterator[Connection]:
        """Hold the file as `file`. The block is one transaction, which is synced at its end."""
        with self._mutex, locked(self.path, PATIENCE), self._attached(connection, writable):
            yield connection

    @contextmanager
    def _attached(self, connection: Connection, writable: bool) -> Iterator[None]:
        try:
            if not self.path.exists():
                self._create()
            self._attach(connection, writable)
            try:
                read_facts(connection, self.path)
                connection.begin()
                try:
                    yield
                except BaseException:
                    connection.rollback()
                    raise
                connection.commit()
            finally:
                connection.execute("DETACH file")
        except duckdb.Error as error:
            vars(self).pop("_connection", None)
            raise WorkbenchError(f"Could not use {self.path}: {first_line(error)}") from None

    def _create(self) -> None:
        with replacing(self.path) as partial, connect() as connection:
            attach(connection, partial, "file", writable=True)
            connection.execute("USE file")
            start_file(connection)
            write_facts(connection, {"kind": "notes", "format": NOTES_FORMAT})
            connection.execute(statement("notes_schema"))
            connection.execute("CHECKPOINT file; USE memory; DETACH file")

    def _attach(self, connection: Connection, writable: bool) -> None:
        deadline, was_free = time.monotonic() + PATIENCE, False
        while True:
            try:
                return attach(connection, self.path, "file", writable=writable)
            except duckdb.IOException:  # some other program may have it open
                # That program may close the file just before it is tested, so try once more.
                if time.monotonic() > deadline or (was_free and not is_in_use(self.path)):
                    raise
                was_free = not is_in_use(self.path)
                time.sleep(0.05)

    def _read(self, connection: Connection) -> Contents:
        def rows(query: str) -> list[tuple[str, ...]]:
            return connection.sql(query).fetchall()

        codes = "FROM file._store.codes UNION ALL FROM file._store.recent_codes"
        tables = "FROM duckdb_tables() WHERE database_name = 'file' AND schema_name = 'main'"
        return Contents(
            {(corpus, name): slot for corpus, name, slot in rows("FROM file._store.codings")},
            _as_codes(connection.sql(codes).pl().sort("serial").drop("serial")),
            dict(connection.sql("FROM file._store.queries").fetchall()),
            tuple(name for (name,) in rows(f"SELECT table_name {tables} ORDER BY 1")),
        )

    def contents(self) -> Contents:
        """The same object for as long as the file and the names of the corpora do not change."""
        with self._mutex:
            signature = self._signature()
            if signature is None and self._copy[0] is not None:
                self._copy = (None, Contents())
            elif signature != self._copy[0]:
                with self.attached(self._connection) as connection:
                    self._copy = (self._signature(), self._read(connection))
            stored = self._copy[1]
            corpora = self._corpora() if stored.anchors else []
            seen, seen_corpora, respelled = self._respelled
            if seen is not stored or seen_corpora != corpora:
                respelled = stored.with_spellings(corpora)
                self._respelled = (stored, corpora, respelled)
            return respelled

    def add_codes(self, corpus: str, coding: str, anchor: str, codes: pl.DataFrame) -> None:
        """Append codes, creating the coding if it is new. On return they are on disk."""
        codes = _as_codes(codes.with_columns(corpus=pl.lit(corpus), coding=pl.lit(coding)))
        with self._mutex, locked(self.path, PATIENCE):
            connection, current = self._connection, self._signature() == self._copy[0]
            with self._attached(connection, writable=True):
                known = self._copy[1] if current else self._read(connection)
                _upgrade(connection, self.path)
                if (corpus, coding) not in known.anchors:
                    insert = "INSERT INTO file._store.codings VALUES (?, ?, ?)"
                    connection.execute(insert, [corpus, coding, anchor])
                connection.register("_new", codes.with_row_index("serial").to_arrow())
                connection.execute(statement("add_codes").format(limit=_RECENT_CODES))
            anchors = dict(known.anchors)
            anchors.setdefault((corpus, coding), anchor)
            updated = replace(known, anchors=anchors, codes=pl.concat([known.codes, codes]))
            self._copy = (self._signature(), updated)

    def move_codes(self, corpus: str, old: pl.DataFrame, new: pl.DataFrame) -> None:
        """Change places. `old` has `coding` and TOKEN_PLACE, and `new` TOKEN_PLACE and `word`."""
        moves = old.hstack(new.select(pl.all().name.prefix("new_")))
        with self.attached(self._connection, writable=True) as connection:
            _upgrade(connection, self.path)
            connection.register("_moves", moves.to_arrow())
            for table in _CODE_TABLES:
                connection.execute(statement("move_codes").format(table=table), {"corpus": corpus})

    @contextmanager
    def moving_codings(self, corpus: str, new_name: str) -> Iterator[None]:
        """Hand a corpus's codings over to its new name, if the block succeeds."""
        if not self.contents().codings_of(corpus):
            yield
            return
        with self.attached(self._connection, writable=True) as connection:
            for table in ("codings", *_CODE_TABLES):
                update = f"UPDATE file._store.{table} SET corpus = ? WHERE lower(corpus) = lower(?)"
                connection.execute(update, [new_name, corpus])
            yield

    def remove_coding(self, corpus: str, coding: str) -> None:
        own = "lower(corpus) = lower(?) AND coding = ?"
        with self.attached(self._connection, writable=True) as connection:
            for table in ("codings", *_CODE_TABLES):
                connection.execute(f"DELETE FROM file._store.{table} WHERE {own}", [corpus, coding])

    def save_own(
        self,
        tables: Mapping[str, pl.DataFrame | None],
        queries: Mapping[str, str | None],
        based_on: Mapping[str, pl.DataFrame],
    ) -> list[str]:
        """Store tables and queries, or drop those that are None.

        `based_on` has the tables as they were read. If one has changed since, nothing is stored.
        """
        if tables or queries:
            with self.attached(self._connection, writable=True) as connection:
                stored = set(self._read(connection).tables)
                for name, frame in tables.items():
                    place = f"file.main.{quote_name(name)}"
                    now = connection.sql(f"FROM {place}").pl() if name in stored else None
                    if now is not None and not (name in based_on and now.equals(based_on[name])):
                        raise WorkbenchError(
                            f"The table '{name}' has changed meanwhile. Try again."
                        )
                    connection.execute(f"DROP TABLE IF EXISTS {place}")
                    if frame is not None:
                        create_table(connection, place, frame)
                for name, text in queries.items():
                    connection.execute("DELETE FROM file._store.queries WHERE name = ?", [name])
                    if text:
                        connection.execute(
                            "INSERT INTO file._store.queries VALUES (?, ?)", [name, text]
                        )
        return [*tables, *queries]

    def table(self, name: str) -> pl.DataFrame:
        """One of the user's own tables."""
        with self.attached(self._connection) as connection:
            frame: pl.DataFrame = connection.sql(f"FROM file.main.{quote_name(name)}").pl()
        return frame
