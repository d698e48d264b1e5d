"""The first columns are those that the finding quotes, and it claims no more than they show."""

import polars as pl
import pytest

from workbench.analyses.ngrams.findings import _greatest_divergence
from workbench.analyses.variation.growth_finding import _evidence_columns
from workbench.output.reading import ReadingTable


@pytest.mark.parametrize(
    ("verdicts", "gradual", "expected"),
    [
        (["rise"], [False], ["midpoint", "late_per_million"]),
        (["fall"], [True], ["ratio", "p_value"]),
        (["unclear"], [None], ["ratio", "p_value"]),
        (["rise", "flat"], [False, None], ["ratio", "midpoint"]),
    ],
)
def test_growth_shows_the_trend_where_it_found_no_s_curve(verdicts, gradual, expected):
    curves = pl.DataFrame(
        {"verdict": verdicts, "gradual": pl.Series(gradual, dtype=pl.Boolean), "ratio": 2.0}
    )
    assert _evidence_columns(curves, share=False)["curves"][2:4] == expected


@pytest.mark.parametrize(("kld", "said"), [(0.25, "No period diverges"), (0.35, "from 1860")])
def test_divergence_names_a_period_only_if_one_exceeds_the_shuffled_units(kld, said):
    baseline = {"shuffled": 0.2, "shuffled_low": 0.1, "shuffled_high": 0.3}
    comparisons = pl.DataFrame({"period": [1860, 1880], "kld": [kld, 0.2], **baseline})
    assert said in _greatest_divergence(comparisons)


def test_small_counts_have_a_separator_and_years_have_none():
    table = pl.DataFrame({"period": [1840], "active": [8855], "passive": [1100]})
    assert ReadingTable.of(table).cells == [["1840", "8,855", "1,100"]]
