"""Saying what is wrong with a query that does not parse."""

import re

import lark

from workbench.core.errors import QueryError

# These patterns are tried on the rest of the query, from the place where parsing stopped.
_KNOWN_FAULTS = {
    r"(MU|TAB)\b|\(?\s*(meet|union)\b": "MU, TAB, meet and union queries are not supported. "
    "Write a sequence with a gap, such as []{0,5}.",
    r"cut\b": "'cut' is not supported. Use --sample.",
    r"expand\b": "'expand' is not supported. Use --context 1s.",
    r"(sort|group|count|cat|tabulate|reduce)\b": "CQP commands (sort, group, count, cat, tabulate, "
    "reduce) are not supported. Use --sort, --group, --sample and the table `fillers`.",
    r"set\b": "'set' is not supported. Use --strategy.",
    r"/\w+\[": "macros are not supported, except for /region[NAME]. Write the pattern out.",
    r"[“”„‘’«»]": 'a value cannot be put in typographic quotes. Use straight ones: "...".',
    r"[\"']": "this quote is never closed.",
    r"[*+?]": "there is nothing to repeat here. Put one quantifier after a token or a (group).",
}
# These are tried on the text before that place.
_KNOWN_LEADS = {
    r"\bdefine\s+\$\w+\s*$": 'only define $NAME = "words"; is supported. For a file, use '
    "--word-list NAME=FILE.",
    r"(@|\w\s*:)\s*$": "a label or @ marks one token, as in verb:[...]; groups are not supported.",
}
_WORDING = {
    "STRING": 'a "value"',
    "OPEN": "[",
    "CLOSE": "]",
    "TAG_END": ">",
    "RPAR": ")",
    "OPERATOR": "= or !=",
    "NAME": "an attribute",
}


def syntax_error(text: str, error: lark.UnexpectedInput) -> QueryError:
    ended = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
    place = len(text.rstrip()) if ended else error.pos_in_stream or 0
    return QueryError(_reason(text, place, error), place + 1)


def _reason(text: str, place: int, error: lark.UnexpectedInput) -> str:
    before, rest = text[:place], text[place:]
    if not text.strip():
        return 'the query is empty. Try "word" or [lemma="word"].'
    if re.match(r"\s*(word|lemma|pos|upos|tag|lc|norm)\s*!?=", text):
        return "a condition on a token goes in square brackets, as in [lemma='go']."
    if re.match(r"\s*\w+\s*=", text):
        return "named queries (NAME = ...) are not supported. Use --session and --step NAME."
    for pattern, reason in _KNOWN_FAULTS.items():
        closed = rest[:1] in "\"'" and rest[:1] in rest[1:]
        if re.match(pattern, rest) and not closed:
            return reason
    if re.search(r"\b(within|containing)\s*$", before[-200:]):
        return "a region or a pattern goes here, as in: within s."
    for pattern, reason in _KNOWN_LEADS.items():
        if re.search(pattern, before[-200:]) and rest.strip():
            return reason
    if re.match(r"[\w{*]", rest) and before.count("[") == before.count("]"):
        return (
            "a query with quotes or square brackets is CQL, where every word needs quotes: "
            "'going' 'to' [pos='VB']. A simple search has neither: going to _VB."
        )
    names = getattr(error, "accepts", None) or getattr(error, "allowed", None) or ()
    expected = " or ".join(wording for name, wording in _WORDING.items() if name in names)
    found = "the query ends too soon"
    if rest.strip():
        found = f"'{rest.split()[0][:20]}' is unexpected"
    return f"{found}. Expected {expected}." if expected else f"{found}."
