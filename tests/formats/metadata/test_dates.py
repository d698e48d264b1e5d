import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.formats.metadata.dates import year_of, years_in_paths

OF_1850 = "1850|1850.0|1850-03-04|04/03/1850|4 March 1850|c. 1850|[1850?]|1850]|1850s|18500304"
OF_1850 += "|1850-03-04 00:00:00|March 4, 1850|ca.1850|18[50]|1,850|1849 [i.e. 1850]|MDCCCL. [1850]"


@pytest.mark.parametrize("date", OF_1850.split("|"))
def test_ways_to_write_1850(date):
    assert year_of(date) == 1850


def test_spans_corrections_and_eras():
    dates = ["1739-40", "1739/40", "1607 [1707]", "c. 950", "44 BC", "AD 79"]
    assert [year_of(date) for date in dates] == [1739, 1739, 1707, 950, -44, 79]


@pytest.mark.parametrize(
    "date", ["n.d.", "0000", "NA", "18--", "", "04/03/50", "9999", "0000-00-00"]
)
def test_undated(date):
    assert year_of(date) is None


def test_years_in_paths():
    years = {
        "c/fic_1817_1999.txt": 1817,
        "c/debates2023-03-28d.xml": 2023,
        "c/18500304.txt": 1850,
        "c/1850s/a.txt": 1850,
        "corpus2020/ENG18411_Tupper.xml": None,
        "c/text0001.txt": None,
        "c/text1850.txt": None,
    }
    assert years_in_paths(list(years)) == years


@given(st.text() | st.text("0123456789[]?-/., cBCADs"))
def test_any_text_gives_a_year_or_none(date):
    assert year_of(date) is None or 0 < abs(year_of(date)) < 10_000


@pytest.mark.parametrize("column", ["year", "date"])
def test_small_numbers_are_years_in_a_column_that_reaches_antiquity(load, column):
    def years(cells, in_sheet):
        table = f"id,{column}\n" + "".join(f"t{n},{cell}\n" for n, cell in enumerate(cells))
        texts = "id,text\n" + "".join(f"t{n},arma virumque cano\n" for n in range(len(cells)))
        if in_sheet:
            load({"texts.csv": texts, "sheet.csv": table}, metadata=load.folder / "sheet.csv")
        else:
            rows = zip(table.splitlines(), ["text", *["arma virumque"] * len(cells)], strict=True)
            load({"texts.csv": "".join(f"{row},{text}\n" for row, text in rows)})
        return load.corpus.documents["year"].to_list()

    for in_sheet in (False, True):
        assert years([-450, -56, 0, 34, 382], in_sheet) == [-450, -56, 0, 34, 382]
        assert years([1850, 34, 0, -1], in_sheet) == [1850, None, None, None]
