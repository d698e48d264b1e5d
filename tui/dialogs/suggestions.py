"""What a form can offer for each option, from the contents of the workspace."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from importlib.metadata import entry_points
from itertools import permutations
from typing import Any

import numpy as np

from workbench.core.commands import Command
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Pick
from workbench.core.step import Option
from workbench.core.wording import some_of
from workbench.engine.context import STEP
from workbench.engine.fillers import default_attribute
from workbench.engine.subcorpus_sizes import field_names
from workbench.query import parser
from workbench.query.trees.text import NOT_CODED, is_tree_query
from workbench.sessions.entries import StepEntry
from workbench.sessions.file import session_names
from workbench.sessions.study import Study
from workbench.store import vectors
from workbench.store.corpus import StoredCorpus
from workbench.store.designs import DOCUMENT, NOTHING_HELD, corpus_design, saved_subcorpora

from ..state import AppState
from .picker import Choice

_ATTRIBUTES = {
    "word": "the word as it is written",
    "lc": "the word in lower case",
    "norm": "the word in modern spelling",
    "lemma": "its dictionary form",
    "pos": "its tag",
    "upos": "its word class",
    "feats": "its morphological features",
    "dep": "its grammatical relation",
}
_WIDTHS = {1: "each year", 5: "five years", 10: "decades", 25: "25 years", 50: "half centuries"}
_WIDTHS |= {100: "centuries"}
_EXAMPLES = 4
_MOST_FORMS_IN_PAIRS = 4
# Options whose name does not say what they take, by the first word of their command.
_OWN_PICKS: dict[str, dict[str, Pick]] = {
    "corpus": {"model": "tagger"},
    "import": {"model": "tagger"},
    "session": dict.fromkeys(["a", "b", "name"], "session"),
    "vectors": {"model": "model", "tag": "word_class"},
}


def _taggers() -> list[Choice]:
    """The installed spaCy models. Asking spaCy itself would take seconds."""
    installed = sorted({each.name for each in entry_points(group="spacy_models")})
    return [*((name, "") for name in installed), ("none", "only split the text into words")]


def _slots_of(query: str) -> list[str]:
    if not is_tree_query(query):
        return list(parser.parse(query).labels)
    from workbench.query.trees import parser as tree_parser
    from workbench.query.trees.slots import slot_names

    condition = tree_parser.parse(query).condition
    return list(slot_names(condition).values()) if condition else []


class Suggestions:
    """For the form of a command, which has these values. It is slow, so use it in a job.

    A damaged file, or a query with a mistake, only means fewer suggestions.
    """

    def __init__(self, state: AppState, command: Command, values: Mapping[str, Any]) -> None:
        self._state, self._folder = state, state.folder
        self._command, self._values = command, values

    def choices(self, option: Option) -> list[Choice]:
        own = _OWN_PICKS.get(self._command.name.partition(" ")[0], {})
        lists: dict[str, Callable[[], list[Choice]]] = {
            "attribute": self._attributes,
            "coded_forms": self._coded_forms,
            "coding": self._codings,
            "corpus": lambda: [(name, "") for name in self._folder.names("corpus")],
            "document": lambda: [(name, "") for name in self._corpus.documents["document"]],
            "field": self._fields,
            "fields": self._fields,
            "group": lambda: [*self._groups(), ("period", "its period"), *self._attributes()],
            "groups": self._groups,
            "model": self._models,
            "periods": self._periods,
            "predictors": lambda: [("year", "the date of the text"), *self._groups()],
            "query": self._queries,
            "relation": lambda: [("head", "the word that it depends on"), *self._tags("dep")],
            "session": lambda: [(name, "") for name in session_names(self._folder)],
            "slot": lambda: [(name, "") for name in self._slots],
            "step": self._step_names,
            "steps": self._step_names,
            "subcorpus": self._subcorpora,
            "subcorpus_name": self._subcorpora,
            "tagger": _taggers,
            "unit": lambda: [(DOCUMENT, "each text counts by itself"), *self._fields()],
            "word_class": lambda: self._tags("upos"),
            "word_classes": lambda: self._tags("upos"),
        }
        with suppress(WorkbenchError):
            choices = lists.get(own.get(option.name, option.pick), list)()
            return [(NOTHING_HELD, "nothing"), *choices] if option.name == "hold" else choices
        return []

    def known(self) -> dict[str, list[str]]:
        """The values of each option's list."""
        options = self._command.parameters.options()
        return {option.name: [name for name, _ in self.choices(option)] for option in options}

    def defaults(self) -> dict[str, str]:
        """What an empty field stands for, where the option declares no default."""
        defaults = {"group": "nothing"}
        if self._command.is_analysis:
            defaults["where"] = "all texts"
        if "periods" in (declared := self._command.parameters.model_fields):
            defaults["periods"] = "" if declared["periods"].default else "automatic"
        with suppress(WorkbenchError):
            defaults |= vars(corpus_design(self._folder, self._corpus))
        return defaults

    @cached_property
    def _corpus(self) -> StoredCorpus:
        return self._folder.corpus(self._values.get("corpus") or self._state.memory.corpus)

    @cached_property
    def _steps(self) -> list[StepEntry]:
        is_about_session = self._command.name.startswith("session") and self._values.get("name")
        study = Study(self._folder, self._values["name"]) if is_about_session else None
        return (study or self._state.study()).file.steps

    @cached_property
    def _slots(self) -> list[str]:
        variants = [str(text).partition("=")[2] for text in self._values.get("variant", [])]
        labels: list[str] = []
        for query in filter(None, [self._values.get("query"), *variants]):
            with suppress(WorkbenchError):
                labels += _slots_of(str(query))
        return list(dict.fromkeys(labels))

    @cached_property
    def _query_codes(self) -> dict[str, list[str]]:
        """The columns of a coding query, with their values."""
        query = str(self._values.get("query") or "")
        if is_tree_query(query):
            from workbench.query.trees import parser as tree_parser

            with suppress(WorkbenchError):
                columns = tree_parser.parse(query).columns
                return {name: [rule.value for rule in rules] for name, rules in columns.items()}
        return {}

    @cached_property
    def _hand_codes(self) -> list[str]:
        if not (coding := self._values.get("coding")):
            return []
        stored = self._folder.notes.contents().codes.filter(corpus=self._corpus.name, coding=coding)
        return sorted(name for name in stored["column"].unique() if not name.startswith("_"))

    def _coded_forms(self) -> list[Choice]:
        choices = []
        for name, values in self._query_codes.items():
            forms = [value for value in dict.fromkeys(values) if value not in NOT_CODED]
            if len(forms) <= _MOST_FORMS_IN_PAIRS:
                for first, second in permutations(forms, 2):
                    choices.append((f"{name}={first},{second}", f"{second} against {first}"))
            if len(forms) > 2:
                choices.append((f"{name}={','.join(forms)}", "all of its values"))
        return choices + [(name, "your own codes") for name in self._hand_codes]

    def _attributes(self) -> list[Choice]:
        return [(name, _ATTRIBUTES.get(name, "")) for name in self._corpus.lexicon.countable]

    def _codings(self) -> list[Choice]:
        return [(name, "") for name in self._folder.notes.contents().codings_of(self._corpus.name)]

    def _fields(self) -> list[Choice]:
        documents = self._corpus.documents

        def examples(name: str) -> str:
            if name not in documents.columns:
                return f"of the region <{self._corpus.regions.fields[name][0]}>"
            return some_of(documents[name].drop_nulls().unique(maintain_order=True), _EXAMPLES)

        return [(name, examples(name)) for name in field_names(self._corpus)]

    def _groups(self) -> list[Choice]:
        corpus = self._corpus
        counted = [default_attribute(corpus, None), *{"pos"} & {*corpus.lexicon.names}]
        return [
            *((name, "your own codes") for name in self._hand_codes),
            *((name, some_of(values, _EXAMPLES)) for name, values in self._query_codes.items()),
            *self._fields(),
            *(
                (f"{slot}.{attribute}", f"the token in the slot {slot}: {_ATTRIBUTES[attribute]}")
                for slot in self._slots
                for attribute in counted
            ),
        ]

    def _models(self) -> list[Choice]:
        folder = self._folder
        names = folder.names("model")
        return [(name, "") for name in names if folder.model(name).facts["kind"] == vectors.KIND]

    def _periods(self) -> list[Choice]:
        stages = [
            (STEP + step.name, f"the stages of {step.parameters.get('query', 'this step')}")
            for step in self._steps
            if step.analysis == "periodize"
        ]
        return [*stages, *((str(width), words) for width, words in _WIDTHS.items())]

    def _queries(self) -> list[Choice]:
        if self._command.name == "sql":
            return []
        return [(query, "") for query in reversed(self._state.memory.queries)]

    def _step_names(self) -> list[Choice]:
        return [
            (step.name, step.note or f"{step.analysis} {step.parameters.get('query', '')}")
            for step in self._steps
        ]

    def _subcorpora(self) -> list[Choice]:
        return list(saved_subcorpora(self._folder, self._corpus.name).items())

    def _tags(self, attribute: str) -> list[Choice]:
        """The values of an attribute, the commonest first, each with a word that has it."""
        lexicon = self._corpus.lexicon
        lexicon.require(attribute)
        tags = lexicon[attribute]
        choices = []
        for tag in filter(None, lexicon.by_frequency(attribute)):
            commonest = np.argmax(lexicon.counts * tags.codes_with([tag]), keepdims=True)
            choices.append((tag, f"such as: {lexicon['word'].texts(commonest)[0]}"))
        return choices
