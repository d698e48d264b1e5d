"""The analyses that can follow a search or a result, each with the first values of its form."""

from dataclasses import dataclass, replace
from typing import Any

from workbench.core.commands import Command, command, commands
from workbench.core.step import Step
from workbench.engine.context import STEP
from workbench.engine.fillers import default_attribute
from workbench.query.values import quoted
from workbench.store.corpus import StoredCorpus
from workbench.store.lines import holds_lines, works_on

from .messages import ChooseAnalysis
from .state import AppState

Values = dict[str, Any]
_TABLE_OPTIONS = ("series", "counts", "pairs", "data")  # those that take the rows of a SELECT
_LISTED_FIRST = [
    *("frequency", "periodize", "collexemes", "collocates", "growth"),
    *("usages", "surprisal", "priming", "dispersion"),
]
_FIRST_FOR_A_CORPUS = ["wordlist", "keywords", "trends", "divergence", "meaning-change", "emerging"]
_FIRST_FOR_VERBS = ["growth", "passive-lag", "frames"]
_OF_ONE_WORD = ["frequency", "collocates", "growth", "usages"]
_WORD_COLUMNS = ("lemma", "verb", "word", "filler", "collocate", "neighbour")
_VERB_RULES = ("rules", "bare_participles", "correct", "exclude", "include")


@dataclass(frozen=True)
class Offer:
    title: str
    summary: str
    command: str
    values: Values


def _row_word(request: ChooseAnalysis) -> str | None:
    row = request.row or {}
    return next((row[name] for name in _WORD_COLUMNS if isinstance(row.get(name), str)), None)


def _has_hits(request: ChooseAnalysis) -> bool:
    return bool(request.values.get("query") or request.values.get("variant"))


def _is_about_verb(request: ChooseAnalysis) -> bool:
    return "rules" in request.values and not _has_hits(request) and bool(_row_word(request))


def heading_of(request: ChooseAnalysis) -> str:
    if request.source:
        return "Analyse these rows"
    if _has_hits(request):
        return "Analyse these hits"
    row = request.row or {}
    subject = _row_word(request) or ("query" in row and row.get("feature", "this row"))
    return f"Analyse {subject or request.values.get('corpus', '')}"


def next_steps(state: AppState, request: ChooseAnalysis) -> list[Offer]:
    """The most likely ones come first. It is slow, so call it in a job."""
    analyses = [
        found
        for found in commands().values()
        if found.is_analysis and found.name not in ("search", "sql")
    ]
    if request.source:
        return [
            Offer(found.name, found.summary, found.name, {option: request.source})
            for found in analyses
            for option in _TABLE_OPTIONS
            if option in found.parameters.model_fields
        ]
    corpus = request.values.get("corpus")
    stored = state.folder.corpus(str(corpus)) if corpus else None
    row_query, given = _row_query(state, request), request.values | _from_step(state, request)
    offers = [
        Offer(found.name, found.summary, found.name, _values(found, request, given, row_query))
        for found in analyses
        if _applies(found, stored)
    ]
    first = _LISTED_FIRST
    if _is_about_verb(request):
        first = [*_FIRST_FOR_VERBS, *first]
    elif not (row_query or _has_hits(request)):
        first = _FIRST_FOR_A_CORPUS

    def rank(offer: Offer) -> tuple[int, bool, str]:
        place = first.index(offer.command) if offer.command in first else len(first)
        return place, not {"query", "word", "verb"} & offer.values.keys(), offer.command

    offers.sort(key=rank)
    if _is_about_verb(request) and "late" in (request.row or {}):  # the new verbs of `emerging`
        values = _values(command("passive-lag"), replace(request, row=None), given, None)
        offers.insert(
            2, Offer("passive-lag of all", "The same, for all new verbs.", "passive-lag", values)
        )
    has_texts = stored is not None and not holds_lines(stored)
    if has_texts and row_query and (word := _row_word(request)) and _has_hits(request):
        alone = {name: given[name] for name in ("corpus", "where") if name in given}
        summary = "The word in this row, wherever it occurs."
        offers += [
            Offer(f"{name} of {word}", summary, name, alone | {"query": row_query})
            for name in _OF_ONE_WORD
        ]
    return offers


def _applies(found: Command, corpus: StoredCorpus | None) -> bool:
    declared = found.parameters
    if issubclass(declared, Step) and declared.needs_parses and not (corpus and corpus.parsed):
        return False
    if corpus and not works_on(found.name, corpus):
        return False
    return "corpus" in declared.model_fields or found.name.startswith("vectors")


def _row_query(state: AppState, request: ChooseAnalysis) -> str | None:
    """The query that finds what the row is about."""
    row, word = request.row or {}, _row_word(request)
    if isinstance(row.get("query"), str):
        return str(row["query"])
    if not word or not request.values.get("corpus"):
        return None
    if _is_about_verb(request):
        return f'[lemma={quoted(word)}%c & upos="VERB"]'
    corpus = state.folder.corpus(request.values["corpus"])
    attribute = default_attribute(corpus, None if "lemma" in row else request.attribute)
    return f"[{attribute}={quoted(word)}%c]"


def _from_step(state: AppState, request: ChooseAnalysis) -> Values:
    """The stages of a periodization are the periods of the next analysis."""
    if not request.step:
        return {}
    study = state.study()
    if not any(s.name == request.step and s.analysis == "periodize" for s in study.file.steps):
        return {}
    stages = study.result(request.step)["stages"]
    has_periods = stages.height > 1 and "group" not in stages
    return {"periods": f"{STEP}{request.step}"} if has_periods else {}


def _values(
    found: Command, request: ChooseAnalysis, given: Values, row_query: str | None
) -> Values:
    options = {option.name for option in found.parameters.options()}
    values, row, word = dict(given), request.row or {}, _row_word(request)
    takes_query = "query" in found.parameters.positional
    if not takes_query:
        values.pop("query", None)
    if found.name == "periodize":
        values.pop("periods", None)
    if "periods" in values and found.name == "collexemes":
        values["by_period"] = True
    if found.name == "keywords" and {"first", "last"} <= row.keys() and not given.get("where"):
        values["where"] = f"year BETWEEN {row['first']} AND {row['last']}"
    if (
        word
        and "verb" in options
        and (_is_about_verb(request) or not (takes_query or _has_hits(request)))
    ):
        values["verb"] = [word]
        values.pop("min_late", None)
    elif takes_query:
        for name in _VERB_RULES:
            values.pop(name, None)
        if row_query and not _has_hits(request):
            values["query"] = row_query
    if word:
        values["word"] = word
    return {name: value for name, value in values.items() if name in options}
