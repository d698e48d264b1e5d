import numpy as np
import polars as pl
import pytest

from tests.sampling import need_stan
from tests.series import YEARS, logistic, simulate, simulate_share
from workbench.core.phrases import number

FLAT = np.full(len(YEARS), 5e-5)


def table(**series):
    return pl.concat(
        pl.DataFrame({"series": name, "year": s.years, "count": s.counts, "size": s.sizes})
        for name, s in series.items()
    ).cast({"year": pl.Int64, "count": pl.Int64, "size": pl.Int64})


def fitted(workspace, rates, **options):
    series = table(it=simulate(np.random.default_rng(1), rates))
    result = workspace.growth(series=series, **options)
    return result, result.table.row(0, named=True)


def test_a_curve_is_told_in_the_unit_of_its_figure(workspace):
    result, row = fitted(workspace, logistic(1900, 0.1, 5e-5))
    assert row["late_per_million"] == pytest.approx(1e6 * row["late_rate"])
    assert row["late_per_million"] == pytest.approx(
        result.figures[0].panels[0].layers[-1].y[-1], 0.01
    )
    assert "late_per_million" in result.first_columns("curves")
    assert result.finding == (
        f"The rate of ‘it’ rises from 0 to {number(row['late_per_million'])} per million, fastest "
        "in {midpoint:.0f} (95% CI {midpoint_low:.0f} to {midpoint_high:.0f}).".format(**row)
    )


def test_a_share(workspace):
    series = table(it=simulate_share(np.random.default_rng(1), logistic(1900, -0.08, 0.9, 0.2)))
    result = workspace.growth(series=series, measure="share")
    assert (
        "falls from {early_rate:.0%} to {late_rate:.0%}".format(**result.table.row(0, named=True))
        in result.finding
    )


@pytest.mark.parametrize(
    ("rates", "verdict", "words"),
    [
        (FLAT, "flat", "is flat"),
        (FLAT / 500, "unclear", "No clear change was found"),
        (FLAT / 15_000, "unclear", "There is too little to tell"),
        (np.linspace(2e-6, 4e-6, len(YEARS)), "rise", "rises gradually"),
        (logistic(2010, 0.1, 5e-5), "unfinished", "do not span the whole change"),
        (logistic(1850, 0.2, 5e-5) * logistic(1950, -0.2, 1), "poor fit", "not along one S-curve"),
    ],
)
def test_each_verdict(workspace, rates, verdict, words):
    result, row = fitted(workspace, rates)
    assert row["verdict"] == verdict
    assert words in result.finding
    if "factor of" in result.finding:
        assert f"by a factor of {number(row['ratio'])} (95% CI" in result.finding


def test_several_series(workspace):
    rng = np.random.default_rng(1)
    rates = {"up": logistic(1900, 0.1, 5e-5), "down": logistic(1900, -0.1, 5e-5), "level": FLAT}
    result = workspace.growth(series=table(**{n: simulate(rng, r) for n, r in rates.items()}))
    assert result.finding == "Of 3 series, 1 rises (‘up’); 1 falls (‘down’); 1 is flat."


def test_it_says_whether_stan_converged(workspace):
    need_stan("stanli")
    result, row = fitted(workspace, logistic(1900, 0.1, 5e-5), engine="stanli")
    assert result.finding.endswith(f"(Stan converged, R-hat {row['rhat']:.3f}.)")
    result, _ = fitted(workspace, logistic(1900, 0.1, 5e-5), draws=20)
    assert "its curve has no estimates" in result.finding
    assert "Stan did not converge" in result.finding


def test_asking_for_the_draws_chooses_stanli(workspace, cli, tmp_path):
    need_stan("stanli")
    series = table(it=simulate(np.random.default_rng(1), logistic(1900, 0.1, 5e-5)))
    series.write_csv(tmp_path / "series.csv")
    assert (
        cli("growth", "--series", tmp_path / "series.csv", "--table", "draws").table.height == 4000
    )
