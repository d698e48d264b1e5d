"""Narrowing a selection by its codes: --coding, --keep, and the hits that are coded keep = no."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from workbench.core.arrays import Mask
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.groups import group_names
from workbench.engine.options import QueryOptions
from workbench.engine.selecting.coded_samples import RememberedSample, Weighting, chosen_by_words
from workbench.engine.selecting.keep_condition import KeepCondition, is_rejected, passing
from workbench.engine.selecting.sql_conditions import sql_formula
from workbench.query.coding import KEEP
from workbench.query.scope import Scope
from workbench.store.sql_rules import words_in

if TYPE_CHECKING:
    from workbench.engine.selection import Selection

_ONLY_PASSING = (
    "Every coded hit of the sample passes, and the others have no value. They may be hits that do "
    "not belong, or hits that are not coded yet, and the two give different rates. Give a value to "
    "the hits that do not belong. If none has come up so far, give --coded sample."
)
_NOT_RANDOM = (
    "Only a part of the sample is coded, and that part is not random: its lines are close together "
    "in alphabetical order, as at the top of a sorted concordance. Code the rest of the sample. Or "
    "give --coded exact to count the coded hits only."
)


def with_coding(context: Context, selection: "Selection", options: QueryOptions) -> "Selection":
    """Give the hits the columns of --coding, and note how partly coded hits are to be counted."""
    if options.coded != "auto" or not selection.unseen.any():
        selection = replace(selection, counting=options.coded)
    if not options.coding:
        return selection
    coding = context.coding(selection.corpus, options.coding)
    if lost := coding.unmatched.select("document", "offset").n_unique():
        context.note(
            f"Unmatched: the codes of {counted(lost, 'hit')}, because their text has changed. "
            "They are kept, and `workbench code show` lists them."
        )
    if selection.coding and selection.coding.name != coding.name and KEEP in coding.columns:
        selection = replace(selection, rejected=None)
    found, values = selection.found, coding.values(selection.found)
    if found.nodes is not None and selection.coding is None:  # codes correct a coding query
        for name in values.keys() & found.columns.keys():
            values[name] = values[name].fill_null(found.columns[name])
    return replace(selection, found=found.with_columns(**values), coding=coding)


def code_columns(selection: "Selection", names: set[str]) -> list[str]:
    """Those of the names that are columns of the selection's coding."""
    return [name for name in selection.coding.columns if name in names] if selection.coding else []


def apply_keep(context: Context, selection: "Selection", options: QueryOptions) -> "Selection":
    """Drop the hits that are coded keep = no, and those that fail --keep."""
    if options.keep is None:
        return without_rejected(selection, options)
    columns = code_columns(selection, words_in(options.keep))
    whole, without_codes = options.keep, None
    if selection.coding and selection.counting != "sample":
        condition = KeepCondition(options.keep, selection.coding.columns)
        without_codes = condition.without_codes
        if columns:
            whole = condition.whole
    passes = passing(context, selection.found, whole)
    selection, passes = _in_scope_of(context, selection, options.keep, passes)
    before = selection.kept
    if without_codes:  # first, since a sample may have been drawn from the hits that pass it
        first = passing(context, selection.found, without_codes) if columns else passes
        selection = selection.keep_passing(first, [])
    selection = without_rejected(selection, options).keep_passing(passes, columns)
    left_out = before & ~selection.kept & ~selection.unseen
    if selection.rejected is not None:
        left_out &= ~selection.rejected
    if left_out.any():
        context.note(f"Left out by --keep: {counted(int(left_out.sum()), 'hit')}.")
    is_exact = selection.counting == "auto" and not selection.unseen.any()
    if columns and is_exact and (uncoded := int((left_out & _uncoded(selection, columns)).sum())):
        context.note(
            f"Of those, without a code: {uncoded:,}. If the coded hits are a random sample, give "
            "--coded sample to scale them up."
        )
    return selection


def note_rejected(context: Context, selection: "Selection") -> None:
    if selection.rejected is not None and (rejected := int(selection.rejected.sum())):
        context.note(
            f"Dropped: {counted(rejected, 'hit')} coded keep = no. --keep-all includes such hits."
        )


def note_left_out(context: Context, selection: "Selection") -> None:
    note_rejected(context, selection)
    if unseen := int(selection.unseen.sum()):
        context.note(
            f"Not coded or not in the sample: {unseen:,} of {counted(len(selection.found), 'hit')}."
        )
    weighting = selection.weighting
    if weighting and (waiting := int((selection.unseen & (weighting.weights > 0)).sum())):
        context.note(
            f"Not coded yet: {counted(waiting, 'hit')} of the sample. The coded ones stand for "
            "them, so give a value also to the hits that do not belong."
        )


