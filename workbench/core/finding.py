"""What a result says first: its finding, and the table and columns that bear it out."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, TypedDict, TypeVar

from workbench.core.phrases import TOO_LITTLE, listing
from workbench.core.wording import counted

if TYPE_CHECKING:
    from workbench.core.result import Result

_Run = TypeVar("_Run", bound=Callable[..., "Result"])
# Under --group, two claims are always quoted, and more while they fit into so many characters.
_FEWEST_CLAUSES, _LONGEST_CLAIM = 2, 160
_LEFT_OUT = re.compile(r"((?:Left out|Dropped|Not coded)\b[^(]{0,70}?)\.(?: |$)")


class Caveat(str):
    """A note without which the finding would mislead. The finding ends with its `brief` form."""

    brief: str

    def __new__(cls, note: str, brief: str = "") -> Self:
        caveat = super().__new__(cls, note)
        caveat.brief = brief
        return caveat


class Rankings(TypedDict):
    """Says of a table that its columns are separate rankings, so that it can be turned."""

    heading: str  # what each column stands for, such as "relation"
    parts: list[str]  # other columns, each of whose values has rankings of its own


@dataclass(frozen=True)
class Finding:
    """One or two sentences that claim no more than the result's tests showed."""

    claim: str = ""  # one short sentence, which stands for the group under --group
    detail: str = ""  # a second sentence
    table: str = ""  # the table that a reader wants first, if that is not the main one
    # For each table, the columns to show first. Those that it lacks are passed over, and an
    # interval (NAME_low and NAME_high) follows the column NAME without being listed.
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    figure: str = ""  # the figure to show first, if that is not the first one
    caveats: Sequence[str] = ()  # what was held or left out, each in a few words
    stated_notes: Sequence[str] = ()  # the notes that say no more than a caveat does
    rankings: Mapping[str, Rankings] = field(default_factory=dict)  # by the name of the table

    def __str__(self) -> str:
        caveats = "; ".join(self.caveats)
        if caveats:
            caveats = f"({caveats[0].upper()}{caveats[1:]}.)"
        return " ".join(filter(None, [self.claim, self.detail, caveats]))

    def with_caveats(self, notes: Iterable[str]) -> Self:
        """With those of the notes that are a `Caveat`, or that say briefly what was left out."""
        briefs = {note: brief for note in notes if (brief := _brief(note))}
        return replace(
            self,
            caveats=list(dict.fromkeys([*briefs.values(), *self.caveats])),
            stated_notes=[*self.stated_notes, *(note for note in briefs if ". " not in note)],
        )


def _brief(note: str) -> str:
    if isinstance(note, Caveat):
        return note.brief
    found = _LEFT_OUT.match(note)
    return _as_clause(found[1]) if found else ""


Finder = Callable[["Result", Any], Finding]


def leads_with(finder: Finder) -> Callable[[_Run], _Run]:
    """Declare an analysis's finding, above its `run`. `finder` takes the result and the options."""

    def declare(run: _Run) -> _Run:
        vars(run)["finder"] = finder
        return run

    return declare


def finder_of(run: Callable[..., "Result"]) -> Finder | None:
    finder: Finder | None = vars(run).get("finder")
    return finder


def _as_clause(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:].removesuffix(".")


def finding_of_groups(
    name: str, label: str, findings: Mapping[str, Finding], left_out: Sequence[str]
) -> Finding:
    """The claims of the groups of `--group name`, whose values are in the column `label`."""
    groups_with: dict[str, list[str]] = {}
    for group, finding in findings.items():
        groups_with.setdefault(finding.claim, []).append(group)
    clauses: list[str] = []
    named: list[str] = []
    for claim in sorted(groups_with, key=lambda claim: TOO_LITTLE in claim):
        clause = f"{listing(groups_with[claim], 3)}: {_as_clause(claim)}"
        if len(clauses) >= _FEWEST_CLAUSES and len("".join([*clauses, clause])) > _LONGEST_CLAIM:
            break
        clauses.append(clause)
        named += groups_with[claim]
    detail = ""
    if others := len(findings) - len(named):
        detail = f"The table has {counted(others, 'more group')}."

    # Groups with the same caveats are named together, so that each caveat is short to read.
    common = [c for c in findings[named[0]].caveats if all(c in findings[g].caveats for g in named)]
    groups_under: dict[str, list[str]] = {}
    for group in named:
        if own := ", ".join(c for c in findings[group].caveats if c not in common):
            groups_under.setdefault(own, []).append(group)
    caveats = [*common, *(f"for {listing(groups, 3)}, {c}" for c, groups in groups_under.items())]
    if left_out:
        caveats.append(f"left out: {listing(left_out, 3)}")

    columns = {
        table: [label, *names]
        for each in findings.values()
        for table, names in each.columns.items()
    }
    table = next(filter(None, (finding.table for finding in findings.values())), "")
    figure = next(filter(None, (finding.figure for finding in findings.values())), "")
    stated = [f"{group}: {note}" for group, each in findings.items() for note in each.stated_notes]
    claim = f"By {name}, for {'. For '.join(clauses)}."
    rankings = {
        table: Rankings(heading=own["heading"], parts=[label, *own["parts"]])
        for each in findings.values()
        for table, own in each.rankings.items()
    }
    return Finding(claim, detail, table, columns, figure, caveats, stated, rankings)
