"""Concordances from other tools become lines with a hit, a text and its metadata."""

import polars as pl
import pytest

from tests import line_sheets
from tests.line_sheets import LAYOUTS, delimited, import_lines, line, sheet
from workbench.core.errors import WorkbenchError

LINES = [
    line("a", 1851, "made", left='" Then , " he said , she'),
    line("b", 1872, "found", "news", right="to 5 , < 6 men ; so ."),
    line("a", 1851, "pushed", left="and a week later she"),
    line("c", 1903, "elbowed", left="in the year 1850 she"),
]
IN_CORPUS_ORDER = [LINES[n] for n in (0, 2, 1, 3)]
HITS = [f"{each.hit[0][0]} her way" for each in IN_CORPUS_ORDER]
WITH_LEMMAS = ("sheet", "sketch_engine", "no_sketch_engine", "korp_tokens", "cqp")


def hits(workspace, query="<hit/>", **options):
    return workspace.search("c", query, **options).table


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.__name__)
def test_each_layout_gives_the_same_lines(workspace, layout):
    import_lines(workspace, "c", layout(LINES), LAYOUTS[layout])
    found = hits(workspace)
    assert found["text"].to_list() == HITS
    assert found["year"].to_list() == [1851, 1851, 1872, 1903]
    assert found["document"].rle_id().to_list() == [0, 0, 1, 2]
    words = workspace.sql("SELECT word FROM c.tokens")["word"].to_list()
    assert words == [token[0] for each in IN_CORPUS_ORDER for part in each[3:] for token in part]
    if layout.__name__ in WITH_LEMMAS:
        assert hits(workspace, "[pos='VBD' & upos='VERB'] [lemma='her']").height == 4


def test_no_match_or_context_reaches_into_the_next_line(workspace):
    import_lines(workspace, "c", sheet(LINES))
    assert hits(workspace, "'house' '\\.'").height == 3
    assert hits(workspace, "'\\.' []").height == 0
    assert hits(workspace)[0, "after"] == "to the old house ."


def test_words_may_hold_the_mark_between_tags(workspace):
    rows = [["a/DT/a 1/2/CD/1/2 of/IN/of", "km/h/NN/km/h", "//SYM// ran/VBD/run it/PP/it"]]
    rows += [["so/RB/so we/PP/we went/VBD/go", "home/NN/home", "at/IN/at last/JJ/last"]] * 2
    import_lines(workspace, "c", delimited([["left", "hit", "right"], *rows]))
    found = workspace.sql("SELECT word, pos, lemma FROM c.tokens LIMIT 5").rows()
    assert found[1::2] == [("1/2", "CD", "1/2"), ("km/h", "NN", "km/h")]
    assert found[4] == ("/", "SYM", "/")


def test_a_hit_with_a_slash_is_not_taken_for_a_tagged_one(workspace):
    import_lines(workspace, "c", "left,hit,right\ntea for two,and/or,milk for one\n")
    assert workspace.folder.corpus("c").attributes == ["word"]


def test_cqp_contexts_lose_the_words_that_their_width_has_cut(workspace):
    lefts = ["t/not simply/simply to/to", "ve/have all/all tried/try", "ed/need now/now to/to a/a"]
    rows = (f"  {n}: {left} <force/force> it/it in/in bl\n" for n, left in enumerate(lefts))
    import_lines(workspace, "c", "".join(rows), "txt")
    assert hits(workspace).select("before", "after").row(0) == ("simply to", "it in")


def test_the_hit_of_antconc_3_is_the_first_word_of_its_column(workspace):
    rows = "1\t and so we know that \tIt is true that he came \ta.txt\n" * 2
    result = import_lines(workspace, "c", rows, "txt")
    assert hits(workspace)["text"].to_list() == ["It", "It"]
    assert any("first word" in note for note in result.notes)


@pytest.mark.parametrize("marks", [("<coll>", "</coll>"), ("<<< ", " >>>")])
def test_a_hit_may_be_marked_inside_one_cell(workspace, marks):
    rows = [
        [f"doc#{n},185{n}", "<s> So we {}went on{} at once . </s>".format(*marks)] for n in "12"
    ]
    import_lines(workspace, "c", delimited([["Reference", "Sentence"], *rows]))
    assert hits(workspace).select("year", "text").rows() == [(1851, "went on"), (1852, "went on")]


