"""Reading a formula, written as for lme4, into its terms. Nothing in it is ever run."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from workbench.core.errors import WorkbenchError

MAX_LENGTH = 2_000
MAX_NESTING = 100
MAX_TERMS = 150
EXAMPLE = "variant ~ year * genre + (1 | author)"
_NAME = r"[^\W\d][\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?:splines::)?(?P<name>{_NAME})
    |`(?P<quoted>[^`]+)`|["'“‘](?P<text>[^"'”’]*)["'”’]|(?P<sign>\|\||\*\*|\S))""",
    re.VERBOSE,
)
_SPELLINGS = {"**": "^", "−": "-", "–": "-", "∼": "~", "˜": "~", "×": "*"}
# How tightly each operator binds, as in R.
_BINDING = {"=": 1, "~": 2, "|": 3, "||": 3, "+": 4, "-": 4, "*": 5, "/": 5, ":": 6, "^": 8}
_NEGATION = 7


@dataclass(frozen=True)
class Node:
    """`value` is the name, the digits, the text, the function or the operator. A parenthesis is a
    call without a name.
    """

    kind: Literal["name", "number", "text", "call", "operator"]
    value: str
    parts: tuple["Node", ...] = ()

    def __str__(self) -> str:
        return self._text(str)

    @property
    def written(self) -> str:
        """As a formula must have it: with backquotes around unusual names."""
        return self._text(written_name)

    def _text(self, name: Callable[[str], str]) -> str:
        parts = [part._text(name) for part in self.parts]
        if self.kind == "name":
            return name(self.value)
        if self.kind == "call":
            return f"{self.value}({', '.join(parts)})"
        if self.kind == "operator":
            gap = "" if self.value in ":^" else " "
            sign = self.value if len(self.parts) == 1 else ""
            return sign + f"{gap}{self.value}{gap}".join(parts)
        return f"'{self.value}'" if self.kind == "text" else self.value

    @property
    def is_column(self) -> bool:
        return self.kind == "name" or (self.kind, self.value) == ("call", "distance")

    def columns(self) -> Iterator[str]:
        """The names of the columns that it reads."""
        if self.is_column:
            yield str(self)
        elif self.value != "=":  # which sets a function's option
            yield from chain.from_iterable(part.columns() for part in self.parts)


Term = tuple[Node, ...]  # the variables that interact; none for the intercept


def term_name(term: Term) -> str:
    return ":".join(map(str, term)) or "1"


def written_name(name: str) -> str:
    """A column's name as a formula must write it."""
    return name if re.fullmatch(_NAME, name) else f"`{name}`"


@dataclass(frozen=True)
class RandomTerm:
    terms: tuple[Term, ...]  # what varies between the groups, beginning with the intercept
    grouping: Term

    def __str__(self) -> str:
        return f"({' + '.join(map(term_name, self.terms))} | {term_name(self.grouping)})"


@dataclass(frozen=True)
class Formula:
    outcome: Node
    fixed: tuple[Term, ...]  # in R's order: by the number of variables, and then as written
    random: tuple[RandomTerm, ...]

    @property
    def predictors(self) -> list[Node]:
        """Each variable that has a fixed effect or a random slope."""
        slopes = (term for each in self.random for term in each.terms)
        return list(dict.fromkeys(chain(*self.fixed, *slopes)))

    @property
    def groupings(self) -> list[Node]:
        return list(dict.fromkeys(chain.from_iterable(each.grouping for each in self.random)))

    def columns(self) -> list[str]:
        nodes = [self.outcome, *self.predictors, *self.groupings]
        return list(dict.fromkeys(name for node in nodes for name in node.columns()))


def parse_formula(text: str) -> Formula:
    if len(text) > MAX_LENGTH:
        raise WorkbenchError(f"A formula has up to {MAX_LENGTH:,} characters.")
    tree = _Reader(text).whole()
    if (tree.kind, tree.value) != ("operator", "~"):
        raise WorkbenchError(f"A formula has the outcome, ~ and the predictors, as in: {EXAMPLE}")
    outcome, right = tree.parts
    random: list[RandomTerm] = []
    fixed = _in_order(_terms(right, [()], random), right)
    if not fixed:
        raise WorkbenchError("The formula has no fixed term. Leave out its 0 or -1.")
    formula = Formula(outcome, fixed, tuple(dict.fromkeys(random)))
    groupings = [frozenset(each.grouping) for each in formula.random]
    for each, grouping in zip(formula.random, groupings, strict=True):
        if groupings.count(grouping) > 1:
            name = term_name(each.grouping)
            raise WorkbenchError(
                f"The formula has two random terms for {name}. Join them, as in (1 + x | {name})."
            )
    others = {name for node in formula.predictors + formula.groupings for name in node.columns()}
    if both := others.intersection(outcome.columns()):
        raise WorkbenchError(f"{min(both)} is the outcome, and so cannot be a predictor too.")
    return formula


