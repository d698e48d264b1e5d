"""Verify every file of the workspace, and clear what interrupted work left behind."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import polars as pl

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.result import Result
from workbench.core.step import Parameters
from workbench.core.task import progress
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.sessions.file import read_session
from workbench.store.corpus import StoredCorpus
from workbench.store.database import Database
from workbench.store.folder import Folder
from workbench.store.notes import Notes
from workbench.store.statements import quote_name, statement


class Check(Parameters):
    """Reads all corpora, models, codings and sessions completely. If a file is damaged, it is
    named, and the exit status is 1. The other files can still be used.
    """


def _read_through(database: Database) -> None:
    """DuckDB verifies the checksum of each block that it reads."""
    tables = database.frame(
        "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = 'file'"
    )
    for place in tables.rows():
        database.frame(f"SELECT bit_xor(hash(COLUMNS(*))) FROM {'.'.join(map(quote_name, place))}")


def _corpus(path: Path) -> str:
    corpus = StoredCorpus(path)
    _read_through(corpus)
    if set(corpus.frame(statement("check_corpus")).row(0)) != {corpus.size}:
        raise WorkbenchError(f"{path} is damaged: its tokens, lexicon and documents disagree.")
    if damaged := corpus.cache.remove_damaged():
        return f"Removed {counted(damaged, 'damaged file')} from its cache. Nothing is lost."
    return ""


def _model(folder: Folder, path: Path) -> str:
    model = Database(path)
    _read_through(model)
    with suppress(WorkbenchError):  # a damaged corpus has its own row
        return "".join(f"Stale: '{name}' has changed." for name in folder.changed_sources(model))
    return ""


def _notes(folder: Folder) -> str:
    notes = Notes(folder.path)
    for name in notes.contents().tables:
        notes.table(name)
    return ""


def _session(path: Path) -> str:
    read_session(path)
    return ""


def _checks(folder: Folder) -> Iterator[tuple[Path, Callable[[], str]]]:
    """Each file, and a function that checks it and returns a remark or raises an error."""
    for name in folder.names("corpus"):
        yield folder.file("corpus", name), partial(_corpus, folder.file("corpus", name))
    for name in folder.names("model"):
        yield folder.file("model", name), partial(_model, folder, folder.file("model", name))
    if folder.notes.path.exists():
        yield folder.notes.path, partial(_notes, folder)
    for path in sorted(folder.path.glob("sessions/[!.]*.toml")):
        yield path, partial(_session, path)


def run(context: Context, options: Check) -> Result:
    folder, rows = context.folder, []
    checks = list(_checks(folder))
    for number, (path, check) in enumerate(checks):
        progress("Checking", number, len(checks))
        try:
            state, detail = "ok", check()
        except Cancelled:
            raise
        except WorkbenchError as error:
            state, detail = "unreadable", str(error)
        rows.append((path.relative_to(folder.path).as_posix(), state, detail))
    folder.sweep_cache()
    if cleared := folder.clear_leftovers():
        context.note(f"Removed {counted(cleared, 'file')} that interrupted work had left behind.")
    with suppress(WorkbenchError):  # damaged notes have their own row
        for corpus, coding in folder.notes.contents().anchors:
            if corpus not in folder.names("corpus"):
                context.note(
                    f"The coding '{coding}' belongs to the corpus '{corpus}', which is not in the "
                    "workspace. It applies again when a corpus is imported under that name."
                )
    failure = None
    if faulty := [file for file, state, _ in rows if state != "ok"]:
        failure = f"Unreadable: {', '.join(faulty)}. The other files are undamaged."
    return Result(
        {
            "files": pl.DataFrame(
                rows, dict.fromkeys(["file", "state", "detail"], pl.String), orient="row"
            )
        },
        failure=failure,
    )
