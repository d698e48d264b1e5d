"""The hits of a tree query, and the documents that it searched."""

from workbench.core.arrays import Mask
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.query.hits import Hits
from workbench.query.trees.cautions import cautions, reasons_for_no_hits
from workbench.query.trees.parser import parse
from workbench.query.trees.search import documents_searched, find_in_trees
from workbench.store.corpus import StoredCorpus
from workbench.store.forest import forest_of


def tree_hits(context: Context, corpus: StoredCorpus, text: str) -> tuple[Hits, Mask]:
    query = parse(text)
    hits = find_in_trees(corpus, query)
    notes = cautions(query)
    if not len(hits):
        notes += reasons_for_no_hits(forest_of(corpus), query)
    searched = documents_searched(corpus, query)
    if left_out := len(set(corpus.documents["document"].filter(~searched))):
        notes.append(
            f"Left out: {counted(left_out, 'document')} with no tree that the query could match."
        )
    for note in notes:
        context.note(note)
    return hits, searched
