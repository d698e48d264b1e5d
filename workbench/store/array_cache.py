"""Arrays that are derived from a corpus, kept in cache/ as files that all processes map.

The cache only saves time. A file that is missing, damaged or another corpus's is made again from
the corpus file, and an array that cannot be written stays in memory.

A file is one line of JSON that describes its arrays, then the arrays, then a checksum. Verifying a
large file takes too long to do at every start. So a *seal* beside it records the size and the
times that it had when it was last verified, and any later change to the file breaks the seal.
"""

import gc
import json
import math
import mmap
import os
import re
import shutil
import sys
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar
from weakref import WeakSet

import numpy as np
from numpy.typing import DTypeLike, NDArray

from workbench.core.errors import WorkbenchError
from workbench.core.files import clear_leftovers, locked, replacing
from workbench.core.task import checkpoint, progress
from workbench.core.version import VERSION

Arrays = dict[str, NDArray[Any]]
Scalar = TypeVar("Scalar", bound=np.generic)
# Another release may derive other arrays. So may a change between releases: it raises the number.
_EDITION = f"{VERSION}-3"
SMALLEST_MAPPED = 1 << 20  # bytes; a smaller file is read, and verified each time
_ALIGNMENT = 64
_CHECKSUM_BYTES = 4
_READ_BYTES = 1 << 20
_PATIENCE = 120  # seconds to wait for another process that is writing the same file


class Layout(NamedTuple):
    """An array in a file, as the file's first line describes it."""

    name: str
    dtype: str
    shape: tuple[int, ...]

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize


def _folder(workspace: Path, fingerprint: str) -> Path:
    return workspace / "cache" / "arrays" / _file_name(f"{fingerprint}-{_EDITION}")


def _file_name(name: str) -> str:
    """Names may hold users' text, and letter case does not tell files apart on every system."""
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', name)[:40]}-{zlib.crc32(name.encode()):08x}"


class ArrayCache:
    """The named arrays of one corpus. They are read-only."""

    def __init__(self, corpus_file: Path, fingerprint: str) -> None:
        self._corpus_file = corpus_file
        self._fingerprint = fingerprint
        self._folder = _folder(corpus_file.parent.parent, fingerprint)
        self._mapped: dict[Path, os.stat_result] = {}
        self._maps: WeakSet[mmap.mmap] = WeakSet()

    def arrays(self, name: str, build: Callable[[], Mapping[str, NDArray[Any]]]) -> Arrays:
        """The arrays of numbers that are kept under a name. If there are none, `build` makes them.

        They must depend on nothing but the name, and the corpus's tokens, documents and regions.
        """
        if (kept := self._load(name)) is not None:
            return kept
        built = dict(build())
        layouts = [Layout(key, array.dtype.str, array.shape) for key, array in built.items()]
        parts = (part for array in built.values() for part in (array, _padding(array.nbytes)))
        return self._stored(name, layouts, parts) or built

    def array(self, name: str, build: Callable[[], NDArray[Scalar]]) -> NDArray[Scalar]:
        """Like `arrays`, for one array."""
        return self.arrays(name, lambda: {"": build()})[""]

    def streamed(
        self, name: str, dtype: DTypeLike, length: int, parts: Iterable[NDArray[Any]]
    ) -> NDArray[Any] | None:
        """An array that is written a part at a time, or None if it cannot be kept.

        `parts` is only iterated over if the array is not there yet.
        """
        layout = Layout("", np.dtype(dtype).str, (length,))
        kept = self._load(name) or self._stored(
            name, [layout], chain(parts, [_padding(layout.bytes)])
        )
        return kept[""] if kept else None

    def _path(self, name: str) -> Path:
        return self._folder / f"{_file_name(name)}.arrays"

    def _load(self, name: str) -> Arrays | None:
        path = self._path(name)
        with suppress(OSError), path.open("rb") as file:
            status = os.fstat(file.fileno())
            is_large = status.st_size >= SMALLEST_MAPPED
            if not (_is_sealed(path, file, status) if is_large else _is_whole(file, status)):
                return None
            file.seek(0)
            line = file.readline()
            header = json.loads(line)
            if header["key"] != [self._fingerprint, _EDITION, name]:
                return None
            contents: mmap.mmap | bytes
            if is_large:
                contents = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                self._mapped[path] = status
                self._maps.add(contents)
            else:
                contents = line + file.read()
            offset, arrays = len(line), {}
            for layout in map(Layout._make, header["arrays"]):
                flat = np.frombuffer(contents, layout.dtype, math.prod(layout.shape), offset)
                arrays[layout.name] = flat.reshape(layout.shape)
                offset += layout.bytes + len(_padding(layout.bytes))
            return arrays
        return None

    def _stored(
        self, name: str, layouts: list[Layout], parts: Iterable[NDArray[Any]]
    ) -> Arrays | None:
        """Write a file and load it. None if the disk does not allow that."""
        if not self._corpus_file.exists():  # its cache was removed with it
            return None
        path = self._path(name)
        header = json.dumps({"key": [self._fingerprint, _EDITION, name], "arrays": layouts})
        line = header.encode() + b" " * (-(len(header) + 1) % _ALIGNMENT) + b"\n"
        with suppress(OSError), ExitStack() as held:
            if not _wait_for_lock(path, held):
                return None
            if (kept := self._load(name)) is not None:  # another process was first
                return kept
            # The cache must not take the last of the space that the user's own work needs.
            if shutil.disk_usage(self._folder).free < 2 * sum(each.bytes for each in layouts):
                return None
            with replacing(path) as partial, partial.open("wb") as file:
                checksum = 0
                for part in chain([np.frombuffer(line, np.uint8)], parts):
                    contents = np.ascontiguousarray(part).reshape(-1).view(np.uint8).data
                    checksum = _crc32(contents, checksum)
                    file.write(contents)
                file.write(checksum.to_bytes(_CHECKSUM_BYTES))
            return self._load(name)
        return None

    def is_intact(self) -> bool:
        """False if a file was changed while it was mapped here. Its arrays must not be used."""
        for path, then in list(self._mapped.items()):
            with suppress(OSError):  # a file that was deleted or replaced stays mapped as it was
                now = path.stat()
                is_changed = (now.st_size, now.st_mtime_ns) != (then.st_size, then.st_mtime_ns)
                if is_changed and os.path.samestat(now, then):
                    return False
        return True

    def release_pages(self) -> None:
        """Take what was read out of this process's memory. The system's file cache keeps it."""
        if sys.platform != "win32":
            for mapped in list(self._maps):
                mapped.madvise(mmap.MADV_DONTNEED)

    def _files(self) -> list[Path]:
        return list(self._folder.glob("[!.]*.arrays"))

    def size(self) -> int:
        """The bytes that the files take."""
        total = 0
        for path in self._files():
            with suppress(OSError):
                total += path.stat().st_size
        return total

    def remove_damaged(self) -> int:
        """Verify every file, whatever its seal says. Returns how many were damaged."""
        damaged = 0
        for path in self._files():
            with suppress(OSError):
                with path.open("rb") as file:
                    if _is_whole(file, os.fstat(file.fileno())):
                        continue
                damaged += 1
                _seal_of(path).unlink(missing_ok=True)
                path.unlink()
        return damaged


