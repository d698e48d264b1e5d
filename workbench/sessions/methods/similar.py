"""The methods of `similar`."""

from workbench.analyses.language_models.similar import Similar
from workbench.core.result import Result
from workbench.engine import papers
from workbench.sessions.methods.text import MethodsText


def describe(methods: MethodsText, options: Similar, result: Result) -> None:
    examples = "a list of examples" if options.examples else "the sentences of the instances"
    candidates = "sentences without an instance" if options.unmatched else "corpus's sentences"
    each = " of each period" if options.periods else ""
    methods.say(
        f"Following {methods.cite(papers.PROBES)}, sentences were embedded with the model "
        f"{options.model} {methods.source(papers.SENTENCE_TRANSFORMERS)}. The {candidates} were "
        f"ranked by their cosine with the mean vector of {examples}, and the first {options.top}"
        f"{each} were kept."
    )
