"""The result of a query, computed only as far as it is read."""

import threading
from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from workbench.core.errors import WorkbenchError
from workbench.core.rows import Rows
from workbench.core.task import checkpoint
from workbench.store.database import frame_of


class StreamedRows(Rows):
    """`start` opens an Arrow reader, and `running` is the context to read it in."""

    def __init__(self, start: Callable[[], Any], running: Callable[[], Any]) -> None:
        self._start, self._running = start, running
        self._lock = threading.RLock()
        self._restart()

    def _restart(self) -> None:
        self._reader: Any = None
        self._read = pl.DataFrame()
        self._complete = False

    def _more(self, rows: float) -> pl.DataFrame:
        """At least that many further rows, unless the result ends first."""
        import pyarrow as pa

        batches, count = [], 0
        try:
            with self._running():
                self._reader = self._reader or self._start()
                while count < rows and not self._complete:
                    checkpoint()
                    batch = next(self._reader, None)
                    self._complete = batch is None
                    batches += [] if batch is None else [batch]
                    count += 0 if batch is None else len(batch)
                return frame_of(pa.Table.from_batches(batches, self._reader.schema))
        except WorkbenchError:
            self._close()
            raise

    def _close(self) -> None:
        if self._reader:
            self._reader.close()
        self._restart()

    def _reach(self, rows: float) -> pl.DataFrame:
        with self._lock:
            if not self._complete and self._read.height < rows:
                more = self._more(rows - self._read.height)
                self._read = (
                    pl.concat([self._read, more], how="vertical_relaxed")
                    if self._read.width
                    else more
                )
            return self._read

    def known_length(self) -> int | None:
        return self._read.height if self._complete else None

    def __len__(self) -> int:
        return self.frame().height

    def page(self, offset: int, length: int) -> pl.DataFrame:
        return self._reach(max(offset + length, 1)).slice(offset, length)

    def frame(self) -> pl.DataFrame:
        return self._reach(float("inf"))

    def batches(self) -> Iterator[pl.DataFrame]:
        """Keeps none of what it reads, so that a whole corpus can be exported."""
        with self._lock:
            yield self._reach(1)
            if not self._complete:
                try:
                    while not self._complete:
                        yield self._more(100_000)
                finally:
                    self._close()
