"""The sentences that analyses share: which texts and hits were used, in which periods and units."""

import re
from collections.abc import Mapping
from typing import Any

from workbench.analyses.association.keywords import Keywords
from workbench.core.phrases import listing, years
from workbench.core.result import Result
from workbench.core.step import Parameters
from workbench.core.wording import counted
from workbench.engine.context import STEP
from workbench.engine.design import DesignOptions
from workbench.engine.groups import group_names
from workbench.engine.options import CorpusOptions, PeriodOptions, QueryOptions, name_and_value
from workbench.engine.sources import Inline
from workbench.query.naming import query_kind
from workbench.sessions.methods import search as search_methods
from workbench.sessions.methods.text import MethodsText, compares_parts, noted, texts_where
from workbench.sessions.study import Study, analysis
from workbench.store.designs import DOCUMENT
from workbench.store.lines import HIT_QUERY

_LISTED_PERIODS = 8
_LONGEST_QUERY = 250  # characters, in a sentence


def describe_material(
    methods: MethodsText,
    study: Study,
    options: Parameters,
    result: Result,
    sections: Mapping[str, int],
    *,
    names_corpus: bool,
) -> None:
    if isinstance(options, CorpusOptions) and options.corpus:
        if names_corpus:
            methods.say(f"The data came from the corpus {options.corpus}.")
        if isinstance(options, QueryOptions):
            _hits(methods, study, options, sections)
        # An analysis that compares two parts of a corpus names both itself.
        if options.where and not compares_parts(options) and not isinstance(options, Keywords):
            methods.say(f"Only {texts_where(options.where)} were used.")
        if options.group:
            methods.say(f"The data were divided by {listing(group_names(options.group))}.")
    if isinstance(options, PeriodOptions):
        _periods(methods, options, result, sections)


def _found_by(query: Any) -> str:
    if isinstance(query, Inline):
        return f"the positions listed in {query.name}"
    if len(query) > _LONGEST_QUERY:
        return f"the {query_kind(query)} that is given in the appendix"
    return f"the {query_kind(query)} “{' '.join(query.split())}”"


def _hits(
    methods: MethodsText, study: Study, options: QueryOptions, sections: Mapping[str, int]
) -> None:
    query = options.query
    if isinstance(query, str) and query.startswith(STEP):
        _earlier_hits(methods, study, query.removeprefix(STEP).partition(".")[0], sections)
    elif not methods.has_whole_texts and isinstance(query, str) and query.strip() == HIT_QUERY:
        methods.say("The instances were the hits of the concordance lines.")
    elif query is not None:
        methods.say(f"Instances were retrieved with {_found_by(query)}.")
    if options.variant:
        pairs = (name_and_value(text, "--variant", "QUERY") for text in options.variant)
        forms = [f"{name} ({_form(text, sections)})" for name, text in pairs]
        methods.say(f"The competing forms were {listing(forms, len(forms))}.")
    if options.variants_from:
        column = options.variants_from.partition("=")[0]
        methods.say(f"The competing forms were the values of {column}.")
    for name, words in options.word_lists.items():
        methods.say(f"The list {name} had {counted(len(words), 'word')}.")
    if options.strategy != "standard":
        methods.say(f"Overlapping matches were resolved by CQP's strategy “{options.strategy}”.")
    if options.coding:
        rejected = "" if options.keep_all else ", and those marked as false hits were dropped"
        methods.say(f"Instances were classified in the coding {options.coding}{rejected}.")
    if options.keep:
        methods.say(f"Only instances that meet the condition “{options.keep}” were kept.")


def _form(query: str, sections: Mapping[str, int]) -> str:
    if not query.startswith(STEP):
        return _found_by(query)
    return f"the instances of {_place(query.removeprefix(STEP), sections)}"


def _place(step: str, sections: Mapping[str, int]) -> str:
    return f"section {sections[step]}" if step in sections else f"the step {step} in the appendix"


def _earlier_hits(
    methods: MethodsText, study: Study, name: str, sections: Mapping[str, int]
) -> None:
    """A search that has no section of its own is described in place."""
    step = study.file.step(name)
    if name in sections or step.analysis != "search":
        methods.say(f"The instances were those of {_place(name, sections)}.")
        return
    search: Any = analysis(step.analysis).parameters.parse(step.parameters)
    _hits(methods, study, search, sections)
    if search.where:
        methods.say(f"Only {texts_where(search.where)} were searched.")
    search_methods.describe(methods, search, study.result(name))


def _periods(
    methods: MethodsText, options: PeriodOptions, result: Result, sections: Mapping[str, int]
) -> None:
    """The periods that were asked for, or else those that the analysis chose and drew."""
    asked = (options.periods or "").strip()
    drawn = [panel.spans for figure in result.figures for panel in figure.panels if panel.spans]
    widths = {last - first + 1 for first, last in drawn[0]} if drawn else set()
    if re.match(rf"{STEP}|[^\W\d]", asked):
        methods.say(f"The periods were the stages of {_place(asked.removeprefix(STEP), sections)}.")
    elif asked.isdigit() or (not asked and len(widths) == 1):
        width = int(asked or widths.pop())
        span = {1: "year", 10: "decade"}.get(width, f"periods of {width} years")
        methods.say(f"The data were grouped by {span}.")
    elif asked:
        spans = [span.strip() for span in re.split("[,;]", asked) if span.strip()]
        methods.say(f"The periods were {listing(spans, _LISTED_PERIODS)}.")
    elif drawn:
        spans = [years(first, last) for first, last in drawn[0]]
        methods.say(f"The periods were {listing(spans, _LISTED_PERIODS)}.")


def describe_design(methods: MethodsText, options: Parameters, result: Result) -> None:
    """The unit and the held fields that the analysis really used, which its notes tell."""
    if not (isinstance(options, DesignOptions) and options.unit):
        return
    fell_back = any("documents are the units" in note for note in result.notes)
    if options.unit == DOCUMENT:
        methods.say("Tests and intervals took each document as one independent observation.")
    elif noted(result, r"The unit is the (.+)\."):
        exception = (
            ", except where there were too few, and documents were taken" if fell_back else ""
        )
        methods.say(
            f"Tests and intervals took all texts of one {options.unit} together as one independent "
            f"observation{exception}."
        )
    elif fell_back:
        methods.say(
            f"There were too few values of {options.unit}, so tests and intervals took each "
            "document as one observation, and describe only these texts."
        )
    if not methods.sentences:
        return
    if held := noted(result, r"(?:Held constant:|\w+ is the mean at a constant mix of) (.+)\."):
        methods.say(f"The mix of {listing(group_names(held))} was held constant.")
    else:
        methods.say("No property of the texts was held constant.")
