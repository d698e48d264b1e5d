"""Leaving out the documents that lack an attribute, where only a part of a corpus is tagged."""

from collections.abc import Iterable

import numpy as np

from workbench.core.arrays import Mask
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.selecting.sql_conditions import columns_tested
from workbench.query.hits import Hits
from workbench.store.corpus import StoredCorpus
from workbench.store.lines import holds_lines


def annotated_documents(context: Context, corpus: StoredCorpus, attributes: Iterable[str]) -> Mask:
    """The rows of `corpus.documents` that have all of these attributes. "head" means a parse."""
    having = np.ones(corpus.documents.height, dtype=np.bool_)
    if holds_lines(corpus):  # a line that lacks a tag is no sign that its whole text does
        return having
    for name in sorted(set(attributes) - {"word"}):
        if missing := int((~corpus.whole.documents_with(name)).sum()):
            lacking = "no parses" if name == "head" else f"no {name}"
            context.note(f"Left out: {counted(missing, 'document')} with {lacking}.")
            having &= corpus.documents_with(name)
    return having


def documents_searched_by_sql(context: Context, hits: Hits, select: str) -> Mask:
    """The documents that have the attributes by which a SELECT found these hits.

    An attribute was not needed if there are hits without it, as with coalesce(lemma, word).
    """
    corpus = hits.corpus
    tested = columns_tested(context, corpus, select) & {*corpus.lexicon.names, "head"}
    if not corpus.parsed:
        tested.discard("head")
    needed = [name for name in tested if corpus.documents_with(name).take(hits.documents).all()]
    return annotated_documents(context, corpus, needed)