class NoCache(ArrayCache):
    """Keeps nothing: for what is quicker to make than to store, or belongs to no stored corpus."""

    def __init__(self) -> None:
        self._mapped, self._maps = {}, WeakSet()

    def _load(self, name: str) -> None:
        return None

    def _stored(self, name: str, layouts: list[Layout], parts: Iterable[NDArray[Any]]) -> None:
        return None


def remove_other_caches(workspace: Path, fingerprints: Collection[str]) -> None:
    """Remove the arrays of all corpora but these, and the files that killed writers left.

    Windows cannot delete a file that a process has mapped. Such a file stays until a later call.
    """
    wanted = {_folder(workspace, fingerprint) for fingerprint in fingerprints}
    for folder in list((workspace / "cache" / "arrays").glob("*")):
        if folder in wanted:
            with suppress(OSError):
                clear_leftovers(folder)
            continue
        shutil.rmtree(folder, ignore_errors=True)
        if folder.exists():
            gc.collect()  # a corpus that this process has let go of may still have its files mapped
            shutil.rmtree(folder, ignore_errors=True)


def _wait_for_lock(path: Path, held: ExitStack) -> bool:
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        with suppress(WorkbenchError):
            held.enter_context(locked(path, 0.2))
            return True
        progress("Waiting for another workbench to index the corpus", 0)
    return False


def _padding(size: int) -> NDArray[np.uint8]:
    return np.zeros(-size % _ALIGNMENT, dtype=np.uint8)


def _crc32(contents: bytes | memoryview, checksum: int) -> int:
    from isal import isal_zlib  # several times as fast as zlib

    return isal_zlib.crc32(contents, checksum)


def _is_whole(file: BinaryIO, status: os.stat_result) -> bool:
    """Whether a file ends with the checksum of all that comes before."""
    length, checksum = status.st_size - _CHECKSUM_BYTES, 0
    for start in range(0, length, _READ_BYTES):
        checkpoint()
        checksum = _crc32(file.read(min(_READ_BYTES, length - start)), checksum)
    return length > 0 and file.read() == checksum.to_bytes(_CHECKSUM_BYTES)


def _seal_of(path: Path) -> Path:
    return path.with_suffix(".seal")


def _is_sealed(path: Path, file: BinaryIO, status: os.stat_result) -> bool:
    """Whether a file is as it was when it was verified. If not, it is verified now."""
    seal = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode()
    with suppress(OSError):
        if _seal_of(path).read_bytes() == seal:
            return True
    if not _is_whole(file, status):
        return False
    with suppress(OSError):
        _seal_of(path).write_bytes(seal)
    return True
