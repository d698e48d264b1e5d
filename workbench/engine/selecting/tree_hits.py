"""The hits of a tree query, and the documents that it searched."""

from workbench.core.arrays import Mask
from workbench.core.errors import WorkbenchError
from workbench.engine.context import Context
from workbench.query.hits import Hits
from workbench.store.corpus import StoredCorpus


def tree_hits(context: Context, corpus: StoredCorpus, text: str) -> tuple[Hits, Mask]:
    raise WorkbenchError("Tree queries cannot be run yet.")
