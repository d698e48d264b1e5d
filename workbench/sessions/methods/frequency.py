"""The methods of `frequency`."""

from workbench.analyses.frequency import Frequency
from workbench.core.phrases import listing
from workbench.core.result import Result
from workbench.sessions.methods.text import MethodsText, noted


def describe(methods: MethodsText, options: Frequency, result: Result) -> None:
    columns = result.rows().page(0, 0).columns
    if options.beside:
        others = [text.partition("=")[0].strip() for text in options.beside]
        methods.say(f"Further queries were counted beside it: {listing(others, len(others))}.")
    if options.compare:
        methods.say(f"The same was counted in {listing(options.compare)}.")
    widened = "for the variation between texts"
    if result.table["per_million"].count():
        # Whether a user's sizes count punctuation is not known.
        tokens = ", punctuation included" if methods.has_whole_texts else " of the whole corpus"
        methods.say(
            f"Frequencies are given per million tokens{tokens}. Their 95% confidence intervals "
            f"are Poisson intervals, widened {widened}."
        )
        widened = "in the same way"
    else:
        methods.say("Frequencies are raw counts, since the sizes of the texts were not known.")
    if "share" in columns:
        methods.say(f"Shares have Wilson intervals, which were widened {widened}.")
    if "per_million_held" in columns and result.table["per_million_held"].count():
        methods.say(
            "Frequencies at a constant mix of texts were estimated by Poisson regression on the "
            "period and the kind of text."
        )
    if "hits_low" in columns:
        methods.say("The counts were scaled up from the sample in each period.")
    if size := noted(result, r"Rarefied counts are those expected in (.+) hits?\."):
        methods.say(f"Counts of types and hapaxes were rarefied to {size} instances.")
