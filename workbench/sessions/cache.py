"""Results kept on disk, so that a session opens at once. The folder can be deleted at any time."""

import json
import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

import polars as pl

from workbench.core.figure import Figure
from workbench.core.files import replacing
from workbench.core.finding import Finding
from workbench.core.result import Provenance, Result, Row
from workbench.core.rows import FrameRows
from workbench.store.folder import Folder

_INDEX = "result.json"


class Cache:
    """One session's results, by a key that covers their parameters and all of their inputs."""

    def __init__(self, folder: Folder, session: str) -> None:
        self._root = folder.path / "cache" / "results" / session

    def store(self, key: str, result: Result, digests: dict[str, str]) -> None:
        """Store a result, unless it has a concordance or a streamed table.

        Those are large, and quick to compute again.
        """
        if not all(isinstance(result.rows(name), FrameRows) for name in result.names):
            return
        directory = self._root / key
        index = {
            "digests": digests,
            "figures": [figure.model_dump() for figure in result.figures],
            "finding": vars(result.find()),
            "notes": result.notes,
            "lines": list(result.line_sources),
            "provenance": vars(result.provenance),
        }
        with suppress(OSError, pl.exceptions.PolarsError):  # failing to cache does no harm
            directory.mkdir(parents=True, exist_ok=True)
            for number, name in enumerate(result.names):
                with replacing(directory / f"{number}.arrow") as file:
                    result[name].write_ipc(file, compression="lz4")
            with replacing(directory / _INDEX) as file:
                file.write_text(json.dumps(index), encoding="utf-8")

    def load(
        self, key: str, recompute: Callable[[], Result]
    ) -> tuple[Result, dict[str, str]] | None:
        """The result and its tables' digests, or None if the cache does not have them.

        `recompute` is only called when someone opens the concordance behind a row.
        """
        directory = self._root / key
        try:
            index = json.loads((directory / _INDEX).read_bytes())
            tables = {
                name: pl.read_ipc((directory / f"{number}.arrow").read_bytes())
                for number, name in enumerate(index["digests"])
            }
            finding = Finding(**index["finding"])
        except (OSError, KeyError, ValueError, pl.exceptions.PolarsError):
            return None

        def lines(table: str, row: Row, column: str | None) -> Result:
            return recompute().line_sources[table](row, column)

        figures = [Figure.model_validate(figure) for figure in index["figures"]]
        sources = {table: partial(lines, table) for table in index["lines"]}
        provenance = Provenance(**index["provenance"])
        result = Result(tables, figures, index["notes"], sources, provenance, find=lambda: finding)
        return result, index["digests"]

    def keep_only(self, keys: Collection[str]) -> None:
        for directory in self._root.glob("*"):
            if directory.name not in keys:
                shutil.rmtree(directory, ignore_errors=True)
