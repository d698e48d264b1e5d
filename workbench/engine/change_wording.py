"""How a finding describes a curve: by its first and last periods, with their intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import polars as pl

from workbench.core.phrases import TOO_LITTLE, listing, quoted, with_interval, years
from workbench.core.result import Row

FEWEST_HITS = 10  # with fewer, two exact intervals of a rate all but always overlap
Verdict = Literal["rises", "falls", "unclear", "too little"]


@dataclass(frozen=True)
class Measure:
    """A column of a table of periods, and how to speak of it."""

    subject: str  # such as "the rate"
    column: str
    ends: tuple[str, str]  # the columns of its interval
    unit: str = ""
    is_share: bool = False

    @classmethod
    def named(cls, subject: str, column: str, unit: str = "", *, is_share: bool = False) -> Self:
        return cls(subject, column, (f"{column}_low", f"{column}_high"), unit, is_share)

    @property
    def held(self) -> "Measure":
        """The same at a constant mix of the held fields."""
        return self.named(self.subject, f"{self.column}_held", self.unit, is_share=self.is_share)

    def direction(self, first: Row, last: Row) -> Verdict:
        """A rise or a fall is only claimed where the two intervals do not overlap."""
        ends = [row.get(end) for row in (first, last) for end in self.ends]
        if first is last or None in ends:
            return "too little"
        low, high = self.ends
        if last[low] > first[high]:
            return "rises"
        return "falls" if last[high] < first[low] else "unclear"

    def value_in(self, row: Row, *, is_first: bool) -> str:
        """A sentence's first value names the unit and the kind of interval."""
        value = with_interval(
            row[self.column],
            row.get(self.ends[0]),
            row.get(self.ends[1]),
            unit=self.unit if is_first else "",
            named=is_first,
            share=self.is_share,
        )
        if "last" in row:
            return f"{value} in {years(row['period'], row['last'])}"
        return f"{value} in the period from {row['period']}"


@dataclass(frozen=True)
class Curve:
    """The periods of one series that have a value. There is at least one."""

    name: str
    measure: Measure
    rows: list[Row]

    @property
    def as_counted(self) -> Verdict:
        verdict = self.measure.direction(self.rows[0], self.rows[-1])
        if verdict == "unclear" and sum(row["hits"] or 0 for row in self.rows) < FEWEST_HITS:
            return "too little"
        return verdict

    @property
    def at_constant_mix(self) -> Verdict:
        """As counted, where nothing is held."""
        if self.measure.held.column not in self.rows[0]:
            return self.as_counted
        return self.measure.held.direction(self.rows[0], self.rows[-1])

    @property
    def verdict(self) -> Verdict:
        """A change counts only if it remains at a constant mix."""
        if self.as_counted in ("rises", "falls") and self.at_constant_mix != self.as_counted:
            return "unclear"
        return self.as_counted

    def numbers(self) -> str:
        """A sentence with the first and the last value."""
        measure = self.measure
        subject = f"{measure.subject} of {self.name}" if self.name else measure.subject
        subject = subject[0].upper() + subject[1:]
        first = measure.value_in(self.rows[0], is_first=True)
        if len(self.rows) == 1:
            return f"{subject} is {first}."
        last = measure.value_in(self.rows[-1], is_first=False)
        if self.verdict in ("rises", "falls"):
            return f"{subject} {self.verdict} from {first} to {last}."
        return f"{subject} is {first}, and {last}."

    def remark(self) -> str:
        """A sentence on what the numbers do not show, if it is needed."""
        if len(self.rows) == 1:
            return "One period is too little to tell whether it changed."
        if self.as_counted == "too little":
            return f"{TOO_LITTLE} whether it changed."
        if self.as_counted != "unclear":
            if self.at_constant_mix == "too little":
                return "These two periods cannot be compared at a constant mix of texts."
            if self.verdict == "unclear":
                return "At a constant mix of texts, this difference is not confirmed."
            return ""
        if self.at_constant_mix in ("rises", "falls"):
            return (
                f"The intervals overlap, but at a constant mix of texts it {self.at_constant_mix}."
            )
        return f"The intervals overlap, so the ends show no clear change{self._extreme()}."

    def _extreme(self) -> str:
        """The highest or lowest period, if its interval lies clear of those of both ends."""
        rows = sorted(self.rows, key=lambda row: row[self.measure.column])
        for row, word, verdict in ((rows[-1], "peaks", "rises"), (rows[0], "dips", "falls")):
            ends = self.rows[0], self.rows[-1]
            if all(self.measure.direction(end, row) == verdict for end in ends):
                return f"; it {word} at {self.measure.value_in(row, is_first=False)}"
        return ""


def curves_of(table: pl.DataFrame, keys: Sequence[str], measure: Measure) -> list[Curve]:
    """One for each combination of the `keys` that has a value in some period."""
    known = table.drop_nulls(measure.column).filter(pl.col(measure.column).is_finite())
    parts = known.partition_by(keys, maintain_order=True) if keys else [known]
    curves = []
    for part in (part for part in parts if part.height):
        name = ", ".join(str(part[key][0]) for key in keys if part[key][0] is not None)
        curves.append(Curve(name and quoted(name), measure, part.sort("period").to_dicts()))
    return curves


def sentences_on(curves: Sequence[Curve]) -> tuple[str, str]:
    """The claim and the detail of a finding on one curve, or on several of one measure."""
    if len(curves) == 1:
        return curves[0].numbers(), curves[0].remark()
    phrases: dict[Verdict, str] = {
        "rises": "rises for",
        "falls": "falls for",
        "unclear": "shows no clear change for",
        "too little": "has too little to tell for",
    }
    clauses, examples = [], []
    for verdict, phrase in phrases.items():
        if own := [curve for curve in curves if curve.verdict == verdict]:
            own.sort(key=lambda curve: -sum(row["hits"] or 0 for row in curve.rows))
            clauses.append(f"{phrase} {listing((curve.name for curve in own), 2)}")
            examples.append(own[0])
    subject = curves[0].measure.subject
    claim = f"From its first period to its last, {subject} {'; it '.join(clauses)}."
    return claim, examples[0].numbers()
