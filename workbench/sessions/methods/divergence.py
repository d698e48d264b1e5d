"""The methods of `divergence`."""

from workbench.analyses.ngrams.divergence import Divergence
from workbench.core.result import Result
from workbench.core.wording import counted
from workbench.engine import papers
from workbench.sessions.methods.text import (
    MethodsText,
    compares_parts,
    noted,
)
from workbench.sessions.methods.wordlist import describe_features


def describe(methods: MethodsText, options: Divergence, result: Result) -> None:
    describe_features(methods, options, "pos", result)
    if compares_parts(options):
        methods.say_comparison(options)
    else:
        methods.say("Each period was compared with the one before it.")
    methods.say(
        "A feature's typicality is its contribution to the Kullback-Leibler divergence, "
        f"p log₂(p/q), following {methods.cite(papers.TYPICALITY)}. Each side's distribution was "
        f"smoothed with that of both sides together, at a weight of {options.smoothing:g}."
    )
    if options.shuffles:
        methods.say(
            "Since small samples inflate the divergence, it is set beside a baseline from "
            f"{counted(options.shuffles, 'permutation')} of whole units."
        )
    window = noted(result, r"The sliding window is (\d+) years wide.*")
    if window and "window" in result.names:
        methods.say(f"A sliding window of {window} years was compared with the years before it.")
    methods.say(
        f"Features in at least {counted(options.min_documents, 'document')} were tested by "
        f"regression, and the false discovery rate was held at {100 * options.alpha:g}% in two "
        f"stages {methods.source(papers.FAMILIES_OF_TESTS)}."
    )
