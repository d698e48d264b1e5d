"""The methods of `vectors similarity`."""

from workbench.analyses.semantics.vectors.similarity import Similarity
from workbench.core.result import Result
from workbench.sessions.methods.text import MethodsText


def describe(methods: MethodsText, options: Similarity, result: Result) -> None:
    methods.say(
        f"The similarity of two words was the cosine of their vectors in the model {options.model}."
    )
    if options.min_count:
        methods.say(f"Both words had to have at least {options.min_count:,} tokens.")
    if options.ratings:
        methods.say(
            "The similarities were compared with the ratings by Spearman's rank correlation."
        )
