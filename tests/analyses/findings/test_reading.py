import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from workbench.output.reading import ReadingTable, fitted_widths, reading_columns


def column(name, values):
    return [row[0] for row in ReadingTable.of(pl.DataFrame({name: values})).cells]


def test_a_column_has_one_format():
    assert column("hits", [10906, 8664, None]) == ["10,906", "8,664", ""]
    assert column("born", [1790, 2026]) == ["1790", "2026"]
    assert column("cpos", [123456]) == ["123456"]
    assert column("rate", [3814.6, 310.2, 96.11]) == ["3,815", "310", "96"]
    assert column("share", [0.5, 0.25, 0.0]) == ["0.500", "0.250", "0.000"]
    assert column("p_value", [0.5, 0.0009, 0.0]) == ["0.500", "<0.001", "<0.001"]
    assert column("rate", [2.8e-4, 7.9e-5]) == ["2.8e-04", "7.9e-05"]


def test_a_small_value_is_not_shown_as_zero():
    assert column("rate", [500.5] * 20 + [0.2, 0.0])[-2:] == ["<1", "0"]


@given(st.lists(st.floats() | st.none(), min_size=1, max_size=20))
def test_any_number_can_be_written(values):
    texts = column("x", pl.Series(values, dtype=pl.Float64))
    assert [bool(text) for text in texts] == [value is not None for value in values]
    assert max(map(len, texts)) < 30


def test_an_interval_is_one_cell_after_its_estimate():
    page = pl.DataFrame(
        {"rate": [2.5], "word": ["a"], "rate_low": [-1.0], "n": [1], "rate_high": [3.25]}
    )
    table = ReadingTable.of(page, ["word", "rate", "absent"])
    assert table.headers == ["word", "rate", "interval"]
    assert (table.cells, table.others) == ([["a", "2.50", "-1.00 to 3.25"]], ["n"])
    bare = ReadingTable.of(
        pl.DataFrame({"mean": [2.5], "low": [None], "high": [3.0]}).cast(pl.Float64)
    )
    assert bare.cells == [["2.50", "? to 3.00"]]


@given(
    st.permutations(
        ["a", "a_low", "a_high", "low", "high", "b_low", "b_high", "a_low_low", "a_low_high"]
    ),
    st.integers(1, 9),
)
def test_no_column_is_lost_or_shown_twice(names, count):
    page = pl.DataFrame({name: [float(n)] for n, name in enumerate(names[:count])})
    sources = [name for each in reading_columns(page, ["high", "a"]) for name in each.sources]
    assert sorted(sources) == sorted(page.columns)


def test_texts_give_way_to_numbers():
    columns = reading_columns(pl.DataFrame({"text": ["x"], "n": [1]}), ["text", "n"])
    assert list(fitted_widths(dict(zip(columns, [90, 12], strict=True)), 40).values()) == [26, 12]
