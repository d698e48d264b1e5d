"""The methods of `growth`."""

from workbench.analyses.variation.curve_options import CurveOptions
from workbench.analyses.variation.growth import Growth
from workbench.core.result import Result
from workbench.engine import papers
from workbench.sessions.methods.frames import describe_frames
from workbench.sessions.methods.text import MethodsText
from workbench.stats.stan.convergence import MAX_RHAT, MIN_ESS
from workbench.stats.stan.sampler import CHAINS

_ENDS = {
    "auto": "Both its ends were estimated, unless a rate rose from nearly nothing.",
    "zero": "It rose from zero or fell to zero.",
    "free": "Both its ends were estimated.",
    "complete": "It ran between the shares 0 and 1.",
}


def describe(methods: MethodsText, options: Growth, result: Result) -> None:
    if options.verb:
        describe_frames(methods, options)
    measure = "share" if options.share else "rate"
    methods.say(
        f"A logistic curve was fitted to each {measure} over time, following "
        f"{methods.cite(papers.EMERGING_TRANSITIVES)}. {_ENDS[options.ends]}"
    )
    describe_counts(methods, options)
    if options.sampler:
        describe_sampling(methods, options)
    else:
        methods.say("The posterior was integrated on a grid.")
    scale = "log odds" if options.share else "log rate"
    methods.say(f"A gradual trend in the {scale} was fitted beside it. All intervals are of 95%.")
    if options.constant_rate:
        variation = (
            "allowed for variation between texts"
            if options.counts_model == "bursty"
            else "took the hits to be independent"
        )
        methods.say(
            f"The constant rate hypothesis {methods.source(papers.CONSTANT_RATE)} was tested by "
            "logistic regression on the year, with one slope for all contexts against a slope for "
            f"each. The test was Wald's F test, and {variation}."
        )


def describe_counts(methods: MethodsText, options: CurveOptions) -> None:
    if options.counts_model == "bursty":
        methods.say("Each year was weighted to allow for bursts, and for how long they last.")
    else:
        methods.uses_design = False
        methods.say("Tokens were taken to be independent.")


def describe_sampling(methods: MethodsText, options: CurveOptions) -> None:
    program = "PyStan" if options.sampler == "stan" else "stanli"
    methods.say(
        f"The posterior was sampled with Stan ({program}), in {CHAINS} chains of "
        f"{options.chain_length:,} draws, or twice as many where these did not converge. Estimates "
        f"were kept if R-hat was below {MAX_RHAT} and the effective sample size at least {MIN_ESS}."
    )
