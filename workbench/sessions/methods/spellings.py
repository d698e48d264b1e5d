"""The methods of `spellings`."""

from workbench.analyses.spellings import Spellings
from workbench.core.result import Result
from workbench.sessions.methods.text import MethodsText


def describe(methods: MethodsText, options: Spellings, result: Result) -> None:
    case = "keeping" if options.attribute == "word" else "ignoring"
    methods.say(
        f"Each spelling was counted as a share of its period's instances, {case} differences of "
        "letter case."
    )
