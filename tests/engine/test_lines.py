"""Analyses of concordance lines take their rates from the user's sizes, never from the lines."""

from importlib.util import find_spec

import numpy as np
import polars as pl
import pytest

from tests.line_sheets import import_lines, line, sheet, sketch_engine
from workbench.core.commands import commands
from workbench.core.errors import WorkbenchError
from workbench.store.lines import works_on

VERB = "verb:[pos='VBD'] 'her' 'way'"
LINES = [
    line("a", 1851, "made"),
    line("a", 1851, "found", left="she found/VBD/found her way and"),
    line("b", 1858, "made", "news"),
    line("c", 1872, "pushed"),
    line("d", 1879, "made"),
]
DECADES = {1850: 1_000_000, 1860: 3_000_000, 1870: 4_000_000}
BY_GENRE = "decade,fic,news\n1850,400000,600000\n1860,1000000,2000000\n1870,2000000,2000000"


def rates(workspace, query="<hit/>", **options):
    table = workspace.frequency("c", query, **options).table
    return table.select("period", "size", "hits", "per_million").rows()


def test_rates_use_the_sizes_and_a_period_with_no_line_has_none(workspace):
    import_lines(workspace, "c", sheet(LINES), sizes=DECADES)
    expected = [(1850, 10**6, 3, 3.0), (1860, 3 * 10**6, 0, 0.0), (1870, 4 * 10**6, 2, 0.5)]
    assert rates(workspace) == expected
    assert rates(workspace, VERB) == expected  # not the match in a context
    assert rates(workspace, where="year >= 1860") == expected[1:]
    assert rates(workspace, periods="1850-1869") == [(1850, 4 * 10**6, 3, 0.75)]
    assert workspace.frequency("c", VERB).table["types"].to_list() == [2, 0, 2]


def test_sizes_follow_the_fields_that_they_are_given_by(workspace):
    import_lines(workspace, "c", sheet(LINES), sizes=BY_GENRE)
    news = [
        (1850, 600_000, 1, pytest.approx(1 / 0.6)),
        (1860, 2 * 10**6, 0, 0),
        (1870, 2 * 10**6, 0, 0),
    ]
    assert rates(workspace, where="genre = 'news'") == news
    assert rates(workspace, group="genre")[3:] == news
    variants = {"made": "'made' 'her'", "other": "'found|pushed' 'her'"}
    assert [row[3] for row in rates(workspace, None, variant=variants)] == [2, 0, 0.25, 1, 0, 0.25]
    workspace.search("c", "<hit/>", where="genre = 'news'", session="s", step="news")
    assert rates(workspace, "step:news", session="s") == news


@pytest.mark.parametrize(
    "options",
    [
        {"where": "genre = 'fic'"},
        {"where": "year > 1850"},
        {"where": "document != 'c'"},
        {"group": "genre"},
        {"periods": 5},
        {"query": "<hit/> :: match.text_genre = 'fic'"},
    ],
    ids=str,
)
def test_a_part_of_unknown_size_has_no_rate(workspace, options):
    import_lines(workspace, "c", sheet(LINES), sizes=DECADES)
    options = {"query": "<hit/>", **options}
    result = workspace.frequency("c", **options)
    assert result.table["per_million"].count() == result.table["size"].count() == 0
    assert any("There are no rates" in note for note in result.notes)
    with pytest.raises(WorkbenchError, match="size"):
        workspace.periodize("c", **options)


def test_without_sizes_shares_and_types_work_and_rates_are_refused(workspace):
    import_lines(workspace, "c", sheet(LINES))
    variants = {"made": "'made' 'her'", "other": "'found|pushed' 'her'"}
    result = workspace.frequency("c", variant=variants)
    assert result.table["share"].to_list() == pytest.approx([2 / 3, 1 / 2, 1 / 3, 1 / 2])
    assert result.table["per_million"].count() == 0
    assert "frequency" not in [figure.name for figure in result.figures]
    assert workspace.periodize("c", VERB, by="types", min_hits=1)["periods"].height == 2
    for analysis in (workspace.periodize, workspace.growth):
        with pytest.raises(WorkbenchError, match="corpus sizes c"):
            analysis("c", "<hit/>")


