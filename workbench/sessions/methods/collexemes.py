"""The methods of `collexemes`."""

from workbench.analyses.association.collexemes import Collexemes
from workbench.core.phrases import listing
from workbench.core.result import Result
from workbench.engine import papers
from workbench.sessions.methods.text import MethodsText, noted


def describe(methods: MethodsText, options: Collexemes, result: Result) -> None:
    is_tested = "significant" in result.rows().page(0, 0).columns
    source = methods.source(papers.COLLOSTRUCTIONS)
    if options.with_:
        methods.say(
            f"In a covarying collexeme analysis {source}, the words in one slot were paired with "
            f"those in the slot “{options.with_}”."
        )
    elif options.by_period or options.against or options.variant or options.group or is_tested:
        side = "period" if options.by_period else "group" if options.group else "construction"
        methods.say(
            f"In a distinctive collexeme analysis {source}, each word's frequency in the slot of "
            f"one {side} was compared with that in the others."
        )
        if options.against:
            others = [f"“{query}”" for query in options.against]
            methods.say(f"The other constructions were retrieved with {listing(others)}.")
    else:
        baseline = noted(result, r"Baseline: (.+\))\. In the slot.*")
        methods.say(
            f"In a collexeme analysis {source}, each word's frequency in the slot was compared "
            + (f"with that in a baseline: {baseline}." if baseline else "with that elsewhere.")
        )
    describe_strength(methods, options.tail, options.log_base)
    if options.min_count > 1:
        methods.say(f"Words with fewer than {options.min_count} instances are not listed.")
    methods.uses_design = is_tested and bool(options.corpus)
    if methods.uses_design:
        methods.say(
            "Since that test takes tokens as independent, it served only to rank the words. "
            f"Significance was assessed with {options.permutations:,} permutations of whole "
            f"units, at a false discovery rate of 5% {methods.source(papers.FALSE_DISCOVERY)}."
        )


def describe_strength(methods: MethodsText, tail: str, log_base: str) -> None:
    methods.say(
        f"Collostruction strength is the negative logarithm (base {log_base}) of the p-value of a "
        f"{tail}-sided Fisher exact test, with a minus sign for repulsion."
    )
