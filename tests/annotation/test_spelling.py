"""English spelling and tokens, through `import`. The expected norms are those of a dictionary."""

import random
from random import Random

import polars as pl
import pytest

from workbench.annotation.spelling.by_type import OncePerType

LETTER = (
    "My Lord, I haue receyued your Letter, and doe most humbly thanke you for ye great Loue which "
    "yow beare vnto mee. He loueth her better then his owne Sonne, and hath euer lou'd her. "
    "Thou art a goode man, and Mr. Cooke saith that the bee maketh hony. Ye shall haue the colour "
    "and the color."
)
MODERN = (
    "The colour of the theater is grey, and we realise that the doe and the bee were then with Mr "
    "Browne at the centre. She tweeted it untill Obama had analyzed the hart and the traveller. "
) + "It was not the end of that story, and they knew it. " * 60
GERMAN = (
    "Die Liebe ist eine große Sache, und wer sie haue, dem bleibe sie. Sie war dere Sonne. " * 5
)
ESSAY = (
    "The Happiness of a Nation depends upon the Industry of the People, and the Wisdom of the "
    "Government. Mr. Brown came from London with a Letter about the Trade and the Money of this "
    "Town."
)


def norms(load):
    return dict(zip(load["word"], load["norm"], strict=True))


def test_spelling_changes_and_morphology_does_not(load):
    found = norms(load({"1590.txt": LETTER}))
    expected = {
        "haue": "have",
        "receyued": "received",
        "doe": "do",
        "ye": "the",
        "Loue": "love",
        "loueth": "loveth",
        "then": "than",
        "Sonne": "son",
        "lou'd": "loved",
        "vnto": "unto",
    }
    assert {word: found[word] for word in expected} == expected
    for kept in ("hath", "Thou", "art", "Ye", "saith", "maketh", "bee", "Cooke", "colour", "color"):
        assert found[kept] == kept.lower()


def test_words_that_look_like_commoner_ones_stay(load):
    text = (
        " The pope and his heir tooke no heed of the parson, ere they had a peece of wood, "
        "colde ale and Roses at the inn, to theyr woe."
    )
    load({"1540.txt": (LETTER + text) * 3, "1541.txt": LETTER + " He wood come if he colde."})
    query = "SELECT DISTINCT lc, norm FROM tokens WHERE year = {}"
    found = dict(load.corpus.frame(query.format(1540)).rows())
    for kept in ("pope", "heir", "heed", "parson", "ere", "wood", "ale", "roses", "inn", "woe"):
        assert found[kept] == kept
    assert (found["peece"], found["colde"]) == ("piece", "cold")
    found = dict(load.corpus.frame(query.format(1541)).rows())
    assert (found["wood"], found["colde"]) == ("would", "could")


def test_each_text_is_judged_by_its_own_words(load):
    load({"1590.txt": LETTER, "1600.txt": MODERN, "1610.txt": GERMAN})
    query = "SELECT DISTINCT year FROM tokens WHERE norm <> lc"
    assert load.corpus.frame(query)["year"].to_list() == [1590]
    shares = load.result["spelling"]
    changed = load.corpus.frame(
        "SELECT avg((norm <> lc)::INT) FROM tokens WHERE year = 1590"
    ).item()
    assert shares["normalized"].to_list() == pytest.approx([changed, 0, 0])
    assert shares["unknown"][0] == 0 < shares["unknown"][1] < shares["unknown"][2]


def test_the_option_decides_how_far_it_goes(load):
    assert load({"a.txt": LETTER}, spelling="none")["norm"] == load["lc"]
    assert norms(load({"a.txt": MODERN}, spelling="english"))["untill"] == "until"


def test_tagged_text_gets_the_norms_of_raw_text(load):
    expected, words = load({"a.txt": LETTER})["norm"], load["word"]
    vertical = "<text>\n" + "".join(f"{word}\tX\n" for word in words) + "</text>\n"
    assert load({"a.vrt": vertical}, columns="word,pos")["norm"] == expected