def test_a_title_with_commas_does_not_shift_the_other_references(workspace):
    references = ["Emma,1815,fic", "Tom, Dick, and Harry,1894,fic", "Kim,1901,fic"]
    rows = [[reference, "so we", "went", "on"] for reference in references]
    import_lines(workspace, "c", delimited([["Reference", "Left", "KWIC", "Right"], *rows]))
    assert hits(workspace)["year"].to_list() == [1815, 1894, 1901]


def test_the_tagged_columns_of_cqpweb_are_enough(workspace):
    table = pl.read_csv(line_sheets.cqpweb(LINES).encode(), separator="\t", quote_char=None)
    import_lines(workspace, "c", table.drop("Context before", "Query item").write_csv())
    assert hits(workspace, "[pos='VBD'] 'her' 'way'")["text"].to_list() == HITS


def test_columns_names_a_sheet_that_has_no_header(workspace):
    rows = "x;1850;we;went;on\ny;1860;I;ran;off\n"
    import_lines(workspace, "c", rows, columns="-,year,left,hit,right")
    assert hits(workspace).select("year", "text").rows() == [(1850, "went"), (1860, "ran")]


def test_the_day_of_the_download_dates_no_line(workspace, tmp_path):
    for name in ("concordance_20240105.csv", "concordance_20250105.csv"):
        (tmp_path / name).write_text(f"left,hit,right\nwe,went,{name}\n", "utf-8")
    workspace.import_corpus("c", list(map(str, tmp_path.glob("*.csv"))), model="none")
    assert hits(workspace)["year"].to_list() == [None, None]


def test_downloads_are_joined_and_their_overlap_counts_once(workspace, tmp_path):
    (tmp_path / "1.csv").write_text(sheet([*LINES[:2], LINES[1]]), "utf-8")
    (tmp_path / "2.csv").write_text(sheet(LINES[1:]), "utf-8")
    result = workspace.import_corpus("c", [f"{tmp_path}/1.csv", f"{tmp_path}/2.csv"])
    assert hits(workspace)["text"].to_list() == [*HITS[:3], *HITS[2:]]
    assert result["report"].rows() == [
        ("repeated line, kept", "1.csv, line 4", "as 1.csv, line 3"),
        ("line of an earlier file, counted once", "2.csv, line 2", "as 1.csv, line 3"),
    ]
    assert sum("repeat" in note for note in result.notes) == 2


def test_tagged_and_plain_downloads_are_annotated_alike(workspace, tmp_path):
    (tmp_path / "1.csv").write_text(sheet(LINES[:2]), "utf-8")
    (tmp_path / "2.csv").write_text(line_sheets.dwds(LINES[3:]), "utf-8")
    workspace.import_corpus("c", [f"{tmp_path}/1.csv", f"{tmp_path}/2.csv"], model="none")
    assert hits(workspace)["text"].to_list() == [HITS[0], *HITS[2:]]


def test_lines_and_whole_texts_do_not_mix(workspace, load):
    with pytest.raises(WorkbenchError, match="either lines or whole texts"):
        load({"a.csv": sheet(LINES), "b.txt": "A whole text."})
    with pytest.raises(WorkbenchError, match="these are whole texts"):
        load({"b.txt": "A whole text."}, sizes={1850: 10})


def test_a_table_of_texts_is_no_concordance(load):
    rows = [["A tale of two towns", "novel", "It was the best of times , and so on ."]] * 3
    load({"a.csv": delimited([["title", "genre", "text"], *rows])})
    assert "lines" not in load.corpus.facts


@pytest.mark.parametrize("options", [{"coding": "sheet"}, {"codes": "Keep,Sense"}])
def test_added_columns_become_a_coding(workspace, options):
    added = {"Keep": ["y", "n", "y", "y"], "Sense": ["path", "", "manner", ""]}
    import_lines(workspace, "c", sheet(LINES, **added), **options)
    found = hits(workspace, "verb:[] 'her' 'way'", coding="sheet")
    expected = [(HITS[0], "path"), (HITS[1], "manner"), (HITS[3], None)]
    assert found.select("text", "sense").rows() == expected


