"""Build word vectors from the co-occurrences in a corpus."""

from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np
import polars as pl

from workbench.analyses.semantics.vectors import recipe as recipes
from workbench.analyses.semantics.vectors.building import (
    annotated_documents,
    provenance,
    spread,
    write_model,
)
from workbench.analyses.semantics.vectors.recipe import MAX_BASIS, MAX_TYPES, Recipe
from workbench.analyses.semantics.vectors.wording import build_finding
from workbench.core.arrays import Mask
from workbench.core.errors import WorkbenchError
from workbench.core.figure import Figure, Layer, Panel
from workbench.core.finding import leads_with
from workbench.core.result import Result
from workbench.core.step import REQUIRED, Step, option
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.papers import PERIODIZATION, TOKEN_SPACES
from workbench.engine.timeline import document_mask
from workbench.stats.vector_space import Weighting
from workbench.store import vectors as stored
from workbench.store.corpus import StoredCorpus
from workbench.store.database import write_facts


class Build(Step):
    """A target is a word that gets a vector, and a context is a word that it is counted with.
    Options that are not given come from the preset, and the table `settings` shows them all.
    SQL can read MODEL.cooccurrences, MODEL.vectors and MODEL.words.
    """

    main_options = ("model", "preset", "where")
    positional = ("corpus", "model")
    papers = (PERIODIZATION, TOKEN_SPACES)

    corpus: str = option(REQUIRED, "The corpus.")
    model: str = option(REQUIRED, "The name of the new model.")
    preset: recipes.Preset = option(
        "default",
        "default: settings that follow the corpus's size and annotation. verbs: the model of Perek "
        "& Hilpert (2017). contexts: the model of Hilpert & Correia Saavedra (2017).",
    )
    where: str | None = option(None, "Only the documents for which this SQL holds.", metavar="SQL")
    targets: str | None = option(
        None, 'The tokens that get vectors, such as [upos="VERB"].', metavar="CQL"
    )
    contexts: str | None = option(None, "The tokens that count as contexts.", metavar="CQL")
    min_count: int | None = option(None, "Minimum frequency of a target.", metavar="N", ge=1)
    context_kind: recipes.ContextKind | None = option(
        None,
        "window: the neighbouring tokens. reduced: the neighbours once all but targets and "
        "contexts are removed from the text. dependency: a token's head and its dependents.",
    )
    window: int | None = option(None, "Number of tokens on each side.", metavar="N", ge=1, le=50)
    weighting: Weighting | None = option(
        None, "pmi: pointwise mutual information. ppmi: its positive part. count: the plain counts."
    )
    dimensions: int | None = option(
        None,
        "Number of dimensions after the SVD. 0 means no SVD, and one dimension for each context.",
        metavar="N",
        ge=0,
        le=2_000,
    )
    replace: bool = option(
        False, "Replace an existing model of that name. This has no effect in a session."
    )
    attribute: str | None = option(
        None, "The attribute that words are told apart by: lemma, norm or word.", rare=True
    )
    tag: str | None = option(None, "What tells homographs apart: upos, pos or none.", rare=True)
    ranks: str | None = option(
        None, "Use only words of these frequency ranks, such as 201-20200. 1- means all.", rare=True
    )
    min_context_count: int | None = option(
        None, "Minimum frequency of a context.", metavar="N", rare=True, ge=1
    )
    max_targets: int | None = option(
        None,
        "Maximum number of targets. The commonest are kept.",
        metavar="N",
        rare=True,
        ge=2,
        le=MAX_TYPES,
    )
    max_contexts: int | None = option(
        None,
        "Maximum number of contexts. The commonest are kept.",
        metavar="N",
        rare=True,
        ge=2,
        le=MAX_TYPES,
    )
    discount: float | None = option(
        None, "Subtract this from each count before weighting.", metavar="X", rare=True, ge=0, lt=1
    )
    smoothing: float | None = option(
        None,
        "In PMI, raise the contexts' totals to this power.",
        metavar="X",
        rare=True,
        gt=0,
        le=1,
    )
    cutoff: float | None = option(
        None, "Drop targets and contexts that have no weight above this.", metavar="X", rare=True
    )
    basis: int | None = option(
        None,
        "Number of targets, the commonest, that the SVD is computed from. The others are "
        "projected into its space.",
        metavar="N",
        rare=True,
        ge=2,
        le=MAX_BASIS,
    )
    power: float | None = option(
        None,
        "The vectors are U times the singular values to this power.",
        metavar="X",
        rare=True,
        ge=0,
        le=2,
    )
    length: recipes.Length | None = option(
        None,
        "unit: scale each vector to length 1, before and after the SVD. raw: do not.",
        rare=True,
    )


