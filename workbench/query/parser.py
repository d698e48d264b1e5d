"""CQL text -> pattern tree. What we do not support is refused by name."""

import re
import unicodedata
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, get_args

import lark
from lark import Token as Lexeme

from workbench.core.errors import QueryError
from workbench.query import tree
from workbench.query.grammars import lalr_parser
from workbench.query.syntax_errors import syntax_error

MAX_QUERY_LENGTH = 200_000
MAX_NESTING = 40
MAX_REPEAT = 1_000
_TOKENS = ("word", "words", "token", "tokens")
_LONGEST_WINDOW = 1 << 31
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
    joined = len(marks) > 1 and marks[-1].start_pos == marks[0].end_pos
    if joined and marks[0] == "@" and marks[-1][0].isdigit():  # CQP's @1:[...]
        raise QueryError("numbered targets are not supported. Use labels.", _column(marks[0]))
    return tuple(names)


def _region(lexeme: Lexeme, condition: tree.Condition | None = None) -> tree.Region:
    """From a bare name, the start of a tag, or <<name>>."""
    name = lexeme.strip("</> ")
    written = f"<{name}>" if lexeme.startswith("<") else name
    return tree.Region(tree.region_name(name), condition, written, _column(lexeme))


def _can_be_empty(pattern: tree.Pattern) -> bool:
    """Whether a match may have no token. As in CQP, an end tag needs a token before it."""
    match pattern:
        case tree.Sequence(items):
            return all(map(_can_be_empty, items))
        case tree.Choice(options):
            return any(map(_can_be_empty, options))
        case tree.Repeat(item, least, most):
            return least == 0 or most == 0 or _can_be_empty(item)
        case tree.Edge(opening=opening):
            return opening
    return isinstance(pattern, tree.Lookahead)


def _checked(query: tree.Query) -> tree.Query:
    if any(tree.nodes(query.pattern, tree.Query)):
        raise QueryError(
            "within, containing and :: apply to a whole query, and not to a part of a sequence.", 1
        )
    if _can_be_empty(query.pattern) or tree.length_range(query.pattern)[1] == 0:
        raise QueryError("this pattern can match no token at all. Make one element required.", 1)
    return query


def _filter_operand(operand: Any) -> tree.Region | tree.Window | tree.Query:
    if isinstance(operand, tree.Whole | tree.Edge):
        return operand.region
    if isinstance(operand, tree.Region | tree.Window):
        return operand
    query = _checked(operand if isinstance(operand, tree.Query) else tree.Query("", operand))
    read = {name for r in tree.nodes(query, tree.Reference) for name in (r.label, r.name)}
    for token in tree.nodes(query.pattern, tree.Token):
        if set(token.labels) - read:
            raise QueryError(
                "a label or @ after within or containing fills no slot. Put that token first, "
                'as in @"word" within <p/>.',
                token.column,
            )
    return query


def _is_plain_within(part: tree.Filter, name: str) -> bool:
    region = part.operand
    if not isinstance(region, tree.Region) or region.condition is not None:
        return False
    return part.relation == "within" and not part.negated and region.name == name


