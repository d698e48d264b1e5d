import bz2
import gzip
import io
import json

import polars as pl
import pytest

from tests.importing import BNC, COHA, CONLLU, PENN, VERTICAL
from workbench.core.errors import FileError, WorkbenchError
from workbench.formats import reading

ODD = ['"', "#", "<", "_", "NULL", "nan", "NA", "'", ">", "\\", "1", "word", "=", '"x"']


def parquet(**columns):
    pl.DataFrame(columns).write_parquet(file := io.BytesIO())
    return file.getvalue()


def test_conllu(load):
    assert load({"x.conllu": CONLLU}).text == "don't! | _ #"
    assert load["head"] == [None, 0, 0, 4, None]
    assert load["lemma"] == ["do", "not", "!", "_", "#"]
    assert load.corpus.documents.rows() == [("a", 1850, 3, "sermon"), ("b", 1900, 2, None)]


def test_conllu_plus_in_any_order(load):
    load({"x.txt": "# global.columns = FORM MY:SENSE ID\nGo\tmove\t1\n#\t_\t2\n"})
    assert (load["word"], load["my_sense"]) == (["Go", "#"], ["move", None])


def test_vertical(load):
    assert load({"x.vrt": VERTICAL}).text == "We ran. | < | Go"
    assert load["lemma"] == ["we", "run", ".", "<", "Go"]
    assert load["upos"] == ["PRON", "VERB", "PUNCT", "SYM", "VERB"]
    assert load.corpus.documents.rows() == [("a", 1850, 4, "B & C"), ("b", 1900, 1, None)]


def test_vertical_columns_are_guessed_or_given(load):
    files = {"x.txt": "Dogs\tdog\tNNS\tx\nbark\tbark\tVBP\ty\n.\t.\t.\tz\nSo\tso\tRB\tz\n"}
    assert load(files)["pos"] == ["NNS", "VBP", ".", "RB"]
    assert load.text == "Dogs bark . | So"
    load(files, columns="word,-,pos,Sem-Tag")
    assert load.corpus.lexicon.names == ["word", "pos", "upos", "sem_tag"]


def test_the_document_element(load):
    files = {
        "x.vrt": '<text id="t">\n<part id="p">\na\n</part>\n<part id="q">\nb\n</part>\n</text>'
    }
    assert list(load(files).years) == ["t"]
    assert list(load(files, document_element="part").years) == ["p", "q"]
    assert load({"x.vrt": "<text>\n<text_id a>\n<text_year 1850>\nb\n</text>"}).years == {"a": 1850}


@pytest.mark.parametrize("ids", [False, True])
def test_coha(load, ids):
    lines = [f"8554\t{n}\t" * ids + line for n, line in enumerate(COHA.splitlines(keepends=True))]
    load(
        {"fic_1817_8554.txt": "".join(lines), "s.csv": "textID,# words,year\n8554,5,1818"},
        metadata="s.csv",
    )
    assert load.text == "It ran @ far . | Oh"
    assert load["upos"] == ["PRON", "VERB", "ADV", "PUNCT", "INTJ"]
    assert load.corpus.documents["year", "size", "genre"].rows() == [(1818, 5, "fic")]
    assert len(load.workspace.corpus("c").search('"ran" "far"')) == 0


def test_coca_has_many_texts_a_file_and_raw_ones_have_gaps_too(load):
    load({"wlp_1990.txt": "##1\t\t\na\ta\tat1\n##2\t\t\nb\tb\tzz1\n"})
    assert load.years == {"1": 1990, "2": 1990}
    assert load({"fic_1817_1.txt": "@@1\n\nIt ran @ @ @ @ @ @ @ @ @ @ far"}).text == "It ran @ far"


def test_bnc(load):
    assert load({"A00.xml": BNC}).text == "Of course, ran"
    assert (load["pos"][1], load["upos"][1], load["lemma"][3]) == ("NN1-AJ0", "NOUN", "run")
    assert load.years == {"A00": 1992}
    assert load({"A00.xml": BNC.replace('"1992"', '"0000"')}).years == {"A00": None}


def test_tagged_tei_with_contractions_and_links(load):
    body = """<s xml:id="s"><w>del<w xml:id="a" norm="de"/><w xml:id="b" norm="el"/></w>
    <w xml:id="c" msd="UPosTag=NOUN|Number=Sing">mar</w><pc join="left">.</pc><linkGrp>
    <link ana="ud-syn:case" target="#c #a"/><link ana="ud-syn:root" target="#s #c"/>
    </linkGrp></s>"""
    assert load({"x.xml": f"<TEI><text>{body}</text></TEI>"}).text == "del mar."
    assert load["word"] == ["de", "el", "mar", "."]
    assert (load["head"][0], load["dep"][2], load["feats"][2]) == (2, "root", "Number=Sing")


