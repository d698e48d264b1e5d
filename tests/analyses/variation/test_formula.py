import math

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from scipy.stats import chi2

from tests.conftest import lacking
from tests.corpora import add_corpus
from tests.lme4_models import choices
from workbench import WorkbenchError
from workbench.core.errors import Cancelled
from workbench.core.task import Task
from workbench.stats.mixed import fitting, library
from workbench.stats.mixed.assessment import Scores

FORMS = {"will": '"will" verb:[]', "shall": '"shall" verb:[]'}
MODEL = "variant ~ year + genre + (1 | author) + (1 | verb.word)"
LEADS = {"go": 1.5, "be": 0, "do": 0, "see": 0, "say": 0, "get": -1.5}


@pytest.fixture(autouse=True)
def _glmm():
    if library.find_spec("glmm") is None:
        lacking("glmm")


@pytest.fixture
def corpus(workspace):
    """`shall` gains 0.02 in log odds a year, and 1 in talk. Each author has a habit."""
    random, documents = np.random.default_rng(1), []
    habits = random.normal(0, 0.5, 30)
    for number, year in enumerate(range(1850, 1970)):
        verbs, is_talk = random.choice(list(LEADS), 25), number % 2
        log_odds = 0.02 * (year - 1930) + is_talk + habits[number // 4]
        chosen = random.random(25) < expit(log_odds + np.array([LEADS[verb] for verb in verbs]))
        modals = np.where(random.random(25) < 0.15, "gonna", np.where(chosen, "shall", "will"))
        text = " ".join(f"{modal} {verb}" for modal, verb in zip(modals, verbs, strict=True))
        author = "Anonymous" if number < 4 else f"author {number // 4}"
        fields = {"genre": "talk" if is_talk else "print", "author": author}
        documents.append((f"d{year}", year, text, fields))
    return add_corpus(workspace, "c", documents)


def row(table, **keys):
    return table.filter(**keys).row(0, named=True)


def test_planted_effects_and_leaders_are_recovered(corpus):
    result = corpus.alternation(variant=FORMS, formula=MODEL)
    assert result.names == ["terms", "random", "tests", "fit", "predicted", "hits"]
    for term, planted in (("year", 0.02), ("genre=talk", 1)):
        found = row(result.table, term=term)
        assert abs(found["estimate"] - planted) < 3 * found["standard_error"] < planted / 2
        assert found["odds_ratio_low"] == pytest.approx(math.exp(found["low"]))
    verbs = result["random"].filter(grouping="verb.word", kind="effect")
    assert (verbs["level"][0], verbs["level"][-1]) == ("go", "get")
    assert verbs["low"][0] < LEADS["go"] < verbs["high"][0]
    assert verbs["years_ahead"][0] * result.table["estimate"][1] == pytest.approx(
        verbs["estimate"][0]
    )
    authors = result["random"].filter(grouping="author", kind="effect")["level"]
    assert len(authors) == 29 + 4  # each anonymous text is a group of its own
    assert result["fit"].select("held_out", "folds").row(0) == ("author", 5)
    assert 0.7 < result["fit"]["held_out_c"].item() < result["fit"]["c"].item()


def test_each_row_opens_its_lines(corpus):
    result = corpus.alternation(variant=FORMS, formula=MODEL)
    hits = result["hits"]
    assert len(result.lines(2)) == hits.filter(genre="talk").height
    for table in ("terms", "random", "tests", "fit"):
        assert len(result.lines(0, table)) == hits.height
    last = result["random"].height - 1
    assert set(result.lines(last, "random").table["verb"]) == {"get"}
    assert len(result.lines(last, "random")) == result["random"]["hits"][last]
    for number, point in list(enumerate(result["predicted"].iter_rows(named=True)))[::7]:
        lines = result.lines(number, "predicted").table
        assert lines.height == point["hits"]
        assert (lines["variant"] == "shall").mean() == pytest.approx(point["observed"])
        assert set(lines["genre"]) == {point["level"].removeprefix("genre=")}


def test_predictions_follow_from_the_coefficients(workspace):
    data = choices().filter((pl.col("genre") != "talk") | ~pl.col("year").is_between(1820, 1900))
    result = workspace.alternation(data=data, formula="y ~ year * genre + length + (1 | verb)")
    beta, centre = dict(result.table["term", "estimate"].rows()), int(data["year"].median())
    talk = result["predicted"].filter(level="genre=talk")
    log_odds = beta["(intercept)"] + beta["genre=talk"] + beta["length"] * data["length"].mean()
    log_odds += (beta["year"] + beta["year:genre=talk"]) * (talk["year"].to_numpy() - centre)
    assert talk["probability"].to_numpy() == pytest.approx(expit(log_odds))
    assert ((talk["low"] < talk["probability"]) & (talk["probability"] < talk["high"])).all()
    groups = np.random.default_rng(1).normal(0, result["random"]["estimate"][0], 100_000)
    assert talk["average"][0] == pytest.approx(expit(log_odds[0] + groups).mean(), abs=0.003)
    assert talk.filter(hits=0)["year"].is_between(1820, 1900).all()
    assert talk["observed"].null_count() == (talk["hits"] == 0).sum() > 0


def test_the_units_of_a_number_change_only_its_estimate(workspace):
    data = choices().with_columns(far=1e6 + pl.col("year") * 1e-3)
    year, far = (
        workspace.alternation(data=data, formula=f"y ~ {name} + (1 + {name} | verb)")
        for name in ("year", "far")
    )
    assert far.table["estimate"][1] == pytest.approx(1000 * year.table["estimate"][1], rel=1e-3)
    assert far.table["p_value"][1] == pytest.approx(year.table["p_value"][1], rel=1e-2)


def test_three_variants_are_each_set_against_the_first(corpus):
    three = FORMS | {"gonna": '"gonna" verb:[]'}
    for options in ({"formula": "variant ~ genre + (1 | author)"}, {"predictors": "genre"}):
        result = corpus.alternation(variant=three, **options)
        assert result.table["outcome"].to_list() == ["shall", "shall", "gonna", "gonna"]
        alone = corpus.alternation(variant=FORMS, **options).table["estimate"].to_list()
        assert result.table["estimate"][:2].to_list() == pytest.approx(alone, abs=1e-4)
        assert set(result.lines(2).table["variant"]) == {"will", "gonna"}
        assert "‘gonna’ against ‘will’" in result.finding


def test_the_outcome_a_term_and_a_grouping_may_be_codes(corpus, tmp_path):
    query = 'modal:"will|shall" verb:[]'
    hits = corpus.search(query).table
    codes = hits.select("hit", "anchor", form="modal", talk=pl.col("genre") == "talk", act="verb")
    codes.write_csv(tmp_path / "codes.csv")
    corpus.code_import("mine", tmp_path / "codes.csv")
    coded = corpus.alternation(
        query,
        coding="mine",
        formula="relevel(form, ref = 'will') ~ year + talk + (1 | author) + (1 | act)",
    )
    usual = corpus.alternation(variant=FORMS, formula=MODEL)
    assert coded.table["estimate"].to_list() == pytest.approx(usual.table["estimate"], abs=1e-4)


def test_periods_are_terms(corpus):
    result = corpus.alternation(
        variant=FORMS, formula="variant ~ period", periods="1850-99,1900-49"
    )
    hits = result["hits"].with_columns(late=pl.col("year") >= 1900)
    early, late = (hits.filter(late=side)["variant"].eq("shall").mean() for side in (False, True))
    assert result.table["term"].to_list() == ["(intercept)", "period=1900-1949"]
    assert result.table["odds_ratio"][1] == pytest.approx(late / (1 - late) * (1 - early) / early)
    assert result["predicted"]["probability"].to_list() == pytest.approx([early, late])
    assert hits["year"].max() == 1949


def test_without_random_effects_the_errors_allow_for_units(corpus, workspace):
    result = corpus.alternation(variant=FORMS, formula="variant ~ year", hold="genre")
    listed = corpus.alternation(variant=FORMS, predictors="year")
    for column in ("standard_error", "p_value"):
        assert result.table[column][1] == pytest.approx(listed.table[column][1])
    test = row(result["tests"], term="year")
    assert test["p_value"] > 1000 * chi2.sf(test["chi_square"], 1)
    naive, by_author = (
        workspace.alternation(data=result["hits"], formula="variant ~ year + genre", unit=unit)
        for unit in (None, "author")
    )
    assert by_author.table["standard_error"][1] > 1.3 * naive.table["standard_error"][1]
    assert row(naive["tests"], term="year")["p_value"] == pytest.approx(
        chi2.sf(test["chi_square"], 1)
    )


def test_what_the_formula_lacks_of_the_design_is_said(corpus):
    finding = corpus.alternation(variant=FORMS, formula="variant ~ year + (1 | verb.word)").finding
    assert finding.endswith("(No effect for the author; not held constant: genre.)")
    assert "No effect" not in corpus.alternation(variant=FORMS, formula=MODEL).finding


def test_c_and_accuracy_by_all_pairs():
    random = np.random.default_rng(1)
    log_odds, trials = random.integers(-3, 4, 40) / 2, random.integers(1, 5, 40)
    successes = random.binomial(trials, expit(log_odds))
    up, down = log_odds.repeat(successes), log_odds.repeat(trials - successes)
    scores = Scores.of(log_odds, successes, trials)
    assert scores.c == pytest.approx((np.sign(up[:, None] - down).mean() + 1) / 2)
    assert scores.accuracy == pytest.approx(((up > 0).sum() + (down <= 0).sum()) / trials.sum())


def test_a_groups_own_effect_does_not_help_to_predict_it_when_it_is_held_out(workspace):
    fit = workspace.alternation(data=choices(), formula="y ~ 1 + (1 | author)")["fit"]
    assert fit["held_out_c"].item() < 0.55 < 0.7 < fit["c"].item()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ rare + (1 | verb)", r"Separation: only one of .* where rare is yes.*\(1 \| rare\)"),
        ("y ~ year + telling", "Separation: the term telling"),
        ("y ~ colour", "no column 'colour'"),
        ("y ~ system(year)", "no function 'system'"),
        ("y ~ eval(parse(text = 'x'))", "no function 'eval'"),
        ("y ~ log(length - 1)", "needs numbers above 0"),
        ("y ~ log(genre)", "genre must hold numbers"),
        ("y ~ ns(length, 9)", "below the number of different values"),
        ("y ~ ns(year, knots = 3)", r"Write .* as ns\(year, df = 3\)"),
        ("y ~ relevel(genre, 'verse')", "no value of genre 'verse'"),
        ("y ~ dirty", r"dirty looks like numbers, but 'about 8'.*factor\(dirty\)"),
        ("y ~ same", "the same same"),
        ("y ~ year + (1 | same)", "cannot be a random effect"),
        ("y ~ year + (1 | id)", "1,500 effects for 1,500 hits"),
        ("y ~ year + (length + I(2 * length) | verb)", "follows from the others"),
        ("y ~ factor(id)", r"1,500 coefficients.*\(1 \| "),
        ("author ~ year", "2 to 12 values"),
        ("cbind(y, genre) ~ year", "two columns of counts"),
    ],
)
def test_a_model_that_cannot_be_fitted_says_why(workspace, formula, message):
    number = pl.int_range(pl.len())
    data = choices().with_columns(
        rare=pl.when(y=1, length=1).then(pl.lit("yes")).otherwise(pl.lit("no")),
        telling=pl.col("y") * 10 + pl.col("length"),
        dirty=pl.col("length").cast(pl.String).replace("8", "about 8"),
        same=pl.lit("x"),
        id=number,
    )
    with pytest.raises(WorkbenchError, match=message):
        workspace.alternation(data=data, formula=formula)


