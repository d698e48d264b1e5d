"""What a user gives as QUERY: its kind, and the CQL that it stands for."""

import re
import sys

from workbench.core.errors import QueryError
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.query import tree
from workbench.query.columns import token_attribute
from workbench.query.parser import MAX_QUERY_LENGTH, parse
from workbench.query.simple_search import STANDS_FOR, is_simple_search, simple_query
from workbench.query.trees.text import is_tree_query
from workbench.store.corpus import StoredCorpus
from workbench.store.sql_rules import is_select

_SIGNS_OF_SQL = re.compile(
    r"""(?isx) cpos | [="] | \bfrom \s+ \w+\.\w\w
    | ^[\s(]* (?: select\b .* \bfrom \s+ [\w(] | -- | (?-i: FROM \s+ [a-z] ) )"""
)


def is_sql_query(text: str) -> bool:
    """Whether a QUERY is a SELECT. "from time to time" and "select committee" are searches."""
    return is_select(text) and bool(_SIGNS_OF_SQL.search(text[:MAX_QUERY_LENGTH]))


def searchable(context: Context, corpus: StoredCorpus, text: str) -> str:
    """The query as the matcher takes it. A simple search becomes CQL, which a note shows."""
    if is_tree_query(text):
        return text
    if not is_simple_search(text):
        _check_for_lost_quotes(context, corpus, text)
        return text
    cql = simple_query(corpus, text)
    try:
        parse(cql)
    except QueryError as error:  # its column is one of the CQL, which the user did not type
        raise QueryError(error.reason, 1) from None
    context.note(f"{STANDS_FOR}{cql}")
    return cql


def _check_for_lost_quotes(context: Context, corpus: StoredCorpus, text: str) -> None:
    """Windows PowerShell passes [lemma="word"] on as [lemma=word], which is valid CQL."""
    if '"' in text or not re.search(r"=\s*[^\W\d]\w*\s*[]&|)%]", text):
        return
    for comparison in tree.nodes(parse(text), tree.Comparison):
        left, right = comparison.left, comparison.right
        if not isinstance(left, tree.Reference) or not isinstance(right, tree.Reference):
            continue
        if right.label or left.label or comparison.operator not in ("=", "!="):
            continue
        if not token_attribute(corpus, left.name):
            continue
        written = f"{left.name}{comparison.operator}"
        advice = (
            f"{right.name} has no quotes, so it is read as an attribute. To search for that text, "
            f"write [{written}'{right.name}']."
        )
        is_known = token_attribute(corpus, right.name) or "_" in right.name  # text_year is a field
        if sys.platform == "win32":
            advice += " PowerShell removes double quotes from a query, and keeps single ones."
            if is_known:
                advice += f" To compare two attributes, write [{written}_.{right.name}]."
            raise QueryError(advice, right.column)
        if not is_known:
            raise QueryError(advice, right.column)
        context.note(advice)


def note_if_none_is_left(context: Context, found: int, in_part: int, kept: int) -> None:
    """Say which step left no hit: `in_part` lie in the chosen documents, `kept` pass the codes."""
    if found and not in_part:
        context.note(f"The query has {counted(found, 'hit')}, but none in the chosen documents.")
    elif in_part and not kept:
        context.note(
            f"The query has {counted(in_part, 'hit')}, but their codes or --keep leave none."
        )
