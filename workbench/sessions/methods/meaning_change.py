"""The methods of `meaning-change`."""

from workbench.analyses.semantics.change.meaning_change import MeaningChange
from workbench.analyses.semantics.change.period_counts import COUNTED_WINDOW, DIMENSIONS
from workbench.analyses.semantics.change.use_vectors import MODEL_WINDOW, WINDOW
from workbench.analyses.semantics.change.wording import CONTROL_CONDITION
from workbench.core.phrases import listing
from workbench.core.result import Result
from workbench.engine import papers
from workbench.engine.groups import group_names
from workbench.sessions.methods.text import MethodsText, counted_items, noted


def describe(methods: MethodsText, options: MeaningChange, result: Result) -> None:
    if halves := noted(result, r"The two halves of the text are (.+?); .*"):
        methods.say(f"The comparison was between the two halves of the text, {halves}.")
    if least := noted(result, r"The frequent words have ([\d,]+) or more .*"):
        methods.say(
            f"All {counted_items(options.attribute)} with at least {least} tokens were used."
        )
    if options.word_class:
        methods.say(f"Only tokens tagged as {listing(group_names(options.word_class))} were used.")
    if options.model:
        methods.say(
            "Each use of a word was represented by its vector in the last layer of the language "
            f"model {options.model}, which read its lemma with up to {MODEL_WINDOW} tokens of its "
            "sentence on each side. The distance of two periods was the mean cosine distance from "
            "a use to the nearest use in the other period."
        )
    else:
        methods.say(
            "Each use of a word was represented by the weighted sum of the vectors of the words "
            f"within {WINDOW} tokens. Any drift that all words shared was discounted. "
            "Those vectors came from the co-occurrences of all periods within "
            f"{COUNTED_WINDOW} tokens, weighted by positive pointwise mutual information and "
            f"reduced to at most {DIMENSIONS} dimensions. The distance of two periods was that "
            "of their mean vectors, relative to how far the word lay from the mean use of all "
            "words."
        )
    methods.say(
        "The distance between a word's early and late uses was compared with its own baseline, "
        f"the mean of {options.permutations} permutations of whole units in time, since distances "
        f"are large for rare words even without any change {methods.source(CONTROL_CONDITION)}."
    )
    if len(result) > 1:
        methods.say(
            f"The false discovery rate was held at 5% {methods.source(papers.FALSE_DISCOVERY)}."
        )
