"""Rerun a session, and say whether each result is the same."""

from dataclasses import astuple, fields

import polars as pl

from workbench.actions.session.options import SessionOptions
from workbench.core.result import Result
from workbench.core.step import option
from workbench.engine.context import Context
from workbench.sessions.other_corpus import on_corpus
from workbench.sessions.rerun import Verdict, rerun
from workbench.sessions.sharing import inputs_of, store_shared
from workbench.sessions.study import Study


class SessionRun(SessionOptions):
    """If a step's parameters and inputs are unchanged, its result comes from the cache. The
    recorded results stay as they are, unless you give --update. The exit status is 1 if a step
    fails.
    """

    corpus: str | None = option(
        None, "Repeat the study on this corpus, and save it as the session NAME-CORPUS."
    )
    fresh: bool = option(False, "Compute every step again, without using the cache.")
    update: bool = option(False, "Record today's results in place of the earlier ones.")
    update_edited: bool = option(
        False,
        "Record the new results only of the steps that you edited, and of those that use them.",
        label="Update edited steps",
    )


def run(context: Context, options: SessionRun) -> Result:
    study = Study(context.folder, options.name, fresh=options.fresh)
    study.require_steps()
    for note in store_shared(context.folder, study.file):
        context.note(note)
    if options.corpus:
        name, replaced = on_corpus(study, options.corpus)
        study = Study(context.folder, name, fresh=options.fresh)
        context.note(
            f"Saved as '{name}'. Compare with: workbench session diff {options.name} {name}"
        )
    verdicts = rerun(
        study, update=options.update or bool(options.corpus), edited=options.update_edited
    )
    if (
        options.corpus
        and replaced != options.corpus
        and replaced in inputs_of(study.file, "corpus")
    ):
        context.note(f"Some step still reads '{replaced}', through a coding or a filter.")
    schema = dict.fromkeys([field.name for field in fields(Verdict)], pl.String)
    failed = [verdict for verdict in verdicts if verdict.result == "failed"]
    return Result(
        {"steps": pl.DataFrame(list(map(astuple, verdicts)), schema, orient="row")},
        failure=f"The step '{failed[0].step}' failed. {failed[0].detail}" if failed else None,
    )
