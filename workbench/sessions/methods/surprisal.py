"""The methods of `surprisal`."""

from workbench.analyses.ngrams.surprisal import Surprisal
from workbench.core.result import Result
from workbench.core.wording import counted
from workbench.engine import papers
from workbench.sessions.methods.text import (
    MethodsText,
    compares_parts,
    noted,
)


def describe(methods: MethodsText, options: Surprisal, result: Result) -> None:
    if compares_parts(options):
        methods.say_comparison(options)
    methods.say(
        f"Following {methods.cite(papers.TYPICALITY)}, the surprisal of the word in the slot is "
        f"−log₂ of its probability given the {counted(options.history, 'token')} before it, under "
        "a language model of its own period."
    )
    if options.estimator == "mle":
        methods.say("The probabilities were unsmoothed relative frequencies in that period's text.")
    else:
        methods.say(
            "The models were interpolated Kneser-Ney models with a discount of "
            f"{options.discount:g}, and each text was scored by a model that had not seen it "
            f"({options.folds}-fold cross-validation)."
        )
        tokens = noted(result, r"Each model learned from (.+) tokens? of its period.*")
        amount = f"{tokens} tokens" if tokens else "the same amount of text"
        hits = ", with equally many instances of the pattern" if options.equal_hits else ""
        methods.say(f"Every model was trained on {amount}{hits}.")
    methods.say(
        "The five bands are the quintiles of all instances. The 95% confidence intervals of the "
        "means come from a jackknife."
    )
