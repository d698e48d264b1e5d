"""Figures for print: what the user can set, and what is drawn for periods, names and groups."""

import io
import re
from random import Random
from xml.etree import ElementTree

import matplotlib.figure
import matplotlib.image
import numpy as np
import pytest
from matplotlib.colors import to_rgb

from tests.corpora import PASSIVE, add_corpus
from workbench import WorkbenchError
from workbench.core.figure import Figure, Layer, Panel
from workbench.core.figure_style import inches
from workbench.output.figures import matplotlib_figure, rendered
from workbench.query.naming import query_name

GO = '[lemma="go"] [pos="IN"]'
ODD = ["$\\frac{$", "_a", "<b>&amp;", "x\x01\x1b[31m", "$1$2"]


@pytest.fixture
def corpus(workspace):
    random = Random(1)

    def text(year):
        words = [random.choice(["on", "in", "at", "by", *ODD]) for _ in range(40)]
        return " | ".join(f"we/we/PRP go/go/VB {word}/{word}/IN" for word in words[: year // 50])

    def fields(year):
        return {
            "genre": "ab"[year // 4 % 2],
            "place": "ac"[year // 8 % 2],
            "scribe": str(year // 4 % 9),
        }

    texts = [(f"d{year}", year, text(year), fields(year)) for year in range(1700, 1820, 4)]
    return add_corpus(workspace, "c", texts, ("word", "lemma", "pos"))


def svg_texts(drawing):
    return [
        "".join(each.itertext()) for each in ElementTree.fromstring(drawing).findall(".//{*}text")
    ]


def has_colour(png):
    pixels = matplotlib.image.imread(io.BytesIO(png))[:, :, :3]
    return np.ptp(pixels, axis=2).max() > 0.01


def test_the_command_line_sets_texts_size_and_greyscale(cli, corpus, tmp_path):
    style = ["--title", "Going $5 or $6", "--x-label", "Decade", "--y-label", "Rate"]
    cli("frequency", "c", GO, "--plot", tmp_path / "f.svg", *style)
    texts = svg_texts((tmp_path / "f.svg").read_bytes())
    assert {"Going $5 or $6", "Decade", "Rate"} <= set(texts)
    assert "period" not in texts
    for name, switch in (("grey.png", ["--greyscale"]), ("colour.png", [])):
        plot = ["--plot", tmp_path / name, "--figure-size", "10.16x7.62cm"]
        cli("frequency", "c", GO, "--group", "genre", *plot, *switch)
        assert matplotlib.image.imread(tmp_path / name).shape[:2] == (900, 1200)
        assert has_colour((tmp_path / name).read_bytes()) != bool(switch)


@pytest.mark.parametrize("size", ["6x4", "6 X 4 in", "6,4", "152.4x101.6mm", "15,24cm × 10,16cm"])
def test_a_size_may_be_written_in_several_ways(size):
    assert inches(size) == pytest.approx((6, 4))


@pytest.mark.parametrize("size", ["6", "wide", "0x4", "800x600", "-6x4"])
def test_an_impossible_size_is_refused_before_the_step_is_recorded(workspace, corpus, size):
    with pytest.raises(WorkbenchError, match="--figure-size"):
        corpus.frequency(GO, figure_size=size, session="s")
    assert not len(workspace.session_list())


def test_python_gets_the_matplotlib_figure(corpus):
    result = corpus.frequency(GO, title="Going", figure_size=(5, 3))
    figure = result.figure(y_label="Rate")
    assert isinstance(figure, matplotlib.figure.Figure)
    assert (figure.get_suptitle(), figure.axes[0].get_ylabel()) == ("Going", "Rate")
    assert tuple(figure.get_size_inches()) == (5, 3)
    assert list(figure.axes[0].lines[0].get_ydata()) == result.table["per_million"].to_list()
    assert result.figure().axes[0].get_ylabel() == "hits per million tokens"
    assert result.figure("productivity").get_suptitle().startswith("Productivity")
    with pytest.raises(WorkbenchError, match="no option 'colour'"):
        result.figure(colour="red")


def test_a_style_is_kept_in_the_step_and_changes_no_result(workspace, corpus):
    corpus.search(GO, session="s", step="hits")
    corpus.frequency("step:hits", session="s", step="rate", title="First", greyscale=True)
    corpus.frequency("step:hits", session="s", step="rate", figure="productivity", title="Types")
    workspace.sql("SELECT sum(hits) FROM steps.rate", session="s")
    workspace.session_edit("s", "rate", set=["title=Second", "x-label=Decade"])
    workspace.session_edit("s", "hits", set="title=Examples")
    assert set(workspace.session_show("s").table["state"]) == {"current"}
    assert set(workspace.session_run("s", fresh=True).table["result"]) == {"same"}
    result = workspace.step("s", "rate")
    assert result.figure().get_suptitle() == "Second"
    assert result.figure().axes[0].get_xlabel() == "Decade"
    assert result.figure("productivity").get_suptitle() == "Types"
    assert not has_colour(rendered(result.figure_data(), "png"))
    workspace.session_edit("s", "rate", set="title=")
    assert workspace.step("s", "rate").figure().get_suptitle() == "Frequency of go IN"


@pytest.mark.parametrize(
    ("query", "name"),
    [
        (PASSIVE, "MD be VBN"),
        ('[pos="VB" & lemma="go"] []{0,3} @"to|into"%c within s', "go (VB) … to/into"),
        ('"the"? [word="happi.*"]', "(the) happi*"),
        ('"a|b|c|d|e|f"\n[pos!="NN"] []', "a/b/c/… not NN _"),
        (r'[pos="DT" & word!="[^\p{L}\p{N}]*"] [pos="JJ"]', "DT JJ"),
        ("{go}_VB * _IN", "go (VB) * IN"),
        ("node: IP*\nquery: (NP-SBJ precedes VB*)", "NP-SBJ precedes VB*"),
        ("SELECT cpos\nFROM c.tokens", "the hits chosen with SQL"),
    ],
)
def test_a_query_has_a_short_name(query, name):
    assert query_name(query) == name


def test_titles_and_legends_have_names_in_place_of_queries(workspace, corpus):
    corpus.search(GO, session="s", step="going_places")
    results = {
        "go IN": corpus.frequency(GO, beside={"we": '"we"'}),
        "Stages of go IN, by frequency": corpus.periodize(GO, resamples=1),
        "go IN ": corpus.collexemes(GO, against='"we" [pos="VB"]'),
        "Frequency of going places": corpus.frequency("step:going_places", session="s"),
    }
    for name, result in results.items():
        texts = svg_texts(rendered(result.figure_data(), "svg"))
        assert name.strip() in texts
        assert not re.search(r"\[(pos|lemma)=|step:", " ".join(texts))


def test_a_period_is_drawn_over_its_span(workspace, corpus):
    bars = workspace.corpus_show("c", periods="40").figure().axes[0].patches
    assert [(bar.get_x(), bar.get_width()) for bar in bars] == [
        (n, 40) for n in range(1680, 1801, 40)
    ]
    periods = "1700-1789,1790-1799,1800-1809,1810-1819"
    for result in (corpus.frequency(GO, periods=periods), corpus.wordlist(periods=periods)):
        axes = result.figure().axes[0]
        assert list(axes.lines[0].get_xdata()) == [1745, 1795, 1805, 1815]
        assert axes.get_xlim() == pytest.approx((1700, 1820), abs=2)
    stages = corpus.periodize(GO, periods="1700-1759,1760-1819", stages=2, resamples=1)
    assert stages.figure().axes[0].get_xlim() == pytest.approx((1700, 1820), abs=2)
    panels = corpus.collexemes(GO, by_period=True, periods="1700-1759,1760-1819").figure().axes
    assert [axes.get_title("left") for axes in panels] == ["1700-1759", "1760-1819"]


@pytest.mark.parametrize("greyscale", [False, True])
def test_ordered_bands_go_from_light_to_dark(corpus, greyscale):
    result = corpus.surprisal(GO, slot="matchend", periods=100, unit="document")
    bars = result.figure("bands", greyscale=greyscale).axes[0].containers
    lightness = [np.dot(each[0].get_facecolor()[:3], [0.3, 0.59, 0.11]) for each in bars]
    assert len(lightness) == 5
    assert (np.diff(lightness) < -0.08).all()


def test_many_groups_become_small_panels(corpus):
    result = corpus.frequency(GO, group="scribe", periods=60)
    panels = result.figure().axes
    assert [axes.get_title("left") for axes in panels] == list("012345678")
    for axes in panels:
        own = result.table.filter(result.table["group"].cast(str) == axes.get_title("left"))
        assert list(axes.lines[-1].get_ydata()) == own["per_million"].to_list()
        assert axes.get_ylim()[1] >= result.table["per_million"].max()


def test_grey_series_differ_in_more_than_their_shade():
    def drawn(kind):
        layers = [Layer(kind=kind, x=[0, 1], y=[n, n + 1], label=f"s{n}") for n in range(6)]
        figure = Figure(name="f", title="", panels=[Panel(layers=layers)])
        return matplotlib_figure(figure.with_settings({"greyscale": True})).axes[0]

    assert len({line.get_marker() for line in drawn("line").lines}) == 6
    bars = [each[0] for each in drawn("bars").containers]
    assert len({bar.get_hatch() or to_rgb(bar.get_facecolor()) for bar in bars}) == 6


def test_each_field_of_an_overview_has_its_own_legend(workspace, corpus):
    figure = workspace.corpus_show("c").figure()
    legends = [axes.get_legend() for axes in figure.axes[1:]]
    assert [[text.get_text() for text in each.texts] for each in legends] == [
        ["a", "b"],
        ["a", "c"],
    ]
    assert not figure.legends


def test_large_numbers_are_written_out(workspace):
    result = workspace.run("sql", "FROM (VALUES (1, 0), (2, 4000000)) t(x, y)", y="y")
    assert "2,000,000" in svg_texts(rendered(result.figure_data(), "svg"))


def test_labels_never_overlap_and_the_weightiest_is_always_written():
    x, y = np.random.default_rng(1).normal(size=(2, 200)).tolist()
    texts = [f"word{n}" for n in range(200)]
    many = Layer(kind="points", x=x, y=y, texts=texts, weights=[1] * 200, label="new")
    one = Layer(kind="points", x=[0], y=[0], texts=["commonest"], weights=[9], label="old")
    figure = matplotlib_figure(Figure(name="f", title="", panels=[Panel(layers=[many, one])]))
    figure.draw_without_rendering()
    labels = figure.axes[0].texts
    assert labels[0].get_text() == "commonest"
    boxes = [matplotlib.text.Text.get_window_extent(each).padded(-1) for each in labels]
    assert len(boxes) > 50
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_corpus_text_stays_text(corpus):
    results = [
        corpus.collexemes(GO, slot="matchend", title=" ".join(ODD) * 9),
        corpus.frequency('"go" w:[word="[_$].*"]', group="w.word"),
        corpus.wordlist(),
    ]
    for result in results:
        assert {"$\\frac{$", "_a", "$1$2"} <= set(svg_texts(rendered(result.figure_data(), "svg")))
        result.figure().savefig(io.BytesIO(), format="svg")  # with the user's own settings
