"""The workspace folder: finding, creating, renaming and removing its corpora and models."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TypeVar

import duckdb
from platformdirs import user_data_path

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.files import (
    clear_leftovers,
    files_in,
    locked,
    patiently,
    remove_file,
    replacing,
    user_path,
)
from workbench.core.task import interruptible
from workbench.core.wording import unknown
from workbench.store.array_cache import remove_other_caches
from workbench.store.code_places.places import describe_coded_words
from workbench.store.corpus import StoredCorpus
from workbench.store.database import Connection, Database, attach, connect, first_line, start_file
from workbench.store.notes import Notes

Kind = Literal["corpus", "model"]
Opened = TypeVar("Opened", bound=Database)
FOLDERS: dict[Kind, str] = {"corpus": "corpora", "model": "models"}
# DuckDB's own catalogs and schemas, and those that the SQL console adds.
RESERVED_NAMES = {
    *("main", "temp", "system", "memory", "information_schema", "pg_catalog"),
    *("notes", "codings", "steps"),
}


def check_name(kind: str, name: str) -> str:
    """Names become file names and SQL names, so they are kept plain."""
    if not re.fullmatch(r"[^\W_][\w-]{0,63}", name):
        raise WorkbenchError(
            f"'{name}' cannot name a {kind}. Use up to 64 letters, digits, _ and -, "
            "starting with a letter or a digit."
        )
    if sys.platform == "win32" and re.fullmatch(r"(?i)aux|con|nul|prn|(com|lpt)\d", name):
        raise WorkbenchError(f"Windows keeps the name '{name}' for a device. Choose another.")
    return name


@contextmanager
def _naming_a_holder(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        if str(path) not in (error.filename, error.filename2):
            raise
        raise WorkbenchError(
            f"Cannot change {path}: {error.strerror}. If another program has it open, close that."
        ) from None


class Folder:
    """One workspace on disk. A file stays open until another process replaces it."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        chosen = path or os.environ.get("WORKBENCH_WORKSPACE") or user_data_path("workbench", False)
        self.path = user_path(chosen).resolve()
        if self.path.is_file():
            raise WorkbenchError(f"A workspace is a folder, and {self.path} is a file.")
        self.notes = Notes(self.path, lambda: self.names("corpus"))
        self._open: dict[Path, tuple[tuple[int, int, int], Database]] = {}

    def names(self, kind: Kind) -> list[str]:
        return sorted(file.stem for file in files_in(self.path / FOLDERS[kind], ".duckdb"))

    def file(self, kind: Kind, name: str) -> Path:
        """The file of an existing corpus or model. As in SQL, letter case does not matter."""
        names = self.names(kind)
        for known in names:
            if known.lower() == name.lower():
                return self.path / FOLDERS[kind] / f"{known}.duckdb"
        if not names and kind == "corpus":
            raise WorkbenchError(
                f"There is no corpus '{name}': the workspace {self.path} has none yet. "
                "Add one with `workbench import` or `workbench demo`."
            )
        raise WorkbenchError(unknown(kind, name, names))

    def corpus(self, name: str) -> StoredCorpus:
        return self.open("corpus", name, StoredCorpus)

    def model(self, name: str) -> Database:
        return self.open("model", name, Database)

    def open(self, kind: Kind, name: str, reader: type[Opened]) -> Opened:
        """The file as an instance of `reader`, which keeps what it has loaded between calls."""
        path = self.file(kind, name)
        status = path.stat()
        identity = (status.st_ino, status.st_mtime_ns, status.st_size)
        seen, opened = self._open.get(path, (None, None))
        if seen != identity or not isinstance(opened, reader) or not opened.is_intact():
            opened = reader(path)
            self._open[path] = (identity, opened)
        return opened

    def changed_sources(self, model: Database) -> list[str]:
        """The corpora that a model was built from (its fact `built_on`) and that differ now."""
        return [
            name
            for name, fingerprint in model.facts.get("built_on", {}).items()
            if name in self.names("corpus") and self.corpus(name).fingerprint != fingerprint
        ]

    def _path_for_new(self, kind: Kind, name: str, replace: bool) -> Path:
        """Where a new corpus or model goes. A name that is reserved or taken is refused."""
        if check_name(kind, name).lower() in RESERVED_NAMES:
            raise WorkbenchError(f"SQL uses the name '{name}' itself. Choose another.")
        for other in FOLDERS:
            if name.lower() not in map(str.lower, self.names(other)):
                continue
            if other != kind:
                raise WorkbenchError(f"A {other} is called '{name}'. Choose another name.")
            if not replace:
                raise WorkbenchError(
                    f"The {kind} '{name}' exists. Choose another name, or use --replace."
                )
            return self.file(kind, name)
        return self.path / FOLDERS[kind] / f"{name}.duckdb"

    @contextmanager
    def creating(self, kind: Kind, name: str, *, replace: bool = False) -> Iterator[Connection]:
        """A connection to a new file, which appears only if the block succeeds.

        The block must record a `fingerprint` of the contents with `write_facts`.
        """
        target = self._path_for_new(kind, name, replace)
        self.clear_leftovers()
        with (
            _naming_a_holder(target),
            locked(target, 0),
            replacing(target, while_open=True) as partial,
        ):
            self._path_for_new(kind, name, replace)
            try:
                spill = {"temp_directory": f"{partial}.spill", "memory_limit": "1GB"}
                with connect(**spill) as connection, interruptible(connection.interrupt):
                    attach(connection, partial, "file", writable=True)
                    connection.execute("USE file")
                    start_file(connection)
                    yield connection
                    connection.execute("CHECKPOINT file; USE memory; DETACH file")
            except (
                duckdb.IOException,
                duckdb.TransactionException,
                duckdb.FatalException,
            ) as error:
                raise WorkbenchError(f"Could not write {target}: {first_line(error)}") from None
            if kind == "corpus" and target.exists():
                self._describe_coded_words(name)
            self._open.pop(target, None)
        if kind == "corpus":
            self.sweep_cache()

    def sweep_cache(self) -> None:
        """Remove the cached arrays of corpora that were replaced or removed."""
        fingerprints = []
        for name in self.names("corpus"):
            with suppress(WorkbenchError, KeyError, ValueError, OSError):  # it is damaged
                fingerprints.append(Database(self.file("corpus", name)).fingerprint)
        remove_other_caches(self.path, fingerprints)

    def _describe_coded_words(self, corpus: str) -> None:
        """Let the codes follow their words into the corpus that will get this name next."""
        try:
            if self.notes.contents().codings_of(self.file("corpus", corpus).stem):
                describe_coded_words(self.notes, self.corpus(corpus))
        except Cancelled:
            raise
        except WorkbenchError:
            pass  # A damaged corpus must be replaceable. Its codes still have their checks.

    def clear_leftovers(self) -> int:
        """Remove what killed writers left behind. Returns the number of files."""
        return sum(
            clear_leftovers(self.path / name) for name in (".", "sessions", *FOLDERS.values())
        )

    def rename(self, kind: Kind, name: str, new_name: str) -> None:
        """Rename the file and move its codings: both, or neither."""
        source = self.file(kind, name)
        if new_name.lower() in map(str.lower, self.names(kind)):
            raise WorkbenchError(f"The {kind} '{new_name}' exists. Choose another name.")
        target = self._path_for_new(kind, new_name, replace=False)
        with locked(source, 0), locked(target, 0):
            self._open.pop(source, None)
            if any(owner.lower() == new_name.lower() for owner, _ in self.notes.contents().anchors):
                raise WorkbenchError(
                    f"Codings of an earlier '{new_name}' are still stored. Choose another name."
                )
            self._path_for_new(kind, new_name, replace=False)
            renamed = False
            try:
                with self.notes.moving_codings(source.stem, new_name):
                    patiently(lambda: source.rename(target))
                    renamed = True
            except BaseException as error:
                if renamed:  # the codings could not be saved
                    target.rename(source)
                if isinstance(error, OSError):
                    raise WorkbenchError(f"Cannot rename {source}: {error.strerror}.") from None
                raise

    def remove(self, kind: Kind, name: str) -> None:
        path = self.file(kind, name)
        with _naming_a_holder(path), locked(path, 0):
            if kind == "corpus":
                self._describe_coded_words(name)
            self._open.pop(path, None)
            remove_file(path)
        if kind == "corpus":
            self.sweep_cache()
