"""What an import stores beside the lines of a concordance: their sizes, and the user's codes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl
from pydantic import field_validator

from workbench.core.errors import WorkbenchError
from workbench.core.step import Parameters, flag_of, option
from workbench.core.wording import counted, some_of
from workbench.engine.context import Context
from workbench.engine.options import joined_names
from workbench.engine.sources import Source, table_of
from workbench.formats.batch import Document
from workbench.formats.lines.sizes import FIRST, LAST, read_sizes
from workbench.formats.reading import Reading
from workbench.query.coding import Coding, check_column
from workbench.query.hits import Hits
from workbench.store.corpus import StoredCorpus
from workbench.store.folder import check_name
from workbench.store.line_facts import LineFacts
from workbench.store.lines import hit_spans, holds_lines

_DEFAULT_CODING = "sheet"


class SizeOptions(Parameters):
    sizes: Source | None = option(
        None,
        "For a concordance from another tool: a table of the whole corpus's size, with the columns "
        "year (or decade, or period) and size, and perhaps fields such as genre.",
        metavar="SOURCE",
    )
    hits: int | None = option(
        None,
        "For a concordance that is a random sample: the number of hits that the query had. "
        "Default: the number in the file's heading, or else that of its lines.",
        metavar="N",
        rare=True,
        ge=1,
        le=10**14,
    )

    @field_validator("sizes", mode="before")
    @classmethod
    def _from_mapping(cls, sizes: Any) -> Any:
        if isinstance(sizes, dict):
            return pl.DataFrame({"year": map(str, sizes), "size": map(str, sizes.values())})
        return sizes


class LineOptions(SizeOptions):
    coding: str | None = option(
        None,
        "For a concordance: store the columns that you added to it as a coding of this name.",
        metavar="NAME",
        rare=True,
    )
    codes: str | None = option(
        None,
        "The columns for that coding, such as keep,sense. Default: those after the tool's own.",
        metavar="COLUMNS",
        rare=True,
    )

    @field_validator("codes", mode="before")
    @classmethod
    def _joined_codes(cls, names: Any) -> Any:
        return joined_names(names)

    @property
    def code_columns(self) -> list[str] | None:
        """As `Reading.codes` has them."""
        if self.codes:
            return self.codes.split(",")
        return [] if self.coding else None


class Sizing:
    """Applies the options for concordances to one import, or to one change of a corpus."""

    def __init__(self, context: Context, options: LineOptions) -> None:
        self._context, self._options = context, options
        self._coding = check_name("coding", options.coding or _DEFAULT_CODING)

    @cached_property
    def _table(self) -> pl.DataFrame | None:
        source = self._options.sizes
        return None if source is None else table_of(self._context, source)

    def facts(
        self, documents: Sequence[Document], reading: Reading, kept: StoredCorpus | None
    ) -> dict[str, Any]:
        """What the corpus's file is to hold. It is empty for a corpus of whole texts."""
        options = self._options
        if reading.lines and kept:
            raise WorkbenchError("The lines of a concordance cannot be added to whole texts.")
        if reading.lines:
            facts = LineFacts(reading.lines.downloads, reading.lines.line_count, None, None)
        elif kept and holds_lines(kept):
            facts = LineFacts.of(kept.facts)
        else:
            for name in LineOptions.model_fields:
                if getattr(options, name) is not None:
                    raise WorkbenchError(
                        f"{flag_of(name)} is for a concordance from another tool, and these are "
                        "whole texts. If the files do hold lines, give --format concordance."
                    )
            return {}
        if options.hits:
            if options.hits < facts.lines:
                raise WorkbenchError(f"--hits is less than the {facts.lines:,} lines.")
            facts = replace(facts, hits=options.hits)
        if self._table is not None:
            table = _document_table(documents)
            facts = replace(facts, sizes=read_sizes(self._table, table))
            _require_some_size(facts, table)
        return facts.stored()

    def store_codes(self, corpus: StoredCorpus, reading: Reading) -> None:
        if not reading.lines or not reading.lines.codes.width:
            return
        spans = hit_spans(corpus)
        hits = Hits(corpus, spans.starts, spans.stops - 1)
        names = []
        for column in reading.lines.codes:
            names.append(name := _free_column(corpus, column.name))
            filled = (column != "").to_numpy()
            coding = Coding(self._context.folder.notes, corpus, self._coding)
            coding.assign(hits.take(filled), name, column.filter(filled))
        self._context.note(
            f"The coding '{self._coding}' has {counted(len(names), 'column')} of the sheet: "
            f"{some_of(names, 12)}. To use it, give --coding {self._coding}."
        )


def _free_column(corpus: StoredCorpus, name: str) -> str:
    try:
        return check_column(corpus, name)
    except WorkbenchError:
        return f"code_{name.lstrip('_')}"[:64]


def _document_table(documents: Sequence[Document]) -> pl.DataFrame:
    names = dict.fromkeys(name for document in documents for name in document.fields)
    return pl.DataFrame(
        [
            pl.Series("year", [document.year for document in documents], pl.Int64),
            *(
                pl.Series(name, [each.fields.get(name) or None for each in documents], pl.String)
                for name in names
            ),
        ]
    )


def _require_some_size(facts: LineFacts, documents: pl.DataFrame) -> None:
    if (facts.cells_of(documents) >= 0).any():
        return
    years, sizes = documents["year"].drop_nulls(), facts.sizes_or_empty()
    if years.is_empty():
        raise WorkbenchError(
            "No line has a year, so the sizes fit none. Name the column of dates with "
            "--date-column, or date the texts with --metadata."
        )
    fields = "".join(
        f" Their {name} is {some_of(documents[name].drop_nulls().unique().sort())}, and that of "
        f"the sizes {some_of(sizes[name].unique().sort())}."
        for name in facts.size_fields
    )
    raise WorkbenchError(
        f"The sizes fit no line. They cover {sizes[FIRST].min()!s} to {sizes[LAST].max()!s}, and "
        f"the lines date from {years.min()!s} to {years.max()!s}.{fields}"
    )