def test_a_singular_fit_and_a_collinear_term_are_named(workspace):
    formula = "y ~ length + I(2 * length) + (1 | verb) + (1 | noise)"
    result = workspace.alternation(data=choices(), formula=formula)
    assert result.finding.endswith("(Collinear: I(2 * length); singular fit for noise.)")
    assert result.table.row(2)[1:7] == (None,) * 6
    assert row(result["tests"], term="(1 | noise)")["p_value"] == pytest.approx(1, abs=0.01)


def test_a_fit_that_did_not_converge_gives_no_estimates(workspace, monkeypatch):
    monkeypatch.setattr(library, "_call", lambda *arguments: None)
    with pytest.raises(WorkbenchError, match="did not converge, so it has no estimates"):
        workspace.alternation(data=choices(), formula="y ~ year + (1 | verb)")


def test_without_glmm_only_random_effects_are_refused(workspace, monkeypatch):
    monkeypatch.setattr(library, "find_spec", lambda name: None)
    assert workspace.alternation(data=choices(), formula="y ~ year * genre")["tests"].height == 3
    with pytest.raises(WorkbenchError, match="no build for Intel Macs"):
        workspace.alternation(data=choices(), formula="y ~ year + (1 | verb)")


def test_a_large_model_is_fitted_apart_and_can_be_cancelled(workspace, monkeypatch):
    options = {"data": choices(), "formula": "y ~ year + (1 | verb)"}
    here = workspace.alternation(**options).table
    monkeypatch.setattr(fitting.Model, "is_large", True)
    assert workspace.alternation(**options).table.equals(here)
    with pytest.raises(Cancelled), Task(lambda *progress: task.cancel()) as task:
        workspace.alternation(**options)


