"""The methods of `collocates`."""

from workbench.analyses.association.collocates import Collocates
from workbench.analyses.association.collocates_wording import LOG_DICE
from workbench.core.phrases import listing
from workbench.core.result import Result
from workbench.core.wording import counted
from workbench.engine.groups import group_names
from workbench.sessions.methods.text import MethodsText, counted_items


def describe(methods: MethodsText, options: Collocates, result: Result) -> None:
    left, right = options.sides
    where = f"within {counted(left, 'token')} to the left and {right} to the right of an instance"
    if options.relation:
        where = f"in the dependency relation “{options.relation}” to an instance"
    elif options.within_sentence:
        where += ", in the same sentence"
    methods.say(
        f"Collocates were the {counted_items(options.attribute)} {where}, with each position "
        f"counted once. They were ranked by logDice {methods.source(LOG_DICE)}."
    )
    if options.word_class:
        methods.say(
            f"Only tokens tagged as {listing(group_names(options.word_class))} were listed."
        )
    elif not options.punctuation:
        methods.say("Punctuation was not listed.")
    if options.min_count > 1:
        methods.say(f"A collocate had to occur there at least {options.min_count} times.")
