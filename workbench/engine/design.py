"""From --unit and --hold, or the corpus's own setting, to each document's unit and stratum."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import polars as pl
from pydantic import BeforeValidator

from workbench.core.arrays import Ints, Mask
from workbench.core.errors import WorkbenchError
from workbench.core.finding import Caveat
from workbench.core.step import Step, option
from workbench.core.wording import counted, some_of, unknown
from workbench.engine.context import Context
from workbench.engine.groups import group_names
from workbench.engine.options import joined_names
from workbench.engine.timeline import real_documents
from workbench.stats.inference.contrast import Contrasts
from workbench.stats.inference.design import FEWEST_UNITS, Design, numbered
from workbench.store.corpus import StoredCorpus
from workbench.store.designs import DOCUMENT, NOTHING_HELD, corpus_design, guessed_design
from workbench.store.lexicon import Attribute
from workbench.store.sized_lines import SizedLines

MAX_STRATA = 2_000
UNIT_HELP = (
    "The metadata field, such as the author, whose documents are alike and so count together in "
    "tests and intervals; or document."
)
HOLD_HELP = "Metadata fields, such as the genre, whose mix is held constant; or none."
NOBODY = r"^[\W_]*(anon|anonym(ous|us|e)?|unknown|unbekannt|various|n\W*[an]|null|none)?[\W_]*$"
FieldNames = Annotated[str | None, BeforeValidator(joined_names)]


class DesignOptions(Step):
    """For an analysis that tests something or gives an interval."""

    former_defaults: ClassVar[Mapping[str, Any]] = {"unit": DOCUMENT, "hold": NOTHING_HELD}

    unit: str | None = option(
        None, f"{UNIT_HELP} Default: as `corpus design` shows.", metavar="FIELD", rare=True
    )
    hold: FieldNames = option(
        None, f"{HOLD_HELP} Default: as `corpus design` shows.", metavar="FIELDS", rare=True
    )

    def with_design_of(self, context: Context, corpus: StoredCorpus) -> Self:
        """With the corpus's own settings filled in, so that a step records what it ran with."""
        default = corpus_design(context.folder, corpus)
        unit = checked_unit(corpus, self.unit or default.unit)
        hold = checked_hold(corpus, self.hold or default.hold)
        return self.model_copy(update={"unit": unit, "hold": hold})

    @property
    def held(self) -> list[str]:
        """The held fields. `execute` has filled in the corpus's own before an analysis runs."""
        return [] if self.hold == NOTHING_HELD else group_names(self.hold)


def _field(corpus: StoredCorpus, name: str, flag: str, special: str) -> str:
    fields = {field.lower(): field for field in (special, *corpus.fields, *corpus.regions.fields)}
    if name.strip().lower() not in fields:
        raise WorkbenchError(f"{flag}: {unknown('field', name, fields.values())}")
    return fields[name.strip().lower()]


def checked_unit(corpus: StoredCorpus, unit: str) -> str:
    return _field(corpus, unit, "--unit", DOCUMENT)


def checked_hold(corpus: StoredCorpus, hold: str) -> str:
    names = [_field(corpus, name, "--hold", NOTHING_HELD) for name in group_names(hold)]
    if NOTHING_HELD in names and len(names) > 1:
        raise WorkbenchError("--hold takes either none or some fields, and not both.")
    return ",".join(names)


def _units(corpus: StoredCorpus, field: str, documents: Ints) -> Ints:
    """A document with no author, or an anonymous one, is a unit of its own."""
    if field == DOCUMENT:
        return documents
    written = Attribute.encode(corpus.documents[field].cast(pl.String).fill_null(""))
    names = written.values.str.strip_chars().str.to_lowercase()
    nobody = names.str.contains(NOBODY).to_numpy().take(written.ids)
    return np.where(nobody, len(names) + documents, Attribute.encode(names).ids.take(written.ids))


def _strata(tables: Sequence[pl.DataFrame], fields: Sequence[str]) -> Ints:
    """For the rows of all tables, one after another. An empty cell is a value like any other."""
    columns = [
        pl.concat([table[field].cast(pl.String) for table in tables]).fill_null("")
        for field in fields
    ]
    if not columns:
        return np.zeros(sum(table.height for table in tables), dtype=np.int64)
    strata = numbered(*(Attribute.encode(column.str.to_lowercase()).ids for column in columns))
    if strata.max(initial=0) >= MAX_STRATA:
        raise WorkbenchError(
            f"--hold takes fields with up to {MAX_STRATA:,} combinations of values, and "
            f"{', '.join(fields)} has {strata.max() + 1:,}. Hold fewer or coarser fields."
        )
    return strata


