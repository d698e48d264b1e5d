"""The methods of `vectors neighbours`."""

from workbench.analyses.semantics.vectors.neighbours import Neighbours
from workbench.core.result import Result
from workbench.sessions.methods.text import MethodsText


def describe(methods: MethodsText, options: Neighbours, result: Result) -> None:
    tagged = f" tagged as {options.tag}" if options.tag else ""
    frequent = f" with at least {options.min_count:,} tokens" if options.min_count else ""
    methods.say(
        f"The words{tagged}{frequent} in the model {options.model} were ranked by the cosine of "
        f"their vectors with that of “{options.word}”."
    )