def test_corrections_win_over_the_source_which_wins_over_the_speller(load):
    choice = "<choice><orig>{}</orig><reg>{}</reg></choice>"
    body = (
        f"I haue a {choice.format('hart', 'hart')} and a {choice.format('sonne', 'sun')}. {LETTER}"
    )
    tei = f"<TEI><teiHeader/><text><body><p>{body}</p></body></text></TEI>"
    found = norms(load({"a.xml": tei}))
    assert (found["haue"], found["hart"], found["sonne"]) == ("have", "hart", "sun")
    mine = pl.DataFrame({"Word": ["SONNE", "haue"], "Norm": ["sunne", "haue"]})
    found = norms(load({"a.xml": tei}, corrections=mine))
    assert (found["haue"], found["sonne"], found["Sonne"]) == ("haue", "sunne", "sunne")


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("wont cant wed id youre lov'd Whos", "wont cant wed id youre lov'd Whos"),
        ("I cannot, he won't; 'tis thro' it", "I can not , he wo n't ; 't is thro' it"),
        (
            "her.—But stayed,—and wept;--but John's—so",
            "her . — But stayed , — and wept ; -- but John 's — so",
        ),
        ('said:"go" to boy -who came- late', 'said : " go " to boy - who came - late'),
        ("see http://a.org/x--y in 1990–95", "see http://a.org/x--y in 1990–95"),
    ],
)
def test_tokens(load, text, tokens):
    assert " ".join(load({"a.txt": text})["word"]) == tokens
    assert load.text.replace("| ", "") == text


def test_any_text_survives(load):
    chance = random.Random(1)
    pieces = [
        *LETTER.split(),
        *[
            "—",
            "--",
            "-",
            "'",
            '"',
            ";",
            "(",
            "ſ",
            "y=e=",
            "+t",
            "$",
            "_",
            "İ",
            "ȝ",
            "'s",
            "'d",
            ".",
            "&c.",
        ],
        "e" * 40,
    ]
    text = "".join(chance.choice(pieces) + chance.choice(["", " ", " "]) for _ in range(3000))
    load({"a.txt": text}, format="text")
    assert "".join(load["word"]) == text.replace(" ", "").replace("ſ", "s")
    assert all(load["norm"])


def test_the_tagger_reads_modern_forms(load, spacy_model):
    load({"1590.txt": LETTER, "1720.txt": ESSAY, "1900.txt": "They wed in May."}, model=spacy_model)
    found = dict(zip(load["word"], zip(load["lemma"], load["pos"], strict=True), strict=True))
    assert found["hath"] == ("have", "VBZ")
    assert found["loueth"] == ("love", "VBZ")
    assert found["art"] == ("be", "VBP")
    assert found["wed"][0] == "wed"
    assert found["Happiness"] == ("happiness", "NN")
    assert [word for word in ESSAY.split() if found.get(word, "__")[1] == "NNP"] == [
        "Mr.",
        "Brown",
        "London",
    ]


def test_modern_text_has_the_annotations_of_spacy(load, spacy_model):
    import spacy

    text = "There's no way I ain't gonna go. Let's see: she can't have been running faster. " * 2
    load({"a.txt": text.strip()}, model=spacy_model)
    tokens = spacy.load(spacy_model)(text.strip())
    expected = [(t.text, t.lemma_, t.tag_, t.pos_, t.dep_, str(t.morph) or None) for t in tokens]
    columns = [load[name] for name in ("word", "lemma", "pos", "upos", "dep", "feats")]
    assert list(zip(*columns, strict=True)) == expected


def test_tagging_without_parsing(load, spacy_model):
    load({"a.txt": "The dog ran. It was fed."}, model=spacy_model, no_parse=True)
    assert load["lemma"][:3] == ["the", "dog", "run"]
    assert load.text == "The dog ran. | It was fed."
    assert not load.corpus.parsed


def test_work_on_types_is_done_once_for_each():
    asked, random = [], Random(1)

    def upper(words):
        asked.extend(words)
        return words.str.to_uppercase()

    once = OncePerType(upper)
    for size in (0, *range(30)):
        words = ["".join(random.choices("abc", k=3)) for _ in range(size)]
        assert once(pl.Series(words, dtype=pl.String)).to_list() == [w.upper() for w in words]
    assert len(asked) == len(set(asked)) == 27


def test_learned_spellers_are_listed_and_removed(workspace):
    pairs = pl.DataFrame({"word": ["vnd", "seyn"] * 9, "norm": ["und", "sein"] * 9})
    workspace.spelling_learn("German", pairs)
    assert workspace.spelling_list().table["speller"].to_list() == ["german"]
    workspace.spelling_remove("GERMAN")
    assert not len(workspace.spelling_list())
