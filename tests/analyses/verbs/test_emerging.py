import numpy as np
import pytest
from scipy import stats

from tests.corpora import shuffle_years
from tests.verb_corpus import add_verbs
from workbench.core.errors import WorkbenchError

# The verbs of Hou & Smith's Table 2 that American presidents might use, in their spelling.
TABLE_2 = """eliminate modernize revitalize focus target stabilize deploy outline streamline monitor
    minimize mobilize safeguard stress coordinate integrate slash unleash disrupt evaluate boost
    upgrade highlight clarify broaden utilize exploit dominate restructure update trigger erode"""


@pytest.fixture
def verbs(workspace):
    """Two documents in each decade from 1800 to 1950, so that the default spans have 8 each."""

    def counts(year, first):
        late = year >= 1920
        return {
            "eat active": 4,
            "eat passive": 1,
            "beseech active": 5 * (not late),
            "highlight active": 2 * (year >= 1890),
            "highlight passive": 2 * late + (year == 1860 and first),
            "chair noun": 2,
            "chair active": 3 * late + (year == 1850),
            "collate intransitive": 1,
            "collate passive": 2 * late,
            "scarce active": int(late),
            "filibuster active": 40 * (year == 1950 and first),
        }

    years = range(1800, 1960, 10)
    return add_verbs(workspace, [(y, counts(y, first)) for y in years for first in (True, False)])


def test_the_new_verbs_with_their_decade_and_source(verbs):
    result = verbs.emerging()
    assert result.table.columns[:6] == ["lemma", "early", "late", "p_value", "decade", "source"]
    assert result.table.select("lemma", "early", "late", "decade", "source").rows() == [
        ("highlight", 0, 32, 1890, "absent"),
        ("chair", 0, 24, 1850, "other class"),
        ("collate", 0, 16, 1920, "intransitive"),
    ]
    expected = stats.chi2_contingency([[0, 24], [2400, 2376]]).pvalue
    assert result.table["p_value"][1] == pytest.approx(expected)
    assert result.table["bonferroni"].all()
    notes = " ".join(result.notes)
    assert all(words in notes for words in ("1800-1830: 2,400 tokens", "1920-1950", "16 or more"))
    opened = [len(result.lines(1, column=c)) for c in ("early", "late", "early_tokens")]
    assert opened == [0, 24, 16]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"min_late": 8}, "filibuster highlight chair collate scarce"),
        ({"min_late": 8, "min_documents": 2}, "highlight chair collate scarce"),
        ({"early": "1800-1850", "min_late": 16}, "filibuster highlight collate"),
        ({"late": (1940, 1950), "min_late": 12}, "filibuster highlight chair"),
        ({"exclude": "chair"}, "highlight collate"),
        ({"correct": "chair=eat"}, "highlight collate"),
        ({"where": "odd = 1", "min_late": 9}, "highlight chair"),
        ({"min_late": 1000}, ""),
    ],
)
def test_options_change_the_list(verbs, options, expected):
    assert verbs.emerging(**options).table["lemma"].to_list() == expected.split()


def test_periods_replace_the_decades(verbs):
    assert verbs.emerging(periods=100).table["decade"].to_list() == [1900, 1900, 1900]


def test_the_frequency_bins_and_passivization(verbs):
    result = verbs.emerging()
    # Early counts: collate 8, chair 16, eat 40 and beseech 40; `it` 72; `be` and `n` are odd.
    assert result["frequency"].select("bin", "lemmas", "new").rows() == [(2, 1, 1), (3, 3, 1)]
    assert len(result.lines(1, "frequency")) == 24
    rates = result["passivization"].select("lemma", "new", "passivization").rows()
    assert rates == [("chair", 1, 0), ("collate", 1, 1), ("highlight", 1, 0.5), ("eat", 0, 0.2)]
    assert result.figure_data("passivization").panels[0].layers[0].y[::5] == pytest.approx(
        [1 / 3] * 2
    )
    assert len(result.lines(3, "passivization", "passive")) == 8


def test_one_documents_burst_is_a_change_only_to_the_papers_test(verbs):
    table = verbs.emerging()["changes"].select("lemma", "direction", "bonferroni", "significant")
    found = {lemma: tuple(rest) for lemma, *rest in table.rows()}
    assert found["filibuster"] == ("rise", True, False)
    assert found["beseech"] == ("fall", True, True)
    assert found["eat"] == (None, False, False)
    assert "scarce" not in found


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"early": "1700-1750"}, "No document falls in the early span"),
        ({"early": "1800-1900", "late": "1900-1950"}, "must end before"),
        ({"early": "1800-1950"}, "must end before"),
        ({"where": "year = 1900"}, "none is early or late"),
        ({"late": "soon"}, "not a span"),
    ],
)
def test_bad_spans(verbs, options, message):
    with pytest.raises(WorkbenchError, match=message):
        verbs.emerging(**options)


def test_the_addresses_have_the_papers_verbs(demo, cli):
    spans = ("--early", "1790-1879", "--late", "1970-2026", "--min-late", 10)
    lemmas = cli("emerging", "sotu", *spans).table["lemma"]
    assert len(set(lemmas) & set(TABLE_2.split())) >= 15
    assert lemmas.str.contains("^[a-z]{3,}$").all()


def test_shuffled_years_show_next_to_nothing(workspace, demo):
    changed, new = [], 0
    for seed in range(5):
        shuffle_years(workspace, "sotu", seed)
        result = demo.emerging()
        changed.append(result["changes"]["significant"].mean())
        new += len(result)
    assert np.mean(changed) < 0.01
    assert new <= 2


def test_one_authors_verb_is_neither_new_nor_a_change(workspace):
    """Each author writes six documents. Only the last uses `sparkle`, and all late ones `chair`."""
    documents = [
        (
            1800 + n,
            {"eat active": 9, "chair active": 2 * (n >= 120), "sparkle active": 9 * (n >= 234)},
        )
        for n in range(240)
    ]
    corpus = add_verbs(workspace, documents, size=70, documents_of_an_author=6)
    by_author, by_document = corpus.emerging(), corpus.emerging(unit="document")
    assert by_author.table["lemma"].to_list() == ["chair"]
    assert by_document.table["lemma"].to_list() == ["chair", "sparkle"]
    assert by_author["changes"].filter("significant")["lemma"].to_list() == ["chair"]


def test_two_documents_are_too_little_to_tell(workspace):
    corpus = add_verbs(workspace, [(1800, {"eat active": 20}), (1900, {"chair active": 20})])
    result = corpus.emerging()
    assert result["changes"]["significant"].to_list() == [None, None]
    assert any("too little to tell" in note for note in result.notes)
