"""Results kept on disk, so that a session opens at once. The folder can be deleted at any time."""

import json
import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

import polars as pl

from workbench.core.figure import Figure
from workbench.core.files import replacing
from workbench.core.result import Provenance, Result, Row
from workbench.core.rows import FrameRows
from workbench.store.folder import Folder

_INDEX = "result.json"


class Cache:
    """One session's results, by a key that covers their parameters and all of their inputs."""

    def __init__(self, folder: Folder, session: str) -> None:
        self._root = folder.path / "cache" / "results" / session

    def store(self, key: str, result: Result, digests: dict[str, str]) -> None:
        """Concordances and streamed tables are left out: they are large, and quick to get again."""
        if not all(isinstance(result.rows(name), FrameRows) for name in result.names):
            return
        place = self._root / key
        index = {
            "digests": digests,
            "figures": [figure.model_dump() for figure in result.figures],
            "notes": result.notes,
            "lines": list(result.line_sources),
            "provenance": vars(result.provenance),
        }
        with suppress(OSError, pl.exceptions.PolarsError):  # a result is good without its cache
            place.mkdir(parents=True, exist_ok=True)
            for number, name in enumerate(result.names):
                with replacing(place / f"{number}.arrow") as file:
                    result[name].write_ipc(file, compression="lz4")
            with replacing(place / _INDEX) as file:
                file.write_text(json.dumps(index), encoding="utf-8")

    def load(
        self, key: str, recompute: Callable[[], Result]
    ) -> tuple[Result, dict[str, str]] | None:
        """The result and its digests. Only opening the lines behind a row calls `recompute`."""
        place = self._root / key
        try:
            index = json.loads((place / _INDEX).read_bytes())
            tables = {
                name: pl.read_ipc((place / f"{number}.arrow").read_bytes())
                for number, name in enumerate(index["digests"])
            }
        except (OSError, ValueError, pl.exceptions.PolarsError):
            return None

        def lines(table: str, row: Row, column: str | None) -> Result:
            return recompute().line_sources[table](row, column)

        figures = [Figure.model_validate(figure) for figure in index["figures"]]
        sources = {table: partial(lines, table) for table in index["lines"]}
        return Result(
            tables, figures, index["notes"], sources, Provenance(**index["provenance"])
        ), index["digests"]

    def keep_only(self, keys: Collection[str]) -> None:
        for place in self._root.glob("*"):
            if place.name not in keys:
                shutil.rmtree(place, ignore_errors=True)