def _in_scope_of(
    context: Context, selection: "Selection", keep: str, passes: Mask
) -> tuple["Selection", Mask]:
    """Let the conditions on metadata in --keep narrow the documents, and so the sizes."""
    hits, words = selection.found, words_in(keep)
    named = {name for name in hits.corpus.documents.columns if name.lower() in words}
    named -= {*hits.slots, *hits.columns}
    if not named:
        return selection, passes
    select = f"SELECT * FROM hits WHERE (\n{keep}\n)"
    scope = Scope.of(sql_formula(context, hits.corpus, select, named, lambda step: True))
    if scope and not passes[~scope.documents.take(hits.documents)].any():
        passes = passes[scope.documents.take(hits.documents)]
        selection = selection.in_documents(scope.documents)
    return selection.in_scope(scope), passes


def asks_about_keep(options: QueryOptions) -> bool:
    """Whether the user looks at the column `keep`, and so needs the hits that it rejects."""
    others = " ".join([getattr(options, "label", None) or "", *getattr(options, "predictors", [])])
    return KEEP in {*words_in(f"{options.keep or ''} {others}"), *group_names(options.group)}


def without_rejected(selection: "Selection", options: QueryOptions) -> "Selection":
    """Drop the hits that are coded keep = no, unless the options or an earlier step decide."""
    coding = selection.coding
    if coding is None or KEEP not in coding.columns or selection.rejected is not None:
        return selection
    if asks_about_keep(options):
        return replace(selection, rejected=np.zeros_like(selection.kept))
    if options.keep_all:
        return selection
    rejected = is_rejected(selection.found.columns[KEEP])
    # A hit that has any code was examined, and not rejected.
    uncoded = _uncoded(selection, coding.columns)
    passes = ~rejected
    if selection.counting == "sample" and (passes & ~uncoded).any():
        passes &= ~uncoded
    narrowed = after_test(selection, passes, [KEEP], uncoded)
    return replace(narrowed, rejected=selection.kept & rejected)


def _uncoded(selection: "Selection", columns: list[str]) -> Mask:
    nulls = [selection.found.columns[name].is_null().to_numpy() for name in columns]
    uncoded: Mask = np.logical_and.reduce(nulls)
    return uncoded


def after_test(
    selection: "Selection", passes: Mask, columns: list[str], uncoded: Mask | None = None
) -> "Selection":
    """Keep the hits that pass a test, which reads these columns of the coding."""
    exactly = replace(selection, kept=selection.kept & passes)
    coding = selection.coding
    if coding is None or not columns or selection.counting == "exact":
        return exactly
    if uncoded is None:
        uncoded = _uncoded(selection, columns)
    inherits = [coding.inherited(selection.found, name).is_not_null() for name in columns]
    by_filler: Mask = np.logical_or.reduce([each.to_numpy() for each in inherits])
    if selection.counting == "sample":  # the user has declared the coded hits to be a sample
        return replace(
            exactly,
            unseen=selection.unseen | (selection.kept & uncoded & ~passes),
            certain=selection.certain | by_filler | (uncoded & passes),
        )
    if not (selection.kept & uncoded).any():
        return exactly
    sample = RememberedSample(coding, selection.found, columns)
    if not sample.is_begun:
        return exactly
    if not sample.weights.any() and (not uncoded.all() or passes.all()):
        return exactly  # the sample was drawn from other hits
    return _in_sample(selection, sample, passes, uncoded, by_filler)


def _in_sample(
    selection: "Selection", sample: RememberedSample, passes: Mask, uncoded: Mask, by_filler: Mask
) -> "Selection":
    kept, earlier = selection.kept, selection.weighting
    members = kept & (sample.weights > 0)
    examined = ~uncoded
    if not (members & examined & passes).any() and (members & passes).any():
        examined = examined | members  # the user has marked only the hits that fail
    if earlier is None:
        decided = by_filler | sample.coded_before(kept & ~by_filler, ~uncoded)
        certain = ~kept | decided
        weighting = Weighting(sample.weights, members, sample.objection(~certain))
    else:
        decided = by_filler & (selection.certain | ~members)
        certain = np.where(kept, selection.certain & by_filler, selection.certain)
        weights = np.where(members & selection.certain, sample.weights, earlier.weights)
        weighting = Weighting(weights, kept & ~certain & (weights > 0), earlier.objection)
    coded, empty = members & examined & ~by_filler, members & ~examined
    if coded.any() and passes[coded].all() and (empty & ~passes).any():
        weighting = replace(weighting, objection=weighting.objection or _ONLY_PASSING)
    candidates = kept & ~decided
    if not weighting.objection and chosen_by_words(
        selection.found.take(candidates), coded[candidates]
    ):
        weighting = replace(weighting, objection=_NOT_RANDOM)
    seen = decided | (members & examined)
    return replace(
        selection,
        kept=kept & seen & passes,
        unseen=selection.unseen | (kept & ~seen),
        certain=certain,
        weighting=weighting,
    )