def test_a_table_as_people_save_it(workspace, tmp_path):
    data = choices(400).select("y", "length", "genre", "verb").with_columns(pl.col("length") / 2)
    clean = workspace.alternation(data=data, formula="y ~ length + genre + (1 | verb)").table
    text = data.rename({"length": "Word Length", "y": "Y"}).write_csv(separator=";")
    text = text.replace(".", ",").replace("talk", "talk ") + "1;NA;news;v001\n;;;\n0;2;;v001\n"
    (tmp_path / "mine.csv").write_text(text, encoding="utf-8-sig")
    formula = "y ~ `word length` + genre + (1 | verb)"
    result = workspace.alternation(data=tmp_path / "mine.csv", formula=formula)
    assert result.table["estimate"].to_list() == pytest.approx(clean["estimate"], abs=1e-5)
    assert "Left out: 2 rows with no word length or genre." in result.notes
    assert result.lines(3).table.height == data.filter(genre="talk").height


def test_values_that_differ_only_in_case_are_pointed_out(workspace):
    genre = pl.when(length=1, genre="talk").then(pl.lit("Talk")).otherwise("genre")
    result = workspace.alternation(data=choices().with_columns(genre=genre), formula="y ~ genre")
    assert "‘Talk’ and ‘talk’ count as two values" in result.finding


