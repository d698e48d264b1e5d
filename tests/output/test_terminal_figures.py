"""The same figures in the terminal."""

from textual.geometry import Region
from textual_hires_canvas import Canvas

from workbench.core.figure import Figure, Layer, Panel
from workbench.tui.views.drawing import Palette, PanelDrawing, Scale, shortened
from workbench.tui.views.plot import pages


def drawn(panel):
    canvas = Canvas(80, 12)
    palette = Palette(["red"], "", "", panel.series())
    PanelDrawing(canvas, panel, Region(0, 0, 80, 11), palette).draw()
    return ["".join(canvas.get_pixel(x, y)[0] for x in range(80)) for y in range(11)]


def test_a_bar_is_as_wide_as_its_period_and_large_numbers_are_written_out():
    bars = Layer(kind="bars", x=[1700, 1730], y=[4e6, 1e6])
    lines = drawn(Panel(layers=[bars], spans=[(1700, 1729), (1730, 1739)]))
    assert "2,000,000" in "".join(lines)
    assert round(lines[2].count("█") / lines[8].count("█"), 1) in (0.7, 0.8)


def test_a_cell_shows_the_series_that_has_most_points_in_it():
    many = Layer(kind="points", x=[0, 0, 0, 1], y=[0, 0, 0, 1], label="many")
    few = Layer(kind="points", x=[0], y=[0], label="few")
    text = "".join(drawn(Panel(layers=[many, few])))
    assert (text.count("●"), text.count("■")) == (2, 0)


def test_panels_share_a_page_only_if_they_can_share_a_legend():
    def panel(labels, **settings):
        layers = [Layer(kind="line", x=[0, 1], y=[0, 1], label=label) for label in labels]
        return Panel(layers=layers, **settings)

    def titles(*panels):
        figure = Figure(name="f", title="", panels=list(panels))
        return ["".join(each.title for each in page) for page in pages(figure, 80)]

    assert titles(panel("ab", title="1"), panel("ab", title="2")) == ["12"]
    assert titles(panel("ab", title="1"), panel("ac", title="2", own_legend=True)) == ["1", "2"]
    assert titles(panel("abcdefg")) == ["abc", "def", "g"]


def test_a_shortened_heading_has_no_part_of_a_number():
    assert shortened("will: fall, ×0.539 (0.36 to 0.807)", 25) == "will: fall, ×0.539…"
    assert shortened("will: fall, ×0.539", 17) == "will: fall…"
    assert shortened("will", 4) == "will"


def test_ticks_are_round_and_none_lies_between_two_years():
    def texts(values, most):
        return [text for _, text in Scale.over(values, 0, 70).ticks(most, [])]

    assert texts([1900], 8) == ["1899", "1900", "1901"]
    assert texts([0, 8.762], 1) == ["0", "5"]


def test_the_start_of_each_stage_is_marked():
    stages = Layer(kind="segments", x=[1840, 1900], x2=[1899, 1919], y=[0, 0], y2=[0, 0])
    assert "".join(drawn(Panel(layers=[stages]))).count("┣") == 2
