"""Building a model by ticking its terms, with the formula in view."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from typing import Any

from rich.text import Text

from workbench.analyses.variation.alternation import Alternation
from workbench.analyses.variation.formula.design import MAX_OUTCOMES, YEAR
from workbench.analyses.variation.formula.offers import Offer, offered_variables
from workbench.analyses.variation.formula.syntax import EXAMPLE, parse_formula, written_name
from workbench.core.errors import WorkbenchError
from workbench.stats.inference.design import FEWEST_UNITS

from ..state import AppState
from .form import Form
from .picker import Choice, ListDialog, MultiPicker

_MOST_FIXED_VALUES = 30  # a category with more is offered only as a random effect
_FEWEST_FOR_A_SPLINE = 8
Variables = tuple[str, ...]  # those of one term, as a formula writes them


def build_formula(
    state: AppState, form: Form, given: Mapping[str, Any], put: Callable[[str | None], None]
) -> None:
    """`given` has the values that came with the form. Those may not name a file."""
    values = form.values

    def look() -> list[Offer]:
        typed = [name for name, value in values.items() if value != given.get(name)]
        own = values | {"formula": EXAMPLE, "predictors": None}
        return offered_variables(state.study().context(), Alternation.parse(own, read_files=typed))

    def show(offers: list[Offer]) -> None:
        if form.app.screen is form:
            form.app.push_screen(FormulaBuilder(offers, values.get("formula")), put)

    def failed(error: Exception) -> None:
        form.fault(str(error))

    state.jobs.start("Looking at the hits", look, show, failed, key=form)


@dataclass
class _Model:
    outcome: str = ""
    fixed: list[Variables] = field(default_factory=list)
    slopes: dict[str, list[str]] = field(default_factory=dict)  # by grouping
    has_intercept: bool = True

    def __str__(self) -> str:
        fixed = [":".join(term) for term in sorted(self.fixed, key=len)]
        random = [f"({' + '.join(['1', *own])} | {group})" for group, own in self.slopes.items()]
        terms = ([] if self.has_intercept else ["0"]) + fixed + random
        return f"{self.outcome or '?'} ~ {' + '.join(terms) or '1'}"

    def toggle_fixed(self, term: Variables) -> None:
        """A term takes its interactions and its random slopes with it."""
        if set(term) not in map(set, self.fixed):
            self.fixed.append(term)
            return
        self.fixed = [other for other in self.fixed if not set(term) <= set(other)]
        for group, own in self.slopes.items():
            self.slopes[group] = [slope for slope in own if slope != ":".join(term)]

    def toggle_random(self, group: str, slope: str | None) -> None:
        if slope is None and group in self.slopes:
            del self.slopes[group]
        elif slope is None:
            self.slopes[group] = []
        elif slope in self.slopes[group]:
            self.slopes[group].remove(slope)
        else:
            self.slopes[group].append(slope)


def _first_model(offers: Sequence[Offer], text: str | None) -> _Model:
    """The formula that the field has; or else the outcome by year, and an effect for the unit."""
    with suppress(WorkbenchError):
        formula = parse_formula(text or "")
        return _Model(
            formula.outcome.written,
            [tuple(node.written for node in term) for term in formula.fixed if term],
            {
                ":".join(node.written for node in each.grouping): [
                    ":".join(node.written for node in term) for term in each.terms if term
                ]
                for each in formula.random
            },
            () in formula.fixed,
        )
    outcomes = [offer for offer in offers if _can_be_outcome(offer)]
    return _Model(
        written_name(outcomes[0].name) if outcomes else "",
        [(offer.name,) for offer in offers if offer.name.lower() == YEAR],
        {written_name(offer.name): [] for offer in offers if offer.is_unit and _can_group(offer)},
    )


def _can_be_outcome(offer: Offer) -> bool:
    return offer.can_be_outcome and (offer.values or 0) <= MAX_OUTCOMES


def _can_group(offer: Offer) -> bool:
    return offer.lowest is None and (offer.values or FEWEST_UNITS) >= FEWEST_UNITS


def _forms(offer: Offer) -> list[Choice]:
    """The fixed terms that one variable can make."""
    name = written_name(offer.name)
    if offer.lowest is None:
        return [(name, offer.about)] if (offer.values or 0) <= _MOST_FIXED_VALUES else []
    forms = [(name, offer.about)]
    if (offer.values or 0) >= _FEWEST_FOR_A_SPLINE:
        forms.append((f"ns({name}, 3)", f"{offer.name} as a curve that may bend"))
    if offer.lowest >= 0 and offer.name.lower() != YEAR:
        shifted = name if offer.lowest > 0 else f"{name} + 1"
        forms.append((f"log({shifted})", f"the logarithm of {offer.name}"))
    return forms


@dataclass(frozen=True)
class _Entry:
    about: str
    is_ticked: bool
    toggle: Callable[[], None]


class FormulaBuilder(ListDialog[str]):
    """The dialog returns the formula. Interactions and slopes are offered for the ticked terms."""

    KEYS = MultiPicker.KEYS
    LINE = MultiPicker.LINE

    def __init__(self, offers: Sequence[Offer], formula: str | None) -> None:
        self._offers, self._model = offers, _first_model(offers, formula)
        self._entries = self._listed()
        super().__init__(str(self._model), self._choices_now())

    def _choices_now(self) -> list[Choice]:
        return [(name, entry.about) for name, entry in self._entries.items()]

    def _listed(self) -> dict[str, _Entry]:
        model, entries = self._model, {}
        others = [offer for offer in self._offers if written_name(offer.name) != model.outcome]
        mains = [term[0] for term in model.fixed if len(term) == 1]

        def fixed(term: Variables, about: str) -> None:
            is_ticked = set(term) in map(set, model.fixed)
            entries[":".join(term)] = _Entry(about, is_ticked, partial(model.toggle_fixed, term))

        def random(group: str, slope: str | None, about: str) -> None:
            is_ticked = slope in model.slopes[group] if slope else group in model.slopes
            toggle = partial(model.toggle_random, group, slope)
            entries[f"({slope or 1} | {group})"] = _Entry(about, is_ticked, toggle)

        for name, about in (form for offer in others for form in _forms(offer)):
            fixed((name,), about)
        for pair in combinations(mains, 2):
            fixed(pair, "the effect of {} depends on {}".format(*pair))
        for term in model.fixed:
            if set(term) not in (set(name.split(":")) for name in entries):
                fixed(term, "")
        groups = [written_name(offer.name) for offer in others if _can_group(offer)]
        for group in dict.fromkeys([*groups, *model.slopes]):
            random(group, None, f"random: each {group} has its own preference")
            for slope in (
                dict.fromkeys(mains + model.slopes[group]) if group in model.slopes else ()
            ):
                random(group, slope, f"random: each {group} has its own effect of {slope}")
        for offer in filter(_can_be_outcome, self._offers):
            name = written_name(offer.name)
            choose = partial(self._choose_outcome, name)
            entries[f"{name} ~"] = _Entry(
                f"the outcome; {offer.about}", name == model.outcome, choose
            )
        return entries

    def _choose_outcome(self, name: str) -> None:
        self._model.outcome = name
        self._model.slopes.pop(name, None)
        if (name,) in self._model.fixed:
            self._model.toggle_fixed((name,))

    def narrow(self, typed: str) -> None:
        """A tick empties the line, perhaps before the last change to it has been reported."""
        super().narrow(self.line.value)

    def entry(self, choice: Choice) -> Text:
        mark = "✓" if self._entries[choice[0]].is_ticked else " "
        return Text(f"[{mark}] ") + super().entry(choice)

    def on_text_line_space_pressed(self) -> None:
        if self.highlighted is not None:
            self.chosen(self.highlighted)

    def chosen(self, name: str) -> None:
        self._entries[name].toggle()
        self._entries = self._listed()
        self.heading.say(str(self._model))
        self.offer(self._choices_now(), name)

    def entered(self) -> None:
        if self._model.outcome:
            self.dismiss(str(self._model))
        else:
            self.about.say("Nothing here can be the outcome. Give competing forms, or a coding.")
