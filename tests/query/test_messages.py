from random import Random

import pytest

from tests.corpora import add_corpus
from workbench import WorkbenchError
from workbench.core.errors import QueryError


@pytest.fixture
def corpus(workspace):
    text = (
        "Freedom/freedom/NN/NOUN does/do/VBZ/AUX n't/not/RB/PART mean/mean/VB/VERB "
        "my/my/PRP$/PRON café/café/NN/NOUN"
    )
    return add_corpus(workspace, "c", [("d", 1900, text, {"genre": "news"})])


@pytest.mark.parametrize(
    ("query", "column", "words"),
    [
        ('[pos="MD" "be"', 11, "Expected ]"),
        ('[pos="MD"] [', 13, "ends too soon"),
        ('"a" "b', 5, "never closed"),
        ("[pos=MD]", 6, "write [pos='MD']"),
        ('[] [lema="x"]', 5, "Did you mean 'lemma'? Choose from: word, lemma, pos, upos"),
        ('[dep="x"]', 2, "has no dependency parses"),
        ("[word=“x”]", 7, "typographic"),
        ('freedom "of"', 1, "every word needs quotes"),
        ('"("', 1, "%l"),
        ('"a)(b"', 1, "no valid regex"),
        (r'"(.)\1"', 1, "back-references"),
        ('"(?!a).*"', 1, "look-ahead"),
        ('"a"%x', 4, "not a flag"),
        ("[]?", 1, "no token at all"),
        ("[]{3,1}", 3, "no range"),
        ("[]{5000}", 3, "1,000"),
        ("(([]{900}){900}){900}", 1, "too large"),
        ("(" * 50 + "[]" + ")" * 50, 41, "nest"),
        ("[]*?", 4, "quantifier"),
        ('a:[] :: b.word = "x"', 9, "no label 'b'"),
        ('[] :: match.text_colour = "x"', 7, "text_genre"),
        ('[] :: word = "x"', 7, "match.word"),
        ('a:("x" "y")', 3, "groups are not supported"),
        ('MU(meet "a" "b" -3 3)', 1, "MU"),
        ('"a" !within 5', 5, "'within'"),
        ('"a" within p', 12, "region 'p'"),
        ('"a" within <doc yeer="1900"/>', 12, "Did you mean 'year'"),
        ("<np> [] </np>", 1, "region '<np>'"),
        ('"a" containing @"b"', 17, "fills no slot"),
        ('"a" ("b" within s)', 1, "whole query"),
        ('<s="a"> []', 1, "name the attribute"),
        ("<s> </s>", 1, "no token at all"),
        ('"a" cut 5', 5, "cut"),
        ('"a" expand to s', 5, "expand"),
        ("/np[] []", 1, "macros"),
        ('A = "a"', 1, "named queries"),
        ("[word=$verbs]", 7, "--word-list"),
        ("[unify(pos, pos) = 1]", 2, "unify"),
    ],
)
def test_a_faulty_query_names_its_column_and_the_cause(corpus, query, column, words):
    with pytest.raises(QueryError) as raised:
        corpus.search(query)
    assert words in str(raised.value)
    assert raised.value.column == column


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ('"does" "freedom"', ['"freedom" matches no token', 'word="Freedom"']),
        ('[pos="NOUN"]', ['upos="NOUN"']),
        ('[pos="PRP$"]', [r'pos="PRP\$"']),
        ('[lemma="fredom"]', ["Near values of lemma: freedom"]),
        ('"cafe"', ["café"]),
        ('[pos="VVN"]', ["for the class VERB are VB"]),
        ('[pos="QQQ"]', ["commonest values of pos: NN"]),
        ('[pos="NN" & lemma="do"]', ["never hold together"]),
        ('"my" "does"', ["never together"]),
    ],
)
def test_a_query_that_finds_nothing_says_why(corpus, query, words):
    result = corpus.search(query)
    assert not len(result)
    assert all(word in result.notes[0] for word in words), result.notes


def test_plain_words_become_a_phrase(corpus):
    assert corpus.search("freedom doesn't mean").table["text"].to_list() == [
        "Freedom does n't mean"
    ]


def test_any_text_gives_hits_or_a_clear_error(corpus):
    pieces = [*"[]()|&!*+?@;,\"'\\$<>=:\0é ", "[]", '"my"', "word", "pos", '="N.*"', "%c", "%d"]
    pieces += ["{2}", "{0,}", "a:", "a.word", "::", "match", "within s", "<s>", "</s>", "[:", ":]"]
    pieces += ["child", "int(", "f(", "RE(", "distance(", "3", "_", " contains ", "match.text_year"]
    pieces += ["<s/>", "<text ", "/>", "!", " containing ", " within ", "lbound(s)", "rbound_of(s,"]
    valid = [
        'a:[word="my" & strlen(pos) > 2] []? [lemma != a.lemma] :: int(match.year) > 3 within s',
        '<s> ("a"%c | [pos=RE($x)]){1,2} </s>',
        '<text genre="n.*" & year>3/> containing ("my" [lbound(s) | s] within 2 s) !within <s/>',
    ]
    random, found = Random(1), 0
    for _ in range(4000):
        text = random.choice([*valid, ""])
        for _ in range(random.randint(1, 3) if text else 6):
            at = random.randint(0, len(text))
            text = (
                text[:at] + random.choice(["", *pieces]) + text[at + random.choice([0, 0, 1, 5]) :]
            )
        try:
            found += len(corpus.search(f"define $x = 'NN'; {text}", count=True))
        except WorkbenchError as error:
            assert len(str(error)) < 600  # noqa: PT017
    assert found > 30
