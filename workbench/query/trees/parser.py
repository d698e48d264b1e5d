"""The text of a CorpusSearch command file -> a TreeQuery."""

import re
import unicodedata
from functools import lru_cache

from workbench.core.errors import WorkbenchError
from workbench.core.wording import unknown
from workbench.query.trees.conditions import (
    IGNORED_NODES,
    IGNORED_WORDS,
    And,
    Argument,
    Call,
    Condition,
    Function,
    Not,
    Or,
    Rule,
    TreeQuery,
)
from workbench.query.trees.definitions import Definitions
from workbench.query.trees.labels import alternatives
from workbench.query.trees.scanner import Scanner
from workbench.query.trees.text import LAYOUT_COMMANDS, OTHER_COMMANDS, REVISION, SEARCH_COMMANDS

MAX_NESTING = 50
MAX_COLUMNS = 500
MAX_JOINED = 500
SPELLINGS = {function.lower(): function for function in Function} | {
    "doms": Function.DOMINATES,
    "idoms": Function.PARENT,
    "idomsnum": Function.NUMBER,
    "pres": Function.PRECEDES,
    "ipres": Function.NEXT,
    "col": Function.COLUMN,
}
_ALONE = (Function.EXISTS, Function.IS_ROOT, Function.IN_ID)
_COUNTING = (Function.TOTAL, Function.WORDS)
_WITH_NUMBER = (Function.NUMBER, Function.COLUMN, *_COUNTING)
_WITH_PATH = (Function.MOD, Function.VIA_TRACE)
# CorpusSearch reads a ! before the first argument of these, and then gives wrong answers.
_NEVER_NEGATED = (*_WITH_NUMBER, Function.VIA_TRACE, Function.C_COMMANDS)
_COMMANDS = {name.lower() for name in (*SEARCH_COMMANDS, *LAYOUT_COMMANDS, *OTHER_COMMANDS)}
_COMMAND = re.compile(r"(\w+)\s*(\{[\d,\s]*\})?\s*:")
_WORD = re.compile(r"\S+")
_LABELS = re.compile(r"(?:\\[{}!]|[^\s(){}!])+")
_FLAG = re.compile(r"\{\d+(?:\s*,\s*\d+)*\}")  # it marks a node for a revision
_PREFIX = re.compile(r"\[(\d{1,9})\]")
_NUMBER = re.compile(r"\d{1,9}(?![^\s()])")
# Older versions joined the number to the name, as in iDomsNumber2.
_FUNCTION = re.compile(r"([A-Za-z]+)(?:\s*([<>]))?(?![^\s(){}\d])")
_COLUMN = re.compile(r"(\w+)\s*:\s*\{")
_VALUE = re.compile(r"([^\s(){}:]+):")
_AND, _OR, _NOT, _ELSE = (
    re.compile(rf"(?i){word}(?![^\s(){{}}])") for word in ("AND", "OR", "NOT", "ELSE")
)
_OPEN, _CLOSE, _BANG, _END = map(re.compile, (r"\(", r"\)", "!", r"\}"))
_BLOCK = re.compile(r"(?s)\{(.*?)(?<!\S)\}(?!\S)")


@lru_cache(8)
def parse(text: str) -> TreeQuery:
    return _Parser(unicodedata.normalize("NFC", text)).query()


