"""List the contexts with which a word is most strongly associated."""

from workbench.analyses.semantics.vectors.building import annotated_documents
from workbench.analyses.semantics.vectors.counting import Counting
from workbench.analyses.semantics.vectors.lookup import WordOptions, looked_up, ranking
from workbench.analyses.semantics.vectors.recipe import Recipe
from workbench.analyses.semantics.vectors.wording import contexts_finding
from workbench.core.errors import WorkbenchError
from workbench.core.finding import leads_with
from workbench.core.result import Result, Row
from workbench.engine.context import Context
from workbench.engine.options import CorpusOptions
from workbench.engine.region_fields import RegionCutter
from workbench.engine.selection import lines_at
from workbench.engine.timeline import document_mask
from workbench.store.statements import statement


class Contexts(WordOptions):
    """The weight is the model's own, such as PMI, before any SVD. `count` is the number of
    co-occurrences, and `frequency` the context's number of tokens.
    """


@leads_with(contexts_finding)
def run(context: Context, options: Contexts) -> Result:
    model, row, word = looked_up(context, options)
    if "recipe" not in model.facts:
        raise WorkbenchError(
            f"The model '{model.name}' was imported, so it has no counts. Try `vectors neighbours`."
        )
    parameters = [
        model.words["number"][row],
        min(options.min_count, 2**62),
        min(options.top, 2**31),
    ]
    table = model.frame(statement("model_contexts"), parameters)

    def lines(row: Row, column: str | None) -> Result:
        if context.folder.changed_sources(model):
            raise WorkbenchError(f"The model '{model.name}' is stale. Build it again.")
        corpus = context.folder.corpus(model.facts["corpus"])
        where = model.facts["where"]
        corpus = RegionCutter(context, CorpusOptions(corpus=corpus.name, where=where))(corpus)
        recipe = Recipe(**model.facts["recipe"])
        chosen = document_mask(context, corpus, where)
        documents = annotated_documents(corpus, chosen, recipe)
        counting = Counting.of(corpus, documents, recipe)
        positions = counting.occurrences(word, row["context"])
        return lines_at(corpus, positions, positions, documents)

    figures = ranking(table, "contexts", "weight", f"The strongest contexts of {word}")
    return Result(
        {"contexts": table}, figures, line_sources={"contexts": lines}, facts={"word": word}
    )