def test_a_sample_is_scaled(workspace):
    expected = [(1850, 10**6, 30, 30), (1860, 3 * 10**6, 0, 0), (1870, 4 * 10**6, 20, 5)]
    import_lines(workspace, "c", sketch_engine(LINES, hits=50), sizes=DECADES)
    assert rates(workspace) == expected
    import_lines(workspace, "c", sheet(LINES), sizes=DECADES)
    whole = workspace.frequency("c", "<hit/>").table
    import_lines(workspace, "c", sheet(LINES), sizes=DECADES, hits=50)
    assert rates(workspace) == expected
    # Five lines tell no more for standing for fifty.
    scaled = workspace.frequency("c", "<hit/>").table
    assert scaled["per_million_high"].to_list() == pytest.approx(10 * whole["per_million_high"])
    assert workspace.periodize("c", "<hit/>")["periods"]["hits per million"][0] == pytest.approx(30)


def test_each_period_may_be_a_sample_of_its_own_number_of_hits(workspace):
    sizes = "decade,size,hits\n1850,1000000,30\n1860,3000000,0\n1870,4000000,200"
    import_lines(workspace, "c", sheet(LINES), sizes=sizes)
    assert rates(workspace, "'made' 'her'", periods="1850-1879") == [(1850, 8 * 10**6, 120, 15)]


def test_lines_that_the_sizes_do_not_cover_are_left_out_and_named(workspace):
    result = import_lines(workspace, "c", sheet(LINES), sizes="decade,size\n1850,1000000")
    assert any("do not cover 2 lines" in note for note in result.notes)
    assert rates(workspace) == [(1850, 10**6, 3, 3)]
    with pytest.raises(WorkbenchError, match="fit no line"):
        import_lines(workspace, "c", sheet(LINES), sizes={1950: 5})


def test_new_sizes_keep_the_codes_and_change_the_steps(workspace):
    import_lines(workspace, "c", sheet(LINES, keep=list("nyyyy")), sizes=DECADES, coding="k")
    assert rates(workspace, coding="k", session="s")[0] == (1850, 10**6, 2, 2)
    workspace.corpus_sizes("c", DECADES | {1850: 500_000})
    assert "different" in workspace.session_run("s").table.row(0)
    assert rates(workspace, coding="k")[0] == (1850, 500_000, 2, 4)
    assert workspace.sql("SELECT sum(size) FROM c.sizes").item() == 7_500_000
    with pytest.raises(WorkbenchError, match="lines"):
        workspace.sql("FROM period_sizes('c', 10)")


def test_what_needs_whole_texts_says_so(workspace):
    import_lines(workspace, "c", sheet(LINES), sizes=DECADES)
    corpus = workspace.folder.corpus("c")
    needed = {"query": "<hit/>", "word": "way", "model": "m", "where": "year < 1860"}
    for command in commands().values():
        fields = command.parameters.model_fields
        if command.is_analysis and not works_on(command.name, corpus) and "corpus" in fields:
            options = {name: value for name, value in needed.items() if name in fields}
            options = {
                n: value for n, value in options.items() if n != "model" or "build" in command.name
            }
            reason = "needs whole texts"
            if command.name in ("probe", "similar") and not find_spec("sentence_transformers"):
                reason = "need the extra"
            with pytest.raises(WorkbenchError, match=reason):
                getattr(workspace, command.python_name)(corpus="c", **options)
    for attempt in (
        lambda: workspace.frequency("c", "'house'"),
        lambda: workspace.collexemes("c", VERB),
        lambda: workspace.periodize("c", VERB, by="meaning"),
        lambda: workspace.usages("c", "<hit/>"),
        lambda: workspace.growth("c", verb="made"),
    ):
        with pytest.raises(WorkbenchError, match="needs whole texts"):
            attempt()


