"""Save some of a corpus's texts under a name, for use in any analysis."""

from workbench.actions.subcorpus.list import described
from workbench.core.errors import WorkbenchError
from workbench.core.result import Result
from workbench.core.step import REQUIRED, Parameters, option
from workbench.engine.context import Context
from workbench.engine.subcorpora import bare_condition, expanded, is_condition
from workbench.store.designs import save_subcorpus, saved_subcorpora
from workbench.store.folder import check_name


class SubcorpusSave(Parameters):
    """Give the name to --where or --against in place of the condition. A session records the
    condition itself, so its steps keep their texts if you change or remove the subcorpus.
    """

    positional = ("corpus", "name")

    corpus: str = option(REQUIRED, "The corpus.")
    name: str = option(REQUIRED, "The name of the subcorpus.")
    where: str = option(
        REQUIRED,
        "The condition that its documents meet, such as genre = 'news' AND year > 1900.",
        metavar="SQL",
        label="Its texts",
    )
    replace: bool = option(False, "Replace a subcorpus of that name.")


def run(context: Context, options: SubcorpusSave) -> Result:
    folder, corpus = context.folder, context.corpus(options.corpus)
    name = check_name("subcorpus", options.name)
    if is_condition(corpus, name):
        raise WorkbenchError(f"'{name}' is a field or a value in conditions. Choose another name.")
    if (
        name.lower() in map(str.lower, saved_subcorpora(folder, corpus.name))
        and not options.replace
    ):
        raise WorkbenchError(
            f"{corpus.name} already has a subcorpus '{name}'. "
            "Choose another name, or use --replace."
        )
    condition = bare_condition(expanded(folder, corpus.name, options.where)).strip()
    table = described(context, [(corpus.name, name, condition)], strict=True)
    save_subcorpus(folder, corpus.name, name, condition)
    return Result({"subcorpora": table})
