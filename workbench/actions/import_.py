"""Import a corpus from files, folders or archives."""

from workbench.actions.shared.intake import Intake, IntakeOptions
from workbench.actions.shared.preview import preview
from workbench.actions.shared.storing import store_corpus
from workbench.analyses.shared.context import Context
from workbench.core.result import Result
from workbench.core.step import REQUIRED, option
from workbench.formats.catalogue import Catalogue


class Import(IntakeOptions):
    """Takes raw or tagged text, tables, CoNLL-U, vertical, COHA, BNC, TEI, Hansard and Penn.

    The import either completes or leaves no corpus. If the parsing of raw text is interrupted,
    the same command resumes it. The result is the overview that `corpus show` gives.
    """

    positional = ("name", "paths")

    name: str = option(REQUIRED, "The name of the new corpus.")
    replace: bool = option(False, "Replace a corpus of that name.")
    preview: bool = option(False, "Store nothing, and show the first tokens and documents.")


def run(context: Context, options: Import) -> Result:
    intake = Intake(context.folder, options.name, options, options.preview)
    catalogue = Catalogue(intake.reading, intake.sheet, options.date_column)
    if options.preview:
        return preview(intake, catalogue)
    return store_corpus(context, options.name, catalogue, intake, replace=options.replace)
