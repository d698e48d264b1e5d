"""Parameters that hold data: a table file, a SELECT, an earlier step's table or a Polars frame."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, field_validator

from workbench.core.errors import WorkbenchError
from workbench.core.files import user_path
from workbench.core.result import Result
from workbench.core.rows import as_text_cells
from workbench.core.wording import counted
from workbench.engine.context import STEP, Context
from workbench.engine.origins import (
    OriginTracer,
    check_own_positions,
    corpora_of_hits,
    corpora_read,
)
from workbench.engine.text_check import check_against_text
from workbench.formats.names import plain_name
from workbench.formats.tables.sheet import pasted_sheet, read_sheet, read_text
from workbench.query.concordance import ANCHOR
from workbench.query.trees.text import names_definition_file, with_definition_files
from workbench.store.corpus import StoredCorpus
from workbench.store.sql_lineage import Corpora
from workbench.store.sql_rules import is_select

# Headers by which the top of a table is found below a title.
_HEADERS = {
    *("year", "decade", "period", "value", "series", "count", "size", "tokens", "total"),
    *("word", "word1", "word2", "lemma"),
}


class Inline(BaseModel):
    """A file's contents, kept in the step so that its session reruns anywhere."""

    model_config = ConfigDict(defer_build=True, extra="forbid", frozen=True)

    name: str
    text: str  # CSV for a table
    corpus: str | None = None  # whose positions the table holds, if that is known

    @field_validator("text")
    @classmethod
    def _with_composed_accents(cls, text: str) -> str:
        """As in corpora, so that the words match."""
        return unicodedata.normalize("NFC", text)

    def frame(self) -> pl.DataFrame:
        try:
            return pl.read_csv(self.text.encode(), infer_schema=False)
        except pl.exceptions.PolarsError as error:
            raise WorkbenchError(f"The table '{self.name}' is not valid CSV: {error}") from None

    def lines(self) -> list[str]:
        return [line.strip() for line in self.text.splitlines() if line.strip()]


def user_file(name: str, info: ValidationInfo) -> Path:
    """The path of a file that the user named. A name that comes from a session is refused."""
    if info.field_name not in (info.context or {}).get("read_files", ()):
        raise ValueError("A session holds its own data, and cannot read files")
    return user_path(name)


def _inline_frame(value: Any) -> Any:
    if isinstance(value, pl.LazyFrame):
        value = value.collect()
    if isinstance(value, pl.DataFrame):
        return Inline(name="frame", text=as_text_cells(value).write_csv())
    return value


def _is_narrowed(result: Result) -> bool:
    """Whether the result is a concordance that was taken from a part of its corpus."""
    selection = getattr(result.rows(), "selection", None)
    return selection is not None and (not selection.documents.all() or bool(selection.conditions))


def _inline_hits(value: Any) -> Any:
    """A result or a frame of hits, without the lines' text, so that a session can be shared."""
    if isinstance(value, Result):
        asked = value.provenance.parameters if value.provenance else {}
        if any(map(asked.get, ("where", "sample", "keep", "variant"))) or _is_narrowed(value):
            raise ValueError(
                "Its conditions on metadata, --keep, sample or variants would be lost. Record that "
                "search in a session and give step:NAME, or give its .table"
            )
        corpora = corpora_read(value.provenance.inputs) if value.provenance else []
        inline = _inline_hits(value.table)
        return inline.model_copy(update={"corpus": corpora[0]}) if len(corpora) == 1 else inline
    if isinstance(value, pl.LazyFrame):
        value = value.collect()
    if isinstance(value, pl.DataFrame):
        slots = re.findall(r"(\w+)\(", str(value[ANCHOR].first())) if ANCHOR in value else []
        value = value.drop("before", "text", "after", *slots, strict=False)
    return _inline_frame(value)


def _inline_table(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, str) and not is_select(value) and not value.startswith(STEP):
        if "\n" in value.strip():
            return Inline(name="pasted", text=pasted_sheet(value, _HEADERS).frame.write_csv())
        path = user_file(value, info)
        return Inline(name=path.name, text=read_sheet(path, _HEADERS).frame.write_csv())
    return _inline_frame(value)


