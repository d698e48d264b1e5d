"""Showing a figure or a report in the program that the system has for its kind of file."""

import hashlib
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from workbench.core.errors import WorkbenchError

_KEPT_SECONDS = 7 * 24 * 3600
_PATIENCE = 2  # seconds. An opener that is still running after them has found a viewer


def show(name: str, ending: str, contents: bytes) -> Path:
    """Write a file into the user's cache folder, and open it.

    Each content has a name of its own, since Windows cannot replace a file that a viewer holds.
    """
    folder = user_cache_path("workbench", appauthor=False) / "views"
    stem = re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-")[:40] or "view"
    path = folder / f"{stem}-{hashlib.sha256(contents).hexdigest()[:8]}{ending}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _remove_old_files(folder)
        if not path.is_file() or path.read_bytes() != contents:
            path.write_bytes(contents)
    except OSError as error:
        raise WorkbenchError(f"Cannot write {path}: {error.strerror or error}.") from None
    open_in_viewer(path)
    return path


def _remove_old_files(folder: Path) -> None:
    for file in folder.iterdir():
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                file.unlink()


def open_in_viewer(path: Path) -> None:
    path = path.resolve()
    try:
        is_open = _start_viewer(path)
    except OSError:
        is_open = False
    if not is_open:
        raise WorkbenchError(
            f"No program was found to show {path.suffix} files. You can open this file yourself: "
            f"{path}"
        )


def _start_viewer(path: Path) -> bool:
    if sys.platform == "win32":
        os.startfile(path)
        return True
    # The viewer gets no access to the terminal, which the TUI is drawing on.
    opener = subprocess.Popen(
        ["open" if sys.platform == "darwin" else "xdg-open", str(path)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        return opener.wait(_PATIENCE) == 0
    except subprocess.TimeoutExpired:
        return True
