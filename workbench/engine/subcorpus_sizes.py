"""How much text a subcorpus has, and how much each value of a field has."""

from dataclasses import dataclass

import polars as pl

from workbench.engine.context import Context
from workbench.engine.timeline import document_count, document_mask
from workbench.store.corpus import StoredCorpus
from workbench.store.runs import Runs
from workbench.store.sql_rules import words_in


@dataclass(frozen=True)
class SubcorpusSize:
    documents: int
    tokens: int
    first: int | None  # its first and its last year
    last: int | None


def field_names(corpus: StoredCorpus) -> list[str]:
    """The fields of the documents, and then those of the regions."""
    return list(dict.fromkeys([*corpus.fields, *corpus.regions.fields]))


def _with_fields(corpus: StoredCorpus, wanted: set[str]) -> StoredCorpus:
    """The corpus, cut into runs if some of the fields (in lower case) belong to regions."""
    corpus = corpus.whole
    of_regions = [name for name in corpus.regions.fields if name not in corpus.documents.columns]
    fields = [name for name in of_regions if name.lower() in wanted]
    return Runs(corpus, fields, []) if fields else corpus


def subcorpus_size(context: Context, corpus: StoredCorpus, where: str | None) -> SubcorpusSize:
    corpus = _with_fields(corpus, words_in(where or ""))
    chosen = document_mask(context, corpus, where)
    years = corpus.documents.filter(pl.Series(chosen)).select(
        first=pl.col("year").min(), last=pl.col("year").max()
    )
    tokens = int(corpus.document_sizes[chosen].sum())
    return SubcorpusSize(document_count(corpus, chosen), tokens, *years.row(0))


def field_values(corpus: StoredCorpus, field: str) -> pl.DataFrame:
    """The columns value, documents and tokens, sorted by value. A missing value is null."""
    rows = _with_fields(corpus, {field.lower()}).documents
    counts = rows.group_by(value=pl.col(field)).agg(
        documents=pl.col("document").n_unique(), tokens=pl.col("size").sum()
    )
    return counts.sort("value", nulls_last=True)
