"""Model the choice between variants, by logistic regression or a mixed model."""

from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, model_validator

from workbench.analyses.variation.alternation_finding import alternation_finding
from workbench.analyses.variation.formula.analysis import run_formula
from workbench.analyses.variation.formula.syntax import EXAMPLE
from workbench.analyses.variation.simple_model import run_predictors
from workbench.core.finding import leads_with
from workbench.core.result import Result
from workbench.core.step import option
from workbench.engine.context import Context
from workbench.engine.design import DesignOptions
from workbench.engine.options import (
    NamedValues,
    PeriodOptions,
    QueryOrTableOptions,
    comma_separated,
)
from workbench.engine.sources import Source
from workbench.stats.regression import Errors
from workbench.store.corpus import StoredCorpus
from workbench.store.designs import NOTHING_HELD


class Alternation(QueryOrTableOptions, PeriodOptions, DesignOptions):
    """The estimates are log odds of each variant against the first, with 95% intervals that allow
    for the hits of one unit being alike. With --formula the model can have interactions and random
    effects. Then `random` has how the groups vary, `tests` a likelihood ratio test of each term,
    `fit` the AIC, C and accuracy, and `predicted` the probabilities over time. The table `hits` has
    the data of the model, with one row for each hit.
    """

    main_options = ("variant", "query", "formula", "where")
    not_offered = ("slot", "attribute")
    mended_faults: ClassVar[tuple[str, ...]] = (
        "A field or code of decimals, or of numbers with an NA, was taken as categories.",
        "A slot's value as a predictor ignored the coding's corrections of the filler.",
    )

    variant: NamedValues = option(
        [],
        "One of the competing forms. The others are set against the first.",
        metavar="NAME=QUERY",
    )
    formula: str | None = option(
        None,
        f"The model, written as for lme4: {EXAMPLE}. Its terms are the predictors, period, "
        "ns(year, 3) and log(length). Its outcome is variant, or a code.",
    )
    data: Source | None = option(
        None,
        "In place of a corpus, any table that has the columns of --formula.",
        metavar="SOURCE",
        label="Table of data",
    )
    predictors: Annotated[list[str], BeforeValidator(comma_separated)] = option(
        ["year"],
        "In place of --formula, the predictors, separated by commas: year, a metadata field, a "
        "code, a slot's attribute (verb.pos), length, or distance (the tokens between the two "
        "slots; write distance(a,b) if there are more slots). The held fields are added.",
    )
    errors: Errors = option(
        "jackknife",
        "How the standard errors of a model without random effects allow for units. sandwich is "
        "as in R's vcovCL.",
        rare=True,
        label="Standard errors",
    )

    def with_design_of(self, context: Context, corpus: StoredCorpus) -> Self:
        """A formula is fitted as it is written, so it holds only what --hold names."""
        if self.formula and not self.hold:
            return self.model_copy(update={"hold": NOTHING_HELD}).with_design_of(context, corpus)
        return super().with_design_of(context, corpus)

    @model_validator(mode="after")
    def _one_model(self) -> Self:
        if self.formula:
            self.unused("with --formula", "predictors")
        else:
            self.unused("without --formula", "periods")
        of_table = self.data is not None
        faults = {
            "--data needs a --formula.": of_table and not self.formula,
            "--data takes no CORPUS, QUERY or --group. Filter it with a SELECT.": (
                of_table and (self.corpus or self.has_query or self.group or self.variants_from)
            ),
            "Give the CORPUS, or a table with --data.": not of_table and not self.corpus,
            "Give --variant NAME=QUERY twice or more, once for each form. Or give a QUERY, and a "
            "--formula whose outcome is a code.": (
                not of_table
                and len(self.variant) < 2
                and (self.query is None or not (self.formula or self.variants_from))
            ),
        }
        for message, fault in faults.items():
            if fault:
                raise ValueError(message)
        return self


@leads_with(alternation_finding)
def run(context: Context, options: Alternation) -> Result:
    if options.formula:
        return run_formula(context, options, options.formula)
    return run_predictors(context, options)
