"""Show the whole text of one document."""

import polars as pl

from workbench.core.errors import WorkbenchError
from workbench.core.result import Result
from workbench.core.step import REQUIRED, Parameters, option
from workbench.core.wording import unknown
from workbench.engine.context import Context
from workbench.query.concordance import running_text
from workbench.query.whole_text import paragraph_edges

_MOST_COMPARED = 5_000  # names, when looking for one that is like a mistyped one


class CorpusText(Parameters):
    """The table has one row for each paragraph, or for each sentence if the text has no paragraphs.
    `offset` counts tokens from the start of the document, as the column `hit` of a search does.
    """

    positional = ("corpus", "document")

    corpus: str = option(REQUIRED, "The corpus.")
    document: str = option(REQUIRED, "The document's name, as a search shows it.", pick="document")


def run(context: Context, options: CorpusText) -> Result:
    corpus = context.corpus(options.corpus)
    names = corpus.documents["document"]
    row = names.index_of(options.document)
    if row is None:
        raise WorkbenchError(unknown("document", options.document, names.head(_MOST_COMPARED)))
    start, stop = corpus.document_edges[row : row + 2].tolist()
    edges = paragraph_edges(corpus, start, stop)
    text = running_text(corpus, edges[:-1], edges[1:])
    return Result({"text": pl.DataFrame({"offset": edges[:-1] - start, "text": text})})
