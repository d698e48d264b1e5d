"""How a finding names the two sides of a comparison."""

from workbench.core.phrases import quoted
from workbench.engine.subcorpora import subcorpus_title

_UNNAMED = ("the rest", "the group")


def part_name(name: str) -> str:
    """A side, as `compared_parts` names it, in a sentence."""
    return name if name in _UNNAMED else quoted(subcorpus_title(name))
