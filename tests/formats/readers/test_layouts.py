"""Corpora as their publishers ship them, in the formats other than TEI."""

import io
import random
import zipfile

import pytest

from tests.importing import CONLLU
from workbench.annotation.parsing import Parser
from workbench.core.errors import FileError, WorkbenchError
from workbench.formats import reading
from workbench.formats.readers.penn_trees import MAX_DEPTH
from workbench.store import unpacking


def conllu(*lines):
    """A line that is not a comment is `ID FORM` or `ID FORM MISC`."""
    rows = []
    for line in lines:
        if line and not line.startswith("#"):
            number, form, misc = f"{line} _".split()[:3]
            line = "\t".join([number, form, *"_" * 7, misc])
        rows.append(line)
    return "\n".join(rows) + "\n\n"


ITALIAN = conllu(
    *("# newdoc_id = a", "# created = 1320-01-02", "# newpar", "# sent_id = a-1"),
    *("# speaker = Ann", "1 Canta CorrectSpaceAfter=No", "2-3 nel SpaceAfter=No", "2 in", "3 il"),
    *("4 !", "", "# speaker = Ann", "1 Ora", "", "# newpar id = p2", "# speaker = Bob", "1 Sì"),
    *("", "1 Fine", "", "# newdoc_id = b", "# meta::dateCollected = 2018", "# speaker = Bob"),
    "1 No",
)
SPEECHES = """<corpus name="x">
<session chair="Ann">
<text id="a" year="1850">
<pb n="1"/>
<u who="ann" sex='f' note="a &amp; &quot;b&quot; | c">
<s id="s1">
<name type=person>
Tom\tNP
</name>
<lb/>
fell\tVVD
<gap desc="name"/>
hard\tRB
</s>
<pb n="2"/>
</u>
<s>
Go\tVV
<gap extent="1 letter"/>
on\tRP
</s>
</text>
<text id="b" year="1850">
<s>
Stop\tVV
</s>
</text>
</session>
</corpus>
"""
LETTERS = """( (CODE <P_8>))
( (METADATA (AUTHOR ANN_MILL:FEMALE:WIFE:1556?:30?) (RECIPIENT JO:MALE:_:_:_)
            (LETTER MILL_001:E2:1586:AUTOGRAPH:OTHER))
  (IP-MAT (NP-SBJ *con*) (MD can@#can_v1) (NEG @not#not_adv) (PUNC <paren>)
          (VB $come#come_v.II) (NP-OB1 (NPR Tom#NA) (CP-REL (C 0) (NP *ICH*-1))))
  (ID MILL,8.1))
( (METADATA (AUTHOR JO:MALE:_:_:_) (LETTER MILL_002:E3:1660?:COPY:OTHER))
  (IP-MAT (PRO I#i_pron) (CODE ...) (NUM 0#NA) (BE {to_be}) (X *T*-1-2)) (ID MILL,9.2))
"""


def test_conllu_keeps_ranges_paragraphs_turns_and_ids(load):
    assert load({"x.conllu": ITALIAN}).text == "Canta nel! | Ora | Sì | Fine | No"
    assert load["word"][:4] == ["Canta", "in", "il", "!"]
    assert load.years == {"a": 1320, "b": None}
    assert load.regions("p") == [("Canta in il ! Ora", {}), ("Sì Fine", {"id": "p2"})]
    assert [(words, turn["who"]) for words, turn in load.regions("u")] == [
        ("Canta in il ! Ora", "Ann"),
        ("Sì", "Bob"),
        ("No", "Bob"),
    ]
    assert load.regions("s") == [("Canta in il !", {"id": "a-1"})]


def test_a_new_date_in_conllu_starts_a_document(load):
    sentences = [line for year in (1850, 1850, 1900) for line in (f"# date = {year}", "1 a", "")]
    assert load({"x.conllu": conllu(*sentences)}).years == {"x-1": 1850, "x-2": 1900}