def test_plain_tei(load):
    body = """<p>Sta<g ref="char:EOLhyphen"/>tioners<note>no</note> ſay <choice> <sic>teh</sic>
    <corr>the</corr> </choice> exam-<lb/>\nple<fw>2</fw></p><p>Two</p>"""
    text = '<TEI xml:id="{}"><teiHeader><sourceDesc><date>{}</date></sourceDesc></teiHeader>'
    text += "<text>{}</text></TEI>"
    both = text.format("a", "1706 [1705]", body) + text.format("b", "n.d.", "x")
    load({"x.xml": f"<teiCorpus>{both}</teiCorpus>"})
    assert load.text == "Stationers say the example | Two | x"
    assert load.years == {"a": 1705, "b": None}


def test_xml_opens_no_entity_and_no_dtd(load):
    files = {".secret": "SECRET", ".dtd": '<!ENTITY d "SECRET">'}
    secret, dtd = ((load.folder / name).as_uri() for name in files)
    declared = f'<!ENTITY s SYSTEM "{secret}"><!ENTITY own "mine"><!ENTITY % p SYSTEM "{dtd}">%p;'
    text = f'<!DOCTYPE TEI SYSTEM "{dtd}" [{declared}]>'
    text += "<TEI><text>a &s; &d; &own; caf&eacute;</text></TEI>"
    assert load(files | {"x.xml": text}).text == "a mine café"


def test_penn(load):
    assert load({"x": PENN}).text == "0 ran well-known ."
    load({"x.psd": "( (IP (NP *con*) (C 0) (N Ab-cs-ab-c) (VB fór-fara) (, ---)) (ID X,.1))"})
    assert (load["word"], load["lemma"]) == (["Ab-cs", "fór", "-"], ["ab-c", "fara", "-"])


def test_tagged_text(load):
    assert load({"x": "The/at 1/2/cd ran/vbd-hl ./.\nIt/pps\n"}).text == "The 1/2 ran . | It"
    assert load["upos"] == ["DET", "NUM", "VERB", "PUNCT", "PRON"]
    assert load({"x.txt": "<s>\nIt_PPH1 was_VBDZ __ZZ1 </s>"})["word"] == ["It", "was", "_"]
    assert load({"x.txt": "ran/VBD/run"}, columns="word,pos,lemma")["lemma"] == ["run"]
    assert load({"x.txt": "a/b c/d"}, format="text").corpus.lexicon.names == ["word"]


def test_tables_of_texts(load):
    rows = [{"id": "a", "meta": {"Year": 1850.0}, "text": "One,\ntwo."}, {"id": "b", "text": "x"}]
    for name, content in {
        "t.jsonl": "\n".join(map(json.dumps, rows)),
        "t.json": json.dumps(rows, indent=1),
        "t.csv": 'My texts\n\nID;Year;Text\na;1850;"One,\ntwo."\n;;\nb;;x\n',
        "t.tsv": 'id\tyear\ttext\na\t1850\t"One,\ntwo."\nb\t\tx\n',
        "t.parquet": parquet(id=["a", "b"], year=[1850.0, None], text=["One,\ntwo.", "x"]),
    }.items():
        assert load({name: content}).text == "One, two. | x", name
        assert load.corpus.documents.rows() == [("a", 1850, 4), ("b", None, 1)], name
    assert load({"t.csv": "text,reply\na,b\n"}, text_column="Reply").text == "b"


