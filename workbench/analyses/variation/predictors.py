"""From the names of predictors to the columns of a regression's design matrix."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from workbench.core.arrays import Floats, Mask
from workbench.core.errors import WorkbenchError
from workbench.core.wording import unknown
from workbench.engine.context import Context
from workbench.engine.fillers import default_attribute, fillers
from workbench.engine.groups import rows_equal_to
from workbench.engine.selection import Selection
from workbench.formats.metadata.field_types import typed_field
from workbench.formats.names import plain_name
from workbench.query.coding import VARIANT
from workbench.query.hits import Hits
from workbench.stats.regression import independent_columns

MAX_TERMS = 60
INTERCEPT = "(intercept)"
NO_VALUE, RARE_VALUES = "(none)", "(other)"  # levels of a held field
_MOST_NUMBERED_CATEGORIES = 10
_DISTANCE = r"distance(?:[(:]\s*(\w+)\s*[,:]\s*(\w+)\s*\)?)?"


def predictor(selection: Selection, name: str) -> pl.Series:
    """The value of a predictor for each hit, or null."""
    hits, corpus = selection.hits, selection.corpus
    slot, _, attribute = name.partition(".")
    if name in hits.columns and name != VARIANT:
        return _numbers_or_categories(hits.columns[name])
    if name in corpus.documents.columns:
        # Older corpora store a field of decimals, or of numbers and NA, as text.
        return typed_field(corpus.documents[name]).gather(hits.documents)
    if name == "length":
        return pl.Series(hits.end - hits.start + 1)
    if found := re.fullmatch(_DISTANCE, name):
        return _distance(hits, list(found.groups()) if found[1] else list(hits.slots))
    if attribute:
        if attribute in corpus.unlisted:
            return corpus.texts(attribute, hits.slot(slot))
        filled = fillers(selection, slot, attribute)
        return filled.words.gather(pl.Series(filled.ids).replace(-1, None))
    raise WorkbenchError(unknown("predictor", name, predictor_names(hits)))


def predictor_names(hits: Hits) -> list[str]:
    """The usual predictors of these hits: their codes, their slots' words, fields and measures."""
    attribute = default_attribute(hits.corpus, None)
    return [
        *(name for name in hits.columns if name != VARIANT),
        *(f"{label}.{attribute}" for label in hits.slots),
        *hits.corpus.documents.columns[1:],
        "length",
        *(["distance"] if len(hits.slots) == 2 else []),
    ]


def listed_hits(selection: Selection, data: Mapping[str, pl.Series]) -> Selection:
    """The hits with a column for each of a model's variables that a concordance lacks."""
    hits = selection.hits
    shown = {*hits.corpus.documents.columns, VARIANT}
    added = {plain_name(name): column for name, column in data.items() if name not in shown}
    return Selection.of(hits.with_columns(**added), selection.documents)


def has_value(column: pl.Series) -> Mask:
    present = column.is_finite() if column.dtype.is_float() else column.is_not_null()
    return present.fill_null(False).to_numpy()


def _numbers_or_categories(codes: pl.Series) -> pl.Series:
    """A few whole numbers, such as 1, 2 and 3, name senses. Other numbers measure something."""
    numbers = typed_field(codes)
    if numbers.dtype.is_float() or numbers.drop_nulls().n_unique() > _MOST_NUMBERED_CATEGORIES:
        return numbers
    return codes


def _distance(hits: Hits, labels: list[str]) -> pl.Series:
    """The number of tokens between two slots."""
    if len(labels) != 2:
        raise WorkbenchError(
            "`distance` needs two slots. Give them the same labels in both variants, and write "
            "distance(a,b)."
        )
    first, second = map(hits.slot, labels)
    missing = np.flatnonzero((first < 0) | (second < 0))
    return pl.Series(np.abs(second - first) - 1).scatter(missing, None)


def held_values(hits: Hits, field: str) -> pl.Series:
    """The level of a held field for each hit. Levels beyond MAX_TERMS are pooled."""
    values = hits.corpus.documents[field].cast(pl.String).fill_null(NO_VALUE).gather(hits.documents)
    return values.set(~values.is_in(_levels(values).head(MAX_TERMS).implode()), RARE_VALUES)


def _levels(column: pl.Series) -> pl.Series:
    """The distinct values, with the most frequent first."""
    counts = column.alias("level").value_counts()
    return counts.sort("count", "level", descending=[True, False])["level"]


def _indicators(context: Context, name: str, column: pl.Series) -> dict[str, Floats]:
    """A column of 0 and 1 for each value but the most frequent."""
    levels = _levels(column)
    if len(levels) > 1:
        context.note(f"The values of {name} are set against '{levels[0]}'.")
    return {
        f"{name}={level}": rows_equal_to(column, level).astype(float) for level in levels[1:].sort()
    }


def design_terms(context: Context, data: Mapping[str, pl.Series], rows: int) -> dict[str, Floats]:
    """The intercept, each number as it is, and each category as columns of 0 and 1."""
    terms: dict[str, Floats] = {INTERCEPT: np.ones(rows)}
    for name, column in data.items():
        distinct = column.n_unique()
        if distinct < 2:
            raise WorkbenchError(f"All hits have the same {name}, so it predicts nothing.")
        if column.dtype.is_numeric():
            terms[name] = column.to_numpy().astype(float)
            if name == "year":
                centre = int(np.median(terms[name]))
                terms[name] = terms[name] - centre
                context.note(f"The estimate for year is per year; the intercept is at {centre}.")
        elif len(terms) + distinct > MAX_TERMS:
            raise WorkbenchError(
                f"{name} has {distinct:,} values, and a model has up to {MAX_TERMS} terms."
            )
        else:
            terms |= _indicators(context, name, column)
    if name_of_dependent := _first_dependent(terms):
        raise WorkbenchError(
            f"The term {name_of_dependent} follows from the others. Leave out a predictor."
        )
    return terms


def with_held_terms(
    context: Context, terms: Mapping[str, Floats], held: Mapping[str, pl.Series]
) -> dict[str, Floats]:
    """The terms, and then those of the held fields, unless they follow from the ones before."""
    extended = dict(terms)
    for field, column in held.items():
        extended |= _indicators(context, field, column)
    while len(extended) > len(terms) and (name := _first_dependent(extended)):
        context.note(f"The effect of {name} cannot be told apart from those of the other terms.")
        del extended[name]
    return extended


def _first_dependent(terms: Mapping[str, Floats]) -> str | None:
    """The first term that is a linear combination of those before it."""
    independent = independent_columns(np.column_stack(list(terms.values())))
    return next((name for name, is_own in zip(terms, independent, strict=True) if not is_own), None)
