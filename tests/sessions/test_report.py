"""A report for a co-author: which steps it has, in which form, and that text stays text."""

import re
import zipfile
from html import unescape

import docx
import pytest
from markdown_it import MarkdownIt

from tests.corpora import add_corpus
from workbench import WorkbenchError

TEXTS = [
    (f"d{year}", year, "to go to be " * (1 if year < 1850 else 3) + "x y")
    for year in range(1800, 1900, 2)
]
ODD = [
    *("<script>alert(1)<script>", "**b**", "[x](y)", "a|b", "$x$", "`c`", "&amp;", "\\", "_u_"),
    *("<w:p>", "]]>", "1790.", "#", "~~s~~", "www.example.org", "![i](j)"),
]


@pytest.fixture
def study(workspace):
    corpus = add_corpus(workspace, "c", TEXTS)
    corpus.search('"x"', session="s")
    corpus.search('"to" verb:[]', session="s")
    corpus.periodize("step:search_2", session="s", step="stages", title="Two stages of to")
    corpus.frequency("step:search_2", periods="step:stages", session="s", note="It rises.")
    workspace.sql("SELECT 41 + 1 AS tried", session="s")
    return workspace


def as_html(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".md":
        return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    return text


def parts(path, html_tag, word_style):
    """The texts of the headings, or of the paragraphs, of a report in any format."""
    if path.suffix == ".docx":
        paragraphs = docx.Document(path).paragraphs
        return [each.text for each in paragraphs if re.fullmatch(word_style, each.style.name)]
    found = re.findall(rf"<{html_tag}(?: [^>]*)?>(.*?)</{html_tag}>", as_html(path), re.DOTALL)
    return [unescape(re.sub("<[^>]+>", "", each)) for each in found]


def headings(path):
    return parts(path, "h2", "Heading 1")


def highlighted(path):
    if path.suffix == ".docx":
        cells = [cell for row in docx.Document(path).tables[0].rows for cell in row.cells]
        return [run.text for c in cells for run in c.paragraphs[0].runs if run.font.highlight_color]
    return list(map(unescape, re.findall(r"<td[^>]*><(?:mark|strong)>([^<]*)</", as_html(path))))


def report(workspace, tmp_path, ending="html", **options):
    workspace.session_report("s", output=tmp_path / f"report.{ending}", **options)
    return tmp_path / f"report.{ending}"


@pytest.mark.parametrize("ending", ["docx", "html", "md"])
def test_a_report_has_findings_figures_methods_and_an_appendix(study, tmp_path, ending):
    path = report(study, tmp_path, ending)
    assert headings(path) == [
        *("1. Examples: to _", "2. Two stages of to", "3. Frequency of to _"),
        *("Methods", "References", "Appendix: parameters"),
    ]
    assert parts(path, "li", "toc 1") == headings(path)
    paragraphs = parts(path, "p", ".*")
    assert {study.step("s", "stages").finding, "It rises."} <= set(paragraphs)
    assert set(highlighted(path)) == {"to go", "to be"}
    assert len(highlighted(path)) == 10
    references = [text for text in paragraphs if text.startswith("Gries, S. Th. & Hilpert")]
    appendix = paragraphs[paragraphs.index(references[0]) :]
    assert any("resamples = 100" in text for text in appendix)
    assert not any(" = " in text for text in paragraphs if text.startswith("Section"))
    if ending == "docx":
        assert len(docx.Document(path).inline_shapes) == 2
    else:
        assert path.read_text(encoding="utf-8").count("data:image/svg+xml") == 2


def test_steps_are_picked_in_order_and_their_sources_are_described(cli, study, tmp_path):
    cli("session", "report", "s", "-o", tmp_path / "r.md", "--steps", "frequency,search")
    assert headings(tmp_path / "r.md")[:3] == ["1. Frequency of to _", "2. Examples: x", "Methods"]
    text = " ".join(parts(tmp_path / "r.md", "p", ""))
    assert 'Section 1. Instances were retrieved with the CQL query “"to" verb:[]”.' in text
    assert "The step stages. " in text
    assert "Step stages (not reported)" in parts(tmp_path / "r.md", "h3", "")
    with pytest.raises(WorkbenchError, match="Did you mean 'stages'"):
        report(study, tmp_path, steps="stage")


def test_a_step_can_be_put_in_or_left_out_for_good(study, tmp_path):
    study.session_edit("s", "sql", report="yes")
    study.session_edit("s", "search", note="Worth a look.")
    study.session_edit("s", "search_2", report="no")
    assert study.session_show("s").table["in_report"].to_list() == [True, False, True, True, True]
    assert len(headings(report(study, tmp_path))) == 4 + 3


def test_the_search_for_an_analysis_gives_its_examples(workspace):
    corpus = add_corpus(workspace, "c", TEXTS)
    for options in ({"query": "go"}, {"query": "be"}, {"query": "go", "sort": "R1"}):
        corpus.search(session="s", **options)
    corpus.frequency("go", session="s")
    assert workspace.session_show("s").table["in_report"].to_list() == [False, False, True, True]


def test_a_heading_names_the_competing_forms(workspace, tmp_path):
    add_corpus(workspace, "c", TEXTS).frequency(variant={"go": "go", "be": "be"}, session="s")
    assert headings(report(workspace, tmp_path))[0].endswith(": go and be")


def test_a_step_that_fails_is_named(study, tmp_path):
    study.session_edit("s", "stages", set="where=year > 3000")
    with pytest.raises(WorkbenchError, match=r"step 'stages' failed\. No document"):
        report(study, tmp_path)


def test_options_shorten_and_lengthen_a_report(study, tmp_path):
    def count(tag, **options):
        return as_html(report(study, tmp_path, steps="frequency", **options)).count(tag)

    assert (count("<img"), count("<table")) == (1, 2)  # the second table lists the inputs
    assert (count("<img", full=True), count("<table", full=True)) == (2, 3)
    assert count("<table", rows=0) == 1
    assert "<h1>Ours</h1>" in as_html(report(study, tmp_path, title="Ours", steps="search"))
    images = [
        re.findall("base64,[^>]+", as_html(report(study, tmp_path, greyscale=grey, steps="stages")))
        for grey in (False, True)
    ]
    assert images[0] != images[1]


@pytest.mark.parametrize("ending", ["docx", "html", "md"])
def test_corpus_text_stays_text(workspace, tmp_path, ending):
    corpus = add_corpus(workspace, "odd", [("<i>", 1900, " ".join([*ODD, "a\x01\x0b"]))])
    title, note = "<img src=x> *t* \x02", "1790. <b>n</b> [l](http://x.org)"
    corpus.search("[]", session="s", title=title, note=note)
    corpus.wordlist(session="s")
    path = report(workspace, tmp_path, ending, rows=30)
    assert highlighted(path)[: len(ODD)] == ODD
    assert headings(path)[0] == "1. <img src=x> *t* ␂"
    assert note in parts(path, "p", ".*")
    if ending == "docx":
        assert b"External" not in zipfile.ZipFile(path).read("word/_rels/document.xml.rels")
    else:
        assert not re.search(r'<script|<img src=x|<[ibs]>|href="[^#]|src="(?!data:)', as_html(path))


def old_notes(workspace):
    return workspace.session_show("s").table.filter("note_is_old")["step"].to_list()


def test_a_note_on_an_earlier_result_is_marked(study, tmp_path):
    study.session_edit("s", "search_2", set='query="to" "go"')
    assert "earlier result" in as_html(report(study, tmp_path))
    study.session_run("s", update=True)
    assert old_notes(study) == ["frequency"]
    assert "It rises. (This note was written for an earlier" in as_html(report(study, tmp_path))
    study.session_edit("s", "search_2", set='query="to" verb:[]')
    study.session_run("s", update=True)
    assert old_notes(study) == []
    study.frequency("c", '"x"', session="s", step="frequency")
    assert old_notes(study) == ["frequency"]
    study.session_edit("s", "frequency", note="It falls.")
    assert old_notes(study) == []
    study.session_edit("s", "frequency", set="periods=50", note="By halves.")
    study.session_run("s", update=True)
    assert old_notes(study) == []


def test_a_rerun_can_follow_edits_without_accepting_a_changed_corpus(study):
    def states():
        study.session_run("s", update_edited=True)
        return study.session_show("s").table["state"].to_list()

    study.session_edit("s", "search_2", set='query="to" "go"')
    assert states() == ["current"] * 5
    add_corpus(study, "c", TEXTS[1:])
    assert states() == ["stale"] * 4 + ["current"]
