"""The methods of `probe`."""

from workbench.analyses.language_models.probe import Probe
from workbench.core.result import Result
from workbench.engine import papers
from workbench.sessions.methods.collexemes import describe_strength
from workbench.sessions.methods.text import MethodsText


def describe(methods: MethodsText, options: Probe, result: Result) -> None:
    sentences = "the sentences of a list"
    if options.corpus:
        sentences = "the sentences of the instances, or of a random sample where they were many"
    methods.say(
        f"Following {methods.cite(papers.PROBES)}, the slot was masked in {sentences}, and the "
        f"predictions of the language model {options.model} were averaged."
    )
    if "overlap" not in result.names:
        return
    methods.say(
        f"Its first {options.top} predictions were compared with the strongest collexemes "
        f"{methods.source(papers.COLLOSTRUCTIONS)} by extrapolated rank-biased overlap "
        f"{methods.source(papers.RANK_BIASED_OVERLAP)}, with p = {options.p:g}."
    )
    if options.corpus:
        describe_strength(methods, options.tail, options.log_base)
