"""The co-occurrence counts of each period, stored as a model with the vectors of their contexts."""

import hashlib
import json
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from workbench.analyses.semantics.change.uses import DatedText
from workbench.analyses.semantics.vectors.building import provenance
from workbench.analyses.semantics.vectors.counting import Counting, Side, TooLittleText
from workbench.analyses.semantics.vectors.recipe import fitted
from workbench.analyses.semantics.vocabulary import NO_TAG
from workbench.core.arrays import Floats, unit
from workbench.core.errors import WorkbenchError
from workbench.core.task import progress
from workbench.engine.context import Context
from workbench.stats.vector_space import svd_vectors, weighted
from workbench.store import vectors as stored
from workbench.store.database import Connection, Database, write_facts
from workbench.store.statements import statement

KIND = "counts by period"
COUNTED_WINDOW = 5
DIMENSIONS = 100
MOST_CONTEXTS = 10_000
_MOST_TARGETS = 30_000
_LONGEST_STEM = 50  # of a model's name, which has up to 64 characters


@dataclass(frozen=True)
class ContextWords:
    """The words that count as contexts, each with a vector of length 1, or of zeros."""

    side: Side
    vectors: Floats


def default_name(corpus: str) -> str:
    return f"{corpus[:_LONGEST_STEM]}_by_period"


def context_words(
    context: Context, text: DatedText, attribute: str, name: str | None
) -> ContextWords:
    """Count and store the co-occurrences, unless the model of this name holds them already."""
    corpus, periods = text.corpus, text.timeline.periods
    recipe = replace(
        fitted(corpus, text.documents),
        attribute=attribute,
        tag=NO_TAG,
        context_kind="window",
        window=COUNTED_WINDOW,
        max_targets=_MOST_TARGETS,
        max_contexts=MOST_CONTEXTS,
        dimensions=DIMENSIONS,
        power=0.0,
    )
    try:
        counting = Counting.of(corpus, text.documents, recipe)
    except TooLittleText:
        raise TooLittleText(
            "There is too little text to compare: fewer than two words occur in it repeatedly."
        ) from None
    facts = provenance(corpus, text.documents, recipe) | {"kind": KIND}
    made_of = [facts["fingerprint"], periods.labels(), text.timeline.of_document.tolist()]
    facts["fingerprint"] = hashlib.sha256(json.dumps(made_of).encode()).hexdigest()
    model = name or default_name(corpus.name)
    if _stored_fingerprint(context, model) != facts["fingerprint"]:
        with context.folder.creating("model", model, replace=True) as connection:
            _write(connection, text, counting)
            write_facts(connection, facts)
    # Each run replaces the model with the default name, so no step may depend on that one.
    opened = context.model(name, Database) if name else context.folder.model(model)
    if not context.group:  # the next group's counts replace these
        context.note(f"SQL can read the counts by period as {opened.name}.cooccurrences.")
    vectors = opened.frame("SELECT vector FROM vectors").to_series().to_numpy()
    return ContextWords(counting.contexts, vectors)


def _stored_fingerprint(context: Context, name: str) -> str | None:
    """Counts can always be made again, so they may be replaced. Any other model may not."""
    if name.lower() not in map(str.lower, context.folder.names("model")):
        return None
    try:
        model = context.folder.model(name)
    except WorkbenchError as error:
        raise WorkbenchError(f"{error} `workbench vectors remove {name}` deletes it.") from None
    if model.facts.get("kind") != KIND:
        raise WorkbenchError(
            f"A model of another kind is called '{name}'. Give --save-counts another name."
        )
    return model.fingerprint


def _write(connection: Connection, text: DatedText, counting: Counting) -> None:
    timeline, recipe, words = text.timeline, counting.recipe, counting.targets.words
    connection.execute(statement("period_counts_schema"))
    stored.insert(connection, "words", words.select("word", "frequency").with_row_index("number"))
    spans = {"period": timeline.periods.first, "last_year": timeline.periods.last}
    stored.insert(connection, "periods", pl.DataFrame(spans | {"tokens": timeline.sizes}))
    contexts = counting.contexts.words.height  # they are the commonest of the targets
    pooled = None
    for number, first in enumerate(timeline.periods.first.tolist()):
        counts = replace(counting, documents=timeline.of_document == number).counts()
        for _, cells in stored.cells_of(counts):
            stored.insert(connection, "counts", cells.with_columns(period=first))
        pooled = counts[:contexts] if pooled is None else pooled + counts[:contexts]
    assert pooled is not None
    weights = weighted(pooled, recipe.weighting, recipe.discount, recipe.smoothing)
    basis = np.flatnonzero(weights.sum(axis=1) > 0)[: recipe.basis]
    if len(basis) < 2:
        raise TooLittleText("There is too little text to compare: no words are associated in it.")
    progress("Reducing dimensions", 0)
    vectors, _ = svd_vectors(weights, recipe.dimensions, basis, 0, unit_rows=True)
    stored.write_vectors(connection, words["word"].head(contexts), unit(vectors))
    write_facts(connection, {"words": words.height})
