"""The methods of `priming`."""

from workbench.analyses.semantics.priming import Priming
from workbench.core.result import Result
from workbench.engine import papers
from workbench.sessions.methods.text import MethodsText


def describe(methods: MethodsText, options: Priming, result: Result) -> None:
    methods.say(
        f"Following {methods.cite(papers.TOKEN_SPACES)}, a prime and its target were two "
        f"consecutive instances in one document, {options.min_distance} to {options.max_distance} "
        "tokens apart. Their independence was tested with a chi-squared test, and against each "
        "document's own mix of forms with a Cochran-Mantel-Haenszel test. An exact binomial test "
        "compared the switches in the two directions."
    )
    if "pairs" in result.names and "shifts" in result.names:
        methods.say(
            "Each instance was represented by the vectors of its context words, and placed in a "
            "plane by multidimensional scaling. The direction and length of the shifts from prime "
            "to target were tested with t-tests, using jackknife standard errors."
        )
    methods.say("The p-values were not corrected for multiple testing.")
