"""A subcorpus as the values or the range that each field may have, and as an SQL condition."""

import re
from dataclasses import dataclass, field
from typing import Self

from workbench.core.errors import WorkbenchError
from workbench.store.statements import quote_text, typed_name

Value = str | int | float | None

_NUMBER = r"-?\d+(?:\.\d+)?"
_LITERAL = rf"'(?:[^']|'')*'|{_NUMBER}"
_NAME = r'\w+|"(?:[^"]|"")+"'
_TEST = re.compile(
    rf"""(?P<or_null>\()?(?P<name>{_NAME})\s*(?:
        =\s*(?P<one>{_LITERAL})
        | IN\s*\((?P<several>(?:{_LITERAL})(?:\s*,\s*(?:{_LITERAL}))*)\)
        | BETWEEN\s+(?P<first>{_NUMBER})\s+AND\s+(?P<last>{_NUMBER})
        | >=\s*(?P<least>{_NUMBER})
        | <=\s*(?P<most>{_NUMBER})
        | (?P<null>IS\s+NULL)
    )(?(or_null)\s+OR\s+(?P=name)\s+IS\s+NULL\))(?:\s+AND\s+|$)""",
    re.VERBOSE | re.IGNORECASE,
)


def literal(value: object) -> str:
    """A value as it is written in SQL."""
    if value is None:
        return "NULL"
    return str(value) if isinstance(value, int | float) else quote_text(value)


def _value(text: str) -> Value:
    if text.startswith("'"):
        return text[1:-1].replace("''", "'")
    return float(text) if "." in text else int(text)


@dataclass(frozen=True)
class Range:
    """Both ends are included. An empty one is open."""

    first: str
    last: str

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(rf"({_NUMBER})?\s*(?:-|–|to|\.\.)\s*({_NUMBER})?", text.strip())
        if found and (found[1] or found[2]):
            ends = [found[1] or "", found[2] or ""]
            return cls(*(sorted(ends, key=float) if all(ends) else ends))
        if re.fullmatch(_NUMBER, text.strip()):
            return cls(text.strip(), text.strip())
        raise WorkbenchError(f"'{text}' is not a range. Write 1850-1899, or 1850- or -1899.")

    def __str__(self) -> str:
        return f"{self.first}-{self.last}"

    def test(self, name: str) -> str:
        if self.first and self.last:
            return f"{name} BETWEEN {self.first} AND {self.last}"
        return f"{name} >= {self.first}" if self.first else f"{name} <= {self.last}"


def _one_of(name: str, values: list[Value]) -> str:
    known = [literal(value) for value in values if value is not None]
    if not known:
        return f"{name} IS NULL"
    test = f"{name} = {known[0]}" if len(known) == 1 else f"{name} IN ({', '.join(known)})"
    return f"({test} OR {name} IS NULL)" if None in values else test


@dataclass
class Conditions:
    """A document must meet all of them. `typed` is SQL that no list could have made."""

    by_field: dict[str, list[Value] | Range] = field(default_factory=dict)
    typed: str = ""

    @classmethod
    def parse(cls, where: str, fields: list[str]) -> Self:
        """Read what `sql` writes. Any other condition is kept whole, as `typed`."""
        by_field: dict[str, list[Value] | Range] = {}
        rest = where = where.strip()
        while found := _TEST.match(rest):
            name = found["name"]
            name = name[1:-1].replace('""', '"') if name.startswith('"') else name
            first, last = found["first"] or found["least"], found["last"] or found["most"]
            if name not in fields or name in by_field or (found["or_null"] and (first or last)):
                break
            if first or last:
                by_field[name] = Range(first or "", last or "")
            else:
                written = re.findall(_LITERAL, found["one"] or found["several"] or "")
                missing = [None] if found["null"] or found["or_null"] else []
                by_field[name] = [*map(_value, written), *missing]
            rest = rest[found.end() :]
        if not rest:
            return cls(by_field)
        is_enclosed = re.fullmatch(r"\([^()]*\)", rest)  # else an OR in it may reach further
        return cls(by_field, rest[1:-1]) if is_enclosed else cls({}, where)

    @property
    def sql(self) -> str:
        tests = [
            allowed.test(typed_name(name))
            if isinstance(allowed, Range)
            else _one_of(typed_name(name), allowed)
            for name, allowed in self.by_field.items()
            if allowed
        ]
        if self.typed:
            tests.append(f"({self.typed})" if tests else self.typed)
        return " AND ".join(tests)
