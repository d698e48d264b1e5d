import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from tests.constant_rates import EQUAL, UNEQUAL, share_rejected, simulated_contexts
from tests.corpora import add_corpus
from workbench import WorkbenchError

FORMS = {"old": '"old" place:[]', "new": '"new" place:[]'}
MIDPOINTS = {"early": 1880, "late": 1920}


def series(slopes, setting="series of 20 decades", seed=1):
    contexts = simulated_contexts(np.random.default_rng(seed), slopes, setting)
    return pl.concat(
        pl.DataFrame({"context": name, "year": c.years, "count": c.counts, "size": c.sizes})
        for name, c in zip("abc", contexts, strict=True)
    ).cast({"year": pl.Int64, "count": pl.Int64, "size": pl.Int64})


@pytest.fixture
def corpus(workspace):
    """`new` gains 0.03 a year before both words, and is more common in talk, which increases."""
    random, documents = np.random.default_rng(1), []
    for year in range(1800, 2000, 2):
        is_talk, habit, words = random.random() < (year - 1790) / 220, random.normal(0, 0.3), []
        for place, midpoint in MIDPOINTS.items():
            share = expit(0.03 * (year - midpoint) + habit + 1.5 * (is_talk - 0.5))
            words += [f"{'new' if new else 'old'} {place}" for new in random.random(20) < share]
        fields = {"genre": "talk" if is_talk else "print"}
        documents.append((f"d{year}", year, " ".join([*words, "old never"]), fields))
    return add_corpus(workspace, "c", documents)


@pytest.mark.parametrize("setting", ["series of 20 decades", "40 authors of 5 texts"])
def test_false_alarms_and_power(setting):
    assert share_rejected(EQUAL, setting, 200) <= 0.08
    assert share_rejected(UNEQUAL, setting, 30) >= 0.8
    assert share_rejected(EQUAL, setting, 30, units_vary=False) > 0.3


def test_independent_hits_give_the_plain_regression(workspace):
    table = series(EQUAL)
    result = workspace.growth(series=table, constant_rate=True, counts_model="poisson")
    place = table["context"].rank("dense").to_numpy() - 1
    year, count, size = table.select("year", "count", "size").to_numpy().T

    def deviance(values):
        log_odds = values[0] / 100 * (year - 1900 - 10 * values[1:][place])
        return (size * np.logaddexp(0, log_odds) - count * log_odds).sum()

    slope, *decades = minimize(deviance, [3, 0, 0, 0]).x
    assert result["constant_rate"]["slope"].item() == pytest.approx(slope / 100, rel=1e-3)
    midpoints = 1900 + 10 * np.array(decades)
    assert result["contexts"]["midpoint"].to_numpy() == pytest.approx(midpoints, abs=0.02)
    assert result["contexts"]["offset"].to_numpy() == pytest.approx(
        midpoints - midpoints[0], abs=0.02
    )


def test_the_finding_agrees_with_the_tables(workspace):
    def run(table):
        result = workspace.growth(series=table, constant_rate=True)
        return result, result["constant_rate"].row(0, named=True)

    result, test = run(series(EQUAL))
    assert result.finding.startswith(
        f"One rate of change fits the 3 contexts (p = {test['p_value']:.2f}"
    )
    assert f"change by {test['slope']:.4f} a year" in result.finding
    assert test["widest_difference"] == max(
        result["differences"].select(pl.col("difference_low", "difference_high").abs().max()).row(0)
    )
    result, test = run(series(UNEQUAL))
    assert test["p_value"] < 0.001
    assert f"to {result['contexts']['slope'][2]:.4f} in ‘c’" in result.finding
    assert result["differences"].filter(context="c", against="a")["difference_low"].item() > 0
    result, test = run(series((0, 0, 0)))
    assert result.finding.startswith("No clear change was found")
    assert result["contexts"]["offset"].count() == 0
    result, test = run(series(EQUAL, "200 texts with few hits")[::8])
    assert test["p_value"] > 0.05
    assert result.finding.startswith("There is too little to tell whether")


def test_contexts_are_groups_and_the_genre_is_held(corpus):
    result = corpus.growth(variant=FORMS, group="place.word", constant_rate=True)
    test, late = result["constant_rate"].row(0, named=True), result["contexts"].row(1, named=True)
    assert (test["verdict"], test["share_of"]) == ("one rate fits", "new")
    assert test["slope_low"] < 0.03 < test["slope_high"]
    assert late["offset_low"] < 40 < late["offset_high"]
    assert "Left out, with too little to tell: never" in " ".join(result.notes)
    assert result["curves"]["series"].to_list() == ["early", "late"]
    assert set(result.lines(1, "contexts").table["place"]) == {"late"}
    assert len(result.lines(0, "constant_rate")) == len(result.lines(0, "differences")) == 4000
    assert [panel.y_label for panel in result.figures[0].panels] == [
        "share of new",
        "log odds of new",
    ]
    mixed = corpus.growth(variant=FORMS, group="place.word", constant_rate=True, hold="none")
    assert mixed["constant_rate"]["slope"].item() > test["slope"] + 0.002


def test_the_outcome_and_the_context_may_be_codes(corpus, tmp_path):
    query = 'form:"old|new" place:[]'
    codes = corpus.search(query).table.select("hit", "anchor", kind="form", clause="place")
    codes.write_csv(tmp_path / "codes.csv")
    corpus.code_import("mine", tmp_path / "codes.csv")
    options = {"coding": "mine", "variants_from": "kind=old,new"}
    coded = corpus.growth(query, group="clause", constant_rate=True, **options)
    usual = corpus.growth(variant=FORMS, group="place.word", constant_rate=True)
    assert coded["constant_rate"].equals(usual["constant_rate"])
    assert corpus.growth(query, **options).table.equals(corpus.growth(variant=FORMS).table)


def test_the_test_comes_first_and_a_midpoint_may_lie_beyond_the_data(workspace):
    rows = [
        (name, year, round(1000 * expit(0.02 * (year - midpoint))), 1000)
        for name, midpoint in (("early", 1600), ("late", 1740))
        for year in range(1500, 1701, 10)
    ]
    table = pl.DataFrame(rows, ["context", "year", "count", "size"], orient="row")
    result = workspace.growth(series=table, constant_rate=True)
    assert result.names[0] == "constant_rate"
    assert result["contexts"]["midpoint"].to_list() == pytest.approx([1600, 1740], abs=1)
    assert result["curves"]["midpoint"].to_list() == pytest.approx([1600, 1740], abs=2)


def test_four_periods_are_enough_for_the_test_though_not_for_curves(workspace):
    result = workspace.growth(series=series(UNEQUAL), periods="60", constant_rate=True)
    assert result["curves"].is_empty()
    assert result["contexts"]["slope"].to_list() == pytest.approx(UNEQUAL, rel=0.25)
    assert "contexts" in result.finding


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variant": FORMS}, "the contexts as --group"),
        ({"query": '"old"', "group": "genre"}, "Give two --variant"),
        ({"variant": FORMS, "group": "genre", "measure": "rate"}, "compares shares"),
        ({"variant": FORMS | {"x": '"other"'}, "group": "genre"}, "there are 3"),
        ({"variant": FORMS, "group": "genre", "where": "genre = 'talk'"}, "two or more contexts"),
    ],
)
def test_what_the_test_needs_is_named(corpus, options, message):
    with pytest.raises(WorkbenchError, match=message):
        corpus.growth(constant_rate=True, **options)