def test_a_treebank_is_exported_with_its_text_and_ranges(load, tmp_path):
    load({"x.conllu": ITALIAN}).workspace.corpus("c").export(output=tmp_path / "out.conllu")
    lines = (tmp_path / "out.conllu").read_text("utf-8").splitlines()
    assert {"# newpar", "# sent_id = a-1", "# text = Canta nel!"} <= set(lines)
    assert conllu("2-3 nel SpaceAfter=No", "2 in", "3 il").strip() in "\n".join(lines)


def test_coarse_tags_are_not_taken_for_classes(load):
    load({"x.conll": "1\tavis\tavis\tN\tfoo\t_\t0\tsub\t_\t_\n"})
    assert (load["upos"], load["coarse_pos"]) == ([None], ["N"])


def test_any_element_of_a_vertical_file_is_a_region(load):
    assert load({"x.vrt": SPEECHES}).text == "Tom fell @ hard | Go on | Stop"
    assert load.corpus.documents["document", "session_chair"].rows() == [("a", "Ann"), ("b", "Ann")]
    turn = {"who": "ann", "sex": "f", "note": 'a & "b" | c'}
    assert load.regions("u") == [("Tom fell hard", turn)]
    assert load.regions("name") == [("Tom", {"type": "person"})]
    assert load.regions("page") == [("Tom fell hard", {"n": "1"}), ("Go on", {"n": "2"})]
    assert load.regions("s") == [("Tom fell hard", {"id": "s1"})]
    assert load.words_in("lb") == [""]


@pytest.mark.parametrize("name", ["x.vrt", "x.csv", "x.conllup"])
def test_a_column_with_an_id_on_each_token(load, name):
    rows = [("<" if n == 7 else f"w{n % 5}", f"t{n}") for n in range(3_000)]
    header, separator = {
        "x.vrt": ("<!-- #vrt positional-attributes: word key -->", "\t"),
        "x.csv": ("word,key", ","),
        "x.conllup": ("# global.columns = FORM KEY", "\t"),
    }[name]
    load({name: "\n".join([header, *map(separator.join, rows)])})
    assert list(zip(load["word"], load["key"], strict=True)) == rows
    assert len(load.corpus.lexicon) < 20


def test_the_columns_of_sketch_engine_and_korp(load):
    load({"x.vert": "The\tDT\tthe-x\nwell-to-do\tJJ\twell-to-do-j\n"})
    assert (load["lemma"], load["lempos"][0]) == (["the", "well-to-do"], "the-x")
    korp = "<!-- #vrt positional-attributes: word pos/ -->\nMen\t|nn2|\n"
    load({"x.vrt": korp + "<gap>\n@\t|GAP|\n</gap>\nslept\t|vvd|vvn|\n"})
    assert (load.text, load["upos"]) == ("Men @ slept", ["NOUN", "VERB"])


def test_tagged_text_with_ditto_tags_and_markup(load):
    load({"x.txt": '<u who="a">\nno_PN121 one_PN122 <gap/> saw_VVD a_DD221 few_DD222\n</u>'})
    assert load["upos"] == ["PRON", "PRON", "VERB", "DET", "DET"]
    assert (load.text, load.regions("u")[0][1]) == ("no one @ saw a few", {"who": "a"})


def test_letters_in_penn_trees(load):
    assert load({"x.psd": LETTERS}).text == "cannot ( come Tom | I @ 0"
    assert load["lemma"] == ["can", "not", None, "come", None, "i", None]
    assert load["upos"] == ["AUX", "PART", "PUNCT", "VERB", "PROPN", "PRON", "NUM"]
    assert load.corpus.documents["document", "year", "author_sex", "author_age"].rows() == [
        ("MILL_001", 1586, "FEMALE", 30),
        ("MILL_002", 1660, "MALE", None),
    ]
    query = """SELECT parent.attributes['label'], node.attributes['label'], node.attributes['text']
        FROM regions node JOIN regions parent ON parent.region = node.parent
        WHERE parent.attributes['label'] IN ('CP-REL', 'NP-OB1') ORDER BY node.region"""
    assert load.corpus.frame(query).rows() == [
        ("NP-OB1", "CP-REL", None),
        ("CP-REL", "C", "0"),
        ("CP-REL", "NP", "*ICH*-1"),
    ]
    assert ("can not ( come Tom", {"id": "MILL,8.1"}) in load.regions("tree")


