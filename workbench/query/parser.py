"""CQL text -> pattern tree. What we do not support is refused by name."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any, get_args

import lark
from lark import Token as Lexeme

from workbench.core.errors import QueryError
from workbench.query import tree
from workbench.query.syntax_errors import syntax_error

MAX_QUERY_LENGTH = 200_000
MAX_NESTING = 40
MAX_REPEAT = 1_000
_SENTENCE = ("s", "sentence")
_DOCUMENT = ("text", "doc", "document")
_RESERVED_LABELS = (tree.MATCH, tree.MATCH_END, "_")


def _column(lexeme: Lexeme) -> int:
    return (lexeme.start_pos or 0) + 1


def _flags(lexeme: Lexeme | None) -> str:
    if lexeme and set(lexeme[1:]) - set("cdl"):
        raise QueryError(f"{lexeme} is not a flag. Use %c, %d or %l.", _column(lexeme))
    return lexeme[1:] if lexeme else ""


def _unquoted(lexeme: Lexeme) -> str:
    quote = lexeme[0]
    return re.sub(rf"(\\.)|{quote}{quote}", lambda found: found[1] or quote, lexeme[1:-1])


def _labels(marks: list[Lexeme]) -> tuple[str, ...]:
    names = [tree.TARGET if mark == "@" else mark[:-1].strip() for mark in marks]
    for mark, name in zip(marks, names, strict=True):
        if name in _RESERVED_LABELS:
            raise QueryError(f"'{name}' is built in. Choose another label.", _column(mark))
    if (
        marks
        and marks[0] == "@"
        and marks[-1][0].isdigit()
        and marks[-1].start_pos == marks[0].end_pos
    ):
        raise QueryError("numbered targets are not supported. Use labels.", _column(marks[0]))
    return tuple(names)


def _region(name: str, lexeme: Lexeme) -> Any:
    if name not in _SENTENCE + _DOCUMENT:
        hint = (
            'Test metadata with :: match.text_FIELD = "value"' if "=" in name else "Use s or text"
        )
        raise QueryError(f"the region '{lexeme}' is not supported. {hint}.", _column(lexeme))
    return "s" if name in _SENTENCE else "text"


@lark.v_args(inline=True)
class _Builder(lark.Transformer[Lexeme, Any]):
    def start(self, *parts: Any) -> tuple[Any, ...]:
        return parts

    def definition(self, name: Lexeme, words: Lexeme) -> tuple[str, list[str]]:
        return name[1:], _unquoted(words).split()

    def constraint(self, condition: tree.Condition) -> tree.Condition:
        return condition

    def scope(self, lexeme: Lexeme, constraint: tree.Condition | None) -> tuple[Any, ...]:
        return _region(lexeme.strip("</> "), lexeme) == "s", constraint

    def choice(self, *options: tree.Pattern) -> tree.Pattern:
        return tree.Choice(options)

    def sequence(self, *items: tree.Pattern) -> tree.Pattern:
        return tree.Sequence(items)

    def repeat(self, item: tree.Pattern, lexeme: Lexeme) -> tree.Pattern:
        text = {"?": "0,1", "*": "0,", "+": "1,"}.get(lexeme) or "".join(lexeme[1:-1].split())
        low, comma, high = text.partition(",")
        least = int(low or 0)
        most = (int(high) if high else None) if comma else least
        if not (low or high) or (most is not None and most < least):
            raise QueryError(f"{lexeme} is no range. Write it like {{1,3}}.", _column(lexeme))
        if max(least, most or 0) > MAX_REPEAT:
            raise QueryError(f"repeat up to {MAX_REPEAT:,} times, or use *.", _column(lexeme))
        return tree.Repeat(item, least, most)

    def lookahead(self, condition: tree.Condition | None) -> tree.Pattern:
        return tree.Lookahead(condition)

    def edge(self, lexeme: Lexeme) -> tree.Pattern:
        return tree.Edge(_region(lexeme[1:-1].lstrip("/").strip(), lexeme), lexeme[1] != "/")

    def token(self, *parts: Any) -> tree.Token:
        *marks, opening, condition, closing = parts
        return tree.Token(condition, _labels(marks), _column(opening), _column(closing))

    def word(self, *parts: Any) -> tree.Token:
        *marks, text = parts
        word = tree.Comparison(tree.Reference(None, "word", "", text.column), "=", text)
        end = text.column + len(text.value) + 1 + ((text.flags and len(text.flags) + 1) or 0)
        return tree.Token(word, _labels(marks), text.column, end)

    def implies(self, premise: tree.Condition, consequence: tree.Condition) -> tree.Condition:
        return tree.Either((tree.Negated(premise), consequence))

    def either(self, *parts: tree.Condition) -> tree.Condition:
        return tree.Either(parts)

    def both(self, *parts: tree.Condition) -> tree.Condition:
        return tree.Both(parts)

    def negated(self, part: tree.Condition) -> tree.Condition:
        return part.part if isinstance(part, tree.Negated) else tree.Negated(part)

    def comparison(self, left: tree.Operand, sign: Lexeme, right: tree.Operand) -> tree.Condition:
        return tree.Comparison(left, " ".join(sign.split()), right)

    def bound(self, reference: tree.Reference) -> tree.Condition:
        return tree.Bound(reference)

    def related(self, name: Lexeme, token: tree.Token) -> tree.Condition:
        if name not in ("child", "head"):
            raise QueryError(f"'{name}' is no relation. Use child[] or head[].", _column(name))
        return tree.Related("child" if name == "child" else "head", token)

    def number(self, lexeme: Lexeme) -> tree.Operand:
        return tree.Number(int(lexeme), _column(lexeme))

    def word_list(self, name: Lexeme, flags: Lexeme | None) -> tree.Operand:
        return tree.WordList(name[1:], _flags(flags), _column(name))

    def call(self, name: Lexeme, *rest: Any) -> tree.Operand:
        return tree.Call(str(name), rest[:-1], _flags(rest[-1]), _column(name))

    def reference(self, lexeme: Lexeme, flags: Lexeme | None) -> tree.Reference:
        label, _, name = lexeme.rpartition(".")
        return tree.Reference(label or None, name, _flags(flags), _column(lexeme))

    def text(self, string: Lexeme, flags: Lexeme | None) -> tree.Text:
        return tree.Text(_unquoted(string), _flags(flags), _column(string))


@cache
def _parser() -> lark.Lark:
    grammar = Path(__file__).with_name("cql.lark").read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", transformer=_Builder())


def _check_size(text: str) -> None:
    if len(text) > MAX_QUERY_LENGTH:
        raise QueryError(f"a query has up to {MAX_QUERY_LENGTH:,} characters.", MAX_QUERY_LENGTH)
    depth = 0
    for found in re.finditer(r""""(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|([(\[])|([)\]])""", text):
        depth += bool(found[1]) - bool(found[2])
        if depth > MAX_NESTING:
            raise QueryError(f"brackets nest up to {MAX_NESTING} deep.", found.start() + 1)


def parse(text: str) -> tree.Query:
    text = unicodedata.normalize("NFC", text)
    _check_size(text)
    try:
        parts: Any = _parser().parse(text)
    except lark.UnexpectedInput as error:
        raise syntax_error(text, error) from None
    *definitions, modifier, pattern, before, scope = parts
    within_sentence, after = scope or (False, None)
    strategy = modifier and modifier.strip("(?) ")
    if modifier and strategy not in get_args(tree.Strategy):
        raise QueryError(f"{modifier} is no matching strategy.", _column(modifier))
    if tree.length_range(pattern)[0] == 0:
        raise QueryError("this pattern can match no token at all. Make one element required.", 1)
    constraint = tree.Both((before, after)) if before and after else before or after
    return tree.Query(text, pattern, constraint, within_sentence, strategy, dict(definitions))
