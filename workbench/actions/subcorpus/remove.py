"""Forget a saved subcorpus. Its texts stay in the corpus."""

import polars as pl

from workbench.core.result import Result
from workbench.core.step import REQUIRED, Parameters, option
from workbench.engine.context import Context
from workbench.engine.subcorpora import stored_name
from workbench.store.designs import save_subcorpus, saved_subcorpora


class SubcorpusRemove(Parameters):
    """Steps that used the subcorpus hold its condition, and still run."""

    positional = ("corpus", "name")

    corpus: str = option(REQUIRED, "The corpus.")
    name: str = option(REQUIRED, "The subcorpus.", pick="subcorpus_name")


def run(context: Context, options: SubcorpusRemove) -> Result:
    folder, corpus = context.folder, context.corpus(options.corpus).name
    name = stored_name(folder, corpus, options.name)
    row = {"corpus": corpus, "subcorpus": name, "where": saved_subcorpora(folder, corpus)[name]}
    save_subcorpus(folder, corpus, name, None)
    return Result({"removed": pl.DataFrame([row])})
