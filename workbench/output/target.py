"""The file that a user asked for."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from workbench.core.errors import WorkbenchError
from workbench.core.files import replacing


def check_target(path: Path, endings: Collection[str]) -> None:
    if path.suffix.lower() not in endings:
        raise WorkbenchError(f"Cannot write '{path.name}'. End the name with {', '.join(endings)}.")
    if not path.parent.is_dir():
        raise WorkbenchError(f"Cannot write {path}: there is no folder {path.parent}.")


@contextmanager
def writing(path: Path, endings: Collection[str]) -> Iterator[BinaryIO]:
    """An open file, which takes the place of `path` once it is whole."""
    check_target(path, endings)
    try:
        with replacing(path) as partial, partial.open("wb") as file:
            yield file
    except OSError as error:
        raise WorkbenchError(f"Cannot write {path}: {error.strerror or error}.") from None
