"""Tables of sizes, as people type and paste them."""

import polars as pl
import pytest

from workbench.core.errors import WorkbenchError
from workbench.formats.lines.sizes import read_sizes
from workbench.formats.tables.sheet import pasted_sheet

LINES = pl.DataFrame({"year": [1851, 1866], "genre": ["Fiction", "News"]})


def sizes(text, lines=LINES):
    return read_sizes(pasted_sheet(text, {"year", "size"}).frame, lines).rows()


@pytest.mark.parametrize(
    "text",
    [
        "year,size\n1850,1200000\n1860,2500000",
        "Decade;Words\n1860s;2.500.000\n1850s;1.200.000\nTOTAL;3.700.000",
        "Sizes of the corpus\n\nPeriod\t# words\n1850–1859\t1,200,000\n1860-69\t2,500,000",
        "period,tokens\n1850-1860,1 200 000\n1860-1869,2 500 000",
        "from,to,size\n1850,1859,1200000\n1860,1869,2500000",
        "1850\t1200000\n1860\t2500000",
        "1850s 1,200,000\n1860s 2,500,000",
        "1850: 1200000\n1860: 2500000",
        "decade,size (millions)\n1850,1.2\n1860,2.5",
        "decade,size\n1850,1.2M\n1860,2.5 million",
        "SECTION\t1850\t1860\nWORDS (M)\t1.2\t2.5",
        "decade;size\n1.850;1.200.000\n1.860;2.500.000",
        "1850s,1860s\n1200000,2500000",
        "decade,size,norm\n1850,1200000,1000000\n1860,2500000,1000000",
    ],
)
def test_sizes_by_decade(text):
    assert sizes(text) == [(1850, 1859, 1_200_000), (1860, 1869, 2_500_000)]


@pytest.mark.parametrize(
    "text",
    [
        "decade,genre,size\n1850,fiction,1\n1850,NEWS,2\n1860,fiction,3\n1860,NEWS,4",
        "decade,text type,size\n1850,FIC,1\n,NEWS,2\n,Total,3\n1860,FIC,3\n,NEWS,4",
        "DECADE,FIC,NEWS,TOTAL\n1850s,1,2,3\n1860s,3,4,7\nTOTAL,4,6,10",
        "genre,1850s,1860s\nFiction,1,3\nNews,2,4\nTotal,3,7",
    ],
)
def test_sizes_by_decade_and_genre(text):
    assert sizes(text) == [
        (1850, 1859, 1, "Fiction"),
        (1850, 1859, 2, "News"),
        (1860, 1869, 3, "Fiction"),
        (1860, 1869, 4, "News"),
    ]


def test_years_are_single_years_unless_lines_lie_between_them():
    assert sizes("year,size\n1851,5\n1866,6") == [(1851, 1851, 5), (1866, 1866, 6)]


def test_years_are_summed_if_the_lines_are_dated_by_decade():
    text = "year,size\n" + "".join(f"{year},2\n" for year in range(1850, 1870))
    lines = pl.DataFrame({"year": [1850, 1860] * 10})
    assert sizes(text, lines) == [(1850, 1859, 20), (1860, 1869, 20)]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("year,size\n1850,5\n1850,6", "several rows for 1850"),
        ("year,region,size\n1850,north,5\n1850,south,6", "no field called region"),
        ("year,size\n1850-1870,5\n1860-1880,6", "overlap in 1860"),
        ("year,size\nearly,5\n1860,6", "'early' is no year"),
        ("year,size\n1850,many\n1860,6", "'many' is not a whole number"),
        ("year,size\n1850,1.2\n1860,6.5", "'1.2' is not a whole number"),
        ("year,size\n1850,-5\n1860,6", "-5 cannot be a count"),
        ("word,size\nway,5\nroad,6", "needs the columns year and size"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(text, reason):
    with pytest.raises(WorkbenchError, match=reason):
        sizes(text)
