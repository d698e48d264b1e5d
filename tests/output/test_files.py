import json
import zipfile

import polars as pl
import pytest

from tests.corpora import PASSIVE
from workbench import WorkbenchError

AWKWARD = """
FROM (VALUES ('=1+1', 1 / 3, 5, true), ('a,"b"\n', -1e-300, NULL, false), ('http://x', 2, -7, NULL))
t(a, b, c, d)
"""


def test_each_format_holds_the_table(workspace, tmp_path):
    result = workspace.run("sql", AWKWARD)
    for ending in ("csv", "tsv", "xlsx", "parquet", "json"):
        result.save(tmp_path / f"t.{ending}")
    rows = result.table.rows()
    assert pl.read_parquet(tmp_path / "t.parquet").rows() == rows
    assert [
        tuple(row.values()) for row in json.loads((tmp_path / "t.json").read_text("utf-8"))
    ] == rows
    assert pl.read_excel(tmp_path / "t.xlsx").rows() == rows
    for ending, separator in (("csv", ","), ("tsv", "\t")):
        assert pl.read_csv(tmp_path / f"t.{ending}", separator=separator).rows() == [
            ("'=1+1", *rows[0][1:]),
            *rows[1:],
        ]
    sheet = zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet
    assert b"hyperlink" not in sheet


@pytest.mark.parametrize(
    ("ending", "read"), [("csv", pl.read_csv), ("parquet", pl.read_parquet), ("json", pl.read_json)]
)
def test_an_export_holds_every_hit(demo, tmp_path, ending, read):
    result = demo.search('"of"', context=1)
    result.save(tmp_path / f"hits.{ending}")
    assert read(tmp_path / f"hits.{ending}")["cpos"].to_list() == result.rows().hits.start.tolist()
    assert len(result) > 50_000


def test_a_failed_export_leaves_the_old_file(workspace, tmp_path):
    (tmp_path / "t.xlsx").write_text("old")
    with pytest.raises(WorkbenchError, match="too long"):
        workspace.run("sql", "SELECT repeat('x', 40000)").save(tmp_path / "t.xlsx")
    assert [(path.name, path.read_text("utf-8")) for path in tmp_path.iterdir()] == [
        ("t.xlsx", "old")
    ]


@pytest.mark.parametrize(
    ("ending", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG")]
)
def test_figures_repeat_exactly(demo, tmp_path, ending, start):
    result = demo.periodize(PASSIVE + ' [word!="\\$x\\$"]')
    for name in "ab":
        result.plot(tmp_path / f"{name}.{ending}")
    assert (tmp_path / f"a.{ending}").read_bytes().startswith(start)
    assert (tmp_path / f"a.{ending}").read_bytes() == (tmp_path / f"b.{ending}").read_bytes()