def test_a_tree_that_is_too_deep_is_refused(load):
    load({"x.psd": "(S " * MAX_DEPTH + "a" + ")" * MAX_DEPTH})
    with pytest.raises(FileError, match="brackets deep"):
        load({"x.psd": "(S " * 5_000 + "a" + ")" * 5_000})


@pytest.mark.parametrize("ending", ["conllu", "vrt", "parquet"])
@pytest.mark.parametrize("batch_tokens", [2, 1_000])
def test_regions_survive_an_export(load, tmp_path, monkeypatch, ending, batch_tokens):
    monkeypatch.setattr(unpacking, "_BATCH_TOKENS", batch_tokens)
    load({"a.conllu": ITALIAN, "b.vrt": SPEECHES.replace('id="', 'id="v'), "c.psd": LETTERS})
    before = load.text, load.corpus.frame("FROM regions ORDER BY region").rows()
    load.workspace.corpus("c").export(output=(path := tmp_path / f"out.{ending}"))
    assert (load(path).text, load.corpus.frame("FROM regions ORDER BY region").rows()) == before


def test_regions_do_not_depend_on_where_a_file_is_cut(load, tmp_path, monkeypatch):
    load({"a.conllu": ITALIAN, "c.psd": LETTERS}).workspace.corpus("c").export(
        output=tmp_path / "out.vrt"
    )
    texts = {
        "a.conllu": ITALIAN,
        "b.vrt": SPEECHES,
        "c.vrt": (tmp_path / "out.vrt").read_text("utf-8"),
    }
    for name, text in texts.items():
        whole = load({name: text}, columns="word,pos").corpus.fingerprint
        with monkeypatch.context() as patch:
            patch.setattr(
                "workbench.formats.files.inputs.Input.head",
                lambda file, text=text: text.encode().ljust(1 << 16),
            )
            for size in random.Random(1).sample(range(5, 90), 3):
                patch.setattr(reading, "BLOCK_BYTES", size)
                assert load({name: text}, columns="word,pos").corpus.fingerprint == whole, name


@pytest.mark.parametrize("mark", ["##1\t##1\tfo", "@@1\t<nul>\t<nul>", "@@1\t\t"])
@pytest.mark.parametrize("first_column", ["", "1\t"])
def test_the_releases_of_coha_and_coca(load, mark, first_column):
    rows = [mark, "Tom\t\0\tnp1", "&amp;\t&amp;\tcc", "&nbsp;\t&nbsp;\tnull", "##25\t##25\tnnu"]
    rows += [
        "<eos>\t<eos>\t<eos>",
        "</P>\t</p>\tnull",
        "#\t#\ty",
        "caf\xe9\tx\tzz",
        "M\x81l\tx\tnpx",
    ]
    data = "".join(f"{first_column}{row}\r\n" for row in rows).encode("latin-1")
    sources = "1\t1990\tFIC\t114\tMill Review\tRain\n2\t1991\tFIC\t114\tMill Review\tSnow\n"
    for encoding in ("utf-8", "cp1252"):
        load({"wlp.txt": data, "s.txt": sources}, metadata="s.txt", encoding=encoding)
        assert load.text == "Tom & ##25 | café Mül"
    assert load.words_in("p") == ["Tom & ##25", "café Mül"]
    assert load["upos"][3:] == ["X", "PROPN"]
    assert load.corpus.documents["year", "title"].rows() == [(1990, "Rain")]