def _inline_lines(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, str):
        path = user_file(value, info)
        return Inline(name=path.name, text=read_text(path))
    if isinstance(value, list | tuple | pl.Series):
        return Inline(name="list", text="\n".join(" ".join(str(line).split()) for line in value))
    return value


def with_definitions(value: Any, info: ValidationInfo) -> Any:
    """A tree query with the text of its definition files, so that a session holds it."""
    if isinstance(value, str) and names_definition_file(value):
        return with_definition_files(value, user_file(".", info))
    return value


Source = Annotated[str | Inline, BeforeValidator(_inline_table)]
Lines = Annotated[Inline, BeforeValidator(_inline_lines)]  # a text file, or a list in Python
# A query or a table of hits, but never a file.
HitSource = Annotated[
    str | Inline, BeforeValidator(_inline_hits), BeforeValidator(with_definitions)
]


def table_of(context: Context, source: str | Inline) -> pl.DataFrame:
    """A source's table. From a file its cells are text: see `tables.numbers.read_numbers`."""
    if isinstance(source, Inline):
        return source.frame()
    if source.startswith(STEP):
        step, _, table = source.partition(".")
        return context.step(step).rows(table or None).frame()
    return context.sql(source).frame()


def table_of_hits(context: Context, corpus: StoredCorpus, source: str | Inline) -> pl.DataFrame:
    """A source's table, for use as hits. The positions of another corpus are dropped or refused."""
    source = source.strip() if isinstance(source, str) else source
    table = table_of(context, source)
    if _says_its_corpora(context, corpus, table):
        return _rows_of_corpus(context, corpus, table)
    origins = _origins(context, source)
    check_own_positions(context.folder, corpus, origins)
    if not origins:
        check_against_text(context.folder, corpus, table)
    return table


def _origins(context: Context, source: str | Inline) -> Corpora:
    """The corpora whose positions a source holds. Empty if that is not known."""
    if isinstance(source, Inline):
        # After a corpus is renamed, its old name says nothing.
        return frozenset({source.corpus or ""}.intersection(context.folder.names("corpus")))
    tracer = OriginTracer(context)
    if source.startswith(STEP):
        step, _, table = source.partition(".")
        return corpora_of_hits(tracer.of_step(step, table or None))
    return corpora_of_hits(tracer.of_sql(source))


def _says_its_corpora(context: Context, corpus: StoredCorpus, table: pl.DataFrame) -> bool:
    """Whether the table's column `corpus`, as a coding has one, names some other corpus."""
    if "corpus" not in table or "corpus" in corpus.fields:
        return False
    named = set(table["corpus"].cast(pl.String).unique())
    return named <= set(context.folder.names("corpus")) and not named <= {corpus.name}


def _rows_of_corpus(context: Context, corpus: StoredCorpus, table: pl.DataFrame) -> pl.DataFrame:
    is_own = table["corpus"].cast(pl.String) == corpus.name
    if not is_own.any():
        check_own_positions(context.folder, corpus, frozenset(table["corpus"].cast(pl.String)))
        return table
    context.note(f"Left out: {counted(int((~is_own).sum()), 'row')} of other corpora.")
    return table.filter(is_own)


def named_columns(frame: pl.DataFrame, **wanted: Sequence[str]) -> pl.DataFrame:
    """Rename columns to the keywords. A column may have that name or a synonym, in any case."""
    found: dict[str, str] = {}
    for name, synonyms in wanted.items():
        for spelling in (name, *synonyms):
            matches = [c for c in frame.columns if plain_name(c) == spelling and c not in found]
            if matches:
                found[matches[0]] = name
                break
        else:
            raise WorkbenchError(
                f"The table needs the columns {', '.join(wanted)}, and has no '{name}' among "
                f"{', '.join(frame.columns)}."
            )
    return frame.rename(found)
