"""The methods of `keywords`."""

from workbench.analyses.association.keywords import Keywords
from workbench.core.result import Result
from workbench.engine import papers
from workbench.sessions.methods.text import MethodsText, counted_items


def describe(methods: MethodsText, options: Keywords, result: Result) -> None:
    methods.say_comparison(options)
    methods.say(
        f"Keyness is the log-likelihood ratio (G²) of the {counted_items(options.attribute)}, "
        "computed without the document that has most of the word, so that no single text can make "
        "a keyword. Significance was assessed with permutations of whole units, at a false "
        f"discovery rate of 5% {methods.source(papers.FALSE_DISCOVERY)}."
    )
    if options.min_count > 1:
        methods.say(f"Words with fewer than {options.min_count} tokens are not listed.")