def test_a_token_table_tells_metadata_from_token_columns(load):
    table = (
        "doc_id,sentence_id,token,genre,sense,head\na,1,x,news,p,2\na,1,y,news,q,0\nb,1,z,law,p,0\n"
    )
    assert load({"t.csv": table})["sense"] == ["p", "q", "p"]
    assert load["head"] == [1, None, None]
    assert load.corpus.documents["genre"].to_list() == ["news", "law"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.vrt", "".join(f"{word}\tX\t{word}\n" for word in ODD)),
        ("x.conllu", "".join(f"{n}\t{w}\t{w}" + "\t_" * 7 + "\n" for n, w in enumerate(ODD, 1))),
        ("x.tsv", "word\tlemma\n" + "".join(f"{word}\t{word}\n" for word in ODD)),
        ("y.tsv", pl.DataFrame({"word": ODD, "lemma": ODD}).write_csv(separator="\t")),
        ("x.csv", pl.DataFrame({"word": ODD, "lemma": ODD}).write_csv()),
        ("x.parquet", parquet(word=ODD, lemma=ODD)),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_odd_tokens_stay_text(load, name, content):
    assert load({name: content})["word"] == load["lemma"] == ODD


@pytest.mark.parametrize(
    ("name", "text"),
    [("x.conllu", CONLLU), ("x.vrt", VERTICAL), ("x.txt", COHA)],
    ids=["conllu", "vertical", "coha"],
)
def test_however_a_file_is_saved_or_cut_into_blocks(load, monkeypatch, name, text):
    clean = load({name: text}).corpus.fingerprint
    windows = "\ufeff" + text.replace("\n", "\r\n")
    assert load({name: windows}).corpus.fingerprint == clean
    assert (
        load({f"{name}.bz2": bz2.compress(text.strip("\n").encode())}).corpus.fingerprint == clean
    )
    assert load({name: text.encode("utf-16")}, encoding="utf-16").corpus.fingerprint == clean
    monkeypatch.setattr(reading, "BLOCK_BYTES", 7)
    monkeypatch.setattr(
        "workbench.formats.files.inputs.Input.head", lambda file: windows.encode().ljust(1 << 16)
    )
    assert load({name: windows}, columns="word,pos,lemma").corpus.fingerprint == clean


def test_a_title_above_a_table_and_tabs_in_prose_do_not_make_a_vertical_file(load):
    assert load({"x.tsv": "My tokens\t\nword\tpos\n a \tDT\n"})["word"] == ["a"]
    assert load({"x.txt": "HAMLET\tTo be or not\n"}).text == "HAMLET To be or not"


def test_text_is_normalized(load):
    assert load({"x.vrt": "cafe\u0301\ncafé\n"})["word"] == ["café", "café"]


@pytest.mark.parametrize(
    ("name", "content", "line", "reason"),
    [
        ("x.conllu", CONLLU[: CONLLU.index("PUNCT")], 9, "10 columns"),
        ("x.conllu", CONLLU[: CONLLU.index("2\t#")], 13, "HEAD"),
        ("x.conllu", CONLLU.replace("3\t!", "4\t!"), 9, "IDs"),
        ("x.conllu", CONLLU.replace("3\t!", "x\t!"), 9, "ID"),
        ("x.conllu", CONLLU.encode().replace(b"not", b"n\xe9"), 7, "--encoding"),
        ("x.conllu.gz", gzip.compress(CONLLU.encode())[:-30], None, "cut short"),
        ("x.vrt", VERTICAL[: VERTICAL.index("\trun")], 4, "3 columns"),
        ("x.vrt", VERTICAL.removesuffix("</text>\n"), 15, "inside <text>"),
        ("x.vrt", "a\n" + "b" * 10_001, 2, "10,000 characters"),
        ("x.txt", b"one\ncaf\xe9", 2, "--encoding"),
        ("x.txt", "one".encode("utf-16"), 1, "--encoding"),
        ("x.xml", BNC[:-40], 5, "XML"),
        ("x.psd", PENN[:-3], 3, "never closed"),
        ("x.jsonl", '{"text": "a"}\n{"text": "b', 2, "JSON"),
        ("x.csv", 'id,text\n1,a\n2,"b\n', 3, "quote"),
        ("x.parquet", parquet(word=["a"])[:-9], None, "cut short"),
        ("x.parquet", parquet(word=["a", None]), 2, "empty"),
        ("x.parquet", parquet(word=["a", "b"], head=[0, 3]), 2, "cut short"),
        ("x.zip", b"PK\3\4", None, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_bad_file_is_named_with_its_line_and_changes_nothing(load, name, content, line, reason):
    before = load({"a.vrt": "old\n"}).corpus.fingerprint
    with pytest.raises(FileError, match=reason) as caught:
        load({"a.conllu": CONLLU, "a.vrt": VERTICAL, name: content})
    assert caught.value.file.endswith(name)
    assert line in (None, caught.value.line)
    assert load.corpus.fingerprint == before
    files = [path for path in load.workspace.folder.path.rglob("*") if path.is_file()]
    kept = [path.name for path in files if not {".locks", "cache"} & set(path.parts)]
    assert kept == ["c.duckdb"]


def test_a_fault_far_into_a_file_has_its_line(load, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 20_000)
    with pytest.raises(FileError, match="line 30001:"):
        load({"x.vrt": "a\tb\n" * 30_000 + "a\n"})


def test_a_corpus_is_only_replaced_on_request(load):
    load({"x.vrt": "old\n"})
    with pytest.raises(WorkbenchError, match="--replace"):
        load({"x.vrt": "new\n"}, replace=False)
    assert load.text == "old"
