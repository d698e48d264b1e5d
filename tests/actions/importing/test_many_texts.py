"""Imports of many small texts, and what is done to them afterwards."""

import zipfile

import polars as pl
import pytest

from workbench.formats.metadata.dates import year_of

TEXT = "<s>\n--\tSYM\t--\nword\tNN\tword\n</s>\n"


@pytest.mark.parametrize(
    ("date", "year"), [("950-1050", 950), ("850–950", 850), ("c. 950-1050", 950)]
)
def test_an_early_span_gives_its_first_year(date, year):
    assert year_of(date) == year


def test_a_short_sheet_corrects_a_large_corpus_and_the_report_stays(workspace, tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / "README").write_text("About these texts")
    texts = (f'<text id="t{n}" date="1800">\n{TEXT}</text>\n' for n in range(10_000))
    (tmp_path / "texts" / "all.vrt").write_text("".join(texts), "utf-8")
    assert (
        workspace.import_corpus("c", str(tmp_path / "texts" / "*")).table["documents"][0] == 10_000
    )
    (tmp_path / "sheet.csv").write_text("id,date,genre\nt1,1901,a\nt2,,a\n")
    report = workspace.corpus_redate("c", tmp_path / "sheet.csv")["report"]
    assert workspace.corpus("c").documents["year"][:4].to_list() == [1800, 1901, None, 1800]
    assert "file passed over" in report[:, 0]


def test_one_zip_file_a_text_needs_few_open_files(workspace, tmp_path):
    resource = pytest.importorskip("resource")
    (tmp_path / "texts").mkdir()
    for number in range(600):
        with zipfile.ZipFile(tmp_path / "texts" / f"{number}.zip", "w") as archive:
            archive.writestr(f"t{number}.vrt", TEXT)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (500, limits[1]))
    try:
        assert workspace.import_corpus("c", tmp_path / "texts").table["documents"][0] == 600
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_our_own_csv_of_tokens_imports_unchanged(workspace, tmp_path):
    (tmp_path / "t.vrt").write_text(TEXT, "utf-8")
    workspace.import_corpus("c", tmp_path / "t.vrt")
    workspace.run("sql", "SELECT document, sentence, word, pos FROM c.tokens").save(
        tmp_path / "t.csv"
    )
    workspace.import_corpus("d", tmp_path / "t.csv")
    assert workspace.sql("SELECT word FROM d.tokens").equals(pl.DataFrame({"word": ["--", "word"]}))