def test_historic_hansard(load):
    load(
        {
            "x.xml": """<writtenanswers><date format="1950-03-06"/><section><title>Hedges</title>
            <body><p id="q">12. Mr. Alder asked how many.</p>
            <p id="a"><member>Mr. Birch</member>: Forty <col>2</col>were cut.</p><p>Nine wait.</p>
            <p><i>Question put.</i></p></body></section></writtenanswers>"""
        }
    )
    assert load.text == "asked how many. | Forty were cut. | Nine wait."
    assert load.corpus.documents["year", "size", "speaker", "debate"].rows() == [
        (1950, 4, "Mr. Alder", "Hedges"),
        (1950, 7, "Mr. Birch", "Hedges"),
    ]
    assert ("text left out", "notes on procedure", "2 words") in load.result["report"].rows()


def test_proiel(load):
    load(
        {
            "x.xml": """<proiel><annotation><morphology><field tag="case">
            <value tag="n" summary="nominative"/></field></morphology></annotation>
            <source id="x"><date>2018</date><div><sentence>
            <token id="1" form="avis" part-of-speech="Nb" morphology="n" head-id="3"
             presentation-after=", "/><token id="3" head-id="2"/>
            <token id="2" form="cantat" part-of-speech="V-" presentation-after="."/>
            </sentence></div></source></proiel>"""
        }
    )
    assert (load.text, load.years) == ("avis, cantat.", {"x": None})
    assert (load["head"][0], load["feats"][0]) == (2, "case=nominative")
    assert load["upos"] == ["NOUN", "PUNCT", "VERB", "PUNCT"]


def test_a_word_file(load):
    parts = {
        "document": """<w:p><w:pPr><w:pStyle w:val="Titel1"/></w:pPr><w:r><w:t>Wrens</w:t></w:r>
        </w:p><w:p/><w:p><w:r><w:t>The wr</w:t></w:r><w:ins><w:r><w:t>en</w:t></w:r></w:ins>
        <w:del><w:r><w:delText>ook</w:delText></w:r></w:del>
        <w:r><w:footnoteReference w:id="2"/><w:tab/><w:t>sang.</w:t></w:r></w:p>""",
        "styles": '<w:style w:styleId="Titel1"><w:name w:val="heading 1"/></w:style>',
        "footnotes": '<w:footnote w:id="2"><w:p><w:r><w:t>A bird.</w:t></w:r></w:p></w:footnote>',
    }
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(f"word/{name}.xml", f'<w:{name} xmlns:w="w">{content}</w:{name}>')
    files = {"1850.docx": data.getvalue()}
    assert (load(files).text, load.years) == ("Wrens | The wren sang.", {"1850": 1850})
    assert (load.words_in("head"), load.words_in("p")) == (["Wrens"], ["The wren sang ."])
    assert load(files, footnotes="keep").words_in("note") == ["A bird ."]
    with pytest.raises(FileError, match="damaged"):
        load({"x.docx": data.getvalue()[:-40]})


@pytest.mark.parametrize(
    ("above", "below"),
    [
        (
            "Release Date: 1998 [EBook #1456]\n\n*** START OF THIS PROJECT GUTENBERG EBOOK THE\n"
            "WREN ***\n\nProduced by A. Miller",
            "End of the Project Gutenberg EBook of The Wren\n\n"
            "*** END OF THIS PROJECT GUTENBERG EBOOK THE WREN ***\n\nLaw",
        ),
        (
            "Project Gutenberg's Etext of The Wren\n\nLaw\n\n*END*THE SMALL PRINT! Ver.04*END*\n\n"
            "This etext was prepared by A. Miller.",
            "End of Project Gutenberg's Etext of The Wren",
        ),
        (
            "***START OF THE PROJECT GUTENBERG EBOOK X***",
            "***END OF THE PROJECT GUTENBERG EBOOK X***\n\n*END THE SMALL PRINT!*\n\nLaw",
        ),
    ],
)
def test_the_layouts_of_project_gutenberg(load, above, below):
    book = f"{above}\n\nThe wren sang.\n\n{below}\n"
    assert load({"1456/1456.txt": book}).text == "The wren sang."
    assert load.years == {"1456": None}
    assert load({"wren_1813.txt": book}).years == {"wren_1813": 1813}