class _Parser:
    def __init__(self, text: str) -> None:
        self._scanner = Scanner(text)
        self._definitions = Definitions()
        self._lists = {"node": "", "ignore_nodes": IGNORED_NODES, "ignore_words": IGNORED_WORDS}
        self._condition: Condition | None = None
        self._columns: dict[str, tuple[Rule, ...]] = {}
        self._depth = 0

    def query(self) -> TreeQuery:
        scanner = self._scanner
        if revision := REVISION.search(scanner.text):
            reason = f"{revision[1]} rewrites trees, and workbench only searches them."
            raise scanner.fault(reason, revision.start())
        while not scanner.is_at_end():
            expected = "a command such as node: or query:"
            if self._condition or self._columns:
                expected = "AND, OR or the end of the query"
            self._command(scanner.require(_COMMAND, expected))
        if self._condition is None and not self._columns:
            if re.search(r"(?i)(?<!\S)print_only\s*:", scanner.text):
                raise WorkbenchError(
                    "print_only is not supported, and not needed: run the coding query itself, "
                    "and its columns are in the table of hits."
                )
            raise scanner.fault("there is no query: or coding_query:. Add one after node:.")
        if not self._lists["node"]:
            raise scanner.fault("there is no boundary node. Start with a line like node: IP*", 0)
        boundary, nodes, words = self._lists.values()
        return TreeQuery(boundary, self._condition, self._columns, nodes, words)

    def _command(self, found: re.Match[str]) -> None:
        scanner, name = self._scanner, found[1].lower()
        if name in OTHER_COMMANDS:
            raise scanner.fault(f"the command {found[1]} is not supported.", found.start())
        if name not in _COMMANDS:
            raise scanner.fault(unknown("command", found[1], SEARCH_COMMANDS), found.start())
        if name == "query":
            if self._condition:
                raise scanner.fault("there is a query: already. Join them with AND.", found.start())
            self._condition = self._any_of()
        elif name == "coding_query":
            self._coding_query()
        elif name == "define":
            if not (block := scanner.take(_BLOCK)):
                raise scanner.fault(
                    "a session holds its definitions, and cannot read files. Write them in the "
                    "query, as in define: { verb: VB*|MD }"
                )
            self._definitions.add(block[1])
        else:
            self._setting(name, scanner.require(_WORD, f"a value for {name}:"))

    def _setting(self, name: str, value: re.Match[str]) -> None:
        added_to = {"add_to_ignore": "ignore_nodes", "add_to_ignore_words": "ignore_words"}
        if name in added_to:
            self._lists[added_to[name]] += "|" + self._checked(value[0], value.start())
        elif name == "node" and value[0].startswith("!"):
            raise self._scanner.fault("a boundary node cannot be negated.", value.start())
        elif name in self._lists:
            self._lists[name] = "" if value[0] == "null" else self._checked(value[0], value.start())

    def _checked(self, labels: str, position: int) -> str:
        try:
            alternatives(labels)
        except WorkbenchError as error:
            raise self._scanner.fault(str(error), position) from None
        return labels

    def _coding_query(self) -> None:
        scanner = self._scanner
        heading: re.Match[str] | None = scanner.require(_COLUMN, "a column, such as 1: {")
        while heading:
            is_number = heading[1].isdecimal()
            name = f"column_{heading[1].lstrip('0')}" if is_number else heading[1].lower()
            if name in self._columns:
                raise scanner.fault(f"the column {heading[1]} is coded twice.", heading.start())
            if len(self._columns) == MAX_COLUMNS:
                raise scanner.fault(f"a coding query may have up to {MAX_COLUMNS} columns.")
            rules = [self._rule("a code, such as v:")]
            while not scanner.take(_END):
                rules.append(self._rule("AND, OR, the next code or }"))
            self._columns[name] = tuple(rules)
            heading = scanner.take(_COLUMN)

    def _rule(self, expected: str) -> Rule:
        value = self._scanner.require(_VALUE, expected)[1].removeprefix("\\")
        is_else = not self._starts_call() and self._scanner.take(_ELSE)
        return Rule(value, None if is_else else self._any_of())

    def _any_of(self) -> Condition:
        parts = [self._all_of()]
        while self._scanner.take(_OR):
            parts.append(self._all_of())
        return parts[0] if len(parts) == 1 else Or(tuple(parts))

    def _all_of(self) -> Condition:
        parts = [self._part()]
        while self._scanner.take(_AND):
            if len(parts) == MAX_JOINED:
                raise self._scanner.fault(f"AND may join up to {MAX_JOINED} calls.")
            parts.append(self._part())
        return parts[0] if len(parts) == 1 else And(tuple(parts))

    def _starts_call(self) -> bool:
        """Whether a function follows the next word, which may then be `not` or the tag ELSE."""
        following = self._scanner.peek(re.compile(r"[^\s()]+\s+([A-Za-z]+)[<>]?(?![^\s()])"))
        return following is not None and following[1].lower() in SPELLINGS

    def _part(self) -> Condition:
        scanner = self._scanner
        if self._depth == MAX_NESTING:
            raise scanner.fault(f"parentheses and NOT may be nested up to {MAX_NESTING} deep.")
        self._depth += 1
        part: Condition
        if scanner.take(_OPEN):
            part = self._any_of()
            scanner.require(_CLOSE, "AND, OR or )")
        elif not self._starts_call() and scanner.take(_NOT):
            part = Not(self._part())
        else:
            part = self._call()
        self._depth -= 1
        return part

    def _call(self) -> Call:
        scanner = self._scanner
        first = self._argument()
        name = scanner.require(_FUNCTION, "a search function, such as iDoms")
        function = SPELLINGS.get(name[1].lower())
        if function is None or (name[2] and function not in _COUNTING):
            raise scanner.fault(unknown("search function", name[0], Function), name.start())
        number = int(scanner.require(_NUMBER, "a number")[0]) if function in _WITH_NUMBER else 0
        if number == 0 and function in (Function.NUMBER, Function.COLUMN):
            raise scanner.fault(f"{function} counts from 1.", name.start())
        through = self._argument() if function in _WITH_PATH else None
        second = None if function in (*_ALONE, *_COUNTING) else self._argument()
        call = Call(function, first, second, through, number, name[2] or "=")
        if reason := _bad_negation(call):
            raise scanner.fault(reason, name.start())
        return call

    def _argument(self) -> Argument:
        scanner = self._scanner
        scanner.take(_FLAG)
        negated = bool(scanner.take(_BANG))
        scanner.take(_FLAG)
        prefix = scanner.take(_PREFIX)
        scanner.take(_FLAG)
        written = scanner.require(_LABELS, "a label or a word, such as NP*")
        labels = self._definitions.expanded(written[0])
        if labels.startswith("!") and not negated:
            labels, negated = labels[1:], True
        if labels.startswith("!") or "|!" in labels:
            reason = f"'{written[0]}' has a definition with !, which can only negate a whole list."
            raise scanner.fault(reason, written.start())
        number = int(prefix[1]) if prefix else None
        return Argument(self._checked(labels, written.start()), number, negated, written[0])


def _bad_negation(call: Call) -> str | None:
    second_negated = call.second is not None and call.second.negated
    if call.first.negated and second_negated:
        return f"only one argument of {call.function} may have a !."
    if call.first.negated and call.function in _NEVER_NEGATED:
        return f"a ! before the first argument of {call.function} is not supported."
    if call.through and call.through.negated:
        return f"a ! before the middle argument of {call.function} is not supported."
    if second_negated and call.function == Function.VIA_TRACE:
        return f"a ! in {call.function} is not supported. Use NOT."
    return None
