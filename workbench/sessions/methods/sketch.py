"""The methods of `sketch`."""

from workbench.analyses.association.collocates_wording import LOG_DICE
from workbench.analyses.association.sketch import Sketch
from workbench.analyses.association.sketch_wording import WORD_SKETCHES
from workbench.core.result import Result
from workbench.sessions.methods.text import MethodsText, noted


def describe(methods: MethodsText, options: Sketch, result: Result) -> None:
    words = f"“{options.word}”" + (f" and “{options.against}”" if options.against else "")
    grouped = "by their dependency relation to it, also through a preposition"
    if noted(result, r"(The corpus has no parses), .*"):
        grouped = f"by their side, up to {options.window} tokens away, and by any word class"
    methods.say(
        f"In a word sketch {methods.source(WORD_SKETCHES)} of {words}, a word's collocates were "
        f"grouped {grouped}, and ranked by logDice {methods.source(LOG_DICE)}."
    )
    if options.against or options.by_period or options.periods:
        part = "word" if options.against else "period"
        methods.say(
            f"The collocates typical of a {part} were those whose Dice score there most exceeded "
            "their score elsewhere. These differences were not tested."
        )
    if options.min_count > 1:
        methods.say(f"A collocate had to occur at least {options.min_count} times in a relation.")
