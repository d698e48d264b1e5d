"""Which arguments stand for one node, and how long the matcher must keep their nodes apart.

A hit is one boundary node, however many ways it matches. So after each AND, matches that differ
only in arguments which no later call names are one match. That keeps most queries from exploding.
"""

from dataclasses import dataclass

from workbench.query.trees.conditions import And, Argument, Call, Condition, Function, Not


def must_differ(one: Argument, other: Argument) -> bool:
    """Such as [1]NP and [2]NP."""
    return one.number != other.number and _family(one) == _family(other)


def _family(argument: Argument) -> tuple[str, bool, bool]:
    return argument.labels, argument.negated, argument.number is None


@dataclass(frozen=True)
class Needed:
    """The arguments that other calls compare their own with."""

    families: frozenset[tuple[str, bool, bool]] = frozenset()

    def __contains__(self, argument: Argument) -> bool:
        return _family(argument) in self.families

    def __or__(self, other: "Needed") -> "Needed":
        return Needed(self.families | other.families)

    def among(self, arguments: list[Argument]) -> "Needed":
        return Needed(self.families.intersection(map(_family, arguments)))

    @classmethod
    def by(cls, condition: Condition) -> "Needed":
        return cls(frozenset(map(_family, node_arguments(condition))))


def node_arguments(condition: Condition) -> list[Argument]:
    """The arguments that a match of the condition has nodes for. Those under NOT have none."""
    if isinstance(condition, Not):
        return []
    if not isinstance(condition, Call):
        return [argument for part in condition.parts for argument in node_arguments(part)]
    if condition.function == Function.IN_ID:
        return []
    arguments = [condition.first]
    if condition.second and condition.function != Function.COLUMN:
        arguments.append(condition.second)
    if condition.through and condition.function == Function.VIA_TRACE:
        arguments.append(condition.through)
    return arguments


@dataclass(frozen=True)
class Step:
    """One part of an AND."""

    condition: Condition
    of_part: Needed  # to join its own matches with all the others
    afterwards: Needed  # once it is joined with the parts before it


def steps(conjunction: And, needed: Needed) -> list[Step]:
    """The parts in the order of the text, since the first decides a match's boundary node."""
    own = [Needed.by(part) for part in conjunction.parts]
    later = [needed]
    for each in reversed(own[1:]):
        later.append(later[-1] | each)
    planned, earlier = [], Needed()
    for part, each, afterwards in zip(conjunction.parts, own, reversed(later), strict=True):
        planned.append(Step(part, afterwards | earlier, afterwards))
        earlier |= each
    return planned