def designs_of(
    context: Context,
    options: DesignOptions,
    parts: Sequence[tuple[StoredCorpus, Mask]],
    *,
    compared: Collection[str] = (),
) -> list[Design]:
    """For each pair of a corpus and its chosen documents, a design of all that corpus's documents.

    Strata are numbered alike in all. Fields that are being `compared` are not held. A second
    corpus that lacks the unit's field has its own, and fields that it lacks are not held.
    """
    corpora = [corpus for corpus, _ in parts]
    held = [name for name in options.held if all(name in corpus.fields for corpus in corpora)]
    held = [name for name in held if name.lower() not in map(str.lower, compared)]
    strata = _strata([corpus.documents for corpus in corpora], held)
    cuts = np.cumsum([corpus.documents.height for corpus in corpora])[:-1]
    designs = []
    for (corpus, chosen), own_strata in zip(parts, np.split(strata, cuts), strict=True):
        field = options.unit or DOCUMENT
        if field != DOCUMENT and field not in corpus.fields:
            field = guessed_design(corpus).unit
        documents = real_documents(corpus)
        design = Design(_units(corpus, field, documents), own_strata, documents)
        used = design.take(chosen)
        if used.unit_count < min(FEWEST_UNITS, used.by_documents().unit_count):
            few = f"only {counted(used.unit_count, 'value')} of {field}"
            context.note(
                Caveat(
                    f"These texts have {few}, so their documents are the units. The result "
                    "describes these texts, not the language.",
                    f"{few}, so this describes these texts, not the language",
                )
            )
            design = design.by_documents()
        elif field != DOCUMENT:
            context.note(Caveat(f"The unit is the {field}.", f"unit: {field}"))
        if used.stratum_count > 1:
            names = ", ".join(held)
            context.note(Caveat(f"Held constant: {names}.", f"held constant: {names}"))
        designs.append(design)
    return designs


def design_of(
    context: Context,
    options: DesignOptions,
    corpus: StoredCorpus,
    chosen: Mask,
    *,
    compared: Collection[str] = (),
) -> Design:
    """The design of all the corpus's documents, for an analysis of the `chosen` ones."""
    if isinstance(corpus, SizedLines):
        return _design_of_portions(context, options, corpus)
    return designs_of(context, options, [(corpus, chosen)], compared=compared)[0]


def _design_of_portions(context: Context, options: DesignOptions, corpus: SizedLines) -> Design:
    """For rates from a table of sizes. A field can be held only if the sizes are given by it."""
    held = [name for name in options.held if name in corpus.size_fields]
    if held:
        names = ", ".join(held)
        context.note(Caveat(f"Held constant: {names}.", f"held constant: {names}"))
    if free := ", ".join(name for name in options.held if name not in held):
        note = f"The rates do not hold {free} constant, since the sizes are not given by it."
        context.note(Caveat(note, f"{free} is not held constant"))
    return replace(corpus.portions, strata=_strata([corpus.documents], held))


def confounded_note(options: DesignOptions, what: str) -> str:
    """`what` is the other thing that varies, such as "time"."""
    held = " and ".join(options.held)
    return Caveat(
        f"The effects of {held} and of {what} cannot be told apart, since they do not overlap. "
        "--hold none leaves the first out of account.",
        f"{held} cannot be told apart from {what}",
    )


def note_contrasts(
    context: Context, options: DesignOptions, contrasts: Contrasts, names: Sequence[object]
) -> None:
    """Say which of the tested groups, which have these names, had too few units or documents."""

    def listed(chosen: Mask) -> str:
        return some_of(name for name, is_chosen in zip(names, chosen, strict=True) if is_chosen)

    if few := listed(contrasts.by_documents & ~contrasts.too_little):
        context.note(
            Caveat(
                f"With fewer than {FEWEST_UNITS} values of {options.unit} on one side, documents "
                f"are the units for: {few}. There the result describes these texts, not the "
                "language.",
                f"too few values of {options.unit} in {few}: there this describes the texts, not "
                "the language",
            )
        )
    if confounded := listed(contrasts.confounded):
        context.note(confounded_note(options, f"being in {confounded}"))
    if little := listed(contrasts.too_little & ~contrasts.confounded):
        context.note(f"There is too little to tell, and so no test, for: {little}.")
