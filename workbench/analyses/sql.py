"""Run SQL on the corpora, models, codings and your own tables."""

from workbench.analyses.shared.context import Context
from workbench.core.result import Result
from workbench.core.step import REQUIRED, Step, option


class Sql(Step):
    """Each corpus has NAME.tokens, NAME.documents and NAME.sentences. Codings are codings.NAME,
    and with --session the results of earlier steps are steps.NAME. CREATE TABLE keeps a table of
    your own, and CREATE VIEW a query. Corpora cannot be changed.
    """

    positional = ("query",)

    query: str = option(REQUIRED, "DuckDB SQL, such as: SELECT * FROM sotu.documents")


def run(context: Context, options: Sql) -> Result:
    return Result({"rows": context.sql(options.query)})
