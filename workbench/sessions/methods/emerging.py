"""The methods of `emerging`."""

from workbench.analyses.verbs.emerging import Emerging
from workbench.core.result import Result
from workbench.engine import papers
from workbench.sessions.methods.frames import describe_frames
from workbench.sessions.methods.text import MethodsText, noted


def describe(methods: MethodsText, options: Emerging, result: Result) -> None:
    describe_frames(methods, options)
    early, late = (noted(result, rf"The {end} span is (\S+): .*") for end in ("early", "late"))
    fewest = noted(result, r"A new transitive .* and (\S+) or more .*")
    sources = noted(result, r"A new transitive .* from at least (.+) in the late one\.")
    if early and late and fewest:
        methods.say(
            f"A verb counted as a new transitive if it had no active or passive token in {early}, "
            f"and at least {fewest}, from at least {sources}, in {late}."
        )
    methods.say(
        f"Changes in the transitive rate were tested with {options.permutations:,} permutations "
        f"of whole units, at a false discovery rate of 5% {methods.source(papers.FALSE_DISCOVERY)}."
    )
