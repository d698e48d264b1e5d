"""The options that `import`, `corpus extend`, `corpus annotate` and `corpus redate` share."""

import codecs
from typing import Any, Literal

import polars as pl
from pydantic import field_validator

from workbench.annotation.parsing import DEFAULT_LANGUAGE, DEFAULT_MODEL
from workbench.annotation.spelling.storage import as_corrections
from workbench.annotation.word_classes import TAGSETS
from workbench.core.errors import WorkbenchError
from workbench.core.files import user_path
from workbench.core.step import REQUIRED, Parameters, option
from workbench.engine.context import Context
from workbench.engine.sources import Inline, Source, named_columns, table_of
from workbench.formats.files.detection import OTHER_NAMES, Format
from workbench.formats.metadata.document_sheet import MetadataSheet


class SheetOptions(Parameters):
    metadata: str | None = option(
        None,
        "A table with one row for each text: its file name or id, its date, and other fields.",
        metavar="SHEET",
    )
    date_column: str | None = option(
        None,
        "The column or field with the dates, such as date_edition. Default: year or date.",
        metavar="NAME",
        rare=True,
    )
    encoding: str = option("utf-8", "The files' encoding, such as cp1252 or utf-16.", metavar="E")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ValueError("Use one such as utf-8, cp1252, latin-1 or utf-16") from None
        return codecs.lookup(name).name.removesuffix("-sig")

    def sheet(self) -> MetadataSheet | None:
        if not self.metadata:
            return None
        return MetadataSheet(user_path(self.metadata), self.encoding, self.date_column)


class AnnotationOptions(Parameters):
    spelling: str | None = option(
        None,
        "How to find each word's modern spelling: auto normalizes the English texts that need it, "
        "english takes every text for old English, none normalizes nothing, and any other name is "
        "that of a learned speller. Default: the corpus's own setting, and auto for a new corpus.",
        metavar="SPELLER",
    )
    corrections: Source | None = option(
        None,
        "A table with the columns word and norm. It wins over the speller and over the source, "
        "and it is added to the corpus's list of corrections.",
        metavar="SOURCE",
        rare=True,
    )
    no_parse: bool = option(False, "Tag without parsing, which is faster.", rare=True)
    scheduler: str | None = option(
        None, "Parse text on the Dask cluster at this address.", metavar="ADDRESS", rare=True
    )

    def new_corrections(self, context: Context) -> dict[str, str]:
        if self.corrections is None:
            return {}
        return as_corrections(spelling_pairs(context, self.corrections))


def spelling_pairs(context: Context, source: str | Inline) -> pl.DataFrame:
    """The columns word and norm of a user's table."""
    table = named_columns(
        table_of(context, source),
        word=("orig", "original", "old", "historical", "spelling", "form", "lc"),
        norm=("reg", "normalized", "normalised", "modern", "correction"),
    )
    return pl.DataFrame([one_word_each(table["word"]), one_word_each(table["norm"])])


def one_word_each(cells: pl.Series) -> pl.Series:
    """The cells as text. A bare quotation mark in a file joins many rows into one cell."""
    texts = cells.cast(pl.String)
    joined = texts.str.strip_chars().str.contains("\n", literal=True).arg_true()
    if len(joined):
        raise WorkbenchError(
            f"In row {joined[0] + 1:,} of the table, a word runs over several lines, probably from "
            'a bare quotation mark. Write that token as """" (four marks), as a spreadsheet does.'
        )
    return texts


class IntakeOptions(AnnotationOptions, SheetOptions):
    paths: list[str] = option(REQUIRED, "Files, folders or archives.", metavar="PATH")
    format: Format | None = option(
        None, "The files' format. Default: detected from each file's name and first lines."
    )
    columns: str | None = option(
        None,
        "The columns of vertical files or the parts of a tagged token, such as word,pos,lemma; or "
        "the columns of a concordance, such as year,left,hit,right. Write - to skip one.",
    )
    model: str | None = option(
        None,
        "For raw text: the name or folder of a spaCy model, or none to only tokenize. "
        f"Default: the corpus's own model, and {DEFAULT_MODEL} for a new corpus.",
    )
    language: str | None = option(
        None,
        "The language whose rules --model none tokenizes by, or xx for any language. "
        f"Default: the corpus's own, and {DEFAULT_LANGUAGE} for a new corpus.",
        rare=True,
    )
    tagset: str | None = option(
        None,
        f"The tag set from which word classes are derived: {', '.join(TAGSETS)}, none, or a table "
        "with the columns tag and upos. Default: detected from the tags.",
        rare=True,
    )
    text_column: str | None = option(
        None,
        "In a table with one text a row, the column with the texts.",
        metavar="NAME",
        rare=True,
    )
    document_element: str | None = option(
        None, "In vertical files, the element around each document.", metavar="NAME", rare=True
    )
    footnotes: Literal["keep", "omit"] | None = option(
        None,
        "Whether the notes of XML and Word files become regions `note`, or are left out. "
        "Default: they are kept only in texts that come tagged.",
        rare=True,
    )

    @field_validator("format", mode="before")
    @classmethod
    def _usual_name(cls, name: Any) -> Any:
        return OTHER_NAMES.get(name.lower(), name.lower()) if isinstance(name, str) else name

    @field_validator("columns", mode="before")
    @classmethod
    def _joined(cls, names: Any) -> Any:
        return ",".join(map(str, names)) if isinstance(names, list | tuple) else names
