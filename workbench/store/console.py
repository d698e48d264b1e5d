"""Running users' SQL. Each text gets its own DuckDB instance, which holds just what it names.

The default catalog, `notes`, is a copy in memory of the user's tables; changes are written back.
"""

import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import duckdb
import polars as pl

from workbench.core.errors import WorkbenchError
from workbench.core.rows import FrameRows, Rows
from workbench.core.task import interruptible
from workbench.store import sql_rules
from workbench.store.database import attach, connect, create_table, frame_of, is_damage, readable
from workbench.store.folder import FOLDERS, Folder, Kind
from workbench.store.notes import Contents
from workbench.store.statements import quote_name, statement
from workbench.store.streamed_rows import StreamedRows

_FIRST_ROWS = 2_048
_CATALOG_WORDS = {"information_schema", "duckdb_tables", "duckdb_views", "duckdb_columns"}
Tables = Mapping[tuple[str, ...], Callable[[], pl.DataFrame]]


class Reach(Protocol):
    """What SQL can see. The caller learns from these calls what a result depends on."""

    @property
    def folder(self) -> Folder: ...

    def stored_path(self, kind: Kind, name: str) -> Path: ...

    def own_table(self, name: str) -> pl.DataFrame: ...

    def saved_query(self, name: str) -> str: ...

    def derived_tables(self, wanted: Callable[[str], bool]) -> Tables:
        """Codings and step results whose names are wanted, by (catalog, [schema,] table)."""


@cache
def macros() -> dict[str, str]:
    """The statement that creates each macro of macros.sql."""
    found = re.findall(r"(?ms)^(CREATE TEMP MACRO (\w+).*?;)$", statement("macros"))
    return {name: text for text, name in found}


