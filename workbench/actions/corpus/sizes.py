"""Show, give or correct the sizes of a corpus of concordance lines."""

from workbench.actions.importing.lines import LineOptions, SizeOptions
from workbench.actions.importing.storing import store_corpus
from workbench.core.errors import WorkbenchError
from workbench.core.result import Result
from workbench.core.step import REQUIRED, option
from workbench.engine.context import Context
from workbench.formats.metadata.catalogue import Catalogue
from workbench.formats.reading import Reading
from workbench.store.line_facts import LineFacts
from workbench.store.lines import holds_lines


class Sizes(SizeOptions):
    """The new table replaces the old one. Codings stay, and the steps of sessions that use the
    corpus become stale. Without a table or --hits, the stored sizes are shown.
    """

    positional = ("corpus", "sizes")

    corpus: str = option(REQUIRED, "The corpus.")


def run(context: Context, options: Sizes) -> Result:
    corpus = context.folder.corpus(options.corpus)
    name = corpus.name
    if not holds_lines(corpus):
        raise WorkbenchError(f"'{name}' holds whole texts, so its sizes are counted from them.")
    del corpus  # Windows cannot replace a file that is open
    if options.sizes is not None or options.hits:
        lines = LineOptions(sizes=options.sizes, hits=options.hits)
        catalogue = Catalogue(Reading(), None, None)
        store_corpus(context, name, catalogue, None, keep_old=True, lines=lines)
    return Result({"sizes": LineFacts.of(context.folder.corpus(name).facts).sizes_or_empty()})
