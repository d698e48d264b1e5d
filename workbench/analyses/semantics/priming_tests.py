"""The table `tests` of `priming`: whether there is priming, and its four predictions."""

from typing import NamedTuple

import numpy as np
import polars as pl

from workbench.analyses.semantics.priming_pairs import Pairs
from workbench.core.arrays import Ints
from workbench.core.finding import Caveat
from workbench.core.wording import counted, some_of
from workbench.engine.context import Context
from workbench.stats import sequences
from workbench.stats.inference.design import FEWEST_UNITS

LEVEL = 0.05
_COLUMNS = {
    "prediction": pl.Int64,
    "test": pl.String,
    "statistic": pl.Float64,
    "p_value": pl.Float64,
    "holds": pl.Boolean,
    "claim": pl.String,
}


class Claim(NamedTuple):
    """It holds if the statistic is positive and significant."""

    prediction: int | None
    test: str
    outcome: sequences.Tested
    text: str


def tests_table(context: Context, pairs: Pairs, claims: list[Claim]) -> pl.DataFrame:
    rows = []
    for claim in claims:
        statistic, p_value = claim.outcome
        holds = None if np.isnan(p_value) else bool(statistic > 0 and p_value < LEVEL)
        rows.append((claim.prediction, claim.test, statistic, p_value, holds, claim.text))
    table = pl.DataFrame(rows, _COLUMNS, orient="row").fill_nan(None)
    if untested := some_of(table.filter(pl.col("holds").is_null())["test"]):
        context.note(f"Table tests: there is too little to tell for {untested}.")
    if pairs.design.unit_count < FEWEST_UNITS:
        few = f"only {counted(pairs.design.unit_count, 'document')}"
        note = f"The pairs come from {few}. The result describes these texts, not the language."
        context.note(Caveat(note, f"{few}, so this describes these texts, not the language"))
    return table


def claims_on_counts(pairs: Pairs, observed: Ints, seed: int) -> list[Claim]:
    """`observed` is the table of primes by targets."""
    design, switches = pairs.design, pairs.switches
    table_test = sequences.chi_square(observed, seed)
    repeats = sequences.repeats_within(
        pairs.prime_labels, pairs.target_labels, design.documents, design.units
    )
    forward, backward = int((switches > 0).sum()), int((switches < 0).sum())
    p_value = np.nan
    if sequences.asymmetry(forward + backward, 0) < LEVEL:  # else no outcome could pass
        p_value = sequences.allowing_for_units(
            sequences.asymmetry(forward, backward),
            switches[switches != 0].astype(float),
            design.units[switches != 0],
        )
    towards = pairs.labels.names[pairs.towards]
    return [
        Claim(
            None,
            "chi_square",
            sequences.Tested(table_test.statistic, table_test.p_value),
            f"The target's label depends on the prime's (df = {table_test.degrees_of_freedom}), "
            "through priming or through differences between texts.",
        ),
        Claim(
            None,
            "within_documents",
            repeats,
            "Labels repeat more than each document's own mix of them explains (z).",
        ),
        Claim(
            1,
            "asymmetry",
            sequences.Tested(forward - backward, p_value),
            f"More switches go to {towards} ({forward:,}) than back ({backward:,}).",
        ),
    ]


def claims_on_map(pairs: Pairs, tables: dict[str, pl.DataFrame]) -> list[Claim]:
    source, towards = (pairs.labels.names[n] for n in (pairs.source, pairs.towards))
    units, switches = pairs.design.units, pairs.switches
    drift, length = (tables["pairs"][name].to_numpy() for name in ("drift", "length"))
    # A switch of label drifts by definition, so only pairs that keep their label are evidence.
    same = ~np.isnan(drift) & (pairs.prime_labels == pairs.target_labels)
    drifting = sequences.mean_difference(drift[same], np.ones(same.sum(), int), units[same])
    measured = ~np.isnan(length) & (switches != 0)
    longer = sequences.Tested(np.nan, np.nan)
    if len(np.unique(switches[measured])) == 2:
        longer = sequences.mean_difference(length[measured], switches[measured], units[measured])
    separating = sequences.Tested(np.nan, np.nan)
    if tables["separation"].height:
        slopes = tables["regression"].filter(pl.col("term") != "intercept")["p_value"].drop_nulls()
        p_value = min(len(slopes) * slopes.to_numpy().min(), 1) if len(slopes) else np.nan
        separating = sequences.Tested(tables["separation"]["cross_validated"][0], p_value)
    return [
        Claim(
            2,
            "separation",
            separating,
            "A dimension of the map predicts the label (cross-validated accuracy).",
        ),
        Claim(
            3,
            "drift",
            drifting,
            f"Pairs that keep their label shift towards {towards} (mean drift).",
        ),
        Claim(
            4,
            "length",
            longer,
            f"Shifts from {source} to {towards} are longer than those back (difference of means).",
        ),
    ]
