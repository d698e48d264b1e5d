"""From a recipe to a stored model."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from workbench.analyses.semantics.vectors.counting import Counting, TooLittleText
from workbench.analyses.semantics.vectors.recipe import Recipe, fitted, power_for
from workbench.analyses.semantics.vocabulary import NO_TAG
from workbench.core.arrays import Floats, Mask, unit
from workbench.core.errors import WorkbenchError
from workbench.core.task import progress
from workbench.engine.context import Context
from workbench.stats.vector_space import exceeding, svd_vectors, weighted
from workbench.store import vectors as stored
from workbench.store.corpus import StoredCorpus
from workbench.store.database import Connection, write_facts
from workbench.store.folder import Folder
from workbench.store.lines import require_whole_texts

# Part of every fingerprint. Raise it when the same recipe comes to give other vectors.
_METHOD = 1


def provenance(corpus: StoredCorpus, documents: Mask, recipe: Recipe) -> dict[str, Any]:
    """The facts of a model that are known before it is built."""
    made_of = [_METHOD, corpus.fingerprint, np.flatnonzero(documents).tolist(), asdict(recipe)]
    lexicon = corpus.lexicon
    if len(lexicon[recipe.attribute].values) < len(lexicon.source(recipe.attribute).values):
        made_of.append("one apostrophe")  # version 0.1.0 gave n't and n’t a vector each
    if corpus is not corpus.whole:  # its rows are runs, and other fields cut other runs
        made_of.append(hashlib.sha256(corpus.document_edges.astype("<i4").tobytes()).hexdigest())
    return {
        "fingerprint": hashlib.sha256(json.dumps(made_of).encode()).hexdigest(),
        "built_on": {corpus.name: corpus.fingerprint},
        "corpus": corpus.name,
        "tokens": int(corpus.document_sizes[documents].sum()),
    }


def annotated_documents(corpus: StoredCorpus, documents: Mask, recipe: Recipe) -> Mask:
    """Those of the documents that have all the annotation that the recipe reads."""
    needed = [recipe.attribute]
    if recipe.tag != NO_TAG:
        needed.append(recipe.tag)
    corpus.lexicon.require(*needed)
    if recipe.context_kind == "dependency":
        needed.append("head")
    for name in needed:
        documents = documents & corpus.documents_with(name)
    if not documents.any():
        raise TooLittleText(
            f"None of these documents has all of {', '.join(needed)}. Choose another --attribute, "
            "--tag or --context-kind."
        )
    return documents


def model_for(context: Context, corpus: StoredCorpus, name: str | None) -> stored.VectorModel:
    """The named model. Without a name, the corpus's default one, which is kept in the cache."""
    if name:
        return context.model(name, stored.VectorModel)
    advice = "Give --vectors from another corpus, or from `workbench vectors import`."
    require_whole_texts(corpus, "Building word vectors", advice)
    corpus = corpus.whole
    everything = np.ones(corpus.documents.height, dtype=np.bool_)
    recipe = fitted(corpus, everything)
    documents = annotated_documents(corpus, everything, recipe)
    facts, cache = provenance(corpus, documents, recipe), Folder(context.folder.path / "cache")
    context.note(f"Vectors: the default model of '{corpus.name}'; --vectors names another.")
    with suppress(WorkbenchError):  # absent or damaged
        model = cache.open("model", corpus.name, stored.VectorModel)
        if model.fingerprint == facts["fingerprint"]:
            return model
        del model
    with cache.creating("model", corpus.name, replace=True) as connection:
        try:
            write_model(connection, corpus, documents, recipe)
        except TooLittleText:
            raise TooLittleText(
                f"'{corpus.name}' is too small for vectors of its own. Give --vectors from a "
                "larger corpus, or from `workbench vectors import`."
            ) from None
        write_facts(connection, facts)
    return cache.open("model", corpus.name, stored.VectorModel)


def write_model(
    connection: Connection, corpus: StoredCorpus, documents: Mask, recipe: Recipe
) -> None:
    counting = Counting.of(corpus, documents, recipe)
    counts = counting.counts()
    power = power_for(counts.shape[0]) if recipe.power is None else recipe.power
    if not counts.nnz:
        raise TooLittleText("No target occurs with any context. Widen --contexts or --window.")
    weights = weighted(counts, recipe.weighting, recipe.discount, recipe.smoothing)
    rows, columns = exceeding(weights, recipe.cutoff or 0)
    if recipe.cutoff is None:
        columns[:] = True
        rows |= (np.diff(counts.indptr) > 0) & (recipe.weighting == "pmi")
    if rows.sum() < 2:
        raise TooLittleText(
            f"Fewer than two words have a weight above {recipe.cutoff or 0:g} (the highest is "
            f"{weights.data.max():.2f}). Lower --cutoff, or build on more text."
        )
    vectors = None
    singular: Floats = np.zeros(0)
    if recipe.dimensions:
        progress("Reducing dimensions", 0)
        vectors, singular = svd_vectors(
            weights if columns.all() else weights[:, np.flatnonzero(columns)],
            recipe.dimensions,
            np.flatnonzero(rows)[: recipe.basis],
            power,
            recipe.length == "unit",
        )
        rows &= vectors.any(axis=1)
        vectors = unit(vectors[rows]) if recipe.length == "unit" else vectors[rows]
    words = counting.targets.words.drop("type")
    stored.write_words(
        connection, words.with_columns(upos=counting.target_classes(), has_vector=rows)
    )
    places = pl.Series(np.cumsum(columns) - 1).set(pl.Series(~columns), None)
    contexts = counting.contexts.words.select("frequency", context="word", dimension=places)
    stored.write_counts(connection, contexts, counts, weights.data)
    if vectors is None:
        stored.use_weights_as_vectors(connection, int(columns.sum()))
    else:
        stored.write_vectors(connection, words["word"].filter(pl.Series(rows)), vectors)
    facts = {
        "recipe": asdict(recipe) | {"power": power},
        "attribute": recipe.attribute,
        "tag": recipe.tag,
        "targets": words.height,
        "contexts": int(columns.sum()),
        "cooccurrences": int(counts.data.sum(dtype=np.int64)),
        "singular_values": singular.tolist(),
        "frequencies": words["frequency"].gather(spread(words.height)).to_list(),
    }
    write_facts(connection, facts)


def spread(count: int) -> list[int]:
    """Some of `count` rows, at even steps on a logarithmic scale, for the figure of ranks."""
    return sorted(set((np.geomspace(1, count, 60).round().astype(int) - 1).tolist()))
