"""Reading one file as bytes or as UTF-8 lines, also if it is compressed or in an archive."""

import bz2
import codecs
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from isal import igzip, igzip_lib

from workbench.core.errors import FileError
from workbench.core.task import checkpoint

UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": igzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_ENDING = re.compile("[A-Za-z][A-Za-z0-9]{0,7}")
_BLANK_LINE = re.compile(rb"\n[ \t]++\n")
_UNPACKING_ERRORS: Any = (zlib.error, igzip_lib.IsalError, lzma.LZMAError)
HEAD_BYTES = 1 << 16
BLOCK_BYTES = 1 << 24
MAX_LINE_BYTES = 1 << 26
MAX_WHOLE_BYTES = 1 << 31  # for the formats that are read in one piece
# Compression shrinks a corpus 10 to 30 times. A file that grows far more could fill the disk.
MAX_EXPANSION = 500
FREE_EXPANSION_BYTES = 1 << 28


def extension(name: str) -> str:
    """`.txt` for `a/B.TXT`; empty if there is none."""
    stem, _, ending = name.rpartition("/")[2].rpartition(".")
    return f".{ending.lower()}" if stem and _ENDING.fullmatch(ending) else ""


def unpacked_name(name: str) -> str:
    """`a.txt` for `a.txt.gz`."""
    return name.rpartition(".")[0] if extension(name) in UNPACKERS else name


def without_extension(name: str) -> str:
    """`a/1850.sermon` for `a/1850.sermon.txt.gz`."""
    name = unpacked_name(name)
    return name[: len(name) - len(extension(name))]


def opener_of(path: str) -> Callable[[], IO[bytes]]:
    return lambda: open(path, "rb")  # noqa: PTH123 (a Path costs more than opening a small file)


@contextmanager
def naming_faults(label: str, line: Callable[[], int | None] = lambda: None) -> Iterator[None]:
    """Turn what goes wrong in opening or unpacking a file into an error that names it."""
    try:
        yield
    except (EOFError, OSError, *_UNPACKING_ERRORS) as error:
        reason = getattr(error, "strerror", None) or f"it is cut short or damaged ({error})"
        raise FileError(label, line(), f"{reason}.") from None
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise FileError(label, line(), f"the archive is damaged or unusual ({error}).") from None


@dataclass(slots=True)
class Input:
    label: str  # the whole path, for messages
    name: str  # the path from the folder or archive that the user gave
    size: int  # bytes, as stored
    open_stored: Callable[[], IO[bytes]]
    encoding: str = "utf-8"
    asked_for: bool = False  # named by the user, not found in a folder
    in_archive: bool = False
    decoding_errors: str = "strict"  # Python's name for what to do with undecodable bytes
    share_read: float = 0.0
    _head: bytes | None = None
    _extension: str | None = None

    @property
    def extension(self) -> str:
        """That of the file's contents: .txt for a.txt.gz."""
        if self._extension is None:
            self._extension = extension(unpacked_name(self.name))
        return self._extension

    def fault(self, line: int | None, reason: str) -> FileError:
        return FileError(self.label, line, reason)

    def undecodable(self, line: int | None) -> FileError:
        return self.fault(
            line,
            f"this is not {self.encoding} text. Name its encoding with --encoding "
            "(such as cp1252, latin-1 or utf-16).",
        )

    def limit_expansion(self, unpacked: int) -> None:
        if unpacked > FREE_EXPANSION_BYTES + MAX_EXPANSION * self.size:
            reason = f"it unpacks to over {MAX_EXPANSION} times its size. Unpack it first."
            raise self.fault(None, reason)

    @contextmanager
    def _opened(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with self.open_stored() as stored:
            unpack = UNPACKERS.get(extension(self.name))
            yield stored, unpack(stored) if unpack else stored

    def head(self) -> bytes:
        """The first bytes. They are kept, so that a small file is opened only once."""
        if self._head is None:
            with naming_faults(self.label, self.last_line), self._opened() as (_, stream):
                self._head = stream.read(HEAD_BYTES)
        return self._head

    def forget(self) -> None:
        """Free the memory of the first bytes."""
        self._head = None

    def opening(self) -> bytes:
        """The first lines in UTF-8, from which the format can be told."""
        head = self.head()
        if self.encoding != "utf-8":
            head = head.decode(self.encoding, "replace").encode(errors="replace")
        return _newlines(head).removeprefix(codecs.BOM_UTF8)

    def last_line(self) -> int | None:
        """The number of the last line, or of the last readable line of a damaged file."""
        lines, part = 0, b"\n"
        with suppress(FileError), naming_faults(self.label), self._opened() as (_, stream):
            for part in iter(partial(stream.read, 512), b""):
                lines += part.count(b"\n")
        if not part.endswith(b"\n"):
            lines += 1
        return lines or None

    def raw_blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """The unpacked bytes."""
        head, self._head = self._head, None
        if head is not None and len(head) < HEAD_BYTES:
            self.share_read = 1.0
            yield head
            return
        unpacked = 0
        with naming_faults(self.label, self.last_line), self._opened() as (stored, stream):
            while block := stream.read(size):
                checkpoint()
                self.limit_expansion(unpacked := unpacked + len(block))
                self.share_read = min(stored.tell() / max(self.size, 1), 1.0)
                yield block

    def whole(self) -> io.BytesIO:
        """All the bytes, for a format that cannot be read from start to end."""
        data = io.BytesIO()
        for block in self.raw_blocks():
            if data.write(block) and data.tell() > MAX_WHOLE_BYTES:
                raise self.fault(None, "a file of this kind may have up to 2 GB. Split it.")
        data.seek(0)
        return data

    def _recoded(self, size: int) -> Iterator[bytes]:
        decoder = codecs.getincrementaldecoder(self.encoding)(self.decoding_errors)
        line = 1
        try:
            for block in self.raw_blocks(size):
                yield (recoded := decoder.decode(block).encode())
                line += recoded.count(b"\n")
            yield decoder.decode(b"", final=True).encode()
        except UnicodeError as error:
            good = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            raise self.undecodable(line + good.count(b"\n")) from None

    def blocks(self, size: int = BLOCK_BYTES, ending: bytes = b"\n") -> Iterator[bytes]:
        """Whole lines that should be UTF-8, cut after an `ending`. Each line ends in a newline."""
        is_utf8 = self.encoding == "utf-8" and self.decoding_errors == "strict"
        blocks = self.raw_blocks(size) if is_utf8 else self._recoded(size)
        rest = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
        for block in blocks:
            if rest.endswith(b"\r") and block.startswith(b"\n"):
                block = block[1:]
            rest = _newlines(rest)
            cut = rest.rfind(ending) + len(ending)
            if cut < len(ending):
                # Some editors leave spaces on the empty lines.
                cut = max((found.end() for found in _BLANK_LINE.finditer(rest)), default=0)
            if cut:
                yield rest[:cut]
            elif len(rest) > MAX_LINE_BYTES:
                raise self.fault(None, "a line or a sentence has over 64 MB. Is this text?")
            rest = rest[cut:] + block
        if rest := _newlines(rest):
            yield rest if rest.endswith(b"\n") else rest + b"\n"

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number."""
        first = 1
        for block in self.blocks(1 << 20):
            try:
                lines = block.decode().split("\n")[:-1]
            except UnicodeDecodeError as error:
                raise self.undecodable(first + block.count(b"\n", 0, error.start)) from None
            yield from enumerate(lines, first)
            first += len(lines)


def _newlines(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
