import numpy as np
import polars as pl
import pytest

from tests.corpora import add_corpus, shuffle_years
from tests.sampling import need_stan
from tests.series import YEARS, logistic, simulate, simulate_share
from tests.verb_corpus import add_lagging_verbs
from workbench.core.errors import WorkbenchError
from workbench.stats.stan import sampler

MAIN = ["series", "midpoint", "midpoint_low", "midpoint_high", "slope", "late_rate", "verdict"]


def table(**series):
    return pl.concat(
        pl.DataFrame({"series": name, "year": s.years, "count": s.counts, "size": s.sizes})
        for name, s in series.items()
    ).cast({"year": int, "count": int, "size": int})


@pytest.fixture
def three():
    rng = np.random.default_rng(1)
    return table(
        up=simulate(rng, logistic(1900, 0.1, 1e-4)),
        down=simulate(rng, logistic(1930, -0.2, 1e-4)),
        level=simulate(rng, 2e-5),
    )


@pytest.fixture
def rivals(workspace):
    """`new` replaces `old` around 1950, in documents of 200 tokens."""
    years = np.arange(1900, 2000, 2)
    counts = np.random.default_rng(1).binomial(60, logistic(1950, 0.15, 1, years=years))
    texts = [" ".join(["new"] * n + ["old"] * (60 - n) + ["."] * 140) for n in counts]
    documents = [(f"d{year}", int(year), text) for year, text in zip(years, texts, strict=True)]
    return add_corpus(workspace, "rivals", documents)


def test_a_file_of_series(three, cli, tmp_path):
    three.reverse().write_csv(tmp_path / "series.csv")
    found = cli("growth", "--series", tmp_path / "series.csv", "--plot", tmp_path / "a.svg").table
    assert found.columns[:7] == MAIN
    level, down, up = found.select(MAIN).rows()
    assert up[1] == pytest.approx(1900, abs=1.5)
    assert up[4:] == (pytest.approx(0.1, rel=0.1), pytest.approx(1e-4, rel=0.03), "rise")
    assert down[2] < 1930 < down[3]
    assert down[4:] == (pytest.approx(-0.2, rel=0.1), pytest.approx(0, abs=1e-7), "fall")
    assert found["early_rate"][1] == pytest.approx(1e-4, rel=0.03)
    assert level == ("level", None, None, None, None, pytest.approx(2e-5, rel=0.03), "flat")


def test_the_band_holds_the_true_curve_and_the_figure_has_the_data(workspace, three):
    result = workspace.growth(series=three)
    up = result["fitted"].filter(series="up")
    truth = logistic(1900, 0.1, 1e-4)
    assert ((up["low"].to_numpy() < truth) & (truth < up["high"].to_numpy())).mean() > 0.8
    points, *_, band = result.figure_data().panels[0].layers
    assert points.y == pytest.approx((1e6 * up["count"] / up["size"]).to_list())
    assert band.high == pytest.approx((1e6 * up["high"]).to_list())
    assert workspace.growth(series=three).digests() == result.digests()


def test_options_of_the_model(workspace):
    rng = np.random.default_rng(2)
    series = table(s=simulate(rng, logistic(1900, 0.2, 2e-4, 4e-5), "bursts"))

    def fit(**options):
        return workspace.growth(series=series, **options).table.row(0, named=True)

    default, paper = fit(), fit(counts_model="poisson")
    assert (default["ends"], default["early_rate"]) == ("free", pytest.approx(4e-5, rel=0.2))
    widths = [row["midpoint_high"] - row["midpoint_low"] for row in (default, paper)]
    assert widths[0] > 3 * widths[1]
    assert (fit(early_rate="zero")["early_rate"], fit(early_rate="zero")["ends"]) == (0, "zero")
    assert len(workspace.growth(series=series, periods=10)["fitted"]) == 21
    series = table(s=simulate_share(rng, logistic(1900, 0.1, 1)))
    assert fit(measure="share")["late_rate_high"] < 1
    assert (fit(complete=True)["late_rate"], fit(complete=True)["verdict"]) == (1, "rise")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"count": -1}, "Row 1: a count or a size is negative"),
        ({"count": 0.5}, "not a whole number"),
        ({"count": 1, "size": 0}, "Row 1: there are hits in a size of 0"),
        ({"year": 1900}, "Row 2: this series has that year already"),
        ({"count": 0, "size": 0}, "at least 5 years"),
        ({"series": None}, "Row 1: the name of the series is empty"),
    ],
)
def test_bad_series(workspace, three, change, message):
    with pytest.raises(WorkbenchError, match=message):
        workspace.growth(series=three.with_columns(**{k: pl.lit(v) for k, v in change.items()}))


def test_too_many_series_are_refused(workspace):
    query = "SELECT range AS series, 1900 AS year, 1 AS count, 10 AS size FROM range(5000)"
    with pytest.raises(WorkbenchError, match="5,000 curves are too many"):
        workspace.growth(series=query)


def test_thin_series_are_left_out_and_empty_years_are_absent(workspace, three):
    gaps = pl.when(pl.col("year") % 2 == 0).then(0)
    series = three.head(len(YEARS) + 3).with_columns(
        gaps.otherwise(name).alias(name) for name in ("count", "size")
    )
    result = workspace.growth(series=series)
    assert result.table.select("series", "verdict").rows() == [("up", "rise")]
    assert len(result["fitted"]) == 102
    assert "Left out, with data from under 5 years: down." in result.notes