def test_an_attribute_of_a_region_is_a_term_and_a_grouping(workspace, tmp_path):
    data, lines = choices(600), []
    for (author,), own in data.group_by("author", maintain_order=True):
        lines.append(f'<text id="{author}" year="{own["year"][0]}">')
        for y, pronoun, verb in own.select("y", "pronoun", "verb").rows():
            lines += [f'<u who="{verb}" sex="{pronoun}">', "<s>", "ab"[y], "</s>", "</u>"]
        lines.append("</text>")
    (tmp_path / "talk.vrt").write_text("\n".join(lines), encoding="utf-8")
    workspace.import_corpus("talk", tmp_path / "talk.vrt", model="none")
    found = workspace.corpus("talk").alternation(
        variant={"a": '"a"', "b": '"b"'}, formula="variant ~ u_sex + (1 | u_who) + (1 | document)"
    )
    wanted = workspace.alternation(data=data, formula="y ~ pronoun + (1 | verb) + (1 | author)")
    assert found.table["estimate"].to_list() == pytest.approx(wanted.table["estimate"], abs=1e-4)


def test_a_session_holds_the_table_and_reruns(workspace, tmp_path):
    choices(400).write_csv(tmp_path / "mine.csv")
    workspace.alternation(data=tmp_path / "mine.csv", formula="y ~ year + (1 | verb)", session="s")
    (tmp_path / "mine.csv").unlink()
    for fresh, source in ((False, "cache"), (True, "rerun")):
        rerun = workspace.run("session run", name="s", fresh=fresh).table
        assert rerun.select("result", "source").row(0) == ("same", source)