@lark.v_args(inline=True)
class _Builder(lark.Transformer[Lexeme, Any]):
    def start(self, *parts: Any) -> tuple[Any, ...]:
        return parts

    def definition(self, name: Lexeme, words: Lexeme) -> tuple[str, list[str]]:
        return name[1:], _unquoted(words).split()

    def constraint(self, condition: tree.Condition) -> tree.Condition:
        return condition

    def query(self, pattern: Any, *rest: tree.Condition | tree.Filter | None) -> tree.Query:
        # Brackets around the first part change nothing, since filters apply from left to right.
        query = pattern if isinstance(pattern, tree.Query) else tree.Query("", pattern)
        for part in rest:
            if isinstance(part, tree.Filter):
                if _is_plain_within(part, tree.SENTENCE):
                    query = replace(query, within_sentence=True)
                elif not _is_plain_within(part, tree.DOCUMENT):
                    query = replace(query, filters=(*query.filters, part))
            elif part is not None:
                both = tree.Both((query.constraint, part)) if query.constraint else part
                query = replace(query, constraint=both)
        return query

    def group(self, query: tree.Query) -> tree.Pattern | tree.Query:
        return query.pattern if query == tree.Query("", query.pattern) else query

    def filter(self, keyword: Lexeme, operand: Any) -> tree.Filter:
        negated, within = keyword.startswith(("!", "not")), keyword.endswith("within")
        if isinstance(operand, tree.Window) and (negated or not within):
            raise QueryError("only a plain 'within' takes a number.", _column(keyword))
        return tree.Filter("within" if within else "containing", negated, _filter_operand(operand))

    def window(self, number: Lexeme, unit: Lexeme | None) -> tree.Window:
        region = None if unit is None or unit in _TOKENS else _region(unit)
        if not number.isdecimal() or (region and int(number) == 0):
            raise QueryError("'within' takes a positive whole number.", _column(number))
        return tree.Window(min(int(number), _LONGEST_WINDOW), region)

    def region_name(self, name: Lexeme) -> tree.Region:
        return _region(name)

    def choice(self, *options: tree.Pattern) -> tree.Pattern:
        return tree.Choice(options)

    def sequence(self, *items: tree.Pattern) -> tree.Pattern:
        return tree.Sequence(items)

    def repeat(self, item: tree.Pattern, lexeme: Lexeme) -> tree.Pattern:
        shorthands = {"?": "0,1", "*": "0,", "+": "1,"}
        text = shorthands.get(lexeme) or "".join(lexeme[1:-1].split())
        low, comma, high = text.partition(",")
        least = int(low or 0)
        most: int | None = least
        if comma:
            most = int(high) if high else None
        if not (low or high) or (most is not None and most < least):
            raise QueryError(
                f"{lexeme} is no range of repetitions. Write it like {{1,3}}.", _column(lexeme)
            )
        if max(least, most or 0) > MAX_REPEAT:
            raise QueryError(f"repeat up to {MAX_REPEAT:,} times, or use *.", _column(lexeme))
        return tree.Repeat(item, least, most)

    def lookahead(self, condition: tree.Condition | None) -> tree.Pattern:
        return tree.Lookahead(condition)

    def tag(self, start: Lexeme, condition: tree.Condition | None, end: Lexeme) -> tree.Pattern:
        closing = start.startswith("</")
        if closing and (condition or end == "/>"):
            raise QueryError(f"an end tag has only a name: {start}>.", _column(start))
        region = _region(start, condition)
        return tree.Whole(region) if end == "/>" else tree.Edge(region, not closing)

    def region_element(self, lexeme: Lexeme) -> tree.Pattern:
        return tree.Whole(_region(lexeme))

    def region_macro(self, lexeme: Lexeme) -> tree.Pattern:
        name = lexeme.update(value=lexeme[len("/region[") : -1])
        return tree.Whole(_region(name)).with_tags()

    def own_value(self, sign: Lexeme | None, value: tree.Operand) -> tree.Condition:
        own = tree.Reference(None, "", "", value.column)
        return tree.Comparison(own, " ".join((sign or "=").split()), value)

    def tag_comparison(self, name: Lexeme, sign: Lexeme, value: tree.Operand) -> tree.Condition:
        return self.comparison(self.reference(name, None), sign, value)

    def token(self, *parts: Any) -> tree.Token:
        *marks, opening, condition, closing = parts
        return tree.Token(condition, _labels(marks), _column(opening), _column(closing))

    def word(self, *parts: Any) -> tree.Token:
        *marks, string, flags = parts
        text = self.text(string, flags)
        word = tree.Comparison(tree.Reference(None, "word", "", text.column), "=", text)
        end = (flags or string).end_pos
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

    def true_call(self, call: tree.Call) -> tree.Condition:
        return tree.Comparison(call, "!=", tree.Number(0, call.column))

    def related(self, name: Lexeme, token: tree.Token) -> tree.Condition:
        if name not in ("child", "head"):
            raise QueryError(f"'{name}' is not a relation. Use child[] or head[].", _column(name))
        return tree.Related("child" if name == "child" else "head", token)

    def number(self, lexeme: Lexeme) -> tree.Operand:
        return tree.Number(float(lexeme), _column(lexeme))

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
    return lalr_parser(Path(__file__).with_name("cql.lark"), transformer=_Builder())


def _check_size(text: str) -> None:
    if len(text) > MAX_QUERY_LENGTH:
        raise QueryError(
            f"a query may have up to {MAX_QUERY_LENGTH:,} characters.", MAX_QUERY_LENGTH
        )
    depth = 0
    for found in re.finditer(r""""(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|([(\[])|([)\]])""", text):
        if found[1]:
            depth += 1
        elif found[2]:
            depth -= 1
        if depth > MAX_NESTING:
            raise QueryError(f"brackets may be nested up to {MAX_NESTING} deep.", found.start() + 1)


def parse(text: str) -> tree.Query:
    text = unicodedata.normalize("NFC", text)
    _check_size(text)
    try:
        parts: Any = _parser().parse(text)
    except lark.UnexpectedInput as error:
        raise syntax_error(text, error) from None
    *definitions, modifier, query = parts
    strategy = modifier and modifier.strip("(?) ")
    if modifier and strategy not in get_args(tree.Strategy):
        raise QueryError(f"{modifier} is not a matching strategy.", _column(modifier))
    if len(list(tree.nodes(query, tree.Filter))) > MAX_NESTING:
        raise QueryError(f"use within and containing up to {MAX_NESTING} times.", 1)
    return _checked(replace(query, text=text, strategy=strategy, word_lists=dict(definitions)))
