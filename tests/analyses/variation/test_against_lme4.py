import json

import numpy as np
import polars as pl
import pytest

from tests.conftest import lacking
from tests.lme4_models import ANSWERS, MODELS, choices
from workbench import WorkbenchError
from workbench.stats.mixed.library import require_glmm

LME4 = json.loads(ANSWERS.read_text(encoding="utf-8"))
OUTCOMES = {"second of three": "b", "third of three": "c"}


@pytest.fixture(autouse=True)
def _glmm():
    try:
        require_glmm()
    except WorkbenchError:
        lacking("glmm")


def per_century(terms):
    """The factor from our estimates, which are per year, to R's."""
    return np.array([100.0 if "year" in term.split(":") else 1.0 for term in terms])


def assert_as_in_lme4(terms, estimates, errors):
    scale = per_century(terms["term"])
    ours, our_errors = scale * terms.select("estimate", "standard_error").to_numpy().T
    assert (np.abs(ours - np.array(estimates)) / np.array(errors)).max() < 0.1
    assert our_errors == pytest.approx(list(errors), rel=0.1)


@pytest.mark.parametrize("name", ["dative", "will-shall"])
def test_the_reference_models(workspace, data, name):
    folder = data / "reference" / "mixed"
    theirs = pl.read_csv(folder / f"{name}.lme4.csv")
    formula, height = theirs.filter(kind="loglik").select("term", "estimate").row(0)
    result = workspace.alternation(data=folder / f"{name}.csv", formula=formula)
    fixed = theirs.filter(kind="fixed")
    assert [term.replace("=", "") for term in result.table["term"][1:]] == list(fixed["term"][1:])
    assert_as_in_lme4(result.table, fixed["estimate"], fixed["se"])
    assert height - 0.1 < result["fit"]["log_likelihood"].item() < height + 0.1
    for kind in ("sd", "correlation"):
        ours = result["random"].filter(kind=kind)["estimate"].sort().to_list()
        assert ours == pytest.approx(theirs.filter(kind=kind)["estimate"].sort(), abs=0.02)


@pytest.mark.parametrize("name", MODELS)
def test_simulated_models(workspace, name):
    theirs, result = LME4[name], workspace.alternation(data=choices(), formula=MODELS[name])
    own = pl.col("outcome") == OUTCOMES.get(name, result.table["outcome"][0])
    assert_as_in_lme4(
        result.table.filter(own).drop_nulls("estimate"), theirs["estimate"], theirs["error"]
    )
    spreads = result["random"].filter(own, pl.col("kind") != "effect")
    for (grouping,), rows in spreads.group_by("grouping"):
        wanted = theirs["spread " + grouping.replace("author:text", "text:author")]
        ours = rows["estimate"] * per_century(rows["term"])
        assert ours.to_list() == pytest.approx(wanted, abs=0.02)
    assert any("singular" in note for note in result.notes) == bool(theirs["fit"][3])
    if name not in ("slopes on both", "random slope alone"):  # whose held-out fits take longer
        fit = result["fit"].filter(own).select("log_likelihood", "aic", "bic", "singular")
        assert fit.row(0) == pytest.approx(theirs["fit"], abs=0.1)


def test_each_groups_own_effect_and_its_interval(workspace):
    theirs = LME4["slopes"]
    table = workspace.alternation(data=choices(), formula=MODELS["slopes"])["random"]
    for grouping in ("author", "verb"):
        rows = table.filter(kind="effect", grouping=grouping).sort("term", "level")
        scale = per_century(rows["term"])
        errors = (rows["high"] - rows["low"]) / (2 * 1.96) * scale
        assert list(rows["estimate"] * scale) == pytest.approx(
            theirs[f"effect {grouping}"], abs=0.01
        )
        assert list(errors) == pytest.approx(theirs[f"effect error {grouping}"], rel=0.01)


def test_likelihood_ratios(workspace):
    tests = workspace.alternation(data=choices(), formula=MODELS["crossed"])["tests"]
    assert list(tests["term"]) == ["year", "genre", "(1 | author)", "(1 | verb)"]
    assert list(tests["chi_square"]) == pytest.approx(LME4["crossed"]["ratio"], abs=0.02)
    assert list(tests["degrees_of_freedom"]) == [1, 2, 1, 1]


def test_the_only_fixed_term_can_be_tested(workspace):
    data = choices().with_columns(one=1 + pl.col("length") * 1e-9)
    intercept = workspace.alternation(data=data, formula="y ~ 1 + (1 | verb)").table.row(
        0, named=True
    )
    test = workspace.alternation(data=data, formula="y ~ 0 + one + (1 | verb)")["tests"]
    wald = (intercept["estimate"] / intercept["standard_error"]) ** 2
    assert test["chi_square"][0] == pytest.approx(wald, rel=0.15)


def test_a_term_is_tested_beside_its_random_slope_and_without_its_interactions(workspace):
    tests = workspace.alternation(data=choices(), formula=MODELS["slopes"])["tests"]
    found = {row["term"]: row for row in tests.iter_rows(named=True)}
    names = ("slopes", "additive slopes", "random slope alone")
    whole, additive, no_year = (LME4[name]["fit"][0] for name in names)
    assert found["year:genre"]["chi_square"] == pytest.approx(2 * (whole - additive), abs=0.02)
    assert found["year"]["chi_square"] == pytest.approx(2 * (additive - no_year), abs=0.02)
    assert found["(year | verb)"]["degrees_of_freedom"] == 2