def test_a_column_that_differs_within_a_text_is_a_field_of_the_hit(workspace):
    import_lines(workspace, "c", sheet(LINES, speaker=["Ann", "Bob", "Cy", "Bob"]))
    assert hits(workspace, "<hit speaker='Bob'/>")["text"].to_list() == HITS[2:]


def test_a_workbook_with_a_title_and_a_sheet_of_notes(workspace, tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "c.xlsx") as book:
        book.add_worksheet("notes").write_row(0, 0, ["searched on Monday"])
        pl.read_csv(sheet(LINES).encode()).write_excel(book, "lines", position="B3")
        book.get_worksheet_by_name("lines").write(0, 0, "The way-construction")
    workspace.import_corpus("c", tmp_path / "c.xlsx")
    assert hits(workspace)["text"].to_list() == HITS


def test_raw_lines_are_tagged_by_the_model(workspace, spacy_model):
    import_lines(workspace, "c", line_sheets.dwds(LINES), model=spacy_model)
    assert hits(workspace, "[lemma='make|find' & upos='VERB'] within <hit/>").height == 2
    assert hits(workspace)["text"].to_list() == HITS


def test_no_break_spaces_between_tagged_tokens_part_them(workspace):
    row = "\xa0so_RB\xa0we_PP\xa0\xa0all_DT,went_VBD,to_TO New\xa0York_NP at_IN last_JJ"
    import_lines(workspace, "c", f"left,hit,right\n{row}\n")
    words = workspace.sql("SELECT word FROM c.tokens")["word"].to_list()
    assert words == ["so", "we", "all", "went", "to", "New\xa0York", "at", "last"]


def test_cqp_may_cut_a_character_in_two(workspace, tmp_path):
    lefts = [
        "‘ the café was open to",
        "é so we all had to",
        "said ‘ do not ever",
        "x they ’ ll all",
    ]
    rows = [
        b"  %d: %s <go> to caf\xc3\xa9s \xe2\x80\n" % (n, f"‘‘‘‘{left} ".encode()[-25:-1])
        for n, left in enumerate(lefts)
    ]
    (tmp_path / "cat.txt").write_bytes(b"".join(rows))
    workspace.import_corpus("c", str(tmp_path / "cat.txt"), model="none")
    assert hits(workspace)["before"].to_list()[:2] == ["the café was open to", "so we all had to"]
    assert set(hits(workspace)["after"]) == {"to cafés"}


def test_cqp_output_in_another_encoding_asks_for_it(workspace, tmp_path):
    (tmp_path / "cat.txt").write_bytes("  1: we had to <go> to cafés at last\n".encode("cp1252"))
    with pytest.raises(WorkbenchError, match=r"line 1: .*--encoding"):
        workspace.import_corpus("c", str(tmp_path / "cat.txt"), model="none")
    workspace.import_corpus("c", str(tmp_path / "cat.txt"), model="none", encoding="cp1252")
    assert hits(workspace)[0, "after"] == "to cafés at last"


def test_a_decade_is_not_reported_as_a_shift_in_the_mix_of_texts(workspace):
    lines = [line(f"t{n}", 1850 + n, "made") for n in range(20)]
    decades = [each.year // 10 * 10 for each in lines]
    import_lines(workspace, "c", sheet(lines, decade=decades))
    assert not any("The mix of" in note for note in workspace.corpus_show("c").notes)


@pytest.mark.parametrize(("others", "years"), [(1, [1130, 1202]), (3, [])])
def test_a_few_names_with_a_number_date_no_text(workspace, others, years):
    names = ["IR1130es.txt", "IR1202es.txt", *(f"essay_{letter}.txt" for letter in "abc"[:others])]
    rows = [[name, "and so we all", "went", "to the old house"] for name in names]
    import_lines(workspace, "c", delimited([["file", "left", "hit", "right"], *rows]))
    assert hits(workspace)["year"].drop_nulls().sort().to_list() == years
