"""What tells concordance lines apart in a token space, and the options that say so."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import polars as pl
from pydantic import model_validator

from workbench.analyses.semantics.vocabulary import VECTORS_HELP
from workbench.core.arrays import Ints, Mask
from workbench.core.errors import WorkbenchError
from workbench.core.step import option
from workbench.core.wording import unknown
from workbench.engine.context import Context
from workbench.engine.design import DesignOptions
from workbench.engine.fillers import default_attribute, fillers
from workbench.engine.options import PeriodOptions, QueryOptions
from workbench.engine.selection import Selection
from workbench.engine.timeline import timeline
from workbench.query.coding import FILLER, VARIANT
from workbench.query.concordance import running_text
from workbench.stats.mds import LANDMARKS
from workbench.store.lexicon import CURLY_APOSTROPHE, plain_apostrophes

MAX_LABELS = 50


class TokenSpaceOptions(QueryOptions, PeriodOptions, DesignOptions):
    counts_by_period: ClassVar[bool] = False  # if so, --periods has a use beside any label

    vectors: str | None = option(None, VECTORS_HELP, metavar="MODEL")
    label: str | None = option(
        None,
        "What the lines are labelled by: a code, a metadata field, a slot, an attribute such as "
        "lemma, or period. Default: the variant, the coding's only column, or the slot's filler.",
        metavar="COLUMN",
    )
    window: int = option(
        10, "Number of tokens of context on each side of a hit.", metavar="N", ge=1, le=100
    )
    min_items: int = option(
        4, "Minimum number of context words with a vector that a line must have.", metavar="N", ge=1
    )
    items: str | None = option(
        None,
        "The tokens that count as context words; [] means all. Default: all but function words.",
        metavar="CQL",
        rare=True,
    )
    landmarks: int = option(
        LANDMARKS,
        "Maximum number of lines that are scaled exactly. Any further lines are placed by their "
        "distances to these.",
        metavar="N",
        rare=True,
        ge=20,
        le=15_000,
    )

    @model_validator(mode="after")
    def _periods_label(self) -> Self:
        if self.periods and not self.counts_by_period and self.label not in (None, "period"):
            raise ValueError("--periods is for --label period. To pick years, use --where.")
        return self


@dataclass(frozen=True)
class Labels:
    """`names[ids[i]]` is the label of hit i, and an id of -1 means no label."""

    column: str
    names: list[str]
    ids: Ints

    @classmethod
    def of(cls, column: str, values: pl.Series) -> Self:
        names = values.drop_nulls().unique().sort().cast(pl.String).to_list()
        numbers = values.cast(pl.String).cast(pl.Enum(names)).to_physical().cast(pl.Int64)
        return cls(column, names, numbers.fill_null(-1).to_numpy())

    def texts(self) -> pl.Series:
        return pl.Series([None, *self.names], dtype=pl.String).gather(self.ids + 1)

    def written_as(self, typed: str) -> str:
        """The label that a user means, whichever apostrophe they typed."""
        return typed if typed in self.names else typed.replace(CURLY_APOSTROPHE, "'")

    def take(self, rows: Ints | Mask) -> Self:
        """The labels of some hits, without the names that none of them has."""
        ids = self.ids[rows]
        used = np.unique(ids[ids >= 0])
        renumbered = np.where(ids < 0, -1, np.searchsorted(used, ids))
        return type(self)(self.column, [self.names[number] for number in used], renumbered)

    def check_number(self) -> None:
        if len(self.names) > MAX_LABELS:
            raise WorkbenchError(
                f"{self.column} has {len(self.names):,} values, and up to {MAX_LABELS} can be "
                "compared. Choose another --label, or narrow the query or --where."
            )


def _default_label(selection: Selection, options: TokenSpaceOptions) -> str:
    if options.periods:
        return "period"
    if VARIANT in selection.hits.columns:
        return VARIANT
    columns = selection.coding.columns if selection.coding else []
    codes = [name for name in columns if name != FILLER]
    if len(codes) > 1:
        raise WorkbenchError(f"Say which code to compare, with --label: {', '.join(codes)}.")
    if codes:
        return codes[0]
    if options.query:
        return default_attribute(selection.corpus, options.attribute)
    return "document"


def labels_of(context: Context, selection: Selection, options: TokenSpaceOptions) -> Labels:
    hits, corpus = selection.hits, selection.corpus
    name = options.label or _default_label(selection, options)
    if name in hits.columns:
        return Labels.of(name, hits.columns[name])
    if name == "period" and (options.periods or name not in corpus.documents.columns):
        line = timeline(context, corpus, selection.documents, options.periods)
        return Labels(name, line.periods.labels(), line.of_document[hits.documents])
    if name in corpus.documents.columns and name not in hits.slots:
        return Labels.of(name, corpus.documents[name].gather(hits.documents))
    if name in hits.slots:
        found = fillers(selection, name, options.attribute)
    elif name in corpus.lexicon.countable:
        found = fillers(selection, options.slot, name)
    elif name == "text":
        texts = running_text(corpus, hits.start, hits.end + 1)
        return Labels.of(name, plain_apostrophes(texts).str.to_lowercase())
    else:
        known = [*hits.columns, *hits.slots, *corpus.lexicon.countable, *corpus.documents.columns]
        raise WorkbenchError(unknown("label", name, [*known, "period", "text"]))
    # A word is the same word when it has a capital at the start of a sentence.
    words = found.words.str.to_lowercase() if found.attribute in ("word", "lemma") else found.words
    return Labels.of(name, words.replace("", None).gather(pl.Series(found.ids).replace(-1, None)))
