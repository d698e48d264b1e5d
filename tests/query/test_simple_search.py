"""Simple search gives the hits that AntConc's and CQPweb's manuals describe."""

from fnmatch import fnmatchcase
from random import Random

import pytest

from tests.annotation.test_spelling import LETTER
from workbench import WorkbenchError
from workbench.engine.query_text import is_sql_query
from workbench.query.simple_search import is_simple_search

TEXT = (
    "The/DT/the colour/NN/colour of/IN/of Happiness/NN/happiness went/VBD/go from/IN/from "
    "time/NN/time to/TO/to time/NN/time ,/,/, and/CC/and the/DT/the color/NN/color of/IN/of "
    "my/PRP$/my happier/JJR/happy light/JJ/light days/NNS/day will/MD/will go/VB/go ?/./? "
    "I/PRP/I shall/MD/shall go/VB/go with/IN/with the/DT/the light/NN/light C++/NNP/C++ ././."
)
TOKENS = [token.split("/") for token in TEXT.split()]


@pytest.fixture
def corpus(load):
    rows = "".join("\t".join(token) + "\n" for token in TOKENS)
    load({"a.vrt": f"<text year='1900'>\n{rows}</text>\n"}, columns="word,pos,lemma")
    return load.workspace.corpus("c")


@pytest.mark.parametrize(
    ("query", "hits"),
    [
        ("happi*", ["Happiness", "happier"]),
        ("the * of", ["The colour of", "the color of"]),
        ("colo?r", ["colour"]),
        ("colo*r", ["colour", "color"]),
        ("+ight", ["light", "light"]),
        ("go|went", ["went", "go", "go"]),
        ("will|shall go", ["will go", "shall go"]),
        ("will go | the light", ["will go", "the light"]),
        ("{go}", ["went", "go", "go"]),
        ("{go|day}_NNS", ["days"]),
        ("{go}_vbd", ["went"]),
        ("light_NN", ["light"]),
        ("{light/A} *", ["light days"]),
        ("_PRP$ (_JJ*)+ _{N}", ["my happier light days"]),
        ("_MD _VERB", ["will go", "shall go"]),
        ("(the|my) (happier light)? _NN* (of)", ["The colour of", "the color of"]),
        (r"go \?", ["go ?"]),
        (r"c\+\+", ["C++"]),
        ("time, and", ["time , and"]),
        ("from time\nto time", ["from time to time"]),
        ("with the *", ["with the light"]),
    ],
)
def test_the_hits(corpus, query, hits):
    result = corpus.search(query)
    assert result.table["text"].to_list() == hits
    cql = result.notes[0].removeprefix("The simple search stands for ")
    assert corpus.search(cql).table["text"].to_list() == hits


def test_wildcards_match_as_in_file_names(corpus):
    random, words = Random(1), [word.lower() for word, *_ in TOKENS]
    for _ in range(60):
        start = random.randrange(len(words) - 1)
        patterns = [
            "".join(random.choice([sign, sign, "?", "*"]) for sign in word.replace("+", "?"))
            for word in words[start : start + random.randint(1, 2)]
        ]
        expected = [
            at
            for at in range(len(words) - len(patterns) + 1)
            if all(map(fnmatchcase, words[at:], patterns))
        ]
        assert corpus.search(" ".join(patterns)).table["cpos"].to_list() == expected, patterns


def test_the_open_word_is_the_slot(corpus):
    assert set(corpus.search("the * of")["fillers"]["filler"]) == {"colour", "color"}
    assert set(corpus.search("_MD _VB")["fillers"]["filler"]) == {"will", "shall"}
    assert set(corpus.search("_MD @_VB")["fillers"]["filler"]) == {"go"}


def test_wildcards_match_every_spelling(load):
    load({"1590.txt": LETTER, "1900.txt": "I love it."})
    texts = load.workspace.corpus("c").search("lov?").table["text"]
    assert texts.to_list() == ["Loue", "love"]
    with pytest.raises(WorkbenchError, match="has no lemmas"):
        load.workspace.corpus("c").search("{love}")


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("{go", "curly brackets"),
        ("colo(u)r", "around whole words"),
        ("(a b", "never closed"),
        ("a)", "never opened"),
        ("go|", "word is missing"),
        ("(a)?", "no token at all"),
        ("a " * 501, "up to 500 words"),
        ("lemma='go'", "square brackets"),
        ("will [pos='VB']", "every word needs quotes"),
    ],
)
def test_mistakes_are_named(corpus, query, words):
    with pytest.raises(WorkbenchError, match=words):
        corpus.search(query)


@pytest.mark.parametrize(
    ("query", "options", "words"),
    [
        ("hapiness", {}, "Happiness"),
        ("happi.*", {}, "as in happi*"),
        ("_VVD", {}, "VB VBD"),
        ("light the", {}, "never together"),
        ("light", {"keep": "cpos < 3"}, "2 hits, but"),
        ("SELECT cpos FROM c.tokens WHERE word = 'x'", {}, "no rows"),
    ],
)
def test_no_search_ends_in_a_bare_zero(corpus, query, options, words):
    result = corpus.search(query, **options)
    assert not len(result)
    assert words in " ".join(result.notes)


def test_any_text_gives_hits_or_a_clear_error(corpus):
    pieces, random, found = [*"()|{}_*+?@\\/ ,'-$.", " ", "go", "the ", "NN", "{go}"], Random(2), 0
    for _ in range(400):
        try:
            found += corpus.search("".join(random.choices(pieces, k=4)), count=True).table.height
        except WorkbenchError as error:
            assert len(str(error)) < 400  # noqa: PT017
    assert found > 100


def test_the_kinds_of_query_are_told_apart():
    for text in ("'tis the", "rock 'n' roll", "select committee", "values", "from u.s. ports"):
        assert is_simple_search(text)
        assert not is_sql_query(text)
    for text in ("'a' 'b'", "('a'|'b')", "x:'a'", "@'a'%c", '"a"', "[]", "<hit/>"):
        assert not is_simple_search(text)
    for text in ("select * from mine", "FROM mine", "from c.tokens", "values (1) t(cpos)"):
        assert is_sql_query(text)


def test_quotes_that_powershell_removed_are_noticed(corpus, monkeypatch):
    same = [word for word, _, lemma in TOKENS if word == lemma]
    assert corpus.search("[lemma=_.word]").table["text"].to_list() == same
    with pytest.raises(WorkbenchError, match="quotes"):
        corpus.search("[lemma=go]")
    monkeypatch.setattr("workbench.engine.query_text.sys", type("sys", (), {"platform": "win32"}))
    with pytest.raises(WorkbenchError, match=r"write \[lemma='word'\]"):
        corpus.search("[lemma=word]")


def test_a_query_comes_from_a_file_and_the_session_holds_it(cli, corpus, tmp_path):
    file = tmp_path / "query.txt"
    file.write_bytes('\ufeff[lemma="go"]\r\n"from"\r\n'.encode())
    assert cli("search", "c", "--query-file", file, "--session", "s").table.height == 1
    assert len(corpus.search(query_file=file)) == 1
    assert "not both" in cli("search", "c", "go", "--query-file", file).err
    file.write_text("SELECT count(*) FROM c.tokens", encoding="utf-8")
    assert cli("sql", "--query-file", file).table.item() == len(TOKENS)
    file.unlink()
    assert cli("session", "run", "s").status == 0
