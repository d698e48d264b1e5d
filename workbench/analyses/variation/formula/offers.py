"""The variables that a formula could use, for a front end that builds one by picking."""

from dataclasses import dataclass

import polars as pl

from workbench.analyses.variation.alternation import Alternation
from workbench.analyses.variation.formula.design import PERIOD, YEAR
from workbench.analyses.variation.formula.observations import typed_column
from workbench.analyses.variation.predictors import predictor, predictor_names
from workbench.core.errors import WorkbenchError
from workbench.core.wording import some_of
from workbench.engine.context import Context
from workbench.engine.selection import select
from workbench.engine.sources import table_of
from workbench.query.coding import VARIANT
from workbench.store.designs import DOCUMENT, corpus_design

_EXAMPLES = 3


@dataclass(frozen=True)
class Offer:
    name: str
    about: str  # some of its values
    values: int | None = None  # how many different ones it has, if that is known
    lowest: float | None = None  # only for a number
    can_be_outcome: bool = False
    is_unit: bool = False


def offered_variables(context: Context, options: Alternation) -> list[Offer]:
    """Those that vary among the hits, or the rows. The likeliest outcome comes first."""
    if options.data is not None:
        columns = (
            column for column in table_of(context, options.data) if not column.dtype.is_nested()
        )
        return _varying([_offer(c.name, typed_column(c), can_be_outcome=True) for c in columns])
    selection = select(context, options)
    hits, corpus = selection.hits, selection.corpus
    if not len(hits):
        raise WorkbenchError("There are no hits, and so there is nothing to model.")
    unit = options.unit or corpus_design(context.folder, corpus).unit
    offers = []
    if selection.variants:
        offers.append(_offer(VARIANT, hits.columns[VARIANT], can_be_outcome=True))
    tags = [f"{label}.pos" for label in hits.slots if "pos" in corpus.lexicon.names]
    for name in dict.fromkeys([YEAR, *predictor_names(hits), *tags, DOCUMENT]):
        is_own = name not in corpus.documents.columns and name not in ("length", "distance")
        column = predictor(selection, name)
        offers.append(_offer(name, column, can_be_outcome=is_own, is_unit=name == unit))
    offers = _varying(offers)
    if any(each.name == YEAR for each in offers) and PERIOD not in corpus.documents.columns:
        offers.append(Offer(PERIOD, "the decades, or the periods that the form names"))
    for name, (region, _) in corpus.regions.fields.items():
        offers.append(Offer(name, f"of the region <{region}>", is_unit=name == unit))
    return offers


def _varying(offers: list[Offer]) -> list[Offer]:
    return [offer for offer in offers if offer.values != 0 and offer.values != 1]


def _offer(name: str, column: pl.Series, *, can_be_outcome: bool, is_unit: bool = False) -> Offer:
    values = column.drop_nulls().unique(maintain_order=True)
    if not column.dtype.is_numeric() or len(values) <= 2:
        about = f"{len(values):,} values: {some_of(values, _EXAMPLES)}"
        return Offer(name, about, len(values), None, can_be_outcome, is_unit)
    low, high = values.sort().gather([0, -1])
    return Offer(name, f"a number from {low:g} to {high:g}", len(values), low, False, is_unit)
