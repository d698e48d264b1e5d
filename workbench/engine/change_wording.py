"""How a finding describes a curve: by its first and last periods, and by a test of its trend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

import polars as pl

from workbench.core.phrases import TOO_LITTLE, listing, p_value, quoted, with_interval, years
from workbench.core.result import Row
from workbench.query.naming import query_name

FEWEST_HITS = 10  # with fewer, two exact intervals of a rate all but always overlap
LEVEL = 0.05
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
class Trend:
    """The outcome of a test for a rise or fall over all years, at a constant mix."""

    rises: bool
    p_value: float  # corrected for the number of curves


@dataclass(frozen=True)
class Curve:
    """The periods of one series that have a value. There is at least one.

    Where it has no test of its `trend`, the intervals of its first and last periods decide.
    """

    keys: Row  # what tells it from the other series
    measure: Measure
    rows: list[Row]
    trend: Trend | None = None

    @property
    def name(self) -> str:
        name = ", ".join(
            query_name(value) if key == "query" else str(value)
            for key, value in self.keys.items()
            if value is not None
        )
        return quoted(name) if name else ""

    @property
    def hits(self) -> float:
        return float(sum(row["hits"] or 0 for row in self.rows))

    @property
    def as_counted(self) -> Verdict:
        verdict = self.measure.direction(self.rows[0], self.rows[-1])
        if verdict == "unclear" and self.hits < FEWEST_HITS:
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
        if self.trend and self.trend.p_value < LEVEL:
            return "rises" if self.trend.rises else "falls"
        if self.trend:
            return "unclear"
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
        if self.verdict not in ("rises", "falls"):
            return f"{subject} is {first}, and {last}."
        test = f" (trend: {p_value(self.trend.p_value)})" if self.trend else ""
        change = self.rows[-1][measure.column] - self.rows[0][measure.column]
        if change and (change > 0) == (self.verdict == "rises"):
            return f"{subject} {self.verdict} from {first} to {last}{test}."
        mix = " at a constant mix" if measure.held.column in self.rows[0] else ""
        return f"{subject} {self.verdict} overall{mix}{test}, though it is {first} and {last}."

    def remark(self) -> str:
        """A sentence on what the numbers do not show, if it is needed."""
        if len(self.rows) == 1:
            return "One period is too little to tell whether it changed."
        if self.trend and self.verdict != "unclear":
            return ""
        if self.trend:
            no_trend = f"overall rise or fall was found ({p_value(self.trend.p_value)})"
            if self.as_counted in ("rises", "falls"):
                return f"These intervals do not overlap, but no {no_trend}."
            return f"No {no_trend}{self._extreme()}."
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
        return f"These intervals overlap, so they show no clear change{self._extreme()}."

    def _extreme(self) -> str:
        """A peak or a dip whose interval lies clear of both ends', or else the highest value."""
        rows = sorted(self.rows, key=lambda row: row[self.measure.column])
        ends = self.rows[0], self.rows[-1]
        for row, word, verdict in ((rows[-1], "peaks", "rises"), (rows[0], "dips", "falls")):
            if all(self.measure.direction(end, row) == verdict for end in ends):
                return f"; in between it {word} at {self.measure.value_in(row, is_first=False)}"
        if rows[-1] in ends:
            return ""
        return f"; the highest value is {self.measure.value_in(rows[-1], is_first=False)}"


def curves_of(table: pl.DataFrame, keys: Sequence[str], measure: Measure) -> list[Curve]:
    """One for each combination of the `keys` that has a value in some period."""
    known = table.drop_nulls(measure.column).filter(pl.col(measure.column).is_finite())
    parts = known.partition_by(keys, maintain_order=True) if keys else [known]
    curves = []
    for part in (part for part in parts if part.height):
        own_keys = {key: part[key][0] for key in keys}
        curves.append(Curve(own_keys, measure, part.sort("period").to_dicts()))
    return curves


def sentences_on(curves: Sequence[Curve]) -> tuple[str, str]:
    """The claim and the detail of a finding on one curve, or on several of one measure."""
    if len(curves) == 1:
        return curves[0].numbers(), curves[0].remark()
    by_verdict: dict[Verdict, list[Curve]] = {verdict: [] for verdict in get_args(Verdict)}
    for curve in sorted(curves, key=lambda curve: -curve.hits):
        by_verdict[curve.verdict].append(curve)
    subject = curves[0].measure.subject
    changes = [
        f"{verdict} for {listing((curve.name for curve in own), 2)}"
        for verdict, own in by_verdict.items()
        if own and verdict in ("rises", "falls")
    ]
    clauses = [f"{subject} {', and '.join(changes)}"] if changes else []
    for own, clause in (
        (by_verdict["unclear"], f"{'it' if changes else subject} shows no clear trend"),
        (by_verdict["too little"], "there is too little to tell"),
    ):
        if own:
            names = listing(curve.name for curve in own) if len(own) < 3 else f"{len(own):,} series"
            clauses.append(f"{clause} for {names}")
    example = next(own[0] for own in by_verdict.values() if own)
    return f"Over time, {'; '.join(clauses)}.", example.numbers()
