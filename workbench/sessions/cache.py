"""Results kept on disk, so that a session opens at once. The folder can be deleted at any time."""

import json
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial

import polars as pl

from workbench.core.figure import Figure
from workbench.core.files import replacing
from workbench.core.finding import Finding
from workbench.core.result import Provenance, Result, Row
from workbench.core.rows import FrameRows, Rows
from workbench.store.folder import Folder

_INDEX = "result.json"


class _Tables(Mapping[str, pl.DataFrame | Rows]):
    """The stored tables of a result. Reading one that was left out runs the step again."""

    def __init__(
        self, names: list[str], stored: dict[str, pl.DataFrame], recompute: Callable[[], Result]
    ) -> None:
        self._names, self._stored, self._recompute = names, stored, recompute

    def __getitem__(self, name: str) -> pl.DataFrame | Rows:
        if name in self._names and name not in self._stored:
            return self._recompute().rows(name)
        return self._stored[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class Cache:
    """One session's results, by a key that covers their parameters and all of their inputs."""

    def __init__(self, folder: Folder, session: str) -> None:
        self._root = folder.path / "cache" / "results" / session

    def store(self, key: str, result: Result, digests: dict[str, str]) -> None:
        """Store a result, unless its main table is a concordance or is streamed.

        Such tables are large, and quick to compute again. Beside a model, they are left out.
        """
        left_out = [name for name in result.names if not isinstance(result.rows(name), FrameRows)]
        if left_out and left_out[0] == result.names[0]:
            return
        directory = self._root / key
        index = {
            "digests": digests,
            "left_out": left_out,
            "figures": [figure.model_dump() for figure in result.figures],
            "finding": vars(result.find()),
            "notes": result.notes,
            "lines": list(result.line_sources),
            "provenance": vars(result.provenance),
        }
        with suppress(OSError, pl.exceptions.PolarsError):  # failing to cache does no harm
            directory.mkdir(parents=True, exist_ok=True)
            for number, name in enumerate(result.names):
                if name not in left_out:
                    with replacing(directory / f"{number}.arrow") as file:
                        result[name].write_ipc(file, compression="lz4")
            with replacing(directory / _INDEX) as file:
                file.write_text(json.dumps(index), encoding="utf-8")

    def load(
        self, key: str, recompute: Callable[[], Result]
    ) -> tuple[Result, dict[str, str]] | None:
        """The result and its tables' digests, or None if the cache does not have them.

        `recompute` is only called when someone opens the concordance behind a row, or a table that
        was left out.
        """
        directory = self._root / key
        try:
            index = json.loads((directory / _INDEX).read_bytes())
            tables = {
                name: pl.read_ipc((directory / f"{number}.arrow").read_bytes())
                for number, name in enumerate(index["digests"])
                if name not in index.get("left_out", ())
            }
            finding = Finding(**index["finding"])
        except (OSError, KeyError, ValueError, pl.exceptions.PolarsError):
            return None

        def lines(table: str, row: Row, column: str | None) -> Result:
            return recompute().line_sources[table](row, column)

        figures = [Figure.model_validate(figure) for figure in index["figures"]]
        sources = {table: partial(lines, table) for table in index["lines"]}
        provenance = Provenance(**index["provenance"])
        contents = _Tables(list(index["digests"]), tables, recompute)
        result = Result(
            contents, figures, index["notes"], sources, provenance, find=lambda: finding
        )
        return result, index["digests"]

    def keep_only(self, keys: Collection[str]) -> None:
        for directory in self._root.glob("*"):
            if directory.name not in keys:
                shutil.rmtree(directory, ignore_errors=True)
