"""Joining the hits of several queries into one selection, with the column `variant`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench.core.arrays import Mask
from workbench.core.errors import WorkbenchError
from workbench.core.wording import counted, unknown
from workbench.engine.selecting.coded_samples import Weighting
from workbench.query.coding import VARIANT
from workbench.query.concordance import Concordance
from workbench.query.hits import Hits
from workbench.query.samples import Sample, sample_of, with_sample

if TYPE_CHECKING:
    from workbench.engine.selection import Selection


def as_variants(labels: list[str], parts: Sequence["Selection"]) -> "Selection":
    """A hit that two parts found is listed twice. At most one of them may keep it."""
    names = pl.Series(VARIANT, labels, pl.Enum(labels))
    named = []
    for number, part in enumerate(parts):
        columns = {name: part.found.columns[name] for name in _coded_by_queries(parts)}
        columns[VARIANT] = names.gather(np.full(len(part.found), number))
        named.append(replace(part.found, columns=columns))
    _check_apart([hits.take(part.kept) for hits, part in zip(named, parts, strict=True)])
    order = np.argsort(np.concatenate([hits.start for hits in named]), kind="stable")

    def joined(values: Callable[["Selection"], NDArray[Any]]) -> NDArray[Any]:
        return np.concatenate([values(part) for part in parts])[order]

    codings = {part.coding.name: part.coding for part in parts if part.coding}
    if len(codings) > 1:
        raise WorkbenchError("The variants' steps use different codings. Give them the same one.")
    coding = next(iter(codings.values()), None)
    hits = Hits.joined(named)
    if coding:
        hits = hits.with_columns(**coding.values(hits))
    if any(sample_of(part.found) for part in parts):
        drawn = pl.concat([_sample_labels(part.found) for part in parts])[order]
        members = hits.take(drawn.is_not_null().to_numpy())
        hits = with_sample(hits, Sample(members, drawn.drop_nulls()))
    weighting = rejected = None
    if any(part.weighting for part in parts):
        objections = (_weighting(part).objection for part in parts)
        weighting = Weighting(
            joined(lambda part: _weighting(part).weights),
            joined(lambda part: _weighting(part).reached),
            next(filter(None, objections), None),
        )
    if any(part.rejected is not None for part in parts):
        rejected = joined(_rejected)
    return replace(
        parts[0],
        documents=np.logical_or.reduce([part.documents for part in parts]),
        found=hits,
        kept=joined(lambda part: part.kept),
        unseen=joined(lambda part: part.unseen),
        certain=joined(lambda part: part.certain),
        coding=coding,
        conditions=tuple(
            condition
            for part in parts
            for condition in (*part.conditions, part.documents.astype(int))
        ),
        weighting=weighting,
        rejected=rejected,
    )


def _coded_by_queries(parts: Sequence["Selection"]) -> list[str]:
    """The columns that coding queries have given to the hits of all variants."""
    if any(part.found.nodes is None for part in parts):
        return []
    return [n for n in parts[0].found.columns if all(n in part.found.columns for part in parts)]


def variants_from_column(selection: "Selection", text: str | None) -> "Selection":
    """For --variants-from COLUMN or COLUMN=A,B: the column's values become the competing forms."""
    if text is None:
        return selection
    name, _, listed = (part.strip() for part in text.partition("="))
    if name not in selection.found.columns:
        raise WorkbenchError(unknown("column of codes", name, selection.found.columns))
    values = selection.found.columns[name].cast(pl.String)
    present = values.filter(pl.Series(selection.kept)).drop_nulls().unique().sort().to_list()
    labels = list(dict.fromkeys(part.strip() for part in listed.split(","))) if listed else present
    for label in labels:
        if label not in values:
            raise WorkbenchError(unknown(f"value of {name}", label, present))
    variant = values.cast(pl.Enum(labels), strict=False).alias(VARIANT)
    selection = replace(selection, found=selection.found.with_columns(**{VARIANT: variant}))
    has_form = variant.is_not_null().to_numpy()
    if selection.coding and name in selection.coding.columns:
        return selection.keep_passing(has_form, [name])
    return selection.take_found(has_form)


def _sample_labels(hits: Hits) -> pl.Series:
    sample = sample_of(hits)
    if sample is None:
        return pl.repeat(None, len(hits), dtype=pl.String, eager=True)
    return sample.labels_of(hits)


def _weighting(part: "Selection") -> Weighting:
    return part.weighting or Weighting(np.ones(len(part.found)), ~part.unseen)


def _check_apart(variants: list[Hits]) -> None:
    """Variants compete for a place, so no token may be the start, or the slot, of two of them.

    The place of a tree query's hit is its node, since a clause may start with another clause.
    """
    places: list[Callable[[Hits], Any]] = [lambda hits: hits.start, Hits.slot]
    shared_thing = "token"
    if all(hits.nodes is not None and (hits.nodes >= 0).all() for hits in variants):
        places, shared_thing = [lambda hits: hits.nodes], "node"
    for place in places:
        for number, one in enumerate(variants):
            for other in variants[:number]:
                shared = np.flatnonzero(np.isin(place(one), place(other)) & (place(one) >= 0))
                if len(shared):
                    line = Concordance(one.take(shared[:1])).page(0, 1).row(0, named=True)
                    raise WorkbenchError(
                        f"The variants '{other.columns[VARIANT][0]}' and '{line[VARIANT]}' share "
                        f"a {shared_thing} in {counted(len(shared), 'hit')}, such as "
                        f'"{line["text"]}" '
                        f"({line['hit']}). Make them exclude each other."
                    )


def _rejected(part: "Selection") -> Mask:
    return np.zeros_like(part.kept) if part.rejected is None else part.rejected
