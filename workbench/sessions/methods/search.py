"""The methods of `search`. What was searched is described as for every analysis."""

from workbench.analyses.search import Search
from workbench.core.result import Result
from workbench.sessions.methods.text import MethodsText, noted


def describe(methods: MethodsText, options: Search, result: Result) -> None:
    if sizes := noted(result, r"A sample of (.+) hits\."):
        strata = ", separately in each period" if options.per_period else ""
        methods.say(f"A random sample of {sizes} instances was drawn{strata}.")
    if options.matches:
        form = (
            f"by the attribute {options.attribute}" if options.attribute else "in modern spelling"
        )
        methods.say(f"The different matches were counted as whole sequences of tokens, {form}.")
