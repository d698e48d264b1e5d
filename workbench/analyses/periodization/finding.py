"""The finding of `periodize`: the stages, whether a test bears them out, and what changes."""

from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING

import polars as pl

from workbench.core.finding import Finding
from workbench.core.phrases import TOO_LITTLE, listing, number, percent, quoted, years
from workbench.core.result import Result
from workbench.core.wording import counted
from workbench.stats.stages import LEVEL

if TYPE_CHECKING:
    from workbench.analyses.periodization.periodize import Periodize

_NUMBERS = ("One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten")
_NOT_VALUES = ("first", "last", "support", "first_low", "first_high", "tested")
_HELD = " at a constant mix"
_MOST_LISTED = 6


def stages_finding(result: Result, options: "Periodize") -> Finding:
    stages, periods = result["stages"], result["periods"].height
    values = [name for name in stages.columns if name not in _NOT_VALUES]
    as_counted = [name for name in values if not name.endswith(_HELD)]
    is_tested = bool(stages["tested"][0])
    if stages.height > 1:
        claim = _stages(stages, options, is_tested=is_tested)
        detail = _values(stages, as_counted[0], is_tested=is_tested) if as_counted else ""
        if len(support := stages["support"].drop_nulls().sort()):
            shares = " to ".join(dict.fromkeys([percent(support[0]), percent(support[-1])]))
            claim = f"{claim.removesuffix('.')}; {shares} of resamples give the same start."
    elif is_tested:
        by = f" by {listing(options.by)}" if options.corpus else ""
        level = f"at the {percent(LEVEL)} level"
        claim = f"No stages were found{by} in {counted(periods, 'period')}, {level}."
        detail = _values(stages, as_counted[0], is_tested=False) if as_counted else ""
    elif options.stages:
        span = years(stages["first"][0], stages["last"][0])
        claim, detail = f"One stage was asked for, {span}, and no test bears that out.", ""
    else:
        claim = f"{TOO_LITTLE} whether there are stages."
        detail = f"No split of these {counted(periods, 'period')} could pass the test."
    columns = {
        "stages": ["first", "last", *as_counted[:2], "support", "tested"],
        "periods": ["period", "last", "stage", *as_counted[:2]],
        "semtyp": ["stage", "word", "semtyp", "hits", "new", "neighbour"],
        "map": ["stage", "word", "hits", "new"],
    }
    return Finding(claim, detail, "stages", columns)


def _stages(stages: pl.DataFrame, options: "Periodize", *, is_tested: bool) -> str:
    count = _NUMBERS[stages.height - 1] if stages.height <= len(_NUMBERS) else str(stages.height)
    starts = [
        str(first) if low == high else f"{first} (range {years(low, high)})"
        for first, low, high in stages.select("first", "first_low", "first_high").rows()
    ]
    by = f" by {listing(options.by)}" if options.by != ["frequency"] else ""
    status = ""
    if not is_tested:
        status = ", as asked for and not confirmed by a test"
        if not options.stages:
            status = ", read off the scree plot and untested"
    return f"{count} stages{by}{status}, beginning in {listing(starts, _MOST_LISTED)}."


def _values(stages: pl.DataFrame, column: str, *, is_tested: bool) -> str:
    """The stages' means of one measure. Only tested stages are said to rise or to fall."""
    values, mix = stages[column].to_list(), ""
    if None in values:
        return ""
    if column + _HELD in stages and not stages[column + _HELD].null_count():
        held = stages[column + _HELD].to_list()
        if _direction(held) != _direction(values):
            values, mix = held, _HELD
    subject, unit = f"The mean of {quoted(column)}", ""
    write: Callable[[float], str] = number
    if column.endswith(" per million"):
        name = column.removesuffix(" per million")
        subject = "The rate" if name == "hits" else f"The rate of {quoted(name)}"
        unit = " per million"
    elif column.startswith("share of "):
        subject, write = f"The share of {quoted(column.removeprefix('share of '))}", percent
    elif column.startswith(("types", "hapaxes")):
        subject = f"The number of {column}"
    if is_tested and (direction := _direction(values)):
        return f"{subject} {direction} from {write(values[0])} to {write(values[-1])}{unit}{mix}."
    if len(values) == 1:
        return f"{subject} is {write(values[0])}{unit}{mix} in an average period."
    if len(values) > _MOST_LISTED:
        return f"{subject} lies between {write(min(values))} and {write(max(values))}{unit}{mix}."
    return f"{subject} is {', then '.join(map(write, values))}{unit}{mix}."


def _direction(values: list[float]) -> str:
    """Empty unless all steps go one way."""
    if all(before < after for before, after in pairwise(values)):
        return "rises"
    return "falls" if all(before > after for before, after in pairwise(values)) else ""
