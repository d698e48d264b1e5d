"""Import a corpus from files or folders."""

from functools import partial
from pathlib import Path

import polars as pl

from workbench.analyses.shared.context import Context
from workbench.core.result import Result
from workbench.core.step import REQUIRED, Parameters, option
from workbench.formats.conllu import read_conllu
from workbench.formats.inputs import Input
from workbench.formats.reading import Reading
from workbench.formats.token_table import read_token_table
from workbench.store.writer import CorpusWriter


class Import(Parameters):
    """The import either completes or leaves nothing."""

    positional = ("name", "paths")

    name: str = option(REQUIRED, "The name of the new corpus.")
    paths: list[str] = option(REQUIRED, "Files or folders.", metavar="PATH")
    replace: bool = option(False, "Replace a corpus of that name.")


def run(context: Context, options: Import) -> Result:
    with context.folder.creating("corpus", options.name, replace=options.replace) as connection:
        writer = CorpusWriter(connection)
        for path in sorted(options.paths):
            if "conllu" in Path(path).name:
                file = Input(
                    path, Path(path).name, Path(path).stat().st_size, partial(open, path, "rb")
                )
                writer.write(read_conllu([file], Reading()))
            else:
                writer.write(read_token_table(Path(path)))
        for d in writer._documents:
            if "year" in d.fields:
                d.year = int(d.fields.pop("year"))
        writer.finish()
    corpus = context.corpus(options.name)
    summary = {"corpus": corpus.name, "tokens": corpus.size, "documents": corpus.documents.height}
    return Result({"corpus": pl.DataFrame([summary])})