class Console:
    """If `confined`, the text is data: it can select, and do nothing else."""

    def __init__(self, reach: Reach, text: str, *, confined: bool) -> None:
        self._reach, self._text, self._confined = reach, text, confined
        self._spill = tempfile.TemporaryDirectory(prefix="workbench-", ignore_cleanup_errors=True)
        # With one thread, rows come in corpus order and sums of floats repeat exactly.
        self._connection = connect(threads=1, temp_directory=self._spill.name, memory_limit="3GB")
        self._connection.execute("ATTACH ':memory:' AS notes; USE notes")
        self._own: dict[str, pl.DataFrame] = {}
        self._files: list[Path] = []
        self._notes_fault: WorkbenchError | None = None

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            with interruptible(self._connection.interrupt):
                yield
        except (duckdb.Error, pl.exceptions.PolarsError, OSError) as error:
            if is_damage(error):
                files = " or ".join(map(str, self._files))
                raise WorkbenchError(f"{files} is damaged. Run `workbench check`.") from None
            if self._notes_fault and isinstance(error, duckdb.CatalogException):
                raise self._notes_fault from None
            raise WorkbenchError(self._wording(str(error))) from None

    def _wording(self, message: str) -> str:
        lines = [line for line in message.split("\n\n")[0].splitlines() if line.strip()]
        if "disabled by configuration" in message:
            raise sql_rules.NotData(
                "SQL in a session or a filter cannot use files. Store the data as a table first."
            ) from None
        if "read-only mode" in message:
            return "Corpora and models cannot be changed by SQL. Make a table of your own instead."
        if message.startswith("Catalog Error: Table") or (
            "Catalog" in message and "not exist!" in message
        ):
            names = ", ".join(self._reach.folder.names("corpus")) or "none yet"
            lines[1:] = [f"A corpus has NAME.tokens, NAME.documents and NAME.sentences ({names})."]
        return "SQL: " + "\n".join(lines[:2])

    def _fill(self, frames: Mapping[str, pl.DataFrame]) -> None:
        connection, reach = self._connection, self._reach
        try:
            notes = reach.folder.notes.contents()
        except WorkbenchError as error:  # SQL that needs no notes still runs
            notes, self._notes_fault = Contents(), error
        words = sql_rules.words_in(self._text)
        listing = words & _CATALOG_WORDS or re.search(r"(?i)(^|[;(])\s*show\b", self._text)
        everything = bool(listing) and not self._confined
        queries: dict[str, str] = {}

        def wanted(name: str) -> bool:
            return everything or name.lower() in words

        while fresh := [name for name in notes.queries if wanted(name) and name not in queries]:
            queries |= {name: reach.saved_query(name) for name in fresh}
            words |= sql_rules.words_in(" ".join(queries.values()))
        for kind in FOLDERS:
            for name in filter(wanted, reach.folder.names(kind)):
                try:
                    self._files.append(reach.stored_path(kind, name))
                    attach(connection, self._files[-1], name)
                except WorkbenchError:
                    if not everything:  # one damaged file must not hide the others
                        raise
        self._own = {name: reach.own_table(name) for name in filter(wanted, notes.tables)}
        derived = {place: load() for place, load in reach.derived_tables(wanted).items()}
        for catalog in {place[0] for place in derived}:
            connection.execute(f"ATTACH ':memory:' AS {catalog}")
        for schema in {place[:2] for place in derived if len(place) == 3}:
            connection.execute(f"CREATE SCHEMA IF NOT EXISTS {'.'.join(map(quote_name, schema))}")
        for place, frame in (
            derived | {(name,): frame for name, frame in self._own.items()}
        ).items():
            create_table(connection, ".".join(map(quote_name, place)), frame)
        for name, frame in frames.items():
            connection.register(name, frame.to_arrow())
        used_macros = [macros()[name] for name in macros() if name in words]
        for text in used_macros:
            connection.execute(text)
        self._create_views(list(queries.values()))
        self._browsing = not (queries or used_macros)

    def _create_views(self, waiting: list[str]) -> None:
        """Views may use each other, so go on for as long as any can be made."""
        while waiting:
            failed = []
            for text in waiting:
                try:
                    self._connection.execute(text)
                except duckdb.Error:
                    failed.append(text)
            if len(failed) == len(waiting):
                # It has lost something that it reads. It fails when used, and can be dropped.
                names = [
                    n for n, t in self._reach.folder.notes.contents().queries.items() if t in failed
                ]
                for name in names:
                    self._connection.execute(
                        f"CREATE VIEW {quote_name(name)} AS "
                        "SELECT error('This saved query reads a table that is gone.')"
                    )
                return
            waiting = failed

    def _seal(self, nodes: list[dict[str, Any]] | None) -> None:
        execute = self._connection.execute
        if (
            nodes
            and self._browsing
            and not any(node.get("type") in ("JOIN", "SUBQUERY") for node in nodes)
        ):
            # Else the joins inside the view `tokens` may swap sides and lose the corpus order.
            execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
        execute("SET enable_caching_operators = false")  # they hold small chunks back for later
        if self._confined:
            execute("SET enable_external_access = false")
        execute("SET lock_configuration = true")

    def run(self, frames: Mapping[str, pl.DataFrame] | None = None) -> Rows:
        """The result of the last statement. `frames` are further tables that the text may read."""
        connection = self._connection
        with self._running():
            statements = connection.extract_statements(self._text)
            if not statements:
                raise WorkbenchError("The SQL is empty. Try: FROM sotu.documents")
            nodes = sql_rules.syntax_nodes(connection, self._text)
            if self._confined:
                sql_rules.check_confined(nodes, set(macros()))
            for each in [] if self._confined else statements:
                sql_rules.check_own(connection, each, self._reach.folder.path)
            self._fill(frames or {})
            self._seal(nodes)
            if self._confined:
                return self._streamed(lambda: connection.sql("FROM query(?)", params=[self._text]))
            if nodes and not sql_rules.words_in(self._text) & {
                "insert",
                "update",
                "delete",
                "merge",
                "copy",
            }:
                return self._streamed(lambda: connection.sql(self._text))
            return self._changing(statements)

    def _streamed(self, relation: Callable[[], Any]) -> Rows:
        stream = StreamedRows(
            lambda: readable(relation()).to_arrow_reader(_FIRST_ROWS), self._running
        )
        stream.page(0, _FIRST_ROWS + 1)
        return stream if stream.known_length() is None else FrameRows(stream.frame())

    def _views(self) -> dict[str, str]:
        query = "SELECT view_name, sql FROM duckdb_views() WHERE database_name = 'notes'"
        return dict(self._connection.sql(query).fetchall())

    def _changing(self, statements: list[Any]) -> Rows:
        connection, views = self._connection, self._views()
        for each in statements:
            relation = connection.sql(each.query)
            result = (
                pl.DataFrame()
                if relation is None
                else frame_of(readable(relation).to_arrow_table())
            )
        strays = connection.sql(statement("console_strays")).fetchall()
        if strays:
            raise WorkbenchError(
                f"'{strays[0][0]}' would not be kept, so nothing was changed. Plain tables and "
                "views are stored; make anything else TEMP, and use it in the same text."
            )
        names = connection.sql(
            "SELECT table_name FROM duckdb_tables() WHERE database_name = 'notes'"
        )
        tables = {
            name: connection.sql(f"FROM notes.{quote_name(name)}").pl()
            for (name,) in names.fetchall()
        }
        changed = self._reach.folder.notes.save_own(
            _differences(self._own, tables, lambda a, b: a.schema == b.schema and a.equals(b)),
            _differences(views, self._views(), str.__eq__),
            self._own,
        )
        return FrameRows(
            result if result.width else pl.DataFrame({"changed": changed}, {"changed": pl.String})
        )


def _differences(
    before: Mapping[str, Any], after: Mapping[str, Any], same: Callable[[Any, Any], bool]
) -> dict[str, Any]:
    """What is new or changed, and None for what is gone."""
    gone = dict.fromkeys(before.keys() - after.keys())
    return gone | {
        n: new for n, new in after.items() if n not in before or not same(before[n], new)
    }
