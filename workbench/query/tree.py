"""The pattern tree. A `column` is where the node starts in the query, counted from 1."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeVar

Strategy = Literal["standard", "shortest", "longest", "traditional"]
TARGET = "target"  # the slot that `@` marks
MATCH, MATCH_END = "match", "matchend"  # the first and the last token
Node = TypeVar("Node")


@dataclass(frozen=True)
class Text:
    value: str
    flags: str
    column: int


@dataclass(frozen=True)
class Number:
    value: int
    column: int


@dataclass(frozen=True)
class WordList:
    name: str
    flags: str
    column: int


@dataclass(frozen=True)
class Reference:
    """`a.lemma`, or a bare name: an attribute of the token in hand, or a label."""

    label: str | None
    name: str
    flags: str
    column: int


@dataclass(frozen=True)
class Call:
    name: str
    arguments: tuple["Operand", ...]
    flags: str
    column: int


Operand = Text | Number | WordList | Reference | Call


@dataclass(frozen=True)
class Comparison:
    left: Operand
    operator: str
    right: Operand


@dataclass(frozen=True)
class Bound:
    """A bare label, which holds if that label has a token."""

    reference: Reference


@dataclass(frozen=True)
class Both:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class Either:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class Negated:
    part: "Condition"


@dataclass(frozen=True)
class Related:
    relation: Literal["child", "head"]
    token: "Token"


Condition = Comparison | Bound | Both | Either | Negated | Related


@dataclass(frozen=True)
class Token:
    condition: Condition | None
    labels: tuple[str, ...]
    column: int
    end_column: int


@dataclass(frozen=True)
class Lookahead:
    condition: Condition | None


@dataclass(frozen=True)
class Edge:
    """`<s>`, `</s>`, `<text>` or `</text>`."""

    region: Literal["s", "text"]
    opening: bool


@dataclass(frozen=True)
class Sequence:
    items: tuple["Pattern", ...]


@dataclass(frozen=True)
class Choice:
    options: tuple["Pattern", ...]


@dataclass(frozen=True)
class Repeat:
    item: "Pattern"
    least: int
    most: int | None


Pattern = Token | Lookahead | Edge | Sequence | Choice | Repeat


@dataclass(frozen=True)
class Query:
    text: str
    pattern: Pattern
    constraint: Condition | None
    within_sentence: bool
    strategy: Strategy | None
    word_lists: dict[str, list[str]]

    @property
    def labels(self) -> list[str]:
        """In the order in which they are written."""
        tokens = nodes(self.pattern, Token)
        return list(dict.fromkeys(label for token in tokens for label in token.labels))


def nodes(root: object, kind: type[Node]) -> Iterator[Node]:
    """The nodes of one kind in a tree, outer ones first, from left to right."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, kind):
            yield node
        children = node if isinstance(node, tuple) else getattr(node, "__dict__", {}).values()
        waiting += [child for child in reversed(children) if type(child) not in (str, int)]


def length_range(pattern: Pattern) -> tuple[int, float]:
    """The fewest and the most tokens that a pattern can span."""
    match pattern:
        case Token():
            return 1, 1
        case Sequence(items):
            lows, highs = zip(*map(length_range, items), strict=True)
            return sum(lows), sum(highs)
        case Choice(options):
            lows, highs = zip(*map(length_range, options), strict=True)
            return min(lows), max(highs)
        case Repeat(item, least, most) if most != 0:
            low, high = length_range(item)
            return low * least, high and high * (most or float("inf"))
    return 0, 0
