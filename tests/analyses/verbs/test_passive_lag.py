import numpy as np
import pytest

from tests.corpora import shuffle_years
from tests.sampling import need_stan
from tests.series import logistic
from tests.verb_corpus import add_lagging_verbs, add_verbs
from workbench.core.errors import WorkbenchError
from workbench.core.phrases import number

LAGS = {"chair": 0, "offset": 16, "target": 8, "monitor": 8}


@pytest.fixture
def lagging(workspace):
    return add_lagging_verbs(workspace, LAGS)


def summary(result):
    return {row["measure"]: row for row in result["summary"].iter_rows(named=True)}


def test_planted_lags_are_found(lagging):
    result = lagging.passive_lag()
    assert result.table.columns[:4] == ["lemma", "lag", "lag_low", "lag_high"]
    for lemma, lag, low, high in result.table[:, :4].rows():
        assert low < lag < high < low + 15
        assert lag == pytest.approx(LAGS[lemma], abs=4)
    found = summary(result)["midpoints"]
    assert (found["verbs"], found["lag"]) == (4, pytest.approx(8, abs=1.5))
    assert len(result.lines(0, column="passive")) == result.table["passive"][0]
    assert len(result.lines(1, "curves")) == result["curves"]["hits"][1]
    assert [layer.label for layer in result.figure_data().panels[0].layers] == ["active"] * 2 + [
        "passive"
    ] * 2


def test_first_use_and_the_threshold(workspace):
    def counts(year):
        active = 10 if year >= 1920 else int(year == 1911)
        passive = 5 if year >= 1926 else int(year == 1924)
        return {"chair active": active, "chair passive": passive, "rock active": 5 * (year > 1920)}

    corpus = add_verbs(workspace, [(year, counts(year)) for year in range(1900, 1940)], 70)
    columns = ("first_use_lag", "threshold_lag", "active_threshold", "left_out")
    assert corpus.passive_lag(window=1).table.select(columns).rows() == [
        (13, 4, 1920, None),
        (None, None, 1921, "no rise shown in the passive"),
    ]
    assert corpus.passive_lag().table.select(columns).row(0) == (13, 6, 1918, None)


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"min_passive_ratio": 0.7}, "passive too rare"), ({"min_slope": 100}, "slope too slight")],
)
def test_the_papers_filters(lagging, options, reason):
    result = lagging.passive_lag(**options)
    assert set(result.table["left_out"]) == {reason}
    assert (summary(result)["midpoints"]["verbs"], summary(result)["midpoints"]["lag"]) == (0, None)


def test_a_passive_that_comes_and_goes_has_no_lag(workspace):
    def counts(year):
        passive = int(30 * np.exp(-(((year - 1950) / 9) ** 2)))
        return {"chair active": 10 * (year > 1930), "chair passive": passive}

    corpus = add_verbs(workspace, [(year, counts(year)) for year in range(1900, 2000)], 130)
    assert corpus.passive_lag().table.select("lag", "left_out").rows() == [(None, "poor fit")]


def test_a_general_decline_of_the_passive_can_be_discounted(workspace):
    """Both voices of `chair` rise together, while all passives become rarer."""

    def counts(year):
        rise, decline = logistic(1950, 0.08, 60, years=year), 0.5 ** ((year - 1900) / 80)
        uses = {"chair active": rise, "chair passive": rise * decline}
        uses |= {"eat active": 40, "eat passive": 40 * decline}
        return {use: round(count) for use, count in uses.items()}

    corpus = add_verbs(workspace, [(year, counts(year)) for year in range(1880, 2020, 2)], 600)
    plain, adjusted = (
        corpus.passive_lag(verb="chair", adjust=False),
        corpus.passive_lag(verb="chair"),
    )
    assert plain.table["lag"][0] < -8
    assert adjusted.table["lag"][0] == pytest.approx(0, abs=1.5)
    assert any("not adjusted" in note for note in corpus.passive_lag(verb="chair,eat").notes)


def test_named_verbs_no_verbs_and_too_few_years(lagging):
    assert lagging.passive_lag(verb="offset").table["lemma"].to_list() == ["offset"]
    empty = lagging.passive_lag(min_late=10_000)
    assert (len(empty), empty.figures) == (0, [])
    with pytest.raises(WorkbenchError, match="at least 5 years"):
        lagging.passive_lag(where="year < 1860")


def test_shuffled_years_give_no_lag(workspace, demo):
    shuffle_years(workspace, "sotu", 1)
    assert demo.passive_lag(verb="eliminate,modernize,target").table["lag"].count() == 0


def test_the_hierarchical_model(lagging):
    need_stan("stanli")
    result = lagging.passive_lag(hierarchical=True)
    found = summary(result)["hierarchical model"]
    assert found["converged"]
    assert found["lag_low"] < found["lag"] == pytest.approx(8, abs=2)
    assert f"{number(found['lag'])} years (95% CI {number(found['lag_low'])} to" in result.finding
    assert "Stan converged" in result.finding
    assert found["lag"] == pytest.approx(result["draws"]["mean_lag"].mean())
    assert dict(result.table["lemma", "pooled_lag"].rows()) == pytest.approx(LAGS, abs=4)
    with pytest.raises(WorkbenchError, match="needs 2 to"):
        lagging.passive_lag(engine="stanli", verb="chair")
    with pytest.raises(WorkbenchError, match="needs Stan"):
        lagging.passive_lag(engine="exact", hierarchical=True)


def test_a_hierarchical_model_that_did_not_converge_gives_no_lag(lagging):
    need_stan("stanli")
    result = lagging.passive_lag(engine="stanli", draws=20)
    found = summary(result)["hierarchical model"]
    assert (found["converged"], found["lag"], found["lag_low"]) == (False, None, None)
    assert result.table["pooled_lag"].count() == len(result["draws"]) == 0


def test_the_finding_agrees_with_the_tables(lagging):
    result = lagging.passive_lag()
    mean = summary(result)["midpoints"]
    assert mean["lag_low"] < 0
    assert f"No clear lag was found for the passive: {number(mean['lag'])} years" in result.finding
    assert f"over {mean['verbs']} of {result.table.height} verbs" in result.finding
    one = lagging.passive_lag(verb="offset")
    assert f"‘offset’ arrives {number(one.table['lag'].item())} years (95% CI" in one.finding
    none = lagging.passive_lag(verb="chair")
    assert none.table["lag_low"].item() < 0 < none.table["lag_high"].item()
    assert none.finding.startswith("No clear lag was found for the passive of ‘chair’")
    assert lagging.passive_lag(min_slope=100).finding.startswith("There is too little to tell")
    assert lagging.passive_lag(min_late=100_000).finding.startswith("No verb is newly transitive")