def test_a_code_for_does_not_apply_is_pointed_out(workspace):
    data = choices().with_columns(pl.col("form").replace("a", "-"))
    notes = workspace.alternation(data=data, formula="form ~ year").notes
    assert any("--variants-from form=b,c" in note for note in notes)


def test_a_session_caches_a_model_of_hits(corpus, workspace, monkeypatch):
    first = corpus.alternation(variant=FORMS, formula=MODEL, session="s", step="model")
    with monkeypatch.context() as patch:
        patch.setattr(fitting, "fit_model", None)
        rerun = workspace.run("session run", name="s").table
        assert rerun.select("result", "source").row(0) == ("same", "cache")
        again = workspace.step("s", "model")
        assert (again.names, again.finding) == (first.names, first.finding)
        assert again["tests"].equals(first["tests"])
    assert again["hits"].equals(first["hits"])
    assert len(again.lines(2)) == len(first.lines(2))


def test_the_finding_agrees_with_the_tables(corpus, workspace):
    for options in ({"formula": MODEL}, {"predictors": "year,genre"}):
        result = corpus.alternation(variant=FORMS, **options)
        decade = math.exp(10 * row(result.table, term="year")["estimate"])
        assert f"‘shall’ against ‘will’ rise by {decade - 1:.0%} a decade" in result.finding
        assert f"multiplies its odds by {result.table['odds_ratio'][2]:.2f} (" in result.finding
    crossed = corpus.alternation(variant=FORMS, formula="variant ~ year * genre + (1 | author)")
    p_value = crossed.table["p_value"][3]
    assert (
        f"No clear difference in the change was found by genre (p = {p_value:.2f}"
        in crossed.finding
    )
    bent = corpus.alternation(variant=FORMS, formula="variant ~ ns(year, 3) + (1 | author)")
    last = bent["predicted"].row(-1, named=True)
    assert f"to {last['probability']:.0%} in {last['year']}." in bent.finding

    shuffled = choices().with_columns(pl.col("y").shuffle(1))
    nothing = workspace.alternation(data=shuffled, formula="y ~ year + genre + (1 | verb)")
    assert nothing.table["p_value"][1:].min() > 0.05
    assert nothing.finding.startswith("No clear change was found in the odds of ‘y = 1’")
    assert "No other term has a clear effect" in nothing.finding
    for options in ({"formula": "variant ~ year"}, {"hold": "none"}):
        few = corpus.alternation(variant=FORMS, where="year >= 1966", **options)
        assert few.finding.startswith("There is too little to tell")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variant": FORMS, "formula": MODEL, "predictors": "genre"}, "--predictors does nothing"),
        ({"variant": FORMS, "periods": "10"}, "--periods does nothing"),
        ({"query": '"will"'}, "--variant NAME=QUERY twice"),
        ({"query": '"will"', "formula": MODEL}, "needs competing forms"),
        ({"data": choices(9), "formula": MODEL}, "takes no CORPUS"),
        ({"variant": FORMS, "formula": "variant ~ genra"}, "Did you mean 'genre'"),
    ],
)
def test_options_that_do_not_go_together(corpus, options, message):
    with pytest.raises(WorkbenchError, match=message):
        corpus.alternation(**options)
