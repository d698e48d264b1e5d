"""The methods of `periodize`."""

from workbench.analyses.periodization.periodize import Periodize
from workbench.core.phrases import listing
from workbench.core.result import Result
from workbench.core.wording import counted
from workbench.engine import papers
from workbench.sessions.methods.text import MethodsText, noted

_MEASURES = {
    "frequency": "frequency per million tokens",
    "share": "the shares of the competing forms",
    "types": "the number of types",
    "hapaxes": "the number of hapaxes",
    "collexemes": "the collostruction strengths of all words in the slot",
    "meaning": "the mean of the distributional vectors of the types in the slot",
}
_DISTANCES = {
    "sd": "the standard deviation of their pooled values",
    "cv": "the coefficient of variation of their pooled values",
    "means": "the difference of their means",
    "euclidean": "the Euclidean distance between their means",
    "cosine": "the cosine distance between their means",
}


def describe(methods: MethodsText, options: Periodize, result: Result) -> None:
    measured = "the values of the series"
    if options.word_counts is not None:
        methods.say("The data were a table of words by period, whose periods were the units.")
    if options.corpus or options.word_counts is not None:
        measured = listing(_MEASURES[measure] for measure in options.by)
    if {"meaning", "collexemes"} & set(options.by):
        measured += f", following {methods.cite(papers.PERIODIZATION)}"
    methods.say(
        f"Stages were found by variability-based neighbour clustering {methods.source(papers.VNC)} "
        f"of {measured}."
    )
    if options.corpus and {"types", "hapaxes"} & set(options.by) and not options.raw:
        methods.say("These counts were rarefied to a common number of instances.")
    if fewest := noted(result, r".* pooled into \d+, to have at least (.+) hits? each.*"):
        methods.say(f"Neighbouring periods were first pooled to at least {fewest} instances each.")
    if (rule := noted(result, r"Distance: (\w+).*")) in _DISTANCES:
        scaled = ", in z-scores" if len(options.by) > 1 else ""
        methods.say(f"The distance between two clusters was {_DISTANCES[rule]}{scaled}.")
    methods.say(_number_of_stages(options, result))
    methods.say(
        f"The support of a boundary is the share of {counted(options.resamples, 'resample')} in "
        "which it was found again."
    )


def _number_of_stages(options: Periodize, result: Result) -> str:
    if options.stages:
        return f"The number of stages was set to {options.stages} by inspection."
    if noted(result, r"(Read off the scree plot).*"):
        return "The number of stages was read off the scree plot, and was not tested."
    if not result["stages"]["tested"].any():
        return "The data were too few for a test of the number of stages."
    if not options.corpus and options.word_counts is None:
        return "A split was accepted if it exceeded the variation between the periods, at p < 0.01."
    return "A split was accepted if it passed a permutation test of whole units at the 1% level."
