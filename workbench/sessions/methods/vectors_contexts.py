"""The methods of `vectors contexts`."""

from workbench.analyses.semantics.vectors.contexts import Contexts
from workbench.core.result import Result
from workbench.sessions.methods.text import MethodsText


def describe(methods: MethodsText, options: Contexts, result: Result) -> None:
    frequent = f" with at least {options.min_count:,} tokens" if options.min_count else ""
    methods.say(
        f"The contexts of “{options.word}”{frequent} were ranked by their weight in the model "
        f"{options.model}, before any reduction of its dimensions."
    )