def test_simple_collexemes_take_the_words_totals(workspace):
    import_lines(workspace, "c", sheet(LINES), sizes=DECADES)
    totals = pl.DataFrame({"Lemma": ["Made", "found"], "Frequency": [8000, 1600]})
    result = workspace.collexemes("c", VERB, totals=totals)
    assert result.table.select("word", "observed", "expected").rows() == [
        ("made", 3, pytest.approx(8000 * 5 / 8e6)),
        ("found", 1, pytest.approx(1600 * 5 / 8e6)),
    ]
    assert any("pushed" in note for note in result.notes)


def bursty_lines(random, decades, rise=1):
    """In each decade 400 texts, of which 2% have ten hits each on average: 80 hits in all."""
    lines = []
    for number, decade in enumerate(decades):
        chance = 0.02 * (rise if number >= len(decades) / 2 else 1)
        for text in np.flatnonzero(random.random(400) < chance):
            own = line(f"{decade}-{text}", decade + text % 10, "made", left="she", right="")
            lines += [own._replace(right=[(str(n), "CD", "n")]) for n in range(random.poisson(10))]
    return lines


@pytest.mark.parametrize("table", ["decades", "texts", "years"])
def test_intervals_and_tests_allow_for_the_texts_with_no_hit(workspace, table):
    """Judged by the texts with hits alone, a decade's count would have an SD of 9, not of 30."""
    decades = range(1700, 1880, 10)
    sizes = pl.DataFrame({"decade": decades, "size": 10**6})
    if table == "texts":
        sizes = sizes.with_columns(texts=400)
    elif table == "years":
        sizes = pl.DataFrame({"year": range(1700, 1880), "size": 10**5})
    random = np.random.default_rng(1)
    import_lines(workspace, "c", sheet(bursty_lines(random, decades)), sizes=sizes)
    found = workspace.frequency("c", "<hit/>").table
    low, high = found["per_million_low"], found["per_million_high"]
    assert ((low <= 80) & (high >= 80)).sum() >= 16
    assert 90 < (high - low).mean() < (250 if table == "years" else 180)
    assert workspace.periodize("c", "<hit/>", resamples=2)["stages"].height == 1
    import_lines(workspace, "c", sheet(bursty_lines(random, decades, rise=4)), sizes=sizes)
    stages = workspace.periodize("c", "<hit/>", resamples=2)["stages"]
    assert stages["first"].to_list() == [1700, 1790]


@pytest.mark.parametrize(
    ("lines", "query", "subject"),
    [
        (LINES, "<hit/>", "the hits in c"),
        (LINES, "<hit> verb:[] [] [] </hit>", "the hits in c"),
        (LINES[:1] + LINES[2:3] + LINES[4:], "<hit/>", "made her way"),
        (LINES, "<hit> 'made' [] [] </hit>", "made _ _"),
    ],
)
def test_titles_say_what_the_hits_are(workspace, tmp_path, lines, query, subject):
    import_lines(workspace, "c", sheet(lines), sizes=DECADES)
    result = workspace.frequency("c", query, session="s")
    assert result.figures[0].title == f"Frequency of {subject}"
    workspace.session_report("s", output=str(tmp_path / "s.html"))
    assert f"Frequency of {subject}</h2>" in (tmp_path / "s.html").read_text("utf-8")


@pytest.mark.parametrize("sizes", [None, DECADES])
def test_the_methods_speak_of_rates_only_where_there_are_some(workspace, tmp_path, sizes):
    import_lines(workspace, "c", sheet(LINES), sizes=sizes)
    workspace.frequency("c", "<hit/>", session="s")
    workspace.session_report("s", output=str(tmp_path / "s.html"))
    text = (tmp_path / "s.html").read_text("utf-8")
    assert ("given per million tokens" in text) == bool(sizes)
    assert "punctuation included" not in text


@pytest.mark.parametrize(("lines", "warns"), [(12, True), (3, False)])
def test_sizes_beyond_the_years_of_the_lines_give_a_warning(workspace, lines, warns):
    rows = [line(f"t{n}", 1861, "made") for n in range(lines)]
    import_lines(workspace, "c", sheet(rows), sizes=dict.fromkeys((1850, 1860, 1870, 1880), 10**6))
    for result in (workspace.corpus_show("c"), workspace.frequency("c", "<hit/>")):
        assert any("cover 1850-1859 and 1870-1889" in note for note in result.notes) == warns
