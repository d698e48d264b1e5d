"""The methods of `passive-lag`."""

from workbench.analyses.verbs.passive_lag import PassiveLag
from workbench.core.result import Result
from workbench.engine import papers
from workbench.sessions.methods.frames import describe_frames
from workbench.sessions.methods.growth import describe_counts, describe_sampling
from workbench.sessions.methods.text import MethodsText


def describe(methods: MethodsText, options: PassiveLag, result: Result) -> None:
    describe_frames(methods, options)
    verbs = "verb" if options.verb else "newly transitive verb"
    methods.say(
        f"Following {methods.cite(papers.EMERGING_TRANSITIVES)}, a logistic curve that rises from "
        f"zero was fitted to the active and to the passive rate of each {verbs}. The lag is the "
        "passive's midpoint less the active's."
    )
    describe_counts(methods, options)
    if any("measured against its use with other verbs" in note for note in result.notes):
        methods.say("Each voice was measured against its use with established verbs at the time.")
    methods.say(
        "The mean lag left out verbs whose curves did not both rise, fitted poorly or were too "
        f"flat, or whose late passive rate was below {100 * options.min_passive_ratio:g}% of the "
        "active's."
    )
    if options.sampler:
        methods.say(
            "A hierarchical model of all verbs with both voices took their lags to be normal "
            "around a mean."
        )
        describe_sampling(methods, options)