def test_a_query_its_fillers_and_its_variants(rivals):
    result = rivals.growth('"new"')
    assert result.table["midpoint"][0] == pytest.approx(1950, abs=2)
    assert result.table["late_rate"][0] == pytest.approx(0.3, rel=0.06)
    assert len(result.lines(0)) == result.table["hits"][0]
    assert len(result.lines(30, "fitted")) == result["fitted"]["count"][30]
    assert rivals.growth('"new"', where="year < 1952").table["verdict"][0] == "unfinished"
    shares = rivals.growth(variant={"new": '"new"', "old": '"old"'})
    assert shares.table["verdict"].to_list() == ["rise", "fall"]
    assert shares.table["late_rate"].to_list() == pytest.approx([1, 0], abs=0.02)
    assert shares.table["midpoint"][0] == pytest.approx(shares.table["midpoint"][1], abs=0.05)
    assert set(shares["fitted"]["size"]) == {60}
    assert set(shares.lines(1).table["text"]) == {"old"}
    by_filler = rivals.growth('"new|old"', fillers=5, measure="share").table.sort("series")
    assert by_filler.equals(shares.table)
    rates = rivals.growth(variant={"new": '"new"', "old": '"old"'}, measure="rate")
    assert rates.table.row(0)[1:] == result.table.row(0)[1:]


def test_no_hits_are_too_little_to_tell(rivals):
    result = rivals.growth('"nothing"')
    assert any(note.startswith("Too little to tell") for note in result.notes)
    row = result.table.row(0, named=True)
    assert (row["verdict"], row["late_rate"], row["midpoint"]) == ("unclear", 0, None)


@pytest.mark.parametrize("per_period", [False, True])
def test_a_sample_is_not_taken_for_the_total(rivals, per_period):
    size = 40 if per_period else 400
    rivals.search('"new|old"', sample=size, per_period=per_period, session="s", step="drawn")
    result = rivals.growth("step:drawn", fillers=2, session="s")
    new = result.table.filter(series="new").row(0, named=True)
    assert new["hits"] < 250
    assert new["late_rate"] == pytest.approx(0.3, rel=0.2)
    assert new["midpoint_low"] < 1950 < new["midpoint_high"]
    with pytest.raises(WorkbenchError, match="only sampled"):
        rivals.growth(variant={"a": "step:drawn", "b": '"\\."'}, session="s")


def test_verb_frames(workspace):
    corpus = add_lagging_verbs(workspace, {"chair": 20})
    result = corpus.growth(verb="chair", frame=["active", "passive"])
    assert result.table["series"].to_list() == ["chair active", "chair passive"]
    assert result.table["midpoint"].to_list() == pytest.approx([1925, 1945], abs=3)
    assert len(result.lines(1)) == result.table["hits"][1]
    assert corpus.growth(verb="chair").table["hits"][0] == result.table["hits"].sum()
    share = corpus.growth(verb="chair", frame="passive", measure="share").table
    assert share["late_rate"][0] == pytest.approx(1 / 3, abs=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give one of"),
        ({"query": '"new"', "verb": "new"}, "Give one of"),
        ({"query": '"new"', "measure": "share"}, "needs competitors"),
        ({"query": '"new"', "frame": "active"}, "--frame needs --verb"),
        ({"query": '"new"', "periods": 50}, "at least 5 years"),
        ({"query": '"nothing"', "fillers": 3}, "no hits"),
        ({"series": "SELECT 1"}, "takes no CORPUS"),
    ],
)
def test_requests_that_make_no_sense(rivals, options, message):
    with pytest.raises(WorkbenchError, match=message):
        rivals.growth(**options)


def test_shuffled_years_show_no_change(workspace, demo):
    shuffle_years(workspace, "sotu", 1)
    verdicts = demo.growth('[upos="NOUN"]', fillers=100).table["verdict"]
    assert verdicts.is_in(["flat", "unclear"]).mean() >= 0.97


def test_stan_gives_diagnostics_and_draws(workspace, three):
    need_stan("stanli")
    exact, sampled = (workspace.growth(series=three, engine=name) for name in ("exact", "stanli"))
    assert sampled.table["verdict"].equals(exact.table["verdict"])
    assert sampled.table["midpoint"][:2].to_list() == pytest.approx(
        exact.table["midpoint"][:2], abs=0.1
    )
    assert sampled.table["converged"].to_list() == [True, True, None]
    assert sampled.table["rhat"].max() < 1.01 < 400 < sampled.table["ess"].min()
    draws = sampled["draws"].filter(series="down")
    assert draws.select("chain", "draw").row(-1) == (4, 1000)
    assert draws["midpoint"].mean() == pytest.approx(sampled.table["midpoint"][1])


def test_chains_that_did_not_converge_give_no_estimate(workspace, three):
    need_stan("stanli")
    result = workspace.growth(series=three.filter(series="up"), draws=20)
    assert result.table.row(0)[1:6] == (None,) * 5
    assert result.table["converged"].to_list() == [False]
    assert result["fitted"]["fitted"].count() == len(result["draws"]) == 0
    assert "Stan did not converge" in result.notes[0]


def test_without_a_sampler_only_sampling_is_refused(workspace, three, monkeypatch):
    monkeypatch.setattr(sampler, "find_spec", lambda name: None)
    assert len(workspace.growth(series=three)) == 3
    assert len(workspace.growth(series=three, engine="exact", draws=500)) == 3
    with pytest.raises(WorkbenchError, match=r"needs PyStan 3.*--engine stanli"):
        workspace.growth(series=three, engine="stan")
    with pytest.raises(WorkbenchError, match="needs the package stanli"):
        workspace.growth(series=three, draws=500)