@leads_with(build_finding)
def run(context: Context, options: Build) -> Result:
    corpus = context.corpus(options.corpus)
    chosen = document_mask(context, corpus, options.where)
    recipe = _recipe(corpus, chosen, options)
    documents = annotated_documents(corpus, chosen, recipe)
    if lacking := int((chosen & ~documents).sum()):
        context.note(f"Left out: {counted(lacking, 'document')} without the model's annotation.")
    asked = options.model_dump(exclude={"model", "replace", "seed"}, exclude_none=True)
    facts = provenance(corpus, documents, recipe) | {
        "where": options.where,
        "asked": asked | {"corpus": corpus.name},
    }
    exists = options.model.lower() in map(str.lower, context.folder.names("model"))
    if exists and _is_built(context, options, facts):
        context.note(f"The model '{options.model}' was already built this way.")
    else:
        with context.folder.creating("model", options.model, replace=exists) as connection:
            write_model(connection, corpus, documents, recipe)
            write_facts(connection, facts)
    return _summary(context, context.model(options.model, stored.VectorModel))


def _recipe(corpus: StoredCorpus, documents: Mask, options: Build) -> Recipe:
    attributes = corpus.lexicon.names
    preset = {
        "default": recipes.fitted(corpus, documents),
        "verbs": recipes.verbs(attributes),
        "contexts": recipes.contexts(attributes),
    }[options.preset]
    given = options.model_dump(include={each.name for each in fields(Recipe)}, exclude_none=True)
    if options.window and options.context_kind == "dependency":
        raise WorkbenchError("Dependency contexts have no --window. Give one or the other.")
    if options.window and preset.context_kind == "dependency":
        preset = replace(preset, context_kind="window")
    if options.min_count:
        least = min(preset.min_context_count, options.min_count)
        preset = replace(preset, min_context_count=least)
    if options.weighting == "count":
        preset = replace(preset, discount=0.0, cutoff=None)
    return replace(preset, **given)


def _is_built(context: Context, options: Build, facts: dict[str, Any]) -> bool:
    """Whether the model of this name is the one asked for. If not, it may be overwritten."""
    if options.replace and context.trusted:
        return False
    model = context.folder.model(options.model)
    if model.fingerprint == facts["fingerprint"]:
        return True
    if model.facts.get("asked") == facts["asked"]:
        context.note(f"The model '{model.name}' was stale, and has been built again.")
        return False
    way_out = "use --replace" if context.trusted else "remove it: a session replaces no model"
    raise WorkbenchError(
        f"A different model is called '{model.name}'. Choose another name, or {way_out}."
    )


def _summary(context: Context, model: stored.VectorModel) -> Result:
    facts, recipe = model.facts, Recipe(**model.facts["recipe"])
    sizes = ("corpus", "tokens", "words", "contexts", "dimensions", "cooccurrences")
    summary = pl.DataFrame([{"model": model.name} | {name: facts[name] for name in sizes}])
    settings = pl.DataFrame(
        [(name, None if value is None else str(value)) for name, value in asdict(recipe).items()],
        {"setting": pl.String, "value": pl.String},
        orient="row",
    )
    links = {
        "window": f"a window of {recipe.window} on each side",
        "reduced": f"a window of {recipe.window} on each side in the reduced text",
        "dependency": "heads and dependents",
    }[recipe.context_kind]
    context.note(
        f"{counted(facts['targets'], 'target')} with {facts['frequencies'][-1]:,} or more tokens; "
        f"contexts from {links}. The table `settings` has every choice."
    )
    if dropped := facts["targets"] - facts["words"]:
        context.note(
            f"No vector, since no weight is above {recipe.cutoff or 0:g}: "
            f"{counted(dropped, 'target')}."
        )
    if model.dimensions < recipe.dimensions:
        context.note(f"The counts have only {counted(model.dimensions, 'dimension')}.")
    if recipe.dimensions and facts["words"] > recipe.basis:
        context.note(
            f"The SVD used the {recipe.basis:,} commonest targets; the others are projected."
        )
    if facts["asked"]["preset"] != "default" and facts["tokens"] < 50_000_000:
        context.note("The paper's thresholds suit 100M tokens. The default preset adjusts its own.")
    return Result({"model": summary, "settings": settings}, [_figure(model)])


def _figure(model: stored.VectorModel) -> Figure:
    facts = model.facts
    ranks = np.log10(np.add(spread(facts["targets"]), 1)).tolist()
    zipf = Layer(kind="line", x=ranks, y=np.log10(facts["frequencies"]).tolist(), markers=False)
    panels = [Panel(layers=[zipf], x_label="rank of the word (log10)", y_label="tokens (log10)")]
    if singular := facts["singular_values"]:
        scree = Layer(kind="line", x=list(range(1, len(singular) + 1)), y=singular)
        panels += [
            Panel(layers=[scree], x_label="dimension", y_label="singular value", from_zero=True)
        ]
    return Figure(
        name="model", title=f"The words and dimensions of the model {model.name}", panels=panels
    )
