"""Import a corpus from files, folders or archives."""

from workbench.actions.importing.intake import Intake
from workbench.actions.importing.lines import LineOptions
from workbench.actions.importing.options import IntakeOptions
from workbench.actions.importing.preview import preview
from workbench.actions.importing.storing import store_corpus
from workbench.core.result import Result
from workbench.core.step import REQUIRED, option
from workbench.engine.context import Context
from workbench.formats.metadata.catalogue import Catalogue


class Import(IntakeOptions, LineOptions):
    """Reads raw or tagged text, Word files, tables, CoNLL-U, vertical files, TEI and Penn trees,
    and the formats of COHA, the BNC, EEBO and ECCO, Hansard and PROIEL. It also reads
    concordances from other tools, whose rates come from --sizes.

    The import either completes or leaves no corpus. If the parsing of raw text is interrupted,
    the same command resumes it. The result is the overview that `corpus show` gives.
    """

    main_options = ("paths", "name", "metadata", "sizes")
    positional = ("name", "paths")

    name: str = option(REQUIRED, "The name of the new corpus.")
    replace: bool = option(False, "Replace a corpus of that name.")
    preview: bool = option(False, "Store nothing, and show the first tokens and documents.")


def run(context: Context, options: Import) -> Result:
    corrections = options.new_corrections(context)
    intake = Intake(
        context.folder, options.name, options, options.preview, new_corrections=corrections
    )
    intake.reading.codes = options.code_columns
    catalogue = Catalogue(intake.reading, intake.sheet, options.date_column)
    if options.preview:
        return preview(intake, catalogue)
    return store_corpus(
        context, options.name, catalogue, intake, replace=options.replace, lines=options
    )
