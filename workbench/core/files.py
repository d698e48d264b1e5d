"""Writing a file so that it is either whole or absent."""

import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from glob import escape
from pathlib import Path

from workbench.core.errors import WorkbenchError

PARTIAL = ".partial"
_FORMER = ".former"  # a file that was moved aside for its successor
_PATIENCE = 2  # seconds


def user_path(name: str | os.PathLike[str]) -> Path:
    """A path in which ~ is the home folder. In ~hits.csv it is part of the file's name."""
    path = Path(name)
    if len(path.parts) == 1 and path.name != "~":
        return path
    return Path(os.path.expanduser(path))  # noqa: PTH111  # `Path.expanduser` fails on ~nobody/a


def _hidden_beside(target: Path, ending: str) -> Path:
    return target.with_name(f".{target.name}.{secrets.token_hex(4)}{ending}")


@contextmanager
def replacing(target: Path, *, while_open: bool = False) -> Iterator[Path]:
    """Yield a temporary path beside `target`; on success it is flushed and replaces it.

    `while_open` is for a DuckDB file that others may be reading. Its writer must hold `locked`,
    and its readers must find it through `files_in`.
    """
    partial = _hidden_beside(target, PARTIAL)
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        patiently(lambda: _swap(partial, target) if while_open else partial.replace(target))
    finally:
        with suppress(PermissionError):  # it is still open after a failure, and is cleared later
            partial.unlink(missing_ok=True)


def patiently(change: Callable[[], object]) -> None:
    """Rename or delete a file. Windows refuses while a reader or a virus scanner has it open."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            change()
            return
        except PermissionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _swap(new: Path, target: Path) -> None:
    """Windows cannot replace a file that DuckDB has open, but can rename it out of the way."""
    try:
        new.replace(target)
    except PermissionError:
        if not target.exists():
            raise
        target.rename(_hidden_beside(target, _FORMER))
        try:
            new.rename(target)
        finally:
            _settle_swap(target)


def _settle_swap(target: Path) -> None:
    """Drop the file that was moved aside or, if no new one took its place, put it back."""
    for former in target.parent.glob(f".{escape(target.name)}.*{_FORMER}"):
        if target.exists():
            _discard(former, target)
        else:
            former.rename(target)


def remove_file(target: Path) -> None:
    """Delete a file that others may be reading. The caller holds `locked`."""
    patiently(lambda: _discard(target, target))


def _discard(file: Path, target: Path) -> None:
    # On Windows a deleted file keeps its name until its last reader closes it.
    leftover = file.rename(_hidden_beside(target, PARTIAL))
    with suppress(PermissionError):
        leftover.unlink()


def files_in(folder: Path, ending: str) -> list[Path]:
    """The visible files with that ending, also one whose writer was killed while it swapped it."""
    files = list(folder.glob("*"))
    if aside := [file for file in files if file.name.endswith(_FORMER)]:
        for former in aside:
            with suppress(WorkbenchError, OSError), locked(_target_of(former), _PATIENCE):
                pass
        files = list(folder.glob("*"))
    return [file for file in files if file.suffix == ending and not file.name.startswith(".")]


def is_in_use(path: Path) -> bool:
    """Whether another program has the file open in a way that keeps DuckDB from writing it."""
    try:
        with path.open("rb+") as file:
            if sys.platform != "win32":
                import fcntl

                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return os.access(path, os.W_OK)
    except OSError:
        return False
    return False


@contextmanager
def locked(target: Path, seconds: float) -> Iterator[None]:
    """Lock `target` for writing, and tidy up after a writer that was killed."""
    from filelock import FileLock, Timeout

    root = target.parent
    (root / ".locks").mkdir(parents=True, exist_ok=True)
    lock = FileLock(root / ".locks" / target.name.lower())
    try:
        held = lock.acquire(timeout=seconds, poll_interval=0.002)
    except Timeout:
        raise WorkbenchError(
            f"Another workbench is writing {target}. Try again when it has finished."
        ) from None
    with held:
        try:
            _settle_swap(target)
            _clear_partials(target)
            yield
        finally:
            _clear_partials(target)


def clear_leftovers(folder: Path) -> int:
    """Remove the partial files in a folder whose writers are gone. Returns how many there were."""
    cleared = 0
    for leftover in list(folder.glob(f".*{PARTIAL}*")):  # DuckDB adds .wal to the name
        # A writer that is still at work holds the lock.
        with suppress(WorkbenchError), locked(_target_of(leftover), 0):
            cleared += not leftover.exists()
    return cleared


def _target_of(hidden: Path) -> Path:
    name = re.sub(rf"\.\w+({re.escape(PARTIAL)}|{re.escape(_FORMER)})(\.\w+)?$", "", hidden.name)
    return hidden.with_name(name[1:])


def _clear_partials(target: Path) -> None:
    for leftover in target.parent.glob(f".{escape(target.name)}.*{PARTIAL}*"):
        with suppress(PermissionError, FileNotFoundError):  # on Windows, a reader may have it open
            if leftover.is_dir():
                shutil.rmtree(leftover)
            else:
                leftover.unlink()
