"""Give one code to all hits of a query, or to some fillers."""

import polars as pl

from workbench.actions.code.options import CodingOptions
from workbench.core.errors import WorkbenchError
from workbench.core.result import Result
from workbench.core.step import REQUIRED, option
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.fillers import default_attribute
from workbench.engine.options import QueryOptions
from workbench.engine.region_fields import RegionCutter
from workbench.engine.selection import select
from workbench.engine.sources import HitSource
from workbench.query.coding import Coding
from workbench.sessions.study import Study
from workbench.store.lexicon import plain_apostrophes


class CodeSet(CodingOptions):
    """A hit without a code of its own inherits the code of its filler, in later queries too. The
    column `filler` corrects a filler, as in `filler city --filler citie`. If the query is a step
    that drew a random sample, the coding remembers the sample.
    """

    positional = ("corpus", "coding", "column", "value")

    column: str = option(REQUIRED, "The column, such as keep, sense or filler.")
    value: str = option(REQUIRED, "The value. An empty value ('') removes the code.")
    query: HitSource | None = option(
        None, "The hits to code: a query, step:NAME, or a SELECT with a cpos column."
    )
    filler: list[str] = option([], "A filler to code.", metavar="WORD")
    where: str | None = option(
        None, "Code only the hits in documents that meet this SQL condition.", metavar="SQL"
    )
    keep: str | None = option(
        None, "Code only the hits that meet this SQL condition.", metavar="SQL"
    )
    attribute: str | None = option(
        None, "The attribute that --filler is a value of. Default: lemma.", rare=True
    )
    overwrite: bool = option(False, "Replace stored codes that have another value.")
    session: str | None = option(
        None, "The session whose step --query names.", metavar="NAME", rare=True
    )


def run(context: Context, options: CodeSet) -> Result:
    if options.session:
        context.steps = Study(context.folder, options.session).context().steps
    corpus = context.corpus(options.corpus)
    coding = Coding(context.folder.notes, corpus, options.coding)
    column, value = options.column, options.value or None
    if (options.query is None) != bool(options.filler):
        raise WorkbenchError("Say what to code, with either --query or --filler.")

    def check(stored: pl.Series) -> None:
        if (others := (stored.drop_nulls() != (value or "")).sum()) and not options.overwrite:
            raise WorkbenchError(
                f"This would replace {counted(int(others), 'other code')}. Give --overwrite to do "
                "so."
            )

    if options.filler:
        attribute = default_attribute(corpus, options.attribute)
        fillers = set(plain_apostrophes(pl.Series(options.filler)))
        if absent := fillers - set(corpus.lexicon[attribute].values):
            context.note(f"No token has the {attribute} {', '.join(sorted(absent))}.")
        stored = coding.on_fillers.filter(attribute=attribute, column=column)
        check(stored.filter(pl.col("filler").is_in(fillers))["value"])
        coding.assign_fillers(None, attribute, column, dict.fromkeys(sorted(fillers), value))
        return Result({"coded": pl.DataFrame({"fillers": [len(fillers)]})})
    chosen = options.model_dump(include={"corpus", "query", "where", "keep"})
    if coding.anchor is not None:  # so that --keep can read its codes, of every hit
        chosen["coding"] = coding.name
    query = QueryOptions.parse(chosen | {"keep_all": True, "coded": "exact"})
    context.cut_into_runs = RegionCutter(context, query)
    hits = select(context, query).hits
    check(coding.given(coding.carriers(hits), column))
    coding.assign(hits, column, value)
    return Result({"coded": pl.DataFrame({"hits": [len(hits)]})})
