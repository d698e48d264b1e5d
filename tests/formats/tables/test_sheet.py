import polars as pl
import pytest

from workbench.core.errors import FileError, WorkbenchError
from workbench.formats.tables.numbers import read_numbers
from workbench.formats.tables.sheet import read_sheet


@pytest.mark.parametrize(
    "text",
    [
        'word,n\n"a, b",1\nNA,2\n',
        "\ufeffword;n\r\na, b;1\r\nNA;2\r\n",
        "sep=;\nword;n\na, b;1\nNA;2",
        "My table\t\n\nword\tn\t\n a, b \t1\t\n\t\t\nNA\t2\t\n",
        'word, n\n"a, b", 1\nword, n\nNA, 2\n',
    ],
)
def test_sheets_as_people_save_them(tmp_path, text):
    (path := tmp_path / "s.csv").write_bytes(text.encode())
    assert read_sheet(path, ["word"]).frame.to_dict(as_series=False) == {
        "word": ["a, b", "NA"],
        "n": ["1", "2"],
    }


@pytest.mark.parametrize(
    ("text", "reason"),
    [("a,b\n1,2\n1,2,3\n", "line 3: 3 cells"), ("a,A\n1,2\n", "two columns"), ("\n", "empty")],
)
def test_faults(tmp_path, text, reason):
    (path := tmp_path / "s.csv").write_text(text)
    with pytest.raises(FileError, match=reason):
        read_sheet(path, ["a"])


@pytest.mark.parametrize("text", ["1234.5", "1,234.5", "1.234,5", "1 234,5"])
def test_numbers(text):
    assert read_numbers(pl.Series("n", [text])).to_list() == [1234.5]


@pytest.mark.parametrize(
    ("text", "reason"), [("1,234", "may be"), ("x", "not a number"), (None, "empty")]
)
def test_doubtful_numbers(text, reason):
    with pytest.raises(WorkbenchError, match=reason):
        read_numbers(pl.Series("n", [text], pl.String))


@pytest.mark.parametrize("row", [("1590:3", "1"), ("1590:3", "fond"), ("1850 12", "2")])
def test_a_cell_that_starts_with_a_year_is_not_taken_for_a_typed_size(tmp_path, row):
    (path := tmp_path / "s.csv").write_text(f"hit,sense\n{','.join(row)}\n")
    assert read_sheet(path, {"hit"}).frame.rows() == [row]
