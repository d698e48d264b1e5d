"""Write a session's findings, figures and methods as a Word, HTML or Markdown file."""

from typing import Annotated

import polars as pl
from pydantic import BeforeValidator

from workbench.actions.session.options import SessionOptions
from workbench.core.errors import WorkbenchError
from workbench.core.files import user_path
from workbench.core.result import Result
from workbench.core.step import REQUIRED, option
from workbench.core.wording import some_of
from workbench.engine.context import Context
from workbench.engine.options import comma_separated
from workbench.output.report_file import REPORT_ENDINGS, save_report
from workbench.output.target import check_target
from workbench.output.viewer import open_in_viewer
from workbench.sessions.picking import reported_steps
from workbench.sessions.report import ROWS, Report
from workbench.sessions.study import Study


class SessionReport(SessionOptions):
    """Each step has its finding, its figure and a short table, under its title. Methods and
    references follow, and an appendix has every setting. Concordances in the report quote the
    corpus, unless you give --rows 0.
    """

    main_options = ("output", "steps", "title", "open")

    output: str = option(REQUIRED, "The file to write: .docx, .html or .md.", metavar="FILE")
    steps: Annotated[list[str], BeforeValidator(comma_separated)] = option(
        [],
        "The steps to report, in this order. Default: all but the searches that were only tried.",
        metavar="A,B",
    )
    title: str | None = option(None, "Its title. Default: the session's.", metavar="TEXT")
    open: bool = option(False, "Open the file when it is written.", label="Open it")
    rows: int = option(ROWS, "Number of rows shown of each table.", metavar="N", ge=0, le=10_000)
    full: bool = option(
        False, "Show all figures and tables of each step.", label="All figures and tables"
    )
    greyscale: bool = option(False, "Draw all figures without colour.")


def run(context: Context, options: SessionReport) -> Result:
    study, path = Study(context.folder, options.name), user_path(options.output)
    check_target(path, REPORT_ENDINGS)
    study.require_steps()
    steps = reported_steps(study.file, options.steps)
    if not options.steps and (others := [s.name for s in study.file.steps if s not in steps]):
        context.note(f"Not in the report: {some_of(others)}. --steps picks the steps.")
    title = options.title or study.file.title or study.name
    report = Report(study, steps, title, options.rows, options.full, options.greyscale)
    save_report(title, report.blocks(), path)
    context.note(f"The report is in {path.resolve()}")
    if options.open:
        try:
            open_in_viewer(path)
        except WorkbenchError as error:
            context.note(str(error))
    return Result({"report": pl.DataFrame({"file": [str(path)], "steps": [len(steps)]})})
