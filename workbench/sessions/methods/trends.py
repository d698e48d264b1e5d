"""The methods of `trends`."""

from workbench.analyses.ngrams.trends import Trends
from workbench.core.result import Result
from workbench.core.wording import counted
from workbench.engine import papers
from workbench.sessions.methods.text import MethodsText
from workbench.sessions.methods.wordlist import describe_features


def describe(methods: MethodsText, options: Trends, result: Result) -> None:
    describe_features(methods, options, "lemma", result)
    rule = "larger" if options.strict else "clearly larger"
    methods.say(
        f"For each feature with at least {counted(options.min_count, 'token')} in "
        f"{counted(options.min_documents, 'document')}, its rate in a document was regressed on "
        "the document's year. The slope was tested with a t-test, using the robust standard error "
        f"HC3 {methods.source(papers.ROBUST_ERRORS)} where that was {rule} than the usual one. "
        f"The false discovery rate was held at {100 * options.alpha:g}% "
        f"{methods.source(papers.FALSE_DISCOVERY)}. The effect is the number of doublings of the "
        "rate from the first year to the last, from a quasi-Poisson fit."
    )