def test_a_table_of_speeches_is_never_a_list_of_tokens(load):
    first, second = "The wren sang in the hedge all day.", "The rook built in the old elm."
    for name, table in {
        "t.csv": f"text,texts\n1789-Alder,{first}\n1793-Birch,{second}\n",
        "u.csv": f"form,speech\nanswer,{first}\nquestion,{second}\n",
        "t.txt": f"no\tspeaker\tspeech\n1\tAnn\t{first}\n2\tBob\t{second}\n",
    }.items():
        assert load({name: table}).text == f"{first} | {second}", name
    assert load({"t.txt": "a\tb\nYes\tNo\n"}, text_column="b").text == "No"
    with pytest.raises(WorkbenchError, match="no header row"):
        load({"t.txt": f"1\tAnn\t{first} Yes\n2\tBob\t{second} No, no.\n"})


def test_text_with_no_spaces_is_refused(load):
    with pytest.raises(WorkbenchError, match="--language ja"):
        load({"x.txt": "今日は天気がいいので公園へ散歩に行きました。"})
    assert load({"x.txt": "今日 は 天気 が いい"}, language="xx").corpus.size == 5


def test_a_text_in_two_formats_is_read_once(load):
    words = [f"{a}{b}x" for a in "abcdefgh" for b in "abcdefgh"]
    tagged = "".join(f"{word}\tNN\n" for word in words)
    assert load({"txt/a.txt": " ".join(words), "vrt/a.vrt": tagged})["word"] == words
    assert load.reported("passed over") == ["texts/txt/a.txt"]
    assert load({"a.txt": " ".join(words[::-1]), "a.vrt": tagged}).corpus.size == 2 * len(words)


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"z.conllu": CONLLU[:-20]}, {}),
        ({"s.csv": "file,year\nother,1850"}, {"metadata": "s.csv"}),
        ({}, {"date_column": "when"}),
    ],
)
def test_refusals_come_before_any_parsing(load, monkeypatch, files, options):
    monkeypatch.setattr(Parser, "__call__", lambda *_: pytest.fail("It parsed."))
    with pytest.raises(WorkbenchError):
        load({"a.txt": "Raw text."} | files, **options)


@pytest.mark.parametrize("header", ["who,word", "form,remark"])
def test_sentences_in_a_table_with_a_column_of_words_are_not_guessed_at(load, header):
    table = f"{header}\nask,The wren sang in the hedge.\nreply,The rook built in the elm.\n"
    column = header.partition(",")[2]
    with pytest.raises(WorkbenchError, match=f"--text-column {column}"):
        load({"t.csv": table})
    assert load({"t.csv": table}, text_column=column).corpus.size == 14
    assert load({"t.csv": table}, format="tokens").corpus.size == 2
    glossed = "word,pos,gloss\nwren,NN,a small bird that sings\nrook,NN,a large bird that caws\n"
    assert load({"t.csv": glossed})["word"] == ["wren", "rook"]


def test_project_gutenbergs_folder_of_earlier_versions_is_passed_over(load):
    book = " ".join(f"{a}{b}x" for a in "abcdefgh" for b in "abcdefgh")
    files = {"11-0.txt": book, "old/wren09.txt": "total 2\n-rw-r--r-- wren10.zip"}
    assert list(load(files | {"old/wren10.txt": book}).years) == ["11-0"]
    assert len(load.reported("passed over")) == 2
    assert list(load(files).years) == ["11-0", "wren09"]  # any other folder called old is read
