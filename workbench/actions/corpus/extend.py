"""Add more texts to a corpus."""

from workbench.actions.importing.intake import Intake
from workbench.actions.importing.options import IntakeOptions
from workbench.actions.importing.storing import store_corpus
from workbench.annotation.spelling.normalizer import NORM, REG
from workbench.core.result import Result
from workbench.core.step import REQUIRED, option
from workbench.engine.context import Context
from workbench.formats.metadata.catalogue import Catalogue
from workbench.store.lines import require_whole_texts


class Extend(IntakeOptions):
    """The new texts come after the old ones, which are not parsed again and keep their codings.

    New raw text is annotated with the same model, language, speller and tag set as the corpus.
    """

    main_options = ("paths", "metadata")
    positional = ("corpus", "paths")

    corpus: str = option(REQUIRED, "The corpus.")


def run(context: Context, options: Extend) -> Result:
    old = context.folder.corpus(options.corpus)
    require_whole_texts(
        old, "`workbench corpus extend`", "Import all downloads together, with --replace."
    )
    corrections = options.new_corrections(context)
    intake = Intake(context.folder, old.name, options, extended=old, new_corrections=corrections)
    catalogue = Catalogue(intake.reading, intake.sheet, options.date_column)
    result = store_corpus(context, old.name, catalogue, intake, keep_old=True)
    if uneven := sorted(intake.attributes ^ (set(old.attributes) - {"lc", NORM, REG})):
        context.note(f"Only the old or only the new texts have {', '.join(uneven)}.")
    return result
