"""The analyses of all words or verbs, and of language models: the finding against the tables."""

import polars as pl
import pytest

from tests.changing_corpus import SLOT, add_changing, states
from tests.corpora import add_corpus
from tests.neural.models import needs_neural, save_tiny_bert
from tests.verb_corpus import add_verbs

TOO_LITTLE = "There is too little to tell"


@pytest.fixture
def corpus(workspace):
    return add_changing(workspace)


def test_keywords(corpus):
    result = corpus.keywords(where="year >= 1900")
    more = result.table.filter("significant", pl.col("g2") > 0)
    assert more["word"].to_list() == ["new", "fly"]
    assert result.finding.startswith(
        "2 words are significantly more frequent in ‘year >= 1900’ than in the rest: "
        "‘new’ and ‘fly’."
    )
    assert states(result.finding, *more["per_million", "reference_per_million"].row(0))
    assert "2 words are less frequent: ‘old’ and ‘ride’" in result.finding
    assert corpus.keywords(where="genre = 'news'").finding.startswith("No word is significantly")
    assert corpus.keywords(where="year = 1900").finding.startswith(TOO_LITTLE)


def test_wordlist(corpus):
    result = corpus.wordlist()
    top = result.table.row(0, named=True)
    assert result.finding.startswith("The 8,000 tokens have 9 different words, led by ‘filler’,")
    assert states(result.finding, top["hits"], top["per_million"], 40, 40)
    by_period = corpus.wordlist(periods=100).finding
    assert "‘filler’, ‘go’ and ‘old’ in the period from 1800" in by_period
    assert "‘filler’, ‘go’ and ‘new’ in that from 1900" in by_period
    assert corpus.wordlist(min_count=9_999).finding.startswith(
        "There is no word with 9,999 or more hits"
    )


def test_trends(corpus):
    result = corpus.trends()
    assert set(result.table.filter("significant")["feature"]) == {"old", "new", "ride", "fly"}
    assert result.finding.startswith("Of 8 words tested, 2 rise and 2 fall significantly.")
    assert (
        f"rises are led by ‘{result.table.filter(direction='rise')['feature'][0]}’"
        in result.finding
    )
    assert "none rises or falls significantly" in corpus.trends(where="year < 1900").finding
    assert corpus.trends(where="year < 1830").finding.startswith(TOO_LITTLE)


def test_divergence(corpus):
    result = corpus.divergence(n=1, periods=100)
    assert result.finding.startswith("4 features differ significantly")
    assert result.table["significant"].sum() == 4
    assert states(
        result.finding, *result["comparisons"]["kld", "shuffled_low", "shuffled_high"].row(0)
    )
    nothing = corpus.divergence(n=1, against="genre = 'news'")
    assert f"In {nothing.table['significant'].count()} tests, no feature differs" in nothing.finding
    assert corpus.divergence(n=1, periods=10, where="year < 1820").finding.startswith(TOO_LITTLE)


def test_divergence_opens_on_the_features_that_keep_rising(workspace):
    documents = [(f"d{n}", 1800 + n, "up " * (n + 1) + "x " * (99 - n)) for n in range(60)]
    result = add_corpus(workspace, "c", documents).divergence(n=1, periods=20, attribute="word")
    assert result["typical"]["feature", "significant"].rows() == [("up", True)]
    assert result.finding.startswith("1 word becomes more typical in every period")
    assert (result.first_table, result.names[0]) == ("typical", "features")


def test_surprisal(corpus):
    result = corpus.surprisal(SLOT, periods=50, where="year < 1900")
    first, last = result.table["mean_surprisal", "low", "high", "period"].rows()
    assert states(result.finding, *first, *last)
    assert first[1] <= last[2]
    assert last[1] <= first[2]
    assert "no clear change" in result.finding
    assert "too little to tell" in corpus.surprisal(SLOT, periods="1800-1999").finding
    assert corpus.surprisal('"absent"', periods=100).finding.startswith(TOO_LITTLE)


def test_surprisal_of_a_slot_that_opens_up(workspace):
    def text(n):
        return " | ".join(f"to w{(n * 20 + k) % 97 if n >= 10 else 0}" for k in range(20))

    corpus = add_corpus(workspace, "c", [(f"d{n}", 1800 + n, text(n)) for n in range(20)])
    assert corpus.surprisal(SLOT, periods=10).finding.startswith("Mean surprisal rises from")


def test_frames(workspace):
    early, late = (
        {"grow active": 5, "grow passive": 15},
        {"grow active": 10, "grow intransitive": 10},
    )
    corpus = add_verbs(workspace, [(1800, early), (1900, late), (2000, {})])
    assert corpus.frames().finding.startswith(
        "Of 40 uses of ‘grow’, 38% have an object, 38% are passive and 25% are intransitive. "
        "Passives are 75% of 20 transitive uses in the period from 1800, and 0% of 10 in"
    )
    assert corpus.frames(where="year = 2000").finding.startswith("No verb")


@pytest.mark.parametrize(
    ("documents", "late_uses", "expected"),
    [
        (
            40,
            5,
            "1 verb is transitive in 1830-1839 but never in 1800-1809: ‘grow’. "
            "Its rise is significant",
        ),
        (40, 0, "No new transitive verb was found"),
        (4, 30, f"{TOO_LITTLE} whether that is more than chance."),
        (4, 0, f"{TOO_LITTLE} whether verbs became transitive"),
    ],
)
def test_emerging(workspace, documents, late_uses, expected):
    uses = [
        (1800 + n, {"take active": 5 + n % 2, "grow active": late_uses * (n >= documents / 2)})
        for n in range(documents)
    ]
    result = add_verbs(workspace, uses).emerging()
    assert result.table["lemma"].to_list() == (["grow"] if late_uses else [])
    assert expected in result.finding


@needs_neural
def test_language_models(workspace, tmp_path):
    model = save_tiny_bert(tmp_path)
    text = "she gave him the ball | he sent him a book | she saw the ball | she gave him a book"
    corpus = add_corpus(workspace, "c", [("a", 1850, text), ("b", 1900, text)], ("word", "lemma"))
    probed = corpus.probe('@[] "him"', model=model)
    summary = probed["summary"].row(0, named=True)
    assert f"most readily with ‘{probed.table['word'][0]}’" in probed.finding
    assert states(probed.finding, summary["shared"], summary["collexemes"], summary["rbo"])
    assert (
        "a random sample of 2 of 6 hits"
        in corpus.probe('@[] "him"', model=model, sample=2).finding.lower()
    )
    assert "for the period from 1900" in corpus.probe('@[] "him"', model=model, periods=50).finding
    assert TOO_LITTLE in corpus.probe("[]", model=model).finding  # no word is attracted

    similar = corpus.similar('"gave"', model=model, top=4)
    cosines, matches = similar.table["similarity"], similar["matches"]["matches"][0]
    assert states(similar.finding, cosines.min(), 4, matches, 100 * matches / 4, 50)
    assert "their own neighbours" in similar.finding
    unmatched = corpus.similar('"gave"', model=model, top=4, unmatched=True).finding
    assert "match" not in unmatched


def test_keywords_are_named_before_punctuation(workspace):
    texts = ["x " * 60, "! " * 20 + "car " * 10 + "x " * 30]
    documents = [(f"d{n}", 1880 + n, texts[n >= 20] + "x " * (n % 3)) for n in range(40)]
    result = add_corpus(workspace, "c", documents).keywords(where="year >= 1900")
    assert result.table["word"].head(2).to_list() == ["!", "car"]
    assert "than in the rest, such as ‘car’. ‘car’ has" in result.finding