class _Reader:
    """Reads an expression by the precedence of its operators."""

    def __init__(self, text: str) -> None:
        self._tokens = list(_TOKEN.finditer(text))
        self._place = 0

    def whole(self) -> Node:
        tree = self._expression(0, 0)
        if self._place < len(self._tokens):
            raise self._fault("an operator such as + or *")
        return tree

    def _sign(self) -> str:
        sign = self._tokens[self._place]["sign"] if self._place < len(self._tokens) else ""
        return _SPELLINGS.get(sign, sign or "")

    def _passes(self, sign: str) -> bool:
        found = self._sign() == sign
        self._place += found
        return found

    def _fault(self, expected: str) -> WorkbenchError:
        if self._place == len(self._tokens):
            return WorkbenchError(f"The formula ends where {expected} should follow.")
        token = self._tokens[self._place]
        found = token[0].strip()
        return WorkbenchError(
            f"Formula, column {token.end() - len(found) + 1}: expected {expected}, and found "
            f"'{found[:30]}'. A formula looks like: {EXAMPLE}"
        )

    def _expression(self, weakest: int, depth: int) -> Node:
        left = self._operand(depth)
        while _BINDING.get(sign := self._sign(), 0) > weakest:
            self._place += 1
            depth += 1  # each operator makes the tree one level deeper
            left = Node("operator", sign, (left, self._expression(_BINDING[sign], depth)))
        return left

    def _operand(self, depth: int) -> Node:
        if depth > MAX_NESTING:
            raise WorkbenchError(f"A formula has up to {MAX_NESTING} operators and parentheses.")
        if self._passes("-"):
            return Node("operator", "-", (self._expression(_NEGATION, depth + 1),))
        if self._passes("("):
            return Node("call", "", self._arguments(depth))
        if self._place == len(self._tokens) or self._sign():
            raise self._fault("a name")
        token = self._tokens[self._place]
        self._place += 1
        if token["number"]:
            return Node("number", token["number"])
        if token["text"] is not None:
            return Node("text", token["text"])
        if token["name"] and self._passes("("):
            return Node("call", token["name"], self._arguments(depth))
        return Node("name", token["name"] or token["quoted"])

    def _arguments(self, depth: int) -> tuple[Node, ...]:
        parts = [self._expression(0, depth + 1)]
        while self._passes(","):
            parts.append(self._expression(0, depth + 1))
        if not self._passes(")"):
            raise self._fault("')'")
        return tuple(parts)


def _distinct(terms: list[Term]) -> list[Term]:
    kept = list({frozenset(term): term for term in terms}.values())
    if len(kept) > MAX_TERMS:
        raise WorkbenchError(f"The formula stands for more than {MAX_TERMS} terms.")
    return kept


def _interactions(left: list[Term], right: list[Term]) -> list[Term]:
    return _distinct([tuple(dict.fromkeys(one + other)) for one in left for other in right])


def _mentions(node: Node) -> Iterator[Node]:
    yield node
    yield from chain.from_iterable(map(_mentions, node.parts))


def _in_order(terms: list[Term], written: Node) -> tuple[Term, ...]:
    """The variables of a term stand in the order in which the formula first names them."""
    place = list(_mentions(written)).index
    return tuple(tuple(sorted(term, key=place)) for term in sorted(terms, key=len))


def _terms(node: Node, before: list[Term], random: list[RandomTerm] | None = None) -> list[Term]:
    """The terms `before`, with those of `node` added or removed (Wilkinson & Rogers 1973).

    Random terms go into `random`, and are refused without it.
    """
    if node.kind == "number" and node.value in ("0", "1"):
        others = [term for term in before if term]
        return [(), *others] if node.value == "1" else others
    if node.kind == "name" or (node.kind == "call" and node.value):
        return _distinct([*before, (node,)])
    if node.kind == "call" and len(node.parts) == 1:
        inside = node.parts[0]
        if inside.kind != "operator" or inside.value not in ("|", "||") or random is None:
            return _terms(inside, before, random)
        random += _random_terms(inside)
        return before
    if node.kind == "operator" and node.value == "+":
        return _terms(node.parts[1], _terms(node.parts[0], before, random), random)
    if node.kind == "operator" and node.value == "-":
        kept = _terms(node.parts[0], before, random) if len(node.parts) == 2 else before
        removed = set(map(frozenset, _terms(node.parts[-1], [])))
        return [term for term in kept if frozenset(term) not in removed]
    return _distinct(before + _product(node))


def _product(node: Node) -> list[Term]:
    if node.kind == "operator" and node.value in ("|", "||"):
        raise WorkbenchError(f"A random term is added with + and in parentheses: ... + ({node})")
    if node.kind != "operator" or node.value not in ("*", ":", "/", "^"):
        raise WorkbenchError(f"'{str(node)[:40]}' is no term. A formula looks like: {EXAMPLE}")
    left, right = _terms(node.parts[0], []), node.parts[1]
    if node.value == "^":
        if not right.value.isdecimal() or len(left) < 2:
            raise WorkbenchError(
                "^ gives the interactions of a sum, as in (a + b + c)^2. For a square, write "
                "I(x^2), or better ns(x, 2)."
            )
        terms = left
        for _ in range(min(int(right.value), len(left)) - 1):
            terms = _distinct(terms + _interactions(terms, left))
        return terms
    others = _terms(right, [])
    if node.value == "/":
        return left + _interactions([tuple(chain(*left))], others)
    return (left + others if node.value == "*" else []) + _interactions(left, others)


def _random_terms(bar: Node) -> list[RandomTerm]:
    """(1 | a/b) stands for (1 | a) + (1 | a:b)."""
    varying, groups = bar.parts
    terms = _in_order(_terms(varying, [()]), varying)
    if () not in terms or (bar.value == "||" and len(terms) > 1):
        whole = RandomTerm(((), *filter(None, terms)), (groups,))
        raise WorkbenchError(
            f"({bar}) cannot be fitted: a random slope always comes with an intercept, and with "
            f"their correlation. Write {whole}."
        )
    groupings = _terms(groups, [])
    if not groupings or () in groupings:
        raise WorkbenchError(f"In ({bar}), a field such as the author must follow the bar.")
    return [RandomTerm(terms, grouping) for grouping in groupings]
