"""Tables that can be read a page at a time, so that a large one is never built whole."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator

import polars as pl
import polars.selectors as cs

from workbench.core.errors import WorkbenchError

BATCH_ROWS = 50_000
# Results are compared to this precision, since processors differ in the last digits of a float.
SIGNIFICANT_DIGITS = 9


class Rows(ABC):
    """A table, which may be computed only as it is read."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def page(self, offset: int, length: int) -> pl.DataFrame:
        """Up to `length` rows from `offset`. Past the end, an empty frame with the columns."""

    def known_length(self) -> int | None:
        """The number of rows, or None if it is not known without computing them all."""
        return len(self)

    def batches(self) -> Iterator[pl.DataFrame]:
        """All rows in order, in several frames. An empty table gives one empty frame."""
        for offset in range(0, max(len(self), 1), BATCH_ROWS):
            yield self.page(offset, BATCH_ROWS)

    def frame(self) -> pl.DataFrame:
        return pl.concat(self.batches())

    def trees(self) -> Iterator[str]:
        """The text of a .psd file, in pieces: for each row, its tree in labelled brackets."""
        raise WorkbenchError("Only a concordance can be written as trees. Write a .csv file.")

    def digest(self) -> str:
        """A short hash of the names and values, by which sessions compare results."""
        digest = hashlib.sha256()
        for number, batch in enumerate(self.batches()):
            if not number:
                digest.update(repr(batch.columns).encode())
            rounded = batch.with_columns(cs.float().round_sig_figs(SIGNIFICANT_DIGITS))
            digest.update(as_text_cells(rounded).write_csv(include_header=False).encode())
        return digest.hexdigest()[:16]


class FrameRows(Rows):
    """A table that is already in memory."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame

    def __len__(self) -> int:
        return self._frame.height

    def page(self, offset: int, length: int) -> pl.DataFrame:
        return self._frame.slice(offset, length)

    def frame(self) -> pl.DataFrame:
        return self._frame


def as_text_cells(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists, structs, durations and bytes written out as text, for formats that lack them."""
    return frame.with_columns(
        pl.Series(name, [None if v is None else str(v) for v in frame[name].to_list()], pl.String)
        for name, kind in frame.schema.items()
        if kind.is_nested() or kind in (pl.Duration, pl.Binary, pl.Object)
    )
