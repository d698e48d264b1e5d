"""The methods of `usages`."""

from workbench.analyses.semantics.usages import Usages
from workbench.core.result import Result
from workbench.engine import papers
from workbench.sessions.methods.text import MethodsText, noted


def describe(methods: MethodsText, options: Usages, result: Result) -> None:
    if options.model:
        hidden = ", with the word masked" if noted(result, r"(The words themselves) .*") else ""
        vector = f"its vector in the last layer of the language model {options.model}{hidden}"
    else:
        around = f"within {options.window} tokens on each side"
        if not options.has_query:
            around = f"in a passage of {2 * options.window} tokens"
        vector = (
            f"the mean vector of the context words {around}, if there were at least "
            f"{options.min_items}"
        )
    methods.say(
        f"Following {methods.cite(papers.TOKEN_SPACES)}, each instance was represented by "
        f"{vector}. The cosine distances were mapped by classical multidimensional scaling."
    )
    if size := noted(result, r"Each label's lines were cut at random to ([\d,]+), .*"):
        methods.say(f"Up to {size} instances of each label were drawn at random.")
    if len(result["separation"]):
        methods.say(
            f"A logistic regression predicted the label from {options.dimensions} dimensions of "
            "the map. Its accuracy was cross-validated over whole units, and its standard errors "
            "came from a jackknife."
        )
    if "clusters" in result.names:
        number = f"into {options.clusters} clusters"
        if not options.clusters:
            number = "into the number of clusters, from 2 to 6, with the best mean silhouette"
        methods.say(
            f"The instances were divided by k-means {number}. A cluster's typical words were those "
            "with the highest log-likelihood ratio (G²) against the other clusters' contexts."
        )
    methods.uses_design = bool(len(result["separation"])) or "periods" in result.names
