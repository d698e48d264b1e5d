"""CQL with single quotes for its double ones, which Windows PowerShell would remove."""

import re

_STRING = re.compile(r""""(?:[^"\\]|\\.|"")*"|'(?:[^'\\]|\\.|'')*'""", re.DOTALL)
_REQUOTED = {'""': '"', '\\"': '"', "'": "''"}


def with_single_quotes(cql: str) -> str:
    """The same query. A double quote is left only where it is searched for."""

    def requoted(string: re.Match[str]) -> str:
        if string[0].startswith("'"):
            return string[0]
        signs = re.findall(r'(?s)\\.|""|.', string[0][1:-1])
        return "'" + "".join(_REQUOTED.get(sign, sign) for sign in signs) + "'"

    return _STRING.sub(requoted, cql)
