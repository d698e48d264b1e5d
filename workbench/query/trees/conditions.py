"""A tree query after parsing: calls of search functions, joined by AND, OR and NOT."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum

ROOT, METAROOT = "$ROOT", "$METAROOT"
_PUNCTUATION_AND_MARKUP = "COMMENT|CODE|LB|'|\"|,|E_S|\\.|RMV:*"
# The lists that CorpusSearch 2.003 really uses. Its manual also names ID and /.
IGNORED_NODES = _PUNCTUATION_AND_MARKUP
IGNORED_WORDS = _PUNCTUATION_AND_MARKUP + "|0|\\**"


class Function(StrEnum):
    EXISTS = "exists"
    IS_ROOT = "isRoot"
    IN_ID = "inID"
    HAS_LABEL = "hasLabel"
    COLUMN = "column"
    DOMINATES = "Dominates"
    PARENT = "iDominates"
    FIRST = "iDomsFirst"
    LAST = "iDomsLast"
    ONLY = "iDomsOnly"
    NUMBER = "iDomsNumber"
    MOD = "iDomsMod"
    VIA_TRACE = "iDomsViaTrace"
    TOTAL = "iDomsTotal"
    WORDS = "domsWords"
    PRECEDES = "Precedes"
    NEXT = "iPrecedes"
    SISTER = "hasSister"
    C_COMMANDS = "cCommands"
    SAME_INDEX = "sameIndex"


@dataclass(frozen=True)
class Argument:
    """Such as `![1]NP*|PP`. Equal arguments of different calls stand for the same node."""

    labels: str  # with definitions put in
    number: int | None = None
    negated: bool = False
    written: str = field(default="", compare=False)  # the labels as the user wrote them


@dataclass(frozen=True)
class Call:
    """`first FUNCTION [number | through] [second]`."""

    function: Function
    first: Argument
    second: Argument | None = None
    through: Argument | None = None  # of iDomsMod and iDomsViaTrace
    number: int = 0
    comparison: str = "="  # or < or >, for iDomsTotal and domsWords

    @property
    def repeats_argument(self) -> bool:
        """As in (NP iDoms NP), where one argument stands for two nodes."""
        return self.first == self.second and self.function != Function.HAS_LABEL


@dataclass(frozen=True)
class And:
    """The parts are joined from left to right, and their order can change the answer."""

    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class Or:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class Not:
    part: "Condition"


Condition = Call | And | Or | Not


@dataclass(frozen=True)
class Rule:
    """One line of a coding query. The condition of ELSE is None."""

    value: str
    condition: Condition | None


@dataclass(frozen=True)
class TreeQuery:
    boundary: str
    condition: Condition | None
    columns: dict[str, tuple[Rule, ...]]  # of a coding query, by their names in results
    ignored_nodes: str = IGNORED_NODES
    ignored_words: str = IGNORED_WORDS

    @property
    def conditions(self) -> list[Condition]:
        of_rules = (rule.condition for rules in self.columns.values() for rule in rules)
        return [each for each in (self.condition, *of_rules) if each is not None]


def parts_in(condition: Condition) -> Iterator[Condition]:
    """The condition and all that is in it, in the order of the text."""
    yield condition
    if isinstance(condition, Not):
        yield from parts_in(condition.part)
    elif not isinstance(condition, Call):
        for part in condition.parts:
            yield from parts_in(part)


def calls_in(condition: Condition) -> Iterator[Call]:
    return (part for part in parts_in(condition) if isinstance(part, Call))
